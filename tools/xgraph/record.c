#include "record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MAX_DEPTH_SETTING = 1 << 20, FEWEST_BUFFERS = 4, LISTED_TRACES = 4 };

typedef struct {
  const char *const *command;
  record_settings settings;
  char *output, *folder;
  record_programs programs;
  int wait_status;
  xg_notes *notes;
} recording;

static xg_error *parse_min_duration(const char *text, uint64_t *microseconds) {
  double seconds = 0;
  xg_error *error = xg_parse_duration(text, &seconds);
  double whole = round(seconds * 1e6);
  if (!error && (whole < 0 || whole > INT32_MAX || fabs(whole - seconds * 1e6) > 1e-3))
    error = xg_fail_usage("'%s' is not a whole number of microseconds up to 2000s", text);
  *microseconds = error ? 0 : (uint64_t)whole;
  return error;
}

static xg_error *parse_ring_size(const char *text, uint64_t *bytes) {
  static const char prefixes[] = "KMG";
  char *unit;
  double size = g_ascii_strtod(text, &unit);
  const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
  if (prefix)
    size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
  bool valid = prefix && (!unit[1] || !g_ascii_strcasecmp(unit + 1, "B") ||
                          !g_ascii_strcasecmp(unit + 1, "iB"));
  if (!valid || !(size >= FEWEST_BUFFERS * RECORD_BUFFER_BYTES && size <= 0x1p40))
    return xg_fail_usage("'%s' is not a size from 64K to 1024G, such as 256M", text);
  *bytes = (uint64_t)size;
  return NULL;
}

static xg_error *parse_settings(const cli_args *args, record_settings *settings) {
  const char *duration = cli_text(args, OPT_MIN_DURATION), *ring = cli_text(args, OPT_RING_SIZE);
  unsigned mode = ring != NULL;
  xg_error *error =
      cli_choice(args, OPT_RECORD_MODE, (const char *[]){"basic", "fdr", NULL}, &mode);
  settings->fdr = mode == 1;
  if (!error && duration)
    error = cli_blame(OPT_MIN_DURATION, parse_min_duration(duration, &settings->min_microseconds));
  if (!error && ring)
    error = cli_blame(OPT_RING_SIZE, parse_ring_size(ring, &settings->ring_bytes));
  if (!error)
    error = cli_integer(args, OPT_MAX_DEPTH, 1, MAX_DEPTH_SETTING, &settings->max_depth);
  if (!error && settings->fdr && settings->max_depth)
    error = xg_fail_usage("--max-depth is for basic mode; FDR mode has no such limit");
  if (!error && !settings->fdr && ring)
    error = xg_fail_usage("--ring-size is for FDR mode; basic mode keeps every record");
  return error;
}

