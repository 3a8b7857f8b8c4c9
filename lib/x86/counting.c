/* These few instructions are most of what recording costs, since a program may make a call every
 * few nanoseconds. */
#include "x86/counting.h"

#include "x86/emit.h"

/* From the stack pointer, once r10 has been pushed. */
enum { SAVED_RAX = -8, SITE = 8, RETURN_ADDRESS = 16 };
enum { SWITCH_BYTES = 2 };

#define EMIT(mnemonic, first, second) xg_x86_emit(out, ZYDIS_MNEMONIC_##mnemonic, first, second)
/* With an operand that counts from the thread pointer. */
#define EMIT_FS(mnemonic, first, second)                                                           \
  xg_x86_emit_prefixed(out,                                                                        \
                       layout->by_gs ? ZYDIS_ATTRIB_HAS_SEGMENT_GS : ZYDIS_ATTRIB_HAS_SEGMENT_FS,  \
                       ZYDIS_MNEMONIC_##mnemonic, first, second)
#define SHORT(mnemonic, target)                                                                    \
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_##mnemonic, target, ZYDIS_BRANCH_WIDTH_8)
#define REGISTER(name) xg_x86_register(ZYDIS_REGISTER_##name)
#define MEMORY(base, offset, size) xg_x86_memory(ZYDIS_REGISTER_##base, offset, size)
#define THREAD(field, size) MEMORY(NONE, layout->field, size)

static void emit_return(xg_x86_output *out) {
  EMIT(POP, REGISTER(R10), XG_X86_NOTHING);
  EMIT(RET, XG_X86_NOTHING, XG_X86_NOTHING);
}

typedef struct {
  uint64_t undo, search, walk, found, unusual, end;
} labels;

typedef void generator(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at);

/* From an index in the register to the bucket's first counter. */
static void emit_bucket(xg_x86_output *out, const xg_x86_counting *layout, ZydisRegister index) {
  EMIT_FS(ADD, xg_x86_register(index), THREAD(buckets, 8));
  EMIT_FS(MOV, xg_x86_register(index), xg_x86_memory(index, 0, 8));
}

static ZydisEncoderOperand low_half(ZydisRegister name) {
  return xg_x86_register(name - ZYDIS_REGISTER_RAX + ZYDIS_REGISTER_EAX);
}

/* Counts the call if its counter is the first in its bucket, and then has the sign flag set unless
 * a tick is due. */
static void emit_first_try(xg_x86_output *out, const xg_x86_counting *layout, ZydisRegister key,
                           ZydisRegister counter, uint64_t otherwise) {
  EMIT(MOV, low_half(counter), low_half(key));
  EMIT_FS(AND, low_half(counter), THREAD(mask, 4));
  emit_bucket(out, layout, counter);
  EMIT(CMP, xg_x86_memory(counter, 0, 8), xg_x86_register(key));
  SHORT(JNZ, otherwise);
  EMIT(INC, xg_x86_memory(counter, layout->tally_at, 4), XG_X86_NOTHING);
}

/* For a call that came by a jump, or whose counter lies further on. */
static void emit_search(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                        labels *at) {
  EMIT_FS(CMP, THREAD(jump_sp, 8), REGISTER(RSP));
  SHORT(JNZ, at->walk);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, RETURN_ADDRESS, 8));
  EMIT_FS(CMP, THREAD(jump_return_address, 8), REGISTER(RAX));
  SHORT(JNZ, at->walk);
  EMIT_FS(MOV, REGISTER(EAX), THREAD(jump_head, 4));
  EMIT(ADD, REGISTER(R10), REGISTER(RAX));
  if (follows) {
    EMIT(TEST, REGISTER(AL), xg_x86_number(layout->timed_jump_bit));
    SHORT(JNZ, at->unusual);
  }
  at->walk = xg_x86_here(out);
  EMIT(MOV, REGISTER(EAX), MEMORY(NONE, (int64_t)layout->own_mask, 4));
  EMIT_FS(AND, REGISTER(EAX), THREAD(usual_mask, 4));
  SHORT(JZ, at->unusual);
  EMIT(AND, REGISTER(EAX), REGISTER(R10D));
  emit_bucket(out, layout, ZYDIS_REGISTER_RAX);
  const uint64_t compare = xg_x86_here(out);
  EMIT(CMP, MEMORY(RAX, 0, 8), REGISTER(R10));
  SHORT(JZ, at->found);
  EMIT(MOV, REGISTER(RAX), MEMORY(RAX, layout->next_at, 8));
  EMIT(TEST, REGISTER(RAX), REGISTER(RAX));
  SHORT(JNZ, compare);
  SHORT(JMP, at->unusual);
  at->found = xg_x86_here(out);
  EMIT(INC, MEMORY(RAX, layout->tally_at, 4), XG_X86_NOTHING);
  SHORT(JNS, at->undo);
  EMIT_FS(MOV, REGISTER(EAX), THREAD(usual_mask, 4));
  EMIT_FS(MOV, THREAD(mask, 4), REGISTER(EAX));
  EMIT_FS(MOV, THREAD(jump_sp, 8), REGISTER(RAX)); /* which is no stack pointer */
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
  emit_return(out);
}

