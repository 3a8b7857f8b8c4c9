/* Keeps a process's lanes, and switches a thread from one to another. */
#include "record/collect/lanes/lanes.h"

#include "profile/threads.h"

enum { FIRST_FRAMES = 4 };

/* `from` must not use what it has given, nor free it. */
static void move_stack(xg_thread_log *to, xg_thread_log *from) {
  xg_park_buffer(from);
#define MOVE(field) (to->field = from->field)
  MOVE(lane_id), MOVE(serial), MOVE(sequence), MOVE(head.order), MOVE(head.ticks);
  MOVE(parked), MOVE(parked_stack), MOVE(held_from), MOVE(written_time), MOVE(needs_tick);
  MOVE(frames), MOVE(entries), MOVE(depth), MOVE(capacity), MOVE(written), MOVE(foreign);
  MOVE(blocks), MOVE(watched), MOVE(watched_since), MOVE(jumping), MOVE(calls);
  MOVE(not_own), MOVE(waited), MOVE(told), MOVE(woke_at), MOVE(gaps.details);
#undef MOVE
}

static void free_lane(void *item) {
  xg_lane *lane = item;
  if (!lane->runner)
    xg_clear_log(&lane->log);
  g_clear_pointer(&lane->activations, g_array_unref);
  g_free(lane);
}

static void free_lanes(void *item) {
  xg_lanes *lanes = item;
  if (lanes->all) {
    xg_drop_lanes(lanes);
    g_ptr_array_unref(lanes->all);
    for (size_t kind = 0; kind < XG_LANE_KINDS; kind++)
      g_ptr_array_unref(lanes->spare[kind]);
    g_ptr_array_unref(lanes->unflushed);
    g_tree_unref(lanes->fibers);
    g_hash_table_unref(lanes->coroutines);
  }
  g_clear_pointer(&lanes->returns, g_hash_table_unref);
  xg_index_clear(&lanes->resumed_at);
  g_free(lanes);
}

void xg_join_lanes(xg_thread_log *thread) {
  xg_collector *collector = thread->collector;
  void *const key = GUINT_TO_POINTER(thread->head.pid);
  if (!collector->lanes)
    collector->lanes = g_hash_table_new_full(NULL, NULL, NULL, free_lanes);
  xg_lanes *lanes = g_hash_table_lookup(collector->lanes, key);
  if (!lanes)
    g_hash_table_insert(collector->lanes, key, lanes = g_new0(xg_lanes, 1));
  lanes->threads++;
  lanes->unended_threads++;
  thread->position.lanes = lanes;
}

void xg_leave_lanes(xg_thread_log *thread) {
  xg_position *position = &thread->position;
  xg_lane *home = position->home;
  if (home) {
    xg_go_home(thread);
    g_ptr_array_remove_fast(position->lanes->unflushed, home);
    g_ptr_array_remove_fast(position->lanes->all, home);
  }
  position->lanes->unended_threads -= !position->has_ended;
  if (--position->lanes->threads == 0)
    g_hash_table_remove(thread->collector->lanes, GUINT_TO_POINTER(thread->head.pid));
}

