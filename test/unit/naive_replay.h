/* The replay's rules, written as plainly as possible, for the real one to be compared with. */
#ifndef XG_TEST_NAIVE_REPLAY_H
#define XG_TEST_NAIVE_REPLAY_H

#include "replay/events.h"

enum { NAIVE_FUNCTIONS = 13, NAIVE_THREADS = 5 };

/* Functions are numbered from 1, and threads from 0. */
typedef struct {
  unsigned thread, function;
  xg_event_kind kind;
  uint64_t time;
} naive_record;

typedef struct {
  GArray *durations, *self_times;
  uint64_t open, total;
} naive_calls;

typedef struct {
  naive_calls functions[NAIVE_FUNCTIONS], edges[NAIVE_FUNCTIONS][NAIVE_FUNCTIONS];
  xg_anomalies anomalies;
} naive_result;

typedef struct {
  unsigned function;
  uint64_t start, children;
  uint64_t covered[NAIVE_FUNCTIONS]; /* by the outermost ended calls above it */
} naive_frame;

static inline void naive_add(naive_calls *calls, uint64_t duration, uint64_t self) {
  if (!calls->durations) {
    calls->durations = g_array_new(FALSE, FALSE, sizeof duration);
    calls->self_times = g_array_new(FALSE, FALSE, sizeof self);
  }
  g_array_append_val(calls->durations, duration);
  g_array_append_val(calls->self_times, self);
}

static inline void naive_pop(naive_result *result, GArray *stack, const naive_record *exit) {
  naive_frame top = g_array_index(stack, naive_frame, stack->len - 1);
  g_array_set_size(stack, stack->len - 1);
  naive_frame *caller = &g_array_index(stack, naive_frame, stack->len - 1);
  naive_calls *function = &result->functions[top.function];
  naive_calls *edge = &result->edges[caller->function][top.function];
  if (exit) {
    uint64_t duration = exit->time < top.start ? 0 : exit->time - top.start;
    uint64_t self = duration < top.children ? 0 : duration - top.children;
    result->anomalies.clock_steps += exit->time < top.start;
    naive_add(function, duration, self);
    naive_add(edge, duration, self);
    caller->children += duration;
    top.covered[top.function] = duration;
  } else {
    function->open++;
    edge->open++;
    result->anomalies.open++;
  }
  for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++)
    caller->covered[i] += top.covered[i];
}

static inline void naive_step(naive_result *result, GArray *stack, const naive_record *record) {
  if (record->kind == XG_ENTER || record->kind == XG_ENTER_WITH_ARGUMENT) {
    g_array_append_vals(stack, &(naive_frame){.function = record->function, .start = record->time},
                        1);
    return;
  }
  guint depth = stack->len - 1;
  while (depth && g_array_index(stack, naive_frame, depth).function != record->function)
    depth--;
  result->anomalies.orphan_exits += depth == 0;
  result->anomalies.unwound += depth ? stack->len - 1 - depth : 0;
  while (depth && stack->len > depth)
    naive_pop(result, stack, record);
}

static inline void naive_replay(const GArray *records, naive_result *result) {
  *result = (naive_result){0};
  for (unsigned thread = 0; thread < NAIVE_THREADS; thread++) {
    GArray *stack = g_array_new(FALSE, TRUE, sizeof(naive_frame));
    g_array_set_size(stack, 1);
    for (guint i = 0; i < records->len; i++)
      if (g_array_index(records, naive_record, i).thread == thread)
        naive_step(result, stack, &g_array_index(records, naive_record, i));
    while (stack->len > 1)
      naive_pop(result, stack, NULL);
    for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++)
      result->functions[i].total += g_array_index(stack, naive_frame, 0).covered[i];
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