static void emit_entry(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                       labels *at) {
  EMIT(MOV, MEMORY(RSP, SAVED_RAX, 8), REGISTER(RAX));
  EMIT(MOVSXD, REGISTER(R10), MEMORY(RSP, SITE, 4));
  EMIT(IMUL, REGISTER(R10), MEMORY(RSP, RETURN_ADDRESS, 8));
  emit_first_try(out, layout, ZYDIS_REGISTER_R10, ZYDIS_REGISTER_RAX, at->search);
  xg_x86_emit_branch(out, ZYDIS_MNEMONIC_JNS, at->undo, ZYDIS_BRANCH_WIDTH_32);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
  emit_return(out);
  at->search = xg_x86_here(out);
  emit_search(out, layout, follows, at);
  at->undo = xg_x86_here(out);
  EMIT(DEC, MEMORY(RAX, layout->tally_at, 4), XG_X86_NOTHING);
  at->unusual = xg_x86_here(out);
  EMIT(MOV, REGISTER(RAX), MEMORY(RSP, SAVED_RAX, 8));
}

/* The hook sees to a thread that has no storage of its own yet. */
static void emit_checked(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                         labels *at, generator *emit) {
  if (layout->by_gs) {
    xg_x86_emit_prefixed(out, ZYDIS_ATTRIB_HAS_SEGMENT_FS, ZYDIS_MNEMONIC_MOV, REGISTER(R10),
                         MEMORY(NONE, 0, 8));
    EMIT_FS(CMP, REGISTER(R10), MEMORY(NONE, 0, 8));
    xg_x86_emit_branch(out, ZYDIS_MNEMONIC_JNZ, at->end, ZYDIS_BRANCH_WIDTH_32);
  }
  emit(out, layout, follows, at);
  at->end = xg_x86_here(out);
}

/* A first pass finds the labels, whose branches have the same size wherever they lead. */
static void generate(xg_x86_output *out, const xg_x86_counting *layout, bool follows,
                     generator *emit) {
  xg_x86_output trial = *out;
  trial.measures = true;
  labels at = {0};
  emit_checked(&trial, layout, follows, &at, emit);
  emit_checked(out, layout, follows, &at, emit);
}

void xg_x86_add_count(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_entry);
}

static void emit_exit(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at) {
  (void)follows;
  EMIT_FS(CMP, THREAD(followed_sp, 8), REGISTER(RSP));
  SHORT(JZ, at->unusual);
  emit_return(out);
  at->unusual = xg_x86_here(out);
}

void xg_x86_add_counted_exit(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_exit);
}

static void emit_jump(xg_x86_output *out, const xg_x86_counting *layout, bool follows, labels *at) {
  if (follows) {
    EMIT_FS(CMP, THREAD(followed_sp, 8), REGISTER(RSP));
    SHORT(JZ, at->unusual);
  }
  xg_x86_emit_sled_head(out, layout->jumper_head, layout->id_shift);
  EMIT_FS(MOV, THREAD(jump_head, 4), REGISTER(R10D));
  EMIT(MOV, REGISTER(R10), MEMORY(RSP, RETURN_ADDRESS, 8));
  EMIT_FS(MOV, THREAD(jump_return_address, 8), REGISTER(R10));
  EMIT_FS(MOV, THREAD(jump_sp, 8), REGISTER(RSP));
  EMIT_FS(MOV, THREAD(mask, 4), xg_x86_number(0));
  emit_return(out);
  at->unusual = xg_x86_here(out);
}

