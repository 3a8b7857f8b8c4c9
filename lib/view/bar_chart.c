#include "view/bar_chart.h"

#include "analyze/top/lines.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 20, USUAL_MEMBERS = 5, LONGEST_FULL_NAME = 48 };

typedef struct {
  const xg_ranking *ranking;
  GArray *bars;
  bool abridged;
} builder;

/* A category rests on the samples of its members. */
static xg_calls calls_behind(const xg_rank_row *row) {
  xg_calls calls = row->function ? row->function->calls : (xg_calls){.total = UINT64_MAX};
  for (size_t i = 0; i < row->member_count; i++)
    xg_calls_join_sampling(&calls, &row->members[i].function->calls);
  return calls;
}

static void add_bar(builder *build, const xg_rank_row *row, bool member) {
  const xg_ranking *ranking = build->ranking;
  const xg_categories *categories = ranking->options.categories;
  const xg_calls calls = calls_behind(row);
  const xg_stat stat = ranking->options.stat;
  const double whole = (double)MAX(ranking->whole, 1);
  xg_bar bar = {
      .row = row,
      .member = member,
      .remainder = categories && xg_category_is_remainder(categories, row->category),
      .value = xg_calls_human(ranking->profile, &calls, stat, row->value),
      .share = isnan(row->share)
                   ? (xg_human){""}
                   : xg_calls_share(ranking->profile, &calls, stat, row->share * whole, whole),
  };
  if (row->function && row->function->holds_counted && stat.kind == XG_STAT_SELF)
    g_strlcat(bar.value.text, XG_HOLDING_MARK, sizeof bar.value.text);
  g_array_append_val(build->bars, bar);
}

/* One line for rows that are not shown. */
static void add_rest(builder *build, const xg_rank_row *rows, size_t count, bool member) {
  const xg_ranking *ranking = build->ranking;
  xg_bar bar = {.member = member, .label = g_strdup_printf("… and %zu more", count)};
  if (xg_rank_adds_up(ranking->options.stat)) {
    double value = 0, share = 0;
    for (size_t i = 0; i < count; i++) {
      value += rows[i].value;
      share += rows[i].share;
    }
    bar.value = xg_stat_human(ranking->profile, ranking->options.stat, value);
    bar.share = xg_human_share(share);
  }
  g_array_append_val(build->bars, bar);
}

/* A single row takes no more room than a line that says it was left out. */
static size_t count_shown(const builder *build, size_t count, size_t usual) {
  return build->abridged && count > usual + 1 ? usual : count;
}

static void add_members(builder *build, const xg_rank_row *group) {
  size_t count = group->member_count;
  if (count == 1 && strcmp(group->members->name, group->name) == 0)
    return;
  size_t shown = count_shown(build, count, USUAL_MEMBERS);
  for (size_t i = 0; i < shown; i++)
    add_bar(build, &group->members[i], true);
  if (shown < count)
    add_rest(build, group->members + shown, count - shown, true);
}

static void add_bars(builder *build) {
  const xg_ranking *ranking = build->ranking;
  size_t count = ranking->row_count;
  size_t shown = ranking->options.to == SIZE_MAX ? count_shown(build, count, USUAL_ROWS) : count;
  for (size_t i = 0; i < shown; i++) {
    add_bar(build, &ranking->rows[i], false);
    add_members(build, &ranking->rows[i]);
  }
  if (shown < count)
    add_rest(build, ranking->rows + shown, count - shown, false);
}

static const xg_function *function_of(const xg_bar *bar) {
  return bar->row ? bar->row->function : NULL;
}

