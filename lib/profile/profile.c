#include "profile/profile.h"

#include "profile/saved.h"
#include "support/containers/array.h"
#include "support/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

xg_profile *xg_profile_create(void) {
  xg_profile *profile = g_new(xg_profile, 1);
  *profile = (xg_profile){
      .title = "",
      .format = "",
      .percentiles = {XG_P50, XG_P90, XG_P99},
      .percentile_count = XG_USUAL_PERCENTILES,
      .functions = g_new0(xg_function, 1),
      .function_count = 1,
      .runs = 1,
      .function_capacity = 1,
      .extra_columns = g_ptr_array_new(),
      .notes = xg_notes_create(),
      .strings = g_string_chunk_new(4096),
  };
  profile->functions[XG_ROOT].name = "(root)";
  return profile;
}

void xg_profile_free(xg_profile *profile) {
  if (!profile)
    return;
  for (size_t i = 0; i < profile->function_count; i++) {
    g_free(profile->functions[i].calls.histogram);
    g_free(profile->functions[i].self_histogram);
    g_free(profile->functions[i].extras);
    g_clear_pointer(&profile->functions[i].lines, g_array_unref);
  }
  for (size_t i = 0; i < profile->edge_count; i++) {
    g_free(profile->edges[i].calls.histogram);
    g_clear_pointer(&profile->edges[i].sites, g_array_unref);
    g_clear_pointer(&profile->edges[i].lines, g_array_unref);
  }
  if (profile->locator.release)
    profile->locator.release(profile->locator.context);
  g_free(profile->functions);
  g_free(profile->edges);
  g_free(profile->stacks);
  g_clear_pointer(&profile->holds, g_array_unref);
  g_clear_pointer(&profile->thread_names, g_hash_table_unref);
  g_ptr_array_unref(profile->extra_columns);
  g_ptr_array_unref(profile->notes);
  g_string_chunk_free(profile->strings);
  xg_recording_clear(&profile->recording);
  g_free(profile);
}

const char *xg_profile_text(xg_profile *profile, const char *text) {
  return text ? g_string_chunk_insert(profile->strings, text) : NULL;
}

xg_error *xg_profile_add_function(xg_profile *profile, uint32_t id, const char *name,
                                  uint32_t *index) {
  if (profile->function_count > XG_MAX_FUNCTIONS)
    return xg_fail("more than %d functions, which is the limit", XG_MAX_FUNCTIONS);
  if (name && strlen(name) > XG_MAX_NAME_BYTES)
    return xg_fail("a name is longer than %d bytes, which is the limit", XG_MAX_NAME_BYTES);
  if (!XG_RESERVE(profile->functions, profile->function_capacity, profile->function_count + 1))
    return xg_fail_memory();
  char number[16];
  if (!name)
    g_snprintf(number, sizeof number, "#%" PRIu32, id);
  *index = (uint32_t)profile->function_count++;
  profile->functions[*index] = (xg_function){
      .id = id, .name = xg_profile_text(profile, name ? name : number), .unnamed = !name};
  return NULL;
}

xg_error *xg_fail_too_many_edges(void) {
  return xg_fail("more than %d edges, which is the limit", XG_MAX_EDGES);
}

xg_error *xg_profile_make_edges(xg_profile *profile, size_t count) {
  if (count > XG_MAX_EDGES)
    return xg_fail_too_many_edges();
  profile->edges = xg_new_large(count, sizeof(xg_edge));
  if (!profile->edges)
    return xg_fail_memory();
  profile->edge_count = profile->edge_capacity = count;
  return NULL;
}

xg_error *xg_profile_add_edge(xg_profile *profile, uint32_t caller, uint32_t callee,
                              xg_edge **edge) {
  if (profile->edge_count == XG_MAX_EDGES)
    return xg_fail_too_many_edges();
  if (!XG_RESERVE(profile->edges, profile->edge_capacity, profile->edge_count + 1))
    return xg_fail_memory();
  *edge = &profile->edges[profile->edge_count++];
  **edge = (xg_edge){.caller = caller, .callee = callee};
  return NULL;
}

