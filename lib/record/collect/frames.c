#include "record/collect/frames.h"

#include "record/tracee/unwind.h"

/* A reader takes an entry at the very tick of a tail exit for that jump's target. So `needs_tick`
 * puts any other record later. */
static void write_record(xg_thread_log *thread, unsigned kind, uint32_t id, uint64_t time,
                         const xg_waits *waited) {
  xg_fdr_writer *out = &thread->collector->out;
  xg_tell_waits(thread, waited, time);
  xg_fdr_function(out, kind, id, MAX(time, out->ticks + thread->needs_tick));
  thread->needs_tick = false;
}

void xg_write_entries(xg_thread_log *thread, size_t depth) {
  for (; thread->written < depth; thread->written++) {
    const xg_open_frame *frame = &thread->frames[thread->written + 1];
    const xg_entry *entry = &thread->entries[thread->written + 1];
    if (frame->flags & XG_FRAME_HIDDEN)
      continue;
    xg_open_frame *caller = &thread->frames[thread->written];
    if (frame->chain && !(caller->flags & (XG_FRAME_HIDDEN | XG_FRAME_INHERITED | XG_FRAME_JUMPED |
                                           XG_FRAME_SPAN))) {
      write_record(thread, XG_TAIL_EXIT, caller->id, entry->time, &entry->waited);
      caller->flags |= XG_FRAME_JUMPED;
    }
    const bool logs = frame->flags & XG_FRAME_ARGUMENT;
    write_record(thread, logs ? XG_ENTER_WITH_ARGUMENT : XG_ENTER, xg_logged_id(frame), entry->time,
                 &entry->waited);
    if (logs)
      xg_fdr_argument(&thread->collector->out, entry->argument);
    if (frame->flags & XG_FRAME_LABELLED)
      xg_fdr_label(&thread->collector->out, entry->label, entry->label_is_key);
    xg_drop_label(thread, thread->written + 1);
    thread->collector->kept_calls += !(frame->flags & XG_FRAME_COUNTED);
  }
}

void xg_write_long_entries(xg_thread_log *thread, uint64_t time, const xg_waits *gap) {
  const uint64_t own = time - thread->not_own - gap->of[XG_PREEMPTED] - gap->of[XG_IN_TRACER];
  size_t depth = thread->depth;
  while (depth > thread->written &&
         (int64_t)(own - thread->frames[depth].own_start) < (int64_t)thread->collector->min_ticks)
    depth--;
  xg_write_entries(thread, depth);
}

void xg_write_thread_end(const xg_thread_log *thread, uint64_t time, const xg_waits *gap) {
  xg_write_last_waits(thread, time, gap);
  xg_fdr_thread_end(&thread->collector->out, time);
}

static void restate_stack(xg_thread_log *thread) {
  xg_open_stack *stack = xg_list_frames(thread);
  GArray *ids = xg_open_stack_ids(stack);
  xg_open_stack_unref(stack);
  xg_tell_waits(thread, &thread->waited, thread->time);
  xg_fdr_set_time(&thread->collector->out, MAX(thread->time, thread->collector->out.ticks));
  xg_fdr_stack(&thread->collector->out, (const uint32_t *)ids->data, ids->len);
  g_array_unref(ids);
}

static void judge_call(xg_thread_log *thread, xg_open_frame *frame, int64_t duration) {
  xg_collector *collector = thread->collector;
  xg_traced *function = xg_traced_of(collector->functions, frame->id);
  if (collector->times_calls && !(frame->flags & XG_FRAME_COUNTED))
    xg_time_call(function, duration);
  if (collector->times_calls && duration > xg_slow_ticks(collector) &&
      !(frame->flags & XG_FRAME_SPAN))
    xg_judge_long_call(thread, frame, (uint64_t)duration, thread->calls);
  if (frame->flags & XG_FRAME_WATCHED) {
    thread->watched--;
    collector->triggers += function->watched && duration > (int64_t)collector->watch_ticks;
  }
}

typedef enum { RETURNED, JUMPED_AWAY, WENT_UNSEEN } ending;

