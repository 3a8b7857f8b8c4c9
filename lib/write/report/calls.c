/* The views of the report that need more than the profile: the flame graph and the tails. */
#include "write/report/report.h"

#include "analyze/tail/timeline.h"
#include "profile/threads.h"
#include "view/look.h"
#include "view/tail/requests.h"
#include "view/tail/words.h"

enum { MOST_BRANCHES = 15000 };

static void take_string(xg_json *json, const char *key, char *text) {
  xg_json_string(json, key, text);
  g_free(text);
}

static void write_tree(xg_report *report, const char *key, const xg_call_tree *tree) {
  xg_json *json = report->json;
  size_t count = MIN(tree->count, MOST_BRANCHES);
  xg_json_open_object(json, key);
  xg_json_open_array(json, "branches");
  for (const xg_branch *branch = tree->branches; count--; branch++) {
    xg_json_open_array(json, NULL);
    xg_report_refer(report, NULL, branch->function);
    xg_json_unsigned(json, NULL, branch->depth);
    xg_json_unsigned(json, NULL, branch->calls);
    xg_report_value(report, NULL, branch->total);
    xg_report_value(report, NULL, branch->self);
    if (branch->self_sampled) {
      xg_json_string(json, NULL,
                     xg_stack_time_human(report->profile, branch->sampled, branch->total).text);
      xg_json_string(json, NULL, xg_stack_time_human(report->profile, true, branch->self).text);
    }
    xg_json_close_array(json);
  }
  xg_json_close_array(json);
  xg_json_unsigned(json, "leftOut", tree->left_out + tree->count - MIN(tree->count, MOST_BRANCHES));
  xg_json_close_object(json);
}

