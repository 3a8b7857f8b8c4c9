/* A worker tallies what lies beneath each explained call in its batch. For a call that spans
 * batches it has only a part; the ordered step gathers those parts in a ledger for each thread, and
 * gives the whole back to the worker in whose batch the call ends. */
#include "analyze/tail/study.h"

#include "analyze/tail/case.h"
#include "support/hints.h"

/* What a strand has beneath a frame that spans batches, or beneath none of the explained ones. */
typedef struct {
  const xg_strand *strand;
  uint32_t call; /* 0 for the latter */
  size_t first, count;
  uint64_t preempted;
} part;

typedef struct {
  xg_case *cases; /* parallel to the explanations */
  xg_workbench bench;
  xg_ledger ledger;
  XG_LIST(part) parts; /* for each strand: those that end, those that go on top down, the rest */
  xg_tallies in_parts, in_wholes;
  XG_LIST(part) wholes;
  XG_WORKER_GAP;
} worker_state;

struct xg_study {
  xg_tail *tail;
  const xg_profile *profile;
  worker_state *workers;
  unsigned worker_count;
  xg_index edge_numbers;           /* by caller and callee */
  const xg_explanation **subjects; /* by function; NULL for most */
  xg_ledger *threads;
  size_t thread_capacity;
  size_t input;
  uint64_t origin;
};

xg_error *xg_study_create(xg_tail *tail, unsigned workers, xg_study **out) {
  const xg_profile *profile = tail->profile;
  xg_study *study = *out = g_new(xg_study, 1);
  *study = (xg_study){.tail = tail,
                      .profile = profile,
                      .workers = g_new0(worker_state, workers),
                      .worker_count = workers,
                      .subjects = g_new0(const xg_explanation *, profile->function_count)};
  for (size_t i = 0; i < tail->explanation_count; i++)
    study->subjects[tail->explanations[i].function] = &tail->explanations[i];
  bool roomy = true;
  for (unsigned i = 0; i < workers; i++) {
    study->workers[i].cases = g_new0(xg_case, tail->explanation_count);
    study->workers[i].bench.places =
        g_try_new0(uint32_t, xg_wait_key(profile, (uint32_t)profile->function_count, 0));
    roomy &= study->workers[i].bench.places != NULL;
  }
  for (uint32_t i = 0; i < profile->edge_count && roomy; i++)
    roomy = xg_index_add(&study->edge_numbers,
                         xg_pair(profile->edges[i].caller, profile->edges[i].callee), i + 1);
  return roomy ? NULL : xg_fail_memory();
}

void xg_study_free(xg_study *study) {
  if (!study)
    return;
  for (worker_state *own = study->workers; own < study->workers + study->worker_count; own++) {
    for (size_t i = 0; i < study->tail->explanation_count; i++)
      xg_case_clear(&own->cases[i]);
    g_free(own->cases);
    g_free(own->bench.places);
    g_free(own->bench.shares.items);
    xg_ledger_clear(&own->ledger);
    g_free(own->parts.items);
    g_free(own->wholes.items);
    g_free(own->in_parts.items);
    g_free(own->in_wholes.items);
  }
  for (size_t i = 0; i < study->thread_capacity; i++)
    xg_ledger_clear(&study->threads[i]);
  g_free(study->threads);
  g_free(study->workers);
  g_free(study->subjects);
  xg_index_clear(&study->edge_numbers);
  g_free(study);
}

/* One worker in one batch. */
typedef struct {
  const xg_study *study;
  worker_state *own;
  const xg_batch *batch;
} job;

static xg_slow_call describe(const job *at, const xg_strand *strand, const xg_call *call) {
  const uint64_t *argument = xg_argument(at->batch, call);
  const uint64_t start = xg_times_of(strand, call).start;
  return (xg_slow_call){.place = xg_locate_call(at->study->input, strand, call),
                        .start = start - MIN(at->study->origin, start),
                        .argument = argument ? *argument : 0,
                        .has_argument = argument};
}

static xg_case *case_of(const job *at, const xg_call *call) {
  return &at->own->cases[at->study->subjects[call->function] - at->study->tail->explanations];
}

static xg_error *add_call(const job *at, const xg_strand *strand, const xg_call *call,
                          uint64_t preempted, const xg_tally *beneath, size_t count) {
  xg_specimen specimen = {describe(at, strand, call), at->study->subjects[call->function],
                          preempted};
  return xg_case_add(case_of(at, call), at->study->profile, &specimen, beneath, count,
                     &at->own->bench);
}

