#include "record/stream/functions.h"

#include "analyze/lookup.h"
#include "support/text/text.h"

#include <string.h>

enum { UNTRACED_HOPS = 3 };

static const xg_member *member_at(const xg_functions *functions, guint index) {
  return &g_array_index(functions->members, xg_member, index);
}

static bool matches(const xg_pattern *pattern, const char *name) {
  return name && xg_pattern_matches(pattern, name);
}

static void choose_in(xg_functions *functions, const xg_member *member, const xg_choice *choice) {
  xg_map *map = member->object->map;
  for (xg_map_function *each = map->functions; each < map->functions + map->function_count; each++)
    *xg_traced_of(functions, member->id_base + each->id) =
        (xg_traced){.unchosen = (choice->only && !matches(choice->only, xg_map_name(map, each))) ||
                                (choice->skip && matches(choice->skip, xg_map_name(map, each)))};
}

bool xg_functions_add(xg_functions *functions, xg_object *object, bool is_program,
                      const xg_choice *choice, xg_member *member) {
  for (guint i = 0; i < functions->members->len; i++)
    if ((*member = *member_at(functions, i)).object == object)
      return true;
  const uint32_t number = is_program ? 0 : MIN(functions->shared_objects + 1, XG_FDR_OBJECTS - 1);
  const uint32_t offset = MAX(functions->objects[number].count, 1) - 1;
  const size_t count = offset + object->map->function_count + 1;
  if (count > XG_LOCAL_ID_MASK)
    return false;
  functions->shared_objects += !is_program;
  functions->objects[number].by_id = g_renew(xg_traced, functions->objects[number].by_id, count);
  functions->objects[number].by_id[0] = (xg_traced){.unchosen = true};
  functions->objects[number].count = (uint32_t)count;
  *member = (xg_member){xg_object_ref(object), number << XG_OBJECT_SHIFT | offset};
  g_array_append_vals(functions->members, member, 1);
  choose_in(functions, member, choice);
  return true;
}

void xg_functions_choose(xg_functions *functions, const xg_choice *choice) {
  for (guint i = 0; i < functions->members->len; i++)
    choose_in(functions, member_at(functions, i), choice);
}

/* Shortening every name of a large program would hold up the drain. */
static bool is_called(const xg_map_function *function, const char *wanted) {
  const char *last_part = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
  return (strstr(function->name, last_part) || strcmp(function->symbol, wanted) == 0) &&
         xg_answers_to(&(xg_function){.name = function->name, .symbol = function->symbol}, wanted);
}

xg_error *xg_functions_watch(xg_functions *functions, const char *name) {
  GPtrArray *names = g_ptr_array_new();
  bool found = false, traced = false;
  for (guint i = 0; i < functions->members->len; i++) {
    xg_map *map = member_at(functions, i)->object->map;
    for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
         each++) {
      xg_traced *function = xg_traced_of(functions, member_at(functions, i)->id_base + each->id);
      if (!xg_map_name(map, each))
        continue;
      g_ptr_array_add(names, (void *)each->name);
      function->watched = is_called(each, name);
      found |= function->watched;
      traced |= function->watched && xg_is_traced(function);
    }
  }
  char *hint = found ? NULL : xg_did_you_mean(name, (const char **)names->pdata, names->len);
  xg_error *error =
      !found    ? xg_fail("the program has no instrumented function '%s'%s", name, hint)
      : !traced ? xg_fail("'%s' is not traced, because of --only, --skip or --overhead", name)
                : NULL;
  g_free(hint);
  g_ptr_array_unref(names);
  return error;
}

GArray *xg_functions_left_out(const xg_functions *functions) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  XG_EACH_TRACED(id, functions) {
    g_array_append_vals(ids, &id, xg_traced_of(functions, id)->left_out);
  }
  return ids;
}

static const xg_member *member_of(const xg_functions *functions, uint32_t id) {
  for (guint i = 0; i < functions->members->len; i++)
    if (id - member_at(functions, i)->id_base - 1 <
        member_at(functions, i)->object->map->function_count)
      return member_at(functions, i);
  return NULL;
}

static bool has_symbol(const xg_functions *functions, uint32_t id, const char *symbol) {
  const xg_member *member = member_of(functions, id);
  xg_map *map = member ? member->object->map : NULL;
  return map && !g_strcmp0(xg_map_symbol(map, &map->functions[id - member->id_base - 1]), symbol);
}

static xg_jump_kind find_jump(const xg_functions *functions, uint32_t from, uint32_t to,
                              unsigned hops) {
  const xg_member *member = member_of(functions, from);
  const GArray *jumps =
      member ? member->object->map->functions[from - member->id_base - 1].jumps : NULL;
  xg_jump_kind best = XG_NO_JUMP;
  for (guint i = 0; jumps && i < jumps->len && best != XG_DIRECT_JUMP; i++) {
    const xg_reference *jump = &g_array_index(jumps, xg_reference, i);
    const uint32_t next = member->id_base + jump->id;
    if (jump->symbol ? functions->members->len > 1 && has_symbol(functions, to, jump->symbol)
                     : jump->id && next == to)
      best = XG_DIRECT_JUMP;
    else if (!jump->symbol && (!jump->id || (hops && !xg_is_traced(xg_traced_of(functions, next)) &&
                                             find_jump(functions, next, to, hops - 1))))
      best = XG_POSSIBLE_JUMP;
  }
  return best;
}

xg_jump_kind xg_functions_jump(const xg_functions *functions, uint32_t from, uint32_t to) {
  return find_jump(functions, from, to, UNTRACED_HOPS);
}

void xg_functions_clear(xg_functions *functions) {
  for (size_t i = 0; i < XG_FDR_OBJECTS; i++)
    g_free(functions->objects[i].by_id);
  g_clear_pointer(&functions->members, g_array_unref);
}
