#include "view/picture_rows.h"

#include "analyze/graph/heavy_tree.h"
#include "support/containers/array.h"

#include <math.h>
#include <string.h>

#define UNPLACED UINT32_MAX

/* Planning takes cubic time, and beyond these sizes nobody reads a picture whole. */
enum { MAX_NODES = 200, MAX_EDGES = 1000 };

/* In points. At the usual width, type keeps about its size on a screen of 1600 pixels. */
static const double usual_width = 1650, node_gap = 16, row_gap = 45;
static const double passing_edge = 22, label_character = 7.5, legend_height = 90;
static const double widest_aspect = 1.6, slack = 1.12, overrun = 1.35, worthwhile = 0.97;

typedef struct {
  const xg_picture *picture;
  const xg_size *extents;
  uint32_t count;
  bool *above;     /* [a * count + b]: a path of downward edges leads from a to b */
  uint32_t *order; /* in which nodes get their turn */
  uint32_t *rows;
  GArray *arcs; /* the edges, heaviest first, with nodes numbered from 1 */
} planner;

static const xg_picture_edge *edge_at(const planner *self, guint index) {
  return &g_array_index(self->picture->edges, xg_picture_edge, index);
}

static bool is_above(const planner *self, uint32_t upper, uint32_t lower) {
  return self->above[upper * self->count + lower];
}

/* Unless that would close a cycle. */
static void put_above(planner *self, uint32_t upper, uint32_t lower) {
  if (upper == lower || is_above(self, lower, upper) || is_above(self, upper, lower))
    return;
  for (uint32_t a = 0; a < self->count; a++)
    if (a == upper || is_above(self, a, upper))
      for (uint32_t b = 0; b < self->count; b++)
        self->above[a * self->count + b] |= b == lower || is_above(self, lower, b);
}

static int heaviest_first(gconstpointer left, gconstpointer right) {
  const xg_arc *a = left, *b = right;
  if (a->weight != b->weight)
    return XG_COMPARE(b->weight, a->weight);
  return a->caller != b->caller ? XG_COMPARE(a->caller, b->caller)
                                : XG_COMPARE(a->callee, b->callee);
}

/* The main path to each node leads down, and so do the other edges, heaviest first, if they can.
 * Nodes take turns in the order that the main paths reach them. */
static void direct_edges(planner *self) {
  GArray *arcs = self->arcs;
  for (guint i = 0; i < self->picture->edges->len; i++) {
    const xg_picture_edge *edge = edge_at(self, i);
    g_array_append_vals(arcs, &(xg_arc){edge->from + 1, edge->to + 1, edge->weight}, 1);
  }
  g_array_sort(arcs, heaviest_first);
  xg_scored_graph graph = {
      .function_count = self->count + 1, .arcs = (void *)arcs->data, .arc_count = arcs->len};
  xg_heavy_tree tree;
  xg_heavy_tree_grow(&graph, &tree);
  for (uint32_t i = 0; i < self->count; i++) {
    uint32_t reached = tree.order[i + 1], parent = tree.nodes[reached].parent;
    self->order[i] = reached - 1;
    if (parent)
      put_above(self, parent - 1, reached - 1);
  }
  for (size_t i = 0; i < graph.arc_count; i++)
    put_above(self, graph.arcs[i].caller - 1, graph.arcs[i].callee - 1);
  xg_heavy_tree_clear(&tree);
}

static bool is_ready(const planner *self, uint32_t node, uint32_t row) {
  for (uint32_t other = 0; other < self->count; other++)
    if (is_above(self, other, node) && self->rows[other] >= row)
      return false;
  return self->rows[node] == UNPLACED;
}

/* Of a labelled edge, the line included. */
static double label_width(const xg_picture_edge *edge) {
  size_t longest = 0;
  for (const char *line = edge->label; line && *line; line += strspn(line, "\n")) {
    size_t length = strcspn(line, "\n");
    longest = MAX(longest, length);
    line += length;
  }
  return passing_edge + label_character * (double)longest;
}

/* The room that `row` needs as it stands: for its nodes and the edges that pass between them, or
 * for the labels above it. */
static double row_width(const planner *self, uint32_t row) {
  double nodes = 0, labels = 0, passing = 0;
  for (uint32_t node = 0; node < self->count; node++)
    if (self->rows[node] == row)
      nodes += self->extents[node].width + node_gap;
  for (guint i = 0; i < self->picture->edges->len; i++) {
    const xg_picture_edge *edge = edge_at(self, i);
    uint32_t top = MIN(self->rows[edge->from], self->rows[edge->to]);
    uint32_t bottom = MAX(self->rows[edge->from], self->rows[edge->to]);
    if (top == row && bottom == row)
      nodes += label_width(edge); /* a loop */
    else if (top < row && bottom == row)
      labels += label_width(edge);
    else if (top < row && bottom > row)
      passing += passing_edge;
  }
  return fmax(nodes, labels) + passing;
}

/* Once all nodes are placed, it is known where the labels go: half way along their edges. Rows of
 * nodes are at even levels, and the gaps between them at odd ones. */
static double level_width(const planner *self, uint32_t level) {
  double width = 0;
  for (uint32_t node = 0; node < self->count; node++)
    if (2 * self->rows[node] == level)
      width += self->extents[node].width + node_gap;
  for (guint i = 0; i < self->picture->edges->len; i++) {
    uint32_t from = self->rows[edge_at(self, i)->from], to = self->rows[edge_at(self, i)->to];
    if (from + to == level)
      width += label_width(edge_at(self, i));
    else if (2 * MIN(from, to) < level && level < 2 * MAX(from, to))
      width += node_gap;
  }
  return width;
}

