#include "x86/trampoline.h"

#include "x86/counting.h"

#include <string.h>

enum { WORD = 8, RED_ZONE = 128, ENTRY_ALIGNMENT = 16, LONGEST_STUB = 256, SHORT_BYTES = 2 };
enum { CALL = 0xE8, JUMP = 0xE9, SHORT_JUMP = 0xEB, SHORT_JUMP_IF = 0x70, NEAR_JUMP_IF = 0x80 };
enum { CONDITION_BITS = 0x0F, EQUAL = 0x4, BELOW = 0x2, NOT_BELOW = 0x3, ABOVE = 0x7 };
enum { TRAP = 0xCC, IGNORED_PREFIX = 0x2E };
/* The middle field of the ModRM byte tells an indirect call, jump and push apart. */
enum { FORM_BITS = 0x38, JUMP_FORM = 0x20, PUSH_FORM = 0x30, SAME_FORM = 0 };

#define PUT(out, text) put(out, text, sizeof(text) - 1)
#define SAVE_R11 "\x4C\x89\x5C\x24\xF8"    /* mov %r11, -8(%rsp) */
#define RESTORE_R11 "\x4C\x8B\x5C\x24\xF8" /* mov -8(%rsp), %r11 */
#define LOAD_RETURN "\x4C\x8B\x1C\x24"     /* mov (%rsp), %r11 */

static void put(xg_x86_trampolines *out, const void *bytes, size_t size) {
  g_byte_array_append(out->code, bytes, (guint)size);
}

static void put_number(xg_x86_trampolines *out, uint32_t number) {
  put(out, &number, sizeof number);
}

static void add_link(xg_x86_trampolines *out, xg_x86_link link) {
  g_array_append_val(out->links, link);
}

/* As the last four bytes of an instruction. */
static void put_link(xg_x86_trampolines *out, xg_x86_link_kind kind, uint64_t target) {
  add_link(out, (xg_x86_link){out->code->len, (uint32_t)target, kind, sizeof(int32_t)});
  put_number(out, 0);
}

static void put_distance_to(xg_x86_trampolines *out, uint32_t offset) {
  put_number(out, offset - (out->code->len + (uint32_t)sizeof offset));
}

/* lea BYTES(%rsp), %rsp */
static void move_stack(xg_x86_trampolines *out, int32_t bytes, uint64_t original, uint32_t depth) {
  if (bytes == (int8_t)bytes) {
    put(out, (uint8_t[]){0x48, 0x8D, 0x64, 0x24, (uint8_t)bytes}, 5);
  } else {
    PUT(out, "\x48\x8D\xA4\x24");
    put_number(out, (uint32_t)bytes);
  }
  xg_x86_begin_row(out, original, depth);
}

static uint32_t skip_if(xg_x86_trampolines *out, uint8_t condition) {
  put(out, (uint8_t[]){SHORT_JUMP_IF | condition, 0}, SHORT_BYTES);
  return out->code->len;
}

void xg_x86_end_skip(xg_x86_trampolines *out, uint32_t skip) {
  out->code->data[skip - 1] = (uint8_t)(out->code->len - skip);
}

xg_x86_trampolines xg_x86_trampolines_begin(void) {
  return (xg_x86_trampolines){g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(xg_x86_link)),
                              g_array_new(FALSE, FALSE, sizeof(xg_x86_row))};
}

void xg_x86_trampolines_clear(xg_x86_trampolines *out) {
  g_clear_pointer(&out->code, g_byte_array_unref);
  g_clear_pointer(&out->links, g_array_unref);
  g_clear_pointer(&out->rows, g_array_unref);
}

void xg_x86_begin_row(xg_x86_trampolines *out, uint64_t original, uint32_t depth) {
  const xg_x86_row row = {out->code->len, (uint32_t)original, depth};
  xg_x86_row *last =
      out->rows->len ? &g_array_index(out->rows, xg_x86_row, out->rows->len - 1) : NULL;
  if (last && last->at == row.at)
    *last = row;
  else if (!last || last->original != row.original || last->depth != depth)
    g_array_append_val(out->rows, row);
}

static void put_traps(xg_x86_trampolines *out, guint count) {
  g_byte_array_set_size(out->code, out->code->len + count);
  memset(out->code->data + out->code->len - count, TRAP, count);
}

