/* Reads sheets of an .xlsx workbook. Sheets that nobody asks for are never unpacked. */
#ifndef XG_SYNTAX_WORKBOOK_H
#define XG_SYNTAX_WORKBOOK_H

#include "syntax/csv.h"

enum { XG_SHEET_COLUMNS = 1 << 14, XG_SHEET_ROWS = 1 << 20 };

typedef struct xg_workbook xg_workbook;

/* `input` must outlive the workbook. */
xg_error *xg_workbook_open(xg_input *input, xg_workbook **out);
void xg_workbook_close(xg_workbook *book);

size_t xg_workbook_sheet_count(const xg_workbook *book);
const char *xg_workbook_sheet_name(const xg_workbook *book, size_t sheet);

/* Gets each row that has any text; `line` is its number. Numbers come with a decimal point, and a
 * formula as its stored result or, without one, as "=FORMULA". */
typedef xg_error *xg_row_visitor(void *context, const xg_csv_row *row);
xg_error *xg_workbook_visit(xg_workbook *book, size_t sheet, xg_row_visitor *visit, void *context);

/* "B", "AA" */
typedef struct {
  char text[8];
} xg_column_letters;
xg_column_letters xg_column_name(size_t column);

#endif