/* Returns whether the log has the frame. */
static bool pop(xg_thread_log *thread, ending how, uint64_t time) {
  const xg_open_frame frame = thread->frames[thread->depth];
  if (frame.flags & XG_FRAME_COROUTINE)
    xg_forget_coroutine(thread->entries[thread->depth].coroutine);
  const int64_t duration = (int64_t)(time - thread->not_own - frame.own_start);
  const uint64_t blocked_after = how == JUMPED_AWAY ? thread->gap.of[XG_BLOCKED] : 0;
  if (!(frame.flags & XG_FRAME_INHERITED))
    judge_call(thread, &thread->frames[thread->depth], duration + (int64_t)blocked_after);
  if (duration + (int64_t)blocked_after >= (int64_t)thread->collector->min_ticks)
    xg_write_entries(thread, thread->depth);
  const bool in_log = thread->written == thread->depth && !(frame.flags & XG_FRAME_HIDDEN);
  if (in_log && !(frame.flags & (XG_FRAME_INHERITED | XG_FRAME_COUNTED | XG_FRAME_SPAN)) &&
      !(thread->frames[thread->depth - 1].flags & XG_FRAME_SPAN))
    xg_tally_frame(&thread->collector->site_tallies, &thread->frames[thread->depth], 1,
                   duration + (int64_t)blocked_after);
  xg_drop_label(thread, thread->depth--);
  thread->written = MIN(thread->written, thread->depth);
  if (!in_log)
    thread->waited.of[XG_IN_TRACER] += thread->collector->calibration.call_cost;
  else if (frame.flags & XG_FRAME_INHERITED)
    restate_stack(thread);
  else if (how != WENT_UNSEEN && !(frame.flags & XG_FRAME_JUMPED))
    write_record(thread, how == RETURNED ? XG_EXIT : XG_TAIL_EXIT, xg_logged_id(&frame), time,
                 &thread->waited);
  thread->needs_tick |= in_log && how == JUMPED_AWAY;
  return in_log;
}

static void end_chain(xg_thread_log *thread, ending how, uint64_t time) {
  for (size_t count = xg_chain_frames(&thread->frames[thread->depth]); count > 0; count--)
    how = pop(thread, how, time) ? RETURNED : how;
  while (thread->frames[thread->depth].flags & XG_FRAME_COUNTED)
    pop(thread, RETURNED, time);
}

void xg_end_frames(xg_thread_log *thread, size_t depth, uint64_t time) {
  while (thread->depth > depth)
    end_chain(thread, RETURNED, time);
}

void xg_end_jump(xg_thread_log *thread) {
  if (thread->jumping)
    end_chain(thread, JUMPED_AWAY, thread->time);
  thread->jumping = false;
}

/* Whether the function has become counted since the call began, so that no exit will come. */
static bool has_lost_exit(const xg_thread_log *thread, const xg_open_frame *frame, uint64_t time) {
  const xg_traced *function = xg_traced_of(thread->collector->functions, frame->id);
  return function->was_counted && time > function->counted_at &&
         !((frame->flags & XG_FRAME_FOLLOWED) && function->mode != XG_COUNTED) &&
         (function->mode != XG_TIMED || time < function->timed_again_at);
}

/* Such a call is short, so it ends with the last that was heard of it. If it goes on, it shows as a
 * counted one. */
void xg_end_calls_without_exits(xg_thread_log *thread, uint64_t time) {
  while (thread->depth && !thread->jumping &&
         has_lost_exit(thread, &thread->frames[thread->depth], time)) {
    const xg_open_frame *top = &thread->frames[thread->depth];
    for (const xg_open_frame *frame = top - top->chain; frame <= top; frame++)
      xg_paths_site(&thread->collector->paths, frame->id, (xg_call_site){.caller = frame[-1].id});
    end_chain(thread, RETURNED, thread->time);
  }
}

