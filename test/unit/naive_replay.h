/* The replay's rules, written as plainly as possible, for the real one to be compared with. */
#ifndef XG_TEST_NAIVE_REPLAY_H
#define XG_TEST_NAIVE_REPLAY_H

#include "replay/events.h"

enum { NAIVE_FUNCTIONS = 13, NAIVE_THREADS = 5 };

/* Functions are numbered from 1, and threads from 0. XG_STACK_ENDS stands for a thread's end. */
typedef struct {
  unsigned thread, function;
  xg_event_kind kind;
  uint64_t time;
} naive_record;

typedef struct {
  GArray *durations, *self_times;
  uint64_t open, open_self, total;
  bool guessed;
} naive_calls;

/* What is known beyond the records. Zeroed is nothing. */
typedef struct {
  bool ours, has_binary;
  bool jumps[NAIVE_FUNCTIONS][NAIVE_FUNCTIONS]; /* a jump to function 0 goes through a pointer */
} naive_knowledge;

typedef struct {
  naive_knowledge known;
  unsigned full_chains;
  naive_calls functions[NAIVE_FUNCTIONS], edges[NAIVE_FUNCTIONS][NAIVE_FUNCTIONS];
  xg_anomalies anomalies;
} naive_result;

typedef struct {
  unsigned function;
  bool jumped; /* to the frame above it */
  uint64_t start, children;
  uint64_t covered[NAIVE_FUNCTIONS]; /* by the outermost timed calls above it */
} naive_frame;

static inline void naive_add(naive_calls *calls, uint64_t duration, uint64_t self) {
  if (!calls->durations) {
    calls->durations = g_array_new(FALSE, FALSE, sizeof duration);
    calls->self_times = g_array_new(FALSE, FALSE, sizeof self);
  }
  g_array_append_val(calls->durations, duration);
  g_array_append_val(calls->self_times, self);
}

static inline naive_frame *naive_at(GArray *stack, guint depth) {
  return &g_array_index(stack, naive_frame, depth);
}

static inline naive_frame *naive_top(GArray *stack) {
  return naive_at(stack, stack->len - 1);
}

static inline void naive_pop(naive_result *result, GArray *stack, uint64_t time, bool open) {
  naive_frame top = *naive_top(stack);
  naive_frame *caller = naive_top(g_array_set_size(stack, stack->len - 1));
  naive_calls *function = &result->functions[top.function];
  naive_calls *edge = &result->edges[caller->function][top.function];
  const uint64_t duration = time < top.start ? 0 : time - top.start;
  const uint64_t self = duration < top.children ? 0 : duration - top.children;
  const bool timed = !open || result->known.ours;
  if (open) {
    function->open++;
    edge->open++;
    function->open_self += timed ? self : 0;
    edge->open_self += timed ? self : 0;
    result->anomalies.open++;
  } else {
    result->anomalies.clock_steps += time < top.start;
    naive_add(function, duration, self);
    naive_add(edge, duration, self);
  }
  if (timed) {
    caller->children += duration;
    top.covered[top.function] = duration;
  }
  for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++)
    caller->covered[i] += top.covered[i];
}

static inline void naive_return(naive_result *result, GArray *stack, uint64_t time) {
  do
    naive_pop(result, stack, time, false);
  while (naive_top(stack)->jumped);
}

static inline bool naive_is_entry(const naive_record *record) {
  return record->kind == XG_ENTER || record->kind == XG_ENTER_WITH_ARGUMENT;
}

static inline void naive_jump(naive_result *result, GArray *stack, const naive_record *tail_exit,
                              const naive_record *next) {
  const naive_knowledge *known = &result->known;
  const bool *targets = known->jumps[tail_exit->function];
  const bool enters = naive_is_entry(next) && next->time >= tail_exit->time;
  const bool sure =
      enters && (known->ours ? next->time == tail_exit->time : targets[next->function]);
  if (!sure && !(enters && !known->ours && targets[0])) {
    naive_return(result, stack, tail_exit->time);
    return;
  }
  unsigned chain = 0;
  while (naive_at(stack, stack->len - 2 - chain)->jumped)
    chain++;
  const bool full = chain == XG_LONGEST_CHAIN;
  if (full)
    naive_pop(result, stack, tail_exit->time, false);
  result->full_chains += full;
  naive_top(stack)->jumped = true;
  result->edges[naive_top(stack)->function][next->function].guessed |= full || !sure;
}

/* `next` is the thread's next record, which may be its end. */
static inline void naive_step(naive_result *result, GArray *stack, const naive_record *record,
                              const naive_record *next) {
  if (naive_is_entry(record)) {
    g_array_append_vals(stack, &(naive_frame){.function = record->function, .start = record->time},
                        1);
    return;
  }
  if (record->kind == XG_STACK_ENDS) {
    while (stack->len > 1)
      naive_pop(result, stack, record->time, true);
    return;
  }
  guint depth = stack->len - 1;
  while (depth && naive_at(stack, depth)->function != record->function)
    depth--;
  result->anomalies.orphan_exits += depth == 0;
  if (!depth)
    return;
  result->anomalies.unwound += stack->len - 1 - depth;
  while (stack->len - 1 > depth)
    naive_pop(result, stack, record->time, false);
  if (record->kind == XG_TAIL_EXIT && (result->known.ours || result->known.has_binary))
    naive_jump(result, stack, record, next);
  else
    naive_return(result, stack, record->time);
}

static inline void naive_replay(const GArray *records, const naive_knowledge *known,
                                naive_result *result) {
  *result = (naive_result){.known = *known};
  for (unsigned thread = 0; thread < NAIVE_THREADS; thread++) {
    GArray *stack = g_array_new(FALSE, TRUE, sizeof(naive_frame));
    g_array_set_size(stack, 1);
    naive_record last = {.kind = XG_STACK_ENDS};
    for (guint i = 0; i < records->len; i++) {
      const naive_record *next = &g_array_index(records, naive_record, i);
      if (next->thread == thread) {
        naive_step(result, stack, &last, next);
        last = *next;
      }
    }
    const naive_record end = {.kind = XG_STACK_ENDS, .time = last.time};
    naive_step(result, stack, &last, &end);
    naive_step(result, stack, &end, &end);
    for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++)
      result->functions[i].total += naive_at(stack, 0)->covered[i];
    g_array_unref(stack);
  }
}

static inline void naive_clear_calls(naive_calls *calls) {
  g_clear_pointer(&calls->durations, g_array_unref);
  g_clear_pointer(&calls->self_times, g_array_unref);
}

static inline void naive_clear(naive_result *result) {
  for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++) {
    naive_clear_calls(&result->functions[i]);
    for (unsigned j = 0; j < NAIVE_FUNCTIONS; j++)
      naive_clear_calls(&result->edges[i][j]);
  }
}

#endif
