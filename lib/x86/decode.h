/* Reads x86-64 machine code. */
#ifndef XG_X86_DECODE_H
#define XG_X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of a direct call or jump that has no prefix. */
enum { XG_X86_BRANCH_BYTES = 5 };

/* Bytes that lie at an address. */
typedef struct {
  const uint8_t *bytes;
  size_t size;
  uint64_t address;
} xg_x86_code;

typedef enum {
  XG_X86_INVALID,
  XG_X86_OTHER,
  XG_X86_RETURN,
  XG_X86_CALL,
  XG_X86_JUMP,
  XG_X86_JUMP_IF,
  XG_X86_END_BRANCH, /* endbr64 */
  XG_X86_SYSTEM_CALL,
} xg_x86_kind;

typedef struct {
  xg_x86_kind kind;
  uint8_t size;
  uint64_t target; /* of a direct branch, else 0 */
  uint64_t slot;   /* that an indirect branch reads, if the instruction alone tells; else 0 */
} xg_x86_instruction;

/* The first instruction. An invalid one has size 1. */
xg_x86_instruction xg_x86_decode(xg_x86_code code);
/* What follows the first `size` bytes, which may be nothing. */
xg_x86_code xg_x86_skip(xg_x86_code code, size_t size);

typedef void xg_branch_visitor(void *context, uint64_t site, uint64_t target, bool is_call);
/* Decodes a function from its start, and shows its direct calls and unconditional jumps. */
void xg_x86_walk_branches(xg_x86_code function, xg_branch_visitor *visit, void *context);
/* Shows whatever looks like a call or jump of XG_X86_BRANCH_BYTES, at any offset. It needs no
 * function's start and is much faster, but only a target that the caller knows is to be trusted. */
void xg_x86_search_branches(xg_x86_code code, xg_branch_visitor *visit, void *context);
/* Whether the code makes this system call by an instruction of its own, and with that first
 * argument unless it is NULL. It sees only numbers that are loaded close to the instruction. */
bool xg_x86_has_system_call(xg_x86_code code, uint32_t number, const uint32_t *first_argument);

#endif