/* A function keeps its full name unless that is long, or another that is shown has it too. */
static void label_functions(xg_bar_chart *chart, const xg_profile *profile) {
  uint32_t *indexes = g_new(uint32_t, chart->bar_count + 1);
  GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
  GHashTable *repeated = g_hash_table_new(g_str_hash, g_str_equal);
  size_t count = 0;
  const xg_bar *end = chart->bars + chart->bar_count;
  for (const xg_bar *bar = chart->bars; bar < end; bar++) {
    if (!function_of(bar))
      continue;
    indexes[count++] = (uint32_t)(function_of(bar) - profile->functions);
    if (!g_hash_table_add(seen, (char *)bar->row->name))
      g_hash_table_add(repeated, (char *)bar->row->name);
  }
  char **short_names = xg_short_names(profile, indexes, count), **next = short_names;
  for (xg_bar *bar = chart->bars; bar < end; bar++) {
    if (!function_of(bar))
      continue;
    const char *name = bar->row->name, *short_name = *next++;
    bool full = strlen(name) <= LONGEST_FULL_NAME && !g_hash_table_contains(repeated, name);
    char *label = g_strconcat(full ? name : short_name, xg_guess_mark(function_of(bar)), NULL);
    bar->label = xg_printable(label);
    g_free(label);
  }
  g_strfreev(short_names);
  g_hash_table_unref(repeated);
  g_hash_table_unref(seen);
  g_free(indexes);
}

static void label_bars(xg_bar_chart *chart, const xg_profile *profile) {
  /* Julia's signatures are not C++, and would lose what tells them apart. */
  if (!xg_is_julia_profile(profile) && !g_str_equal(profile->format, XG_LINES_FORMAT))
    label_functions(chart, profile);
  for (xg_bar *bar = chart->bars; bar < chart->bars + chart->bar_count; bar++)
    if (!bar->label && bar->row)
      bar->label = xg_printable(bar->row->name);
}

static void scale_bars(xg_bar_chart *chart) {
  double longest = 0;
  for (size_t i = 0; i < chart->bar_count; i++)
    if (chart->bars[i].row)
      longest = MAX(longest, chart->bars[i].row->value);
  for (size_t i = 0; i < chart->bar_count; i++)
    if (chart->bars[i].row && longest > 0)
      chart->bars[i].length = chart->bars[i].row->value / longest;
}

/* The X of the columns "X before" and "X after", if they start at `column`; else NULL. */
static char *paired_title(const GPtrArray *titles, guint column) {
  const char *title = titles->pdata[column];
  if (column + 1 == titles->len || !g_str_has_suffix(title, " before") ||
      !g_str_has_suffix(titles->pdata[column + 1], " after"))
    return NULL;
  return g_strndup(title, strlen(title) - strlen(" before"));
}

static void add_extra_column(xg_bar_chart *chart, const char *title, guint column, bool paired) {
  g_ptr_array_add(chart->detail_titles, xg_printable(title));
  for (size_t i = 0; i < chart->bar_count; i++) {
    const xg_function *function = function_of(&chart->bars[i]);
    const uint64_t *counts = function && function->extras ? function->extras + column : NULL;
    char *cell = !counts  ? g_strdup("")
                 : paired ? g_strdup_printf("%" PRIu64 " → %" PRIu64, counts[0], counts[1])
                          : g_strdup_printf("%" PRIu64, counts[0]);
    g_ptr_array_add(chart->bars[i].details, cell);
  }
}

static char *count_calls(const xg_calls *calls, xg_stat stat) {
  if (calls->uncounted)
    return g_strdup("-");
  if (calls->counted && xg_is_latency(stat) && stat.kind != XG_STAT_MEAN)
    return g_strdup_printf("%s of %s", xg_human_count((double)xg_timed_count(calls)).text,
                           xg_human_count((double)calls->count).text);
  if (calls->open && !calls->count)
    return g_strdup_printf("%s open", xg_human_count((double)calls->open).text);
  return g_strdup(xg_human_count((double)calls->count).text);
}

/* A percentile means little without the number of calls behind it. */
static void add_calls_column(xg_bar_chart *chart, xg_stat stat) {
  g_ptr_array_add(chart->detail_titles, g_strdup("calls"));
  for (size_t i = 0; i < chart->bar_count; i++) {
    const xg_function *function = function_of(&chart->bars[i]);
    g_ptr_array_add(chart->bars[i].details,
                    function ? count_calls(&function->calls, stat) : g_strdup(""));
  }
}

