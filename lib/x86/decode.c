#include "x86/decode.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { CALL_OPCODE = 0xE8, JUMP_OPCODE = 0xE9, LOAD_EAX_OPCODE = 0xB8, LOAD_EDI_OPCODE = 0xBF };
enum { ARGUMENT_INSTRUCTIONS = 12, ARGUMENT_BYTES = 64 };

static xg_x86_kind kind_of(const ZydisDecodedInstruction *decoded) {
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_RET:
    return XG_X86_RETURN;
  case ZYDIS_MNEMONIC_CALL:
    return XG_X86_CALL;
  case ZYDIS_MNEMONIC_JMP:
    return XG_X86_JUMP;
  case ZYDIS_MNEMONIC_ENDBR64:
    return XG_X86_END_BRANCH;
  case ZYDIS_MNEMONIC_SYSCALL:
    return XG_X86_SYSTEM_CALL;
  default:
    return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? XG_X86_JUMP_IF : XG_X86_OTHER;
  }
}

xg_x86_instruction xg_x86_decode(xg_x86_code code) {
  ZydisDecoder decoder;
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (!code.size || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code.bytes,
                                                              code.size, &decoded)))
    return (xg_x86_instruction){.kind = XG_X86_INVALID, .size = 1};
  xg_x86_instruction found = {.kind = kind_of(&decoded), .size = decoded.length};
  ZydisDecodedOperand operand;
  ZyanU64 address;
  if ((found.kind == XG_X86_CALL || found.kind == XG_X86_JUMP || found.kind == XG_X86_JUMP_IF) &&
      ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, &operand, 1)) &&
      ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, &operand, code.address, &address)))
    *(operand.type == ZYDIS_OPERAND_TYPE_MEMORY ? &found.slot : &found.target) = address;
  return found;
}

xg_x86_code xg_x86_skip(xg_x86_code code, size_t size) {
  if (size >= code.size)
    return (xg_x86_code){NULL, 0, code.address + size};
  return (xg_x86_code){code.bytes + size, code.size - size, code.address + size};
}

void xg_x86_walk_branches(xg_x86_code function, xg_branch_visitor *visit, void *context) {
  while (function.size) {
    const xg_x86_instruction next = xg_x86_decode(function);
    if (next.target && next.kind != XG_X86_JUMP_IF)
      visit(context, function.address, next.target, next.kind == XG_X86_CALL);
    function = xg_x86_skip(function, next.size);
  }
}

void xg_x86_search_branches(xg_x86_code code, xg_branch_visitor *visit, void *context) {
  for (size_t at = 0; at + XG_X86_BRANCH_BYTES <= code.size; at++) {
    if (code.bytes[at] != CALL_OPCODE && code.bytes[at] != JUMP_OPCODE)
      continue;
    int32_t distance;
    memcpy(&distance, code.bytes + at + 1, sizeof distance);
    const uint64_t site = code.address + at;
    visit(context, site, site + XG_X86_BRANCH_BYTES + (uint64_t)(int64_t)distance,
          code.bytes[at] == CALL_OPCODE);
  }
}

static bool leads_to_system_call(xg_x86_code code) {
  xg_x86_instruction next = {.kind = XG_X86_OTHER};
  for (int i = 0; i < ARGUMENT_INSTRUCTIONS && next.kind == XG_X86_OTHER; i++) {
    next = xg_x86_decode(code);
    code = xg_x86_skip(code, next.size);
  }
  return next.kind == XG_X86_SYSTEM_CALL;
}

/* The offset of the first `mov $number` with that opcode, or else the size. */
static size_t find_load(xg_x86_code code, uint8_t opcode, uint32_t number) {
  uint8_t load[1 + sizeof number] = {opcode};
  memcpy(load + 1, &number, sizeof number);
  const uint8_t *found = code.size ? memmem(code.bytes, code.size, load, sizeof load) : NULL;
  return found ? (size_t)(found - code.bytes) : code.size;
}

bool xg_x86_has_system_call(xg_x86_code code, uint32_t number, const uint32_t *first_argument) {
  for (size_t at = 0; (at += find_load(xg_x86_skip(code, at), LOAD_EAX_OPCODE, number)) < code.size;
       at++) {
    xg_x86_code near = xg_x86_skip(code, at > ARGUMENT_BYTES ? at - ARGUMENT_BYTES : 0);
    near.size = near.size > 2 * ARGUMENT_BYTES ? 2 * ARGUMENT_BYTES : near.size;
    if (leads_to_system_call(xg_x86_skip(code, at)) &&
        (!first_argument || find_load(near, LOAD_EDI_OPCODE, *first_argument) < near.size))
      return true;
  }
  return false;
}
