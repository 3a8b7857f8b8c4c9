#include "analyze/graph/prune.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Links read as "1>2", or "1>(3)>5" through three hidden functions. */
static void expect(const xg_scored_graph *graph, xg_prune_limits limits, const char *expected) {
  xg_pruned pruned;
  xg_prune(graph, limits, &pruned);
  GString *seen = g_string_new(NULL);
  for (size_t i = 0; i < pruned.function_count; i++)
    g_string_append_printf(seen, "%u ", pruned.functions[i]);
  g_string_append_c(seen, '|');
  for (const xg_link *link = pruned.links; link < pruned.links + pruned.link_count; link++) {
    g_string_append_printf(seen, " %u>", pruned.functions[link->caller]);
    if (link->skipped)
      g_string_append_printf(seen, "(%u)>", link->skipped);
    g_string_append_printf(seen, "%u", pruned.functions[link->callee]);
  }
  assert_string_equal(seen->str, expected);
  g_string_free(seen, TRUE);
  xg_pruned_clear(&pruned);
}

#define GRAPH(scores, arcs)                                                                        \
  { scores, G_N_ELEMENTS(scores), arcs, G_N_ELEMENTS(arcs), 0, false }

static void spare_room_goes_to_the_heaviest_path(void **state) {
  (void)state;
  const double scores[] = {0, 0, 0, 0, 0, 1};
  const xg_arc arcs[] = {{0, 1, 9}, {1, 2, 1}, {2, 5, 1}, {1, 3, 8}, {3, 4, 8}, {4, 5, 8}};
  xg_scored_graph graph = GRAPH(scores, arcs);
  expect(&graph, (xg_prune_limits){.nodes = 1}, "5 |");
  expect(&graph, (xg_prune_limits){.nodes = 2}, "1 5 | 1>(2)>5");
  expect(&graph, (xg_prune_limits){.nodes = 3}, "1 4 5 | 1>(1)>4 1>(1)>5 4>5");
  expect(&graph, (xg_prune_limits){.all = true}, "1 2 3 4 5 | 1>2 1>3 2>5 3>4 4>5");
  graph.min_weight = 2;
  graph.show_root = true;
  expect(&graph, (xg_prune_limits){0}, "0 1 3 4 5 | 0>1 1>3 3>4 4>5");
}

static void functions_that_the_root_does_not_reach_are_kept(void **state) {
  (void)state;
  const double scores[] = {0, 1, 1, 1, 1, 1};
  const xg_arc arcs[] = {{1, 2, 1}, {2, 1, 1}, {5, 4, 1}};
  expect(&(xg_scored_graph)GRAPH(scores, arcs), (xg_prune_limits){0}, "1 2 3 4 5 | 1>2 2>1 5>4");
}

static void a_long_chain_becomes_one_bridge(void **state) {
  (void)state;
  enum { LENGTH = 100000 };
  static double scores[LENGTH + 1];
  static xg_arc arcs[LENGTH];
  scores[LENGTH] = 1;
  for (uint32_t i = 0; i < LENGTH; i++)
    arcs[i] = (xg_arc){i, i + 1, 1};
  expect(&(xg_scored_graph)GRAPH(scores, arcs), (xg_prune_limits){.nodes = 2},
         "1 100000 | 1>(99998)>100000");
}

static size_t count_reached(const xg_pruned *pruned) {
  bool reached[XG_USUAL_NODES + 1] = {true};
  size_t count = 1;
  for (size_t pass = 0; pass < pruned->function_count; pass++) {
    for (size_t i = 0; i < pruned->link_count; i++) {
      if (reached[pruned->links[i].caller] && !reached[pruned->links[i].callee]) {
        reached[pruned->links[i].callee] = true;
        count++;
      }
    }
  }
  return count;
}

static void random_graphs_stay_small_and_connected(void **state) {
  (void)state;
  enum { FUNCTIONS = 300 };
  GRand *random = g_rand_new_with_seed(1);
  GArray *arcs = g_array_new(FALSE, FALSE, sizeof(xg_arc));
  for (int round = 0; round < 30; round++) {
    double scores[FUNCTIONS] = {0};
    g_array_set_size(arcs, 0);
    for (uint32_t callee = 1; callee < FUNCTIONS; callee++) {
      scores[callee] = g_rand_double(random);
      uint32_t sure_caller = (uint32_t)g_rand_int_range(random, 0, (gint32)callee);
      for (uint32_t caller = 0; caller < FUNCTIONS; caller++)
        if (caller == sure_caller || g_rand_int_range(random, 0, 500) < round)
          g_array_append_vals(arcs, &(xg_arc){caller, callee, g_rand_int_range(random, 0, 9)}, 1);
    }
    xg_scored_graph graph = {scores, FUNCTIONS, (xg_arc *)(void *)arcs->data, arcs->len, 0, true};
    xg_pruned pruned;
    xg_prune(&graph, (xg_prune_limits){0}, &pruned);
    assert_int_equal(pruned.function_count, XG_USUAL_NODES + 1);
    assert_int_equal(pruned.hidden_functions, FUNCTIONS - pruned.function_count);
    assert_in_range(pruned.link_count, XG_USUAL_NODES, 2 * XG_USUAL_NODES);
    assert_int_equal(count_reached(&pruned), pruned.function_count);
    xg_pruned_clear(&pruned);
  }
  g_array_unref(arcs);
  g_rand_free(random);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(spare_room_goes_to_the_heaviest_path),
      cmocka_unit_test(functions_that_the_root_does_not_reach_are_kept),
      cmocka_unit_test(a_long_chain_becomes_one_bridge),
      cmocka_unit_test(random_graphs_stay_small_and_connected),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
