/* A run table for people: aligned text and Markdown. */
#include "support/text/text.h"
#include "syntax/escape.h"
#include "view/table_numbers.h"
#include "write/grid.h"
#include "write/writer.h"

#include <math.h>

enum { RANKED_ROWS = 30, GAP = 2 };

xg_write_function xg_write_table_text, xg_write_table_markdown;

/* The cells of one group as they will stand, with the titles in line 0 and column 0. */
typedef struct {
  size_t lines, columns;
  GPtrArray *cells;
} page;

static char *format_metric(double value, int decimals) {
  char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(format, sizeof format, "%%.%df", decimals);
  return g_strdup(
      g_ascii_formatd(text, sizeof text, decimals == XG_SCIENTIFIC ? "%.3e" : format, value));
}

static char *format_value(const xg_table *table, double value, int decimals) {
  if (isnan(value))
    return g_strdup("");
  if (!table->unit)
    return format_metric(value, decimals);
  if (!xg_table_is_timed(table))
    return format_metric(value, 0);
  return g_strdup(xg_human_time(value * XG_NANOSECONDS, XG_NANOSECONDS).text);
}

static char **cell_at(const page *sheet, size_t line, size_t column) {
  return (char **)&sheet->cells->pdata[line * sheet->columns + column];
}

static page lay_out(const xg_table *table, const xg_table_group *group, size_t row_count) {
  size_t rows = row_count + 1, runs = table->run_count + 1;
  bool flip = table->transposed;
  page sheet = {flip ? runs : rows, flip ? rows : runs, g_ptr_array_new_with_free_func(g_free)};
  g_ptr_array_set_size(sheet.cells, (int)(rows * runs));
  for (size_t i = 0; i < rows; i++) {
    const xg_table_row *row = i ? group->rows->pdata[i - 1] : NULL;
    int decimals = row ? xg_metric_decimals(table, row) : 0;
    for (size_t j = 0; j < runs; j++) {
      char **cell = cell_at(&sheet, flip ? j : i, flip ? i : j);
      if (row)
        *cell = j ? format_value(table, row->values[j - 1], decimals) : xg_printable(row->label);
      else
        *cell = xg_printable(j ? table->runs[j - 1] : flip ? "run" : table->noun);
    }
  }
  return sheet;
}

/* Column 0, then those from `first` up to `end`. */
static xg_grid *grid_of(const page *sheet, size_t first, size_t end) {
  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, *cell_at(sheet, 0, 0), XG_TEXT_COLUMN);
  for (size_t column = first; column < end; column++)
    xg_grid_column(grid, *cell_at(sheet, 0, column), XG_NUMBER_COLUMN);
  for (size_t line = 1; line < sheet->lines; line++) {
    xg_grid_cell(grid, *cell_at(sheet, line, 0));
    for (size_t column = first; column < end; column++)
      xg_grid_cell(grid, *cell_at(sheet, line, column));
  }
  return grid;
}

static size_t column_width(const page *sheet, size_t column) {
  size_t width = 0;
  for (size_t line = 0; line < sheet->lines; line++)
    width = MAX(width, xg_text_width(*cell_at(sheet, line, column)));
  return width;
}

/* Columns that do not fit the terminal continue in a block beneath. */
static void write_blocks(const page *sheet, unsigned terminal, FILE *out) {
  size_t names = MIN(column_width(sheet, 0), terminal / 2), first = 1;
  do {
    size_t end = first;
    for (size_t used = names; end < sheet->columns; end++) {
      used += GAP + column_width(sheet, end);
      if (terminal && used > terminal && end > first)
        break;
    }
    xg_grid *grid = grid_of(sheet, first, end);
    fputs(first > 1 ? "\n" : "", out);
    xg_grid_write_text(grid, terminal, out);
    xg_grid_free(grid);
    first = end;
  } while (first < sheet->columns);
}

static char *heading_of(const xg_table *table, const xg_table_group *group) {
  GString *heading = g_string_new(group->title);
  if (!table->ranked && table->stat.kind != XG_STAT_NONE)
    g_string_append_printf(heading, ": %s", xg_stat_name(table->stat).text);
  if (table->unit && !xg_table_is_timed(table))
    g_string_append_printf(heading, " (%s)", table->unit);
  if (table->approximate)
    g_string_append(heading, " (within 1%)");
  return g_string_free(heading, FALSE);
}

typedef void page_writer(const xg_document *document, const char *heading, const page *sheet,
                         FILE *out);

static void write_text_page(const xg_document *document, const char *heading, const page *sheet,
                            FILE *out) {
  char *shown = xg_printable(heading);
  fprintf(out, document->colour ? "\033[1m%s\033[0m\n" : "%s\n", shown);
  g_free(shown);
  write_blocks(sheet, document->columns, out);
}

static void write_markdown_page(const xg_document *document, const char *heading, const page *sheet,
                                FILE *out) {
  (void)document;
  char *shown = xg_escape_markdown(heading);
  fprintf(out, "### %s\n\n", shown);
  g_free(shown);
  xg_grid *grid = grid_of(sheet, 1, sheet->columns);
  xg_grid_write_markdown(grid, out);
  xg_grid_free(grid);
}

static xg_error *write_groups(const xg_document *document, page_writer *write, FILE *out) {
  const xg_table *table = document->table;
  for (guint i = 0; i < table->groups->len; i++) {
    const xg_table_group *group = &g_array_index(table->groups, xg_table_group, i);
    guint all = group->rows->len;
    guint shown = table->ranked && !table->unabridged ? MIN(all, RANKED_ROWS) : all;
    page sheet = lay_out(table, group, shown);
    char *heading = heading_of(table, group);
    fputs(i ? "\n" : "", out);
    write(document, heading, &sheet, out);
    if (shown < all)
      fprintf(out, "\nThe largest %u of %u functions; --all shows the rest.\n", shown, all);
    g_free(heading);
    g_ptr_array_unref(sheet.cells);
  }
  return NULL;
}

xg_error *xg_write_table_text(const xg_document *document, FILE *out) {
  return write_groups(document, write_text_page, out);
}

xg_error *xg_write_table_markdown(const xg_document *document, FILE *out) {
  return write_groups(document, write_markdown_page, out);
}
