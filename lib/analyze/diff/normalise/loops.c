#include "analyze/diff/normalise/loops.h"

#include "symbols/names/short_names.h"

#include <string.h>

enum { LONGEST_PREFIX = 256 };

xg_loops *xg_loops_create(void) {
  xg_loops *loops = g_new0(xg_loops, 1);
  loops->items = g_array_new(FALSE, FALSE, sizeof(xg_loop));
  for (xg_side side = 0; side < XG_SIDES; side++)
    loops->edges[side] =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
  loops->traced = g_hash_table_new(g_str_hash, g_str_equal);
  loops->strings = g_string_chunk_new(4096);
  return loops;
}

void xg_loops_free(xg_loops *loops) {
  if (!loops)
    return;
  g_array_unref(loops->items);
  for (xg_side side = 0; side < XG_SIDES; side++)
    g_hash_table_unref(loops->edges[side]);
  g_hash_table_unref(loops->traced);
  g_string_chunk_free(loops->strings);
  g_free(loops);
}

void xg_loops_add_edge(xg_loops *loops, guint loop, xg_side side, const xg_function *caller,
                       const xg_function *callee) {
  GHashTable *callees = g_hash_table_lookup(loops->edges[side], xg_loop_key(caller));
  if (!callees) {
    callees = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(loops->edges[side],
                        g_string_chunk_insert(loops->strings, xg_loop_key(caller)), callees);
  }
  g_hash_table_insert(callees, g_string_chunk_insert(loops->strings, xg_loop_key(callee)),
                      GUINT_TO_POINTER(loop + 1));
}

guint *xg_loops_of_edges(const xg_loops *loops, const xg_profile *profile, xg_side side) {
  guint *numbers = g_new0(guint, profile->edge_count + 1);
  GHashTable *callees = NULL;
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if (!i || edge->caller != edge[-1].caller)
      callees =
          g_hash_table_lookup(loops->edges[side], xg_loop_key(&profile->functions[edge->caller]));
    if (callees)
      numbers[i] = GPOINTER_TO_UINT(
          g_hash_table_lookup(callees, xg_loop_key(&profile->functions[edge->callee])));
  }
  return numbers;
}

static double seconds_of(const xg_profile *profile, double ticks) {
  return xg_profile_seconds(profile, ticks) / (double)profile->runs;
}

static void count_units(const xg_loops *loops, const xg_profile *profile, xg_side side,
                        xg_loop_cost *costs) {
  GHashTable *counted = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < loops->items->len; i++)
    g_hash_table_add(counted, (void *)xg_loop_at(loops, i)->counters[side].callee);
  for (const xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    const char *caller = xg_loop_key(&profile->functions[edge->caller]),
               *callee = xg_loop_key(&profile->functions[edge->callee]);
    for (guint i = g_hash_table_contains(counted, callee) ? loops->items->len : 0; i--;) {
      const xg_loop_counter *counter = &xg_loop_at(loops, i)->counters[side];
      if (strcmp(counter->callee, callee) == 0 &&
          (!counter->caller || strcmp(counter->caller, caller) == 0))
        costs[i].units +=
            (double)(edge->calls.count + edge->calls.open) / counter->calls / (double)profile->runs;
    }
  }
  g_hash_table_unref(counted);
}

/* A thread that joins the others waits for their loops, however long those are. */
static double joining_ticks(const xg_profile *profile, const uint64_t *in_loops) {
  double ticks = 0;
  for (size_t i = 0; i < profile->edge_count && profile->edges[i].caller == XG_ROOT; i++)
    if (profile->threads > profile->runs && !in_loops[profile->edges[i].callee])
      ticks += (double)xg_blocked_self(profile, &profile->functions[profile->edges[i].callee]);
  return ticks;
}

xg_loop_cost *xg_loops_measure(const xg_loops *loops, const xg_profile *profile, xg_side side,
                               double *rest) {
  xg_loop_cost *costs = g_new0(xg_loop_cost, loops->items->len + 1);
  guint *numbers = xg_loops_of_edges(loops, profile, side);
  uint64_t *in_loops = g_new0(uint64_t, profile->function_count);
  for (size_t i = 0; i < profile->edge_count; i++)
    in_loops[profile->edges[i].caller] += numbers[i] ? profile->edges[i].calls.total + 1 : 0;
  *rest = seconds_of(profile, (double)profile->whole - joining_ticks(profile, in_loops));
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if (!numbers[i])
      continue;
    const double share = (double)(edge->calls.total + 1) / (double)in_loops[edge->caller];
    const double seconds =
        seconds_of(profile, (double)edge->calls.total +
                                share * (double)profile->functions[edge->caller].calls.self);
    costs[numbers[i] - 1].seconds += seconds;
    *rest = MAX(*rest - seconds, 0);
  }
  count_units(loops, profile, side, costs);
  g_free(in_loops);
  g_free(numbers);
  return costs;
}

static char *pattern_of_prefixes(GHashTable *names, size_t size) {
  GHashTable *choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter each;
  g_hash_table_iter_init(&each, names);
  for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
    GString *choice = g_string_new(NULL);
    const unsigned char *at = name;
    for (; *at && at < (const unsigned char *)name + size; at++)
      g_string_append_printf(choice, "\\x%02x", *at);
    g_hash_table_add(choices, g_string_free(g_string_append(choice, *at ? "" : "$"), FALSE));
  }
  void **list = g_hash_table_get_keys_as_array(choices, NULL);
  char *joined = g_strjoinv("|", (char **)list), *text = g_strconcat("^(?:", joined, ")", NULL);
  g_free(joined);
  g_free(list);
  g_hash_table_unref(choices);
  return text;
}

/* A pattern's size is limited, so many long names are cut shorter, and more functions are traced.
 */
xg_error *xg_loops_pattern(const xg_loops *loops, xg_pattern **out) {
  for (size_t size = LONGEST_PREFIX;; size /= 2) {
    char *text = pattern_of_prefixes(loops->traced, size);
    xg_error *error = xg_pattern_compile(text, out);
    g_free(text);
    if (!error || !size)
      return error;
    xg_error_free(error);
  }
}

xg_error *xg_fail_without_unit(const xg_loops *loops) {
  if (!loops->uncounted)
    return xg_fail("the harness chooses how much work a run does, and the sides have no benchmark "
                   "in common that calls a traced function; name the unit of work with --per");
  char *name = xg_short_name(&(xg_function){.name = loops->uncounted});
  xg_error *error = xg_fail(
      "%s does as much work as the clock allows, and no unit of work was found in it, so the sides "
      "cannot be compared; have it repeat a function that both sides have, that is not inlined, "
      "and that does a fixed amount of work of 50 ns or more, or name one with --per",
      name);
  g_free(name);
  return error;
}
