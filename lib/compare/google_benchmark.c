#include "compare/google_benchmark.h"

#include "support/scratch.h"
#include "support/text/units.h"
#include "syntax/json_tokens.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_FILTER = 20000, LARGEST_REPORT = 256 << 20 };

static const char *const variables[XG_HARNESS_VARIABLES] = {
    "BENCHMARK_OUT", "BENCHMARK_OUT_FORMAT", "BENCHMARK_MIN_TIME", "BENCHMARK_REPETITIONS",
    "BENCHMARK_FILTER"};

#define STATED_TIME "--benchmark_min_time=['\"]?([0-9.e-]+)(?![0-9.e-]*x)"

static char *replace(const char *text, const char *pattern, const char *replacement) {
  GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
  g_regex_unref(regex);
  return result;
}

double xg_harness_stated_seconds(const char *command) {
  char **parts = g_regex_split_simple(STATED_TIME, command, G_REGEX_RAW, 0);
  const double seconds = parts[0] && parts[1] ? g_ascii_strtod(parts[1], NULL) : 0;
  g_strfreev(parts);
  return seconds;
}

/* A flag would override our variable. It becomes one that takes any text, so that its value stays
 * one word however it is quoted. A fixed number of iterations, as in 100x, is left, and so is
 * an output file that the command goes on to use. */
static char *without_flags(const char *command, bool filters) {
  const bool keeps_output = g_regex_match_simple("--benchmark_out=['\"]?([^\\s'\";&|]++).*\\1",
                                                 command, G_REGEX_RAW | G_REGEX_DOTALL, 0);
  char *pattern =
      g_strconcat("(?=" STATED_TIME ")--benchmark_min_time=|--benchmark_(?:repetitions",
                  keeps_output ? "" : "|out|out_format", filters ? "|filter" : "", ")=", NULL);
  char *rewritten = replace(command, pattern, "--benchmark_color=_");
  g_free(pattern);
  return rewritten;
}

/* Its builds use several dialects of regular expressions, and in each a dot matches anything. */
static char *make_filter(const GPtrArray *names) {
  GString *filter = g_string_new("^(");
  for (guint i = 0; names && i < names->len; i++) {
    char *name = g_strdelimit(g_strdup(names->pdata[i]), "\\[]{}()*+?^$|", '.');
    g_string_append_printf(filter, "%s%s", i ? "|" : "", name);
    g_free(name);
  }
  g_string_append(filter, ")$");
  return g_string_free(filter, !names || filter->len > LONGEST_FILTER);
}

/* Each program would empty a file when it opens it. A FIFO keeps all their reports. */
static void *read_reports(void *context) {
  xg_harness_run *run = context;
  for (bool running = true; running;) {
    running = xg_background_wait(&run->reader, run->fifo, POLLIN, -1);
    char part[4096];
    for (ssize_t size; (size = read(run->fifo, part, sizeof part)) > 0;)
      g_string_append_len(run->report, part, run->report->len < LARGEST_REPORT ? size : 0);
  }
  return NULL;
}

xg_error *xg_harness_begin(xg_harness_run *run, const char *folder, const char *command,
                           xg_harness_request request) {
  char *filter = make_filter(request.names);
  *run = (xg_harness_run){.command = without_flags(command, filter),
                          .path = g_build_filename(folder, "benchmarks.json", NULL),
                          .report = g_string_new(NULL)};
  const xg_human seconds = xg_plain_number(request.least_seconds);
  const char *values[XG_HARNESS_VARIABLES] = {run->path, "json", seconds.text, "1", filter};
  for (size_t i = 0; i < XG_HARNESS_VARIABLES; i++) {
    run->saved[i] = g_strdup(g_getenv(variables[i]));
    if (values[i])
      g_setenv(variables[i], values[i], TRUE);
  }
  g_free(filter);
  run->fifo = mkfifo(run->path, 0600) == 0 ? open(run->path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
  return run->fifo < 0 ? xg_fail_errno("%s: cannot make this FIFO; set TMPDIR", run->path)
                       : xg_background_start(&run->reader, read_reports, run);
}

/* The reports being read. Each has a row for every repetition, and then rows of their statistics.
 */
typedef struct {
  GArray *results;
  GHashTable *of_program; /* own name to its place in the results, from 1 */
  GHashTable *namesakes;  /* own name to the number of programs that have it */
  bool in_benchmarks;
  struct {
    char *name, *statistic, *failure;
    double time, cpu_time, iterations, unit;
  } row;
} report_reader;

static void clear_row(report_reader *reader) {
  g_clear_pointer(&reader->row.name, g_free);
  g_clear_pointer(&reader->row.statistic, g_free);
  g_clear_pointer(&reader->row.failure, g_free);
  reader->row.time = reader->row.cpu_time = reader->row.iterations = reader->row.unit = 0;
}

static xg_harness_result *result_named(report_reader *reader, const char *name) {
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->of_program, name));
  if (!number) {
    const guint programs = GPOINTER_TO_UINT(g_hash_table_lookup(reader->namesakes, name)) + 1;
    const xg_harness_result result = {
        .name = programs > 1 ? g_strdup_printf("%s (%u)", name, programs) : g_strdup(name),
        .own_name = g_strdup(name)};
    g_array_append_val(reader->results, result);
    number = reader->results->len;
    g_hash_table_insert(reader->of_program, result.own_name, GUINT_TO_POINTER(number));
    g_hash_table_insert(reader->namesakes, result.own_name, GUINT_TO_POINTER(programs));
  }
  return &g_array_index(reader->results, xg_harness_result, number - 1);
}