static int compare_addresses(const void *a, const void *b) {
  return XG_COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static xg_lane *add_lane(const xg_thread_log *thread) {
  xg_lane *lane = g_new0(xg_lane, 1);
  lane->lanes = thread->position.lanes;
  lane->log.collector = thread->collector;
  lane->log.head.pid = thread->head.pid;
  lane->log.position.lanes = lane->lanes;
  g_ptr_array_add(lane->lanes->all, lane);
  return lane;
}

void xg_use_lanes(xg_thread_log *thread) {
  xg_position *position = &thread->position;
  xg_lanes *lanes = position->lanes;
  if (!lanes->all) {
    lanes->generation = thread->collector->generation;
    lanes->all = g_ptr_array_new_with_free_func(free_lane);
    for (size_t kind = 0; kind < XG_LANE_KINDS; kind++)
      lanes->spare[kind] = g_ptr_array_new();
    lanes->unflushed = g_ptr_array_new();
    lanes->fibers = g_tree_new(compare_addresses);
    lanes->coroutines = g_hash_table_new(NULL, NULL);
    thread->collector->lane_users++;
  }
  if (position->home)
    return;
  xg_lane *home = position->home = position->stack = position->lane = add_lane(thread);
  home->log.head.tid = thread->head.tid;
  home->runner = home->host = thread;
  home->is_home = true;
}

xg_lane *xg_take_lane(xg_thread_log *thread, xg_lane_kind kind, uint64_t time) {
  xg_use_lanes(thread);
  GPtrArray *spare = thread->position.lanes->spare[kind];
  xg_lane *lane = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : add_lane(thread);
  if (!lane->is_spare) {
    xg_begin_log(&lane->log, thread->collector, lane->log.head, FIRST_FRAMES);
    lane->kind = kind;
    lane->log.lane_id =
        (kind == XG_FIBER_LANE ? XG_FIRST_FIBER : XG_FIRST_COROUTINE) + ++lane->lanes->made[kind];
  }
  lane->is_spare = false;
  lane->log.generation = thread->generation;
  lane->log.time = time;
  lane->log.written_time =
      lane->log.parked.bytes ? lane->log.written_time : MAX(time, lane->log.written_time);
  return lane;
}

void xg_put_lane_away(xg_lane *lane) {
  xg_thread_log *log = &lane->log;
  if (lane->runner || lane->is_spare)
    return;
  log->held_from = log->depth ? log->held_from : 0;
  xg_park_buffer(log);
  if (log->parked.size > XG_BUFFER_BYTES)
    xg_thread_log_flush(log);
  if (log->parked.bytes && !lane->is_unflushed) {
    lane->is_unflushed = true;
    g_ptr_array_add(lane->lanes->unflushed, lane);
  }
  if (log->depth || lane->host || lane->is_home || lane->is_kept || xg_top_activation(lane))
    return;
  if (lane->base)
    g_tree_remove(lane->lanes->fibers, GSIZE_TO_POINTER(lane->base));
  lane->base = 0;
  lane->is_spare = true;
  g_ptr_array_add(lane->lanes->spare[lane->kind], lane);
}

static void exchange(xg_thread_log *thread, xg_lane *lane) {
  xg_lane *old = thread->position.lane;
  move_stack(&old->log, thread);
  old->log.time = thread->time;
  old->log.generation = thread->generation;
  old->runner = NULL;
  move_stack(thread, &lane->log);
  lane->runner = thread;
  thread->position.lane = lane;
  xg_put_lane_away(old);
}

void xg_go_home(xg_thread_log *thread) {
  xg_position *position = &thread->position;
  xg_lane *stack = position->stack;
  if (!stack)
    return;
  if (position->lane != position->home)
    exchange(thread, position->home);
  xg_drop_activations(position->home);
  stack->host = NULL;
  (position->stack = position->home)->host = thread;
  xg_put_lane_away(stack);
}

/* A short one costs no bytes until the lane's next record. */
void xg_add_suspension(xg_thread_log *log, uint64_t since) {
  const uint64_t length = log->time - MIN(log->time, since);
  if (!log->depth || !length)
    return;
  log->waited.of[XG_SUSPENDED] += length;
  log->woke_at = log->time - log->not_own;
  /* The time of a ramp may yet become that of a callee. */
  if ((int64_t)length > xg_slow_ticks(log->collector) && !log->position.leaves_ramp)
    xg_add_detail(log, (xg_detail){.kind = XG_SUSPENDED, .start = since, .length = length});
}

/* A function that has jumped may have jumped to the switch, so it is not ended. */
static void switch_lane(xg_thread_log *thread, xg_lane *lane, uint64_t time) {
  const size_t jumper = thread->jumping ? thread->depth : 0;
  const uint64_t since = lane->log.time;
  xg_begin_buffer(thread);
  thread->jumping = false;
  xg_pass_time(thread, MAX(time, thread->time));
  thread->jumping = jumper && jumper == thread->depth;
  thread->counting_gap = (xg_counting_gap){0};
  if (!thread->depth)
    xg_tell_waits(thread, &thread->waited, thread->time + 1);
  exchange(thread, lane);
  xg_begin_buffer(thread);
  xg_add_suspension(thread, since);
  if (thread->position.owes_name && lane->is_home)
    xg_write_thread_name(thread);
}

/* The thread that had the lane has left it unseen, some time after we last heard of it. */
static void evict(xg_thread_log *other, xg_lane *lane) {
  const uint64_t time = xg_last_heard_of(other);
  other->position.is_unsure = true;
  if (lane->host == other) {
    xg_enter_stack(other, xg_take_lane(other, XG_FIBER_LANE, time), time);
  } else {
    xg_void_activations(other->position.stack, lane);
    xg_enter_top_lane(other, time);
  }
}

void xg_enter_top_lane(xg_thread_log *thread, uint64_t time) {
  xg_lane *stack = thread->position.stack;
  xg_activation *top = xg_top_activation(stack);
  const xg_thread_log *runner = top && top->coroutine ? top->coroutine->lane->runner : NULL;
  if (runner && runner != thread)
    xg_void_activations(stack, top->coroutine->lane);
  if (top && !top->coroutine && !top->spare)
    (top->spare = xg_take_lane(thread, XG_COROUTINE_LANE, time))->is_kept = true;
  xg_lane *lane = !top ? stack : top->coroutine ? top->coroutine->lane : top->spare;
  if (lane != thread->position.lane)
    switch_lane(thread, lane, time);
  xg_begin_buffer(thread);
}

void xg_enter_stack(xg_thread_log *thread, xg_lane *stack, uint64_t time) {
  xg_lane *old = thread->position.stack;
  stack->is_kept = true;
  if (stack->host && stack->host != thread)
    evict(stack->host, stack);
  stack->is_kept = false;
  old->host = NULL;
  stack->host = thread;
  thread->position.stack = stack;
  xg_enter_top_lane(thread, time);
  xg_put_lane_away(old);
  xg_begin_buffer(thread);
}

xg_thread_log *xg_borrow_log(xg_thread_log *thread, xg_lane *lane, uint64_t time) {
  xg_thread_log *other = lane->host ? lane->host : lane->runner;
  if (other && other != thread)
    evict(other, lane);
  xg_thread_log *log = xg_log_of(lane);
  xg_begin_buffer(log);
  if (log == thread)
    xg_pass_time(thread, time);
  log->jumping = false;
  return log;
}