void xg_x86_add_counted_jump(xg_x86_output *out, const xg_x86_counting *layout, bool follows) {
  generate(out, layout, follows, emit_jump);
}

/* The key's and the counter's. Those that are not dead are saved in the red zone. */
typedef struct {
  ZydisRegister names[2];
  bool saved[2];
} scratch;

/* r12 is left out, since it needs a longer encoding. */
static scratch choose_scratch(unsigned dead) {
  enum { R12 = ZYDIS_REGISTER_R12 - ZYDIS_REGISTER_RAX };
  scratch chosen;
  unsigned free = ~(1U << R12);
  for (size_t i = 0; i < 2; i++) {
    chosen.saved[i] = !(dead & free);
    const int number = __builtin_ctz(chosen.saved[i] ? free : dead & free);
    chosen.names[i] = ZYDIS_REGISTER_RAX + number;
    free &= ~(1U << number);
  }
  return chosen;
}

static void emit_saves(xg_x86_output *out, const scratch *registers, bool restores) {
  for (int64_t i = 0; i < 2; i++) {
    const ZydisEncoderOperand name = xg_x86_register(registers->names[i]),
                              slot = MEMORY(RSP, (i + 1) * SAVED_RAX, 8);
    if (registers->saved[i])
      EMIT(MOV, restores ? name : slot, restores ? slot : name);
  }
}

static void pad(xg_x86_output *out) {
  out->failed |=
      out->size < out->capacity &&
      ZYAN_FAILED(ZydisEncoderNopFill(out->bytes + out->size, out->capacity - out->size));
}

bool xg_x86_fill_room(uint8_t *sled, uint64_t address, size_t room_at, size_t guard_bytes,
                      const xg_x86_counting *layout, unsigned dead) {
  if (layout->by_gs) /* the test of its owner does not fit */
    return false;
  const scratch registers = choose_scratch(dead);
  const ZydisRegister key = registers.names[0], counter = registers.names[1];
  xg_x86_output miss = {.bytes = sled + XG_X86_SLED_BYTES + SWITCH_BYTES,
                        .capacity = XG_X86_MISS_BYTES,
                        .address = address + XG_X86_SLED_BYTES + SWITCH_BYTES};
  xg_x86_output *out = &miss;
  EMIT(DEC, xg_x86_memory(counter, layout->tally_at, 4), XG_X86_NOTHING);
  const uint64_t without_undoing = xg_x86_here(out);
  emit_saves(out, &registers, true);
  SHORT(JMP, address - guard_bytes);

  const size_t start = room_at + SWITCH_BYTES;
  out = &(xg_x86_output){.bytes = sled + start,
                         .capacity = XG_X86_ROOM_BYTES - SWITCH_BYTES,
                         .address = address + start};
  emit_saves(out, &registers, false);
  xg_x86_emit_product(out, key, MEMORY(RSP, 0, 8), (uint32_t)(address + XG_X86_SLED_BYTES - 1));
  emit_first_try(out, layout, key, counter, without_undoing);
  SHORT(JNS, miss.address);
  emit_saves(out, &registers, true);
  pad(out);
  return !miss.failed && !out->failed;
}

/* Testing al changes only the flags, and its operand is the jump's distance. */
void xg_x86_switch_room(uint8_t *sled, size_t room_at, size_t guard_bytes, bool on, bool counts) {
  enum { SHORT_JUMP = 0xEB, TEST_AL = 0xA8 };
  volatile uint8_t *bytes = sled + room_at;
  const uint8_t opcode = counts ? TEST_AL : SHORT_JUMP,
                distance = on ? (uint8_t) - (guard_bytes + room_at + SWITCH_BYTES)
                              : XG_X86_ROOM_BYTES - SWITCH_BYTES;
  if (bytes[1] != distance)
    bytes[1] = distance;
  if (bytes[0] != opcode)
    bytes[0] = opcode;
}

void xg_x86_switch_return(uint8_t *first, bool on) {
  enum { NOP = 0x90, RETURN = 0xC3 };
  if (*first != (on ? NOP : RETURN))
    *(volatile uint8_t *)first = on ? NOP : RETURN;
}
