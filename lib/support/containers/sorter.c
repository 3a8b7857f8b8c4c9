/* One merge does both jobs: it joins the ascending stretches in memory into a run of the scratch
 * file, and later joins those runs. */
#include "support/containers/sorter.h"

#include "support/containers/array.h"
#include "support/scratch.h"

#include <string.h>
#include <unistd.h>

enum { WRITE_RECORDS = 4096 };

/* Records in ascending order. Those of the scratch file pass through a window. */
typedef struct {
  char *at, *end;
  char *window;
  uint64_t offset, end_offset; /* of what has not been through the window yet */
} sorted_run;

struct xg_sorter {
  size_t record_size, room;
  GCompareFunc compare;
  char *records;
  size_t used, capacity; /* in bytes */
  int fd;
  uint64_t spilled; /* bytes; every run but the last has `room` records */
  size_t window_size;

  sorted_run *heap; /* by each run's next record */
  size_t heap_size, heap_capacity;
  bool handed_out; /* the record at the top of the heap */
};

xg_sorter *xg_sorter_create(size_t record_size, GCompareFunc compare, size_t room) {
  xg_sorter *sorter = g_new(xg_sorter, 1);
  *sorter = (xg_sorter){.record_size = record_size, .room = room, .compare = compare, .fd = -1};
  return sorter;
}

void xg_sorter_free(xg_sorter *sorter) {
  if (!sorter)
    return;
  if (sorter->fd >= 0)
    close(sorter->fd);
  g_free(sorter->records);
  g_free(sorter->heap);
  g_free(sorter);
}

/* Runs lie in memory in the order they were added, so addresses break ties. */
static bool precedes(const xg_sorter *sorter, const sorted_run *a, const sorted_run *b) {
  int order = sorter->compare(a->at, b->at);
  return order ? order < 0 : a->at < b->at;
}

static void sift_down(xg_sorter *sorter, size_t at) {
  sorted_run *heap = sorter->heap;
  for (size_t child; (child = 2 * at + 1) < sorter->heap_size; at = child) {
    child += child + 1 < sorter->heap_size && precedes(sorter, &heap[child + 1], &heap[child]);
    if (precedes(sorter, &heap[at], &heap[child]))
      break;
    sorted_run lower = heap[at];
    heap[at] = heap[child];
    heap[child] = lower;
  }
}

static xg_error *add_run(xg_sorter *sorter, sorted_run run) {
  if (!XG_RESERVE(sorter->heap, sorter->heap_capacity, sorter->heap_size + 1))
    return xg_fail_memory();
  sorter->heap[sorter->heap_size++] = run;
  return NULL;
}

static xg_error *refill(const xg_sorter *sorter, sorted_run *run) {
  size_t size = MIN(sorter->window_size, run->end_offset - run->offset);
  xg_error *error = xg_read_at(sorter->fd, run->offset, run->window, size);
  run->at = run->window;
  run->end = run->window + size;
  run->offset += size;
  return error;
}

static xg_error *find_runs_in_memory(xg_sorter *sorter) {
  xg_error *error = NULL;
  for (size_t start = 0, end = 0; start < sorter->used && !error; start = end) {
    const char *records = sorter->records;
    do
      end += sorter->record_size;
    while (end < sorter->used &&
           sorter->compare(records + end - sorter->record_size, records + end) <= 0);
    error =
        add_run(sorter, (sorted_run){.at = sorter->records + start, .end = sorter->records + end});
  }
  return error;
}

static xg_error *find_runs_on_disk(xg_sorter *sorter) {
  uint64_t run_size = (uint64_t)sorter->room * sorter->record_size;
  size_t count = (size_t)((sorter->spilled + run_size - 1) / run_size);
  sorter->window_size = MAX(sorter->room / count, 1) * sorter->record_size;
  if (!XG_RESERVE(sorter->records, sorter->capacity, count * sorter->window_size))
    return xg_fail_memory();
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++) {
    sorted_run run = {.window = sorter->records + i * sorter->window_size,
                      .offset = i * run_size,
                      .end_offset = MIN((i + 1) * run_size, sorter->spilled)};
    error = refill(sorter, &run);
    if (!error)
      error = add_run(sorter, run);
  }
  return error;
}

static xg_error *start_merge(xg_sorter *sorter, xg_error *(*find_runs)(xg_sorter *)) {
  sorter->heap_size = 0;
  sorter->handed_out = false;
  xg_error *error = find_runs(sorter);
  for (size_t i = sorter->heap_size / 2; i-- > 0;)
    sift_down(sorter, i);
  return error;
}

xg_error *xg_sorter_next(xg_sorter *sorter, const void **record) {
  xg_error *error = NULL;
  sorted_run *top = sorter->heap;
  if (sorter->handed_out) {
    top->at += sorter->record_size;
    if (top->at == top->end && top->offset < top->end_offset)
      error = refill(sorter, top);
    else if (top->at == top->end)
      *top = sorter->heap[--sorter->heap_size];
    sift_down(sorter, 0);
  }
  sorter->handed_out = sorter->heap_size && !error;
  *record = sorter->handed_out ? top->at : NULL;
  return error;
}

static xg_error *spill(xg_sorter *sorter) {
  xg_error *error = sorter->fd < 0 ? xg_scratch_open(&sorter->fd) : NULL;
  if (!error)
    error = start_merge(sorter, find_runs_in_memory);
  size_t block_size = WRITE_RECORDS * sorter->record_size;
  char *block = g_malloc(block_size);
  for (const void *record = block; record && !error;) {
    size_t size = 0;
    for (; size < block_size && !(error = xg_sorter_next(sorter, &record)) && record;
         size += sorter->record_size)
      memcpy(block + size, record, sorter->record_size);
    if (!error)
      error = xg_scratch_write(sorter->fd, sorter->spilled, block, size);
    sorter->spilled += size;
  }
  g_free(block);
  sorter->used = 0;
  return error;
}

xg_error *xg_sorter_add(xg_sorter *sorter, const void *record) {
  if (!XG_RESERVE(sorter->records, sorter->capacity, sorter->used + sorter->record_size))
    return xg_fail_memory();
  memcpy(sorter->records + sorter->used, record, sorter->record_size);
  sorter->used += sorter->record_size;
  return sorter->used == sorter->room * sorter->record_size ? spill(sorter) : NULL;
}

uint64_t xg_sorter_count(const xg_sorter *sorter) {
  return (sorter->spilled + sorter->used) / sorter->record_size;
}

xg_error *xg_sorter_rewind(xg_sorter *sorter) {
  if (!sorter->spilled)
    return start_merge(sorter, find_runs_in_memory);
  xg_error *error = sorter->used ? spill(sorter) : NULL;
  return error ? error : start_merge(sorter, find_runs_on_disk);
}
