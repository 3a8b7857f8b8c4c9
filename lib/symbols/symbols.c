#include "symbols/saved_names.h"

#include <string.h>

xg_symbols *xg_symbols_create(void) {
  xg_symbols *symbols = g_atomic_rc_box_new0(xg_symbols);
  g_mutex_init(&symbols->lock);
  return symbols;
}

xg_symbols *xg_symbols_ref(xg_symbols *symbols) {
  return symbols ? g_atomic_rc_box_acquire(symbols) : NULL;
}

static void clear_symbols(void *box) {
  xg_symbols *symbols = box;
  for (size_t i = 0; i < XG_OBJECTS; i++)
    xg_map_free(symbols->objects[i]);
  xg_recording_clear(&symbols->recording);
  xg_places_clear(&symbols->places);
  xg_index_clear(&symbols->jumps);
  g_mutex_clear(&symbols->lock);
}

void xg_symbols_unref(xg_symbols *symbols) {
  if (symbols)
    g_atomic_rc_box_release_full(symbols, clear_symbols);
}

xg_error *xg_parse_map_argument(const char *argument, unsigned *object, const char **path) {
  size_t digits = strspn(argument, "0123456789");
  bool numbered = digits && argument[digits] == '=';
  guint64 number = numbered ? g_ascii_strtoull(argument, NULL, 10) : 0;
  *object = (unsigned)number;
  *path = numbered ? argument + digits + 1 : argument;
  if (number >= XG_OBJECTS)
    return xg_fail_usage("-m %s: an object's number is from 0 to %d", argument, XG_OBJECTS - 1);
  return **path ? NULL : xg_fail_usage("-m %s: the file's name is missing", argument);
}

void xg_symbols_take_missing(xg_symbols *symbols, xg_symbols *from) {
  symbols->recorded |= from->recorded;
  if (!symbols->objects[0])
    xg_places_adopt(&symbols->places, &from->places);
  if (from->recorded)
    xg_recording_merge(&symbols->recording, &from->recording);
  for (size_t i = 0; i < XG_OBJECTS; i++)
    if (!symbols->objects[i])
      symbols->objects[i] = g_steal_pointer(&from->objects[i]);
}

/* Saved names go to `saved`, since a map of one object overrides them. */
static xg_error *read_map(xg_symbols *symbols, xg_symbols *saved, unsigned object,
                          xg_input *input) {
  const xg_map *rival = symbols->objects[object];
  if (!rival && !object)
    rival = saved->objects[0];
  if (rival)
    return xg_fail_usage("%s is the map of object %u already; number the shared objects, as in "
                         "-m PROGRAM -m 1=libfoo.so",
                         rival->path, object);
  if (!xg_is_saved_names(input))
    return (object ? xg_map_read : xg_map_read_program)(input, &symbols->objects[object]);
  if (object)
    return xg_fail_usage("saved names number their objects themselves; leave out %u=", object);
  return xg_read_saved_names(input, saved, &(xg_saved_trace){0});
}

static xg_error *add_map(xg_symbols *symbols, xg_symbols *saved, const char *argument) {
  unsigned object;
  const char *path;
  xg_input *input = NULL;
  xg_error *error = xg_parse_map_argument(argument, &object, &path);
  if (!error)
    error = xg_input_open(path, &input);
  if (!error)
    error = xg_error_wrap(read_map(symbols, saved, object, input), "%s", input->name);
  xg_input_close(input);
  return error;
}

xg_error *xg_symbols_load(const char *const *maps, xg_notes *notes, xg_symbols **out) {
  (void)notes;
  xg_symbols *symbols = xg_symbols_create(), *saved = xg_symbols_create();
  xg_error *error = NULL;
  for (; *maps && !error; maps++)
    error = add_map(symbols, saved, *maps);
  xg_symbols_take_missing(symbols, saved);
  xg_symbols_unref(saved);
  if (error)
    xg_symbols_unref(symbols);
  else
    *out = symbols;
  return error;
}

xg_map_function *xg_symbols_find(const xg_symbols *symbols, uint32_t id, xg_map **map) {
  *map = symbols->places.inlined;
  if (*map && xg_map_find(*map, id))
    return xg_map_find(*map, id);
  *map = symbols->objects[id >> XG_OBJECT_SHIFT];
  if (*map)
    return xg_map_find(*map, id & ((1U << XG_OBJECT_SHIFT) - 1));
  /* A YAML map can list the ids of all objects. */
  *map = symbols->objects[0];
  return *map ? xg_map_find(*map, id) : NULL;
}

