#include "replay/matcher.h"

#include "support/containers/array.h"

enum { CACHED_FUNCTIONS = 8192 };

static inline bool is_entry(const xg_event *event) {
  return event->kind == XG_ENTER || event->kind == XG_ENTER_WITH_ARGUMENT;
}

static inline bool is_exit(const xg_event *event) {
  return event->kind == XG_EXIT || event->kind == XG_TAIL_EXIT;
}

static inline void push_frame(xg_frame *frame, size_t depth, uint32_t *topmost, uint32_t id,
                              uint32_t function, uint64_t start) {
  frame->start = start;
  frame->children = 0;
  frame->nested = 0;
  frame->id = id;
  frame->function = function;
  frame->previous = topmost[function];
  topmost[function] = (uint32_t)depth;
}

static inline xg_sample pop_frame(xg_frame *frames, xg_frame *frame, uint32_t *topmost,
                                  uint64_t duration) {
  xg_sample sample = {xg_pair(frame[-1].function, frame->function), duration,
                      duration > frame->children ? duration - frame->children : 0, duration};
  frame[-1].children += duration;
  topmost[frame->function] = frame->previous;
  if (frame->previous) {
    frames[frame->previous].nested += duration;
    sample.total = 0;
  }
  return sample;
}

/* How a frame came off its stack. */
typedef enum { ENDED, LEFT_OPEN, MUTED } outcome;

/* Member by member, since clearing the whole struct first would double the cost of observing. */
static inline void describe_top(const xg_matcher *matcher, xg_call *call) {
  const xg_thread *thread = matcher->threads.current;
  const xg_frame *frame = &thread->frames[thread->depth];
  call->thread_index = thread->index;
  call->process = thread->process;
  call->thread = thread->id;
  call->depth = (uint32_t)thread->depth;
  call->function = (uint32_t)frame->function;
  call->caller = (uint32_t)frame[-1].function;
  call->tag = (uint32_t)frame->tag;
  call->caller_tag = (uint32_t)frame[-1].tag;
  call->start = frame->start;
  call->origin = matcher->origin;
  call->argument = frame->argument;
  call->has_argument = frame->has_argument;
  call->recursive = frame->previous != 0;
  call->end = call->duration = call->self = 0;
  call->open = call->muted = false;
}

static void note_new_depth(xg_matcher *matcher, const xg_frame *frame) {
  bool turned = frame[-1].start != matcher->deepest_start;
  if (turned && matcher->deepest > XG_DEEP && !matcher->signs.first_deep_turn)
    matcher->signs.first_deep_turn = (uint32_t)matcher->deepest;
  matcher->deepest++;
  matcher->deepest_start = frame->start;
}

static inline xg_error *enter(xg_matcher *matcher, uint32_t function, uint64_t start) {
  xg_thread *thread = matcher->threads.current;
  bool roomy =
      thread->depth + 1 < thread->capacity && matcher->functions->count <= thread->topmost.capacity;
  xg_error *error = roomy ? NULL : xg_thread_reserve(thread, matcher->functions->count);
  if (error)
    return error;
  xg_frame *frame = &thread->frames[++thread->depth];
  frame->argument = frame->tag = 0;
  frame->awaits_argument = frame->has_argument = frame->recursed = false;
  push_frame(frame, thread->depth, thread->topmost.depths, matcher->functions->ids[function],
             function, start);
  thread->frames[frame->previous].recursed = true;
  if (thread->depth > matcher->deepest)
    note_new_depth(matcher, frame);
  if (matcher->observer && matcher->observer->enter) {
    xg_call call;
    describe_top(matcher, &call);
    error = matcher->observer->enter(matcher->observer->context, &call);
    frame->tag = call.tag;
  }
  return error;
}

static xg_error *keep_sample(xg_samples *samples, xg_sample sample, bool open) {
  if (open ? !XG_RESERVE(samples->open, samples->open_capacity, samples->open_count + 1)
           : !XG_RESERVE(samples->ended, samples->ended_capacity, samples->ended_count + 1))
    return xg_fail_memory();
  if (open)
    samples->open[samples->open_count++] = sample;
  else
    samples->ended[samples->ended_count++] = sample;
  return NULL;
}

