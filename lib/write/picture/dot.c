/* A picture as DOT, which is also what Graphviz is given to draw. */
#include "write/picture/picture.h"

#include "support/text/text.h"
#include "view/picture_rows.h"

#include <cgraph.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_POINTS = 16, EMPHASIS_POINTS = 7, DETAIL_POINTS = 14, CAPTION_COLUMNS = 100 };

enum { LEGEND_WIDTH = 900 }; /* in points, at most */

static void set(void *object, const char *name, const char *value) {
  agsafeset(object, (char *)name, (char *)value, "");
}

static void set_number(void *object, const char *name, double value) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  set(object, name, g_ascii_formatd(digits, sizeof digits, "%.3g", value));
}

static void set_colour(void *object, const char *name, xg_colour colour) {
  char digits[8];
  g_snprintf(digits, sizeof digits, "#%06x", colour);
  set(object, name, digits);
}

static void set_lines(void *object, const char *name, const char *lines, xg_dot_place place) {
  if (!lines)
    return;
  GString *escaped = g_string_new(NULL);
  xg_dot_escape(escaped, lines, place);
  set(object, name, escaped->str);
  g_string_free(escaped, TRUE);
}

/* Releases `html`. */
static void set_html_label(void *object, GString *html) {
  char *marked = agstrdup_html(agraphof(object), html->str);
  set(object, "label", marked);
#if XG_GRAPHVIZ_MAJOR >= 13
  agstrfree(agraphof(object), marked, true);
#else
  agstrfree(agraphof(object), marked);
#endif
  g_string_free(html, TRUE);
}

/* An element without text is a syntax error. */
static void append_text(GString *html, const char *lines) {
  xg_dot_escape(html, *lines ? lines : " ", XG_DOT_HTML);
}

static long name_points(const xg_picture_node *node) {
  return NAME_POINTS + lround(EMPHASIS_POINTS * node->emphasis);
}

/* Adds lines of text beneath what `extent` holds. Only dot knows the font, so this is a guess. */
static void stack_text(xg_size *extent, const char *lines, double points, double character) {
  char **split = g_strsplit(lines ? lines : "", "\n", -1);
  for (char **line = split; *line; line++) {
    char *printable = xg_printable(*line);
    extent->width = fmax(extent->width, (double)xg_text_width(printable) * points * character);
    extent->height += points;
    g_free(printable);
  }
  g_strfreev(split);
}

static xg_size measure_node(const xg_picture_node *node) {
  const double regular = 0.52, bold = 0.57;
  xg_size text = {0};
  stack_text(&text, node->scope, DETAIL_POINTS, regular);
  stack_text(&text, node->name, (double)name_points(node), bold);
  stack_text(&text, node->detail, DETAIL_POINTS, regular);
  return (xg_size){text.width + 16, text.height + 10};
}

static Agnode_t *add_node(Agraph_t *graph, const xg_picture_node *node) {
  Agnode_t *added = agnode(graph, (char *)node->id, TRUE);
  GString *html = g_string_new(NULL);
  if (node->scope) {
    append_text(html, node->scope);
    g_string_append(html, "<br/>");
  }
  g_string_append_printf(html, "<font point-size=\"%ld\"><b>", name_points(node));
  append_text(html, node->name);
  g_string_append(html, "</b></font>");
  if (node->detail && *node->detail) {
    g_string_append(html, "<br/>");
    append_text(html, node->detail);
  }
  set_html_label(added, html);
  set(added, "id", node->id);
  set_lines(added, "tooltip", node->tooltip, XG_DOT_TOOLTIP);
  set_lines(added, "href", node->url, XG_DOT_LABEL);
  set_colour(added, "color", node->colour);
  set_colour(added, "fillcolor", xg_picture_fill(node));
  set_number(added, "penwidth", 1.5 + 1.5 * node->emphasis);
  if (node->square)
    set(added, "style", node->dashed ? "filled,dashed" : "filled");
  else if (node->dashed)
    set(added, "style", "filled,rounded,dashed");
  return added;
}

static Agedge_t *add_edge(Agraph_t *graph, Agnode_t **nodes, const xg_picture_edge *edge) {
  Agnode_t *from = nodes[edge->from], *to = nodes[edge->to];
  Agedge_t *added = agedge(graph, from, to, NULL, TRUE);
  char *id = g_strconcat(agnameof(from), "-", agnameof(to), NULL);
  set(added, "id", id);
  g_free(id);
  if (edge->label && *edge->label) {
    /* The spaces keep the text off the line. */
    char **lines = g_strsplit(edge->label, "\n", -1);
    char *joined = g_strjoinv("\n  ", lines), *padded = g_strconcat("  ", joined, NULL);
    set_lines(added, "label", padded, XG_DOT_LABEL);
    set_lines(added, "labeltooltip", edge->tooltip, XG_DOT_TOOLTIP);
    g_free(padded);
    g_free(joined);
    g_strfreev(lines);
  }
  set_lines(added, "tooltip", edge->tooltip, XG_DOT_TOOLTIP);
  set_colour(added, "color", edge->colour);
  set_number(added, "penwidth", 1.2 + 5.8 * edge->weight);
  set_number(added, "arrowsize", 0.8 - 0.25 * edge->weight);
  set_number(added, "weight", round(1 + 20 * edge->weight));
  if (edge->dashed || edge->hollow)
    set(added, "style", edge->dashed ? "dashed" : "dotted");
  if (edge->hollow)
    set(added, "arrowhead", "empty");
  return added;
}

