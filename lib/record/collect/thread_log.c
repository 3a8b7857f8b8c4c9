#include "record/collect/frames.h"

#include "record/clock.h"
#include "runtime/arena.h"

/* Where stacks switch often, the fast path looks only so far ahead, and reserves room for no more.
 */
enum { FIRST_FRAMES = 16, EVENTS_BETWEEN_SWITCHES = 32 };

void xg_begin_log(xg_thread_log *log, xg_collector *collector, xg_buffer_head head, size_t frames) {
  log->collector = collector;
  log->head = head;
  log->serial = ++collector->threads;
  log->frames = g_new0(xg_open_frame, frames);
  log->entries = g_new0(xg_entry, frames);
  log->capacity = frames;
  log->frames->flags = XG_FRAME_HIDDEN;
}

void xg_clear_log(xg_thread_log *log) {
  if (log->collector->writer == log)
    log->collector->writer = NULL;
  xg_drop_frames(log);
  g_clear_pointer(&log->blocks, g_array_unref);
  xg_gaps_clear(&log->gaps);
  xg_open_stack_unref(log->parked_stack);
  g_free(log->parked.bytes);
  g_free(log->entries);
  g_free(log->frames);
}

xg_thread_log *xg_thread_log_create(xg_collector *collector, uint32_t pid, uint32_t tid) {
  xg_thread_log *thread = g_new0(xg_thread_log, 1);
  xg_begin_log(thread, collector, (xg_buffer_head){.pid = pid, .tid = tid}, FIRST_FRAMES);
  thread->payload = g_byte_array_new();
  xg_join_lanes(thread);
  if (!collector->forks)
    collector->forks = g_hash_table_new_full(NULL, NULL, NULL, xg_fork_free);
  return thread;
}

void xg_thread_log_free(xg_thread_log *thread) {
  if (!thread)
    return;
  xg_leave_lanes(thread);
  g_clear_pointer(&thread->counter_chunks, g_array_unref);
  xg_keyed_clear(&thread->counters);
  g_byte_array_unref(thread->payload);
  xg_free_values(thread->values);
  xg_clear_log(thread);
  g_free(thread);
}

void xg_collector_clear(xg_collector *collector) {
  g_clear_pointer(&collector->stack, xg_open_stack_unref);
  g_clear_pointer(&collector->forks, g_hash_table_unref);
  g_clear_pointer(&collector->lanes, g_hash_table_unref);
  xg_paths_clear(&collector->paths);
  xg_keyed_clear(&collector->site_tallies);
  xg_probes_clear(&collector->probes);
  g_clear_pointer(&collector->recorder_code, g_array_unref);
  g_clear_pointer(&collector->addresses, g_hash_table_unref);
  xg_index_clear(&collector->sampled);
  g_free(collector->out.bytes);
}

static xg_buffer_head logged_head(const xg_thread_log *thread) {
  xg_buffer_head head = thread->head;
  head.tid = thread->lane_id ? thread->lane_id : head.tid;
  return head;
}

xg_buffer xg_describe_buffer(const xg_thread_log *thread) {
  const xg_fdr_writer *out = &thread->collector->out;
  return (xg_buffer){.thread = thread->serial,
                     .sequence = thread->sequence + 1,
                     .head = logged_head(thread),
                     .stack = thread->collector->stack,
                     .bytes = out->bytes,
                     .size = out->size,
                     .first_ticks = out->first_ticks,
                     .last_ticks = out->ticks,
                     .has_calls = out->has_calls};
}

/* A number is left free before each buffer, for one that restates the stack. */
void xg_start_output(xg_thread_log *thread, bool with_stack) {
  xg_collector *collector = thread->collector;
  thread->head.order = collector->order += 2;
  thread->head.ticks = thread->written_time;
  xg_open_stack_unref(collector->stack);
  collector->stack =
      with_stack && thread->generation == collector->generation ? xg_list_frames(thread) : NULL;
  xg_fdr_begin(&collector->out, logged_head(thread));
}

void xg_park_buffer(xg_thread_log *thread) {
  xg_collector *collector = thread->collector;
  if (!thread->writing)
    return;
  thread->parked = collector->out;
  thread->parked_stack = g_steal_pointer(&collector->stack);
  thread->writing = false;
  collector->out = (xg_fdr_writer){0};
  collector->writer = NULL;
}

static void resume_buffer(xg_thread_log *thread) {
  xg_collector *collector = thread->collector;
  g_free(collector->out.bytes);
  xg_open_stack_unref(collector->stack);
  collector->out = thread->parked;
  collector->stack = g_steal_pointer(&thread->parked_stack);
  thread->parked = (xg_fdr_writer){0};
}

void xg_begin_buffer(xg_thread_log *thread) {
  xg_collector *collector = thread->collector;
  if (thread->writing)
    return;
  if (collector->writer)
    xg_park_buffer(collector->writer);
  collector->writer = thread;
  thread->writing = true;
  if (thread->parked.bytes) {
    resume_buffer(thread);
    return;
  }
  xg_start_output(thread, collector->keeps_stacks);
  thread->needs_tick = true; /* llvm-xray puts buffers in order by their records' times alone */
}

void xg_thread_log_flush(xg_thread_log *thread) {
  xg_collector *collector = thread->collector;
  if (thread->parked.bytes)
    xg_begin_buffer(thread);
  if (!thread->writing)
    return;
  if (thread->held_from && collector->out.size <= XG_BUFFER_BYTES) {
    xg_park_buffer(thread);
    return;
  }
  if (collector->out.size > XG_BUFFER_HEAD_BYTES) {
    xg_fdr_end(&collector->out);
    const xg_buffer buffer = xg_describe_buffer(thread);
    thread->sequence++;
    collector->delivered += buffer.size;
    collector->deliver(collector->context, &buffer);
  }
  thread->written_time = collector->out.ticks;
  thread->writing = false;
  thread->held_from = 0;
  collector->writer = NULL;
}