static inline xg_error *leave(xg_matcher *matcher, outcome how, uint64_t end, uint64_t duration) {
  xg_thread *thread = matcher->threads.current;
  xg_frame *frame = &thread->frames[thread->depth];
  const xg_observer *observer = matcher->observer;
  xg_call call;
  if (observer)
    describe_top(matcher, &call);
  bool wanted = how != MUTED && (!matcher->recursive_only || frame->previous || frame->recursed);

  /* An open frame covers no time itself, so the ended calls of its function above it do. */
  bool open = how == LEFT_OPEN;
  uint64_t callers_children = frame[-1].children;
  xg_sample sample =
      pop_frame(thread->frames, frame, thread->topmost.depths, open ? frame->nested : duration);
  if (open)
    frame[-1].children = callers_children;
  thread->depth--;

  xg_error *error = wanted && matcher->samples ? keep_sample(matcher->samples, sample, open) : NULL;
  if (error || !observer || !observer->leave)
    return error;
  call.end = end;
  call.open = how != ENDED;
  call.muted = how == MUTED;
  call.duration = call.open ? 0 : sample.duration;
  call.self = call.open ? 0 : sample.self;
  return observer->leave(observer->context, &call);
}

static xg_error *match_entry(xg_matcher *matcher, const xg_event *event) {
  uint32_t function = xg_registry_find(matcher->functions, event->id);
  xg_error *error = function ? NULL : xg_registry_add(matcher->functions, event->id, &function);
  if (!error)
    error = enter(matcher, function, event->time);
  xg_thread *thread = matcher->threads.current;
  thread->frames[thread->depth].awaits_argument = event->kind == XG_ENTER_WITH_ARGUMENT;
  return error;
}

static xg_error *match_exit(xg_matcher *matcher, const xg_event *event, bool muted) {
  xg_thread *thread = matcher->threads.current;
  size_t depth = thread->topmost.depths[xg_registry_find(matcher->functions, event->id)];
  if (!depth) {
    matcher->anomalies.orphan_exits += !muted;
    matcher->signs.began_inside |= thread->depth == 0;
    return NULL;
  }
  matcher->anomalies.unwound += muted ? 0 : thread->depth - depth;
  xg_error *error = NULL;
  while (!error && thread->depth >= depth) {
    uint64_t start = thread->frames[thread->depth].start;
    bool stepped = event->time < start;
    if (G_UNLIKELY(stepped) && !muted)
      matcher->anomalies.clock_steps++;
    error = leave(matcher, muted ? MUTED : ENDED, event->time, stepped ? 0 : event->time - start);
  }
  return error;
}

/* The runtime writes an argument even when it dropped the entry; such a one finds no frame. */
static void match_argument(xg_thread *thread, const xg_event *event) {
  xg_frame *frame = &thread->frames[thread->depth];
  if (frame->awaits_argument && frame->id == event->id) {
    frame->argument = event->time;
    frame->has_argument = true;
    frame->awaits_argument = false;
  }
}

static xg_error *match_event(xg_matcher *matcher, const xg_event *event, bool muted) {
  if (is_entry(event))
    return match_entry(matcher, event);
  if (is_exit(event))
    return match_exit(matcher, event, muted);
  if (event->kind == XG_ARGUMENT && matcher->observer)
    match_argument(matcher->threads.current, event);
  return NULL;
}

/* The hot loop. It stops at the first event that needs more than a push or a pop, or at `last`, and
 * returns it. There must be room for a sample for each event. */