static void advance(xg_thread_log *thread, uint64_t time) {
  const xg_waits *gap = &thread->gap;
  const uint64_t span = time - thread->time, lost = gap->of[XG_PREEMPTED] + gap->of[XG_IN_TRACER];
  const uint64_t slept = gap->of[XG_BLOCKED] + gap->of[XG_SUSPENDED];
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    thread->waited.of[i] += gap->of[i];
  const uint64_t running = span - MIN(span, lost + slept);
  const uint64_t counting = xg_take_out_counting(thread, running);
  thread->collector->running += running;
  thread->waited.of[XG_IN_TRACER] += counting;
  thread->not_own += lost + counting;
  thread->woke_at = slept ? time - thread->not_own : thread->woke_at;
  thread->gap = (xg_waits){0};
  thread->time = time;
}

void xg_pass_time(xg_thread_log *thread, uint64_t time) {
  xg_end_slow_path(thread, time);
  xg_end_jump(thread);
  xg_end_calls_without_exits(thread, time);
  advance(thread, time);
}

xg_open_frame *xg_push_frame(xg_thread_log *thread, uint32_t id, uint32_t sp, uint32_t flags) {
  if (++thread->depth == thread->capacity) {
    thread->capacity *= 2;
    thread->frames = g_renew(xg_open_frame, thread->frames, thread->capacity);
    thread->frames[thread->depth + 1].id = 0; /* see last_callee in lanes/coroutines.c */
    thread->entries = g_renew(xg_entry, thread->entries, thread->capacity);
  }
  thread->frames[thread->depth] =
      (xg_open_frame){thread->time - thread->not_own, id, sp, 0, 0, flags, ++thread->calls, 0};
  thread->entries[thread->depth] =
      (xg_entry){.time = thread->time, .argument = thread->argument, .waited = thread->waited};
  return &thread->frames[thread->depth];
}

/* The depth of the frame at `sp`, or 0. */
static size_t find_frame(const xg_thread_log *thread, uint32_t sp) {
  const bool has_foreign = thread->foreign <= thread->depth &&
                           (thread->frames[thread->foreign].flags & XG_FRAME_FOREIGN);
  for (size_t depth = thread->depth; depth > 0; depth--) {
    if (thread->frames[depth].sp == sp)
      return depth;
    if (!xg_is_outer(thread->frames[depth].sp, sp))
      continue;
    if (!has_foreign || depth < thread->foreign)
      break;
    depth = thread->foreign;
  }
  return 0;
}

static void drop_top_of_chain(xg_thread_log *thread) {
  const uint32_t id = thread->frames[thread->depth].id;
  if (pop(thread, WENT_UNSEEN, thread->time))
    write_record(thread, XG_TAIL_EXIT, id, thread->time, &thread->waited);
}

/* Their stack pointer is odd, so that no event has it. */
static bool push_counted_callers(xg_thread_log *thread, const xg_raw_event *entry,
                                 xg_traced *function) {
  xg_path path;
  xg_find_counted_callers(thread, xg_head_id(entry->head), &path);
  for (size_t i = 0; i < path.count; i++)
    xg_push_frame(thread, path.ids[i], entry->sp + 1, XG_FRAME_COUNTED);
  function->counted_frames += path.count;
  thread->collector->counted_frames += path.count;
  return path.count;
}

static uint32_t watch(xg_thread_log *thread, const xg_traced *function) {
  if (function->watched && !thread->watched++)
    thread->watched_since = thread->collector->delivered;
  return function->watched ? XG_FRAME_WATCHED : 0;
}

static char *label_in(const xg_entry_values *values) {
  return values->has_label ? xg_label_of(values->label->str, values->label->len) : NULL;
}

/* Puts the spans that the top frame's call ends beneath it. Each takes the call's label, or else
 * shows the value that joined it. */
