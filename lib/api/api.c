/* The public API. Its handles are the internal structs under other names. */
#pragma GCC visibility push(default)
#include <xgraph/xgraph.h>
#pragma GCC visibility pop

#include "analyze/diagnose.h"
#include "analyze/diff/diff.h"
#include "plan/answer.h"
#include "support/limits.h"
#include "view/look.h"
#include "write/writer.h"

#include <string.h>

static const xg_findings *inner_findings(const xgraph_profile *profile) {
  return (const xg_findings *)profile;
}

static const xg_profile *inner_profile(const xgraph_profile *profile) {
  return inner_findings(profile)->profile;
}

static const xg_diff *inner_diff(const xgraph_diff *diff) {
  return (const xg_diff *)diff;
}

/* Copies options that were compiled against any version of the header into zeroed `ours`. */
static xg_error *read_options(const void *theirs, void *ours, size_t our_size) {
  if (!theirs)
    return NULL;
  size_t size = *(const size_t *)theirs;
  if (size < sizeof size)
    return xg_fail_usage("the options' size is not set");
  for (size_t i = our_size; i < size; i++)
    if (((const char *)theirs)[i])
      return xg_fail_usage("an option is set that libxgraph " XG_VERSION " does not have");
  memcpy(ours, theirs, MIN(size, our_size));
  return NULL;
}

const char *xgraph_version(void) {
  return XG_VERSION;
}

const char *xgraph_error_message(const xgraph_error *error) {
  return xg_error_message(error);
}

void xgraph_error_free(xgraph_error *error) {
  xg_error_free(error);
}

static xg_error *make_request(const xgraph_load_options *options, xg_request *request) {
  request->needs = XG_NEEDS_HISTOGRAMS | (options->keep_stacks ? XG_NEEDS_STACKS : 0) |
                   (options->explain ? XG_NEEDS_OVERVIEW : 0);
  xg_error *error = NULL;
  for (size_t i = 0; !error && options->percentiles && options->percentiles[i]; i++)
    error = i < G_N_ELEMENTS(request->stats)
                ? xg_stat_parse(options->percentiles[i], &request->stats[i])
                : xg_fail_usage("at most %zu further percentiles can be exact", i);
  return error;
}

xgraph_error *xgraph_load(const char *const *paths, size_t count,
                          const xgraph_load_options *options, xgraph_profile **profile) {
  xgraph_load_options given = {0};
  xg_request request = {0};
  xg_dataset *dataset = NULL;
  xg_findings *loaded = g_new0(xg_findings, 1);
  xg_error *error = read_options(options, &given, sizeof given);
  if (!error)
    error = make_request(&given, &request);
  xg_load_options how = {.maps = given.maps,
                         .jobs = MIN(given.jobs, XG_MAX_JOBS),
                         .inlined = given.inlined != 0,
                         .by_label = given.by_label != 0};
  if (!error)
    error = xg_dataset_open(paths, count, &how, &dataset);
  if (!error)
    error = xg_dataset_answer(dataset, &(xg_question){.request = request}, loaded);
  xg_dataset_close(dataset);
  if (!error)
    error = xg_diagnose(loaded->profile, false);
  if (error)
    xgraph_profile_free((xgraph_profile *)loaded);
  else
    *profile = (xgraph_profile *)loaded;
  return error;
}

void xgraph_profile_free(xgraph_profile *profile) {
  if (profile)
    xg_findings_clear((xg_findings *)profile);
  g_free(profile);
}

const char *xgraph_note(const xgraph_profile *profile, size_t index) {
  const xg_notes *notes = inner_profile(profile)->notes;
  return index < notes->len ? notes->pdata[index] : NULL;
}

uint64_t xgraph_ticks_per_second(const xgraph_profile *profile) {
  return inner_profile(profile)->ticks_per_second;
}

size_t xgraph_function_count(const xgraph_profile *profile) {
  return inner_profile(profile)->function_count;
}

const char *xgraph_function_name(const xgraph_profile *profile, size_t function) {
  const xg_profile *inner = inner_profile(profile);
  return function < inner->function_count ? inner->functions[function].name : NULL;
}

size_t xgraph_edge_count(const xgraph_profile *profile) {
  return inner_profile(profile)->edge_count;
}

bool xgraph_edge_ends(const xgraph_profile *profile, size_t edge, size_t *caller, size_t *callee) {
  const xg_profile *inner = inner_profile(profile);
  if (edge >= inner->edge_count)
    return false;
  *caller = inner->edges[edge].caller;
  *callee = inner->edges[edge].callee;
  return true;
}

static bool read_statistic(const xg_profile *profile, const xg_calls *calls, const char *name,
                           uint64_t *value) {
  const uint64_t *own = strcmp(name, "counted") == 0   ? &calls->counted
                        : strcmp(name, "samples") == 0 ? &calls->samples
                        : strcmp(name, "idle") == 0    ? &calls->idle
                                                       : NULL;
  if (own) {
    *value = *own;
    return own != &calls->samples || calls->sampled;
  }
  const xg_calls whole = xg_with_idle_time(*calls);
  xg_stat stat;
  xg_error *error = xg_stat_parse(name, &stat);
  bool found = !error && xg_calls_exact(profile, &whole, stat, value);
  xg_error_free(error);
  return found;
}

