#include "record/collect/drain.h"

#include "record/clock.h"
#include "record/collect/probes/spans.h"

#include <limits.h>

enum {
  CHUNKS_IN_A_TURN = 128,
  ROUNDS_TO_WAIT = 4,
  WORTH_SWEEPING = 64,
  PROCESSES_IN_A_ROUND = 64,
  SAMPLES_IN_A_ROUND = 32,
  POLLS_IN_A_ROUND = 4,
  UNCLAIMED_REPORTS_A_SECOND = 20, /* a thread may not have told us of itself yet */
  FIRST_MADE_UP_ID = 1 << 22,      /* above any that the kernel gives */
};

static void free_process(void *item) {
  xg_drained_process *process = item;
  xg_process_close(&process->state);
  g_hash_table_unref(process->slots);
  g_free(process);
}

xg_error *xg_drain_open(xg_drain *drain, xg_collector *collector, uint32_t spare_chunks,
                        int *shared) {
  *drain = (xg_drain){.collector = collector,
                      .threads = g_array_new(FALSE, TRUE, sizeof(xg_drained)),
                      .processes = g_ptr_array_new_with_free_func(free_process)};
  collector->arena = &drain->arena;
  return xg_arena_open(&drain->arena, spare_chunks,
                       (uint64_t)(collector->ticks_per_second / XG_LONG_GAPS_A_SECOND), shared);
}

void xg_drain_close(xg_drain *drain) {
  if (!drain->threads)
    return;
  XG_EACH_DRAINED(thread, drain) {
    xg_thread_log_free(thread->log);
  }
  xg_arena_close(&drain->arena);
  g_array_unref(drain->threads);
  g_ptr_array_unref(drain->processes);
  *drain = (xg_drain){0};
}

static xg_drained *thread_at(const xg_drain *drain, uint32_t index) {
  return &g_array_index(drain->threads, xg_drained, index);
}

static bool follow(xg_drain *drain, int32_t link, uint32_t *chunk) {
  if (link <= 0 || !xg_arena_reach(&drain->arena, (uint32_t)link - 1))
    return false;
  *chunk = (uint32_t)link - 1;
  return true;
}

static xg_drained_process *process_of(xg_drain *drain, const xg_slot *slot) {
  const uint32_t number = slot->process;
  for (guint i = drain->processes->len; i-- > 0;)
    if (((xg_drained_process *)drain->processes->pdata[i])->number == number)
      return drain->processes->pdata[i];
  xg_drained_process *process = g_new(xg_drained_process, 1);
  *process = (xg_drained_process){.number = number, .slots = g_hash_table_new(NULL, NULL)};
  xg_process_open(&process->state, slot->pid, slot->pid_namespace, drain->arena.inode);
  g_ptr_array_add(drain->processes, process);
  return process;
}

/* Of two threads with one thread pointer, the earlier has ended. */
static void supersede(xg_drain *drain, uint32_t index) {
  xg_drained *thread = thread_at(drain, index);
  void *const key = GSIZE_TO_POINTER(thread->thread_pointer), *found;
  if (g_hash_table_lookup_extended(thread->process->slots, key, NULL, &found)) {
    xg_drained *other = thread_at(drain, GPOINTER_TO_UINT(found));
    ((int32_t)(thread->serial - other->serial) > 0 ? other : thread)->gone = true;
  }
  if (!thread->gone)
    g_hash_table_insert(thread->process->slots, key, GUINT_TO_POINTER(index));
}

/* Whether the kernel knows the thread by the id that we have. */
static bool is_identified(const xg_drained *thread) {
  return thread->tid && thread->process->state.pid;
}

static void set_sampler(xg_drain *drain, uint32_t index) {
  const xg_drained *thread = thread_at(drain, index);
  xg_arena_slot(&drain->arena, index)->has_switches = false;
  drain->lacks_switches |= drain->collector->listening && !(drain->watch && is_identified(thread));
  xg_thread_log_set_sampler(thread->log, drain->watch && !is_identified(thread)
                                             ? XG_UNSAMPLED_UNKNOWN
                                             : drain->unsampled);
}

void xg_drain_set_sampler(xg_drain *drain, xg_perf_watch *watch, xg_unsampled unsampled) {
  drain->watch = watch;
  drain->unsampled = unsampled;
  for (uint32_t i = 0; i < drain->threads->len; i++)
    if (thread_at(drain, i)->log)
      set_sampler(drain, i);
}