/* A time that lies well in the future has been written over. */
static uint64_t time_of(const xg_collector *collector, const xg_raw_event *event) {
  const uint64_t stated = xg_stamp_time(event->stamp, collector->now);
  return stated > collector->now + (uint64_t)collector->ticks_per_second ? collector->now : stated;
}

static void handle_event(xg_thread_log *thread, const xg_raw_event *event) {
  xg_collector *collector = thread->collector;
  const uint64_t stated = time_of(collector, event);
  if (!thread->time)
    xg_fdr_set_time(&collector->out, thread->time = stated);
  uint64_t time = MAX(stated, thread->time);
  if (event->head != XG_MARK_COST) /* which comes before the mark of its slow path */
    time = xg_observe_before_event(thread, time);
  if (xg_head_is_mark(event->head)) {
    xg_handle_mark(thread, event, time);
  } else if (xg_head_is(event->head, XG_RAW_TICK)) {
    xg_handle_tick(thread, event, time);
  } else if (xg_is_heeded(thread) && xg_head_is(event->head, XG_RAW_COUNTED)) {
    xg_handle_single_count(thread, event, time);
  } else if (xg_is_heeded(thread)) {
    xg_end_slow_path(thread, time);
    xg_route_function_event(thread, event, time);
  }
  if (event->head != XG_MARK_COST) { /* which may come between the parts of a payload */
    g_byte_array_set_size(thread->payload, 0);
    thread->caller = (xg_caller){0};
  }
}

/* The program can write over its chunks, so the size is not trusted. */
static const xg_raw_event *add_payload(xg_thread_log *thread, uint32_t stated_size,
                                       const xg_raw_event *bytes, const xg_raw_event *end) {
  const size_t size = MIN(stated_size, (size_t)(end - bytes) * sizeof *bytes);
  if (thread->payload->len + size <= XG_LARGEST_PAYLOAD)
    g_byte_array_append(thread->payload, (const uint8_t *)bytes, (guint)size);
  return bytes + xg_payload_events(size);
}

/* A fiber may come from another thread, whose earlier events must then have been collected. */
static bool must_wait_for_others(xg_thread_log *thread, const xg_raw_event *event) {
  const bool has_time = event->head != XG_MARK_PAYLOAD && event->head != XG_MARK_CALLER;
  if (thread->position.is_unsure && !xg_uses_lanes(&thread->position))
    xg_expect_lanes(thread, event);
  if (!has_time || !xg_uses_lanes(&thread->position))
    return false;
  const uint64_t time = time_of(thread->collector, event);
  thread->position.due = time > thread->collector->horizon ? time : 0;
  return thread->position.due;
}

uint64_t xg_thread_log_due(const xg_thread_log *thread) {
  return thread->position.due;
}

bool xg_thread_log_uses_lanes(const xg_thread_log *thread) {
  return xg_uses_lanes(&thread->position);
}

size_t xg_thread_log_add(xg_thread_log *thread, const xg_raw_event *events, size_t count,
                         bool may_wait) {
  xg_collector *collector = thread->collector;
  const xg_raw_event *event = events, *const end = events + count;
  collector->now = xg_ticks();
  thread->position.due = 0;
  xg_begin_buffer(thread);
  if (collector->out.size > XG_BUFFER_BYTES)
    xg_thread_log_flush(thread);
  xg_begin_buffer(thread);
  collector->full |=
      collector->most_bytes &&
      collector->delivered + collector->out.size + XG_CHUNK_BYTES > collector->most_bytes;
  for (const xg_raw_event *limit = NULL; event < end;) {
    if (!limit || event > limit)
      limit = xg_find_observed_event(thread, event,
                                     xg_uses_lanes(&thread->position)
                                         ? event + MIN(end - event, EVENTS_BETWEEN_SWITCHES)
                                         : end);
    if (xg_is_heeded(thread) && (event = xg_fast_path(thread, event, limit)) == end)
      break;
    const xg_raw_event next = *event;
    if (may_wait && xg_mark_must_wait(thread, &next))
      break;
    if (must_wait_for_others(thread, &next))
      break;
    event++;
    if (next.head == XG_MARK_PAYLOAD)
      event = add_payload(thread, next.value, event, end);
    else if (next.head == XG_MARK_CALLER)
      thread->caller = (xg_caller){next.stamp, next.value & ~(uint32_t)XG_CALL_IS_FOLLOWED,
                                   next.value & XG_CALL_IS_FOLLOWED};
    else if (xg_head_is(next.head, XG_RAW_ADDRESS))
      xg_note_address(thread, &next, time_of(collector, &next));
    else
      handle_event(thread, &next);
  }
  return (size_t)(event - events);
}

uint64_t xg_thread_log_watched_since(const xg_thread_log *thread) {
  return thread->watched && xg_is_heeded(thread) ? thread->watched_since : UINT64_MAX;
}

uint64_t xg_thread_log_watched_for(const xg_thread_log *thread, uint64_t now) {
  for (size_t depth = 1; depth <= thread->depth && xg_is_heeded(thread); depth++) {
    const xg_open_frame *frame = &thread->frames[depth];
    const int64_t ticks = (int64_t)(now - thread->not_own - frame->own_start);
    if (xg_traced_of(thread->collector->functions, frame->id)->watched)
      return (uint64_t)MAX(ticks, 0);
  }
  return 0;
}
