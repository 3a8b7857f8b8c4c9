/* A worker tallies the callees of each explained call in its batch. For a call that spans batches
 * it has only a part. The ordered step adds those parts up for each thread, and gives the whole to
 * the worker in whose batch the call ends. */
#include "analyze/tail/explainer.h"

#include "analyze/tail/tally.h"
#include "replay/transform/queues.h"
#include "support/hints.h"

#include <string.h>

/* A strand's tallies for an explained call that spans batches, or for the frames beneath the
 * strand. */
typedef struct {
  const xg_strand *strand;
  uint32_t call; /* 0 for the latter */
  size_t first, count;
  uint64_t preempted;
} part;

typedef struct {
  xg_tail_sums *sums; /* parallel to the explanations */
  xg_tail_scratch scratch;
  xg_scopes scopes;
  XG_LIST(uint32_t) base_payers; /* by strand, if the profile has library functions */
  uint32_t *payers;              /* by level */
  size_t payer_capacity;
  XG_LIST(part) parts; /* for each strand: calls that end, calls that go on (top first), the rest */
  xg_tallies in_parts, in_wholes;
  XG_LIST(part) wholes;
  XG_WORKER_GAP;
} worker_state;

struct xg_explainer {
  xg_tail *tail;
  const xg_profile *profile;
  worker_state *workers;
  unsigned worker_count;
  xg_tallier tallier;
  xg_carry payers;
  const xg_explanation **subjects; /* by function; NULL for most */
  xg_scopes *threads;
  size_t thread_capacity;
  size_t input;
  uint64_t origin;
};

xg_error *xg_explainer_create(xg_tail *tail, unsigned workers, xg_explainer **out) {
  const xg_profile *profile = tail->profile;
  xg_explainer *explainer = *out = g_new(xg_explainer, 1);
  *explainer = (xg_explainer){.tail = tail,
                              .profile = profile,
                              .workers = g_new0(worker_state, workers),
                              .worker_count = workers,
                              .subjects = g_new0(const xg_explanation *, profile->function_count)};
  for (size_t i = 0; i < tail->explanation_count; i++)
    explainer->subjects[tail->explanations[i].function] = &tail->explanations[i];
  bool roomy = xg_tallier_init(&explainer->tallier, profile);
  for (unsigned i = 0; i < workers; i++) {
    explainer->workers[i].sums = g_new0(xg_tail_sums, tail->explanation_count);
    explainer->workers[i].scratch.slots = g_try_new0(uint32_t, xg_key_count(&explainer->tallier));
    roomy &= explainer->workers[i].scratch.slots != NULL;
  }
  return roomy ? NULL : xg_fail_memory();
}

void xg_explainer_free(xg_explainer *explainer) {
  if (!explainer)
    return;
  for (worker_state *own = explainer->workers; own < explainer->workers + explainer->worker_count;
       own++) {
    for (size_t i = 0; i < explainer->tail->explanation_count; i++)
      xg_tail_sums_clear(&own->sums[i]);
    g_free(own->sums);
    g_free(own->scratch.slots);
    g_free(own->scratch.shares.items);
    g_free(own->scratch.shares.samples);
    xg_scopes_clear(&own->scopes);
    g_free(own->base_payers.items);
    g_free(own->payers);
    g_free(own->parts.items);
    g_free(own->wholes.items);
    g_free(own->in_parts.items);
    g_free(own->in_wholes.items);
  }
  for (size_t i = 0; i < explainer->thread_capacity; i++)
    xg_scopes_clear(&explainer->threads[i]);
  g_free(explainer->threads);
  g_free(explainer->workers);
  g_free(explainer->subjects);
  xg_tallier_clear(&explainer->tallier);
  xg_carry_clear(&explainer->payers);
  g_free(explainer);
}

/* One worker in one batch. */
typedef struct {
  const xg_explainer *explainer;
  worker_state *own;
  const xg_batch *batch;
} job;

