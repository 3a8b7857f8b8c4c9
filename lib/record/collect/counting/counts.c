/* Follows a thread's counters, and writes their calls to the log.
 *
 * Writing each tick would cost too much, and writing only the totals would not tell beneath which
 * timed calls they were made. So the calls go in batches, each written where it filled, and each
 * counter's batches grow until they are rare enough. */
#include "record/collect/frames.h"

#include "runtime/counters.h"

enum {
  LARGEST_BATCH = 1 << 22,
  BATCHES_A_SECOND = 40000,         /* of all of a thread's counters */
  COUNTER_BATCHES_A_SECOND = 20000, /* of one */
  RARE_ENOUGH = 16,                 /* a batch halves if it takes so many times as long as it may */
};

typedef struct {
  uint32_t index; /* in the arena */
  uint32_t callee;
  uint32_t calls; /* as the counter had them when they were last taken */
  uint32_t batch;
  uint64_t pending;    /* taken but not written */
  uint64_t written_at; /* by the thread's running time */
  xg_call_site *site;  /* of its latest call; NULL if the counter is damaged */
  bool has_fixed_caller, has_timed_jumper, ticked;
} counter;

static counter *counter_at(const xg_thread_log *thread, size_t number) {
  return (counter *)thread->counters.rows + number;
}

/* The program can write over it. */
static xg_counter *shared_counter(const xg_thread_log *thread, uint32_t index) {
  const uint32_t chunk = index / XG_CHUNK_COUNTERS;
  return (xg_counter *)xg_arena_chunk(thread->collector->arena, chunk) + index % XG_CHUNK_COUNTERS;
}

static bool holds_chunk(const xg_thread_log *thread, uint32_t chunk) {
  for (guint i = 0; thread->counter_chunks && i < thread->counter_chunks->len; i++)
    if (g_array_index(thread->counter_chunks, uint32_t, i) == chunk)
      return true;
  return false;
}

void xg_hold_counter_chunk(xg_thread_log *thread, uint32_t chunk, uint64_t time) {
  (void)time;
  const xg_arena_file *arena = thread->collector->arena;
  if (!arena || chunk / XG_SEGMENT_CHUNKS >= arena->segment_count || holds_chunk(thread, chunk))
    return;
  if (!thread->counter_chunks)
    thread->counter_chunks = g_array_new(FALSE, FALSE, sizeof chunk);
  g_array_append_val(thread->counter_chunks, chunk);
}

void xg_thread_log_free_chunks(xg_thread_log *thread) {
  const xg_arena_file *arena = thread->collector->arena;
  for (guint i = 0; thread->counter_chunks && i < thread->counter_chunks->len; i++) {
    xg_arena_free_chunk(arena, g_array_index(thread->counter_chunks, uint32_t, i));
    arena->controls->counter_chunks--;
  }
}

static void write_pending(xg_thread_log *thread, counter *own, bool placed) {
  if (!own->pending)
    return;
  xg_begin_buffer(thread);
  xg_fdr_count(&thread->collector->out, own->site->caller, own->callee, own->pending, placed);
  xg_tally_site(&thread->collector->site_tallies,
                (xg_site_tally){own->site->caller, own->callee,
                                own->site->jumps ? XG_BY_JUMP : (uint16_t)own->site->return_address,
                                own->pending, 0});
  own->pending = 0;
}

static void add_calls(xg_thread_log *thread, counter *own, uint32_t calls) {
  xg_traced *function = xg_traced_of(thread->collector->functions, own->callee);
  function->calls += calls;
  function->seen.calls += calls;
  if (own->has_timed_jumper && calls) {
    function->timed_jump_at = thread->time;
    thread->collector->policy_is_due = true;
  }
  own->site->calls += calls;
  own->pending += calls;
  thread->calls += calls;
  thread->collector->counted_calls += calls;
}

/* How many calls are new in a reading of the counter, which may be older than the last. */
static uint32_t take(counter *own, uint32_t calls) {
  const uint32_t more = calls - own->calls;
  if ((int32_t)more <= 0)
    return 0;
  own->calls = calls;
  return more;
}

static xg_call_site *site_beneath_top(xg_thread_log *thread, uint32_t callee, xg_call_site like) {
  like.caller = thread->frames[thread->depth].id;
  return xg_paths_site(&thread->collector->paths, callee, like);
}

static void identify(xg_thread_log *thread, counter *own, xg_caller caller) {
  xg_collector *collector = thread->collector;
  xg_traced *function = own->callee ? xg_traced_of(collector->functions, own->callee) : NULL;
  if (!function)
    return;
  const xg_call_site like = xg_find_direct_caller(collector, own->callee, caller);
  own->has_fixed_caller = like.caller;
  own->site = like.caller ? xg_paths_site(&collector->paths, own->callee, like)
                          : site_beneath_top(thread, own->callee, like);
  own->has_timed_jumper = like.jumps && xg_head_is(caller.jump_head, XG_RAW_TAIL_EXIT);
}

