/* There is one tree, under a lock. Each worker adds up in a cache of it, and so seldom needs it. */
#include "analyze/stacks/stacks.h"

#include "analyze/counted/stacks.h"
#include "support/containers/array.h"
#include "support/hints.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 1 << 10, MOST_SLOTS = 1 << 19, SLOTS_FOR_A_ROW = 4 };

typedef struct {
  uint64_t key; /* its parent and its function */
  uint64_t sum, self;
  uint32_t count, stack;
} cached_stack;

typedef struct {
  const xg_call *call;
  uint32_t stack;
} placed_wait;

typedef struct {
  XG_LIST(placed_wait) waits; /* of the current batch, with its details */
  XG_LIST(cached_stack) rows; /* from index 1 */
  uint32_t *slots;
  size_t slot_count;
  unsigned slot_bits;
  uint64_t calls;          /* since the rows were last added to the tree */
  XG_LIST(uint32_t) bases; /* by strand */
  uint32_t *path;
  size_t path_capacity;
  XG_WORKER_GAP;
} worker_state;

struct xg_stacks {
  xg_stacks_options options;
  worker_state *workers;
  unsigned worker_count;
  xg_carry carry;
  xg_keyed threads; /* of uint64_t: the pairs of thread and process */
  pthread_mutex_t lock;
  xg_stack_tree tree;
  xg_counted_stacks counted;
  atomic_bool gave_up;
};

xg_stacks *xg_stacks_create(unsigned workers, xg_stacks_options options) {
  xg_stacks *stacks = g_new(xg_stacks, 1);
  *stacks = (xg_stacks){.options = options,
                        .workers = g_new0(worker_state, workers),
                        .worker_count = workers,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .tree = {.room = options.function_count ? options.room : 0,
                                 .function_count = options.function_count}};
  return stacks;
}

void xg_stacks_free(xg_stacks *stacks) {
  if (!stacks)
    return;
  for (worker_state *own = stacks->workers; own < stacks->workers + stacks->worker_count; own++) {
    g_free(own->rows.items);
    g_free(own->slots);
    g_free(own->waits.items);
    g_free(own->bases.items);
    g_free(own->path);
  }
  g_free(stacks->workers);
  xg_carry_clear(&stacks->carry);
  xg_keyed_clear(&stacks->threads);
  xg_stack_tree_clear(&stacks->tree);
  xg_counted_stacks_clear(&stacks->counted);
  g_free(stacks);
}

bool xg_stacks_gave_up(const xg_stacks *stacks) {
  return stacks->gave_up;
}

static void add_to_tree(xg_stacks *stacks, worker_state *own) {
  pthread_mutex_lock(&stacks->lock);
  for (size_t i = 1; i < own->rows.count; i++) {
    cached_stack *row = &own->rows.items[i];
    xg_stack *stack = &stacks->tree.stacks[row->stack];
    stack->count += row->count;
    stack->sum += row->sum;
    stack->self += row->self;
    *row = (cached_stack){.key = row->key, .stack = row->stack};
  }
  pthread_mutex_unlock(&stacks->lock);
  own->calls = 0;
}

static inline uint32_t *slot_of(const worker_state *own, uint64_t key) {
  size_t at = xg_hash_to_bits(key, own->slot_bits);
  while (XG_UNLIKELY(own->rows.items[own->slots[at]].key != key) && own->slots[at])
    at = (at + 1) & (own->slot_count - 1);
  return &own->slots[at];
}

static bool make_room(xg_stacks *stacks, worker_state *own) {
  if (!XG_ROOM_FOR(own->rows, 2))
    return false;
  if (own->rows.count * SLOTS_FOR_A_ROW < own->slot_count)
    return true;
  if (!own->slot_count || own->slot_count == MOST_SLOTS) {
    add_to_tree(stacks, own);
    own->rows.items[0] = (cached_stack){.key = UINT64_MAX};
    own->rows.count = 1;
  }
  if (!XG_RESERVE(own->slots, own->slot_count, CLAMP(2 * own->slot_count, FIRST_SLOTS, MOST_SLOTS)))
    return false;
  own->slot_bits = g_bit_storage(own->slot_count - 1);
  memset(own->slots, 0, own->slot_count * sizeof *own->slots);
  for (uint32_t i = 1; i < own->rows.count; i++)
    *slot_of(own, own->rows.items[i].key) = i;
  return true;
}

