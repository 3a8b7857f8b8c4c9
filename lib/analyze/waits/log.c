#include "analyze/waits/log.h"

#include <stdlib.h>
#include <string.h>

static int compare_releases(const void *left, const void *right) {
  const xg_release *a = left, *b = right;
  return a->key != b->key ? XG_COMPARE(a->key, b->key)
         : a->time != b->time
             ? XG_COMPARE(a->time, b->time)
             : XG_COMPARE(xg_pair(a->thread, a->site), xg_pair(b->thread, b->site));
}

static int compare_waits(const void *left, const void *right) {
  const xg_wait *a = left, *b = right;
  return a->thread != b->thread ? XG_COMPARE(a->thread, b->thread)
         : a->start != b->start ? XG_COMPARE(a->start, b->start)
         : a->end != b->end     ? XG_COMPARE(a->end, b->end)
                                : XG_COMPARE(a->site, b->site);
}

static const xg_release *first_release_from(const xg_wait_log *log, uint64_t key, uint64_t time) {
  const xg_release wanted = {time, key, 0, 0};
  size_t low = 0;
  for (size_t high = log->releases.count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (compare_releases(&log->releases.items[middle], &wanted) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return log->releases.items + low;
}

/* A lock can be handed on several times in one wait, and each release answers for the time since
 * the one before. Of the signals to a condition or a semaphore, it is the last that ended the wait.
 */
static void find_holder(const xg_wait_log *log, xg_wait *wait) {
  const xg_release *const end = log->releases.items + log->releases.count;
  const bool by_signal = log->sites[wait->site].is_signalled;
  uint64_t from = wait->start;
  for (const xg_release *each = first_release_from(log, wait->key, from);
       each < end && each->key == wait->key && each->time <= wait->end; each++) {
    if (each->thread == wait->thread)
      continue;
    if (!wait->holder || by_signal || each->time - from > wait->holder->time - wait->held_from) {
      wait->holder = each;
      wait->held_from = from;
    }
    from = by_signal ? from : each->time;
  }
}

/* A release shows that its thread had the lock before any wait that it ended. */
static bool find_first_takers(xg_wait_log *log) {
  bool roomy = true;
  for (size_t i = 0; i < log->releases.count && roomy; i++)
    roomy = xg_index_find_or_add(&log->first_takers, log->releases.items[i].key,
                                 log->releases.items[i].site + 1);
  for (size_t i = 0; i < log->waits.count && roomy; i++)
    roomy = xg_index_find_or_add(&log->first_takers, log->waits.items[i].key,
                                 log->waits.items[i].site + 1);
  return roomy;
}

xg_error *xg_wait_log_join(xg_wait_log *log) {
  if (log->releases.count)
    qsort(log->releases.items, log->releases.count, sizeof(xg_release), compare_releases);
  if (!find_first_takers(log))
    return xg_fail_memory();
  if (log->waits.count)
    qsort(log->waits.items, log->waits.count, sizeof(xg_wait), compare_waits);
  for (size_t i = 0; i < log->waits.count; i++) {
    xg_wait *wait = &log->waits.items[i];
    xg_waiting_thread *thread = &log->threads.items[wait->thread];
    thread->first_wait = thread->waits++ ? thread->first_wait : i;
    if (wait->key && log->releases.count)
      find_holder(log, wait);
  }
  return NULL;
}

void xg_wait_log_clear(xg_wait_log *log) {
  xg_profile_free(log->functions);
  g_free(log->threads.items);
  g_free(log->waits.items);
  g_free(log->releases.items);
  g_free(log->sites);
  xg_index_clear(&log->first_takers);
  xg_index_clear(&log->thread_numbers);
  g_clear_pointer(&log->texts, g_string_chunk_free);
  *log = (xg_wait_log){0};
}

const xg_waiting_thread *xg_find_waiting_thread(const xg_wait_log *log, uint32_t input,
                                                uint32_t process, uint32_t id) {
  for (uint64_t key = xg_thread_key(input, process, id);; key++) {
    const uint32_t number = xg_index_find(&log->thread_numbers, key);
    const xg_waiting_thread *thread = number ? &log->threads.items[number - 1] : NULL;
    if (!thread || (thread->input == input && thread->process == process && thread->id == id))
      return thread;
  }
}

const xg_wait *xg_waits_between(const xg_wait_log *log, const xg_waiting_thread *thread,
                                uint64_t from, uint64_t to, const xg_wait **end) {
  if (!thread || !thread->waits)
    return *end = NULL;
  const xg_wait *first = log->waits.items + thread->first_wait, *const last = first + thread->waits;
  for (const xg_wait *high = last; first < high;) {
    const xg_wait *middle = first + (high - first) / 2;
    if (middle->end <= from)
      first = middle + 1;
    else
      high = middle;
  }
  for (*end = first; *end < last && (*end)->start < to;)
    ++*end;
  return first;
}

static uint64_t overlap(const xg_wait *wait, uint64_t from, uint64_t to) {
  from = MAX(from, wait->start);
  return MAX(MIN(to, wait->end), from) - from;
}

xg_meanwhile xg_holder_meanwhile(const xg_wait_log *log, const xg_wait *wait) {
  const uint64_t from = wait->held_from, to = wait->holder->time;
  const xg_wait *end, *longest = NULL;
  const xg_wait *first =
      xg_waits_between(log, &log->threads.items[wait->holder->thread], from, to, &end);
  uint64_t waited = 0, alike = 0;
  for (const xg_wait *each = first; each != end; each++) {
    waited += overlap(each, from, to);
    longest = !longest || overlap(each, from, to) > overlap(longest, from, to) ? each : longest;
  }
  if (!longest || 2 * waited <= to - from)
    return (xg_meanwhile){0};
  for (const xg_wait *each = first; each != end; each++)
    if (each->preempted == longest->preempted && (each->preempted || each->site == longest->site))
      alike += overlap(each, from, to);
  return (xg_meanwhile){longest, alike};
}

const char *xg_wait_in(const xg_wait_log *log, const xg_wait *wait) {
  const xg_function *library = log->sites[wait->site].library;
  const bool says_more =
      library && !g_str_equal(library->name, "syscall") && !g_str_equal(wait->call, "page fault");
  return says_more || (library && !*wait->call) ? library->name : wait->call;
}
