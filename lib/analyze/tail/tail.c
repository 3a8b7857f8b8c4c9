#include "analyze/tail/study.h"

#include "support/containers/array.h"

#include <math.h>
#include <stdlib.h>

xg_error *xg_study_observe(xg_study *study, size_t key_count, const xg_observer *observer) {
  study->ledger = xg_ledger_create(key_count);
  study->entered = g_array_new(FALSE, TRUE, sizeof(uint32_t));
  xg_error *error = xg_dataset_observe(study->dataset, study->tail->profile, observer);
  g_clear_pointer(&study->ledger, xg_ledger_free);
  g_clear_pointer(&study->entered, g_array_unref);
  return error;
}

xg_error *xg_study_enter(xg_study *study, xg_call *call) {
  if (call->thread_index >= study->entered->len)
    g_array_set_size(study->entered, call->thread_index + 1);
  call->tag = g_array_index(study->entered, uint32_t, call->thread_index)++;
  return xg_ledger_open(study->ledger, call->thread_index);
}

xg_error *xg_case_suspect(xg_case *own, uint32_t function, xg_suspect **suspect) {
  uint32_t number = xg_index_find(&own->suspect_numbers, function);
  if (!number) {
    number = own->suspects->len + 1;
    if (!xg_index_add(&own->suspect_numbers, function, number))
      return xg_fail_memory();
    g_array_append_vals(own->suspects, &(xg_suspect){.cause.function = function}, 1);
  }
  *suspect = &g_array_index(own->suspects, xg_suspect, number - 1);
  return NULL;
}

double xg_own_time(const xg_call *call, const xg_tally *beneath, size_t count) {
  double own = (double)call->duration;
  for (size_t i = 0; i < count; i++)
    own -= beneath[i].self;
  return own;
}

/* Time is calls times time per call, so the logarithms of the two ratios add up. One of them
 * explains the excess alone if it is twice the other. */
static xg_cause_kind kind_of(const xg_cause *cause) {
  if (cause->typical.calls == 0)
    return XG_ONLY_IN_SLOW;
  double more = cause->affected.calls / cause->typical.calls;
  if (cause->typical.self <= 0)
    return more > 1 ? XG_MORE_AND_SLOWER : XG_SLOWER_CALLS;
  double slower = cause->affected.self / cause->typical.self / more;
  return log(more) >= 2 * log(slower)   ? XG_MORE_CALLS
         : log(slower) >= 2 * log(more) ? XG_SLOWER_CALLS
                                        : XG_MORE_AND_SLOWER;
}

static xg_cause_spread spread_of(const xg_suspect *suspect, uint64_t slow_calls) {
  const xg_cause *cause = &suspect->cause;
  if (cause->affected_calls > 1 && 2 * cause->affected_calls > slow_calls)
    return XG_MOST_CALLS;
  double all = (cause->affected.self - cause->typical.self) * (double)cause->affected_calls;
  return suspect->largest_excess > all * 2 / 3 ? XG_ONE_SPIKE : XG_SOME_CALLS;
}

static xg_cause judge(xg_suspect *suspect, uint64_t slow_calls) {
  xg_cause *cause = &suspect->cause;
  if (cause->affected_calls) {
    cause->affected.calls /= (double)cause->affected_calls;
    cause->affected.self /= (double)cause->affected_calls;
    cause->kind = kind_of(cause);
    cause->spread = spread_of(suspect, slow_calls);
  }
  return *cause;
}

static int largest_first(const void *left, const void *right) {
  const xg_cause *a = left, *b = right;
  return a->excess != b->excess ? XG_COMPARE(b->excess, a->excess)
                                : XG_COMPARE(a->function, b->function);
}

static void conclude(xg_case *own) {
  xg_explanation *result = own->result;
  result->causes = g_new(xg_cause, own->suspects->len);
  const xg_suspect *missed = &g_array_index(own->suspects, xg_suspect, 0);
  for (guint i = 0; i < own->suspects->len; i++) {
    xg_suspect *suspect = &g_array_index(own->suspects, xg_suspect, i);
    if (suspect->cause.slow.calls > 0 || suspect->cause.typical.calls > 0)
      result->causes[result->cause_count++] = judge(suspect, result->slow.count);
    if (suspect->missed_excess > missed->missed_excess)
      missed = suspect;
  }
  qsort(result->causes, result->cause_count, sizeof *result->causes, largest_first);
  double missed_share = missed->missed_excess / MAX(own->missed_excess, 1);
  if (missed_share < 1.0 / 3 || missed_share < 2 * missed->cause.excess / result->gap)
    result->missed_calls = 0;
  result->missed_cause = result->missed_calls ? missed->cause.function : XG_ROOT;
}

static xg_error *open_case(xg_study *study, size_t number, uint32_t function) {
  const xg_profile *profile = study->tail->profile;
  xg_case *own = &study->cases[number];
  own->result = &study->tail->explanations[number];
  own->suspects = g_array_new(FALSE, FALSE, sizeof(xg_suspect));
  if (!profile->functions[function].calls.count)
    return xg_fail("%s: no call of %s ended, so none has a duration", profile->title,
                   profile->functions[function].name);
  own->result->function = function;
  own->result->bounds = xg_tail_bounds_of(profile, function, study->tail->cut);
  study->case_of[function] = own;
  xg_suspect *itself;
  return xg_case_suspect(own, function, &itself);
}

static xg_error *run(xg_study *study) {
  xg_error *error = xg_study_averages(study);
  bool any_slow = false;
  for (size_t i = 0; i < study->tail->explanation_count; i++)
    any_slow |= study->cases[i].result->slow.count > 0;
  if (!error && any_slow)
    error = xg_study_slow_calls(study);
  for (size_t i = 0; !error && i < study->tail->explanation_count; i++)
    if (study->cases[i].result->slow.count)
      conclude(&study->cases[i]);
  return error;
}

xg_error *xg_tail_explain(xg_dataset *dataset, const uint32_t *functions, size_t count,
                          xg_tail *tail) {
  tail->explanations = g_new0(xg_explanation, count);
  tail->explanation_count = count;
  xg_study study = {.dataset = dataset,
                    .tail = tail,
                    .cases = g_new0(xg_case, count),
                    .case_of = g_new0(xg_case *, tail->profile->function_count)};
  xg_error *error = xg_tail_cut_check(tail->cut, tail->profile);
  for (size_t i = 0; i < count && !error; i++)
    error = open_case(&study, i, functions[i]);
  if (!error)
    error = run(&study);
  for (size_t i = 0; i < count; i++) {
    g_clear_pointer(&study.cases[i].suspects, g_array_unref);
    xg_index_clear(&study.cases[i].suspect_numbers);
  }
  g_free(study.cases);
  g_free(study.case_of);
  return error;
}

void xg_tail_clear(xg_tail *tail) {
  for (size_t i = 0; i < tail->explanation_count; i++) {
    g_free(tail->explanations[i].causes);
    g_free(tail->explanations[i].edges);
    g_free(tail->explanations[i].worst.branches);
  }
  g_free(tail->explanations);
  g_free(tail->ranking);
  *tail = (xg_tail){0};
}