static double blocked_in(const xg_profile *profile, const xg_rank_row *row, bool suspended) {
  const uint64_t apart = row->function ? xg_suspended_self(profile, row->function) : 0;
  double blocked = suspended || !row->function
                       ? (double)apart
                       : (double)(xg_blocked_self(profile, row->function) - apart);
  for (size_t i = 0; i < row->member_count; i++)
    blocked += blocked_in(profile, &row->members[i], suspended);
  return blocked;
}

static void add_blocked_column(xg_bar_chart *chart, const xg_ranking *ranking, bool suspended) {
  xg_bar *const end = chart->bars + chart->bar_count;
  bool any = false;
  for (const xg_bar *bar = chart->bars; bar < end; bar++)
    any |= bar->row && blocked_in(ranking->profile, bar->row, suspended) > 0;
  if (!any)
    return;
  xg_stat stat = ranking->options.stat;
  bool is_time_in_all = xg_rank_has_shares(stat) && stat.kind != XG_STAT_COUNT;
  g_ptr_array_add(chart->detail_titles, g_strdup(suspended ? "suspended" : "blocked"));
  for (xg_bar *bar = chart->bars; bar < end; bar++) {
    double blocked = bar->row ? blocked_in(ranking->profile, bar->row, suspended) : 0;
    g_ptr_array_add(bar->details,
                    g_strdup(blocked > 0 ? xg_profile_human(ranking->profile, blocked).text : ""));
    if (blocked > 0 && is_time_in_all)
      bar->blocked_length =
          MIN(bar->blocked_length + bar->length * (blocked / bar->row->value), bar->length);
  }
}

static void add_details(xg_bar_chart *chart, const xg_ranking *ranking) {
  const xg_profile *profile = ranking->profile;
  for (size_t i = 0; i < chart->bar_count; i++)
    chart->bars[i].details = g_ptr_array_new_with_free_func(g_free);
  if ((profile->stats & XG_HAS(XG_STAT_COUNT)) && ranking->options.stat.kind != XG_STAT_COUNT)
    add_calls_column(chart, ranking->options.stat);
  add_blocked_column(chart, ranking, false);
  add_blocked_column(chart, ranking, true);
  for (guint column = 0; column < profile->extra_columns->len; column++) {
    char *pair = paired_title(profile->extra_columns, column);
    add_extra_column(chart, pair ? pair : profile->extra_columns->pdata[column], column,
                     pair != NULL);
    column += pair != NULL;
    g_free(pair);
  }
}

static const char *quantity_of(const xg_profile *profile) {
  return profile->unit ? profile->unit : "time";
}

/* Without callers, self and total are the same, and need no name. */
static bool is_plain_quantity(const xg_ranking *ranking) {
  xg_stat_kind kind = ranking->options.stat.kind;
  return !ranking->profile->edge_count && (kind == XG_STAT_SELF || kind == XG_STAT_TOTAL);
}

static char *make_title(const xg_ranking *ranking, const char *noun) {
  xg_stat stat = ranking->options.stat;
  const char *unit = quantity_of(ranking->profile);
  char *title;
  if (stat.kind == XG_STAT_COUNT)
    title = g_strdup_printf("calls by %s", noun);
  else if (is_plain_quantity(ranking))
    title = g_strdup_printf("%s by %s", unit, noun);
  else
    title = g_strdup_printf(xg_rank_has_shares(stat) ? "%s %s by %s" : "%s %s of a call, by %s",
                            xg_stat_name(stat).text, unit, noun);
  if (stat.kind != XG_STAT_PERCENTILE)
    *title = g_ascii_toupper(*title);
  char *printable = xg_printable(title);
  g_free(title);
  return printable;
}

