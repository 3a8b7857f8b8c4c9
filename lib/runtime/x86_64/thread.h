/* What a traced thread and its process keep for themselves. */
#ifndef XG_RUNTIME_X86_64_THREAD_H
#define XG_RUNTIME_X86_64_THREAD_H

#include "runtime/runtime.h"

#include <linux/rseq.h>
#include <pthread.h>

#pragma GCC visibility push(hidden)

/* The trampolines know the first member of each of these two. */

typedef struct {
  xg_chunk *chunk; /* one that is always full, while it has none */
  uint32_t slot;   /* counted from 1 */
  uint32_t process, generation, chunks_taken, fork, ending_rounds;
  bool untraceable, in_trial;
  struct rseq own_rseq; /* for a C library that registers none */
} xg_thread_state;

/* The kernel zeroes it in the child of any fork, however that was made. */
typedef struct {
  _Alignas(4096) uint64_t long_gap; /* as a difference of stamps */
  _Atomic uint32_t number;
  _Atomic bool populated;
} xg_process_state;

extern _Thread_local xg_thread_state xg_own __attribute__((tls_model("initial-exec")));
extern xg_process_state xg_process;
extern xg_arena *xg_shared;
extern xg_chunk xg_full_chunk;
extern ptrdiff_t xg_rseq_offset; /* from the thread pointer */
extern pthread_key_t xg_thread_end;

/* hooks.S */

void xg_plain_hook(void), xg_slow_hook(void), xg_longjmp_hook(void);
/* Makes that many calls of a traced function that does nothing. */
void xg_trial_calls(unsigned count);
long xg_system_call(long number, long a, long b, long c, long d, long e, long f);

/* chunks.c. These need the thread's signals held. */

uint64_t xg_hold_signals(void);
void xg_release_signals(uint64_t mask);
/* Gives the thread a slot and a chunk. False if it cannot be traced. */
bool xg_begin_thread(void);
void xg_end_thread(void *slot);
/* Each is false once nobody drains. */
bool xg_add_mark(xg_mark mark, uint32_t place, uint64_t time);
bool xg_add_payload(const void *bytes, size_t size);
/* Reads as far as the memory is mapped. */
bool xg_add_memory(uint64_t address, size_t size);
/* Moves on to a fresh chunk unless a few marks and an event still fit. */
bool xg_make_room(bool *waited);

/* detour.c */

/* What the trampolines call when storing an event is not enough. True if one is still to be stored.
 */
bool xg_detour(const xg_registers *registers);
/* Tells how long the thread's open calls have lasted. Needs its signals held. */
void xg_mark_ending(void);

static inline uint64_t xg_now(void) {
  return __builtin_ia32_rdtsc();
}

#pragma GCC visibility pop

#endif
