/* One escaper for each text syntax. Terminals have xg_printable, and JSON and DOT have their
 * builders. Free the results with g_free. */
#ifndef XG_SYNTAX_ESCAPE_H
#define XG_SYNTAX_ESCAPE_H

#include <stdio.h>

/* For the text and quoted attributes of XML, SVG and HTML. */
char *xg_escape_xml(const char *text);
/* For running text and table cells. */
char *xg_escape_markdown(const char *text);
/* One field, quoted if it must be. Text that a spreadsheet would run gets a ' before it. */
void xg_write_csv_text(FILE *out, const char *text);
/* The same, but always quoted. */
void xg_write_csv_quoted(FILE *out, const char *text);

#endif
