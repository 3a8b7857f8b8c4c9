#include "analyze/top/ranking.h"

#include "profile/stacks.h"
#include "support/containers/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse_rank(const char *text, size_t *rank) {
  guint64 number = *rank;
  bool valid = !*text || g_ascii_string_to_unsigned(text, 10, 0, SIZE_MAX, &number, NULL);
  *rank = (size_t)number;
  return valid;
}

xg_error *xg_rank_parse_range(const char *text, xg_rank_options *options) {
  char **ends = g_strsplit(text, "..", -1);
  bool valid = g_strv_length(ends) == 2 && parse_rank(ends[0], &options->from) &&
               parse_rank(ends[1], &options->to) && options->from < options->to;
  g_strfreev(ends);
  return valid ? NULL
               : xg_fail_usage("'%s' is not FROM..TO with FROM below TO; 0..10 is the first ten "
                               "rows, and 10.. the rest",
                               text);
}

xg_error *xg_rank_parse_minimum(const char *text, xg_rank_minimum *minimum) {
  char *unit;
  double amount = g_ascii_strtod(text, &unit);
  if (unit != text && isfinite(amount) && amount >= 0 && (!*unit || strcmp(unit, "%") == 0)) {
    *minimum = *unit ? (xg_rank_minimum){XG_MIN_SHARE, amount / 100}
                     : (xg_rank_minimum){XG_MIN_VALUE, amount};
    return NULL;
  }
  minimum->kind = XG_MIN_SECONDS;
  xg_error *error = xg_parse_duration(text, &minimum->amount);
  if (!error)
    return NULL;
  xg_error_free(error);
  return xg_fail_usage("'%s' is not a time, a share or a number, such as 1.5ms, 2%% or 1000", text);
}

bool xg_rank_adds_up(xg_stat stat) {
  return stat.kind == XG_STAT_SELF || stat.kind == XG_STAT_COUNT;
}

bool xg_rank_has_shares(xg_stat stat) {
  return xg_rank_adds_up(stat) || stat.kind == XG_STAT_TOTAL || stat.kind == XG_STAT_SUM;
}

bool xg_rank_needs_stacks(const xg_rank_options *options) {
  return options->categories && options->stat.kind == XG_STAT_TOTAL;
}

xg_error *xg_rank_check(const xg_rank_options *options) {
  xg_stat stat = options->stat;
  if (stat.kind == XG_STAT_NONE)
    return xg_fail_usage("there is no ranking by none; give --stat a statistic, such as self");
  if (options->categories && !xg_rank_adds_up(stat) && stat.kind != XG_STAT_TOTAL)
    return xg_fail_usage("a category has no %s; with --group-by, use --stat self, total or count",
                         xg_stat_name(stat).text);
  if (options->minimum.kind == XG_MIN_SHARE && !xg_rank_has_shares(stat))
    return xg_fail_usage("%s is no share of a whole; give --min a time, such as 1ms",
                         xg_stat_name(stat).text);
  return NULL;
}

const char *xg_rank_unit(const xg_ranking *ranking) {
  const xg_profile *profile = ranking->profile;
  if (ranking->options.stat.kind == XG_STAT_COUNT)
    return "calls";
  return profile->unit ? profile->unit : profile->ticks_per_second ? "seconds" : "ticks";
}

double xg_rank_value(const xg_ranking *ranking, double value) {
  bool counted = ranking->options.stat.kind == XG_STAT_COUNT;
  return counted ? value : xg_profile_seconds(ranking->profile, value);
}

static int compare_rows(const void *left, const void *right) {
  const xg_rank_row *a = left, *b = right;
  if (a->exact != b->exact)
    return XG_COMPARE(b->exact, a->exact);
  if (a->value != b->value)
    return XG_COMPARE(b->value, a->value);
  int order = strcmp(a->name, b->name);
  return order ? order : XG_COMPARE(a->function, b->function);
}

static int compare_members(const void *left, const void *right) {
  const xg_rank_row *a = left, *b = right;
  return a->category != b->category ? XG_COMPARE(a->category, b->category) : compare_rows(a, b);
}

static double share_of(const xg_ranking *ranking, uint64_t part) {
  if (!xg_rank_has_shares(ranking->options.stat))
    return NAN;
  return ranking->whole ? (double)part / (double)ranking->whole : 0;
}

