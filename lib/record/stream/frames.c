#include "record/stream/frames.h"

#include "replay/events.h"

static xg_waits untold_waits(const xg_scribe *scribe, const xg_waits *waited) {
  xg_waits untold;
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    untold.of[i] = waited->of[i] - MIN(waited->of[i], scribe->told.of[i]);
  return untold;
}

static void tell_waits(xg_scribe *scribe, const xg_waits *waited) {
  const xg_waits untold = untold_waits(scribe, waited);
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    scribe->told.of[i] += untold.of[i];
  xg_fdr_waits(&scribe->script->out, &untold);
}

/* Only a jump's target may have the time of its tail exit. */
static void write_record(xg_scribe *scribe, unsigned kind, uint32_t id, uint64_t time,
                         const xg_waits *waited) {
  xg_fdr_writer *out = &scribe->script->out;
  tell_waits(scribe, waited);
  xg_fdr_function(out, kind, id, MAX(time, out->ticks + scribe->needs_tick));
  scribe->needs_tick = false;
}

static void write_entries(xg_scribe *scribe, size_t depth) {
  for (; scribe->written < depth; scribe->written++) {
    const xg_open_frame *frame = &scribe->frames[scribe->written + 1];
    const xg_entry *entry = &scribe->entries[scribe->written + 1];
    if (frame->flags & XG_FRAME_HIDDEN)
      continue;
    xg_open_frame *caller = &scribe->frames[scribe->written];
    if ((frame->flags & XG_FRAME_TARGET) &&
        !(caller->flags & (XG_FRAME_HIDDEN | XG_FRAME_INHERITED | XG_FRAME_JUMPED))) {
      write_record(scribe, XG_TAIL_EXIT, caller->id, entry->time, &entry->waited);
      caller->flags |= XG_FRAME_JUMPED;
    }
    const bool logs = frame->flags & XG_FRAME_ARGUMENT;
    write_record(scribe, logs ? XG_ENTER_WITH_ARGUMENT : XG_ENTER, frame->id, entry->time,
                 &entry->waited);
    if (logs)
      xg_fdr_argument(&scribe->script->out, entry->argument);
    scribe->script->kept_calls++;
  }
}

void xg_write_long_entries(xg_scribe *scribe, uint64_t time, const xg_waits *gap) {
  const uint64_t own = time - scribe->not_own - gap->of[XG_PREEMPTED] - gap->of[XG_IN_TRACER];
  size_t depth = scribe->depth;
  while (depth > scribe->written &&
         (int64_t)(own - scribe->frames[depth].own_start) < (int64_t)scribe->script->min_ticks)
    depth--;
  write_entries(scribe, depth);
}

void xg_write_thread_end(const xg_scribe *scribe, uint64_t time, const xg_waits *gap) {
  xg_waits untold = untold_waits(scribe, &scribe->waited);
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    untold.of[i] += gap->of[i];
  xg_fdr_waits(&scribe->script->out, &untold);
  xg_fdr_thread_end(&scribe->script->out, time);
}

void xg_list_frames(const xg_scribe *scribe, GArray *ids) {
  g_array_set_size(ids, 0);
  for (size_t depth = 1; depth <= scribe->written; depth++) {
    const xg_open_frame *frame = &scribe->frames[depth];
    g_array_append_vals(ids, &frame->id, !(frame->flags & (XG_FRAME_JUMPED | XG_FRAME_HIDDEN)));
  }
}

static void restate_stack(xg_scribe *scribe) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  xg_list_frames(scribe, ids);
  tell_waits(scribe, &scribe->waited);
  xg_fdr_set_time(&scribe->script->out, MAX(scribe->time, scribe->script->out.ticks));
  xg_fdr_stack(&scribe->script->out, (const uint32_t *)ids->data, ids->len);
  g_array_unref(ids);
}

static void judge_call(xg_scribe *scribe, const xg_open_frame *frame, int64_t duration) {
  xg_script *script = scribe->script;
  xg_traced *function = xg_traced_of(script->functions, frame->id);
  if (script->times_calls)
    xg_time_call(function, duration, xg_slow_ticks(script));
  if (frame->flags & XG_FRAME_WATCHED) {
    scribe->watched--;
    script->triggers += function->watched && duration > (int64_t)script->watch_ticks;
  }
}

typedef enum { RETURNED, JUMPED_AWAY, WENT_UNSEEN } ending;

