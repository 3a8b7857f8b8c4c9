/* A comparison as a ranked table, for the terminal or for a pull request. */
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "syntax/escape.h"
#include "view/diff/picture.h"
#include "view/diff/places.h"
#include "write/picture/picture.h"
#include "write/place.h"
#include "write/writer.h"

#include <stdlib.h>

xg_write_function xg_write_diff_text, xg_write_diff_markdown;

enum { CHANGED_ROWS = 20, ONE_SIDED_ROWS = 10, MARKDOWN_NODES = 15, NAME_COLUMNS = 120 };
/* GitHub takes 65,536 characters in a comment, and GitLab more. */
enum { COMMENT_BYTES = 60000, MOST_COMMENT_ROWS = 256 };

typedef struct {
  GArray *rows;
  GString *left_out; /* "12 slower, 3 added" */
} selection;

static void select_rows(selection *shown, const xg_diff *diff, xg_diff_list list, size_t limit,
                        const char *kind) {
  bool blamed = list.rows == diff->regressions.rows || list.rows == diff->improvements.rows;
  size_t count = 0;
  for (size_t i = 0; i < list.count; i++)
    if ((blamed || !diff->rows[list.rows[i]].direction) && count++ < limit)
      g_array_append_val(shown->rows, list.rows[i]);
  if (count > limit)
    g_string_append_printf(shown->left_out, "%s%zu %s", shown->left_out->len ? ", " : "",
                           count - limit, kind);
}

/* With `all`, no list has more than `most` rows. */
static selection select_all(const xg_diff *diff, bool all, size_t most) {
  selection shown = {g_array_new(FALSE, FALSE, sizeof(uint32_t)), g_string_new(NULL)};
  select_rows(&shown, diff, diff->regressions, all ? most : MIN(most, CHANGED_ROWS), "slower");
  select_rows(&shown, diff, diff->improvements, all ? most : MIN(most, CHANGED_ROWS), "faster");
  select_rows(&shown, diff, diff->added, all ? most : MIN(most, ONE_SIDED_ROWS), "added");
  select_rows(&shown, diff, diff->removed, all ? most : MIN(most, ONE_SIDED_ROWS), "removed");
  if (all)
    select_rows(&shown, diff, diff->others, most, "unchanged");
  return shown;
}

/* The changes that stand out besides the cause. The mean would only repeat them. */
static char *further_changes(const xg_diff *diff, uint32_t index) {
  const xg_diff_row *row = &diff->rows[index];
  GString *text = g_string_new(NULL);
  for (xg_measure measure = 0; measure < XG_MEASURE_COUNT_; measure++)
    if (measure != row->cause && measure != XG_MEASURE_MEAN && row->changes[measure].direction)
      g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
                             xg_diff_measure_name(diff, index, measure).text,
                             xg_human_amount(&row->changes[measure]).text);
  if (row->direction && !row->sides[XG_BASE] != !row->sides[XG_HEAD])
    g_string_append(text, row->direction == XG_SLOWER ? "a regression" : "an improvement");
  return g_string_free(text, FALSE);
}

static void add_row(xg_grid *grid, const xg_diff *diff, uint32_t index, const char *name) {
  const xg_diff_row *row = &diff->rows[index];
  const xg_change *change = xg_diff_cause(row);
  xg_grid_cell(grid, xg_diff_status(row));
  xg_grid_cellf(grid, "%s%s", name, index ? xg_guess_mark(&diff->both->functions[index]) : "");
  xg_grid_cell(grid, xg_diff_measure_name(diff, index, row->cause).text);
  for (xg_side side = 0; side < XG_SIDES; side++)
    xg_grid_cell(grid, xg_diff_human(diff, index, row->cause, side).text);
  xg_grid_cell(grid, change->measured ? xg_human_amount(change).text : "");
  if (diff->knows_noise)
    xg_grid_cell(grid, xg_human_interval(change).text);
  xg_grid_cell(grid, xg_diff_effect(diff, change->effect).text);
}

