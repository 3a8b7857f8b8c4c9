/* A function's total counts recursion once, through its outermost call. If that call turns out to
 * be untimed, the total is that of the timed calls above it. So each recursive call is credited to
 * the nearest frame of its function, unless that is known to end. */
#include "replay/transform/recursion.h"

#include "support/containers/array.h"
#include "support/hints.h"

#include <string.h>

typedef struct {
  uint32_t latest; /* the serial number of the function's latest call; none is used twice */
  uint32_t credit; /* its index among the credits, if that entry is of this strand */
} last_seen;

/* The time that a strand's calls add to an outer frame of their function, at or beneath the base.
 */
typedef struct {
  const xg_strand *strand;
  uint32_t function;
  uint64_t covered;
} credit;

/* An untimed recursive call. Its credit passes on to the next outer call of its function. */
typedef struct {
  const xg_strand *strand;
  uint32_t call, previous;
} untimed_call;

typedef struct {
  last_seen *last_seen;
  uint32_t *path;     /* the indexes of the calls that lead to the current one */
  uint32_t *previous; /* by recursive call: the nearest of its function, or 0 if that is beneath */
  size_t last_seen_capacity, path_capacity, previous_capacity;
  uint32_t first_serial; /* of the current strand */
  XG_LIST(credit) credits;
  XG_LIST(untimed_call) untimed;
  XG_WORKER_GAP;
} worker_state;

typedef struct {
  uint64_t covered;
  uint32_t function;
  uint32_t flags;
} carried_frame;

struct xg_recursion {
  worker_state *workers;
  unsigned worker_count;
  xg_carry carry;
};

xg_recursion *xg_recursion_create(unsigned workers) {
  xg_recursion *recursion = g_new(xg_recursion, 1);
  *recursion = (xg_recursion){g_new0(worker_state, workers), workers, {0}};
  return recursion;
}

void xg_recursion_free(xg_recursion *recursion) {
  for (worker_state *own = recursion->workers; own < recursion->workers + recursion->worker_count;
       own++) {
    g_free(own->last_seen);
    g_free(own->path);
    g_free(own->previous);
    g_free(own->credits.items);
    g_free(own->untimed.items);
  }
  g_free(recursion->workers);
  xg_carry_clear(&recursion->carry);
  g_free(recursion);
}

static uint32_t nearest_of_function(worker_state *own, const xg_strand *strand, uint32_t index) {
  const xg_call *call = &strand->calls[index];
  last_seen *seen = &own->last_seen[call->function];
  uint32_t nearest = seen->latest - MIN(seen->latest, own->first_serial);
  while (strand->calls[nearest].depth >= call->depth ||
         own->path[xg_level(strand, &strand->calls[nearest])] != nearest)
    nearest = own->previous[nearest];
  seen->latest = own->first_serial + index;
  return own->previous[index] = nearest;
}

static bool credit_beneath(worker_state *own, const xg_strand *strand, uint32_t function,
                           uint64_t covered) {
  uint32_t *slot = &own->last_seen[function].credit;
  if (*slot >= own->credits.count || own->credits.items[*slot].strand != strand ||
      own->credits.items[*slot].function != function) {
    if (!XG_ROOM_FOR(own->credits, 1))
      return false;
    *slot = (uint32_t)own->credits.count++;
    own->credits.items[*slot] = (credit){strand, function, 0};
  }
  own->credits.items[*slot].covered += covered;
  return true;
}

G_GNUC_NO_INLINE static bool take_recursive(worker_state *own, const xg_strand *strand,
                                            uint32_t index) {
  xg_call *call = &strand->calls[index];
  uint32_t nearest = nearest_of_function(own, strand, index);
  uint64_t covered = call->flags & XG_NO_TIME ? 0 : call->duration;
  if (call->flags & XG_UNTIMED) {
    if (!XG_ROOM_FOR(own->untimed, 1))
      return false;
    own->untimed.items[own->untimed.count++] = (untimed_call){strand, index, nearest};
  }
  if (!nearest)
    return credit_beneath(own, strand, call->function, covered);
  xg_call *outer = &strand->calls[nearest];
  outer->flags |= XG_RECURSES;
  outer->self += outer->flags & (XG_UNTIMED | XG_GOES_ON) ? covered : 0;
  return true;
}

