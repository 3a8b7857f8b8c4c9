/* The outermost calls whose number goes by the clock are a loop. Calls of one function that always
 * come in the same proportion belong to the same loop. */
#include "analyze/diff/normalise/find_loops.h"

#include "analyze/diff/normalise/evidence.h"
#include "analyze/diff/normalise/harness.h"
#include "analyze/lookup.h"
#include "support/containers/array.h"
#include "symbols/names/short_names.h"

#include <math.h>
#include <string.h>

/* A function with such a loop is called seldom, and takes long. */
enum { MOST_CALLS = 1000, MOST_CALLS_BY_HARNESS = 100000 };
static const double least_seconds = 1e-3, least_harness_seconds = 2e-4;
/* A loop is listed with this part of its function's heaviest, and without a harness of the run. */
static const double listed_part = 0.05, listed_share = 0.002;

typedef struct {
  xg_evidence evidence;
  bool *beneath; /* by row: a loop that was found calls it */
  xg_loops *loops;
  GArray *rows;           /* for each loop, its function's and its unit's */
  double uncounted_share; /* of a run: code that goes by the clock, and has no unit */
  uint32_t uncounted;     /* the first function with some of that */
} search;

typedef struct {
  xg_edge_runs runs;
  bool repeated; /* it is part of a loop */
  guint loop;    /* that loop's index plus 1, once it is known */
} branch;

/* The function that is being examined. */
typedef struct {
  xg_edge_runs own;
  branch *branches; /* heaviest first */
  size_t count;
  bool of_harness;
} caller;

static const char *keep(const search *state, const char *text) {
  return g_string_chunk_insert_const(state->loops->strings, text);
}

static const xg_function *on_side(const search *state, xg_side side, uint32_t row) {
  return xg_matched_function(state->evidence.matched, side, row);
}

static bool is_shared(const xg_edge_runs *edge) {
  return edge->side_calls[XG_BASE] && edge->side_calls[XG_HEAD];
}

static double weight_of(const xg_edge_runs *edge) {
  return MAX(edge->side_seconds[XG_BASE], edge->side_seconds[XG_HEAD]);
}

static double calls_of(const xg_edge_runs *edge) {
  return edge->side_calls[XG_BASE] + edge->side_calls[XG_HEAD];
}

static int heaviest_first(const void *left, const void *right) {
  const xg_edge_runs *a = &((const branch *)left)->runs, *b = &((const branch *)right)->runs;
  const int order = XG_COMPARE(weight_of(b), weight_of(a));
  return order ? order : XG_COMPARE(a->callee, b->callee);
}

static caller read_caller(const search *state, uint32_t row) {
  const xg_evidence *evidence = &state->evidence;
  const size_t first = evidence->first_edges[row], end = evidence->first_edges[row + 1];
  caller from = {xg_edge_runs_read(evidence->matched, XG_ANY_CALLER, row),
                 g_new0(branch, end - first + 1), 0, false};
  for (size_t i = first; i < end; i++)
    if (evidence->both->edges[i].callee != row)
      from.branches[from.count++].runs =
          xg_edge_runs_read(evidence->matched, row, evidence->both->edges[i].callee);
  qsort(from.branches, from.count, sizeof *from.branches, heaviest_first);
  return from;
}

static void clear_caller(caller *from) {
  for (size_t i = 0; i < from->count; i++)
    xg_edge_runs_clear(&from->branches[i].runs);
  g_free(from->branches);
  xg_edge_runs_clear(&from->own);
}

#define EACH_BRANCH(each, from)                                                                    \
  for (branch * (each) = (from)->branches; (each) < (from)->branches + (from)->count; (each)++)

static void trace(const search *state, uint32_t row) {
  for (xg_side side = 0; side < XG_SIDES && row != XG_ROOT; side++)
    if (on_side(state, side, row))
      g_hash_table_add(state->loops->traced, (void *)keep(state, on_side(state, side, row)->name));
}

/* Were one of them not traced, its calls would seem to be the function's. */
static void trace_with_callees(const search *state, uint32_t row) {
  trace(state, row);
  for (size_t i = state->evidence.first_edges[row]; i < state->evidence.first_edges[row + 1]; i++)
    trace(state, state->evidence.both->edges[i].callee);
}

