/* The code that the recorder puts in a program: patches, and the stubs that they lead to.
 *
 * One byte turns a patch on or off, so a running thread sees the whole old instruction or the whole
 * new one.
 *
 *                 off                      on
 * entry sled      jmp over the rest        cmp $id, %eax; call stub; nop
 * exit sled       ret                      cmp $id, %eax; call stub; ret
 * event sled      jmp over the rest        jmp to the next instruction; ...; call stub; ...
 * gcc's call      cmp $distance, %eax      call stub
 *
 * The flags are dead at all of these, and a stub changes nothing else. */
#ifndef XG_X86_PATCHES_H
#define XG_X86_PATCHES_H

#include "x86/decode.h"

enum { XG_X86_LONGEST_PATCH = 32, XG_X86_STUB_BYTES = 32 };

typedef struct {
  uint8_t bytes[XG_X86_LONGEST_PATCH]; /* as they are while it is on */
  uint8_t size;
  uint8_t switch_at, off; /* the byte at that offset has this value while it is off */
} xg_x86_patch;

/* Each is false if `code` does not begin with what it expects, or the target is out of reach. */

/* The entry, exit or tail exit of function `id`, which has 24 bits. */
bool xg_x86_patch_function_sled(xg_x86_code code, uint32_t id, uint64_t stub, xg_x86_patch *patch);
bool xg_x86_patch_event_sled(xg_x86_code code, uint64_t stub, xg_x86_patch *patch);
bool xg_x86_patch_call(xg_x86_code code, uint64_t stub, xg_x86_patch *patch);
/* A jump in place of whatever is there. It cannot be turned off. */
bool xg_x86_patch_jump(xg_x86_code code, uint64_t target, xg_x86_patch *patch);

/* Room for code that will lie at `address`. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity;
  uint64_t address;
  bool failed;
} xg_x86_output;

static inline uint64_t xg_x86_here(const xg_x86_output *out) {
  return out->address + out->size;
}

/* Each adds at most XG_X86_STUB_BYTES, and returns the stub's address. */

/* Pushes r10, puts `head` in it, and jumps to the hook whose address lies at `hook`. */
uint64_t xg_x86_add_event_stub(xg_x86_output *out, uint32_t head, uint64_t hook);
/* The same for many function sleds. It adds the sled's id, times 2 to the `shift`, to `head`. */
uint64_t xg_x86_add_sled_stub(xg_x86_output *out, uint32_t head, unsigned shift, uint64_t hook);
/* Turns one of those two on or off, given its first byte. While it is off it only returns. */
void xg_x86_switch_stub(uint8_t *first, bool on);
/* Calls `event`, and then jumps to the function whose address lies at `slot`. */
uint64_t xg_x86_add_import_stub(xg_x86_output *out, uint64_t event, uint64_t slot);
/* Calls `callee`, and jumps to `next`. If the result is not 0, it first calls `event` as if that
 * were the callee's first instruction. */
uint64_t xg_x86_add_result_stub(xg_x86_output *out, uint64_t callee, uint64_t event, uint64_t next);

#endif