static bool take_strand(worker_state *own, const xg_strand *strand) {
  for (uint32_t i = 0; i < strand->going_on_count; i++)
    strand->calls[strand->going_on[i]].self = 0;
  own->path[0] = 0;
  for (uint32_t i = 1; i < strand->count && !strand->nonrecursive; i++) {
    xg_call *call = &strand->calls[i];
    if (XG_UNLIKELY(call->flags & XG_WAIT))
      continue;
    if (XG_UNLIKELY(call->flags & XG_UNTIMED))
      call->self = 0;
    own->path[xg_level(strand, call)] = i;
    if (!(call->flags & XG_RECURSIVE))
      own->last_seen[call->function].latest = own->first_serial + i;
    else if (!take_recursive(own, strand, i))
      return false;
  }
  own->first_serial += strand->count;
  return true;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  worker_state *own = &((xg_recursion *)state)->workers[worker];
  if (!XG_COVER(own->last_seen, own->last_seen_capacity, batch->function_count) ||
      !XG_COVER(own->path, own->path_capacity, batch->levels) ||
      !XG_RESERVE(own->previous, own->previous_capacity, batch->call_count))
    return xg_fail_memory();
  if (!own->first_serial || own->first_serial > UINT32_MAX - batch->call_count) {
    memset(own->last_seen, 0, own->last_seen_capacity * sizeof *own->last_seen);
    own->first_serial = 1;
  }
  own->credits.count = own->untimed.count = 0;
  XG_EACH_STRAND(strand, batch) {
    if (!take_strand(own, strand))
      return xg_fail_memory();
  }
  return NULL;
}

static void credit_frame(carried_frame *frame, uint32_t function, uint64_t covered) {
  while (frame->function != function)
    frame--;
  frame->covered += covered;
  frame->flags |= XG_RECURSES;
}

static void carry_strand(const xg_strand *strand, carried_frame *base, const untimed_call *untimed,
                         size_t untimed_count) {
  for (uint32_t i = 1; i < strand->earlier; i++) {
    strand->calls[i].flags |= base[i].flags;
    strand->calls[i].self += strand->calls[i].flags & XG_UNTIMED ? base[i].covered : 0;
  }
  for (size_t i = untimed_count; i-- > 0;) {
    xg_call *call = &strand->calls[untimed[i].call], *outer = &strand->calls[untimed[i].previous];
    if (!untimed[i].previous)
      credit_frame(base, call->function, call->self);
    else if (outer->flags & (XG_UNTIMED | XG_GOES_ON))
      outer->self += call->self;
    call->self = 0;
  }
  for (uint32_t i = 0; i < strand->going_on_count; i++) {
    const xg_call *call = &strand->calls[strand->going_on[i]];
    base[i + 1] = (carried_frame){call->self, call->function, call->flags & XG_RECURSES};
  }
}

static xg_error *carry(void *state, unsigned worker, xg_batch *batch) {
  xg_recursion *recursion = state;
  const worker_state *own = &recursion->workers[worker];
  size_t credits = 0, untimed = 0;
  XG_EACH_STRAND(strand, batch) {
    carried_frame *frames = xg_carry_of(&recursion->carry, strand, sizeof *frames);
    if (!frames)
      return xg_fail_memory();
    carried_frame *base = frames + strand->calls->depth;
    for (; credits < own->credits.count && own->credits.items[credits].strand == strand; credits++)
      credit_frame(base, own->credits.items[credits].function, own->credits.items[credits].covered);
    size_t first = untimed;
    while (untimed < own->untimed.count && own->untimed.items[untimed].strand == strand)
      untimed++;
    carry_strand(strand, base, untimed > first ? own->untimed.items + first : NULL,
                 untimed - first);
  }
  return NULL;
}

xg_reducer xg_recursion_steps(xg_recursion *recursion) {
  return (xg_reducer){.take = take, .ordered_after = carry, .state = recursion};
}
