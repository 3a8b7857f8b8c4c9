#include "plan/groups.h"

static const char *span_name(const xg_input_group *group, uint32_t id) {
  const char *name = NULL;
  for (guint i = 0; xg_is_span_id(id) && i < group->traces->len && !name; i++) {
    GHashTable *spans = ((const xg_trace *)group->traces->pdata[i])->recording.spans;
    name = spans ? g_hash_table_lookup(spans, GUINT_TO_POINTER(id)) : NULL;
  }
  return name;
}

const char *xg_group_function_name(const xg_input_group *group, uint32_t id) {
  const xg_source *source = group->first;
  if (span_name(group, id))
    return span_name(group, id);
  if (source->symbols)
    return xg_symbols_name(source->symbols, id);
  GHashTable *names = source->trace ? source->trace->names : NULL;
  return names ? g_hash_table_lookup(names, GUINT_TO_POINTER(id)) : NULL;
}

static const char *name_in_group(void *group, uint32_t id) {
  return xg_group_function_name(group, id);
}

static const xg_index *find_jumps(const xg_input_group *group) {
  bool all_ours = true;
  for (guint i = 0; i < group->traces->len; i++)
    all_ours &= ((const xg_trace *)group->traces->pdata[i])->recording.ours;
  return all_ours || !group->first->symbols ? NULL : xg_symbols_jumps(group->first->symbols);
}

static const xg_source_frame *find_frames(void *symbols, uint32_t id, int32_t offset,
                                          size_t *count) {
  return xg_symbols_frames(symbols, id, offset, count);
}

xg_line_finder xg_group_lines(const xg_input_group *group) {
  return (xg_line_finder){group->first->symbols ? find_frames : NULL, group->first->symbols,
                          group->rows};
}

static size_t find_inlined(void *symbols, uint32_t id, int32_t offset, uint32_t *ids) {
  size_t count = 0;
  const xg_source_frame *frames = xg_symbols_frames(symbols, id, offset, &count);
  for (size_t i = 1; i < count; i++)
    ids[i - 1] = frames[i].id;
  return MAX(count, 1) - 1;
}

xg_replay xg_group_replay(const xg_dataset *dataset, xg_input_group *group) {
  const xg_load_options *options = &dataset->options;
  return (xg_replay){
      .traces = (xg_trace *const *)group->traces->pdata,
      .trace_count = group->traces->len,
      /* One worker only, since such a reader adds to its names while filters look them up. */
      .jobs = group->first->trace->names ? 1 : options->jobs,
      .filter = &options->filter,
      .namer = {name_in_group, group},
      .progress = options->progress,
      .raw = options->raw,
      .jumps = options->raw ? NULL : find_jumps(group),
      .inliner = {options->inlined && group->first->symbols ? find_inlined : NULL,
                  group->first->symbols},
      .rows = group->rows,
      .clock = options->clock};
}

static xg_error *name_origins(const xg_input_group *group, xg_profile *profile) {
  const xg_source *source = group->first;
  if (source->symbols || !source->trace || !source->trace->names) {
    bool fdr = source->trace && source->trace->mode == XG_FDR_MODE;
    return xg_symbols_apply(source->symbols, fdr ? 28 : 32, profile);
  }
  for (size_t i = 1; i < profile->function_count; i++) {
    xg_function *function = &profile->functions[i];
    const char *name = xg_group_function_name(group, xg_id_in_map(function));
    function->name = name ? xg_profile_text(profile, name) : function->name;
    function->unnamed = !name;
  }
  return NULL;
}

static void set_name(xg_profile *profile, xg_function *function, char *name) {
  function->name = xg_profile_text(profile, name);
  g_free(name);
}

xg_error *xg_group_name_functions(const xg_input_group *group, xg_profile *profile) {
  xg_function *const end = profile->functions + profile->function_count;
  for (xg_function *function = profile->functions + 1; function < end; function++) {
    const xg_label_row *row = xg_row_with_id(group->rows, function->id);
    if (row) {
      function->origin = row->origin;
      function->label = xg_profile_text(profile, row->label);
      set_name(profile, function, g_strdup_printf("#%u", row->origin));
    }
    const char *span = span_name(group, xg_id_in_map(function));
    function->name = span ? xg_profile_text(profile, span) : function->name;
    function->unnamed &= !span;
    function->span |= span != NULL;
  }
  xg_error *error = name_origins(group, profile);
  for (xg_function *function = profile->functions + 1; function < end; function++)
    if (function->origin)
      set_name(profile, function, xg_row_name(function->name, function->label));
  return error;
}
