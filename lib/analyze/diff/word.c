#include "analyze/diff/word.h"

#include "analyze/lookup.h"
#include "support/containers/array.h"
#include "symbols/names/short_names.h"

#include <math.h>
#include <string.h>

char *xg_diff_title(const xg_diff *diff) {
  return g_strdup_printf("%s vs %s", diff->sides[XG_BASE]->title, diff->sides[XG_HEAD]->title);
}

/* Without turns, the whole program can have moved by the threshold and yet too uncertainly. */
static bool whole_is_unclear(const xg_diff *diff) {
  const xg_change *time = &diff->rows[XG_ROOT].changes[XG_MEASURE_MEAN];
  if (diff->by_turns)
    return xg_timing_is_unclear(&diff->timing, diff->options.threshold);
  return time->measured && !time->direction && time->change >= diff->options.threshold &&
         time->low > 0;
}

static size_t count_benchmarks(const xg_diff *diff, const char *status) {
  size_t count = 0;
  for (size_t i = 0; i < diff->benchmark_count; i++)
    count += strcmp(xg_benchmark_status(diff, &diff->benchmarks[i]), status) == 0;
  return count;
}

xg_outcome xg_diff_conclude(const xg_diff *diff) {
  if (!diff->knows_noise && !diff->options.threshold_given && !diff->by_turns)
    return XG_UNKNOWN;
  if (diff->regressions.count)
    return XG_FAILS;
  return diff->options.stat.kind == XG_STAT_NONE &&
                 (whole_is_unclear(diff) || count_benchmarks(diff, "unclear"))
             ? XG_UNDECIDED
             : XG_PASSES;
}

const char *xg_outcome_name(xg_outcome outcome) {
  return (const char *[]){"pass", "fail", "unclear", "unknown"}[outcome];
}

const char *xg_benchmark_status(const xg_diff *diff, const xg_benchmark *benchmark) {
  if (!benchmark->on[XG_BASE] || !benchmark->on[XG_HEAD])
    return benchmark->on[XG_HEAD] ? "added" : "removed";
  if (xg_timing_is_unclear(&benchmark->timing, diff->options.threshold))
    return "unclear";
  const xg_direction direction = xg_timing_direction(&benchmark->timing, diff->options.threshold);
  return direction == XG_SLOWER ? "slower" : direction == XG_FASTER ? "faster" : "unchanged";
}

static int largest_change_first(const void *left, const void *right, void *unused) {
  (void)unused;
  const xg_benchmark *a = *(const xg_benchmark *const *)left,
                     *b = *(const xg_benchmark *const *)right;
  return XG_COMPARE(fabs(log1p(b->timing.change)), fabs(log1p(a->timing.change)));
}

const xg_benchmark **xg_ranked_benchmarks(const xg_diff *diff) {
  enum { BY_CHANGE = 3 };
  static const char *const statuses[] = {"slower", "unclear", "faster",
                                         "added",  "removed", "unchanged"};
  const xg_benchmark **ranked = g_new(const xg_benchmark *, diff->benchmark_count + 1),
                     **next = ranked;
  for (size_t status = 0; status < G_N_ELEMENTS(statuses); status++) {
    const xg_benchmark **first = next;
    for (size_t i = 0; i < diff->benchmark_count; i++)
      if (strcmp(xg_benchmark_status(diff, &diff->benchmarks[i]), statuses[status]) == 0)
        *next++ = &diff->benchmarks[i];
    if (status < BY_CHANGE)
      g_qsort_with_data(first, (gint)(next - first), sizeof(void *), largest_change_first, NULL);
  }
  return ranked;
}

/* The head's own median could contradict the change, which is of pairs. */
xg_change xg_benchmark_change(const xg_benchmark *benchmark) {
  const xg_timing *timing = &benchmark->timing;
  return (xg_change){
      .measured = timing->pairs,
      .values = {timing->seconds[XG_BASE], timing->seconds[XG_BASE] * (1 + timing->change)},
      .change = timing->pairs ? timing->change : NAN,
      .low = timing->low,
      .high = timing->high};
}

