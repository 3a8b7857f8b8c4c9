#include "read/saved/rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
  const char *key;
  unsigned field;
  uint64_t max;
} number_fields[] = {
    {"count", XG_STAT_COUNT, UINT64_MAX},
    {"open", XG_FIELD_OPEN, UINT64_MAX},
    {"min", XG_STAT_MIN, UINT64_MAX},
    {"med", XG_FIELD_PERCENTILES + XG_MED_SLOT, UINT64_MAX},
    {"p90", XG_FIELD_PERCENTILES + XG_P90_SLOT, UINT64_MAX},
    {"p99", XG_FIELD_PERCENTILES + XG_P99_SLOT, UINT64_MAX},
    {"max", XG_STAT_MAX, UINT64_MAX},
    {"sum", XG_STAT_SUM, UINT64_MAX},
    {"total", XG_STAT_TOTAL, UINT64_MAX},
    {"self", XG_STAT_SELF, UINT64_MAX},
    {"caller", XG_FIELD_CALLER, UINT32_MAX},
    {"callee", XG_FIELD_CALLEE, UINT32_MAX},
    {"id", XG_FIELD_ID, UINT32_MAX},
    {"line", XG_FIELD_LINE, UINT32_MAX},
    {"self_med", XG_FIELD_SELF_MED, UINT64_MAX},
    {"blocked", XG_FIELD_BLOCKED, UINT64_MAX},
    {"preempted", XG_FIELD_PREEMPTED, UINT64_MAX},
    {"suspended", XG_FIELD_SUSPENDED, UINT64_MAX},
    {"counted", XG_FIELD_COUNTED, UINT64_MAX},
    {"samples", XG_FIELD_SAMPLES, UINT64_MAX},
    {"self_samples", XG_FIELD_SELF_SAMPLES, UINT64_MAX},
    {"idle", XG_FIELD_IDLE, UINT64_MAX},
    {"idle_total", XG_FIELD_IDLE_TOTAL, UINT64_MAX},
};

_Static_assert(XG_FIELD_COUNT_ <= 32, "each field has a bit");

static xg_error *fail_value(const xg_json_token *token, const char *wanted) {
  return *token->key ? xg_fail("\"%s\" must be %s", token->key, wanted)
                     : xg_fail("an item of the list must be %s", wanted);
}

xg_error *xg_saved_expect(const xg_json_token *token, xg_json_kind kind) {
  if (token->kind == kind)
    return NULL;
  return fail_value(token, kind == XG_JSON_OBJECT  ? "an object"
                           : kind == XG_JSON_ARRAY ? "a list"
                                                   : "a string");
}

xg_error *xg_saved_number(const xg_json_token *token, uint64_t max, uint64_t *value) {
  if (token->kind == XG_JSON_NUMBER) {
    if (g_ascii_string_to_unsigned(token->text, 10, 0, max, value, NULL))
      return NULL;
    double real = g_ascii_strtod(token->text, NULL); /* as other programs write it: 1e9, 5.0 */
    if (real >= 0 && real <= MIN((double)max, 0x1p53) && real == floor(real)) {
      *value = (uint64_t)real;
      return NULL;
    }
  }
  char wanted[64];
  g_snprintf(wanted, sizeof wanted, "a whole number from 0 to %" PRIu64, max);
  return fail_value(token, wanted);
}

xg_error *xg_saved_text(const xg_json_token *token, xg_profile *profile, const char **text) {
  xg_error *error = xg_saved_expect(token, XG_JSON_STRING);
  if (!error)
    *text = xg_profile_text(profile, token->text);
  return error;
}

xg_error *xg_saved_flag(const xg_json_token *token, bool *flag) {
  *flag = token->kind == XG_JSON_TRUE;
  return *flag || token->kind == XG_JSON_FALSE ? NULL : fail_value(token, "true or false");
}

void xg_saved_row_init(xg_saved_row *row) {
  *row = (xg_saved_row){.histogram = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                        .self_histogram = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                        .extras = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                        .sites = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                        .lines = g_array_new(FALSE, TRUE, sizeof(xg_line))};
}

void xg_saved_row_clear(xg_saved_row *row) {
  g_array_unref(row->histogram);
  g_array_unref(row->self_histogram);
  g_array_unref(row->extras);
  g_array_unref(row->sites);
  g_array_unref(row->lines);
}

