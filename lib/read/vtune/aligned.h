/* A table printed for people: a row of titles, a rule of dashes that marks out the columns, and
 * rows padded with spaces. It gives the same rows as syntax/csv.h. */
#ifndef XG_READ_VTUNE_ALIGNED_H
#define XG_READ_VTUNE_ALIGNED_H

#include "syntax/csv.h"

typedef struct xg_aligned xg_aligned;

/* Skips what stands above the header. NULL if the head of `text` has no header that `is_header`
 * accepts. The text must outlive the table. */
xg_aligned *xg_aligned_open(const char *text, xg_csv_is_header *is_header);
void xg_aligned_close(xg_aligned *table);

const xg_csv_row *xg_aligned_header(const xg_aligned *table);
/* The next row with any text, which lasts until the next call, or NULL at the end. */
const xg_csv_row *xg_aligned_next(xg_aligned *table);
/* Whether every cell of the last row kept to its column, as a line of prose would not. */
bool xg_aligned_row_fits(const xg_aligned *table);

#endif
