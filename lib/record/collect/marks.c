/* What each mark means. A new kind of mark gets a handler and a row here. */
#include "record/collect/frames.h"

#include "read/xray/fdr_marks.h"
#include "record/tracee/unwind.h"

#include <string.h>

enum {
  SHORT_WAITS_A_SECOND = 200000,
  LONG_SLOW_PATHS_A_SECOND = 50000,
  REMEMBERED_FORKS = 4096, /* a child may never store an event */
};

/* All of that time is put in this gap. The shorter gaps before it have no usage to tell otherwise.
 */
void xg_add_wait(const xg_thread_log *thread, xg_thread_usage now, uint64_t time, xg_waits *gap) {
  const double rate = thread->collector->ticks_per_second;
  const double off = (double)(time - thread->usage_time) - (double)thread->long_slow_paths -
                     (double)(now.cpu_nanoseconds - thread->usage.cpu_nanoseconds) * rate / 1e9;
  const uint64_t span = time - MIN(time, MAX(thread->time, thread->slow_path_ended));
  if (thread->usage_time && !thread->slow_path_began && off > rate / SHORT_WAITS_A_SECOND) {
    const bool blocked = now.voluntary_switches != thread->usage.voluntary_switches;
    gap->of[blocked ? XG_BLOCKED : XG_PREEMPTED] += off < (double)span ? (uint64_t)off : span;
  }
}

/* One that took long was most likely preempted, which the next usage must not count again. */
void xg_end_slow_path(xg_thread_log *thread, uint64_t time) {
  if (!thread->slow_path_began)
    return;
  const uint64_t ticks = time - MIN(time, thread->slow_path_began);
  const uint64_t unread = time - MIN(time, MAX(thread->slow_path_began, thread->usage_time));
  if ((double)unread > thread->collector->ticks_per_second / LONG_SLOW_PATHS_A_SECOND)
    thread->long_slow_paths += unread;
  thread->gap.of[XG_IN_TRACER] += ticks;
  thread->collector->slow_paths += ticks;
  thread->slow_path_began = 0;
  thread->slow_path_ended = time;
}

static void read_usage(xg_thread_log *thread, uint64_t time, bool ends_gap) {
  xg_thread_usage now;
  if (thread->payload->len != sizeof now)
    return;
  memcpy(&now, thread->payload->data, sizeof now);
  if (ends_gap)
    xg_add_wait(thread, now, time, &thread->gap);
  thread->usage = now;
  thread->usage_time = time;
  thread->long_slow_paths = 0;
}

static void on_slow_path(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  read_usage(thread, time, true);
  thread->slow_path_began = thread->slow_path_began ? thread->slow_path_began : time;
}

static void on_baseline(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  read_usage(thread, time, false);
}

static void on_argument(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  if (thread->payload->len == sizeof thread->argument)
    memcpy(&thread->argument, thread->payload->data, sizeof thread->argument);
}

/* A user's event stands in the log without a time of its own, so that it cannot split a gap. */
static void on_custom(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  xg_fdr_custom_event(&thread->collector->out, thread->payload);
}

static void on_typed(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)time;
  const uint16_t type = (uint16_t)value;
  if (type >= XG_WAIT_MARK && type <= XG_RECORDING_MARK)
    thread->collector->reserved_events++;
  else
    xg_fdr_typed_event(&thread->collector->out, type, thread->payload->data, thread->payload->len);
}

static void on_cost(xg_thread_log *thread, uint32_t ticks, uint64_t time) {
  (void)time;
  xg_calibration_add(&thread->collector->calibration, ticks);
}

static void on_stack(xg_thread_log *thread, uint32_t generation, uint64_t time) {
  xg_collector *collector = thread->collector;
  if (generation != collector->generation || !collector->listening || collector->full)
    return;
  GArray *frames = collector->unwind(collector->context, thread->payload);
  thread->generation = generation;
  xg_fdr_set_time(&collector->out, time);
  xg_inherit_frames(thread, frames, time);
  thread->slow_path_began = time;
  g_array_unref(frames);
}

static void on_forking(xg_thread_log *thread, uint32_t number, uint64_t time) {
  (void)time;
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  for (size_t depth = 1; depth + thread->jumping <= thread->depth; depth++) {
    const xg_open_frame *frame = &thread->frames[depth];
    if (!(frame->flags & (XG_FRAME_JUMPED | XG_FRAME_HIDDEN | XG_FRAME_COUNTED)))
      g_array_append_vals(frames, &(xg_inherited){frame->id, frame->sp}, 1);
  }
  g_hash_table_remove(thread->collector->forks, GUINT_TO_POINTER(number - REMEMBERED_FORKS));
  g_hash_table_insert(thread->collector->forks, GUINT_TO_POINTER(number), frames);
}

/* The frames are kept, since the child may have forked again before its first event. */
static void on_forked(xg_thread_log *thread, uint32_t number, uint64_t time) {
  xg_inherit_frames(thread, g_hash_table_lookup(thread->collector->forks, GUINT_TO_POINTER(number)),
                    time);
}

static void on_fdr_stop(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  if (!thread->collector->stop_time)
    thread->collector->stop_time = thread->time = time;
}

static void on_ending(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  thread->said_ending = true;
}

enum {
  ENDS_SLOW_PATH = 1 << 0, /* the program goes on right after it */
  EVEN_IF_UNHEEDED = 1 << 1,
};

static const struct {
  xg_mark mark;
  unsigned flags;
  void (*handle)(xg_thread_log *thread, uint32_t value, uint64_t time); /* or NULL */
} marks[] = {
    {XG_MARK_SLOW_PATH, 0, on_slow_path},
    {XG_MARK_BASELINE, 0, on_baseline},
    {XG_MARK_UNWOUND, ENDS_SLOW_PATH, xg_handle_unwinding},
    {XG_MARK_ARGUMENT, 0, on_argument},
    {XG_MARK_CUSTOM, ENDS_SLOW_PATH, on_custom},
    {XG_MARK_TYPED, ENDS_SLOW_PATH, on_typed},
    {XG_MARK_COST, EVEN_IF_UNHEEDED, on_cost},
    {XG_MARK_STACK, EVEN_IF_UNHEEDED, on_stack},
    {XG_MARK_FORKING, ENDS_SLOW_PATH, on_forking},
    {XG_MARK_FORKED, 0, on_forked},
    {XG_MARK_FDR_STOP, 0, on_fdr_stop},
    {XG_MARK_ENDING, ENDS_SLOW_PATH, on_ending},
    {XG_MARK_COUNTERS, EVEN_IF_UNHEEDED, xg_hold_counter_chunk},
    {XG_MARK_RESUMED, ENDS_SLOW_PATH, NULL},
};

void xg_handle_mark(xg_thread_log *thread, const xg_raw_event *mark, uint64_t time) {
  size_t row = 0;
  while (row < G_N_ELEMENTS(marks) && marks[row].mark != mark->head)
    row++;
  if (row == G_N_ELEMENTS(marks) ||
      !((marks[row].flags & EVEN_IF_UNHEEDED) || xg_is_heeded(thread)))
    return;
  if (marks[row].flags & ENDS_SLOW_PATH)
    xg_end_slow_path(thread, time);
  if (marks[row].handle)
    marks[row].handle(thread, mark->value, time);
}

bool xg_mark_must_wait(const xg_thread_log *thread, const xg_raw_event *mark) {
  return mark->head == XG_MARK_FORKED && xg_is_heeded(thread) &&
         !g_hash_table_contains(thread->collector->forks, GUINT_TO_POINTER(mark->value));
}