/* Fills the rows from the top. Returns the extent of the result. */
static xg_size fill_rows(planner *self, double width) {
  enum { LEAST_NODES = 2 }; /* or a row of many passing edges would never take any */
  xg_size whole = {0, legend_height};
  memset(self->rows, 0xff, self->count * sizeof *self->rows);
  uint32_t row = 0;
  for (uint32_t placed = 0; placed < self->count; row++) {
    double height = 0;
    for (uint32_t i = 0, taken = 0; i < self->count; i++) {
      uint32_t node = self->order[i];
      if (!is_ready(self, node, row))
        continue;
      self->rows[node] = row;
      if (taken >= LEAST_NODES && row_width(self, row) > width) {
        self->rows[node] = UNPLACED;
        continue;
      }
      height = fmax(height, self->extents[node].height);
      taken++;
      placed++;
    }
    whole.height += height + row_gap;
  }
  for (uint32_t level = 0; level < 2 * row; level++)
    whole.width = fmax(whole.width, level_width(self, level));
  return whole;
}

/* Breadth first, along the heaviest edges first. cgraph writes nodes in such an order unchanged. */
static uint32_t *declaration_order(const planner *self) {
  uint32_t *order = g_new0(uint32_t, self->count), size = 0;
  bool *listed = g_new0(bool, self->count);
  for (uint32_t next = 0, start = 0; next < self->count; next++) {
    for (; next == size; start++)
      if (!listed[self->order[start]])
        listed[order[size++] = self->order[start]] = true;
    for (guint i = 0; i < self->arcs->len; i++) {
      const xg_arc *arc = &g_array_index(self->arcs, xg_arc, i);
      if (arc->caller - 1 == order[next] && !listed[arc->callee - 1])
        listed[order[size++] = arc->callee - 1] = true;
    }
  }
  g_free(listed);
  return order;
}

typedef enum { UNSEEN, ON_PATH, DONE } visit;

/* dot searches depth first, in the order of declaration, and turns the edges that lead back onto
 * its path. Those upward edges are safe. At most MAX_NODES calls deep. */
static void follow_dot(const planner *self, uint32_t node, visit *visits, xg_row_plan *plan) {
  visits[node] = ON_PATH;
  for (uint32_t place = 0; place < self->count; place++) {
    uint32_t to = plan->order[place];
    for (guint i = 0; i < self->picture->edges->len; i++) {
      if (edge_at(self, i)->from != node || edge_at(self, i)->to != to)
        continue;
      if (visits[to] == ON_PATH)
        plan->upsetting[i] = false;
      else if (visits[to] == UNSEEN && !plan->upsetting[i])
        follow_dot(self, to, visits, plan);
    }
  }
  visits[node] = DONE;
}

static void find_upsetting_edges(const planner *self, xg_row_plan *plan) {
  plan->upsetting = g_new0(bool, self->picture->edges->len);
  for (guint i = 0; i < self->picture->edges->len; i++)
    plan->upsetting[i] = self->rows[edge_at(self, i)->to] < self->rows[edge_at(self, i)->from];
  visit *visits = g_new0(visit, self->count);
  follow_dot(self, plan->order[0], visits, plan);
  g_free(visits);
}

/* Tries ever narrower rows until the picture fits, or else takes the best try. Returns the width to
 * lay it out in. */
static double choose_rows(planner *self) {
  double usual = usual_width * fmax(1, self->count / 60.0), best = usual, least_excess = INFINITY;
  for (int tenths = 10; tenths >= 2 && least_excess > 1; tenths--) {
    xg_size whole = fill_rows(self, usual * tenths / 10);
    double excess = whole.width / fmin(usual * slack, widest_aspect * whole.height);
    if (excess < least_excess * worthwhile) {
      least_excess = excess;
      best = usual * tenths / 10;
    }
  }
  xg_size whole = fill_rows(self, best);
  /* Some slack lets dot keep the edges straight. What still does not fit, dot scales down. */
  double wanted = fmax(whole.width * slack, fmin(usual, widest_aspect * whole.height));
  return fmin(wanted, usual * overrun);
}

void xg_plan_rows(const xg_picture *picture, const xg_size *nodes, xg_row_plan *plan) {
  *plan = (xg_row_plan){0};
  uint32_t count = picture->nodes->len;
  if (!count || count > MAX_NODES || picture->edges->len > MAX_EDGES)
    return;
  planner self = {.picture = picture,
                  .extents = nodes,
                  .count = count,
                  .above = g_new0(bool, count *count),
                  .order = g_new0(uint32_t, count),
                  .rows = g_new(uint32_t, count),
                  .arcs = g_array_new(FALSE, FALSE, sizeof(xg_arc))};
  direct_edges(&self);
  plan->width = choose_rows(&self);
  plan->rows = self.rows;
  plan->order = declaration_order(&self);
  find_upsetting_edges(&self, plan);
  g_array_unref(self.arcs);
  g_free(self.above);
  g_free(self.order);
}

void xg_row_plan_clear(xg_row_plan *plan) {
  g_free(plan->rows);
  g_free(plan->order);
  g_free(plan->upsetting);
}
