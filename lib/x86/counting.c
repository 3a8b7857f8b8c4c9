/* The stubs that do the usual work of a counted call by themselves, and so save it the jump to a
 * hook and four registers. */
#include "x86/counting.h"

#include "x86/emit.h"

/* From the stack pointer, once r10 has been pushed. */
enum { SAVED_RAX = -8, SITE = 8, RETURN_ADDRESS = 16 };

static ZydisEncoderOperand on_stack(int64_t offset, uint16_t size) {
  return xg_x86_memory(ZYDIS_REGISTER_RSP, offset, size);
}

static void emit_with_thread(xg_x86_output *out, ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                             ZydisEncoderOperand second) {
  xg_x86_emit_prefixed(out, ZYDIS_ATTRIB_HAS_SEGMENT_FS, mnemonic, first, second);
}

static ZydisEncoderOperand of_thread(int64_t offset) {
  return xg_x86_memory(ZYDIS_REGISTER_NONE, offset, 8);
}

static void emit_short(xg_x86_output *out, ZydisMnemonic mnemonic, uint64_t target) {
  xg_x86_emit_branch(out, mnemonic, target, ZYDIS_BRANCH_WIDTH_8);
}

static void emit_return(xg_x86_output *out) {
  xg_x86_emit(out, ZYDIS_MNEMONIC_POP, xg_x86_register(ZYDIS_REGISTER_R10), XG_X86_NOTHING);
  xg_x86_emit(out, ZYDIS_MNEMONIC_RET, XG_X86_NOTHING, XG_X86_NOTHING);
}

typedef struct {
  uint64_t next_counter, unusual;
} labels;

typedef labels generator(xg_x86_output *out, const xg_x86_counting *layout, labels at);

static labels emit_entry(xg_x86_output *out, const xg_x86_counting *layout, labels at) {
  const ZydisEncoderOperand rax = xg_x86_register(ZYDIS_REGISTER_RAX),
                            r10 = xg_x86_register(ZYDIS_REGISTER_R10),
                            r10d = xg_x86_register(ZYDIS_REGISTER_R10D),
                            tally = xg_x86_memory(ZYDIS_REGISTER_RAX, layout->tally_at, 4);
  ZydisEncoderOperand bucket = xg_x86_memory(ZYDIS_REGISTER_RAX, 0, 8);
  bucket.mem.index = ZYDIS_REGISTER_R10;
  bucket.mem.scale = 8;
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, on_stack(SAVED_RAX, 8), rax);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, rax,
              xg_x86_memory(ZYDIS_REGISTER_NONE, (int64_t)layout->own_mask, 8));
  emit_with_thread(out, ZYDIS_MNEMONIC_AND, rax, of_thread(layout->buckets));
  emit_short(out, ZYDIS_MNEMONIC_JZ, at.unusual);
  emit_with_thread(out, ZYDIS_MNEMONIC_CMP, of_thread(layout->jump_sp),
                   xg_x86_register(ZYDIS_REGISTER_RSP));
  emit_short(out, ZYDIS_MNEMONIC_JZ, at.unusual);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, r10d, on_stack(SITE, 4));
  xg_x86_emit(out, ZYDIS_MNEMONIC_ADD, r10d, on_stack(RETURN_ADDRESS, 4));
  xg_x86_emit(out, ZYDIS_MNEMONIC_AND, r10d, xg_x86_number(layout->bucket_mask));
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, rax, bucket);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, r10, on_stack(SITE, 8));
  xg_x86_emit(out, ZYDIS_MNEMONIC_SHL, r10, xg_x86_number(32));
  xg_x86_emit(out, ZYDIS_MNEMONIC_XOR, r10, on_stack(RETURN_ADDRESS, 8));
  const uint64_t try_counter = xg_x86_here(out);
  xg_x86_emit(out, ZYDIS_MNEMONIC_TEST, rax, rax);
  emit_short(out, ZYDIS_MNEMONIC_JZ, at.unusual);
  xg_x86_emit(out, ZYDIS_MNEMONIC_CMP, xg_x86_memory(ZYDIS_REGISTER_RAX, 0, 8), r10);
  emit_short(out, ZYDIS_MNEMONIC_JNZ, at.next_counter);
  xg_x86_emit(out, ZYDIS_MNEMONIC_CMP, tally, xg_x86_number(UINT32_MAX));
  emit_short(out, ZYDIS_MNEMONIC_JNL, at.unusual);
  xg_x86_emit(out, ZYDIS_MNEMONIC_INC, tally, XG_X86_NOTHING);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, rax, on_stack(SAVED_RAX, 8));
  emit_return(out);
  labels found = {.next_counter = xg_x86_here(out)};
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, rax, xg_x86_memory(ZYDIS_REGISTER_RAX, layout->next_at, 8));
  emit_short(out, ZYDIS_MNEMONIC_JMP, try_counter);
  found.unusual = xg_x86_here(out);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, rax, on_stack(SAVED_RAX, 8));
  return found;
}

static labels emit_exit(xg_x86_output *out, const xg_x86_counting *layout, labels at) {
  emit_with_thread(out, ZYDIS_MNEMONIC_CMP, of_thread(layout->followed_sp),
                   xg_x86_register(ZYDIS_REGISTER_RSP));
  emit_short(out, ZYDIS_MNEMONIC_JZ, at.unusual);
  emit_return(out);
  return (labels){.unusual = xg_x86_here(out)};
}

/* A first pass finds the labels, whose branches have the same size wherever they lead. */
static void generate(xg_x86_output *out, const xg_x86_counting *layout, generator *emit) {
  xg_x86_output trial = *out;
  const uint64_t near = xg_x86_here(out);
  emit(out, layout, emit(&trial, layout, (labels){near, near}));
}

void xg_x86_add_count(xg_x86_output *out, const xg_x86_counting *layout) {
  generate(out, layout, emit_entry);
}

void xg_x86_add_return_unless_followed(xg_x86_output *out, const xg_x86_counting *layout) {
  generate(out, layout, emit_exit);
}
