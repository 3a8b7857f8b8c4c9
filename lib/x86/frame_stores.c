/* Follows values through a function in the order of its addresses. A wrong guess can only name a
 * wrong frame, which the runtime does not read. */
#include "x86/frame_stores.h"

#include "support/bytes.h"
#include "x86/emit.h"

#include <string.h>

enum { WORD = 8, REGISTERS = 16, NOP_OPCODE = 0x90, MOST_STEPS = 96, TOLD_WORDS = 30 };
enum { SAVED_BY_CALLEE = 1 << 3 | 1 << 5 | 0xF << 12 };

/* A part's number has this bit. Any other value only tells copies of one another. */
#define IS_PART (UINT64_C(1) << 32)

/* An instruction of a run that has no branch. */
typedef struct {
  uint64_t address;
  uint64_t before[REGISTERS];
  bool is_movable;
  uint64_t stored_to, stored; /* the base's value or 0, and the first word's */
  int64_t offset;
  unsigned size;
  uint64_t points_into; /* the base's value, if it only takes the address at `offset` */
} step;

typedef struct {
  const xg_x86_parts *parts;
  uint64_t values[2 * REGISTERS]; /* the general registers, then the vectors' first words */
  uint64_t last_value;
  ZydisDecodedOperandMem spill; /* where a part's address was last put on the stack */
  uint64_t spilled;
  step steps[MOST_STEPS];
  size_t step_count;
  step filling; /* the store of the last frame, until a branch follows it */
} walk;

/* -1 for any other. */
static int number_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
    return (int)(whole - ZYDIS_REGISTER_RAX);
  return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15
             ? REGISTERS + (int)(whole - ZYDIS_REGISTER_ZMM0)
             : -1;
}

static uint64_t part_at(const walk *job, uint64_t address) {
  const uint32_t part = xg_index_find(&job->parts->index, address);
  return part ? IS_PART | part : 0;
}

/* 0 if it is not known. */
static uint64_t value_of(const walk *job, const ZydisDecodedOperand *operand,
                         const xg_x86_instruction *brief) {
  if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
    return operand->size >= WORD * 8 && number_of(operand->reg.value) >= 0
               ? job->values[number_of(operand->reg.value)]
               : 0;
  if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return part_at(job, operand->imm.value.u);
  if (brief->slot)
    return part_at(job, brief->slot);
  return operand->mem.base == job->spill.base && operand->mem.disp.value == job->spill.disp.value
             ? job->spilled
             : 0;
}

/* The operand that the first word of the result comes from, or NULL. */
static const ZydisDecodedOperand *source_of(const ZydisDecodedInstruction *decoded,
                                            const ZydisDecodedOperand *operands) {
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_LEA:
    return operands[1].mem.base == ZYDIS_REGISTER_RIP ? &operands[1] : NULL;
  case ZYDIS_MNEMONIC_PUNPCKLQDQ:
  case ZYDIS_MNEMONIC_PINSRQ:
  case ZYDIS_MNEMONIC_MOVHPS:
  case ZYDIS_MNEMONIC_MOVLHPS:
    return operands->type == ZYDIS_OPERAND_TYPE_REGISTER ? operands : NULL;
  case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
  case ZYDIS_MNEMONIC_VPINSRQ:
  case ZYDIS_MNEMONIC_VINSERTI128:
    return &operands[1];
  default:
    return decoded->meta.category == ZYDIS_CATEGORY_DATAXFER && decoded->operand_count_visible == 2
               ? &operands[1]
               : NULL;
  }
}

static void note_store(walk *job, step *own, const ZydisDecodedOperand *to, uint64_t value) {
  const int base = to->mem.index ? -1 : number_of(to->mem.base);
  if (to->mem.base == ZYDIS_REGISTER_RSP ||
      (to->mem.base == ZYDIS_REGISTER_RBP && to->mem.disp.value < 0)) {
    job->spill = value & IS_PART ? to->mem : job->spill;
    job->spilled = value & IS_PART ? value : job->spilled;
  } else if (base >= 0) {
    own->stored_to = job->values[base];
    own->stored = value;
    own->offset = to->mem.disp.value;
    own->size = to->size / 8U;
  }
}