static counter *find_counter(xg_thread_log *thread, uint32_t index) {
  if (!xg_index_find(&thread->counters.numbers, index) &&
      !holds_chunk(thread, index / XG_CHUNK_COUNTERS))
    return NULL;
  counter *own = xg_keyed_row(&thread->counters, index, sizeof *own);
  if (own && !own->batch) {
    const xg_counter *shared = shared_counter(thread, index);
    *own = (counter){.index = index, .callee = xg_head_id(shared->callee_head), .batch = 1};
    identify(thread, own, (xg_caller){shared->return_address, shared->jump_head, false});
  }
  return own && own->site ? own : NULL;
}

/* Each such call must tick, since it may be all that shows the coroutine's end. */
static bool may_free_coroutine(const xg_thread_log *thread, const counter *own) {
  const xg_functions *functions = thread->collector->functions;
  return xg_traced_of(functions, own->callee)->frees &&
         xg_traced_of(functions, own->site->caller)->part;
}

/* The period varies, so that it cannot keep step with a loop of the program. */
static void write_batch(xg_thread_log *thread, counter *own) {
  const uint64_t now = thread->time - thread->not_own - thread->waited.of[XG_BLOCKED];
  const double least =
      thread->collector->ticks_per_second *
      MAX(1.0 / COUNTER_BATCHES_A_SECOND, (double)thread->ticking_counters / BATCHES_A_SECOND);
  const double took = (double)(now - own->written_at);
  if (took < least && own->batch < LARGEST_BATCH)
    own->batch *= 2;
  else if (took > RARE_ENOUGH * least && own->batch > 1)
    own->batch /= 2;
  own->written_at = now;
  write_pending(thread, own, true);
  const uint32_t period = MIN(own->batch, XG_LONGEST_PERIOD);
  if (own->has_fixed_caller && !may_free_coroutine(thread, own))
    shared_counter(thread, own->index)->period =
        period - period / 4 + (uint32_t)(xg_hash(now) % (period / 2 + 1));
}

void xg_handle_tick(xg_thread_log *thread, const xg_raw_event *tick, uint64_t time) {
  const bool heeded = xg_is_heeded(thread);
  if (heeded) {
    xg_route_tick(thread, time);
    xg_pass_time(thread, time);
  }
  counter *own = find_counter(thread, xg_head_id(tick->head));
  const uint32_t calls = own ? take(own, tick->value) : 0;
  if (!calls || !heeded)
    return;
  xg_note_if_unsampled(thread);
  if (own->has_fixed_caller && may_free_coroutine(thread, own))
    xg_note_freeing(thread);
  xg_count_in_gap(thread, MIN(calls, XG_MOST_UNTOLD_CALLS));
  thread->ticking_counters += !own->ticked;
  thread->has_unsettled_counts = own->ticked = true;
  add_calls(thread, own, calls - 1);
  if (!own->has_fixed_caller && own->site->caller != thread->frames[thread->depth].id) {
    write_pending(thread, own, false);
    own->site = site_beneath_top(thread, own->callee, *own->site);
  }
  add_calls(thread, own, 1);
  /* The reader finds an edge's place from its first call. */
  if (own->pending >= own->batch - own->batch / 4 || own->site->calls == 1)
    write_batch(thread, own);
}

void xg_handle_single_count(xg_thread_log *thread, const xg_raw_event *call, uint64_t time) {
  xg_pass_time(thread, time);
  counter own = {.callee = xg_head_id(call->head)};
  identify(thread, &own, thread->caller);
  if (!own.site)
    return;
  add_calls(thread, &own, 1);
  write_pending(thread, &own, true);
}

/* A counter whose caller is the top frame may be ahead of the events that tell that frame. */
void xg_thread_log_settle_counts(xg_thread_log *thread, bool all) {
  const bool heeded = xg_is_heeded(thread);
  if (!all && !thread->has_unsettled_counts && thread->settled_time == thread->time)
    return;
  thread->has_unsettled_counts = false;
  thread->settled_time = thread->time;
  thread->ticking_counters = 0;
  for (size_t i = 0; i < thread->counters.count; i++) {
    counter *own = counter_at(thread, i);
    const bool due = own->site && (all || !own->ticked);
    thread->has_unsettled_counts |= own->ticked;
    own->ticked = false;
    if (!due)
      continue;
    const uint32_t calls =
        all || own->has_fixed_caller
            ? take(own, xg_tally_calls(shared_counter(thread, own->index)->tally))
            : 0;
    if (heeded) {
      add_calls(thread, own, calls);
      write_pending(thread, own, false);
    }
    own->pending = 0;
  }
  xg_thread_log_flush(thread);
}
