/* Makes a program's arena, and maps as much of it as the program uses. */
#ifndef XG_RECORD_COLLECT_ARENA_H
#define XG_RECORD_COLLECT_ARENA_H

#include "runtime/arena.h"
#include "support/error.h"

/* Zeroed is closed. */
typedef struct {
  xg_arena *controls;
  xg_segment *segments; /* they move when more are mapped */
  uint32_t segment_count, most_segments;
  int fd;
  uint64_t inode;
  bool lacks_memory; /* it could not map a segment, and so has closed the arena */
} xg_arena_file;

enum { XG_SMALLEST_ARENA = sizeof(xg_arena) + sizeof(xg_segment) };

/* *shared is a descriptor for the program. Close the arena even after an error. */
xg_error *xg_arena_open(xg_arena_file *arena, uint32_t spare_chunks, uint64_t long_gap,
                        int *shared);
void xg_arena_close(xg_arena_file *arena);
/* Whether any process still has it. */
bool xg_arena_is_used(const xg_arena_file *arena);
/* Maps the segment that has the chunk and the slot with that index. False if there is none. */
bool xg_arena_reach(xg_arena_file *arena, uint32_t index);
/* Wakes the threads that wait for room. */
void xg_arena_end_round(xg_arena_file *arena);
/* Makes the program store no more. */
void xg_arena_stop(xg_arena_file *arena);

static inline xg_slot *xg_arena_slot(const xg_arena_file *arena, uint32_t index) {
  return &arena->segments[index / XG_SEGMENT_CHUNKS].slots[index % XG_SEGMENT_CHUNKS];
}

static inline xg_chunk *xg_arena_chunk(const xg_arena_file *arena, uint32_t index) {
  return &arena->segments[index / XG_SEGMENT_CHUNKS].chunks[index % XG_SEGMENT_CHUNKS];
}

static inline size_t xg_stored_events(xg_chunk *chunk) {
  const uint32_t bytes = atomic_load_explicit(&chunk->used, memory_order_acquire);
  return CLAMP(bytes, sizeof(xg_raw_event), XG_CHUNK_BYTES) / sizeof(xg_raw_event) - 1;
}

static inline void xg_arena_free_chunk(const xg_arena_file *arena, uint32_t index) {
  xg_segment *segment = &arena->segments[index / XG_SEGMENT_CHUNKS];
  atomic_store_explicit(&segment->taken[index % XG_SEGMENT_CHUNKS], false, memory_order_release);
}

#endif
