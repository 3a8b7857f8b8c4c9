/* What `convert -f yaml` writes: a header, then a list of records. Every version reads alike.
 *
 * A record needs `kind`, `tsc`, and for a call `func-id`. Names in `function` are used unless
 * there is a map. An unknown key is an error, so that a mistyped one cannot become a wrong
 * number. A last line that was cut short is dropped, with a warning. */
#include "read/reader.h"
#include "read/xray/yaml_record.h"

#include <string.h>

typedef struct {
  xg_trace trace;
  const xg_input *input;
  xg_yaml yaml;
  GHashTable *names;
  bool ended;
} yaml_trace;

typedef enum { VERSION, TYPE, CONSTANT_TSC, NONSTOP_TSC, FREQUENCY, KEY_COUNT } header_key;

static const char *const header_keys[KEY_COUNT] = {"version", "type", "constant-tsc", "nonstop-tsc",
                                                   "cycle-frequency"};

static xg_error *read_header_field(xg_yaml *yaml, uint64_t *values) {
  static const uint64_t largest[KEY_COUNT] = {UINT16_MAX, XG_FDR_MODE, 1, 1, UINT64_MAX};
  xg_error *error = xg_yaml_require(yaml, YAML_SCALAR_EVENT);
  if (error)
    return error;
  header_key key = xg_yaml_word(yaml, header_keys, KEY_COUNT);
  if (key == KEY_COUNT)
    return xg_fail("the header has the unknown key '%.40s'", xg_yaml_text(yaml));
  error = xg_yaml_expect(yaml, YAML_SCALAR_EVENT);
  if (error)
    return error;
  values[key] = xg_yaml_word(yaml, (const char *[]){"false", "true"}, 2);
  bool is_switch = key == CONSTANT_TSC || key == NONSTOP_TSC;
  if (is_switch ? values[key] < 2 : xg_yaml_number(yaml, largest[key], &values[key]))
    return NULL;
  return xg_fail("'%.40s' is not a valid %s", xg_yaml_text(yaml), header_keys[key]);
}

static xg_error *expect_key(xg_yaml *yaml, const char *key) {
  xg_error *error = xg_yaml_next(yaml);
  if (!error && (yaml->event.type != YAML_SCALAR_EVENT || xg_yaml_word(yaml, &key, 1) != 0))
    error =
        xg_fail("expected '%s:' here; the trace is cut short, or not as `convert` writes it", key);
  return error;
}

static xg_error *read_header(yaml_trace *log) {
  xg_yaml *yaml = &log->yaml;
  uint64_t values[KEY_COUNT] = {0};
  xg_error *error = xg_yaml_expect(yaml, YAML_MAPPING_START_EVENT);
  if (!error)
    error = expect_key(yaml, "header");
  if (!error)
    error = xg_yaml_expect(yaml, YAML_MAPPING_START_EVENT);
  while (!error && !(error = xg_yaml_next(yaml)) && yaml->event.type != YAML_MAPPING_END_EVENT)
    error = read_header_field(yaml, values);
  log->trace.version = (uint16_t)values[VERSION];
  log->trace.mode = values[TYPE] ? XG_FDR_MODE : XG_BASIC_MODE;
  log->trace.constant_tsc = values[CONSTANT_TSC];
  log->trace.nonstop_tsc = values[NONSTOP_TSC];
  log->trace.ticks_per_second = values[FREQUENCY];
  return error;
}

static xg_error *read_ending(yaml_trace *log) {
  xg_yaml *yaml = &log->yaml;
  log->ended = true;
  xg_error *error = xg_yaml_expect(yaml, YAML_MAPPING_END_EVENT);
  if (!error)
    error = xg_yaml_expect(yaml, YAML_DOCUMENT_END_EVENT);
  /* A closing "---" begins a document with nothing in it. */
  while (!error && !(error = xg_yaml_next(yaml)) && yaml->event.type != YAML_STREAM_END_EVENT) {
    yaml_event_type_t type = yaml->event.type;
    if (type != YAML_DOCUMENT_START_EVENT && type != YAML_DOCUMENT_END_EVENT &&
        (type != YAML_SCALAR_EVENT || *xg_yaml_text(yaml)))
      error = xg_fail("a second trace begins; give each its own file");
  }
  return error;
}

