/* Finds which stack a stack pointer is on. Nothing tells where a fiber's stack begins or ends, so
 * that follows from the calls that are open on each, and from what a new call returns to. */
#include "record/collect/lanes/lanes.h"

/* How far beneath its top frame a stack may go on through code that has no events. A thread usually
 * has 8 MiB, and nothing is mapped near the main stack. */
enum {
  FIBER_REACH = 16 << 10,
  FIBER_CALL_REACH = 64 << 10,
  COUNTED_FIBER_REACH = 8 << 20,
  THREAD_REACH = (8 << 20) - (64 << 10),
  MAIN_REACH = 120 << 20,
  THREAD_START_BYTES = 64 << 10,
};

enum { MOST_ENDED_FIBERS = 32 }; /* that are looked past */

typedef enum {
  AFTER_CALL = 1,
  FROM_SIGNAL,
  FROM_FIBER, /* whoever made the stack has put it there, or it is where fibers are started */
} return_kind;

static bool follows_call(const xg_functions *functions, uint64_t address) {
  enum { SHORTEST = 2, LONGEST = 7 };
  for (unsigned size = SHORTEST; size <= LONGEST; size++) {
    const xg_x86_instruction before = xg_x86_decode(xg_code_at(functions, address - size));
    if (before.kind == XG_X86_CALL && before.size == size)
      return true;
  }
  return false;
}

/* The process may be gone by now, so its files are asked first. */
static return_kind judge_return(const xg_collector *collector, uint64_t address) {
  const xg_x86_code code = xg_code_at(collector->functions, address);
  if (code.size ? xg_x86_returns_from_signal(code)
                : address && collector->returns_from_signal &&
                      collector->returns_from_signal(collector->context, address))
    return FROM_SIGNAL;
  return !address || (code.size && !follows_call(collector->functions, address)) ? FROM_FIBER
                                                                                 : AFTER_CALL;
}

static void remember_return(xg_lanes *lanes, uint64_t address, return_kind kind) {
  if (!lanes->returns)
    lanes->returns = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(lanes->returns, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(kind));
}

static return_kind kind_of_return(const xg_thread_log *thread, uint64_t address) {
  xg_lanes *lanes = thread->position.lanes;
  return_kind kind =
      lanes->returns
          ? GPOINTER_TO_UINT(g_hash_table_lookup(lanes->returns, GSIZE_TO_POINTER(address)))
          : 0;
  if (!kind)
    remember_return(lanes, address, kind = judge_return(thread->collector, address));
  return kind;
}

typedef struct {
  xg_sighting seen;
  uint64_t return_address;
  return_kind returns; /* 0 unless it is an entry, and that is known */
  uint32_t caller;
  bool caller_is_timed; /* each of its calls has a frame */
} evidence;

static evidence gather(const xg_thread_log *thread, xg_sighting seen) {
  const xg_addresses *told = &thread->position.told;
  evidence found = {.seen = seen};
  if (seen.kind != XG_AT_ENTRY || !(told->has_return_address || thread->caller.return_address))
    return found;
  found.return_address =
      told->has_return_address ? told->return_address : thread->caller.return_address;
  found.returns = kind_of_return(thread, found.return_address);
  const uint32_t caller = xg_caller_at(thread->collector->functions, found.return_address);
  const xg_traced *function = xg_traced_of(thread->collector->functions, caller);
  found.caller = function && !function->unchosen ? caller : 0;
  found.caller_is_timed = found.caller && !xg_has_untimed_calls(function) && !function->part;
  return found;
}

/* The part of a stack that has open calls. */
typedef struct {
  const xg_thread_log *log; /* that has the innermost of them */
  uint64_t top, base;
  bool is_home, is_empty;
} extent;

static bool has_foreign_frames(const xg_thread_log *log) {
  return log->foreign <= log->depth && (log->frames[log->foreign].flags & XG_FRAME_FOREIGN);
}

/* `stack` is NULL for the thread's own, while it has no other. */
static extent extent_of(const xg_thread_log *thread, xg_lane *stack) {
  const bool is_home = stack == thread->position.home;
  const uint64_t near = is_home ? thread->position.home_sp : stack->base;
  const xg_thread_log *log = stack ? xg_log_of(stack) : thread;
  const size_t depth = has_foreign_frames(log) ? log->foreign - 1 : log->depth;
  extent found = {log, near, near, is_home, !depth};
  if (depth) {
    found.top = xg_widen(log->frames[depth].sp, near);
    found.base = xg_widen(log->frames[1].sp, near);
  }
  const xg_activation *part = xg_top_activation(stack);
  if (part) {
    xg_lane *lane = part->coroutine ? part->coroutine->lane : part->spare;
    found.log = lane ? xg_log_of(lane) : log;
    const uint32_t deeper = part->sp - found.log->frames[found.log->depth].sp;
    found.top = xg_widen(part->sp, near) - (found.log->depth && deeper < THREAD_REACH ? deeper : 0);
    found.is_empty = false;
  }
  return found;
}

