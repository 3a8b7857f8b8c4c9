/* Makes x86-64 instructions. For the files of this folder. */
#ifndef XG_X86_EMIT_H
#define XG_X86_EMIT_H

#include "x86/patches.h"

#include <Zydis/Zydis.h>

/* Each of these sets out->failed if the instruction does not fit, or cannot reach its target. */
void xg_x86_emit(xg_x86_output *out, ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                 ZydisEncoderOperand second);
void xg_x86_emit_prefixed(xg_x86_output *out, ZydisInstructionAttributes prefixes,
                          ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                          ZydisEncoderOperand second);
void xg_x86_emit_product(xg_x86_output *out, ZydisRegister result, ZydisEncoderOperand factor,
                         uint32_t number);
/* A direct branch whose distance takes `width`. */
void xg_x86_emit_branch(xg_x86_output *out, ZydisMnemonic mnemonic, uint64_t target,
                        ZydisBranchWidth width);

/* With all its operands, for which there must be ZYDIS_MAX_OPERAND_COUNT places. */
bool xg_x86_decode_whole(xg_x86_code code, ZydisDecodedInstruction *decoded,
                         ZydisDecodedOperand *operands);

#define XG_X86_NOTHING ((ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_UNUSED})

static inline ZydisEncoderOperand xg_x86_register(ZydisRegister name) {
  return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static inline ZydisEncoderOperand xg_x86_number(uint32_t bits) {
  return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = (int32_t)bits};
}

/* With RIP as the base, `offset` is the address itself. */
static inline ZydisEncoderOperand xg_x86_memory(ZydisRegister base, int64_t offset, uint16_t size) {
  return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_MEMORY,
                               .mem = {.base = base, .displacement = offset, .size = size}};
}

#endif