/* Its ends may be in one row, and dot 2.42 frees the ordinary label of such an edge twice. */
static void add_wait(Agraph_t *graph, Agnode_t **nodes, const xg_picture_edge *edge) {
  xg_picture_edge unlabelled = *edge;
  unlabelled.label = NULL;
  /* A loop is safe, and only an ordinary label gets room beside it. */
  const bool is_loop = edge->from == edge->to;
  Agedge_t *added = add_edge(graph, nodes, is_loop ? edge : &unlabelled);
  if (!is_loop)
    set_lines(added, "xlabel", edge->label, XG_DOT_LABEL);
  char *id = g_strconcat(agget(added, "id"), "-waits", NULL);
  set(added, "id", id);
  g_free(id);
  set(added, "constraint", "false");
  set(added, "weight", "1");
  set(added, "dir", "both");
  set(added, "arrowtail", "dot");
  set(added, "arrowhead", "vee");
  set_colour(added, "fontcolor", edge->colour);
}

/* dot makes edges as short as their minlen allows, and so arrives at the planned rows. */
static void pin_edge(Agedge_t *edge, uint32_t from_row, uint32_t to_row, bool upsetting) {
  uint32_t span = MAX(from_row, to_row) - MIN(from_row, to_row);
  if (upsetting)
    set(edge, "constraint", "false"); /* a last resort, as dot then lets it cross anything */
  else if (span > 1)
    set_number(edge, "minlen", span);
}

/* A node that no edge leads down to would float to the top, so it hangs from the row above. */
static void pin_loose_nodes(Agraph_t *graph, const xg_picture *picture, Agnode_t **nodes,
                            const uint32_t *rows) {
  guint count = picture->nodes->len;
  bool *held = g_new0(bool, count), *holding = g_new0(bool, count);
  for (guint i = 0; i < picture->edges->len; i++) {
    const xg_picture_edge *edge = &g_array_index(picture->edges, xg_picture_edge, i);
    held[edge->to] |= rows[edge->from] < rows[edge->to];
  }
  for (guint node = 0; node < count; node++) {
    if (held[node] || rows[node] == 0)
      continue;
    guint hook = count;
    for (guint other = 0; other < count; other++)
      if (rows[other] + 1 == rows[node] && (hook == count || (holding[hook] && !holding[other])))
        hook = other;
    holding[hook] = true;
    set(agedge(graph, nodes[hook], nodes[node], NULL, TRUE), "style", "invis");
  }
  g_free(held);
  g_free(holding);
}

static void plan_rows(Agraph_t *graph, const xg_picture *picture, xg_row_plan *plan) {
  xg_size *extents = g_new(xg_size, picture->nodes->len);
  for (guint i = 0; i < picture->nodes->len; i++)
    extents[i] = measure_node(&g_array_index(picture->nodes, xg_picture_node, i));
  xg_plan_rows(picture, extents, plan);
  if (plan->rows) {
    char size[32];
    g_snprintf(size, sizeof size, "%ld,1000", lround(fmax(plan->width, LEGEND_WIDTH) / 72));
    set(graph, "size", size);
    set(graph, "ratio", "compress");
    set(graph, "mclimit", "5");
  }
  g_free(extents);
}

/* Breaks at spaces, so that a long caption does not widen the picture. */
static void append_wrapped(GString *html, const char *printable) {
  char *text = xg_text_shorten(printable, 4 * CAPTION_COLUMNS), *space = NULL;
  for (char *at = text, *line = text; *at; at = g_utf8_next_char(at)) {
    if (*at == ' ')
      space = at;
    if (space && g_utf8_pointer_to_offset(line, at) > CAPTION_COLUMNS) {
      *space = '\n';
      line = g_steal_pointer(&space);
    }
  }
  append_text(html, text);
  g_free(text);
}

static bool is_dark(xg_colour colour) {
  return 2 * (colour >> 16) + 7 * (colour >> 8 & 0xff) + (colour & 0xff) < 1250;
}

