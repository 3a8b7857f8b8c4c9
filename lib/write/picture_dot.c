/* A picture as DOT, which is also what Graphviz is given to draw. */
#include "write/picture.h"

#include "support/text.h"

#include <cgraph.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_POINTS = 15, EMPHASIS_POINTS = 9, DETAIL_POINTS = 13, CAPTION_COLUMNS = 110 };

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
  agstrfree(agraphof(object), marked);
  g_string_free(html, TRUE);
}

/* An element without text is a syntax error. */
static void append_text(GString *html, const char *lines) {
  xg_dot_escape(html, *lines ? lines : " ", XG_DOT_HTML);
}

static Agnode_t *add_node(Agraph_t *graph, const xg_picture_node *node) {
  Agnode_t *added = agnode(graph, (char *)node->id, TRUE);
  GString *html = g_string_new(NULL);
  g_string_printf(html, "<font point-size=\"%ld\"><b>",
                  NAME_POINTS + lround(EMPHASIS_POINTS * node->emphasis));
  append_text(html, node->name);
  g_string_append(html, "</b></font>");
  if (node->detail && *node->detail) {
    g_string_append(html, "<br/>");
    append_text(html, node->detail);
  }
  set_html_label(added, html);
  set(added, "id", node->id);
  set_lines(added, "tooltip", node->tooltip, XG_DOT_TOOLTIP);
  set_colour(added, "color", node->colour);
  set_colour(added, "fillcolor", xg_picture_fill(node));
  set_number(added, "penwidth", 1.5 + 1.5 * node->emphasis);
  if (node->dashed)
    set(added, "style", "filled,rounded,dashed");
  return added;
}

static void add_edge(Agraph_t *graph, Agnode_t *from, Agnode_t *to, const xg_picture_edge *edge) {
  Agedge_t *added = agedge(graph, from, to, NULL, TRUE);
  char *id = g_strconcat(agnameof(from), "-", agnameof(to), NULL);
  set(added, "id", id);
  g_free(id);
  if (edge->label && *edge->label) {
    /* The spaces keep the text off the line. */
    char **lines = g_strsplit(edge->label, "\n", -1);
    char *joined = g_strjoinv("\n ", lines), *padded = g_strconcat(" ", joined, NULL);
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
  if (edge->dashed)
    set(added, "style", "dashed");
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
      {AGRAPH, "labelloc", "t"},
      {AGRAPH, "labeljust", "l"},
      {AGRAPH, "fontsize", "14"},
      {AGRAPH, "nodesep", "0.2"},
      {AGRAPH, "ranksep", "0.3"},
      {AGRAPH, "pad", "0.2"},
      {AGNODE, "shape", "box"},
      {AGNODE, "style", "filled,rounded"},
      {AGNODE, "margin", "0.1,0.05"},
      {AGNODE, "height", "0.3"},
      {AGNODE, "fontsize", "13"},
      {AGEDGE, "fontsize", "13"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
    agattr(graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
  static const int kinds[] = {AGRAPH, AGNODE, AGEDGE};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    agattr(graph, kinds[i], "fontname", "Helvetica,Arial,sans-serif");
    agattr(graph, kinds[i], "fontcolor", "#1f2328");
  }
}

static Agraph_t *build(const xg_picture *picture) {
  Agraph_t *graph = agopen("xgraph", Agdirected, NULL);
  set_defaults(graph);
  add_legend(graph, picture);
  Agnode_t **nodes = g_new(Agnode_t *, picture->nodes->len);
  for (guint i = 0; i < picture->nodes->len; i++)
    nodes[i] = add_node(graph, &g_array_index(picture->nodes, xg_picture_node, i));
  for (guint i = 0; i < picture->edges->len; i++) {
    const xg_picture_edge *edge = &g_array_index(picture->edges, xg_picture_edge, i);
    add_edge(graph, nodes[edge->from], nodes[edge->to], edge);
  }
  g_free(nodes);
  return graph;
}

xg_error *xg_picture_write(const xg_picture *picture, xg_picture_format format, FILE *out) {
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
