/* B and E events alone are entries and exits already. With X events about, each B and its E become
 * a span too, because only lengths tell which of two calls that start together is the caller. */
#include "read/chrome/calls.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/limits.h"

typedef struct {
  xg_chrome_mark *frames;
  size_t depth, capacity;
} thread_stack;

typedef struct {
  const xg_chrome_marks *marks;
  xg_sorter *spans; /* NULL without X events */
  xg_sorter *steps;
  xg_anomalies *anomalies;

  GArray *threads; /* of thread_stack */
  xg_index thread_numbers;
  /* How often each name is on each thread's stack, so that a stray E costs no search. */
  GArray *tallies;
  xg_index tally_numbers;
} nesting;

typedef xg_error *mark_visitor(nesting *state, thread_stack *stack, const xg_chrome_mark *mark);

/* The element of `items` for a key, zeroed at first. NULL if memory ran out. */
static void *find_or_add(xg_index *numbers, GArray *items, uint64_t key) {
  uint32_t number = xg_index_find(numbers, key);
  if (!number) {
    number = g_array_set_size(items, items->len + 1)->len;
    if (!xg_index_add(numbers, key, number))
      return NULL;
  }
  return items->data + (size_t)(number - 1) * g_array_get_element_size(items);
}

static thread_stack *thread_at(const nesting *state, guint index) {
  return &g_array_index(state->threads, thread_stack, index);
}

static uint32_t name_of(const nesting *state, const xg_chrome_mark *frame) {
  return g_array_index(state->marks->functions, xg_chrome_function, frame->subject).name;
}

static uint32_t *find_tally(nesting *state, const thread_stack *stack, uint32_t name) {
  uint32_t thread = (uint32_t)(stack - thread_at(state, 0));
  return find_or_add(&state->tally_numbers, state->tallies, xg_pair(thread, name));
}

static xg_error *push(thread_stack *stack, const xg_chrome_mark *frame) {
  if (stack->depth == XG_MAX_DEPTH)
    return xg_fail("events nest more than %d deep, which is the limit", XG_MAX_DEPTH);
  if (!XG_RESERVE(stack->frames, stack->capacity, stack->depth + 1))
    return xg_fail_memory();
  stack->frames[stack->depth++] = *frame;
  return NULL;
}

static xg_error *add_step(nesting *state, const xg_chrome_mark *frame, int64_t time, bool exit) {
  xg_chrome_step step = {(uint64_t)time - (uint64_t)state->marks->earliest, frame->process,
                         frame->thread, frame->subject, exit};
  return xg_sorter_add(state->steps, &step);
}

static xg_error *add_span(nesting *state, xg_chrome_mark span, int64_t end) {
  span.end = end;
  /* Of two spans with the same start and end, the caller is to sort first. */
  if (state->marks->children_first)
    span.position = ~span.position;
  return xg_sorter_add(state->spans, &span);
}

static xg_error *begin_call(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  uint32_t *tally = find_tally(state, stack, name_of(state, mark));
  if (!tally)
    return xg_fail_memory();
  ++*tally;
  xg_error *error = push(stack, mark);
  return error || state->spans ? error : add_step(state, mark, mark->start, false);
}

/* An E ends the nearest call of its name, or without a name the last call. */
static xg_error *end_call(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  const uint32_t *named = find_tally(state, stack, mark->subject);
  if (!named)
    return xg_fail_memory();
  if (mark->subject ? !*named : !stack->depth) {
    state->anomalies->orphan_exits++;
    return NULL;
  }
  xg_error *error = NULL;
  for (bool found = false; !found && !error;) {
    const xg_chrome_mark *frame = &stack->frames[--stack->depth];
    --*find_tally(state, stack, name_of(state, frame));
    found = !mark->subject || name_of(state, frame) == mark->subject;
    state->anomalies->unwound += !found;
    error = state->spans ? add_span(state, *frame, mark->start)
                         : add_step(state, frame, mark->start, true);
  }
  return error;
}

static xg_error *pair_mark(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  if (mark->phase == 'X')
    return add_span(state, *mark, mark->end);
  return mark->phase == 'B' ? begin_call(state, stack, mark) : end_call(state, stack, mark);
}

