/* How a thread gets memory to write to, and writes more than a single event. */
#include "runtime/x86_64/thread.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

enum {
  RSEQ_SIGNATURE = 0x53053053,
  POPULATE_READ = 22, /* older headers lack it */
  USUAL_ROOM = 6 * sizeof(xg_raw_event),
  CHUNKS_BETWEEN_TRIALS = 128,
  CHUNKS_OF_A_BRIEF_CHILD = 4,
  NAP_NANOSECONDS = 100000000,
  NAPS_FOR_A_ZOMBIE = 30,
  MOST_IDLE_NAPS = 200,
  KEYS_WITHOUT_MALLOC = 32,
};

uint64_t xg_hold_signals(void) {
  uint64_t all = UINT64_MAX, mask = 0;
  xg_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&mask, sizeof mask, 0, 0);
  return mask;
}

void xg_release_signals(uint64_t mask) {
  xg_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask, 0, 0);
}

/* Either sign alone may only mean that we are in another namespace. */
static bool recorder_is_gone(unsigned idle_naps) {
  if (idle_naps < NAPS_FOR_A_ZOMBIE &&
      xg_system_call(SYS_kill, xg_shared->recorder, 0, 0, 0, 0, 0) != -ESRCH)
    return false;
  long probe = xg_system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
                              0, 0, 0);
  if (probe < 0)
    return false;
  long result = xg_system_call(SYS_connect, probe, (long)&xg_recorder_address,
                               xg_recorder_address_size, 0, 0, 0);
  xg_system_call(SYS_close, probe, 0, 0, 0, 0, 0);
  return result == -ECONNREFUSED;
}

static xg_chunk *find_free_chunk(void) {
  const uint32_t count = xg_shared->spare_chunks + xg_shared->slots_used;
  const uint32_t start = xg_shared->next_to_try;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t index = (start + i) % count, nobody = 0;
    if (!xg_shared->owners[index] &&
        atomic_compare_exchange_strong(&xg_shared->owners[index], &nobody, xg_own.slot)) {
      atomic_store_explicit(&xg_shared->next_to_try, index + 1, memory_order_relaxed);
      return &xg_shared->chunks[index];
    }
  }
  return NULL;
}

/* Sleeps until the round after `drains`. Naps are counted and not timed, so that stopping the whole
 * job for a while does no harm. */
static void nap(uint32_t drains, unsigned *idle_naps) {
  xg_shared->waiters++;
  xg_system_call(SYS_futex, (long)&xg_shared->drains, FUTEX_WAIT, drains,
                 (long)&(struct timespec){0, NAP_NANOSECONDS}, 0, 0);
  xg_shared->waiters--;
  *idle_naps = drains == xg_shared->drains ? *idle_naps + 1 : 0;
  if (*idle_naps == MOST_IDLE_NAPS || (*idle_naps && recorder_is_gone(*idle_naps)))
    xg_shared->closed = true;
}

static xg_chunk *await_free_chunk(bool *waited) {
  for (unsigned idle_naps = 0; !xg_shared->closed;) {
    uint32_t drains = xg_shared->drains;
    xg_chunk *chunk = find_free_chunk();
    if (chunk)
      return chunk;
    *waited = true;
    nap(drains, &idle_naps);
  }
  return NULL;
}

static void empty(xg_chunk *chunk) {
  chunk->stamp = xg_now() << XG_STAMP_SHIFT;
  atomic_store_explicit(&chunk->used, sizeof(xg_raw_event), memory_order_relaxed);
  atomic_store_explicit(&chunk->next, XG_NO_CHUNK_YET, memory_order_relaxed);
}

static void populate(const void *start, size_t size) {
  xg_system_call(SYS_madvise, (long)start, (long)size, POPULATE_READ, 0, 0, 0);
}

/* A trial that is interrupted would come back here for a detour, which has nothing to do. */
static uint32_t time_trial(xg_chunk *chunk) {
  xg_own.in_trial = true;
  uint64_t start = xg_now();
  xg_trial_calls(XG_TRIAL_CALLS);
  uint64_t ticks = xg_now() - start;
  xg_own.in_trial = false;
  empty(chunk);
  return ticks > UINT32_MAX ? UINT32_MAX : (uint32_t)ticks;
}

static bool take_chunk(_Atomic int32_t *link, bool *waited) {
  xg_chunk *chunk = await_free_chunk(waited);
  xg_own.chunk = chunk ? chunk : &xg_full_chunk;
  if (!chunk)
    return false;
  if (xg_own.chunks_taken == CHUNKS_OF_A_BRIEF_CHILD &&
      !atomic_exchange(&xg_process.populated, true))
    populate(xg_shared->chunks, (xg_shared->spare_chunks + xg_shared->slots_used) * sizeof *chunk);
  empty(chunk);
  bool tries = xg_own.chunks_taken < CHUNKS_OF_A_BRIEF_CHILD ||
               xg_own.chunks_taken % CHUNKS_BETWEEN_TRIALS == 0;
  xg_own.chunks_taken++;
  if (tries && time_trial(chunk)) /* the first warms the caches */
    xg_add_mark(XG_MARK_COST, time_trial(chunk), xg_now());
  atomic_store_explicit(link, (int32_t)(chunk - xg_shared->chunks) + 1, memory_order_release);
  return true;
}

static uint32_t room_left(void) {
  return XG_CHUNK_BYTES - atomic_load_explicit(&xg_own.chunk->used, memory_order_relaxed);
}