static const char *look_up(xg_symbols *symbols, uint32_t id,
                           const char *(*spell)(xg_map *, xg_map_function *)) {
  if (!symbols)
    return NULL;
  g_mutex_lock(&symbols->lock);
  xg_map *map;
  xg_map_function *function = xg_symbols_find(symbols, id, &map);
  const char *name = function ? spell(map, function) : NULL;
  g_mutex_unlock(&symbols->lock);
  return name;
}

const xg_source_frame *xg_symbols_frames(xg_symbols *symbols, uint32_t id, int32_t offset,
                                         size_t *count) {
  g_mutex_lock(&symbols->lock);
  xg_map *map;
  const xg_map_function *function = xg_symbols_find(symbols, id, &map);
  const xg_code_line *line = xg_places_find(&symbols->places, id, offset, map, function);
  g_mutex_unlock(&symbols->lock);
  *count = line ? line->count : 0;
  return line ? line->frames : NULL;
}

const char *xg_symbols_name(xg_symbols *symbols, uint32_t id) {
  return look_up(symbols, id, xg_map_name);
}

const char *xg_symbols_symbol(xg_symbols *symbols, uint32_t id) {
  return look_up(symbols, id, xg_map_symbol);
}

static bool same_function(xg_map *a, xg_map_function *in_a, xg_map *b, xg_map_function *in_b) {
  const char *symbol_a = xg_map_symbol(a, in_a), *symbol_b = xg_map_symbol(b, in_b);
  if (!symbol_a || !symbol_b)
    return in_a->address == in_b->address;
  return strcmp(symbol_a, symbol_b) == 0 || strcmp(xg_map_name(a, in_a), xg_map_name(b, in_b)) == 0;
}

bool xg_maps_equal(xg_map *a, xg_map *b) {
  if (!a || !b)
    return a == b;
  bool same = a->function_count == b->function_count;
  for (size_t i = 0; same && i < a->function_count; i++) {
    xg_map_function *other = xg_map_find(b, a->functions[i].id);
    same = other && same_function(a, &a->functions[i], b, other);
  }
  return same;
}

/* Two builds can have the same functions in the same order, and yet other tail calls. */
static bool same_jumps(xg_map *a, xg_map *b) {
  xg_map_find_jumps(a);
  xg_map_find_jumps(b);
  for (size_t i = 0; a->knows_jumps && b->knows_jumps && i < a->function_count; i++) {
    const GArray *ours = a->functions[i].jumps, *theirs = xg_map_find(b, a->functions[i].id)->jumps;
    if ((ours ? ours->len : 0) != (theirs ? theirs->len : 0))
      return false;
    for (guint j = 0; ours && j < ours->len; j++)
      if (g_array_index(ours, xg_reference, j).id != g_array_index(theirs, xg_reference, j).id)
        return false;
  }
  return a->knows_jumps == b->knows_jumps;
}

bool xg_symbols_equal(const xg_symbols *a, const xg_symbols *b) {
  if (a == b || !a || !b)
    return a == b;
  for (size_t i = 0; i < XG_OBJECTS; i++)
    if (!xg_maps_equal(a->objects[i], b->objects[i]) ||
        (a->objects[i] && !same_jumps(a->objects[i], b->objects[i])))
      return false;
  return true;
}

static void adopt_lines(xg_map *map, xg_map_function *ours, const xg_map_function *theirs) {
  if (theirs->location.file && !ours->location.file)
    ours->location = xg_keep_location(map->strings, theirs->location);
  const GArray *calls = ours->calls ? NULL : theirs->calls;
  for (guint i = 0; calls && i < calls->len; i++) {
    xg_reference call = g_array_index(calls, xg_reference, i);
    call.symbol = call.symbol ? g_string_chunk_insert_const(map->strings, call.symbol) : NULL;
    xg_add_reference(&ours->calls, call);
  }
}

void xg_symbols_adopt_lines(xg_symbols *symbols, const xg_symbols *equal) {
  xg_places_adopt(&symbols->places, &equal->places);
  for (size_t i = 0; i < XG_OBJECTS; i++) {
    xg_map *map = symbols->objects[i];
    for (size_t j = 0; map && !map->binary && j < map->function_count; j++)
      adopt_lines(map, &map->functions[j], xg_map_find(equal->objects[i], map->functions[j].id));
  }
}

const xg_recording *xg_symbols_recording(const xg_symbols *symbols) {
  return &symbols->recording;
}

bool xg_symbols_has_program(const xg_symbols *symbols) {
  return symbols->objects[0] != NULL;
}
