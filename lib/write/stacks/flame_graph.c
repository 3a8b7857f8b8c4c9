/* A flame graph as one SVG file without scripts, so that it looks the same wherever it is shown. */
#include "support/containers/index.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "syntax/escape.h"
#include "write/stacks/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_BOXES = 5000, MAX_ROWS = 150 };
enum { FEWEST_COLUMNS = 4, TOOLTIP_COLUMNS = 240, HEADING_COLUMNS = 110 };

/* In pixels. Labels are in a fixed-width font, so their width is known without measuring. */
enum { WIDTH = 1200, MARGIN = 12, HEAD = 62, ROW = 18, PADDING = 3, INNER = WIDTH - 2 * MARGIN };
static const double character_width = 6.7, narrowest_box = 0.5;

static const char *const warm_colours[] = {"#f9d778", "#f8c968", "#f7ba62", "#f6ab5e", "#f59c60",
                                           "#f38f68", "#f0c48a", "#f2a97e", "#efd48f", "#f4b56f"};
static const char frame_colour[] = "#d9dde3";

typedef struct {
  const xg_profile *profile;
  xg_stack_listing listing;
  xg_stack_walk walk;
  uint64_t whole, cutoff;
  uint32_t base_rows; /* beneath the functions: one for the whole, and perhaps one for threads */
  uint32_t rows;
  size_t too_narrow, too_deep;
  FILE *out;
} flame;

typedef struct {
  const char *label, *name, *colour;
  uint32_t row;
  uint64_t start, width;
  const xg_stack *stack; /* NULL in the base rows */
} box;

static xg_human amount(const flame *graph, uint64_t weight, bool sampled) {
  const xg_profile *profile = graph->profile;
  if (graph->listing.weighing == XG_WEIGH_CALLS)
    return xg_human_counted(weight, "call");
  xg_human human = xg_stack_time_human(profile, sampled, (double)weight);
  if (profile->unit) {
    g_strlcat(human.text, " ", sizeof human.text);
    g_strlcat(human.text, profile->unit, sizeof human.text);
  }
  return human;
}

static void write_text(const char *text, size_t columns, FILE *out) {
  char *shortened = xg_text_shorten(text, columns);
  char *escaped = xg_escape_xml(shortened);
  fputs(escaped, out);
  g_free(escaped);
  g_free(shortened);
}

static xg_human pixels(double value) {
  return xg_plain_number(round(value * 10) / 10);
}

static void write_tooltip(const flame *graph, const box *shown) {
  char *share = g_strdup_printf(
      "%s (%s)", amount(graph, shown->width, shown->stack && shown->stack->sampled).text,
      xg_human_share((double)shown->width / (double)graph->whole).text);
  fputs("<title>", graph->out);
  write_text(shown->name, TOOLTIP_COLUMNS, graph->out);
  fputc('\n', graph->out);
  write_text(share, TOOLTIP_COLUMNS, graph->out);
  g_free(share);
  if (shown->stack) {
    fputs(", self ", graph->out);
    write_text(amount(graph, xg_stack_weight(shown->stack, graph->listing.weighing),
                      shown->stack->self_sampled)
                   .text,
               TOOLTIP_COLUMNS, graph->out);
    if (shown->stack->count && graph->listing.weighing == XG_WEIGH_TIME)
      fprintf(graph->out, ", %s", xg_human_counted(shown->stack->count, "call").text);
  }
  fputs("</title>", graph->out);
}

/* That of "ns::" in "ns::f", or 0. */
static size_t scope_length(const char *name) {
  size_t length = strcspn(name, ":<(");
  return strncmp(name + length, "::", 2) == 0 ? length + 2 : 0;
}

/* What fits of a printable name. Its outer scopes go first, and then its end. */
static char *fit_name(const char *name, size_t columns) {
  size_t width = xg_text_width(name);
  for (size_t scope; width > columns && (scope = scope_length(name)); name += scope) {
    char *dropped = g_strndup(name, scope);
    width -= xg_text_width(dropped);
    g_free(dropped);
  }
  if (width <= columns)
    return g_strdup(name);
  char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), (glong)columns));
  while (xg_text_width(start) >= columns)
    *g_utf8_prev_char(start + strlen(start)) = '\0';
  char *fitted = g_strconcat(start, "…", NULL);
  g_free(start);
  return fitted;
}

/* The name, and after it the amount if there is room for both. */
static void write_label(const flame *graph, const box *shown, double x, uint32_t y, double width) {
  size_t columns = (size_t)(MAX(width - 2 * PADDING, 0) / character_width);
  if (columns < FEWEST_COLUMNS)
    return;
  char *name = xg_printable(shown->label), *fitted = fit_name(name, columns);
  char *size =
      xg_printable(amount(graph, shown->width, shown->stack && shown->stack->sampled).text);
  fprintf(graph->out, "<text x=\"%s\" y=\"%" PRIu32 "\">", pixels(x + PADDING).text, y + ROW - 5);
  write_text(fitted, columns, graph->out);
  if (xg_text_width(name) + 1 + xg_text_width(size) <= columns) {
    fputs(" <tspan>", graph->out);
    write_text(size, columns, graph->out);
    fputs("</tspan>", graph->out);
  }
  fputs("</text>", graph->out);
  g_free(size);
  g_free(fitted);
  g_free(name);
}