/* NULL once nobody drains. */
static xg_raw_event *reserve(size_t size, bool *waited) {
  if (room_left() < size && (xg_shared->closed || !take_chunk(&xg_own.chunk->next, waited)))
    return NULL;
  return (xg_raw_event *)((char *)xg_own.chunk + XG_CHUNK_BYTES - room_left());
}

static void commit(size_t size) {
  size_t padded = (size + sizeof(xg_raw_event) - 1) & ~(sizeof(xg_raw_event) - 1);
  atomic_store_explicit(&xg_own.chunk->used, XG_CHUNK_BYTES - room_left() + (uint32_t)padded,
                        memory_order_release);
}

bool xg_make_room(bool *waited) {
  return reserve(USUAL_ROOM, waited);
}

bool xg_add_mark(xg_mark mark, uint32_t place, uint64_t time) {
  xg_raw_event *event = reserve(sizeof *event, &(bool){false});
  if (!event)
    return false;
  *event = (xg_raw_event){time << XG_STAMP_SHIFT, mark, place};
  commit(sizeof *event);
  return true;
}

typedef size_t copier(char *to, const char *from, size_t size);

static size_t copy_bytes(char *to, const char *from, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((volatile char *)to)[i] = from[i]; /* so that it does not become a call of memcpy */
  return size;
}

static size_t copy_mapped(char *to, const char *from, size_t size) {
  long copied = xg_system_call(SYS_process_vm_readv, xg_shared->slots[xg_own.slot - 1].tid,
                               (long)&(struct iovec){to, size}, 1,
                               (long)&(struct iovec){(void *)from, size}, 1, 0);
  return copied > 0 ? (size_t)copied : 0;
}

static bool add_parts(const char *bytes, size_t size, copier *copy) {
  while (size) {
    xg_raw_event *event = reserve(2 * sizeof *event, &(bool){false});
    if (!event)
      return false;
    size_t room = room_left() - sizeof *event, wanted = size < room ? size : room;
    size_t part = copy((char *)(event + 1), bytes, wanted);
    *event = (xg_raw_event){0, XG_MARK_PAYLOAD, (uint32_t)part};
    commit(sizeof *event + part);
    bytes += part;
    size = part == wanted ? size - part : 0;
  }
  return true;
}

bool xg_add_payload(const void *bytes, size_t size) {
  return add_parts(bytes, size, copy_bytes);
}

bool xg_add_memory(uint64_t address, size_t size) {
  return add_parts((const char *)address, size, copy_mapped);
}

static bool has_rseq(void) {
  struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + xg_rseq_offset);
  if (area != &xg_own.own_rseq)
    return (int32_t)area->cpu_id >= 0;
  long result = xg_system_call(SYS_rseq, (long)area, sizeof *area, 0, RSEQ_SIGNATURE, 0, 0);
  return result == 0 || result == -EBUSY;
}

static xg_slot *claim_slot(uint32_t process) {
  for (uint32_t i = 0; i < XG_MOST_LIVE_THREADS; i++) {
    xg_slot *slot = &xg_shared->slots[i];
    if (slot->process || !atomic_compare_exchange_strong(&slot->process, &(uint32_t){0}, process))
      continue;
    uint32_t used = xg_shared->slots_used;
    if (used <= i)
      populate(&xg_shared->chunks[xg_shared->spare_chunks + i], sizeof(xg_chunk));
    while (used <= i && !atomic_compare_exchange_weak(&xg_shared->slots_used, &used, i + 1))
      continue;
    return slot;
  }
  return NULL;
}

/* Threads that have ended hold their slots until `record` has caught up. */
static xg_slot *await_slot(uint32_t process) {
  for (unsigned idle_naps = 0; !xg_shared->closed;) {
    uint32_t drains = xg_shared->drains;
    xg_slot *slot = claim_slot(process);
    if (slot)
      return slot;
    xg_shared->slot_wanted = true;
    if (xg_shared->crowded)
      break;
    nap(drains, &idle_naps);
  }
  return NULL;
}

bool xg_begin_thread(void) {
  xg_own.chunk = &xg_full_chunk;
  xg_own.process = xg_process_number();
  xg_own.slot = xg_own.generation = xg_own.chunks_taken = 0;
  xg_slot *slot = has_rseq() ? await_slot(xg_own.process) : NULL;
  if (!slot) {
    xg_own.untraceable = true;
    xg_shared->lost_threads++;
    return false;
  }
  slot->pid = (uint32_t)xg_system_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
  slot->tid = (uint32_t)xg_system_call(SYS_gettid, 0, 0, 0, 0, 0, 0);
  xg_own.slot = (uint32_t)(slot - xg_shared->slots) + 1;
  if (xg_thread_end < KEYS_WITHOUT_MALLOC)
    pthread_setspecific(xg_thread_end, slot);
  return take_chunk(&slot->first, &(bool){false});
}

void xg_end_thread(void *slot) {
  /* The program's own destructors have their turn first. */
  if (++xg_own.ending_rounds < PTHREAD_DESTRUCTOR_ITERATIONS &&
      !pthread_setspecific(xg_thread_end, slot))
    return;
  uint64_t mask = xg_hold_signals();
  xg_mark_ending();
  if (xg_own.process == xg_process.number && xg_own.chunk != &xg_full_chunk)
    xg_own.chunk->next = XG_LAST_CHUNK;
  xg_own.chunk = &xg_full_chunk;
  xg_own.process = 0;
  xg_release_signals(mask);
}
