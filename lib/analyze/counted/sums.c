/* A timed call's self time holds that of the counted calls beneath it. A sample moves its weight
 * from the owner's stack to its own. A filter may keep either of the two without the other. */
#include "analyze/counted/sums.h"

#include "profile/profile.h"
#include "replay/live_stacks.h"
#include "support/containers/array.h"

static xg_counted_edge *edge_of(xg_counted_sums *sums, uint32_t caller, uint32_t callee) {
  xg_counted_edge *edge = xg_keyed_row(&sums->edges, xg_pair(caller, callee), sizeof *edge);
  if (edge) {
    edge->caller = caller;
    edge->callee = callee;
  }
  return edge;
}

static xg_error *take_frame(xg_counted_sums *sums, const xg_call *frame) {
  xg_counted_edge *edge = edge_of(sums, frame->caller, frame->function);
  if (!edge)
    return xg_fail_memory();
  edge->has_frames = true;
  if (frame->flags & XG_UNTIMED) {
    edge->time.total += (double)frame->self;
    return NULL;
  }
  edge->time.self += (double)frame->self;
  edge->time.sum += (double)frame->duration;
  edge->time.total += frame->flags & XG_RECURSIVE ? 0 : (double)frame->duration;
  return NULL;
}

/* NULL if memory ran out. */
static xg_counted_edge *change_edge(xg_counted_sums *sums, uint32_t owner, uint32_t caller,
                                    uint32_t callee, xg_time_change change) {
  xg_counted_edge *edge = edge_of(sums, caller, callee);
  const uint32_t index = edge ? (uint32_t)(edge - (xg_counted_edge *)sums->edges.rows) : 0;
  xg_sampled_edge *row =
      edge ? xg_keyed_row(&sums->sampled_edges, xg_pair(owner, index), sizeof *row) : NULL;
  if (!row)
    return NULL;
  *row = (xg_sampled_edge){
      owner,
      index,
      {row->time.self + change.self, row->time.total + change.total, row->time.sum + change.sum}};
  return edge;
}

/* Whether this is the function's outermost frame in the current sample. */
static bool sees_first(xg_counted_sums *sums, uint32_t function) {
  const bool first = sums->seen[function] != sums->serial;
  sums->seen[function] = sums->serial;
  return first;
}

static bool change_timed_frames(xg_counted_sums *sums, const xg_log_detail *sample,
                                const xg_live_frame *frames, uint32_t depth) {
  const double weight = (double)sample->amount;
  const double gained = sample->counts ? weight : 0, lost = sample->owner_counts ? weight : 0;
  const bool is_own = sample->counts && !sample->frame_count;
  for (uint32_t i = 1; i <= depth; i++) {
    const bool outermost = sees_first(sums, frames[i].function);
    if (gained == lost && i < depth)
      continue;
    const double self = i < depth ? 0 : (is_own ? gained : 0) - lost;
    xg_counted_edge *edge =
        change_edge(sums, sample->owner, frames[i - 1].function, frames[i].function,
                    (xg_time_change){self, outermost ? gained - lost : 0, gained - lost});
    if (!edge)
      return false;
    edge->samples += outermost && gained > lost;
    edge->self_samples += i == depth && is_own;
    edge->lends |= self != 0;
  }
  return true;
}

static bool add_counted_frames(xg_counted_sums *sums, const xg_log_detail *sample,
                               const uint32_t *frames, uint32_t caller) {
  const double weight = (double)sample->amount;
  for (uint32_t i = 0; i < sample->frame_count; caller = frames[i++]) {
    const bool outermost = sees_first(sums, frames[i]), top = i + 1 == sample->frame_count;
    xg_counted_edge *edge =
        change_edge(sums, sample->owner, caller, frames[i],
                    (xg_time_change){top ? weight : 0, outermost ? weight : 0, weight});
    if (!edge)
      return false;
    edge->has_frames = true;
    edge->samples += outermost;
    edge->self_samples += top;
  }
  return true;
}

static bool add_place(xg_counted_sums *sums, const xg_log_detail *sample) {
  xg_code_place *place = xg_keyed_row(
      &sums->places, xg_pair(sample->place_id, (uint32_t)sample->offset), sizeof *place);
  const uint32_t index = place ? (uint32_t)(place - (xg_code_place *)sums->places.rows) : 0;
  xg_sampled_place *row =
      place ? xg_keyed_row(&sums->sampled_places, xg_pair(sample->owner, index), sizeof *row)
            : NULL;
  if (!row)
    return false;
  *place = (xg_code_place){sample->place_id, sample->offset};
  *row = (xg_sampled_place){sample->owner, index, row->samples + 1, row->weight + sample->amount};
  return true;
}

static xg_error *take_sample(xg_counted_sums *sums, const xg_batch *batch,
                             const xg_log_detail *sample, const xg_live_frame *frames,
                             uint32_t depth) {
  if (sample->in_recorder || !(sample->counts || sample->owner_counts))
    return NULL;
  sums->serial++;
  bool roomy = XG_COVER(sums->seen, sums->seen_capacity, batch->function_count) &&
               change_timed_frames(sums, sample, frames, depth);
  if (roomy && sample->counts)
    roomy = add_counted_frames(sums, sample, xg_frames_of(batch, sample), frames[depth].function) &&
            (!sample->place_id || add_place(sums, sample));
  return roomy ? NULL : xg_fail_memory();
}

static xg_error *visit(void *context, const xg_batch *batch, const xg_strand *strand, xg_call *call,
                       xg_live_frame *frames) {
  (void)strand;
  xg_counted_sums *sums = context;
  if (call->flags & (XG_MUTED | XG_GOES_ON))
    return NULL;
  if (!(call->flags & XG_DETAIL))
    return call->flags & XG_ENCLOSING ? take_frame(sums, call) : NULL;
  const xg_log_detail *detail = xg_detail_of(batch, call);
  return detail->kind == XG_SAMPLE_DETAIL
             ? take_sample(sums, batch, detail, frames, call->depth - 1)
             : xg_placement_add(sums->placement, frames[call->depth - 1].function, batch, detail);
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  xg_counted_sums *sums = state;
  return xg_follow_stacks(&sums->stacks, batch, batch->has_details ? visit : NULL, sums);
}

xg_reducer xg_counted_reducer(xg_counted_sums *sums) {
  sums->placement = xg_placement_create();
  return (xg_reducer){.ordered_after = take, .state = sums};
}

/* For edges, a place is the function on top of the stack. */
static xg_error *enter(void *context, uint32_t place, uint32_t function, uint32_t *inner) {
  (void)context;
  (void)place;
  *inner = function;
  return NULL;
}

static xg_error *count(void *sums, uint32_t place, uint32_t callee, uint64_t calls) {
  xg_counted_edge *edge = edge_of(sums, place, callee);
  if (!edge)
    return xg_fail_memory();
  edge->calls += calls;
  return NULL;
}

xg_error *xg_counted_place_calls(xg_counted_sums *sums) {
  return xg_placement_finish(sums->placement, &(xg_placer){enter, count, sums});
}

void xg_counted_sums_clear(xg_counted_sums *sums) {
  xg_keyed_clear(&sums->edges);
  xg_keyed_clear(&sums->sampled_edges);
  xg_keyed_clear(&sums->places);
  xg_keyed_clear(&sums->sampled_places);
  xg_placement_free(sums->placement);
  xg_carry_clear(&sums->stacks);
  g_free(sums->seen);
  *sums = (xg_counted_sums){0};
}