static void mark_beneath(const search *state, uint32_t row) {
  GArray *pending = g_array_new(FALSE, FALSE, sizeof row);
  g_array_append_val(pending, row);
  while (pending->len) {
    row = g_array_index(pending, uint32_t, pending->len - 1);
    g_array_set_size(pending, pending->len - 1);
    if (state->beneath[row])
      continue;
    state->beneath[row] = true;
    for (size_t i = state->evidence.first_edges[row]; i < state->evidence.first_edges[row + 1]; i++)
      g_array_append_val(pending, state->evidence.both->edges[i].callee);
  }
  g_array_unref(pending);
}

static void join_loop(const search *state, branch *member, guint loop) {
  const xg_edge_runs *edge = &member->runs;
  member->loop = loop + 1;
  for (xg_side side = 0; side < XG_SIDES; side++)
    if (on_side(state, side, edge->caller) && on_side(state, side, edge->callee))
      xg_loops_add_edge(state->loops, loop, side, on_side(state, side, edge->caller),
                        on_side(state, side, edge->callee));
  mark_beneath(state, edge->callee);
}

/* `counted` has the edge of each side whose calls are the units. */
static guint add_loop(const search *state, uint32_t row,
                      const xg_edge_runs *const counted[XG_SIDES], bool listed) {
  xg_loop loop = {.listed = listed,
                  .unit = keep(state, on_side(state, XG_HEAD, counted[XG_HEAD]->callee)->name)};
  for (xg_side side = 0; side < XG_SIDES; side++) {
    const xg_edge_runs *edge = counted[side];
    const bool any = edge->caller == XG_ANY_CALLER;
    loop.counters[side] =
        (xg_loop_counter){any ? NULL : keep(state, xg_loop_key(on_side(state, side, edge->caller))),
                          keep(state, xg_loop_key(on_side(state, side, edge->callee))), 1};
    trace(state, edge->callee);
  }
  g_array_append_val(state->loops->items, loop);
  g_array_append_vals(state->rows, (uint32_t[]){row, counted[XG_HEAD]->callee}, 2);
  return state->loops->items->len - 1;
}

/* Whether each side makes a fixed number of these calls, perhaps 0, for each of the unit's. */
static bool is_multiple(const search *state, const xg_edge_runs *edge, const xg_edge_runs *unit) {
  bool multiple = true;
  for (size_t i = 0; i < state->evidence.matched->count; i++) {
    const xg_side side = xg_side_of_run(state->evidence.matched, i);
    multiple &=
        edge->calls[i] == rint(edge->side_calls[side] / unit->side_calls[side]) * unit->calls[i];
  }
  return multiple;
}

static bool is_worth_listing(const search *state, const caller *from, const branch *heaviest,
                             const branch *member) {
  const xg_profile *both = state->evidence.both;
  const double run = xg_profile_seconds(both, (double)both->whole) / (double)both->runs;
  const double weight = weight_of(&member->runs) + (member == heaviest ? weight_of(&from->own) : 0);
  return weight >= listed_part * weight_of(&heaviest->runs) &&
         (from->of_harness || weight >= listed_share * run);
}

/* Whether several of the function's loops make these calls, as they do a destructor's. Their mean
 * would then shift with the loops' amounts. */
static bool is_sum_of_others(const search *state, const caller *from, const xg_edge_runs *edge) {
  enum { MOST_OTHERS = 8, MOST_EXTRA_CALLS = 4 };
  const xg_edge_runs *others[MOST_OTHERS];
  unsigned count = 0;
  EACH_BRANCH(each, from) {
    if (each->repeated && count < MOST_OTHERS && calls_of(&each->runs) < calls_of(edge))
      others[count++] = &each->runs;
  }
  for (unsigned subset = 1; subset < 1u << count; subset++) {
    bool fits = subset & (subset - 1);
    double extra = 0;
    for (size_t run = 0; run < state->evidence.matched->count && fits; run++) {
      double rest = edge->calls[run];
      for (unsigned i = 0; i < count; i++)
        rest -= subset >> i & 1 ? others[i]->calls[run] : 0;
      fits = run ? rest == extra : rest >= 0 && rest <= MOST_EXTRA_CALLS;
      extra = rest;
    }
    if (fits)
      return true;
  }
  return false;
}

