/* Drops the records that a fork wrote twice.
 *
 * A child inherits the records that its parent had not yet written, and both append them to the
 * same log, under the parent's ids. Either may write first, and a child may do so much later.
 *
 * A stretch that repeats its thread's own records is dropped if another process's records stand
 * next to either copy, or if it is less than a buffer and stops inside a call. That misses the
 * repeat of a single record by a child that made no calls. */
#ifndef XG_READ_XRAY_BASIC_FORKS_H
#define XG_READ_XRAY_BASIC_FORKS_H

#include "read/xray/basic_record.h"
#include "support/input.h"

typedef struct xg_basic_forks xg_basic_forks;

xg_basic_forks *xg_basic_forks_create(const xg_input *input, xg_basic_layout layout);
void xg_basic_forks_free(xg_basic_forks *forks);

/* Sees every piece in order, with an event for each record and time never falling within a stretch.
 */
xg_error *xg_basic_forks_trim(xg_basic_forks *forks, xg_piece *piece, uint64_t *dropped);

#endif