/* Whether the event is the frame's exit, or a call that the frame makes. */
static bool is_of_frame(const xg_open_frame *frame, uint64_t sp, const evidence *found) {
  if (found->seen.kind == XG_AT_EXIT)
    return sp == found->seen.sp;
  return found->caller && frame->id == found->caller && sp - found->seen.sp - 1 < INT32_MAX;
}

static bool surely_holds(extent stack, const evidence *found) {
  const xg_thread_log *log = stack.log;
  const xg_open_frame *top = &log->frames[log->depth];
  if (!log->depth)
    return false;
  if (is_of_frame(top, xg_widen(top->sp, stack.top), found))
    return true;
  const xg_open_frame *beneath = top - MIN(xg_chain_frames(top), log->depth);
  return log->jumping && beneath != log->frames &&
         is_of_frame(beneath, xg_widen(beneath->sp, stack.top), found);
}

static uint64_t reach_of(const xg_thread_log *thread, extent stack, const evidence *found) {
  const bool is_counted = found->caller && !found->caller_is_timed;
  if (stack.is_home) {
    const uint64_t used = stack.base - stack.top;
    if (thread->head.tid == thread->head.pid ||
        (is_counted && !xg_uses_lanes(&thread->position) && !thread->generation))
      return MAIN_REACH;
    return used < THREAD_REACH ? THREAD_REACH - used : MAIN_REACH;
  }
  if (stack.is_empty || found->caller_is_timed)
    return XG_NEAR_BYTES;
  if (thread->generation || found->seen.kind == XG_AT_SAMPLE) /* there may be unknown stacks */
    return FIBER_REACH;
  return is_counted || found->seen.kind != XG_AT_ENTRY ? COUNTED_FIBER_REACH : FIBER_REACH;
}

/* How far above its outermost frame. A fiber's stack may lie right above a thread's. */
static uint64_t headroom_of(const xg_thread_log *thread, extent stack, const evidence *found) {
  if (!stack.is_home)
    return XG_NEAR_BYTES;
  if (thread->head.tid == thread->head.pid)
    return MAIN_REACH;
  const bool may_have_left = stack.is_empty || stack.log->jumping || thread->generation ||
                             found->seen.kind == XG_AT_LANDING || found->caller;
  return may_have_left ? THREAD_START_BYTES : XG_NEAR_BYTES;
}

static bool may_hold(const xg_thread_log *thread, extent stack, const evidence *found) {
  return found->seen.sp + reach_of(thread, stack, found) >= stack.top &&
         found->seen.sp <= stack.base + headroom_of(thread, stack, found);
}

/* Stacks do not overlap, so only this fiber can have the address, unless one lies in a frame. */
static GTreeNode *fiber_above(const xg_thread_log *thread, uint64_t sp) {
  GTree *fibers = thread->position.lanes->fibers;
  return fibers ? g_tree_lower_bound(fibers, GSIZE_TO_POINTER(sp - MIN(sp, XG_NEAR_BYTES))) : NULL;
}

/* A fiber that has ended unseen stays known, and a later stack may take in its place. So this goes
 * on past those that have stopped where no fiber has ever gone on. NULL if none surely holds. */
static xg_lane *search_above(const xg_thread_log *thread, GTreeNode *node, const evidence *found,
                             xg_lane **first_alive) {
  for (unsigned i = 0; node && i < MOST_ENDED_FIBERS; node = g_tree_node_next(node), i++) {
    xg_lane *fiber = g_tree_node_value(node);
    if (surely_holds(extent_of(thread, fiber), found))
      return fiber;
    if (fiber->host || xg_may_be_resumed(fiber)) {
      *first_alive = fiber;
      break;
    }
  }
  return NULL;
}

