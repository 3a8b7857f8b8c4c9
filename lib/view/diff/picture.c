#include "view/diff/picture.h"

#include "support/text/text.h"
#include "view/diff/places.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { USUAL_NODES = 30, QUIET_NODES = 15, TOOLTIP_NAME_COLUMNS = 2000 };
enum { CAPTIONED_BENCHMARKS = 5, BENCHMARK_NAME_COLUMNS = 60 };

typedef struct {
  const xg_diff *diff;
  const xg_look *look;
  xg_pruned pruned;
  char **names; /* of the shown functions */
  bool has_changes;
  double largest_effect;
  xg_picture *picture;
} drawing;

static bool is_one_sided(const xg_diff_row *row) {
  return !row->sides[XG_BASE] != !row->sides[XG_HEAD];
}

static double cost_of(const xg_calls *calls) {
  return (double)MAX(MAX(calls->total, calls->self), calls->count);
}

/* What is to blame comes first, and then what was added or removed. */
static double *score_rows(drawing *state) {
  const xg_diff *diff = state->diff;
  size_t count = diff->both->function_count;
  double *scores = g_new0(double, count);
  for (size_t i = 1; i < count; i++) {
    const xg_diff_row *row = &diff->rows[i];
    double effect = fabs(xg_diff_cause(row)->effect);
    if (!row->direction && !is_one_sided(row))
      continue;
    scores[i] = (effect + 1) * (row->direction ? 100 : 1);
    state->largest_effect = MAX(state->largest_effect, effect);
    state->has_changes = true;
  }
  for (size_t i = 1; !state->has_changes && i < count; i++)
    scores[i] = 1 + (double)diff->both->functions[i].calls.self;
  return scores;
}

static void prune(drawing *state) {
  const xg_profile *both = state->diff->both;
  double *scores = score_rows(state);
  xg_arc *arcs = g_new(xg_arc, both->edge_count);
  for (size_t i = 0; i < both->edge_count; i++)
    arcs[i] =
        (xg_arc){both->edges[i].caller, both->edges[i].callee, cost_of(&both->edges[i].calls)};
  xg_prune_limits limits = state->look->limits;
  if (!limits.nodes)
    limits.nodes = state->has_changes ? USUAL_NODES : QUIET_NODES;
  xg_prune(&(xg_scored_graph){.scores = scores,
                              .function_count = both->function_count,
                              .arcs = arcs,
                              .arc_count = both->edge_count},
           limits, &state->pruned);
  g_free(arcs);
  g_free(scores);
}

/* Doubling or halving gets the full colour. */
static xg_colour colour_of(double change) {
  double steps = log2(1 + change);
  return xg_change_colour(isnan(steps) ? 0 : copysign(sqrt(MIN(fabs(steps), 1)), steps));
}

static xg_colour colour_of_row(const xg_diff_row *row) {
  return row->direction ? xg_change_colour(row->direction) : XG_GREY;
}

/* A statistic of a function or an edge on both sides. */
typedef struct {
  xg_stat stat;
  bool known[XG_SIDES];
  double values[XG_SIDES];
} value_pair;

static value_pair read_pair(const xg_diff *diff, const xg_calls *const calls[XG_SIDES],
                            xg_stat stat) {
  value_pair pair = {.stat = stat};
  for (xg_side side = 0; side < XG_SIDES; side++)
    pair.known[side] = xg_diff_value(diff, side, calls[side], stat, &pair.values[side]);
  return pair;
}

/* Something that appears counts as infinitely more. NAN if neither side has a value. */
static double change_of(value_pair pair) {
  double base = pair.values[XG_BASE], head = pair.values[XG_HEAD];
  return base > 0 ? head / base - 1 : head > 0 ? INFINITY : NAN;
}

static xg_human pair_value(const xg_diff *diff, value_pair pair, xg_side side) {
  if (!pair.known[side])
    return (xg_human){"-"};
  return pair.stat.kind == XG_STAT_COUNT
             ? xg_human_count(pair.values[side])
             : xg_stat_human(diff->sides[side], pair.stat, pair.values[side]);
}

static GString *new_line(GString *lines) {
  return lines->len ? g_string_append_c(lines, '\n') : lines;
}

/* "1.20 µs → 1.50 µs", the separator, and "+25.0%" */
static void append_pair(GString *text, const xg_diff *diff, value_pair pair, char separator) {
  if (!pair.known[XG_BASE] && !pair.known[XG_HEAD])
    return;
  g_string_append_printf(text, "%s → %s", pair_value(diff, pair, XG_BASE).text,
                         pair_value(diff, pair, XG_HEAD).text);
  if (pair.known[XG_HEAD] && isfinite(change_of(pair)))
    g_string_append_printf(text, "%c%s", separator, xg_human_change(change_of(pair)).text);
}

static void add_named_pair(GString *lines, const xg_diff *diff, value_pair pair) {
  if (!pair.known[XG_BASE] && !pair.known[XG_HEAD])
    return;
  g_string_append_printf(new_line(lines), "%s ", xg_stat_name(pair.stat).text);
  append_pair(lines, diff, pair, ' ');
}

