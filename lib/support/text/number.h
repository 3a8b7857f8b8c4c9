/* Numbers as spreadsheets write them, in any country. */
#ifndef XG_SUPPORT_TEXT_NUMBER_H
#define XG_SUPPORT_TEXT_NUMBER_H

#include "support/error.h"

/* A set of decimal marks. */
typedef enum { XG_MARK_POINT = 1, XG_MARK_COMMA = 2, XG_MARK_EITHER = 3 } xg_marks;

/* The marks under which the text is a finite number: a point for 1,234.5, a comma for 0,5,
 * either for 12 and 1,234, and none (0) for other text. */
xg_marks xg_number_marks(const char *text);

/* True for 1,234 and 1.234, whose value depends on the mark. */
bool xg_number_is_ambiguous(const char *text);

/* `seen` holds the marks that the file's other numbers use beyond doubt, and settles ambiguous
 * text. If it is 0, a point is decimal, as programs write it, and 1,234 is refused. */
xg_error *xg_number_parse(const char *text, xg_marks seen, double *value);

#endif
