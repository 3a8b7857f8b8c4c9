#include "symbols/saved_names.h"

#include "symbols/saved_places.h"

#include <string.h>

/* How deep the members of each kind of JSON object lie. */
enum { IN_FILE = 1, IN_OBJECT = 3, IN_FUNCTION = 5, IN_REFERENCE = 7 };

typedef struct {
  const char *path;
  xg_symbols *symbols;
  xg_saved_trace *trace;
  uint32_t version, number;
  bool in_objects, in_functions, in_recording;
  xg_recording_parser recording;
  xg_places_reader *places;
  GArray **references; /* the list that is being read, or NULL */
  xg_reference reference;
  xg_map *map;              /* of the object that is being read */
  xg_map_function function; /* likewise */
} names_reading;

void xg_fingerprint_trace(const xg_input *input, uint32_t bytes, xg_fingerprint *fingerprint) {
  fingerprint->bytes = (uint32_t)MIN(bytes, input->head_size);
  char *digest =
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)input->head, fingerprint->bytes);
  g_strlcpy(fingerprint->sha256, digest, sizeof fingerprint->sha256);
  g_free(digest);
}

bool xg_is_saved_names(const xg_input *input) {
  return input->head[strspn(input->head, " \t\r\n")] == '{' &&
         strstr(input->head, "\"" XG_NAMES_FORMAT "\"");
}

static bool is(const xg_json_token *token, const char *key) {
  return strcmp(token->key, key) == 0;
}

static xg_error *read_number(const xg_json_token *token, uint64_t max, uint64_t *number) {
  if (g_ascii_string_to_unsigned(token->text, 10, 0, max, number, NULL))
    return NULL;
  return xg_fail("'%.40s' is not a valid %s, so the file is damaged", token->text, token->key);
}

static xg_error *read_small_number(const xg_json_token *token, uint32_t max, uint32_t *number) {
  uint64_t wide = 0;
  xg_error *error = read_number(token, max, &wide);
  *number = (uint32_t)wide;
  return error;
}

static xg_error *read_text(xg_map *map, const xg_json_token *token, const char **text) {
  return *token->text ? xg_map_keep_text(map, token->text, strlen(token->text), text) : NULL;
}

static xg_error *read_version(names_reading *reading, const xg_json_token *token) {
  xg_error *error = read_small_number(token, UINT32_MAX, &reading->version);
  if (!error && reading->version > XG_NAMES_VERSION)
    error = xg_fail("these names are in format version %u, which needs a newer xgraph",
                    reading->version);
  return error;
}

static xg_error *visit_file_member(names_reading *reading, const xg_json_token *token) {
  reading->in_objects = token->kind == XG_JSON_ARRAY && is(token, "objects");
  if (is(token, "version"))
    return read_version(reading, token);
  if (is(token, "trace_bytes"))
    return read_small_number(token, UINT32_MAX, &reading->trace->fingerprint.bytes);
  if (is(token, "trace_sha256"))
    g_strlcpy(reading->trace->fingerprint.sha256, token->text,
              sizeof reading->trace->fingerprint.sha256);
  reading->in_recording = token->kind == XG_JSON_OBJECT && is(token, "recording");
  reading->trace->failed |= token->kind == XG_JSON_TRUE && is(token, "failed");
  reading->trace->unnamed |= token->kind == XG_JSON_TRUE && is(token, "unnamed");
  return NULL;
}

static xg_error *visit_object(names_reading *reading, const xg_json_token *token) {
  if (token->kind == XG_JSON_OBJECT) {
    reading->map = xg_map_create(reading->path);
    reading->number = 0;
    return NULL;
  }
  if (!reading->map || reading->symbols->objects[reading->number])
    return xg_fail("each object needs a number of its own, so the file is damaged");
  reading->symbols->objects[reading->number] = g_steal_pointer(&reading->map);
  return NULL;
}

static xg_error *visit_object_member(names_reading *reading, const xg_json_token *token) {
  reading->in_functions = token->kind == XG_JSON_ARRAY && is(token, "functions");
  reading->map->knows_jumps |= token->kind == XG_JSON_TRUE && is(token, "knows_jumps");
  if (is(token, "number"))
    return read_small_number(token, XG_OBJECTS - 1, &reading->number);
  if (is(token, "package"))
    return read_text(reading->map, token, &reading->map->package);
  return is(token, "module") ? read_text(reading->map, token, &reading->map->module) : NULL;
}

static void forget_references(xg_map_function *function) {
  g_clear_pointer(&function->jumps, g_array_unref);
  g_clear_pointer(&function->calls, g_array_unref);
}

