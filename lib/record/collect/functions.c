#include "record/collect/functions.h"

#include "replay/events.h"

#include <string.h>

enum { UNTRACED_HOPS = 3 };

bool xg_functions_find(const xg_functions *functions, const xg_object *object, xg_member *member) {
  for (guint i = 0; i < functions->members->len; i++)
    if ((*member = *xg_member_at(functions, i)).object == object)
      return true;
  return false;
}

bool xg_functions_add(xg_functions *functions, xg_object *object, bool is_program,
                      xg_member *member) {
  const uint32_t number = is_program ? 0 : MIN(functions->shared_objects + 1, XG_FDR_OBJECTS - 1);
  const uint32_t offset = MAX(functions->objects[number].count, 1) - 1;
  const size_t count = offset + object->map->function_count + 1;
  if (count >= XG_FIRST_SPAN_ID)
    return false;
  functions->shared_objects += !is_program;
  functions->objects[number].by_id = g_renew(xg_traced, functions->objects[number].by_id, count);
  memset(functions->objects[number].by_id + offset + 1, 0,
         (count - offset - 1) * sizeof(xg_traced));
  functions->objects[number].by_id[0] = (xg_traced){.unchosen = true};
  functions->objects[number].count = (uint32_t)count;
  *member = (xg_member){xg_object_ref(object), number << XG_OBJECT_SHIFT | offset};
  g_array_append_vals(functions->members, member, 1);
  return true;
}

xg_traced *xg_traced_span(const xg_functions *functions, uint32_t id) {
  return id && functions->spans[id % XG_MOST_SPANS].id == id
             ? (xg_traced *)&functions->spans[id % XG_MOST_SPANS].traced
             : NULL;
}

void xg_functions_add_load(xg_functions *functions, xg_load load) {
  if (!functions->loads)
    functions->loads = g_array_new(FALSE, FALSE, sizeof load);
  g_array_append_val(functions->loads, load);
  g_free(functions->callers);
  functions->callers = g_new0(xg_known_caller, XG_REMEMBERED_CALLERS);
}

void xg_functions_add_counting_code(xg_functions *functions, xg_address_range range) {
  if (!functions->counting_code)
    functions->counting_code = g_array_new(FALSE, FALSE, sizeof(xg_address_range));
  g_array_append_val(functions->counting_code, range);
}

/* The latest load that has the address. *moved tells whether that is in code of ours. */
static const xg_load *find_load(const xg_functions *functions, uint64_t address, xg_origin *origin,
                                bool *moved) {
  *origin = (xg_origin){.address = address};
  for (guint i = functions->loads ? functions->loads->len : 0; i-- > 0;) {
    const xg_load *load = &g_array_index(functions->loads, xg_load, i);
    xg_object *object = load->member.object;
    const bool is_inside = xg_code_from(object->code, address - load->bias).size;
    const xg_trampolines *ours = load->trampolines;
    *moved = ours &&
             (is_inside ||
              address - ours->stubs_address < ours->address + ours->size - ours->stubs_address) &&
             xg_trampolines_locate(ours, address, origin);
    if (!is_inside && !*moved)
      continue;
    const uint32_t id = xg_object_function_at(object, origin->address - load->bias);
    origin->id = id ? xg_whole_id(functions, load->member.id_base + id) : 0;
    return load;
  }
  *moved = false;
  return NULL;
}

bool xg_locate(const xg_functions *functions, uint64_t address, xg_origin *origin) {
  bool moved;
  find_load(functions, address, origin, &moved);
  return moved;
}

xg_x86_code xg_code_at(const xg_functions *functions, uint64_t address) {
  bool moved;
  const xg_load *load = find_load(functions, address, &(xg_origin){0}, &moved);
  xg_x86_code code =
      load ? xg_code_from(load->member.object->code, address - load->bias) : (xg_x86_code){0};
  code.address = address;
  return code;
}

uint32_t xg_function_at(const xg_functions *functions, uint64_t address) {
  xg_origin origin;
  xg_locate(functions, address, &origin);
  return origin.id;
}