static void adopt(xg_drain *drain, uint32_t index) {
  xg_drained *thread = thread_at(drain, index);
  if (!follow(drain, xg_arena_slot(&drain->arena, index)->first, &thread->chunk))
    return;
  const xg_slot *slot = xg_arena_slot(&drain->arena, index);
  thread->process = process_of(drain, slot);
  thread->process->threads++;
  thread->thread_pointer = slot->thread_pointer;
  thread->tid = slot->tid;
  thread->serial = slot->serial;
  const uint32_t pid = slot->pid;
  thread->log =
      xg_thread_log_create(drain->collector, pid ? pid : FIRST_MADE_UP_ID + thread->process->number,
                           thread->tid ? thread->tid : FIRST_MADE_UP_ID + thread->serial);
  if (is_identified(thread))
    xg_thread_log_set_process(thread->log, &thread->process->state);
  set_sampler(drain, index);
  drain->live_threads++;
  supersede(drain, index);
}

static void adopt_new_threads(xg_drain *drain) {
  const uint32_t claimed = drain->arena.controls->slots_used;
  const uint32_t count = MIN(claimed, XG_MOST_LIVE_THREADS);
  if (count > drain->threads->len && xg_arena_reach(&drain->arena, count - 1))
    g_array_set_size(drain->threads, count);
  for (uint32_t i = 0; i < drain->threads->len; i++)
    if (!thread_at(drain, i)->log)
      adopt(drain, i);
}

xg_known_end xg_drain_end_of(const xg_drain *drain, const xg_drained *thread) {
  const xg_slot *slot = xg_arena_slot(&drain->arena, (uint32_t)(thread - thread_at(drain, 0)));
  if (thread->gone)
    return (xg_known_end){.exit_futex = slot->exit_futex};
  const uint64_t exit_time = slot->exit_time;
  return (xg_known_end){thread->process->state.seen_alive, thread->process->state.seen_gone,
                        exit_time <= xg_ticks() ? exit_time : 0, slot->exit_cpu_nanoseconds,
                        slot->exit_futex};
}

static void release(xg_drain *drain, uint32_t index) {
  xg_drained *thread = thread_at(drain, index);
  xg_thread_log_end(thread->log, xg_drain_end_of(drain, thread));
  xg_thread_log_free_chunks(thread->log);
  xg_thread_log_free(thread->log);
  xg_arena_free_chunk(&drain->arena, thread->chunk);
  void *const key = GSIZE_TO_POINTER(thread->thread_pointer);
  if (GPOINTER_TO_UINT(g_hash_table_lookup(thread->process->slots, key)) == index)
    g_hash_table_remove(thread->process->slots, key);
  if (--thread->process->threads == 0)
    g_ptr_array_remove_fast(drain->processes, thread->process);
  *thread = (xg_drained){0};
  xg_slot *slot = xg_arena_slot(&drain->arena, index);
  slot->exit_time = 0;
  slot->unmarked_since = 0;
  slot->has_switches = false;
  slot->first = XG_NO_LINK;
  slot->process = 0;
  drain->arena.controls->live_threads--;
  drain->live_threads--;
}

static void take_observations(const xg_drain *drain, const xg_drained *thread) {
  GArray *seen = is_identified(thread) ? xg_perf_watch_take(drain->watch, thread->tid) : NULL;
  if (!seen)
    return;
  xg_thread_log_observe(thread->log, (const xg_observation *)seen->data, seen->len);
  g_array_unref(seen);
}

/* False if the thread waits for the one that forked it, which it does for a few rounds. */
static bool collect_chunk(xg_drain *drain, xg_drained *thread, size_t *total) {
  const size_t there = xg_stored_events(xg_arena_chunk(&drain->arena, thread->chunk));
  /* Those events may tell of counters in any segment, and mapping more moves them all. */
  xg_arena_reach(&drain->arena, drain->arena.controls->segments_used * XG_SEGMENT_CHUNKS - 1);
  xg_chunk *chunk = xg_arena_chunk(&drain->arena, thread->chunk);
  if (there <= thread->used)
    return true;
  const bool has_news = there != thread->polled;
  thread->polled = (uint32_t)there;
  if (has_news && xg_has_spans(&drain->collector->probes))
    xg_join_spans(drain, chunk, thread->used, there);
  /* All that came before those events has been reported by now. */
  if (drain->watch && has_news) {
    xg_perf_watch_poll(drain->watch);
    take_observations(drain, thread);
  }
  const size_t used =
      xg_thread_log_add(thread->log, chunk->events + thread->used, there - thread->used,
                        thread->rounds_waited < ROUNDS_TO_WAIT);
  thread->used += (uint32_t)used;
  *total += used;
  const bool awaits_fork = thread->used < there && !xg_thread_log_due(thread->log);
  thread->rounds_waited += awaits_fork;
  drain->wants_thorough |= awaits_fork;
  return thread->used == there;
}