/* Returns whether the log has the frame. */
static bool pop(xg_scribe *scribe, ending how, uint64_t time) {
  const xg_open_frame frame = scribe->frames[scribe->depth];
  const int64_t duration = (int64_t)(time - scribe->not_own - frame.own_start);
  const uint64_t blocked_after = how == JUMPED_AWAY ? scribe->gap.of[XG_BLOCKED] : 0;
  if (!(frame.flags & XG_FRAME_INHERITED))
    judge_call(scribe, &frame, duration + (int64_t)blocked_after);
  if (duration + (int64_t)blocked_after >= (int64_t)scribe->script->min_ticks)
    write_entries(scribe, scribe->depth);
  const bool in_log = scribe->written == scribe->depth && !(frame.flags & XG_FRAME_HIDDEN);
  scribe->depth--;
  scribe->written = MIN(scribe->written, scribe->depth);
  if (!in_log)
    scribe->waited.of[XG_IN_TRACER] += scribe->script->call_cost;
  else if (frame.flags & XG_FRAME_INHERITED)
    restate_stack(scribe);
  else if (how != WENT_UNSEEN && !(frame.flags & XG_FRAME_JUMPED))
    write_record(scribe, how == RETURNED ? XG_EXIT : XG_TAIL_EXIT, frame.id, time, &scribe->waited);
  scribe->needs_tick |= in_log && how == JUMPED_AWAY;
  return in_log;
}

static void end_chain(xg_scribe *scribe, ending how, uint64_t time) {
  for (bool more = true; more;) {
    more = scribe->frames[scribe->depth].flags & XG_FRAME_TARGET;
    how = pop(scribe, how, time) ? RETURNED : how;
  }
}

void xg_end_jump(xg_scribe *scribe) {
  if (scribe->jumping)
    end_chain(scribe, JUMPED_AWAY, scribe->time);
  scribe->jumping = false;
}

static void advance(xg_scribe *scribe, uint64_t time) {
  const xg_waits *gap = &scribe->gap;
  const uint64_t span = time - scribe->time, lost = gap->of[XG_PREEMPTED] + gap->of[XG_IN_TRACER];
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    scribe->waited.of[i] += gap->of[i];
  scribe->script->running += span - MIN(span, lost + gap->of[XG_BLOCKED]);
  scribe->not_own += lost;
  scribe->gap = (xg_waits){0};
  scribe->time = time;
}

static xg_open_frame *push(xg_scribe *scribe, uint32_t id, uint32_t place, uint32_t flags) {
  if (++scribe->depth == scribe->capacity) {
    scribe->capacity *= 2;
    scribe->frames = g_renew(xg_open_frame, scribe->frames, scribe->capacity);
    scribe->entries = g_renew(xg_entry, scribe->entries, scribe->capacity);
  }
  scribe->frames[scribe->depth] =
      (xg_open_frame){scribe->time - scribe->not_own, id, place, 0, 0, flags};
  scribe->entries[scribe->depth] = (xg_entry){scribe->time, scribe->argument, scribe->waited};
  return &scribe->frames[scribe->depth];
}

/* The depth of the frame at `place`, or 0. */
static size_t find_place(const xg_scribe *scribe, uint32_t place) {
  const bool has_foreign = scribe->foreign <= scribe->depth &&
                           (scribe->frames[scribe->foreign].flags & XG_FRAME_FOREIGN);
  for (size_t depth = scribe->depth; depth > 0; depth--) {
    if (scribe->frames[depth].place == place)
      return depth;
    if (!xg_is_beneath(scribe->frames[depth].place, place))
      continue;
    if (!has_foreign || depth < scribe->foreign)
      break;
    depth = scribe->foreign;
  }
  return 0;
}

/* So long a chain is a loop, which must not grow the stack. */
static void shorten_chain(xg_scribe *scribe) {
  const xg_open_frame top = scribe->frames[scribe->depth];
  if (top.chain == XG_LONGEST_CHAIN && pop(scribe, WENT_UNSEEN, scribe->time))
    write_record(scribe, XG_TAIL_EXIT, top.id, scribe->time, &scribe->waited);
}

static void take_entry(xg_scribe *scribe, const xg_raw_event *event, uint64_t time,
                       xg_traced *function) {
  xg_script *script = scribe->script;
  const uint32_t id = event->head >> 4, kind = event->head >> 1 & 7;
  const bool target =
      scribe->jumping && xg_is_target(script->functions, &scribe->frames[scribe->depth], event);
  if (!target)
    xg_end_jump(scribe);
  scribe->jumping = false;
  advance(scribe, time);
  for (size_t dead = target ? 0 : find_place(scribe, event->place); dead && scribe->depth >= dead;)
    end_chain(scribe, RETURNED, time);
  if (target)
    shorten_chain(scribe);
  xg_open_frame *caller = &scribe->frames[scribe->depth];
  const bool goes_on =
      kind == XG_PART_ENTRY && caller->id == id && !(caller->flags & XG_FRAME_PART);
  const bool foreign = !target && scribe->depth && !xg_is_beneath(caller->place, event->place);
  const bool hidden = goes_on || (script->max_depth && scribe->depth >= script->max_depth);
  const uint16_t chain = target ? caller->chain + 1 : 0;
  function->calls += !goes_on;
  script->calls++;
  scribe->not_own += script->call_cost;
  if (function->watched && !goes_on && !scribe->watched++)
    scribe->watched_since = script->delivered;
  xg_open_frame *frame = push(scribe, id, event->place,
                              (target ? XG_FRAME_TARGET : 0) | (hidden ? XG_FRAME_HIDDEN : 0) |
                                  (foreign ? XG_FRAME_FOREIGN : 0) |
                                  (function->watched && !goes_on ? XG_FRAME_WATCHED : 0) |
                                  (kind == XG_PART_ENTRY ? XG_FRAME_PART : 0) |
                                  (kind == XG_ENTER_WITH_ARGUMENT ? XG_FRAME_ARGUMENT : 0));
  frame->return_bits = (uint16_t)event->stamp;
  frame->chain = chain;
  scribe->foreign = foreign ? scribe->depth : scribe->foreign;
  if (!script->min_ticks)
    write_entries(scribe, scribe->depth);
}

