/* Stacks are made into one strand of calls, each with the sum of its stack as its duration and the
 * stack's index as its start, and go through the same steps as a trace's calls. */
#include "replay/transform/filter.h"

#include "profile/stacks.h"

static char *name_function(void *context, uint32_t index, bool *made_up) {
  const xg_function *function = &((const xg_profile *)context)->functions[index];
  *made_up = function->unnamed;
  return g_strdup(function->name);
}

static void lay_out(const xg_profile *profile, xg_strand *strand) {
  const xg_stack *stacks = profile->stacks;
  uint32_t *positions = g_new(uint32_t, strand->count), *sizes = g_new0(uint32_t, strand->count);
  for (uint32_t i = strand->count; i-- > 1;)
    sizes[stacks[i].parent] += ++sizes[i];
  positions[XG_ROOT] = 0;
  sizes[XG_ROOT] = 1; /* from here on, where a stack's next child goes */
  strand->calls[0] = (xg_call){.flags = XG_BEGAN_EARLIER | XG_GOES_ON};
  for (uint32_t i = 1; i < strand->count; i++) {
    positions[i] = sizes[stacks[i].parent];
    sizes[stacks[i].parent] += sizes[i];
    sizes[i] = positions[i] + 1;
    uint32_t depth = strand->calls[positions[stacks[i].parent]].depth + 1;
    strand->calls[positions[i]] =
        (xg_call){.duration = stacks[i].sum, .function = stacks[i].function, .depth = depth};
    strand->times[positions[i]] = (xg_times){.start = i};
    strand->levels = MAX(strand->levels, depth + 1);
  }
  g_free(sizes);
  g_free(positions);
}

static xg_error *replace_stacks(xg_profile *profile, const xg_strand *left) {
  xg_stack_tree tree = {0};
  uint32_t *path = g_new0(uint32_t, left->levels);
  xg_error *error = NULL;
  for (const xg_call *call = left->calls + 1; call < left->calls + left->count; call++) {
    const xg_stack *old = &profile->stacks[xg_times_of(left, call).start];
    error = xg_stack_tree_child_like(&tree, path[call->depth - 1], old->function, old,
                                     &path[call->depth]);
    if (error)
      break;
    xg_stack *stack = &tree.stacks[path[call->depth]];
    stack->count += old->count;
    stack->open += old->open;
    stack->sum += call->duration;
  }
  g_free(path);
  g_free(profile->stacks);
  xg_stack_tree_hand_over(&tree, profile);
  xg_stacks_find_self(profile);
  return error;
}

/* Also clears the calls of the functions that stay. */
static void drop_functions_without_stack(xg_profile *profile) {
  uint32_t *moved = g_new0(uint32_t, profile->function_count), count = 1;
  for (size_t i = 1; i < profile->stack_count; i++)
    moved[profile->stacks[i].function] = 1;
  for (size_t i = 1; i < profile->function_count; i++) {
    if (!moved[i]) {
      g_free(profile->functions[i].extras);
      continue;
    }
    moved[i] = count++;
    profile->functions[moved[i]] = profile->functions[i];
    profile->functions[moved[i]].calls = (xg_calls){0};
  }
  profile->function_count = count;
  for (size_t i = 1; i < profile->stack_count; i++)
    profile->stacks[i].function = moved[profile->stacks[i].function];
  g_free(moved);
}

xg_error *xg_filter_stacks(const xg_filter *filter, xg_profile *profile) {
  xg_strand strand = {.calls = g_try_new(xg_call, profile->stack_count),
                      .times = g_try_new(xg_times, profile->stack_count),
                      .count = (uint32_t)profile->stack_count,
                      .earlier = 1,
                      .levels = 1};
  if (!strand.calls || !strand.times) {
    g_free(strand.calls);
    g_free(strand.times);
    return xg_fail_memory();
  }
  lay_out(profile, &strand);
  xg_batch batch = {.strands = &strand,
                    .strand_count = 1,
                    .call_count = strand.count,
                    .levels = strand.levels,
                    .function_count = profile->function_count};
  xg_filtering *filtering =
      xg_filtering_create(filter, (xg_function_namer){name_function, profile}, 1);
  xg_reducer transform = xg_filtering_steps(filtering);
  xg_step *steps[] = {transform.ordered_before, transform.take, transform.ordered_after,
                      transform.finish};
  xg_error *error = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(steps) && !error; i++)
    error = steps[i](filtering, 0, &batch);
  if (!error)
    error = replace_stacks(profile, &strand);
  if (!error)
    xg_filtering_report(filtering, strand.count > 1, profile);
  xg_filtering_free(filtering);
  g_free(strand.calls);
  g_free(strand.times);
  if (error)
    return error;
  profile->filtered = true;
  profile->edge_count = 0;
  drop_functions_without_stack(profile);
  error = xg_stacks_derive_graph(profile);
  return error ? error : xg_profile_finish(profile);
}
