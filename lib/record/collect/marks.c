/* What each mark means. A new kind of mark gets a handler and a row here. */
#include "record/collect/frames.h"

#include "read/xray/fdr/fdr_marks.h"
#include "record/tracee/unwind.h"

#include <string.h>

enum { REMEMBERED_FORKS = 4096 }; /* a child may never store an event */

static void on_usage(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  xg_thread_usage now;
  if (thread->payload->len != sizeof now)
    return;
  memcpy(&now, thread->payload->data, sizeof now);
  xg_handle_usage(thread, now, time);
}

static void on_slow_path(xg_thread_log *thread, uint32_t value, uint64_t time) {
  on_usage(thread, value, time);
  thread->slow_path_began = thread->slow_path_began ? thread->slow_path_began : time;
}

/* NULL if the payload is too short. The stack's head is at `head_at`, after the call if there is
 * one. */
static xg_sampled_stack *read_stack(const GByteArray *payload, size_t head_at) {
  const size_t bytes_at = head_at + sizeof(xg_sample_head);
  if (payload->len < bytes_at)
    return NULL;
  xg_sampled_stack *stack = xg_sampled_stack_create(payload->len - bytes_at);
  memcpy(&stack->call, payload->data, head_at);
  stack->call.link[XG_LINK_BYTES - 1] = '\0';
  memcpy(&stack->head, payload->data + head_at, sizeof stack->head);
  memcpy(stack->bytes, payload->data + bytes_at, stack->size);
  return stack;
}

static void on_sample(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  xg_sampled_stack *stack = read_stack(thread->payload, 0);
  if (stack)
    xg_handle_sample(thread, stack, time);
  g_free(stack);
}

static void on_waited(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  xg_sampled_stack *stack = read_stack(thread->payload, sizeof stack->call);
  if (stack)
    xg_handle_waiting_call(thread, stack);
  g_free(stack);
}

static void on_waking(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value;
  xg_sampled_stack *stack = read_stack(thread->payload, sizeof stack->call);
  if (stack)
    xg_handle_waking_call(thread, stack, time);
  g_free(stack);
}

static void on_name(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  if (thread->payload->len == XG_THREAD_NAME_BYTES)
    xg_name_thread(thread, (const char *)thread->payload->data);
}

static void on_timer(xg_thread_log *thread, uint32_t why, uint64_t time) {
  (void)time;
  if (why < XG_UNSAMPLED_KINDS)
    thread->gaps.unsampled = why;
}

static void on_argument(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  if (thread->payload->len == sizeof thread->argument)
    memcpy(&thread->argument, thread->payload->data, sizeof thread->argument);
}

/* A user's event stands in the log without a time of its own, so that it cannot split a gap. It
 * labels the top frame, which only we know if the log leaves some out. */
static void on_custom(xg_thread_log *thread, uint32_t value, uint64_t time) {
  (void)value, (void)time;
  xg_end_jump(thread);
  if ((thread->collector->min_ticks || thread->collector->max_depth) &&
      !(thread->frames[thread->depth].flags & XG_FRAME_HIDDEN)) {
    const GByteArray *text = thread->payload;
    char *label = xg_label_of_event((const char *)text->data, text->len);
    if (thread->written < thread->depth)
      xg_label_frame(thread, g_steal_pointer(&label), false);
    else
      xg_fdr_label(&thread->collector->out, label, false);
    g_free(label);
  }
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
  xg_forget_lanes(thread);
  thread->generation = generation;
  xg_fdr_set_time(&collector->out, time);
  xg_inherit_frames(thread, frames, time);
  thread->slow_path_began = time;
  thread->gaps.slow_path_off = 0;
  xg_write_thread_name(thread);
  g_array_unref(frames);
}

static void on_forking(xg_thread_log *thread, uint32_t number, uint64_t time) {
  (void)time;
  g_hash_table_remove(thread->collector->forks, GUINT_TO_POINTER(number - REMEMBERED_FORKS));
  g_hash_table_insert(thread->collector->forks, GUINT_TO_POINTER(number), xg_fork_of(thread));
}

/* The frames are kept, since the child may have forked again before its first event. */
static void on_forked(xg_thread_log *thread, uint32_t number, uint64_t time) {
  xg_begin_child(thread, g_hash_table_lookup(thread->collector->forks, GUINT_TO_POINTER(number)),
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
    {XG_MARK_BASELINE, 0, on_usage},
    {XG_MARK_SAMPLE, ENDS_SLOW_PATH, on_sample},
    {XG_MARK_WAITED, ENDS_SLOW_PATH, on_waited},
    {XG_MARK_WAKING, ENDS_SLOW_PATH, on_waking},
    {XG_MARK_NAME, EVEN_IF_UNHEEDED, on_name},
    {XG_MARK_TIMER, EVEN_IF_UNHEEDED, on_timer},
    {XG_MARK_UNWOUND, ENDS_SLOW_PATH, xg_route_unwinding},
    {XG_MARK_ARGUMENT, 0, on_argument},
    {XG_MARK_VALUE, 0, xg_handle_value},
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
