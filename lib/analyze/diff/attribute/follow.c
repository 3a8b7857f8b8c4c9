#include "analyze/diff/attribute/follow.h"

#include "analyze/diff/attribute/gains.h"
#include "support/containers/array.h"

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
void xg_drop_following_callees(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  following search = {table, XG_MEASURE_CALLS, true, g_new0(bool, table->row_count)};
  double *expected = g_new0(double, table->row_count);
  for (size_t i = 0; i < diff->both->edge_count; i++) {
    const xg_edge *edge = &diff->both->edges[i];
    double before = xg_runs_mean(table, edge->caller, XG_BASE, XG_STAT(COUNT));
    double after = xg_runs_mean(table, edge->caller, XG_HEAD, XG_STAT(COUNT));
    expected[edge->callee] +=
        xg_edge_value(diff, XG_BASE, edge, XG_STAT(COUNT)) * (before > 0 ? after / before : 1);
  }
  for (uint32_t row = 1; row < table->row_count; row++)
    search.explained[row] = !xg_is_past(diff, xg_runs_mean(table, row, XG_HEAD, XG_STAT(COUNT)),
                                        expected[row], direction_of(&search, row));
  drop_followers(&search);
  g_free(expected);
  g_free(search.explained);
}

/* By a statistic that includes callees, a function follows them unless its self time changed. */
void xg_drop_following_callers(const xg_runs *table) {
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