/* The median comes last, where there are repetitions. */
static void take_row(report_reader *reader) {
  if (!reader->row.name || (reader->row.statistic && strcmp(reader->row.statistic, "median") != 0))
    return;
  xg_harness_result *result = result_named(reader, reader->row.name);
  if (!result->failure)
    result->failure = g_steal_pointer(&reader->row.failure);
  result->seconds = reader->row.time * reader->row.unit;
  result->running =
      strstr(result->own_name, "/manual_time") ? 0 : reader->row.cpu_time * reader->row.unit;
  result->iterations = reader->row.statistic ? 0 : reader->row.iterations;
}

static xg_error *take_member(report_reader *reader, const xg_json_token *token) {
  char **text =
      strcmp(token->key, "run_name") == 0         ? &reader->row.name
      : strcmp(token->key, "aggregate_name") == 0 ? &reader->row.statistic
      : strcmp(token->key, "error_message") == 0 || strcmp(token->key, "skip_message") == 0
          ? &reader->row.failure
          : NULL;
  if (text && !*text && token->kind == XG_JSON_STRING)
    *text = g_strdup(token->text);
  /* The user's counters follow the unit, and may have any name. */
  if (reader->row.unit)
    return NULL;
  if (strcmp(token->key, "real_time") == 0)
    reader->row.time = g_ascii_strtod(token->text, NULL);
  if (strcmp(token->key, "cpu_time") == 0)
    reader->row.cpu_time = g_ascii_strtod(token->text, NULL);
  if (strcmp(token->key, "iterations") == 0)
    reader->row.iterations = g_ascii_strtod(token->text, NULL);
  char *one = strcmp(token->key, "time_unit") == 0 ? g_strconcat("1", token->text, NULL) : NULL;
  xg_error *error = one ? xg_parse_duration(one, &reader->row.unit) : NULL;
  g_free(one);
  return error;
}

static xg_error *take_token(void *context, const xg_json_token *token) {
  enum { REPORT = 1, PART, ROW, MEMBER };
  report_reader *reader = context;
  if (token->depth == REPORT)
    g_hash_table_remove_all(reader->of_program);
  if (token->depth == PART)
    reader->in_benchmarks = strcmp(token->key, "benchmarks") == 0;
  if (reader->in_benchmarks && token->depth == ROW && token->kind == XG_JSON_END) {
    take_row(reader);
    clear_row(reader);
  }
  return reader->in_benchmarks && token->depth == MEMBER ? take_member(reader, token) : NULL;
}

/* The reports become one array. The harness writes NaN and Infinity, which JSON does not have. */
static xg_error *parse_reports(const char *text, GArray *results) {
  char *finite = replace(text, ": -?(?:NaN|Infinity)(,?)$", ": null\\1"),
       *joined = replace(finite, "^\\}\n\\{$", "},{"), *array = g_strconcat("[", joined, "]", NULL);
  report_reader reader = {.results = results,
                          .of_program = g_hash_table_new(g_str_hash, g_str_equal),
                          .namesakes = g_hash_table_new(g_str_hash, g_str_equal)};
  xg_error *error = xg_json_visit_text(array, strlen(array),
                                       &(xg_json_visitor){.visit = take_token, .context = &reader});
  clear_row(&reader);
  g_hash_table_unref(reader.namesakes);
  g_hash_table_unref(reader.of_program);
  g_free(array);
  g_free(joined);
  g_free(finite);
  return xg_error_wrap(error, "Google Benchmark's report is broken, as when a program stops early "
                              "or two run at once");
}

xg_error *xg_harness_end(xg_harness_run *run, GArray *results) {
  xg_background_stop(&run->reader);
  for (size_t i = 0; i < XG_HARNESS_VARIABLES; i++) {
    if (run->saved[i])
      g_setenv(variables[i], run->saved[i], TRUE);
    else
      g_unsetenv(variables[i]);
    g_free(run->saved[i]);
  }
  xg_error *error = results ? parse_reports(run->report->str, results) : NULL;
  xg_close(&run->fifo);
  unlink(run->path);
  g_string_free(run->report, TRUE);
  g_free(run->path);
  g_free(run->command);
  return error;
}

static void clear_result(void *item) {
  xg_harness_result *result = item;
  g_free(result->name);
  g_free(result->own_name);
  g_free(result->failure);
}

GArray *xg_harness_results(void) {
  GArray *results = g_array_new(FALSE, FALSE, sizeof(xg_harness_result));
  g_array_set_clear_func(results, clear_result);
  return results;
}