xg_error *xg_profile_find_or_add_edge(xg_profile *profile, xg_index *known, uint32_t caller,
                                      uint32_t callee, xg_edge **edge) {
  uint64_t key = xg_pair(caller, callee);
  uint32_t number = xg_index_find(known, key);
  if (number) {
    *edge = &profile->edges[number - 1];
    return NULL;
  }
  xg_error *error = xg_profile_add_edge(profile, caller, callee, edge);
  return error || xg_index_add(known, key, (uint32_t)profile->edge_count) ? error
                                                                          : xg_fail_memory();
}

static int compare_ids(const void *left, const void *right) {
  return XG_COMPARE(((const xg_function *)left)->id, ((const xg_function *)right)->id);
}

static int compare_edges(const void *left, const void *right) {
  const xg_edge *a = left, *b = right;
  return a->caller != b->caller ? XG_COMPARE(a->caller, b->caller)
                                : XG_COMPARE(a->callee, b->callee);
}

static bool is_sorted(const void *items, size_t count, size_t size, GCompareFunc compare) {
  for (const char *at = items; count > 1; count--, at += size)
    if (compare(at, at + size) > 0)
      return false;
  return true;
}

static uint32_t index_of_id(const xg_profile *profile, uint32_t id) {
  return (uint32_t)(xg_profile_find_id(profile, id) - profile->functions);
}

static void sort_functions(xg_profile *profile) {
  uint32_t *moved = g_new(uint32_t, profile->function_count);
  for (size_t i = 0; i < profile->function_count; i++)
    moved[i] = profile->functions[i].id;
  qsort(profile->functions, profile->function_count, sizeof(xg_function), compare_ids);
  for (size_t i = 0; i < profile->function_count; i++)
    moved[i] = index_of_id(profile, moved[i]);
  for (size_t i = 0; i < profile->edge_count; i++) {
    profile->edges[i].caller = moved[profile->edges[i].caller];
    profile->edges[i].callee = moved[profile->edges[i].callee];
  }
  for (size_t i = 0; i < profile->stack_count; i++)
    profile->stacks[i].function = moved[profile->stacks[i].function];
  g_free(moved);
}

xg_error *xg_profile_finish(xg_profile *profile) {
  if (!is_sorted(profile->functions, profile->function_count, sizeof(xg_function), compare_ids))
    sort_functions(profile);
  if (!is_sorted(profile->edges, profile->edge_count, sizeof(xg_edge), compare_edges))
    qsort(profile->edges, profile->edge_count, sizeof(xg_edge), compare_edges);
  profile->call_count = profile->whole = 0;
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_calls *calls = &profile->functions[i].calls;
    if (!g_uint64_checked_add(&profile->call_count, profile->call_count, calls->count) ||
        !g_uint64_checked_add(&profile->whole, profile->whole, calls->self))
      return xg_fail_overflow();
  }
  return NULL;
}

const xg_function *xg_profile_find_id(const xg_profile *profile, uint32_t id) {
  xg_function key = {.id = id};
  return bsearch(&key, profile->functions, profile->function_count, sizeof key, compare_ids);
}

const xg_edge *xg_profile_find_edge(const xg_profile *profile, uint32_t caller, uint32_t callee) {
  xg_edge key = {.caller = caller, .callee = callee};
  if (!profile->edge_count)
    return NULL;
  return bsearch(&key, profile->edges, profile->edge_count, sizeof key, compare_edges);
}

xg_location xg_function_location(const xg_profile *profile, const xg_function *function) {
  if (function->location.file || !profile->locator.locate || function->id == XG_ROOT)
    return function->location;
  return profile->locator.locate(profile->locator.context, xg_id_in_map(function));
}

