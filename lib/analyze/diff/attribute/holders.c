#include "analyze/diff/attribute/holders.h"

#include "analyze/diff/attribute/gains.h"
#include "analyze/diff/normalise/edges.h"
#include "profile/threads.h"

#include <math.h>
#include <string.h>

/* How long one row waits for another, in a run of each side. */
typedef struct {
  uint32_t waiter, holder;
  double ticks[XG_SIDES];
} waiting;

static double growth_of(const waiting *pair) {
  return pair ? pair->ticks[XG_HEAD] - pair->ticks[XG_BASE] : 0;
}

/* A run may have been scaled to the same work as the others, and its blocked times with it. So a
 * function's waits for its holders are taken to be no more than those. */
static void add_run(const xg_runs *table, const xg_run *run, xg_keyed *pairs) {
  const xg_profile *profile = run->profile;
  GHashTable *indexes = xg_functions_by_name(profile);
  for (guint i = 0; i < profile->holds->len; i++) {
    const xg_hold *hold = &g_array_index(profile->holds, xg_hold, i);
    const xg_function *waiter =
        &profile->functions[GPOINTER_TO_SIZE(g_hash_table_lookup(indexes, hold->waiter))];
    const uint32_t holder =
        profile->functions[GPOINTER_TO_SIZE(g_hash_table_lookup(indexes, hold->holder))].id;
    waiting *pair = waiter->id && holder && waiter->id != holder
                        ? xg_keyed_row(pairs, xg_pair(waiter->id, holder), sizeof *pair)
                        : NULL;
    if (!pair)
      continue;
    pair->waiter = waiter->id;
    pair->holder = holder;
    pair->ticks[run->side] += (double)MIN(hold->total, waiter->blocked) * run->scale * run->weight /
                              (double)table->diff->run_counts[run->side];
  }
  g_hash_table_unref(indexes);
}

static const waiting *find_pair(const xg_keyed *pairs, uint32_t waiter, uint32_t holder) {
  const uint32_t number = xg_index_find(&pairs->numbers, xg_pair(waiter, holder));
  return number ? (const waiting *)pairs->rows + number - 1 : NULL;
}

/* The row at or beneath the holder that changed most in this direction, or the root. */
static uint32_t changed_beneath(const xg_diff *diff, const waiting *pair, xg_direction direction) {
  size_t *first_edges = xg_first_edges(diff->both), count = 1;
  uint32_t *found = g_new(uint32_t, diff->both->function_count + 1), chief = XG_ROOT;
  bool *seen = g_new0(bool, diff->both->function_count);
  seen[found[0] = pair->holder] = true;
  for (size_t next = 0; next < count; next++) {
    const uint32_t row = found[next];
    if (row != pair->waiter && diff->rows[row].direction == direction &&
        (!chief || fabs(xg_diff_cause(&diff->rows[row])->effect) >
                       fabs(xg_diff_cause(&diff->rows[chief])->effect)))
      chief = row;
    for (size_t i = first_edges[row]; i < first_edges[row + 1]; i++)
      if (!seen[diff->both->edges[i].callee])
        seen[found[count++] = diff->both->edges[i].callee] = true;
  }
  g_free(seen);
  g_free(found);
  g_free(first_edges);
  return chief;
}

static void blame_for_holding(xg_diff_row *holder, const waiting *pair, xg_direction direction) {
  xg_change *change = &holder->changes[XG_MEASURE_HOLDING];
  const double base = change->values[XG_BASE] + pair->ticks[XG_BASE],
               head = change->values[XG_HEAD] + pair->ticks[XG_HEAD];
  *change =
      (xg_change){true, {base, head}, head / MAX(base, 0.5) - 1, NAN, NAN, head - base, direction};
  holder->cause = XG_MEASURE_HOLDING;
  holder->direction = direction;
  holder->follows = false;
}

/* `moved` has, for each row that lost its blame, the row that got it. */
static void move_blame(xg_diff *diff, const waiting *pair, uint32_t *moved) {
  xg_diff_row *waiter = &diff->rows[pair->waiter];
  const xg_direction direction = waiter->direction;
  uint32_t blamed =
      moved[pair->holder] ? moved[pair->holder] : changed_beneath(diff, pair, direction);
  while (moved[blamed])
    blamed = moved[blamed];
  if (blamed == pair->waiter || (!blamed && diff->rows[pair->holder].direction))
    return;
  blamed = blamed ? blamed : pair->holder;
  xg_diff_row *row = &diff->rows[blamed];
  if (!row->direction || row->cause == XG_MEASURE_HOLDING)
    blame_for_holding(row, pair, direction);
  xg_list_beneath(row, (xg_diff_part){diff->both->functions[pair->waiter].name,
                                      xg_diff_cause(waiter)->effect, true});
  for (size_t i = 0; i < XG_DIFF_PARTS; i++)
    xg_list_beneath(row, waiter->beneath[i]);
  memset(waiter->beneath, 0, sizeof waiter->beneath);
  moved[pair->waiter] = blamed;
  xg_clear_blame(waiter);
  waiter->follows = true;
}

void xg_blame_holders(const xg_runs *table) {
  xg_keyed pairs = {0};
  uint32_t *moved = g_new0(uint32_t, table->row_count);
  for (const xg_run *run = table->runs; run < table->runs + table->run_count; run++)
    if (run->profile->holds)
      add_run(table, run, &pairs);
  for (size_t i = 0; i < pairs.count; i++) {
    const waiting *pair = (const waiting *)pairs.rows + i;
    const xg_diff_row *waiter = &table->diff->rows[pair->waiter];
    const double growth = waiter->direction * growth_of(pair);
    /* Threads that take turns wait for each other, and the one that waits less is the cause. */
    if (waiter->direction && waiter->cause != XG_MEASURE_HOLDING &&
        waiter->cause != XG_MEASURE_CALLS && growth > fabs(xg_diff_cause(waiter)->effect) / 2 &&
        growth > waiter->direction * growth_of(find_pair(&pairs, pair->holder, pair->waiter)))
      move_blame(table->diff, pair, moved);
  }
  g_free(moved);
  xg_keyed_clear(&pairs);
}
