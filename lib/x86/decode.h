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

typedef enum {
  XG_X86_PADS = 1 << 0,      /* nop or int3 */
  XG_X86_STOPS = 1 << 1,     /* control never goes on to the next instruction */
  XG_X86_IMMOVABLE = 1 << 2, /* its address matters, as a trap's does, or it has no long form */
  XG_X86_LOADS_ADDRESS = 1 << 3,
  XG_X86_ADDS = 1 << 4,          /* one register to another, which is `reg` */
  XG_X86_ON_STACK = 1 << 5,      /* its memory operand is based on rsp */
  XG_X86_INDEXED = 1 << 6,       /* its memory operand is `displacement` and an index */
  XG_X86_UNTRACKED = 1 << 7,     /* it has the notrack prefix, as the jump of a switch may */
  XG_X86_RAISES_STACK = 1 << 8,  /* as an epilogue does */
  XG_X86_TESTS_FLAGS = 1 << 9,   /* a conditional jump, move or set */
  XG_X86_PLAIN_RETURN = 1 << 10, /* one that pops nothing else */
} xg_x86_trait;

enum { XG_X86_NO_REGISTER = 0xFF };

typedef struct {
  xg_x86_kind kind;
  uint16_t traits;
  uint8_t size;
  uint8_t field_at, field_size; /* of its distance from the next instruction, if it has one */
  uint8_t modrm_at;
  uint8_t reg;     /* that a branch goes through, or that XG_X86_ADDS changes */
  int8_t pushes;   /* 1 for a push, and -1 for a pop */
  uint64_t target; /* of a direct branch, else 0 */
  uint64_t slot;   /* the address of its memory operand, if that is relative to rip; else 0 */
  uint64_t immediate, displacement; /* those of 32 bits or more, which may be addresses; else 0 */
} xg_x86_instruction;

/* The first instruction. An invalid one has size 1. */
xg_x86_instruction xg_x86_decode(xg_x86_code code);
/* Remembers instructions, most of which a program repeats many times. Free it with g_free. */
typedef struct xg_x86_decoder xg_x86_decoder;
xg_x86_decoder *xg_x86_decoder_create(void);
/* As xg_x86_decode. The result is `room`, or else lasts until the next call. */
const xg_x86_instruction *xg_x86_decode_again(xg_x86_decoder *decoder, xg_x86_code code,
                                              xg_x86_instruction *room);
/* From an address to the end of the segment that holds it. Empty if none does. */
xg_x86_code xg_x86_code_at(const xg_x86_code *segments, size_t count, uint64_t address);
/* What follows the first `size` bytes, which may be nothing. */
xg_x86_code xg_x86_skip(xg_x86_code code, size_t size);

/* Whether the code reads a status flag before it has set it. */
bool xg_x86_reads_flags(xg_x86_code code);
/* Whether it is what a signal's handler returns to: it loads a number, and makes a system call. */
bool xg_x86_returns_from_signal(xg_x86_code code);
/* Whether it begins as setjmp does, by storing a register that no function is given. */
bool xg_x86_saves_context(xg_x86_code code);
/* Whether it first sets the low half of r11, in which no function takes an argument. */
bool xg_x86_sets_r11(xg_x86_code code);

typedef void xg_branch_visitor(void *context, uint64_t site, uint64_t target, bool is_call);
/* Decodes a function from its start, and shows its direct calls and unconditional jumps. */
void xg_x86_walk_branches(xg_x86_code function, xg_branch_visitor *visit, void *context);
/* Shows whatever looks like a call or jump of XG_X86_BRANCH_BYTES, at any offset. It needs no
 * function's start and is much faster, but only a target that the caller knows is to be trusted. */
void xg_x86_search_branches(xg_x86_code code, xg_branch_visitor *visit, void *context);

#endif
