/* From the changes that stand out to the functions that caused them. */
#include "analyze/diff/runs.h"

#include "support/containers/array.h"

#include <math.h>
#include <stdlib.h>

/* What a tracer of unknown cost can add to a call that is no longer inlined. */
static const double probe_seconds = 200e-9;

static double edge_value(const xg_diff *diff, xg_side side, const xg_edge *edge, xg_stat stat) {
  double value;
  const xg_calls *calls = xg_diff_edge(diff, side, edge->caller, edge->callee);
  return xg_diff_value(diff, side, calls, stat, &value) ? value : 0;
}

/* Whether `value` is still past the threshold from `other`, in this direction. */
static bool is_past(const xg_diff *diff, double value, double other, xg_direction direction) {
  double factor = 1 + diff->options.threshold;
  return direction == XG_SLOWER ? value > other * factor : value * factor < other;
}

/* The work that inlining may have moved into or out of a function, in a run of each side. */
typedef struct {
  double time[XG_SIDES];  /* of its callees along edges that only this side has */
  double calls[XG_SIDES]; /* along such edges, from callers that do the work on the other side */
} moved_work;

static moved_work *find_moved_work(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  moved_work *moved = g_new0(moved_work, table->row_count);
  for (size_t i = 0; i < diff->both->edge_count; i++) {
    const xg_edge *edge = &diff->both->edges[i];
    uint32_t keeper = table->keepers[edge->caller];
    for (xg_side side = 0; side < XG_SIDES; side++) {
      if (xg_diff_edge(diff, !side, edge->caller, edge->callee))
        continue;
      double time = edge_value(diff, side, edge, XG_STAT(SELF));
      moved[keeper].time[side] += time;
      double taken_over = xg_runs_mean(table, keeper, !side, XG_STAT(SELF)) -
                          xg_runs_mean(table, keeper, side, XG_STAT(SELF));
      if (keeper == edge->caller && time > 0 && taken_over >= time / 2)
        moved[edge->callee].calls[side] += edge_value(diff, side, edge, XG_STAT(COUNT));
    }
  }
  return moved;
}

static void excuse_moved_work(const xg_runs *table, uint32_t row, const moved_work *moved) {
  const xg_diff *diff = table->diff;
  for (xg_measure measure = 0; measure < XG_MEASURE_STAT; measure++) {
    xg_change *change = &diff->rows[row].changes[measure];
    xg_side more = change->direction == XG_SLOWER ? XG_HEAD : XG_BASE;
    double values[XG_SIDES] = {change->values[XG_BASE],
                               change->values[XG_BASE] * (1 + change->change)};
    double excused =
        measure == XG_MEASURE_CALLS
            ? moved->calls[more]
            : moved->time[!more] / MAX(xg_runs_mean(table, row, !more, XG_STAT(COUNT)), 1);
    values[more] -= excused;
    if (excused > 0 && !is_past(diff, values[XG_HEAD], values[XG_BASE], change->direction))
      change->direction = XG_UNCHANGED;
  }
}

/* Finds the rows whose change only follows from a neighbour's. */
typedef struct {
  const xg_runs *table;
  xg_measure measure;
  bool downwards;  /* from callers to callees, as counts go; time goes the other way */
  bool *explained; /* the rows that have no change of their own */
} following;

typedef struct {
  uint32_t from, to;
} influence;

static int compare_influences(const void *left, const void *right) {
  const influence *a = left, *b = right;
  return a->from != b->from ? XG_COMPARE(a->from, b->from) : XG_COMPARE(a->to, b->to);
}

static xg_direction direction_of(const following *search, uint32_t row) {
  return search->table->diff->rows[row].changes[search->measure].direction;
}

/* The edges whose ends changed the same way, in order. */
static GArray *find_influences(const following *search) {
  const xg_profile *both = search->table->diff->both;
  GArray *influences = g_array_new(FALSE, FALSE, sizeof(influence));
  for (size_t i = 0; i < both->edge_count; i++) {
    uint32_t caller = both->edges[i].caller, callee = both->edges[i].callee;
    influence link = search->downwards ? (influence){caller, callee} : (influence){callee, caller};
    if (caller != XG_ROOT && direction_of(search, caller) &&
        direction_of(search, caller) == direction_of(search, callee))
      g_array_append_val(influences, link);
  }
  g_array_sort(influences, compare_influences);
  return influences;
}

static int compare_sources(const void *left, const void *right, void *context) {
  const following *search = context;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  const xg_function *functions = search->table->diff->both->functions;
  if (search->explained[a] != search->explained[b])
    return XG_COMPARE(search->explained[a], search->explained[b]);
  int order = search->downwards ? XG_COMPARE(functions[b].calls.total, functions[a].calls.total)
                                : XG_COMPARE(functions[a].calls.total, functions[b].calls.total);
  return order ? order : XG_COMPARE(a, b);
}

