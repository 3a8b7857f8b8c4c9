/* The sleds that clang and rustc leave for XRay, and those that we put in trampolines. A site's
 * operand is its xg_sled_kind. */
#include "record/sites/site.h"

static const xg_raw_kind raw_kinds[] = {
    [XG_SLED_ENTRY] = XG_RAW_ENTRY,
    [XG_SLED_EXIT] = XG_RAW_EXIT,
    [XG_SLED_TAIL_EXIT] = XG_RAW_TAIL_EXIT,
    [XG_SLED_ENTRY_WITH_ARGUMENT] = XG_RAW_ENTRY_WITH_ARGUMENT,
};

static bool is_event(uint64_t kind) {
  return kind >= G_N_ELEMENTS(raw_kinds);
}

static void find(xg_object *object, GArray *sites) {
  const xg_map *map = object->map;
  for (size_t i = 0; i < map->sled_count; i++) {
    const xg_sled *sled = &map->sleds[i];
    const xg_site site = {sled->address, sled->kind, .id = is_event(sled->kind) ? 0 : sled->id};
    g_array_append_val(sites, site);
  }
}

static xg_refusal patch_sled(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                             xg_x86_patch *patch) {
  if (is_event(site->operand)) {
    const xg_mark mark = site->operand == XG_SLED_CUSTOM_EVENT ? XG_MARK_CUSTOM : XG_MARK_TYPED;
    return xg_x86_patch_event_sled(code, xg_event_stub(stubs, mark, XG_HOOK_SLOW), patch)
               ? XG_ACCEPTED
               : XG_REFUSED_UNKNOWN_CODE;
  }
  /* Older compilers put the sled before the jump's condition is tested. */
  if (site->operand == XG_SLED_TAIL_EXIT &&
      xg_x86_decode(xg_x86_skip(code, XG_SLED_BYTES)).kind == XG_X86_JUMP_IF)
    return XG_REFUSED_LIVE_FLAGS;
  const uint64_t stub =
      xg_sled_stub(stubs, site->takes_frame ? XG_RAW_ADDRESS : raw_kinds[site->operand]);
  const bool patched = xg_x86_patch_function_sled(code, site->id, stub, patch) &&
                       (!site->twin || xg_x86_patch_jump(code, stubs->bias + site->twin, patch));
  return patched ? XG_ACCEPTED : XG_REFUSED_UNKNOWN_CODE;
}

const xg_site_provider xg_xray_sleds = {.find = find, .patch = patch_sled};
