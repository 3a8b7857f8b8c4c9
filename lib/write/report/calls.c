/* The views of the report that go back to the input: the flame graph and the tails. */
#include "write/report/report.h"

#include "view/tail/words.h"

#include <inttypes.h>

enum { EXPLAINED_TAILS = 8 };

static const xg_tree_limits flame_limits = {.branches = 15000, .share = 1e-6};

static void take_string(xg_json *json, const char *key, char *text) {
  xg_json_string(json, key, text);
  g_free(text);
}

static void write_tree(xg_report *report, const char *key, const xg_call_tree *tree) {
  xg_json *json = report->json;
  size_t count = MIN(tree->count, flame_limits.branches);
  xg_json_open_object(json, key);
  xg_json_open_array(json, "branches");
  for (const xg_branch *branch = tree->branches; count--; branch++) {
    xg_json_open_array(json, NULL);
    xg_report_refer(report, NULL, branch->function);
    xg_json_unsigned(json, NULL, branch->depth);
    xg_json_unsigned(json, NULL, branch->calls);
    xg_report_value(report, NULL, branch->total);
    xg_report_value(report, NULL, branch->self);
    xg_json_close_array(json);
  }
  xg_json_close_array(json);
  xg_json_unsigned(json, "leftOut",
                   tree->left_out + tree->count - MIN(tree->count, flame_limits.branches));
  xg_json_close_object(json);
}

/* Stacks that are too many to keep cost only this view. */
static xg_call_tree read_stacks(xg_report *report) {
  xg_profile *stacked = NULL;
  xg_error *error = xg_dataset_profile(report->document->dataset,
                                       &(xg_request){.needs = XG_NEEDS_STACKS}, &stacked);
  xg_call_tree tree = {0};
  if (error)
    report->why_no_flame = g_strdup(xg_error_message(error));
  else if (stacked->stacks)
    tree = xg_call_tree_of_stacks(stacked->stacks, stacked->stack_count, flame_limits);
  else
    report->why_no_flame = g_strdup("A flame graph needs call stacks, which this input does not "
                                    "keep. A report made from a trace has one.");
  xg_error_free(error);
  xg_profile_free(stacked);
  return tree;
}

static xg_error *write_flame(xg_report *report) {
  xg_dataset *dataset = report->document->dataset;
  xg_call_tree tree = {0};
  xg_error *error = NULL;
  if (xg_dataset_has_calls(dataset))
    error = xg_call_tree_of_traces(dataset, report->profile, flame_limits, &tree);
  else
    tree = read_stacks(report);
  if (tree.count)
    write_tree(report, "flame", &tree);
  else if (!report->why_no_flame)
    report->why_no_flame = g_strdup("There are no calls to draw.");
  g_free(tree.branches);
  return error;
}

static void write_groups(const xg_report *report, const xg_tail *tail,
                         const xg_explanation *explanation) {
  xg_json *json = report->json;
  xg_json_open_object(json, "slow");
  take_string(json, "text", xg_tail_slow_calls(tail, explanation));
  xg_report_value(report, "mean", xg_group_mean(explanation->slow));
  xg_report_value(report, "from", (double)explanation->bounds.slow_from);
  xg_json_close_object(json);
  xg_json_open_object(json, "typical");
  take_string(json, "text", xg_tail_typical_calls(tail, explanation));
  xg_report_value(report, "mean", xg_group_mean(explanation->typical));
  xg_report_value(report, "from", (double)explanation->bounds.typical_from);
  xg_report_value(report, "to", (double)explanation->bounds.typical_to);
  xg_json_close_object(json);
}

