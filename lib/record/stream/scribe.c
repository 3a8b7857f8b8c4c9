#include "record/stream/frames.h"

#include "read/xray/fdr_marks.h"
#include "record/clock.h"
#include "support/containers/array.h"

#include <stdlib.h>
#include <string.h>

enum {
  FIRST_FRAMES = 16,
  BUFFER_BYTES = 48 << 10,
  SHORT_WAITS_A_SECOND = 200000,
  LONG_DETOURS_A_SECOND = 50000,
  SHORT_SILENCES_A_SECOND = 500,
  SAMPLES_IN_A_SILENCE = 8,
  LATEST_GUESSES_A_SECOND = 200,
};

xg_scribe *xg_scribe_create(xg_script *script, uint32_t pid, uint32_t tid) {
  xg_scribe *scribe = g_new(xg_scribe, 1);
  *scribe = (xg_scribe){.script = script,
                        .head = {.pid = pid, .tid = tid},
                        .serial = ++script->threads,
                        .frames = g_new0(xg_open_frame, FIRST_FRAMES),
                        .entries = g_new0(xg_entry, FIRST_FRAMES),
                        .capacity = FIRST_FRAMES,
                        .payload = g_byte_array_new()};
  scribe->frames->flags = XG_FRAME_HIDDEN;
  if (!script->stack) {
    script->stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    script->forks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  }
  return scribe;
}

void xg_scribe_free(xg_scribe *scribe) {
  if (!scribe)
    return;
  g_byte_array_unref(scribe->payload);
  g_free(scribe->entries);
  g_free(scribe->frames);
  g_free(scribe);
}

void xg_script_clear(xg_script *script) {
  g_clear_pointer(&script->stack, g_array_unref);
  g_clear_pointer(&script->forks, g_hash_table_unref);
  g_free(script->out.bytes);
}

static xg_buffer describe_buffer(const xg_scribe *scribe) {
  const GArray *stack = scribe->script->stack;
  const xg_fdr_writer *out = &scribe->script->out;
  return (xg_buffer){
      scribe->serial, scribe->sequence + 1, scribe->head, (const uint32_t *)stack->data,
      stack->len,     out->bytes,           out->size,    out->first_ticks,
      out->ticks};
}

/* A number is left free before each buffer, for one that restates the stack. */
static void prepare_head(xg_scribe *scribe) {
  scribe->head.order = scribe->script->order += 2;
  scribe->head.ticks = scribe->written_time;
}

static void list_stack(const xg_scribe *scribe) {
  g_array_set_size(scribe->script->stack, 0);
  if (scribe->generation == scribe->script->generation)
    xg_list_frames(scribe, scribe->script->stack);
}

static void begin_buffer(xg_scribe *scribe) {
  xg_script *script = scribe->script;
  if (scribe->writing)
    return;
  prepare_head(scribe);
  if (script->keeps_stacks)
    list_stack(scribe);
  xg_fdr_begin(&script->out, scribe->head);
  scribe->writing = true;
  scribe->needs_tick = true; /* llvm-xray puts buffers in order by their records' times alone */
}

void xg_scribe_pause(xg_scribe *scribe) {
  xg_script *script = scribe->script;
  if (scribe->writing && script->out.size > XG_BUFFER_HEAD_BYTES) {
    xg_fdr_end(&script->out);
    xg_buffer buffer = describe_buffer(scribe);
    scribe->sequence++;
    script->delivered += buffer.size;
    script->deliver(script->context, &buffer);
  }
  scribe->written_time = scribe->writing ? script->out.ticks : scribe->written_time;
  scribe->writing = false;
}

static bool has_known_stack(const xg_scribe *scribe) {
  return scribe->script->listening && scribe->generation == scribe->script->generation;
}

static bool is_heard(const xg_scribe *scribe) {
  const xg_script *script = scribe->script;
  return has_known_stack(scribe) && (!script->stop_time || scribe->time + 1 < script->stop_time);
}

uint64_t xg_scribe_watched_since(const xg_scribe *scribe) {
  return scribe->watched && is_heard(scribe) ? scribe->watched_since : UINT64_MAX;
}