static void add_beneath(xg_grid *grid, const xg_diff *diff, const xg_diff_row *row,
                        bool has_further) {
  for (const xg_diff_part *part = row->beneath; part < row->beneath + XG_DIFF_PARTS && part->name;
       part++) {
    char *name = xg_short_name(&(xg_function){.name = part->name}),
         *fitted = xg_text_shorten(name, NAME_COLUMNS);
    xg_grid_cell(grid, "");
    xg_grid_cellf(grid, "└ %s%s", fitted, part->waits ? " waits for it" : "");
    for (int i = 0; i < 4 + diff->knows_noise; i++)
      xg_grid_cell(grid, "");
    xg_grid_cell(grid, xg_diff_effect(diff, part->effect).text);
    for (int i = 0; i < 1 + has_further; i++)
      xg_grid_cell(grid, "");
    g_free(fitted);
    g_free(name);
  }
}

static xg_grid *create_grid(const xg_document *document, const GArray *rows) {
  const xg_diff *diff = document->diff;
  const uint32_t *indexes = (const uint32_t *)(void *)rows->data;
  char **names = xg_diff_short_names(diff, indexes, rows->len);
  GPtrArray *further = g_ptr_array_new_with_free_func(g_free);
  bool has_further = false;
  for (guint i = 0; i < rows->len; i++) {
    char *text = further_changes(diff, indexes[i]);
    has_further |= *text != '\0';
    g_ptr_array_add(further, text);
  }
  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, "", XG_TEXT_COLUMN);
  xg_grid_column(grid, "function", XG_TEXT_COLUMN);
  xg_grid_column(grid, "measure", XG_TEXT_COLUMN);
  xg_grid_column(grid, "base", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "head", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "change", XG_NUMBER_COLUMN);
  if (diff->knows_noise)
    xg_grid_column(grid, "95% interval", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "per run", XG_NUMBER_COLUMN);
  if (has_further)
    xg_grid_column(grid, "also", XG_TEXT_COLUMN);
  xg_grid_column(grid, "source", XG_TEXT_COLUMN);
  for (guint i = 0; i < rows->len; i++) {
    char *name =
        xg_text_shorten(names[i], document->format == XG_AS_MARKDOWN ? NAME_COLUMNS : SIZE_MAX);
    add_row(grid, diff, indexes[i], name);
    g_free(name);
    if (has_further)
      xg_grid_cell(grid, further->pdata[i]);
    xg_grid_place(grid, xg_diff_place(diff, &document->look->source, indexes[i]));
    add_beneath(grid, diff, &diff->rows[indexes[i]], has_further);
  }
  xg_grid_drop_last_column_if_empty(grid);
  g_ptr_array_unref(further);
  g_strfreev(names);
  return grid;
}

static xg_grid *create_benchmark_grid(const xg_diff *diff, size_t most, GString *left_out) {
  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, "", XG_TEXT_COLUMN);
  xg_grid_column(grid, diff->named_benchmarks ? "benchmark" : "each call of", XG_TEXT_COLUMN);
  static const char *const titles[] = {"base", "head", "change", "95% interval"};
  for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
    xg_grid_column(grid, titles[i], XG_NUMBER_COLUMN);
  const xg_benchmark **ranked = xg_ranked_benchmarks(diff);
  for (size_t i = 0; i < MIN(diff->benchmark_count, most); i++) {
    const xg_change change = xg_benchmark_change(ranked[i]);
    char *name = xg_text_shorten(ranked[i]->name, NAME_COLUMNS);
    xg_grid_cell(grid, xg_benchmark_status(diff, ranked[i]));
    xg_grid_cell(grid, name);
    for (xg_side side = 0; side < XG_SIDES; side++)
      xg_grid_cell(grid, xg_benchmark_time(ranked[i], side).text);
    xg_grid_cell(grid, xg_human_amount(&change).text);
    xg_grid_cell(grid, xg_human_interval(&change).text);
    g_free(name);
  }
  if (diff->benchmark_count > most)
    g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "",
                           xg_human_counted(diff->benchmark_count - most, "benchmark").text);
  g_free(ranked);
  xg_grid_drop_last_column_if_empty(grid);
  return grid;
}

