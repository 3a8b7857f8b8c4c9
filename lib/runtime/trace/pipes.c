/* Knows which descriptors are pipes or eventfds, and when a call on one may end another's wait. */
#include "runtime/trace/pipes.h"

#include "runtime/seen_calls.h"

#include <poll.h>
#include <sys/epoll.h>

/* In usual long gaps. */
enum { QUIET_PIPE = 250, BETWEEN_READS = 4 };
enum { KNOWN_DESCRIPTORS = 4096 };

static const uint64_t no_pipe = UINT64_MAX;
/* When it was last written to, or read while a writer waited; or `no_pipe`; or 0 if not known. */
static _Atomic uint64_t used_at[KNOWN_DESCRIPTORS];
/* A digest of the epoll instance that watches it, and of the program's data for it; or 0. */
static _Atomic uint32_t watches[KNOWN_DESCRIPTORS];
static _Atomic uint32_t known_end; /* no descriptor from this one on is known as a pipe */

static bool may_be_pipe(uint32_t number) {
  return number < KNOWN_DESCRIPTORS && used_at[number] != no_pipe;
}

bool xg_is_known_pipe(uint32_t number) {
  return may_be_pipe(number) && (used_at[number] || watches[number]);
}

void xg_forget_descriptor(uint32_t number) {
  if (number < KNOWN_DESCRIPTORS && (used_at[number] || watches[number])) {
    used_at[number] = 0;
    watches[number] = 0;
  }
}

void xg_learn_descriptor(uint32_t number, bool is_pipe) {
  if (!is_pipe)
    used_at[number] = no_pipe;
  else if (number >= known_end)
    known_end = number + 1;
}

/* A reader that has waited long has had no write in that time. Until one has been seen to, only a
 * very long quiet is worth telling of. */
bool xg_may_wake_reader(uint32_t number, uint64_t time) {
  if (!may_be_pipe(number))
    return false;
  const uint64_t last = used_at[number];
  atomic_store_explicit(&used_at[number], time, memory_order_relaxed);
  return time - last > (xg_shared->awaits_pipes ? XG_LEAST_WAIT : QUIET_PIPE) * xg_shared->long_gap;
}

/* Which pipe the writer waits for is not known here, so the reads of all are told of. */
bool xg_may_wake_writer(uint32_t number, uint64_t time) {
  if (!xg_shared->pipe_writers || !may_be_pipe(number) ||
      (int64_t)(time - xg_shared->pipe_writers_since) < (int64_t)xg_shared->long_gap ||
      time - used_at[number] < BETWEEN_READS * xg_shared->long_gap)
    return false;
  used_at[number] = time;
  return true;
}

bool xg_begin_write(uint32_t number, uint64_t time) {
  const bool counts = may_be_pipe(number);
  if (counts && xg_shared->pipe_writers++ == 0)
    atomic_store_explicit(&xg_shared->pipe_writers_since, time, memory_order_relaxed);
  return counts;
}

static uint32_t digest_of(uint64_t instance, const struct epoll_event *event) {
  const uint64_t odd_factor = 0x9E3779B97F4A7C15;
  return (uint32_t)((event->data.u64 * odd_factor + (uint32_t)instance) * odd_factor >> 32) | 1;
}

/* The kernel has just read or written each piece of the program's memory that is read below. */

void xg_note_watch(const xg_registers *registers) {
  const uint32_t number = (uint32_t)registers->rdx;
  if (registers->rax || number >= KNOWN_DESCRIPTORS)
    return;
  watches[number] = (uint32_t)registers->rsi == EPOLL_CTL_DEL
                        ? 0
                        : digest_of(registers->rdi, (const struct epoll_event *)registers->r10);
}

/* epoll lists its events in the order in which they came. */
static xg_ready ready_by_epoll(uint32_t instance, const struct epoll_event *first) {
  for (uint32_t i = 0; i < known_end; i++)
    if (watches[i] == digest_of(instance, first) && may_be_pipe(i))
      return (xg_ready){(int32_t)i, !(first->events & EPOLLIN)};
  return (xg_ready){-1, false};
}

static xg_ready ready_by_poll(const struct pollfd *each, uint32_t count) {
  for (; count; count--, each++)
    if (each->revents)
      return (xg_ready){each->fd, !(each->revents & POLLIN)};
  return (xg_ready){-1, false};
}

/* The set may be shorter than `count` says, but it reaches as far as the open descriptors do. */
static xg_ready ready_by_select(uint32_t count, const uint64_t *readable) {
  enum { WORD_BITS = 64 };
  for (uint32_t i = 0; readable && i < count && i < known_end; i++)
    if (readable[i / WORD_BITS] >> i % WORD_BITS & 1)
      return (xg_ready){(int32_t)i, false};
  return (xg_ready){-1, false};
}

xg_ready xg_find_ready(int64_t call, const xg_registers *registers) {
  const bool has_any = (int64_t)registers->rax > 0;
  if (has_any && xg_awaits_events(call))
    return ready_by_epoll((uint32_t)registers->rdi, (const struct epoll_event *)registers->rsi);
  if (has_any && (call == XG_CALL_poll || call == XG_CALL_ppoll))
    return ready_by_poll((const struct pollfd *)registers->rdi, (uint32_t)registers->rsi);
  if (has_any && (call == XG_CALL_select || call == XG_CALL_pselect6))
    return ready_by_select((uint32_t)registers->rdi, (const uint64_t *)registers->rsi);
  return (xg_ready){-1, false};
}
