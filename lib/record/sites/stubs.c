#include "record/sites/stubs.h"

#include "runtime/arena.h"

#include <string.h>

enum { SHARED_STUBS = 32 };

size_t xg_stubs_size(size_t count) {
  const size_t bytes = (count + SHARED_STUBS) * XG_X86_STUB_BYTES;
  return (bytes + XG_PAGE_BYTES - 1) / XG_PAGE_BYTES * XG_PAGE_BYTES;
}

void xg_stubs_begin(xg_stubs *stubs, const uint64_t hooks[XG_HOOKS]) {
  stubs->out.size = XG_HOOKS * sizeof *hooks;
  memcpy(stubs->out.bytes, hooks, stubs->out.size);
  stubs->by_head = g_hash_table_new(NULL, NULL);
  stubs->switches = g_array_new(FALSE, FALSE, sizeof(size_t));
}

void xg_stubs_clear(xg_stubs *stubs) {
  g_clear_pointer(&stubs->by_head, g_hash_table_unref);
  g_clear_pointer(&stubs->switches, g_array_unref);
}

static uint64_t slot_of(const xg_stubs *stubs, xg_hook hook) {
  return stubs->out.address + hook * sizeof(uint64_t);
}

static size_t add_switch(xg_stubs *stubs, uint64_t stub) {
  const size_t offset = stub - stubs->out.address;
  g_array_append_vals(stubs->switches, &offset, !stubs->out.failed);
  return offset;
}

uint64_t xg_event_stub(xg_stubs *stubs, uint32_t head, xg_hook hook) {
  size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(stubs->by_head, GUINT_TO_POINTER(head)));
  if (!offset) {
    offset = add_switch(stubs, xg_x86_add_event_stub(&stubs->out, head, slot_of(stubs, hook)));
    g_hash_table_insert(stubs->by_head, GUINT_TO_POINTER(head), GSIZE_TO_POINTER(offset));
  }
  return stubs->out.address + offset;
}

uint64_t xg_sled_stub(xg_stubs *stubs, xg_raw_kind kind) {
  if (!stubs->of_sleds[kind]) {
    const xg_hook hook = kind == XG_RAW_ENTRY_WITH_ARGUMENT ? XG_HOOK_SLOW : XG_HOOK_EVENT;
    stubs->of_sleds[kind] =
        xg_x86_add_sled_stub(&stubs->out, xg_function_head(stubs->id_base, kind), XG_HEAD_ID_SHIFT,
                             slot_of(stubs, hook));
    add_switch(stubs, stubs->of_sleds[kind]);
  }
  return stubs->of_sleds[kind];
}

void xg_stubs_switch(const xg_stubs *stubs, bool on) {
  for (guint i = 0; i < stubs->switches->len; i++)
    xg_x86_switch_stub(stubs->out.bytes + g_array_index(stubs->switches, size_t, i), on);
}
