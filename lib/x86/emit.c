#include "x86/emit.h"

static void encode(xg_x86_output *out, ZydisEncoderRequest *request) {
  ZyanUSize size = out->capacity - out->size;
  request->machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
  out->failed |= !size || ZYAN_FAILED(ZydisEncoderEncodeInstructionAbsolute(
                              request, out->bytes + out->size, &size, xg_x86_here(out)));
  out->size += out->failed ? 0 : size;
}

void xg_x86_emit(xg_x86_output *out, ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                 ZydisEncoderOperand second) {
  xg_x86_emit_prefixed(out, 0, mnemonic, first, second);
}

void xg_x86_emit_prefixed(xg_x86_output *out, ZydisInstructionAttributes prefixes,
                          ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                          ZydisEncoderOperand second) {
  encode(out, &(ZydisEncoderRequest){.mnemonic = mnemonic,
                                     .prefixes = prefixes,
                                     .operand_count = (first.type != ZYDIS_OPERAND_TYPE_UNUSED) +
                                                      (second.type != ZYDIS_OPERAND_TYPE_UNUSED),
                                     .operands = {first, second}});
}

void xg_x86_emit_product(xg_x86_output *out, ZydisRegister result, ZydisEncoderOperand factor,
                         uint32_t number) {
  encode(out, &(ZydisEncoderRequest){
                  .mnemonic = ZYDIS_MNEMONIC_IMUL,
                  .operand_count = 3,
                  .operands = {xg_x86_register(result), factor, xg_x86_number(number)}});
}

void xg_x86_emit_branch(xg_x86_output *out, ZydisMnemonic mnemonic, uint64_t target,
                        ZydisBranchWidth width) {
  const bool is_short = width == ZYDIS_BRANCH_WIDTH_8;
  encode(out, &(ZydisEncoderRequest){
                  .mnemonic = mnemonic,
                  .branch_type = is_short ? ZYDIS_BRANCH_TYPE_SHORT : ZYDIS_BRANCH_TYPE_NEAR,
                  .branch_width = width,
                  .operand_count = 1,
                  .operands = {{.type = ZYDIS_OPERAND_TYPE_IMMEDIATE,
                                .imm.u = out->measures ? xg_x86_here(out) : target}}});
}

bool xg_x86_decode_whole(xg_x86_code code, ZydisDecodedInstruction *decoded,
                         ZydisDecodedOperand *operands) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return code.size &&
         ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, decoded, operands));
}
