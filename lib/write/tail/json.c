/* The explanation of a tail, for programs. docs/json.md lists the fields. */
#include "profile/threads.h"
#include "view/look.h"
#include "view/tail/requests.h"
#include "view/tail/words.h"
#include "write/place.h"
#include "write/waits.h"

xg_write_function xg_write_tail_json;

static const char *const kinds[] = {
    [XG_ONLY_IN_SLOW] = "only_in_slow_calls",
    [XG_MORE_CALLS] = "more_calls",
    [XG_SLOWER_CALLS] = "slower_calls",
    [XG_MORE_AND_SLOWER] = "more_and_slower_calls",
};
static const char *const spreads[] = {[XG_ONE_SPIKE] = "spike",
                                      [XG_SOME_CALLS] = "some",
                                      [XG_MOST_CALLS] = "most",
                                      [XG_UNKNOWN_SPREAD] = "unknown"};

static void write_function(xg_json *json, const xg_profile *profile, uint32_t function) {
  xg_json_unsigned(json, "id", profile->functions[function].id);
  xg_json_string(json, "name", function == XG_ROOT ? NULL : profile->functions[function].name);
  xg_write_guess_json(json, &profile->functions[function]);
}

static void write_usage(xg_json *json, const char *key, xg_usage usage) {
  xg_json_open_object(json, key);
  xg_json_double(json, "calls", usage.calls);
  xg_json_double(json, "self", usage.self);
  xg_json_close_object(json);
}

static void write_culprit(xg_json *json, const xg_tail *tail, uint32_t function,
                          xg_cause_state state) {
  if (function == XG_ROOT || state == XG_WAS_QUEUED)
    xg_json_string(json, "name", function == XG_ROOT ? XG_PREEMPTION : XG_QUEUEING);
  else
    write_function(json, tail->profile, function);
  if (xg_tail_state(tail, state))
    xg_json_string(json, "state", xg_tail_state(tail, state));
}

static void write_cause(xg_json *json, const xg_document *document,
                        const xg_explanation *explanation, const xg_cause *cause) {
  const xg_tail *tail = document->tail;
  xg_json_open_object(json, NULL);
  write_culprit(json, tail, cause->function, cause->state);
  xg_write_place_json(json, xg_place_of(&document->look->source, tail->profile,
                                        &tail->profile->functions[cause->function]));
  xg_json_double(json, "excess", cause->excess);
  if (cause->sampled)
    xg_json_bool(json, "sampled", true);
  write_usage(json, "typical", cause->typical);
  write_usage(json, "slow", cause->slow);
  if (cause->kind != XG_NO_EXCESS) {
    xg_json_string(json, "reason", kinds[cause->kind]);
    xg_json_string(json, "spread", spreads[cause->spread]);
    xg_json_unsigned(json, "affected_count", cause->affected_calls);
    write_usage(json, "affected", cause->affected);
  }
  if (!cause->charged_to && cause->slow.blocked > cause->slow.suspended) {
    xg_json_open_array(json, "waits");
    for (size_t i = 0; i < explanation->waits.count; i++)
      if (explanation->waits.rows[i].longest->cause == cause->function ||
          (tail->profile->functions[cause->function].library &&
           cause->function == explanation->function))
        xg_write_wait_row(json, document, tail->waits, &explanation->waits.rows[i]);
    xg_json_close_array(json);
  }
  if (cause->charged_to) {
    xg_json_bool(json, "library", true);
    xg_json_string(json, "module", tail->profile->functions[cause->function].module);
  } else if (explanation->in_library_count) {
    xg_json_open_array(json, "beneath");
    for (size_t i = 0; i < explanation->in_library_count; i++)
      if (explanation->in_libraries[i].charged_to == cause->function)
        write_cause(json, document, explanation, &explanation->in_libraries[i]);
    xg_json_close_array(json);
  }
  xg_json_close_object(json);
}

/* Leaves the call's object open. */
static void open_call(xg_json *json, const xg_profile *profile, const xg_slow_call *call) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "duration", call->ref.duration);
  xg_json_unsigned(json, "process", call->ref.process);
  xg_json_unsigned(json, "thread", call->ref.thread);
  if (xg_thread_name(profile, call->ref.process, call->ref.thread))
    xg_json_string(json, "thread_name",
                   xg_thread_name(profile, call->ref.process, call->ref.thread));
  xg_json_unsigned(json, "start", call->start);
  if (call->has_argument)
    xg_json_unsigned(json, "argument", call->argument);
  if (call->has_label)
    xg_json_string(json, "label", call->label);
  if (call->queued)
    xg_json_unsigned(json, "queued", call->queued);
}

static void write_unfinished(xg_json *json, const xg_profile *profile,
                             const xg_explanation *explanation) {
  xg_json_open_array(json, "unfinished");
  for (size_t i = 0; i < explanation->unfinished_count; i++) {
    open_call(json, profile, &explanation->unfinished[i]);
    xg_json_open_object(json, "last_seen_in");
    write_function(json, profile, explanation->unfinished[i].cause);
    xg_json_close_object(json);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static void write_slow_call(xg_json *json, const xg_tail *tail, const xg_slow_call *call) {
  open_call(json, tail->profile, call);
  xg_json_open_object(json, "cause");
  write_culprit(json, tail, call->cause, call->cause_state);
  xg_json_double(json, "excess", call->cause_excess);
  xg_json_close_object(json);
  xg_json_close_object(json);
}

static void write_branch(xg_json *json, const xg_profile *profile, const xg_branch *branch,
                         bool with_count) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "depth", branch->depth);
  write_function(json, profile, branch->function);
  if (with_count)
    xg_json_unsigned(json, "count", branch->calls);
  xg_json_double(json, "total", branch->total);
  xg_json_double(json, "self", branch->self);
  if (branch->sampled)
    xg_json_bool(json, "sampled", true);
  xg_json_close_object(json);
}

