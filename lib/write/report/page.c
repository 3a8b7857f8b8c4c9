/* Puts the files of page/ and the report's data into one page. */
#include "write/report/report.h"

#include "support/embedded.h"
#include "syntax/escape.h"

#include <string.h>

static const char *const styles[] = {"page.css", "frame.css", "views.css", NULL};
/* Each comes after those it imports. */
static const char *const modules[] = {"data.js",      "format.js",   "state.js",    "dom.js",
                                      "histogram.js", "viewport.js", "graph.js",    "table.js",
                                      "flame.js",     "timeline.js", "source.js",   "waits.js",
                                      "tails.js",     "changes.js",  "requests.js", "summary.js",
                                      "panel.js",     "search.js",   "main.js",     NULL};

static char *join_files(const char *const *names) {
  GString *text = g_string_new(NULL);
  for (; *names; names++)
    g_string_append(text, xg_embedded_file(*names));
  return g_string_free(text, FALSE);
}

/* Without their imports the modules are one, in which all names are shared. Browsers drop carriage
 * returns before they check a script's hash, so a checkout's must go too. */
static char *join_modules(void) {
  GRegex *unwanted = g_regex_new("^import [^;]*;|\r", G_REGEX_MULTILINE, 0, NULL);
  char *joined = join_files(modules);
  char *script = g_regex_replace_literal(unwanted, joined, -1, 0, "", 0, NULL);
  g_free(joined);
  g_regex_unref(unwanted);
  return script;
}

/* For the page's security policy, which lets no other script run. */
static char *hash_of(const char *script) {
  guint8 digest[32];
  gsize size = sizeof digest;
  GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)script, -1);
  g_checksum_get_digest(checksum, digest, &size);
  g_checksum_free(checksum);
  return g_base64_encode(digest, size);
}

/* Writes the page up to a marker, then `text` in its place, and returns the rest. Frees `text`. */
static const char *fill(const char *page, const char *marker, char *text, FILE *out) {
  const char *found = strstr(page, marker);
  fprintf(out, "%.*s%s", (int)(found - page), page, text ? text : "");
  g_free(text);
  return found + strlen(marker);
}

xg_error *xg_report_write_page(xg_report *report, xg_error *(*write_data)(xg_report *), FILE *out) {
  char *script = join_modules();
  const char *page = fill(xg_embedded_file("page.html"), "{{script-hash}}", hash_of(script), out);
  page = fill(page, "{{title}}", xg_escape_xml(report->title), out);
  page = fill(page, "{{style}}", join_files(styles), out);
  page = fill(page, "{{data}}", NULL, out);
  report->json = xg_json_begin(out);
  xg_error *error = write_data(report);
  xg_json_end(report->json);
  fputs(fill(page, "{{script}}", script, out), out);
  return error;
}
