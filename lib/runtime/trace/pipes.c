/* Knows which descriptors are pipes or eventfds, and when a call on one may end another's wait. */
#include "runtime/trace/pipes.h"

#include "runtime/seen_calls.h"

#include <poll.h>
#include <sys/epoll.h>

/* In usual long gaps. */
enum { QUIET_PIPE = 250, BETWEEN_READS = 4 };
enum { KNOWN_DESCRIPTORS = 4096 };

typedef struct {
  _Atomic uint64_t written_at; /* or `no_pipe`, or 0 if it is not known */
  _Atomic uint64_t read_at;    /* while a writer waited */
  /* How epoll tells of it: the instance's descriptor plus one, and the program's own data. */
  _Atomic uint64_t watcher, token;
} descriptor;

static const uint64_t no_pipe = UINT64_MAX;
static descriptor descriptors[KNOWN_DESCRIPTORS];
static _Atomic uint32_t written_end; /* no descriptor from this one on was written to as a pipe */

static descriptor *possible_pipe(uint32_t number) {
  return number < KNOWN_DESCRIPTORS && descriptors[number].written_at != no_pipe
             ? &descriptors[number]
             : NULL;
}

void xg_forget_descriptor(uint32_t number) {
  if (number < KNOWN_DESCRIPTORS && (descriptors[number].written_at || descriptors[number].watcher))
    descriptors[number].written_at = descriptors[number].watcher = 0;
}

void xg_learn_descriptor(uint32_t number, bool is_pipe) {
  if (!is_pipe)
    descriptors[number].written_at = no_pipe;
  else if (number >= written_end)
    written_end = number + 1;
}

/* A reader that has waited long has had no write in that time. Until one has been seen to, only a
 * very long quiet is worth telling of. */
bool xg_may_wake_reader(uint32_t number, uint64_t time) {
  descriptor *pipe = possible_pipe(number);
  if (!pipe)
    return false;
  const uint64_t last = pipe->written_at;
  atomic_store_explicit(&pipe->written_at, time, memory_order_relaxed);
  return time - last > (xg_shared->awaits_pipes ? XG_LEAST_WAIT : QUIET_PIPE) * xg_shared->long_gap;
}

/* Which pipe the writer waits for is not known here, so the reads of all are told of. */
bool xg_may_wake_writer(uint32_t number, uint64_t time) {
  descriptor *pipe = xg_shared->pipe_writers ? possible_pipe(number) : NULL;
  if (!pipe || (int64_t)(time - xg_shared->pipe_writers_since) < (int64_t)xg_shared->long_gap ||
      time - pipe->read_at < BETWEEN_READS * xg_shared->long_gap)
    return false;
  pipe->read_at = time;
  return true;
}

bool xg_begin_write(uint32_t number, uint64_t time) {
  const bool counts = possible_pipe(number);
  if (counts && xg_shared->pipe_writers++ == 0)
    atomic_store_explicit(&xg_shared->pipe_writers_since, time, memory_order_relaxed);
  return counts;
}

/* The kernel has just read or written each piece of the program's memory that is read below. */

void xg_note_watch(const xg_registers *registers) {
  const uint32_t number = (uint32_t)registers->rdx;
  if (registers->rax || number >= KNOWN_DESCRIPTORS)
    return;
  const bool ends = (uint32_t)registers->rsi == EPOLL_CTL_DEL;
  descriptors[number].watcher = ends ? 0 : (uint32_t)registers->rdi + 1;
  descriptors[number].token = ends ? 0 : ((const struct epoll_event *)registers->r10)->data.u64;
}

/* epoll lists its events in the order in which they came. */
static xg_ready ready_by_epoll(uint32_t instance, const struct epoll_event *first) {
  for (uint32_t i = 0; i < written_end; i++)
    if (descriptors[i].watcher == instance + 1 && descriptors[i].token == first->data.u64 &&
        possible_pipe(i))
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
  for (uint32_t i = 0; readable && i < count && i < written_end; i++)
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
