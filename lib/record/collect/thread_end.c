/* Finds when a thread ended, and how it spent the time since its last event.
 *
 * The end is exact after pthread_exit or exit. After _exit, exec or a fatal signal it lies
 * between two of our looks at the process, and is never put more than 5 ms late. We ask the
 * kernel about threads that have fallen silent, so the waits before such an end are known too.
 * Since the last such question, a thread counts as it was last seen. */
#include "record/collect/frames.h"

enum { SHORT_SILENCES_A_SECOND = 500, SAMPLES_IN_A_SILENCE = 8, LATEST_GUESSES_A_SECOND = 200 };

uint64_t xg_last_heard_of(const xg_thread_log *thread) {
  const uint64_t slow_path = MAX(thread->slow_path_began, thread->slow_path_ended);
  return MAX(MAX(thread->time, MAX(thread->gaps.usage_time, thread->gaps.observed)), slow_path);
}

/* Samples grow rarer as a silence lasts, so idle threads cost little. */
bool xg_thread_log_wants_sample(const xg_thread_log *thread, uint64_t now) {
  const uint64_t silence = now - MIN(now, xg_last_heard_of(thread));
  return thread->depth && xg_is_heeded(thread) && !thread->sample.seen_gone &&
         !thread->gaps.has_switches &&
         (double)silence > thread->collector->ticks_per_second / SHORT_SILENCES_A_SECOND &&
         now - thread->sample.time > silence / SAMPLES_IN_A_SILENCE;
}

void xg_thread_log_sample(xg_thread_log *thread, const xg_process *process) {
  if (thread->depth && xg_is_heeded(thread))
    xg_sample_thread(process, thread->head.tid, &thread->sample);
}

/* The time from a thread's last function event to its end. */
typedef struct {
  uint64_t end;
  xg_waits waits;
  bool asleep; /* at the end */
} last_gap;

/* A process that did not call exit ended between two of our looks at it. */
static uint64_t estimate_end(const xg_thread_log *thread, xg_known_end known) {
  const uint64_t alive = MAX(MAX(xg_last_heard_of(thread), thread->sample.time), known.seen_alive);
  if (known.exit_time)
    return MAX(alive, known.exit_time);
  const uint64_t unknown = known.seen_gone - MIN(known.seen_gone, alive);
  const uint64_t most = (uint64_t)(thread->collector->ticks_per_second / LATEST_GUESSES_A_SECOND);
  return alive + MIN(unknown / 2, most);
}

/* A thread that is killed in its sleep runs once more, in order to end. */
static void follow_switches(const xg_thread_log *thread, xg_known_end known, last_gap *gap) {
  const xg_gaps *gaps = &thread->gaps;
  if (gaps->exited >= xg_last_heard_of(thread) && !thread->said_ending && !known.exit_time)
    gap->end = gaps->exited;
  if (gaps->off_since)
    gap->waits.of[gaps->off_kind] += gap->end - gaps->off_since;
  const bool woke_to_end = !thread->said_ending && gaps->blocked_at > thread->time &&
                           gaps->blocked_at > thread->slow_path_ended &&
                           (known.exit_time ? gaps->blocked_at > known.exit_time
                                            : known.seen_gone && known.seen_alive < gap->end);
  gap->asleep = gaps->off_since ? gaps->off_kind == XG_BLOCKED : woke_to_end;
}

