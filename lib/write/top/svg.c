/* A ranking as a chart of horizontal bars. Labels are in a fixed-width font, so that their width
 * is known without measuring. */
#include "support/text/text.h"
#include "syntax/escape.h"
#include "view/bar_chart.h"
#include "view/colour.h"
#include "write/writer.h"

#include <math.h>

xg_write_function xg_write_ranking_svg;

/* Pixels */
enum { MARGIN = 20, GAP = 14, HEADING_HEIGHT = 76, ROW_HEIGHT = 22, GROUP_GAP = 8 };
enum { BAR_HEIGHT = 16, MEMBER_BAR_HEIGHT = 12, BAR_WIDTH = 380, BASELINE = 15 };
/* Columns of text */
enum { WIDEST_LABEL = 72, WIDEST_SUMMARY = 110, MEMBER_INDENT = 2, SHARE_WIDTH = 6 };

enum { BAR_COLOUR = 0x2f6fb0, STRIPE_COLOUR = 0xf3f5f7 };

typedef struct {
  FILE *out;
  const xg_bar_chart *chart;
  bool grouped;
  long bar_left, value_right, share_right, *detail_rights, width;
} layout;

static long pixels(size_t columns) {
  return lround(ceil((double)columns * 7.3));
}

static size_t indent_of(const xg_bar *bar) {
  return bar->member ? MEMBER_INDENT : 0;
}

/* Labels, then numbers, then bars: the numbers stay near the names that they belong to. */
static layout plan(const xg_ranking *ranking, const xg_bar_chart *chart, FILE *out) {
  size_t label = xg_text_width(chart->noun);
  size_t value = xg_text_width(chart->value_title);
  for (const xg_bar *bar = chart->bars; bar < chart->bars + chart->bar_count; bar++) {
    label = MAX(label, xg_text_width(bar->label) + indent_of(bar));
    value = MAX(value, xg_text_width(bar->value.text));
  }
  layout page = {.out = out,
                 .chart = chart,
                 .grouped = ranking->options.categories != NULL,
                 .detail_rights = g_new0(long, chart->detail_titles->len)};
  long x = page.value_right = MARGIN + pixels(MIN(label, WIDEST_LABEL)) + GAP + pixels(value);
  if (xg_rank_has_shares(ranking->options.stat))
    x = page.share_right = x + GAP + pixels(SHARE_WIDTH);
  page.bar_left = x + GAP;
  x = page.bar_left + BAR_WIDTH;
  for (guint i = 0; i < chart->detail_titles->len; i++)
    x = page.detail_rights[i] = x + GAP + pixels(xg_bar_chart_detail_width(chart, i));
  page.width = MAX(x, MARGIN + pixels(MIN(xg_text_width(chart->summary), WIDEST_SUMMARY))) + MARGIN;
  return page;
}

static void put_text(const layout *page, long x, long y, const char *attributes, const char *text,
                     size_t widest) {
  char *fitted = xg_text_shorten(text, widest), *escaped = xg_escape_xml(fitted);
  if (*escaped)
    fprintf(page->out, "<text x=\"%ld\" y=\"%ld\"%s>%s</text>", x, y, attributes, escaped);
  g_free(escaped);
  g_free(fitted);
}

static void put_box(const layout *page, long x, long y, long width, long height, xg_colour fill) {
  fprintf(page->out, "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%ld\" fill=\"#%06x\"/>", x,
          y, width, height, fill);
}

static void put_numbers(const layout *page, long y, const char *value, const char *share,
                        const GPtrArray *details) {
  static const char right[] = " text-anchor=\"end\"";
  put_text(page, page->value_right, y, right, value, SIZE_MAX);
  if (page->share_right)
    put_text(page, page->share_right, y, right, share, SIZE_MAX);
  for (guint i = 0; i < details->len; i++)
    put_text(page, page->detail_rights[i], y, right, details->pdata[i], SIZE_MAX);
}