static char *make_summary(const xg_ranking *ranking) {
  const xg_profile *profile = ranking->profile;
  xg_stat stat = ranking->options.stat;
  char *input = xg_printable(profile->title);
  GString *summary = g_string_new(input);
  g_free(input);
  if (xg_rank_has_shares(stat))
    g_string_append_printf(summary, ", %s in all",
                           xg_stat_human(profile, stat, (double)ranking->whole).text);
  if (xg_idle_time(profile) && stat.kind != XG_STAT_COUNT)
    g_string_append_printf(summary, ", without %s idle",
                           xg_profile_human(profile, (double)xg_idle_time(profile)).text);
  if (ranking->row_count && ranking->row_count < ranking->ranked_count)
    g_string_append_printf(summary, ", rows %zu..%zu of %zu", ranking->options.from,
                           ranking->options.from + ranking->row_count, ranking->ranked_count);
  return g_string_free(summary, FALSE);
}

/* VTune's report by source line has lines where others have functions. */
static bool is_source_line(const xg_function *function) {
  const char *file = function->location.file;
  return file && g_str_has_prefix(function->name, file) &&
         g_str_has_prefix(function->name + strlen(file), "_L");
}

static const char *noun_for(const xg_ranking *ranking) {
  const xg_profile *profile = ranking->profile;
  if (ranking->options.categories)
    return xg_categories_noun(ranking->options.categories);
  if (xg_is_julia_profile(profile))
    return "LLVM module";
  if (g_str_equal(profile->format, XG_LINES_FORMAT))
    return "source line";
  for (size_t i = 1; i < profile->function_count; i++)
    if (is_source_line(&profile->functions[i]))
      return "source line";
  return "function";
}

xg_bar_chart *xg_bar_chart_create(const xg_ranking *ranking) {
  builder build = {.ranking = ranking,
                   .bars = g_array_sized_new(FALSE, FALSE, sizeof(xg_bar), USUAL_ROWS),
                   .abridged = !ranking->options.all};
  add_bars(&build);
  xg_bar_chart *chart = g_new(xg_bar_chart, 1);
  *chart = (xg_bar_chart){.summary = make_summary(ranking),
                          .noun = noun_for(ranking),
                          .detail_titles = g_ptr_array_new_with_free_func(g_free),
                          .bar_count = build.bars->len};
  chart->title = make_title(ranking, chart->noun);
  chart->value_title = is_plain_quantity(ranking)
                           ? xg_printable(quantity_of(ranking->profile))
                           : g_strdup(xg_stat_name(ranking->options.stat).text);
  chart->bars = (xg_bar *)(void *)g_array_free(build.bars, FALSE);
  label_bars(chart, ranking->profile);
  scale_bars(chart);
  add_details(chart, ranking);
  return chart;
}

void xg_bar_chart_free(xg_bar_chart *chart) {
  if (!chart)
    return;
  for (size_t i = 0; i < chart->bar_count; i++) {
    g_free(chart->bars[i].label);
    g_ptr_array_unref(chart->bars[i].details);
  }
  g_ptr_array_unref(chart->detail_titles);
  g_free(chart->bars);
  g_free(chart->summary);
  g_free(chart->value_title);
  g_free(chart->title);
  g_free(chart);
}

/* In one of Julia's signatures the function comes first, behind a wrapping that all share. */
char *xg_bar_fit_label(const xg_bar *bar, size_t width) {
  static const char tuple[] = "Tuple{", type_of[] = "typeof(";
  if (xg_text_width(bar->label) <= width || !g_str_has_prefix(bar->label, tuple))
    return xg_text_shorten(bar->label, width);
  const char *rest = bar->label + strlen(tuple);
  rest += g_str_has_prefix(rest, type_of) ? strlen(type_of) : 0;
  glong length = g_utf8_strlen(rest, -1), kept = length < (glong)width ? length : (glong)width - 2;
  char *head = g_utf8_substring(rest, 0, kept);
  char *marked = g_strconcat("…", head, kept < length ? "…" : "", NULL);
  char *fitted = xg_text_shorten(marked, width);
  g_free(marked);
  g_free(head);
  return fitted;
}

size_t xg_bar_chart_detail_width(const xg_bar_chart *chart, size_t column) {
  size_t width = xg_text_width(chart->detail_titles->pdata[column]);
  for (size_t i = 0; i < chart->bar_count; i++)
    width = MAX(width, xg_text_width(chart->bars[i].details->pdata[column]));
  return width;
}
