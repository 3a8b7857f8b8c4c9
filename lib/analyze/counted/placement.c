#include "analyze/counted/placement.h"

#include "replay/marks.h"
#include "support/containers/array.h"
#include "support/containers/index.h"

enum { MOST_WAYS = 8, LONGEST_WAY = 200 };

/* Rows refer to each other by their numbers, which count from 1. */
#define ROW(type, keyed, number) ((type *)(keyed).rows + (number)-1)

/* A place, with the filter's marks there. */
typedef struct {
  uint32_t place, marks;
} position;

typedef struct {
  position at;
  double share;
} way;

/* A function beneath one owner. */
typedef struct {
  uint32_t function;
  uint8_t marks;
  bool is_owner, seen;
  uint32_t first_in, first_out;
  uint32_t rank;             /* an arc to a rank that is not lower closes a cycle */
  uint32_t start, way_count; /* the ways to it from that start */
  way ways[MOST_WAYS];
} node;

typedef struct {
  uint32_t from, to, next_in, next_out;
  double calls;
} arc;

/* The position of an owner. */
typedef struct {
  position at;
  uint32_t first_count;
} start;

typedef struct {
  uint32_t arc, edge, next;
  uint64_t placed, unplaced;
} count_row;

/* A caller and a callee, beneath any owner. */
typedef struct {
  uint64_t placed, unplaced;
} edge_row;

struct xg_placement {
  xg_keyed nodes, arcs, starts, counts, edges;
  uint32_t depth_limit;
  const xg_placer *placer;
};

xg_placement *xg_placement_create(void) {
  return g_new0(xg_placement, 1);
}

void xg_placement_free(xg_placement *placement) {
  if (!placement)
    return;
  xg_keyed_clear(&placement->nodes);
  xg_keyed_clear(&placement->arcs);
  xg_keyed_clear(&placement->starts);
  xg_keyed_clear(&placement->counts);
  xg_keyed_clear(&placement->edges);
  g_free(placement);
}

/* 0 if memory ran out. */
static uint32_t number_of(xg_keyed *keyed, uint32_t high, uint32_t low, size_t row_size) {
  const char *row = xg_keyed_row(keyed, xg_pair(high, low), row_size);
  return row ? (uint32_t)((size_t)(row - (char *)keyed->rows) / row_size + 1) : 0;
}

static uint32_t node_of(xg_placement *self, const xg_batch *batch, const xg_log_detail *count,
                        uint32_t function) {
  const uint32_t number = number_of(&self->nodes, count->owner, function, sizeof(node));
  if (number) {
    node *row = ROW(node, self->nodes, number);
    row->function = function;
    row->marks = batch->marks ? batch->marks[function] : 0;
    row->is_owner = function == count->origin;
  }
  return number;
}

static uint32_t arc_of(xg_placement *self, uint32_t from, uint32_t to) {
  const uint32_t number = from && to ? number_of(&self->arcs, from, to, sizeof(arc)) : 0;
  if (number && !ROW(arc, self->arcs, number)->from) {
    node *caller = ROW(node, self->nodes, from), *callee = ROW(node, self->nodes, to);
    *ROW(arc, self->arcs, number) = (arc){from, to, callee->first_in, caller->first_out, 0};
    callee->first_in = caller->first_out = number;
  }
  return number;
}

xg_error *xg_placement_add(xg_placement *self, uint32_t place, const xg_batch *batch,
                           const xg_log_detail *count) {
  if (!xg_is_count(count) || !count->amount)
    return NULL;
  const uint32_t *ends = xg_frames_of(batch, count);
  const uint32_t from = node_of(self, batch, count, ends[0]);
  const uint32_t along = arc_of(self, from, node_of(self, batch, count, ends[1]));
  const uint32_t edge = number_of(&self->edges, ends[0], ends[1], sizeof(edge_row));
  const uint32_t begin = number_of(&self->starts, place, count->marks, sizeof(start));
  const uint32_t number =
      along && edge && begin ? number_of(&self->counts, begin, along, sizeof(count_row)) : 0;
  if (!number)
    return xg_fail_memory();
  self->depth_limit = batch->depth_limit;
  count_row *row = ROW(count_row, self->counts, number);
  if (!row->arc) {
    start *first = ROW(start, self->starts, begin);
    *row = (count_row){.arc = along, .edge = edge, .next = first->first_count};
    *first = (start){{place, count->marks}, number};
  }
  edge_row *sums = ROW(edge_row, self->edges, edge);
  const bool placed = count->kind == XG_COUNT_DETAIL;
  *(placed ? &row->placed : &row->unplaced) += count->amount;
  *(placed ? &sums->placed : &sums->unplaced) += count->amount;
  ROW(arc, self->arcs, along)->calls += placed ? (double)count->amount : 0;
  return NULL;
}

/* Takes the part of *left that `part` is of *whole. The last part gets all that is left. */
static uint64_t take_part(uint64_t *left, uint64_t part, uint64_t *whole) {
  const uint64_t taken =
      part >= *whole ? *left : (uint64_t)((long double)*left * ((long double)part / *whole));
  *left -= taken;
  *whole -= MIN(part, *whole);
  return taken;
}