static void take_step(walk *job, xg_x86_code code, const xg_x86_instruction *brief) {
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if (!xg_x86_decode_whole(code, &decoded, operands))
    return;
  step *own = &job->steps[job->step_count++];
  *own = (step){.address = code.address,
                .is_movable = brief->size >= XG_X86_BRANCH_BYTES &&
                              !(brief->traits & (XG_X86_IMMOVABLE | XG_X86_PADS | XG_X86_STOPS))};
  memcpy(own->before, job->values, sizeof own->before);
  if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && number_of(operands[1].mem.base) >= 0) {
    own->points_into = job->values[number_of(operands[1].mem.base)];
    own->offset = operands[1].mem.disp.value;
  }
  const ZydisDecodedOperand *source = source_of(&decoded, operands);
  const uint64_t value = source ? value_of(job, source, brief) : 0;
  for (const ZydisDecodedOperand *each = operands; each < operands + decoded.operand_count;
       each++) {
    const bool is_register = each->type == ZYDIS_OPERAND_TYPE_REGISTER,
               is_memory = each->type == ZYDIS_OPERAND_TYPE_MEMORY;
    const int number = is_register ? number_of(each->reg.value)
                       : is_memory ? number_of(each->mem.base)
                                   : -1;
    own->is_movable &= number != number_of(ZYDIS_REGISTER_RSP);
    if (is_memory && (each->actions & ZYDIS_OPERAND_ACTION_WRITE))
      note_store(job, own, each, value);
    else if (is_register && number >= 0 && (each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
      job->values[number] = value && each == operands ? value : ++job->last_value;
  }
}

static uint32_t words_written(const walk *job, const step *store) {
  uint32_t written = 0;
  for (const step *each = job->steps; each < job->steps + job->step_count; each++) {
    const uint64_t first = (uint64_t)(each->offset - store->offset) / WORD;
    for (unsigned i = 0;
         each->stored_to == store->stored_to && i < each->size / WORD && first + i < TOLD_WORDS;
         i++)
      written |= 1U << (first + i);
    if (each->points_into == store->stored_to && each->offset - store->offset == XG_PROMISE_AT)
      written |= XG_PROMISE_IS_PASSED;
  }
  return written;
}

/* The nearest is the least likely to have a branch's target in between. */
static void add_store(walk *job, size_t index, GArray *stores) {
  const step *store = &job->steps[index];
  for (size_t turn = 0; turn < 2 * job->step_count; turn++) {
    const size_t at = turn % 2 ? index + turn / 2 + 1 : index - turn / 2;
    for (uint8_t base = 0; at < job->step_count && job->steps[at].is_movable && base < REGISTERS;
         base++) {
      if (job->steps[at].before[base] != store->stored_to)
        continue;
      const xg_x86_frame_store found = {job->steps[at].address, (uint32_t)store->stored, 0,
                                        (int32_t)store->offset, base};
      g_array_append_val(stores, found);
      job->filling = *store;
      return;
    }
  }
}

/* Two frames that are made in one run could want the same instruction. */
static void end_run(walk *job, GArray *stores) {
  const guint before = stores->len;
  for (size_t i = 0; i < job->step_count && stores->len == before; i++)
    if (job->steps[i].stored & IS_PART)
      add_store(job, i, stores);
  if (job->filling.stored_to)
    g_array_index(stores, xg_x86_frame_store, stores->len - 1).written |=
        words_written(job, &job->filling);
  job->step_count = 0;
}

/* Decoding every function would take far longer. */
static bool may_name(xg_x86_code function, const xg_x86_parts *parts) {
  for (size_t at = 0; at + sizeof(uint32_t) <= function.size; at++) {
    const uint64_t absolute = xg_load32(function.bytes + at, false);
    const uint64_t relative =
        function.address + at + sizeof(uint32_t) + (uint64_t)(int64_t)(int32_t)absolute;
    const uint64_t span = parts->highest - parts->lowest;
    if ((relative - parts->lowest <= span && xg_index_find(&parts->index, relative)) ||
        (absolute - parts->lowest <= span && xg_index_find(&parts->index, absolute)))
      return true;
  }
  return false;
}

void xg_x86_find_frame_stores(xg_x86_code function, const xg_x86_parts *parts, GArray *stores) {
  if (!may_name(function, parts))
    return;
  walk *job = g_new0(walk, 1);
  job->parts = parts;
  for (size_t i = 0; i < G_N_ELEMENTS(job->values); i++)
    job->values[i] = ++job->last_value;
  const guint before = stores->len;
  bool calls = false, decodes = true;
  for (xg_x86_code rest = function; rest.size;) {
    const xg_x86_instruction next = xg_x86_decode(rest);
    if (next.kind != XG_X86_OTHER || job->step_count == MOST_STEPS)
      end_run(job, stores);
    if (next.kind == XG_X86_OTHER)
      take_step(job, rest, &next);
    else if (next.kind != XG_X86_CALL)
      job->filling.stored_to = 0;
    for (unsigned i = 0; next.kind == XG_X86_CALL && i < G_N_ELEMENTS(job->values); i++)
      job->values[i] = SAVED_BY_CALLEE & 1U << i ? job->values[i] : ++job->last_value;
    calls |= next.kind == XG_X86_CALL;
    decodes &= next.kind != XG_X86_INVALID;
    rest = xg_x86_skip(rest, next.size);
  }
  g_array_set_size(stores, calls && decodes ? stores->len : before);
  g_free(job);
}

static void emit_copy(xg_x86_output *out, xg_x86_code code, const xg_x86_instruction *moved) {
  const int64_t distance = (int64_t)(moved->slot - (xg_x86_here(out) + moved->size));
  out->failed |=
      out->capacity - out->size < moved->size || (moved->slot && distance != (int32_t)distance);
  if (out->failed)
    return;
  memcpy(out->bytes + out->size, code.bytes, moved->size);
  if (moved->slot)
    memcpy(out->bytes + out->size + moved->field_at, &distance, sizeof(int32_t));
  out->size += moved->size;
}

uint64_t xg_x86_patch_frame_store(xg_x86_code code, uint8_t base, int32_t offset,
                                  uint64_t event_stub, xg_x86_output *stubs, xg_x86_patch *patch) {
  const xg_x86_instruction moved = xg_x86_decode(code);
  const uint64_t stub = xg_x86_here(stubs);
  const ZydisEncoderOperand rdi = xg_x86_register(ZYDIS_REGISTER_RDI);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_PUSHFQ, XG_X86_NOTHING, XG_X86_NOTHING);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_PUSH, rdi, XG_X86_NOTHING);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_LEA, rdi,
              xg_x86_memory(ZYDIS_REGISTER_RAX + base, offset, WORD));
  xg_x86_emit_branch(stubs, ZYDIS_MNEMONIC_CALL, event_stub, ZYDIS_BRANCH_WIDTH_32);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_POP, rdi, XG_X86_NOTHING);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_POPFQ, XG_X86_NOTHING, XG_X86_NOTHING);
  emit_copy(stubs, code, &moved);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_RET, XG_X86_NOTHING, XG_X86_NOTHING);

  *patch = (xg_x86_patch){.size = moved.size};
  memset(patch->bytes, NOP_OPCODE, patch->size);
  xg_x86_output out = {patch->bytes, 0, patch->size, code.address, false, false};
  xg_x86_emit_branch(&out, ZYDIS_MNEMONIC_CALL, stub, ZYDIS_BRANCH_WIDTH_32);
  patch->off = patch->bytes[0];
  return out.failed || stubs->failed ? 0 : stub;
}