/* Its cause is the function that it was last seen in. */
static void add_unfinished(const job *at, const xg_strand *strand, const xg_call *call) {
  if (!xg_is_slow(&at->study->subjects[call->function]->bounds, call->duration))
    return;
  xg_slow_call listed = describe(at, strand, call);
  listed.cause = call->function;
  for (const xg_call *above = call + 1;
       above < strand->calls + strand->count && above->depth > call->depth; above++)
    listed.cause = (above->flags & (XG_UNFINISHED | XG_MUTED)) == XG_UNFINISHED ? above->function
                                                                                : listed.cause;
  xg_case_add_unfinished(case_of(at, call), listed);
}

static bool is_telling(const xg_study *study, const xg_call *call) {
  return !(call->flags & XG_NO_SAMPLE) &&
         xg_is_telling(&study->subjects[call->function]->bounds, call->duration);
}

static xg_error *close_scope(const job *at, const xg_strand *strand) {
  worker_state *own = at->own;
  const xg_scope *scope = xg_ledger_top(&own->ledger);
  const xg_call *call = &strand->calls[scope->call];
  const bool spans = call->flags & (XG_BEGAN_EARLIER | XG_GOES_ON);
  size_t count =
      spans || is_telling(at->study, call) ? xg_ledger_join(&own->ledger, own->bench.places) : 0;
  const xg_tally *beneath = own->ledger.tallies.items + scope->first;
  xg_error *error = NULL;
  if (spans && XG_ROOM_FOR(own->parts, 1) && xg_tallies_append(&own->in_parts, beneath, count))
    own->parts.items[own->parts.count++] =
        (part){strand, scope->call, own->in_parts.count - count, count, scope->preempted};
  else if (spans)
    error = xg_fail_memory();
  else if (!(call->flags & XG_NO_SAMPLE))
    error = add_call(at, strand, call, scope->preempted, beneath, count);
  xg_ledger_close(&own->ledger, !spans);
  return error;
}

static bool tally_wait(const xg_study *study, xg_ledger *ledger, const xg_call *wait,
                       xg_tally *tally) {
  const xg_clock clock = study->profile->recording.clock;
  xg_ledger_top(ledger)->preempted += wait->function == XG_PREEMPTED ? wait->duration : 0;
  *tally =
      (xg_tally){xg_wait_key(study->profile, wait->caller, wait->function), 1, wait->duration, 0};
  return wait->function == XG_BLOCKED ? clock != XG_CLOCK_CPU
                                      : wait->function == XG_PREEMPTED && clock == XG_CLOCK_WALL;
}

static xg_error *take_strand(const job *at, const xg_strand *strand) {
  const xg_study *study = at->study;
  xg_ledger *ledger = &at->own->ledger;
  /* The outermost scope is for the explained calls beneath the base, if there are any. */
  size_t idle_scopes = 1;
  for (uint32_t i = 0; i < strand->beneath_count; i++)
    idle_scopes &= strand->beneath[i] >= study->profile->function_count ||
                   !study->subjects[strand->beneath[i]];
  if (!XG_ROOM_FOR(ledger->tallies, strand->count + 1) || !xg_ledger_open(ledger, 0, 0))
    return xg_fail_memory();
  xg_error *error = NULL;
  for (uint32_t i = 1; i < strand->count && !error; i++) {
    const xg_call *call = &strand->calls[i];
    while (XG_UNLIKELY(call->depth <= xg_ledger_top(ledger)->depth))
      if ((error = close_scope(at, strand)))
        return error;
    xg_tally *next = ledger->tallies.items + ledger->tallies.count;
    if (XG_UNLIKELY(call->flags & XG_WAIT)) {
      ledger->tallies.count +=
          ledger->scopes.count > idle_scopes && tally_wait(study, ledger, call, next);
      continue;
    }
    if (ledger->scopes.count > idle_scopes && XG_LIKELY(!(call->flags & XG_NO_SAMPLE))) {
      uint32_t number = xg_index_find(&study->edge_numbers, xg_pair(call->caller, call->function));
      if (!number)
        return xg_fail_changed();
      *next = (xg_tally){number - 1, 1, call->self, call->duration};
      ledger->tallies.count++;
      xg_ledger_tidy(ledger, at->own->bench.places);
    }
    if (!study->subjects[call->function])
      continue;
    if ((call->flags & (XG_UNFINISHED | XG_MUTED)) == XG_UNFINISHED)
      add_unfinished(at, strand, call);
    error = xg_ledger_open(ledger, call->depth, i) ? NULL : xg_fail_memory();
  }
  while (ledger->scopes.count && !error)
    error = close_scope(at, strand);
  return error;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  const xg_study *study = state;
  const job at = {study, &study->workers[worker], batch};
  at.own->parts.count = at.own->wholes.count = at.own->in_parts.count = at.own->in_wholes.count = 0;
  xg_error *error = NULL;
  for (size_t i = 0; i < batch->strand_count && !error; i++)
    error = take_strand(&at, &batch->strands[i]);
  return error;
}