G_GNUC_NO_INLINE static xg_error *add_row(xg_stacks *stacks, worker_state *own, uint32_t parent,
                                          uint32_t function) {
  if (!make_room(stacks, own))
    return xg_fail_memory();
  cached_stack row = {.key = xg_pair(parent, function)};
  pthread_mutex_lock(&stacks->lock);
  xg_error *error = xg_stack_above(&stacks->tree, parent, function, &row.stack);
  if (stacks->options.room && !stacks->tree.room && stacks->tree.count > stacks->options.room)
    stacks->gave_up = true;
  pthread_mutex_unlock(&stacks->lock);
  if (error)
    return error;
  *slot_of(own, row.key) = (uint32_t)own->rows.count;
  own->rows.items[own->rows.count++] = row;
  return NULL;
}

/* NULL after an error. */
static inline cached_stack *row_of(xg_stacks *stacks, worker_state *own, uint32_t parent,
                                   uint32_t function, xg_error **error) {
  uint32_t row = *slot_of(own, xg_pair(parent, function));
  if (XG_LIKELY(row))
    return &own->rows.items[row];
  *error = add_row(stacks, own, parent, function);
  return *error ? NULL : &own->rows.items[own->rows.count - 1];
}

static inline void add_call(cached_stack *row, const xg_call *call) {
  row->count++;
  row->sum += call->duration;
  row->self += call->self;
}

/* The hot loop. It returns the first call that is no sample, or whose stack is not in the cache. */
static const xg_call *take_ordinary(const worker_state *own, const xg_strand *strand,
                                    const xg_call *call) {
  const worker_state held = {.rows = own->rows,
                             .slots = own->slots,
                             .slot_count = own->slot_count,
                             .slot_bits = own->slot_bits};
  uint32_t *const path = own->path;
  const uint32_t first_depth = strand->calls->depth + 1;
  for (const xg_call *end = strand->calls + strand->count;
       call < end && !(call->flags & XG_NO_SAMPLE); call++) {
    uint32_t *parent = &path[call->depth - first_depth];
    const uint32_t row = *slot_of(&held, xg_pair(*parent, call->function));
    if (XG_UNLIKELY(!row))
      break;
    parent[1] = held.rows.items[row].stack;
    add_call(&held.rows.items[row], call);
  }
  return call;
}

static xg_error *take_strand(xg_stacks *stacks, worker_state *own, const xg_strand *strand,
                             uint32_t base) {
  if (!XG_RESERVE(own->path, own->path_capacity, strand->levels))
    return xg_fail_memory();
  if ((own->calls += strand->count) > INT32_MAX)
    add_to_tree(stacks, own);
  own->path[0] = base;
  xg_error *error = NULL;
  for (const xg_call *call = strand->calls + 1;
       (call = take_ordinary(own, strand, call)) < strand->calls + strand->count; call++) {
    const uint32_t level = xg_level(strand, call);
    if (call->flags & XG_WAIT) {
      if (!XG_ROOM_FOR(own->waits, 1))
        return xg_fail_memory();
      own->waits.items[own->waits.count++] = (placed_wait){call, own->path[level - 1]};
      continue;
    }
    cached_stack *row = row_of(stacks, own, own->path[level - 1], call->function, &error);
    if (!row)
      break;
    own->path[level] = row->stack;
    if (!(call->flags & XG_NO_SAMPLE)) {
      add_call(row, call);
    } else if ((call->flags & (XG_ENCLOSING | XG_NO_TIME)) == XG_ENCLOSING) {
      row->sum += call->duration;
      row->self += call->self;
    } else if ((call->flags & XG_NO_SAMPLE) == XG_OPEN) {
      row->self += call->flags & XG_UNTIMED ? 0 : call->self;
      pthread_mutex_lock(&stacks->lock);
      stacks->tree.stacks[row->stack].open++;
      pthread_mutex_unlock(&stacks->lock);
    }
  }
  return error;
}

