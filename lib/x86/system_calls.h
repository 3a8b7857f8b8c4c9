/* Finds `syscall` instructions, tells which calls each may make, and puts a guard before one. */
#ifndef XG_X86_SYSTEM_CALLS_H
#define XG_X86_SYSTEM_CALLS_H

#include "x86/patches.h"

enum { XG_X86_SYSTEM_CALL_BYTES = 2, XG_X86_LONGEST_GUARDED = 20, XG_X86_GUARD_BYTES = 48 };

/* The code from the first place that has the instruction's bytes. Empty if there is none. */
xg_x86_code xg_x86_find_system_call(xg_x86_code code);
/* Where decoding can begin, a little before `address`, so as to reach it. 0 if no instruction can
 * begin at `address`. */
uint64_t xg_x86_way_to(xg_x86_code code, uint64_t address);
/* Whether something that looks like a long jump leads past `start`, and at most to `last`. */
bool xg_x86_jumps_into(xg_x86_code code, uint64_t start, uint64_t last);

/* The caller sorts numbers into up to four classes, a bit each. An unknown one is in all. */
enum { XG_X86_ANY_NUMBER = 15 };
typedef unsigned xg_number_sorter(uint32_t number);

typedef struct {
  uint64_t address;
  unsigned number, first_argument; /* the classes that they may be in */
  /* The bytes before it that a guard can replace, or 0. No branch of the function leads into them.
   */
  uint8_t window;
  bool is_one_instruction;
} xg_x86_system_call;

void xg_x86_visit_system_calls(xg_x86_code function, xg_number_sorter *sort,
                               void (*visit)(void *context, const xg_x86_system_call *call),
                               void *context);

/* Copies the window, and then jumps through `hook` with the address of its end in rcx. */
uint64_t xg_x86_add_guard(xg_x86_output *out, xg_x86_code window, uint64_t hook);

#endif