xg_human xg_benchmark_time(const xg_benchmark *benchmark, xg_side side) {
  const xg_change change = xg_benchmark_change(benchmark);
  return change.measured ? xg_human_time(change.values[side] * XG_NANOSECONDS, XG_NANOSECONDS)
                         : (xg_human){"-"};
}

static void word_benchmarks(GString *text, const xg_diff *diff) {
  const size_t shared =
      diff->benchmark_count - count_benchmarks(diff, "added") - count_benchmarks(diff, "removed");
  const size_t slower = count_benchmarks(diff, "slower"), faster = count_benchmarks(diff, "faster"),
               unclear = count_benchmarks(diff, "unclear");
  const xg_human all = xg_human_counted(shared, "benchmark");
  if (slower)
    g_string_printf(text, "A regression in %zu of %s", slower, all.text);
  else if (unclear)
    g_string_printf(text, "Unclear: no verdict on %zu of %s", unclear, all.text);
  else
    g_string_printf(text, "No regression in %s", all.text);
  if (faster)
    g_string_append_printf(text, ", %s", xg_human_counted(faster, "improvement").text);
  if (slower && unclear)
    g_string_append_printf(text, ", %zu unclear", unclear);
}

char *xg_diff_verdict(const xg_diff *diff) {
  const size_t slower = diff->regressions.count, faster = diff->improvements.count;
  GString *text = g_string_new(NULL);
  if (diff->named_benchmarks) {
    word_benchmarks(text, diff);
  } else if (diff->outcome == XG_UNDECIDED) {
    g_string_append(text, "Unclear: the runs vary too much to tell");
  } else if (diff->outcome == XG_UNKNOWN) {
    g_string_printf(text, "No verdict: %zu slower and %zu faster, in one run a side", slower,
                    faster);
  } else {
    g_string_append(text, slower ? xg_human_counted(slower, "regression").text : "No regression");
    if (faster)
      g_string_append_printf(text, ", %s", xg_human_counted(faster, "improvement").text);
  }
  return g_string_free(text, FALSE);
}

char *xg_diff_floor(const xg_diff *diff) {
  if (diff->outcome != XG_PASSES || diff->improvements.count)
    return NULL;
  const xg_human threshold = xg_human_count(100 * diff->options.threshold);
  if (diff->by_turns)
    return g_strdup_printf("No change large enough to count: %s must clearly move by %s%%.",
                           diff->of_harness || diff->named_benchmarks ? "a benchmark"
                           : diff->benchmark_count                    ? "a loop or the program"
                                                                      : "the program",
                           threshold.text);
  const xg_stat stat = diff->options.stat;
  char *subject = stat.kind ? g_strconcat("a function's ", xg_stat_name(stat).text, NULL)
                            : g_strdup("a function");
  char *floor =
      stat.kind == XG_STAT_COUNT || !diff->both->whole
          ? g_strdup_printf("%s of the run or %d calls",
                            xg_human_share(XG_NOTABLE_PARTIAL_SHARE).text, XG_NOTABLE_CALLS)
          : g_strdup_printf("%s of the run",
                            xg_human_share(stat.percentile > XG_P50 ? XG_NOTABLE_PARTIAL_SHARE
                                                                    : XG_NOTABLE_SHARE)
                                .text);
  const bool per_call = stat.kind != XG_STAT_COUNT && diff->both->whole && !diff->both->unit &&
                        diff->both->ticks_per_second && (diff->both->stats & XG_HAS(XG_STAT_COUNT));
  char *text = g_strdup_printf(
      "No change large enough to count: %s must move by %s%%%s, and by %s%s%s%s.", subject,
      threshold.text, diff->knows_noise ? " beyond doubt" : "", floor, per_call ? " or " : "",
      per_call ? xg_human_time(XG_NOTABLE_TYPICAL_SECONDS * XG_NANOSECONDS, XG_NANOSECONDS).text
               : "",
      per_call ? " in each of many calls" : "");
  g_free(floor);
  g_free(subject);
  return text;
}