void xg_x86_align_entry(xg_x86_trampolines *out) {
  put_traps(out, -out->code->len % ENTRY_ALIGNMENT);
}

static void put_in_form(xg_x86_trampolines *out, xg_x86_code code,
                        const xg_x86_instruction *decoded, uint8_t form) {
  const uint32_t start = out->code->len;
  put(out, code.bytes, decoded->size);
  uint8_t *modrm = &out->code->data[start + decoded->modrm_at];
  *modrm = form == SAME_FORM ? *modrm : (uint8_t)((*modrm & ~FORM_BITS) | form);
  if (decoded->field_size)
    add_link(out, (xg_x86_link){start + decoded->field_at, (uint32_t)decoded->slot,
                                XG_X86_TO_ADDRESS, decoded->size - decoded->field_at});
}

static uint8_t condition_of(xg_x86_code code, const xg_x86_instruction *decoded) {
  return code.bytes[decoded->field_at - 1] & CONDITION_BITS;
}

void xg_x86_put_jump(xg_x86_trampolines *out, xg_x86_link_kind kind, uint64_t target) {
  put(out, &(uint8_t){JUMP}, 1);
  put_link(out, kind, target);
}

void xg_x86_put_copy(xg_x86_trampolines *out, xg_x86_code code, const xg_x86_instruction *decoded,
                     xg_x86_link_kind kind, uint64_t target) {
  if (decoded->kind == XG_X86_JUMP_IF) {
    put(out, (uint8_t[]){0x0F, NEAR_JUMP_IF | condition_of(code, decoded)}, 2);
    put_link(out, kind, target);
  } else if (decoded->target) {
    xg_x86_put_jump(out, kind, target);
  } else {
    put_in_form(out, code, decoded, SAME_FORM);
  }
}

void xg_x86_put_called(xg_x86_trampolines *out, uint64_t original) {
  xg_x86_begin_row(out, original, WORD);
  move_stack(out, WORD, original, 0);
}

/* The window's call has told the processor where the callee will return to. */
void xg_x86_put_call(xg_x86_trampolines *out, xg_x86_code code, const xg_x86_instruction *decoded,
                     uint64_t target, uint64_t bias) {
  PUT(out, "\xFF\x35"); /* push DISTANCE(%rip) */
  put_number(out, decoded->target ? XG_X86_BRANCH_BYTES : decoded->size);
  xg_x86_begin_row(out, code.address, WORD);
  if (decoded->target)
    xg_x86_put_jump(out, XG_X86_TO_ENTRY, target);
  else
    put_in_form(out, code, decoded, JUMP_FORM);
  put(out, &(uint64_t){bias + code.address + decoded->size}, WORD);
}

void xg_x86_put_landing(xg_x86_trampolines *out, uint64_t original, bool only_with_result) {
  if (only_with_result)
    PUT(out, "\x85\xC0"); /* test %eax, %eax */
  const uint32_t skip = only_with_result ? skip_if(out, EQUAL) : 0;
  move_stack(out, -WORD, original, WORD);
  put(out, &(uint8_t){CALL}, 1);
  put_link(out, XG_X86_TO_EVENT, 0);
  move_stack(out, WORD, original, 0);
  if (skip)
    xg_x86_end_skip(out, skip);
}

uint32_t xg_x86_put_sled(xg_x86_trampolines *out, bool returns) {
  const uint32_t at = out->code->len;
  if (returns)
    PUT(out, "\xC3\x66\x2E\x0F\x1F\x84\0\0\0\0\0");
  else
    PUT(out, "\xEB\x09\x66\x0F\x1F\x84\0\0\0\0\0");
  return at;
}

uint32_t xg_x86_put_miss(xg_x86_trampolines *out) {
  put(out, (uint8_t[]){SHORT_JUMP, 0}, SHORT_BYTES);
  put_traps(out, XG_X86_MISS_BYTES);
  put_traps(out, -out->code->len % WORD); /* more would put a guard out of a short jump's reach */
  return out->code->len;
}

uint8_t xg_x86_put_room(xg_x86_trampolines *out, uint32_t sled) {
  const uint8_t room_at = (uint8_t)(out->code->len - sled);
  put(out, (uint8_t[]){SHORT_JUMP, XG_X86_ROOM_BYTES - SHORT_BYTES}, SHORT_BYTES);
  put_traps(out, XG_X86_ROOM_BYTES - SHORT_BYTES);
  xg_x86_end_skip(out, sled + XG_X86_SLED_BYTES + SHORT_BYTES);
  return room_at;
}