static int compare_trials(const void *a, const void *b) {
  return XG_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The median of a sample of all trials so far. */
static void take_trial(xg_script *script, uint32_t ticks) {
  const uint64_t seen = ++script->trial_count;
  const uint64_t place = seen <= XG_KEPT_TRIALS ? seen - 1 : xg_hash(seen) % seen;
  if (place >= XG_KEPT_TRIALS)
    return;
  const size_t count = MIN(seen, XG_KEPT_TRIALS);
  script->trials[place] = ticks;
  qsort(script->trials, count, sizeof ticks, compare_trials);
  script->call_cost = (script->trials[(count - 1) / 2] + XG_TRIAL_CALLS / 2) / XG_TRIAL_CALLS;
}

/* The time off the processor since the last reading fell in this gap, but for shorter ones. */
static void add_wait(const xg_scribe *scribe, xg_reading now, uint64_t time, xg_waits *gap) {
  const double rate = scribe->script->ticks_per_second;
  const double off = (double)(time - scribe->reading_time) - (double)scribe->long_detours -
                     (double)(now.cpu_nanoseconds - scribe->reading.cpu_nanoseconds) * rate / 1e9;
  if (scribe->reading_time && !scribe->detour_began && off > rate / SHORT_WAITS_A_SECOND) {
    bool blocked = now.voluntary_switches != scribe->reading.voluntary_switches;
    gap->of[blocked ? XG_BLOCKED : XG_PREEMPTED] +=
        MIN((uint64_t)off, time - MAX(scribe->time, scribe->detour_ended));
  }
}

static void take_reading(xg_scribe *scribe, uint64_t time, bool ends_gap) {
  xg_reading now;
  if (scribe->payload->len != sizeof now)
    return;
  memcpy(&now, scribe->payload->data, sizeof now);
  if (ends_gap)
    add_wait(scribe, now, time, &scribe->gap);
  scribe->reading = now;
  scribe->reading_time = time;
  scribe->long_detours = 0;
}

/* One that took long was most likely preempted, which the next reading must not count again. */
static void end_detour(xg_scribe *scribe, uint64_t time) {
  if (!scribe->detour_began)
    return;
  const uint64_t ticks = time - MIN(time, scribe->detour_began);
  const uint64_t unread = time - MIN(time, MAX(scribe->detour_began, scribe->reading_time));
  if ((double)unread > scribe->script->ticks_per_second / LONG_DETOURS_A_SECOND)
    scribe->long_detours += unread;
  scribe->gap.of[XG_IN_TRACER] += ticks;
  scribe->script->detours += ticks;
  scribe->detour_began = 0;
  scribe->detour_ended = time;
}

static void remember_fork(xg_scribe *scribe, uint32_t number) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  for (size_t depth = 1; depth + scribe->jumping <= scribe->depth; depth++) {
    const xg_open_frame *frame = &scribe->frames[depth];
    if (!(frame->flags & (XG_FRAME_JUMPED | XG_FRAME_HIDDEN)))
      g_array_append_vals(frames, &(xg_inherited){frame->id, frame->place}, 1);
  }
  g_hash_table_insert(scribe->script->forks, GUINT_TO_POINTER(number), frames);
}

static void take_stack(xg_scribe *scribe, uint32_t generation, uint64_t time) {
  xg_script *script = scribe->script;
  if (generation != script->generation || !script->listening)
    return;
  GArray *frames = script->unwind(script->context, scribe->payload);
  scribe->generation = generation;
  xg_fdr_set_time(&script->out, time);
  xg_inherit_frames(scribe, frames, time);
  scribe->detour_began = time;
  g_array_unref(frames);
}

/* It stands in the log without a time of its own, so that it cannot split a gap. */
static void take_user_event(xg_scribe *scribe, const xg_raw_event *mark, uint64_t time) {
  const GByteArray *payload = scribe->payload;
  if (mark->head == XG_MARK_CUSTOM)
    xg_fdr_custom_event(&scribe->script->out, payload);
  else if (mark->place < XG_WAIT_MARK || mark->place > XG_RECORDING_MARK)
    xg_fdr_typed_event(&scribe->script->out, (uint16_t)mark->place, payload->data, payload->len);
  end_detour(scribe, time);
}

