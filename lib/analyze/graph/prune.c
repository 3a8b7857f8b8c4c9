#include "analyze/graph/prune.h"

#include "analyze/graph/heavy_tree.h"
#include "support/containers/array.h"
#include "support/containers/radix.h"

#include <stdlib.h>
#include <string.h>

#define NOWHERE UINT32_MAX

/* Links beyond these make dot slow and the picture a tangle. */
static const double links_per_node = 1.25;
/* If any function is hidden, optional links below this fraction of the heaviest are hidden too. */
static const double least_link = 0.01;
enum { SPARE_LINKS = 4 };

typedef struct {
  const xg_scored_graph *graph;
  xg_heavy_tree tree;
  bool *shown;
  size_t room; /* for more functions */
} pruner;

GArray *xg_best_first(const double *values, size_t function_count) {
  xg_sort_item *items = g_new(xg_sort_item, 2 * function_count);
  uint32_t count = 0;
  for (uint32_t function = 1; function < function_count; function++) {
    uint64_t bits; /* which order positive numbers as their values do */
    memcpy(&bits, &values[function], sizeof bits);
    items[count] = (xg_sort_item){~bits, function};
    count += values[function] > 0;
  }
  const xg_sort_item *sorted = xg_radix_sort(items, count);
  GArray *ranked = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(uint32_t)), count);
  for (uint32_t i = 0; i < count; i++)
    g_array_index(ranked, uint32_t, i) = sorted[i].value;
  g_free(items);
  return ranked;
}

static void show(pruner *self, uint32_t function) {
  if (function && self->room && !self->shown[function]) {
    self->shown[function] = true;
    self->room--;
  }
}

/* Showing a function also shows the outermost function of its path. Any room that is left goes to
 * the functions between them. */
static void choose_functions(pruner *self) {
  GArray *ranked = xg_best_first(self->graph->scores, self->graph->function_count);
  const xg_tree_node *nodes = self->tree.nodes;
  for (guint i = 0; i < ranked->len; i++) {
    uint32_t function = g_array_index(ranked, uint32_t, i);
    uint32_t top = nodes[function].top;
    if (i == 0 || self->room > 1 || top == function || self->shown[top]) {
      show(self, function);
      show(self, top);
    }
  }
  for (guint i = 0; i < ranked->len; i++) {
    uint32_t above = nodes[g_array_index(ranked, uint32_t, i)].parent;
    for (; above && self->room && !self->shown[above]; above = nodes[above].parent)
      show(self, above);
  }
  g_array_unref(ranked);
}

/* The nearest shown function at or above a function in the tree. */
typedef struct {
  uint32_t index; /* in xg_pruned.functions, or NOWHERE */
  uint32_t skipped;
} anchor;

static anchor *list_functions(const pruner *self, xg_pruned *pruned) {
  size_t count = self->graph->function_count;
  anchor *anchors = g_new0(anchor, count);
  pruned->functions = g_new(uint32_t, count);
  for (uint32_t function = 0; function < count; function++) {
    anchors[function] = (anchor){NOWHERE, 0};
    if (self->shown[function]) {
      anchors[function].index = (uint32_t)pruned->function_count;
      pruned->functions[pruned->function_count++] = function;
    } else if (function) {
      pruned->hidden_functions++;
    }
  }
  for (size_t i = 1; i < count; i++) {
    uint32_t function = self->tree.order[i];
    anchor above = anchors[self->tree.nodes[function].parent];
    if (!self->shown[function])
      anchors[function] = (anchor){above.index, above.skipped + 1};
  }
  return anchors;
}

typedef struct {
  xg_link link;
  double weight;
  bool needed;
} candidate;

static int compare_pairs(const xg_link *a, const xg_link *b) {
  return a->caller != b->caller ? XG_COMPARE(a->caller, b->caller)
                                : XG_COMPARE(a->callee, b->callee);
}

static int compare_within_pairs(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  int order = compare_pairs(&a->link, &b->link);
  if (!order)
    order = XG_COMPARE(b->weight, a->weight);
  return order ? order : XG_COMPARE(a->link.arc, b->link.arc);
}