/* True if it has reached the thread's last event. */
static bool drain_thread(xg_drain *drain, xg_drained *thread, bool thorough, unsigned most_chunks,
                         size_t *total) {
  for (unsigned turn = 0; turn < most_chunks; turn++) {
    const uint32_t index = thread->chunk;
    const int32_t next =
        atomic_load_explicit(&xg_arena_chunk(&drain->arena, index)->next, memory_order_acquire);
    if ((next == XG_NO_LINK && !thorough) || !collect_chunk(drain, thread, total))
      return false;
    if (next == XG_NO_LINK)
      return true;
    /* Emptying it also ends any cycle that the program has written into the links. */
    xg_chunk *chunk = xg_arena_chunk(&drain->arena, index);
    thread->used = thread->polled = 0;
    atomic_store_explicit(&chunk->used, sizeof(xg_raw_event), memory_order_relaxed);
    atomic_store_explicit(&chunk->next, XG_NO_LINK, memory_order_release);
    if (!follow(drain, next, &thread->chunk))
      return true;
    xg_arena_free_chunk(&drain->arena, index);
  }
  return false;
}

/* Collects the threads that may hand fibers or coroutines to one another, in order of time. A
 * thread has stored all its events of a fiber before another can run that. */
static void merge_threads(xg_drain *drain, uint64_t now, size_t *total) {
  GPtrArray *waiting = g_ptr_array_new();
  drain->collector->horizon = 0;
  XG_EACH_DRAINED(thread, drain) {
    if (xg_thread_log_uses_lanes(thread->log) &&
        !drain_thread(drain, thread, true, UINT_MAX, total) && xg_thread_log_due(thread->log))
      g_ptr_array_add(waiting, thread);
  }
  for (;;) {
    guint first = waiting->len;
    uint64_t earliest = now, second = now;
    for (guint i = 0; i < waiting->len; i++) {
      const uint64_t due = xg_thread_log_due(((xg_drained *)waiting->pdata[i])->log);
      second = MIN(second, MAX(due, earliest));
      first = due < earliest ? i : first;
      earliest = MIN(earliest, due);
    }
    if (first == waiting->len)
      break;
    xg_drained *thread = waiting->pdata[first];
    drain->collector->horizon = second;
    if (drain_thread(drain, thread, true, UINT_MAX, total) ||
        xg_thread_log_due(thread->log) <= second)
      g_ptr_array_remove_index_fast(waiting, first);
  }
  drain->collector->horizon = now;
  g_ptr_array_unref(waiting);
}

static size_t drain_threads(xg_drain *drain, bool thorough, unsigned most_chunks) {
  thorough |= drain->wants_thorough;
  drain->wants_thorough = false;
  const uint64_t now = xg_ticks();
  adopt_new_threads(drain);
  if (drain->watch)
    xg_perf_watch_poll(drain->watch);
  size_t total = 0;
  const unsigned had_lanes = drain->collector->lane_users;
  if (had_lanes)
    merge_threads(drain, now, &total);
  for (uint32_t i = 0; i < drain->threads->len; i++) {
    xg_drained *thread = thread_at(drain, i);
    if (!thread->log)
      continue;
    const bool gone = thread->gone || thread->process->state.seen_gone;
    const uint64_t unmarked = xg_arena_slot(&drain->arena, i)->unmarked_since;
    if (drain->watch && (thorough || gone))
      take_observations(drain, thread);
    const bool done = drain_thread(drain, thread, thorough || gone, most_chunks, &total);
    if (done && (thorough || gone))
      xg_thread_log_catch_up(thread->log, unmarked ? MIN(unmarked, now) : now);
    xg_thread_log_flush(thread->log);
    xg_slot *slot = xg_arena_slot(&drain->arena, i);
    if (drain->watch && !slot->has_switches)
      slot->has_switches = xg_thread_log_has_switches(thread->log);
    if (gone && done)
      release(drain, i);
  }
  drain->wants_thorough |= drain->collector->lane_users != had_lanes;
  if (thorough)
    xg_lanes_flush(drain->collector);
  if (drain->watch && thorough)
    xg_perf_watch_forget(drain->watch, now - (uint64_t)(drain->collector->ticks_per_second /
                                                        UNCLAIMED_REPORTS_A_SECOND));
  xg_arena_end_round(&drain->arena);
  return total;
}

