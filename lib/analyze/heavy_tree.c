#include "analyze/heavy_tree.h"

#include "support/array.h"

#include <string.h>

typedef struct {
  const xg_arc *arcs;
  xg_heavy_tree *tree;
  size_t size;
  uint32_t *first_out, *next_out; /* lists of the arcs that leave each function */
  bool *called, *reached;
  GTree *frontier; /* the heaviest arc into each function in reach; arcs are their own keys */
  const xg_arc **offers;
} grower;

static int heaviest_first(gconstpointer left, gconstpointer right) {
  const xg_arc *a = left, *b = right;
  return a->weight != b->weight ? XG_COMPARE(b->weight, a->weight) : XG_COMPARE(a, b);
}

static void offer(grower *self, const xg_arc *arc) {
  const xg_arc **best = &self->offers[arc->callee];
  if (self->reached[arc->callee] || (*best && (*best)->weight >= arc->weight))
    return;
  if (*best)
    g_tree_remove(self->frontier, *best);
  *best = arc;
  g_tree_insert(self->frontier, (gpointer)arc, NULL);
}

static void attach(grower *self, uint32_t function, uint32_t parent, uint32_t arc) {
  xg_tree_place *places = self->tree->places;
  places[function] = (xg_tree_place){parent, arc, parent ? places[parent].top : function};
  self->tree->order[self->size++] = function;
  self->reached[function] = true;
  for (uint32_t out = self->first_out[function]; out != XG_NO_ARC; out = self->next_out[out])
    offer(self, &self->arcs[out]);
}

static void grow_from(grower *self, uint32_t start) {
  attach(self, start, 0, XG_NO_ARC);
  for (GTreeNode *first; (first = g_tree_node_first(self->frontier));) {
    const xg_arc *arc = g_tree_node_key(first);
    g_tree_remove(self->frontier, arc);
    attach(self, arc->callee, arc->caller, (uint32_t)(arc - self->arcs));
  }
}

void xg_heavy_tree_grow(const xg_scored_graph *graph, xg_heavy_tree *tree) {
  size_t count = graph->function_count;
  *tree = (xg_heavy_tree){g_new0(xg_tree_place, count), g_new0(uint32_t, count)};
  grower self = {.arcs = graph->arcs,
                 .tree = tree,
                 .first_out = g_new(uint32_t, count),
                 .next_out = g_new(uint32_t, graph->arc_count),
                 .called = g_new0(bool, count),
                 .reached = g_new0(bool, count),
                 .frontier = g_tree_new(heaviest_first),
                 .offers = g_new0(const xg_arc *, count)};
  memset(self.first_out, 0xff, count * sizeof(uint32_t));
  for (uint32_t i = 0; i < graph->arc_count; i++) {
    const xg_arc *arc = &graph->arcs[i];
    self.next_out[i] = self.first_out[arc->caller];
    self.first_out[arc->caller] = i;
    self.called[arc->callee] |= arc->caller != arc->callee;
  }

  /* Some inputs have functions without callers, or cycles that nothing leads into. */
  for (uint32_t function = 0; function < count; function++)
    if (!self.reached[function] && (function == 0 || !self.called[function]))
      grow_from(&self, function);
  for (uint32_t function = 0; function < count; function++)
    if (!self.reached[function])
      grow_from(&self, function);

  g_free(self.first_out);
  g_free(self.next_out);
  g_free(self.called);
  g_free(self.reached);
  g_free(self.offers);
  g_tree_unref(self.frontier);
}

void xg_heavy_tree_clear(xg_heavy_tree *tree) {
  g_free(tree->places);
  g_free(tree->order);
}