static xg_error *choose_output(const cli_args *args, char **output) {
  const char *path = cli_given(args, OPT_OUTPUT) ? cli_text(args, OPT_OUTPUT) : "trace.xray";
  struct stat status;
  if (!*path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 ||
      g_str_has_suffix(path, "/") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
    return xg_fail_usage("-o %s: a trace can only be recorded into a file; name one", path);
  char *target = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
  *output = g_strdup(target ? target : path);
  free(target);
  return cli_refuse_overwriting_input(args, path);
}

static const char *why_no_calls(const recording *job, size_t empty_logs) {
  if (job->settings.fdr && !empty_logs)
    return "in FDR mode the program must write the log itself; compile it with -include "
           "xgraph/fdr.h, and let it end by exit, SIGINT or SIGTERM";
  if (!empty_logs && job->wait_status)
    return "the program failed before XRay's runtime started, or was linked without "
           "-fxray-instrument";
  if (!empty_logs)
    return "XRay's runtime did not start; pass -fxray-instrument when linking too";
  if (WIFSIGNALED(job->wait_status))
    return "a signal ended the program before it wrote its first 1024 records; let it exit, or "
           "use --mode fdr";
  if (job->settings.min_microseconds)
    return "every call was shorter than --min-duration; lower it";
  return "no instrumented function ran, or the program left through _exit or exec; to instrument "
         "small functions too, compile with " XG_INSTRUMENT_FLAGS;
}

static xg_error *fail_without_calls(recording *job, size_t empty_logs) {
  bool instrumented = g_hash_table_size(job->programs.by_name) > 0;
  xg_error *cause = !instrumented && job->programs.problem
                        ? g_steal_pointer(&job->programs.problem)
                        : xg_fail("%s", why_no_calls(job, empty_logs));
  return xg_error_wrap(cause, "no calls were recorded, so %s was not written", job->output);
}

/* trace.xray, then trace.2.xray and so on. */
static char *numbered_output(const char *output, guint index) {
  const char *dot = strrchr(output, '.');
  if (!dot || dot == output || strchr(dot, '/'))
    dot = strchr(output, '\0');
  return index ? g_strdup_printf("%.*s.%u%s", (int)(dot - output), output, index + 1, dot)
               : g_strdup(output);
}

static xg_error *keep_log(recording *job, const record_log *log, guint index) {
  char *output = numbered_output(job->output, index);
  xg_symbols *symbols = record_programs_find(&job->programs, log->program, job->notes);
  xg_error *error = job->wait_status ? record_set_aside(output, job->notes) : NULL;
  if (!error)
    error = record_keep_log(log, symbols, output, job->notes);
  char *size = g_format_size(log->size);
  if (!error && index < LISTED_TRACES)
    xg_note(job->notes, "wrote %s (%s, from %s)", output, size, log->program);
  g_free(size);
  g_free(output);
  return error;
}

static xg_error *keep_logs(recording *job) {
  size_t empty;
  GArray *logs = record_list_logs(job->folder, job->command[0], &empty);
  xg_error *error = logs->len ? NULL : fail_without_calls(job, empty);
  for (guint i = 0; i < logs->len && !error; i++)
    error = keep_log(job, &g_array_index(logs, record_log, i), i);
  if (!error && logs->len > LISTED_TRACES)
    xg_note(job->notes, "wrote %u traces in all, one for each process", logs->len);
  if (!error && WIFSIGNALED(job->wait_status) && !job->settings.fdr)
    xg_note(job->notes,
            "a signal ended the program (%s), so up to 1023 records of each thread are missing",
            g_strsignal(WTERMSIG(job->wait_status)));
  char *next = numbered_output(job->output, logs->len);
  if (!error && g_file_test(next, G_FILE_TEST_EXISTS))
    xg_note(job->notes, "%s is not of this run, so keep it out of wildcards, or delete it", next);
  g_free(next);
  g_array_unref(logs);
  return error;
}

static xg_error *record(recording *job, const char *const *maps, sigset_t *mask) {
  record_hold_signals(mask);
  xg_error *error = record_programs_open(job->command, maps, job->notes, &job->programs);
  if (!error)
    error = record_make_folder(job->output, &job->folder);
  if (!error)
    error = record_run(job->command, &job->settings, job->folder, mask, &job->wait_status);
  if (!error)
    error = keep_logs(job);
  if (job->folder)
    record_remove_folder(job->folder);
  record_programs_clear(&job->programs);
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  recording job = {.command = args->inputs, .notes = xg_notes_create()};
  sigset_t mask;
  xg_error *error = parse_settings(args, &job.settings);
  if (!error)
    error = choose_output(args, &job.output);
  if (!error)
    error = record(&job, cli_list(args, OPT_RECORD_MAP), &mask);
  cli_print_notes(job.notes);
  g_ptr_array_unref(job.notes);
  g_free(job.folder);
  g_free(job.output);
  if (!job.wait_status)
    return error;

  /* The program's failure counts for more than ours. */
  if (error)
    cli_print_error(error);
  xg_error_free(error);
  *status = record_pass_on(job.wait_status, &mask);
  return NULL;
}

const cli_command cli_record = {
    .names = "record",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENT...]",
    .summary = "Run an instrumented program, and keep its trace (trace.xray) and names",
    .examples = "clang -O2 -g " XG_INSTRUMENT_FLAGS " server.c -o server\n"
                "xgraph record -- ./server\n"
                "xgraph record -o slow.xray --min-duration 10us -- ./server\n",
    .run = run,
};
