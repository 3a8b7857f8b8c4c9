/* Signal frames are found by their look, since unwinding can stop short of one. Changing the
 * remains of an old one does no harm. */
#include "record/ptrace/places.h"

#include "record/tracee/mappings.h"
#include "record/tracee/process.h"

#include <string.h>
#include <sys/ptrace.h>

enum { SEARCHED_BYTES = 256 << 10, MOST_STACKS = 16, FRAME_ALIGNMENT = 16 };
enum {
  HAS_STACK_SEGMENT = 2,
  KNOWN_FLAGS = 7,
  USER_CODE_SEGMENT = 0x33,
  STATE_ALIGNMENT = 64,
  FARTHEST_STATE = 1024
};

/* The kernel's struct ucontext, which follows the handler's return address. */
typedef struct {
  uint64_t flags, link;
  uint64_t stack_start, stack_flags, stack_size; /* the alternate stack */
  uint64_t other_registers[15], rsp, rip, eflags;
  uint16_t cs, other_segments[3];
  uint64_t fault[4];
  uint64_t vector_state; /* its address */
  uint64_t reserved[8];
  uint64_t signal_mask;
} signal_frame;

typedef struct {
  pid_t pid;
  GArray *mappings;
  uint8_t *bytes;
  xg_place_visitor *visit;
  void *context;
  uint64_t signal_mask; /* of the thread */
} search;

static bool is_frame(const signal_frame *frame, uint64_t address) {
  return (frame->flags & HAS_STACK_SEGMENT) && frame->flags <= KNOWN_FLAGS && !frame->link &&
         frame->cs == USER_CODE_SEGMENT && frame->vector_state % STATE_ALIGNMENT == 0 &&
         frame->vector_state - address < FARTHEST_STATE;
}

/* Returns the stack pointer that a handler on the alternate stack goes back to, or 0. */
static uint64_t search_stack(const search *job, uint64_t stack_pointer) {
  const uint64_t start = stack_pointer / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
  const xg_mapping *stack = xg_mapping_at(job->mappings, start);
  size_t size = stack ? MIN(stack->end - start, SEARCHED_BYTES) : 0;
  uint64_t next = 0;
  if (!xg_read_memory(job->pid, start, job->bytes, size))
    return 0;
  for (size_t at = 0; at + sizeof(signal_frame) <= size; at += FRAME_ALIGNMENT) {
    const signal_frame *frame = (const signal_frame *)(job->bytes + at);
    if (!is_frame(frame, start + at))
      continue;
    /* A handler nearly always blocks its own signal. */
    const uint64_t moved =
        job->visit(job->context, frame->rip, frame->signal_mask == job->signal_mask);
    if (moved != frame->rip)
      xg_write_memory(job->pid, start + at + offsetof(signal_frame, rip), &moved, sizeof moved);
    if (start - frame->stack_start < frame->stack_size &&
        frame->rsp - frame->stack_start >= frame->stack_size) {
      size = MIN(size, frame->stack_start + frame->stack_size - start);
      next = frame->rsp;
    }
  }
  return next;
}

void xg_visit_places(xg_stopped *process, xg_place_visitor *visit, void *context) {
  search job = {
      process->pid, xg_mappings_of(process->pid), g_malloc(SEARCHED_BYTES), visit, context, 0};
  XG_EACH_STOPPED(thread, process) {
    xg_user_registers *registers = &thread->registers;
    const uint64_t moved = visit(context, registers->rip, false);
    if (!xg_restarts_call(registers)) /* whose instruction is never moved */
      registers->rip = moved;
    xg_ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof job.signal_mask, (uint64_t)&job.signal_mask);
    uint64_t stack_pointer = registers->rsp;
    for (int i = 0; i < MOST_STACKS && stack_pointer; i++)
      stack_pointer = search_stack(&job, stack_pointer);
  }
  g_free(job.bytes);
  g_array_unref(job.mappings);
}
