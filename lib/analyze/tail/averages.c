/* The first pass of an explanation. It tallies by edge, which gives the functions' figures too. */
#include "analyze/tail/study.h"

#include "support/containers/array.h"

#include <string.h>

/* What passed along one edge beneath a studied function. */
typedef struct {
  xg_tally typical, slow;
} traffic;

typedef struct {
  GArray *edges; /* of traffic */
  xg_index edge_numbers;
} case_traffic;

typedef struct {
  xg_study *study;
  xg_index edge_numbers; /* of the profile's edges, by caller and callee */
  case_traffic *traffic; /* parallel to the cases */
} averaging;

static xg_error *add_traffic(case_traffic *own, const xg_tally *tally, bool slow) {
  uint32_t number = xg_index_find(&own->edge_numbers, tally->key);
  if (!number) {
    number = own->edges->len + 1;
    if (!xg_index_add(&own->edge_numbers, tally->key, number))
      return xg_fail_memory();
    g_array_append_vals(own->edges, &(traffic){{.key = tally->key}, {.key = tally->key}}, 1);
  }
  traffic *edge = &g_array_index(own->edges, traffic, number - 1);
  xg_tally *sums = slow ? &edge->slow : &edge->typical;
  sums->calls += tally->calls;
  sums->self += tally->self;
  sums->sum += tally->sum;
  return NULL;
}

/* Of equally long calls, the earlier one is listed first. */
static bool outranks(const xg_call *call, const xg_slow_call *listed) {
  if (call->duration != listed->duration)
    return call->duration > listed->duration;
  uint64_t start = call->start - MIN(call->origin, call->start);
  return start != listed->start ? start < listed->start : call->thread < listed->thread;
}

static void list_if_slowest(xg_case *own, const xg_call *call) {
  xg_explanation *result = own->result;
  size_t place = result->slowest_count;
  while (place && outranks(call, &result->slowest[place - 1]))
    place--;
  if (place == XG_SLOWEST_CALLS)
    return;
  result->slowest_count = MIN(result->slowest_count + 1, XG_SLOWEST_CALLS);
  size_t moved = result->slowest_count - 1 - place;
  memmove(result->slowest + place + 1, result->slowest + place, moved * sizeof *result->slowest);
  memmove(own->slowest + place + 1, own->slowest + place, moved * sizeof *own->slowest);
  own->slowest[place] = xg_mark_of(call);
  result->slowest[place] = (xg_slow_call){.process = call->process,
                                          .thread = call->thread,
                                          .start = call->start - MIN(call->origin, call->start),
                                          .duration = call->duration,
                                          .argument = call->argument,
                                          .has_argument = call->has_argument};
}

static xg_error *take_sample(averaging *job, xg_case *own, const xg_call *call) {
  bool slow = xg_is_slow(&own->result->bounds, call->duration);
  if (!slow && !xg_is_typical(&own->result->bounds, call->duration))
    return NULL;
  xg_call_group *group = slow ? &own->result->slow : &own->result->typical;
  group->count++;
  group->sum += (double)call->duration;
  if (slow)
    list_if_slowest(own, call);

  size_t count;
  const xg_tally *beneath = xg_ledger_read(job->study->ledger, call->thread_index, &count);
  xg_cause *itself = &g_array_index(own->suspects, xg_suspect, 0).cause;
  xg_usage *usage = slow ? &itself->slow : &itself->typical;
  usage->calls++;
  usage->self += xg_own_time(call, beneath, count);
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++)
    error = add_traffic(&job->traffic[own - job->study->cases], &beneath[i], slow);
  return error;
}

static xg_error *enter(void *context, xg_call *call) {
  averaging *job = context;
  return job->study->case_of[call->function] ? xg_study_enter(job->study, call) : NULL;
}

static xg_error *leave(void *context, const xg_call *call) {
  averaging *job = context;
  xg_ledger *ledger = job->study->ledger;
  xg_case *own = job->study->case_of[call->function];
  if (own) {
    xg_error *error = call->open ? NULL : take_sample(job, own, call);
    if (error)
      return error;
    xg_ledger_close(ledger, call->thread_index);
  }
  if (call->open || !xg_ledger_is_open(ledger, call->thread_index))
    return NULL;
  uint32_t number = xg_index_find(&job->edge_numbers, xg_pair(call->caller, call->function));
  if (!number)
    return xg_fail("%s: it changed while it was being read", job->study->tail->profile->title);
  return xg_ledger_add(ledger, call->thread_index,
                       (xg_tally){number - 1, 1, (double)call->self, (double)call->duration});
}

static xg_error *credit_callees(const xg_profile *profile, xg_case *own, const GArray *edges) {
  xg_explanation *result = own->result;
  result->edges = g_new(xg_tail_edge, edges->len);
  for (guint i = 0; i < edges->len; i++) {
    const traffic *edge = &g_array_index(edges, traffic, i);
    xg_suspect *callee;
    xg_error *error = xg_case_suspect(own, profile->edges[edge->slow.key].callee, &callee);
    if (error)
      return error;
    callee->cause.typical.calls += edge->typical.calls;
    callee->cause.typical.self += edge->typical.self;
    callee->cause.slow.calls += edge->slow.calls;
    callee->cause.slow.self += edge->slow.self;
    result->edges[result->edge_count++] =
        (xg_tail_edge){edge->slow.key, xg_per_call(result->typical, edge->typical.calls),
                       xg_per_call(result->slow, edge->slow.calls),
                       xg_per_call(result->slow, edge->slow.sum) -
                           xg_per_call(result->typical, edge->typical.sum)};
  }
  return NULL;
}

static xg_usage average(xg_call_group group, xg_usage sums) {
  return (xg_usage){xg_per_call(group, sums.calls), xg_per_call(group, sums.self)};
}

static xg_error *settle(const xg_profile *profile, xg_case *own, const GArray *edges) {
  xg_explanation *result = own->result;
  if (!result->slow.count)
    return NULL;
  result->gap = xg_group_mean(result->slow) - xg_group_mean(result->typical);
  xg_error *error = credit_callees(profile, own, edges);
  for (guint i = 0; i < own->suspects->len; i++) {
    xg_cause *cause = &g_array_index(own->suspects, xg_suspect, i).cause;
    cause->typical = average(result->typical, cause->typical);
    cause->slow = average(result->slow, cause->slow);
    cause->excess = cause->slow.self - cause->typical.self;
  }
  return error;
}

xg_error *xg_study_averages(xg_study *study) {
  const xg_profile *profile = study->tail->profile;
  size_t case_count = study->tail->explanation_count;
  averaging job = {.study = study, .traffic = g_new0(case_traffic, case_count)};
  for (size_t i = 0; i < case_count; i++)
    job.traffic[i].edges = g_array_new(FALSE, FALSE, sizeof(traffic));
  xg_error *error = NULL;
  for (uint32_t i = 0; i < profile->edge_count && !error; i++)
    if (!xg_index_add(&job.edge_numbers,
                      xg_pair(profile->edges[i].caller, profile->edges[i].callee), i + 1))
      error = xg_fail_memory();
  if (!error)
    error = xg_study_observe(study, profile->edge_count,
                             &(xg_observer){enter, leave, &job, .needs_origin = true});
  for (size_t i = 0; i < case_count; i++) {
    if (!error)
      error = settle(profile, &study->cases[i], job.traffic[i].edges);
    g_array_unref(job.traffic[i].edges);
    xg_index_clear(&job.traffic[i].edge_numbers);
  }
  g_free(job.traffic);
  xg_index_clear(&job.edge_numbers);
  return error;
}
