#include "analyze/graph/heavy_tree.h"

#include <float.h>
#include <math.h>

typedef struct {
  double weight;
  uint32_t arc, callee;
} offer;

typedef struct {
  const xg_arc *arcs;
  xg_heavy_tree *tree;
  size_t size, function_count;
  uint32_t *first_out, *next_out; /* lists of the arcs that leave each function */
  bool *called;
  double *best_offers; /* for each function: -1 before any, and infinite once it is in the tree */
  offer *heap;         /* each function's best one; the heaviest is at 1 */
  uint32_t *in_heap;   /* by function: the index of that in the heap, or 0 */
  size_t heap_size;
} grower;

static bool precedes(offer a, offer b) {
  return (a.weight > b.weight) | ((a.weight == b.weight) & (a.arc < b.arc));
}

static void put(grower *self, size_t at, offer item) {
  self->heap[at] = item;
  self->in_heap[item.callee] = (uint32_t)at;
}

static void rise_from(grower *self, size_t at, offer added) {
  for (; at > 1 && precedes(added, self->heap[at / 2]); at /= 2)
    put(self, at, self->heap[at / 2]);
  put(self, at, added);
}

static offer pop(grower *self) {
  const offer *heap = self->heap, first = heap[1], last = heap[self->heap_size--];
  size_t at = 1;
  for (size_t child = 2; child <= self->heap_size; at = child, child *= 2) {
    child += precedes(heap[child + 1], heap[child]) & (child < self->heap_size);
    put(self, at, heap[child]);
  }
  rise_from(self, at, last);
  return first;
}

static bool is_reached(const grower *self, uint32_t function) {
  return self->best_offers[function] == INFINITY;
}

static void attach(grower *self, uint32_t function, uint32_t parent, uint32_t arc) {
  xg_tree_node *nodes = self->tree->nodes;
  nodes[function] = (xg_tree_node){parent, arc, parent ? nodes[parent].top : function};
  self->tree->order[self->size++] = function;
  self->best_offers[function] = INFINITY;
  for (uint32_t out = self->first_out[function]; out != XG_NO_ARC; out = self->next_out[out]) {
    offer next = {MIN(self->arcs[out].weight, DBL_MAX), out, self->arcs[out].callee};
    if (next.weight > self->best_offers[next.callee]) {
      self->best_offers[next.callee] = next.weight;
      const size_t outbid = self->in_heap[next.callee];
      rise_from(self, outbid ? outbid : ++self->heap_size, next);
    }
  }
}

static void grow_from(grower *self, uint32_t start) {
  attach(self, start, 0, XG_NO_ARC);
  while (self->heap_size) {
    offer best = pop(self);
    attach(self, best.callee, self->arcs[best.arc].caller, best.arc);
  }
}

void xg_heavy_tree_grow(const xg_scored_graph *graph, xg_heavy_tree *tree) {
  size_t count = graph->function_count;
  *tree = (xg_heavy_tree){g_new0(xg_tree_node, count), g_new0(uint32_t, count)};
  grower self = {.arcs = graph->arcs,
                 .tree = tree,
                 .function_count = count,
                 .first_out = g_new(uint32_t, count),
                 .next_out = g_new(uint32_t, graph->arc_count),
                 .called = g_new0(bool, count),
                 .best_offers = g_new0(double, count),
                 .heap = g_new0(offer, count + 1),
                 .in_heap = g_new0(uint32_t, count)};
  for (size_t function = 0; function < count; function++) {
    self.first_out[function] = XG_NO_ARC;
    self.best_offers[function] = -1;
  }
  for (uint32_t i = 0; i < graph->arc_count; i++) {
    const xg_arc *arc = &graph->arcs[i];
    self.next_out[i] = self.first_out[arc->caller];
    self.first_out[arc->caller] = i;
    self.called[arc->callee] |= arc->caller != arc->callee;
  }

  /* Some inputs have functions without callers, or cycles that nothing leads into. */
  for (uint32_t function = 0; function < count; function++)
    if (!is_reached(&self, function) && (function == 0 || !self.called[function]))
      grow_from(&self, function);
  for (uint32_t function = 0; function < count; function++)
    if (!is_reached(&self, function))
      grow_from(&self, function);

  g_free(self.first_out);
  g_free(self.next_out);
  g_free(self.called);
  g_free(self.best_offers);
  g_free(self.heap);
  g_free(self.in_heap);
}

void xg_heavy_tree_clear(xg_heavy_tree *tree) {
  g_free(tree->nodes);
  g_free(tree->order);
}
