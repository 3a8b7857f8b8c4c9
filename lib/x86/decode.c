#include "x86/decode.h"

#include "x86/emit.h"

#include "support/bytes.h"
#include "support/containers/index.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { CALL_OPCODE = 0xE8, JUMP_OPCODE = 0xE9 };

enum { RSP = 4, NO_BASE = 5, REGISTER_MODE = 3, EXTENDED = 8, FLAG_INSTRUCTIONS = 16 };

static bool has_opcode(const ZydisDecodedInstruction *decoded, ZydisOpcodeMap map, uint8_t row) {
  return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && decoded->opcode_map == map &&
         (decoded->opcode & 0xF0) == row;
}

static uint8_t second_register(const ZydisDecodedInstruction *decoded) {
  return (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded->raw.modrm.mod == REGISTER_MODE
             ? decoded->raw.modrm.rm + EXTENDED * decoded->raw.rex.B
             : XG_X86_NO_REGISTER;
}

static uint8_t first_register(const ZydisDecodedInstruction *decoded) {
  return decoded->raw.modrm.reg + EXTENDED * decoded->raw.rex.R;
}

static void describe_sum(const ZydisDecodedInstruction *decoded, xg_x86_instruction *found) {
  enum { INTO_SECOND = 0x01, INTO_FIRST = 0x03 };
  const uint8_t second = second_register(decoded);
  const bool goes_up =
      (decoded->mnemonic == ZYDIS_MNEMONIC_ADD) == (decoded->raw.imm[0].value.s > 0);
  if (second == RSP && decoded->raw.imm[0].size && goes_up)
    found->traits |= XG_X86_RAISES_STACK;
  if (second != XG_X86_NO_REGISTER &&
      (decoded->opcode == INTO_SECOND || decoded->opcode == INTO_FIRST)) {
    found->traits |= XG_X86_ADDS;
    found->reg = decoded->opcode == INTO_FIRST ? first_register(decoded) : second;
  }
}

static void describe_transfer(const ZydisDecodedInstruction *decoded, xg_x86_instruction *found) {
  enum { INDIRECT = 0xFF, FAR_CALL = 3, FAR_JUMP = 5, NO_TRACK = 0x3E };
  enum { NEAR_RETURN = 0xC3, FAR_RETURN = 0xCA };
  found->kind = decoded->mnemonic == ZYDIS_MNEMONIC_RET    ? XG_X86_RETURN
                : decoded->mnemonic == ZYDIS_MNEMONIC_CALL ? XG_X86_CALL
                                                           : XG_X86_JUMP;
  found->traits |= found->kind == XG_X86_CALL ? 0 : XG_X86_STOPS;
  found->traits |= decoded->opcode == NEAR_RETURN ? XG_X86_PLAIN_RETURN : 0;
  found->reg = second_register(decoded);
  const uint8_t form = decoded->opcode == INDIRECT ? decoded->raw.modrm.reg : 0;
  if (form == FAR_CALL || form == FAR_JUMP || (decoded->opcode & ~1) == FAR_RETURN)
    found->traits |= XG_X86_IMMOVABLE;
  if (form && decoded->raw.prefix_count && decoded->raw.prefixes[0].value == NO_TRACK)
    found->traits |= XG_X86_UNTRACKED;
}

static void describe_by_opcode(const ZydisDecodedInstruction *decoded, xg_x86_instruction *found) {
  enum { SHORT_JUMPS = 0x70, NEAR_JUMPS = 0x80, MOVES = 0x40, SETS = 0x90 };
  if (has_opcode(decoded, ZYDIS_OPCODE_MAP_DEFAULT, SHORT_JUMPS) ||
      has_opcode(decoded, ZYDIS_OPCODE_MAP_0F, NEAR_JUMPS)) {
    found->kind = XG_X86_JUMP_IF;
    found->traits |= XG_X86_TESTS_FLAGS;
  } else if (decoded->raw.imm[0].is_relative) { /* loop, jrcxz and xbegin */
    found->kind = XG_X86_JUMP_IF;
    found->traits |= XG_X86_IMMOVABLE;
  } else if (has_opcode(decoded, ZYDIS_OPCODE_MAP_0F, MOVES) ||
             has_opcode(decoded, ZYDIS_OPCODE_MAP_0F, SETS)) {
    found->traits |= XG_X86_TESTS_FLAGS;
  }
}

static void describe(const ZydisDecodedInstruction *decoded, xg_x86_instruction *found) {
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_RET:
  case ZYDIS_MNEMONIC_CALL:
  case ZYDIS_MNEMONIC_JMP:
    describe_transfer(decoded, found);
    break;
  case ZYDIS_MNEMONIC_ENDBR64:
  case ZYDIS_MNEMONIC_SYSCALL:
    found->kind =
        decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ? XG_X86_SYSTEM_CALL : XG_X86_END_BRANCH;
    found->traits |= XG_X86_IMMOVABLE;
    break;
  case ZYDIS_MNEMONIC_NOP:
    found->traits |= XG_X86_PADS;
    break;
  case ZYDIS_MNEMONIC_INT3:
    found->traits |= XG_X86_PADS | XG_X86_IMMOVABLE;
    break;
  case ZYDIS_MNEMONIC_UD0:
  case ZYDIS_MNEMONIC_UD1:
  case ZYDIS_MNEMONIC_UD2:
  case ZYDIS_MNEMONIC_IRETQ:
    found->traits |= XG_X86_STOPS | XG_X86_IMMOVABLE;
    break;
  case ZYDIS_MNEMONIC_HLT:
  case ZYDIS_MNEMONIC_INT:
  case ZYDIS_MNEMONIC_INT1:
  case ZYDIS_MNEMONIC_SYSENTER:
    found->traits |= XG_X86_IMMOVABLE;
    break;
  case ZYDIS_MNEMONIC_LEA:
    found->traits |=
        XG_X86_LOADS_ADDRESS | (first_register(decoded) == RSP ? XG_X86_RAISES_STACK : 0);
    break;
  case ZYDIS_MNEMONIC_ADD:
  case ZYDIS_MNEMONIC_SUB:
    describe_sum(decoded, found);
    break;
  case ZYDIS_MNEMONIC_PUSH:
  case ZYDIS_MNEMONIC_PUSHFQ:
    found->pushes = 1;
    break;
  case ZYDIS_MNEMONIC_POP:
  case ZYDIS_MNEMONIC_POPFQ:
  case ZYDIS_MNEMONIC_LEAVE:
    found->pushes = -1;
    found->traits |= XG_X86_RAISES_STACK;
    break;
  default:
    describe_by_opcode(decoded, found);
  }
}

