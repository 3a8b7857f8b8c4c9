/* What the files of this folder and hooks.S share. */
#ifndef XG_RUNTIME_TRACE_THREAD_H
#define XG_RUNTIME_TRACE_THREAD_H

/* For hooks.S. */
#define XG_THREAD_CHUNK_AT 0
#define XG_THREAD_BUSY_AT 8
#define XG_THREAD_LONG_GAP_AT 16
#define XG_THREAD_COUNTING_AT 24
#define XG_PROCESS_OWN_MASK_AT 0
#define XG_STUB_FRAME_BYTES 32 /* from the saved rsi to the saved r10 */
#define XG_RSEQ_SECTION_AT 8
#define XG_REGISTERS_RBX_AT 40
#define XG_HOOK_FRAME_BYTES 48 /* from the saved rsi to the function's return address */

#ifndef __ASSEMBLER__

#include "runtime/kernel.h"
#include "runtime/trace/trace.h"

#include <linux/rseq.h>
#include <signal.h>

#pragma GCC visibility push(hidden)

/* The kernel zeroes it in the child of any fork, however that was made. */
typedef struct {
  /* All ones. It keeps a child away from its parent's chunks and counters. */
  _Alignas(XG_PAGE_BYTES) uint64_t own_mask;
  _Atomic uint32_t number;
  uint32_t pid;
  _Atomic bool growing; /* a thread is mapping a segment */
} xg_process_state;

_Static_assert(offsetof(xg_thread, hook_chunk) == XG_THREAD_CHUNK_AT &&
                   offsetof(xg_thread, busy) == XG_THREAD_BUSY_AT &&
                   offsetof(xg_thread, counting) == XG_THREAD_COUNTING_AT &&
                   offsetof(xg_thread, long_gap) == XG_THREAD_LONG_GAP_AT &&
                   offsetof(xg_process_state, own_mask) == XG_PROCESS_OWN_MASK_AT &&
                   offsetof(struct rseq, rseq_cs) == XG_RSEQ_SECTION_AT,
               "hooks.S reads and writes these");
_Static_assert(offsetof(xg_registers, rbx) == XG_REGISTERS_RBX_AT &&
                   offsetof(xg_registers, r10) - offsetof(xg_registers, rsi) ==
                       XG_STUB_FRAME_BYTES &&
                   offsetof(xg_registers, return_address) - offsetof(xg_registers, rsi) ==
                       XG_HOOK_FRAME_BYTES,
               "hooks.S pushes the registers in this order");

/* process.c */

extern xg_process_state xg_process;
extern xg_arena *xg_shared; /* NULL unless the process is traced */
extern ptrdiff_t xg_thread_offset, xg_rseq_offset;
extern uint64_t xg_main_stack_top;
extern uint32_t xg_pid_namespace;
extern bool xg_forks_are_wiped, xg_lacks_clock, xg_has_quiet_signal;
extern void (*xg_event_hook)(void), (*xg_trial_entry_hook)(void);

/* Gives the child of a fork its own number. */
void xg_begin_process(const xg_thread *thread);

void xg_count_forbidden(xg_purposes calls);

/* hooks.S */

void xg_rseq_hook(void), xg_either_hook(void), xg_guarded_hook(void), xg_slow_hook(void),
    xg_entry_hook(void), xg_tail_exit_hook(void), xg_counted_entry_hook(void),
    xg_followed_exit_hook(void), xg_counting_hooks_end(void), xg_guard_hook(void);
void xg_coroutine_hook(void), xg_creation_hook(void);
void xg_system_call_hook(void), xg_cancellable_hook(void), xg_after_system_call(void);
/* Makes that many calls of a traced function that does nothing. */
void xg_trial_calls(unsigned count);
/* One for each of the restartable stores, and their start, end and abort addresses. */
enum { XG_RSEQ_SECTIONS = 4 };
extern struct rseq_cs xg_rseq_sections[XG_RSEQ_SECTIONS];
extern const int32_t xg_rseq_labels[XG_RSEQ_SECTIONS][3]; /* relative to this table */

/* section.c. A thread's state changes only between these two. */

/* False if the thread is not traced, or a signal handler has interrupted the recorder. */
bool xg_enter(xg_thread *thread);
void xg_leave(xg_thread *thread);
/* Lets a thread that is waiting to confine the process go on. */
void xg_stop_calling(xg_thread *thread);

/* segments.c */

