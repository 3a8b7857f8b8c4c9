/* Finds the functions that poll Rust's futures. The body of an `async fn` has a closure's name, but
 * unlike a closure it can panic for being resumed after its end. */
#include "symbols/map/map.h"

#include "symbols/binary/binary.h"

#include <string.h>

/* The functions for that panic, and the slots that lead to them. */
static const xg_index *find_panics(xg_map *map, xg_code *code) {
  if (map->knows_panics)
    return &map->panics;
  map->knows_panics = true;
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(code, &count);
  for (size_t i = 0; i < count; i++)
    if (strstr(symbols[i].name, "panic_const_async_fn_resumed"))
      xg_index_find_or_add(&map->panics, symbols[i].start, true);
  if (map->panics.count)
    xg_code_add_slots(code, &map->panics);
  return &map->panics;
}

static bool may_panic_so(xg_map *map, uint64_t address) {
  xg_code *code = xg_binary_code(map->binary);
  const xg_index *panics = find_panics(map, code);
  const xg_function_symbol *symbol = panics->count ? xg_code_function(code, address) : NULL;
  xg_x86_code body = symbol ? xg_code_from(code, symbol->start) : (xg_x86_code){0};
  for (body.size = symbol ? MIN(body.size, symbol->size) : 0; body.size;) {
    const xg_x86_instruction next = xg_x86_decode(body);
    if (xg_index_find(panics, next.target ? next.target : next.slot))
      return true;
    body = xg_x86_skip(body, next.size);
  }
  return false;
}

bool xg_map_is_poll(xg_map *map, xg_map_function *function) {
  const char *symbol = map->binary && !function->polls ? xg_map_symbol(map, function) : NULL;
  if (symbol && (strstr(symbol, "$closure$u7d$$u7d$17h") || g_str_has_prefix(symbol, "_RNC")))
    function->polls = may_panic_so(map, function->address);
  return function->polls;
}
