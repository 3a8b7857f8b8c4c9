/* A table whose rows are functions, matched across builds. */
#include "analyze/table/table.h"

#include "analyze/table/run_labels.h"
#include "profile/merge.h"
#include "support/containers/array.h"
#include "symbols/names/short_names.h"

#include <math.h>
#include <string.h>

/* A function, as the first run that has it knows it. */
typedef struct {
  const xg_profile *profile;
  const xg_function *function;
  xg_table_row *row;
  double largest;
} entry;

typedef struct {
  xg_table *table;
  entry *entries; /* by their number in the matching, less 1; then largest first */
  size_t count;
  GHashTable *by_name; /* from a full or short name to an array of rows */
} builder;

static const char *unit_of(const xg_profile *profile, xg_stat stat) {
  if (stat.kind == XG_STAT_COUNT)
    return "calls";
  return profile->unit ? profile->unit : profile->ticks_per_second ? "seconds" : "ticks";
}

/* Names made distinct by the source file or, failing that, by a number. */
static char **full_names(const builder *build, const xg_profile *stand_in) {
  char **names = g_new0(char *, build->count + 1);
  for (size_t i = 0; i < build->count; i++) {
    const xg_function *function = &stand_in->functions[i + 1];
    const char *file = function->location.file, *slash = file ? strrchr(file, '/') : NULL;
    names[i] = file ? g_strdup_printf("%s (%s)", function->name, slash ? slash + 1 : file)
                    : g_strdup(function->name);
  }
  xg_number_repeats(names);
  return names;
}

/* The matching numbers functions in order of name, so namesakes are neighbours. */
static bool has_namesake(const builder *build, size_t i) {
  const char *name = build->entries[i].function->name;
  return (i > 0 && strcmp(name, build->entries[i - 1].function->name) == 0) ||
         (i + 1 < build->count && strcmp(name, build->entries[i + 1].function->name) == 0);
}

/* Short names are chosen within a profile, so this fills one with the functions of all runs. */
static xg_error *gather(const builder *build, xg_profile *stand_in, uint32_t *indexes) {
  for (size_t i = 0; i < build->count; i++) {
    const entry *from = &build->entries[i];
    g_assert(from->function); /* the matching leaves no number unused */
    xg_error *error =
        xg_profile_add_function(stand_in, (uint32_t)i + 1, from->function->name, &indexes[i]);
    if (error)
      return error;
    xg_function *copy = &stand_in->functions[indexes[i]];
    copy->symbol = xg_profile_text(stand_in, from->function->symbol);
    copy->module = xg_profile_text(stand_in, from->function->module);
    if (has_namesake(build, i)) {
      copy->location = xg_function_location(from->profile, from->function);
      copy->location.file = xg_profile_text(stand_in, copy->location.file);
    }
  }
  return NULL;
}

static xg_error *add_rows(builder *build) {
  xg_profile *stand_in = xg_profile_create();
  uint32_t *indexes = g_new(uint32_t, build->count);
  xg_error *error = gather(build, stand_in, indexes);
  char **names = error ? NULL : full_names(build, stand_in);
  char **labels = error ? NULL : xg_short_names(stand_in, indexes, build->count);
  for (size_t i = 0; !error && i < build->count; i++)
    error = xg_table_add_row(build->table, names[i], labels[i], &build->entries[i].row);
  g_strfreev(labels);
  g_strfreev(names);
  g_free(indexes);
  xg_profile_free(stand_in);
  return error;
}

static void fill_run(builder *build, size_t run, const xg_profile *profile,
                     const uint32_t *numbers) {
  xg_stat stat = build->table->stat;
  build->table->approximate |= xg_stat_is_approximate(profile, stat);
  for (size_t i = 1; i < profile->function_count; i++) {
    entry *to = &build->entries[numbers[i] - 1];
    double value;
    if (!xg_calls_value(profile, &profile->functions[i].calls, stat, &value))
      continue;
    to->row->values[run] = stat.kind == XG_STAT_COUNT ? value : xg_profile_seconds(profile, value);
    to->largest = MAX(to->largest, to->row->values[run]);
  }
}