static void take_heard_mark(xg_scribe *scribe, const xg_raw_event *mark, uint64_t time) {
  xg_script *script = scribe->script;
  switch (mark->head) {
  case XG_MARK_DETOUR:
    take_reading(scribe, time, true);
    scribe->detour_began = scribe->detour_began ? scribe->detour_began : time;
    break;
  case XG_MARK_BASELINE:
    take_reading(scribe, time, false);
    break;
  case XG_MARK_UNWOUND:
    end_detour(scribe, time);
    xg_take_unwinding(scribe, mark->place, time);
    break;
  case XG_MARK_ENDING:
    end_detour(scribe, time);
    break;
  case XG_MARK_ARGUMENT:
    if (scribe->payload->len == sizeof scribe->argument)
      memcpy(&scribe->argument, scribe->payload->data, sizeof scribe->argument);
    break;
  case XG_MARK_CUSTOM:
  case XG_MARK_TYPED:
    take_user_event(scribe, mark, time);
    break;
  case XG_MARK_FORKING:
    end_detour(scribe, time);
    remember_fork(scribe, mark->place);
    break;
  case XG_MARK_FORKED:
    end_detour(scribe, time);
    xg_inherit_frames(scribe, g_hash_table_lookup(script->forks, GUINT_TO_POINTER(mark->place)),
                      time);
    g_hash_table_remove(script->forks, GUINT_TO_POINTER(mark->place));
    break;
  default:
    if (mark->head == XG_MARK_FDR_STOP && !script->stop_time)
      script->stop_time = scribe->time = time;
  }
}

static void take_event(xg_scribe *scribe, const xg_raw_event *event) {
  xg_script *script = scribe->script;
  const uint64_t stated = xg_time_near(event->stamp, script->now);
  if (!scribe->time)
    xg_fdr_set_time(&script->out, scribe->time = stated);
  const uint64_t time = MAX(stated, scribe->time);
  if (event->head == XG_MARK_COST)
    take_trial(script, event->place);
  else if (event->head == XG_MARK_STACK)
    take_stack(scribe, event->place, time);
  else if ((event->head & 1) && is_heard(scribe))
    take_heard_mark(scribe, event, time);
  else if (is_heard(scribe)) {
    end_detour(scribe, time);
    xg_take_function_event(scribe, event, time);
  }
  if (event->head != XG_MARK_COST) /* which may come between the parts of a payload */
    g_byte_array_set_size(scribe->payload, 0);
}

/* The program can write over its chunks, so nothing in them is trusted. */
static const xg_raw_event *take_payload(xg_scribe *scribe, const xg_raw_event *event,
                                        const xg_raw_event *end) {
  const size_t size = MIN(event->place, (size_t)(end - event - 1) * sizeof *event);
  if (scribe->payload->len + size <= XG_LARGEST_PAYLOAD)
    g_byte_array_append(scribe->payload, (const uint8_t *)(event + 1), (guint)size);
  return event + 1 + (size + sizeof *event - 1) / sizeof *event;
}

size_t xg_scribe_take(xg_scribe *scribe, const xg_raw_event *events, size_t count, bool may_wait) {
  xg_script *script = scribe->script;
  const xg_raw_event *event = events, *const end = events + count;
  script->now = xg_ticks();
  if (scribe->writing && script->out.size > BUFFER_BYTES)
    xg_scribe_pause(scribe);
  begin_buffer(scribe);
  while (event < end) {
    if (is_heard(scribe) && (event = xg_take_plain_events(scribe, event, end)) == end)
      break;
    const xg_raw_event next = *event;
    if (next.head == XG_MARK_FORKED && may_wait &&
        !g_hash_table_contains(script->forks, GUINT_TO_POINTER(next.place)))
      break;
    if (next.head == XG_MARK_PAYLOAD) {
      event = take_payload(scribe, event, end);
    } else {
      take_event(scribe, &next);
      event++;
    }
  }
  return (size_t)(MIN(event, end) - events);
}

static uint64_t last_heard(const xg_scribe *scribe) {
  const uint64_t detour = MAX(scribe->detour_began, scribe->detour_ended);
  return MAX(MAX(scribe->time, scribe->reading_time), detour);
}

/* Samples grow rarer as a silence lasts, so idle threads cost little. */
bool xg_scribe_wants_sample(const xg_scribe *scribe, uint64_t now) {
  const uint64_t silence = now - MIN(now, last_heard(scribe));
  return scribe->depth && is_heard(scribe) && !scribe->sample.seen_gone &&
         (double)silence > scribe->script->ticks_per_second / SHORT_SILENCES_A_SECOND &&
         now - scribe->sample.time > silence / SAMPLES_IN_A_SILENCE;
}

