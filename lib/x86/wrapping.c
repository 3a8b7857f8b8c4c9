#include "x86/wrapping.h"

#include "x86/emit.h"
#include "x86/system_calls.h"

#include <string.h>

enum { LONGEST_RUN = 40 };

typedef struct {
  ZydisDecodedInstruction is;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} instruction;

static bool decode(xg_x86_code code, instruction *found) {
  return xg_x86_decode_whole(code, &found->is, found->operands);
}

static bool writes(const instruction *each, ZydisRegister name) {
  for (size_t i = 0; i < each->is.operand_count; i++) {
    const ZydisDecodedOperand *operand = &each->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
        (operand->reg.value == name ||
         ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) == name))
      return true;
  }
  return false;
}

/* Whether it does the same at any address, and leaves the stack as the unwind table has it. */
static bool can_move(const instruction *each) {
  return !(each->is.attributes & ZYDIS_ATTRIB_IS_RELATIVE) && !writes(each, ZYDIS_REGISTER_RIP) &&
         !writes(each, ZYDIS_REGISTER_RSP) && each->is.mnemonic != ZYDIS_MNEMONIC_ENDBR64;
}

static bool may_use_red_zone(const instruction *each) {
  for (size_t i = 0; i < each->is.operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &each->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.disp.value < 0 &&
        (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP))
      return true;
  }
  return false;
}

/* Only a function that calls no other may use the red zone. */
static bool can_be_hooked(xg_x86_code function) {
  bool calls = false, uses_red_zone = false;
  for (instruction each; function.size; function = xg_x86_skip(function, each.is.length)) {
    if (!decode(function, &each))
      return false;
    calls |= each.is.mnemonic == ZYDIS_MNEMONIC_CALL;
    uses_red_zone |= may_use_red_zone(&each);
  }
  return calls || !uses_red_zone;
}

/* What an instruction that writes rax leaves there. */
static int64_t number_from(const instruction *each) {
  const ZydisDecodedOperand *to = &each->operands[0], *from = &each->operands[1];
  if (each->is.operand_count_visible != 2 || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
      to->size < 32)
    return XG_X86_UNKNOWN_CALL;
  if (each->is.mnemonic == ZYDIS_MNEMONIC_MOV && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return from->imm.value.s;
  return each->is.mnemonic == ZYDIS_MNEMONIC_XOR && from->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 from->reg.value == to->reg.value
             ? 0
             : XG_X86_UNKNOWN_CALL;
}

static xg_x86_code replaceable_start(xg_x86_code code) {
  instruction first;
  const bool fits =
      decode(code, &first) && can_move(&first) && first.is.length >= XG_X86_BRANCH_BYTES;
  return (xg_x86_code){code.bytes, fits ? first.is.length : 0, code.address};
}

void xg_x86_find_call_sites(xg_x86_code function, xg_call_site_visitor *visit, void *context) {
  if (!can_be_hooked(function))
    return;
  xg_x86_call_site call = {.number = XG_X86_UNKNOWN_CALL};
  for (instruction each; decode(function, &each);
       function = xg_x86_skip(function, each.is.length)) {
    if (each.is.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
      call.address = function.address;
      call.after = replaceable_start(xg_x86_skip(function, each.is.length));
      visit(context, &call);
    }
    if (!can_move(&each)) {
      call = (xg_x86_call_site){.number = XG_X86_UNKNOWN_CALL};
      continue;
    }
    if (writes(&each, ZYDIS_REGISTER_RAX))
      call.number = number_from(&each);
    if (each.is.length >= XG_X86_BRANCH_BYTES)
      call.before = (xg_x86_code){function.bytes, each.is.length, function.address};
    else if (call.before.size)
      call.before.size = call.before.size < LONGEST_RUN ? call.before.size + each.is.length : 0;
  }
}

bool xg_x86_mentions(xg_x86_code function, uint32_t number) {
  return function.size && memmem(function.bytes, function.size, &number, sizeof number);
}

static void copy(xg_x86_output *out, xg_x86_code code) {
  out->failed |= code.size > out->capacity - out->size;
  if (out->failed)
    return;
  memcpy(out->bytes + out->size, code.bytes, code.size);
  out->size += code.size;
}

static bool replace_first(xg_x86_code code, uint64_t place, ZydisMnemonic branch, uint64_t stub,
                          xg_x86_patch *patch) {
  *patch = (xg_x86_patch){.size = xg_x86_decode(code).size};
  xg_x86_output out = {.bytes = patch->bytes, .capacity = patch->size, .address = place};
  xg_x86_emit_branch(&out, branch, stub, ZYDIS_BRANCH_WIDTH_32);
  return !out.failed &&
         ZYAN_SUCCESS(ZydisEncoderNopFill(out.bytes + out.size, out.capacity - out.size));
}

static bool go_to_hook(xg_x86_output *stubs, ZydisRegister spare, uint64_t next, uint64_t hook) {
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_LEA, xg_x86_register(spare),
              xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)next, 8));
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_PUSH, xg_x86_register(spare), XG_X86_NOTHING);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_JMP, xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)hook, 8),
              XG_X86_NOTHING);
  return !stubs->failed;
}