static void note_uncounted(const search *state, uint32_t row) {
  if (!state->loops->uncounted)
    state->loops->uncounted = keep(state, state->evidence.both->functions[row].name);
}

/* The processor overlaps such a call with the tracer's work, so that its time cannot be told. */
static bool is_too_short(const search *state, const caller *from, const xg_edge_runs *edge) {
  const xg_profile *both = state->evidence.both;
  return edge->side_seconds[XG_BASE] + from->own.side_seconds[XG_BASE] <
         edge->side_calls[XG_BASE] * xg_profile_seconds(both, both->recording.overhead_per_call);
}

/* The unit is the call that is made least often, so that more of the others are a regression. */
static void gather_loop(const search *state, caller *from, const branch *heaviest, branch *seed) {
  const xg_edge_runs *unit = &seed->runs;
  EACH_BRANCH(each, from) {
    if (each->repeated && !each->loop && is_shared(&each->runs) &&
        calls_of(&each->runs) < calls_of(unit) && is_multiple(state, unit, &each->runs))
      unit = &each->runs;
  }
  const guint loop = add_loop(state, from->own.callee, (const xg_edge_runs *[]){unit, unit},
                              is_worth_listing(state, from, heaviest, seed) &&
                                  !is_sum_of_others(state, from, unit));
  join_loop(state, seed, loop);
  if (from->of_harness)
    xg_loop_at(state->loops, loop)->counters[XG_HEAD].calls =
        xg_ratio_of_calls(&state->evidence, unit);
  if (seed == heaviest && is_too_short(state, from, &seed->runs))
    note_uncounted(state, from->own.callee);
  EACH_BRANCH(each, from) {
    if (each->repeated && !each->loop && is_multiple(state, &each->runs, unit))
      join_loop(state, each, loop);
  }
}

static bool is_renamed(const xg_function *base, const xg_function *head) {
  const xg_location a = base->location, b = head->location;
  return a.file && b.file && a.line && a.line == b.line &&
         g_strcmp0(strrchr(a.file, '/'), strrchr(b.file, '/')) == 0;
}

/* The edges that could count the repetitions of `top`: itself, and those just beneath it. */
static GArray *list_counters(const search *state, const xg_edge_runs *top) {
  const xg_evidence *evidence = &state->evidence;
  GArray *edges = g_array_new(FALSE, FALSE, sizeof(xg_edge_runs));
  g_array_set_clear_func(edges, (GDestroyNotify)xg_edge_runs_clear);
  xg_edge_runs edge = xg_edge_runs_read(evidence->matched, top->caller, top->callee);
  g_array_append_val(edges, edge);
  for (size_t i = evidence->first_edges[top->callee]; i < evidence->first_edges[top->callee + 1];
       i++) {
    edge = xg_edge_runs_read(evidence->matched, top->callee, evidence->both->edges[i].callee);
    g_array_append_val(edges, edge);
  }
  return edges;
}

/* The repeated function was renamed, inlined or wrapped. The unit is then the heaviest function
 * that both sides call from there or from just beneath, about once or more for each repetition. */
static bool bridge_sides(const search *state, const caller *from, branch *const tops[XG_SIDES]) {
  GArray *edges[XG_SIDES] = {list_counters(state, &tops[XG_BASE]->runs),
                             list_counters(state, &tops[XG_HEAD]->runs)};
  const xg_edge_runs *best[XG_SIDES] = {NULL};
  if (is_renamed(on_side(state, XG_BASE, tops[XG_BASE]->runs.callee),
                 on_side(state, XG_HEAD, tops[XG_HEAD]->runs.callee)))
    for (xg_side side = 0; side < XG_SIDES; side++)
      best[side] = &tops[side]->runs;
  for (guint i = 0; i < edges[XG_BASE]->len; i++) {
    const xg_edge_runs *base = &g_array_index(edges[XG_BASE], xg_edge_runs, i);
    for (guint j = 0; j < edges[XG_HEAD]->len; j++) {
      const xg_edge_runs *head = &g_array_index(edges[XG_HEAD], xg_edge_runs, j);
      if (base->callee != head->callee ||
          base->side_calls[XG_BASE] < tops[XG_BASE]->runs.side_calls[XG_BASE] ||
          head->side_calls[XG_HEAD] < tops[XG_HEAD]->runs.side_calls[XG_HEAD] ||
          (best[XG_BASE] && weight_of(best[XG_BASE]) >= weight_of(base)))
        continue;
      best[XG_BASE] = base;
      best[XG_HEAD] = head;
    }
  }
  const bool found = best[XG_BASE];
  const guint loop = found ? add_loop(state, from->own.callee, best, true) : 0;
  for (xg_side side = 0; side < XG_SIDES; side++) {
    if (found)
      join_loop(state, tops[side], loop);
    g_array_unref(edges[side]);
  }
  return found;
}