static int compare_worth(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  int order = a->needed != b->needed ? b->needed - a->needed : XG_COMPARE(b->weight, a->weight);
  return order ? order : compare_pairs(&a->link, &b->link);
}

/* Every arc into a shown function, from its caller's anchor. */
static GArray *list_candidates(const pruner *self, const anchor *anchors) {
  GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
  for (uint32_t i = 0; i < self->graph->arc_count; i++) {
    const xg_arc *arc = &self->graph->arcs[i];
    if (!self->shown[arc->callee])
      continue;
    anchor from = anchors[arc->caller], to = anchors[arc->callee];
    bool idle_loop = from.skipped && from.index == to.index;
    if (from.index == NOWHERE || idle_loop)
      continue;
    candidate next = {.link = {from.index, to.index, i, from.skipped},
                      .weight = arc->weight,
                      .needed = self->tree.nodes[arc->callee].arc == i};
    /* A direct call is replaced by a bridge only if that is clearly heavier. */
    if (from.skipped)
      next.weight /= 2;
    g_array_append_val(candidates, next);
  }
  return candidates;
}

static void keep_one_for_each_pair(GArray *candidates) {
  g_array_sort(candidates, compare_within_pairs);
  candidate *all = (candidate *)(void *)candidates->data;
  guint kept = 0;
  for (guint i = 0; i < candidates->len; i++) {
    if (kept && compare_pairs(&all[kept - 1].link, &all[i].link) == 0)
      all[kept - 1].needed |= all[i].needed;
    else
      all[kept++] = all[i];
  }
  g_array_set_size(candidates, kept);
}

static int compare_links(const void *left, const void *right) {
  return compare_pairs(left, right);
}

static void choose_links(const pruner *self, GArray *candidates, size_t most, xg_pruned *pruned) {
  g_array_sort(candidates, compare_worth);
  pruned->links = g_new(xg_link, candidates->len + 1);
  double heaviest = 0;
  for (guint i = 0; i < candidates->len; i++) {
    const candidate *next = &g_array_index(candidates, candidate, i);
    heaviest = MAX(heaviest, next->weight);
    bool heavy = self->graph->arcs[next->link.arc].weight >= self->graph->min_weight &&
                 (!pruned->hidden_functions || next->weight >= least_link * heaviest);
    if (next->needed || (heavy && pruned->link_count < most))
      pruned->links[pruned->link_count++] = next->link;
  }
  qsort(pruned->links, pruned->link_count, sizeof(xg_link), compare_links);

  for (size_t i = 0; i < self->graph->arc_count; i++)
    pruned->hidden_arcs +=
        self->shown[self->graph->arcs[i].caller] && self->shown[self->graph->arcs[i].callee];
  for (size_t i = 0; i < pruned->link_count; i++)
    pruned->hidden_arcs -= !pruned->links[i].skipped;
}

void xg_prune(const xg_scored_graph *graph, xg_prune_limits limits, xg_pruned *pruned) {
  *pruned = (xg_pruned){0};
  size_t nodes = limits.all ? graph->function_count : limits.nodes ? limits.nodes : XG_USUAL_NODES;
  pruner self = {.graph = graph, .shown = g_new0(bool, graph->function_count), .room = nodes};
  xg_heavy_tree_grow(graph, &self.tree);
  self.shown[0] = graph->show_root;
  if (limits.all)
    for (uint32_t function = 1; function < graph->function_count; function++)
      show(&self, function);
  else
    choose_functions(&self);

  anchor *anchors = list_functions(&self, pruned);
  GArray *candidates = list_candidates(&self, anchors);
  keep_one_for_each_pair(candidates);
  size_t most = limits.all ? SIZE_MAX : (size_t)((double)nodes * links_per_node) + SPARE_LINKS;
  choose_links(&self, candidates, limits.links ? MIN(most, limits.links) : most, pruned);

  g_array_unref(candidates);
  g_free(anchors);
  g_free(self.shown);
  xg_heavy_tree_clear(&self.tree);
}

void xg_pruned_clear(xg_pruned *pruned) {
  g_free(pruned->functions);
  g_free(pruned->links);
  *pruned = (xg_pruned){0};
}