static xg_error *rewind_trace(xg_trace *trace) {
  yaml_trace *log = (yaml_trace *)trace;
  xg_yaml *yaml = &log->yaml;
  trace->position = 0;
  trace->dropped.cut_records = log->input->cut;
  log->ended = false;
  xg_yaml_close(yaml);
  xg_error *error = xg_yaml_open(yaml, log->input,
                                 "the trace is cut short, or is not a header and a list of records "
                                 "such as { func-id: 1, kind: function-enter, tsc: 100 }");
  if (!error)
    error = read_header(log);
  if (!error)
    error = expect_key(yaml, "records");
  if (!error)
    error = xg_yaml_next(yaml);
  if (!error) {
    bool no_records = yaml->event.type == YAML_SCALAR_EVENT && !*xg_yaml_text(yaml);
    error = no_records ? read_ending(log) : xg_yaml_require(yaml, YAML_SEQUENCE_START_EVENT);
  }
  return xg_yaml_locate(yaml, error);
}

/* Whether the parser has come to a last line that lacks its end, and so was probably cut. */
static bool is_on_unfinished_line(const yaml_trace *log) {
  const xg_yaml *yaml = &log->yaml;
  char block[4096];
  size_t size = 0, lines = 0;
  bool finished = true;
  for (uint64_t offset = 0; yaml->offset == log->input->size && offset < log->input->size;) {
    xg_error *error = xg_input_read_next(log->input, &offset, block, sizeof block, &size);
    xg_error_free(error);
    if (error)
      return false;
    for (size_t i = 0; i < size; i++)
      lines += block[i] == '\n';
    finished = block[size - 1] == '\n' || block[size - 1] == '}';
  }
  return !finished && yaml->event.start_mark.line >= lines;
}

static xg_error *claim_records(xg_trace *trace, xg_piece *piece, bool *more) {
  yaml_trace *log = (yaml_trace *)trace;
  xg_yaml *yaml = &log->yaml;
  *more = !log->ended;
  xg_error *error = NULL;
  while (!error && !log->ended && piece->event_count < xg_piece_size(trace, XG_PIECE_EVENTS) &&
         !(error = xg_yaml_next(yaml)))
    error = yaml->event.type == YAML_SEQUENCE_END_EVENT
                ? read_ending(log)
                : xg_yaml_record_read(yaml, piece, log->names);
  trace->position = yaml->offset;
  if (error && is_on_unfinished_line(log)) {
    xg_error_free(g_steal_pointer(&error));
    trace->dropped.cut_records = 1;
    log->ended = true;
  }
  return xg_yaml_locate(yaml, error);
}

static void close_trace(xg_trace *trace) {
  yaml_trace *log = (yaml_trace *)trace;
  xg_yaml_close(&log->yaml);
  g_hash_table_unref(log->names);
  g_free(log);
}

static bool claims(const xg_input *input) {
  return g_regex_match_simple("^[ \t]*header *:\\s[^$]*\\b(cycle-frequency|constant-tsc) *:",
                              input->head, G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static xg_error *open_trace(xg_input *input, xg_trace **out) {
  static const xg_trace_methods methods = {
      .rewind = rewind_trace, .claim = claim_records, .close = close_trace};
  yaml_trace *log = g_new(yaml_trace, 1);
  *log = (yaml_trace){.trace = {.methods = &methods, .length = input->size},
                      .input = input,
                      .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  /* The first records tell whether the trace was written with names. */
  xg_piece piece = {0};
  bool more;
  xg_error *error = rewind_trace(&log->trace);
  if (!error)
    error = claim_records(&log->trace, &piece, &more);
  xg_piece_clear(&piece);
  log->trace.names = g_hash_table_size(log->names) ? log->names : NULL;
  if (error)
    close_trace(&log->trace);
  else
    *out = &log->trace;
  return error;
}

const xg_reader xg_yaml_reader = {.name = "xray-yaml",
                                  .claims = claims,
                                  .mark = "(cycle-frequency|func-id) *:",
                                  .open_trace = open_trace};