static int compare_entries(const void *left, const void *right) {
  const entry *a = left, *b = right;
  int order = XG_COMPARE(b->largest, a->largest);
  return order ? order : strcmp(a->row->name, b->row->name);
}

static xg_error *rank_functions(builder *build, const xg_profile *const *profiles, size_t count) {
  xg_matching matching = xg_match_functions(profiles, count, XG_MATCH_ACROSS_BUILDS);
  build->count = matching.count - 1;
  build->entries = g_new0(entry, matching.count);
  for (size_t run = count; run-- > 0;)
    for (size_t i = 1; i < profiles[run]->function_count; i++)
      build->entries[matching.numbers[run][i] - 1] =
          (entry){profiles[run], &profiles[run]->functions[i], .largest = -1};
  xg_error *error = add_rows(build);
  for (size_t run = 0; !error && run < count; run++)
    fill_run(build, run, profiles[run], matching.numbers[run]);
  if (!error)
    qsort(build->entries, build->count, sizeof *build->entries, compare_entries);
  xg_matching_clear(&matching);
  return error;
}

static void index_row(builder *build, const char *name, xg_table_row *row) {
  GPtrArray *rows = g_hash_table_lookup(build->by_name, name);
  if (!rows)
    g_hash_table_insert(build->by_name, g_strdup(name), rows = g_ptr_array_new());
  g_ptr_array_add(rows, row);
}

static void index_names(builder *build) {
  build->by_name =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  for (const entry *at = build->entries; at < build->entries + build->count; at++) {
    char *short_name = xg_short_name(at->function);
    const char *names[] = {at->function->name, at->row->name, at->row->label, short_name};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
      index_row(build, names[i], at->row);
    g_free(short_name);
  }
}

static xg_error *find_functions(void *context, const xg_group_member *member, GPtrArray *rows) {
  const builder *build = context;
  GPtrArray *named = g_hash_table_lookup(build->by_name, member->name);
  if (named)
    g_ptr_array_extend(rows, named, NULL, NULL);
  for (size_t i = 0; member->pattern && i < build->count; i++)
    if (xg_pattern_matches(member->pattern, build->entries[i].function->name))
      g_ptr_array_add(rows, build->entries[i].row);
  return NULL;
}

static xg_error *add_groups(builder *build, const xg_group_plans *plans) {
  if (plans) {
    index_names(build);
    xg_error *error = xg_table_follow_plans(build->table, plans, find_functions, build);
    g_hash_table_unref(build->by_name);
    return error;
  }
  GPtrArray *rows = g_ptr_array_new();
  for (size_t i = 0; i < build->count; i++)
    g_ptr_array_add(rows, build->entries[i].row);
  build->table->ranked = true;
  return xg_table_add_group(build->table, xg_stat_name(build->table->stat).text, rows);
}

static bool has_unnamed(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].unnamed)
      return true;
  return false;
}

xg_error *xg_table_of_functions(const xg_table_input *inputs, size_t count,
                                const xg_group_plans *plans, xg_stat stat, xg_table **out) {
  const xg_profile **profiles = g_new(const xg_profile *, count);
  char **labels = g_new0(char *, count + 1);
  size_t nameless = 0;
  for (size_t i = 0; i < count; i++) {
    profiles[i] = inputs[i].profile;
    nameless += has_unnamed(profiles[i]);
    labels[i] = g_strdup(inputs[i].label);
  }
  builder build = {.table = xg_table_create("function", labels)};
  build.table->stat = stat;
  build.table->unit = g_string_chunk_insert(build.table->texts, unit_of(inputs->profile, stat));
  if (nameless > 1)
    xg_note(build.table->notes,
            "functions without names are matched by id, which is right only for "
            "runs of one build; give one -m for each input");

  xg_common_ground ground;
  xg_error *error = xg_find_common_ground(profiles, count, &ground);
  if (!error)
    error = rank_functions(&build, profiles, count);
  if (!error)
    error = add_groups(&build, plans);
  g_free(build.entries);
  g_free(profiles);
  if (error)
    xg_table_free(build.table);
  else
    *out = build.table;
  return error;
}
