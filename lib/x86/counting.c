/* These few instructions are most of what recording costs, since a program may make a call every
 * few nanoseconds. */
#include "x86/counting.h"

#include "x86/emit.h"

/* From the stack pointer, once r10 has been pushed. */
enum { SAVED_RAX = -8, SITE = 8, RETURN_ADDRESS = 16 };

#define EMIT(mnemonic, first, second) xg_x86_emit(out, ZYDIS_MNEMONIC_##mnemonic, first, second)
/* With an operand that counts from the thread pointer. */
#define EMIT_FS(mnemonic, first, second)                                                           \
  xg_x86_emit_prefixed(out, ZYDIS_ATTRIB_HAS_SEGMENT_FS, ZYDIS_MNEMONIC_##mnemonic, first, second)
#define SHORT(mnemonic, target)                                                                    \
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_##mnemonic, target, ZYDIS_BRANCH_WIDTH_8)
#define REGISTER(name) xg_x86_register(ZYDIS_REGISTER_##name)
#define MEMORY(base, offset, size) xg_x86_memory(ZYDIS_REGISTER_##base, offset, size)
#define THREAD(field, size) MEMORY(NONE, layout->field, size)

static void emit_return(xg_x86_output *out) {
  EMIT(POP, REGISTER(R10), XG_X86_NOTHING);
  EMIT(RET, XG_X86_NOTHING, XG_X86_NOTHING);
}

typedef struct {
  uint64_t undo, search, walk, found, unusual;
} labels;

typedef void generator(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at);

/* From an index in the register to the bucket's first counter. */
static void emit_bucket(xg_x86_output *out, const xg_x86_counting *layout, ZydisRegister index) {
  EMIT_FS(ADD, xg_x86_register(index), THREAD(buckets, 8));
  EMIT_FS(MOV, xg_x86_register(index), xg_x86_memory(index, 0, 8));
}

static ZydisEncoderOperand low_half(ZydisRegister name) {
  return xg_x86_register(name - ZYDIS_REGISTER_RAX + ZYDIS_REGISTER_EAX);
}

/* Counts the call if its counter is the first in its bucket, and then has the sign flag set unless
 * a tick is due. */
static void emit_first_try(xg_x86_output *out, const xg_x86_counting *layout, ZydisRegister key,
                           ZydisRegister counter, uint64_t otherwise) {
  EMIT(MOV, low_half(counter), low_half(key));
  EMIT_FS(AND, low_half(counter), THREAD(mask, 4));
  emit_bucket(out, layout, counter);
  EMIT(CMP, xg_x86_memory(counter, 0, 8), xg_x86_register(key));
  SHORT(JNZ, otherwise);
  EMIT(INC, xg_x86_memory(counter, layout->tally_at, 4), XG_X86_NOTHING);
}

/* For a call that came by a jump, or whose counter lies further on. */
static void emit_search(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                        labels *at) {
  EMIT_FS(CMP, THREAD(jump_sp, 8), REGISTER(RSP));
  SHORT(JNZ, at->walk);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, RETURN_ADDRESS, 8));
  EMIT_FS(CMP, THREAD(jump_return_address, 8), REGISTER(RAX));
  SHORT(JNZ, at->walk);
  EMIT_FS(MOV, REGISTER(EAX), THREAD(jump_head, 4));
  EMIT(ADD, REGISTER(R10), REGISTER(RAX));
  if (follows) {
    EMIT(TEST, REGISTER(AL), xg_x86_number(layout->timed_jump_bit));
    SHORT(JNZ, at->unusual);
  }
  at->walk = xg_x86_here(out);
  EMIT(MOV, REGISTER(EAX), MEMORY(NONE, (int64_t)layout->own_mask, 4));
  EMIT_FS(AND, REGISTER(EAX), THREAD(usual_mask, 4));
  SHORT(JZ, at->unusual);
  EMIT(AND, REGISTER(EAX), REGISTER(R10D));
  emit_bucket(out, layout, ZYDIS_REGISTER_RAX);
  const uint64_t compare = xg_x86_here(out);
  EMIT(CMP, MEMORY(RAX, 0, 8), REGISTER(R10));
  SHORT(JZ, at->found);
  EMIT(MOV, REGISTER(RAX), MEMORY(RAX, layout->next_at, 8));
  EMIT(TEST, REGISTER(RAX), REGISTER(RAX));
  SHORT(JNZ, compare);
  SHORT(JMP, at->unusual);
  at->found = xg_x86_here(out);
  EMIT(INC, MEMORY(RAX, layout->tally_at, 4), XG_X86_NOTHING);
  SHORT(JNS, at->undo);
  EMIT_FS(MOV, REGISTER(EAX), THREAD(usual_mask, 4));
  EMIT_FS(MOV, THREAD(mask, 4), REGISTER(EAX));
  EMIT_FS(MOV, THREAD(jump_sp, 8), REGISTER(RAX)); /* which is no stack pointer */
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
  emit_return(out);
}

static void emit_entry(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                       labels *at) {
  EMIT(MOV, MEMORY(RSP, SAVED_RAX, 8), REGISTER(RAX));
  EMIT(MOVSXD, REGISTER(R10), MEMORY(RSP, SITE, 4));
  EMIT(IMUL, REGISTER(R10), MEMORY(RSP, RETURN_ADDRESS, 8));
  emit_first_try(out, layout, ZYDIS_REGISTER_R10, ZYDIS_REGISTER_RAX, at->search);
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_JNS, at->undo, ZYDIS_BRANCH_WIDTH_32);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
  emit_return(out);
  at->search = xg_x86_here(out);
  emit_search(out, layout, follows, at);
  at->undo = xg_x86_here(out);
  EMIT(DEC, MEMORY(RAX, layout->tally_at, 4), XG_X86_NOTHING);
  at->unusual = xg_x86_here(out);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
}

/* A first pass finds the labels, whose branches have the same size wherever they lead. */
static void generate(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                     generator *emit) {
  xg_x86_output trial = *out;
  trial.measures = true;
  labels at = {0};
  emit(&trial, layout, follows, &at);
  emit(out, layout, follows, &at);
}

void xg_x86_add_count(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_entry);
}

static void emit_exit(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at) {
  (void)follows;
  EMIT_FS(CMP, THREAD(followed_sp, 8), REGISTER(RSP));
  SHORT(JZ, at->unusual);
  emit_return(out);
  at->unusual = xg_x86_here(out);
}

void xg_x86_add_counted_exit(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_exit);
}

static void emit_jump(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at) {
  if (follows) {
    EMIT_FS(CMP, THREAD(followed_sp, 8), REGISTER(RSP));
    SHORT(JZ, at->unusual);
  }
  xg_x86_emit_sled_head(out, layout->jumper_head, layout->id_shift);
  EMIT_FS(MOV, THREAD(jump_head, 4), REGISTER(R10D));
  EMIT(MOV, REGISTER(R10), MEMORY(RSP, RETURN_ADDRESS, 8));
  EMIT_FS(MOV, THREAD(jump_return_address, 8), REGISTER(R10));
  EMIT_FS(MOV, THREAD(jump_sp, 8), REGISTER(RSP));
  EMIT_FS(MOV, THREAD(mask, 4), xg_x86_number(0));
  emit_return(out);
  at->unusual = xg_x86_here(out);
}

void xg_x86_add_counted_jump(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_jump);
}
