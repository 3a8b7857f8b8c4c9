/* Makes one call of the parts that a compiler splits a coroutine into.
 *
 * A coroutine is known by the address of its frame. That frame may be gone when a part returns, so
 * the runtime cannot read whether the coroutine has ended. It has, when it last ran, once it is
 * destroyed, its awaiter goes on, or another takes its frame. */
#include "record/collect/lanes/lanes.h"

/* A coroutine that is not running has this much less than its last stack pointer, so that no event
 * fits its frame. */
enum { OFF_STACK = 1 << 30, LARGEST_PART = 1 << 20 };

static xg_coroutine *find(const xg_thread_log *thread, uint64_t frame) {
  GHashTable *coroutines = thread->position.lanes->coroutines;
  return coroutines ? g_hash_table_lookup(coroutines, GSIZE_TO_POINTER(frame)) : NULL;
}

static xg_traced *function_of(const xg_thread_log *thread, const xg_coroutine *coroutine) {
  return xg_traced_of(thread->collector->functions, coroutine->id);
}

static xg_coroutine *running(const xg_thread_log *thread) {
  const xg_activation *top = xg_top_activation(thread->position.stack);
  return top ? top->coroutine : NULL;
}

/* The frame of the top one's last call, which the fast path may have handled. NULL if there is no
 * room for one. */
static xg_open_frame *last_callee(const xg_thread_log *thread) {
  return thread->depth + 1 < thread->capacity ? &thread->frames[thread->depth + 1] : NULL;
}

static void forget_last_callee(const xg_thread_log *thread) {
  if (last_callee(thread))
    last_callee(thread)->id = 0;
}

static void deactivate(xg_coroutine *coroutine) {
  if (!coroutine->stack)
    return;
  xg_activation *own =
      &g_array_index(coroutine->stack->activations, xg_activation, coroutine->activation);
  own->coroutine = NULL;
  xg_log_of(coroutine->lane)->frames[coroutine->depth].sp = own->sp - OFF_STACK;
  if (coroutine->stack->host)
    coroutine->stack->host->position.is_unsure = true;
  coroutine->stack = NULL;
}

void xg_void_activations(xg_lane *stack, const xg_lane *lane) {
  for (guint i = 0; stack->activations && i < stack->activations->len; i++) {
    xg_coroutine *coroutine = g_array_index(stack->activations, xg_activation, i).coroutine;
    if (coroutine && (!lane || coroutine->lane == lane))
      deactivate(coroutine);
  }
}

/* Returns the spare lane that it had, or NULL. */
static xg_lane *pop_activation(xg_lane *stack) {
  const xg_activation top = *xg_top_activation(stack);
  if (top.coroutine)
    deactivate(top.coroutine);
  if (top.spare)
    top.spare->is_kept = false;
  g_array_set_size(stack->activations, stack->activations->len - 1);
  return top.spare;
}

void xg_drop_activations(xg_lane *stack) {
  while (xg_top_activation(stack)) {
    xg_lane *spare = pop_activation(stack);
    if (spare)
      xg_put_lane_away(spare);
  }
}

static void give_up_frame(xg_coroutine *coroutine) {
  if (coroutine->frame && !coroutine->is_done)
    g_hash_table_remove(coroutine->lane->lanes->coroutines, GSIZE_TO_POINTER(coroutine->frame));
  coroutine->is_done = true;
}

void xg_forget_coroutine(xg_coroutine *coroutine) {
  deactivate(coroutine);
  give_up_frame(coroutine);
  g_free(coroutine);
}