static void take_values(xg_thread_log *thread, xg_entry_values *values) {
  for (unsigned i = 0; i < values->span_count; i++) {
    struct xg_ended_span *span = &values->spans[i];
    const xg_traced *traced = xg_traced_of(thread->collector->functions, span->id);
    if (!traced)
      continue;
    xg_open_frame call = thread->frames[thread->depth], *frame = &thread->frames[thread->depth];
    frame->id = span->id;
    frame->own_start -= span->queued;
    frame->flags = (call.flags & (XG_FRAME_HIDDEN | XG_FRAME_FOREIGN)) | XG_FRAME_SPAN |
                   XG_FRAME_ARGUMENT | watch(thread, traced);
    thread->entries[thread->depth].argument = span->queued;
    xg_label_frame(thread, label_in(values), false);
    xg_label_frame(thread, g_steal_pointer(&span->value), true);
    call.chain++;
    call.flags &= ~(uint32_t)XG_FRAME_FOREIGN;
    *xg_push_frame(thread, call.id, call.sp, 0) = call;
  }
  xg_label_frame(thread, label_in(values), false);
  xg_forget_values(values);
}

static xg_chain_step next_in_chain(const xg_thread_log *thread, const xg_raw_event *entry) {
  const xg_open_frame *top = &thread->frames[thread->depth];
  if (!thread->jumping || (thread->caller.return_address &&
                           thread->caller.jump_head != xg_function_head(top->id, XG_RAW_TAIL_EXIT)))
    return XG_CHAIN_ENDS;
  return xg_chain_next(thread->collector->functions, top, entry);
}

static void handle_entry(xg_thread_log *thread, const xg_raw_event *event, uint64_t time,
                         xg_traced *function) {
  xg_collector *collector = thread->collector;
  const uint32_t id = xg_head_id(event->head);
  const xg_chain_step step = next_in_chain(thread, event);
  const bool target = step != XG_CHAIN_ENDS;
  if (target) {
    xg_keep_details_in_jumper(&thread->gaps, thread->time);
  } else {
    xg_end_jump(thread);
    xg_end_calls_without_exits(thread, time);
  }
  thread->jumping = false;
  advance(thread, time);
  for (size_t dead = target ? 0 : find_frame(thread, event->sp); dead && thread->depth >= dead;)
    end_chain(thread, RETURNED, time);
  if (step == XG_CHAIN_CYCLES)
    drop_top_of_chain(thread);
  xg_open_frame *caller = &thread->frames[thread->depth];
  const bool foreign =
      !target && thread->depth &&
      (!xg_is_outer(caller->sp, event->sp) ||
       (thread->position.on_signal_stack && caller->sp - event->sp > XG_LARGEST_SIGNAL_STACK));
  const bool hidden = collector->max_depth && thread->depth >= collector->max_depth;
  const uint16_t chain = target ? caller->chain + 1 : 0;
  const bool has_counted_caller = !target && push_counted_callers(thread, event, function);
  const bool followed = thread->caller.followed;
  function->timed_jump_at = target ? time : function->timed_jump_at;
  function->calls++;
  function->entries++;
  collector->calls++;
  thread->not_own += collector->calibration.call_cost;
  xg_open_frame *frame = xg_push_frame(
      thread, id, event->sp,
      (has_counted_caller ? XG_FRAME_CALLED_BY_COUNTED : 0) | (followed ? XG_FRAME_FOLLOWED : 0) |
          (hidden ? XG_FRAME_HIDDEN : 0) | (foreign ? XG_FRAME_FOREIGN : 0) |
          watch(thread, function) | (function->switches ? XG_FRAME_SWITCHES : 0) |
          (xg_head_is(event->head, XG_RAW_ENTRY_WITH_ARGUMENT) ? XG_FRAME_ARGUMENT : 0));
  frame->return_bits = xg_stamp_return_bits(event->stamp);
  frame->chain = chain;
  thread->foreign = foreign ? thread->depth : thread->foreign;
  if (thread->values && thread->values->id == id)
    take_values(thread, thread->values);
  if (!collector->min_ticks)
    xg_write_entries(thread, thread->depth);
}

static bool is_open(const xg_thread_log *thread, uint32_t id) {
  for (size_t depth = thread->depth; depth > 0; depth--)
    if (thread->frames[depth].id == id)
      return true;
  return false;
}

/* An exit without an entry goes in the log. It is left out if a
 * filter, a late start or a switch of stacks may be why the entry is missing. A library's function
 * may return twice, as fork does, or share its code with one that is not traced. */
