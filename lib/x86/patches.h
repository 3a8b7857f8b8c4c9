/* The code that the recorder puts in a program: patches, and the stubs that they lead to.
 *
 * One byte turns a patch on or off, so a running thread sees the whole old instruction or the whole
 * new one.
 *
 *                 off                      on
 * entry sled      jmp over the rest        cmp $id, %eax; call stub; nop
 * exit sled       ret                      cmp $id, %eax; call stub; ret
 * event sled      jmp over the rest        jmp to the next instruction; ...; call stub; ...
 *
 * A function sled has a choice of XG_X86_AIMS stubs, and another byte aims its call at one of them.
 *
 * The flags are dead at all of these, and a stub changes nothing else. */
#ifndef XG_X86_PATCHES_H
#define XG_X86_PATCHES_H

#include "x86/decode.h"

enum { XG_X86_SLED_BYTES = 11, XG_X86_LONGEST_PATCH = 32, XG_X86_STUB_BYTES = 32 };
/* The stubs that a sled can be aimed at lie so far apart, and each is there twice. So there is
 * always a set whose distances from a sled differ in one byte alone. */
enum { XG_X86_AIMS = 4, XG_X86_AIM_BYTES = 256, XG_X86_SLED_STUBS = 2 * XG_X86_AIMS };

typedef struct {
  uint8_t bytes[XG_X86_LONGEST_PATCH]; /* as they are while it is on */
  uint8_t size;
  uint8_t switch_at, off; /* the byte at that offset has this value while it is off */
  uint8_t aim_at;         /* or 0; adding n to the byte there aims it at the nth stub */
} xg_x86_patch;

/* Each is false if `code` does not begin with what it expects, or the target is out of reach. */

/* The entry, exit or tail exit of function `id`, which has 24 bits. `stub` is the first of
 * XG_X86_SLED_STUBS. */
bool xg_x86_patch_function_sled(xg_x86_code code, uint32_t id, uint64_t stub, xg_x86_patch *patch);
bool xg_x86_patch_event_sled(xg_x86_code code, uint64_t stub, xg_x86_patch *patch);
/* A jump in place of whatever is there. It cannot be turned off. */
bool xg_x86_patch_jump(xg_x86_code code, uint64_t target, xg_x86_patch *patch);

/* Room for code that will lie at `address`. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity;
  uint64_t address;
  bool failed;
  bool measures; /* only the size matters, so a branch may lead anywhere */
} xg_x86_output;

static inline uint64_t xg_x86_here(const xg_x86_output *out) {
  return out->address + out->size;
}

/* Each adds at most XG_X86_STUB_BYTES, and returns the stub's address. */

/* Pushes r10, puts `head` in it, and jumps to the hook whose address lies at `hook`. */
uint64_t xg_x86_add_event_stub(xg_x86_output *out, uint32_t head, uint64_t hook);
struct xg_x86_counting;
/* What a sled's stub does before it goes to its hook. */
typedef void xg_x86_shortcut(xg_x86_output *out, const struct xg_x86_counting *layout,
                             bool follows);
/* The same for many function sleds, in XG_X86_AIM_BYTES. It adds the sled's id, times 2 to the
 * `shift`, to `head`. `shortcut` may be NULL. */
uint64_t xg_x86_add_sled_stub(xg_x86_output *out, uint32_t head, unsigned shift, uint64_t hook,
                              xg_x86_shortcut *shortcut, const struct xg_x86_counting *layout,
                              bool follows);
/* For such a stub: puts that sum in r10. */
void xg_x86_emit_sled_head(xg_x86_output *out, uint32_t head, unsigned shift);
/* Turns one of those two on or off, given its first byte. While it is off it only returns. */
void xg_x86_switch_stub(uint8_t *first, bool on);

#endif
