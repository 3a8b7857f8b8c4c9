#include "record/stream/drain.h"

#include "record/channel.h"
#include "record/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reading a thread's clocks takes about a microsecond, so shorter gaps would cost too much. */
enum {
  LONG_GAPS_A_SECOND = 50000,
  CHUNKS_IN_A_TURN = 128,
  ROUNDS_TO_WAIT = 4,
  WORTH_SWEEPING = 64
};

/* A mapping keeps its open file, and so that file's lock, until the last process lets go of it. */
static int share(int fd) {
  char path[32];
  g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int shared = open(path, O_RDWR | O_CLOEXEC);
  if (shared >= 0 && flock(shared, LOCK_SH) != 0)
    xg_close(&shared);
  return shared;
}

xg_error *xg_drain_open(xg_drain *drain, xg_script *script, bool budgeted, int *shared) {
  /* Pages cost a millisecond a MiB to get and to free, and a budget fills few of them. */
  const uint32_t spare_chunks = XG_MOST_SPARE_CHUNKS / (budgeted ? 4 : 1);
  *drain = (xg_drain){.fd = memfd_create("xgraph-record", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                      .script = script};
  void *arena = MAP_FAILED;
  if (drain->fd >= 0 && ftruncate(drain->fd, sizeof(xg_arena)) == 0 &&
      fcntl(drain->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
    arena = mmap(NULL, sizeof(xg_arena), PROT_READ | PROT_WRITE, MAP_SHARED, drain->fd, 0);
  if (arena == MAP_FAILED || (*shared = share(drain->fd)) < 0)
    return xg_fail_errno("cannot make memory to share with the program");
  drain->arena = arena;
  if (mmap(arena, xg_ready_bytes(spare_chunks), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED | MAP_POPULATE, drain->fd, 0) != arena)
    return xg_fail_memory();
  drain->arena->recorder = getpid();
  drain->arena->spare_chunks = spare_chunks;
  drain->arena->long_gap = (uint64_t)(script->ticks_per_second / LONG_GAPS_A_SECOND);
  return NULL;
}

static void wake_waiters(xg_arena *arena) {
  arena->drains++;
  if (arena->waiters)
    syscall(SYS_futex, &arena->drains, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void xg_drain_close(xg_drain *drain) {
  XG_EACH_DRAINED(thread, drain) {
    xg_scribe_free(thread->scribe);
  }
  if (drain->arena) {
    drain->arena->closed = true;
    wake_waiters(drain->arena);
    munmap(drain->arena, sizeof(xg_arena));
  }
  if (drain->script)
    xg_close(&drain->fd);
  g_free(drain->threads);
  *drain = (xg_drain){0};
}

bool xg_drain_is_used(const xg_drain *drain) {
  return flock(drain->fd, LOCK_EX | LOCK_NB) != 0;
}

static bool is_chunk(int32_t number) {
  return number > 0 && number <= XG_CHUNKS;
}

const xg_slot *xg_drain_slot(const xg_drain *drain, const xg_drained *thread) {
  return &drain->arena->slots[thread - drain->threads];
}

xg_known_end xg_drain_end_of(const xg_drain *drain, const xg_drained *thread) {
  const xg_slot *slot = xg_drain_slot(drain, thread);
  const uint64_t exit_time = slot->exit_time;
  return (xg_known_end){.exit_time = exit_time <= xg_ticks() ? exit_time : 0,
                        .exit_cpu_nanoseconds = slot->exit_cpu_nanoseconds};
}

/* The ticks are of its process, or 0 if that goes on. */
static void release_slot(xg_drain *drain, uint32_t index, uint64_t seen_alive, uint64_t seen_gone) {
  xg_drained *thread = &drain->threads[index];
  if (thread->scribe) {
    xg_known_end end = seen_gone ? xg_drain_end_of(drain, thread) : (xg_known_end){0};
    end.seen_alive = seen_alive;
    end.seen_gone = seen_gone;
    xg_scribe_end(thread->scribe, end);
  }
  if (is_chunk(thread->chunk))
    drain->arena->owners[thread->chunk - 1] = 0;
  xg_scribe_free(thread->scribe);
  *thread = (xg_drained){0};
  drain->arena->slots[index].exit_time = 0;
  drain->arena->slots[index].first = XG_NO_CHUNK_YET;
  drain->arena->slots[index].process = 0;
  drain->arena->crowded = false;
}

/* False if the thread waits for the one that forked it, which it does for a few rounds. */
static bool take_events(xg_drain *drain, xg_drained *thread, size_t *total) {
  const xg_chunk *chunk = &drain->arena->chunks[thread->chunk - 1];
  const uint32_t used = atomic_load_explicit(&chunk->used, memory_order_acquire);
  const size_t there = CLAMP(used, sizeof(xg_raw_event), XG_CHUNK_BYTES) / sizeof(xg_raw_event) - 1;
  if (there <= thread->taken)
    return true;
  size_t taken = xg_scribe_take(thread->scribe, chunk->events + thread->taken,
                                there - thread->taken, thread->rounds_waited < ROUNDS_TO_WAIT);
  thread->taken += (uint32_t)taken;
  *total += taken;
  thread->rounds_waited += thread->taken < there;
  drain->wants_thorough |= thread->taken < there;
  return thread->taken == there;
}

static size_t drain_thread(xg_drain *drain, uint32_t index, bool thorough, unsigned most_chunks) {
  xg_drained *thread = &drain->threads[index];
  size_t total = 0;
  int32_t next = XG_NO_CHUNK_YET;
  for (unsigned turn = 0; turn < most_chunks; turn++) {
    next =
        atomic_load_explicit(&drain->arena->chunks[thread->chunk - 1].next, memory_order_acquire);
    if ((!next && !thorough) || !take_events(drain, thread, &total))
      next = XG_NO_CHUNK_YET;
    if (!is_chunk(next))
      break;
    atomic_store_explicit(&drain->arena->owners[thread->chunk - 1], 0, memory_order_release);
    thread->chunk = next;
    thread->taken = 0;
  }
  xg_scribe_pause(thread->scribe);
  if (next == XG_LAST_CHUNK)
    release_slot(drain, index, 0, 0);
  return total;
}

static void cover_slots(xg_drain *drain) {
  const uint32_t used = drain->arena->slots_used, count = MIN(used, XG_MOST_LIVE_THREADS);
  if (count <= drain->thread_count)
    return;
  drain->threads = g_renew(xg_drained, drain->threads, count);
  memset(drain->threads + drain->thread_count, 0,
         (count - drain->thread_count) * sizeof *drain->threads);
  drain->thread_count = count;
}

static size_t drain_threads(xg_drain *drain, bool thorough, unsigned most_chunks) {
  thorough |= drain->wants_thorough;
  drain->wants_thorough = false;
  cover_slots(drain);
  size_t total = 0;
  for (uint32_t i = 0; i < drain->thread_count; i++) {
    xg_drained *thread = &drain->threads[i];
    const xg_slot *slot = &drain->arena->slots[i];
    const int32_t first = thread->scribe ? XG_NO_CHUNK_YET : slot->first;
    if (is_chunk(first))
      *thread = (xg_drained){xg_scribe_create(drain->script, slot->pid, slot->tid), first, 0, 0};
    if (thread->scribe)
      total += drain_thread(drain, i, thorough, most_chunks);
  }
  wake_waiters(drain->arena);
  return total;
}

/* A busy thread could keep a round going for ever, and with it the budget and snapshots waiting. */
size_t xg_drain_round(xg_drain *drain, bool thorough) {
  return drain_threads(drain, thorough, CHUNKS_IN_A_TURN);
}

void xg_drain_all(xg_drain *drain) {
  do
    drain_threads(drain, true, XG_CHUNKS);
  while (drain->wants_thorough);
}

void xg_drain_forget(xg_drain *drain, uint32_t process, uint64_t seen_alive, uint64_t seen_gone) {
  cover_slots(drain);
  for (uint32_t i = 0; i < drain->thread_count; i++)
    if (drain->arena->slots[i].process == process)
      release_slot(drain, i, seen_alive, seen_gone);
}

static bool has_free_slot(const xg_arena *arena) {
  for (uint32_t i = 0; i < XG_MOST_LIVE_THREADS; i++)
    if (!arena->slots[i].process)
      return true;
  return false;
}

/* A thread that makes a call after its last destructor, as to an instrumented free, takes a slot
 * that it cannot give back. */
void xg_drain_sweep(xg_drain *drain, bool (*is_gone)(const void *context, const xg_slot *slot),
                    const void *context) {
  const bool wanted = atomic_exchange(&drain->arena->slot_wanted, false);
  if (wanted)
    xg_drain_all(drain);
  uint32_t occupied = 0;
  XG_EACH_DRAINED(thread, drain) {
    occupied++;
  }
  drain->fewest_occupied = MIN(drain->fewest_occupied, occupied);
  if (!wanted && occupied < 2 * drain->fewest_occupied + WORTH_SWEEPING)
    return;
  const uint32_t count = drain->thread_count;
  uint32_t *gone = g_new0(uint32_t, count);
  for (uint32_t i = 0; i < count; i++)
    if (drain->threads[i].scribe && is_gone(context, &drain->arena->slots[i]))
      gone[i] = drain->arena->slots[i].tid;
  xg_drain_all(drain);
  for (uint32_t i = 0; i < count; i++)
    if (gone[i] && drain->threads[i].scribe && drain->arena->slots[i].tid == gone[i])
      release_slot(drain, i, 0, 0);
  g_free(gone);
  drain->fewest_occupied = occupied;
  drain->arena->crowded = !has_free_slot(drain->arena);
}
