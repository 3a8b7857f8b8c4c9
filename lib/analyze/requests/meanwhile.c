/* A moment counts once for each slow call that was queued in it. So a call weighs the difference of
 * a running sum between its end and its start. */
#include "analyze/requests/meanwhile.h"

#include "support/containers/array.h"

#include <stdlib.h>

enum { ROOM = 50000 };

/* A moment at which a slow call enters a thread's queue, or leaves it. */
typedef struct {
  uint64_t time, sum; /* the latter is of the ticks that slow calls have waited until then */
  int64_t waiting;    /* from then on */
} step;

typedef struct {
  uint32_t function, stack; /* the second is 0 until it is needed */
} frame;

typedef struct {
  size_t first_step, steps;
  XG_LIST(frame) frames;
} worker_thread;

struct xg_queue_study {
  xg_explanation *explanation;
  GArray *steps;
  xg_keyed threads; /* by xg_thread_key */
  uint32_t input;
  worker_thread *thread;
  xg_stack_tree tree; /* until the end, `sum` has each stack's weight with that of its callees */
  const xg_call **path;
  size_t path_capacity;
};

static uint64_t key_of(const xg_call_ref *ref) {
  return xg_thread_key(ref->input, ref->process, ref->thread);
}

static int by_thread(const void *left, const void *right) {
  return XG_COMPARE(key_of(left), key_of(right));
}

static int by_time(const void *left, const void *right) {
  return XG_COMPARE(((const step *)left)->time, ((const step *)right)->time);
}

static void add_thread(xg_queue_study *study, const xg_call_ref *queues, size_t count) {
  const size_t first = study->steps->len;
  for (size_t i = 0; i < count; i++)
    g_array_append_vals(study->steps, (step[]){{queues[i].start, 0, 1}, {queues[i].end, 0, -1}}, 2);
  step *steps = &g_array_index(study->steps, step, first);
  qsort(steps, 2 * count, sizeof *steps, by_time);
  for (step *each = steps + 1; each < steps + 2 * count; each++) {
    each->sum = each[-1].sum + (uint64_t)each[-1].waiting * (each->time - each[-1].time);
    each->waiting += each[-1].waiting;
  }
  worker_thread *thread = xg_keyed_row(&study->threads, key_of(queues), sizeof *thread);
  if (thread)
    *thread = (worker_thread){.first_step = first, .steps = 2 * count};
}

xg_queue_study *xg_queue_study_create(xg_explanation *explanation, const xg_profile *profile) {
  xg_queue_study *study = g_new(xg_queue_study, 1);
  *study = (xg_queue_study){.explanation = explanation,
                            .steps = g_array_new(FALSE, FALSE, sizeof(step)),
                            .tree = {.room = ROOM, .function_count = profile->function_count}};
  g_array_sort(explanation->queues, by_thread);
  const xg_call_ref *queues = (const xg_call_ref *)explanation->queues->data;
  for (size_t first = 0, end = 0; first < explanation->queues->len; first = end) {
    while (end < explanation->queues->len && key_of(&queues[end]) == key_of(&queues[first]))
      end++;
    add_thread(study, queues + first, end - first);
  }
  return study;
}

static uint64_t waited_until(const xg_queue_study *study, uint64_t time) {
  const step *steps = &g_array_index(study->steps, step, study->thread->first_step);
  size_t low = 0;
  for (size_t high = study->thread->steps; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (steps[middle].time <= time)
      low = middle + 1;
    else
      high = middle;
  }
  const step *last = low ? &steps[low - 1] : NULL;
  return last ? last->sum + (uint64_t)last->waiting * (time - last->time) : 0;
}

static xg_error *enter(void *context, const xg_strand *strand, const xg_call *call) {
  (void)strand;
  worker_thread *thread = ((xg_queue_study *)context)->thread;
  if (!XG_ROOM_FOR(thread->frames, 1))
    return xg_fail_memory();
  thread->frames.items[thread->frames.count++] = (frame){call->function, 0};
  return NULL;
}

static xg_error *leave(void *context, const xg_strand *strand, const xg_call *call) {
  xg_queue_study *study = context;
  if (!study->thread->frames.count)
    return NULL;
  frame *frames = study->thread->frames.items;
  const size_t top = --study->thread->frames.count;
  const xg_times times = xg_times_of(strand, call);
  const uint64_t weight = (call->flags & (XG_WAIT | XG_MUTED)) || times.end <= times.start
                              ? 0
                              : waited_until(study, times.end) - waited_until(study, times.start);
  size_t depth = top + 1;
  while (weight && depth && !frames[depth - 1].stack)
    depth--;
  xg_error *error = NULL;
  for (; depth <= top && !error; depth++)
    error = xg_stack_tree_child(&study->tree, depth ? frames[depth - 1].stack : XG_ROOT,
                                frames[depth].function, 0, &frames[depth].stack);
  if (weight && !error)
    study->tree.stacks[frames[top].stack].sum += weight;
  return error;
}

static xg_error *follow(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  xg_queue_study *study = state;
  xg_error *error =
      XG_RESERVE(study->path, study->path_capacity, batch->levels) ? NULL : xg_fail_memory();
  for (size_t i = 0; i < batch->strand_count && !error; i++) {
    const xg_strand *strand = &batch->strands[i];
    const uint32_t number = xg_index_find(
        &study->threads.numbers, xg_thread_key(study->input, strand->process, strand->thread));
    if (!number)
      continue;
    study->thread = (worker_thread *)study->threads.rows + number - 1;
    error = xg_walk(strand, study->path, (xg_walker){enter, leave, study});
  }
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  ((xg_queue_study *)state)->input = (uint32_t)input;
}

xg_reducer xg_queue_study_reducer(xg_queue_study *study) {
  return (xg_reducer){
      .ordered_after = follow, .begin_input = begin_input, .state = study, .timed = true};
}

void xg_queue_study_finish(xg_queue_study *study, xg_tree_limits limits) {
  xg_explanation *explanation = study->explanation;
  xg_stacks_find_self(
      &(xg_profile){.stacks = study->tree.stacks, .stack_count = study->tree.count});
  explanation->meanwhile = xg_call_tree_of_stacks(study->tree.stacks, study->tree.count, limits);
  for (size_t i = 0; i < explanation->meanwhile.count; i++) {
    xg_branch *branch = &explanation->meanwhile.branches[i];
    branch->self = xg_per_call(explanation->slow, branch->self);
    branch->total = xg_per_call(explanation->slow, branch->total);
  }
  for (size_t i = 0; i < study->threads.count; i++)
    g_free(((worker_thread *)study->threads.rows)[i].frames.items);
  xg_keyed_clear(&study->threads);
  xg_stack_tree_clear(&study->tree);
  g_array_unref(study->steps);
  g_free(study->path);
  g_free(study);
}