static void write_box(const flame *graph, box shown) {
  double scale = INNER / (double)graph->whole;
  double x = MARGIN + (double)shown.start * scale, width = (double)shown.width * scale;
  uint32_t y = HEAD + (graph->rows - 1 - shown.row) * ROW;
  fputs("<g>", graph->out);
  write_tooltip(graph, &shown);
  fprintf(graph->out,
          "<rect x=\"%s\" y=\"%" PRIu32 "\" width=\"%s\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
          pixels(x).text, y, pixels(width > 2 ? width - 0.6 : width).text, ROW - 1, shown.colour);
  write_label(graph, &shown, x, y, width);
  fputs("</g>\n", graph->out);
}

static void write_threads(const flame *graph) {
  const xg_stack_step *steps = graph->walk.steps;
  for (size_t first = 1, end = 1; first < graph->walk.count; first = end) {
    while (end < graph->walk.count && xg_on_one_thread(&steps[end], &steps[first]))
      end++;
    uint64_t start = steps[first].start;
    uint64_t width = (end < graph->walk.count ? steps[end].start : graph->whole) - start;
    char name[64];
    g_snprintf(name, sizeof name, "thread %s", xg_thread_label(graph->profile, &steps[first]).text);
    if (width >= graph->cutoff)
      write_box(graph, (box){name, name, frame_colour, 1, start, width, NULL});
  }
}

static void write_functions(const flame *graph) {
  for (size_t i = 1; i < graph->walk.count; i++) {
    const xg_stack_step *step = &graph->walk.steps[i];
    uint32_t row = graph->base_rows + step->depth - 1;
    if (step->width < graph->cutoff || row >= graph->rows)
      continue;
    const xg_function *function = &graph->profile->functions[step->stack->function];
    char *label = xg_short_name(function);
    const char *colour = warm_colours[xg_hash(g_str_hash(label)) % G_N_ELEMENTS(warm_colours)];
    write_box(graph,
              (box){label, function->name, colour, row, step->start, step->width, step->stack});
    g_free(label);
  }
}

static void measure(flame *graph) {
  graph->whole = graph->walk.steps[0].width;
  graph->cutoff = xg_stack_walk_cutoff(&graph->walk, narrowest_box / INNER, MAX_BOXES);
  graph->rows = graph->base_rows = 1 + graph->listing.per_thread;
  for (size_t i = 1; i < graph->walk.count; i++) {
    const xg_stack_step *step = &graph->walk.steps[i];
    if (step->width < graph->cutoff)
      graph->too_narrow++;
    else if (step->depth > MAX_ROWS)
      graph->too_deep++;
    else
      graph->rows = MAX(graph->rows, graph->base_rows + step->depth);
  }
}

static void write_heading(const flame *graph) {
  GString *caption = g_string_new(NULL);
  if (graph->whole)
    g_string_printf(caption, "Width is a share of %s; callees stand on their callers.",
                    amount(graph, graph->whole, false).text);
  else
    g_string_assign(caption, "Nothing to draw: no call ended, or none took any time.");
  if (graph->whole && graph->too_narrow)
    g_string_append_printf(caption, " Too narrow to draw: %s.",
                           xg_human_counted(graph->too_narrow, "stack").text);
  if (graph->too_deep)
    g_string_append_printf(caption, " Cut off above %d frames.", MAX_ROWS);
  fprintf(graph->out, "<text class=\"title\" x=\"%d\" y=\"26\">", MARGIN);
  write_text(graph->profile->title, HEADING_COLUMNS, graph->out);
  fprintf(graph->out, "</text>\n<text class=\"caption\" x=\"%d\" y=\"45\">", MARGIN);
  write_text(caption->str, SIZE_MAX, graph->out);
  fputs("</text>\n", graph->out);
  g_string_free(caption, TRUE);
}

static void write_picture(const flame *graph) {
  uint32_t height = HEAD + graph->rows * ROW + MARGIN;
  fprintf(graph->out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
          "\" viewBox=\"0 0 %d %" PRIu32 "\">\n<style>\n"
          "text { font: 11px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1f2328; }\n"
          "g text { pointer-events: none; }\n"
          "tspan { fill: #5c4f42; }\n"
          "g:hover rect { stroke: #1f2328; }\n"
          ".title { font: bold 16px Helvetica, Arial, sans-serif; }\n"
          ".caption { font: 12px Helvetica, Arial, sans-serif; fill: #59636e; }\n"
          "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
          WIDTH, height, WIDTH, height);
  write_heading(graph);
  if (graph->whole) {
    write_box(graph, (box){"all", "all", frame_colour, 0, 0, graph->whole, NULL});
    if (graph->listing.per_thread)
      write_threads(graph);
    write_functions(graph);
  }
  fputs("</svg>\n", graph->out);
}

xg_error *xg_write_flame_graph(const xg_document *document, FILE *out) {
  flame graph = {.profile = document->profile, .listing = xg_listing_of(document), .out = out};
  xg_error *error = xg_stack_walk_create(graph.profile, graph.listing.weighing, &graph.walk);
  if (!error) {
    measure(&graph);
    write_picture(&graph);
  }
  xg_stack_walk_clear(&graph.walk);
  return error;
}
