#include "analyze/tail/timeline.h"

#include "support/containers/array.h"
#include "support/parallel.h"

#include <stdatomic.h>

enum {
  RESOLUTION = 500, /* a call is drawn alone if it takes at least 1/RESOLUTION of the window */
  DEEPEST = 200,
  OWN_INTERVALS = 300,
  OTHER_RESOLUTION = 50, /* likewise, in the lanes of other threads */
  OTHER_INTERVALS = 120,
  MOST_WAKES = 20,
  OTHER_THREADS = 5,
};

typedef struct {
  xg_slow_call *call;
  xg_call_ref ref; /* from when it was queued */
  bool alone;      /* the other threads are of no interest */
  GArray **found;  /* by worker, of xg_interval, whose rows are still depths */
} window;

struct xg_timelines {
  const xg_tail *tail;
  GArray *windows;
  unsigned workers;
  size_t input;
  atomic_uint next_to_finish;
};

static void add_window(xg_timelines *self, xg_slow_call *call, bool alone) {
  window added = {call, call->ref, alone, g_new(GArray *, self->workers)};
  added.ref.start -= call->queued;
  for (unsigned i = 0; i < self->workers; i++)
    added.found[i] = g_array_new(FALSE, FALSE, sizeof(xg_interval));
  g_array_append_val(self->windows, added);
}

xg_timelines *xg_timelines_create(xg_tail *tail, unsigned workers) {
  xg_timelines *self = g_new(xg_timelines, 1);
  *self = (xg_timelines){
      .tail = tail, .windows = g_array_new(FALSE, FALSE, sizeof(window)), .workers = workers};
  for (size_t i = 0; i < tail->explanation_count; i++) {
    xg_explanation *explanation = &tail->explanations[i];
    for (size_t j = 0; j < explanation->slowest_count; j++)
      add_window(self, &explanation->slowest[j], false);
    if (explanation->slowest_count)
      add_window(self, &explanation->typical_call, true);
  }
  return self;
}

static bool extend_run(xg_interval *run, const xg_interval *next, uint64_t least) {
  if (!run || run->row != next->row || !run->calls != !next->calls ||
      next->from > run->to + least || (!next->calls && next->function != run->function))
    return false;
  run->to = MAX(run->to, next->to);
  run->calls += next->calls;
  run->goes_on |= next->goes_on;
  if (run->function != next->function)
    run->function = XG_ROOT;
  return true;
}

static void take_strand(const window *view, const xg_strand *strand, GArray *found) {
  const xg_call_ref *ref = &view->ref;
  const bool own = strand->thread == ref->thread && strand->process == ref->process;
  const uint32_t top = own ? ref->depth : 0;
  const uint64_t least = (ref->end - ref->start) / (own ? RESOLUTION : OTHER_RESOLUTION);
  uint32_t deepest = top + DEEPEST;
  bool in_run = false;
  for (uint32_t i = 1; i < strand->count && (own || !view->alone); i++) {
    const xg_call *call = &strand->calls[i];
    const xg_times times = strand->times[i];
    if (call->depth > deepest || call->depth < top || (call->flags & (XG_GOES_ON | XG_MUTED)) ||
        times.end <= MAX(times.start, ref->start) || times.start >= ref->end)
      continue;
    xg_interval next = {MAX(times.start, ref->start) - ref->start,
                        MIN(times.end, ref->end) - ref->start,
                        strand->process,
                        strand->thread,
                        call->depth,
                        call->function,
                        !(call->flags & XG_WAIT),
                        times.start<ref->start, times.end> ref->end};
    const bool brief = times.end - times.start < least;
    deepest = brief ? call->depth : top + DEEPEST;
    xg_interval *run = in_run ? &g_array_index(found, xg_interval, found->len - 1) : NULL;
    if (!brief || !extend_run(run, &next, least))
      g_array_append_val(found, next);
    in_run = brief;
  }
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  const xg_timelines *self = state;
  XG_EACH_STRAND(strand, batch) {
    uint64_t first = UINT64_MAX, last = 0;
    for (const xg_times *each = strand->times + 1; each < strand->times + strand->count; each++) {
      first = MIN(first, each->start);
      last = MAX(last, each->end);
    }
    for (guint i = 0; i < self->windows->len; i++) {
      const window *view = &g_array_index(self->windows, window, i);
      const xg_call_ref *ref = &view->ref;
      if (ref->input == self->input && first < ref->end && last > ref->start)
        take_strand(view, strand, view->found[worker]);
    }
  }
  return NULL;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  ((xg_timelines *)state)->input = input;
}

