#include "view/tail/words.h"

#include "analyze/tail/timeline.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_CAUSES = 12, USUAL_WAITS = 4 };

static xg_human time_of(const xg_tail *tail, double ticks) {
  return xg_profile_human(tail->profile, ticks);
}

xg_human xg_tail_excess(const xg_tail *tail, double excess) {
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s%s", excess > 0 ? "+" : "",
             time_of(tail, excess).text);
  return human;
}

xg_human xg_cause_excess(const xg_tail *tail, const xg_explanation *explanation,
                         const xg_cause *cause) {
  if (!cause->sampled || !tail->profile->recording.sample_period)
    return xg_tail_excess(tail, cause->excess);
  const double calls = (double)explanation->slow.count;
  const xg_human size =
      xg_sampled_human(tail->profile, fabs(cause->excess), cause->slow.samples * calls, calls);
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s%s",
             *size.text == '<'   ? ""
             : cause->excess > 0 ? "+"
                                 : "-",
             size.text);
  return human;
}

xg_human xg_cause_share(const xg_tail *tail, const xg_explanation *explanation,
                        const xg_cause *cause) {
  const double calls = (double)explanation->slow.count;
  const xg_calls behind = {.self_sampled = cause->sampled,
                           .self_samples = (uint64_t)llround(cause->slow.samples * calls)};
  return xg_calls_share(tail->profile, &behind, XG_STAT(SELF), cause->excess * calls,
                        explanation->gap * calls);
}

/* Of one call of the cause, in a group of that many calls. */
static xg_human time_per_call(const xg_tail *tail, const xg_cause *cause, xg_usage usage,
                              uint64_t group) {
  const double calls = usage.calls > 0 ? usage.calls : 1;
  return cause->sampled ? xg_sampled_human(tail->profile, usage.self / calls,
                                           usage.samples * (double)group, calls * (double)group)
                        : time_of(tail, usage.self / calls);
}

const char *xg_tail_state(const xg_tail *tail, xg_cause_state state) {
  static const char *const names[] = {[XG_WAS_RUNNING] = "running",
                                      [XG_WAS_BLOCKED] = "blocked",
                                      [XG_WAS_PREEMPTED] = "preempted",
                                      [XG_WAS_QUEUED] = "queued",
                                      [XG_WAS_SUSPENDED] = "suspended"};
  return tail->profile->recording.knows_waits ? names[state] : NULL;
}

char *xg_tail_preemption(const xg_tail *tail, const xg_explanation *explanation) {
  if (explanation->wall_preempted_share <= 0.5)
    return NULL;
  return g_strdup_printf(
      "By the wall clock the slow calls take %s, and %s of their excess is "
      "preemption: the processors were busy. The rest leaves it out; --clock wall keeps it.",
      time_of(tail, explanation->wall_slow_mean).text,
      xg_human_share(explanation->wall_preempted_share).text);
}

/* An average, which can be far below 1 without being 0. */
static xg_human calls_of(double calls) {
  return calls > 0 && calls < 0.01 ? (xg_human){"<0.01"} : xg_human_count(calls);
}

static xg_human factor_of(double ratio) {
  return ratio >= 10 ? xg_plain_number(round(ratio))
                     : xg_human_count(ratio >= 2 ? round(ratio * 10) / 10 : ratio);
}

static char *more_calls(const xg_cause *cause, const char *verb) {
  double before = cause->typical.calls, after = cause->affected.calls;
  /* A ratio to nearly nothing is large, and says little. */
  if (before < 0.1)
    return g_strdup_printf("rarely %s otherwise (%s → %s calls)", verb, calls_of(before).text,
                           calls_of(after).text);
  return g_strdup_printf("%s %s× as often (%s → %s)", verb, factor_of(after / before).text,
                         calls_of(before).text, calls_of(after).text);
}

