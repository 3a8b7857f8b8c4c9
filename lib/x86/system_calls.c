#include "x86/system_calls.h"

#include "x86/emit.h"

#include <glib.h>
#include <string.h>

enum {
  ESCAPE_OPCODE = 0x0F,
  SYSTEM_CALL_OPCODE = 0x05,
  JUMP_OPCODE = 0xE9,
  JUMP_IF_OPCODES = 0x80
};
enum { LOOK_BACK_BYTES = 64, CLASS_BITS = 4, NO_REGISTER = -1 };
enum { RAX = 0, RDX = 2, RSP = 4, RDI = 7, REGISTERS = 16 };

/* memmem takes ten times as long for two bytes. */
xg_x86_code xg_x86_find_system_call(xg_x86_code code) {
  typedef uint8_t block __attribute__((vector_size(16)));
  size_t at = 0;
  for (; at + sizeof(block) < code.size; at += sizeof(block)) {
    block first, second;
    uint64_t halves[2];
    memcpy(&first, code.bytes + at, sizeof first);
    memcpy(&second, code.bytes + at + 1, sizeof second);
    first = (block)((first == ESCAPE_OPCODE) & (second == SYSTEM_CALL_OPCODE));
    memcpy(halves, &first, sizeof halves);
    if (halves[0] | halves[1])
      break;
  }
  for (; at + 1 < code.size; at++)
    if (code.bytes[at] == ESCAPE_OPCODE && code.bytes[at + 1] == SYSTEM_CALL_OPCODE)
      return xg_x86_skip(code, at);
  return xg_x86_skip(code, code.size);
}

/* An instruction begins at one of any 15 bytes, and wrong ways soon join the right one. */
uint64_t xg_x86_way_to(xg_x86_code code, uint64_t address) {
  const size_t goal = address - code.address, first = goal - MIN(goal, LOOK_BACK_BYTES);
  bool tried[LOOK_BACK_BYTES] = {false};
  for (size_t start = first; start <= goal && start < first + ZYDIS_MAX_INSTRUCTION_LENGTH;
       start++) {
    size_t at = start;
    for (; at < goal && !tried[at - first]; at += xg_x86_decode(xg_x86_skip(code, at)).size)
      tried[at - first] = true;
    if (at == goal)
      return code.address + start;
  }
  return 0;
}

bool xg_x86_jumps_into(xg_x86_code code, uint64_t start, uint64_t last) {
  for (size_t at = 1; at + XG_X86_BRANCH_BYTES <= code.size; at++) {
    int32_t distance;
    memcpy(&distance, code.bytes + at + 1, sizeof distance);
    const uint64_t target = code.address + at + XG_X86_BRANCH_BYTES + (uint64_t)(int64_t)distance;
    if (target - start - 1 < last - start &&
        (code.bytes[at] == JUMP_OPCODE ||
         (code.bytes[at - 1] == ESCAPE_OPCODE && (code.bytes[at] & 0xF0) == JUMP_IF_OPCODES)))
      return true;
  }
  return false;
}

/* For each register, the classes that its number may be in. */
typedef uint64_t classes;

static classes in_register(int index, unsigned bits) {
  return (classes)bits << CLASS_BITS * index;
}

static unsigned of_register(classes all, int index) {
  return all >> CLASS_BITS * index & XG_X86_ANY_NUMBER;
}

typedef struct {
  uint64_t address;
  xg_x86_instruction plain;
  classes keeps, sets;
  int from, to; /* the registers of a move, or NO_REGISTER */
  bool is_padding, stays;
  bool is_reached, is_target;
  classes before;
} step;

static int index_of(const ZydisDecodedOperand *operand) {
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
    return NO_REGISTER;
  const int index =
      (int)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) -
      ZYDIS_REGISTER_RAX;
  return index >= 0 && index < REGISTERS ? index : NO_REGISTER;
}

