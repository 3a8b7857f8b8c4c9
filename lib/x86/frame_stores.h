/* The code that fills in the frame of a new coroutine. It puts the address of the part that resumes
 * in the frame's first word, in ways such as these:
 *
 *   lea f.resume(%rip), %rcx        lea f.actor(%rip), %rcx
 *   mov %rcx, (%rax)                movq %rcx, %xmm0
 *                                   ...
 *                                   movups %xmm0, (%rax)
 */
#ifndef XG_X86_FRAME_STORES_H
#define XG_X86_FRAME_STORES_H

#include "support/containers/index.h"
#include "x86/patches.h"

#include <glib.h>

enum { XG_X86_FRAME_STUB_BYTES = 48, XG_PROMISE_AT = 16 };
/* Among the words that are written: a constructor may set others. */
enum { XG_PROMISE_IS_PASSED = 1 << 30 };

typedef struct {
  uint64_t address; /* of an instruction beside the store, that a call can replace */
  uint32_t part;    /* its value in the index */
  uint32_t written; /* a bit for each of the frame's first words that the same code sets */
  int32_t offset;   /* of the frame, from `base` at that instruction */
  uint8_t base;
} xg_x86_frame_store;

/* The addresses of those parts, and of constants that hold them, with the span of them all. */
typedef struct {
  xg_index index;
  uint64_t lowest, highest;
} xg_x86_parts;

/* Appends a function's to an array. One that makes no call has none, since a call from there could
 * overwrite its red zone. */
void xg_x86_find_frame_stores(xg_x86_code function, const xg_x86_parts *parts, GArray *stores);
/* Adds a stub that calls `event_stub` with the frame in rdi, and then does what the first
 * instruction did. The patch calls it, and cannot be turned off. Returns the stub, or 0. */
uint64_t xg_x86_patch_frame_store(xg_x86_code code, uint8_t base, int32_t offset,
                                  uint64_t event_stub, xg_x86_output *stubs, xg_x86_patch *patch);

#endif