/* A thread is taken to have gone on as it was last seen, running or asleep. */
static last_gap find_last_gap(const xg_thread_log *thread, xg_known_end known) {
  const xg_collector *collector = thread->collector;
  const uint64_t heard = xg_last_heard_of(thread);
  if (thread->said_ending && heard >= thread->sample.time)
    known = (xg_known_end){0};
  last_gap gap = {estimate_end(thread, known), thread->gap, false};
  xg_thread_sample last = thread->sample;
  if (last.seen_gone) /* it ended before its process did */
    gap.end = MIN(gap.end, MAX(last.seen_gone, heard));
  const bool sampled = last.time > heard;
  if (known.exit_time > MAX(heard, last.time) && known.exit_cpu_nanoseconds) {
    /* Without a sample the cause of a wait is unknown, and blocking is by far the likelier. */
    if (!sampled) {
      last.usage = thread->gaps.usage;
      last.usage.voluntary_switches++;
    }
    last.usage.cpu_nanoseconds = known.exit_cpu_nanoseconds;
    last.time = known.exit_time;
    last.asleep |= !sampled;
  }
  if (thread->slow_path_began) {
    gap.waits.of[XG_IN_TRACER] += gap.end - thread->slow_path_began;
  } else if (thread->gaps.has_switches) {
    follow_switches(thread, known, &gap);
  } else if (last.time > heard) {
    const xg_waits untold = xg_find_untold_waits(thread, last.usage, last.time);
    for (size_t i = 0; i < XG_WAIT_KINDS; i++)
      gap.waits.of[i] += untold.of[i];
    gap.asleep = last.asleep;
    gap.waits.of[XG_BLOCKED] += last.asleep ? gap.end - last.time : 0;
  }
  if (collector->stop_time)
    gap.end = MAX(MIN(gap.end, collector->stop_time), thread->time);
  uint64_t left = gap.end - thread->time;
  for (size_t i = 0; i < XG_WAIT_KINDS; i++) {
    gap.waits.of[i] = MIN(gap.waits.of[i], left);
    left -= gap.waits.of[i];
  }
  return gap;
}

/* An excerpt may lack the buffer that told the thread's name. Those that join the thread wait for
 * it up to its last event. */
static void write_last_words(xg_thread_log *thread, xg_known_end end) {
  for (size_t depth = 1; depth <= thread->written && xg_has_known_stack(thread); depth++)
    if (!(thread->frames[depth].flags & (XG_FRAME_INHERITED | XG_FRAME_COUNTED | XG_FRAME_SPAN)) &&
        !(thread->frames[depth - 1].flags & XG_FRAME_SPAN)) /* for its line */
      xg_tally_frame(&thread->collector->site_tallies, &thread->frames[depth], 0, 0);
  if (!xg_is_heeded(thread) || !thread->sequence)
    return;
  if (thread->collector->keeps_stacks)
    xg_write_thread_name(thread);
  if (end.exit_futex && thread->head.tid != thread->head.pid &&
      (!thread->depth || thread->said_ending || thread->jumping)) {
    xg_begin_buffer(thread);
    xg_fdr_release(&thread->collector->out, xg_last_heard_of(thread), end.exit_futex,
                   &(xg_fdr_place){0});
  }
  xg_thread_log_flush(thread);
}

static void end_open_calls(xg_thread_log *thread, xg_known_end end, last_gap gap) {
  thread->held_from = 0;
  xg_begin_buffer(thread);
  /* One that sleeps at its process's end is most likely still in what it jumped to. */
  if (!gap.asleep || !end.seen_alive || thread->sample.seen_gone)
    xg_end_jump(thread);
  xg_write_long_entries(thread, gap.end, &gap.waits);
  if (thread->written)
    xg_write_thread_end(thread, gap.end, &gap.waits);
  else if (gap.waits.of[XG_BLOCKED]) /* for the call that has just ended with its jump */
    xg_write_last_waits(thread, gap.end, &gap.waits);
  xg_thread_log_flush(thread);
  xg_drop_frames(thread);
}

void xg_thread_log_end(xg_thread_log *thread, xg_known_end end) {
  xg_thread_log_settle_counts(thread, true);
  write_last_words(thread, end);
  const last_gap gap = find_last_gap(thread, end);
  if (xg_has_known_stack(thread) && thread->depth)
    end_open_calls(thread, end, gap);
  xg_end_lanes(thread, gap.end);
}

void xg_thread_log_prepare_cut(xg_thread_log *thread, xg_known_end end) {
  if (!xg_is_heeded(thread))
    return;
  xg_thread_log_settle_counts(thread, true);
  write_last_words(thread, end);
  const last_gap gap = find_last_gap(thread, end);
  thread->held_from = 0;
  xg_begin_buffer(thread);
  xg_write_long_entries(thread, gap.end, &gap.waits);
  xg_thread_log_flush(thread);
}

bool xg_thread_log_cut(xg_thread_log *thread, xg_known_end end, xg_buffer *buffer) {
  if (!xg_has_known_stack(thread) || !thread->written)
    return false;
  const last_gap gap = find_last_gap(thread, end);
  xg_start_output(thread, true);
  xg_write_thread_end(thread, gap.end, &gap.waits);
  xg_fdr_end(&thread->collector->out);
  *buffer = xg_describe_buffer(thread);
  return true;
}
