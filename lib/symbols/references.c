/* Calls and jumps between the functions of a program and of all its shared objects. */
#include "symbols/objects.h"

static uint32_t trace_id(uint32_t object, uint32_t id) {
  return object << XG_OBJECT_SHIFT | id;
}

/* As for the dynamic loader, the first definition wins. */
static GHashTable *index_symbols(const xg_symbols *symbols) {
  GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
  size_t objects = 0;
  for (uint32_t object = 0; object < XG_OBJECTS; object++)
    objects += symbols->objects[object] != NULL;
  for (uint32_t object = XG_OBJECTS; objects > 1 && object-- > 0;) {
    xg_map *map = symbols->objects[object];
    for (size_t i = 0; map && i < map->function_count; i++)
      if (xg_map_symbol(map, &map->functions[i]))
        g_hash_table_insert(ids, (void *)map->functions[i].symbol,
                            GUINT_TO_POINTER(trace_id(object, map->functions[i].id)));
  }
  return ids;
}

static void index_jumps(xg_symbols *symbols, uint32_t object, GHashTable *ids) {
  xg_map *map = symbols->objects[object];
  xg_map_find_jumps(map);
  for (const xg_map_function *from = map->functions; from < map->functions + map->function_count;
       from++) {
    for (guint i = 0; from->jumps && i < from->jumps->len; i++) {
      const xg_reference *jump = &g_array_index(from->jumps, xg_reference, i);
      uint32_t to = jump->symbol ? GPOINTER_TO_UINT(g_hash_table_lookup(ids, jump->symbol))
                    : jump->id   ? trace_id(object, jump->id)
                                 : 0;
      if (to || !jump->symbol)
        xg_index_find_or_add(&symbols->jumps, xg_pair(trace_id(object, from->id), to), true);
    }
  }
}

const xg_index *xg_symbols_jumps(xg_symbols *symbols) {
  g_mutex_lock(&symbols->lock);
  if (!symbols->sought_jumps) {
    GHashTable *ids = index_symbols(symbols);
    for (uint32_t object = 0; object < XG_OBJECTS; object++)
      if (symbols->objects[object])
        index_jumps(symbols, object, ids);
    g_hash_table_unref(ids);
  }
  symbols->sought_jumps = true;
  g_mutex_unlock(&symbols->lock);
  return symbols->jumps.count ? &symbols->jumps : NULL;
}

void xg_symbols_call_lines(xg_symbols *symbols, uint32_t caller, uint32_t callee, GArray *lines) {
  xg_map *map, *callees_map;
  xg_map_function *from = xg_symbols_find(symbols, caller, &map);
  xg_map_function *to = xg_symbols_find(symbols, callee, &callees_map);
  g_mutex_lock(&symbols->lock);
  const GArray *calls = from && to ? xg_map_calls(map, from) : NULL;
  for (guint i = 0; calls && i < calls->len; i++) {
    const xg_reference *call = &g_array_index(calls, xg_reference, i);
    if (call->symbol ? !g_strcmp0(call->symbol, xg_map_symbol(callees_map, to))
                     : map == callees_map && call->id == to->id)
      g_array_append_val(lines, call->line);
  }
  g_mutex_unlock(&symbols->lock);
}

void xg_symbols_imports(xg_symbols *symbols, uint32_t id, GPtrArray *found) {
  xg_map *map;
  xg_map_function *function = xg_symbols_find(symbols, id, &map);
  g_mutex_lock(&symbols->lock);
  const GArray *calls = function ? xg_map_calls(map, function) : NULL;
  for (guint i = 0; calls && i < calls->len; i++)
    if (g_array_index(calls, xg_reference, i).symbol)
      g_ptr_array_add(found, (char *)g_array_index(calls, xg_reference, i).symbol);
  g_mutex_unlock(&symbols->lock);
}
