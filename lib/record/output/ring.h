/* The latest FDR buffers of a program, in memory, and writing some of them as a log. */
#ifndef XG_RECORD_OUTPUT_RING_H
#define XG_RECORD_OUTPUT_RING_H

#include "record/collect/collector.h"

/* Of reference-counted copies of xg_buffer. Zeroed is empty. */
typedef struct {
  GQueue buffers;
  uint64_t bytes;   /* of memory */
  uint64_t dropped; /* bytes of records that have left it */
} xg_ring;

void xg_ring_add(xg_ring *ring, const xg_buffer *buffer);
/* Drops the oldest until it has `size` bytes, but none from `keep_from` on, which counts like
 * `dropped`. */
void xg_ring_trim(xg_ring *ring, uint64_t size, uint64_t keep_from);
void xg_ring_clear(xg_ring *ring);

/* A log of buffers that need not follow one another. Set the first two, and zero the rest. */
typedef struct {
  FILE *log;
  uint64_t most_bytes;
  uint64_t size;
  bool cut; /* it has reached `most_bytes`, and accepts no more */
  bool has_calls;
  xg_ring waiting;
  GHashTable *latest; /* by thread: how far its last buffer reached */
  uint64_t began;     /* the tick of its first record, unless an earlier one is set */
} xg_excerpt;

/* These skip what it has already. */
void xg_excerpt_add(xg_excerpt *excerpt, const xg_buffer *buffer);
void xg_excerpt_add_ring(xg_excerpt *excerpt, const xg_ring *ring);
/* Writes about that many bytes. False once none are waiting. */
bool xg_excerpt_write(xg_excerpt *excerpt, uint64_t bytes);
void xg_excerpt_clear(xg_excerpt *excerpt);

#endif