static branch *heaviest_left(const caller *from, xg_side side) {
  EACH_BRANCH(each, from) {
    if (each->repeated && !each->loop && each->runs.side_calls[side])
      return each;
  }
  return NULL;
}

static void gather_loops(const search *state, caller *from) {
  const guint first = state->loops->items->len;
  const branch *heaviest = NULL;
  EACH_BRANCH(each, from) {
    heaviest = heaviest || !each->repeated ? heaviest : each;
    if (each->repeated && !each->loop && is_shared(&each->runs))
      gather_loop(state, from, heaviest, each);
  }
  if (!heaviest)
    return;
  branch *const tops[] = {heaviest_left(from, XG_BASE), heaviest_left(from, XG_HEAD)};
  if (tops[XG_BASE] && tops[XG_HEAD] && is_worth_listing(state, from, heaviest, tops[XG_BASE]) &&
      !bridge_sides(state, from, tops) && state->loops->items->len != first + 1)
    note_uncounted(state, from->own.callee);
  if (state->loops->items->len == first) {
    note_uncounted(state, from->own.callee);
    return;
  }
  /* What one side calls now and then goes with the heaviest, which then counts for all of them. */
  EACH_BRANCH(each, from) {
    if (each->repeated && !each->loop)
      join_loop(state, each, first);
  }
  xg_loop_at(state->loops, first)->listed |=
      !is_shared(&heaviest->runs) && is_worth_listing(state, from, heaviest, heaviest);
  trace_with_callees(state, from->own.callee);
}

static const char *name_of(const search *state, uint32_t row) {
  return state->evidence.both->functions[row].name;
}

/* What it calls the same number of times in each round is its set-up, unless there is nothing else.
 */
static void examine_harness_loop(const search *state, caller *from) {
  double repeated = 0, all = weight_of(&from->own);
  EACH_BRANCH(each, from) {
    const bool inner_loop = xg_is_harness_loop(name_of(state, each->runs.callee)) &&
                            calls_of(&each->runs) <= calls_of(&from->own);
    each->repeated = !inner_loop && !xg_follows_caller(&state->evidence, &from->own, &each->runs);
    repeated += each->repeated ? weight_of(&each->runs) : 0;
    all += weight_of(&each->runs);
  }
  if (!repeated && 4 * weight_of(&from->own) > all)
    note_uncounted(state, from->own.callee);
  else if (!repeated && from->count &&
           !xg_is_harness_loop(name_of(state, from->branches->runs.callee)))
    from->branches->repeated = true;
}

/* A runner may call each of its benchmarks through one function. The calls that this makes then add
 * up to its own, in proportions that shift, and they are the loops. */
static bool gather_dispatched(const search *state, uint32_t row) {
  caller from = read_caller(state, row);
  const size_t count = state->evidence.matched->count;
  bool adds_up = from.count > 1, shifts = false;
  for (size_t run = 0; run < count && adds_up; run++) {
    double calls = 0;
    EACH_BRANCH(each, &from) {
      const double part = each->runs.calls[run] / from.own.calls[run],
                   first = each->runs.calls[0] / from.own.calls[0];
      each->repeated = part < 1;
      calls += each->repeated ? each->runs.calls[run] : 0;
      shifts |=
          first > 0 && part > 0 && fabs(log(part / first)) > 0.03 + 4 / sqrt(each->runs.calls[0]);
    }
    adds_up = calls == from.own.calls[run];
  }
  if (adds_up && shifts) {
    gather_loops(state, &from);
    state->beneath[row] = true;
  }
  clear_caller(&from);
  return adds_up && shifts;
}

