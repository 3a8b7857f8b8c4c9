#include "analyze/diagnose.h"

#include <stddef.h>
#include <string.h>

enum {
  RUNTIME_DEPTH_LIMIT = 64,
  RUNTIME_THRESHOLD_NS = 5000,
  TELLING_CALLS = 3, /* fewer say nothing about a filter */
};

static const struct {
  size_t offset;
  const char *noun;
} kinds[] = {
    {offsetof(xg_anomalies, unwound), "unwound frame"},
    {offsetof(xg_anomalies, orphan_exits), "orphan exit"},
    {offsetof(xg_anomalies, open), "open frame"},
    {offsetof(xg_anomalies, clock_steps), "clock step"},
    {offsetof(xg_anomalies, duplicate_buffers), "duplicate buffer"},
    {offsetof(xg_anomalies, forked_records), "forked record"},
    {offsetof(xg_anomalies, cut_records), "cut record"},
};

char *xg_anomalies_summary(const xg_anomalies *anomalies) {
  GString *summary = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    uint64_t count;
    memcpy(&count, (const char *)anomalies + kinds[i].offset, sizeof count);
    if (count)
      g_string_append_printf(summary, "%s%s", summary->len ? ", " : "",
                             xg_human_counted(count, kinds[i].noun).text);
  }
  return g_string_free(summary, summary->len == 0);
}

static bool is_format(const xg_profile *profile, const char *format) {
  return strcmp(profile->format, format) == 0;
}

static void add_cause(GString *line, uint64_t count, const char *noun, const char *cause) {
  if (count)
    g_string_append_printf(line, "%s%s (%s)", line->len ? "; " : "",
                           xg_human_counted(count, noun).text, cause);
}

static const char *cause_of_orphans(const xg_profile *profile) {
  const xg_anomalies *anomalies = &profile->anomalies;
  if (anomalies->forked_records)
    return "a child begins inside its parent's calls";
  if (is_format(profile, "xray-fdr"))
    return anomalies->unwound ? "coroutines, or the ring wrapped" : "the ring wrapped";
  return anomalies->unwound ? "coroutines, or lost records" : "tracing began inside a call";
}

static char *describe_anomalies(const xg_profile *profile) {
  const xg_anomalies *anomalies = &profile->anomalies;
  const char *causes[G_N_ELEMENTS(kinds)] = {
      "left by an exception or longjmp",
      cause_of_orphans(profile),
      "still running when the trace ended",
      "the clock ran backwards, so the call counts as 0",
      "written twice by the runtime, and dropped",
      "repeated by a fork, and counted once",
      is_format(profile, "xray-fdr")
          ? "the file is truncated, or typed events made the runtime cut a buffer short"
          : "the file is truncated",
  };
  GString *line = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    uint64_t count;
    memcpy(&count, (const char *)anomalies + kinds[i].offset, sizeof count);
    add_cause(line, count, kinds[i].noun, causes[i]);
  }
  return g_string_free(line, line->len == 0);
}

/* The filter leaves nothing below 5 µs. */
static bool seems_filtered(const xg_profile *profile) {
  uint64_t shortest = UINT64_MAX;
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].calls.count)
      shortest = MIN(shortest, profile->functions[i].calls.min);
  double nanoseconds = 1e9 * xg_profile_seconds(profile, (double)shortest);
  return profile->ticks_per_second && profile->call_count >= TELLING_CALLS &&
         nanoseconds >= RUNTIME_THRESHOLD_NS;
}

static void diagnose_recording(xg_profile *profile) {
  const xg_anomalies *anomalies = &profile->anomalies;
  bool fdr = is_format(profile, "xray-fdr");
  if (profile->function_count == 1 && !anomalies->orphan_exits)
    xg_note(profile->notes,
            "%s: the trace has no calls. Compile with -fxray-instrument "
            "-fxray-instruction-threshold=1, record with `xgraph record` or "
            "func_duration_threshold_us=0, and let the program exit normally",
            profile->title);
  if (fdr && anomalies->orphan_exits && !anomalies->forked_records)
    xg_note(profile->notes, "the FDR ring seems to have wrapped, losing the oldest calls; raise "
                            "buffer_max or buffer_size in XRAY_FDR_OPTIONS");
  if (seems_filtered(profile))
    xg_note(profile->notes,
            "no call is shorter than 5 µs, so the runtime's default filter may have hidden some; "
            "`xgraph record` turns it off, as does func_duration_threshold_us=0 in XRAY_%s_OPTIONS",
            fdr ? "FDR" : "BASIC");
  /* Unwound frames stay in the runtime's depth count, and then the thread falls silent. */
  bool silenced = anomalies->open && anomalies->unwound + profile->deepest >= RUNTIME_DEPTH_LIMIT &&
                  anomalies->unwound;
  if (!fdr && (profile->deepest == RUNTIME_DEPTH_LIMIT || silenced))
    xg_note(profile->notes,
            "the runtime's default depth limit of 64%s seems to have hidden calls; `xgraph record` "
            "lifts it, as does max_stack_depth in XRAY_BASIC_OPTIONS",
            silenced ? ", which counts unwound frames," : "");
}

xg_error *xg_diagnose(xg_profile *profile, bool strict) {
  char *anomalies = describe_anomalies(profile);
  xg_error *error = NULL;
  if (anomalies && strict)
    error = xg_fail("%s: %s; without --strict, xgraph recovers", profile->title, anomalies);
  else if (anomalies)
    xg_note(profile->notes, "%s: %s", profile->title, anomalies);
  g_free(anomalies);
  if (!profile->filtered && (is_format(profile, "xray-basic") || is_format(profile, "xray-fdr")))
    diagnose_recording(profile);
  return error;
}