void xg_scribe_sample(xg_scribe *scribe) {
  if (scribe->depth && is_heard(scribe))
    xg_sample_thread(scribe->head.pid, scribe->head.tid, &scribe->sample);
}

/* The time from a thread's last function event to its end. */
typedef struct {
  uint64_t end;
  xg_waits waits;
  bool asleep; /* at the end */
} last_gap;

/* A process that did not call exit ended between two of our looks at it. */
static uint64_t estimate_end(const xg_scribe *scribe, xg_known_end known) {
  const uint64_t alive = MAX(MAX(last_heard(scribe), scribe->sample.time), known.seen_alive);
  if (known.exit_time)
    return MAX(alive, known.exit_time);
  const uint64_t unknown = known.seen_gone - MIN(known.seen_gone, alive);
  const uint64_t most = (uint64_t)(scribe->script->ticks_per_second / LATEST_GUESSES_A_SECOND);
  return alive + MIN(unknown / 2, most);
}

/* A thread is taken to have gone on as it was last seen, running or asleep. */
static last_gap find_last_gap(const xg_scribe *scribe, xg_known_end known) {
  const xg_script *script = scribe->script;
  const uint64_t heard = last_heard(scribe);
  last_gap gap = {estimate_end(scribe, known), scribe->gap, false};
  xg_thread_sample last = scribe->sample;
  if (last.seen_gone) /* it left by a bare system call, before its process did */
    gap.end = MIN(gap.end, MAX(last.seen_gone, heard));
  const bool sampled = last.time > heard;
  if (known.exit_time > MAX(heard, last.time) && known.exit_cpu_nanoseconds) {
    /* Without a sample the cause of a wait is unknown, and blocking is by far the likelier. */
    if (!sampled)
      last.reading.voluntary_switches = scribe->reading.voluntary_switches + 1;
    last.reading.cpu_nanoseconds = known.exit_cpu_nanoseconds;
    last.time = known.exit_time;
    last.asleep |= !sampled;
  }
  if (scribe->detour_began) {
    gap.waits.of[XG_IN_TRACER] += gap.end - scribe->detour_began;
  } else if (last.time > heard) {
    add_wait(scribe, last.reading, last.time, &gap.waits);
    gap.asleep = last.asleep;
    gap.waits.of[XG_BLOCKED] += last.asleep ? gap.end - last.time : 0;
  }
  if (script->stop_time)
    gap.end = MAX(MIN(gap.end, script->stop_time), scribe->time);
  uint64_t left = gap.end - scribe->time;
  for (size_t i = 0; i < XG_WAIT_KINDS; i++) {
    gap.waits.of[i] = MIN(gap.waits.of[i], left);
    left -= gap.waits.of[i];
  }
  return gap;
}

void xg_scribe_end(xg_scribe *scribe, xg_known_end end) {
  if (!has_known_stack(scribe) || !scribe->depth)
    return;
  const last_gap gap = find_last_gap(scribe, end);
  begin_buffer(scribe);
  /* One that sleeps at its process's end is most likely still in what it jumped to. */
  if (!gap.asleep || !end.seen_alive || scribe->sample.seen_gone)
    xg_end_jump(scribe);
  xg_write_long_entries(scribe, gap.end, &gap.waits);
  if (scribe->written)
    xg_write_thread_end(scribe, gap.end, &gap.waits);
  else if (gap.waits.of[XG_BLOCKED]) /* for the call that has just ended with its jump */
    xg_fdr_waits(&scribe->script->out, &gap.waits);
  xg_scribe_pause(scribe);
  scribe->depth = scribe->written = 0;
}

void xg_scribe_prepare_cut(xg_scribe *scribe, xg_known_end end) {
  if (!is_heard(scribe))
    return;
  const last_gap gap = find_last_gap(scribe, end);
  begin_buffer(scribe);
  xg_write_long_entries(scribe, gap.end, &gap.waits);
  xg_scribe_pause(scribe);
}

bool xg_scribe_cut(xg_scribe *scribe, xg_known_end end, xg_buffer *buffer) {
  if (!has_known_stack(scribe) || !scribe->written)
    return false;
  const last_gap gap = find_last_gap(scribe, end);
  prepare_head(scribe);
  list_stack(scribe);
  xg_fdr_begin(&scribe->script->out, scribe->head);
  xg_write_thread_end(scribe, gap.end, &gap.waits);
  xg_fdr_end(&scribe->script->out);
  *buffer = describe_buffer(scribe);
  return true;
}
