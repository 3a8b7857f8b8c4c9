#include "x86/liveness.h"
#include "x86/system_calls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define CODE(text) ((xg_x86_code){(const uint8_t *)(text), sizeof(text) - 1, 0x1000})
#define ENTRY_SLED "\xEB\x09\x66\x0F\x1F\x84\0\0\0\0\0"

static void branches_are_decoded(void **state) {
  (void)state;
  assert_int_equal(xg_x86_decode(CODE("\xF3\xC3")).kind, XG_X86_RETURN);
  assert_int_equal(xg_x86_decode(CODE("\x67\xE8\x10\0\0\0")).target, 0x1016);
  assert_int_equal(xg_x86_decode(CODE("\x75\xFE")).kind, XG_X86_JUMP_IF);
  assert_int_equal(xg_x86_decode(CODE("\xF2\xFF\x25\x10\0\0\0")).slot, 0x1017);
  const xg_x86_instruction indirect = xg_x86_decode(CODE("\x3E\xFF\xE0"));
  assert_true(indirect.kind == XG_X86_JUMP && !indirect.target && !indirect.slot);
  assert_int_equal(xg_x86_decode(CODE("\xE8\0\0")).kind, XG_X86_INVALID);
}

/* A thread that has the old first byte must find the old instruction. */
static void a_sled_that_is_off_does_what_it_did(void **state) {
  (void)state;
  for (uint32_t id = 1; id < 1 << 24; id = 2 * id + 1) {
    xg_x86_patch patch;
    assert_true(xg_x86_patch_function_sled(CODE(ENTRY_SLED), id, 0x500, &patch));
    const xg_x86_code patched = {patch.bytes, patch.size, 0x1000};
    assert_int_equal(xg_x86_decode(xg_x86_skip(patched, xg_x86_decode(patched).size)).target,
                     0x500);
    patch.bytes[patch.switch_at] = patch.off;
    assert_memory_equal(patch.bytes, ENTRY_SLED, 2);
  }
}

static void other_code_and_far_stubs_are_refused(void **state) {
  (void)state;
  xg_x86_patch patch;
  assert_false(xg_x86_patch_function_sled(CODE("\xEB\x08\0\0\0\0\0\0\0\0\0"), 1, 0x500, &patch));
  assert_false(xg_x86_patch_function_sled(CODE("\xC3\x90"), 1, 0x500, &patch));
  assert_false(xg_x86_patch_function_sled(CODE(ENTRY_SLED), 1, UINT64_C(1) << 32, &patch));
  assert_false(xg_x86_patch_event_sled(CODE(ENTRY_SLED), 0x500, &patch));
}

static unsigned sort_number(uint32_t number) {
  return number == 157 ? 1 : number == 22 ? 2 : 0;
}

static void keep_call(void *last, const xg_x86_system_call *call) {
  *(xg_x86_system_call *)last = *call;
}

static xg_x86_system_call last_call(xg_x86_code code) {
  xg_x86_system_call last = {0};
  xg_x86_visit_system_calls(code, sort_number, keep_call, &last);
  return last;
}

static void numbers_of_system_calls_are_followed(void **state) {
  (void)state;
  /* mov $22, %edi; mov $157, %eax; xor %edx, %edx; syscall */
  xg_x86_system_call call = last_call(CODE("\xBF\x16\0\0\0\xB8\x9D\0\0\0\x31\xD2\x0F\x05"));
  assert_true(call.number == 1 && call.first_argument == 2 && call.window == 7);
  /* mov $60, %edx; again: mov %edx, %eax; syscall; jmp again */
  call = last_call(CODE("\xBA\x3C\0\0\0\x89\xD0\x0F\x05\xEB\xFA"));
  assert_true(call.number == 0 && call.first_argument == XG_X86_ANY_NUMBER && !call.window);
  /* mov $157, %eax; jz over; mov $1, %eax; over: syscall */
  call = last_call(CODE("\xB8\x9D\0\0\0\x74\x05\xB8\x01\0\0\0\x0F\x05"));
  assert_true(call.number == 1 && !call.window);
  /* mov %rdi, %rax; mov %rsi, %rdi; syscall */
  call = last_call(CODE("\x48\x89\xF8\x48\x89\xF7\x0F\x05"));
  assert_true(call.number == XG_X86_ANY_NUMBER && call.window == 6);
}

static void bytes_inside_an_instruction_are_no_system_call(void **state) {
  (void)state;
  uint8_t bytes[100];
  for (size_t at = 0; at + 1 < sizeof bytes; at++) {
    memset(bytes, 0x90, sizeof bytes);
    bytes[at] = 0x0F;
    bytes[at + 1] = 0x05;
    const xg_x86_code code = {bytes, sizeof bytes, 0x1000};
    assert_int_equal(xg_x86_find_system_call(code).address, 0x1000 + at);
    assert_true(xg_x86_way_to(code, 0x1000 + at));
    bytes[at - (at > 0)] = 0xB8; /* mov $number, %eax */
    assert_true(at < 20 || at > 90 || !xg_x86_way_to(code, 0x1000 + at));
  }
}

static void a_register_is_dead_only_if_every_path_replaces_it(void **state) {
  (void)state;
  enum { RAX = 1 << 0, RCX = 1 << 1, RDX = 1 << 2 };
  const struct {
    xg_x86_code code;
    unsigned dead;
  } cases[] = {
      {CODE("\x48\x8B\x07\x31\xC9\xC3"), RAX | RCX},       /* mov (%rdi), %rax; xor %ecx, %ecx */
      {CODE("\x48\x8B\x00\xC3"), 0},                       /* mov (%rax), %rax */
      {CODE("\xB0\x01\xC3"), 0},                           /* mov $1, %al */
      {CODE("\x0F\x44\xC7\xC3"), 0},                       /* cmove %edi, %eax */
      {CODE("\x0F\xBC\xC7\xC3"), 0},                       /* bsf %edi, %eax */
      {CODE("\x99\xC3"), RDX},                             /* cltd, which reads eax */
      {CODE("\x74\x02\x31\xC0\x31\xD2\xC3"), RDX},         /* a branch passes by the first xor */
      {CODE("\x74\x03\x31\xC0\xC3\x89\xF8\xC3"), RAX},     /* each side replaces it */
      {CODE("\xE8\0\0\0\0\x31\xC0\xC3"), 0},               /* a callee may read anything */
      {CODE("\x0F\x05\x31\xC0\xC3"), 0},                   /* and so may the kernel */
      {CODE("\xEB\xFE"), 0},                               /* a loop without an end */
      {CODE("\x0F\x1F\x04\x00\x48\x89\xFC\x31\xC0"), RAX}, /* a nop's operand; never rsp */
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_int_equal(xg_x86_dead_registers(cases[i].code), cases[i].dead);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(branches_are_decoded),
      cmocka_unit_test(a_sled_that_is_off_does_what_it_did),
      cmocka_unit_test(a_register_is_dead_only_if_every_path_replaces_it),
      cmocka_unit_test(other_code_and_far_stubs_are_refused),
      cmocka_unit_test(numbers_of_system_calls_are_followed),
      cmocka_unit_test(bytes_inside_an_instruction_are_no_system_call)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