bool xg_is_call_between_libraries(const xg_functions *functions, uint64_t address,
                                  uint64_t return_address) {
  const xg_load *load = find_load(functions, address, &(xg_origin){0}, &(bool){false});
  const GArray *ranges = load ? load->member.object->library_code : NULL;
  for (guint i = 0; ranges && i < ranges->len; i++) {
    const xg_library_code *code = &g_array_index(ranges, xg_library_code, i);
    if (return_address >= code->start && return_address < code->end)
      return true;
  }
  return false;
}

bool xg_offset_in_function(const xg_functions *functions, uint32_t id, uint64_t address,
                           int32_t *offset) {
  xg_origin origin;
  const xg_load *load = find_load(functions, address, &origin, &(bool){false});
  const xg_map_function *function =
      load ? xg_map_find(load->member.object->map, id - load->member.id_base) : NULL;
  const int64_t distance =
      function ? (int64_t)(origin.address - load->bias - function->address) : 0;
  *offset = (int32_t)distance;
  return function && *offset == distance;
}

bool xg_in_ranges(const GArray *ranges, uint64_t address) {
  for (guint i = 0; ranges && i < ranges->len; i++) {
    const xg_address_range *range = &g_array_index(ranges, xg_address_range, i);
    if (address >= range->start && address < range->end)
      return true;
  }
  return false;
}

bool xg_is_counting_code(const xg_functions *functions, uint64_t address) {
  return xg_in_ranges(functions->counting_code, address);
}

GArray *xg_functions_left_out(const xg_functions *functions) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  XG_EACH_TRACED(id, functions) {
    g_array_append_vals(ids, &id, xg_traced_of(functions, id)->left_out);
  }
  return ids;
}

/* Those of its timed calls are worth showing if they have its waits, and misleading if they lack
 * them. */
static bool has_no_percentiles(const xg_traced *function) {
  if (function->shows_slow_call)
    return false;
  return function->mode != XG_TIMED || (function->times_hidden && !function->timed.blocked_time);
}

GArray *xg_functions_counted(const xg_functions *functions) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  XG_EACH_TRACED(id, functions) {
    const xg_traced *function = xg_traced_of(functions, id);
    g_array_append_vals(ids, &id, has_no_percentiles(function) && !function->left_out);
  }
  return ids;
}

static const xg_member *member_of(const xg_functions *functions, uint32_t id) {
  for (guint i = 0; i < functions->members->len; i++)
    if (id - xg_member_at(functions, i)->id_base - 1 <
        xg_member_at(functions, i)->object->map->function_count)
      return xg_member_at(functions, i);
  return NULL;
}

bool xg_has_symbol(const xg_functions *functions, uint32_t id, const char *symbol) {
  const xg_member *member = member_of(functions, id);
  xg_map *map = member ? member->object->map : NULL;
  return map && !g_strcmp0(xg_map_symbol(map, &map->functions[id - member->id_base - 1]), symbol);
}

static bool is_library(const xg_functions *functions, uint32_t id) {
  const xg_traced *function = xg_traced_of(functions, id);
  return function && function->library;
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
    if (jump->symbol ? functions->members->len > 1 && xg_has_symbol(functions, to, jump->symbol)
                     : jump->id && next == to)
      best = XG_DIRECT_JUMP;
    else if (jump->symbol ? is_library(functions, to) /* it may go by another name */
                          : !jump->id || (hops && !xg_is_traced(xg_traced_of(functions, next)) &&
                                          find_jump(functions, next, to, hops - 1)))
      best = XG_POSSIBLE_JUMP;
  }
  return best;
}

xg_jump_kind xg_functions_find_jump(const xg_functions *functions, uint32_t from, uint32_t to) {
  return find_jump(functions, from, to, UNTRACED_HOPS);
}

void xg_functions_clear(xg_functions *functions) {
  for (size_t i = 0; i < XG_FDR_OBJECTS; i++)
    g_free(functions->objects[i].by_id);
  g_free(functions->callers);
  g_clear_pointer(&functions->counting_code, g_array_unref);
  g_clear_pointer(&functions->loads, g_array_unref);
  g_clear_pointer(&functions->members, g_array_unref);
}