void xg_x86_put_return(xg_x86_trampolines *out) {
  PUT(out, "\xC3");
}

uint32_t xg_x86_skip_unless_taken(xg_x86_trampolines *out, xg_x86_code code,
                                  const xg_x86_instruction *decoded) {
  return skip_if(out, condition_of(code, decoded) ^ 1);
}

uint32_t xg_x86_skip_if_from(xg_x86_trampolines *out, uint64_t return_address) {
  PUT(out, SAVE_R11 "\x4C\x8D\x1D"); /* lea DISTANCE(%rip), %r11 */
  put_link(out, XG_X86_TO_ADDRESS, return_address);
  PUT(out, "\x4C\x39\x1C\x24" RESTORE_R11); /* cmp %r11, (%rsp) */
  return skip_if(out, EQUAL);
}

/* The first two ways out leave the zero flag clear, since bt does not change it. */
uint32_t xg_x86_skip_if_from_pages(xg_x86_trampolines *out, const xg_x86_pages *pages) {
  PUT(out, SAVE_R11 LOAD_RETURN "\x4C\x2B\x1D"); /* sub DISTANCE(%rip), %r11 */
  put_distance_to(out, pages->at);
  PUT(out, "\x49\xC1\xEB\x0C\x49\x81\xFB"); /* shr $12, %r11; cmp $LAST, %r11 */
  put_number(out, pages->last);
  const uint32_t far = skip_if(out, ABOVE);
  PUT(out, "\x4C\x0F\xA3\x1D"); /* bt %r11, DISTANCE(%rip) */
  put_distance_to(out, pages->at + WORD);
  const uint32_t not_in_set = skip_if(out, NOT_BELOW);
  PUT(out, "\x49\x81\xEB"); /* sub $FIRST, %r11 */
  put_number(out, pages->first_silent);
  PUT(out, "\x49\x81\xFB"); /* cmp $COUNT, %r11 */
  put_number(out, pages->silent_count);
  PUT(out, "\x4D\x19\xDB\x49\xFF\xC3"); /* sbb %r11, %r11; inc %r11 */
  const uint32_t silent = skip_if(out, EQUAL);
  PUT(out, LOAD_RETURN "\x41\x80\x7B\xFB\xE8"); /* cmpb $CALL, -5(%r11) */
  xg_x86_end_skip(out, silent);
  xg_x86_end_skip(out, far);
  xg_x86_end_skip(out, not_in_set);
  PUT(out, RESTORE_R11);
  return skip_if(out, EQUAL);
}

uint32_t xg_x86_put_table_finder(xg_x86_trampolines *out) {
  put(out, (uint8_t[]){SHORT_JUMP, 3 * WORD}, SHORT_BYTES);
  const uint32_t words = out->code->len;
  put(out, (uint64_t[3]){0}, 3 * WORD);
  PUT(out, "\x48\x3B\x3D"); /* cmp DISTANCE(%rip), %rdi */
  put_distance_to(out, words);
  const uint32_t before = skip_if(out, BELOW);
  PUT(out, "\x48\x3B\x3D");
  put_distance_to(out, words + WORD);
  const uint32_t after = skip_if(out, NOT_BELOW);
  PUT(out, "\x48\x8B\x05"); /* mov DISTANCE(%rip), %rax */
  put_distance_to(out, words + 2 * WORD);
  PUT(out, "\x48\x89\x46\x20" /* mov %rax, 32(%rsi) */
           "\x31\xC0"         /* xor %eax, %eax */
           "\x48\x89\x06"     /* mov %rax, (%rsi) */
           "\x48\x89\x7E\x08" /* mov %rdi, 8(%rsi) */
           "\x48\xFF\xC7"     /* inc %rdi */
           "\x48\x89\x7E\x10" /* mov %rdi, 16(%rsi) */
           "\x48\x89\x46\x18" /* mov %rax, 24(%rsi) */
           "\xC3");
  xg_x86_end_skip(out, before);
  xg_x86_end_skip(out, after);
  return words;
}

