#include "profile/merge.h"

#include "profile/saved.h"
#include "profile/stacks.h"
#include "profile/threads.h"

#include <string.h>

typedef struct {
  xg_profile *merged;
  uint32_t *index_of_number; /* into merged->functions; 0 until a part has the function */
  xg_index edges;
  xg_stack_tree stacks;
  bool alone; /* there is one part, so its percentiles stand */
  bool overflowed;

  const xg_profile *part; /* the one being added */
  const uint32_t *numbers;
} merger;

static const char *measure_of(const xg_profile *profile) {
  return profile->unit               ? profile->unit
         : profile->ticks_per_second ? "time"
                                     : "ticks of unknown length";
}

xg_error *xg_find_common_ground(const xg_profile *const *parts, size_t count,
                                xg_common_ground *ground) {
  *ground = (xg_common_ground){parts[0]->ticks_per_second, XG_HAS_ALL_STATS};
  for (size_t i = 0; i < count; i++) {
    if (strcmp(measure_of(parts[0]), measure_of(parts[i])) != 0)
      return xg_fail("%s measures %s and %s measures %s; use inputs that measure the same thing",
                     parts[0]->title, measure_of(parts[0]), parts[i]->title, measure_of(parts[i]));
    const xg_recording *first = &parts[0]->recording, *own = &parts[i]->recording;
    if (first->ours && own->ours && first->clock != own->clock)
      return xg_fail("%s goes by --clock %s and %s by --clock %s; use one clock for all",
                     parts[0]->title, xg_clock_names[first->clock], parts[i]->title,
                     xg_clock_names[own->clock]);
    if (parts[i]->ticks_per_second != parts[0]->ticks_per_second)
      ground->ticks_per_second = parts[0]->unit ? 0 : XG_NANOSECONDS;
    ground->stats &= parts[i]->stats;
    if (!(ground->stats & ~XG_HAS(XG_STAT_NONE)))
      return xg_fail("%s has no statistic in common with the inputs before it", parts[i]->title);
  }
  return NULL;
}

static void add(merger *state, uint64_t *sum, uint64_t value) {
  state->overflowed |= !g_uint64_checked_add(sum, *sum, value);
}

/* The part's ticks as the merged profile's. */
static uint64_t convert(merger *state, uint64_t ticks) {
  uint64_t from = state->part->ticks_per_second, to = state->merged->ticks_per_second;
  if (from == to || !from || !to)
    return ticks;
  long double converted = (long double)ticks * to / from + 0.5L;
  state->overflowed |= converted >= 0x1p64L;
  return converted < 0x1p64L ? (uint64_t)converted : 0;
}

static void add_histogram(merger *state, xg_histogram **sum, const xg_histogram *histogram) {
  if (!histogram)
    return;
  xg_histogram *converted = xg_histogram_create(histogram->size);
  for (size_t i = 0; i < histogram->size; i++) {
    uint64_t middle = convert(state, xg_bucket_middle(histogram->bins[i].bucket));
    converted->bins[i] = (xg_bin){histogram->bins[i].count, xg_bucket_of(middle)};
  }
  xg_histogram *both = xg_histogram_merge(*sum, converted);
  g_free(converted);
  g_free(*sum);
  *sum = both;
}

static void add_calls(merger *state, xg_calls *sum, const xg_calls *calls) {
  if (xg_timed_count(calls)) {
    uint64_t min = convert(state, calls->min), max = convert(state, calls->max);
    sum->min = xg_timed_count(sum) ? MIN(sum->min, min) : min;
    sum->max = MAX(sum->max, max);
    for (size_t i = 0; state->alone && i < state->part->percentile_count; i++)
      sum->percentiles[i] = convert(state, calls->percentiles[i]);
  }
  add(state, &sum->count, calls->count);
  add(state, &sum->open, calls->open);
  add(state, &sum->sum, convert(state, calls->sum));
  add(state, &sum->self, convert(state, calls->self));
  add(state, &sum->total, convert(state, calls->total));
  if (state->merged->stats & XG_HAS(XG_STAT_PERCENTILE))
    add_histogram(state, &sum->histogram, calls->histogram);
  add(state, &sum->queued, convert(state, calls->queued));
  add(state, &sum->idle, convert(state, calls->idle));
  add(state, &sum->idle_total, convert(state, calls->idle_total));
  xg_calls_join_sampling(sum, calls);
  if (sum->untimed)
    xg_calls_forget_durations(sum);
}

