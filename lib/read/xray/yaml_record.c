#include "read/xray/yaml_record.h"

#include "support/limits.h"
#include "syntax/yaml.h"

#include <string.h>

typedef enum {
  TYPE,
  ID,
  CPU,
  THREAD,
  PROCESS,
  TIME,
  KIND,
  FUNCTION,
  DATA,
  ARGS,
  KEY_COUNT
} record_key;

static const char *const keys[KEY_COUNT] = {"type", "func-id", "cpu",      "thread", "process",
                                            "tsc",  "kind",    "function", "data",   "args"};
static const uint64_t largest[KIND] = {UINT16_MAX, UINT32_MAX, UINT16_MAX,
                                       UINT32_MAX, UINT32_MAX, UINT64_MAX};
static const char *const kinds[] = {
    [XG_ENTER] = "function-enter",         [XG_EXIT] = "function-exit",
    [XG_TAIL_EXIT] = "function-tail-exit", [XG_ENTER_WITH_ARGUMENT] = "function-enter-arg",
    [XG_ARGUMENT] = "function-enter-arg",  [XG_CUSTOM_EVENT] = "custom-event",
    [XG_TYPED_EVENT] = "typed-event"};

typedef struct {
  unsigned seen; /* a bit for each key */
  uint64_t numbers[KIND + 1];
  char *name;
  GBytes *data;
  GArray *arguments;
} yaml_record;

static xg_error *fail_value(const xg_yaml *yaml, record_key key) {
  return xg_fail("'%.40s' is not a valid %s", xg_yaml_text(yaml), keys[key]);
}

static xg_error *read_arguments(xg_yaml *yaml, yaml_record *record) {
  record->arguments = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  xg_error *error = xg_yaml_expect(yaml, YAML_SEQUENCE_START_EVENT);
  while (!error && !(error = xg_yaml_next(yaml)) && yaml->event.type != YAML_SEQUENCE_END_EVENT) {
    uint64_t value = 0;
    error = xg_yaml_require(yaml, YAML_SCALAR_EVENT);
    if (!error && !xg_yaml_number(yaml, UINT64_MAX, &value))
      error = fail_value(yaml, ARGS);
    g_array_append_val(record->arguments, value);
  }
  return error;
}

/* XRay's ids are signed, so those of shared objects from 128 up are written below zero. */
static bool read_id(const xg_yaml *yaml, uint64_t *id) {
  gint64 negative = 0;
  if (*xg_yaml_text(yaml) != '-')
    return xg_yaml_number(yaml, UINT32_MAX, id);
  bool valid = g_ascii_string_to_signed(xg_yaml_text(yaml), 10, INT32_MIN, 0, &negative, NULL);
  *id = (uint32_t)negative;
  return valid;
}

static xg_error *store_scalar(const xg_yaml *yaml, record_key key, yaml_record *record) {
  const char *text = xg_yaml_text(yaml);
  size_t size = yaml->event.data.scalar.length;
  uint64_t id;
  switch (key) {
  case DATA:
    record->data = g_bytes_new(text, size);
    return NULL;
  case FUNCTION:
    if (size > XG_MAX_NAME_BYTES)
      return xg_fail("a name is longer than %d bytes, which is the limit", XG_MAX_NAME_BYTES);
    /* Without names it is the id again. */
    if (read_id(yaml, &id))
      record->numbers[ID] = record->seen & 1u << ID ? record->numbers[ID] : id;
    else if (*text && !xg_stands_for_no_name(text))
      record->name = g_strdup(text);
    return NULL;
  case KIND:
    record->numbers[KIND] = xg_yaml_word(yaml, kinds, G_N_ELEMENTS(kinds));
    return record->numbers[KIND] < G_N_ELEMENTS(kinds) ? NULL : fail_value(yaml, key);
  case ID:
    return read_id(yaml, &record->numbers[ID]) ? NULL : fail_value(yaml, key);
  default:
    return xg_yaml_number(yaml, largest[key], &record->numbers[key]) ? NULL : fail_value(yaml, key);
  }
}

static xg_error *read_field(xg_yaml *yaml, yaml_record *record) {
  xg_error *error = xg_yaml_require(yaml, YAML_SCALAR_EVENT);
  if (error)
    return error;
  record_key key = xg_yaml_word(yaml, keys, KEY_COUNT);
  if (key == KEY_COUNT || (record->seen & 1u << key))
    return xg_fail("a record has the %s key '%.40s'", key == KEY_COUNT ? "unknown" : "repeated",
                   xg_yaml_text(yaml));
  record->seen |= 1u << key;
  if (key == ARGS)
    return read_arguments(yaml, record);
  error = xg_yaml_expect(yaml, YAML_SCALAR_EVENT);
  return error ? error : store_scalar(yaml, key, record);
}

static xg_error *add_events(yaml_record *record, xg_piece *piece, GHashTable *names) {
  const uint64_t *numbers = record->numbers;
  if (!(record->seen & 1u << KIND) || !(record->seen & 1u << TIME))
    return xg_fail("a record lacks its kind or its tsc");
  xg_event event = {
      .kind = (uint8_t)numbers[KIND], .id = (uint32_t)numbers[ID], .time = numbers[TIME]};
  if (event.kind > XG_ARGUMENT) {
    gsize size = 0;
    const void *data = record->data ? g_bytes_get_data(record->data, &size) : NULL;
    event.id = xg_piece_add_payload(piece, data, size);
    event.payload_type = event.kind == XG_TYPED_EVENT ? (uint16_t)numbers[TYPE] : 0;
  } else if (!event.id) {
    return xg_fail("a record has no func-id, or 0");
  } else if (record->name && !g_hash_table_contains(names, GUINT_TO_POINTER(event.id))) {
    g_hash_table_insert(names, GUINT_TO_POINTER(event.id), g_steal_pointer(&record->name));
  }

  uint32_t process = (uint32_t)numbers[PROCESS], thread = (uint32_t)numbers[THREAD];
  xg_error *error = xg_piece_add(piece, process, thread, (uint16_t)numbers[CPU], event);
  guint arguments = record->arguments && event.kind < XG_ARGUMENT ? record->arguments->len : 0;
  for (guint i = 0; i < arguments && !error; i++)
    error = xg_piece_add(piece, process, thread, (uint16_t)numbers[CPU],
                         (xg_event){.kind = XG_ARGUMENT,
                                    .id = event.id,
                                    .time = g_array_index(record->arguments, uint64_t, i)});
  return error;
}

xg_error *xg_yaml_record_read(xg_yaml *yaml, xg_piece *piece, GHashTable *names) {
  yaml_record record = {0};
  xg_error *error = xg_yaml_require(yaml, YAML_MAPPING_START_EVENT);
  while (!error && !(error = xg_yaml_next(yaml)) && yaml->event.type != YAML_MAPPING_END_EVENT)
    error = read_field(yaml, &record);
  if (!error)
    error = add_events(&record, piece, names);
  g_free(record.name);
  g_bytes_unref(record.data);
  if (record.arguments)
    g_array_unref(record.arguments);
  return error;
}