/* Compiled code reads no other register after a call, unless the callee is known to keep it. */
static classes changed_by(const step *each, const ZydisDecodedInstruction *decoded,
                          const ZydisDecodedOperand *operands) {
  static const int of_callee[] = {RAX, RDX};
  classes changed =
      each->plain.kind == XG_X86_SYSTEM_CALL ? in_register(RAX, XG_X86_ANY_NUMBER) : 0;
  for (size_t i = 0; each->plain.kind == XG_X86_CALL && i < G_N_ELEMENTS(of_callee); i++)
    changed |= in_register(of_callee[i], XG_X86_ANY_NUMBER);
  for (int i = 0; i < decoded->operand_count; i++) {
    const int index = index_of(&operands[i]);
    if (index >= 0 && (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
      changed |= in_register(index, XG_X86_ANY_NUMBER);
  }
  return changed;
}

static bool read_step(xg_x86_code code, xg_number_sorter *sort, step *found) {
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if (!xg_x86_decode_whole(code, &decoded, operands))
    return false;
  *found = (step){.address = code.address, .plain = xg_x86_decode(code), .from = NO_REGISTER};
  found->sets = changed_by(found, &decoded, operands);
  found->keeps = ~found->sets;
  found->is_padding =
      decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
  found->stays = found->plain.kind != XG_X86_OTHER ||
                 decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
                 decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || of_register(found->sets, RSP);
  const bool has_two = decoded.operand_count_visible == 2 && operands[0].size >= 32;
  const int to = found->to = has_two ? index_of(&operands[0]) : NO_REGISTER;
  const int from = has_two ? index_of(&operands[1]) : NO_REGISTER;
  const bool moves = decoded.mnemonic == ZYDIS_MNEMONIC_MOV;
  if (to == NO_REGISTER)
    return true;
  if (moves && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    found->sets = in_register(to, sort((uint32_t)operands[1].imm.value.u));
  if (decoded.mnemonic == ZYDIS_MNEMONIC_XOR && from == to)
    found->sets = in_register(to, sort(0));
  if (from != NO_REGISTER && (moves || decoded.meta.category == ZYDIS_CATEGORY_CMOV)) {
    found->from = from;
    found->sets = 0;
    found->keeps = moves ? found->keeps : UINT64_MAX;
  }
  return true;
}

static int compare_address(const void *address, const void *item) {
  const uint64_t a = *(const uint64_t *)address, b = ((const step *)item)->address;
  return (a > b) - (a < b);
}

static step *target_of(const GArray *steps, const step *branch) {
  return branch->plain.target ? bsearch(&branch->plain.target, steps->data, steps->len,
                                        sizeof(step), compare_address)
                              : NULL;
}

static bool arrive(step *at, classes state) {
  const bool changes = !at->is_reached || (state & ~at->before);
  at->is_reached = true;
  at->before |= state;
  return changes;
}

/* Goes on from an instruction until nothing new is learnt. */
static void follow(const GArray *steps, step *first, GPtrArray *pending) {
  step *const end = &g_array_index(steps, step, steps->len);
  for (g_ptr_array_add(pending, first); pending->len;) {
    step *each = g_ptr_array_remove_index(pending, pending->len - 1),
         *target = target_of(steps, each);
    classes after = (each->before & each->keeps) | each->sets;
    if (each->from != NO_REGISTER)
      after |= in_register(each->to, of_register(each->before, each->from));
    if (target)
      target->is_target = true;
    if (target && arrive(target, each->plain.kind == XG_X86_CALL ? UINT64_MAX : after))
      g_ptr_array_add(pending, target);
    if (each->plain.kind != XG_X86_JUMP && each->plain.kind != XG_X86_RETURN && each + 1 < end &&
        arrive(each + 1, after))
      g_ptr_array_add(pending, each + 1);
  }
}

static void find_window(const step *first, const step *instruction, bool has_table,
                        xg_x86_system_call *call) {
  for (const step *each = instruction; each > first && !each->is_target && !each[-1].stays;) {
    const uint64_t size = call->address - (--each)->address;
    call->is_one_instruction = each + 1 == instruction;
    if (size >= XG_X86_BRANCH_BYTES) {
      call->window = call->is_one_instruction || !has_table ? (uint8_t)size : 0;
      return;
    }
  }
}

/* What no branch reaches is the start, a landing pad or a case of a switch, where nothing is known.
 */
void xg_x86_visit_system_calls(xg_x86_code function, xg_number_sorter *sort,
                               void (*visit)(void *context, const xg_x86_system_call *call),
                               void *context) {
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(step));
  GPtrArray *pending = g_ptr_array_new();
  bool has_table = false;
  for (step next; function.size && read_step(function, sort, &next);
       function = xg_x86_skip(function, next.plain.size)) {
    g_array_append_val(steps, next);
    has_table |= next.plain.kind == XG_X86_JUMP && !next.plain.target && !next.plain.slot;
  }
  for (guint i = 0; i < steps->len; i++) {
    step *each = &g_array_index(steps, step, i);
    if (each->is_reached || (i && each->is_padding))
      continue;
    each->is_target = arrive(each, UINT64_MAX);
    follow(steps, each, pending);
  }
  for (guint i = 0; i < steps->len; i++) {
    const step *each = &g_array_index(steps, step, i);
    xg_x86_system_call call = {each->address, of_register(each->before, RAX),
                               of_register(each->before, RDI), 0, false};
    if (each->plain.kind != XG_X86_SYSTEM_CALL)
      continue;
    find_window(each - i, each, has_table, &call);
    visit(context, &call);
  }
  g_ptr_array_unref(pending);
  g_array_unref(steps);
}

/* Only a displacement from rip depends on the place. */
static size_t copy_instruction(xg_x86_output *out, xg_x86_code code) {
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  out->failed |=
      !xg_x86_decode_whole(code, &decoded, operands) || decoded.length > out->capacity - out->size;
  if (out->failed)
    return code.size;
  uint8_t *copy = memcpy(out->bytes + out->size, code.bytes, decoded.length);
  if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
    const int64_t distance = decoded.raw.disp.value + (int64_t)(code.address - xg_x86_here(out));
    out->failed |= distance != (int32_t)distance || !decoded.raw.disp.size;
    if (!out->failed)
      memcpy(copy + decoded.raw.disp.offset, &(int32_t){(int32_t)distance}, sizeof(int32_t));
  }
  out->size += decoded.length;
  return decoded.length;
}

uint64_t xg_x86_add_guard(xg_x86_output *out, xg_x86_code window, uint64_t hook) {
  const uint64_t stub = xg_x86_here(out);
  while (window.size)
    window = xg_x86_skip(window, copy_instruction(out, window));
  xg_x86_emit(out, ZYDIS_MNEMONIC_LEA, xg_x86_register(ZYDIS_REGISTER_RCX),
              xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)window.address, 8));
  xg_x86_emit(out, ZYDIS_MNEMONIC_JMP, xg_x86_memory(ZYDIS_REGISTER_RIP, (int64_t)hook, 8),
              XG_X86_NOTHING);
  return stub;
}