/* If the parts describe a function differently, the text that sorts first wins, whatever their
 * order. */
static bool comes_first(const char *text, const char *other) {
  return text && (!other || strcmp(text, other) < 0);
}

static void keep_least(xg_profile *merged, const char **kept, const char *text) {
  if (comes_first(text, *kept))
    *kept = xg_profile_text(merged, text);
}

static void describe(merger *state, xg_function *sum, const xg_function *function) {
  sum->unnamed |= function->unnamed;
  keep_least(state->merged, &sum->name, function->name);
  sum->span |= function->span;
  keep_least(state->merged, &sum->label, function->label);
  keep_least(state->merged, &sum->symbol, function->symbol);
  keep_least(state->merged, &sum->module, function->module);
  xg_location location = xg_function_location(state->part, function);
  if (comes_first(location.file, sum->location.file) ||
      (g_strcmp0(location.file, sum->location.file) == 0 && location.line > sum->location.line))
    sum->location = xg_keep_location(state->merged->strings, location);
}

static void add_lines(merger *state, GArray **sum, const GArray *lines) {
  for (guint i = 0; lines && i < lines->len; i++) {
    xg_line line = g_array_index(lines, xg_line, i);
    line.time = convert(state, line.time);
    xg_add_line(sum, line);
  }
}

static xg_error *add_function(merger *state, size_t at) {
  xg_profile *merged = state->merged;
  const xg_function *function = &state->part->functions[at];
  uint32_t number = state->numbers[at], *index = &state->index_of_number[number];
  xg_error *error = *index ? NULL : xg_profile_add_function(merged, number, function->name, index);
  if (error)
    return error;
  xg_function *sum = &merged->functions[*index];
  describe(state, sum, function);
  add_calls(state, &sum->calls, &function->calls);
  add(state, &sum->blocked, convert(state, function->blocked));
  add(state, &sum->suspended, convert(state, function->suspended));
  add(state, &sum->preempted, convert(state, function->preempted));
  sum->guessed |= function->guessed;
  sum->lumped |= function->lumped;
  sum->library |= function->library;
  sum->self_med = state->alone ? convert(state, function->self_med) : 0;
  if (merged->has_self_med)
    add_histogram(state, &sum->self_histogram, function->self_histogram);
  if (sum->calls.untimed)
    g_clear_pointer(&sum->self_histogram, g_free);
  sum->holds_counted |= function->holds_counted;
  add_lines(state, &sum->lines, function->lines);
  if (!sum->extras)
    sum->extras = g_new0(uint64_t, merged->extra_columns->len);
  for (guint i = 0; function->extras && i < merged->extra_columns->len; i++)
    add(state, &sum->extras[i], function->extras[i]);
  return NULL;
}

static uint32_t merged_index(const merger *state, uint32_t index) {
  return state->index_of_number[state->numbers[index]];
}

static xg_error *add_edge(merger *state, const xg_edge *edge) {
  uint32_t caller = merged_index(state, edge->caller), callee = merged_index(state, edge->callee);
  xg_edge *sum;
  xg_error *error = xg_profile_find_or_add_edge(state->merged, &state->edges, caller, callee, &sum);
  if (error)
    return error;
  add_calls(state, &sum->calls, &edge->calls);
  sum->guessed |= edge->guessed;
  add_lines(state, &sum->lines, edge->lines);
  GArray *sites = xg_edge_sites(state->part, edge);
  if (sites) {
    xg_add_sites(&sum->sites, (const uint32_t *)sites->data, sites->len);
    g_array_unref(sites);
  }
  return NULL;
}

static xg_error *add_stacks(merger *state) {
  uint32_t *moved = g_new0(uint32_t, state->part->stack_count);
  xg_error *error = NULL;
  for (size_t i = 1; i < state->part->stack_count; i++) {
    const xg_stack *stack = &state->part->stacks[i];
    error = xg_stack_tree_child_like(&state->stacks, moved[stack->parent],
                                     merged_index(state, stack->function), stack, &moved[i]);
    if (error)
      break;
    xg_stack *sum = &state->stacks.stacks[moved[i]];
    add(state, &sum->count, stack->count);
    add(state, &sum->open, stack->open);
    add(state, &sum->sum, convert(state, stack->sum));
    add(state, &sum->self, convert(state, stack->self));
    sum->sampled |= stack->sampled;
    sum->self_sampled |= stack->self_sampled;
  }
  g_free(moved);
  return error;
}

