/* What `extract` writes: a list with one mapping for each sled. */
#include "symbols/map.h"

#include <string.h>
#include <yaml.h>

typedef struct {
  xg_map *map;
  yaml_parser_t parser;
  yaml_event_t event;
  GString *name; /* of the sled that is being read */
} yaml_reading;

typedef enum { ID, ADDRESS, FUNCTION, KIND, ALWAYS_INSTRUMENT, NAME, VERSION, OTHER_KEY } sled_key;

static const char *const key_names[OTHER_KEY] = {
    "id", "address", "function", "kind", "always-instrument", "function-name", "version"};

static xg_error *advance(yaml_reading *reading) {
  yaml_event_delete(&reading->event);
  if (yaml_parser_parse(&reading->parser, &reading->event))
    return NULL;
  const char *problem = reading->parser.problem;
  reading->event.start_mark = reading->parser.problem_mark;
  return problem ? xg_fail("not valid YAML: %s", problem) : xg_fail_memory();
}

static xg_error *require(const yaml_reading *reading, yaml_event_type_t type) {
  return reading->event.type == type
             ? NULL
             : xg_fail("this is not an instrumentation map, which is a list of sleds such as "
                       "{ id: 1, function-name: main }; name the instrumented program, or what "
                       "`xgraph extract --symbolize` wrote for it");
}

static xg_error *expect(yaml_reading *reading, yaml_event_type_t type) {
  xg_error *error = advance(reading);
  return error ? error : require(reading, type);
}

static const char *scalar(const yaml_reading *reading) {
  return (const char *)reading->event.data.scalar.value;
}

static unsigned position_in(const char *const *words, unsigned count, const char *word) {
  unsigned position = 0;
  while (position < count && g_ascii_strcasecmp(words[position], word) != 0)
    position++;
  return position;
}

static bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number) {
  bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
  return g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, min, max,
                                    number, NULL);
}

static bool store_value(yaml_reading *reading, sled_key key, xg_sled *sled) {
  const char *text = scalar(reading);
  uint64_t number = 0;
  bool valid = true;
  switch (key) {
  case ID:
    valid = parse_number(text, 1, UINT32_MAX, &number);
    sled->id = (uint32_t)number;
    break;
  case ADDRESS:
    return parse_number(text, 0, UINT64_MAX, &sled->address);
  case FUNCTION:
    return parse_number(text, 0, UINT64_MAX, &sled->function);
  case KIND:
    sled->kind = (uint8_t)position_in(xg_sled_kind_names, XG_SLED_KINDS, text);
    return sled->kind < XG_SLED_KINDS;
  case ALWAYS_INSTRUMENT:
    sled->always_instrument = g_ascii_strcasecmp(text, "true") == 0;
    break;
  case NAME:
    /* "@(24620)" stands for a name that the extraction did not find. */
    g_string_assign(reading->name, g_str_has_prefix(text, "@(") ? "" : text);
    break;
  case VERSION:
    valid = parse_number(text, 0, UINT8_MAX, &number);
    sled->version = (uint8_t)number;
    break;
  case OTHER_KEY:
    break;
  }
  return valid;
}

static xg_error *read_field(yaml_reading *reading, xg_sled *sled) {
  xg_error *error = require(reading, YAML_SCALAR_EVENT);
  if (error)
    return error;
  sled_key key = position_in(key_names, OTHER_KEY, scalar(reading));
  error = expect(reading, YAML_SCALAR_EVENT);
  if (!error && !store_value(reading, key, sled))
    error = xg_fail("'%.40s' is not a sled's %s; extract the map again", scalar(reading),
                    key_names[key]);
  return error;
}

static xg_error *read_sled(yaml_reading *reading) {
  xg_sled sled = {0};
  g_string_truncate(reading->name, 0);
  xg_error *error = require(reading, YAML_MAPPING_START_EVENT);
  while (!error && !(error = advance(reading)) && reading->event.type != YAML_MAPPING_END_EVENT)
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
  xg_error *error = expect(reading, YAML_STREAM_START_EVENT);
  if (!error)
    error = expect(reading, YAML_DOCUMENT_START_EVENT);
  if (!error)
    error = expect(reading, YAML_SEQUENCE_START_EVENT);
  while (!error && !(error = advance(reading)) && reading->event.type != YAML_SEQUENCE_END_EVENT)
    error = read_sled(reading);
  if (!error)
    error = expect(reading, YAML_DOCUMENT_END_EVENT);
  if (!error)
    error = advance(reading);
  if (!error && reading->event.type != YAML_STREAM_END_EVENT)
    error = xg_fail("a second map begins; give each its own file, as in -m a.yaml -m 1=b.yaml");
  return error;
}

xg_error *xg_map_read_yaml(xg_map *map, xg_input *input) {
  char *text = NULL;
  xg_error *error = xg_input_read_text(input, &text);
  if (error)
    return error;
  yaml_reading reading = {.map = map, .name = g_string_new(NULL)};
  if (yaml_parser_initialize(&reading.parser)) {
    yaml_parser_set_input_string(&reading.parser, (const unsigned char *)text, strlen(text));
    error = read_document(&reading);
    error = xg_error_wrap(error, "line %zu", reading.event.start_mark.line + 1);
  } else {
    error = xg_fail_memory();
  }
  yaml_event_delete(&reading.event);
  yaml_parser_delete(&reading.parser);
  g_string_free(reading.name, TRUE);
  g_free(text);
  return error;
}
