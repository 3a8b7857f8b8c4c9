/* The latest part of a ring, on disk, in case we are killed. Two unfinished traces take turns: when
 * one is full, the other is emptied and goes on. */
#ifndef XG_RECORD_OUTPUT_RING_COPY_H
#define XG_RECORD_OUTPUT_RING_COPY_H

#include "record/output/trace_file.h"

/* Zeroed is closed. */
typedef struct {
  xg_allowance allowance;
  xg_trace_file halves[2];
  uint64_t head_sizes[2]; /* what stays when a half is emptied */
  unsigned current;
  xg_excerpt excerpt; /* in the current half */
  bool is_open;
} xg_ring_copy;

/* It stays closed if there is no room. `account` says that the trace is cut. */
void xg_ring_copy_open(xg_ring_copy *copy, const char *output, uint32_t number, uint64_t ring_bytes,
                       const xg_recording *account);
/* Removes its files. */
void xg_ring_copy_close(xg_ring_copy *copy);

/* These do nothing while it is closed. */
void xg_ring_copy_add(xg_ring_copy *copy, const xg_buffer *buffer);
void xg_ring_copy_save_names(xg_ring_copy *copy, const char *program, GArray *members);

#endif