static void add_totals(merger *state) {
  xg_profile *merged = state->merged;
  xg_anomalies anomalies = state->part->anomalies;
  for (size_t i = 0; i < G_N_ELEMENTS(xg_anomaly_fields); i++)
    add(state, xg_anomaly_field(&merged->anomalies, i), *xg_anomaly_field(&anomalies, i));
  add(state, &merged->threads, state->part->threads);
  add(state, &merged->duration, convert(state, state->part->duration));
  add(state, &merged->runs, state->part->runs);
  const xg_recording_signs *signs = &state->part->signs;
  merged->signs.began_inside |= signs->began_inside;
  merged->signs.settings_chosen &= signs->settings_chosen;
  merged->signs.first_deep_turn = MAX(merged->signs.first_deep_turn, signs->first_deep_turn);
  xg_recording recording = state->part->recording;
  recording.overhead_per_call = (double)convert(state, (uint64_t)recording.overhead_per_call);
  recording.estimated_overhead = (double)convert(state, (uint64_t)recording.estimated_overhead);
  recording.clock_step = convert(state, recording.clock_step);
  recording.sample_period = convert(state, recording.sample_period);
  xg_recording_merge(&merged->recording, &recording);
  merged->recording.times_open_calls &= recording.times_open_calls;
  for (guint i = 0; state->part->holds && i < state->part->holds->len; i++) {
    xg_hold hold = g_array_index(state->part->holds, xg_hold, i);
    hold.total = convert(state, hold.total);
    xg_add_hold(merged, hold);
  }
  xg_adopt_thread_names(merged, state->part);
  merged->skipped_input |= state->part->skipped_input;
  merged->filtered |= state->part->filtered;
  merged->deepest = MAX(merged->deepest, state->part->deepest);
  xg_notes_append(merged->notes, state->part->notes);
}

static xg_error *add_part(merger *state, bool with_stacks) {
  xg_error *error = NULL;
  for (size_t i = 1; i < state->part->function_count && !error; i++)
    error = add_function(state, i);
  for (size_t i = 0; i < state->part->edge_count && !error; i++)
    error = add_edge(state, &state->part->edges[i]);
  if (with_stacks && !error)
    error = add_stacks(state);
  add_totals(state);
  if (state->overflowed && !error)
    error = xg_fail("%s: with it, the values add up to more than 64 bits hold", state->part->title);
  return error;
}

static bool has_histograms(const xg_profile *part, bool of_self) {
  for (size_t i = 1; i < part->function_count; i++) {
    const xg_function *function = &part->functions[i];
    if (xg_timed_count(&function->calls) &&
        !(of_self ? function->self_histogram : function->calls.histogram))
      return false;
  }
  for (size_t i = 0; i < part->edge_count && !of_self; i++)
    if (xg_timed_count(&part->edges[i].calls) && !part->edges[i].calls.histogram)
      return false;
  return true;
}

static bool have_same_columns(const GPtrArray *a, const GPtrArray *b) {
  bool same = a->len == b->len;
  for (guint i = 0; same && i < a->len; i++)
    same = strcmp(a->pdata[i], b->pdata[i]) == 0;
  return same;
}

/* An empty profile with the statistics that all the parts have. */
static xg_profile *create_for(const xg_profile *const *parts, size_t count,
                              const xg_common_ground *ground) {
  xg_profile *merged = xg_profile_create();
  merged->ticks_per_second = ground->ticks_per_second;
  merged->stats = ground->stats;
  merged->runs = 0;
  merged->signs.settings_chosen = merged->recording.times_open_calls = true;
  merged->unit = xg_profile_text(merged, parts[0]->unit);
  merged->format = xg_profile_text(merged, parts[0]->format);
  merged->has_self_med = parts[0]->has_self_med;
  if (count == 1) {
    merged->approximate = parts[0]->approximate;
    merged->percentile_count = parts[0]->percentile_count;
    memcpy(merged->percentiles, parts[0]->percentiles, sizeof merged->percentiles);
  }
  bool same_columns = true;
  for (size_t i = 0; count > 1 && i < count; i++) {
    if (strcmp(parts[i]->format, merged->format) != 0)
      merged->format = "merged";
    if ((merged->stats & XG_HAS(XG_STAT_PERCENTILE)) && !has_histograms(parts[i], false)) {
      merged->stats &= ~XG_HAS(XG_STAT_PERCENTILE);
      xg_note(merged->notes, "%s has no histograms, so the merged profile has no percentiles",
              parts[i]->title);
    }
    merged->has_self_med &= parts[i]->has_self_med && has_histograms(parts[i], true);
    same_columns &= have_same_columns(parts[0]->extra_columns, parts[i]->extra_columns);
  }
  for (guint i = 0; same_columns && i < parts[0]->extra_columns->len; i++)
    g_ptr_array_add(merged->extra_columns,
                    (char *)xg_profile_text(merged, parts[0]->extra_columns->pdata[i]));
  return merged;
}