/* Most calls have no label, so its room is not cleared. */
static void describe(const job *at, const xg_strand *strand, const xg_call *call,
                     xg_slow_call *result) {
  const xg_call_data *data = xg_data_of(at->batch, call);
  memset(result, 0, offsetof(xg_slow_call, label) + 1);
  result->ref = xg_locate_call(at->explainer->input, strand, call);
  result->queued = MIN(xg_queued(at->batch, call), result->ref.start);
  const uint64_t start = result->ref.start - result->queued;
  result->start = start - MIN(at->explainer->origin, start);
  result->argument = data ? data->argument : 0;
  result->has_argument = data && data->has_argument;
  result->has_label = data && data->label;
  if (result->has_label)
    g_strlcpy(result->label, data->label, sizeof result->label);
}

static xg_tail_sums *sums_of(const job *at, const xg_call *call) {
  return &at->own
              ->sums[at->explainer->subjects[call->function] - at->explainer->tail->explanations];
}

static void add_waits(const xg_wait_log *log, const xg_call_ref *call, xg_tail_sums *sums) {
  const xg_waiting_thread *thread =
      xg_find_waiting_thread(log, call->input, call->process, call->thread);
  const xg_wait *end;
  for (const xg_wait *wait = xg_waits_between(log, thread, call->start, call->end, &end);
       wait != end; wait++) {
    sums->slow_waits = sums->slow_waits ? sums->slow_waits : g_ptr_array_new();
    if (wait->kept && !wait->suspended)
      g_ptr_array_add(sums->slow_waits, (xg_wait *)wait);
  }
}

static int compare_addresses(const void *left, const void *right) {
  return XG_COMPARE(*(const xg_wait *const *)left, *(const xg_wait *const *)right);
}

/* A wait in nested slow calls counts once. */
static xg_wait_table tabulate_waits(const xg_wait_log *log, xg_tail_sums *const *sums,
                                    unsigned count) {
  GPtrArray *all = g_ptr_array_new();
  for (unsigned i = 0; i < count; i++)
    if (sums[i]->slow_waits)
      g_ptr_array_extend(all, sums[i]->slow_waits, NULL, NULL);
  g_ptr_array_sort(all, compare_addresses);
  guint kept = 0;
  for (guint i = 0; i < all->len; i++)
    if (!kept || all->pdata[i] != all->pdata[kept - 1])
      all->pdata[kept++] = all->pdata[i];
  g_ptr_array_set_size(all, (gint)kept);
  const xg_wait_table table = xg_tabulate_waits(log, all);
  g_ptr_array_unref(all);
  return table;
}

static xg_error *add_call(const job *at, const xg_strand *strand, const xg_call *call,
                          uint64_t preempted, const xg_tally *beneath, size_t count) {
  xg_explained_call explained;
  explained.subject = at->explainer->subjects[call->function];
  explained.preempted = preempted;
  describe(at, strand, call, &explained.call);
  if (xg_is_slow(&explained.subject->bounds, call->duration) &&
      at->explainer->profile->recording.clock != XG_CLOCK_CPU)
    add_waits(at->explainer->tail->waits, &explained.call.ref, sums_of(at, call));
  return xg_tail_sums_add(sums_of(at, call), at->explainer->profile, &explained, beneath, count,
                          &at->own->scratch);
}

/* Its cause is the function that it was last seen in. */
static void add_unfinished(const job *at, const xg_strand *strand, const xg_call *call) {
  if (!xg_is_slow(&at->explainer->subjects[call->function]->bounds, call->duration))
    return;
  xg_slow_call listed;
  describe(at, strand, call, &listed);
  listed.cause = call->function;
  for (const xg_call *above = call + 1;
       above < strand->calls + strand->count && above->depth > call->depth; above++)
    listed.cause = (above->flags & (XG_UNFINISHED | XG_MUTED)) == XG_UNFINISHED ? above->function
                                                                                : listed.cause;
  xg_tail_sums_add_unfinished(sums_of(at, call), listed);
}

static bool needs_breakdown(const xg_explainer *explainer, const xg_call *call) {
  return !(call->flags & XG_NO_SAMPLE) &&
         xg_needs_breakdown(&explainer->subjects[call->function]->bounds, call->duration);
}

