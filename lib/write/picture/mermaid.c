/* A picture as a Mermaid flowchart, which code hosts draw inside Markdown. */
#include "write/picture/picture.h"

#include "support/text/text.h"
#include "syntax/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Mermaid reads HTML, Markdown and its own syntax in labels, but leaves character codes alone. */
static void write_lines(const char *lines, FILE *out) {
  char **split = g_strsplit(lines, "\n", -1);
  for (char **line = split; *line; line++) {
    char *printable = xg_printable(*line);
    fputs(line == split ? "" : "<br/>", out);
    for (const char *at = printable; *at; at++) {
      bool inside_word = at > printable && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
      bool doubled = at[1] == *at || (at > printable && at[-1] == *at);
      bool inert = (*at == '_' && inside_word) || (*at == ':' && doubled) ||
                   (*at == '%' && !doubled) || strchr("(),.+-/=", *at);
      /* On a line with one of these words, Mermaid takes a character code for a colour. */
      bool keyword = g_str_has_prefix(at, "style") || g_str_has_prefix(at, "classDef");
      if (keyword || (g_ascii_ispunct(*at) && !inert))
        fprintf(out, "#%d;", *at);
      else
        fputc(*at, out);
    }
    g_free(printable);
  }
  g_strfreev(split);
}

static void write_node(const xg_picture_node *node, FILE *out) {
  fprintf(out, "  %s%c\"", node->id, node->square ? '[' : '(');
  if (node->scope) {
    write_lines(node->scope, out);
    fputs("<br/>", out);
  }
  fputs("<b>", out);
  write_lines(node->name, out);
  fputs("</b>", out);
  if (node->detail && *node->detail) {
    fputs("<br/>", out);
    write_lines(node->detail, out);
  }
  fprintf(out, "\"%c\n  style %s fill:#%06x,stroke:#%06x,color:#%06x,font-size:%ldpx%s\n",
          node->square ? ']' : ')', node->id, xg_picture_fill(node), node->colour, XG_INK,
          lround(16 + 5 * node->emphasis), node->dashed ? ",stroke-dasharray:5 4" : "");
}

static void write_edge(const xg_picture *picture, guint index, FILE *out) {
  const bool waits = index >= picture->edges->len;
  const xg_picture_edge *edge =
      &g_array_index(waits ? picture->waits : picture->edges, xg_picture_edge,
                     index - (waits ? picture->edges->len : 0));
  fprintf(out, "  %s %s", g_array_index(picture->nodes, xg_picture_node, edge->from).id,
          waits                          ? "--o"
          : edge->dashed || edge->hollow ? "-.->"
                                         : "-->");
  if (edge->label && *edge->label) {
    fputs("|\"", out);
    write_lines(edge->label, out);
    fputs("\"|", out);
  }
  fprintf(out, " %s\n  linkStyle %u stroke:#%06x,stroke-width:%ldpx%s\n",
          g_array_index(picture->nodes, xg_picture_node, edge->to).id, index, edge->colour,
          lround(1.5 + 4.5 * edge->weight),
          edge->dashed   ? ",stroke-dasharray:8 5"
          : edge->hollow ? ",stroke-dasharray:2 4"
                         : "");
}

/* Markdown has no coloured text, so a key names its colours. */
static const char *colour_name(xg_colour colour) {
  int red = (int)(colour >> 16), green = (int)(colour >> 8 & 0xff), blue = (int)(colour & 0xff);
  if (abs(red - blue) < 80)
    return red > blue + 30 ? "tan" : "grey";
  if (blue > red)
    return "blue";
  return 2 * green > red ? "orange" : red > 0xa0 ? "red" : "dark red";
}

static void write_caption(const xg_caption *caption, FILE *out) {
  GString *text = g_string_new(caption->text);
  for (size_t i = 0; i < caption->swatch_count; i++)
    g_string_append_printf(text, "%s%s (%s)", i ? " · " : " ", caption->swatches[i].label,
                           colour_name(caption->swatches[i].colour));
  char *escaped = xg_escape_markdown(text->str);
  fprintf(out, "- %s\n", escaped);
  g_free(escaped);
  g_string_free(text, TRUE);
}

void xg_picture_write_mermaid(const xg_picture *picture, FILE *out) {
  if (picture->nodes->len) {
    fputs("```mermaid\nflowchart TD\n", out);
    for (guint i = 0; i < picture->nodes->len; i++)
      write_node(&g_array_index(picture->nodes, xg_picture_node, i), out);
    for (guint i = 0; i < picture->edges->len + picture->waits->len; i++)
      write_edge(picture, i, out);
    fputs("```\n\n", out);
  }
  for (guint i = 0; i < picture->captions->len; i++)
    write_caption(&g_array_index(picture->captions, xg_caption, i), out);
}