char *xg_tail_reason(const xg_tail *tail, const xg_explanation *explanation,
                     const xg_cause *cause) {
  if (cause->kind == XG_NO_EXCESS)
    return g_strdup(cause->slow.calls == 0 ? "only in typical calls"
                    : cause->excess < 0    ? "takes less time"
                                           : "takes the same time");
  if (cause->function == XG_ROOT)
    return g_strdup("ready to run, but the processors were busy");
  const xg_human after = time_per_call(tail, cause, cause->affected, cause->affected_calls);
  if (cause->state == XG_WAS_QUEUED)
    return g_strdup_printf("longer in the queue (%s → %s)", time_of(tail, cause->typical.self).text,
                           time_of(tail, cause->affected.self).text);
  if (cause->kind == XG_ONLY_IN_SLOW && cause->affected.calls == 0)
    return g_strdup("not seen in typical calls");
  if (cause->kind == XG_ONLY_IN_SLOW)
    return g_strdup_printf("not in typical calls (%s × %s)", calls_of(cause->affected.calls).text,
                           after.text);
  if (cause->kind == XG_MORE_CALLS)
    return more_calls(cause, cause->function == explanation->function ? "recurses" : "called");
  if (cause->typical.calls == 0 || cause->affected.calls == 0)
    return g_strdup("takes longer in all");
  const xg_human before = time_per_call(tail, cause, cause->typical, explanation->typical.count);
  if (cause->kind == XG_SLOWER_CALLS)
    return g_strdup_printf("slower per call (%s → %s)", before.text, after.text);
  return g_strdup_printf("more calls (%s → %s) and slower (%s → %s)",
                         calls_of(cause->typical.calls).text, calls_of(cause->affected.calls).text,
                         before.text, after.text);
}

char *xg_tail_spread(const xg_explanation *explanation, const xg_cause *cause) {
  if (cause->kind == XG_NO_EXCESS)
    return g_strdup("");
  if (cause->spread == XG_UNKNOWN_SPREAD)
    return g_strdup("on average");
  if (cause->spread == XG_ONE_SPIKE)
    return g_strdup("one spike");
  const char *word = cause->spread == XG_SOME_CALLS                     ? "some"
                     : cause->affected_calls == explanation->slow.count ? "all"
                                                                        : "most";
  return g_strdup_printf("%s (%" PRIu64 " of %" PRIu64 ")", word, cause->affected_calls,
                         explanation->slow.count);
}

static char *why_none_is_slow(const xg_tail *tail, const xg_explanation *explanation) {
  const xg_calls *calls = &tail->profile->functions[explanation->function].calls;
  xg_human longest = time_of(tail, (double)calls->max);
  const uint64_t count = xg_timed_count(calls);
  if (count < 3)
    return g_strdup_printf("only %s ended, and a tail needs at least 3",
                           xg_human_counted(count, "call").text);
  if (explanation->bounds.raised)
    return g_strdup_printf("none of %s takes longer than the median, %s",
                           xg_human_counted(count, "call").text, longest.text);
  return g_strdup_printf("none of %s takes %s; the longest takes %s",
                         xg_human_counted(count, "call").text,
                         time_of(tail, (double)explanation->bounds.slow_from).text, longest.text);
}

char *xg_tail_slow_calls(const xg_tail *tail, const xg_explanation *explanation) {
  if (!explanation->slow.count)
    return why_none_is_slow(tail, explanation);
  const xg_tail_bounds *bounds = &explanation->bounds;
  const xg_calls *calls = &tail->profile->functions[explanation->function].calls;
  GString *text = g_string_new(NULL);
  g_string_printf(
      text, "%s of %s, ", xg_human_count((double)explanation->slow.count).text,
      xg_human_counted(xg_timed_count(calls), calls->counted ? "timed call" : "call").text);
  if (bounds->raised)
    g_string_append_printf(text, "over %s (the median, since the cut is no higher)",
                           time_of(tail, (double)(bounds->slow_from - 1)).text);
  else
    g_string_append_printf(text, "%s or more", time_of(tail, (double)bounds->slow_from).text);
  if (!bounds->raised && !tail->cut.timed)
    g_string_append_printf(text, " (%s)", xg_stat_name(XG_PERCENTILE(tail->cut.percentile)).text);
  return g_string_free(text, FALSE);
}

