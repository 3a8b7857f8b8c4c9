#include "analyze/tail/tally.h"

bool xg_tallier_init(xg_tallier *tallier, const xg_profile *profile) {
  *tallier = (xg_tallier){.profile = profile, .has_libraries = xg_has_library_functions(profile)};
  for (uint32_t i = 0; i < profile->edge_count; i++)
    if (!xg_index_add(&tallier->edge_numbers,
                      xg_pair(profile->edges[i].caller, profile->edges[i].callee), i + 1))
      return false;
  return true;
}

void xg_tallier_clear(xg_tallier *tallier) {
  xg_index_clear(&tallier->edge_numbers);
}

uint32_t xg_key_count(const xg_tallier *tallier) {
  const xg_profile *profile = tallier->profile;
  return xg_function_key(
      profile,
      (uint32_t)(profile->function_count + (tallier->has_libraries ? profile->edge_count : 0)), 0);
}

uint32_t xg_payer_of(const xg_tallier *tallier, uint32_t callers_payer, uint32_t function) {
  const xg_profile *profile = tallier->profile;
  if (!profile->functions[function].library)
    return function;
  if (callers_payer >= profile->function_count) /* an edge into a library */
    return callers_payer;
  const uint32_t number = xg_index_find(&tallier->edge_numbers, xg_pair(callers_payer, function));
  return number ? xg_payer_along(profile, number - 1) : function;
}

static void tally_payer(const xg_tallier *tallier, xg_tallies *tallies, uint32_t payer,
                        unsigned kind, uint64_t ticks) {
  tallies->items[tallies->count++] =
      (xg_tally){xg_function_key(tallier->profile, payer, kind), 1, ticks, 0};
}

/* Under a filter, the profile may lack a detail's edge. */
static void tally_edge(const xg_tallier *tallier, xg_tallies *tallies, uint32_t caller,
                       uint32_t callee, xg_tally tally) {
  const uint32_t number = xg_index_find(&tallier->edge_numbers, xg_pair(caller, callee));
  const xg_function *functions = tallier->profile->functions;
  tally.key = number - 1;
  if (number && caller != XG_ROOT && !(functions[caller].library && functions[callee].library))
    tallies->items[tallies->count++] = tally;
}

/* What a filter drops of the counted calls is still in the timed ones' durations, so it stays with
 * the owner. */
static void tally_sample(const xg_tallier *tallier, xg_tallies *tallies,
                         const xg_log_detail *sample, const uint32_t *frames, uint32_t caller,
                         uint32_t payer) {
  const uint32_t count = sample->counts ? sample->frame_count : 0;
  tally_payer(tallier, tallies, payer,
              sample->in_recorder ? XG_TALLY_RECORDER
              : count             ? XG_TALLY_LENT
                                  : XG_TALLY_KEPT,
              sample->amount);
  for (uint32_t i = 0; i < count; caller = frames[i++]) {
    tally_edge(tallier, tallies, caller, frames[i], (xg_tally){.sum = sample->amount});
    payer = xg_payer_of(tallier, payer, frames[i]);
  }
  if (count)
    tally_payer(tallier, tallies, payer, XG_TALLY_BORROWED, sample->amount);
}

bool xg_tally_wait(const xg_tallier *tallier, xg_scopes *scopes, const xg_batch *batch,
                   const xg_call *wait, uint32_t payer, size_t spare) {
  xg_tallies *tallies = &scopes->tallies;
  if (!(wait->flags & XG_DETAIL)) {
    xg_scopes_top(scopes)->preempted += wait->function == XG_PREEMPTED ? wait->duration : 0;
    if (xg_clock_counts_wait(tallier->profile->recording.clock, wait->function))
      tally_payer(tallier, tallies, payer,
                  wait->function == XG_BLOCKED     ? XG_TALLY_BLOCKED
                  : wait->function == XG_PREEMPTED ? XG_TALLY_PREEMPTED
                                                   : XG_TALLY_SUSPENDED,
                  wait->duration);
    return true;
  }
  const xg_log_detail *detail = xg_detail_of(batch, wait);
  const uint32_t *frames = xg_frames_of(batch, detail);
  if (!XG_ROOM_FOR(*tallies, spare + detail->frame_count + 2))
    return false;
  if ((wait->flags & XG_MUTED) || !detail->owner_counts)
    return true;
  if (detail->kind == XG_SAMPLE_DETAIL)
    tally_sample(tallier, tallies, detail, frames, wait->caller, payer);
  else if (detail->kind == XG_COUNT_DETAIL && detail->counts)
    tally_edge(tallier, tallies, frames[0] == detail->origin ? wait->caller : frames[0], frames[1],
               (xg_tally){.calls = detail->amount});
  return true;
}
