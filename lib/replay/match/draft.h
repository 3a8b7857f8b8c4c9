/* A batch in the making. Matching has three stages:
 *
 *   pair      in parallel  pairs the entries and exits that plainly belong together (pair.c)
 *   join      in order     applies the rest to the threads' stacks, by all the rules (join.c)
 *   assemble  in parallel  puts the two together, and finds callers and recursion (assemble.c)
 */
#ifndef XG_REPLAY_MATCH_DRAFT_H
#define XG_REPLAY_MATCH_DRAFT_H

#include "replay/events.h"
#include "replay/match/registry.h"
#include "replay/match/tail_calls.h"
#include "support/containers/array.h"

static inline bool xg_event_makes_call(const xg_event *event) {
  return event->kind == XG_ENTER || event->kind == XG_ENTER_WITH_ARGUMENT ||
         event->kind == XG_WAITED || event->kind == XG_STACK_FRAME;
}

/* A call whose exit pairing has not seen. */
typedef struct {
  xg_call *call;
  uint64_t start;
  xg_spent spent;
  uint64_t awaited; /* the head of the one event that would simply end it */
  uint32_t id;
  uint32_t chain; /* how many frames beneath it end with it, having jumped */
} xg_draft_frame;

/* Calls that pairing made in one go, and what stopped it. Their depths count from the frame
 * beneath. */
typedef struct {
  uint32_t first_call, end_call;     /* a loose event may take the next */
  uint32_t height;                   /* of its highest call above that frame, or one more */
  uint32_t base_depth;               /* from the join */
  uint32_t first_frame, frame_count; /* those that have not ended */
  xg_spent spent;                    /* in the frame beneath */
  const xg_event *loose;             /* NULL at the end of a strand */
  const xg_event *last_timed;        /* among its events, or NULL */
} xg_group;

/* Where a strand's parts are, since the arrays may still move. */
typedef struct {
  const xg_stretch *stretch; /* its first */
  uint32_t last_stretch, event_count;
  uint32_t room;                 /* free places before its first call */
  uint32_t first_call, end_call; /* of those that begin in it */
  uint32_t first_group, end_group;
  uint32_t first_earlier; /* from the top of the stack down to the base */
  uint32_t first_going_on, first_beneath;
} xg_strand_parts;

typedef struct {
  xg_call call;
  xg_times times;
} xg_timed_call;

/* Zeroed is empty. One worker's, and used again for each piece. */
typedef struct {
  xg_batch batch;
  XG_LIST(xg_strand) strands;
  XG_LIST(xg_strand_parts) parts;
  XG_LIST(xg_call) calls;
  xg_times *times; /* parallel to the calls, and complete only if `timed` */
  size_t time_capacity;
  bool timed;
  XG_LIST(xg_timed_call) earlier;
  XG_LIST(xg_group) groups;
  XG_LIST(xg_draft_frame) frames;
  XG_LIST(uint32_t) going_on, beneath;
  XG_LIST(uint64_t) arguments;
  uint32_t *path, *levels; /* the functions by level, and each one's latest outermost level */
  size_t path_capacity, level_capacity;
  uint32_t *sequels; /* by stretch: the next of its strand, or 0 */
  size_t sequel_capacity;
  xg_known_functions known;
  xg_jump_cache jumps;
  char gap[128];
} xg_draft;

void xg_draft_reset(xg_draft *draft, bool timed);
void xg_draft_clear(xg_draft *draft);
/* Keeps the argument, and returns the flags that refer to it: none if there is no room. */
uint32_t xg_draft_add_argument(xg_draft *draft, uint64_t argument);
xg_call *xg_put_wait(xg_draft *draft, size_t index, const xg_event *event, uint64_t start,
                     uint32_t depth);

/* Lists the strands of a piece, and makes room for pairing them. False if memory ran out. */
bool xg_gather_strands(xg_draft *draft, xg_piece *piece, const xg_insight *insight);
xg_error *xg_pair_events(xg_draft *draft, xg_piece *piece, const xg_insight *insight,
                         xg_registry *registry);
xg_error *xg_assemble(xg_draft *draft);

#endif
