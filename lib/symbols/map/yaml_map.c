/* What `extract` writes: a list with one mapping for each sled. */
#include "symbols/map/map.h"

#include "syntax/yaml.h"
#include "syntax/yaml_events.h"

typedef struct {
  xg_map *map;
  xg_yaml yaml;
  GString *name; /* of the sled that is being read */
} yaml_reading;

typedef enum { ID, ADDRESS, FUNCTION, KIND, ALWAYS_INSTRUMENT, NAME, VERSION, OTHER_KEY } sled_key;

static const char *const key_names[OTHER_KEY] = {
    "id", "address", "function", "kind", "always-instrument", "function-name", "version"};

static bool store_value(yaml_reading *reading, sled_key key, xg_sled *sled) {
  const char *text = xg_yaml_text(&reading->yaml);
  uint64_t number = 0;
  bool valid = true;
  switch (key) {
  case ID:
    valid = xg_yaml_number(&reading->yaml, UINT32_MAX, &number);
    sled->id = (uint32_t)number;
    break;
  case ADDRESS:
    return xg_yaml_number(&reading->yaml, UINT64_MAX, &sled->address);
  case FUNCTION:
    return xg_yaml_number(&reading->yaml, UINT64_MAX, &sled->function);
  case KIND:
    sled->kind = (uint8_t)xg_yaml_word(&reading->yaml, xg_sled_kind_names, XG_SLED_KINDS);
    return sled->kind < XG_SLED_KINDS;
  case ALWAYS_INSTRUMENT:
    sled->always_instrument = g_ascii_strcasecmp(text, "true") == 0;
    break;
  case NAME:
    g_string_assign(reading->name, xg_stands_for_no_name(text) ? "" : text);
    break;
  case VERSION:
    valid = xg_yaml_number(&reading->yaml, UINT8_MAX, &number);
    sled->version = (uint8_t)number;
    break;
  case OTHER_KEY:
    break;
  }
  return valid;
}

static xg_error *read_field(yaml_reading *reading, xg_sled *sled) {
  xg_error *error = xg_yaml_require(&reading->yaml, YAML_SCALAR_EVENT);
  if (error)
    return error;
  sled_key key = xg_yaml_word(&reading->yaml, key_names, OTHER_KEY);
  error = xg_yaml_expect(&reading->yaml, YAML_SCALAR_EVENT);
  if (!error && !store_value(reading, key, sled))
    error = xg_fail("'%.40s' is not a sled's %s; extract the map again",
                    xg_yaml_text(&reading->yaml), key_names[key]);
  return error;
}

static xg_error *read_sled(yaml_reading *reading) {
  xg_sled sled = {0};
  g_string_truncate(reading->name, 0);
  xg_error *error = xg_yaml_require(&reading->yaml, YAML_MAPPING_START_EVENT);
  while (!error && !(error = xg_yaml_next(&reading->yaml)) &&
         reading->yaml.event.type != YAML_MAPPING_END_EVENT)
    error = read_field(reading, &sled);
  if (error)
    return error;
  if (!sled.id)
    return xg_fail("a sled has no id; extract the map again");
  xg_map_function *function;
  error = xg_map_add_sled(reading->map, sled, &function);
  if (error || function->symbol || !reading->name->len)
    return error;
  return xg_map_keep_text(reading->map, reading->name->str, reading->name->len, &function->symbol);
}

static xg_error *read_document(yaml_reading *reading) {
  xg_error *error = xg_yaml_expect(&reading->yaml, YAML_SEQUENCE_START_EVENT);
  while (!error && !(error = xg_yaml_next(&reading->yaml)) &&
         reading->yaml.event.type != YAML_SEQUENCE_END_EVENT)
    error = read_sled(reading);
  if (!error)
    error = xg_yaml_expect(&reading->yaml, YAML_DOCUMENT_END_EVENT);
  if (!error)
    error = xg_yaml_next(&reading->yaml);
  if (!error && reading->yaml.event.type != YAML_STREAM_END_EVENT)
    error = xg_fail("a second map begins; give each its own file, as in -m a.yaml -m 1=b.yaml");
  return error;
}

xg_error *xg_map_read_yaml(xg_map *map, const xg_input *input) {
  yaml_reading reading = {.map = map, .name = g_string_new(NULL)};
  xg_error *error =
      xg_yaml_open(&reading.yaml, input,
                   "this is not an instrumentation map, which is a list of sleds such "
                   "as { id: 1, function-name: main }; " XG_NAME_THE_PROGRAM);
  error = xg_yaml_locate(&reading.yaml, error ? error : read_document(&reading));
  xg_yaml_close(&reading.yaml);
  g_string_free(reading.name, TRUE);
  return error;
}