/* It ended when it last ran, unless it is `cancelled` now. */
static void finish(xg_thread_log *thread, xg_coroutine *coroutine, bool cancelled, uint64_t time) {
  xg_lane *lane = coroutine->lane;
  if (coroutine->stack || (lane->runner && lane->runner != thread)) {
    give_up_frame(coroutine);
    return;
  }
  if (!coroutine->id) {
    lane->is_kept = false;
    xg_forget_coroutine(coroutine);
  } else {
    xg_thread_log *log = xg_borrow_log(thread, lane, time);
    const uint64_t since = log->time;
    if (cancelled && time > since) {
      log->time = time;
      xg_add_suspension(log, since);
    }
    xg_end_frames(log, coroutine->depth - 1, log->time);
  }
  xg_put_lane_away(lane);
  xg_begin_buffer(thread);
}

static void give_frame(xg_thread_log *thread, xg_coroutine *coroutine, uint64_t frame,
                       uint64_t time) {
  xg_coroutine *earlier = find(thread, frame);
  if (earlier && earlier->id)
    function_of(thread, earlier)->ends_unseen |= !earlier->has_freed;
  if (earlier)
    finish(thread, earlier, false, time);
  coroutine->frame = frame;
  g_hash_table_insert(thread->position.lanes->coroutines, GSIZE_TO_POINTER(frame), coroutine);
}

/* It has a lane from now on, so that no later record can come before its entry. */
static xg_coroutine *create(xg_thread_log *thread, uint64_t time) {
  const xg_coroutine *creator = running(thread);
  xg_coroutine *coroutine = g_new(xg_coroutine, 1);
  *coroutine = (xg_coroutine){.lane = xg_take_lane(thread, XG_COROUTINE_LANE, time),
                              .began = time,
                              .created = time,
                              .creator = creator ? creator->frame : 0,
                              .creator_at = time - thread->not_own};
  coroutine->lane->is_kept = true;
  return coroutine;
}

void xg_handle_creation(xg_thread_log *thread, uint64_t frame, uint64_t time) {
  xg_coroutine *ramp = running(thread);
  give_frame(thread, ramp && !ramp->frame ? ramp : create(thread, time), frame, time);
}

static void claim_top_frame(xg_thread_log *log, xg_coroutine *coroutine, uint32_t id) {
  coroutine->id = id;
  coroutine->depth = log->depth;
  coroutine->lane->is_kept = false;
  log->frames[log->depth].flags |= XG_FRAME_COROUTINE;
  log->entries[log->depth].coroutine = coroutine;
}

static void open_call(xg_thread_log *log, xg_coroutine *coroutine, const xg_raw_event *entry) {
  xg_begin_buffer(log);
  xg_hold_records(log, coroutine);
  log->caller = (xg_caller){0};
  xg_handle_function_event(log, entry, log->time);
  claim_top_frame(log, coroutine, xg_head_id(entry->head));
  forget_last_callee(log);
}

/* One that began before tracing did gives no sample. */
static void inherit_call(xg_coroutine *coroutine, uint32_t id) {
  xg_thread_log *log = &coroutine->lane->log;
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  g_array_append_vals(frames, &(xg_inherited){id, 0}, 1);
  xg_begin_buffer(log);
  xg_inherit_frames(log, frames, log->time);
  g_array_unref(frames);
  claim_top_frame(log, coroutine, id);
}

/* `coroutine` may be NULL. The thread's top frame goes on if it has jumped here. */
static void activate(xg_thread_log *thread, xg_coroutine *coroutine, xg_activation part,
                     uint64_t time) {
  xg_use_lanes(thread);
  xg_lane *stack = thread->position.stack;
  xg_begin_buffer(thread);
  if (thread->frames[thread->depth].sp != part.sp)
    xg_end_jump(thread);
  if (!stack->activations)
    stack->activations = g_array_new(FALSE, FALSE, sizeof part);
  if (coroutine) {
    coroutine->stack = stack;
    coroutine->activation = stack->activations->len;
  }
  part.coroutine = coroutine;
  g_array_append_val(stack->activations, part);
  xg_enter_top_lane(thread, time);
  forget_last_callee(thread);
  /* A function that it has jumped to has the same stack pointer, and must lie above it. */
  if (coroutine && running(thread) && coroutine->id)
    thread->frames[coroutine->depth].sp = part.sp + part.is_jump;
}

