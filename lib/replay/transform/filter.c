/* Filtering has three steps. Each call inherits its caller's marks. Then durations are added up
 * again from callees to callers. Last, the calls that are left are compacted. */
#include "replay/transform/filter.h"

#include "replay/transform/fold.h"
#include "replay/transform/matches.h"
#include "support/hints.h"

#include <math.h>

/* The sums over a call's callees: the time that is kept, the time that is removed, the time of the
 * nearest callees that are shown, and whether any callee counts. */
enum { KEPT, REMOVED, SHOWN, NEEDED };

/* In the upper half of NEEDED: a detail lies above, which needs its callers even if they do not
 * count. */
static const uint64_t holds_detail = UINT64_C(1) << 32;

/* Until the calls are compacted, `caller` holds a call's marks and its new depth. */
enum { DROPPED = XG_HIDDEN << 1 };

/* What a frame hands to its callees: its marks, and the depth and function of the nearest frame
 * that is shown. */
typedef struct {
  uint32_t marks, function;
} inheritance;

typedef struct {
  xg_fold fold;
  xg_mark_list marks;
  XG_LIST(inheritance) bases; /* by strand */
  uint32_t *path;             /* by level: marks, and later functions */
  size_t path_capacity;
  uint8_t *threads_left; /* by thread */
  size_t thread_capacity;
  XG_WORKER_GAP;
} worker_state;

typedef struct {
  uint64_t from, to;
} window;

static const window always = {0, UINT64_MAX};

struct xg_filtering {
  xg_matches matches;
  window span;
  worker_state *workers;
  unsigned worker_count;
  xg_carry inheritances, sums;
  uint64_t earlier_threads;
};

xg_filtering *xg_filtering_create(const xg_filter *filter, xg_function_namer namer,
                                  unsigned workers) {
  xg_filtering *filtering = g_new(xg_filtering, 1);
  *filtering = (xg_filtering){
      .matches = {.filter = filter, .namer = namer, .lock = PTHREAD_MUTEX_INITIALIZER},
      .span = always,
      .workers = g_new0(worker_state, workers),
      .worker_count = workers};
  return filtering;
}

void xg_filtering_free(xg_filtering *filtering) {
  if (!filtering)
    return;
  for (worker_state *own = filtering->workers; own < filtering->workers + filtering->worker_count;
       own++) {
    xg_fold_clear(&own->fold);
    g_free(own->marks.items);
    g_free(own->bases.items);
    g_free(own->path);
    g_free(own->threads_left);
  }
  g_free(filtering->workers);
  xg_carry_clear(&filtering->inheritances);
  xg_carry_clear(&filtering->sums);
  xg_matches_clear(&filtering->matches);
  g_free(filtering);
}

uint64_t xg_time_after(uint64_t origin, double seconds, uint64_t ticks_per_second) {
  double ticks = round(seconds * (double)ticks_per_second);
  return ticks < (double)(UINT64_MAX - origin) ? origin + (uint64_t)ticks : UINT64_MAX;
}

void xg_filtering_set_clock(xg_filtering *filtering, uint64_t origin, uint64_t ticks_per_second) {
  const xg_filter *filter = filtering->matches.filter;
  if (filter->timed)
    filtering->span = (window){xg_time_after(origin, filter->from, ticks_per_second),
                               xg_time_after(origin, filter->to, ticks_per_second)};
}

static uint32_t depth_limit_of(const xg_filtering *filtering) {
  return filtering->matches.filter->depth ? filtering->matches.filter->depth : UINT32_MAX;
}

static xg_error *hand_down(void *state, unsigned worker, xg_batch *batch) {
  xg_filtering *filtering = state;
  worker_state *own = &filtering->workers[worker];
  own->bases.count = 0;
  if (!xg_matches_copy(&filtering->matches, batch->function_count, &own->marks) ||
      !XG_ROOM_FOR(own->bases, batch->strand_count))
    return xg_fail_memory();
  XG_EACH_STRAND(strand, batch) {
    if (!xg_matches_thread(&filtering->matches, strand->thread))
      continue;
    inheritance *frame = xg_carry_of(&filtering->inheritances, strand, sizeof *frame);
    if (!frame)
      return xg_fail_memory();
    frame->marks = filtering->matches.filter->focus ? 0 : XG_FOCUSED;
    frame += strand->calls->depth;
    batch->strands[own->bases.count] = *strand;
    own->bases.items[own->bases.count++] = *frame;
    for (uint32_t i = 0; i < strand->going_on_count; i++, frame++) {
      uint32_t function = strand->calls[strand->going_on[i]].function;
      uint32_t marks =
          xg_inherit_marks(frame->marks, own->marks.items[function], depth_limit_of(filtering));
      frame[1] = (inheritance){marks, marks & XG_HIDDEN ? frame->function : function};
    }
  }
  batch->strand_count = own->bases.count;
  return NULL;
}