static void read_memory_operand(const ZydisDecodedInstruction *decoded, uint64_t next,
                                xg_x86_instruction *found) {
  const ZydisDecodedInstructionRaw *raw = &decoded->raw;
  const bool has_index_byte = raw->modrm.rm == RSP;
  if (raw->modrm.mod == 0 && raw->modrm.rm == NO_BASE) {
    found->slot = next + (uint64_t)raw->disp.value;
    found->field_at = raw->disp.offset;
    found->field_size = sizeof(int32_t);
    found->traits |= decoded->address_width == 64 ? 0 : XG_X86_IMMOVABLE;
    return;
  }
  found->displacement = raw->disp.size == 32 ? (uint64_t)raw->disp.value : 0;
  if (has_index_byte && raw->sib.base == RSP && !raw->rex.B)
    found->traits |= XG_X86_ON_STACK;
  if (has_index_byte && raw->sib.base == NO_BASE && raw->modrm.mod == 0)
    found->traits |= XG_X86_INDEXED;
}

static void read_operands(const ZydisDecodedInstruction *decoded, uint64_t next,
                          xg_x86_instruction *found) {
  const ZydisDecodedInstructionRaw *raw = &decoded->raw;
  if (raw->imm[0].is_relative) {
    found->target = next + raw->imm[0].value.u;
    found->field_at = raw->imm[0].offset;
    found->field_size = raw->imm[0].size / 8;
    found->traits |= found->field_size == sizeof(int16_t) ? XG_X86_IMMOVABLE : 0;
  } else if (raw->imm[0].size >= 32) {
    found->immediate = raw->imm[0].value.u;
  }
  if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
    return;
  found->modrm_at = raw->modrm.offset;
  if (raw->modrm.mod != REGISTER_MODE)
    read_memory_operand(decoded, next, found);
}

/* The minimal mode is much faster, and gives the mnemonic and the raw fields. */
static bool decode(xg_x86_code code, bool minimal, ZydisDecodedInstruction *decoded) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, minimal);
  return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes,
                                                                 code.size, decoded));
}

