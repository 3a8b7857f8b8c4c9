/* A process whose mappings and memory we change. Either it waits, or it runs on and our orders are
 * planned for a pause.
 *
 * The runtime carries out each change, whether it was preloaded or injected, so no kernel has to
 * let us write to its code. */
#ifndef XG_RECORD_TRACEE_TRACEE_H
#define XG_RECORD_TRACEE_TRACEE_H

#include "record/tracee/order_plan.h"
#include "runtime/seccomp.h"

typedef struct {
  pid_t pid;
  int connection; /* borrowed */
  int maps;
  xg_order_plan *plan; /* borrowed; NULL if it waits */
  GArray *mappings;
  uint64_t hooks[XG_HOOKS];
} xg_tracee;

/* For the process that sent a notice and waits. Takes over `maps`, which may be -1. */
void xg_tracee_open(xg_tracee *tracee, int connection, const xg_notice *notice, int maps);
void xg_tracee_open_running(xg_tracee *tracee, pid_t pid, const xg_notice *notice,
                            xg_order_plan *plan);
void xg_tracee_close(xg_tracee *tracee);
/* Reads the mappings again. Those from before stay valid for whoever holds a reference. */
void xg_tracee_refresh(xg_tracee *tracee);

static inline bool xg_tracee_is_injected(const xg_tracee *tracee) {
  return tracee->hooks[XG_HOOKS_BY_GS];
}

/* For a patch of several instructions that is no function's. A running thread may be among them. */
void xg_tracee_note_move(const xg_tracee *tracee, xg_moved_code moved);

/* Each of these returns false and sets errno if it fails. */

bool xg_tracee_read(const xg_tracee *tracee, uint64_t address, void *bytes, size_t size);
bool xg_tracee_order(const xg_tracee *tracee, xg_order wanted, int file);
/* Makes it a process of that program. `arena` may be -1. */
bool xg_tracee_join(const xg_tracee *tracee, uint32_t program, int arena);

/* A part of a file that is to become code at an address. */
typedef struct {
  int file;
  uint64_t offset, size, address;
} xg_code_source;

/* After these two, the process and its forks see what we write to the file. */
bool xg_tracee_add_code(const xg_tracee *tracee, xg_code_source code);
bool xg_tracee_replace_code(const xg_tracee *tracee, xg_code_source code);
/* Chooses an address that a 32-bit displacement reaches from `near`. EEXIST if there is none. */
bool xg_tracee_add_code_near(const xg_tracee *tracee, uint64_t near, xg_code_source *code);
/* This one keeps the mapping that is there, and so its name in /proc. */
bool xg_tracee_copy_code(const xg_tracee *tracee, xg_code_source code);
bool xg_tracee_store(const xg_tracee *tracee, uint64_t address, uint32_t value);
/* Shows its unwinders the xg_unwind_table at that address. */
bool xg_tracee_add_unwind_table(const xg_tracee *tracee, uint64_t address);
/* From when we let it go on, the runtime does not make those calls. */
bool xg_tracee_confine(const xg_tracee *tracee, xg_purposes calls);

/* A file in memory to share with a tracee, which nobody can make shorter. -1 if it fails. */
int xg_memory_file(const char *name, uint64_t size);
/* The most bytes that a file of ours may have, even one in memory. */
uint64_t xg_largest_file(void);

#endif