static void handle_orphan(xg_thread_log *thread, uint32_t id, const xg_traced *function) {
  const xg_collector *collector = thread->collector;
  if (xg_is_traced(function) && !function->was_counted && !function->library &&
      !collector->generation && !collector->min_ticks && !collector->max_depth &&
      !xg_uses_lanes(&thread->position) && !is_open(thread, id))
    write_record(thread, XG_EXIT, id, thread->time, &thread->waited);
}

static void handle_exit(xg_thread_log *thread, const xg_raw_event *event, uint64_t time,
                        const xg_traced *function) {
  xg_end_jump(thread);
  if (thread->frames[thread->depth].sp != event->sp)
    xg_end_calls_without_exits(thread, time);
  advance(thread, time);
  const size_t depth = find_frame(thread, event->sp);
  if (!depth) {
    handle_orphan(thread, xg_head_id(event->head), function);
    return;
  }
  /* Where nothing told when a frame was left, the log leaves it open for the analysis to mark. */
  const xg_open_frame *own = &thread->frames[depth];
  while (thread->depth > depth) {
    const xg_open_frame *top = &thread->frames[thread->depth];
    bool unexplained = top->id != own->id && !top->flags && !top->chain &&
                       !(own->flags & (XG_FRAME_HIDDEN | XG_FRAME_INHERITED)) &&
                       thread->depth == depth + 1 &&
                       !xg_has_untimed_calls(xg_traced_of(thread->collector->functions, top->id));
    end_chain(thread, unexplained ? WENT_UNSEEN : RETURNED, time);
  }
  if (thread->depth < depth) /* the program has written over its events */
    return;
  if (xg_head_is(event->head, XG_RAW_TAIL_EXIT))
    thread->jumping = true;
  else
    end_chain(thread, RETURNED, time);
}

void xg_handle_function_event(xg_thread_log *thread, const xg_raw_event *event, uint64_t time) {
  const uint32_t id = xg_head_id(event->head);
  xg_traced *function = id ? xg_traced_of(thread->collector->functions, id) : NULL;
  if (!function)
    return;
  if (xg_head_is_exit(event->head))
    handle_exit(thread, event, time, function);
  else
    handle_entry(thread, event, time, function);
  thread->counting_gap = (xg_counting_gap){0};
}

static uint32_t distance(uint32_t sp, uint32_t other) {
  return MIN(sp - other, other - sp);
}

void xg_handle_unwinding(xg_thread_log *thread, uint32_t sp, uint64_t time) {
  xg_pass_time(thread, time);
  size_t kept = thread->depth, lowest = 0;
  const xg_open_frame *foreign = &thread->frames[MIN(thread->foreign, kept)];
  if (thread->foreign <= kept && (foreign->flags & XG_FRAME_FOREIGN)) {
    /* Of two stacks, the stack pointer is on the nearer. */
    const bool leaves = distance(foreign[-1].sp, sp) < distance(foreign->sp, sp);
    *(leaves ? &kept : &lowest) = thread->foreign - 1;
  }
  while (kept > lowest && !xg_is_outer(thread->frames[kept].sp, sp))
    kept--;
  xg_end_frames(thread, kept, time);
}

void xg_inherit_frames(xg_thread_log *thread, const GArray *frames, uint64_t time) {
  while (thread->depth)
    xg_drop_label(thread, thread->depth--);
  thread->watched = 0;
  thread->jumping = false;
  thread->gap = (xg_waits){0};
  thread->told = thread->waited;
  xg_drop_details(&thread->gaps);
  thread->time = time;
  for (guint i = 0; frames && i < frames->len; i++) {
    const xg_inherited *frame = &g_array_index(frames, xg_inherited, i);
    if (xg_is_traced(xg_traced_of(thread->collector->functions, frame->id)))
      xg_push_frame(thread, frame->id, frame->sp, XG_FRAME_INHERITED);
  }
  thread->written = thread->depth;
  restate_stack(thread);
}