/* False if it is none that is known. */
static bool find_known(const xg_thread_log *thread, const evidence *found, xg_lane **stack) {
  const xg_position *position = &thread->position;
  const bool is_exit = found->seen.kind == XG_AT_EXIT;
  *stack = position->stack;
  if (is_exit && *stack != position->home && surely_holds(extent_of(thread, *stack), found))
    return true;
  GTreeNode *nearest = fiber_above(thread, found->seen.sp);
  xg_lane *fiber = nearest ? g_tree_node_value(nearest) : NULL, *const home = position->home;
  const extent of_home = extent_of(thread, home),
               of_fiber = fiber ? extent_of(thread, fiber) : of_home;
  const bool in_fiber = fiber && may_hold(thread, of_fiber, found);
  *stack = fiber;
  if (fiber && surely_holds(of_fiber, found) && (in_fiber || !thread->generation))
    return true;
  *stack = home;
  if (surely_holds(of_home, found) && (!in_fiber || may_hold(thread, of_home, found)))
    return true;
  const bool may_have_ended = fiber && !fiber->host && !xg_may_be_resumed(fiber);
  xg_lane *alive = NULL;
  *stack = fiber ? search_above(thread, g_tree_node_next(nearest), found, &alive) : NULL;
  if (*stack && (is_exit || (!thread->generation &&
                             (!in_fiber || (may_have_ended && found->caller_is_timed)))))
    return true;
  alive = *stack ? *stack : alive;
  if (in_fiber && may_have_ended && alive && alive == position->stack &&
      found->seen.sp + FIBER_REACH >= extent_of(thread, alive).top)
    fiber = alive;
  /* A stack in one of the thread's own frames is small. */
  const bool in_home = may_hold(thread, of_home, found);
  *stack = in_fiber && (!in_home || found->seen.sp + FIBER_REACH >= of_fiber.top) ? fiber : home;
  return in_fiber || in_home;
}

static uint64_t place_of(const xg_thread_log *log) {
  const xg_open_frame *top = &log->frames[log->depth], *caller = top - (log->depth > 0);
  return xg_pair(top->id, top->return_bits) ^ xg_hash(xg_pair(caller->id, caller->return_bits))
                                                  << 16;
}

bool xg_may_be_resumed(const xg_lane *fiber) {
  return xg_index_find(&fiber->lanes->resumed_at, place_of(&fiber->log));
}

/* Counting the functions around a switch would hide it. */
static void switch_to(xg_thread_log *thread, xg_lane *stack, xg_sighting seen, uint64_t time) {
  if (stack == thread->position.stack)
    return;
  if (thread->depth && seen.kind != XG_AT_SAMPLE)
    xg_traced_of(thread->collector->functions, thread->frames[thread->depth].id)->switches = true;
  /* A function that has jumped to the switch has done so at once. */
  const bool has_jumped =
      thread->jumping && (thread->frames[thread->depth].flags & XG_FRAME_SWITCHES);
  xg_enter_stack(thread, stack,
                 has_jumped && !thread->slow_path_began ? MIN(time, xg_last_heard_of(thread))
                                                        : time);
  xg_index_find_or_add(&stack->lanes->resumed_at, place_of(thread), true);
}

/* A fiber seldom returns from its outermost function. If its stack is used again, it ended when it
 * last ran. */
xg_lane *xg_take_stack(xg_thread_log *thread, uint64_t sp, uint64_t time) {
  GTreeNode *nearest = fiber_above(thread, sp);
  xg_lane *fiber = nearest ? g_tree_node_value(nearest) : NULL;
  if (!fiber || fiber->base > sp + XG_NEAR_BYTES) {
    fiber = xg_take_lane(thread, XG_FIBER_LANE, time);
    g_tree_insert(fiber->lanes->fibers, GSIZE_TO_POINTER(fiber->base = sp), fiber);
    return fiber;
  }
  fiber->is_kept = true;
  xg_thread_log *log = xg_borrow_log(thread, fiber, time);
  xg_end_frames(log, 0, log->time);
  xg_drop_activations(fiber);
  fiber->is_kept = false;
  xg_begin_buffer(thread);
  return fiber;
}

static void begin_fiber(xg_thread_log *thread, const evidence *found, uint64_t time) {
  if (found->returns == AFTER_CALL && !found->caller && !thread->generation)
    remember_return(thread->position.lanes, found->return_address, FROM_FIBER);
  if (found->returns == FROM_FIBER)
    found->seen.function->switches = true;
  xg_lane *fiber = xg_take_stack(thread, found->seen.sp, time);
  const xg_lane *before = thread->position.stack;
  switch_to(thread, fiber, found->seen, time);
  if (fiber == before)
    xg_enter_top_lane(thread, time);
}

static bool is_near_top(const xg_thread_log *thread, xg_sighting seen) {
  const extent stack = extent_of(thread, thread->position.stack);
  const uint64_t top =
      has_foreign_frames(thread) ? xg_widen(thread->frames[thread->depth].sp, seen.sp) : stack.top;
  if (seen.kind == XG_AT_ENTRY && !thread->jumping)
    return !stack.is_empty && top - seen.sp - 1 < XG_NEAR_BYTES;
  return !stack.is_empty && top - seen.sp < XG_NEAR_BYTES;
}

/* A thread has a stack of its own before any fiber, and knows of all fibers if it was traced from
 * its start. So without one it can only have moved by a call. */
static bool must_be_home(const xg_thread_log *thread, const evidence *found) {
  if (xg_uses_lanes(&thread->position) && thread->position.lanes->made[XG_FIBER_LANE])
    return false;
  const bool is_empty = extent_of(thread, thread->position.home).is_empty;
  return found->returns != FROM_FIBER &&
         (is_empty || (found->seen.kind != XG_AT_ENTRY && !thread->generation));
}

