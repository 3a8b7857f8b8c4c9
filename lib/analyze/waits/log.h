/* The waits of a trace's threads: where each was, on what, and who ended it. Times are ticks on the
 * trace's own clock. */
#ifndef XG_ANALYZE_WAITS_LOG_H
#define XG_ANALYZE_WAITS_LOG_H

#include "profile/profile.h"
#include "support/containers/array.h"

/* Where a thread was. Functions are those of the log, which has them whatever a filter drops. */
typedef struct {
  const xg_function *function; /* the program's own, or NULL */
  const xg_function *library;  /* the one that it had called, or NULL */
  uint32_t line;               /* of that call, or else of the function */
  bool is_signalled;           /* it waits for a condition or a semaphore, and not for a lock */
} xg_wait_site;

typedef struct {
  uint64_t time, key;
  uint32_t thread, site;
} xg_release;

typedef struct xg_wait {
  uint64_t start, end;
  uint64_t key;             /* of what it was on, or 0 */
  const char *call, *on;    /* each is one pointer for one text, and may be empty */
  const xg_release *holder; /* of the releases in it, the one that it waited longest for; or NULL */
  uint64_t held_from;       /* when the wait for that one began */
  uint32_t thread, site;
  uint32_t cause; /* the profile's function that `tail` charges it to */
  bool preempted; /* and not blocked */
  bool suspended; /* likewise; only exports show these */
  bool kept;      /* by the filter */
  bool idle;
} xg_wait;

typedef struct {
  uint32_t input, process, id;
  uint64_t origin;          /* the time of its input's first record */
  size_t first_wait, waits; /* in the log's, which are in order of thread and then of time */
} xg_waiting_thread;

/* Zeroed is empty. */
typedef struct {
  xg_profile *functions;
  XG_LIST(xg_waiting_thread) threads;
  XG_LIST(xg_wait) waits;
  XG_LIST(xg_release) releases;
  xg_wait_site *sites;
  xg_index first_takers;   /* by key: the site, from 1, where it was first seen */
  xg_index thread_numbers; /* from 1, by xg_thread_key or else by the next key that is free */
  GStringChunk *texts;
} xg_wait_log;

static inline uint64_t xg_thread_key(uint32_t input, uint32_t process, uint32_t id) {
  return xg_pair(id ^ input << 22, process);
}

/* Finds each wait's holder, and the first taker of each key. Afterwards the log is only read. */
xg_error *xg_wait_log_join(xg_wait_log *log);
void xg_wait_log_clear(xg_wait_log *log);

/* NULL if it has no waits and no releases. */
const xg_waiting_thread *xg_find_waiting_thread(const xg_wait_log *log, uint32_t input,
                                                uint32_t process, uint32_t id);
/* Those of a thread that lie partly in a span. Returns the first, and sets *end. */
const xg_wait *xg_waits_between(const xg_wait_log *log, const xg_waiting_thread *thread,
                                uint64_t from, uint64_t to, const xg_wait **end);

/* What a wait's holder did meanwhile. */
typedef struct {
  const xg_wait *wait; /* its longest, if it waited for most of the time; else NULL */
  uint64_t ticks;      /* of all its waits like that one */
} xg_meanwhile;
xg_meanwhile xg_holder_meanwhile(const xg_wait_log *log, const xg_wait *wait);

/* For the `wait` of an xg_meanwhile. */
static inline const char *xg_holder_state(const xg_wait *meanwhile) {
  return !meanwhile ? "running" : meanwhile->preempted ? "preempted" : "blocked";
}

/* The library function that it was in, or else the system call. May be empty. */
const char *xg_wait_in(const xg_wait_log *log, const xg_wait *wait);

/* A chain of holders is followed this far. */
enum { XG_LONGEST_WAIT_CHAIN = 4 };

#endif