xg_reducer xg_timelines_reducer(xg_timelines *timelines) {
  return (xg_reducer){.take = take, .begin_input = begin_input, .state = timelines, .timed = true};
}

static int compare_intervals(const void *left, const void *right) {
  const xg_interval *a = left, *b = right;
  const uint64_t keys[][2] = {{a->process, b->process},
                              {a->thread, b->thread},
                              {b->to - b->from, a->to - a->from},
                              {a->row, b->row},
                              {a->from, b->from},
                              {a->function, b->function},
                              {a->calls, b->calls},
                              {a->began_earlier, b->began_earlier},
                              {a->goes_on, b->goes_on}};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i][0] != keys[i][1])
      return XG_COMPARE(keys[i][0], keys[i][1]);
  return 0;
}

/* A thread's intervals, the longest first. */
typedef struct {
  const xg_interval *first, *end;
  uint64_t
      interest;  /* the longest call that begins or ends in the window, as a lock's holder does */
  guint held_up; /* from 1 for the last of the call's holders; 0 if it is none */
} thread_part;

static thread_part next_part(const xg_interval *first, const xg_interval *limit, uint64_t length) {
  thread_part part = {first, first, 0, 0};
  for (;
       part.end < limit && part.end->thread == first->thread && part.end->process == first->process;
       part.end++)
    if (part.end->calls && part.end->to - part.end->from < length)
      part.interest = MAX(part.interest, part.end->to - part.end->from);
  return part;
}

static int most_interesting_first(const void *left, const void *right) {
  const thread_part *a = left, *b = right;
  return a->held_up != b->held_up     ? XG_COMPARE(b->held_up, a->held_up)
         : a->interest != b->interest ? XG_COMPARE(b->interest, a->interest)
                                      : XG_COMPARE(a->first, b->first);
}

static void add_lane(xg_timeline *timeline, thread_part part) {
  const bool own = !timeline->lanes->len;
  /* Of another thread's calls that span the whole window, only the innermost few are kept. */
  enum { ENCLOSING = 3 };
  while (!own && part.end - part.first > ENCLOSING && part.first[ENCLOSING].calls &&
         part.first[ENCLOSING].to - part.first[ENCLOSING].from == timeline->length)
    part.first++;
  part.end = part.first + MIN(part.end - part.first, own ? OWN_INTERVALS : OTHER_INTERVALS);
  uint32_t top = UINT32_MAX;
  for (const xg_interval *each = part.first; each < part.end; each++)
    top = MIN(top, each->row);
  xg_lane lane = {part.first->process, part.first->thread, 0, !own && part.held_up,
                  g_array_new(FALSE, FALSE, sizeof(xg_interval))};
  for (const xg_interval *each = part.first; each < part.end; each++) {
    xg_interval kept = *each;
    kept.row -= top;
    lane.rows = MAX(lane.rows, kept.row + 1);
    g_array_append_val(lane.intervals, kept);
  }
  g_array_append_val(timeline->lanes, lane);
}

static int longest_wait_first(const void *left, const void *right) {
  const xg_wait *a = *(const xg_wait *const *)left, *b = *(const xg_wait *const *)right;
  return XG_COMPARE(b->end - b->start, a->end - a->start);
}

/* The call's longest waits that other threads ended, each followed by those of its chain. */
static GPtrArray *list_ended_waits(const xg_wait_log *log, const xg_call_ref *ref) {
  GPtrArray *own = g_ptr_array_new(), *all = g_ptr_array_new();
  const xg_waiting_thread *thread =
      xg_find_waiting_thread(log, ref->input, ref->process, ref->thread);
  const xg_wait *end;
  for (const xg_wait *wait = xg_waits_between(log, thread, ref->start, ref->end, &end); wait != end;
       wait++)
    if (wait->holder)
      g_ptr_array_add(own, (xg_wait *)wait);
  g_ptr_array_sort(own, longest_wait_first);
  for (guint i = 0; i < MIN(own->len, MOST_WAKES); i++) {
    const xg_wait *wait = own->pdata[i];
    for (int links = 0; wait && wait->holder && links < XG_LONGEST_WAIT_CHAIN; links++) {
      g_ptr_array_add(all, (xg_wait *)wait);
      wait = xg_holder_meanwhile(log, wait).wait;
    }
  }
  g_ptr_array_unref(own);
  return all;
}