/* Calls whose place is unknown go where their edge's other calls were made. */
static void spread_unplaced(xg_placement *self) {
  count_row *const first = self->counts.rows;
  for (size_t i = 0; i < self->counts.count; i++)
    if (!ROW(edge_row, self->edges, first[i].edge)->placed)
      first[i].placed = first[i].unplaced;
  for (size_t i = 0; i < self->counts.count; i++) {
    edge_row *sums = ROW(edge_row, self->edges, first[i].edge);
    if (sums->placed)
      first[i].placed += take_part(&sums->unplaced, first[i].placed, &sums->placed);
  }
}

/* A depth-first search, which uses up the lists of outgoing arcs. */
static void rank_from(xg_placement *self, uint32_t number, uint32_t *path, uint32_t *rank) {
  ROW(node, self->nodes, number)->seen = true;
  path[0] = number;
  for (size_t height = 1; height;) {
    node *top = ROW(node, self->nodes, path[height - 1]);
    if (!top->first_out) {
      top->rank = ++*rank;
      height--;
      continue;
    }
    const arc *next = ROW(arc, self->arcs, top->first_out);
    top->first_out = next->next_out;
    if (!ROW(node, self->nodes, next->to)->seen) {
      ROW(node, self->nodes, next->to)->seen = true;
      path[height++] = next->to;
    }
  }
}

static void rank_nodes(xg_placement *self) {
  uint32_t *path = g_new(uint32_t, self->nodes.count), rank = 0;
  for (int owners = 1; owners >= 0; owners--) {
    for (uint32_t number = 1; number <= self->nodes.count; number++) {
      const node *each = ROW(node, self->nodes, number);
      if (!each->seen && each->is_owner == owners)
        rank_from(self, number, path, &rank);
    }
  }
  g_free(path);
}

/* Of too many ways, the rarest are dropped. */
static xg_error *add_way(xg_placement *self, node *to, position from, double share) {
  position at = {from.place, xg_inherit_marks(from.marks, to->marks, self->depth_limit)};
  xg_error *error = at.marks & XG_HIDDEN ? NULL
                                         : self->placer->enter(self->placer->context, from.place,
                                                               to->function, &at.place);
  if (self->depth_limit == UINT32_MAX) /* depths would only tell equal ways apart */
    at.marks &= (1 << XG_DEPTH_SHIFT) - 1;
  way *rarest = to->ways;
  for (way *each = to->ways; each < to->ways + to->way_count; each++) {
    if (each->at.place == at.place && each->at.marks == at.marks) {
      each->share += share;
      return error;
    }
    rarest = each->share < rarest->share ? each : rarest;
  }
  if (to->way_count < MOST_WAYS)
    to->ways[to->way_count++] = (way){at, share};
  else if (share > rarest->share)
    *rarest = (way){at, share};
  return error;
}

/* A function that no count leads to is taken to be called by the owner. */
static xg_error *find_ways(xg_placement *self, node *to, uint32_t begin, unsigned length) {
  if (to->start == begin)
    return NULL;
  const position owner = ROW(start, self->starts, begin)->at;
  to->start = begin;
  to->way_count = to->is_owner;
  to->ways[0] = (way){owner, 1};
  xg_error *error = NULL;
  for (uint32_t number = to->is_owner || length == LONGEST_WAY ? 0 : to->first_in;
       number && !error;) {
    const arc *in = ROW(arc, self->arcs, number);
    node *from = ROW(node, self->nodes, in->from);
    number = in->next_in;
    if (from->rank <= to->rank || !in->calls)
      continue;
    error = find_ways(self, from, begin, length + 1);
    for (uint32_t i = 0; i < from->way_count && !error; i++)
      error = add_way(self, to, from->ways[i].at, from->ways[i].share * in->calls);
  }
  if (!error && !to->way_count)
    error = add_way(self, to, owner, 1);
  double all = 0;
  for (uint32_t i = 0; i < to->way_count; i++)
    all += to->ways[i].share;
  for (uint32_t i = 0; i < to->way_count; i++)
    to->ways[i].share /= all;
  return error;
}

static xg_error *place_count(xg_placement *self, uint32_t begin, const count_row *row) {
  const arc *along = ROW(arc, self->arcs, row->arc);
  node *caller = ROW(node, self->nodes, along->from);
  const node *callee = ROW(node, self->nodes, along->to);
  xg_error *error = find_ways(self, caller, begin, 0);
  uint64_t left = row->placed, whole = UINT32_MAX;
  for (uint32_t i = 0; i < caller->way_count && !error; i++) {
    const way *by = &caller->ways[i];
    const uint64_t calls = take_part(
        &left, i + 1 == caller->way_count ? whole : (uint64_t)(by->share * UINT32_MAX), &whole);
    const uint32_t marks = xg_inherit_marks(by->at.marks, callee->marks, self->depth_limit);
    if (calls && xg_marks_count(marks) && !(marks & XG_HIDDEN))
      error = self->placer->count(self->placer->context, by->at.place, callee->function, calls);
  }
  return error;
}

xg_error *xg_placement_finish(xg_placement *self, const xg_placer *placer) {
  self->placer = placer;
  spread_unplaced(self);
  rank_nodes(self);
  xg_error *error = NULL;
  for (uint32_t begin = 1; begin <= self->starts.count && !error; begin++) {
    for (uint32_t number = ROW(start, self->starts, begin)->first_count; number && !error;) {
      const count_row *row = ROW(count_row, self->counts, number);
      error = row->placed ? place_count(self, begin, row) : NULL;
      number = row->next;
    }
  }
  return error;
}