static void append_change(GString *text, const xg_change *change) {
  g_string_append(text, xg_human_amount(change).text);
  const xg_human interval = xg_human_interval(change);
  if (*interval.text)
    g_string_append_printf(text, " (%s)", interval.text);
}

static char *describe_tracer(const xg_diff *diff) {
  const double whole = (double)diff->sides[XG_BASE]->whole / (double)diff->sides[XG_BASE]->runs;
  if (diff->both->recording.ours ||
      (!diff->by_tracer && fabs(diff->tracer_effect) < 0.02 * whole) || diff->tracer_effect == 0)
    return NULL;
  return g_strdup_printf("The head makes %s traced calls, and their cost in XRay's runtime could "
                         "explain %s per run, which is not blamed; `xgraph record` takes it out.",
                         diff->tracer_effect > 0 ? "more" : "fewer",
                         xg_diff_effect(diff, diff->tracer_effect).text);
}

static char *describe_timing(const xg_diff *diff) {
  const xg_timing *timing = &diff->timing;
  if (diff->outcome == XG_UNDECIDED)
    return g_strdup(diff->by_turns ? "Raise --time-limit, or compare when the machine is quieter."
                                   : "It may be slower by the threshold; add more runs.");
  if (!diff->by_turns || diff->outcome != XG_PASSES)
    return NULL;
  if (timing->pairs && timing->low > 0) {
    char **names = diff->suspect ? xg_diff_short_names(diff, &diff->suspect, 1) : NULL;
    char *text = g_strdup_printf("The program has a cost below the threshold%s%s.",
                                 names ? "; the traces point to " : "", names ? *names : "");
    g_strfreev(names);
    return text;
  }
  return diff->unconfirmed
             ? g_strdup_printf("%s seemed slower in the traces, but any cost to the program is "
                               "below the threshold.",
                               xg_human_counted(diff->unconfirmed, "function").text)
             : NULL;
}

static char *describe_whole(const xg_diff *diff) {
  const xg_change *changes = diff->rows[XG_ROOT].changes;
  xg_measure measure = changes[XG_MEASURE_MEAN].measured ? XG_MEASURE_MEAN : XG_MEASURE_CALLS;
  if (!changes[measure].measured || (diff->by_turns && !diff->timing.pairs))
    return NULL;
  GString *text = g_string_new(diff->of_harness ? "All benchmarks" : "Whole program");
  if (diff->benchmark_count)
    g_string_append(text, ", for the same work");
  if (diff->by_turns)
    g_string_append_printf(text, ", %s%s a side", diff->benchmark_count ? "" : "untraced, ",
                           xg_human_counted(diff->timing.pairs, "run").text);
  g_string_append_printf(text, ": %s → %s%s, ", xg_diff_human(diff, XG_ROOT, measure, XG_BASE).text,
                         xg_diff_human(diff, XG_ROOT, measure, XG_HEAD).text,
                         measure == XG_MEASURE_CALLS ? " calls" : "");
  append_change(text, &changes[measure]);
  if (changes[XG_MEASURE_TYPICAL].measured)
    append_change(g_string_append(text, "; a typical function "), &changes[XG_MEASURE_TYPICAL]);
  return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static char *describe_units(const xg_diff *diff) {
  if (diff->named_benchmarks)
    return g_strdup_printf("The unit of work is an iteration, as Google Benchmark counts and times "
                           "it, untraced; nothing else is compared.%s",
                           diff->regressions.count || diff->improvements.count
                               ? " The functions are from traces of the benchmarks that changed."
                               : "");
  if (!diff->benchmark_count)
    return NULL;
  char *unit = xg_short_name(&(xg_function){.name = diff->benchmarks->unit});
  char *text = g_strdup_printf(
      "The unit of work is a call of %s, and a run is as many as the base made; --per names "
      "another.%s",
      diff->benchmark_count > 1 ? "each loop's function" : unit,
      diff->of_harness ? " What the harness does not repeat is left out." : "");
  g_free(unit);
  return text;
}

static char *describe_recounting(const xg_diff *diff) {
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_benchmark *loop = &diff->benchmarks[i];
    if (loop->unit && loop->calls != 1)
      g_string_append_printf(
          text, "%sFor each call of %s on the base, the head makes %.3g, and its time is of those.",
          text->len ? " " : "", loop->name, loop->calls);
  }
  return g_string_free(text, !text->len);
}