static guint rank_as_holder(const xg_wait_log *log, const GPtrArray *waits, const xg_call_ref *ref,
                            const xg_interval *of) {
  for (guint i = 0; i < waits->len; i++) {
    const xg_wait *wait = waits->pdata[i];
    const xg_waiting_thread *holder = &log->threads.items[wait->holder->thread];
    if (holder->process == of->process && holder->id == of->thread &&
        wait->holder->time >= ref->start)
      return waits->len - i;
  }
  return 0;
}

static bool find_lane(const xg_timeline *timeline, const xg_waiting_thread *thread,
                      uint32_t *index) {
  for (*index = 0; *index < timeline->lanes->len; ++*index) {
    const xg_lane *lane = &g_array_index(timeline->lanes, xg_lane, *index);
    if (lane->process == thread->process && lane->thread == thread->id)
      return true;
  }
  return false;
}

static void add_wakes(const xg_wait_log *log, const GPtrArray *waits, const xg_call_ref *ref,
                      xg_timeline *timeline) {
  for (guint i = 0; i < waits->len; i++) {
    const xg_wait *wait = waits->pdata[i];
    xg_wake wake = {.released = wait->holder->time - ref->start,
                    .woke = MIN(wait->end, ref->end) - ref->start};
    if (wait->holder->time >= ref->start && wake.released <= wake.woke &&
        find_lane(timeline, &log->threads.items[wait->holder->thread], &wake.from_lane) &&
        find_lane(timeline, &log->threads.items[wait->thread], &wake.to_lane))
      g_array_append_val(timeline->wakes, wake);
  }
}

static xg_timeline *arrange(const xg_tail *tail, const xg_call_ref *ref, GArray *found) {
  xg_timeline *timeline = g_new(xg_timeline, 1);
  *timeline = (xg_timeline){.length = MAX(ref->end, ref->start) - ref->start,
                            .lanes = g_array_new(FALSE, FALSE, sizeof(xg_lane)),
                            .wakes = g_array_new(FALSE, FALSE, sizeof(xg_wake))};
  g_array_sort(found, compare_intervals);
  GPtrArray *waits = list_ended_waits(tail->waits, ref);
  GArray *others = g_array_new(FALSE, FALSE, sizeof(thread_part));
  const xg_interval *all = (const void *)found->data;
  for (size_t at = 0; at < found->len;) {
    thread_part part = next_part(all + at, all + found->len, timeline->length);
    at = (size_t)(part.end - all);
    part.held_up = rank_as_holder(tail->waits, waits, ref, part.first);
    if (part.first->thread == ref->thread && part.first->process == ref->process)
      add_lane(timeline, part);
    else
      g_array_append_val(others, part);
  }
  g_array_sort(others, most_interesting_first);
  const guint shown = tail->all ? others->len : MIN(others->len, OTHER_THREADS);
  for (guint i = 0; i < shown; i++)
    add_lane(timeline, g_array_index(others, thread_part, i));
  timeline->threads_left_out = others->len - shown;
  add_wakes(tail->waits, waits, ref, timeline);
  g_ptr_array_unref(waits);
  g_array_unref(others);
  return timeline;
}

static void finish_windows(void *context, unsigned worker) {
  (void)worker;
  xg_timelines *self = context;
  for (guint i; (i = atomic_fetch_add(&self->next_to_finish, 1)) < self->windows->len;) {
    window *view = &g_array_index(self->windows, window, i);
    for (unsigned other = 1; other < self->workers; other++) {
      g_array_append_vals(view->found[0], view->found[other]->data, view->found[other]->len);
      g_array_unref(view->found[other]);
    }
    const xg_interval queue = {.to = view->call->queued,
                               .process = view->ref.process,
                               .thread = view->ref.thread,
                               .row = view->ref.depth - 1,
                               .function = XG_IN_QUEUE};
    g_array_append_vals(view->found[0], &queue, queue.to > 0);
    view->call->timeline = arrange(self->tail, &view->ref, view->found[0]);
    g_array_unref(view->found[0]);
    g_free(view->found);
  }
}

void xg_timelines_finish(xg_timelines *timelines) {
  xg_parallel(MIN(timelines->workers, timelines->windows->len), finish_windows, timelines);
  g_array_unref(timelines->windows);
  g_free(timelines);
}

void xg_timeline_free(xg_timeline *timeline) {
  if (!timeline)
    return;
  for (guint i = 0; i < timeline->lanes->len; i++)
    g_array_unref(g_array_index(timeline->lanes, xg_lane, i).intervals);
  g_array_unref(timeline->lanes);
  g_array_unref(timeline->wakes);
  g_free(timeline->tree.branches);
  g_free(timeline);
}
