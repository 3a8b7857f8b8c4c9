/* A repeat shows as a thread's time stepping back. To tell it from a clock that stepped back, we
 * remember roughly where each thread's times are in the file, and look the record up there. */
#include "read/xray/basic_forks.h"

#include "support/containers/array.h"
#include "support/containers/index.h"

enum {
  RUNTIME_BUFFER = 1024,    /* records that a thread holds back, by default */
  LONGEST_REPEAT = 16384,   /* allows for a larger thread_buffer_size */
  CHECKPOINT_SPACING = 256, /* records; less than a buffer, so that each buffer's start gets one */
};

/* A stretch of one thread. */
typedef struct {
  uint64_t offset, first_time, last_time;
  uint32_t count;
} checkpoint;

typedef struct {
  checkpoint *checkpoints; /* in order of time */
  size_t checkpoint_count, checkpoint_capacity;
  uint64_t since_checkpoint;
  uint64_t last_time;
  uint64_t ties;         /* how many records had the last time */
  uint64_t end;          /* the offset just after its last record */
  uint64_t repeat_until; /* the offset where the current repeat ends */
} history;

struct xg_basic_forks {
  const xg_input *input;
  xg_basic_layout layout;
  history *threads;
  size_t thread_count, thread_capacity;
  xg_index by_id;
};

xg_basic_forks *xg_basic_forks_create(const xg_input *input, xg_basic_layout layout) {
  xg_basic_forks *forks = g_new(xg_basic_forks, 1);
  *forks = (xg_basic_forks){.input = input, .layout = layout};
  return forks;
}

void xg_basic_forks_free(xg_basic_forks *forks) {
  if (!forks)
    return;
  for (size_t i = 0; i < forks->thread_count; i++)
    g_free(forks->threads[i].checkpoints);
  g_free(forks->threads);
  xg_index_clear(&forks->by_id);
  g_free(forks);
}

static history *history_of(xg_basic_forks *forks, const xg_stretch *stretch) {
  uint64_t key = xg_pair(stretch->process, stretch->thread);
  size_t number = xg_index_find(&forks->by_id, key);
  if (number)
    return &forks->threads[number - 1];
  if (!XG_RESERVE(forks->threads, forks->thread_capacity, forks->thread_count + 1) ||
      !xg_index_add(&forks->by_id, key, (uint32_t)forks->thread_count + 1))
    return NULL;
  forks->threads[forks->thread_count] = (history){0};
  return &forks->threads[forks->thread_count++];
}

/* Up to `most` records from `offset` on, as far as the file has good ones. */
static xg_error *read_records(const xg_basic_forks *forks, uint64_t offset, size_t most,
                              GArray *records) {
  size_t count = MIN(most, (forks->input->size - offset) / XG_BASIC_RECORD_BYTES);
  uint8_t *bytes = g_malloc(count * XG_BASIC_RECORD_BYTES);
  xg_error *error = xg_input_read_at(forks->input, offset, bytes, count * XG_BASIC_RECORD_BYTES);
  g_array_set_size(records, 0);
  xg_basic_record record;
  for (size_t i = 0; i < count && !error; i++) {
    if (xg_basic_record_read(bytes + i * XG_BASIC_RECORD_BYTES, forks->layout, &record))
      break;
    g_array_append_val(records, record);
  }
  g_free(bytes);
  return error;
}

static const checkpoint *checkpoint_at(const history *thread, uint64_t time) {
  size_t low = 0, high = thread->checkpoint_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (thread->checkpoints[middle].last_time < time)
      low = middle + 1;
    else
      high = middle;
  }
  bool inside = low < thread->checkpoint_count && thread->checkpoints[low].first_time <= time;
  return inside ? &thread->checkpoints[low] : NULL;
}

static bool holds_event(const GArray *records, const xg_event *event) {
  for (guint i = 0; i < records->len; i++)
    if (memcmp(&g_array_index(records, xg_basic_record, i).event, event, sizeof *event) == 0)
      return true;
  return false;
}

/* How many of `records`, which begin with one that the thread has had already, are repeats. */
static size_t count_repeats(const history *thread, const GArray *records, bool after_child) {
  const xg_basic_record *first = &g_array_index(records, xg_basic_record, 0);
  const xg_basic_record *at = first, *end = first + records->len;
  uint64_t time = 0, ties = 0;
  long depth = 0;
  for (; at < end && at->thread == first->thread && at->process == first->process; at++) {
    if (at->event.kind == XG_ARGUMENT)
      continue;
    if (at->event.time < time || at->event.time > thread->last_time ||
        (at->event.time == thread->last_time && ties++ == thread->ties))
      break;
    time = at->event.time;
    depth += at->event.kind == XG_EXIT || at->event.kind == XG_TAIL_EXIT ? -1 : 1;
  }
  size_t count = (size_t)(at - first);
  bool before_child = at < end && at->process != first->process;
  /* If the child made no calls of its own, the only sign is a part of a buffer that stops inside a
   * call. */
  bool partial = count < RUNTIME_BUFFER && depth != 0 && first->event.time < thread->last_time;
  return count < LONGEST_REPEAT && (after_child || before_child || partial) ? count : 0;
}

