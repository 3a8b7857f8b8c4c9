#include "x86/patches.h"

#include "x86/emit.h"

#include <string.h>

enum {
  SHORT_JUMP_BYTES = 2,
  STUB_ALIGNMENT = 16,
  /* The bytes that switches take. */
  COMPARE_OPCODE = 0x3D,
  RETURN_OPCODE = 0xC3,
  PUSH_R10_PREFIX = 0x41,
  /* A sled's id lies this far before the end of its call. The call's opcode follows it. */
  ID_BEFORE_RETURN = 8,
  CALL_OPCODE = 0xE8,
  CALL_AT = 5,
  NOP_OPCODE = 0x90,
};

static void emit_call(xg_x86_output *out, uint64_t target) {
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_CALL, target, ZYDIS_BRANCH_WIDTH_32);
}

static void emit_jump(xg_x86_output *out, uint64_t target) {
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_JMP, target, ZYDIS_BRANCH_WIDTH_32);
}

static void emit_jump_through(xg_x86_output *out, uint64_t slot) {
  xg_x86_emit(out, ZYDIS_MNEMONIC_JMP, xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)slot, 8),
              XG_X86_NOTHING);
}

static xg_x86_output begin_patch(xg_x86_code code, size_t size, xg_x86_patch *patch) {
  const bool fits = size <= code.size && size <= XG_X86_LONGEST_PATCH;
  *patch = (xg_x86_patch){.size = fits ? (uint8_t)size : 0};
  if (patch->size)
    memcpy(patch->bytes, code.bytes, size);
  patch->off = patch->bytes[0];
  return (xg_x86_output){patch->bytes, 0, patch->size, code.address, !fits, false};
}

static bool is_full(const xg_x86_output *out) {
  return !out->failed && out->size == out->capacity;
}

static bool is_short_jump(xg_x86_instruction instruction) {
  return instruction.kind == XG_X86_JUMP && instruction.target &&
         instruction.size == SHORT_JUMP_BYTES;
}

/* The jump's second byte stays, as the low byte of the number that is compared. A large
 * program has too many sleds for the encoder. */
bool xg_x86_patch_function_sled(xg_x86_code code, uint32_t id, uint64_t stub, xg_x86_patch *patch) {
  const xg_x86_instruction first = xg_x86_decode(code);
  const bool returns = first.kind == XG_X86_RETURN && first.size == 1;
  const xg_x86_output out = begin_patch(code, XG_X86_SLED_BYTES, patch);
  const uint32_t compared = id << 8 | (XG_X86_SLED_BYTES - SHORT_JUMP_BYTES);
  int64_t distance = (int64_t)(stub - (code.address + XG_X86_SLED_BYTES - 1));
  if ((uint8_t)((uint64_t)distance / XG_X86_AIM_BYTES) + XG_X86_AIMS - 1 > UINT8_MAX)
    distance += XG_X86_AIMS * XG_X86_AIM_BYTES;
  patch->bytes[0] = COMPARE_OPCODE;
  memcpy(patch->bytes + 1, &compared, sizeof compared);
  patch->bytes[CALL_AT] = CALL_OPCODE;
  memcpy(patch->bytes + CALL_AT + 1, &distance, sizeof(int32_t));
  patch->bytes[XG_X86_SLED_BYTES - 1] = returns ? RETURN_OPCODE : NOP_OPCODE;
  patch->aim_at = CALL_AT + 2;
  return !out.failed && distance == (int32_t)distance &&
         (returns || (is_short_jump(first) && first.target == code.address + XG_X86_SLED_BYTES));
}

/* The sled has a call of its own, between the code that saves registers and restores them. */
bool xg_x86_patch_event_sled(xg_x86_code code, uint64_t stub, xg_x86_patch *patch) {
  xg_x86_instruction next = xg_x86_decode(code);
  if (!is_short_jump(next))
    return false;
  xg_x86_output out = begin_patch(code, next.target - code.address, patch);
  patch->switch_at = 1;
  patch->off = patch->bytes[1];
  xg_x86_emit_branch(&out, ZYDIS_MNEMONIC_JMP, code.address + SHORT_JUMP_BYTES,
                     ZYDIS_BRANCH_WIDTH_8);
  for (; !out.failed && out.size < out.capacity; out.size += next.size) {
    next = xg_x86_decode(xg_x86_skip(code, out.size));
    if (next.kind == XG_X86_CALL && next.size == XG_X86_BRANCH_BYTES) {
      emit_call(&out, stub);
      return !out.failed;
    }
  }
  return false;
}

bool xg_x86_patch_jump(xg_x86_code code, uint64_t target, xg_x86_patch *patch) {
  xg_x86_output out = begin_patch(code, XG_X86_BRANCH_BYTES, patch);
  emit_jump(&out, target);
  patch->off = patch->bytes[0];
  return is_full(&out);
}

static void align(xg_x86_output *out, size_t alignment) {
  const size_t start = (out->size + alignment - 1) / alignment * alignment;
  out->size = start < out->capacity ? start : out->capacity;
}

static uint64_t begin_stub(xg_x86_output *out) {
  align(out, STUB_ALIGNMENT);
  return xg_x86_here(out);
}

/* Callers of a preserve_most function count on r10. The hook pops it. */
static uint64_t begin_event_stub(xg_x86_output *out) {
  const uint64_t stub = begin_stub(out);
  xg_x86_emit(out, ZYDIS_MNEMONIC_PUSH, xg_x86_register(ZYDIS_REGISTER_R10), XG_X86_NOTHING);
  return stub;
}

uint64_t xg_x86_add_event_stub(xg_x86_output *out, uint32_t head, uint64_t hook) {
  const uint64_t stub = begin_event_stub(out);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, xg_x86_register(ZYDIS_REGISTER_R10D), xg_x86_number(head));
  emit_jump_through(out, hook);
  return stub;
}

void xg_x86_emit_sled_head(xg_x86_output *out, uint32_t head, unsigned shift) {
  const ZydisEncoderOperand r10d = xg_x86_register(ZYDIS_REGISTER_R10D);
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, xg_x86_register(ZYDIS_REGISTER_R10),
              xg_x86_memory(ZYDIS_REGISTER_RSP, 8, 8));
  xg_x86_emit(out, ZYDIS_MNEMONIC_MOV, r10d,
              xg_x86_memory(ZYDIS_REGISTER_R10, -ID_BEFORE_RETURN, 4));
  xg_x86_emit(out, ZYDIS_MNEMONIC_SHL, r10d, xg_x86_number(shift));
  xg_x86_emit(out, ZYDIS_MNEMONIC_ADD, r10d,
              xg_x86_number(head - ((uint32_t)CALL_OPCODE << 24 << shift)));
}

uint64_t xg_x86_add_sled_stub(xg_x86_output *out, uint32_t head, unsigned shift, uint64_t hook,
                              xg_x86_shortcut *shortcut, const struct xg_x86_counting *layout,
                              bool follows) {
  align(out, XG_X86_AIM_BYTES);
  const uint64_t stub = begin_event_stub(out);
  if (shortcut)
    shortcut(out, layout, follows);
  xg_x86_emit_sled_head(out, head, shift);
  emit_jump_through(out, hook);
  out->failed |= xg_x86_here(out) - stub > XG_X86_AIM_BYTES;
  return stub;
}

void xg_x86_switch_stub(uint8_t *first, bool on) {
  *(volatile uint8_t *)first = on ? PUSH_R10_PREFIX : RETURN_OPCODE;
}
