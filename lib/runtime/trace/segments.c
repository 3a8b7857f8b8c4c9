/* Maps the arena as far as it is needed, and finds free chunks and slots in it. */
#include "runtime/trace/thread.h"

#include <sys/mman.h>

enum { POPULATE_WRITE = 23 /* older headers lack it */ };

/* A fork inherits these along with the mappings. */
static xg_segment *segments[XG_MOST_SEGMENTS];
static _Atomic uint32_t segment_count;

static void raise_to(_Atomic uint32_t *most, uint32_t value) {
  for (uint32_t old = *most; old < value && !atomic_compare_exchange_weak(most, &old, value);)
    continue;
}

/* Each mapping begins with the page before its segment. */
static void add_segment(long mapping) {
  segments[segment_count] = (xg_segment *)(mapping + XG_PAGE_BYTES);
  raise_to(&xg_shared->segments_used, ++segment_count);
}

long xg_map_first_segment(int arena_fd) {
  const size_t size = sizeof(xg_arena) + sizeof(xg_segment);
  const long mapping =
      XG_SYSTEM_CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
  if (mapping < 0)
    return mapping;
  XG_SYSTEM_CALL(SYS_madvise, mapping, size, MADV_DONTDUMP);
  xg_shared = (xg_arena *)mapping;
  add_segment(mapping + (long)sizeof(xg_arena) - XG_PAGE_BYTES);
  return 0;
}

void xg_release_segments(void) {
  if (xg_shared)
    xg_unmap(xg_shared, sizeof(xg_arena) - XG_PAGE_BYTES);
  xg_shared = NULL;
  while (segment_count)
    xg_unmap((char *)segments[--segment_count] - XG_PAGE_BYTES, XG_PAGE_BYTES + sizeof(xg_segment));
}

static bool may_grow(const xg_thread *thread) {
  return xg_can(thread, XG_CALLS_GROWTH) && segment_count < XG_MOST_SEGMENTS &&
         segment_count < xg_shared->most_segments &&
         segment_count * XG_SEGMENT_CHUNKS <
             xg_shared->spare_chunks + xg_shared->live_threads + xg_shared->counter_chunks;
}

/* Programs close descriptors that they do not know, so none is kept. Instead, mremap with an old
 * size of 0 maps a shared file once more, from the given page on. */
static bool grow(const xg_thread *thread, bool populates) {
  if (!may_grow(thread) || atomic_exchange(&xg_process.growing, true))
    return false;
  long mapping = -1;
  if (may_grow(thread)) {
    char *last_page = (char *)(segments[segment_count - 1] + 1) - XG_PAGE_BYTES;
    /* After mlockall, the new mapping would count against the program's limit. */
    XG_SYSTEM_CALL(SYS_munlock, last_page, XG_PAGE_BYTES);
    mapping = XG_SYSTEM_CALL(SYS_mremap, last_page, 0, XG_PAGE_BYTES + sizeof(xg_segment),
                             MREMAP_MAYMOVE);
  }
  if (mapping > 0 && populates)
    XG_SYSTEM_CALL(SYS_madvise, mapping + XG_PAGE_BYTES, sizeof(xg_segment), POPULATE_WRITE);
  if (mapping > 0)
    add_segment(mapping);
  xg_process.growing = false;
  return mapping > 0;
}

void xg_map_spare_segments(xg_thread *thread) {
  while (grow(thread, false))
    continue;
}

static xg_chunk *claim_from(uint32_t start, int32_t *link) {
  const uint32_t count = segment_count * XG_SEGMENT_CHUNKS;
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t index = (start + i) % count;
    xg_segment *segment = segments[index / XG_SEGMENT_CHUNKS];
    _Atomic bool *taken = &segment->taken[index % XG_SEGMENT_CHUNKS];
    if (!*taken && !atomic_exchange(taken, true)) {
      atomic_store_explicit(&xg_shared->next_to_try, index + 1, memory_order_relaxed);
      *link = (int32_t)index + 1;
      return &segment->chunks[index % XG_SEGMENT_CHUNKS];
    }
  }
  return NULL;
}

xg_chunk *xg_claim_chunk(xg_thread *thread, int32_t *link) {
  xg_chunk *chunk = claim_from(xg_shared->next_to_try, link);
  while (!chunk && grow(thread, thread->chunks_taken > 0))
    chunk = claim_from((segment_count - 1) * XG_SEGMENT_CHUNKS, link);
  return chunk;
}

xg_slot *xg_slot_at(uint32_t index) {
  return index < segment_count * XG_SEGMENT_CHUNKS
             ? &segments[index / XG_SEGMENT_CHUNKS]->slots[index % XG_SEGMENT_CHUNKS]
             : NULL;
}

xg_slot *xg_claim_slot(xg_thread *thread) {
  for (uint32_t i = 0; i < XG_MOST_LIVE_THREADS && (xg_slot_at(i) || grow(thread, false)); i++) {
    xg_slot *slot = xg_slot_at(i);
    if (!slot->process &&
        atomic_compare_exchange_strong(&slot->process, &(uint32_t){0}, thread->process)) {
      raise_to(&xg_shared->slots_used, i + 1);
      thread->slot_index = i;
      return slot;
    }
  }
  return NULL;
}

bool xg_is_crowded(const xg_thread *thread) {
  const uint32_t live = xg_shared->live_threads;
  return live >= XG_MOST_LIVE_THREADS ||
         (live + xg_shared->counter_chunks >= segment_count * XG_SEGMENT_CHUNKS &&
          !(xg_process.growing && may_grow(thread)));
}
