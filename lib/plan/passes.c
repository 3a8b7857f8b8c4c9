#include "plan/passes.h"

#include "analyze/requests/meanwhile.h"
#include "analyze/requests/queued.h"
#include "analyze/tail/explainer.h"
#include "analyze/tail/timeline.h"
#include "analyze/tail/tree_builder.h"

enum { FLAME_ROOM = 200000 };

const xg_tree_limits xg_flame_limits = {.branches = 15000, .share = 1e-6};
static const xg_tree_limits usual_tree = {.branches = 30, .share = 0.02};
static const xg_tree_limits whole_tree = {.branches = SIZE_MAX};

static void keep_longest(xg_passes *passes, const xg_longest *longest, xg_registry *registry,
                         const xg_profile *profile) {
  passes->longest = g_new0(xg_call_ref, profile->function_count);
  for (size_t i = 1; i < profile->function_count; i++)
    passes->longest[i] =
        xg_longest_call(longest, xg_registry_find(registry, profile->functions[i].id));
}

/* The reducers of the first pass that only our recorder's traces need. */
typedef struct {
  xg_counted_sums counted;
  xg_scales *scales;
  xg_keyed queued;
} recorded_reducers;

/* A trace that was cut may not say yet that it has samples. */
static size_t list_recorded(xg_passes *passes, const xg_recording *recording, unsigned needs,
                            recorded_reducers *own, xg_reducer *reducers) {
  size_t count = 0;
  if (!recording->ours || (needs & XG_NEEDS_RECURSIVE_ONLY))
    return count;
  reducers[count++] = xg_counted_reducer(&own->counted);
  if (recording->sampler || recording->lost) {
    own->scales = xg_scales_create(passes->replay.jobs, recording->clock);
    reducers[count++] = xg_scales_reducer(own->scales);
  }
  if (recording->knows_waits) {
    passes->collector = xg_wait_collector_create(&passes->waits, needs & XG_NEEDS_WAITS);
    reducers[count++] = xg_wait_collector_reducer(passes->collector);
    reducers[count++] = xg_idling_reducer(&passes->idling);
  }
  return count;
}

static xg_error *make_profile(xg_passes *passes, xg_pass *pass, unsigned needs,
                              recorded_reducers *recorded, xg_profile *profile) {
  profile->ticks_per_second = passes->replay.traces[0]->ticks_per_second;
  xg_error *error =
      recorded->counted.placement ? xg_counted_announce(&recorded->counted, passes->edges) : NULL;
  if (!error)
    error = xg_edges_summarize(passes->edges, xg_pass_registry(pass), profile);
  if (error)
    return error;
  xg_queued_apply(&recorded->queued, passes->edges, profile);
  xg_counted_apply(&recorded->counted, recorded->scales, passes->edges, xg_pass_recording(pass),
                   profile);
  if (passes->lines.find)
    xg_counted_find_lines(&recorded->counted, recorded->scales, passes->edges, passes->lines,
                          profile);
  if ((error = xg_profile_finish(profile)))
    return error;
  if (passes->lines.find && (needs & XG_NEEDS_HISTOGRAMS))
    xg_find_call_lines(xg_pass_recording(pass), passes->lines, profile);
  xg_pass_describe(pass, profile);
  profile->recording.sample_scale = 1;
  if (recorded->scales)
    xg_scales_describe(recorded->scales, &profile->recording);
  return passes->collector ? xg_wait_collector_end(passes->collector, xg_pass_registry(pass),
                                                   passes->replay.traces, profile)
                           : NULL;
}