static void examine_other(search *state, caller *from) {
  bool any = false;
  EACH_BRANCH(each, from) {
    any |= each->repeated = xg_goes_by_clock(&state->evidence, &from->own, &each->runs);
  }
  /* Whatever else varies, or comes as often as a repeated call, is in a loop too. */
  EACH_BRANCH(each, from) {
    each->repeated |= any && xg_varies_by_run(&state->evidence, &from->own, &each->runs);
    for (const branch *unit = from->branches; any && unit < from->branches + from->count; unit++)
      each->repeated |=
          unit->repeated && is_shared(&unit->runs) && is_multiple(state, &each->runs, &unit->runs);
  }
  EACH_BRANCH(each, from) {
    if (each->repeated && is_shared(&each->runs) && gather_dispatched(state, each->runs.callee))
      each->repeated = false;
  }
  const double share = any ? 0 : xg_uncounted_share(&state->evidence, &from->own);
  state->uncounted = share && !state->uncounted ? from->own.callee : state->uncounted;
  state->uncounted_share += share;
}

static bool may_have_loop(const search *state, uint32_t row, bool of_harness) {
  const xg_profile *both = state->evidence.both;
  const xg_calls *calls = &both->functions[row].calls;
  const double count = (double)(calls->count + calls->open), runs = (double)both->runs;
  const double seconds = xg_profile_seconds(both, (double)calls->total);
  if (!of_harness)
    return row == XG_ROOT || (count <= MOST_CALLS * runs && seconds >= least_seconds * count);
  bool named = row != XG_ROOT && xg_is_harness_loop(name_of(state, row));
  for (size_t i = state->evidence.first_edges[row]; i < state->evidence.first_edges[row + 1]; i++)
    named |= xg_marks_harness_loop(name_of(state, both->edges[i].callee));
  return named && count <= MOST_CALLS_BY_HARNESS * runs && seconds >= least_harness_seconds * runs;
}

/* Callers come before their callees, but for cycles. Ends with the root a second time. */
static uint32_t *order_rows(const search *state) {
  const xg_profile *both = state->evidence.both;
  uint32_t *order = g_new0(uint32_t, both->function_count + 1), count = 1;
  bool *seen = g_new0(bool, both->function_count);
  for (uint32_t i = 0; i < count; i++) {
    for (size_t j = state->evidence.first_edges[order[i]];
         j < state->evidence.first_edges[order[i] + 1]; j++) {
      const uint32_t callee = both->edges[j].callee;
      order[count] = seen[callee] ? XG_ROOT : callee;
      count += !seen[callee];
      seen[callee] = true;
    }
  }
  g_free(seen);
  return order;
}

static void find_all(search *state, const uint32_t *order) {
  xg_loops *loops = state->loops;
  for (uint32_t row = 1; row < state->evidence.both->function_count; row++)
    loops->of_harness |= may_have_loop(state, row, true);
  for (const uint32_t *row = order; row == order || *row; row++) {
    if (state->beneath[*row] || !may_have_loop(state, *row, loops->of_harness) ||
        !on_side(state, XG_BASE, *row) || !on_side(state, XG_HEAD, *row))
      continue;
    caller from = read_caller(state, *row);
    from.of_harness = loops->of_harness;
    if (loops->of_harness)
      examine_harness_loop(state, &from);
    else
      examine_other(state, &from);
    gather_loops(state, &from);
    clear_caller(&from);
  }
  /* Beside other loops it is one more benchmark. Else it may be a wait in fixed work. */
  if (state->uncounted_share > (loops->items->len ? 0.1 : 0.4))
    note_uncounted(state, state->uncounted);
}

/* The loop has the outermost calls that are made at least about as often as the unit's. What is
 * called less is set-up. */