static char *tooltip_of(const xg_diff *diff, const char *heading, const char *place,
                        const xg_calls *const calls[XG_SIDES]) {
  const xg_stat stats[] = {XG_STAT(COUNT),        XG_STAT(TOTAL),        XG_STAT(SELF),
                           XG_PERCENTILE(XG_P50), XG_PERCENTILE(XG_P99), XG_STAT(MAX)};
  char *shortened = xg_text_shorten(heading, TOOLTIP_NAME_COLUMNS);
  char *printable = xg_printable(place ? place : "");
  GString *lines = g_string_new(shortened);
  g_string_append_printf(lines, "%s%s", place ? "\n" : "", printable);
  g_free(printable);
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++)
    add_named_pair(lines, diff, read_pair(diff, calls, stats[i]));
  g_free(shortened);
  return g_string_free(lines, FALSE);
}

static void describe_row(GString *lines, const xg_diff *diff, uint32_t index) {
  const xg_diff_row *row = &diff->rows[index];
  const xg_change *change = xg_diff_cause(row);
  if (is_one_sided(row))
    g_string_append(lines, xg_diff_status(row));
  else if (row->direction)
    g_string_append_printf(
        lines, "%s %s\n%s → %s", xg_diff_measure_name(diff, index, row->cause).text,
        xg_human_amount(change).text, xg_diff_human(diff, index, row->cause, XG_BASE).text,
        xg_diff_human(diff, index, row->cause, XG_HEAD).text);
  if (lines->len && diff->both->whole && (diff->both->stats & XG_HAS(XG_STAT_COUNT)))
    g_string_append_printf(lines, "\n%s per run", xg_diff_effect(diff, change->effect).text);
  else if (is_one_sided(row))
    g_string_append_printf(lines, "\n%s", xg_diff_effect(diff, change->effect).text);
}

static void add_function(const drawing *state, size_t place) {
  const xg_diff *diff = state->diff;
  const xg_look *look = state->look;
  uint32_t index = state->pruned.functions[place];
  const xg_diff_row *row = &diff->rows[index];
  const xg_calls *calls[XG_SIDES];
  for (xg_side side = 0; side < XG_SIDES; side++)
    calls[side] = row->sides[side] ? &row->sides[side]->calls : NULL;

  char *id = g_strdup_printf("F%" PRIu32, index);
  xg_place source = xg_diff_place(diff, &look->source, index);
  char *tooltip = tooltip_of(diff, xg_diff_name(diff, index), source.text, calls);
  GString *detail = g_string_new(NULL);
  if (!look->vertex_label.given || is_one_sided(row))
    describe_row(detail, diff, index);
  add_named_pair(detail, diff, read_pair(diff, calls, look->vertex_label.stat));
  bool marked = (row->direction || is_one_sided(row)) && state->largest_effect > 0;
  double weight = marked ? sqrt(fabs(xg_diff_cause(row)->effect) / state->largest_effect) : 0;
  xg_picture_add_node(
      state->picture,
      &(xg_picture_node){
          .id = id,
          .name = state->names[place],
          .detail = detail->str,
          .tooltip = tooltip,
          .url = source.url,
          .colour = look->vertex_colour.given
                        ? colour_of(change_of(read_pair(diff, calls, look->vertex_colour.stat)))
                        : colour_of_row(row),
          .emphasis = row->direction ? 0.3 + 0.7 * weight : 0.5 * weight,
          .dashed = is_one_sided(row),
      });
  xg_place_clear(&source);
  g_string_free(detail, TRUE);
  g_free(tooltip);
  g_free(id);
}

/* Without -e, an arrow tells its calls, and both sides' if the callee's calls changed. */
static void label_link(GString *label, const drawing *state, const xg_diff_row *callee,
                       const xg_calls *const calls[XG_SIDES]) {
  xg_stat_choice choice = state->look->edge_label;
  value_pair pair = read_pair(state->diff, calls, xg_chosen_or(choice, XG_STAT(COUNT)));
  bool recounted = callee->follows || callee->changes[XG_MEASURE_CALLS].direction;
  if (choice.given || !calls[XG_BASE] || !calls[XG_HEAD] || (recounted && change_of(pair) != 0))
    append_pair(label, state->diff, pair, '\n');
  else if (pair.values[XG_HEAD] > 0)
    g_string_append_printf(label, "%s ×", xg_human_count(pair.values[XG_HEAD]).text);
}

