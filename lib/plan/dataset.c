#include "plan/dataset.h"

#include "plan/sources.h"
#include "profile/merge.h"
#include "replay/replay.h"
#include "replay/stack_sieve.h"
#include "support/parallel.h"

#include <string.h>

/* Inputs that give one profile: the traces of one build, or a single file of another kind. */
typedef struct {
  const xg_source *first;
  GPtrArray *traces; /* empty for another kind */
} input_group;

struct xg_dataset {
  xg_load_options options;
  GPtrArray *sources;
  GArray *groups;
  xg_notes *notes;
};

static input_group *group_at(const xg_dataset *dataset, guint index) {
  return &g_array_index(dataset->groups, input_group, index);
}

static bool same_build(const xg_source *a, const xg_source *b) {
  if (!a->trace || !b->trace || a->trace->ticks_per_second != b->trace->ticks_per_second)
    return false;
  bool own_names = !a->symbols && (a->trace->names || b->trace->names);
  return !own_names && a->symbols == b->symbols;
}

static xg_error *mute_inherited(const input_group *group) {
  xg_trace *const *traces = (xg_trace *const *)group->traces->pdata;
  for (guint i = 0; i + 1 < group->traces->len; i++)
    if (traces[i]->methods->mute_inherited)
      return traces[i]->methods->mute_inherited(traces + i, group->traces->len - i);
  return NULL;
}

static void add_to_groups(xg_dataset *dataset, const xg_source *source) {
  guint index = source->trace ? 0 : dataset->groups->len;
  while (index < dataset->groups->len && !same_build(group_at(dataset, index)->first, source))
    index++;
  if (index == dataset->groups->len)
    g_array_append_vals(dataset->groups, &(input_group){source, g_ptr_array_new()}, 1);
  if (source->trace)
    g_ptr_array_add(group_at(dataset, index)->traces, source->trace);
}

static xg_dataset *create_dataset(const xg_load_options *options) {
  xg_dataset *dataset = g_new(xg_dataset, 1);
  *dataset = (xg_dataset){*options, xg_sources_create(),
                          g_array_new(FALSE, FALSE, sizeof(input_group)), xg_notes_create()};
  if (!options->jobs)
    dataset->options.jobs = xg_default_jobs();
  return dataset;
}

/* `error` is what came of adding the sources. */
static xg_error *finish_opening(xg_dataset *dataset, xg_error *error, xg_dataset **out) {
  dataset->options.read.one_of_many = dataset->sources->len > 1;
  if (!error)
    error = xg_sources_find_names(dataset->sources, dataset->options.maps, dataset->notes);
  for (guint i = 0; !error && i < dataset->sources->len; i++)
    add_to_groups(dataset, dataset->sources->pdata[i]);
  for (guint i = 0; !error && i < dataset->groups->len; i++)
    error = mute_inherited(group_at(dataset, i));
  if (error)
    xg_dataset_close(dataset);
  else
    *out = dataset;
  return error;
}

xg_error *xg_dataset_open(const char *const *paths, size_t count, const xg_load_options *options,
                          xg_dataset **out) {
  xg_dataset *dataset = create_dataset(options);
  xg_error *error = count ? NULL : xg_fail_usage("no input was given");
  for (size_t i = 0; i < count && !error; i++)
    error = xg_sources_add_path(dataset->sources, paths[i], options);
  return finish_opening(dataset, error, out);
}

xg_error *xg_dataset_open_input(xg_input *input, const xg_load_options *options, xg_dataset **out) {
  xg_dataset *dataset = create_dataset(options);
  return finish_opening(dataset, xg_sources_add_input(dataset->sources, input, options), out);
}

void xg_dataset_close(xg_dataset *dataset) {
  if (!dataset)
    return;
  for (guint i = 0; i < dataset->groups->len; i++)
    g_ptr_array_unref(group_at(dataset, i)->traces);
  g_array_unref(dataset->groups);
  g_ptr_array_unref(dataset->sources);
  g_ptr_array_unref(dataset->notes);
  g_free(dataset);
}

static const char *name_in_group(void *context, uint32_t id) {
  const xg_source *source = ((const input_group *)context)->first;
  if (source->symbols)
    return xg_symbols_name(source->symbols, id);
  GHashTable *names = source->trace ? source->trace->names : NULL;
  return names ? g_hash_table_lookup(names, GUINT_TO_POINTER(id)) : NULL;
}

static xg_replay replay_of(const xg_dataset *dataset, input_group *group) {
  const xg_load_options *options = &dataset->options;
  /* A reader adds to its names while it reads, so nothing may look them up beside it. */
  unsigned jobs = group->first->trace->names ? 1 : options->jobs;
  return (xg_replay){(xg_trace *const *)group->traces->pdata,
                     group->traces->len,
                     jobs,
                     &options->filter,
                     {name_in_group, group},
                     options->progress};
}

static xg_error *name_functions(input_group *group, xg_profile *profile) {
  const xg_source *source = group->first;
  if (source->symbols || !source->trace || !source->trace->names) {
    bool fdr = source->trace && source->trace->mode == XG_FDR_MODE;
    return xg_symbols_apply(source->symbols, fdr ? 28 : 32, profile);
  }
  for (size_t i = 1; i < profile->function_count; i++) {
    xg_function *function = &profile->functions[i];
    const char *name = name_in_group(group, function->id);
    function->name = name ? xg_profile_text(profile, name) : function->name;
    function->unnamed = !name;
  }
  return NULL;
}

static void add_percentile(xg_profile *profile, xg_stat stat) {
  if (xg_stat_is_approximate(profile, stat))
    profile->percentiles[profile->percentile_count++] = stat.percentile;
}