static xg_error *close_scope(const job *at, const xg_strand *strand) {
  worker_state *own = at->own;
  const xg_scope *scope = xg_scopes_top(&own->scopes);
  const xg_call *call = &strand->calls[scope->call];
  const bool spans = call->flags & (XG_BEGAN_EARLIER | XG_GOES_ON);
  size_t count = spans || needs_breakdown(at->explainer, call)
                     ? xg_scopes_compact(&own->scopes, own->scratch.slots)
                     : 0;
  const xg_tally *beneath = own->scopes.tallies.items + scope->first;
  xg_error *error = NULL;
  if (spans && XG_ROOM_FOR(own->parts, 1) && xg_tallies_append(&own->in_parts, beneath, count))
    own->parts.items[own->parts.count++] =
        (part){strand, scope->call, own->in_parts.count - count, count, scope->preempted};
  else if (spans)
    error = xg_fail_memory();
  else if (!(call->flags & XG_NO_SAMPLE))
    error = add_call(at, strand, call, scope->preempted, beneath, count);
  xg_scopes_close(&own->scopes, !spans);
  return error;
}

static xg_error *take_strand(const job *at, const xg_strand *strand) {
  const xg_explainer *explainer = at->explainer;
  xg_scopes *scopes = &at->own->scopes;
  /* The outermost scope is for the explained calls beneath the base, if there are any. */
  size_t idle_scopes = 1;
  for (uint32_t i = 0; i < strand->beneath_count; i++)
    idle_scopes &= strand->beneath[i] >= explainer->profile->function_count ||
                   !explainer->subjects[strand->beneath[i]];
  if (!XG_ROOM_FOR(scopes->tallies, strand->count + 1) || !xg_scopes_open(scopes, 0, 0))
    return xg_fail_memory();
  uint32_t *const payers = explainer->tallier.has_libraries ? at->own->payers : NULL;
  if (payers)
    payers[0] = at->own->base_payers.items[strand - at->batch->strands];
  xg_error *error = NULL;
  for (uint32_t i = 1; i < strand->count && !error; i++) {
    const xg_call *call = &strand->calls[i];
    while (XG_UNLIKELY(call->depth <= xg_scopes_top(scopes)->depth))
      if ((error = close_scope(at, strand)))
        return error;
    const bool wanted = scopes->open.count > idle_scopes;
    uint32_t payer = call->function, callers_payer = call->caller;
    if (XG_UNLIKELY(payers)) {
      callers_payer = payers[xg_level(strand, call) - 1];
      if (!(call->flags & XG_WAIT))
        payer = payers[xg_level(strand, call)] =
            xg_payer_of(&explainer->tallier, callers_payer, call->function);
    }
    if (XG_UNLIKELY(call->flags & XG_WAIT)) {
      if (wanted && !xg_tally_wait(&explainer->tallier, scopes, at->batch, call, callers_payer,
                                   strand->count))
        return xg_fail_memory();
      continue;
    }
    if (wanted && XG_LIKELY(!(call->flags & XG_NO_SAMPLE & ~XG_ENCLOSING))) {
      if (!xg_tally_call(&explainer->tallier, &scopes->tallies, call, payer, callers_payer))
        return xg_fail_changed();
      xg_scopes_compact_if_long(scopes, at->own->scratch.slots);
    }
    if (!explainer->subjects[call->function])
      continue;
    if ((call->flags & (XG_UNFINISHED | XG_MUTED)) == XG_UNFINISHED)
      add_unfinished(at, strand, call);
    error = xg_scopes_open(scopes, call->depth, i) ? NULL : xg_fail_memory();
  }
  while (scopes->open.count && !error)
    error = close_scope(at, strand);
  return error;
}

static xg_error *hand_down_payers(void *state, unsigned worker, xg_batch *batch) {
  xg_explainer *explainer = state;
  worker_state *own = &explainer->workers[worker];
  own->base_payers.count = 0;
  if (!XG_ROOM_FOR(own->base_payers, batch->strand_count) ||
      !XG_RESERVE(own->payers, own->payer_capacity, batch->levels))
    return xg_fail_memory();
  XG_EACH_STRAND(strand, batch) {
    uint32_t *payer = xg_carry_of(&explainer->payers, strand, sizeof *payer);
    if (!payer)
      return xg_fail_memory();
    payer += strand->calls->depth;
    own->base_payers.items[own->base_payers.count++] = *payer;
    for (uint32_t i = 0; i < strand->going_on_count; i++)
      payer[i + 1] =
          xg_payer_of(&explainer->tallier, payer[i], strand->calls[strand->going_on[i]].function);
  }
  return NULL;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  const xg_explainer *explainer = state;
  const job at = {explainer, &explainer->workers[worker], batch};
  at.own->parts.count = at.own->wholes.count = at.own->in_parts.count = at.own->in_wholes.count = 0;
  xg_error *error = NULL;
  for (size_t i = 0; i < batch->strand_count && !error; i++)
    error = take_strand(&at, &batch->strands[i]);
  return error;
}