/* Every change needs a source. Where all are explained, as in a cycle, it is the row nearest to
 * where the change comes from. The others lose their direction. */
static void drop_followers(following *search) {
  xg_diff *diff = search->table->diff;
  size_t rows = search->table->row_count, count = 0;
  GArray *influences = find_influences(search);
  const influence *links = (const influence *)influences->data;
  guint *first_link = g_new0(guint, rows);
  for (guint i = influences->len; i--;)
    first_link[links[i].from] = i;
  uint32_t *sources = g_new(uint32_t, rows), *stack = g_new(uint32_t, rows);
  for (uint32_t row = 1; row < rows; row++)
    if (direction_of(search, row))
      sources[count++] = row;
  g_qsort_with_data(sources, (gint)count, sizeof *sources, compare_sources, search);

  for (size_t i = 0; i < count; i++) {
    size_t pending = direction_of(search, sources[i]) != XG_UNCHANGED;
    stack[0] = sources[i];
    search->explained[sources[i]] = false;
    while (pending) {
      uint32_t row = stack[--pending];
      for (guint j = first_link[row]; j < influences->len && links[j].from == row; j++) {
        if (!search->explained[links[j].to])
          continue;
        search->explained[links[j].to] = false;
        diff->rows[links[j].to].changes[search->measure].direction = XG_UNCHANGED;
        diff->rows[links[j].to].follows = true;
        stack[pending++] = links[j].to;
      }
    }
  }
  g_free(stack);
  g_free(sources);
  g_free(first_link);
  g_array_unref(influences);
}

/* A function follows its callers if each of their calls makes as many calls of it as before. */
static void drop_following_callees(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  following search = {table, XG_MEASURE_CALLS, true, g_new0(bool, table->row_count)};
  double *expected = g_new0(double, table->row_count);
  for (size_t i = 0; i < diff->both->edge_count; i++) {
    const xg_edge *edge = &diff->both->edges[i];
    double before = xg_runs_mean(table, edge->caller, XG_BASE, XG_STAT(COUNT));
    double after = xg_runs_mean(table, edge->caller, XG_HEAD, XG_STAT(COUNT));
    expected[edge->callee] +=
        edge_value(diff, XG_BASE, edge, XG_STAT(COUNT)) * (before > 0 ? after / before : 1);
  }
  for (uint32_t row = 1; row < table->row_count; row++)
    search.explained[row] = !is_past(diff, xg_runs_mean(table, row, XG_HEAD, XG_STAT(COUNT)),
                                     expected[row], direction_of(&search, row));
  drop_followers(&search);
  g_free(expected);
  g_free(search.explained);
}

/* By a statistic that includes callees, a function follows them unless its self time changed. */
static void drop_following_callers(const xg_runs *table) {
  following search = {table, XG_MEASURE_STAT, false, g_new0(bool, table->row_count)};
  for (uint32_t row = 1; row < table->row_count; row++) {
    search.explained[row] = true;
    for (xg_measure measure = 0; measure < XG_MEASURE_STAT; measure++)
      if (table->diff->rows[row].changes[measure].direction == direction_of(&search, row))
        search.explained[row] = false;
  }
  drop_followers(&search);
  g_free(search.explained);
}

/* The change in a call's self time that tells most; a slower one if there is any. */
static xg_measure time_cause(const xg_diff_row *row) {
  static const xg_measure order[] = {XG_MEASURE_TYPICAL, XG_MEASURE_TAIL, XG_MEASURE_MEAN};
  for (xg_direction direction = XG_SLOWER; direction >= XG_FASTER; direction -= 2)
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
      if (row->changes[order[i]].direction == direction)
        return order[i];
  return row->changes[XG_MEASURE_TYPICAL].measured ? XG_MEASURE_TYPICAL : XG_MEASURE_MEAN;
}

static void choose_cause(const xg_runs *table, uint32_t index) {
  xg_diff_row *row = &table->diff->rows[index];
  row->cause = time_cause(row);
  xg_change *time = &row->changes[row->cause];
  const xg_change *calls = &row->changes[XG_MEASURE_CALLS], *mean = &row->changes[XG_MEASURE_MEAN];
  /* A percentile sees only part of what its calls lost. */
  if (time->direction && mean->direction == time->direction &&
      fabs(mean->effect) > fabs(time->effect))
    time->effect = mean->effect;
  if (time->direction && calls->direction == -time->direction) {
    /* Fewer but longer calls, or the reverse: what counts is their product. */
    double net = (1 + calls->change) * (1 + mean->change);
    row->direction = is_past(table->diff, net, 1, XG_SLOWER)   ? XG_SLOWER
                     : is_past(table->diff, net, 1, XG_FASTER) ? XG_FASTER
                                                               : XG_UNCHANGED;
    if (row->direction == calls->direction)
      row->cause = XG_MEASURE_CALLS;
    return;
  }
  if (!time->measured ||
      (calls->direction && (!time->direction || fabs(calls->effect) > fabs(time->effect))))
    row->cause = XG_MEASURE_CALLS;
  row->direction = xg_diff_cause(row)->direction;
}