long xg_map_first_segment(int arena_fd);
void xg_release_segments(void);
/* Maps the spare chunks now, for a process that will not be able to. */
void xg_map_spare_segments(xg_thread *thread);
/* Each maps a segment if need be, and is NULL if nothing is free. */
xg_chunk *xg_claim_chunk(xg_thread *thread, int32_t *link);
xg_slot *xg_claim_slot(xg_thread *thread);
/* Whether live threads hold all the room that this one could reach. */
bool xg_is_crowded(const xg_thread *thread);
/* NULL past the last that this process has mapped. */
xg_slot *xg_slot_at(uint32_t index);

/* chunks.c. Each is false if the thread cannot be traced any further. */

bool xg_begin_thread(xg_thread *thread);
/* Moves on to a fresh chunk unless a few marks and an event still fit. */
bool xg_make_room(xg_thread *thread);
bool xg_add_event(xg_thread *thread, xg_raw_event event);
bool xg_add_mark(xg_thread *thread, xg_mark mark, uint32_t value, uint64_t time);
bool xg_add_payload(xg_thread *thread, const void *bytes, size_t size);
/* Reads as far as the memory is mapped. It takes a system call. */
bool xg_add_memory(xg_thread *thread, uint64_t address, size_t size);
/* Likewise, but to memory of our own. Returns how many bytes there were. */
size_t xg_copy_mapped(const xg_thread *thread, void *to, const char *from, size_t size);
/* Of an empty chunk, only the stamp is an event's. */
xg_raw_event xg_last_event(const xg_thread *thread);

/* counters.c */

void xg_release_counters(void);
void xg_count_call(xg_thread *thread, const xg_registers *call);
void xg_add_caller(xg_thread *thread, const xg_registers *entry);

/* slow_path.c */

/* What the hooks call when storing an event is not enough. Returns how many events are still to be
 * stored: 2 for an entry with its caller. */
unsigned xg_slow_path(const xg_registers *registers);
/* Begins the thread if need be, and marks that the recorder has been busy since `time`. */
bool xg_mark_slow_path(xg_thread *thread, uint64_t time);

/* values.c */

/* Stores what the probes at this entry ask for. Sets *of_span if one of them is a span's. */
bool xg_add_values(xg_thread *thread, const xg_registers *entry, bool *of_span);

/* usage.c */

uint64_t xg_read_clock(int clock);
uint64_t xg_last_heard(const xg_thread *thread, uint64_t time);
/* After a gap from `since` to `time`. */
bool xg_is_reading_due(const xg_thread *thread, uint64_t since, uint64_t time);
/* For a slow path that began at `time`. False if no reading was due. */
bool xg_read_usage_if_due(xg_thread *thread, uint64_t time, xg_thread_usage *usage);
/* Stores a reading from inside the slow path. */
bool xg_add_baseline(xg_thread *thread);

/* calls.c */

/* False unless the slow path has come from one of the C library's system calls. */
bool xg_see_call(const xg_registers *registers);

/* thread_name.c */

/* Tells of the name if it has changed, and a look is due. */
void xg_tend_name(xg_thread *thread, uint64_t time);

/* timer.c, signal_stack.c and signal_return.S */

/* Starts or stops the thread's timer, if that is due. */
void xg_tend_timer(xg_thread *thread, uint64_t time);
xg_unsampled xg_provide_signal_stack(xg_thread *thread);
bool xg_is_safe_signal_stack(const xg_thread *thread, const stack_t *stack);
void xg_signal_return(void);

/* What xg_thread_offset counts from. */
#ifdef XG_INJECTED
char *xg_storage_base(void);
#else
static inline char *xg_storage_base(void) {
  return __builtin_thread_pointer();
}
#endif

static inline xg_thread *xg_own_thread(void) {
  return (xg_thread *)(xg_storage_base() + xg_thread_offset);
}

/* Only for a runtime that `record` is clearing away, which it does where no filter can object. */
static inline void xg_unmap(void *start, size_t size) {
  xg_system_call(SYS_munmap, (long)start, (long)size, 0, 0, 0, 0);
}

static inline bool xg_has_begun(const xg_thread *thread) {
  return thread->process && thread->process == xg_process.number;
}

/* Whether the thread, which has entered, may make the system calls of those purposes. */
static inline bool xg_can(const xg_thread *thread, xg_purposes calls) {
  return thread->may_call && xg_may_call(calls);
}

static inline uint64_t xg_now(void) {
  return __builtin_ia32_rdtsc();
}

#pragma GCC visibility pop

#endif
#endif
