/* How a thread gets memory to write to, and writes more than a single event. */
#include "runtime/trace/thread.h"

#include "runtime/bytes.h"

#include <linux/futex.h>
#include <linux/prctl.h>
#include <sys/uio.h>
#include <time.h>

enum {
  USUAL_ROOM = 8 * sizeof(xg_raw_event),
  FIRST_TRIALS = 4,
  CHUNKS_BETWEEN_TRIALS = 128,
  NAP_NANOSECONDS = 100000000,
  SPINS_IN_A_NAP = 1 << 22,
  MOST_IDLE_NAPS = 200,
  NAPS_BEFORE_REUSE = 2,
};

/* Naps are counted and not timed, so that stopping the whole job for a while does no harm. */
typedef struct {
  uint32_t round;
  unsigned naps, idle_naps;
} patience;

/* Waits for record's next round. False if there will be none. */
static bool nap(xg_thread *thread, patience *wait) {
  static const struct timespec longest = {0, NAP_NANOSECONDS};
  if (xg_shared->recorder & FUTEX_OWNER_DIED)
    xg_shared->closed = true;
  if (xg_shared->closed)
    return false;
  if (!xg_may_call(XG_CALLS_BASIC))
    xg_stop_calling(thread);
  const bool sleeps = xg_can(thread, XG_CALLS_SLEEP);
  if (sleeps) {
    xg_shared->waiters++;
    XG_SYSTEM_CALL(SYS_futex, &xg_shared->rounds, FUTEX_WAIT, wait->round, &longest);
    xg_shared->waiters--;
  }
  for (int i = 0; !sleeps && i < SPINS_IN_A_NAP && xg_shared->rounds == wait->round; i++)
    __builtin_ia32_pause();
  const uint32_t round = xg_shared->rounds;
  *wait = (patience){round, wait->naps + (round != wait->round),
                     round == wait->round ? wait->idle_naps + 1 : 0};
  if (wait->idle_naps == MOST_IDLE_NAPS) {
    xg_count_missed(XG_MISSED_RECORDER);
    xg_shared->closed = true;
  }
  return !xg_shared->closed;
}

/* It touches each page, so that no fault falls in the program's time. */
static void empty(xg_chunk *chunk) {
  for (size_t at = XG_PAGE_BYTES; at < sizeof *chunk; at += XG_PAGE_BYTES)
    ((volatile char *)chunk)[at] = 0;
  chunk->stamp = xg_stamp(xg_now(), 0);
  atomic_store_explicit(&chunk->used, sizeof(xg_raw_event), memory_order_relaxed);
  atomic_store_explicit(&chunk->next, XG_NO_LINK, memory_order_relaxed);
}

/* A trial that is interrupted comes to the slow path, which then does nothing. */
static uint32_t time_trial(xg_thread *thread) {
  const uint64_t busy = thread->busy, jump_sp = thread->counting.jump_sp,
                 last_sp = thread->counting.last_sp;
  thread->counting.last_sp = (uint64_t)__builtin_frame_address(0);
  thread->in_trial = true;
  thread->hook_chunk = thread->chunk;
  thread->busy = 0;
  const uint64_t start = xg_now();
  xg_trial_calls(XG_TRIAL_CALLS);
  const uint64_t ticks = xg_now() - start;
  thread->busy = busy;
  thread->counting.jump_sp = jump_sp;
  thread->counting.last_sp = last_sp;
  thread->hook_chunk = NULL;
  thread->in_trial = false;
  empty(thread->chunk);
  return ticks > UINT32_MAX ? UINT32_MAX : (uint32_t)ticks;
}

/* A trial would swallow a signal handler's events, so a thread that cannot hold signals makes one
 * only if no other has. */
static bool wants_trial(const xg_thread *thread) {
  const uint32_t taken = thread->chunks_taken;
  return !thread->owner_tid && (thread->may_call || !xg_shared->calibrated) &&
         (taken < FIRST_TRIALS || taken % CHUNKS_BETWEEN_TRIALS == 0);
}

/* `record` sees the chunk only once `link` names it. */
static void start_chunk(xg_thread *thread, xg_chunk *chunk, _Atomic int32_t *link, int32_t number) {
  thread->chunk = chunk;
  empty(chunk);
  if (wants_trial(thread)) {
    time_trial(thread); /* warms the caches */
    xg_add_mark(thread, XG_MARK_COST, time_trial(thread), xg_now());
    xg_shared->calibrated = true;
  }
  thread->chunks_taken++;
  atomic_store_explicit(link, number, memory_order_release);
}

/* Other threads may hold all the rest for good. */
static bool await_own_chunk(xg_thread *thread, patience *wait) {
  thread->chunk->next = XG_SAME_CHUNK;
  while (thread->chunk->next != XG_NO_LINK)
    if (!nap(thread, wait))
      return false;
  return true;
}

static bool next_chunk(xg_thread *thread) {
  patience wait = {.round = xg_shared->rounds};
  while (wait.naps < NAPS_BEFORE_REUSE) {
    int32_t number;
    xg_chunk *chunk = xg_claim_chunk(thread, &number);
    if (chunk) {
      start_chunk(thread, chunk, &thread->chunk->next, number);
      return true;
    }
    if (!nap(thread, &wait))
      return false;
  }
  return await_own_chunk(thread, &wait);
}

static uint32_t used_bytes(const xg_thread *thread) {
  const uint32_t used = atomic_load_explicit(&thread->chunk->used, memory_order_relaxed);
  return used >= sizeof(xg_raw_event) && used < XG_CHUNK_BYTES ? used : XG_CHUNK_BYTES;
}

/* Room for at least `size` bytes. */
typedef struct {
  xg_raw_event *events; /* NULL if there is none */
  uint32_t offset;
} room;