/* Nothing tells us of a kill or an exec, and open calls last until then. So we look often. */
static void look_at_processes(xg_drain *drain, guint most) {
  const guint count = drain->processes->len;
  for (guint i = 0; i < MIN(count, most); i++) {
    xg_drained_process *process = drain->processes->pdata[drain->next_process++ % count];
    xg_process_look(&process->state);
  }
}

static bool sample(xg_drained *thread) {
  const xg_process *process = &thread->process->state;
  if (!process->pid || process->seen_gone || !thread->tid || thread->gone)
    return false;
  xg_thread_log_sample(thread->log, process);
  return true;
}

static void sample_silent_threads(xg_drain *drain) {
  const uint64_t now = xg_ticks();
  for (uint32_t i = 0, taken = 0; i < drain->threads->len && taken < SAMPLES_IN_A_ROUND; i++) {
    xg_drained *thread = thread_at(drain, drain->next_thread++ % drain->threads->len);
    if (thread->log && xg_thread_log_wants_sample(thread->log, now))
      taken += sample(thread);
  }
}

static void ask_about_waits(xg_drain *drain, bool thorough) {
  const uint64_t now = xg_ticks();
  const double interval = drain->collector->ticks_per_second / XG_POLLS_A_SECOND;
  if (!drain->threads->len || (!thorough && (double)(now - drain->asked_at) < interval / 2))
    return;
  drain->asked_at = now;
  for (uint32_t i = 0, polls = 0, readings = 0;
       i < drain->threads->len && polls < POLLS_IN_A_ROUND && readings < SAMPLES_IN_A_ROUND; i++) {
    const xg_drained *thread = thread_at(drain, drain->next_to_ask++ % drain->threads->len);
    if (!thread->log || thread->gone || thread->process->state.seen_gone)
      continue;
    readings += xg_thread_log_read_delay(thread->log, now, thorough);
    polls += xg_thread_log_poll(thread->log, now, false);
  }
}

static void sweep(xg_drain *drain) {
  adopt_new_threads(drain);
  look_at_processes(drain, G_MAXUINT);
  XG_EACH_DRAINED(thread, drain) {
    const xg_process *process = &thread->process->state;
    thread->gone |= !process->seen_gone && xg_process_lost_thread(process, thread->tid);
  }
  xg_drain_all(drain);
  drain->fewest_threads = drain->live_threads;
}

void xg_drain_settle_counts(xg_drain *drain, bool all) {
  XG_EACH_DRAINED(thread, drain) {
    xg_thread_log_settle_counts(thread->log, all);
  }
  xg_paths_refresh(&drain->collector->paths);
}

void xg_drain_sweep(xg_drain *drain) {
  drain->arena.controls->swept = false;
  drain->fewest_threads = MIN(drain->fewest_threads, drain->live_threads);
  if (drain->live_threads >= 2 * drain->fewest_threads + WORTH_SWEEPING)
    sweep(drain);
}

/* A busy thread could keep a round going for ever, and with it the budget and snapshots waiting. */
size_t xg_drain_round(xg_drain *drain, bool thorough) {
  xg_arena *controls = drain->arena.controls;
  if (controls->sweep_wanted) {
    const uint32_t before = controls->live_threads;
    controls->sweep_wanted = false;
    sweep(drain);
    controls->swept = controls->live_threads >= before;
  }
  look_at_processes(drain, PROCESSES_IN_A_ROUND);
  const size_t events = drain_threads(drain, thorough, CHUNKS_IN_A_TURN);
  if (thorough)
    sample_silent_threads(drain);
  ask_about_waits(drain, thorough);
  return events;
}

void xg_drain_all(xg_drain *drain) {
  do
    drain_threads(drain, true,
                  drain->arena.segment_count * XG_SEGMENT_CHUNKS + XG_MOST_SPARE_CHUNKS);
  while (drain->wants_thorough);
}

void xg_drain_catch_up(xg_drain *drain) {
  xg_drain_all(drain);
  look_at_processes(drain, G_MAXUINT);
  XG_EACH_DRAINED(thread, drain) {
    if (sample(thread))
      xg_thread_log_poll(thread->log, xg_ticks(), true);
  }
  xg_drain_all(drain);
}
