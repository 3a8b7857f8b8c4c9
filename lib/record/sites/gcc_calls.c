/* The calls of hooks that gcc puts at entries and exits. A site's operand is its xg_raw_kind. */
#include "record/sites/site.h"

static xg_raw_kind kind_of(const xg_sled *sled) {
  if (sled->kind == XG_SLED_ENTRY)
    return sled->of_part ? XG_RAW_PART_ENTRY : XG_RAW_ENTRY;
  return sled->kind == XG_SLED_EXIT ? XG_RAW_EXIT : XG_RAW_TAIL_EXIT;
}

static void find(xg_object *object, GArray *sites) {
  const xg_map *map = object->map;
  for (size_t i = 0; map->of_gcc && i < map->sled_count; i++) {
    const xg_site site = {map->sleds[i].address, kind_of(&map->sleds[i]), .id = map->sleds[i].id};
    g_array_append_val(sites, site);
  }
}

static xg_refusal patch_call(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                             xg_x86_patch *patch) {
  const uint32_t head = xg_function_head(stubs->id_base + site->id, (xg_raw_kind)site->operand);
  return xg_x86_patch_call(code, xg_event_stub(stubs, head, XG_HOOK_EVENT), patch)
             ? XG_ACCEPTED
             : XG_REFUSED_UNKNOWN_CODE;
}

const xg_site_provider xg_gcc_calls = {.find = find, .patch = patch_call, .stubs_per_site = 1};
