/* How calls are counted without the clock.
 *
 * A thread has a counter for each callee and return address, since that address tells the caller.
 * After a tail call it does not, so a jump leaves a note for its target. Counters lie in chunks of
 * the arena, where they survive the program. Every so many calls a counter stores a tick among the
 * thread's events, which tells `record` beneath which timed call they were made. */
#ifndef XG_RUNTIME_COUNTERS_H
#define XG_RUNTIME_COUNTERS_H

#include "runtime/arena.h"

/* For hooks.S. The assertions below tie them to the types. */
#define XG_MOST_UNTOLD_CALLS 4096
#define XG_COUNTER_NEXT_AT 8
#define XG_COUNTER_TALLY_AT 16
#define XG_COUNTER_TICK_AT 40
#define XG_COUNTER_CONTEXT_AT 44
#define XG_COUNTER_PERIOD_AT 48
#define XG_COUNTING_BUCKETS_AT 0
#define XG_COUNTING_JUMP_SP_AT 8
#define XG_COUNTING_JUMP_RETURN_AT 16
#define XG_COUNTING_FOLLOWED_SP_AT 24
#define XG_COUNTING_JUMP_HEAD_AT 32
#define XG_COUNTING_EVENTS_AT 36
#define XG_COUNTING_MASK_AT 40
#define XG_COUNTING_USUAL_MASK_AT 44
#define XG_COUNTING_LAST_SP_AT 48

#ifndef __ASSEMBLER__

/* Its thread writes all but the period. */
typedef struct xg_counter {
  _Alignas(64) uint64_t key; /* see xg_counter_key */
  struct xg_counter *next;   /* in its bucket, at the program's address */
  _Atomic uint64_t tally;    /* see xg_tally */
  uint64_t return_address;
  uint32_t callee_head, jump_head; /* the second is 0 without a jump */
  uint32_t tick_head;              /* has its index in the arena as the id */
  uint32_t context;                /* the thread's `events` at the last tick */
  /* The calls from one tick to the next, which `record` sets. Until then there is a tick whenever
   * the thread has stored an event since the last, so that the timed call above each is known. */
  _Atomic uint32_t period;
} xg_counter;

enum {
  XG_CHUNK_COUNTERS = XG_CHUNK_BYTES / sizeof(xg_counter),
  XG_BUCKETS = 2048,
  XG_BUCKET_MASK = (XG_BUCKETS - 1) * sizeof(xg_counter *), /* makes a key a bucket's offset */
};

/* What the hooks keep for a thread. A stack pointer here is a stub's, after it has pushed r10. */
typedef struct {
  /* From the thread pointer. A stub tests nothing before it reads a bucket's first counter. So an
   * empty bucket holds one that has no key, and until there are buckets, the word at the thread
   * pointer, which points to itself, stands in for them. */
  int64_t buckets;
  uint64_t jump_sp, jump_return_address; /* of the last tail call, until its target is entered */
  /* A timed call lasts as long as the call that it jumps to. So that one is followed: it is timed
   * although its function is counted. */
  uint64_t followed_sp;
  uint32_t jump_head; /* of kind XG_RAW_TAIL_EXIT if the call was timed, else XG_RAW_COUNTED */
  uint32_t events;    /* how many it has stored, without ticks */
  /* The first bucket is always empty, so a mask of 0 makes a stub look closer. */
  uint32_t mask;       /* the next, or 0 while a jump is noted */
  uint32_t usual_mask; /* XG_BUCKET_MASK, or 0 to send every call to the slow path */
  uint64_t last_sp;    /* of the last function event, as that event has it */
} xg_counting;

_Static_assert(offsetof(xg_counter, key) == 0 && offsetof(xg_counter, next) == XG_COUNTER_NEXT_AT &&
                   offsetof(xg_counter, tally) == XG_COUNTER_TALLY_AT &&
                   offsetof(xg_counter, tick_head) == XG_COUNTER_TICK_AT &&
                   offsetof(xg_counter, context) == XG_COUNTER_CONTEXT_AT &&
                   offsetof(xg_counter, period) == XG_COUNTER_PERIOD_AT,
               "the hooks and stubs read and write these");
_Static_assert(offsetof(xg_counting, buckets) == XG_COUNTING_BUCKETS_AT &&
                   offsetof(xg_counting, jump_sp) == XG_COUNTING_JUMP_SP_AT &&
                   offsetof(xg_counting, jump_return_address) == XG_COUNTING_JUMP_RETURN_AT &&
                   offsetof(xg_counting, followed_sp) == XG_COUNTING_FOLLOWED_SP_AT &&
                   offsetof(xg_counting, jump_head) == XG_COUNTING_JUMP_HEAD_AT &&
                   offsetof(xg_counting, events) == XG_COUNTING_EVENTS_AT &&
                   offsetof(xg_counting, mask) == XG_COUNTING_MASK_AT &&
                   offsetof(xg_counting, usual_mask) == XG_COUNTING_USUAL_MASK_AT &&
                   offsetof(xg_counting, last_sp) == XG_COUNTING_LAST_SP_AT,
               "and these");

/* `site` is the address that the callee's stub returns to. Stubs compare only the keys, which are
 * too long to be equal by chance. */
static inline uint64_t xg_counter_key(uint64_t site, uint64_t return_address, uint32_t jump_head) {
  return (uint64_t)(int32_t)site * return_address + jump_head;
}

static inline size_t xg_counter_bucket(uint64_t key) {
  const size_t bucket = (key & XG_BUCKET_MASK) / sizeof(xg_counter *);
  return bucket ? bucket : 1;
}

/* The low half counts up, and a tick is due once it is not negative. Both halves together are the
 * calls so far, which `record` can thus read at any moment. They wrap around. */
static inline uint64_t xg_tally(uint32_t calls, uint32_t period) {
  return (uint64_t)(calls + period) << 32 | (uint32_t)-period;
}

static inline uint32_t xg_tally_calls(uint64_t tally) {
  return (uint32_t)(tally >> 32) + (uint32_t)tally;
}

#endif
#endif
