/* Turns the events of one traced thread into FDR buffers.
 *
 * It keeps the thread's stack, and each event has a stack pointer. So it knows which frames an
 * exception has left, and which entry is a tail call's target. */
#ifndef XG_RECORD_COLLECT_THREAD_LOG_H
#define XG_RECORD_COLLECT_THREAD_LOG_H

#include "record/collect/collector.h"
#include "record/tracee/thread_sample.h"

typedef struct xg_thread_log xg_thread_log;

xg_thread_log *xg_thread_log_create(xg_collector *collector, uint32_t pid, uint32_t tid);
void xg_thread_log_free(xg_thread_log *thread);

/* One thread at a time: any number of xg_thread_log_add, then xg_thread_log_flush.
 *
 * Returns how many events it used, which is fewer if it `may_wait` for another thread's. */
size_t xg_thread_log_add(xg_thread_log *thread, const xg_raw_event *events, size_t count,
                         bool may_wait);
void xg_thread_log_flush(xg_thread_log *thread);
/* Whether its process has fibers or coroutines. Then xg_thread_log_add stops at the collector's
 * horizon, and the second gives the time of the event that it stopped at, or 0. */
bool xg_thread_log_uses_lanes(const xg_thread_log *thread);
uint64_t xg_thread_log_due(const xg_thread_log *thread);

/* Writes the counted calls that no tick has told of: all, or else those of the counters that have
 * not ticked since the last time. If the thread's events do not count, it forgets them. */
void xg_thread_log_settle_counts(xg_thread_log *thread, bool all);
/* Gives the arena back the chunks that hold the counters of a thread that is gone. */
void xg_thread_log_free_chunks(xg_thread_log *thread);

/* Whether the thread has been silent for so long, inside calls, that a sample is due. */
bool xg_thread_log_wants_sample(const xg_thread_log *thread, uint64_t now);
void xg_thread_log_sample(xg_thread_log *thread, const xg_process *process);

/* Reading a thread's usage takes about a microsecond, so shorter gaps would cost too much. */
enum { XG_POLLS_A_SECOND = 250 };

/* Takes over their stacks. Those from before an event must come before that event does. */
void xg_thread_log_observe(xg_thread_log *thread, const xg_observation *seen, size_t count);
/* Once it has all events and observations up to `time`. Like xg_thread_log_add, it needs a flush.
 */
void xg_thread_log_catch_up(xg_thread_log *thread, uint64_t time);
/* For a new thread, and when sampling begins or ends. */
void xg_thread_log_set_sampler(xg_thread_log *thread, xg_unsampled unsampled);
bool xg_thread_log_has_switches(const xg_thread_log *thread);
/* Lends it its process, which these two need. */
void xg_thread_log_set_process(xg_thread_log *thread, const xg_process *process);
/* Reads how long it has stood in line for a processor. False if there was no need. */
bool xg_thread_log_read_delay(xg_thread_log *thread, uint64_t now, bool thorough);
/* Looks where it sleeps, and at its name. False if there was no need, which there is for the
 * `last`. */
bool xg_thread_log_poll(xg_thread_log *thread, uint64_t now, bool last);

/* What is known of a thread's end. Each is 0 if it is not. */
typedef struct {
  uint64_t seen_alive, seen_gone;                       /* its process, in ticks */
  uint64_t exit_time, exit_cpu_nanoseconds, exit_futex; /* see xg_slot */
} xg_known_end;

/* Ends the thread in the log. Its open calls last until then. */
void xg_thread_log_end(xg_thread_log *thread, xg_known_end end);
/* For a snapshot, while the thread goes on. The first writes the entries that it needs. The second
 * makes a buffer that ends the thread without delivering it, which lasts until the collector is
 * used again, and is false if no call is open. */
void xg_thread_log_prepare_cut(xg_thread_log *thread, xg_known_end end);
bool xg_thread_log_cut(xg_thread_log *thread, xg_known_end end, xg_buffer *buffer);

/* What `delivered` was when its oldest open watched call began, or UINT64_MAX. */
uint64_t xg_thread_log_watched_since(const xg_thread_log *thread);
/* For how many ticks its oldest open watched call has lasted at `now`, or 0. */
uint64_t xg_thread_log_watched_for(const xg_thread_log *thread, uint64_t now);

/* The same for the fibers and coroutines that are switched out, and a thread's own stack while it
 * is.
 */

void xg_lanes_flush(xg_collector *collector);
void xg_lanes_prepare_cut(xg_collector *collector, uint64_t now);
void xg_lanes_cut(xg_collector *collector, uint64_t now,
                  void (*take)(void *context, const xg_buffer *buffer), void *context);
uint64_t xg_lanes_watched_since(const xg_collector *collector);
/* How many have a watched call that has lasted longer than `least`. */
uint64_t xg_lanes_count_watched(const xg_collector *collector, uint64_t now, uint64_t least);

#endif
