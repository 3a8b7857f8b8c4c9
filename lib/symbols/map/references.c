/* Where a function's calls and tail calls go, read off its machine code. */
#include "symbols/map/map.h"

#include "symbols/binary/binary.h"

enum { COMPARED_REFERENCES = 16 };

void xg_add_reference(GArray **references, xg_reference reference) {
  if (!*references)
    *references = g_array_new(FALSE, FALSE, sizeof reference);
  const xg_reference *known = (const xg_reference *)(*references)->data;
  for (guint count = (*references)->len, i = count - MIN(count, COMPARED_REFERENCES); i < count;
       i++)
    if (known[i].id == reference.id && known[i].line == reference.line &&
        !g_strcmp0(known[i].symbol, reference.symbol))
      return;
  g_array_append_val(*references, reference);
}

xg_map_function *xg_map_function_at(xg_map *map, uint64_t address) {
  if (!map->starts.count)
    for (size_t i = 0; i < map->function_count; i++)
      xg_index_find_or_add(&map->starts, map->functions[i].address, map->functions[i].id);
  return xg_map_find(map, xg_index_find(&map->starts, address));
}

/* False for code that is not instrumented. */
static bool resolve(xg_map *map, uint64_t target, xg_reference *reference) {
  const xg_map_function *function = xg_map_function_at(map, target);
  const xg_import *import =
      function ? NULL : xg_code_import(xg_binary_code(map->binary), target, 0);
  import = import && import->name ? import : NULL;
  if (import && import->definition)
    function = xg_map_function_at(map, import->definition);
  *reference =
      (xg_reference){function ? function->id : 0, 0, import && !function ? import->name : NULL};
  return function || import;
}

void xg_map_find_jumps(xg_map *map) {
  if (map->knows_jumps || !map->binary || !xg_code_is_known(xg_binary_code(map->binary)))
    return;
  map->knows_jumps = true;
  for (const xg_sled *sled = map->sleds; sled < map->sleds + map->sled_count; sled++) {
    if (sled->kind != XG_SLED_TAIL_EXIT)
      continue;
    const uint64_t after = sled->address + XG_SLED_BYTES;
    const xg_x86_instruction next = xg_x86_decode(xg_code_from(xg_binary_code(map->binary), after));
    const uint64_t target = next.kind == XG_X86_CALL ? 0 : next.target;
    xg_reference reference = {0};
    if (!target || resolve(map, target, &reference))
      xg_add_reference(&xg_map_find(map, sled->id)->jumps, reference);
  }
}

typedef struct {
  xg_map *map;
  xg_map_function *function;
} scan;

static void take_branch(void *context, uint64_t site, uint64_t target, bool is_call) {
  (void)is_call;
  const scan *job = context;
  xg_reference reference;
  if (resolve(job->map, target, &reference) &&
      (reference.line = xg_binary_call_line(job->map->binary, job->function->address, site)))
    xg_add_reference(&job->function->calls, reference);
}

const GArray *xg_map_calls(xg_map *map, xg_map_function *function) {
  if (function->scanned || !map->binary)
    return function->calls;
  function->scanned = true;
  xg_code *code = xg_binary_code(map->binary);
  const xg_function_symbol *symbol = xg_code_function(code, function->address);
  if (symbol) {
    xg_x86_code body = xg_code_from(code, symbol->start);
    body.size = MIN(body.size, symbol->size);
    xg_x86_walk_branches(body, take_branch, &(scan){map, function});
  }
  return function->calls;
}
