#include "view/picture.h"

#include "analyze/recording.h"
#include "support/text/text.h"

#include <string.h>

/* A name of more than LINE_COLUMNS has its scope set apart. Lines wrap at LONG_LINE_COLUMNS, and
 * names lose their middle beyond NAME_COLUMNS. */
enum { LINE_COLUMNS = 24, LONG_LINE_COLUMNS = 32, NAME_COLUMNS = 160 };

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
                          .waits = g_array_new(FALSE, FALSE, sizeof(xg_picture_edge)),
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
  g_array_unref(picture->waits);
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
  const char *best = NULL, *at = line;
  unsigned best_quality = 1;
  for (int column = 0; *at && column < (best ? 1 : 2) * LONG_LINE_COLUMNS; column++) {
    unsigned quality = column >= LONG_LINE_COLUMNS / 4 ? break_quality(line, at) : 0;
    if (quality >= best_quality) {
      best = at;
      best_quality = quality;
    }
    at = g_utf8_next_char(at);
  }
  return best && *at ? best : at;
}

static const char *keep_wrapped(xg_picture *picture, const char *text) {
  GString *lines = g_string_new(NULL);
  for (const char *line = text, *end; *line; line = end) {
    end = line_end(line);
    g_string_append_printf(lines, "%.*s%s", (int)(end - line), line, *end ? "\n" : "");
  }
  const char *kept = keep(picture, lines->str);
  g_string_free(lines, TRUE);
  return kept;
}

/* The bytes of leading namespaces and classes without which the name fits a line, or else all. */
static size_t scope_length(const char *name) {
  const char *rest = name;
  while (xg_text_width(rest) > LINE_COLUMNS) {
    const char *end = rest + strcspn(rest, ":<([ ");
    if (!g_str_has_prefix(end, "::") || !end[2])
      break;
    rest = end + 2;
  }
  return (size_t)(rest - name);
}

static void keep_name(xg_picture *picture, const char *given, xg_picture_node *node) {
  char *printable = xg_printable(given), *shortened = xg_text_shorten(printable, NAME_COLUMNS);
  /* What a name lost may be what told it from another. */
  char *name = strcmp(shortened, printable) != 0 ? g_strdup_printf("%s (%s)", shortened, node->id)
                                                 : g_strdup(shortened);
  size_t scope = scope_length(name);
  node->name = keep_wrapped(picture, name + scope);
  name[scope] = '\0';
  node->scope = scope ? keep_wrapped(picture, name) : NULL;
  g_free(name);
  g_free(shortened);
  g_free(printable);
}

void xg_picture_add_node(xg_picture *picture, const xg_picture_node *node) {
  xg_picture_node copy = *node;
  copy.id = keep(picture, node->id);
  keep_name(picture, node->name, &copy);
  copy.url = keep(picture, node->url);
  copy.detail = keep(picture, node->detail);
  copy.tooltip = keep(picture, node->tooltip);
  g_array_append_val(picture->nodes, copy);
}

static void add_edge(xg_picture *picture, GArray *list, const xg_picture_edge *edge) {
  xg_picture_edge copy = *edge;
  copy.label = keep(picture, edge->label);
  copy.tooltip = keep(picture, edge->tooltip);
  g_array_append_val(list, copy);
}

void xg_picture_add_edge(xg_picture *picture, const xg_picture_edge *edge) {
  add_edge(picture, picture->edges, edge);
}

void xg_picture_add_wait(xg_picture *picture, const xg_picture_edge *edge) {
  add_edge(picture, picture->waits, edge);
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

void xg_picture_caption_recording(xg_picture *picture, const xg_profile *profile) {
  char **remarks = xg_recording_remarks(profile);
  for (char **remark = remarks; *remark; remark++)
    xg_picture_caption(picture, "%c%s", g_ascii_toupper(**remark), *remark + 1);
  g_strfreev(remarks);
}

void xg_picture_swatch(xg_picture *picture, xg_colour colour, const char *label) {
  xg_caption *caption = &g_array_index(picture->captions, xg_caption, picture->captions->len - 1);
  caption->swatches = g_renew(xg_swatch, caption->swatches, caption->swatch_count + 1);
  caption->swatches[caption->swatch_count++] = (xg_swatch){colour, keep_printable(picture, label)};
}

xg_colour xg_picture_fill(const xg_picture_node *node) {
  return node->plain ? XG_WHITE : xg_tint(node->colour, 0.12 + 0.2 * node->emphasis);
}
