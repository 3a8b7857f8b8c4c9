#include "plan/groups.h"

#include "support/parallel.h"

/* A rate that was measured comes out a little differently each time. */
static bool same_rate(uint64_t a, uint64_t b) {
  return MAX(a, b) - MIN(a, b) <= MIN(a, b) / 2000;
}

static void correct_rate(xg_dataset *dataset, xg_trace *trace) {
  if (!trace || !trace->true_ticks_per_second || dataset->options.raw)
    return;
  xg_note(dataset->notes,
          "%s: it states %s ticks a second, but its wall-clock records show %s, so that is used",
          trace->name, xg_human_count((double)trace->ticks_per_second).text,
          xg_human_count((double)trace->true_ticks_per_second).text);
  trace->ticks_per_second = trace->true_ticks_per_second;
}

static bool same_build(const xg_source *a, const xg_source *b) {
  if (!a->trace || !b->trace || !same_rate(a->trace->ticks_per_second, b->trace->ticks_per_second))
    return false;
  bool own_names = !a->symbols && (a->trace->names || b->trace->names);
  return !own_names && a->symbols == b->symbols;
}

static xg_error *mute_inherited(const xg_input_group *group) {
  xg_trace *const *traces = (xg_trace *const *)group->traces->pdata;
  for (guint i = 0; i + 1 < group->traces->len; i++)
    if (traces[i]->methods->mute_inherited)
      return traces[i]->methods->mute_inherited(traces + i, group->traces->len - i);
  return NULL;
}

static void add_to_groups(xg_dataset *dataset, const xg_source *source) {
  correct_rate(dataset, source->trace);
  guint index = source->trace ? 0 : dataset->groups->len;
  while (index < dataset->groups->len && !same_build(xg_group_at(dataset, index)->first, source))
    index++;
  if (index == dataset->groups->len)
    g_array_append_vals(dataset->groups, &(xg_input_group){source, g_ptr_array_new(), NULL}, 1);
  if (source->trace)
    g_ptr_array_add(xg_group_at(dataset, index)->traces, source->trace);
}

static xg_dataset *create_dataset(const xg_load_options *options) {
  xg_dataset *dataset = g_new(xg_dataset, 1);
  *dataset = (xg_dataset){*options, xg_sources_create(),
                          g_array_new(FALSE, FALSE, sizeof(xg_input_group)), xg_notes_create()};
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
    error = mute_inherited(xg_group_at(dataset, i));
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
    error = xg_sources_add_path(dataset->sources, paths[i], &dataset->options);
  return finish_opening(dataset, error, out);
}

xg_error *xg_dataset_open_input(xg_input *input, const xg_load_options *options, xg_dataset **out) {
  xg_dataset *dataset = create_dataset(options);
  xg_error *error = xg_sources_add_input(dataset->sources, input, &dataset->options);
  return finish_opening(dataset, error, out);
}

void xg_dataset_close(xg_dataset *dataset) {
  if (!dataset)
    return;
  for (guint i = 0; i < dataset->groups->len; i++) {
    g_ptr_array_unref(xg_group_at(dataset, i)->traces);
    xg_label_rows_free(xg_group_at(dataset, i)->rows);
  }
  g_array_unref(dataset->groups);
  g_ptr_array_unref(dataset->sources);
  g_ptr_array_unref(dataset->notes);
  g_free(dataset);
}

xg_error *xg_fail_without_calls(const xg_source *source, const char *what) {
  return xg_fail("%s: %s needs a trace, and %s input does not have the single calls",
                 source->input->name, what, source->reader->name);
}

bool xg_dataset_has_calls(const xg_dataset *dataset) {
  return dataset->groups->len == 1 && xg_group_at(dataset, 0)->first->trace;
}

xg_error *xg_dataset_require_calls(const xg_dataset *dataset, const char *what) {
  for (guint i = 0; i < dataset->groups->len; i++)
    if (!xg_group_at(dataset, i)->first->trace)
      return xg_fail_without_calls(xg_group_at(dataset, i)->first, what);
  if (dataset->groups->len == 1)
    return NULL;
  return xg_fail("%s needs traces of one build and one tick rate, and %s differs from %s", what,
                 xg_group_at(dataset, 1)->first->input->name,
                 xg_group_at(dataset, 0)->first->input->name);
}

xg_error *xg_dataset_visit_events(xg_dataset *dataset, xg_piece_visitor *visit, void *context) {
  xg_replay replay = xg_group_replay(dataset, xg_group_at(dataset, 0));
  return xg_replay_events(&replay, visit, context);
}

const xg_notes *xg_dataset_notes(const xg_dataset *dataset) {
  return dataset->notes;
}
