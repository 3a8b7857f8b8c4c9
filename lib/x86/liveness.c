#include "x86/liveness.h"

#include <Zydis/Zydis.h>

enum { MOST_INSTRUCTIONS = 48, MOST_BRANCHES = 4, REGISTERS = 16, WHOLE_BITS = 32 };

typedef struct {
  unsigned dead, live; /* those that are decided */
} verdict;

static unsigned bit_of(ZydisRegister name) {
  const unsigned number =
      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
  return number < REGISTERS ? 1U << number : 0;
}

static verdict effect_of(const ZydisDecodedInstruction *decoded,
                         const ZydisDecodedOperand *operands) {
  verdict effect = {0, 0};
  if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP)
    return effect;
  if (decoded->mnemonic == ZYDIS_MNEMONIC_XOR && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && operands->size >= WHOLE_BITS &&
      operands[0].reg.value == operands[1].reg.value)
    return (verdict){bit_of(operands->reg.value), 0};
  /* These two leave their target as it was if the source is 0, which some code counts on. */
  const bool may_keep =
      decoded->mnemonic == ZYDIS_MNEMONIC_BSF || decoded->mnemonic == ZYDIS_MNEMONIC_BSR ||
      decoded->mnemonic == ZYDIS_MNEMONIC_TZCNT || decoded->mnemonic == ZYDIS_MNEMONIC_LZCNT;
  for (const ZydisDecodedOperand *each = operands; each < operands + decoded->operand_count;
       each++) {
    if (each->type == ZYDIS_OPERAND_TYPE_MEMORY)
      effect.live |= bit_of(each->mem.base) | bit_of(each->mem.index);
    if (each->type != ZYDIS_OPERAND_TYPE_REGISTER)
      continue;
    const bool replaces =
        each->actions == ZYDIS_OPERAND_ACTION_WRITE && each->size >= WHOLE_BITS && !may_keep;
    *(replaces ? &effect.dead : &effect.live) |= bit_of(each->reg.value);
  }
  return effect;
}

/* `code` is a function and what follows it, and the path begins at `offset`. */
static unsigned follow(xg_x86_code code, size_t offset, verdict so_far, unsigned branches) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  for (int i = 0; i < MOST_INSTRUCTIONS && offset < code.size; i++) {
    const xg_x86_instruction next = xg_x86_decode(xg_x86_skip(code, offset));
    const bool branches_on = next.target && next.kind != XG_X86_CALL;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if ((next.kind != XG_X86_OTHER && next.kind != XG_X86_END_BRANCH && !branches_on) ||
        ((next.traits & (XG_X86_STOPS | XG_X86_IMMOVABLE)) && !branches_on) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.bytes + offset, code.size - offset,
                                           &decoded, operands)))
      break;
    const verdict effect = effect_of(&decoded, operands);
    so_far.live |= effect.live & ~so_far.dead;
    so_far.dead |= effect.dead & ~so_far.live;
    offset += next.size;
    if (!branches_on)
      continue;
    if (!branches)
      break;
    const unsigned if_taken = follow(code, next.target - code.address, so_far, branches - 1);
    return next.kind == XG_X86_JUMP ? if_taken
                                    : if_taken & follow(code, offset, so_far, branches - 1);
  }
  return so_far.dead;
}

unsigned xg_x86_dead_registers(xg_x86_code code) {
  return follow(code, 0, (verdict){0, bit_of(ZYDIS_REGISTER_RSP)}, MOST_BRANCHES);
}