static xg_error *replay_group(const xg_dataset *dataset, input_group *group,
                              const xg_request *request, xg_profile *profile) {
  for (size_t i = 0; i < G_N_ELEMENTS(request->stats); i++)
    add_percentile(profile, request->stats[i]);
  xg_replay_goal goal = {
      .histograms = (request->needs & XG_NEEDS_HISTOGRAMS) || dataset->groups->len > 1,
      .stacks = request->needs & (XG_NEEDS_STACKS | XG_NEEDS_THREAD_STACKS),
      .stacks_by_thread = request->needs & XG_NEEDS_THREAD_STACKS,
      .recursive_only = request->needs & XG_NEEDS_RECURSIVE_ONLY,
  };
  xg_replay replay = replay_of(dataset, group);
  xg_error *error = xg_replay_profile(&replay, &goal, profile);
  return error ? error : name_functions(group, profile);
}

static xg_error *fail_without_calls(const xg_source *source, const char *what) {
  return xg_fail("%s: %s needs a trace, and %s input does not have the single calls",
                 source->input->name, what, source->reader->name);
}

static xg_error *read_group(const xg_dataset *dataset, input_group *group,
                            const xg_request *request, xg_profile *profile) {
  const xg_source *source = group->first;
  const xg_filter *filter = &dataset->options.filter;
  if (filter->threads || filter->timed)
    return fail_without_calls(source, filter->threads ? "--thread" : "--time");
  if (request->needs & XG_NEEDS_RECURSIVE_ONLY)
    return fail_without_calls(source, "--recursive-calls-only");
  xg_error *error = source->reader->read_profile(source->input, &dataset->options.read, profile);
  if (!error)
    error = xg_profile_finish(profile);
  if (!error && source->reader->xray_ids)
    error = name_functions(group, profile);
  if (!error && xg_filter_is_active(filter))
    error = profile->stacks ? xg_sieve_stacks(filter, profile)
                            : xg_fail("a filter such as --focus needs a trace or call stacks, and "
                                      "this %s input has neither",
                                      source->reader->name);
  return xg_error_wrap(error, "%s", source->input->name);
}

static const char *title_for(xg_profile *profile, const xg_source *first, guint inputs) {
  char *title = inputs > 1 ? g_strdup_printf("%s and %u more", first->input->name, inputs - 1)
                           : g_strdup(first->input->name);
  const char *kept = xg_profile_text(profile, title);
  g_free(title);
  return kept;
}

static xg_error *profile_groups(const xg_dataset *dataset, const xg_request *request,
                                GPtrArray *parts) {
  xg_error *error = NULL;
  for (guint i = 0; i < dataset->groups->len && !error; i++) {
    input_group *group = group_at(dataset, i);
    xg_profile *part = xg_profile_create();
    g_ptr_array_add(parts, part);
    part->title = title_for(part, group->first, group->traces->len);
    part->runs = MAX(group->traces->len, 1);
    part->format = group->first->reader->name;
    if (i == 0)
      xg_notes_append(part->notes, dataset->notes);
    error = group->first->trace ? replay_group(dataset, group, request, part)
                                : read_group(dataset, group, request, part);
  }
  return error;
}

xg_error *xg_dataset_profile(xg_dataset *dataset, const xg_request *request, xg_profile **out) {
  static const xg_request usual = {0};
  request = request ? request : &usual;
  GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
  xg_profile *profile = NULL;
  xg_error *error = profile_groups(dataset, request, parts);
  if (!error && parts->len == 1) {
    profile = g_ptr_array_steal_index(parts, 0);
  } else if (!error) {
    error = xg_profile_merge((const xg_profile *const *)parts->pdata, parts->len, &profile);
    if (!error)
      profile->title = title_for(profile, dataset->sources->pdata[0], dataset->sources->len);
  }
  g_ptr_array_unref(parts);
  for (size_t i = 0; !error && i < G_N_ELEMENTS(request->stats); i++)
    error = xg_profile_require(profile, request->stats[i]);
  if (error)
    xg_profile_free(profile);
  else
    *out = profile;
  return error;
}

bool xg_dataset_has_calls(const xg_dataset *dataset) {
  return dataset->groups->len == 1 && group_at(dataset, 0)->first->trace;
}

xg_error *xg_dataset_require_calls(const xg_dataset *dataset, const char *what) {
  for (guint i = 0; i < dataset->groups->len; i++)
    if (!group_at(dataset, i)->first->trace)
      return fail_without_calls(group_at(dataset, i)->first, what);
  if (dataset->groups->len == 1)
    return NULL;
  return xg_fail("%s needs traces of one build and one tick rate, and %s differs from %s", what,
                 group_at(dataset, 1)->first->input->name,
                 group_at(dataset, 0)->first->input->name);
}

xg_error *xg_dataset_observe(xg_dataset *dataset, const xg_profile *profile,
                             const xg_observer *observer) {
  xg_replay replay = replay_of(dataset, group_at(dataset, 0));
  return xg_replay_observe(&replay, profile, observer);
}

const xg_trace *xg_dataset_trace(const xg_dataset *dataset) {
  return group_at(dataset, 0)->first->trace;
}

xg_error *xg_dataset_visit_events(xg_dataset *dataset, xg_piece_visitor *visit, void *context) {
  xg_replay replay = replay_of(dataset, group_at(dataset, 0));
  return xg_replay_events(&replay, visit, context);
}

const char *xg_dataset_function_name(xg_dataset *dataset, uint32_t id) {
  return name_in_group(group_at(dataset, 0), id);
}

xg_symbols *xg_dataset_symbols(const xg_dataset *dataset) {
  return group_at(dataset, 0)->first->symbols;
}

const xg_notes *xg_dataset_notes(const xg_dataset *dataset) {
  return dataset->notes;
}
