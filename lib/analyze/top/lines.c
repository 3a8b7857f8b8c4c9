#include "analyze/top/lines.h"

#include "symbols/names/short_names.h"

static xg_error *add_lines(const xg_profile *profile, const xg_function *function,
                           xg_profile *lines) {
  const char *file = xg_profile_text(lines, xg_function_location(profile, function).file);
  char *base = file ? g_path_get_basename(file) : g_strdup("?"), *name = xg_short_name(function);
  xg_error *error = NULL;
  for (guint i = 0; i < function->lines->len && !error; i++) {
    const xg_line *line = &g_array_index(function->lines, xg_line, i);
    char *title = g_strdup_printf("%s:%u in %s", base, line->line, name);
    uint32_t index;
    error = xg_profile_add_function(lines, (uint32_t)lines->function_count, title, &index);
    g_free(title);
    if (error)
      break;
    xg_function *row = &lines->functions[index];
    row->location = (xg_location){.file = file, .line = line->line};
    row->module = xg_profile_text(lines, function->module);
    row->calls = (xg_calls){
        .self = line->time, .self_samples = line->count, .sampled = true, .self_sampled = true};
  }
  g_free(name);
  g_free(base);
  return error;
}

xg_error *xg_profile_of_lines(const xg_profile *profile, xg_profile **out) {
  xg_profile *lines = *out = xg_profile_create();
  lines->title = xg_profile_text(lines, profile->title);
  lines->format = XG_LINES_FORMAT;
  lines->ticks_per_second = profile->ticks_per_second;
  lines->stats = XG_HAS(XG_STAT_SELF);
  lines->recording.sample_period = profile->recording.sample_period;
  xg_error *error = NULL;
  for (size_t i = 1; i < profile->function_count && !error; i++)
    error = profile->functions[i].lines ? add_lines(profile, &profile->functions[i], lines) : NULL;
  if (!error && lines->function_count == 1)
    return xg_fail("%s: no sample has a source line; record a program that was built with -g",
                   profile->title);
  if (!error)
    error = xg_profile_finish(lines);
  lines->whole =
      MAX(lines->whole, profile->whole); /* so that a share means what it does elsewhere */
  return error;
}