/* The call of a ramp whose frame we have not learnt cannot be followed, so it stays open. */
static void abandon(xg_thread_log *thread, xg_coroutine *ramp) {
  function_of(thread, ramp)->lacks_creations = true;
  xg_write_entries(thread, thread->depth);
  xg_write_thread_end(thread, thread->time, &(xg_waits){0});
  xg_drop_frames(thread);
}

static void end_activation(xg_thread_log *thread, uint64_t time) {
  xg_enter_top_lane(thread, time);
  xg_coroutine *coroutine = running(thread);
  xg_pass_time(thread, time);
  size_t kept = thread->depth;
  while (kept && !xg_coroutine_at(thread, kept))
    kept--;
  xg_end_frames(thread, kept, time);
  const xg_open_frame *last =
      coroutine && coroutine->depth == thread->depth ? last_callee(thread) : NULL;
  const xg_traced *callee =
      last && last->id ? xg_traced_of(thread->collector->functions, last->id) : NULL;
  if (callee)
    coroutine->has_freed = callee->frees;
  pop_activation(thread->position.stack);
  const bool is_ramp = coroutine && coroutine->is_in_ramp;
  if (coroutine &&
      (coroutine->is_done || (coroutine->has_freed && coroutine->depth == thread->depth &&
                              (thread->frames[thread->depth].flags & XG_FRAME_WATCHED)))) {
    xg_end_frames(thread, coroutine->depth - 1, time);
    coroutine = NULL;
  } else if (coroutine && !coroutine->frame) {
    abandon(thread, g_steal_pointer(&coroutine));
  }
  thread->position.leaves_ramp = is_ramp && running(thread);
  xg_enter_top_lane(thread, time);
  thread->position.leaves_ramp = false;
  if (is_ramp && coroutine) {
    coroutine->is_in_ramp = false;
    coroutine->created = time;
    coroutine->creator_at = time - thread->not_own;
  }
}

/* A signal's stack may lie anywhere. */
void xg_end_activations(xg_thread_log *thread, uint32_t sp, uint64_t time) {
  for (const xg_activation *top;
       (top = xg_top_activation(thread->position.stack)) && sp - top->sp < LARGEST_PART;)
    end_activation(thread, time);
}

static void begin(xg_thread_log *thread, const xg_raw_event *entry, uint64_t time) {
  xg_coroutine *coroutine = create(thread, time);
  coroutine->is_in_ramp = true;
  activate(thread, coroutine, (xg_activation){.sp = entry->sp}, time);
  open_call(thread, coroutine, entry);
}

static void resume(xg_thread_log *thread, const xg_raw_event *entry, uint32_t id, uint64_t time) {
  const uint64_t frame = thread->position.told.frame;
  xg_coroutine *coroutine = find(thread, frame);
  const bool is_new = !coroutine || (coroutine->id && coroutine->id != id) ||
                      (coroutine->has_freed && function_of(thread, coroutine)->lacks_creations);
  if (is_new)
    give_frame(thread, coroutine = create(thread, time), frame, time);
  coroutine->created = is_new ? 0 : coroutine->created;
  if (is_new && thread->generation)
    inherit_call(coroutine, id);
  else if (!coroutine->id)
    open_call(&coroutine->lane->log, coroutine,
              &(xg_raw_event){.head = xg_function_head(id, XG_RAW_ENTRY)});
  xg_thread_log *log = xg_borrow_log(thread, coroutine->lane, time);
  deactivate(coroutine);
  xg_end_frames(log, coroutine->depth, log->time);
  coroutine->has_freed = coroutine->is_in_ramp = false;
  if (log->held_from && coroutine->depth == 1)
    xg_place_beneath(thread, coroutine, xg_find_awaiter(thread, coroutine, time), time);
  activate(thread, coroutine, (xg_activation){.sp = entry->sp}, time);
}