/* Whether a span that starts no earlier than `outer` is its callee. Rounded times can overlap, and
 * then the larger part decides. An instant at the very end belongs if it was written first. */
static bool is_inside(const nesting *state, const xg_chrome_mark *span,
                      const xg_chrome_mark *outer) {
  if (span->start == outer->end && span->end == outer->end && outer->start < outer->end)
    return (span->position > outer->position) == state->marks->children_first;
  if (span->start >= outer->end)
    return false;
  return span->end <= outer->end || span->end == XG_NEVER ||
         (uint64_t)span->end - (uint64_t)outer->end <= (uint64_t)outer->end - (uint64_t)span->start;
}

static xg_error *pop_span(nesting *state, thread_stack *stack) {
  const xg_chrome_mark *frame = &stack->frames[--stack->depth];
  return frame->end == XG_NEVER ? NULL : add_step(state, frame, frame->end, true);
}

static xg_error *nest_span(nesting *state, thread_stack *stack, const xg_chrome_mark *span) {
  xg_error *error = NULL;
  while (!error && stack->depth && !is_inside(state, span, &stack->frames[stack->depth - 1]))
    error = pop_span(state, stack);
  xg_chrome_mark frame = *span;
  if (span->end == XG_NEVER && stack->depth) { /* it ends with its caller, if that ends */
    frame.end = stack->frames[stack->depth - 1].end;
    state->anomalies->unwound += frame.end != XG_NEVER;
  }
  if (!error)
    error = push(stack, &frame);
  return error ? error : add_step(state, span, span->start, false);
}

static xg_error *visit_marks(nesting *state, xg_sorter *marks, mark_visitor *visit) {
  xg_error *error = xg_sorter_rewind(marks);
  for (const void *next; !error && !(error = xg_sorter_next(marks, &next)) && next;) {
    const xg_chrome_mark *mark = next;
    thread_stack *stack =
        find_or_add(&state->thread_numbers, state->threads, xg_pair(mark->process, mark->thread));
    if (state->threads->len > XG_MAX_THREADS)
      return xg_fail("more than %d threads, which is the limit", XG_MAX_THREADS);
    error = stack ? visit(state, stack, mark) : xg_fail_memory();
  }
  return error;
}

static xg_error *nest_spans(nesting *state) {
  xg_error *error = NULL;
  for (guint i = 0; i < state->threads->len; i++)
    for (thread_stack *stack = thread_at(state, i); stack->depth && !error;)
      error = add_span(state, stack->frames[--stack->depth], XG_NEVER);
  if (!error)
    error = visit_marks(state, state->spans, nest_span);
  for (guint i = 0; i < state->threads->len; i++)
    for (thread_stack *stack = thread_at(state, i); stack->depth && !error;)
      error = pop_span(state, stack);
  return error;
}

static int compare_spans(const void *left, const void *right) {
  const xg_chrome_mark *a = left, *b = right;
  if (a->start != b->start)
    return XG_COMPARE(a->start, b->start);
  return a->end != b->end ? XG_COMPARE(b->end, a->end) : XG_COMPARE(a->position, b->position);
}

xg_error *xg_chrome_nest(xg_chrome_marks *marks, xg_sorter *steps, xg_anomalies *anomalies) {
  nesting state = {.marks = marks,
                   .steps = steps,
                   .anomalies = anomalies,
                   .threads = g_array_new(FALSE, TRUE, sizeof(thread_stack)),
                   .tallies = g_array_new(FALSE, TRUE, sizeof(uint32_t))};
  if (marks->has_spans)
    state.spans = xg_sorter_create(sizeof(xg_chrome_mark), compare_spans, XG_SORTER_ROOM);
  xg_error *error = visit_marks(&state, marks->marks, pair_mark);
  g_clear_pointer(&marks->marks, xg_sorter_free);
  if (!error && state.spans)
    error = nest_spans(&state);

  for (guint i = 0; i < state.threads->len; i++)
    g_free(thread_at(&state, i)->frames);
  g_array_unref(state.threads);
  g_array_unref(state.tallies);
  xg_index_clear(&state.thread_numbers);
  xg_index_clear(&state.tally_numbers);
  xg_sorter_free(state.spans);
  return error;
}