/* Leaves the group's object open. */
static void open_group(xg_json *json, const char *key, xg_call_group group) {
  xg_json_open_object(json, key);
  xg_json_unsigned(json, "count", group.count);
  if (group.count)
    xg_json_double(json, "mean", xg_group_mean(group));
}

static void write_summary(xg_json *json, const xg_profile *profile,
                          const xg_explanation *explanation) {
  const xg_calls *calls = &profile->functions[explanation->function].calls;
  xg_json_open_object(json, "function");
  write_function(json, profile, explanation->function);
  xg_json_unsigned(json, "count", calls->count);
  xg_json_unsigned(json, "open", calls->open);
  xg_json_close_object(json);
  open_group(json, "slow", explanation->slow);
  xg_json_unsigned(json, "from", explanation->bounds.slow_from);
  xg_json_close_object(json);
  open_group(json, "typical", explanation->typical);
  xg_json_unsigned(json, "from", explanation->bounds.typical_from);
  xg_json_unsigned(json, "to", explanation->bounds.typical_to);
  xg_json_close_object(json);
  if (explanation->slow.count)
    xg_json_double(json, "gap", explanation->gap);
  if (explanation->wall_slow_mean > 0) {
    xg_json_open_object(json, "by_wall_clock");
    xg_json_double(json, "slow_mean", explanation->wall_slow_mean);
    xg_json_double(json, "preempted_share", explanation->wall_preempted_share);
    xg_json_close_object(json);
  }
  if (profile->recording.min_duration_ns)
    xg_json_unsigned(json, "min_duration_ns", profile->recording.min_duration_ns);
  if (explanation->unfinished_count)
    write_unfinished(json, profile, explanation);
  const xg_chief_label *chief = &explanation->chief_label;
  if (chief->slow_calls) {
    xg_json_open_object(json, "chief_label");
    xg_json_string(json, "label", chief->label);
    xg_json_unsigned(json, "slow_count", chief->slow_calls);
    xg_json_double(json, "excess_share", chief->excess_share);
    xg_json_double(json, "call_share", chief->call_share);
    xg_json_close_object(json);
  }
  if (explanation->missed_calls) {
    xg_json_open_object(json, "below_cut");
    xg_json_unsigned(json, "count", explanation->missed_calls);
    xg_json_unsigned(json, "from", explanation->bounds.outlier_from);
    xg_json_open_object(json, "cause");
    write_function(json, profile, explanation->missed_cause);
    xg_json_close_object(json);
    xg_json_close_object(json);
  }
}

static void write_lists(xg_json *json, const xg_document *document,
                        const xg_explanation *explanation) {
  const xg_tail *tail = document->tail;
  xg_json_open_array(json, "causes");
  for (size_t i = 0; i < explanation->cause_count; i++)
    write_cause(json, document, explanation, &explanation->causes[i]);
  xg_json_close_array(json);
  xg_json_open_array(json, "slowest");
  for (size_t i = 0; i < explanation->slowest_count; i++)
    write_slow_call(json, tail, &explanation->slowest[i]);
  xg_json_close_array(json);
  xg_json_open_array(json, "call_tree");
  for (size_t i = 0; i < explanation->worst.count; i++)
    write_branch(json, tail->profile, &explanation->worst.branches[i], true);
  xg_json_close_array(json);
  if (!explanation->meanwhile.count)
    return;
  xg_json_open_array(json, "meanwhile");
  for (size_t i = 0; i < explanation->meanwhile.count; i++)
    write_branch(json, tail->profile, &explanation->meanwhile.branches[i], false);
  xg_json_close_array(json);
}

static void write_ranking(xg_json *json, const xg_tail *tail) {
  xg_json_open_array(json, "ranking");
  for (const xg_tail_rank *rank = tail->ranking; rank < tail->ranking + tail->rank_count; rank++) {
    xg_json_open_object(json, NULL);
    write_function(json, tail->profile, rank->function);
    xg_json_double(json, "cost", rank->cost);
    open_group(json, "slow", rank->slow);
    xg_json_close_object(json);
    open_group(json, "typical", rank->typical);
    xg_json_close_object(json);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

xg_error *xg_write_tail_json(const xg_document *document, FILE *out) {
  const xg_tail *tail = document->tail;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", "xgraph-tail");
  xg_json_unsigned(json, "version", 1);
  xg_json_unsigned(json, "ticks_per_second", tail->profile->ticks_per_second);
  if (tail->explanation_count)
    write_summary(json, tail->profile, tail->explanations);
  write_lists(json, document, tail->explanation_count ? tail->explanations : &(xg_explanation){0});
  if (tail->ranking)
    write_ranking(json, tail);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