void xg_saved_row_restart(xg_saved_row *row) {
  *row = (xg_saved_row){.histogram = g_array_set_size(row->histogram, 0),
                        .self_histogram = g_array_set_size(row->self_histogram, 0),
                        .extras = g_array_set_size(row->extras, 0),
                        .sites = g_array_set_size(row->sites, 0),
                        .lines = g_array_set_size(row->lines, 0)};
}

static xg_error *take_number(xg_saved_row *row, const xg_json_token *token, unsigned field,
                             uint64_t max) {
  if (row->given & XG_HAS(field))
    return xg_fail("\"%s\" is there twice", token->key);
  row->given |= XG_HAS(field);
  return xg_saved_number(token, max, &row->numbers[field]);
}

/* A further percentile, such as "p99.9". Those that find no room are read off the histogram. */
static xg_error *take_percentile(xg_saved_row *row, const xg_json_token *token,
                                 xg_profile *profile) {
  xg_stat stat = XG_STAT(NONE);
  if (token->key[0] == 'p' && g_ascii_isdigit(token->key[1]))
    xg_error_free(xg_stat_parse(token->key, &stat));
  if (stat.kind != XG_STAT_PERCENTILE)
    return NULL;
  unsigned slot = 0;
  while (slot < profile->percentile_count && profile->percentiles[slot] != stat.percentile)
    slot++;
  if (slot == XG_MAX_PERCENTILES)
    return NULL;
  profile->percentiles[slot] = stat.percentile;
  profile->percentile_count = MAX(profile->percentile_count, slot + 1);
  return take_number(row, token, XG_FIELD_PERCENTILES + slot, UINT64_MAX);
}

static xg_error *take_member(xg_saved_row *row, const xg_json_token *token, xg_profile *profile) {
  const char *key = token->key;
  for (size_t i = 0; i < G_N_ELEMENTS(number_fields); i++)
    if (strcmp(key, number_fields[i].key) == 0)
      return take_number(row, token, number_fields[i].field, number_fields[i].max);
  row->open_list = strcmp(key, "histogram") == 0        ? row->histogram
                   : strcmp(key, "self_histogram") == 0 ? row->self_histogram
                   : strcmp(key, "extras") == 0         ? row->extras
                   : strcmp(key, "sites") == 0          ? row->sites
                                                        : NULL;
  row->in_lines = strcmp(key, "lines") == 0;
  if (row->open_list || row->in_lines)
    return xg_saved_expect(token, XG_JSON_ARRAY);
  const char **text = strcmp(key, "name") == 0     ? &row->name
                      : strcmp(key, "symbol") == 0 ? &row->symbol
                      : strcmp(key, "module") == 0 ? &row->module
                      : strcmp(key, "file") == 0   ? &row->file
                      : strcmp(key, "md5") == 0    ? &row->md5
                      : strcmp(key, "label") == 0  ? &row->label
                                                   : NULL;
  if (text)
    return xg_saved_text(token, profile, text);
  if (strcmp(key, "last_line") == 0)
    return xg_saved_number(token, UINT32_MAX, &row->last_line);
  if (strcmp(key, "unnamed") == 0)
    return xg_saved_flag(token, &row->unnamed);
  if (strcmp(key, "queued") == 0)
    return xg_saved_number(token, UINT64_MAX, &row->queued);
  if (strcmp(key, "span") == 0)
    return xg_saved_flag(token, &row->span);
  if (strcmp(key, "library") == 0)
    return xg_saved_flag(token, &row->library);
  if (strcmp(key, "holds_counted") == 0)
    return xg_saved_flag(token, &row->holds_counted);
  if (strcmp(key, "timed") == 0) {
    row->untimed = token->kind == XG_JSON_FALSE;
    return xg_saved_flag(token, &(bool){false});
  }
  if (strcmp(key, "lumped") == 0)
    return xg_saved_flag(token, &row->lumped);
  if (strcmp(key, "guessed") == 0)
    return xg_saved_flag(token, &row->guessed);
  return take_percentile(row, token, profile);
}

