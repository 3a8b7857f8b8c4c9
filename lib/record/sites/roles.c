#include "record/sites/roles.h"

#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"
#include "symbols/map/clones.h"

xg_error *xg_give_id(xg_object *object, uint32_t function, uint32_t id, bool is_library) {
  const xg_planned_function *planned = xg_plan_function(object->plan, function);
  xg_map *map = object->map;
  xg_map_function *added = NULL;
  xg_error *error = id ? NULL : xg_map_add_function(map, (uint32_t)map->function_count + 1, &added);
  if (error)
    return error;
  if (added) {
    added->address = planned->entry;
    added->library = is_library;
  }
  object->roles[function] = (xg_role){added ? added->id : id, !planned->refusal, false};
  return xg_index_find_or_add(&map->starts, planned->entry, object->roles[function].id)
             ? NULL
             : xg_fail_memory();
}

void xg_map_tail_calls(xg_object *object) {
  object->map->knows_jumps = true;
  XG_EACH_PLANNED(xg_tail_call, call, object->plan, XG_PLAN_TAIL_CALLS) {
    const uint32_t from = object->roles[call->function].id;
    const xg_import *import = from ? xg_code_import(object->code, call->target, call->slot) : NULL;
    const uint64_t target = import && import->definition ? import->definition : call->target;
    const xg_role *role = &object->roles[xg_plan_function_at(object->plan, target)];
    const xg_reference to = {.id = role->id, .symbol = import && !role->id ? import->name : NULL};
    if (from && !role->continues && (to.id || import || !call->target))
      xg_add_reference(&xg_map_find(object->map, from)->jumps, to);
  }
}

static bool has_landings(xg_object *object) {
  bool found = xg_elf_section_named(xg_binary_elf(object->map->binary), ".gcc_except_table",
                                    &(GElf_Shdr){0});
  for (size_t i = 0; xg_returning_twice[i] && !found; i++)
    found = xg_object_has_dynamic_symbol(object, xg_returning_twice[i]);
  return found;
}

/* The first of a function's copies stands for it if the compiler kept no other. */
static xg_error *name_after_origin(xg_object *object, xg_map_function *function) {
  const xg_function_symbol *symbol = xg_code_function(object->code, function->address);
  const size_t size = symbol ? xg_source_name_size(symbol->name) : 0;
  return size && symbol->name[size]
             ? xg_map_keep_text(object->map, symbol->name, size, &function->symbol)
             : NULL;
}

static xg_error *number_all(xg_object *object, bool is_library) {
  const uint32_t count = xg_plan_function_count(object->plan);
  xg_error *error = NULL;
  for (int copies = 0; copies <= 1; copies++) {
    for (uint32_t i = 1; i <= count && !error; i++) {
      const xg_planned_function *each = xg_plan_function(object->plan, i);
      if ((each->flags & XG_PLANNED_UNDRAWN) || (each->origin != i) != copies)
        continue;
      const uint32_t id = copies ? object->roles[each->origin].id : 0;
      if (!(error = xg_give_id(object, i, id, is_library)) && !id)
        error = name_after_origin(object, xg_map_find(object->map, object->roles[i].id));
    }
  }
  xg_map_tail_calls(object);
  return error;
}

xg_error *xg_trace_whole(xg_object *object, bool is_library) {
  const bool has_sleds = object->map->sled_count;
  if (object->roles || (has_sleds && !has_landings(object)))
    return NULL;
  xg_object_open_code(object);
  if (!object->plan)
    object->plan = xg_plan_find_or_make(object->map);
  const uint32_t count = xg_plan_function_count(object->plan);
  object->roles = g_new0(xg_role, count + 1);
  for (uint32_t i = 1; i <= count; i++)
    object->roles[i].patched = !xg_plan_function(object->plan, i)->refusal;
  if (has_sleds)
    return NULL;
  return count ? number_all(object, is_library)
               : xg_fail("it has no unwind tables, or no section headers to find them by");
}