static void estimate_percentiles(const xg_profile *merged, xg_calls *calls) {
  /* A profile that lists no percentiles reads each off the histogram. */
  xg_profile unlisted = {.stats = merged->stats};
  for (size_t i = 0; i < merged->percentile_count; i++)
    xg_calls_exact(&unlisted, calls, XG_PERCENTILE(merged->percentiles[i]), &calls->percentiles[i]);
}

static void estimate_all_percentiles(xg_profile *merged) {
  merged->approximate = merged->stats & XG_HAS(XG_STAT_PERCENTILE);
  for (size_t i = 1; i < merged->function_count; i++) {
    xg_function *function = &merged->functions[i];
    estimate_percentiles(merged, &function->calls);
    if (function->self_histogram && function->self_histogram->size)
      function->self_med =
          MIN(xg_histogram_percentile(function->self_histogram, XG_P50), function->calls.max);
  }
  for (size_t i = 0; i < merged->edge_count; i++)
    estimate_percentiles(merged, &merged->edges[i].calls);
}

/* With `ids`, a function's id is ids[its number], and else the number itself. */
static xg_error *merge(const xg_profile *const *parts, size_t count, const xg_matching *matching,
                       const uint32_t *ids, const xg_common_ground *ground, xg_profile **out) {
  merger state = {.merged = create_for(parts, count, ground),
                  .index_of_number = g_new0(uint32_t, matching->count),
                  .alone = count == 1};
  bool with_stacks = true;
  for (size_t i = 0; i < count; i++)
    with_stacks &= parts[i]->stacks != NULL;
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++) {
    state.part = parts[i];
    state.numbers = matching->numbers[i];
    error = add_part(&state, with_stacks);
  }
  if (with_stacks)
    xg_stack_tree_hand_over(&state.stacks, state.merged);
  state.merged->renumbered = !ids;
  for (size_t i = 1; ids && i < state.merged->function_count; i++)
    state.merged->functions[i].id = ids[state.merged->functions[i].id];
  if (!error)
    error = xg_profile_finish(state.merged);
  if (error) {
    xg_profile_free(state.merged);
  } else {
    if (!state.alone)
      estimate_all_percentiles(state.merged);
    *out = state.merged;
  }
  xg_index_clear(&state.edges);
  g_free(state.index_of_number);
  return error;
}

/* The id of each number, or NULL unless ids and numbers correspond one to one. */
static uint32_t *agreed_ids(const xg_profile *const *parts, size_t count,
                            const xg_matching *matching) {
  uint32_t *ids = g_new0(uint32_t, matching->count);
  GHashTable *taken = g_hash_table_new(NULL, NULL);
  bool agreed = true;
  for (size_t i = 0; i < count && agreed; i++) {
    agreed = !parts[i]->renumbered;
    for (size_t j = 1; j < parts[i]->function_count && agreed; j++) {
      uint32_t id = parts[i]->functions[j].id, *known = &ids[matching->numbers[i][j]];
      agreed = *known ? *known == id : g_hash_table_add(taken, GUINT_TO_POINTER(id));
      *known = id;
    }
  }
  g_hash_table_unref(taken);
  if (!agreed)
    g_clear_pointer(&ids, g_free);
  return ids;
}

xg_error *xg_profile_merge(const xg_profile *const *parts, size_t count, xg_profile **out) {
  xg_common_ground ground;
  xg_error *error = xg_find_common_ground(parts, count, &ground);
  if (error)
    return error;
  xg_matching matching = xg_match_functions(parts, count, XG_MATCH_EXACT);
  uint32_t *ids = agreed_ids(parts, count, &matching);
  error = merge(parts, count, &matching, ids, &ground, out);
  g_free(ids);
  xg_matching_clear(&matching);
  return error;
}

xg_error *xg_profile_merge_matched(const xg_profile *const *parts, size_t count,
                                   const xg_matching *matching, const xg_common_ground *ground,
                                   xg_profile **out) {
  return merge(parts, count, matching, NULL, ground, out);
}