static xg_error *take_line_token(GArray *lines, const xg_json_token *token) {
  if (token->kind == XG_JSON_END || token->depth > XG_SAVED_MEMBER_DEPTH + 2)
    return NULL;
  if (token->depth == XG_SAVED_MEMBER_DEPTH + 1) {
    g_array_set_size(lines, lines->len + 1);
    return xg_saved_expect(token, XG_JSON_OBJECT);
  }
  xg_line *line = &g_array_index(lines, xg_line, lines->len - 1);
  if (strcmp(token->key, "samples") == 0 || strcmp(token->key, "count") == 0)
    return xg_saved_number(token, UINT64_MAX, &line->count);
  if (strcmp(token->key, "self") == 0 || strcmp(token->key, "sum") == 0)
    return xg_saved_number(token, UINT64_MAX, &line->time);
  uint64_t number = line->line;
  xg_error *error =
      strcmp(token->key, "line") == 0 ? xg_saved_number(token, UINT32_MAX, &number) : NULL;
  line->line = (uint32_t)number;
  return error;
}

xg_error *xg_saved_row_take(xg_saved_row *row, const xg_json_token *token, xg_profile *profile) {
  if (token->depth == XG_SAVED_MEMBER_DEPTH) {
    row->open_list = NULL;
    row->in_lines = false;
    bool absent = token->kind == XG_JSON_END || token->kind == XG_JSON_NULL;
    return absent ? NULL : take_member(row, token, profile);
  }
  if (!row->open_list)
    return row->in_lines ? take_line_token(row->lines, token) : NULL;
  if (row->open_list->len == 2 * XG_BUCKET_COUNT)
    return xg_fail("a list has more than %d numbers, which is the limit", 2 * XG_BUCKET_COUNT);
  uint64_t value = 0;
  xg_error *error = xg_saved_number(token, UINT64_MAX, &value);
  g_array_append_val(row->open_list, value);
  return error;
}

static xg_error *read_histogram(const GArray *list, const char *key, uint64_t count,
                                xg_histogram **out) {
  if (!list->len)
    return NULL;
  xg_histogram *histogram = *out = xg_histogram_create(list->len / 2);
  uint64_t bucket = 0, left = count;
  bool sound = list->len % 2 == 0;
  for (size_t i = 0; sound && i < histogram->size; i++) {
    const uint64_t *pair = &g_array_index(list, uint64_t, 2 * i);
    sound = (pair[0] || !i) && pair[0] < XG_BUCKET_COUNT - bucket && pair[1] && pair[1] <= left;
    bucket += pair[0];
    left -= pair[1];
    histogram->bins[i] = (xg_bin){.count = pair[1], .bucket = (uint32_t)bucket};
  }
  if (sound && !left)
    return NULL;
  return xg_fail("\"%s\" must be pairs of a step to the next bucket and a count, and its counts "
                 "must add up to \"count\"",
                 key);
}

static bool is_within_extremes(const xg_saved_row *row, unsigned field) {
  uint64_t value = row->numbers[field];
  return !(row->given & XG_HAS(field)) ||
         (value >= row->numbers[XG_STAT_MIN] &&
          (!(row->given & XG_HAS(XG_STAT_MAX)) || value <= row->numbers[XG_STAT_MAX]));
}