static void decode_into(xg_x86_code code, xg_x86_instruction *found) {
  ZydisDecodedInstruction decoded;
  if (!decode(code, true, &decoded)) {
    *found = (xg_x86_instruction){.kind = XG_X86_INVALID, .traits = XG_X86_IMMOVABLE, .size = 1};
    return;
  }
  *found =
      (xg_x86_instruction){.kind = XG_X86_OTHER, .size = decoded.length, .reg = XG_X86_NO_REGISTER};
  describe(&decoded, found);
  read_operands(&decoded, code.address + decoded.length, found);
}

xg_x86_instruction xg_x86_decode(xg_x86_code code) {
  xg_x86_instruction found;
  decode_into(code, &found);
  return found;
}

/* An instruction's first bytes suggest its size, and all of its bytes then find it. One that has a
 * distance is not kept, since its address matters. */
enum { RECENT_BITS = 11, SIZE_GUESS_BITS = 14 };

struct xg_x86_decoder {
  uint8_t sizes[1 << SIZE_GUESS_BITS];
  struct {
    uint64_t bytes;
    xg_x86_instruction found;
  } recent[1 << RECENT_BITS];
};

xg_x86_decoder *xg_x86_decoder_create(void) {
  return g_new0(xg_x86_decoder, 1);
}

static uint64_t first_bytes(uint64_t word, unsigned size) {
  return size < sizeof word ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

const xg_x86_instruction *xg_x86_decode_again(xg_x86_decoder *decoder, xg_x86_code code,
                                              xg_x86_instruction *room) {
  if (code.size < sizeof(uint64_t)) {
    decode_into(code, room);
    return room;
  }
  const uint64_t word = xg_load64(code.bytes, false);
  uint8_t *size = &decoder->sizes[xg_hash_to_bits(first_bytes(word, 3), SIZE_GUESS_BITS)];
  uint64_t bytes = first_bytes(word, *size);
  size_t at = xg_hash_to_bits(bytes, RECENT_BITS);
  if (*size && decoder->recent[at].bytes == bytes && decoder->recent[at].found.size == *size)
    return &decoder->recent[at].found;
  decode_into(code, room);
  if (room->kind != XG_X86_INVALID && room->size <= sizeof word && !room->field_size) {
    bytes = first_bytes(word, *size = room->size);
    at = xg_hash_to_bits(bytes, RECENT_BITS);
    decoder->recent[at].bytes = bytes;
    decoder->recent[at].found = *room;
  }
  return room;
}

bool xg_x86_reads_flags(xg_x86_code code) {
  ZydisAccessedFlagsMask stale =
      ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
  ZydisDecodedInstruction decoded;
  for (int i = 0; stale && i < FLAG_INSTRUCTIONS && decode(code, false, &decoded); i++) {
    const ZydisInstructionCategory category = decoded.meta.category;
    if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
        category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_SYSCALL ||
        category == ZYDIS_CATEGORY_INTERRUPT || decoded.mnemonic == ZYDIS_MNEMONIC_UD2)
      break;
    const ZydisAccessedFlags *flags = decoded.cpu_flags;
    if (flags->tested & stale)
      return true;
    stale &= ~(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
    code = xg_x86_skip(code, decoded.length);
  }
  return false;
}

bool xg_x86_returns_from_signal(xg_x86_code code) {
  return xg_x86_decode(xg_x86_skip(code, xg_x86_decode(code).size)).kind == XG_X86_SYSTEM_CALL;
}

bool xg_x86_saves_context(xg_x86_code code) {
  static const uint8_t store_rbx[] = {0x48, 0x89, 0x1F}; /* mov %rbx, (%rdi) */
  return code.size >= sizeof store_rbx && memcmp(code.bytes, store_rbx, sizeof store_rbx) == 0;
}

bool xg_x86_sets_r11(xg_x86_code code) {
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  return xg_x86_decode_whole(code, &decoded, operands) && decoded.operand_count_visible &&
         operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
         operands->reg.value == ZYDIS_REGISTER_R11D;
}

xg_x86_code xg_x86_code_at(const xg_x86_code *segments, size_t count, uint64_t address) {
  for (size_t i = 0; i < count; i++)
    if (address - segments[i].address < segments[i].size)
      return xg_x86_skip(segments[i], address - segments[i].address);
  return (xg_x86_code){NULL, 0, address};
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
