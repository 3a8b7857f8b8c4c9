#include "analyze/diagnose.h"

#include "analyze/recording.h"

#include <string.h>

enum {
  RUNTIME_DEPTH_LIMIT = 64,
  RUNTIME_THRESHOLD_NS = 5000,
  FEWEST_CALLS = 3, /* fewer say nothing about a filter */
};

static bool is_format(const xg_profile *profile, const char *format) {
  return strcmp(profile->format, format) == 0;
}

static bool ring_wrapped(const xg_profile *profile) {
  return is_format(profile, "xray-fdr") && profile->signs.began_inside;
}

static const char *cause_of_orphans(const xg_profile *profile) {
  if (ring_wrapped(profile))
    return "the FDR ring wrapped";
  if (!g_str_has_prefix(profile->format, "xray-"))
    return "their entries were not recorded";
  if (!profile->signs.began_inside)
    return "coroutines, or lost entries";
  return profile->anomalies.forked_records ? "a child begins inside its parent's calls"
                                           : "tracing began inside a call";
}

/* Open calls whose time is known are no anomaly: any program that calls exit has them. */
static char *list_anomalies(const xg_profile *profile, bool with_causes) {
  const xg_anomalies *anomalies = &profile->anomalies;
  const struct {
    uint64_t count;
    const char *noun, *cause;
  } kinds[] = {
      {anomalies->unwound, "unwound frame", "left by an exception or longjmp"},
      {anomalies->orphan_exits, "orphan exit", cause_of_orphans(profile)},
      {profile->recording.times_open_calls ? 0 : anomalies->open, "open frame",
       "still running when the trace ended"},
      {anomalies->clock_steps, "clock step", "time ran backwards, so the call counts as 0"},
      {anomalies->duplicate_buffers, "duplicate buffer",
       "the runtime wrote each in place of another, whose calls are lost; `xgraph record` loses "
       "none"},
      {anomalies->forked_records, "forked record", "repeated by a fork, and counted once"},
      {anomalies->cut_records, "cut record",
       is_format(profile, "xray-fdr")
           ? "the file is truncated, or typed events made the runtime cut a buffer short"
           : "the file is truncated"},
  };
  GString *list = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (!kinds[i].count)
      continue;
    g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                           xg_human_counted(kinds[i].count, kinds[i].noun).text);
    if (with_causes)
      g_string_append_printf(list, " (%s)", kinds[i].cause);
  }
  return g_string_free(list, list->len == 0);
}

char *xg_anomalies_summary(const xg_profile *profile) {
  return list_anomalies(profile, false);
}

static bool seems_filtered(const xg_profile *profile) {
  uint64_t shortest = UINT64_MAX;
  for (size_t i = 1; i < profile->function_count; i++)
    if (xg_timed_count(&profile->functions[i].calls))
      shortest = MIN(shortest, profile->functions[i].calls.min);
  double nanoseconds = 1e9 * xg_profile_seconds(profile, (double)shortest);
  return profile->ticks_per_second && profile->call_count >= FEWEST_CALLS &&
         nanoseconds >= RUNTIME_THRESHOLD_NS;
}

static void diagnose_depth_limit(xg_profile *profile) {
  const xg_anomalies *anomalies = &profile->anomalies;
  /* The runtime counts from 0 again after each write, so later stacks can pass the limit. */
  bool reached = profile->deepest == RUNTIME_DEPTH_LIMIT ||
                 profile->signs.first_deep_turn == RUNTIME_DEPTH_LIMIT;
  /* Unwound frames stay in its count. That lowers the limit, until the thread falls silent. */
  bool silenced = anomalies->open && anomalies->unwound &&
                  anomalies->unwound + profile->deepest >= RUNTIME_DEPTH_LIMIT;
  bool lowered = anomalies->unwound && profile->deepest > XG_DEEP &&
                 profile->deepest < RUNTIME_DEPTH_LIMIT &&
                 anomalies->unwound + profile->deepest >= RUNTIME_DEPTH_LIMIT;
  if (reached || silenced || lowered)
    xg_note(profile->notes,
            "the runtime's default depth limit of 64%s seems to have hidden calls; `xgraph record` "
            "lifts it, as does max_stack_depth in XRAY_BASIC_OPTIONS",
            silenced || lowered ? ", which counts unwound frames," : "");
}

static void diagnose_recording(xg_profile *profile) {
  bool basic = is_format(profile, "xray-basic"), fdr = is_format(profile, "xray-fdr");
  if (profile->recording.ours || (!basic && !fdr && !is_format(profile, "xray-yaml")))
    return;
  if (profile->function_count == 1 && !profile->anomalies.orphan_exits)
    xg_note(profile->notes,
            "%s: the trace has no calls; compile with -fxray-instrument "
            "-fxray-instruction-threshold=1, record with `xgraph record` or "
            "func_duration_threshold_us=0, and let the program exit normally",
            profile->title);
  if (ring_wrapped(profile))
    xg_note(profile->notes, "the ring wrapped, so the oldest calls are gone; enlarge it with "
                            "`xgraph record --ring-size`, or buffer_max in XRAY_FDR_OPTIONS");
  if (profile->signs.settings_chosen)
    return;
  if ((basic || fdr) && seems_filtered(profile))
    xg_note(profile->notes,
            "no call is shorter than 5 µs, so the runtime's default filter may have hidden some; "
            "`xgraph record` turns it off, as does func_duration_threshold_us=0 in XRAY_%s_OPTIONS",
            fdr ? "FDR" : "BASIC");
  if (basic)
    diagnose_depth_limit(profile);
}

void xg_note_anomalies(const xg_profile *profile, xg_notes *notes) {
  char *anomalies = list_anomalies(profile, true);
  if (anomalies)
    xg_note(notes, "%s: %s", profile->title, anomalies);
  g_free(anomalies);
}

xg_error *xg_diagnose(xg_profile *profile, bool strict) {
  char *anomalies = list_anomalies(profile, true);
  xg_error *error = NULL;
  if (anomalies && strict)
    error = xg_fail("%s: %s; without --strict, xgraph recovers", profile->title, anomalies);
  else
    xg_note_anomalies(profile, profile->notes);
  g_free(anomalies);
  if (!error && strict && profile->recording.lost)
    error = xg_fail("%s: calls were lost: %s", profile->title, profile->recording.lost);
  if (!error && strict && profile->skipped_input)
    error = xg_fail("%s: lines were skipped; without --strict, xgraph recovers", profile->title);
  if (profile->recording.times_open_calls && profile->anomalies.open && !profile->filtered)
    xg_note(profile->notes,
            "%s: %s lasted until the program or thread ended; that time is in self and total, but "
            "in no percentile",
            profile->title, xg_human_counted(profile->anomalies.open, "open call").text);
  if (!profile->filtered)
    diagnose_recording(profile);
  if (is_format(profile, "xray-basic") || is_format(profile, "xray-fdr"))
    profile->recording.estimated_overhead = xg_estimate_tracer_cost(profile);
  char **remarks = xg_recording_remarks(profile);
  for (char **remark = remarks; *remark; remark++)
    xg_note(profile->notes, "%s: %s", profile->title, *remark);
  g_strfreev(remarks);
  return error;
}
