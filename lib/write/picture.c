#include "write/picture.h"

#include "support/text.h"

#include <string.h>

/* Names wrap at about LINE_COLUMNS, and lose their middle beyond NAME_COLUMNS. */
enum { LINE_COLUMNS = 30, NAME_COLUMNS = 4 * LINE_COLUMNS };

static const char *keep(xg_picture *picture, const char *text) {
  return text ? g_string_chunk_insert(picture->strings, text) : NULL;
}

static void clear_caption(gpointer caption) {
  g_free(((xg_caption *)caption)->swatches);
}

static const char *keep_printable(xg_picture *picture, const char *text) {
  char *printable = xg_printable(text);
  const char *kept = keep(picture, printable);
  g_free(printable);
  return kept;
}

xg_picture *xg_picture_create(const char *title) {
  xg_picture *picture = g_new(xg_picture, 1);
  *picture = (xg_picture){.nodes = g_array_new(FALSE, FALSE, sizeof(xg_picture_node)),
                          .edges = g_array_new(FALSE, FALSE, sizeof(xg_picture_edge)),
                          .captions = g_array_new(FALSE, FALSE, sizeof(xg_caption)),
                          .strings = g_string_chunk_new(4096)};
  g_array_set_clear_func(picture->captions, clear_caption);
  picture->title = keep_printable(picture, title);
  return picture;
}

void xg_picture_free(xg_picture *picture) {
  if (!picture)
    return;
  g_array_unref(picture->nodes);
  g_array_unref(picture->edges);
  g_array_unref(picture->captions);
  g_string_chunk_free(picture->strings);
  g_free(picture);
}

/* How good a place it is to start a line; 0 if it is inside a word. */
static unsigned break_quality(const char *line, const char *at) {
  if (at - line > 2 && at[-1] == ':' && at[-2] == ':')
    return 3;
  if (at[-1] == ' ' || (*at == '(' && at[1] != ')') || (*at == '<' && g_ascii_isalpha(at[1])))
    return 2;
  return at[-1] == '_' || at[-1] == '/' || at[-1] == '.';
}

/* Where the first line should end. A word is split only if it is far too long. */
static const char *line_end(const char *line) {
  glong length = g_utf8_strlen(line, -1);
  if (length <= LINE_COLUMNS + LINE_COLUMNS / 5)
    return line + strlen(line);
  const char *best = NULL, *at = g_utf8_offset_to_pointer(line, LINE_COLUMNS / 4);
  unsigned best_quality = 1;
  for (glong column = LINE_COLUMNS / 4; *at && column < 2 * LINE_COLUMNS; column++) {
    unsigned quality = break_quality(line, at);
    if (column > LINE_COLUMNS + LINE_COLUMNS / 5 && best)
      break;
    if (quality >= best_quality) {
      best = at;
      best_quality = quality;
    }
    at = g_utf8_next_char(at);
  }
  return best ? best : at;
}

static const char *keep_name(xg_picture *picture, const xg_picture_node *node) {
  char *printable = xg_printable(node->name), *name = xg_text_shorten(printable, NAME_COLUMNS);
  GString *lines = g_string_new(NULL);
  for (const char *line = name, *end; *line; line = end) {
    end = line_end(line);
    g_string_append_printf(lines, "%.*s%s", (int)(end - line), line, *end ? "\n" : "");
  }
  /* What the name lost may be what told it from another. */
  if (strcmp(name, printable) != 0)
    g_string_append_printf(lines, " (%s)", node->id);
  const char *kept = keep(picture, lines->str);
  g_string_free(lines, TRUE);
  g_free(name);
  g_free(printable);
  return kept;
}

void xg_picture_add_node(xg_picture *picture, const xg_picture_node *node) {
  xg_picture_node copy = *node;
  copy.id = keep(picture, node->id);
  copy.name = keep_name(picture, node);
  copy.detail = keep(picture, node->detail);
  copy.tooltip = keep(picture, node->tooltip);
  g_array_append_val(picture->nodes, copy);
}

void xg_picture_add_edge(xg_picture *picture, const xg_picture_edge *edge) {
  xg_picture_edge copy = *edge;
  copy.label = keep(picture, edge->label);
  copy.tooltip = keep(picture, edge->tooltip);
  g_array_append_val(picture->edges, copy);
}

void xg_picture_caption(xg_picture *picture, const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text = g_strdup_vprintf(format, values);
  va_end(values);
  xg_caption caption = {.text = keep_printable(picture, text)};
  g_array_append_val(picture->captions, caption);
  g_free(text);
}

void xg_picture_swatch(xg_picture *picture, xg_colour colour, const char *label) {
  xg_caption *caption = &g_array_index(picture->captions, xg_caption, picture->captions->len - 1);
  caption->swatches = g_renew(xg_swatch, caption->swatches, caption->swatch_count + 1);
  caption->swatches[caption->swatch_count++] = (xg_swatch){colour, keep_printable(picture, label)};
}

xg_colour xg_picture_fill(const xg_picture_node *node) {
  return xg_tint(node->colour, 0.12 + 0.2 * node->emphasis);
}