static bool add_part(worker_state *own, xg_ledger *ledger, const part *more) {
  if (!ledger->scopes.count)
    return true;
  xg_ledger_tidy(ledger, own->bench.places);
  xg_ledger_top(ledger)->preempted += more->preempted;
  return xg_tallies_append(&ledger->tallies, own->in_parts.items + more->first, more->count);
}

static bool end_call(const xg_study *study, worker_state *own, xg_ledger *ledger,
                     const part *last) {
  if (!add_part(own, ledger, last) || !XG_ROOM_FOR(own->wholes, 1))
    return false;
  const xg_scope *scope = xg_ledger_top(ledger);
  size_t count = is_telling(study, &last->strand->calls[last->call])
                     ? ledger->tallies.count - scope->first
                     : 0;
  own->wholes.items[own->wholes.count++] =
      (part){last->strand, last->call, own->in_wholes.count, count, scope->preempted};
  bool roomy = xg_tallies_append(&own->in_wholes, ledger->tallies.items + scope->first, count);
  xg_ledger_close(ledger, true);
  return roomy;
}

static xg_error *gather(void *state, unsigned worker, xg_batch *batch) {
  xg_study *study = state;
  worker_state *own = &study->workers[worker];
  const part *next = own->parts.items;
  XG_EACH_STRAND(strand, batch) {
    if (!XG_COVER(study->threads, study->thread_capacity, (size_t)strand->thread_index + 1))
      return xg_fail_memory();
    xg_ledger *ledger = &study->threads[strand->thread_index];
    bool roomy = true;
    for (; next->call && next->call < strand->earlier && roomy; next++)
      roomy = end_call(study, own, ledger, next);
    const part *going_on = next;
    while (next->call)
      next++;
    for (const part *each = ++next; each-- > going_on && roomy;)
      roomy = (!each->call || xg_ledger_open(ledger, 0, 0)) && add_part(own, ledger, each);
    if (!roomy)
      return xg_fail_memory();
  }
  return NULL;
}

static xg_error *add_wholes(void *state, unsigned worker, xg_batch *batch) {
  const xg_study *study = state;
  const job at = {study, &study->workers[worker], batch};
  xg_error *error = NULL;
  for (size_t i = 0; i < at.own->wholes.count && !error; i++) {
    const part *whole = &at.own->wholes.items[i];
    const xg_call *call = &whole->strand->calls[whole->call];
    xg_tally *beneath = at.own->in_wholes.items + whole->first;
    if (!(call->flags & XG_NO_SAMPLE))
      error = add_call(&at, whole->strand, call, whole->preempted, beneath,
                       xg_tallies_join(beneath, whole->count, at.own->bench.places));
  }
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  xg_study *study = state;
  study->input = input;
  study->origin = origin;
}

xg_reducer xg_study_reducer(xg_study *study) {
  return (xg_reducer){NULL, take, gather, add_wholes, begin_input, study, true};
}

xg_error *xg_study_finish(xg_study *study) {
  xg_case **cases = g_new(xg_case *, study->worker_count);
  xg_error *error = NULL;
  for (size_t i = 0; i < study->tail->explanation_count && !error; i++) {
    for (unsigned worker = 0; worker < study->worker_count; worker++)
      cases[worker] = &study->workers[worker].cases[i];
    error = xg_explain(study->profile, cases, study->worker_count, &study->workers->bench,
                       &study->tail->explanations[i]);
  }
  g_free(cases);
  return error;
}