xg_error *xg_first_pass(xg_passes *passes, unsigned needs, size_t sample_memory,
                        xg_profile *profile) {
  const unsigned jobs = passes->replay.jobs;
  const bool all_stacks = needs & (XG_NEEDS_STACKS | XG_NEEDS_THREAD_STACKS);
  xg_pass *pass;
  xg_error *error = xg_pass_create(&passes->replay, NULL, &pass);
  const xg_recording *recording = xg_pass_recording(pass);
  xg_reducer reducers[8];
  recorded_reducers recorded = {0};
  size_t count = list_recorded(passes, recording, needs, &recorded, reducers);
  if (xg_pass_has_spans(pass) && !(needs & XG_NEEDS_RECURSIVE_ONLY))
    reducers[count++] = xg_queued_reducer(&recorded.queued);
  passes->edges =
      xg_edges_create(jobs, (xg_edges_options){needs & XG_NEEDS_HISTOGRAMS,
                                               needs & XG_NEEDS_RECURSIVE_ONLY, sample_memory});
  reducers[count++] = xg_edges_reducer(passes->edges);
  if (all_stacks || (needs & XG_NEEDS_OVERVIEW)) {
    passes->stacks = xg_stacks_create(jobs, (xg_stacks_options){needs & XG_NEEDS_THREAD_STACKS,
                                                                all_stacks ? 0 : FLAME_ROOM, 0,
                                                                recording->clock});
    reducers[count++] = xg_stacks_reducer(passes->stacks, recording->ours);
  }
  xg_longest *longest =
      needs & (XG_NEEDS_TAIL | XG_NEEDS_OVERVIEW) ? xg_longest_create(jobs) : NULL;
  if (longest)
    reducers[count++] = xg_longest_reducer(longest);

  if (!error)
    error = xg_pass_run(pass, reducers, count);
  if (!error) {
    error = make_profile(passes, pass, needs, &recorded, profile);
    if (!error && all_stacks)
      error = xg_stacks_finish(passes->stacks, passes->edges, profile->recording.sample_scale,
                               &profile->stacks, &profile->stack_count);
    error = xg_error_wrap(error, "%s", passes->replay.traces[0]->name);
  }
  if (!error && longest)
    keep_longest(passes, longest, xg_pass_registry(pass), profile);
  if (all_stacks)
    g_clear_pointer(&passes->stacks, xg_stacks_free);
  xg_counted_sums_clear(&recorded.counted);
  xg_keyed_clear(&recorded.queued);
  xg_scales_free(recorded.scales);
  xg_longest_free(longest);
  xg_pass_free(pass);
  return error;
}

xg_error *xg_settle_waits(xg_passes *passes, xg_profile *profile) {
  xg_error *error = xg_idling_settle(&passes->idling, passes->edges, &passes->waits, profile);
  if (!error && profile->stacks)
    xg_idling_apply_to_stacks(&passes->idling, profile->stacks, profile->stack_count);
  if (!error && passes->collector)
    error = xg_wait_collector_finish(passes->collector, passes->lines, &passes->idling, profile);
  return error;
}

static xg_error *make_flame(xg_passes *passes, xg_findings *findings) {
  xg_stack *stacks = NULL;
  size_t count = 0;
  xg_error *error = xg_stacks_finish(passes->stacks, passes->edges,
                                     findings->profile->recording.sample_scale, &stacks, &count);
  if (!error)
    xg_idling_apply_to_stacks(&passes->idling, stacks, count);
  findings->flame = xg_call_tree_of_stacks(stacks, count, xg_flame_limits);
  findings->has_flame = true;
  g_free(stacks);
  g_clear_pointer(&passes->stacks, xg_stacks_free);
  return error;
}

static xg_error *explain(xg_passes *passes, xg_tail *tail, GArray *reducers) {
  xg_explainer *explainer;
  xg_error *error = xg_explainer_create(tail, passes->replay.jobs, &explainer);
  xg_reducer reducer = xg_explainer_reducer(explainer);
  g_array_append_val(reducers, reducer);
  GPtrArray *trees = xg_tree_builders_create();
  for (size_t i = 0; i < tail->explanation_count; i++) {
    uint32_t function = tail->explanations[i].function;
    g_ptr_array_add(trees, xg_tree_builder_create(passes->longest[function], function,
                                                  tail->profile, passes->replay.jobs));
  }
  reducer = xg_tree_builders_reducer(trees);
  g_array_append_val(reducers, reducer);
  if (!error)
    error = xg_replay_again(&passes->replay, tail->profile, (const void *)reducers->data,
                            reducers->len);
  if (!error)
    error = xg_explainer_finish(explainer);
  for (size_t i = 0; i < tail->explanation_count && !error; i++)
    if (tail->explanations[i].slow.count)
      error = xg_tree_builder_result(trees->pdata[i], tail->all ? whole_tree : usual_tree,
                                     &tail->explanations[i].worst);
  g_ptr_array_unref(trees);
  xg_explainer_free(explainer);
  return error;
}

