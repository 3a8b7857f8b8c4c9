/* Finds a function's `syscall` instructions, and leads them through a hook.
 *
 * A patch replaces one instruction, so it does not matter where branches lead:
 *
 *     before                    after                     stub
 *     mov $202, %eax            jmp stub                  mov $202, %eax
 *     xor $0x81, %sil           xor $0x81, %sil           xor $0x81, %sil
 *     syscall                   syscall                   lea next, %rcx; push %rcx
 *     next:                     next:                     jmp *hook
 *
 * The hook makes the call. Where no instruction before it is long enough, the one after it may be,
 * and that becomes a call of a stub which repeats it and stores an event. */
#ifndef XG_X86_WRAPPING_H
#define XG_X86_WRAPPING_H

#include "x86/patches.h"

enum { XG_X86_UNKNOWN_CALL = -1, XG_X86_CALL_STUB_BYTES = 80 };

typedef struct {
  uint64_t address; /* of the `syscall` */
  int64_t number;   /* or XG_X86_UNKNOWN_CALL */
  /* Each is empty if it cannot serve. The first reaches up to the call. */
  xg_x86_code before, after;
} xg_x86_call_site;

typedef void xg_call_site_visitor(void *context, const xg_x86_call_site *call);
/* It shows none if the function does not decode, or may keep data beneath its stack pointer. */
void xg_x86_find_call_sites(xg_x86_code function, xg_call_site_visitor *visit, void *context);
/* Whether a number is among its bytes as an instruction would hold it. */
bool xg_x86_mentions(xg_x86_code function, uint32_t number);

/* An address inside the function by which glibc, since 2.41, makes the system calls that can be
 * cancelled; or 0. A thread is cancelled only while it is in there, so that code must not move. */
uint64_t xg_x86_find_cancellable(xg_x86_code code);
/* For a direct call of that function. */
bool xg_x86_wrap_cancellable(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint64_t hook,
                             xg_x86_patch *patch);

/* Each adds a stub of at most XG_X86_CALL_STUB_BYTES. `code` is one of those two, and the patch is
 * for its first instruction, which lies at `place`. `hook` is where the hook's address lies. */
bool xg_x86_wrap_system_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint64_t hook,
                             xg_x86_patch *patch);
/* For the call with that number alone. The others go to `otherwise`. It changes the flags. */
bool xg_x86_wrap_one_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint32_t number,
                          uint64_t otherwise, uint64_t hook, xg_x86_patch *patch);
bool xg_x86_follow_system_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs,
                               uint32_t head, uint64_t hook, xg_x86_patch *patch);

#endif