static void add_link(const drawing *state, const xg_link *link) {
  const xg_diff *diff = state->diff;
  const xg_edge *edge = &diff->both->edges[link->arc];
  const xg_diff_row *callee = &diff->rows[edge->callee];
  const xg_calls *calls[XG_SIDES];
  for (xg_side side = 0; side < XG_SIDES; side++)
    calls[side] = xg_diff_edge(diff, side, edge->caller, edge->callee);

  char *heading = g_strconcat(state->names[link->caller], link->skipped ? " → … → " : " → ",
                              state->names[link->callee], NULL);
  char *sites = xg_diff_sites(diff, &state->look->source, edge->caller, edge->callee);
  char *tooltip = tooltip_of(diff, heading, sites, calls);
  g_free(sites);
  GString *label = g_string_new(NULL);
  label_link(label, state, callee, calls);
  xg_stat_choice colouring = state->look->edge_colour;
  double share = cost_of(&edge->calls) / (double)MAX(diff->both->whole, diff->both->call_count + 1);
  xg_picture_add_edge(
      state->picture,
      &(xg_picture_edge){
          .from = link->caller,
          .to = link->callee,
          .label = label->str,
          .tooltip = tooltip,
          .colour = colouring.given ? colour_of(change_of(read_pair(diff, calls, colouring.stat)))
                                    : colour_of_row(callee),
          .weight = sqrt(MIN(share, 1)) / 2,
          .dashed = link->skipped > 0,
      });
  g_string_free(label, TRUE);
  g_free(tooltip);
  g_free(heading);
}

static void add_key(xg_picture *picture, const char *what, xg_stat_choice choice) {
  static const double changes[] = {-0.5, -0.1, 0, 0.1, 1};
  if (choice.stat.kind == XG_STAT_NONE)
    return;
  xg_picture_caption(picture, "%s colour: change in %s", what, xg_stat_name(choice.stat).text);
  for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
    xg_picture_swatch(picture, colour_of(changes[i]), xg_human_change(changes[i]).text);
}

static void add_legend(const drawing *state) {
  xg_picture *picture = state->picture;
  const xg_look *look = state->look;
  if (look->filters)
    xg_picture_caption(picture, "Filtered: %s", look->filters);
  if (!look->vertex_colour.given) {
    xg_picture_caption(picture, "Box colour:");
    xg_picture_swatch(picture, xg_change_colour(1), "slower");
    xg_picture_swatch(picture, xg_change_colour(-1), "faster");
    xg_picture_swatch(picture, XG_GREY, "not to blame");
  }
  add_key(picture, "Box", look->vertex_colour);
  add_key(picture, "Arrow", look->edge_colour);
  xg_stat label = xg_chosen_or(look->edge_label, XG_STAT(COUNT));
  if (state->pruned.link_count && label.kind != XG_STAT_NONE)
    xg_picture_caption(picture, "Arrow: %s%s, base → head · Dashed arrow: through hidden functions",
                       xg_stat_name(label).text, xg_stat_adds_up(label) ? " per run" : "");
  if (state->pruned.hidden_functions)
    xg_picture_caption(picture, "Shown: %s · Hidden: %zu of %zu functions",
                       state->has_changes ? "the changes and the paths to them"
                                          : "the costliest functions",
                       state->pruned.hidden_functions, state->diff->both->function_count - 1);
}

static void shorten_names(char **names, size_t columns) {
  for (; columns && *names; names++) {
    char *shortened = xg_text_shorten(*names, columns);
    g_free(*names);
    *names = shortened;
  }
}

static void caption_benchmarks(xg_picture *picture, const xg_diff *diff) {
  const xg_benchmark **ranked = xg_ranked_benchmarks(diff);
  for (size_t i = 0; i < MIN(diff->benchmark_count, CAPTIONED_BENCHMARKS); i++) {
    const char *status = xg_benchmark_status(diff, ranked[i]);
    const xg_change change = xg_benchmark_change(ranked[i]);
    char *name = xg_text_shorten(ranked[i]->name, BENCHMARK_NAME_COLUMNS);
    if (change.measured && strcmp(status, "unchanged") != 0)
      xg_picture_caption(picture, "%s: %s, %s → %s, %s", name, status,
                         xg_benchmark_time(ranked[i], XG_BASE).text,
                         xg_benchmark_time(ranked[i], XG_HEAD).text, xg_human_amount(&change).text);
    g_free(name);
  }
  g_free(ranked);
}

/* Without `alone`, the text around the picture gives the verdict. */
static xg_picture *draw(const xg_diff *diff, const xg_look *look, bool alone) {
  char *title = xg_diff_title(diff);
  drawing state = {diff, look, .picture = xg_picture_create(title)};
  prune(&state);
  state.names = xg_diff_short_names(diff, state.pruned.functions, state.pruned.function_count);
  shorten_names(state.names, look->name_columns);
  for (size_t i = 0; i < state.pruned.function_count; i++)
    add_function(&state, i);
  for (size_t i = 0; i < state.pruned.link_count; i++)
    add_link(&state, &state.pruned.links[i]);
  if (alone) {
    char *verdict = xg_diff_verdict(diff), **remarks = xg_diff_remarks(diff);
    xg_picture_caption(state.picture, "%s", verdict);
    caption_benchmarks(state.picture, diff);
    for (char **remark = remarks; *remark; remark++)
      xg_picture_caption(state.picture, "%s", *remark);
    g_strfreev(remarks);
    g_free(verdict);
  }
  add_legend(&state);
  g_strfreev(state.names);
  xg_pruned_clear(&state.pruned);
  g_free(title);
  return state.picture;
}

xg_picture *xg_diff_picture(const xg_diff *diff, const xg_look *look) {
  return draw(diff, look, false);
}

xg_picture *xg_diff_picture_with_verdict(const xg_diff *diff, const xg_look *look) {
  return draw(diff, look, true);
}