static xg_error *hand_down_strand(xg_stacks *stacks, worker_state *own, const xg_strand *strand) {
  uint32_t *frame = xg_carry_of(&stacks->carry, strand, sizeof *frame);
  uint64_t owner = stacks->options.by_thread ? xg_pair(strand->thread, strand->process) : 0;
  uint64_t *thread = xg_keyed_row(&stacks->threads, owner, sizeof owner);
  if (!frame || !thread || !XG_ROOM_FOR(own->bases, 1))
    return xg_fail_memory();
  *thread = owner;
  frame[0] = XG_OF_THREAD | (uint32_t)(thread - (uint64_t *)stacks->threads.rows);
  frame += strand->calls->depth;
  own->bases.items[own->bases.count++] = *frame;
  xg_error *error = stacks->tree.room ? take_strand(stacks, own, strand, *frame) : NULL;
  for (uint32_t i = 0; i < strand->going_on_count && !error; i++) {
    const cached_stack *row =
        row_of(stacks, own, frame[i], strand->calls[strand->going_on[i]].function, &error);
    frame[i + 1] = row ? row->stack : XG_ROOT;
  }
  return error;
}

static xg_error *hand_down(void *state, unsigned worker, xg_batch *batch) {
  xg_stacks *stacks = state;
  worker_state *own = &stacks->workers[worker];
  own->bases.count = own->waits.count = 0;
  xg_error *error = make_room(stacks, own) ? NULL : xg_fail_memory();
  for (size_t i = 0; i < batch->strand_count && !error && !stacks->gave_up; i++)
    error = hand_down_strand(stacks, own, &batch->strands[i]);
  return error;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  xg_stacks *stacks = state;
  worker_state *own = &stacks->workers[worker];
  xg_error *error = NULL;
  for (size_t i = 0; i < batch->strand_count && !error && !stacks->gave_up; i++)
    error = take_strand(stacks, own, &batch->strands[i], own->bases.items[i]);
  return error;
}

static xg_error *take_waits(void *state, unsigned worker, xg_batch *batch) {
  xg_stacks *stacks = state;
  const worker_state *own = &stacks->workers[worker];
  if (!own->waits.count)
    return NULL;
  xg_error *error = NULL;
  pthread_mutex_lock(&stacks->lock);
  for (size_t i = 0; i < own->waits.count && !error; i++)
    error = xg_counted_stacks_add(&stacks->counted, &stacks->tree, own->waits.items[i].stack,
                                  stacks->options.clock, batch, own->waits.items[i].call);
  pthread_mutex_unlock(&stacks->lock);
  return error;
}

/* A tree with limited room must grow in one order, so all is done in the first ordered step. */
static xg_error *take_in_order(void *state, unsigned worker, xg_batch *batch) {
  xg_error *error = hand_down(state, worker, batch);
  return error ? error : take_waits(state, worker, batch);
}

xg_reducer xg_stacks_reducer(xg_stacks *stacks, bool with_waits) {
  if (stacks->tree.room)
    return (xg_reducer){.ordered_before = take_in_order, .state = stacks};
  return (xg_reducer){.ordered_before = hand_down,
                      .take = take,
                      .ordered_after = with_waits ? take_waits : NULL,
                      .state = stacks};
}

static void name_threads(const xg_keyed *threads, xg_stack_tree *tree) {
  const uint64_t *owners = threads->rows;
  for (xg_stack *stack = tree->stacks + 1; stack < tree->stacks + tree->count; stack++) {
    const xg_stack *parent = &tree->stacks[stack->parent];
    uint64_t owner =
        stack->parent == XG_ROOT ? owners[stack->thread] : xg_pair(parent->thread, parent->process);
    stack->thread = (uint32_t)(owner >> 32);
    stack->process = (uint32_t)owner;
  }
}

xg_error *xg_stacks_finish(xg_stacks *stacks, const xg_edges *edges, double sample_scale,
                           xg_stack **out, size_t *count) {
  xg_stack_tree *tree = &stacks->tree;
  for (unsigned i = 0; i < stacks->worker_count; i++)
    add_to_tree(stacks, &stacks->workers[i]);
  xg_error *error = xg_counted_stacks_finish(&stacks->counted, tree, sample_scale);
  if (error)
    return error;
  for (size_t i = 1; edges && i < tree->count; i++)
    tree->stacks[i].function = xg_edges_function_index(edges, tree->stacks[i].function);
  if (tree->count)
    name_threads(&stacks->threads, tree);
  return xg_stack_tree_sorted(tree, out, count);
}