static void write_lane(xg_report *report, const xg_lane *lane) {
  xg_json *json = report->json;
  xg_json_open_object(json, NULL);
  xg_json_string(json, "thread",
                 xg_thread_human(report->profile, lane->process, lane->thread).text);
  xg_json_bool(json, "heldUp", lane->held_up);
  xg_json_open_array(json, "intervals");
  for (guint i = 0; i < lane->intervals->len; i++) {
    const xg_interval *interval = &g_array_index(lane->intervals, xg_interval, i);
    xg_json_open_array(json, NULL);
    if (interval->calls)
      xg_report_refer(report, NULL, interval->function);
    else
      xg_json_string(json, NULL, xg_wait_name(interval->function));
    xg_json_unsigned(json, NULL, interval->row);
    xg_json_unsigned(json, NULL, interval->calls);
    xg_report_value(report, NULL, (double)interval->from);
    xg_report_value(report, NULL, (double)interval->to);
    if (interval->began_earlier || interval->goes_on) {
      xg_json_bool(json, NULL, interval->began_earlier);
      xg_json_bool(json, NULL, interval->goes_on);
    }
    xg_json_close_array(json);
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
}

static void write_timeline(xg_report *report, const xg_timeline *timeline) {
  xg_json *json = report->json;
  xg_json_open_object(json, "timeline");
  xg_report_value(report, "length", (double)timeline->length);
  xg_json_unsigned(json, "threadsLeftOut", timeline->threads_left_out);
  xg_json_open_array(json, "lanes");
  for (guint i = 0; i < timeline->lanes->len; i++)
    write_lane(report, &g_array_index(timeline->lanes, xg_lane, i));
  xg_json_close_array(json);
  xg_json_open_array(json, "wakes");
  for (guint i = 0; i < timeline->wakes->len; i++) {
    const xg_wake *wake = &g_array_index(timeline->wakes, xg_wake, i);
    xg_json_open_array(json, NULL);
    xg_json_unsigned(json, NULL, wake->from_lane);
    xg_json_unsigned(json, NULL, wake->to_lane);
    xg_report_value(report, NULL, (double)wake->released);
    xg_report_value(report, NULL, (double)wake->woke);
    xg_json_close_array(json);
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
}

static void write_groups(xg_report *report, const xg_tail *tail,
                         const xg_explanation *explanation) {
  xg_json *json = report->json;
  xg_json_open_object(json, "slow");
  take_string(json, "text", xg_tail_slow_calls(tail, explanation));
  xg_report_value(report, "mean", xg_group_mean(explanation->slow));
  xg_report_value(report, "from", (double)explanation->bounds.slow_from);
  xg_json_unsigned(json, "count", explanation->slow.count);
  xg_json_close_object(json);
  xg_json_open_object(json, "typical");
  take_string(json, "text", xg_tail_typical_calls(tail, explanation));
  xg_report_value(report, "mean", xg_group_mean(explanation->typical));
  xg_report_value(report, "from", (double)explanation->bounds.typical_from);
  xg_report_value(report, "to", (double)explanation->bounds.typical_to);
  if (explanation->typical_call.timeline)
    write_timeline(report, explanation->typical_call.timeline);
  xg_json_close_object(json);
}

static void write_cause(xg_report *report, const xg_tail *tail, const xg_explanation *explanation,
                        const xg_cause *cause) {
  xg_json *json = report->json;
  xg_json_open_object(json, NULL);
  xg_report_cite(report, "fn", cause->function);
  xg_report_value(report, "excess", cause->excess);
  if (cause->sampled)
    xg_json_string(json, "excessText", xg_cause_excess(tail, explanation, cause).text);
  if (cause->charged_to)
    xg_json_bool(json, "beneath", true);
  if (cause->kind == XG_ONLY_IN_SLOW)
    xg_json_bool(json, "onlyInSlow", true);
  take_string(json, "reason", xg_tail_reason(tail, explanation, cause));
  xg_json_string(json, "state", xg_tail_state(tail, cause->state));
  take_string(json, "spread", xg_tail_spread(explanation, cause));
  xg_json_close_object(json);
}

static void write_causes(xg_report *report, const xg_tail *tail,
                         const xg_explanation *explanation) {
  xg_json *json = report->json;
  double rest;
  size_t shown = xg_tail_shown_causes(tail, explanation, &rest);
  xg_json_open_array(json, "causes");
  for (const xg_cause *cause = explanation->causes; cause < explanation->causes + shown; cause++) {
    write_cause(report, tail, explanation, cause);
    for (const xg_cause *part = NULL; (part = xg_next_in_library(tail, explanation, cause, part));)
      write_cause(report, tail, explanation, part);
  }
  xg_json_close_array(json);
  xg_json_unsigned(json, "otherCauses", explanation->cause_count - shown);
  xg_report_value(report, "otherExcess", rest);
  xg_json_open_array(json, "waits");
  for (size_t i = 0; i < xg_tail_shown_waits(tail, explanation); i++)
    xg_report_write_wait(report, tail->waits, &explanation->waits.rows[i]);
  xg_json_close_array(json);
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
    xg_report_value(report, "duration", (double)call->ref.duration);
    xg_json_string(json, "thread",
                   xg_thread_human(report->profile, call->ref.process, call->ref.thread).text);
    xg_report_value(report, "start", (double)call->start);
    if (call->has_label)
      xg_report_take_text(report, "label", g_strdup(call->label), XG_REPORT_TEXT_WIDTH);
    if (call->queued)
      xg_report_value(report, "queued", (double)call->queued);
    xg_report_refer(report, "cause", call->cause);
    xg_report_value(report, "excess", call->cause_excess);
    if (call->timeline) {
      write_timeline(report, call->timeline);
      write_tree(report, "tree", i ? &call->timeline->tree : &explanation->worst);
    }
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static void write_requests(xg_report *report, const xg_tail *tail,
                           const xg_explanation *explanation) {
  xg_report_take_text(report, "chiefLabel", xg_tail_chief_label(explanation), SIZE_MAX);
  if (!explanation->meanwhile.count)
    return;
  xg_json_open_object(report->json, "meanwhile");
  xg_report_value(report, "queued", explanation->slow_queued);
  xg_report_take_text(report, "sentence", xg_tail_meanwhile(tail, explanation), SIZE_MAX);
  write_tree(report, "tree", &explanation->meanwhile);
  xg_json_close_object(report->json);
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
    xg_report_cite(report, "fn", explanation->function);
    if (tail->ranking)
      xg_report_value(report, "cost", tail->ranking[i].cost);
    take_string(report->json, "preemption", xg_tail_preemption(tail, explanation));
    xg_json_string(report->json, "fewSamples", xg_tail_few_samples(tail, explanation));
    write_groups(report, tail, explanation);
    write_causes(report, tail, explanation);
    write_requests(report, tail, explanation);
    write_slowest(report, explanation);
    xg_json_close_object(report->json);
  }
  xg_json_close_array(report->json);
}

void xg_report_write_calls(xg_report *report) {
  const xg_findings *findings = report->document->findings;
  if (findings->flame.count)
    write_tree(report, "flame", &findings->flame);
  else
    report->why_no_flame =
        g_strdup(findings->has_flame ? "There are no calls to draw."
                                     : "A flame graph needs call stacks, which this input does not "
                                       "keep. A report made from a trace has one.");
  if (findings->tail.profile)
    write_tails(report, &findings->tail);
  else
    report->why_no_tails = g_strdup("Explaining a tail takes every single call, which this input "
                                    "does not keep. A report made from traces of one build has "
                                    "this view.");
}
