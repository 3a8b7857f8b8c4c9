#include "symbols/places.h"

#include "support/containers/array.h"
#include "symbols/binary/binary.h"

#include <string.h>

static bool is_same(const xg_map_function *known, const char *symbol, xg_location location) {
  return g_str_equal(known->symbol, symbol) && known->location.line == location.line &&
         g_strcmp0(known->location.file, location.file) == 0;
}

uint32_t xg_places_add_inlined(xg_places *places, const char *symbol, xg_location location) {
  xg_map *map = places->inlined = places->inlined ? places->inlined : xg_map_create("");
  uint32_t id = (uint32_t)xg_hash(xg_pair(g_str_hash(symbol), location.line)) | XG_INLINED_ID;
  for (const xg_map_function *known; (known = xg_map_find(map, id)); id = (id + 1) | XG_INLINED_ID)
    if (is_same(known, symbol, location))
      return id;
  xg_map_function *function = NULL;
  xg_error_free(xg_map_add_function(map, id, &function));
  if (!function)
    return 0;
  function->symbol = g_string_chunk_insert(map->strings, symbol);
  function->location = xg_keep_location(map->strings, location);
  char *name = g_strconcat(xg_map_name(map, function), XG_INLINED_SUFFIX, NULL);
  function->name = g_string_chunk_insert(map->strings, name);
  g_free(name);
  return id;
}

static const xg_code_line *find(const xg_places *places, uint32_t id, int32_t offset) {
  const guint64 key = xg_pair(id, (uint32_t)offset);
  return places->lines ? g_hash_table_lookup(places->lines, &key) : NULL;
}

static guint hash_key(const void *key) {
  return (guint)xg_hash(*(const guint64 *)key);
}

void xg_places_add(xg_places *places, int32_t offset, const xg_source_frame *frames, size_t count) {
  if (find(places, frames->id, offset))
    return;
  if (!places->lines)
    places->lines = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
  xg_code_line *line = g_malloc(sizeof *line + count * sizeof *frames);
  line->key = xg_pair(frames->id, (uint32_t)offset);
  line->count = count;
  memcpy(line->frames, frames, count * sizeof *frames);
  g_hash_table_add(places->lines, line);
}

typedef struct {
  xg_places *places;
  xg_source_frame frames[XG_MOST_INLINED + 1];
  size_t count;
} lookup;

static void take_frame(void *context, const char *symbol, const char *file, uint32_t first_line,
                       uint32_t line) {
  lookup *job = context;
  if (!symbol) {
    job->frames->line = line;
    return;
  }
  const uint32_t id = job->count < G_N_ELEMENTS(job->frames)
                          ? xg_places_add_inlined(job->places, symbol,
                                                  (xg_location){.file = file, .line = first_line})
                          : 0;
  if (id)
    job->frames[job->count++] = (xg_source_frame){id, line};
}

const xg_code_line *xg_places_find(xg_places *places, uint32_t id, int32_t offset, xg_map *map,
                                   const xg_map_function *function) {
  if (!find(places, id, offset) && map && function && map->binary && !function->library) {
    lookup job = {places, {{id, 0}}, 1};
    xg_binary_frames(map->binary, function->address, function->address + (uint64_t)(int64_t)offset,
                     take_frame, &job);
    xg_places_add(places, offset, job.frames, job.count);
  }
  return find(places, id, offset);
}

static int compare_keys(const void *left, const void *right) {
  return XG_COMPARE(*(const guint64 *)left, *(const guint64 *)right);
}

GList *xg_places_sorted(const xg_places *places) {
  return places->lines ? g_list_sort(g_hash_table_get_keys(places->lines), compare_keys) : NULL;
}

void xg_places_adopt(xg_places *places, const xg_places *other) {
  GList *all = xg_places_sorted(other);
  for (const GList *each = all; each; each = each->next) {
    const xg_code_line *line = each->data;
    lookup job = {places, {line->frames[0]}, 1};
    for (size_t i = 1; i < line->count; i++) {
      const xg_map_function *inlined = xg_map_find(other->inlined, line->frames[i].id);
      take_frame(&job, inlined->symbol, inlined->location.file, inlined->location.line,
                 line->frames[i].line);
    }
    xg_places_add(places, (int32_t)(uint32_t)line->key, job.frames, job.count);
  }
  g_list_free(all);
}

void xg_places_clear(xg_places *places) {
  g_clear_pointer(&places->lines, g_hash_table_unref);
  g_clear_pointer(&places->inlined, xg_map_free);
}
