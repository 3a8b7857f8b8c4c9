#include "x86/patches.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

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

static void system_calls_are_found(void **state) {
  (void)state;
  const xg_x86_code code = CODE("\xBF\x16\0\0\0\xB8\x9D\0\0\0\x31\xD2\x0F\x05");
  assert_true(xg_x86_has_system_call(code, 157, NULL));
  assert_true(xg_x86_has_system_call(code, 157, &(uint32_t){22}));
  assert_false(xg_x86_has_system_call(code, 157, &(uint32_t){15}));
  assert_false(xg_x86_has_system_call(CODE("\xB8\x9D\0\0\0\xC3\x0F\x05"), 157, NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(branches_are_decoded),
                                     cmocka_unit_test(a_sled_that_is_off_does_what_it_did),
                                     cmocka_unit_test(other_code_and_far_stubs_are_refused),
                                     cmocka_unit_test(system_calls_are_found)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