XG_ALWAYS_INLINE void close_within(window span, xg_times times, xg_call *call, const xg_sums *own,
                                   xg_sums *caller) {
  const uint32_t marks = call->caller;
  bool counts = xg_marks_count(marks);
  bool inside =
      counts & (times.start <= span.to) & ((times.end >= span.from) | !!(call->flags & XG_UNTIMED));
  if (XG_UNLIKELY(call->flags & XG_WAIT)) {
    caller->of[NEEDED] |= call->flags & XG_DETAIL ? holds_detail : 0;
    call->caller |= inside || (call->flags & XG_DETAIL) ? 0 : DROPPED;
    return;
  }
  uint64_t whole = XG_UNLIKELY(call->flags & XG_MUTED) ? 0 : call->duration;
  uint64_t duration = counts ? whole - MIN(whole, own->of[REMOVED]) : own->of[KEPT];
  bool needed = inside | ((uint32_t)own->of[NEEDED] != 0), hidden = marks & XG_HIDDEN;
  const bool held = own->of[NEEDED] >= holds_detail;
  bool crosses = (times.start < span.from) | (times.end > span.to);
  caller->of[KEPT] += duration;
  caller->of[REMOVED] += whole - MIN(whole, duration);
  caller->of[SHOWN] += hidden ? own->of[SHOWN] : crosses ? 0 : duration;
  caller->of[NEEDED] |= needed | held * holds_detail;
  call->duration = duration;
  call->self = duration - MIN(duration, own->of[SHOWN]);
  /* Later steps have seen a frame that began earlier, so they must see it end. */
  bool stays = (needed | held | (bool)(call->flags & XG_BEGAN_EARLIER)) & !hidden;
  call->caller = marks | (stays ? 0 : DROPPED);
  call->flags |= !needed ? XG_MUTED : crosses ? XG_OPEN | XG_UNTIMED : 0;
}

static inline void close_timed(const void *span, const xg_strand *strand, xg_call *call,
                               const xg_sums *own, xg_sums *caller) {
  close_within(*(const window *)span, xg_times_of(strand, call), call, own, caller);
}

static inline void close_untimed(const void *span, const xg_strand *strand, xg_call *call,
                                 const xg_sums *own, xg_sums *caller) {
  (void)span;
  (void)strand;
  close_within(always, (xg_times){0}, call, own, caller);
}

static void filter_detail(const xg_batch *batch, window span, uint32_t marks,
                          xg_log_detail *detail) {
  const bool outside = detail->time < span.from || detail->time > span.to;
  detail->marks = marks |= outside ? XG_IGNORED : 0;
  detail->owner_counts = xg_marks_count(marks);
  uint32_t *frames = xg_frames_of(batch, detail), shown = 0;
  for (uint32_t i = 0; i < detail->frame_count; i++) {
    marks = xg_inherit_marks(marks, batch->marks[frames[i]], batch->depth_limit);
    if (detail->kind == XG_SAMPLE_DETAIL && !(marks & XG_HIDDEN))
      frames[shown++] = frames[i];
  }
  detail->counts = xg_marks_count(marks);
  if (detail->kind == XG_SAMPLE_DETAIL)
    detail->frame_count = shown;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  xg_filtering *filtering = state;
  worker_state *own = &filtering->workers[worker];
  if (!xg_fold_begin(&own->fold, batch) ||
      !XG_RESERVE(own->path, own->path_capacity, (size_t)batch->levels + 2))
    return xg_fail_memory();
  const window span = filtering->span;
  const uint32_t depth_limit = depth_limit_of(filtering);
  const uint8_t *const marks = own->marks.items;
  uint32_t *const path = own->path;
  batch->marks = marks;
  batch->depth_limit = depth_limit;
  XG_EACH_STRAND(strand, batch) {
    const uint32_t base = strand->calls->depth;
    path[0] = own->bases.items[strand - batch->strands].marks;
    for (xg_call *call = strand->calls + 1, *end = strand->calls + strand->count; call < end;
         call++) {
      uint32_t level = call->depth - base;
      if (XG_LIKELY(!(call->flags & XG_WAIT))) {
        call->caller = path[level] =
            xg_inherit_marks(path[level - 1], marks[call->function], depth_limit);
        continue;
      }
      call->caller = path[level - 1] + (1 << XG_DEPTH_SHIFT);
      if (call->flags & XG_DETAIL)
        filter_detail(batch, span, path[level - 1], xg_detail_of(batch, call));
    }
    if (filtering->matches.filter->timed)
      xg_fold_strand(&own->fold, strand, close_timed, &span);
    else
      xg_fold_strand(&own->fold, strand, close_untimed, NULL);
  }
  return NULL;
}