static bool is_open(const xg_scribe *scribe, uint32_t id) {
  for (size_t depth = scribe->depth; depth > 0; depth--)
    if (scribe->frames[depth].id == id)
      return true;
  return false;
}

/* The log shows an exit without an entry, as after a switch of coroutines, unless we are the cause.
 */
static void take_orphan(xg_scribe *scribe, uint32_t id, const xg_traced *function) {
  const xg_script *script = scribe->script;
  if (xg_is_traced(function) && !script->generation && !script->min_ticks && !script->max_depth &&
      !is_open(scribe, id))
    write_record(scribe, XG_EXIT, id, scribe->time, &scribe->waited);
}

static void take_exit(xg_scribe *scribe, const xg_raw_event *event, uint64_t time,
                      const xg_traced *function) {
  xg_end_jump(scribe);
  advance(scribe, time);
  const size_t depth = find_place(scribe, event->place);
  if (!depth) {
    take_orphan(scribe, event->head >> 4, function);
    return;
  }
  /* Where nothing told when a frame was left, the log leaves it open for the analysis to mark. */
  const xg_open_frame *own = &scribe->frames[depth];
  while (scribe->depth > depth) {
    const xg_open_frame *top = &scribe->frames[scribe->depth];
    bool unexplained = top->id != own->id && !top->flags &&
                       !(own->flags & (XG_FRAME_HIDDEN | XG_FRAME_INHERITED)) &&
                       scribe->depth == depth + 1 &&
                       xg_is_traced(xg_traced_of(scribe->script->functions, top->id));
    end_chain(scribe, unexplained ? WENT_UNSEEN : RETURNED, time);
  }
  if ((event->head >> 1 & 7) == XG_TAIL_EXIT)
    scribe->jumping = true;
  else
    end_chain(scribe, RETURNED, time);
}

void xg_take_function_event(xg_scribe *scribe, const xg_raw_event *event, uint64_t time) {
  xg_traced *function = xg_traced_of(scribe->script->functions, event->head >> 4);
  const unsigned kind = event->head >> 1 & 7;
  if (!function || !(event->head >> 4))
    return;
  if (kind == XG_EXIT || kind == XG_TAIL_EXIT)
    take_exit(scribe, event, time, function);
  else
    take_entry(scribe, event, time, function);
}

static uint32_t distance(uint32_t place, uint32_t other) {
  return MIN(place - other, other - place);
}

void xg_take_unwinding(xg_scribe *scribe, uint32_t place, uint64_t time) {
  xg_end_jump(scribe);
  advance(scribe, time);
  size_t kept = scribe->depth, lowest = 0;
  const xg_open_frame *foreign = &scribe->frames[MIN(scribe->foreign, kept)];
  if (scribe->foreign <= kept && (foreign->flags & XG_FRAME_FOREIGN)) {
    /* Of two stacks, the place is on the nearer. */
    const bool leaves = distance(foreign[-1].place, place) < distance(foreign->place, place);
    *(leaves ? &kept : &lowest) = scribe->foreign - 1;
  }
  while (kept > lowest && !xg_is_beneath(scribe->frames[kept].place, place))
    kept--;
  while (scribe->depth > kept)
    end_chain(scribe, RETURNED, time);
}

void xg_inherit_frames(xg_scribe *scribe, const GArray *frames, uint64_t time) {
  scribe->depth = scribe->watched = 0;
  scribe->jumping = false;
  scribe->gap = (xg_waits){0};
  scribe->told = scribe->waited;
  scribe->time = time;
  for (guint i = 0; frames && i < frames->len; i++) {
    const xg_inherited *frame = &g_array_index(frames, xg_inherited, i);
    if (xg_is_traced(xg_traced_of(scribe->script->functions, frame->id)))
      push(scribe, frame->id, frame->place, XG_FRAME_INHERITED);
  }
  scribe->written = scribe->depth;
  restate_stack(scribe);
}
