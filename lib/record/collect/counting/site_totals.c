#include "record/collect/counting/site_totals.h"

enum { SHORTEST_CALL = 2, LONGEST_CALL = 15, FARTHEST_PART = 256 << 20 };

/* A tail call in an object's code. */
typedef struct {
  uint64_t address;
  uint32_t target;    /* in the object's map, or 0 */
  const char *import; /* else NULL too for one through a pointer */
} jump;

typedef struct {
  const xg_functions *functions;
  const xg_load *load;
  GHashTable *jumps; /* arrays of jump, by the ids in the map; once needed */
  xg_recording *account;
} search;

static bool follows_call(const xg_object *object, uint64_t address) {
  for (uint64_t size = SHORTEST_CALL; size <= LONGEST_CALL; size++) {
    const xg_x86_instruction before = xg_x86_decode(xg_code_from(object->code, address - size));
    if (before.kind == XG_X86_CALL && before.size == size)
      return true;
  }
  return false;
}

static bool is_call_of(const search *job, const xg_map_function *caller, uint64_t return_address) {
  xg_object *object = job->load->member.object;
  return xg_object_function_at(object, return_address - 1) == caller->id &&
         follows_call(object, return_address);
}

/* The nearest to the caller's start that has those bits. Its cold parts and copies lie further off.
 * 0 if the call came from other code, as a callback does. */
static uint64_t find_return_address(const search *job, const xg_map_function *caller,
                                    uint32_t bits) {
  const xg_code *code = job->load->member.object->code;
  const uint64_t step = XG_BY_JUMP;
  const uint64_t first = caller->address + (uint16_t)(bits - job->load->bias - caller->address);
  for (uint64_t distance = 0; distance < FARTHEST_PART; distance += step) {
    const uint64_t above = first + distance, below = first - distance - step;
    if (!xg_code_from(code, above - 1).size && !xg_code_from(code, below - 1).size)
      break;
    if (is_call_of(job, caller, above))
      return above;
    if (is_call_of(job, caller, below))
      return below;
  }
  return 0;
}

static void add_jump(const search *job, uint32_t id, uint64_t address) {
  xg_object *object = job->load->member.object;
  const xg_x86_instruction decoded = xg_x86_decode(xg_code_from(object->code, address));
  if (!id || (decoded.kind != XG_X86_JUMP && decoded.kind != XG_X86_JUMP_IF))
    return;
  const xg_import *import = xg_code_import(object->code, decoded.target, decoded.slot);
  const uint64_t target = import ? import->definition : decoded.target;
  const jump found = {address, target ? xg_object_function_at(object, target) : 0,
                      import ? import->name : NULL};
  GArray *own = g_hash_table_lookup(job->jumps, GUINT_TO_POINTER(id));
  if (!own)
    g_hash_table_insert(job->jumps, GUINT_TO_POINTER(id),
                        own = g_array_new(FALSE, FALSE, sizeof found));
  g_array_append_val(own, found);
}

static bool is_wanted(const search *job, uint32_t id) {
  return id && xg_traced_of(job->functions, job->load->member.id_base + id)->calls;
}

static void list_jumps(search *job) {
  const xg_object *object = job->load->member.object;
  const xg_map *map = object->map;
  job->jumps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  for (size_t i = 0; i < map->sled_count; i++)
    if (map->sleds[i].kind == XG_SLED_TAIL_EXIT && is_wanted(job, map->sleds[i].id))
      add_jump(job, map->sleds[i].id, map->sleds[i].address + XG_SLED_BYTES);
  if (map->sled_count || !object->roles)
    return;
  XG_EACH_PLANNED(xg_move, move, object->plan, XG_PLAN_MOVES) {
    const uint32_t id = object->roles[move->function].id;
    if ((move->actions & (XG_MOVE_EXIT | XG_MOVE_MAYBE_EXIT)) && is_wanted(job, id))
      add_jump(job, id, move->at);
  }
}

static void add_total(const search *job, const xg_map_function *caller, uint64_t address,
                      xg_site_tally tally) {
  const xg_site_total total = {tally.caller, tally.callee, (uint32_t)(address - caller->address),
                               tally.calls, tally.ticks};
  xg_add_site_totals(job->account, &total, 1);
}

/* An import may go by another name than the function that it leads to. */
static xg_jump_kind kind_of(const search *job, const jump *each, uint32_t callee) {
  if (each->target)
    return job->load->member.id_base + each->target == callee ? XG_DIRECT_JUMP : XG_NO_JUMP;
  if (each->import && xg_has_symbol(job->functions, callee, each->import))
    return XG_DIRECT_JUMP;
  return !each->import || xg_traced_of(job->functions, callee)->library ? XG_POSSIBLE_JUMP
                                                                        : XG_NO_JUMP;
}

static void locate_jumps(search *job, const xg_map_function *caller, xg_site_tally tally) {
  if (!job->jumps)
    list_jumps(job);
  const GArray *jumps = g_hash_table_lookup(job->jumps, GUINT_TO_POINTER(caller->id));
  /* A call that came by untraced code has no jump either, unless the code shows one. */
  xg_jump_kind best = tally.return_bits == XG_BY_JUMP ? XG_POSSIBLE_JUMP : XG_DIRECT_JUMP;
  for (guint i = 0; jumps && i < jumps->len; i++)
    best = MAX(best, kind_of(job, &g_array_index(jumps, jump, i), tally.callee));
  for (guint i = 0; jumps && i < jumps->len; i++) {
    if (kind_of(job, &g_array_index(jumps, jump, i), tally.callee) != best)
      continue;
    add_total(job, caller, g_array_index(jumps, jump, i).address, tally);
    tally.calls = tally.ticks = 0;
  }
}

/* Returns whether the tally is settled. Another load of the object may explain one that is not. */
static bool locate(search *job, const xg_site_tally *tally) {
  const xg_member *member = &job->load->member;
  const xg_map_function *caller = xg_map_find(member->object->map, tally->caller - member->id_base);
  if (!caller || caller->library || !member->object->code)
    return false;
  size_t before, after;
  xg_site_totals(job->account, &before);
  const uint64_t address =
      tally->return_bits == XG_BY_JUMP ? 0 : find_return_address(job, caller, tally->return_bits);
  if (address)
    add_total(job, caller, address - 1, *tally);
  else
    locate_jumps(job, caller, *tally);
  xg_site_totals(job->account, &after);
  return after > before;
}

void xg_locate_sites(const xg_keyed *tallies, const xg_functions *functions,
                     xg_recording *account) {
  const xg_site_tally *rows = tallies->rows;
  bool *settled = g_new0(bool, tallies->count);
  for (guint i = 0; functions->loads && i < functions->loads->len; i++) {
    search job = {functions, &g_array_index(functions->loads, xg_load, i), NULL, account};
    for (size_t j = 0; j < tallies->count; j++)
      settled[j] = settled[j] || locate(&job, &rows[j]);
    g_clear_pointer(&job.jumps, g_hash_table_unref);
  }
  for (size_t i = 0; i < tallies->count; i++) {
    const xg_site_total rest = {rows[i].caller, rows[i].callee, XG_UNKNOWN_SITE, rows[i].calls,
                                rows[i].ticks};
    xg_add_site_totals(account, &rest,
                       !settled[i] && rest.caller &&
                           !xg_traced_of(functions, rows[i].caller)->library);
  }
  g_free(settled);
}
