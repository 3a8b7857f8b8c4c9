/* Flushes the lanes that no thread runs, and ends them: with their process, or for a snapshot. */
#include "record/collect/lanes/lanes.h"

#define EACH_LANE(each, lanes)                                                                     \
  for (xg_lane **each##_at = (lanes)->all ? (xg_lane **)(lanes)->all->pdata : NULL, *(each);       \
       each##_at && each##_at < (xg_lane **)(lanes)->all->pdata + (lanes)->all->len &&             \
       ((each) = *each##_at);                                                                      \
       each##_at++)

void xg_drop_frames(xg_thread_log *log) {
  for (; log->depth; log->depth--) {
    xg_drop_label(log, log->depth);
    if (xg_coroutine_at(log, log->depth))
      xg_forget_coroutine(xg_coroutine_at(log, log->depth));
  }
  log->written = log->watched = log->held_from = 0;
  log->jumping = false;
  log->told = log->waited;
  xg_drop_details(&log->gaps);
}

static gboolean drop_if_unstarted(void *frame, void *item, void *unused) {
  (void)frame, (void)unused;
  xg_coroutine *coroutine = item;
  if (coroutine->id)
    return FALSE;
  coroutine->lane->is_kept = false;
  g_free(coroutine);
  return TRUE;
}

void xg_drop_lanes(xg_lanes *lanes) {
  g_hash_table_foreach_remove(lanes->coroutines, drop_if_unstarted, NULL);
  EACH_LANE(lane, lanes) {
    xg_drop_frames(xg_log_of(lane));
  }
  EACH_LANE(lane, lanes) {
    xg_drop_activations(lane);
    xg_put_lane_away(lane);
  }
}

void xg_forget_lanes(xg_thread_log *thread) {
  xg_position *position = &thread->position;
  xg_go_home(thread);
  if (xg_uses_lanes(position) && position->lanes->generation != thread->collector->generation)
    xg_drop_lanes(position->lanes);
  position->lanes->generation = thread->collector->generation;
  position->home_sp = position->near_sp = position->interrupted_sp = 0;
  position->jumper = position->destroyer = (xg_left_part){0};
  xg_begin_buffer(thread);
}

static bool is_switched_out(const xg_lane *lane) {
  return !lane->runner && lane->log.depth && xg_has_known_stack(&lane->log);
}

/* False if it may have ended unseen. */
static bool is_waiting(const xg_lane *lane) {
  const xg_coroutine *top = xg_coroutine_at(&lane->log, lane->log.depth);
  if (top)
    return !top->has_freed && !xg_traced_of(lane->log.collector->functions, top->id)->ends_unseen;
  return lane->is_home || lane->host || lane->log.watched || xg_may_be_resumed(lane);
}

/* The open calls last until the result, and are suspended for `gap`. */
static uint64_t find_end(const xg_lane *lane, uint64_t time, xg_waits *gap) {
  const uint64_t stop = lane->log.collector->stop_time;
  const uint64_t end =
      is_waiting(lane) ? MAX(stop ? MIN(stop, time) : time, lane->log.time) : lane->log.time;
  *gap = (xg_waits){.of[XG_SUSPENDED] = end - lane->log.time};
  return end;
}

/* Writes all but the end itself. */
static void prepare_end(xg_lane *lane, uint64_t time) {
  xg_thread_log *log = &lane->log;
  if (lane->runner)
    return;
  log->held_from = 0;
  if (is_switched_out(lane)) {
    xg_begin_buffer(log);
    const xg_coroutine *top = xg_coroutine_at(log, log->depth);
    if (top && top->has_freed && !top->stack)
      xg_end_frames(log, log->depth - 1, log->time);
    xg_waits gap;
    const uint64_t end = find_end(lane, time, &gap);
    xg_write_long_entries(log, end, &gap);
  }
}

static void write_end(const xg_lane *lane, uint64_t time) {
  xg_waits gap;
  const uint64_t end = find_end(lane, time, &gap);
  xg_write_thread_end(&lane->log, end, &gap);
}

static void end_lane(xg_lane *lane, uint64_t time) {
  if (lane->runner)
    return;
  prepare_end(lane, time);
  if (is_switched_out(lane) && lane->log.written)
    write_end(lane, time);
  xg_drop_frames(&lane->log);
  xg_thread_log_flush(&lane->log);
}

void xg_end_lanes(xg_thread_log *thread, uint64_t time) {
  xg_position *position = &thread->position;
  xg_lanes *lanes = position->lanes;
  if (position->has_ended)
    return;
  position->has_ended = true;
  if (position->home)
    end_lane(position->home, time);
  xg_go_home(thread);
  xg_thread_log_flush(thread);
  lanes->end = MAX(lanes->end, time);
  if (--lanes->unended_threads)
    return;
  EACH_LANE(lane, lanes) {
    end_lane(lane, lanes->end);
  }
}

static GList *list_processes(const xg_collector *collector) {
  return collector->lane_users ? g_hash_table_get_values(collector->lanes) : NULL;
}

void xg_lanes_flush(xg_collector *collector) {
  GList *processes = list_processes(collector);
  for (const GList *each = processes; each; each = each->next) {
    GPtrArray *unflushed = ((xg_lanes *)each->data)->unflushed;
    for (guint i = 0; unflushed && i < unflushed->len; i++) {
      xg_lane *lane = unflushed->pdata[i];
      lane->is_unflushed = false;
      if (!lane->runner)
        xg_thread_log_flush(&lane->log);
    }
    if (unflushed)
      g_ptr_array_set_size(unflushed, 0);
  }
  g_list_free(processes);
}

typedef struct {
  uint64_t now, least, result;
  void (*take)(void *context, const xg_buffer *buffer);
  void *context;
} visit;

static uint64_t visit_lanes(const xg_collector *collector, void (*act)(xg_lane *lane, visit *job),
                            visit job) {
  GList *processes = list_processes(collector);
  for (const GList *each = processes; each; each = each->next) {
    const xg_lanes *lanes = each->data;
    EACH_LANE(lane, lanes) {
      if (!lane->runner)
        act(lane, &job);
    }
  }
  g_list_free(processes);
  return job.result;
}

static void prepare_cut(xg_lane *lane, visit *job) {
  prepare_end(lane, job->now);
  xg_thread_log_flush(&lane->log);
  xg_put_lane_away(lane);
}

void xg_lanes_prepare_cut(xg_collector *collector, uint64_t now) {
  visit_lanes(collector, prepare_cut, (visit){.now = now});
}

static void cut(xg_lane *lane, visit *job) {
  if (!is_switched_out(lane) || !lane->log.written)
    return;
  xg_start_output(&lane->log, true);
  write_end(lane, job->now);
  xg_fdr_end(&lane->log.collector->out);
  const xg_buffer buffer = xg_describe_buffer(&lane->log);
  job->take(job->context, &buffer);
}

void xg_lanes_cut(xg_collector *collector, uint64_t now,
                  void (*take)(void *context, const xg_buffer *buffer), void *context) {
  visit_lanes(collector, cut, (visit){.now = now, .take = take, .context = context});
}

static void find_oldest_watched(xg_lane *lane, visit *job) {
  job->result = MIN(job->result, xg_thread_log_watched_since(&lane->log));
}

uint64_t xg_lanes_watched_since(const xg_collector *collector) {
  return visit_lanes(collector, find_oldest_watched, (visit){.result = UINT64_MAX});
}

static void count_watched(xg_lane *lane, visit *job) {
  job->result += is_switched_out(lane) && is_waiting(lane) &&
                 xg_thread_log_watched_for(&lane->log, job->now) > job->least;
}

uint64_t xg_lanes_count_watched(const xg_collector *collector, uint64_t now, uint64_t least) {
  return visit_lanes(collector, count_watched, (visit){.now = now, .least = least});
}
