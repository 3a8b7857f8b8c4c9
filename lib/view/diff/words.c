#include "view/diff/words.h"

#include "analyze/lookup.h"

#include <math.h>
#include <string.h>

char *xg_diff_title(const xg_diff *diff) {
  return g_strdup_printf("%s vs %s", diff->sides[XG_BASE]->title, diff->sides[XG_HEAD]->title);
}

char *xg_diff_verdict(const xg_diff *diff) {
  size_t slower = diff->regressions.count, faster = diff->improvements.count;
  GString *text = g_string_new(NULL);
  if (strcmp(xg_diff_outcome(diff), "unclear") == 0)
    g_string_append(text, "Unclear: the runs vary too much to tell");
  else if (strcmp(xg_diff_outcome(diff), "unknown") == 0)
    g_string_printf(text, "No verdict: %zu slower and %zu faster, in one run a side", slower,
                    faster);
  else if (!faster)
    g_string_append(text, slower ? xg_human_counted(slower, "regression").text : "No regression");
  else
    g_string_printf(text, "%s, %s",
                    slower ? xg_human_counted(slower, "regression").text : "No regression",
                    xg_human_counted(faster, "improvement").text);
  return g_string_free(text, FALSE);
}

static void append_change(GString *text, const xg_change *change) {
  g_string_append(text, xg_human_amount(change).text);
  const xg_human interval = xg_human_interval(change);
  if (*interval.text)
    g_string_append_printf(text, " (%s)", interval.text);
}

xg_place xg_diff_place(const xg_diff *diff, const xg_source_options *source, uint32_t row) {
  const xg_profile *side;
  const xg_function *function = xg_diff_latest(diff, row, &side);
  return function ? xg_place_of(source, side, function) : (xg_place){0};
}

char *xg_diff_sites(const xg_diff *diff, const xg_source_options *source, uint32_t caller,
                    uint32_t callee) {
  const xg_profile *head = diff->sides[XG_HEAD];
  const xg_function *from = diff->rows[caller].sides[XG_HEAD],
                    *to = diff->rows[callee].sides[XG_HEAD];
  const xg_edge *edge = from && to ? xg_profile_find_edge(head, (uint32_t)(from - head->functions),
                                                          (uint32_t)(to - head->functions))
                                   : NULL;
  return edge ? xg_sites_text(source, head, edge) : NULL;
}

static void append_chief(GString *text, const xg_diff *diff, const xg_source_options *source,
                         uint32_t index) {
  const xg_change *change = xg_diff_cause(&diff->rows[index]);
  char **names = xg_all_short_names(diff->both);
  xg_place place = xg_diff_place(diff, source, index);
  g_string_append(text, index == XG_ROOT ? "the whole program" : names[index]);
  g_strfreev(names);
  if (place.text)
    g_string_append_printf(text, " (%s)", place.text);
  if (change->measured)
    g_string_append_printf(text, ", %s %s",
                           xg_diff_measure_name(diff, index, diff->rows[index].cause).text,
                           xg_human_amount(change).text);
  else
    g_string_append_printf(text, ", %s, %s per run", xg_diff_status(&diff->rows[index]),
                           xg_diff_effect(diff, change->effect).text);
  xg_place_clear(&place);
}

char *xg_diff_sentence(const xg_diff *diff, const xg_source_options *source) {
  char *verdict = xg_diff_verdict(diff);
  GString *text = g_string_new(verdict);
  g_free(verdict);
  const char *outcome = xg_diff_outcome(diff);
  const xg_diff_list list = diff->regressions.count ? diff->regressions : diff->improvements;
  if (strcmp(outcome, "unknown") == 0)
    g_string_append(text, ", which may be noise");
  else if (list.count)
    append_chief(g_string_append(text, list.count > 1 ? ": chiefly " : ": "), diff, source,
                 list.rows[0]);
  else if (strcmp(outcome, "pass") == 0 && diff->options.stat.kind == XG_STAT_NONE)
    g_string_append(text, ": no function changed beyond noise");
  else if (strcmp(outcome, "pass") == 0)
    g_string_append_printf(text, ": no function's %s changed beyond noise",
                           xg_stat_name(diff->options.stat).text);
  return g_string_free(g_string_append_c(text, '.'), FALSE);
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
  if (strcmp(xg_diff_outcome(diff), "unclear") == 0)
    return g_strdup("Raise --time-limit, or compare when the machine is quieter.");
  return diff->unconfirmed
             ? g_strdup_printf(
                   "%s seemed slower in the traces, but untraced runs show no cost to the program.",
                   xg_human_counted(diff->unconfirmed, "function").text)
             : NULL;
}

static char *describe_whole(const xg_diff *diff) {
  const xg_change *changes = diff->rows[XG_ROOT].changes;
  xg_measure measure = changes[XG_MEASURE_MEAN].measured ? XG_MEASURE_MEAN : XG_MEASURE_CALLS;
  if (!changes[measure].measured)
    return NULL;
  GString *text = g_string_new(NULL);
  g_string_append(text, "Whole program");
  if (diff->timing.pairs && diff->options.stat.kind == XG_STAT_NONE)
    g_string_append_printf(text, ", untraced, %s a side",
                           xg_human_counted(diff->timing.pairs, "run").text);
  g_string_append_printf(text, ": %s → %s%s, ", xg_diff_human(diff, XG_ROOT, measure, XG_BASE).text,
                         xg_diff_human(diff, XG_ROOT, measure, XG_HEAD).text,
                         measure == XG_MEASURE_CALLS ? " calls" : "");
  append_change(text, &changes[measure]);
  if (changes[XG_MEASURE_TYPICAL].measured)
    append_change(g_string_append(text, "; a typical function "), &changes[XG_MEASURE_TYPICAL]);
  return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static char *describe_doubt(const xg_diff *diff) {
  const xg_change *time = &diff->rows[XG_ROOT].changes[XG_MEASURE_MEAN];
  if (!diff->knows_noise || diff->timing.pairs || diff->regressions.count ||
      time->change < diff->options.threshold)
    return NULL;
  return g_strdup("The whole program may be slower, but the runs vary too much to tell; add more.");
}

static char *describe_runs(const xg_diff *diff) {
  size_t functions = diff->both->function_count - 1;
  return g_strdup_printf("%s against %zu; %zu of %zu functions are on both sides; the threshold "
                         "is %s%%.",
                         xg_human_counted(diff->run_counts[XG_BASE], "run").text,
                         diff->run_counts[XG_HEAD],
                         functions - diff->added.count - diff->removed.count, functions,
                         xg_human_count(100 * diff->options.threshold).text);
}

static char *describe_noise(const xg_diff *diff) {
  if (diff->timing.pairs && diff->options.stat.kind == XG_STAT_NONE)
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
  xg_stat_kind chosen = diff->options.stat.kind;
  bool callees = chosen == XG_STAT_NONE || chosen == XG_STAT_COUNT;
  return count ? g_strdup_printf("%s changed only as a result; --all lists every function.",
                                 xg_human_counted(count, callees ? "callee" : "caller").text)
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
  char *remarks[] = {describe_whole(diff),  describe_doubt(diff),     describe_runs(diff),
                     describe_noise(diff),  describe_followers(diff), describe_unnamed(diff),
                     describe_merged(diff), describe_filters(diff),   describe_tracer(diff),
                     describe_timing(diff)};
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
    return say(per_call ? "mean self" : row == XG_ROOT && diff->timing.pairs ? "time" : "self");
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
