/* B and E events that nest as they stand are entries and exits already. With X events about, or
 * ties in time that do not nest, each B and its E become a span, because only lengths tell which of
 * two calls that start together is the caller.
 *
 * An X is a callee of the call in which it starts, if at least half of it lies there, and it
 * keeps its whole duration. Of two with the same start and end, the later in the file is the
 * caller if the file mostly has callees first, as clang's do. Over 4,096 tied calls out of order
 * are refused. */
#include "read/chrome/calls.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/limits.h"

#include <string.h>

/* Tied calls that an E has to look past. */
enum { MAX_TANGLED = 4096 };

typedef struct {
  xg_chrome_mark *frames;
  size_t depth, capacity;
  uint64_t last_position;
  int64_t latest;
  GArray *unfinished; /* of xg_chrome_mark: calls without an end, inside callers that have one */
} thread_stack;

/* Of one name on one thread. */
typedef struct {
  uint32_t open;
  /* At `time`: calls that ended with their callers, and E events that found no call. Their other
   * halves may still come in the same tie. */
  uint32_t unwound, orphans;
  int64_t time;
} tally;

typedef struct {
  const xg_chrome_marks *marks;
  xg_sorter *spans; /* NULL unless calls go by way of spans */
  xg_sorter *steps; /* NULL in the survey */
  xg_anomalies *anomalies;
  bool shuffled; /* the file is not in order of time, so its order says nothing of ties */
  bool tangled;  /* a tie did not nest as it stood */

  GArray *threads; /* of thread_stack */
  xg_index thread_numbers;
  GArray *tallies; /* so that a stray E costs no search */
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

static tally *find_tally(nesting *state, const thread_stack *stack, uint32_t name, int64_t now) {
  uint32_t thread = (uint32_t)(stack - thread_at(state, 0));
  tally *found = find_or_add(&state->tally_numbers, state->tallies, xg_pair(thread, name));
  if (found && found->time != now)
    *found = (tally){.open = found->open, .time = now};
  return found;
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
  return state->steps ? xg_sorter_add(state->steps, &step) : NULL;
}

static xg_error *add_span(nesting *state, xg_chrome_mark span, int64_t end) {
  span.end = end;
  /* Of two spans with the same start and end, the caller is to sort first. */
  if (state->marks->children_first)
    span.position = ~span.position;
  return xg_sorter_add(state->spans, &span);
}

static xg_error *finish_call(nesting *state, const xg_chrome_mark *frame, int64_t end) {
  return state->spans ? add_span(state, *frame, end) : add_step(state, frame, end, true);
}

static xg_error *begin_call(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  tally *named = find_tally(state, stack, name_of(state, mark), mark->start);
  if (!named)
    return xg_fail_memory();
  if (named->orphans) {
    named->orphans--;
    state->anomalies->orphan_exits--;
    state->tangled = true;
    return finish_call(state, mark, mark->start);
  }
  named->open++;
  xg_error *error = push(stack, mark);
  return error || state->spans ? error : add_step(state, mark, mark->start, false);
}

/* The nearest call of an E's name, or without a name the last call. There is one. */
static size_t find_ending(const nesting *state, const thread_stack *stack,
                          const xg_chrome_mark *mark, size_t candidates) {
  for (size_t at = stack->depth - 1;; at--) {
    const xg_chrome_mark *frame = &stack->frames[at];
    if (mark->subject && name_of(state, frame) != mark->subject)
      continue;
    /* One call that follows another is likelier than a recursive call of no length. */
    bool follows = state->shuffled && frame->start == mark->start;
    if (!follows || !--candidates || stack->depth - at > MAX_TANGLED)
      return at;
  }
}

/* Calls above it end with it, unless they may be its callers or its successors. */
static xg_error *end_at(nesting *state, thread_stack *stack, size_t at, int64_t now) {
  const int64_t start = stack->frames[at].start;
  size_t first = at + 1, end = stack->depth;
  while (first < end && stack->frames[first].start == start)
    first++;
  while (end > first && stack->frames[end - 1].start == now)
    end--;
  const size_t callers = first - at - 1, successors = stack->depth - end;
  if (callers + successors > MAX_TANGLED)
    return xg_fail("more than %d events at one time are out of order, which is the limit; write "
                   "them in the order they happened",
                   MAX_TANGLED);
  state->tangled |= callers || successors;
  xg_error *error = NULL;
  for (size_t i = end; i-- > first && !error;) {
    tally *inner = find_tally(state, stack, name_of(state, &stack->frames[i]), now);
    inner->open--;
    inner->unwound++;
    state->anomalies->unwound++;
    error = finish_call(state, &stack->frames[i], now);
  }
  find_tally(state, stack, name_of(state, &stack->frames[at]), now)->open--;
  if (!error)
    error = finish_call(state, &stack->frames[at], now);
  memmove(&stack->frames[at], &stack->frames[at + 1], callers * sizeof *stack->frames);
  memmove(&stack->frames[at + callers], &stack->frames[end], successors * sizeof *stack->frames);
  stack->depth = at + callers + successors;
  return error;
}

static xg_error *end_call(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  tally *named = find_tally(state, stack, mark->subject, mark->start);
  if (!named)
    return xg_fail_memory();
  const size_t candidates = mark->subject ? named->open : stack->depth;
  if (named->unwound) {
    named->unwound--;
    state->anomalies->unwound--;
  } else if (!candidates) {
    named->orphans++;
    state->anomalies->orphan_exits++;
  } else {
    return end_at(state, stack, find_ending(state, stack, mark, candidates), mark->start);
  }
  return NULL;
}

static xg_error *pair_mark(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  if (mark->phase == 'X')
    return add_span(state, *mark, mark->end);
  return mark->phase == 'B' ? begin_call(state, stack, mark) : end_call(state, stack, mark);
}

static xg_error *survey_mark(nesting *state, thread_stack *stack, const xg_chrome_mark *mark) {
  if (mark->phase == 'X')
    return NULL;
  state->shuffled |= mark->position < stack->last_position;
  stack->last_position = mark->position;
  return state->shuffled || state->marks->has_spans ? NULL : pair_mark(state, stack, mark);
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
  if (span->end == XG_NEVER && stack->depth && stack->frames[stack->depth - 1].end != XG_NEVER) {
    if (!stack->unfinished)
      stack->unfinished = g_array_new(FALSE, FALSE, sizeof *span);
    g_array_append_vals(stack->unfinished, span, 1);
    return error;
  }
  stack->latest = MAX(stack->latest, span->end == XG_NEVER ? span->start : span->end);
  if (!error)
    error = push(stack, span);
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

/* A stack cannot hold a call that outlives its caller, so it is entered after all else. */
static xg_error *finish_thread(nesting *state, thread_stack *stack) {
  xg_error *error = NULL;
  while (stack->depth && !error)
    error = pop_span(state, stack);
  for (guint i = 0; stack->unfinished && i < stack->unfinished->len && !error; i++)
    error =
        add_step(state, &g_array_index(stack->unfinished, xg_chrome_mark, i), stack->latest, false);
  return error;
}

static xg_error *nest_spans(nesting *state) {
  xg_error *error = NULL;
  for (guint i = 0; i < state->threads->len; i++)
    for (thread_stack *stack = thread_at(state, i); stack->depth && !error;)
      error = add_span(state, stack->frames[--stack->depth], XG_NEVER);
  if (!error)
    error = visit_marks(state, state->spans, nest_span);
  for (guint i = 0; i < state->threads->len && !error; i++)
    error = finish_thread(state, thread_at(state, i));
  return error;
}

static int compare_spans(const void *left, const void *right) {
  const xg_chrome_mark *a = left, *b = right;
  if (a->start != b->start)
    return XG_COMPARE(a->start, b->start);
  return a->end != b->end ? XG_COMPARE(b->end, a->end) : XG_COMPARE(a->position, b->position);
}

static nesting create_nesting(const xg_chrome_marks *marks, xg_anomalies *anomalies) {
  return (nesting){.marks = marks,
                   .anomalies = anomalies,
                   .threads = g_array_new(FALSE, TRUE, sizeof(thread_stack)),
                   .tallies = g_array_new(FALSE, TRUE, sizeof(tally))};
}

static void clear_nesting(nesting *state) {
  for (guint i = 0; i < state->threads->len; i++) {
    g_free(thread_at(state, i)->frames);
    g_clear_pointer(&thread_at(state, i)->unfinished, g_array_unref);
  }
  g_array_unref(state->threads);
  g_array_unref(state->tallies);
  xg_index_clear(&state->thread_numbers);
  xg_index_clear(&state->tally_numbers);
  xg_sorter_free(state->spans);
}

xg_error *xg_chrome_nest(xg_chrome_marks *marks, xg_sorter *steps, xg_anomalies *anomalies) {
  xg_anomalies ignored = {0};
  nesting survey = create_nesting(marks, &ignored), state = create_nesting(marks, anomalies);
  xg_error *error = visit_marks(&survey, marks->marks, survey_mark);
  clear_nesting(&survey);
  state.steps = steps;
  state.shuffled = survey.shuffled;
  if (marks->has_spans || survey.shuffled || survey.tangled)
    state.spans = xg_sorter_create(sizeof(xg_chrome_mark), compare_spans, XG_SORTER_ROOM);
  if (!error)
    error = visit_marks(&state, marks->marks, pair_mark);
  g_clear_pointer(&marks->marks, xg_sorter_free);
  if (!error && state.spans)
    error = nest_spans(&state);
  clear_nesting(&state);
  return error;
}