static xg_error *read_calls(const xg_saved_row *row, xg_calls *calls) {
  const uint64_t *numbers = row->numbers;
  *calls = (xg_calls){.count = numbers[XG_STAT_COUNT],
                      .open = numbers[XG_FIELD_OPEN],
                      .min = numbers[XG_STAT_MIN],
                      .max = numbers[XG_STAT_MAX],
                      .sum = numbers[XG_STAT_SUM],
                      .self = numbers[XG_STAT_SELF] - numbers[XG_FIELD_IDLE],
                      .total = numbers[XG_STAT_TOTAL] - numbers[XG_FIELD_IDLE_TOTAL],
                      .counted = numbers[XG_FIELD_COUNTED],
                      .samples = numbers[XG_FIELD_SAMPLES],
                      .self_samples = numbers[XG_FIELD_SELF_SAMPLES],
                      .queued = row->queued,
                      .idle = numbers[XG_FIELD_IDLE],
                      .idle_total = numbers[XG_FIELD_IDLE_TOTAL],
                      .sampled = row->given & XG_HAS(XG_FIELD_SAMPLES),
                      .self_sampled =
                          row->given & (XG_HAS(XG_FIELD_SAMPLES) | XG_HAS(XG_FIELD_SELF_SAMPLES)),
                      .uncounted = row->untimed && !(row->given & XG_HAS(XG_STAT_COUNT))};
  if (calls->counted > calls->count || calls->idle > numbers[XG_STAT_SELF] ||
      calls->idle_total > numbers[XG_STAT_TOTAL])
    return xg_fail("\"counted\", \"idle\" and \"idle_total\" must not exceed \"count\", \"self\" "
                   "and \"total\"");
  if (row->untimed || (calls->counted && calls->counted == calls->count)) {
    xg_calls_forget_durations(calls);
    return NULL;
  }
  bool ordered = is_within_extremes(row, XG_STAT_MAX);
  for (unsigned i = 0; i < XG_MAX_PERCENTILES; i++) {
    calls->percentiles[i] = numbers[XG_FIELD_PERCENTILES + i];
    ordered &= is_within_extremes(row, XG_FIELD_PERCENTILES + i);
  }
  if (!ordered)
    return xg_fail("\"min\", the percentiles and \"max\" are not in order");
  return read_histogram(row->histogram, "histogram", xg_timed_count(calls), &calls->histogram);
}

static void copy_lines(const xg_saved_row *row, GArray **lines) {
  for (guint i = 0; i < row->lines->len; i++)
    xg_add_line(lines, g_array_index(row->lines, xg_line, i));
}

xg_error *xg_saved_row_add_function(const xg_saved_row *row, xg_profile *profile) {
  uint32_t id = (uint32_t)row->numbers[XG_FIELD_ID], index;
  if (id == XG_ROOT)
    return xg_fail("a function needs an \"id\" above 0");
  xg_error *error = xg_profile_add_function(profile, id, row->name, &index);
  if (error)
    return error;
  xg_function *function = &profile->functions[index];
  function->unnamed |= row->unnamed;
  function->symbol = row->symbol;
  function->module = row->module;
  function->location = (xg_location){row->file, (uint32_t)row->numbers[XG_FIELD_LINE],
                                     (uint32_t)row->last_line, row->md5};
  function->self_med = row->numbers[XG_FIELD_SELF_MED];
  function->suspended = row->numbers[XG_FIELD_SUSPENDED];
  function->blocked =
      function->suspended + MIN(row->numbers[XG_FIELD_BLOCKED], UINT64_MAX - function->suspended);
  function->preempted = row->numbers[XG_FIELD_PREEMPTED];
  function->guessed = row->guessed;
  function->lumped = row->lumped;
  function->holds_counted = row->holds_counted;
  copy_lines(row, &function->lines);
  function->library = row->library;
  function->span = row->span;
  function->label = row->label;
  function->extras = g_memdup2(row->extras->data, row->extras->len * sizeof(uint64_t));
  error = read_calls(row, &function->calls);
  if (!error)
    error = read_histogram(row->self_histogram, "self_histogram", xg_timed_count(&function->calls),
                           &function->self_histogram);
  return xg_error_wrap(error, "function %" PRIu32, id);
}

xg_error *xg_saved_row_add_edge(const xg_saved_row *row, xg_profile *profile) {
  uint32_t caller = (uint32_t)row->numbers[XG_FIELD_CALLER];
  uint32_t callee = (uint32_t)row->numbers[XG_FIELD_CALLEE];
  if (!(row->given & XG_HAS(XG_FIELD_CALLER)) || callee == XG_ROOT)
    return xg_fail("an edge needs a \"caller\", and a \"callee\" above 0");
  xg_edge *edge;
  xg_error *error = xg_profile_add_edge(profile, caller, callee, &edge);
  if (!error) {
    edge->guessed = row->guessed;
    copy_lines(row, &edge->lines);
    uint32_t *lines = g_new(uint32_t, row->sites->len);
    for (guint i = 0; i < row->sites->len; i++)
      lines[i] = (uint32_t)MIN(g_array_index(row->sites, uint64_t, i), UINT32_MAX);
    xg_add_sites(&edge->sites, lines, row->sites->len);
    g_free(lines);
    error = read_calls(row, &edge->calls);
  }
  return xg_error_wrap(error, "edge %" PRIu32 " -> %" PRIu32, caller, callee);
}