/* Fills ranking->functions and ranking->whole, and returns how many functions there are. */
static size_t collect_functions(xg_ranking *ranking, xg_notes *notes) {
  const xg_profile *profile = ranking->profile;
  const xg_rank_options *options = &ranking->options;
  ranking->whole = options->stat.kind == XG_STAT_COUNT ? profile->call_count : profile->whole;
  ranking->functions = g_new(xg_rank_row, profile->function_count);
  size_t count = 0;
  bool any_file = false, any_excluded = false;
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_function *function = &profile->functions[i];
    xg_rank_row row = {.name = function->name, .function = function};
    const bool holds_idle_time = xg_is_latency(options->stat) || options->stat.kind == XG_STAT_SUM;
    if (!xg_calls_exact(profile, &function->calls, options->stat, &row.exact) ||
        (holds_idle_time && xg_is_idle(&function->calls)))
      continue;
    xg_calls_value(profile, &function->calls, options->stat, &row.value);
    const char *file = options->exclude_file ? xg_function_location(profile, function).file : NULL;
    bool excluded = options->exclude && xg_pattern_matches(options->exclude, row.name);
    any_file |= file != NULL;
    any_excluded |= excluded;
    if (!excluded && !(file && xg_pattern_matches(options->exclude_file, file)))
      ranking->functions[count++] = row;
    else if (xg_rank_adds_up(options->stat))
      ranking->whole -= row.exact;
  }
  if (options->exclude && !any_excluded)
    xg_note(notes, "--exclude matches no function");
  if (options->exclude_file && !any_file && count)
    xg_note(notes, "--exclude-file: no function shown has a known source file");
  for (xg_rank_row *row = ranking->functions; row < ranking->functions + count; row++) {
    bool sum = options->stat.kind == XG_STAT_SUM; /* which counts recursive calls again */
    row->share = share_of(ranking, sum ? row->function->calls.total : row->exact);
  }
  return count;
}

/* Members that call each other must count once, so the stacks are walked with each function
 * replaced by its category. */
static xg_error *measure_group_totals(xg_ranking *ranking, size_t function_count) {
  const xg_profile *profile = ranking->profile;
  if (!profile->stacks)
    return xg_fail_usage("%s: the total of a category needs call stacks, which this input lacks; "
                         "use --stat self",
                         profile->title);
  enum { EXCLUDED = 1, FIRST_CATEGORY };
  uint32_t *category = g_new(uint32_t, profile->function_count);
  for (size_t i = 0; i < profile->function_count; i++)
    category[i] = i == XG_ROOT ? XG_ROOT : EXCLUDED;
  for (const xg_rank_row *row = ranking->functions; function_count--; row++)
    category[row->function - profile->functions] = (uint32_t)(FIRST_CATEGORY + row->category);

  xg_profile *folded = xg_profile_create();
  folded->stack_count = profile->stack_count;
  folded->stacks = g_memdup2(profile->stacks, profile->stack_count * sizeof(xg_stack));
  for (size_t i = 0; i < folded->stack_count; i++)
    folded->stacks[i].function = category[folded->stacks[i].function];
  xg_error *error = NULL;
  for (uint32_t id = EXCLUDED, index; !error && id < FIRST_CATEGORY + ranking->ranked_count; id++)
    error = xg_profile_add_function(folded, id, "", &index);
  if (!error)
    error = xg_stacks_add_up(folded);
  if (!error)
    error = xg_stacks_derive_graph(folded);
  for (size_t i = 0; !error && i < ranking->ranked_count; i++)
    ranking->groups[i].exact = folded->functions[FIRST_CATEGORY + i].calls.total;
  xg_profile_free(folded);
  g_free(category);
  return error;
}