static room reserve(xg_thread *thread, size_t size) {
  for (;;) {
    const uint32_t used = used_bytes(thread);
    if (XG_CHUNK_BYTES - used >= size)
      return (room){(xg_raw_event *)((char *)thread->chunk + used), used};
    if (xg_shared->closed || !next_chunk(thread))
      return (room){NULL, 0};
  }
}

static void commit(xg_thread *thread, room filled, size_t events) {
  atomic_store_explicit(&thread->chunk->used,
                        filled.offset + (uint32_t)(events * sizeof(xg_raw_event)),
                        memory_order_release);
}

xg_raw_event xg_last_event(const xg_thread *thread) {
  return ((const xg_raw_event *)((const char *)thread->chunk + used_bytes(thread)))[-1];
}

bool xg_make_room(xg_thread *thread) {
  return reserve(thread, USUAL_ROOM).events;
}

bool xg_add_event(xg_thread *thread, xg_raw_event event) {
  const room free = reserve(thread, sizeof event);
  if (!free.events)
    return false;
  *free.events = event;
  commit(thread, free, 1);
  return true;
}

bool xg_add_mark(xg_thread *thread, xg_mark mark, uint32_t value, uint64_t time) {
  return xg_add_event(thread, (xg_raw_event){xg_stamp(time, 0), mark, {value}});
}

/* Returns how many bytes it could copy. */
typedef size_t copier(const xg_thread *thread, void *to, const char *from, size_t size);

static size_t copy_known(const xg_thread *thread, void *to, const char *from, size_t size) {
  (void)thread;
  xg_copy_bytes(to, from, size);
  return size;
}

size_t xg_copy_mapped(const xg_thread *thread, void *to, const char *from, size_t size) {
  if (!thread->may_call)
    return 0;
  const struct iovec ours = {to, size}, theirs = {(void *)from, size};
  const long copied = XG_SYSTEM_CALL(SYS_process_vm_readv, thread->slot->tid, &ours, 1, &theirs, 1);
  return copied > 0 ? (size_t)copied : 0;
}

static bool add_parts(xg_thread *thread, const char *bytes, size_t size, copier *copy) {
  while (size) {
    const room free = reserve(thread, 2 * sizeof(xg_raw_event));
    if (!free.events)
      return false;
    const size_t most = XG_CHUNK_BYTES - free.offset - sizeof(xg_raw_event);
    const size_t wanted = size < most ? size : most;
    const size_t part = copy(thread, free.events + 1, bytes, wanted);
    *free.events = (xg_raw_event){0, XG_MARK_PAYLOAD, {(uint32_t)part}};
    commit(thread, free, 1 + xg_payload_events(part));
    bytes += part;
    size = part == wanted ? size - part : 0;
  }
  return true;
}

bool xg_add_payload(xg_thread *thread, const void *bytes, size_t size) {
  return add_parts(thread, bytes, size, copy_known);
}

bool xg_add_memory(xg_thread *thread, uint64_t address, size_t size) {
  return add_parts(thread, (const char *)address, size, xg_copy_mapped);
}

static bool lacks_rseq(void) {
  const struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + xg_rseq_offset);
  return xg_rseq_offset && (int32_t)area->cpu_id < 0;
}

static void describe_thread(const xg_thread *thread, xg_slot *slot) {
  slot->pid = xg_process.pid;
  slot->tid = thread->may_call ? (uint32_t)XG_SYSTEM_CALL(SYS_gettid) : 0;
  slot->pid_namespace = xg_pid_namespace;
  slot->exit_futex = 0;
  if (xg_can(thread, XG_CALLS_NAMES))
    XG_SYSTEM_CALL(SYS_prctl, PR_GET_TID_ADDRESS, &slot->exit_futex);
  slot->serial = ++xg_shared->threads;
  slot->thread_pointer = (uint64_t)__builtin_thread_pointer();
}

/* Threads that have ended hold their room until `record` has swept. */
static bool claim_room(xg_thread *thread) {
  patience wait = {.round = xg_shared->rounds};
  do {
    int32_t number;
    if (!thread->slot && (thread->slot = xg_claim_slot(thread)))
      xg_shared->live_threads++;
    xg_chunk *chunk = thread->slot ? xg_claim_chunk(thread, &number) : NULL;
    if (chunk) {
      describe_thread(thread, thread->slot);
      start_chunk(thread, chunk, &thread->slot->first, number);
      return true;
    }
    xg_shared->sweep_wanted |= xg_is_crowded(thread);
  } while (!(xg_is_crowded(thread) && xg_shared->swept) && nap(thread, &wait));
  if (thread->slot) {
    thread->slot->process = 0;
    xg_shared->live_threads--;
  }
  return false;
}

bool xg_begin_thread(xg_thread *thread) {
  xg_begin_process(thread);
  /* The child of vfork runs in its parent's place, and must not claim a slot in its own name. */
  if (thread->may_call && XG_SYSTEM_CALL(SYS_getpid) != xg_process.pid)
    return false;
  thread->process = xg_process.number;
  thread->slot = NULL;
  thread->counting.mask = thread->counting.usual_mask = 0;
  thread->counting.last_sp = 0;
  thread->buckets = NULL;
  thread->next_counter = 0;
  thread->generation = thread->chunks_taken = thread->owner_tid = 0;
  thread->lacks_rseq = lacks_rseq();
  thread->long_gap = xg_stamp(xg_shared->long_gap, 0);
  thread->readings.short_limit = thread->timer.next_check = 0;
  thread->timer.runs = false;
  thread->loop_sp = NULL;
  thread->naming = (xg_naming){0};
  thread->untraced = !claim_room(thread);
  if (thread->untraced && !xg_shared->closed)
    xg_count_missed(XG_MISSED_THREADS);
  return !thread->untraced;
}