char *xg_tail_typical_calls(const xg_tail *tail, const xg_explanation *explanation) {
  return g_strdup_printf("%s, %s to %s (the middle half)",
                         xg_human_counted(explanation->typical.count, "call").text,
                         time_of(tail, (double)explanation->bounds.typical_from).text,
                         time_of(tail, (double)explanation->bounds.typical_to).text);
}

char *xg_tail_missed_calls(const xg_tail *tail, const xg_explanation *explanation,
                           const char *cause_name) {
  uint64_t all = xg_timed_count(&tail->profile->functions[explanation->function].calls);
  double below = 1 - (double)(explanation->slow.count + explanation->missed_calls) / (double)all;
  xg_percentile wider = (xg_percentile)floor(below * 1000 + 1e-9) * (XG_P100 / 1000);
  return g_strdup_printf("Below the cut, %s took %s or more, chiefly because of %s. "
                         "--above %s takes that in.",
                         xg_human_counted(explanation->missed_calls, "more call").text,
                         time_of(tail, (double)explanation->bounds.outlier_from).text, cause_name,
                         xg_stat_name(XG_PERCENTILE(wider)).text);
}

size_t xg_tail_shown_causes(const xg_tail *tail, const xg_explanation *explanation, double *rest) {
  size_t shown = tail->all ? explanation->cause_count : 1;
  while (shown < MIN(explanation->cause_count, USUAL_CAUSES) &&
         explanation->causes[shown].excess >= 0.01 * explanation->gap)
    shown++;
  /* A line for one other cause may as well name it. */
  shown += shown + 1 == explanation->cause_count;
  if (tail->top)
    shown = MIN(tail->top, explanation->cause_count);
  *rest = 0;
  for (size_t i = shown; i < explanation->cause_count; i++)
    *rest += explanation->causes[i].excess;
  return shown;
}

size_t xg_tail_shown_waits(const xg_tail *tail, const xg_explanation *explanation) {
  const double least = 0.05 * explanation->gap * (double)explanation->slow.count;
  size_t shown = tail->all ? explanation->waits.count : 0;
  while (shown < MIN(explanation->waits.count, USUAL_WAITS) &&
         (double)explanation->waits.rows[shown].total >= least)
    shown++;
  return shown;
}

const char *xg_tail_few_samples(const xg_tail *tail, const xg_explanation *explanation) {
  bool sampled = false;
  for (size_t i = 0; i < explanation->cause_count; i++)
    sampled |= explanation->causes[i].sampled;
  const bool short_call = explanation->slowest_count &&
                          explanation->slowest[explanation->slowest_count - 1].ref.duration <
                              XG_SAMPLES_IN_A_CALL * tail->profile->recording.sample_period;
  return sampled && short_call ? "One call has too few samples to tell a function's own time from "
                                 "its counted callees'."
                               : NULL;
}

const xg_cause *xg_next_in_library(const xg_tail *tail, const xg_explanation *explanation,
                                   const xg_cause *cause, const xg_cause *last) {
  const double least = MAX(0.01 * explanation->gap, 0.1 * cause->excess);
  for (const xg_cause *next = last ? last + 1 : explanation->in_libraries;
       next < explanation->in_libraries + explanation->in_library_count; next++)
    if (next->charged_to == cause->function && (tail->all || next->excess >= least))
      return next;
  return NULL;
}

const char *xg_wait_name(uint32_t kind) {
  static const char *const names[XG_WAIT_KINDS] = {[XG_BLOCKED] = "blocked",
                                                   [XG_PREEMPTED] = "preempted",
                                                   [XG_IN_TRACER] = "in the tracer",
                                                   [XG_SUSPENDED] = "suspended"};
  return kind == XG_IN_QUEUE ? "queued, while its worker did what is beneath" : names[kind];
}