static xg_error *find_named(const search *state, const uint32_t *order, const char *per) {
  uint32_t row;
  xg_error *error = xg_lookup_function(state->evidence.both, per, &row);
  if (error)
    return xg_error_wrap(error, "--per");
  const xg_matched *matched = state->evidence.matched;
  xg_edge_runs unit = xg_edge_runs_read(matched, XG_ANY_CALLER, row);
  for (size_t i = 0; i < matched->count && !error; i++)
    if (!unit.calls[i])
      error = xg_fail("--per: %s has no call of %s, so it cannot be the unit of work",
                      matched->runs[i]->title, per);
  const guint loop =
      error ? 0 : add_loop(state, XG_ROOT, (const xg_edge_runs *[]){&unit, &unit}, true);
  for (const uint32_t *at = order; !error && (at == order || *at); at++) {
    if (state->beneath[*at])
      continue;
    caller from = read_caller(state, *at);
    EACH_BRANCH(each, &from) {
      const double *calls = each->runs.side_calls;
      if (each->runs.callee == row || 2 * calls[XG_BASE] > MAX(unit.side_calls[XG_BASE], 4) ||
          2 * calls[XG_HEAD] > MAX(unit.side_calls[XG_HEAD], 4)) {
        join_loop(state, each, loop);
        trace_with_callees(state, *at);
      }
    }
    clear_caller(&from);
  }
  xg_edge_runs_clear(&unit);
  return error;
}

/* A loop goes by its unit, and by its function too if that is the user's or the unit has namesakes.
 */
static void name_loops(const search *state) {
  char **names = state->loops->items->len ? xg_all_short_names(state->evidence.both) : NULL;
  const uint32_t(*rows)[2] = (const void *)state->rows->data;
  for (guint i = 0; names && i < state->loops->items->len; i++) {
    bool tells = rows[i][0] != XG_ROOT && !xg_is_harness_code(name_of(state, rows[i][0]));
    for (guint j = 0; j < state->loops->items->len; j++)
      tells |= j != i && rows[j][1] == rows[i][1];
    char *name = g_strconcat(names[rows[i][1]], tells ? " in " : NULL, names[rows[i][0]], NULL);
    xg_loop_at(state->loops, i)->name = keep(state, name);
    g_free(name);
  }
  g_strfreev(names);
}

static void drop_unless_listed(xg_loops *loops) {
  bool any = false;
  for (guint i = 0; i < loops->items->len; i++)
    any |= xg_loop_at(loops, i)->listed;
  if (any)
    return;
  g_array_set_size(loops->items, 0);
  for (xg_side side = 0; side < XG_SIDES; side++)
    g_hash_table_remove_all(loops->edges[side]);
}

static xg_error *search_in(search *state, const char *per) {
  const xg_profile *both = state->evidence.both, *throttled = state->evidence.throttled;
  const unsigned needed = XG_HAS(XG_STAT_COUNT) | XG_HAS(XG_STAT_TOTAL);
  if ((both->stats & needed) != needed || !both->edge_count || both->unit ||
      !both->ticks_per_second)
    return per ? xg_fail("--per needs runs with calls, callers and times, as traces have") : NULL;
  for (size_t i = 0; throttled && i < throttled->function_count; i++)
    g_hash_table_insert(state->evidence.in_throttled, (void *)xg_loop_key(&throttled->functions[i]),
                        &throttled->functions[i]);
  uint32_t *order = order_rows(state);
  xg_error *error = per ? find_named(state, order, per) : NULL;
  if (!per)
    find_all(state, order);
  g_free(order);
  if (!state->loops->of_harness)
    trace_with_callees(state, XG_ROOT);
  name_loops(state);
  drop_unless_listed(state->loops);
  return error;
}

xg_error *xg_find_loops(const xg_matched *matched, const xg_profile *throttled, const char *per,
                        xg_loops **out) {
  xg_profile *both = NULL;
  xg_error *error = xg_matched_merge(matched, &both);
  if (error)
    return error;
  size_t *first_edges = xg_first_edges(both);
  search state = {
      {matched, both, first_edges, throttled, g_hash_table_new(g_str_hash, g_str_equal)},
      g_new0(bool, both->function_count),
      xg_loops_create(),
      .rows = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  if ((error = search_in(&state, per)))
    xg_loops_free(state.loops);
  else
    *out = state.loops;
  g_array_unref(state.rows);
  g_free(state.beneath);
  g_hash_table_unref(state.evidence.in_throttled);
  g_free(first_edges);
  xg_profile_free(both);
  return error;
}