/* A system call overwrites rcx anyway. */
static bool repeat_for_hook(xg_x86_output *stubs, xg_x86_code code, uint64_t hook) {
  copy(stubs, code);
  return go_to_hook(stubs, ZYDIS_REGISTER_RCX, code.address + code.size + XG_X86_SYSTEM_CALL_BYTES,
                    hook);
}

bool xg_x86_wrap_system_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint64_t hook,
                             xg_x86_patch *patch) {
  const uint64_t stub = xg_x86_here(stubs);
  return repeat_for_hook(stubs, code, hook) &&
         replace_first(code, place, ZYDIS_MNEMONIC_JMP, stub, patch);
}

bool xg_x86_wrap_one_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint32_t number,
                          uint64_t otherwise, uint64_t hook, xg_x86_patch *patch) {
  instruction only;
  if (!decode(code, &only) || only.is.length != code.size ||
      only.is.mnemonic != ZYDIS_MNEMONIC_MOV || writes(&only, ZYDIS_REGISTER_RAX))
    return false;
  const uint64_t stub = xg_x86_here(stubs);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_CMP, xg_x86_register(ZYDIS_REGISTER_RAX),
              xg_x86_number(number));
  xg_x86_emit_branch(stubs, ZYDIS_MNEMONIC_JNZ, otherwise, ZYDIS_BRANCH_WIDTH_32);
  return repeat_for_hook(stubs, code, hook) &&
         replace_first(code, place, ZYDIS_MNEMONIC_JMP, stub, patch);
}

/* It is known by how it takes its arguments: each moves down by two registers, and the last two
 * come from the stack. */
uint64_t xg_x86_find_cancellable(xg_x86_code code) {
  static const uint8_t moves[] = {0x48, 0x89, 0xF0, 0x48, 0x89, 0xD7, 0x48, 0x89, 0xCE,
                                  0x4C, 0x89, 0xC2, 0x4D, 0x89, 0xCA, 0x4C, 0x8B, 0x44,
                                  0x24, 0x08, 0x4C, 0x8B, 0x4C, 0x24, 0x10};
  const uint8_t *found = code.size ? memmem(code.bytes, code.size, moves, sizeof moves) : NULL;
  return found ? code.address + (uint64_t)(found - code.bytes) : 0;
}

bool xg_x86_wrap_cancellable(xg_x86_code code, uint64_t place, xg_x86_output *stubs, uint64_t hook,
                             xg_x86_patch *patch) {
  const uint64_t stub = xg_x86_here(stubs);
  xg_x86_emit(stubs, ZYDIS_MNEMONIC_LEA, xg_x86_register(ZYDIS_REGISTER_R11),
              xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)xg_x86_decode(code).target, 8));
  return go_to_hook(stubs, ZYDIS_REGISTER_RAX, code.address + code.size, hook) &&
         replace_first(code, place, ZYDIS_MNEMONIC_JMP, stub, patch);
}

/* The call moves the stack pointer, so the instruction must not use memory. */
bool xg_x86_follow_system_call(xg_x86_code code, uint64_t place, xg_x86_output *stubs,
                               uint32_t head, uint64_t hook, xg_x86_patch *patch) {
  instruction first;
  if (!decode(code, &first) || first.is.mnemonic != ZYDIS_MNEMONIC_CMP ||
      first.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
      first.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return false;
  const uint64_t event = xg_x86_add_event_stub(stubs, head, hook), stub = xg_x86_here(stubs);
  copy(stubs, code);
  xg_x86_emit_branch(stubs, ZYDIS_MNEMONIC_JMP, event, ZYDIS_BRANCH_WIDTH_8);
  return !stubs->failed && replace_first(code, place, ZYDIS_MNEMONIC_CALL, stub, patch);
}