/* A new function is to blame if it takes time that its caller did not spend before, in itself or
 * in callees that are gone. The reverse holds for a removed one. */
static void blame_one_sided(const xg_runs *table, uint32_t index, const xg_change *with_lent) {
  xg_diff_row *row = &table->diff->rows[index];
  xg_side side = row->sides[XG_HEAD] ? XG_HEAD : XG_BASE;
  xg_direction direction = side == XG_HEAD ? XG_SLOWER : XG_FASTER;
  const xg_change *keeper = &with_lent[table->keepers[index]];
  double self = xg_runs_mean(table, index, side, XG_STAT(SELF));
  double calls = xg_runs_mean(table, index, side, XG_STAT(COUNT));
  double probes = xg_doubtful_cost(table);
  if (!table->diff->both->recording.ours && isfinite(xg_runs_ticks(table, 1)))
    probes = MAX(probes, xg_runs_ticks(table, probe_seconds));
  row->cause = XG_MEASURE_MEAN;
  xg_change *change = &row->changes[XG_MEASURE_MEAN];
  *change = (xg_change){.change = NAN, .low = NAN, .high = NAN, .effect = direction * self};
  change->values[side] = self / MAX(calls, 1);
  double net = fabs(keeper->effect);
  if (keeper->direction != direction || table->diff->options.stat.kind == XG_STAT_COUNT ||
      self < net / 10 || MIN(net, self) < probes * calls)
    return;
  row->direction = change->direction = direction;
  change->effect = direction * MIN(net, self);
}

/* The whole program is to blame for a change everywhere, or one that its functions leave open. */
static void blame_whole(const xg_runs *table) {
  xg_diff *diff = table->diff;
  xg_diff_row *whole = &diff->rows[XG_ROOT];
  const xg_change *time = &whole->changes[XG_MEASURE_MEAN];
  xg_change *speed = &whole->changes[XG_MEASURE_TYPICAL];
  whole->cause = speed->direction && speed->direction != time->direction ? XG_MEASURE_TYPICAL
                                                                         : XG_MEASURE_MEAN;
  const xg_change *calls = &whole->changes[XG_MEASURE_CALLS];
  diff->tracer_effect = (calls->values[XG_HEAD] - calls->values[XG_BASE]) * xg_doubtful_cost(table);
  double unexplained =
      time->effect - (diff->tracer_effect * time->effect > 0 ? diff->tracer_effect : 0);
  for (size_t row = 1; row < table->row_count; row++)
    if (diff->rows[row].direction == time->direction)
      unexplained -= xg_diff_cause(&diff->rows[row])->effect;
  if (diff->options.stat.kind != XG_STAT_COUNT &&
      (speed->direction ||
       is_past(diff, table->whole + unexplained, table->whole, time->direction)))
    whole->direction = xg_diff_cause(whole)->direction;
}

void xg_diff_blame(const xg_runs *table, const xg_change *with_lent) {
  xg_diff *diff = table->diff;
  xg_stat_kind chosen = diff->options.stat.kind;
  moved_work *moved = find_moved_work(table);
  for (uint32_t row = 1; row < table->row_count; row++)
    excuse_moved_work(table, row, &moved[row]);
  g_free(moved);
  if (chosen == XG_STAT_NONE || chosen == XG_STAT_COUNT)
    drop_following_callees(table);
  else if (chosen != XG_STAT_SELF)
    drop_following_callers(table);

  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    if (!xg_row_is_shared(row)) {
      blame_one_sided(table, index, with_lent);
    } else if (chosen == XG_STAT_NONE) {
      choose_cause(table, index);
    } else {
      row->cause = chosen == XG_STAT_COUNT ? XG_MEASURE_CALLS : XG_MEASURE_STAT;
      row->direction = xg_diff_cause(row)->direction;
    }
    row->follows &= !row->direction;
    if (row->follows && chosen == XG_STAT_NONE)
      row->cause = XG_MEASURE_CALLS;
  }
  xg_diff_excuse(table);
  blame_whole(table);
  xg_diff_heed_timing(table);
}