G_GNUC_NO_INLINE static const xg_event *match_ordinary(xg_matcher *matcher, const xg_event *event,
                                                       const xg_event *last) {
  xg_thread *thread = matcher->threads.current;
  const xg_registry *functions = matcher->functions;
  xg_frame *const frames = thread->frames;
  uint32_t *const topmost = thread->topmost.depths;
  const xg_frame *const ceiling = frames + MIN(thread->capacity - 1, matcher->deepest);
  xg_frame *top = frames + thread->depth;
  xg_sample *sample = matcher->samples->ended + matcher->samples->ended_count;

  while (event < last) {
    if (is_exit(event)) {
      if (G_UNLIKELY(top->id != event->id || event->time < top->start))
        break;
      *sample++ = pop_frame(frames, top, topmost, event->time - top->start);
      top--;
    } else if (G_LIKELY(event->kind <= XG_ENTER_WITH_ARGUMENT)) {
      uint32_t function = xg_registry_find(functions, event->id);
      if (G_UNLIKELY(!function || top >= ceiling))
        break;
      const xg_event *next = event + 1;
      /* Half of all calls call nothing, and need no frame. */
      if (is_exit(next) &&
          G_LIKELY(next->id == event->id && next->time >= event->time && !topmost[function])) {
        uint64_t duration = next->time - event->time;
        *sample++ = (xg_sample){xg_pair(top->function, function), duration, duration, duration};
        top->children += duration;
        event++;
      } else {
        top++;
        push_frame(top, (size_t)(top - frames), topmost, event->id, function, event->time);
      }
    }
    event++;
  }
  thread->depth = (size_t)(top - frames);
  matcher->samples->ended_count = (size_t)(sample - matcher->samples->ended);
  return event;
}

/* With many functions their tables miss the cache, and misses overlap only outside the hot loop. */
XG_PREFETCHER prefetch_functions(const xg_matcher *matcher, const xg_event *event, size_t count) {
  const uint32_t *topmost = matcher->threads.current->topmost.depths;
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch(&topmost[xg_registry_find(matcher->functions, event[i].id)], 1);
}

static xg_error *match_run(xg_matcher *matcher, const xg_stretch *stretch, const xg_event *event) {
  xg_error *error = xg_threads_switch(&matcher->threads, stretch->process, stretch->thread,
                                      matcher->functions->count);
  if (!error && matcher->functions->count > CACHED_FUNCTIONS)
    prefetch_functions(matcher, event, stretch->count);
  xg_samples *samples = matcher->samples;
  bool ordinary = samples && !matcher->observer && !matcher->recursive_only && !stretch->muted;
  for (const xg_event *end = event + stretch->count; event < end && !error;) {
    if (ordinary) {
      size_t most = samples->ended_count + (size_t)(end - event);
      if (!XG_RESERVE(samples->ended, samples->ended_capacity, most))
        return xg_fail_memory();
      event = match_ordinary(matcher, event, end - 1);
    }
    if (event < end)
      error = match_event(matcher, event++, stretch->muted);
  }
  return error;
}

xg_error *xg_matcher_feed(xg_matcher *matcher, const xg_piece *piece) {
  xg_error *error = NULL;
  for (size_t i = 0; i < piece->stretch_count && !error; i++)
    if (piece->stretches[i].count)
      error = match_run(matcher, &piece->stretches[i], piece->events + piece->stretches[i].first);
  return error;
}

xg_error *xg_matcher_finish_input(xg_matcher *matcher) {
  xg_threads *threads = &matcher->threads;
  xg_error *error = NULL;
  for (size_t i = 0; i < threads->count && !error; i++) {
    const xg_thread *thread = &threads->threads[i];
    matcher->anomalies.open += thread->depth;
    if (thread->depth)
      error = xg_threads_switch(threads, thread->process, thread->id, matcher->functions->count);
    while (!error && thread->depth)
      error = leave(matcher, LEFT_OPEN, thread->frames[thread->depth].start, 0);
  }
  xg_threads_next_input(threads);
  return error;
}

void xg_matcher_clear(xg_matcher *matcher) {
  xg_threads_clear(&matcher->threads);
}

xg_error *xg_matcher_enter(xg_matcher *matcher, const xg_call *call) {
  xg_error *error =
      xg_threads_switch(&matcher->threads, call->process, call->thread, matcher->functions->count);
  return error ? error : enter(matcher, call->function, call->start);
}

xg_error *xg_matcher_leave(xg_matcher *matcher, const xg_call *call) {
  xg_error *error =
      xg_threads_switch(&matcher->threads, call->process, call->thread, matcher->functions->count);
  if (error)
    return error;
  xg_frame *frame = &matcher->threads.current->frames[matcher->threads.current->depth];
  frame->argument = call->argument;
  frame->has_argument = call->has_argument;
  return leave(matcher,
               call->muted  ? MUTED
               : call->open ? LEFT_OPEN
                            : ENDED,
               call->end, call->duration);
}

void xg_samples_clear(xg_samples *samples) {
  g_free(samples->ended);
  g_free(samples->open);
  *samples = (xg_samples){0};
}
