#include "record/sites/stubs.h"

#include "runtime/counters.h"

#include <string.h>

enum { SHARED_STUBS = 32, SLED_KINDS = XG_RAW_ADDRESS + 1 };

_Static_assert(XG_AIM_AT_PROBES + 1 == XG_X86_AIMS, "a sled is aimed by its function's mode");

size_t xg_stubs_size(void) {
  const size_t bytes = SHARED_STUBS * XG_X86_STUB_BYTES +
                       (size_t)SLED_KINDS * (XG_X86_SLED_STUBS + 1) * XG_X86_AIM_BYTES;
  return (bytes + XG_PAGE_BYTES - 1) / XG_PAGE_BYTES * XG_PAGE_BYTES;
}

void xg_stubs_begin(xg_stubs *stubs, const uint64_t hooks[XG_HOOKS]) {
  stubs->out.size = XG_HOOKS * sizeof *hooks;
  memcpy(stubs->out.bytes, hooks, stubs->out.size);
  const int64_t counting = (int64_t)hooks[XG_HOOKS_COUNTING];
  stubs->counting =
      (xg_x86_counting){.own_mask = hooks[XG_HOOKS_OWN_MASK],
                        .by_gs = hooks[XG_HOOKS_BY_GS],
                        .mask = counting + XG_COUNTING_MASK_AT,
                        .usual_mask = counting + XG_COUNTING_USUAL_MASK_AT,
                        .buckets = counting + XG_COUNTING_BUCKETS_AT,
                        .jump_sp = counting + XG_COUNTING_JUMP_SP_AT,
                        .jump_return_address = counting + XG_COUNTING_JUMP_RETURN_AT,
                        .jump_head = counting + XG_COUNTING_JUMP_HEAD_AT,
                        .followed_sp = counting + XG_COUNTING_FOLLOWED_SP_AT,
                        .next_at = XG_COUNTER_NEXT_AT,
                        .tally_at = XG_COUNTER_TALLY_AT,
                        .jumper_head = xg_function_head(stubs->id_base, XG_RAW_COUNTED),
                        .id_shift = XG_HEAD_ID_SHIFT,
                        .timed_jump_bit = XG_HEAD_OF_TAIL_EXIT & ~XG_HEAD_OF_COUNTED};
  stubs->counting_code = g_array_new(FALSE, FALSE, sizeof(xg_address_range));
  g_array_append_vals(stubs->counting_code,
                      &(xg_address_range){hooks[XG_HOOK_COUNTED_ENTRY], hooks[XG_HOOKS_END]}, 1);
  stubs->by_head = g_hash_table_new(NULL, NULL);
  stubs->switches = g_array_new(FALSE, FALSE, sizeof(size_t));
  stubs->starts = g_array_new(FALSE, FALSE, sizeof(size_t));
}

void xg_stubs_clear(xg_stubs *stubs) {
  g_clear_pointer(&stubs->by_head, g_hash_table_unref);
  g_clear_pointer(&stubs->counting_code, g_array_unref);
  g_clear_pointer(&stubs->switches, g_array_unref);
  g_clear_pointer(&stubs->starts, g_array_unref);
}

static uint64_t slot_of(const xg_stubs *stubs, xg_hook hook) {
  return stubs->out.address + hook * sizeof(uint64_t);
}

void xg_note_stub(xg_stubs *stubs, uint64_t stub) {
  g_array_append_vals(stubs->starts, &(size_t){stub - stubs->out.address}, !stubs->out.failed);
}

static size_t add_switch(xg_stubs *stubs, uint64_t stub) {
  xg_note_stub(stubs, stub);
  const size_t offset = stub - stubs->out.address;
  g_array_append_vals(stubs->switches, &offset, !stubs->out.failed);
  return offset;
}

static xg_hook timing_hook(const xg_stubs *stubs, uint32_t head) {
  if (xg_head_is(head, XG_RAW_ENTRY_WITH_ARGUMENT))
    return XG_HOOK_SLOW;
  if (stubs->may_count && xg_head_is(head, XG_RAW_ENTRY))
    return XG_HOOK_ENTRY;
  return stubs->may_count && xg_head_is(head, XG_RAW_TAIL_EXIT) ? XG_HOOK_TAIL_EXIT : XG_HOOK_EVENT;
}

uint64_t xg_event_stub(xg_stubs *stubs, uint32_t head, xg_hook hook) {
  size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(stubs->by_head, GUINT_TO_POINTER(head)));
  if (!offset) {
    hook = hook == XG_HOOK_EVENT ? timing_hook(stubs, head) : hook;
    offset = add_switch(stubs, xg_x86_add_event_stub(&stubs->out, head, slot_of(stubs, hook)));
    g_hash_table_insert(stubs->by_head, GUINT_TO_POINTER(head), GSIZE_TO_POINTER(offset));
  }
  return stubs->out.address + offset;
}

static uint64_t add_sled_stub(xg_stubs *stubs, xg_raw_kind kind, unsigned aim) {
  const xg_function_mode mode = aim == XG_AIM_AT_PROBES ? XG_TIMED : aim;
  uint32_t head = xg_function_head(stubs->id_base, kind);
  xg_hook hook = aim == XG_AIM_AT_PROBES ? XG_HOOK_SLOW : timing_hook(stubs, head);
  xg_x86_shortcut *shortcut = NULL;
  if (kind == XG_RAW_ADDRESS) {
    head = xg_function_head(stubs->id_base, XG_RAW_ENTRY);
    hook = XG_HOOK_COROUTINE;
  } else if (mode != XG_TIMED && kind == XG_RAW_ENTRY) {
    head = xg_function_head(stubs->id_base, mode == XG_FOLLOWED ? XG_RAW_FOLLOWED : XG_RAW_COUNTED);
    hook = XG_HOOK_COUNTED_ENTRY;
    shortcut = xg_x86_add_count;
  } else if (mode != XG_TIMED && xg_head_is_exit(head)) {
    hook = XG_HOOK_FOLLOWED_EXIT;
    shortcut = kind == XG_RAW_EXIT ? xg_x86_add_counted_exit : xg_x86_add_counted_jump;
  }
  const uint64_t stub =
      xg_x86_add_sled_stub(&stubs->out, head, XG_HEAD_ID_SHIFT, slot_of(stubs, hook), shortcut,
                           &stubs->counting, mode == XG_FOLLOWED);
  add_switch(stubs, stub);
  g_array_append_vals(stubs->counting_code, &(xg_address_range){stub, xg_x86_here(&stubs->out)},
                      mode != XG_TIMED);
  return stub;
}

uint64_t xg_sled_stub(xg_stubs *stubs, xg_raw_kind kind) {
  if (!stubs->of_sleds[kind]) {
    stubs->of_sleds[kind] = add_sled_stub(stubs, kind, XG_TIMED);
    for (unsigned i = 1; i < XG_X86_SLED_STUBS; i++)
      add_sled_stub(stubs, kind, i % XG_X86_AIMS);
  }
  return stubs->of_sleds[kind];
}

void xg_stubs_switch(const xg_stubs *stubs, bool on) {
  for (guint i = 0; i < stubs->switches->len; i++)
    xg_x86_switch_stub(stubs->out.bytes + g_array_index(stubs->switches, size_t, i), on);
}
