#include "syntax/escape.h"

#include "support/text/text.h"

#include <csv.h>
#include <string.h>

char *xg_escape_xml(const char *text) {
  char *printable = xg_printable(text);
  char *escaped = g_markup_escape_text(printable, -1);
  g_free(printable);
  return escaped;
}

char *xg_escape_markdown(const char *text) {
  char *printable = xg_printable(text);
  GString *escaped = g_string_new(NULL);
  for (const char *at = printable; *at; at++) {
    /* An underscore inside a word means nothing, and C names are full of them. */
    bool inert = *at == '_' && at > printable && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
    if (*at == '<' || *at == '>' || *at == '&')
      g_string_append(escaped, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
    else if (strchr("#@!", *at) &&
             g_ascii_isalnum(at[1])) /* code hosts link these even if escaped */
      g_string_append_printf(escaped, "\\%c&#8288;", *at);
    else if (!inert && strchr("\\`*_[]|~#!$@", *at))
      g_string_append_printf(escaped, "\\%c", *at);
    else
      g_string_append_c(escaped, *at);
  }
  g_free(printable);
  return g_string_free(escaped, FALSE);
}

static void write_csv_field(FILE *out, const char *text, bool quoted) {
  char *printable = xg_printable(text);
  char first = printable[strspn(printable, " ")];
  char *field = g_strconcat(first && strchr("=+-@", first) ? "'" : "", printable, NULL);
  if (quoted || strpbrk(field, ",;\""))
    csv_fwrite(out, field, strlen(field));
  else
    fputs(field, out);
  g_free(field);
  g_free(printable);
}

void xg_write_csv_text(FILE *out, const char *text) {
  write_csv_field(out, text, false);
}

void xg_write_csv_quoted(FILE *out, const char *text) {
  write_csv_field(out, text, true);
}
