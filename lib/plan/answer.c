#include "plan/answer.h"

#include "analyze/lookup.h"
#include "analyze/requests/survey.h"
#include "plan/groups.h"
#include "plan/passes.h"
#include "profile/hide.h"
#include "profile/merge.h"

enum { OVERVIEW_TAILS = 8, MERGED_AT_ONCE = 8 };

static void add_percentiles(xg_profile *profile, const xg_stat *stats, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (xg_stat_is_approximate(profile, stats[i]))
      profile->percentiles[profile->percentile_count++] = stats[i].percentile;
}

static xg_error *filter_edges(const xg_filter *filter, const xg_source *source,
                              xg_profile *profile) {
  if (filter->focus || filter->ignore || filter->depth ||
      !(profile->stats & XG_HAS(XG_STAT_SELF)) || !profile->edge_count)
    return xg_fail(
        "a filter such as --focus needs a trace or call stacks, and this %s input has neither",
        source->reader->name);
  bool *hidden = g_new0(bool, profile->function_count);
  for (size_t i = 1; i < profile->function_count; i++)
    hidden[i] = xg_pattern_matches(filter->hide, profile->functions[i].name);
  profile->filtered = true;
  xg_error *error = xg_profile_hide(profile, hidden, NULL);
  g_free(hidden);
  return error;
}

static xg_error *read_group(const xg_dataset *dataset, const xg_input_group *group, unsigned needs,
                            xg_profile *profile) {
  const xg_source *source = group->first;
  const xg_filter *filter = &dataset->options.filter;
  if (filter->threads || filter->timed)
    return xg_fail_without_calls(source, filter->threads ? "--thread" : "--time");
  if (needs & XG_NEEDS_RECURSIVE_ONLY)
    return xg_fail_without_calls(source, "--recursive-calls-only");
  xg_error *error = xg_source_read_profile(source, &dataset->options.read, profile);
  if (!error)
    error = xg_profile_finish(profile);
  if (!error && source->reader->xray_ids)
    error = xg_group_name_functions(group, profile);
  if (!error && xg_filter_is_active(filter))
    error =
        profile->stacks ? xg_filter_stacks(filter, profile) : filter_edges(filter, source, profile);
  return xg_error_wrap(error, "%s", source->input->name);
}

static const char *title_for(xg_profile *profile, const xg_source *first, guint inputs) {
  char *title = inputs > 1 ? g_strdup_printf("%s and %u more", first->input->name, inputs - 1)
                           : g_strdup(first->input->name);
  const char *kept = xg_profile_text(profile, title);
  g_free(title);
  return kept;
}

static xg_error *choose_rows(const xg_dataset *dataset, xg_input_group *group) {
  if (!dataset->options.by_label || group->rows)
    return NULL;
  const xg_replay replay = xg_group_replay(dataset, group);
  return xg_survey_labels(&replay, group->rows = xg_label_rows_create());
}

static void note_rows(const xg_label_rows *rows, xg_profile *profile) {
  if (!rows->all->len)
    xg_note(profile->notes, "--by-label: no call of %s has a label; record with --label",
            profile->title);
  for (size_t i = 1; i < profile->function_count; i++)
    if (g_strcmp0(profile->functions[i].label, XG_OTHER_LABELS) == 0)
      xg_note(profile->notes, "there are over %d values, so the rare ones share the row '%s'",
              XG_MOST_LABEL_ROWS, profile->functions[i].name);
}

/* Makes `*out` even if it fails. */
static xg_error *profile_group(const xg_dataset *dataset, guint index, const xg_question *question,
                               unsigned needs, xg_passes *passes, xg_profile **out) {
  xg_input_group *group = xg_group_at(dataset, index);
  xg_profile *profile = *out = xg_profile_create();
  profile->title = title_for(profile, group->first, group->traces->len);
  profile->runs = MAX(group->traces->len, 1);
  profile->format = group->first->reader->name;
  if (index == 0)
    xg_notes_append(profile->notes, dataset->notes);
  if (!group->first->trace)
    return read_group(dataset, group, needs, profile);
  add_percentiles(profile, question->request.stats, G_N_ELEMENTS(question->request.stats));
  if (needs & (XG_NEEDS_TAIL | XG_NEEDS_OVERVIEW)) {
    xg_stat stats[XG_TAIL_STATISTICS];
    xg_tail_statistics(needs & XG_NEEDS_TAIL ? question->cut : XG_USUAL_CUT, stats);
    add_percentiles(profile, stats, XG_TAIL_STATISTICS);
  }
  xg_error *error = choose_rows(dataset, group);
  passes->replay = xg_group_replay(dataset, group);
  passes->lines = xg_group_lines(group);
  if (!error)
    error = xg_first_pass(passes, needs, 0, profile);
  profile->filtered |= (needs & XG_NEEDS_RECURSIVE_ONLY) != 0;
  if (!error)
    error = xg_group_name_functions(group, profile);
  if (!error && passes->waits.functions)
    error = xg_group_name_functions(group, passes->waits.functions);
  if (!error && group->rows)
    note_rows(group->rows, profile);
  if (dataset->options.inlined && !error && !passes->replay.traces[0]->recording.sampler)
    xg_note(profile->notes, "--inlined needs samples, and %s has none", profile->title);
  return error ? error : xg_settle_waits(passes, profile);
}

