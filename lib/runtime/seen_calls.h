/* What the runtime tells of a system call in which a thread waited, or by which it wakes another.
 */
#ifndef XG_RUNTIME_SEEN_CALLS_H
#define XG_RUNTIME_SEEN_CALLS_H

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
#define SEEN(number, name, first) XG_CALL_##name = (number),
#include "runtime/seen_calls.def"
#undef SEEN
  XG_PAGE_FAULT = -1, /* as /proc has it */
};

typedef enum { XG_UNSEEN_CALL, XG_ON_NOTHING, XG_ON_FILE, XG_ON_FUTEX } xg_call_subject;

static inline xg_call_subject xg_subject_of_call(int64_t call) {
  static const uint8_t subjects[] = {
#define SEEN(number, name, first) [number] = XG_ON_##first,
#include "runtime/seen_calls.def"
#undef SEEN
  };
  return (uint64_t)call < sizeof subjects ? subjects[call] : XG_UNSEEN_CALL;
}

/* A server does so for nearly every request, and from one place. So that comes with a stack only
 * when its stack pointer has changed. */
static inline bool xg_awaits_events(int64_t call) {
  return call == XG_CALL_epoll_wait || call == XG_CALL_epoll_pwait || call == XG_CALL_epoll_pwait2;
}

/* The other operations wake. */
static inline bool xg_futex_waits(uint64_t operation) {
  enum { LOCK_PI2 = 13 };
  const uint32_t waits = 1 << FUTEX_WAIT | 1 << FUTEX_LOCK_PI | 1 << FUTEX_TRYLOCK_PI |
                         1 << FUTEX_WAIT_BITSET | 1 << FUTEX_WAIT_REQUEUE_PI | 1 << LOCK_PI2;
  const uint32_t command = (uint32_t)operation & (uint32_t)FUTEX_CMD_MASK;
  return command <= LOCK_PI2 && (waits >> command & 1);
}

enum { XG_PEER_BYTES = 32, XG_LINK_BYTES = 248 };

typedef struct {
  int64_t number, result;
  uint64_t began;        /* in ticks */
  uint64_t arguments[2]; /* after a wait for several descriptors, the first is the ready one */
  /* Of a descriptor. Each is 0 or empty if it is not known. */
  uint64_t device, inode;
  uint32_t mode;
  uint32_t for_room; /* it waits for room in a pipe, or makes some; or else it is for data */
  uint16_t peer[XG_PEER_BYTES / 2]; /* a sockaddr */
  char link[XG_LINK_BYTES];         /* as /proc has it */
} xg_seen_call;

static inline void xg_note_file(xg_seen_call *call, const struct stat *file) {
  call->device = file->st_dev;
  call->inode = file->st_ino;
  call->mode = file->st_mode;
}

/* An eventfd is the only file without a type that can be written to. */
static inline bool xg_is_on_pipe(const xg_seen_call *call) {
  return S_ISFIFO(call->mode) || (call->mode && !(call->mode & S_IFMT));
}

#endif
