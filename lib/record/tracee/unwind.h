/* Walks a copy of a thread's stack, for a sample and for tracing that begins inside calls. */
#ifndef XG_RECORD_TRACEE_UNWIND_H
#define XG_RECORD_TRACEE_UNWIND_H

#include "record/collect/functions.h"
#include "record/sample/observation.h"
#include "record/tracee/mappings.h"

typedef struct xg_unwinder xg_unwinder;

/* A call that was going on. */
typedef struct {
  uint32_t id, sp;
} xg_inherited;

/* For a process with those mappings, and its forks. `functions` is borrowed. */
xg_unwinder *xg_unwinder_create(const GArray *mappings, pid_t pid, const xg_functions *functions);
void xg_unwinder_free(xg_unwinder *unwinder);
/* From the payload of an XG_MARK_STACK: an array of xg_inherited, outermost first. */
GArray *xg_unwind(xg_unwinder *unwinder, const GByteArray *copy);

typedef struct {
  uint64_t address, sp;
  uint64_t fingerprint; /* of those two, and the registers that calls preserve */
  bool exact; /* the address is an instruction that was interrupted, and no return address */
} xg_walked_frame;

enum { XG_LARGEST_FRAME = 1 << 20 };

/* Whether a stack pointer belongs to a caller of the call that had the second at its entry. */
static inline bool xg_is_past(uint64_t sp, uint32_t entry_sp) {
  return (uint32_t)sp - entry_sp - 1 < XG_LARGEST_FRAME;
}

/* Finds frames, innermost first, up to the first that is past *top_sp unless that is NULL. Returns
 * how many. */
size_t xg_walk_stack(xg_unwinder *unwinder, const xg_sampled_stack *stack, const uint32_t *top_sp,
                     xg_walked_frame *frames, size_t most);
/* Whether it has the file of the code at an address. */
bool xg_unwinder_knows(const xg_unwinder *unwinder, uint64_t address);
/* The variable that holds an address, with the offset unless it is small; or NULL. Free it with
 * g_free. */
char *xg_name_data(const xg_unwinder *unwinder, uint64_t address);

#endif