static xg_error *hand_up(void *state, unsigned worker, xg_batch *batch) {
  xg_filtering *filtering = state;
  return xg_fold_spanning(&filtering->workers[worker].fold, &filtering->sums, batch,
                          filtering->matches.filter->timed ? close_timed : close_untimed,
                          &filtering->span);
}

/* Compacts the strand, and returns whether a call that counts is left. */
static bool compact(const xg_batch *batch, xg_strand *strand, inheritance base,
                    uint32_t *functions) {
  xg_call *const calls = strand->calls, *kept = calls + 1;
  xg_times *const times = strand->times;
  uint32_t earlier = 1, going_on = 0;
  const uint32_t base_depth = base.marks >> XG_DEPTH_SHIFT;
  bool any = false;
  functions[0] = functions[1] = base.function; /* the first is for calls that are hidden */
  for (const xg_call *call = calls + 1, *end = calls + strand->count; call < end; call++) {
    uint32_t marks = call->caller, flags = call->flags;
    if (XG_UNLIKELY(flags & (XG_GOES_ON | XG_BEGAN_EARLIER))) {
      if (marks & XG_HIDDEN)
        continue;
      if (flags & XG_GOES_ON)
        strand->going_on[going_on++] = (uint32_t)(kept - calls);
      else
        earlier++;
    }
    *kept = *call;
    if (times)
      times[kept - calls] = times[call - calls];
    kept->depth = marks >> XG_DEPTH_SHIFT;
    const uint32_t level = kept->depth - base_depth;
    kept->caller = functions[level];
    functions[level + (marks & DROPPED ? 2 : 1)] = kept->function;
    kept += !(marks & DROPPED);
    any |= !(marks & DROPPED) & !(flags & (XG_GOES_ON | XG_MUTED | XG_WAIT));
    if (XG_UNLIKELY(flags & XG_DETAIL))
      any |= xg_detail_of(batch, kept - 1)->counts && xg_detail_of(batch, kept - 1)->amount;
  }
  calls->function = base.function;
  calls->depth = base_depth;
  strand->count = (uint32_t)(kept - calls);
  strand->earlier = earlier;
  strand->going_on_count = going_on;
  return any;
}

static xg_error *finish(void *state, unsigned worker, xg_batch *batch) {
  worker_state *own = &((xg_filtering *)state)->workers[worker];
  XG_EACH_STRAND(strand, batch) {
    if (!XG_COVER(own->threads_left, own->thread_capacity, (size_t)strand->thread_index + 1))
      return xg_fail_memory();
    own->threads_left[strand->thread_index] |=
        compact(batch, strand, own->bases.items[strand - batch->strands], own->path) &&
        !strand->is_lane;
    strand->nonrecursive &= !((xg_filtering *)state)->matches.filter->timed;
  }
  return NULL;
}

uint64_t xg_filtering_threads(const xg_filtering *filtering) {
  uint64_t count = filtering->earlier_threads;
  for (size_t thread = 0, covered = 1; covered; thread++) {
    bool left = false;
    covered = 0;
    for (const worker_state *own = filtering->workers;
         own < filtering->workers + filtering->worker_count; own++) {
      covered += thread < own->thread_capacity;
      left |= thread < own->thread_capacity && own->threads_left[thread];
    }
    count += left;
  }
  return count;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)input;
  (void)origin;
  xg_filtering *filtering = state;
  filtering->earlier_threads = xg_filtering_threads(filtering);
  for (worker_state *own = filtering->workers; own < filtering->workers + filtering->worker_count;
       own++) {
    g_clear_pointer(&own->threads_left, g_free);
    own->thread_capacity = 0;
  }
}

xg_reducer xg_filtering_steps(xg_filtering *filtering) {
  return (xg_reducer){
      hand_down, take, hand_up, finish, begin_input, filtering, filtering->matches.filter->timed,
      false};
}

void xg_filtering_report(xg_filtering *filtering, bool any_left, xg_profile *profile) {
  guint before = profile->notes->len;
  xg_matches_note_failures(&filtering->matches, profile->notes);
  if (any_left || profile->notes->len > before)
    return;
  if (filtering->matches.filter->timed)
    xg_note(profile->notes, "--time matches no whole call; the trace lasts %s",
            xg_profile_human(profile, (double)profile->duration).text);
  else
    xg_note(profile->notes, "the filters leave no call");
}
