#include "write/picture/graphviz.h"

#include "support/text/text.h"

#include <gvc.h>
#include <stdlib.h>
#include <string.h>

/* Graphviz and its font libraries keep their caches until the process ends. */
#ifdef XG_CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(on) ((on) ? __lsan_disable() : __lsan_enable())
#else
#define IGNORE_LEAKS(on) ((void)0)
#endif

/* Graphviz cannot read a string of more than 16384 bytes. */
enum { MAX_ESCAPED_BYTES = 15000 };

#if XG_GRAPHVIZ_MAJOR >= 13
typedef size_t rendered_size;
#else
typedef unsigned rendered_size;
#endif

static GMutex graphviz_mutex;

void xg_graphviz_lock(void) {
  g_mutex_lock(&graphviz_mutex);
}

void xg_graphviz_unlock(void) {
  g_mutex_unlock(&graphviz_mutex);
}

/* NULL for a character that stands for itself. */
static const char *replacement(char c, xg_dot_place place) {
  switch (c) {
  case '&':
    return "&amp;";
  case '<':
    return "&lt;";
  case '>':
    return "&gt;";
  case '\\':
    return place == XG_DOT_TOOLTIP ? "\\\\\\\\" : "\\\\"; /* tooltips are unescaped twice */
  case ']':
    return place == XG_DOT_HTML ? "&#93;" : NULL; /* or it may be taken for the end of CDATA */
  default:
    return NULL;
  }
}

static bool needs_backslash(char c, xg_dot_place place) {
  return (c == '"' && place >= XG_DOT_QUOTED) || (place == XG_DOT_FIELD && strchr("{|}", c));
}

static void escape_line(GString *dot, const char *line, xg_dot_place place, size_t limit) {
  char *printable = xg_printable(line);
  const char *at = printable;
  for (; *at && dot->len < limit; at = g_utf8_next_char(at)) {
    const char *other = replacement(*at, place);
    if (needs_backslash(*at, place))
      g_string_append_c(dot, '\\');
    if (other)
      g_string_append(dot, other);
    else if ((unsigned char)*at < 0x80)
      g_string_append_c(dot, *at);
    else
      g_string_append_unichar(dot, g_utf8_get_char(at));
  }
  if (*at)
    g_string_append(dot, "…");
  g_free(printable);
}

void xg_dot_escape(GString *dot, const char *lines, xg_dot_place place) {
  size_t limit = dot->len + MAX_ESCAPED_BYTES;
  char **split = g_strsplit(lines, "\n", -1);
  for (char **line = split; *line && dot->len < limit; line++) {
    if (line != split)
      g_string_append(dot, place == XG_DOT_HTML ? "<br/>" : "\\n");
    escape_line(dot, *line, place, limit);
  }
  g_strfreev(split);
}

static xg_error *fail_graphviz(const char *format) {
  char *cause = aglasterr();
  xg_error *error = xg_fail("Graphviz could not draw the graph as %s (%s); check that the graphviz "
                            "package is installed, or write DOT",
                            format, cause ? g_strstrip(cause) : "it gave no reason");
  free(cause);
  return error;
}

static xg_error *render(const char *dot, const char *format, FILE *out) {
  GVC_t *context = gvContext();
  Agraph_t *graph = agmemread(dot);
  char *bytes = NULL;
  rendered_size size = 0;
  bool laid_out = graph && gvLayout(context, graph, "dot") == 0;
  bool drawn = laid_out && gvRenderData(context, graph, format, &bytes, &size) == 0 && size;
  xg_error *error = drawn ? NULL : fail_graphviz(format);
  if (drawn)
    fwrite(bytes, 1, size, out);
  gvFreeRenderData(bytes);
  if (laid_out)
    gvFreeLayout(context, graph);
  if (graph)
    agclose(graph);
  gvFreeContext(context);
  return error;
}

xg_error *xg_graphviz_write(const char *dot, xg_format format, FILE *out) {
  static const char *const names[] = {
      [XG_AS_SVG] = "svg", [XG_AS_PNG] = "png", [XG_AS_PDF] = "pdf"};
  if (format == XG_AS_DOT) {
    fputs(dot, out);
    return NULL;
  }
  xg_graphviz_lock();
  agerrlevel_t printed_from = agseterr(AGMAX); /* a library must not print */
  IGNORE_LEAKS(true);
  xg_error *error = render(dot, names[format], out);
  IGNORE_LEAKS(false);
  agseterr(printed_from);
  xg_graphviz_unlock();
  return error;
}