static xg_error *look_for_repeat(const xg_basic_forks *forks, history *thread,
                                 const xg_stretch *stretch, const xg_event *first,
                                 uint64_t offset) {
  const checkpoint *found = checkpoint_at(thread, first->time);
  /* With a coarse clock, equal times are usual. Then only a buffer's start can be a repeat. */
  if (!found || (first->time == thread->last_time &&
                 (first->time != found->first_time || offset == thread->end || found->count > 8)))
    return NULL;
  GArray *records = g_array_new(FALSE, FALSE, sizeof(xg_basic_record));
  xg_error *error = read_records(forks, found->offset, found->count, records);
  if (!error && holds_event(records, first)) {
    error = read_records(forks, thread->end, 1, records);
    bool after_child =
        records->len && g_array_index(records, xg_basic_record, 0).process != stretch->process;
    if (!error)
      error = read_records(forks, offset, LONGEST_REPEAT, records);
    if (!error && records->len)
      thread->repeat_until =
          offset + count_repeats(thread, records, after_child) * XG_BASIC_RECORD_BYTES;
  }
  g_array_unref(records);
  return error;
}

static bool remember_run(history *thread, const xg_event *events, uint32_t count, uint64_t offset) {
  const xg_event *first = events, *last = events + count - 1;
  while (first < last && first->kind == XG_ARGUMENT)
    first++;
  while (first < last && last->kind == XG_ARGUMENT)
    last--;
  thread->end = offset + (uint64_t)count * XG_BASIC_RECORD_BYTES;
  if (first->kind == XG_ARGUMENT)
    return true;
  /* If the clock stepped back or stands still, drop the checkpoints that would match this time
   * again. The first test only saves reading memory that another core wrote. */
  while (first->time <= thread->last_time && thread->checkpoint_count &&
         (thread->checkpoints[thread->checkpoint_count - 1].last_time > first->time ||
          thread->checkpoints[thread->checkpoint_count - 1].first_time == first->time))
    thread->checkpoint_count--;

  thread->ties = last->time == thread->last_time ? thread->ties : 0;
  thread->last_time = last->time;
  for (const xg_event *at = last + 1;
       at-- > first && (at->kind == XG_ARGUMENT || at->time == last->time);)
    thread->ties += at->kind != XG_ARGUMENT;

  if (thread->since_checkpoint == 0) {
    /* Grows eightfold, since all workers wait while it is copied. */
    if (thread->checkpoint_count == thread->checkpoint_capacity &&
        !XG_RESERVE(thread->checkpoints, thread->checkpoint_capacity,
                    8 * thread->checkpoint_count + 1))
      return false;
    thread->checkpoints[thread->checkpoint_count++] =
        (checkpoint){offset, first->time, last->time, count};
  }
  thread->since_checkpoint += count;
  if (thread->since_checkpoint >= CHECKPOINT_SPACING)
    thread->since_checkpoint = 0;
  return true;
}

xg_error *xg_basic_forks_trim(xg_basic_forks *forks, xg_piece *piece, uint64_t *dropped) {
  for (xg_stretch *stretch = piece->stretches; stretch < piece->stretches + piece->stretch_count;
       stretch++) {
    history *thread = history_of(forks, stretch);
    if (!thread)
      return xg_fail_memory();
    uint64_t offset = piece->input_start + (uint64_t)stretch->first * XG_BASIC_RECORD_BYTES;
    const xg_event *first = &piece->events[stretch->first];
    if (offset >= thread->repeat_until && first->kind != XG_ARGUMENT &&
        first->time <= thread->last_time) {
      xg_error *error = look_for_repeat(forks, thread, stretch, first, offset);
      if (error)
        return error;
    }
    if (offset < thread->repeat_until) {
      uint32_t repeats =
          (uint32_t)MIN(stretch->count, (thread->repeat_until - offset) / XG_BASIC_RECORD_BYTES);
      stretch->first += repeats;
      stretch->count -= repeats;
      offset += (uint64_t)repeats * XG_BASIC_RECORD_BYTES;
      *dropped += repeats;
    }
    if (stretch->count &&
        !remember_run(thread, piece->events + stretch->first, stretch->count, offset))
      return xg_fail_memory();
  }
  return NULL;
}