/* One that has ended within its ramp was awaited by the creator that destroys it. */
static void destroy(xg_thread_log *thread, uint64_t time) {
  const xg_addresses *told = &thread->position.told;
  xg_coroutine *coroutine = find(thread, told->frame), *destroyer = running(thread);
  if (!coroutine)
    return;
  if (told->is_done && coroutine->id && !coroutine->lane->runner && !coroutine->stack &&
      coroutine->lane->log.held_from && coroutine->lane->log.depth == 1 && destroyer &&
      destroyer->frame == coroutine->creator && destroyer->depth == thread->depth)
    xg_place_beneath(thread, coroutine, destroyer, time);
  finish(thread, coroutine, !told->is_done, time);
}

/* After a jump, the return address is that of an earlier call. */
static bool is_called_directly(xg_thread_log *thread, const xg_raw_event *entry, uint32_t id) {
  xg_position *position = &thread->position;
  const xg_functions *functions = thread->collector->functions;
  const uint64_t address = position->told.return_address;
  if (address == position->resumes_from || position->jumped_sp == entry->sp)
    return false;
  const xg_x86_instruction call =
      xg_x86_decode(xg_code_at(functions, address - XG_X86_BRANCH_BYTES));
  const bool is_direct = call.kind == XG_X86_CALL && call.target;
  position->resumes_from = is_direct ? position->resumes_from : address;
  return is_direct && xg_function_at(functions, call.target) == id;
}

/* gcc's other two parts call the one that resumes, and only they do so directly. True if this is
 * such a call. */
static bool handle_call_of_actor(xg_thread_log *thread, const xg_raw_event *entry, uint32_t id,
                                 uint64_t time) {
  xg_position *position = &thread->position;
  const xg_left_part destroyer = position->destroyer;
  const bool is_direct = is_called_directly(thread, entry, id);
  position->destroyer.frame = 0;
  if (destroyer.frame == position->told.frame &&
      (!is_direct || xg_is_outer(destroyer.sp, entry->sp)))
    return true;
  if (!is_direct)
    return false;
  begin(thread, &(xg_raw_event){entry->stamp, xg_function_head(id, XG_RAW_ENTRY), {entry->sp}},
        time);
  give_frame(thread, running(thread), position->told.frame, time);
  return true;
}

static void enter_part(xg_thread_log *thread, const xg_raw_event *entry, const xg_traced *part,
                       uint64_t time) {
  xg_position *position = &thread->position;
  if (part->part == XG_RAMP) {
    begin(thread, entry, time);
  } else if (!position->told.frame) { /* a copy of the part, which may take other arguments */
    return;
  } else if (part->part == XG_DESTROYS || position->told.is_done) {
    position->destroyer =
        (xg_left_part){part->part == XG_DESTROYS ? position->told.frame : 0, 0, entry->sp};
    destroy(thread, time);
  } else if (part->part != XG_ACTS || !handle_call_of_actor(thread, entry, part->coroutine, time)) {
    resume(thread, entry, part->coroutine, time);
  }
}

/* False if the part has a frame like any function's, since it was running when tracing began. */
static bool leave_part(xg_thread_log *thread, const xg_raw_event *exit, const xg_traced *part,
                       uint64_t time) {
  xg_position *position = &thread->position;
  const xg_activation *top = xg_top_activation(position->stack);
  const bool jumps = xg_head_is(exit->head, XG_RAW_TAIL_EXIT);
  if (part->part == XG_DESTROYS && !jumps)
    position->destroyer.frame = 0;
  if (!top || top->sp != exit->sp) {
    const xg_open_frame *frame = &thread->frames[thread->depth];
    return frame->sp != exit->sp || !(frame->flags & XG_FRAME_INHERITED);
  }
  const uint64_t frame = top->coroutine ? top->coroutine->frame : 0;
  if (jumps && top->coroutine && part->part == XG_RAMP && (!frame || part->jumps_to_actor))
    return true;
  end_activation(thread, time);
  position->jumper = (xg_left_part){jumps ? frame : 0, xg_head_id(exit->head), exit->sp};
  return true;
}

