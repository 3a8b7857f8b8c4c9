/* The second pass of an explanation. It tallies by function. */
#include "analyze/tail/study.h"

#include <math.h>

enum { WORST_CALL_ROOM = 50000 };

static const xg_tree_limits usual_tree = {.branches = 30, .share = 0.02};
static const xg_tree_limits whole_tree = {.branches = SIZE_MAX};

/* Follows the slowest call of one case. */
typedef struct {
  xg_tree_builder builder;
  xg_tree_cursor cursor; /* away from the root only during that call */
} follower;

typedef struct {
  xg_study *study;
  follower *followers; /* parallel to the cases */
  size_t following;    /* how many of them are inside their call */
} examining;

static xg_slow_call *listing_of(xg_case *own, const xg_call *call) {
  for (size_t i = 0; i < own->result->slowest_count; i++) {
    if (xg_is_marked(call, &own->slowest[i])) {
      own->result->slowest[i].cause_excess = -INFINITY;
      return &own->result->slowest[i];
    }
  }
  return NULL;
}

static void weigh_slow(xg_suspect *suspect, xg_usage usage, xg_slow_call *listing) {
  xg_cause *cause = &suspect->cause;
  double excess = usage.self - cause->typical.self;
  if (cause->excess > 0 && 2 * excess >= cause->excess) {
    cause->affected_calls++;
    cause->affected.calls += usage.calls;
    cause->affected.self += usage.self;
    suspect->largest_excess = MAX(suspect->largest_excess, excess);
  }
  if (listing && (excess > listing->cause_excess ||
                  (excess == listing->cause_excess && cause->function < listing->cause))) {
    listing->cause = cause->function;
    listing->cause_excess = excess;
  }
}

static void weigh(xg_suspect *suspect, xg_usage usage, bool slow, xg_slow_call *listing) {
  if (slow)
    weigh_slow(suspect, usage, listing);
  else
    suspect->missed_excess += usage.self - suspect->cause.typical.self;
}

static xg_error *examine(xg_study *study, xg_case *own, const xg_call *call) {
  bool slow = xg_is_slow(&own->result->bounds, call->duration);
  if (!own->result->slow.count || (!slow && call->duration < own->result->bounds.outlier_from))
    return NULL;
  if (!slow) {
    own->result->missed_calls++;
    own->missed_excess += (double)call->duration - xg_group_mean(own->result->typical);
  }
  xg_slow_call *listing = slow ? listing_of(own, call) : NULL;
  size_t count;
  const xg_tally *beneath = xg_ledger_read(study->ledger, call->thread_index, &count);
  xg_usage itself = {1, xg_own_time(call, beneath, count)};
  for (const xg_tally *tally = beneath; tally < beneath + count; tally++) {
    if (tally->key == call->function) {
      itself = (xg_usage){itself.calls + tally->calls, itself.self + tally->self};
      continue;
    }
    xg_suspect *suspect;
    xg_error *error = xg_case_suspect(own, tally->key, &suspect);
    if (error)
      return error;
    weigh(suspect, (xg_usage){tally->calls, tally->self}, slow, listing);
  }
  weigh(&g_array_index(own->suspects, xg_suspect, 0), itself, slow, listing);
  return NULL;
}

static bool is_followed(const examining *job, size_t number, const xg_call *call) {
  return job->followers[number].cursor.stack &&
         job->study->cases[number].slowest[0].thread_index == call->thread_index;
}

static xg_error *enter(void *context, xg_call *call) {
  examining *job = context;
  xg_study *study = job->study;
  xg_case *own = study->case_of[call->function];
  xg_error *error = own ? xg_study_enter(study, call) : NULL;
  bool worst = own && own->result->slowest_count && xg_is_marked(call, &own->slowest[0]);
  job->following += worst;
  for (size_t i = 0; job->following && i < study->tail->explanation_count && !error; i++)
    if (is_followed(job, i, call) || (worst && own == &study->cases[i]))
      error = xg_tree_builder_enter(&job->followers[i].builder, &job->followers[i].cursor, call);
  return error;
}

static xg_error *leave(void *context, const xg_call *call) {
  examining *job = context;
  xg_study *study = job->study;
  for (size_t i = 0; job->following && i < study->tail->explanation_count; i++) {
    if (is_followed(job, i, call)) {
      xg_tree_builder_leave(&job->followers[i].builder, &job->followers[i].cursor, call);
      job->following -= !job->followers[i].cursor.stack;
    }
  }
  xg_case *own = study->case_of[call->function];
  if (own) {
    xg_error *error = call->open ? NULL : examine(study, own, call);
    if (error)
      return error;
    xg_ledger_close(study->ledger, call->thread_index);
  }
  if (call->open || !xg_ledger_is_open(study->ledger, call->thread_index))
    return NULL;
  return xg_ledger_add(study->ledger, call->thread_index,
                       (xg_tally){call->function, 1, (double)call->self, (double)call->duration});
}

xg_error *xg_study_slow_calls(xg_study *study) {
  xg_tail *tail = study->tail;
  size_t function_count = tail->profile->function_count;
  examining job = {.study = study, .followers = g_new0(follower, tail->explanation_count)};
  for (size_t i = 0; i < tail->explanation_count; i++)
    job.followers[i].builder =
        (xg_tree_builder){.room = WORST_CALL_ROOM, .function_count = function_count};
  xg_error *error = xg_study_observe(
      study, function_count, &(xg_observer){.enter = enter, .leave = leave, .context = &job});
  for (size_t i = 0; i < tail->explanation_count; i++) {
    const xg_stack_tree *tree = &job.followers[i].builder.tree;
    tail->explanations[i].worst =
        xg_call_tree_of_stacks(tree->stacks, tree->count, tail->all ? whole_tree : usual_tree);
    xg_tree_builder_clear(&job.followers[i].builder);
  }
  g_free(job.followers);
  return error;
}
