/* The call graph for a review: a short table, and a Mermaid graph. */
#include "support/containers/array.h"
#include "symbols/names/short_names.h"
#include "syntax/escape.h"
#include "view/graph/view.h"
#include "write/grid.h"
#include "write/picture/picture.h"
#include "write/writer.h"

#include <stdlib.h>

xg_write_function xg_write_graph_markdown;

/* A review's column is narrow, and Mermaid shrinks the graph to fit it. */
enum { USUAL_NODES = 20, ROWS = 10 };
/* Mermaid draws nothing past these. */
enum { MERMAID_BYTES = 50000, MERMAID_ARROWS = 500 };

static void add_column(GArray *stats, const xg_profile *profile, xg_stat stat) {
  for (guint i = 0; i < stats->len; i++) {
    xg_stat other = g_array_index(stats, xg_stat, i);
    if (other.kind == stat.kind && other.percentile == stat.percentile)
      return;
  }
  if (stat.kind != XG_STAT_NONE && (profile->stats & XG_HAS(stat.kind)))
    g_array_append_val(stats, stat);
}

static GArray *choose_columns(const xg_profile *profile, const xg_look *look) {
  const xg_stat wanted[] = {XG_STAT(COUNT),          XG_STAT(TOTAL),
                            XG_STAT(SELF),           XG_PERCENTILE(XG_P50),
                            XG_PERCENTILE(XG_P99),   XG_STAT(MAX),
                            look->edge_label.stat,   look->edge_colour.stat,
                            look->vertex_label.stat, look->vertex_colour.stat};
  GArray *stats = g_array_new(FALSE, FALSE, sizeof(xg_stat));
  for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
    add_column(stats, profile, wanted[i]);
  return stats;
}

static int largest_first(gconstpointer left, gconstpointer right, gpointer values) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  int order = XG_COMPARE(((const double *)values)[b], ((const double *)values)[a]);
  return order ? order : XG_COMPARE(a, b);
}

/* The most relevant of the shown functions, costliest first. */
static GArray *choose_rows(const xg_graph_view *view) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (size_t i = view->relevance.graph.show_root; i < view->pruned.function_count; i++)
    g_array_append_val(rows, view->pruned.functions[i]);
  g_array_sort_with_data(rows, largest_first, (gpointer)view->relevance.graph.scores);
  if (!view->look->limits.all)
    g_array_set_size(rows, MIN(rows->len, ROWS));
  g_array_sort_with_data(rows, largest_first, view->relevance.function_shares);
  return rows;
}

static void add_cell(xg_grid *grid, const xg_profile *profile, const xg_calls *calls,
                     xg_stat stat) {
  double value;
  if (!xg_calls_value(profile, calls, stat, &value))
    xg_grid_cell(grid, "");
  else if (stat.kind == XG_STAT_COUNT && calls->open)
    xg_grid_cellf(grid, "%s + %s open", xg_human_count(value).text,
                  xg_human_count((double)calls->open).text);
  else if (stat.kind == XG_STAT_COUNT)
    xg_grid_cell(grid, xg_human_count(value).text);
  else if (profile->whole && (stat.kind == XG_STAT_TOTAL || stat.kind == XG_STAT_SELF))
    xg_grid_cellf(grid, "%s (%s)", xg_calls_human(profile, calls, stat, value).text,
                  xg_calls_share(profile, calls, stat, value, (double)profile->whole).text);
  else
    xg_grid_cell(grid, xg_calls_human(profile, calls, stat, value).text);
}

static void write_table(const xg_graph_view *view, FILE *out) {
  const xg_profile *profile = view->profile;
  GArray *stats = choose_columns(profile, view->look), *rows = choose_rows(view);
  const uint32_t *functions = (const uint32_t *)(void *)rows->data;
  char **names = xg_short_names(profile, functions, rows->len);
  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, "function", XG_TEXT_COLUMN);
  for (guint i = 0; i < stats->len; i++)
    xg_grid_column(grid, xg_stat_name(g_array_index(stats, xg_stat, i)).text, XG_NUMBER_COLUMN);
  for (guint row = 0; row < rows->len; row++) {
    xg_grid_cellf(grid, "%s%s", names[row], xg_guess_mark(&profile->functions[functions[row]]));
    for (guint i = 0; i < stats->len; i++)
      add_cell(grid, profile, &profile->functions[functions[row]].calls,
               g_array_index(stats, xg_stat, i));
  }
  if (rows->len) {
    xg_grid_write_markdown(grid, out);
    fputc('\n', out);
  }
  xg_grid_free(grid);
  g_strfreev(names);
  g_array_unref(rows);
  g_array_unref(stats);
}

static bool mermaid_can_draw(const xg_graph_view *view) {
  char *text = NULL;
  size_t size = 0;
  FILE *memory = view->pruned.link_count <= MERMAID_ARROWS ? open_memstream(&text, &size) : NULL;
  if (!memory)
    return false;
  xg_picture *picture = xg_view_picture(view);
  xg_picture_write_mermaid(picture, memory);
  xg_picture_free(picture);
  fclose(memory);
  free(text);
  return size <= MERMAID_BYTES;
}

/* The legend tells how many functions this hides. */
static void shrink_to_fit(xg_graph_view *view, xg_look *look) {
  const xg_profile *profile = view->profile;
  for (size_t nodes = MIN(view->pruned.function_count, MERMAID_ARROWS);
       nodes > 1 && !mermaid_can_draw(view);) {
    nodes = nodes * 3 / 4;
    look->limits = (xg_prune_limits){.nodes = (uint32_t)nodes, .links = look->limits.links};
    xg_graph_view_clear(view);
    xg_graph_view_init(view, profile, look);
  }
}

xg_error *xg_write_graph_markdown(const xg_document *document, FILE *out) {
  xg_look look = *document->look;
  if (look.style == XG_STYLE_LLVM)
    return xg_fail_usage("--style=llvm has no Markdown form; leave it out, or write DOT");
  if (!look.limits.nodes)
    look.limits.nodes = USUAL_NODES;
  xg_graph_view view;
  xg_graph_view_init(&view, document->profile, &look);
  char *title = xg_escape_markdown(document->profile->title);
  fprintf(out, "### Call graph of %s\n\n", title);
  write_table(&view, out);
  shrink_to_fit(&view, &look);
  xg_picture *picture = xg_view_picture(&view);
  xg_picture_write_mermaid(picture, out);
  xg_picture_free(picture);
  g_free(title);
  xg_graph_view_clear(&view);
  return NULL;
}