static void compare_target(xg_x86_trampolines *out, uint64_t address) {
  PUT(out, "\x48\x8D\x05"); /* lea DISTANCE(%rip), %rax */
  put_link(out, XG_X86_TO_ADDRESS, address);
  PUT(out, "\x48\x39\x44\x24\x10"); /* cmp %rax, 16(%rsp) */
}

void xg_x86_put_jump_if_within(xg_x86_trampolines *out, xg_x86_code code,
                               const xg_x86_instruction *decoded, const xg_x86_range *ranges,
                               size_t count) {
  enum { TARGET = RED_ZONE + WORD, FLAGS = TARGET + WORD, RAX = FLAGS + WORD };
  const uint64_t at = code.address;
  move_stack(out, -RED_ZONE, at, RED_ZONE);
  put_in_form(out, code, decoded, PUSH_FORM);
  xg_x86_begin_row(out, at, TARGET);
  PUT(out, "\x9C"); /* pushf */
  xg_x86_begin_row(out, at, FLAGS);
  PUT(out, "\x50"); /* push %rax */
  for (size_t i = 0; i < count; i++) {
    xg_x86_begin_row(out, at, RAX);
    compare_target(out, ranges[i].start);
    const uint32_t before = skip_if(out, BELOW);
    compare_target(out, ranges[i].end);
    const uint32_t after = skip_if(out, NOT_BELOW);
    PUT(out, "\x58"); /* pop %rax */
    xg_x86_begin_row(out, at, FLAGS);
    PUT(out, "\x9D"); /* popf */
    xg_x86_begin_row(out, at, TARGET);
    move_stack(out, TARGET, at, 0);
    put_in_form(out, code, decoded, SAME_FORM);
    xg_x86_end_skip(out, before);
    xg_x86_end_skip(out, after);
  }
  xg_x86_begin_row(out, at, RAX);
  PUT(out, "\x58");
  xg_x86_begin_row(out, at, FLAGS);
  move_stack(out, FLAGS, at, 0);
}

static bool write_distance(uint8_t *field, size_t size, uint64_t from, uint64_t target) {
  const int64_t distance = (int64_t)(target - from);
  memcpy(field, &distance, size);
  return distance == (size == 1 ? (int8_t)distance : (int32_t)distance);
}

bool xg_x86_write_jump(uint8_t *bytes, xg_x86_code code, uint64_t target) {
  bytes[0] = code.size == SHORT_BYTES ? SHORT_JUMP : JUMP;
  return write_distance(bytes + 1, code.size - 1, code.address + code.size, target);
}

bool xg_x86_write_call(uint8_t *bytes, xg_x86_code code, uint64_t target) {
  const size_t prefixes = code.size - XG_X86_BRANCH_BYTES;
  memset(bytes, IGNORED_PREFIX, prefixes);
  bytes[prefixes] = CALL;
  return write_distance(bytes + prefixes + 1, sizeof(int32_t), code.address + code.size, target);
}

bool xg_x86_redirect(uint8_t *bytes, xg_x86_code code, uint64_t target) {
  const xg_x86_instruction branch = xg_x86_decode(code);
  return branch.target && write_distance(bytes + branch.field_at, branch.field_size,
                                         code.address + branch.size, target);
}

bool xg_x86_link_to(uint8_t *bytes, const xg_x86_link *link, uint64_t address, uint64_t target) {
  return write_distance(bytes + link->at, sizeof(int32_t), address + link->at + link->to_end,
                        target);
}

/* A stub's branches lead forwards to all of its code, and it moves rsp only by push and pop. */
void xg_x86_describe_stub(xg_x86_code code, GArray *rows) {
  int16_t at_target[LONGEST_STUB];
  memset(at_target, -1, sizeof at_target);
  code.size = MIN(code.size, LONGEST_STUB);
  uint32_t at = 0;
  for (int words = 0, described = -1;
       at < code.size && (words >= 0 || (words = at_target[at]) >= 0);) {
    if (words != described)
      g_array_append_vals(rows, &(xg_x86_row){at, 0, (uint32_t)(described = words) * WORD}, 1);
    const xg_x86_instruction next = xg_x86_decode(xg_x86_skip(code, at));
    if (next.target - code.address < code.size)
      at_target[next.target - code.address] = (int16_t)words;
    words = next.traits & XG_X86_STOPS ? -1 : words + next.pushes;
    at += next.size;
  }
}
