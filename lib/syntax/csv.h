/* Rows of delimited text, as tools and spreadsheets save it.
 *
 * The caller says what its header row looks like. That settles the separator (comma, semicolon, tab
 * or bar), and whatever stands above the header is skipped. */
#ifndef XG_SYNTAX_CSV_H
#define XG_SYNTAX_CSV_H

#include "support/input.h"

typedef struct {
  const char *text; /* without quotes, and without the spaces around it */
  size_t indent;    /* the spaces that led it, before or after its opening quote */
} xg_csv_cell;

typedef struct {
  size_t line; /* where the row starts, from 1 */
  size_t count;
  const xg_csv_cell *cells;
} xg_csv_row;

/* "" if the row has no such column, as for -1. */
const char *xg_csv_text(const xg_csv_row *row, int column);
/* The first column with this title in any letter case, or -1. */
int xg_csv_column(const xg_csv_row *header, const char *title);

/* Is asked about each line of the input's head, split at each separator. */
typedef bool xg_csv_is_header(const xg_csv_row *row);

/* For a reader's `claims`. */
bool xg_csv_has_header(const xg_input *input, xg_csv_is_header *is_header);

typedef struct xg_csv xg_csv;

xg_error *xg_csv_open(xg_input *input, xg_csv_is_header *is_header, xg_csv **out);
void xg_csv_close(xg_csv *csv);

/* Without the empty cells at its end. Lasts until xg_csv_close. */
const xg_csv_row *xg_csv_header(const xg_csv *csv);
/* The next row with any text, which lasts until the next call, or NULL at the end. Rows may have
 * any width, since tools mix notices in; pass each row of data to xg_csv_check_width. */
xg_error *xg_csv_next(xg_csv *csv, const xg_csv_row **row);
/* Refuses a row that is cut short, or has text beyond the header's last column. */
xg_error *xg_csv_check_width(const xg_csv *csv, const xg_csv_row *row);

/* A finite number, or NAN for an empty or absent cell. Takes decimal commas and thousands
 * separators where the cell or the rest of the file leaves no doubt. Errors name line and column.
 */
xg_error *xg_csv_number(xg_csv *csv, const xg_csv_row *row, int column, double *value);

#endif