/* One that lay in a frame may be out of use, and a part of the thread's own stack again. */
static bool is_on_signal_stack(const xg_thread_log *thread, const evidence *found) {
  const xg_address_range stack = thread->position.signal_stack;
  return found->seen.sp >= stack.start && found->seen.sp < stack.end &&
         found->returns != FROM_FIBER &&
         !may_hold(thread, extent_of(thread, thread->position.home), found);
}

void xg_expect_lanes(xg_thread_log *thread, const xg_raw_event *event) {
  const xg_position *position = &thread->position;
  const bool is_exit = xg_head_is_exit(event->head);
  if ((!is_exit && !xg_head_is(event->head, XG_RAW_ENTRY)) || !position->near_sp ||
      !xg_is_heeded(thread) || has_foreign_frames(thread))
    return;
  const xg_traced *function = xg_traced_of(thread->collector->functions, xg_head_id(event->head));
  const evidence found = {.seen = {xg_whole_sp(position, event->sp), XG_AT_SAMPLE, NULL}};
  const extent home = extent_of(thread, position->home);
  const bool lacks_entry = is_exit && function && !function->was_counted && !function->library &&
                           !thread->generation && found.seen.sp + XG_NEAR_BYTES < home.top;
  if (position->told.frame || lacks_entry ||
      !(may_hold(thread, home, &found) || is_on_signal_stack(thread, &found)))
    xg_use_lanes(thread);
}

/* As swapcontext does, into the function of a new fiber. */
static bool returns_elsewhere(const xg_thread_log *thread, const evidence *found) {
  if (found->seen.kind != XG_AT_EXIT || !thread->depth || found->seen.function->part ||
      found->seen.function !=
          xg_traced_of(thread->collector->functions, thread->frames[thread->depth].id))
    return false;
  xg_lane *stack;
  if (!find_known(thread, found, &stack))
    return true;
  const extent known = extent_of(thread, stack);
  for (size_t depth = known.log->depth; depth > 0; depth--)
    if (known.log->frames[depth].sp == (uint32_t)found->seen.sp)
      return false;
  return stack != thread->position.stack || found->seen.function->library ||
         found->seen.function->switches;
}

void xg_find_stack(xg_thread_log *thread, xg_sighting seen, uint64_t time) {
  xg_position *position = &thread->position;
  if (xg_uses_lanes(position))
    xg_use_lanes(thread);
  const bool starts_fiber = position->starts_fiber && seen.kind == XG_AT_ENTRY &&
                            seen.sp - position->near_sp <= sizeof seen.sp;
  position->starts_fiber = false;
  if (!starts_fiber && is_near_top(thread, seen))
    return;
  evidence found = gather(thread, seen);
  found.returns = starts_fiber ? FROM_FIBER : found.returns;
  if (is_on_signal_stack(thread, &found)) {
    position->on_signal_stack = seen.kind == XG_AT_ENTRY;
    return;
  }
  if ((position->starts_fiber = returns_elsewhere(thread, &found)))
    return;
  xg_lane *stack = position->home;
  const bool is_known = found.returns != FROM_FIBER && find_known(thread, &found, &stack);
  if (found.returns == FROM_SIGNAL && !is_known) {
    position->on_signal_stack = seen.function->must_be_timed = true;
  } else if (is_known) {
    switch_to(thread, stack, seen, time);
  } else if (!must_be_home(thread, &found) &&
             (found.returns == FROM_FIBER || !has_foreign_frames(thread))) {
    begin_fiber(thread, &found, time);
  }
  if (position->stack == position->home && extent_of(thread, position->home).is_empty)
    position->home_sp = seen.sp;
}

void xg_follow_sample(xg_thread_log *thread, uint64_t sp, uint64_t time) {
  const evidence found = {.seen = {sp, XG_AT_SAMPLE, NULL}};
  xg_lane *stack;
  if (!thread->position.home || has_foreign_frames(thread) || is_near_top(thread, found.seen) ||
      !find_known(thread, &found, &stack) || stack == thread->position.stack)
    return;
  switch_to(thread, stack, found.seen, time);
  thread->position.is_unsure = true;
}

bool xg_is_on_other_stack(const xg_thread_log *thread, const xg_sampled_stack *stack,
                          const xg_place *place) {
  const uint64_t sp = stack->head.registers[XG_RSP];
  const evidence found = {.seen = {sp, XG_AT_SAMPLE, NULL}};
  xg_lane *holder;
  if (!thread->position.home || !thread->depth || !sp || has_foreign_frames(thread))
    return false;
  if (find_known(thread, &found, &holder))
    return holder != thread->position.stack;
  return !place->function && extent_of(thread, thread->position.stack).top - sp > FIBER_CALL_REACH;
}
