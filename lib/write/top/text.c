/* A ranking as bars of text, and as a Markdown table. Names come last, where they can be long. */
#include "support/text/text.h"
#include "support/containers/array.h"
#include "syntax/escape.h"
#include "view/bar_chart.h"
#include "view/look.h"
#include "write/place.h"
#include "write/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

xg_write_function xg_write_ranking_text, xg_write_ranking_markdown;

enum { GAP = 2, SHARE_WIDTH = 6, MEMBER_INDENT = 2 };
enum { NARROWEST_BAR = 6, USUAL_BAR = 20, WIDEST_BAR = 40, NARROWEST_LABEL = 12 };

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define BLUE "\033[34m"
#define CYAN "\033[36m"

/* In eighths of a column; anything above 0 shows. Free it with g_free. */
static char *draw_bar(const xg_bar *line, size_t width) {
  static const char *const tips[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  size_t eighths = line->length > 0 ? (size_t)MAX(lround(line->length * 8 * (double)width), 1) : 0;
  size_t blocked = (size_t)lround(line->blocked_length * (double)width);
  eighths = blocked ? MAX((eighths + 4) / 8, blocked) * 8 : eighths;
  GString *bar = g_string_new(NULL);
  for (size_t i = 0; i < eighths / 8; i++)
    g_string_append(bar, i + blocked < eighths / 8 ? "█" : "░");
  g_string_append(bar, tips[eighths % 8]);
  return g_string_free(bar, FALSE);
}

typedef struct {
  FILE *out;
  bool colour;
  size_t value, share, *details, bar; /* widths */
  size_t label;                       /* SIZE_MAX if there is no limit */
} layout;

static void put_styled(const layout *page, const char *style, const char *text) {
  if (page->colour && style && *text)
    fprintf(page->out, "%s%s\033[0m", style, text);
  else
    fputs(text, page->out);
}

static void put_number(const layout *page, const char *style, const char *text, size_t width) {
  fprintf(page->out, "%*s", (int)(width - xg_text_width(text)), "");
  put_styled(page, style, text);
  fprintf(page->out, "%*s", GAP, "");
}

static void put_fitted(const layout *page, const char *style, const char *text, size_t width) {
  char *fitted = xg_text_shorten(text, width);
  put_styled(page, style, fitted);
  fputc('\n', page->out);
  g_free(fitted);
}

/* The bar gets what the labels leave, within limits. */
static layout plan(const xg_document *document, const xg_bar_chart *chart, FILE *out) {
  xg_stat stat = document->ranking->options.stat;
  layout page = {.out = out,
                 .colour = document->colour,
                 .value = xg_text_width(chart->value_title),
                 .share = xg_rank_has_shares(stat) ? SHARE_WIDTH : 0,
                 .details = g_new0(size_t, chart->detail_titles->len),
                 .bar = USUAL_BAR,
                 .label = SIZE_MAX};
  size_t longest = 0;
  for (const xg_bar *bar = chart->bars; bar < chart->bars + chart->bar_count; bar++) {
    page.value = MAX(page.value, xg_text_width(bar->value.text));
    if (page.share)
      page.share = MAX(page.share, xg_text_width(bar->share.text));
    longest = MAX(longest, xg_text_width(bar->label) + (bar->member ? MEMBER_INDENT : 0));
  }
  size_t used = page.value + GAP + (page.share ? page.share + GAP : 0) + GAP;
  for (guint i = 0; i < chart->detail_titles->len; i++) {
    page.details[i] = xg_bar_chart_detail_width(chart, i);
    used += page.details[i] + GAP;
  }
  if (document->columns) {
    size_t room = MAX(document->columns, used + NARROWEST_BAR + NARROWEST_LABEL) - used;
    size_t spare = room > longest ? room - longest : 0;
    page.bar = CLAMP(MAX(spare, room / 5), NARROWEST_BAR, WIDEST_BAR);
    page.label = room - page.bar;
  }
  return page;
}

static void put_numbers(const layout *page, const char *style, const char *value, const char *share,
                        const GPtrArray *details) {
  put_number(page, style, value, page->value);
  if (page->share)
    put_number(page, style, share, page->share);
  for (guint i = 0; i < details->len; i++)
    put_number(page, FAINT, details->pdata[i], page->details[i]);
}

/* Other profilers' lines are not those of a function's start, so only a trace's are shown. */
static xg_place place_of(const xg_document *document, const xg_bar *bar) {
  const xg_profile *profile = document->ranking->profile;
  return bar->row && bar->row->function && (profile->stats & XG_HAS(XG_STAT_MAX))
             ? xg_place_of(&document->look->source, profile, bar->row->function)
             : (xg_place){0};
}

static void put_place(const layout *page, xg_place place, size_t room) {
  char *text = place.text ? xg_printable(place.text) : NULL;
  if (text && GAP + xg_text_width(text) <= room) {
    fprintf(page->out, "%*s", GAP, "");
    put_styled(page, FAINT, text);
  }
  g_free(text);
  xg_place_clear(&place);
}

static void put_bar(const layout *page, const xg_bar *bar, xg_place place) {
  const char *style = !bar->row ? FAINT : !bar->row->function ? BOLD : NULL;
  put_numbers(page, style, bar->value.text, bar->share.text, bar->details);
  char *blocks = draw_bar(bar, page->bar);
  put_styled(page, bar->remainder ? FAINT : bar->member ? CYAN : BLUE, blocks);
  size_t indent = bar->member ? MEMBER_INDENT : 0;
  fprintf(page->out, "%*s", (int)(page->bar - xg_text_width(blocks) + GAP + indent), "");
  char *label = xg_bar_fit_label(bar, page->label - indent);
  put_styled(page, style, label);
  put_place(page, place, page->label - indent - MIN(page->label - indent, xg_text_width(label)));
  fputc('\n', page->out);
  g_free(label);
  g_free(blocks);
}

static void write_bars(const xg_document *document, FILE *out) {
  xg_bar_chart *chart = xg_bar_chart_create(document->ranking);
  layout page = plan(document, chart, out);
  char *heading = g_strdup_printf("%s: %s", chart->title, chart->summary);
  put_fitted(&page, BOLD, heading, document->columns ? document->columns : SIZE_MAX);
  g_free(heading);
  put_numbers(&page, FAINT, chart->value_title, "share", chart->detail_titles);
  fprintf(out, "%*s", (int)(page.bar + GAP), "");
  put_fitted(&page, FAINT, chart->noun, page.label);
  for (size_t i = 0; i < chart->bar_count; i++)
    put_bar(&page, &chart->bars[i], place_of(document, &chart->bars[i]));
  g_free(page.details);
  xg_bar_chart_free(chart);
}

static int compare_categories(const void *left, const void *right) {
  return XG_COMPARE(((const xg_rank_row *)left)->category, ((const xg_rank_row *)right)->category);
}

static void put_report_line(const xg_document *document, const xg_rank_row *row, FILE *out) {
  enum { BAR_COLUMN = 52 };
  const layout page = {.out = out, .colour = document->colour};
  uint64_t whole = MAX(document->ranking->whole, 1);
  char *name = xg_printable(row->name);
  char *line = row->function ? g_strdup_printf("    %s: %" PRIu64, name, row->exact)
                             : g_strdup_printf("%s: %" PRIu64 " (%u%%)", name, row->exact,
                                               (unsigned)((long double)row->exact * 100 / whole));
  put_styled(&page, row->function ? NULL : BOLD, line);
  size_t used = xg_text_width(line);
  if (document->columns >= BAR_COLUMN + NARROWEST_BAR && used < BAR_COLUMN && row->exact) {
    char *blocks =
        draw_bar(&(xg_bar){.length = row->share}, MIN(document->columns - BAR_COLUMN, WIDEST_BAR));
    fprintf(out, "%*s", (int)(BAR_COLUMN - used), "");
    put_styled(&page, row->function ? CYAN : BLUE, blocks);
    g_free(blocks);
  }
  fputc('\n', out);
  g_free(line);
  g_free(name);
}

/* The form that readers of Pin logs know: every category in a fixed order, exact counts, and
 * percentages rounded down. Only a terminal gets bars beside it. */
static void write_v8_report(const xg_document *document, FILE *out) {
  const xg_ranking *ranking = document->ranking;
  if (!ranking->row_count)
    return;
  xg_rank_row *rows = g_memdup2(ranking->rows, ranking->row_count * sizeof *rows);
  qsort(rows, ranking->row_count, sizeof *rows, compare_categories);
  for (const xg_rank_row *row = rows; row < rows + ranking->row_count; row++) {
    put_report_line(document, row, out);
    for (size_t i = 0; i < row->member_count; i++)
      put_report_line(document, &row->members[i], out);
  }
  g_free(rows);
}

xg_error *xg_write_ranking_text(const xg_document *document, FILE *out) {
  const xg_categories *categories = document->ranking->options.categories;
  if (categories && xg_categories_are_v8(categories) && document->profile->unit)
    write_v8_report(document, out);
  else
    write_bars(document, out);
  return NULL;
}

static void add_markdown_row(xg_grid *grid, const xg_bar *bar, const xg_rank_options *options) {
  if (options->categories)
    xg_grid_cell(grid, bar->member ? "" : bar->label);
  xg_grid_cell(grid, bar->member || !options->categories ? bar->label : "");
  xg_grid_cell(grid, bar->value.text);
  if (xg_rank_has_shares(options->stat))
    xg_grid_cell(grid, bar->share.text);
  for (guint i = 0; i < bar->details->len; i++)
    xg_grid_cell(grid, bar->details->pdata[i]);
  char *blocks = draw_bar(bar, USUAL_BAR / 2);
  xg_grid_cell(grid, blocks);
  g_free(blocks);
}

xg_error *xg_write_ranking_markdown(const xg_document *document, FILE *out) {
  const xg_rank_options *options = &document->ranking->options;
  xg_bar_chart *chart = xg_bar_chart_create(document->ranking);
  char *title = xg_escape_markdown(chart->title), *summary = xg_escape_markdown(chart->summary);
  fprintf(out, "**%s**: %s\n\n", title, summary);
  g_free(summary);
  g_free(title);

  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, chart->noun, XG_TEXT_COLUMN);
  if (options->categories)
    xg_grid_column(grid, "member", XG_TEXT_COLUMN);
  xg_grid_column(grid, chart->value_title, XG_NUMBER_COLUMN);
  if (xg_rank_has_shares(options->stat))
    xg_grid_column(grid, "share", XG_NUMBER_COLUMN);
  for (guint i = 0; i < chart->detail_titles->len; i++)
    xg_grid_column(grid, chart->detail_titles->pdata[i], XG_NUMBER_COLUMN);
  xg_grid_column(grid, "", XG_TEXT_COLUMN);
  xg_grid_column(grid, "source", XG_TEXT_COLUMN);
  for (size_t i = 0; i < chart->bar_count; i++) {
    add_markdown_row(grid, &chart->bars[i], options);
    xg_grid_place(grid, place_of(document, &chart->bars[i]));
  }
  xg_grid_drop_last_column_if_empty(grid);
  xg_grid_write_markdown(grid, out);
  xg_grid_free(grid);
  xg_bar_chart_free(chart);
  return NULL;
}