static char *describe_runs(const xg_diff *diff) {
  size_t functions = diff->both->function_count - 1, shared = 0;
  for (size_t i = 1; i <= functions; i++)
    shared += xg_row_is_shared(&diff->rows[i]);
  return g_strdup_printf(
      "%s against %zu; %zu of %zu functions are on both sides; the threshold "
      "is %s%%.",
      xg_human_counted(diff->run_counts[XG_BASE], diff->by_turns ? "traced run" : "run").text,
      diff->run_counts[XG_HEAD], shared, functions,
      xg_human_count(100 * diff->options.threshold).text);
}

static char *describe_noise(const xg_diff *diff) {
  if (diff->by_turns)
    return NULL;
  if (!diff->knows_noise)
    return g_strdup_printf("With one run a side, noise cannot be told from change. Give several, "
                           "as in BASE... --vs HEAD...%s",
                           diff->options.threshold_given ? "" : ", or gate on a --threshold.");
  if (MIN(diff->run_counts[XG_BASE], diff->run_counts[XG_HEAD]) < 4)
    return g_strdup("With so few runs only large changes stand out; 5 a side are advised.");
  return diff->adjusted ? g_strdup("Changes in time are net of the machine's drift between runs.")
                        : NULL;
}

static char *describe_followers(const xg_diff *diff) {
  size_t count = 0;
  for (size_t i = 0; i < diff->others.count; i++)
    count += diff->rows[diff->others.rows[i]].follows;
  return count && diff->regressions.count + diff->improvements.count
             ? g_strdup_printf("%s changed only as a result; --all lists every function.",
                               xg_human_counted(count, "function").text)
             : NULL;
}

static char *describe_unnamed(const xg_diff *diff) {
  size_t count = 0;
  for (size_t i = 1; i < diff->both->function_count; i++)
    count += diff->both->functions[i].unnamed;
  return count ? g_strdup_printf("%s had no name, and ids match only within one build; give each "
                                 "side's map with --m1 and --m2.",
                                 xg_human_counted(count, "function").text)
               : NULL;
}

static char *describe_merged(const xg_diff *diff) {
  if (diff->both->runs == diff->run_counts[XG_BASE] + diff->run_counts[XG_HEAD])
    return NULL;
  return g_strdup("A merged profile counts as one run, the mean of those in it; give them apart.");
}

static char *describe_filters(const xg_diff *diff) {
  return diff->unevenly_filtered
             ? g_strdup("Only some inputs were saved with a filter, which shows as change.")
             : NULL;
}

char **xg_diff_short_names(const xg_diff *diff, const uint32_t *rows, size_t count) {
  char **all = xg_all_short_names(diff->both), **names = g_new0(char *, count + 1);
  for (size_t i = 0; i < count; i++)
    names[i] = g_strdup(rows[i] == XG_ROOT ? xg_diff_name(diff, XG_ROOT) : all[rows[i]]);
  g_strfreev(all);
  return names;
}

char **xg_diff_remarks(const xg_diff *diff) {
  char *remarks[] = {describe_whole(diff),   describe_units(diff),  describe_recounting(diff),
                     describe_runs(diff),    describe_noise(diff),  describe_followers(diff),
                     describe_unnamed(diff), describe_merged(diff), describe_filters(diff),
                     describe_tracer(diff),  describe_timing(diff), xg_diff_floor(diff)};
  char **list = g_new0(char *, G_N_ELEMENTS(remarks) + 1), **next = list;
  for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
    if (remarks[i])
      *next++ = remarks[i];
  return list;
}

