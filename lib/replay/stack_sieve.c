#include "replay/stack_sieve.h"

#include "profile/stacks.h"

/* What becomes of one stack. */
typedef struct {
  uint64_t kept, removed; /* of its callees' time; then `kept` is of its own */
  uint32_t shown_depth;
  uint32_t moved; /* its index in the new tree, or that of its nearest caller that is shown */
  unsigned marks;
  bool needed; /* something in or above it counts */
} verdict;

static guint8 *mark_functions(const xg_filter *filter, xg_profile *profile) {
  guint8 *marks = g_new0(guint8, profile->function_count);
  GPtrArray *names = g_ptr_array_new();
  unsigned matched = 0;
  for (size_t i = 1; i < profile->function_count; i++) {
    marks[i] = (guint8)xg_filter_marks(filter, profile->functions[i].name);
    matched |= marks[i];
    if (!profile->functions[i].unnamed)
      g_ptr_array_add(names, (char *)profile->functions[i].name);
  }
  xg_filter_note_unmatched(filter, matched, names, profile->notes);
  g_ptr_array_unref(names);
  return marks;
}

static void mark_stacks(const xg_filter *filter, xg_profile *profile, verdict *verdicts) {
  guint8 *marks = mark_functions(filter, profile);
  verdicts[XG_ROOT].marks = xg_filter_root_marks(filter);
  for (size_t i = 1; i < profile->stack_count; i++) {
    const verdict *caller = &verdicts[profile->stacks[i].parent];
    verdicts[i].marks = xg_filter_frame_marks(filter, marks[profile->stacks[i].function],
                                              caller->marks, caller->shown_depth);
    verdicts[i].shown_depth = caller->shown_depth + !(verdicts[i].marks & XG_HIDDEN);
  }
  g_free(marks);
}

static void weigh_stacks(const xg_profile *profile, verdict *verdicts) {
  for (size_t i = profile->stack_count; i-- > 1;) {
    verdict *own = &verdicts[i], *caller = &verdicts[profile->stacks[i].parent];
    uint64_t sum = profile->stacks[i].sum;
    bool counts = xg_marks_count(own->marks);
    own->kept = counts ? sum - MIN(sum, own->removed) : MIN(sum, own->kept);
    own->needed |= counts;
    caller->kept += own->kept;
    caller->removed += sum - own->kept;
    caller->needed |= own->needed;
  }
}

static xg_error *replace_stacks(xg_profile *profile, verdict *verdicts) {
  xg_stack_tree tree = {0};
  xg_error *error = NULL;
  for (size_t i = 1; i < profile->stack_count; i++) {
    const xg_stack *old = &profile->stacks[i];
    verdict *own = &verdicts[i];
    own->moved = verdicts[old->parent].moved;
    if (!own->needed || (own->marks & XG_HIDDEN))
      continue;
    error = xg_stack_tree_child(&tree, own->moved, old->function, old->thread, &own->moved);
    if (error)
      break;
    xg_stack *stack = &tree.stacks[own->moved];
    stack->count += old->count;
    stack->open += old->open;
    stack->sum += own->kept;
  }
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

xg_error *xg_sieve_stacks(const xg_filter *filter, xg_profile *profile) {
  guint notes_before = profile->notes->len;
  verdict *verdicts = g_new0(verdict, profile->stack_count);
  mark_stacks(filter, profile, verdicts);
  weigh_stacks(profile, verdicts);
  xg_error *error = replace_stacks(profile, verdicts);
  g_free(verdicts);
  if (error)
    return error;
  if (profile->stack_count == 1 && profile->notes->len == notes_before)
    xg_filter_note_empty(profile->notes);
  profile->filtered = true;
  profile->edge_count = 0;
  drop_functions_without_stack(profile);
  error = xg_stacks_derive_graph(profile);
  return error ? error : xg_profile_finish(profile);
}
