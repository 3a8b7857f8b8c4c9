/* Where a function is in the source, and what it says there. */
#include "write/report/report.h"

#include "support/text/text.h"
#include "view/look.h"

#include <string.h>
#include <sys/stat.h>

enum {
  PLACE_WIDTH = 200,
  LINE_WIDTH = 200,
  MOST_LINES = 300,
  MOST_QUOTED_FUNCTIONS = 200,
  MOST_QUOTED_BYTES = 500000,
  LARGEST_FILE = 32 << 20,
};

static void write_shortened(xg_json *json, const char *key, const char *text, size_t width) {
  char *shortened = xg_text_shorten(text, width);
  xg_json_string(json, key, shortened);
  g_free(shortened);
}

static char *read_source(const char *path) {
  struct stat status;
  char *text = NULL;
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE)
    g_file_get_contents(path, &text, NULL, NULL);
  return text;
}

static size_t count_of(const char *line, char wanted) {
  size_t count = 0;
  for (; *line; line++)
    count += *line == wanted;
  return count;
}

/* Debug information has no last line, so this goes on until the braces balance. */
static void quote(xg_report *report, char *text, uint32_t first) {
  xg_json_open_array(report->json, "lines");
  size_t opened = 0, closed = 0;
  char *line;
  for (uint64_t number = 1; number < (uint64_t)first + MOST_LINES && (!opened || closed < opened) &&
                            (line = strsep(&text, "\n"));
       number++) {
    if (number < first)
      continue;
    opened += count_of(line, '{');
    closed += count_of(line, '}');
    GString *spaced = g_string_new(g_strchomp(line));
    g_string_replace(spaced, "\t", "    ", 0);
    write_shortened(report->json, NULL, spaced->str, LINE_WIDTH);
    report->quoted_bytes += MIN(spaced->len, LINE_WIDTH) + 3;
    g_string_free(spaced, TRUE);
  }
  xg_json_close_array(report->json);
}

static void write_lines(xg_report *report, const char *recorded, const xg_place *place) {
  if (report->quoted_functions++ >= MOST_QUOTED_FUNCTIONS ||
      report->quoted_bytes >= MOST_QUOTED_BYTES) {
    xg_note(report->notes, "The source is here only for the weightiest functions.");
    return;
  }
  const char *root = report->document->look->source.root;
  char *moved = root ? g_build_filename(root, place->file, NULL) : NULL;
  char *text = moved ? read_source(moved) : NULL;
  if (!text)
    text = read_source(recorded);
  if (text)
    quote(report, text, place->line);
  else
    xg_note(report->document->notes, "some source files cannot be read; give --source-root");
  g_free(text);
  g_free(moved);
}

void xg_report_write_source(xg_report *report, const xg_profile *profile,
                            const xg_function *function) {
  const xg_look *look = report->document->look;
  xg_place place = xg_place_of(&look->source, profile, function);
  if (place.text || function->module)
    write_shortened(report->json, "place", place.text ? place.text : function->module, PLACE_WIDTH);
  if (place.url)
    xg_json_string(report->json, "url", place.url);
  const char *recorded = xg_function_location(profile, function).file;
  if (look->quotes_source && place.line && !xg_is_library_file(recorded)) {
    xg_json_unsigned(report->json, "line", place.line);
    write_lines(report, recorded, &place);
  }
  xg_place_clear(&place);
}
