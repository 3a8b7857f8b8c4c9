/* Builds the batch of calls for one piece of a trace. Matching has three stages:
 *
 *   pair      in parallel  pairs each entry with its exit, where both are in the piece (pair.c)
 *   join      in order     applies the other events to the threads' stacks (join.c)
 *   assemble  in parallel  merges the two results, and finds callers and recursion (assemble.c)
 */
#ifndef XG_REPLAY_MATCH_BUILDER_H
#define XG_REPLAY_MATCH_BUILDER_H

#include "replay/events.h"
#include "replay/marks.h"
#include "replay/match/registry.h"
#include "replay/match/tail_calls.h"
#include "support/containers/array.h"

static inline bool xg_event_makes_call(const xg_event *event) {
  return event->kind == XG_ENTER || event->kind == XG_ENTER_WITH_ARGUMENT ||
         event->kind == XG_WAITED || event->kind == XG_STACK_FRAME || event->kind == XG_DETAILED;
}

/* A call whose exit pairing has not seen. */
typedef struct {
  xg_call *call;
  uint64_t start;
  xg_spent spent;
  uint64_t awaited; /* the exit that would end it, without the time */
  uint32_t id;
  uint32_t chain; /* how many frames just beneath it have jumped, and end with it */
} xg_pending_frame;

/* The calls that pairing made between two loose events. Their depths count from the frame beneath
 * them, whose own depth only the join knows. */
typedef struct {
  uint32_t first_call, end_call;     /* the loose event's call, if any, is at end_call */
  uint32_t height;                   /* at least the greatest depth of its calls */
  uint32_t base_depth;               /* of the frame beneath; the join sets it */
  uint32_t first_frame, frame_count; /* its calls that have not ended */
  xg_spent spent;                    /* what it adds to the frame beneath */
  const xg_event *loose;             /* the event after it; NULL at a strand's end */
  uint64_t time;                     /* of its last entry or exit, plus the waits after that */
  bool has_time;
} xg_group;

/* A strand as indexes into the builder's arrays, which may still move. */
typedef struct {
  const xg_stretch *stretch; /* its first */
  uint32_t last_stretch, event_count;
  uint32_t room;                 /* free slots before its first call */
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
  XG_LIST(xg_pending_frame) frames;
  XG_LIST(uint32_t) going_on, beneath, detail_frames;
  XG_LIST(xg_call_data) data;
  GStringChunk *labels;      /* or NULL */
  const GPtrArray *payloads; /* the piece's */
  uint32_t *path, *levels;   /* see `path` in assemble.c */
  size_t path_capacity, level_capacity;
  uint32_t *next_stretches; /* by stretch: the next of its strand, or 0 */
  size_t next_stretch_capacity;
  xg_known_functions known;
  xg_jump_cache jumps;
  char gap[128];
} xg_batch_builder;

void xg_builder_reset(xg_batch_builder *builder, bool timed);
void xg_builder_clear(xg_batch_builder *builder);
/* A call's data, which is made if need be. NULL if there is no room. */
xg_call_data *xg_builder_data(xg_batch_builder *builder, xg_call *call);
/* A copy that lives as long as the batch. Passes NULL through. */
const char *xg_builder_keep_text(xg_batch_builder *builder, const char *text);
xg_call *xg_put_wait(xg_batch_builder *builder, size_t index, const xg_event *event, uint64_t start,
                     uint32_t depth);
/* For the event of a count or a sample. */
void xg_put_detail(xg_batch_builder *builder, size_t index, const xg_event *event, uint32_t depth,
                   uint32_t flags);
/* Finds the number of an entry's function, and adds XG_ENCLOSING to *flags if the frame is one. */
xg_error *xg_learn_frame(xg_batch_builder *builder, const xg_match_rules *rules,
                         xg_registry *registry, uint32_t id, uint32_t *function, uint16_t *flags);

/* Gives the batch the piece's details, with numbers in the place of their frames' ids. */
xg_error *xg_number_details(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules,
                            xg_registry *registry);
/* Lists the strands of a piece, and makes room for pairing them. False if memory ran out. */
bool xg_gather_strands(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules);
xg_error *xg_pair_events(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules,
                         xg_registry *registry);
xg_error *xg_assemble(xg_batch_builder *builder);

#endif
