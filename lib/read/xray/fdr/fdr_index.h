/* Finds the buffers of an FDR log and puts them in order, without reading their records.
 *
 * Once XRay's ring has wrapped, buffers are out of order, so they are sorted by their clock and
 * then by their first time. The runtime can also write one buffer twice. After a fork each
 * process writes a log with the calls from before it; those count once, but a call that was
 * running at the fork ends in each process and counts in each. */
#ifndef XG_READ_XRAY_FDR_FDR_INDEX_H
#define XG_READ_XRAY_FDR_FDR_INDEX_H

#include "read/xray/header.h"

typedef struct {
  uint64_t microseconds, first_time; /* when it was begun, by two clocks */
  uint64_t offset;                   /* of its first record after the extents */
  uint32_t size;
  uint32_t muted_bytes; /* how much of its start an earlier input has too */
  bool threadless;      /* its thread id is 0 */
} xg_fdr_buffer;

typedef struct {
  const xg_input *input;
  xg_fdr_buffer *buffers; /* oldest first, and without duplicates */
  size_t count, capacity;
  uint64_t duplicates;
  bool cut; /* the file ends inside a buffer */
} xg_fdr_index;

/* Also reads what our recorder says of the recording. */
xg_error *xg_fdr_index_build(const xg_input *input, const xg_xray_header *header,
                             xg_fdr_index *index, xg_recording *recording);
/* After a fork, both processes' logs hold the calls made before it. Sets muted_bytes for those. */
xg_error *xg_fdr_index_mute_inherited(xg_fdr_index *index, const xg_fdr_index *earlier);
void xg_fdr_index_clear(xg_fdr_index *index);

#endif