static xg_error *visit_reference(names_reading *reading, const xg_json_token *token) {
  xg_reference *reference = &reading->reference;
  if (token->depth < IN_REFERENCE) {
    if (token->kind == XG_JSON_END)
      xg_add_reference(reading->references, *reference);
    *reference = (xg_reference){0};
    return NULL;
  }
  if (is(token, "symbol"))
    return read_text(reading->map, token, &reference->symbol);
  uint32_t *number = is(token, "id") ? &reference->id : is(token, "line") ? &reference->line : NULL;
  return number ? read_small_number(token, UINT32_MAX, number) : NULL;
}

static xg_error *visit_function(names_reading *reading, const xg_json_token *token) {
  if (token->kind == XG_JSON_OBJECT)
    return NULL;
  if (!reading->function.id)
    return xg_fail("a function has no id, so the file is damaged");
  xg_map_function *function;
  xg_error *error = xg_map_add_function(reading->map, reading->function.id, &function);
  if (error)
    return error;
  forget_references(function);
  *function = reading->function;
  reading->function = (xg_map_function){0};
  return NULL;
}

static xg_error *visit_function_member(names_reading *reading, const xg_json_token *token) {
  xg_map_function *function = &reading->function;
  reading->references = token->kind != XG_JSON_ARRAY ? NULL
                        : is(token, "jumps")         ? &function->jumps
                        : is(token, "calls")         ? &function->calls
                                                     : NULL;
  if (is(token, "id"))
    return read_small_number(token, UINT32_MAX, &function->id);
  if (is(token, "symbol"))
    return read_text(reading->map, token, &function->symbol);
  if (is(token, "file"))
    return read_text(reading->map, token, &function->location.file);
  if (is(token, "line"))
    return read_small_number(token, UINT32_MAX, &function->location.line);
  if (is(token, "last_line"))
    return read_small_number(token, UINT32_MAX, &function->location.last_line);
  if (is(token, "md5"))
    return read_text(reading->map, token, &function->location.md5);
  if (is(token, "module"))
    return read_text(reading->map, token, &function->module);
  if (is(token, "library"))
    function->library = token->kind == XG_JSON_TRUE;
  if (is(token, "poll"))
    function->polls = token->kind == XG_JSON_TRUE;
  if (is(token, "folded"))
    function->folded = token->kind == XG_JSON_TRUE;
  return is(token, "address") ? read_number(token, UINT64_MAX, &function->address) : NULL;
}

static xg_error *visit(void *context, const xg_json_token *token) {
  names_reading *reading = context;
  xg_error *error = xg_places_reader_take(reading->places, token);
  if (error)
    return error;
  if (reading->in_recording && token->depth > IN_FILE)
    return xg_recording_take(&reading->recording, token);
  switch (token->depth) {
  case IN_REFERENCE - 1:
  case IN_REFERENCE:
    return reading->references ? visit_reference(reading, token) : NULL;
  case IN_FILE:
    return visit_file_member(reading, token);
  case IN_OBJECT - 1:
    return reading->in_objects ? visit_object(reading, token) : NULL;
  case IN_OBJECT:
    return reading->map ? visit_object_member(reading, token) : NULL;
  case IN_FUNCTION - 1:
    return reading->in_functions ? visit_function(reading, token) : NULL;
  case IN_FUNCTION:
    return reading->in_functions ? visit_function_member(reading, token) : NULL;
  default:
    return NULL;
  }
}

xg_error *xg_read_saved_names(xg_input *input, xg_symbols *symbols, xg_saved_trace *trace) {
  *trace = (xg_saved_trace){0};
  names_reading reading = {.path = input->name,
                           .symbols = symbols,
                           .trace = trace,
                           .places = xg_places_reader_create(),
                           .recording = {&symbols->recording, IN_FILE + 1, NULL, false}};
  xg_error *error = xg_json_visit(input, &(xg_json_visitor){.visit = visit, .context = &reading});
  xg_error *of_places = xg_places_reader_finish(reading.places, &symbols->places);
  if (!error)
    error = g_steal_pointer(&of_places);
  xg_error_free(of_places);
  xg_map_free(reading.map);
  forget_references(&reading.function);
  if (!error && (!reading.version || !symbols->objects[0]))
    error = xg_fail("this is not a complete file of names; record again, or give -m the program");
  return error;
}

xg_error *xg_read_names_of(const char *trace_path, const char *path, xg_symbols *symbols,
                           xg_saved_trace *trace) {
  xg_input *input = NULL;
  xg_fingerprint actual;
  xg_error *error = xg_input_open(path, &input);
  if (!error)
    error = xg_error_wrap(xg_read_saved_names(input, symbols, trace), "%s", path);
  g_clear_pointer(&input, xg_input_close);
  if (!error && !(error = xg_input_open(trace_path, &input)))
    xg_fingerprint_trace(input, trace->fingerprint.bytes, &actual);
  if (!error && (!actual.bytes || strcmp(trace->fingerprint.sha256, actual.sha256) != 0))
    error =
        xg_fail("%s was saved for another trace; if both are of one build, add -m %s", path, path);
  symbols->recorded = !error;
  xg_input_close(input);
  return error;
}