static int compare_lines(const void *a, const void *b) {
  return XG_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void xg_add_sites(GArray **sites, const uint32_t *lines, guint count) {
  if (!count)
    return;
  if (!*sites)
    *sites = g_array_new(FALSE, FALSE, sizeof *lines);
  g_array_sort(g_array_append_vals(*sites, lines, count), compare_lines);
  uint32_t *const all = (uint32_t *)(*sites)->data;
  guint kept = 1;
  for (guint i = 1; i < (*sites)->len; i++)
    if (all[i] != all[kept - 1])
      all[kept++] = all[i];
  g_array_set_size(*sites, kept);
}

void xg_add_line(GArray **lines, xg_line line) {
  if (!*lines)
    *lines = g_array_new(FALSE, FALSE, sizeof line);
  guint low = 0;
  for (guint high = (*lines)->len; low < high;) {
    const guint middle = low + (high - low) / 2;
    if (g_array_index(*lines, xg_line, middle).line < line.line)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == (*lines)->len || g_array_index(*lines, xg_line, low).line != line.line)
    g_array_insert_vals(*lines, low, &(xg_line){.line = line.line}, 1);
  g_array_index(*lines, xg_line, low).count += line.count;
  g_array_index(*lines, xg_line, low).time += line.time;
}

bool xg_lines_add_up(const xg_edge *edge) {
  uint64_t count = 0;
  for (guint i = 0; edge->lines && i < edge->lines->len; i++) {
    if (!g_array_index(edge->lines, xg_line, i).count)
      return false;
    count += g_array_index(edge->lines, xg_line, i).count;
  }
  return count && count == edge->calls.count;
}

xg_location xg_keep_location(GStringChunk *strings, xg_location location) {
  location.file = location.file ? g_string_chunk_insert_const(strings, location.file) : NULL;
  location.md5 = location.md5 ? g_string_chunk_insert_const(strings, location.md5) : NULL;
  return location;
}

void xg_calls_forget_durations(xg_calls *calls) {
  calls->untimed = true;
  calls->min = calls->max = 0;
  memset(calls->percentiles, 0, sizeof calls->percentiles);
  g_clear_pointer(&calls->histogram, g_free);
}

void xg_calls_join_sampling(xg_calls *sum, const xg_calls *more) {
  sum->counted += more->counted;
  sum->samples += more->samples;
  sum->self_samples += more->self_samples;
  sum->sampled |= more->sampled;
  sum->self_sampled |= more->self_sampled;
  sum->untimed |= more->untimed;
  sum->uncounted |= more->uncounted;
}

GArray *xg_edge_sites(const xg_profile *profile, const xg_edge *edge) {
  if (edge->sites || !profile->locator.call_lines || edge->caller == XG_ROOT)
    return edge->sites ? g_array_ref(edge->sites) : NULL;
  GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t)), *sites = NULL;
  profile->locator.call_lines(profile->locator.context,
                              xg_id_in_map(&profile->functions[edge->caller]),
                              xg_id_in_map(&profile->functions[edge->callee]), found);
  xg_add_sites(&sites, (const uint32_t *)found->data, found->len);
  g_array_unref(found);
  return sites;
}

void xg_anomalies_add(xg_anomalies *anomalies, const xg_anomalies *more) {
  xg_anomalies added = *more;
  for (size_t i = 0; i < G_N_ELEMENTS(xg_anomaly_fields); i++)
    *xg_anomaly_field(anomalies, i) += *xg_anomaly_field(&added, i);
}

bool xg_has_suspensions(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].suspended)
      return true;
  return false;
}

uint64_t xg_idle_time(const xg_profile *profile) {
  uint64_t idle = 0;
  for (size_t i = 1; i < profile->function_count; i++)
    idle += profile->functions[i].calls.idle;
  return idle;
}

bool xg_has_library_functions(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].library)
      return true;
  return false;
}

bool xg_is_julia_profile(const xg_profile *profile) {
  return profile->extra_columns->len &&
         g_str_equal(profile->extra_columns->pdata[0], XG_FIRST_JULIA_COLUMN);
}

bool xg_is_library_file(const char *path) {
  static const char *const starts[] = {
      "/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/lib64/", "/rustc/", "/rust/deps/"};
  static const char *const parts[] = {"/include/c++/", "/lib/gcc/",         "/lib/clang/",
                                      "/sysroot/usr/", "/.cargo/registry/", "/lib/rustlib/"};
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
    if (g_str_has_prefix(path, starts[i]) || strstr(path, parts[i]))
      return true;
  return false;
}