static void append_caption(GString *html, const xg_caption *caption) {
  g_string_append(html, "<tr><td align=\"left\"><table border=\"0\" cellspacing=\"0\" "
                        "cellpadding=\"1\""
                        "><tr><td align=\"left\" balign=\"left\">");
  append_wrapped(html, caption->text);
  g_string_append(html, caption->swatch_count ? "  </td>" : "</td>");
  for (size_t i = 0; i < caption->swatch_count; i++) {
    xg_colour colour = caption->swatches[i].colour;
    g_string_append_printf(html, "<td bgcolor=\"#%06x\" width=\"76\"><font color=\"#%06x\">",
                           colour, is_dark(colour) ? XG_WHITE : XG_INK);
    append_text(html, caption->swatches[i].label);
    g_string_append(html, "</font></td>");
  }
  g_string_append(html, "</tr></table></td></tr>");
}

static void add_legend(Agraph_t *graph, const xg_picture *picture) {
  GString *html = g_string_new("<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\"><tr>"
                               "<td align=\"left\" balign=\"left\"><font point-size=\"20\"><b>");
  append_wrapped(html, picture->title);
  g_string_append(html, "</b></font></td></tr>");
  for (guint i = 0; i < picture->captions->len; i++)
    append_caption(html, &g_array_index(picture->captions, xg_caption, i));
  g_string_append(html, "<tr><td height=\"8\"></td></tr></table>");
  set_html_label(graph, html);
}

static void set_defaults(Agraph_t *graph) {
  static const struct {
    int kind;
    const char *name, *value;
  } defaults[] = {
      {AGRAPH, "labelloc", "t"},       {AGRAPH, "labeljust", "l"},
      {AGRAPH, "fontsize", "15"},      {AGRAPH, "nodesep", "0.2"},
      {AGRAPH, "ranksep", "0.4"},      {AGRAPH, "pad", "0.2"},
      {AGNODE, "shape", "box"},        {AGNODE, "style", "filled,rounded"},
      {AGNODE, "margin", "0.11,0.07"}, {AGNODE, "height", "0.3"},
      {AGNODE, "fontsize", "14"},      {AGEDGE, "fontsize", "14"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
    agattr(graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
  static const int kinds[] = {AGRAPH, AGNODE, AGEDGE};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    agattr(graph, kinds[i], "fontname", "Helvetica,Arial,sans-serif");
    agattr(graph, kinds[i], "fontcolor", "#1f2328");
  }
}

/* Past this, planned rows and dot's full search take minutes. */
enum { MOST_ARROWS_ARRANGED = 130 };

static void limit_effort(Agraph_t *graph) {
  set(graph, "mclimit", "0.3");
  set(graph, "nslimit", "2");
  set(graph, "nslimit1", "2");
}

static Agraph_t *build(const xg_picture *picture) {
  Agraph_t *graph = agopen("xgraph", Agdirected, NULL);
  set_defaults(graph);
  add_legend(graph, picture);
  xg_row_plan plan = {0};
  if (picture->edges->len <= MOST_ARROWS_ARRANGED)
    plan_rows(graph, picture, &plan);
  else
    limit_effort(graph);
  Agnode_t **nodes = g_new0(Agnode_t *, picture->nodes->len);
  for (guint i = 0; i < picture->nodes->len; i++) {
    guint node = plan.order ? plan.order[i] : i;
    nodes[node] = add_node(graph, &g_array_index(picture->nodes, xg_picture_node, node));
  }
  for (guint i = 0; i < picture->edges->len; i++) {
    const xg_picture_edge *edge = &g_array_index(picture->edges, xg_picture_edge, i);
    Agedge_t *added = add_edge(graph, nodes, edge);
    if (plan.rows)
      pin_edge(added, plan.rows[edge->from], plan.rows[edge->to], plan.upsetting[i]);
  }
  for (guint i = 0; i < picture->waits->len; i++)
    add_wait(graph, nodes, &g_array_index(picture->waits, xg_picture_edge, i));
  if (plan.rows)
    pin_loose_nodes(graph, picture, nodes, plan.rows);
  xg_row_plan_clear(&plan);
  g_free(nodes);
  return graph;
}

xg_error *xg_picture_write(const xg_picture *picture, xg_format format, FILE *out) {
  char *dot = NULL;
  size_t size;
  FILE *memory = open_memstream(&dot, &size);
  if (!memory)
    return xg_fail_memory();
  xg_graphviz_lock();
  Agraph_t *graph = build(picture);
  bool written = agwrite(graph, memory) == 0;
  agclose(graph);
  xg_graphviz_unlock();
  written &= fclose(memory) == 0;
  xg_error *error = written ? xg_graphviz_write(dot, format, out) : xg_fail_memory();
  free(dot);
  return error;
}

xg_error *xg_picture_svg(const xg_picture *picture, char **svg) {
  char *document = NULL;
  size_t size;
  FILE *memory = open_memstream(&document, &size);
  if (!memory)
    return xg_fail_memory();
  xg_error *error = xg_picture_write(picture, XG_AS_SVG, memory);
  if (fclose(memory) != 0 && !error)
    error = xg_fail_memory();
  if (!error)
    *svg = g_strdup(strstr(document, "<svg"));
  free(document);
  return error;
}
