/* Decodes our recorder's counts, samples and timed waits. See docs/formats.md. */
#ifndef XG_READ_XRAY_FDR_FDR_DETAILS_H
#define XG_READ_XRAY_FDR_FDR_DETAILS_H

#include "replay/events.h"

/* Appends the detail at *next to the piece's, and advances *next. One of an unknown kind is passed
 * over, and leaves *detail NULL. False if it is damaged. */
bool xg_fdr_read_detail(const uint8_t **next, const uint8_t *end, xg_piece *piece,
                        xg_log_detail **detail);
/* Makes room for all that a mark of this size can hold. False if memory ran out. */
bool xg_fdr_reserve_details(xg_piece *piece, size_t size);

#endif