static bool add_part(worker_state *own, xg_scopes *scopes, const part *more) {
  if (!scopes->open.count)
    return true;
  xg_scopes_compact_if_long(scopes, own->scratch.slots);
  xg_scopes_top(scopes)->preempted += more->preempted;
  return xg_tallies_append(&scopes->tallies, own->in_parts.items + more->first, more->count);
}

static bool end_call(const xg_explainer *explainer, worker_state *own, xg_scopes *scopes,
                     const part *last) {
  if (!add_part(own, scopes, last) || !XG_ROOM_FOR(own->wholes, 1))
    return false;
  const xg_scope *scope = xg_scopes_top(scopes);
  size_t count = needs_breakdown(explainer, &last->strand->calls[last->call])
                     ? scopes->tallies.count - scope->first
                     : 0;
  own->wholes.items[own->wholes.count++] =
      (part){last->strand, last->call, own->in_wholes.count, count, scope->preempted};
  bool roomy = xg_tallies_append(&own->in_wholes, scopes->tallies.items + scope->first, count);
  xg_scopes_close(scopes, true);
  return roomy;
}

static xg_error *gather(void *state, unsigned worker, xg_batch *batch) {
  xg_explainer *explainer = state;
  worker_state *own = &explainer->workers[worker];
  const part *next = own->parts.items;
  XG_EACH_STRAND(strand, batch) {
    if (!XG_COVER(explainer->threads, explainer->thread_capacity, (size_t)strand->thread_index + 1))
      return xg_fail_memory();
    xg_scopes *scopes = &explainer->threads[strand->thread_index];
    bool roomy = true;
    for (; next->call && next->call < strand->earlier && roomy; next++)
      roomy = end_call(explainer, own, scopes, next);
    const part *going_on = next;
    while (next->call)
      next++;
    for (const part *each = ++next; each-- > going_on && roomy;)
      roomy = (!each->call || xg_scopes_open(scopes, 0, 0)) && add_part(own, scopes, each);
    if (!roomy)
      return xg_fail_memory();
  }
  return NULL;
}

static xg_error *add_wholes(void *state, unsigned worker, xg_batch *batch) {
  const xg_explainer *explainer = state;
  const job at = {explainer, &explainer->workers[worker], batch};
  xg_error *error = NULL;
  for (size_t i = 0; i < at.own->wholes.count && !error; i++) {
    const part *whole = &at.own->wholes.items[i];
    const xg_call *call = &whole->strand->calls[whole->call];
    xg_tally *beneath = at.own->in_wholes.items + whole->first;
    if (!(call->flags & XG_NO_SAMPLE))
      error = add_call(&at, whole->strand, call, whole->preempted, beneath,
                       xg_tallies_compact(beneath, whole->count, at.own->scratch.slots));
  }
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  xg_explainer *explainer = state;
  explainer->input = input;
  explainer->origin = origin;
}

xg_reducer xg_explainer_reducer(xg_explainer *explainer) {
  return (xg_reducer){explainer->tallier.has_libraries ? hand_down_payers : NULL,
                      take,
                      gather,
                      add_wholes,
                      begin_input,
                      explainer,
                      true,
                      false};
}

xg_error *xg_explainer_finish(xg_explainer *explainer) {
  xg_tail_sums **sums = g_new(xg_tail_sums *, explainer->worker_count);
  xg_error *error = NULL;
  for (size_t i = 0; i < explainer->tail->explanation_count && !error; i++) {
    for (unsigned worker = 0; worker < explainer->worker_count; worker++)
      sums[worker] = &explainer->workers[worker].sums[i];
    explainer->tail->explanations[i].waits =
        tabulate_waits(explainer->tail->waits, sums, explainer->worker_count);
    error = xg_explain(explainer->profile, sums, explainer->worker_count,
                       &explainer->workers->scratch, &explainer->tail->explanations[i]);
  }
  g_free(sums);
  return error;
}