const char *xg_diff_name(const xg_diff *diff, uint32_t row) {
  return row == XG_ROOT ? "(whole program)" : diff->both->functions[row].name;
}

const char *xg_diff_status(const xg_diff_row *row) {
  if (!row->sides[XG_BASE] != !row->sides[XG_HEAD])
    return row->sides[XG_HEAD] ? "added" : "removed";
  if (row->direction)
    return row->direction == XG_SLOWER ? "slower" : "faster";
  return row->follows ? "follows" : "unchanged";
}

static xg_human say(const char *text) {
  xg_human human;
  g_strlcpy(human.text, text, sizeof human.text);
  return human;
}

xg_human xg_diff_measure_name(const xg_diff *diff, uint32_t row, xg_measure measure) {
  bool per_call = row != XG_ROOT && (diff->both->stats & XG_HAS(XG_STAT_COUNT));
  switch (measure) {
  case XG_MEASURE_TYPICAL:
    return say(row == XG_ROOT ? "typical function" : "typical self");
  case XG_MEASURE_MEDIAN:
    return say("median self");
  case XG_MEASURE_CALLS:
    return say("calls");
  case XG_MEASURE_MEAN:
    return say(per_call ? "mean self" : row == XG_ROOT && diff->by_turns ? "time" : "self");
  case XG_MEASURE_REPETITION:
    return say("iteration");
  case XG_MEASURE_HOLDING:
    return say("waited for");
  case XG_MEASURE_TAIL:
    return say("p99 self");
  default:
    return say(xg_stat_name(diff->options.stat).text);
  }
}

xg_human xg_diff_human(const xg_diff *diff, uint32_t row, xg_measure measure, xg_side side) {
  const xg_change *change = &diff->rows[row].changes[measure];
  if (!xg_diff_has_value(diff, row, measure, side))
    return say("-");
  const xg_function *function = diff->rows[row].sides[side];
  if (measure == XG_MEASURE_MEAN && function && function->lumped && function->calls.self_sampled) {
    const double calls = (double)MAX(function->calls.count + function->calls.open, 1);
    return xg_sampled_human(diff->both, change->values[side], (double)function->calls.self_samples,
                            calls);
  }
  return measure == XG_MEASURE_CALLS ? xg_human_count(change->values[side])
                                     : xg_profile_human(diff->both, change->values[side]);
}

xg_human xg_human_change(double change) {
  xg_human human = {""};
  if (change >= 9)
    g_snprintf(human.text, sizeof human.text, "×%s", xg_human_count(MIN(1 + change, 1e18)).text);
  else if (fabs(change) < 0.0005)
    human = say("0%");
  else if (!isnan(change))
    g_ascii_formatd(human.text, sizeof human.text - 1, change < 0.9995 ? "%+.1f" : "%+.0f",
                    100 * change);
  if (*human.text == '+' || *human.text == '-')
    g_strlcat(human.text, "%", sizeof human.text);
  return human;
}

/* The ratio is then only that to the half tick which stands in for 0. */
static bool rose_from_nothing(const xg_change *change) {
  return change->measured && change->values[XG_BASE] == 0 && change->values[XG_HEAD] > 0;
}

xg_human xg_human_amount(const xg_change *change) {
  return rose_from_nothing(change) ? say("from 0") : xg_human_change(change->change);
}

xg_human xg_human_interval(const xg_change *change) {
  xg_human human = {""};
  if (change->measured && !isnan(change->low) && !rose_from_nothing(change))
    g_snprintf(human.text, sizeof human.text, "%s to %s", xg_human_change(change->low).text,
               xg_human_change(change->high).text);
  return human;
}

xg_human xg_diff_effect(const xg_diff *diff, double effect) {
  xg_human human = {""};
  if (diff->both->whole)
    g_snprintf(human.text, sizeof human.text, "%s%s", effect > 0 ? "+" : "",
               xg_profile_human(diff->both, effect ? effect : 0).text);
  return human;
}
