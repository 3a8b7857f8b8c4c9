#include "record/policy/choice.h"

#include "analyze/lookup.h"
#include "support/text/text.h"

#include <string.h>

static bool matches(const xg_pattern *pattern, const char *name) {
  return name && xg_pattern_matches(pattern, name);
}

static bool is_unchosen(xg_map *map, xg_map_function *function, const xg_choice *choice) {
  if (function->part == XG_HELPS)
    return true;
  function = function->part ? xg_map_find(map, function->coroutine) : function;
  return function->dormant ||
         (choice->only && !matches(choice->only, xg_map_name(map, function))) ||
         (choice->skip && matches(choice->skip, xg_map_name(map, function)));
}

static bool jumps_to_actor(const xg_map *map, const xg_map_function *function) {
  for (guint i = 0; function->part == XG_RAMP && function->jumps && i < function->jumps->len; i++) {
    const xg_map_function *target =
        xg_map_find(map, g_array_index(function->jumps, xg_reference, i).id);
    if (target && target->part == XG_ACTS && target->coroutine == function->id)
      return true;
  }
  return false;
}

void xg_choose_in(xg_functions *functions, const xg_member *member, const xg_choice *choice) {
  xg_map *map = member->object->map;
  for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
       each++) {
    xg_traced *function = xg_traced_of(functions, member->id_base + each->id);
    *function = (xg_traced){.refused = function->refused,
                            .must_be_timed = function->must_be_timed,
                            .library = each->library,
                            .frees = each->frees,
                            .part = each->part,
                            .jumps_to_actor = jumps_to_actor(map, each),
                            .set_words = each->set_words,
                            .coroutine = member->id_base + each->coroutine,
                            .unchosen = is_unchosen(map, each, choice)};
  }
}

void xg_choose_woken(xg_functions *functions, const xg_choice *choice) {
  for (guint i = 0; i < functions->members->len; i++) {
    const xg_member *member = xg_member_at(functions, i);
    xg_map *map = member->object->map;
    for (size_t j = 0; member->object->library_code && j < map->function_count; j++) {
      xg_traced *function = xg_traced_of(functions, member->id_base + map->functions[j].id);
      function->unchosen = !function->probed && is_unchosen(map, &map->functions[j], choice);
    }
  }
}

void xg_choose_all(xg_functions *functions, const xg_choice *choice) {
  for (guint i = 0; i < functions->members->len; i++)
    xg_choose_in(functions, xg_member_at(functions, i), choice);
}

/* Shortening every name of a large program would hold up the drain. */
bool xg_is_called(const xg_map_function *function, const char *wanted) {
  const char *last_part = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
  return (strstr(function->name, last_part) || !g_strcmp0(function->symbol, wanted)) &&
         xg_answers_to(&(xg_function){.name = function->name, .symbol = function->symbol}, wanted);
}

xg_error *xg_watch(xg_functions *functions, const xg_probe_specs *specs, const char *name) {
  guint span;
  if (specs && g_ptr_array_find_with_equal_func(specs->spans, name, g_str_equal, &span)) {
    functions->spans[span].traced.watched = true;
    return NULL;
  }
  GPtrArray *names = g_ptr_array_new();
  bool found = false, traced = false;
  for (guint i = 0; i < functions->members->len; i++) {
    xg_map *map = xg_member_at(functions, i)->object->map;
    for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
         each++) {
      xg_traced *function = xg_traced_of(functions, xg_member_at(functions, i)->id_base + each->id);
      if (each->dormant || !xg_map_name(map, each))
        continue;
      g_ptr_array_add(names, (void *)each->name);
      function->watched = xg_is_called(each, name);
      found |= function->watched;
      traced |= function->watched && xg_is_traced(function);
    }
  }
  char *hint = found ? NULL : xg_did_you_mean(name, (const char **)names->pdata, names->len);
  xg_error *error = !found    ? xg_fail("the program has no function '%s'%s", name, hint)
                    : !traced ? xg_fail("'%s' is not traced, because of --only, --skip or "
                                        "--overhead, or since it could not be patched",
                                        name)
                              : NULL;
  g_free(hint);
  g_ptr_array_unref(names);
  return error;
}