static void write_causes(xg_report *report, const xg_tail *tail,
                         const xg_explanation *explanation) {
  xg_json *json = report->json;
  double rest;
  size_t shown = xg_tail_shown_causes(tail, explanation, &rest);
  xg_json_open_array(json, "causes");
  for (const xg_cause *cause = explanation->causes; cause < explanation->causes + shown; cause++) {
    xg_json_open_object(json, NULL);
    xg_report_refer(report, "fn", cause->function);
    xg_report_value(report, "excess", cause->excess);
    take_string(json, "reason", xg_tail_reason(tail, explanation, cause));
    take_string(json, "spread", xg_tail_spread(explanation, cause));
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
  xg_json_unsigned(json, "otherCauses", explanation->cause_count - shown);
  xg_report_value(report, "otherExcess", rest);
  if (explanation->missed_calls)
    take_string(json, "missed",
                xg_tail_missed_calls(tail, explanation, report->names[explanation->missed_cause]));
}

static void write_slowest(xg_report *report, const xg_explanation *explanation) {
  xg_json *json = report->json;
  xg_json_open_array(json, "slowest");
  for (size_t i = 0; i < explanation->slowest_count; i++) {
    const xg_slow_call *call = &explanation->slowest[i];
    xg_json_open_object(json, NULL);
    xg_report_value(report, "duration", (double)call->duration);
    xg_json_unsigned(json, "thread", call->thread);
    xg_report_value(report, "start", (double)call->start);
    if (call->has_argument) /* as text, since JavaScript's numbers have only 53 bits */
      take_string(json, "argument", g_strdup_printf("%" PRIu64, call->argument));
    xg_report_refer(report, "cause", call->cause);
    xg_report_value(report, "excess", call->cause_excess);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static void write_tails(xg_report *report, const xg_tail *tail) {
  if (!tail->explanation_count || !tail->explanations->slow.count) {
    report->why_no_tails = tail->explanation_count ? xg_tail_slow_calls(tail, tail->explanations)
                                                   : g_strdup("No function has slow calls.");
    return;
  }
  xg_json_open_array(report->json, "tails");
  for (size_t i = 0; i < tail->explanation_count; i++) {
    const xg_explanation *explanation = &tail->explanations[i];
    xg_json_open_object(report->json, NULL);
    xg_report_refer(report, "fn", explanation->function);
    if (tail->ranking)
      xg_report_value(report, "cost", tail->ranking[i].cost);
    write_groups(report, tail, explanation);
    write_causes(report, tail, explanation);
    write_slowest(report, explanation);
    write_tree(report, "worst", &explanation->worst);
    xg_json_close_object(report->json);
  }
  xg_json_close_array(report->json);
}

/* The report's own profile lacks the quartiles. One more has its functions in the same order. */
static xg_error *write_worst_tails(xg_report *report) {
  xg_dataset *dataset = report->document->dataset;
  xg_request request = xg_tail_request(XG_USUAL_CUT);
  xg_profile *profile = NULL;
  xg_error *error = xg_dataset_profile(dataset, &request, &profile);
  xg_tail tail = {.profile = profile, .cut = XG_USUAL_CUT};
  if (!error && profile->function_count != report->profile->function_count)
    error = xg_fail("%s: it changed while it was being read", profile->title);
  if (!error)
    error = xg_tail_explain_worst(dataset, EXPLAINED_TAILS, &tail);
  if (!error)
    write_tails(report, &tail);
  xg_tail_clear(&tail);
  xg_profile_free(profile);
  return error;
}

xg_error *xg_report_write_calls(xg_report *report) {
  if (!report->document->dataset) {
    report->why_no_flame = g_strdup("This report was made from a profile alone. The xgraph command "
                                    "makes one with this view from a trace.");
    report->why_no_tails = g_strdup(report->why_no_flame);
    return NULL;
  }
  xg_error *error = write_flame(report);
  if (error)
    return error;
  if (report->document->tail)
    write_tails(report, report->document->tail);
  else if (xg_dataset_has_calls(report->document->dataset))
    error = write_worst_tails(report);
  else
    report->why_no_tails = g_strdup("Explaining a tail takes every single call, which this input "
                                    "does not keep. A report made from traces of one build has "
                                    "this view.");
  return error;
}
