/* Everything that a trampoline cannot do by storing one event. None of its time counts as the
 * program's. */
#include "runtime/x86_64/thread.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

enum { COPIED_STACK_BYTES = 96 << 10, ENTRY_WITH_ARGUMENT = 3 << 1, KIND_BITS = 15 };

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  time.tv_sec = time.tv_nsec = 0;
  xg_system_call(SYS_clock_gettime, clock, (long)&time, 0, 0, 0, 0);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Wall time less processor time is time spent waiting, and the switches tell for what. */
static xg_reading take_reading(void) {
  struct rusage usage;
  usage.ru_nvcsw = 0;
  const uint64_t cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
  xg_system_call(SYS_getrusage, RUSAGE_THREAD, (long)&usage, 0, 0, 0, 0);
  return (xg_reading){cpu, (uint64_t)usage.ru_nvcsw};
}

static bool add_baseline(void) {
  uint64_t time = xg_now();
  xg_reading reading = take_reading();
  return xg_add_payload(&reading, sizeof reading) && xg_add_mark(XG_MARK_BASELINE, 0, time);
}

static bool follows_long_gap(uint64_t time) {
  uint64_t last =
      *(const uint64_t *)((const char *)xg_own.chunk + xg_own.chunk->used - sizeof(xg_raw_event));
  return (time << XG_STAMP_SHIFT) - last >= xg_process.long_gap;
}

static bool begin_detour(uint64_t time) {
  if (!xg_own.process || xg_own.process != xg_process.number)
    return xg_begin_thread() && xg_add_mark(XG_MARK_DETOUR, 0, time) && add_baseline();
  bool reads = follows_long_gap(time), waited = false;
  xg_reading reading = reads ? take_reading() : (xg_reading){0, 0};
  return xg_make_room(&waited) && xg_add_payload(&reading, reads ? sizeof reading : 0) &&
         xg_add_mark(XG_MARK_DETOUR, 0, time) && (!waited || add_baseline());
}

static bool add_stack(const xg_registers *registers) {
  const xg_stack_copy copy = {(uint64_t)registers};
  xg_own.generation = xg_shared->generation;
  return xg_add_payload(&copy, sizeof copy) &&
         xg_add_memory(copy.registers_at, COPIED_STACK_BYTES) &&
         xg_add_mark(XG_MARK_STACK, xg_own.generation, xg_now()) && add_baseline();
}

static void add_event(xg_mark mark, uint64_t type, uint64_t bytes, uint64_t size) {
  /* Older compilers pass only 32 bits. */
  size_t kept = (uint32_t)size < XG_LARGEST_PAYLOAD ? (uint32_t)size : XG_LARGEST_PAYLOAD;
  if (xg_add_payload((const void *)bytes, kept))
    xg_add_mark(mark, (uint16_t)type, xg_now());
}

static bool add_extras(const xg_registers *registers) {
  const uint32_t head = (uint32_t)registers->r10;
  if (head == XG_MARK_CUSTOM) {
    add_event(head, 0, registers->rdi, registers->rsi);
    return false;
  }
  if (head == XG_MARK_TYPED) {
    add_event(head, registers->rdi, registers->rsi, registers->rdx);
    return false;
  }
  if (!(head & 1) && xg_own.generation != xg_shared->generation && !add_stack(registers))
    return false;
  return (head & KIND_BITS) != ENTRY_WITH_ARGUMENT ||
         (xg_add_payload(&registers->rdi, sizeof registers->rdi) &&
          xg_add_mark(XG_MARK_ARGUMENT, 0, xg_now()));
}

bool xg_detour(const xg_registers *registers) {
  if (xg_shared->closed || xg_own.untraceable || xg_own.in_trial)
    return false;
  const uint64_t time = xg_now(), mask = xg_hold_signals();
  bool stores = begin_detour(time) && add_extras(registers);
  xg_release_signals(mask);
  return stores;
}

static bool is_traced(void) {
  return xg_own.slot && xg_own.process == xg_process.number && !xg_shared->closed;
}

void xg_mark_ending(void) {
  if (is_traced() && begin_detour(xg_now()))
    xg_add_mark(XG_MARK_ENDING, 0, xg_now());
}

/* The kernel's number for a thread's processor clock, as pthread_getcpuclockid makes it. */
static clockid_t cpu_clock_of(uint32_t tid) {
  return (clockid_t)(~tid << 3 | 6);
}

/* The other threads will be killed without a word, so their clocks are read for them. */
__attribute__((destructor)) static void before_exit(void) {
  if (!xg_shared || !xg_process.number || xg_shared->closed)
    return;
  if (is_traced()) {
    const uint64_t mask = xg_hold_signals();
    xg_mark_ending();
    xg_release_signals(mask);
  }
  for (uint32_t i = 0; i < xg_shared->slots_used && i < XG_MOST_LIVE_THREADS; i++) {
    xg_slot *slot = &xg_shared->slots[i];
    if (slot->process != xg_process.number)
      continue;
    slot->exit_time = xg_now();
    slot->exit_cpu_nanoseconds = i + 1 == xg_own.slot ? 0 : read_clock(cpu_clock_of(slot->tid));
  }
}

/* The child's first calls lie beneath the frames that its parent had at this mark. */
void xg_before_fork(void) {
  uint64_t mask = xg_hold_signals();
  xg_own.fork = 0;
  if (is_traced()) {
    xg_own.fork = ++xg_shared->forks;
    if (begin_detour(xg_now()))
      xg_add_mark(XG_MARK_FORKING, xg_own.fork, xg_now());
  }
  xg_release_signals(mask);
}

void xg_after_fork(void) {
  uint64_t mask = xg_hold_signals();
  xg_own.chunk = &xg_full_chunk;
  if (xg_own.fork && begin_detour(xg_now()))
    xg_add_mark(XG_MARK_FORKED, xg_own.fork, xg_now());
  xg_release_signals(mask);
}