xg_error *xg_second_pass(xg_passes *passes, xg_findings *findings) {
  xg_error *error = NULL;
  if (passes->stacks && !xg_stacks_gave_up(passes->stacks))
    error = make_flame(passes, findings);
  g_clear_pointer(&passes->edges, xg_edges_free);
  GArray *reducers = g_array_new(FALSE, FALSE, sizeof(xg_reducer));
  if (passes->stacks) {
    xg_stacks_free(passes->stacks);
    passes->stacks =
        xg_stacks_create(passes->replay.jobs,
                         (xg_stacks_options){false, FLAME_ROOM, findings->profile->function_count,
                                             findings->profile->recording.clock});
    xg_reducer reducer = xg_stacks_reducer(passes->stacks, true);
    g_array_append_val(reducers, reducer);
  }
  if (!error && (reducers->len || findings->tail.explanation_count))
    error = explain(passes, &findings->tail, reducers);
  if (!error && passes->stacks)
    error = make_flame(passes, findings);
  g_array_unref(reducers);
  return error;
}

xg_error *xg_study_queues(xg_passes *passes, xg_tail *tail) {
  xg_reducer *reducers = g_new(xg_reducer, tail->explanation_count);
  size_t count = 0;
  for (size_t i = 0; i < tail->explanation_count; i++)
    if (tail->explanations[i].queues)
      reducers[count++] =
          xg_queue_study_reducer(xg_queue_study_create(&tail->explanations[i], tail->profile));
  xg_error *error = count ? xg_replay_again(&passes->replay, tail->profile, reducers, count) : NULL;
  for (size_t i = 0; i < count; i++)
    xg_queue_study_finish(reducers[i].state, tail->all ? whole_tree : usual_tree);
  g_free(reducers);
  return error;
}

xg_error *xg_third_pass(xg_passes *passes, xg_tail *tail, bool with_trees) {
  xg_timelines *timelines = xg_timelines_create(tail, passes->replay.jobs);
  GPtrArray *trees = xg_tree_builders_create(), *calls = g_ptr_array_new();
  for (size_t i = 0; with_trees && i < tail->explanation_count; i++) {
    xg_explanation *explanation = &tail->explanations[i];
    for (size_t j = 1; j < explanation->slowest_count; j++) {
      g_ptr_array_add(calls, &explanation->slowest[j]);
      g_ptr_array_add(trees,
                      xg_tree_builder_create(explanation->slowest[j].ref, explanation->function,
                                             tail->profile, passes->replay.jobs));
    }
  }
  const xg_reducer reducers[] = {xg_timelines_reducer(timelines), xg_tree_builders_reducer(trees)};
  xg_error *error = xg_replay_again(&passes->replay, tail->profile, reducers, trees->len ? 2 : 1);
  xg_timelines_finish(timelines);
  for (guint i = 0; i < trees->len && !error; i++)
    error = xg_tree_builder_result(trees->pdata[i], usual_tree,
                                   &((xg_slow_call *)calls->pdata[i])->timeline->tree);
  g_ptr_array_unref(calls);
  g_ptr_array_unref(trees);
  return error;
}

void xg_passes_clear(xg_passes *passes) {
  xg_edges_free(passes->edges);
  xg_stacks_free(passes->stacks);
  xg_idling_clear(&passes->idling);
  xg_wait_collector_free(passes->collector);
  xg_wait_log_clear(&passes->waits);
  g_free(passes->longest);
  *passes = (xg_passes){0};
}
