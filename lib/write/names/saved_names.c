#include "write/names/saved_names.h"

#include "syntax/json.h"

static void write_references(xg_json *json, const char *key, const GArray *references) {
  if (!references)
    return;
  xg_json_open_array(json, key);
  for (guint i = 0; i < references->len; i++) {
    const xg_reference *reference = &g_array_index(references, xg_reference, i);
    xg_json_open_object(json, NULL);
    if (reference->id)
      xg_json_unsigned(json, "id", reference->id);
    if (reference->symbol)
      xg_json_string(json, "symbol", reference->symbol);
    if (reference->line)
      xg_json_unsigned(json, "line", reference->line);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static void write_function(xg_json *json, xg_map *map, xg_map_function *function, bool called) {
  const char *symbol = xg_map_symbol(map, function);
  xg_location location = called ? xg_map_location(map, function) : (xg_location){0};
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "id", function->id);
  if (symbol)
    xg_json_string(json, "symbol", symbol);
  else
    xg_json_unsigned(json, "address", function->address);
  if (location.file) {
    xg_json_string(json, "file", location.file);
    xg_json_unsigned(json, "line", location.line);
  }
  if (location.last_line)
    xg_json_unsigned(json, "last_line", location.last_line);
  if (location.md5)
    xg_json_string(json, "md5", location.md5);
  if (function->module)
    xg_json_string(json, "module", function->module);
  if (function->library)
    xg_json_bool(json, "library", true);
  if (called && xg_map_is_poll(map, function))
    xg_json_bool(json, "poll", true);
  if (function->folded)
    xg_json_bool(json, "folded", true);
  write_references(json, "jumps", function->jumps);
  write_references(json, "calls", called ? xg_map_calls(map, function) : NULL);
  xg_json_close_object(json);
}

static void write_object(xg_json *json, uint32_t number, xg_map *map, const xg_index *called) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "number", number);
  xg_json_string(json, "module", map->module);
  if (map->package)
    xg_json_string(json, "package", map->package);
  xg_map_find_jumps(map);
  xg_json_bool(json, "knows_jumps", map->knows_jumps);
  xg_json_open_array(json, "functions");
  for (size_t i = 0; i < map->function_count; i++) {
    uint32_t id = number << XG_OBJECT_SHIFT | map->functions[i].id;
    write_function(json, map, &map->functions[i], xg_index_find(called, id));
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
}

static void write_places(xg_json *json, const xg_places *places) {
  if (!places->lines)
    return;
  const xg_map *inlined = places->inlined;
  xg_json_open_array(json, "inlined");
  for (size_t i = 0; inlined && i < inlined->function_count; i++) {
    xg_json_open_object(json, NULL);
    xg_json_string(json, "symbol", inlined->functions[i].symbol);
    if (inlined->functions[i].location.file)
      xg_json_string(json, "file", inlined->functions[i].location.file);
    xg_json_unsigned(json, "line", inlined->functions[i].location.line);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
  xg_json_open_array(json, "places");
  GList *all = xg_places_sorted(places);
  for (const GList *each = all; each; each = each->next) {
    const xg_code_line *line = each->data;
    if (line->count == 1 && !line->frames->line)
      continue;
    xg_json_open_array(json, NULL);
    xg_json_signed(json, NULL, (int32_t)(uint32_t)line->key);
    for (size_t i = 0; i < line->count; i++) {
      const uint32_t id = line->frames[i].id;
      xg_json_unsigned(json, NULL,
                       i && inlined ? (size_t)(xg_map_find(inlined, id) - inlined->functions) : id);
      xg_json_unsigned(json, NULL, line->frames[i].line);
    }
    xg_json_close_array(json);
  }
  g_list_free(all);
  xg_json_close_array(json);
}

void xg_write_saved_names(xg_symbols *symbols, const xg_index *called, const xg_saved_trace *trace,
                          FILE *out) {
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", XG_NAMES_FORMAT);
  xg_json_unsigned(json, "version", XG_NAMES_VERSION);
  xg_json_unsigned(json, "trace_bytes", trace->fingerprint.bytes);
  xg_json_string(json, "trace_sha256", trace->fingerprint.sha256);
  if (trace->failed)
    xg_json_bool(json, "failed", true);
  if (trace->unnamed)
    xg_json_bool(json, "unnamed", true);
  if (xg_recording_tells(&symbols->recording))
    xg_recording_write(&symbols->recording, "recording", json);
  xg_json_open_array(json, "objects");
  for (uint32_t number = 0; number < XG_OBJECTS; number++)
    if (symbols->objects[number])
      write_object(json, number, symbols->objects[number], called);
  xg_json_close_array(json);
  write_places(json, &symbols->places);
  xg_json_close_object(json);
  xg_json_end(json);
}