static xg_error *group_functions(xg_ranking *ranking, size_t function_count) {
  xg_categories *categories = ranking->options.categories;
  xg_rank_row *functions = ranking->functions;
  for (size_t i = 0; i < function_count; i++)
    functions[i].category = xg_categorize(categories, ranking->profile, functions[i].function);
  qsort(functions, function_count, sizeof *functions, compare_members);

  size_t count = ranking->ranked_count = xg_category_count(categories);
  xg_rank_row *groups = ranking->groups = g_new0(xg_rank_row, count + 1);
  for (size_t i = 0; i < function_count; i++) {
    xg_rank_row *group = &groups[functions[i].category];
    if (!group->member_count++)
      group->members = &functions[i];
    group->exact += functions[i].exact;
  }
  xg_error *error = xg_rank_needs_stacks(&ranking->options)
                        ? measure_group_totals(ranking, function_count)
                        : NULL;
  for (size_t i = 0; i < count; i++) {
    groups[i].name = xg_category_name(categories, i);
    groups[i].category = i;
    groups[i].value = (double)groups[i].exact;
    groups[i].share = share_of(ranking, groups[i].exact);
  }
  return error;
}

/* How many of the sorted rows reach the minimum. */
static size_t count_reaching(const xg_ranking *ranking, const xg_rank_row *rows, size_t count) {
  xg_rank_minimum minimum = ranking->options.minimum;
  /* So that 3ms, which is inexact as a double, admits a row of 3 ms. */
  double least = minimum.amount * (1 - 1e-14);
  for (; count; count--) {
    const xg_rank_row *last = &rows[count - 1];
    /* Rows are in order of sum and not of the share shown beside it, so go by the former. */
    double amount = minimum.kind == XG_MIN_SHARE ? share_of(ranking, last->exact)
                                                 : xg_rank_value(ranking, last->value);
    if (amount >= least)
      break;
  }
  return count;
}

static void select_rows(xg_ranking *ranking, xg_notes *notes) {
  xg_rank_row *rows = ranking->groups ? ranking->groups : ranking->functions;
  size_t count = ranking->ranked_count;
  qsort(rows, count, sizeof *rows, compare_rows);
  for (size_t i = 0; i < count; i++)
    rows[i].member_count = count_reaching(ranking, rows[i].members, rows[i].member_count);
  size_t reaching = count_reaching(ranking, rows, count);
  size_t to = MIN(ranking->options.to, reaching), from = MIN(ranking->options.from, to);
  ranking->rows = rows + from;
  ranking->row_count = to - from;
  if (count && !reaching)
    xg_note(notes, "no row reaches --min; the largest is %s",
            xg_stat_human(ranking->profile, ranking->options.stat, rows->value).text);
  else if (count && from == to)
    xg_note(notes, "--range starts past the end; the rows are 0..%zu", reaching);
}

static void note_lone_remainder(const xg_ranking *ranking, size_t function_count, xg_notes *notes) {
  const xg_categories *categories = ranking->options.categories;
  const xg_rank_row *first = ranking->functions;
  if (function_count && first->category == first[function_count - 1].category &&
      xg_category_is_remainder(categories, first->category))
    xg_note(notes, "no function has a known %s, so all are in %s", xg_categories_noun(categories),
            xg_category_name(categories, first->category));
}

static xg_error *check_input(const xg_ranking *ranking) {
  const xg_profile *profile = ranking->profile;
  const xg_rank_options *options = &ranking->options;
  const char *unit = xg_rank_unit(ranking);
  if (options->minimum.kind == XG_MIN_SECONDS && strcmp(unit, "seconds") != 0)
    return xg_fail_usage("the values are %s, not time; give --min a number or a share", unit);
  if (profile->unit && !profile->whole)
    return xg_fail("%s: no %s were counted, so there is nothing to rank", profile->title,
                   profile->unit);
  xg_error *error = xg_profile_require(profile, options->stat);
  return error || !options->categories ? error : xg_categories_check(options->categories, profile);
}

xg_error *xg_rank(const xg_profile *profile, const xg_rank_options *options, xg_notes *notes,
                  xg_ranking **out) {
  xg_ranking *ranking = g_new(xg_ranking, 1);
  *ranking = (xg_ranking){.profile = profile, .options = *options};
  xg_error *error = check_input(ranking);
  if (!error) {
    size_t count = ranking->ranked_count = collect_functions(ranking, notes);
    if (options->categories) {
      error = group_functions(ranking, count);
      note_lone_remainder(ranking, count, notes);
    }
  }
  if (error) {
    xg_ranking_free(ranking);
    return error;
  }
  select_rows(ranking, notes);
  *out = ranking;
  return NULL;
}

void xg_ranking_free(xg_ranking *ranking) {
  if (!ranking)
    return;
  g_free(ranking->functions);
  g_free(ranking->groups);
  g_free(ranking);
}