/* A function that a part has jumped to runs for the coroutine. */
static void follow_jump(xg_thread_log *thread, xg_left_part jumper, const xg_raw_event *entry,
                        uint64_t time) {
  if (entry->sp != jumper.sp || xg_functions_jump(thread->collector->functions, jumper.id,
                                                  xg_head_id(entry->head)) == XG_NO_JUMP)
    return;
  xg_coroutine *coroutine = find(thread, jumper.frame);
  const bool is_free = coroutine && coroutine->id && !coroutine->stack &&
                       xg_log_of(coroutine->lane)->depth == coroutine->depth;
  activate(thread, is_free ? coroutine : NULL, (xg_activation){.sp = entry->sp, .is_jump = true},
           time);
  thread->caller = (xg_caller){.followed = thread->caller.followed};
}

static bool goes_on_jumping(const xg_thread_log *thread, const xg_raw_event *entry) {
  return thread->jumping && xg_chain_next(thread->collector->functions,
                                          &thread->frames[thread->depth], entry) != XG_CHAIN_ENDS;
}

/* The running coroutine makes a call, so any that it has awaited has ended. */
static void end_awaited(xg_thread_log *thread) {
  xg_coroutine *coroutine = running(thread);
  if (!coroutine)
    return;
  if (thread->depth > coroutine->depth && xg_coroutine_at(thread, coroutine->depth + 1)) {
    xg_end_jump(thread);
    xg_end_frames(thread, coroutine->depth, thread->time);
  }
}

bool xg_handle_coroutine_event(xg_thread_log *thread, const xg_raw_event *event,
                               const xg_traced *function, uint64_t time) {
  xg_position *position = &thread->position;
  const xg_left_part jumper = position->jumper;
  position->jumper.frame = 0;
  if (position->stack)
    xg_enter_top_lane(thread, time);
  if (xg_head_is_exit(event->head)) {
    xg_end_activations(thread, event->sp - 1, time);
    return function->part && leave_part(thread, event, function, time);
  }
  xg_coroutine *ramp = running(thread);
  if (function->part == XG_ACTS && ramp && ramp->is_in_ramp && ramp->id == function->coroutine &&
      position->told.frame && !position->told.is_done &&
      (!ramp->frame || (ramp->frame == position->told.frame && ramp->depth == thread->depth))) {
    position->destroyer.frame = 0;
    if (!ramp->frame)
      give_frame(thread, ramp, position->told.frame, time);
    return true;
  }
  if (!position->on_signal_stack && (function->part || !goes_on_jumping(thread, event)))
    xg_end_activations(thread, event->sp, time);
  if (jumper.frame && !function->part)
    follow_jump(thread, jumper, event, time);
  if (!function->part || function->part == XG_RAMP)
    end_awaited(thread);
  if (function->part)
    enter_part(thread, event, function, time);
  return function->part;
}

void xg_follow_coroutine_jump(xg_thread_log *thread, const xg_raw_event *event, uint64_t time) {
  const xg_activation *top = xg_top_activation(thread->position.stack);
  if (!top || !top->is_jump || top->sp != event->sp)
    return;
  if (xg_head_is(event->head, XG_RAW_EXIT))
    end_activation(thread, time);
  else if (thread->depth) /* so that the fast path leaves its exit alone */
    thread->frames[thread->depth].flags |= XG_FRAME_SWITCHES;
}

void xg_note_freeing(xg_thread_log *thread) {
  const uint64_t jumper = thread->position.jumper.frame;
  xg_coroutine *coroutine = jumper ? find(thread, jumper) : running(thread);
  if (coroutine)
    coroutine->has_freed = true;
  forget_last_callee(thread);
}