bool xgraph_function_statistic(const xgraph_profile *profile, size_t function,
                               const char *statistic, uint64_t *value) {
  const xg_profile *inner = inner_profile(profile);
  return function != XG_ROOT && function < inner->function_count &&
         read_statistic(inner, &inner->functions[function].calls, statistic, value);
}

bool xgraph_edge_statistic(const xgraph_profile *profile, size_t edge, const char *statistic,
                           uint64_t *value) {
  const xg_profile *inner = inner_profile(profile);
  return edge < inner->edge_count &&
         read_statistic(inner, &inner->edges[edge].calls, statistic, value);
}

static xg_error *make_look(const xgraph_write_options *options, const xg_profile *profile,
                           xg_look *look) {
  *look = (xg_look){.limits = {.nodes = (uint32_t)MIN(options->nodes, UINT32_MAX),
                               .all = options->nodes == SIZE_MAX}};
  const char *names[] = {options->edge_label, options->edge_colour, options->vertex_label,
                         options->vertex_colour};
  xg_stat_choice *choices[] = {&look->edge_label, &look->edge_colour, &look->vertex_label,
                               &look->vertex_colour};
  xg_error *error = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(names) && !error; i++) {
    choices[i]->given = names[i] != NULL;
    error = names[i] ? xg_stat_parse(names[i], &choices[i]->stat) : NULL;
    if (!error)
      error = xg_profile_require(profile, choices[i]->stat);
  }
  return error;
}

static xg_error *write_document(xg_subject subject, xg_document document,
                                const xgraph_write_options *options, FILE *out) {
  xgraph_write_options given = {0};
  const xg_writer *writer = NULL;
  xg_look look;
  xg_error *error = read_options(options, &given, sizeof given);
  if (!error)
    error = make_look(&given, document.profile, &look);
  if (!error)
    error = xg_writer_find(subject, given.format, NULL, &writer);
  if (error)
    return error;
  document.look = &look;
  document.notes = xg_notes_create();
  error = xg_writer_run(writer, &document, out);
  for (guint i = 0; given.warn && i < document.notes->len; i++)
    given.warn(given.warn_context, document.notes->pdata[i]);
  g_ptr_array_unref(document.notes);
  return error || (fflush(out) == 0 && !ferror(out)) ? error : xg_fail_errno("cannot write");
}

xgraph_error *xgraph_write(const xgraph_profile *profile, const xgraph_write_options *options,
                           FILE *out) {
  return write_document(
      XG_WRITES_GRAPH,
      (xg_document){.profile = inner_profile(profile), .findings = inner_findings(profile)},
      options, out);
}

xgraph_error *xgraph_compare(xgraph_profile *const *base, size_t base_count,
                             xgraph_profile *const *head, size_t head_count, double threshold,
                             xgraph_diff **diff) {
  if (!base_count || !head_count || !(threshold >= 0))
    return xg_fail_usage("a comparison needs a run on each side, and a threshold of at least 0");
  const xg_profile **runs = g_new(const xg_profile *, base_count + head_count);
  for (size_t i = 0; i < base_count + head_count; i++)
    runs[i] = inner_profile(i < base_count ? base[i] : head[i - base_count]);
  xg_diff_options options = {.threshold = threshold > 0 ? threshold : XG_USUAL_THRESHOLD,
                             .threshold_given = threshold > 0};
  xg_diff *made = NULL;
  xg_error *error = xg_diff_create(
      &(xg_diff_input){.runs = runs, .counts = {base_count, head_count}}, &options, &made);
  g_free(runs);
  if (!error)
    *diff = (xgraph_diff *)made;
  return error;
}

void xgraph_diff_free(xgraph_diff *diff) {
  xg_diff_free((xg_diff *)diff);
}

bool xgraph_diff_regressed(const xgraph_diff *diff) {
  return inner_diff(diff)->outcome == XG_FAILS;
}

const char *xgraph_diff_regression(const xgraph_diff *diff, size_t rank, double *change) {
  const xg_diff *inner = inner_diff(diff);
  if (rank >= inner->regressions.count)
    return NULL;
  uint32_t row = inner->regressions.rows[rank];
  if (change)
    *change = xg_diff_cause(&inner->rows[row])->change;
  return inner->both->functions[row].name;
}

xgraph_error *xgraph_diff_write(const xgraph_diff *diff, const xgraph_write_options *options,
                                FILE *out) {
  const xg_diff *inner = inner_diff(diff);
  return write_document(XG_WRITES_DIFF, (xg_document){.profile = inner->both, .diff = inner},
                        options, out);
}