/* Leaves one part, which stands for the first `inputs` inputs. */
static xg_error *merge_parts(const xg_dataset *dataset, guint inputs, GPtrArray *parts) {
  xg_profile *merged = NULL;
  xg_error *error = xg_profile_merge((const xg_profile *const *)parts->pdata, parts->len, &merged);
  if (error)
    return error;
  merged->title = title_for(merged, dataset->sources->pdata[0], inputs);
  g_ptr_array_set_size(parts, 0);
  g_ptr_array_add(parts, merged);
  return NULL;
}

static xg_error *merge_groups(const xg_dataset *dataset, const xg_question *question,
                              xg_profile **out) {
  unsigned needs = question->request.needs | XG_NEEDS_HISTOGRAMS;
  if (needs & XG_NEEDS_OVERVIEW)
    needs = (needs & ~(unsigned)XG_NEEDS_OVERVIEW) | XG_NEEDS_STACKS;
  GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
  xg_error *error = NULL;
  for (guint i = 0; i < dataset->groups->len && !error; i++) {
    xg_passes passes = {0};
    xg_profile *part;
    error = profile_group(dataset, i, question, needs, &passes, &part);
    g_ptr_array_add(parts, part);
    xg_passes_clear(&passes);
    bool last = i + 1 == dataset->groups->len;
    if (!error && (last || parts->len == MERGED_AT_ONCE))
      error = merge_parts(dataset, last ? dataset->sources->len : i + 1, parts);
    xg_report_progress(&dataset->options.progress, "merging",
                       error ? 1 : (i + 1.0) / dataset->groups->len);
  }
  if (!error)
    *out = g_ptr_array_steal_index(parts, 0);
  g_ptr_array_unref(parts);
  return error;
}

static xg_error *choose_tails(const xg_question *question, const xg_edges *edges,
                              xg_findings *findings) {
  const bool asked = question->request.needs & XG_NEEDS_TAIL;
  xg_tail *tail = &findings->tail;
  *tail = (xg_tail){.profile = findings->profile,
                    .cut = asked ? question->cut : XG_USUAL_CUT,
                    .all = question->all,
                    .waits = &findings->waits};
  uint32_t function = XG_ROOT;
  const bool ranks_rows = question->function && xg_has_rows(tail->profile, question->function);
  xg_error *error = question->function && !ranks_rows
                        ? xg_lookup_function(tail->profile, question->function, &function)
                        : NULL;
  if (!error)
    error = xg_tail_cut_check(tail->cut, tail->profile);
  if (!error)
    error = function ? xg_tail_choose(tail, function)
                     : xg_tail_rank_functions(tail, edges, ranks_rows ? question->function : NULL);
  for (size_t i = 0; i < MIN(tail->rank_count, asked ? 1 : OVERVIEW_TAILS) && !error; i++)
    error = xg_tail_choose(tail, tail->ranking[i].function);
  return error;
}

xg_error *xg_dataset_answer(xg_dataset *dataset, const xg_question *question,
                            xg_findings *findings) {
  const xg_request *request = &question->request;
  *findings = (xg_findings){0};
  xg_passes passes = {0};
  xg_error *error =
      request->needs & XG_NEEDS_TAIL ? xg_dataset_require_calls(dataset, "tail") : NULL;
  if (!error)
    error = dataset->groups->len == 1
                ? profile_group(dataset, 0, question, request->needs, &passes, &findings->profile)
                : merge_groups(dataset, question, &findings->profile);
  findings->waits = passes.waits;
  passes.waits = (xg_wait_log){0};
  const xg_profile *profile = findings->profile;
  for (size_t i = 0; !error && i < G_N_ELEMENTS(request->stats); i++)
    error = xg_profile_require(profile, request->stats[i]);
  if (!error && question->review)
    error = question->review(question->context, findings->profile);
  if (!error && passes.longest) {
    error = choose_tails(question, passes.edges, findings);
    if (!error)
      error = xg_second_pass(&passes, findings);
    if (!error)
      error = xg_study_queues(&passes, &findings->tail);
    if (!error && findings->tail.explanation_count &&
        (request->needs & (XG_NEEDS_OVERVIEW | XG_NEEDS_TIMELINES)))
      error = xg_third_pass(&passes, &findings->tail, request->needs & XG_NEEDS_OVERVIEW);
  }
  if (!error && (request->needs & XG_NEEDS_OVERVIEW) && profile->stacks) {
    findings->flame =
        xg_call_tree_of_stacks(profile->stacks, profile->stack_count, xg_flame_limits);
    findings->has_flame = true;
  }
  xg_passes_clear(&passes);
  return error;
}

xg_error *xg_dataset_profile(xg_dataset *dataset, const xg_request *request, xg_profile **out) {
  xg_findings findings;
  xg_error *error = xg_dataset_answer(
      dataset, &(xg_question){.request = request ? *request : (xg_request){0}}, &findings);
  if (!error)
    *out = g_steal_pointer(&findings.profile);
  xg_findings_clear(&findings);
  return error;
}
