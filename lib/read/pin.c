/* The log of a Pin tool that counts the instructions V8 spends in checks and in its runtime. Each
 * type of check becomes a function, and what is left of the total becomes UsefulWork. */
#include "read/reader.h"
#include "support/containers/index.h"
#include "support/embedded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REPORT_BEGIN "BEGIN GStats::report final"
#define REPORT_END "END GStats::report final"

/* The log calls it 0, which is the root's id. */
#define USEFUL_WORK_ID UINT32_MAX

enum { EVENTS, FAILURES, EXTRA_COUNT };

typedef struct {
  uint32_t first, last;
  const char *name;
} type_name;

typedef struct {
  xg_profile *profile;
  GArray *names;
  xg_index functions; /* by type id */
  bool has_total, other_threads_ran;
  uint64_t total, checks;
} pin_log;

static bool claims(const xg_input *input) {
  return strstr(input->head, "BEGIN GStats::report") != NULL;
}

/* The names point into `table`. */
static GArray *parse_names(char *table) {
  GArray *names = g_array_new(FALSE, FALSE, sizeof(type_name));
  for (char *line; (line = strsep(&table, "\n"));) {
    if (!g_ascii_isdigit(*line))
      continue;
    type_name row;
    row.first = (uint32_t)g_ascii_strtoull(line, &line, 10);
    row.last = (uint32_t)g_ascii_strtoull(line, &line, 10);
    row.name = g_strstrip(line);
    g_array_append_val(names, row);
  }
  return names;
}

static char *name_of(const pin_log *log, uint32_t id) {
  for (guint i = 0; id != USEFUL_WORK_ID && i < log->names->len; i++) {
    const type_name *row = &g_array_index(log->names, type_name, i);
    if (row->first <= id && id <= row->last)
      return g_str_has_suffix(row->name, "#") ? g_strdup_printf("%s%" PRIu32, row->name, id)
                                              : g_strdup(row->name);
  }
  return g_strdup("UsefulWork");
}

static xg_error *find_type(pin_log *log, uint32_t id, uint32_t *index) {
  *index = xg_index_find(&log->functions, id);
  if (*index)
    return NULL;
  char *name = name_of(log, id);
  xg_error *error = xg_profile_add_function(log->profile, id, name, index);
  g_free(name);
  if (error)
    return error;
  log->profile->functions[*index].extras = g_new0(uint64_t, EXTRA_COUNT);
  return xg_index_add(&log->functions, id, *index) ? NULL : xg_fail_memory();
}

/* Splits "KEY)=COUNT". */
static xg_error *parse_bin(char *text, guint64 *key, guint64 *count) {
  char *close = strstr(text, ")=");
  if (close)
    *close = '\0';
  if (close && g_ascii_string_to_unsigned(text, 10, 0, USEFUL_WORK_ID - 1, key, NULL) &&
      g_ascii_string_to_unsigned(close + 2, 10, 0, UINT64_MAX, count, NULL))
    return NULL;
  return xg_fail("expected NAME(ID)=COUNT with two whole numbers; the log is damaged");
}

static xg_error *read_thread(pin_log *log, char *bin) {
  guint64 thread = 0, count = 0;
  xg_error *error = parse_bin(bin, &thread, &count);
  if (thread == 0) {
    log->total = count;
    log->has_total = true;
  }
  log->other_threads_ran |= thread && count;
  return error;
}

static xg_error *read_check(pin_log *log, const char *histogram, char *bin) {
  guint64 id = 0, count = 0;
  uint32_t index = 0;
  xg_error *error = parse_bin(bin, &id, &count);
  if (!error)
    error = find_type(log, id ? (uint32_t)id : USEFUL_WORK_ID, &index);
  if (error)
    return error;
  xg_function *type = &log->profile->functions[index];
  uint64_t *slot = strcmp(histogram, "checkInsts") == 0    ? &type->calls.self
                   : strcmp(histogram, "checkEvents") == 0 ? &type->extras[EVENTS]
                                                           : &type->extras[FAILURES];
  if (*slot)
    return xg_fail("%s(%" PRIu64 ") is there twice; the log is damaged", histogram, id);
  *slot = count;
  if (id && slot == &type->calls.self && !g_uint64_checked_add(&log->checks, log->checks, count))
    return xg_fail_overflow();
  return NULL;
}

static xg_error *read_line(pin_log *log, char *line) {
  static const char *const checks[] = {"checkInsts", "checkEvents", "checkFailures", NULL};
  const char *histogram = strsep(&line, "(");
  if (line && strcmp(histogram, "threadInsts") == 0)
    return read_thread(log, line);
  return line && g_strv_contains(checks, histogram) ? read_check(log, histogram, line) : NULL;
}

static xg_error *read_final_report(pin_log *log, char *text) {
  bool begun = false, ended = false;
  size_t number = 1;
  for (char *line; (line = strsep(&text, "\n")); number++) {
    g_strstrip(line);
    xg_error *error = NULL;
    if (strcmp(line, REPORT_BEGIN) == 0) {
      if (begun)
        error = xg_fail("a second final report; keep each log in a file of its own");
      begun = true;
    } else if (strcmp(line, REPORT_END) == 0) {
      ended = begun;
    } else if (begun && !ended) {
      error = read_line(log, line);
    }
    if (error)
      return xg_error_wrap(error, "line %zu", number);
  }
  if (!ended)
    return xg_fail("no line '%s', so the log is cut short; let the program run to its end",
                   begun ? REPORT_END : REPORT_BEGIN);
  return log->has_total ? NULL : xg_fail("no line 'threadInsts(0)=', which gives the total");
}

static xg_error *add_useful_work(pin_log *log, const xg_input *input) {
  if (!log->total)
    return xg_fail("the log counted no instructions: threadInsts(0) is 0; check that the script "
                   "reaches its call of BeginSimulation, and run it again");
  if (log->checks > log->total)
    return xg_fail("checkInsts adds up to %" PRIu64 ", more than the total of %" PRIu64
                   " in threadInsts(0); the log is damaged, or checks ran on other threads",
                   log->checks, log->total);
  if (log->other_threads_ran)
    xg_note(log->profile->notes, "%s: the total is that of thread 0, though others ran too",
            input->name);
  uint32_t useful;
  xg_error *error = find_type(log, USEFUL_WORK_ID, &useful);
  if (!error)
    log->profile->functions[useful].calls.self = log->total - log->checks;
  return error;
}

static xg_error *read_pin(xg_input *input, const xg_read_options *options, xg_profile *profile) {
  profile->unit = "instructions";
  profile->stats = XG_HAS(XG_STAT_SELF);
  g_ptr_array_add(profile->extra_columns, "events");
  g_ptr_array_add(profile->extra_columns, "failures");

  char *text = NULL, *table = g_strdup(xg_embedded_file("v8_type_names.tsv"));
  pin_log log = {.profile = profile, .names = parse_names(table)};
  xg_error *error = xg_input_read_text(input, &text);
  if (!error)
    error = read_final_report(&log, text);
  if (!error && !log.total && !log.checks && options->one_of_many)
    xg_note(profile->notes, "%s: the log counted no instructions, so it adds nothing", input->name);
  else if (!error)
    error = add_useful_work(&log, input);
  xg_index_clear(&log.functions);
  g_array_unref(log.names);
  g_free(table);
  g_free(text);
  return error;
}

const xg_reader xg_pin_reader = {.name = "pin",
                                 .claims = claims,
                                 .mark = "BEGIN GStats::report",
                                 .read_profile = read_pin,
                                 .folder_glob = "*pintool*"};