/* Takes over the grid. */
static void write_grid(const xg_document *document, xg_grid *grid, bool markdown, FILE *out) {
  if (markdown)
    xg_grid_write_markdown(grid, out);
  else
    xg_grid_write_text(grid, document->columns, out);
  xg_grid_free(grid);
  fputc('\n', out);
}

static void write_table(const xg_document *document, bool markdown, size_t most, FILE *out) {
  selection shown = select_all(document->diff, document->look->limits.all, most);
  if (document->diff->benchmark_count)
    write_grid(document, create_benchmark_grid(document->diff, most, shown.left_out), markdown,
               out);
  if (shown.rows->len)
    write_grid(document, create_grid(document, shown.rows), markdown, out);
  if (shown.left_out->len)
    fprintf(out, "Not listed%s: %s.\n%s", document->look->limits.all ? "" : " without --all",
            shown.left_out->str, markdown ? "\n" : "");
  g_string_free(shown.left_out, TRUE);
  g_array_unref(shown.rows);
}

static void write_remarks(const xg_diff *diff, FILE *out) {
  char **remarks = xg_diff_remarks(diff);
  for (char **remark = remarks; *remark; remark++)
    fprintf(out, "%s\n", *remark);
  g_strfreev(remarks);
}

xg_error *xg_write_diff_text(const xg_document *document, FILE *out) {
  const xg_diff *diff = document->diff;
  char *verdict = xg_diff_verdict(diff), *title = xg_diff_title(diff);
  char *printable = xg_printable(title);
  const char *style = diff->outcome == XG_FAILS       ? "\033[1;31m"
                      : diff->outcome == XG_UNDECIDED ? "\033[1;33m"
                                                      : "\033[1m";
  fprintf(out, "%s\n%s%s%s\n\n", printable, document->colour ? style : "", verdict,
          document->colour ? "\033[0m" : "");
  write_table(document, false, SIZE_MAX, out);
  write_remarks(diff, out);
  g_free(printable);
  g_free(title);
  g_free(verdict);
  return NULL;
}

static void write_comment(const xg_document *document, size_t most, FILE *out) {
  const xg_diff *diff = document->diff;
  char *verdict = xg_diff_verdict(diff), *title = xg_diff_title(diff);
  char *escaped = xg_escape_markdown(title);
  fprintf(out, "### %s\n\n%s\n\n", verdict, escaped);
  write_table(document, true, most, out);
  write_remarks(diff, out);
  if (most == MOST_COMMENT_ROWS && diff->both->edge_count &&
      (diff->regressions.count || diff->improvements.count)) {
    xg_look look = *document->look;
    look.limits =
        (xg_prune_limits){.nodes = look.limits.nodes ? look.limits.nodes : MARKDOWN_NODES};
    xg_picture *picture = xg_diff_picture(diff, &look);
    fputs("\n<details><summary>Call graph</summary>\n\n", out);
    xg_picture_write_mermaid(picture, out);
    fputs("\n</details>\n", out);
    xg_picture_free(picture);
  }
  g_free(escaped);
  g_free(title);
  g_free(verdict);
}

/* What does not fit in a comment loses its picture, and then rows. */
xg_error *xg_write_diff_markdown(const xg_document *document, FILE *out) {
  for (size_t most = MOST_COMMENT_ROWS;; most /= 2) {
    char *text = NULL;
    size_t size = 0;
    FILE *draft = open_memstream(&text, &size);
    if (!draft)
      return xg_fail_memory();
    write_comment(document, most, draft);
    fclose(draft);
    const bool fits = size <= COMMENT_BYTES || !most;
    fwrite(text, 1, fits ? size : 0, out);
    free(text);
    if (fits)
      return NULL;
  }
}
