#include "analyze/recording.h"

#include "support/text/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FEWEST_CALLS = 100, ENOUGH_CALLS = 1000, PATTERN_COLUMNS = 60 };

/* Above what a call costs under XRay's runtime. Basic mode makes system calls. */
static const double most_seconds_basic = 4e-6, most_seconds_fdr = 4e-7;

/* The quickest function is little but the half of the cost that falls inside a call. */
double xg_estimate_tracer_cost(const xg_profile *profile) {
  if (profile->recording.ours || profile->call_count < ENOUGH_CALLS ||
      !(profile->stats & XG_HAS(XG_STAT_PERCENTILE)))
    return 0;
  double most = strcmp(profile->format, "xray-fdr") == 0 ? most_seconds_fdr : most_seconds_basic;
  double cost = most * (double)profile->ticks_per_second;
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].calls.count >= FEWEST_CALLS)
      cost = MIN(cost, 2 * (double)profile->functions[i].calls.percentiles[XG_MED_SLOT]);
  return cost;
}

G_GNUC_PRINTF(2, 3) static void remark(GPtrArray *remarks, const char *format, ...) {
  va_list values;
  va_start(values, format);
  g_ptr_array_add(remarks, g_strdup_vprintf(format, values));
  va_end(values);
}

static void remark_on_tracer(const xg_profile *profile, GPtrArray *remarks) {
  double cost = profile->recording.estimated_overhead * (double)profile->call_count;
  if (3 * cost > (double)profile->whole)
    remark(remarks, "XRay's runtime may be %.0f%% of this time; `xgraph record` takes its cost out",
           MIN(90, 10 * round(10 * cost / (double)profile->whole)));
}

static void remark_on_correction(const xg_profile *profile, double blocked, double preempted,
                                 GPtrArray *remarks) {
  const xg_clock clock = profile->recording.clock;
  const double running = (double)profile->whole - (clock == XG_CLOCK_CPU ? 0 : blocked) -
                         (clock == XG_CLOCK_WALL ? preempted : 0);
  double timed = 0;
  for (size_t i = 1; i < profile->function_count; i++)
    timed += (double)(profile->functions[i].calls.count - profile->functions[i].calls.counted);
  if (timed >= ENOUGH_CALLS && profile->recording.overhead_per_call * timed > MAX(running, 0))
    remark(remarks, "tracing took longer than the calls, so their times are rough%s",
           timed < (double)profile->call_count ||
                   (profile->recording.counted_ids && profile->recording.counted_ids->len)
               ? ""
               : "; they are truer without --every-call");
}

static void remark_on_samples(const xg_profile *profile, GPtrArray *remarks) {
  uint64_t counted = 0, holding = 0;
  bool sampled = false;
  for (size_t i = 1; i < profile->function_count; i++) {
    counted += profile->functions[i].calls.counted > 0;
    holding += profile->functions[i].holds_counted;
    sampled |= profile->functions[i].calls.sampled;
  }
  GString *text = g_string_new(NULL);
  if (counted)
    g_string_printf(text, "%s counted, not timed%s; ",
                    xg_human_counted(counted, "short function").text,
                    profile->filtered ? ", whose filtered counts are estimates" : "");
  if (sampled && profile->recording.samples)
    remark(remarks, "%s~ marks times from %s", text->str,
           xg_human_counted(profile->recording.samples, "sample").text);
  else if (counted)
    remark(remarks, "%swithout samples, their time is in their callers' self time", text->str);
  if (holding)
    remark(remarks, XG_HOLDING_MARK " marks a self time that holds counted functions' time too");
  g_string_free(text, TRUE);
}

static void remark_on_idling(const xg_profile *profile, GPtrArray *remarks) {
  const uint64_t idle = xg_idle_time(profile);
  if (idle)
    remark(remarks, "%s of idle waiting for work or for other threads is outside the 100%%",
           xg_profile_human(profile, (double)idle).text);
}