static void put_heading(const layout *page) {
  put_text(page, MARGIN, MARGIN + 12,
           " font-family=\"Helvetica,Arial,sans-serif\" font-size=\"17\" font-weight=\"bold\"",
           page->chart->title, WIDEST_LABEL);
  fprintf(page->out, "\n<g fill=\"#%06x\">", XG_FAINT_INK);
  put_text(page, MARGIN, MARGIN + 30, " font-family=\"Helvetica,Arial,sans-serif\"",
           page->chart->summary, WIDEST_SUMMARY);
  long y = HEADING_HEIGHT - 2;
  put_text(page, MARGIN, y, "", page->chart->noun, WIDEST_LABEL);
  put_numbers(page, y, page->chart->value_title, "share", page->chart->detail_titles);
  fputs("</g>\n", page->out);
}

static void put_bar(const layout *page, const xg_bar *bar, long top, bool striped) {
  bool category = bar->row && !bar->row->function;
  fprintf(page->out, "<g fill=\"#%06x\"%s>", bar->row ? XG_INK : XG_FAINT_INK,
          category ? " font-weight=\"bold\"" : "");
  if (bar->row) {
    char *name = xg_escape_xml(bar->row->name);
    fprintf(page->out, "<title>%s</title>", name);
    g_free(name);
  }
  if (page->grouped ? category : striped)
    put_box(page, MARGIN / 2, top, page->width - MARGIN, ROW_HEIGHT, STRIPE_COLOUR);
  char *label = xg_bar_fit_label(bar, WIDEST_LABEL - indent_of(bar));
  put_text(page, MARGIN + pixels(indent_of(bar)), top + BASELINE, "", label, SIZE_MAX);
  g_free(label);
  put_numbers(page, top + BASELINE, bar->value.text, bar->share.text, bar->details);
  if (bar->length > 0) {
    long height = bar->member ? MEMBER_BAR_HEIGHT : BAR_HEIGHT;
    xg_colour colour = xg_tint(bar->remainder ? XG_GREY : BAR_COLOUR, bar->member ? 0.55 : 1);
    long y = top + (ROW_HEIGHT - height) / 2, width = MAX(lround(bar->length * BAR_WIDTH), 1);
    long blocked = lround(bar->blocked_length * BAR_WIDTH);
    put_box(page, page->bar_left, y, width, height, colour);
    if (blocked)
      put_box(page, page->bar_left + width - blocked, y, blocked, height, xg_tint(colour, 0.25));
  }
  fputs("</g>\n", page->out);
}

/* From the top of the line before. */
static long step_to(const layout *page, size_t line) {
  const xg_bar *bars = page->chart->bars;
  if (!line)
    return HEADING_HEIGHT + GROUP_GAP / 2;
  return ROW_HEIGHT + (page->grouped && !bars[line].member ? GROUP_GAP : 0);
}

xg_error *xg_write_ranking_svg(const xg_document *document, FILE *out) {
  xg_bar_chart *chart = xg_bar_chart_create(document->ranking);
  layout page = plan(document->ranking, chart, out);
  long height = step_to(&page, 0) + ROW_HEIGHT + MARGIN;
  for (size_t i = 1; i < chart->bar_count; i++)
    height += step_to(&page, i);
  fprintf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"%ld\" "
          "viewBox=\"0 0 %ld %ld\" font-family=\"Menlo,Consolas,'DejaVu Sans Mono',monospace\" "
          "font-size=\"12\" fill=\"#%06x\">\n",
          page.width, height, page.width, height, XG_INK);
  put_box(&page, 0, 0, page.width, height, XG_WHITE);
  put_heading(&page);
  long top = 0;
  for (size_t i = 0; i < chart->bar_count; i++) {
    top += step_to(&page, i);
    put_bar(&page, &chart->bars[i], top, i % 2 == 0);
  }
  fputs("</svg>\n", out);
  g_free(page.detail_rights);
  xg_bar_chart_free(chart);
  return NULL;
}