static void remark_on_clock(const xg_profile *profile, double blocked, double preempted,
                            GPtrArray *remarks) {
  xg_human preemption = xg_profile_human(profile, preempted);
  if (profile->recording.clock == XG_CLOCK_CPU)
    remark(remarks, "running time alone: %s blocked%s and %s of preemption taken out",
           xg_profile_human(profile, blocked).text,
           xg_has_suspensions(profile) ? " or suspended" : "", preemption.text);
  else if (preempted && profile->recording.clock == XG_CLOCK_WALL)
    remark(remarks, "by the wall clock, with %s of preemption", preemption.text);
  else if (preempted && profile->filtered)
    remark(remarks, "%s of preemption taken out; --clock wall keeps it", preemption.text);
  else if (preempted)
    remark(remarks, "%s of preemption taken out (%s of the wall time); --clock wall keeps it",
           preemption.text, xg_human_share(preempted / (preempted + (double)profile->whole)).text);
}

static void add_pattern(GString *options, const char *option, const char *pattern) {
  if (!pattern)
    return;
  char *shown = xg_text_shorten(pattern, PATTERN_COLUMNS);
  g_string_append_printf(options, " %s '%s'", option, shown);
  g_free(shown);
}

static void remark_on_filters(const xg_recording *recording, GPtrArray *remarks) {
  if (recording->min_duration_ns)
    remark(remarks, "recorded with --min-duration: calls shorter than %s are missing",
           xg_human_time((double)recording->min_duration_ns, XG_NANOSECONDS).text);
  GString *options = g_string_new(NULL);
  if (recording->max_depth)
    g_string_append_printf(options, " --max-depth %" PRIu64, recording->max_depth);
  add_pattern(options, "--only", recording->only);
  add_pattern(options, "--skip", recording->skip);
  if (options->len)
    remark(remarks, "recorded with%s: other calls are their callers' self time", options->str);
  g_string_free(options, TRUE);
  if (recording->left_out && recording->left_out->len)
    remark(remarks, "--overhead left out %s, %s",
           xg_human_counted(recording->left_out->len, "short function").text,
           recording->samples ? "whose calls were not counted" : "now in the callers' self time");
}

static void remark_on_omission(const char *lead, const char *text, GPtrArray *remarks) {
  if (!text)
    return;
  char *shown = xg_text_shorten(text, 4 * (size_t)PATTERN_COLUMNS);
  remark(remarks, "%s%s", lead, shown);
  g_free(shown);
}

char **xg_recording_remarks(const xg_profile *profile) {
  GPtrArray *remarks = g_ptr_array_new();
  remark_on_tracer(profile, remarks);
  double blocked = 0, preempted = 0;
  for (size_t i = 1; i < profile->function_count; i++) {
    blocked += (double)profile->functions[i].blocked - (double)profile->functions[i].calls.idle;
    preempted += (double)profile->functions[i].preempted;
  }
  if (profile->recording.knows_waits) {
    remark_on_correction(profile, blocked, preempted, remarks);
    remark_on_clock(profile, blocked, preempted, remarks);
  }
  remark_on_samples(profile, remarks);
  remark_on_idling(profile, remarks);
  remark_on_filters(&profile->recording, remarks);
  remark_on_omission(XG_LOSS_LEAD, profile->recording.lost, remarks);
  remark_on_omission("", profile->recording.unmeasured, remarks);
  g_ptr_array_add(remarks, NULL);
  return (char **)g_ptr_array_free(remarks, FALSE);
}

char *xg_sampling_remark(const xg_calls *calls) {
  const xg_human samples = xg_human_counted(calls->samples, "sample");
  if (calls->untimed)
    return g_strdup_printf("%s; its time is from %s.",
                           calls->uncounted ? "Neither timed nor counted" : "Counted, not timed",
                           samples.text);
  if (calls->counted)
    return g_strdup_printf(
        "The percentiles are of the %s that %s timed; the others' time is from %s.",
        xg_human_counted(xg_timed_count(calls), "call").text,
        xg_timed_count(calls) == 1 ? "was" : "were", samples.text);
  return calls->self_sampled ? g_strdup("Samples tell its self time from its counted callees'.")
                             : NULL;
}
