#include "analyze/stacks/walk.h"

#include "profile/threads.h"
#include "support/containers/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_FRAMES = 1 << 29 };

typedef struct {
  uint32_t parent, thread, process, name_rank, stack;
} sibling;

/* A stack with everything above it. */
typedef struct {
  uint64_t width;
  uint32_t size, step;
} subtree;

static int compare_names(const void *left, const void *right) {
  const xg_function *a = *(const xg_function *const *)left, *b = *(const xg_function *const *)right;
  int order = strcmp(a->name, b->name);
  return order ? order : XG_COMPARE(a->id, b->id);
}

static uint32_t *rank_names(const xg_profile *profile) {
  const xg_function **sorted = g_new(const xg_function *, profile->function_count);
  for (size_t i = 0; i < profile->function_count; i++)
    sorted[i] = &profile->functions[i];
  qsort(sorted, profile->function_count, sizeof *sorted, compare_names);
  uint32_t *ranks = g_new(uint32_t, profile->function_count);
  for (size_t i = 0; i < profile->function_count; i++)
    ranks[sorted[i] - profile->functions] = (uint32_t)i;
  g_free(sorted);
  return ranks;
}

static int compare_siblings(const void *left, const void *right) {
  const sibling *a = left, *b = right;
  if (a->parent != b->parent)
    return XG_COMPARE(a->parent, b->parent);
  if (a->thread != b->thread)
    return XG_COMPARE(a->thread, b->thread);
  return a->process != b->process ? XG_COMPARE(a->process, b->process)
                                  : XG_COMPARE(a->name_rank, b->name_rank);
}

/* Parents have the lower indexes, so each comes before its children here too. */
static void sort_siblings(const xg_profile *profile, sibling *siblings) {
  uint32_t *ranks = rank_names(profile);
  for (uint32_t i = 1; i < profile->stack_count; i++) {
    const xg_stack *stack = &profile->stacks[i];
    siblings[i] =
        (sibling){stack->parent, stack->thread, stack->process, ranks[stack->function], i};
  }
  qsort(siblings + 1, profile->stack_count - 1, sizeof *siblings, compare_siblings);
  g_free(ranks);
}

static void forget_needless_processes(sibling *siblings, size_t count) {
  for (size_t first = 1, end = 1; first < count && siblings[first].parent == XG_ROOT; first = end) {
    while (end < count && siblings[end].parent == XG_ROOT &&
           siblings[end].thread == siblings[first].thread)
      end++;
    bool one_process = siblings[first].process == siblings[end - 1].process;
    for (size_t i = first; one_process && i < end; i++)
      siblings[i].process = 0;
  }
}

xg_human xg_thread_label(const xg_profile *profile, const xg_stack_step *step) {
  if (profile && !step->process)
    return xg_thread_human(profile, 0, step->thread);
  xg_human label;
  g_snprintf(label.text, sizeof label.text,
             step->process ? "%" PRIu32 " of process %" PRIu32 : "%" PRIu32, step->thread,
             step->process);
  return label;
}

static void measure_subtrees(const xg_profile *profile, xg_weighing weighing, subtree *subtrees) {
  for (size_t i = profile->stack_count; i-- > 1;) {
    subtree *parent = &subtrees[profile->stacks[i].parent];
    subtrees[i].width += xg_stack_weight(&profile->stacks[i], weighing);
    parent->width += subtrees[i].width;
    parent->size += ++subtrees[i].size;
  }
}

static void lay_out_steps(const xg_profile *profile, const sibling *siblings, subtree *subtrees,
                          xg_stack_walk *walk) {
  walk->steps[0] = (xg_stack_step){.stack = profile->stacks, .width = subtrees[XG_ROOT].width};
  uint32_t next_step = 1;
  uint64_t next_start = 0;
  for (size_t i = 1; i < walk->count; i++) {
    uint32_t parent_step = subtrees[siblings[i].parent].step;
    const xg_stack_step *parent = &walk->steps[parent_step];
    if (i > 1 && siblings[i].parent != siblings[i - 1].parent) {
      next_step = parent_step + 1;
      next_start = parent->start;
    }
    subtree *own = &subtrees[siblings[i].stack];
    own->step = next_step;
    walk->steps[next_step] = (xg_stack_step){
        .stack = &profile->stacks[siblings[i].stack],
        .parent = parent_step,
        .depth = parent->depth + 1,
        .thread = parent_step ? parent->thread : siblings[i].thread,
        .process = parent_step ? parent->process : siblings[i].process,
        .start = next_start,
        .width = own->width,
    };
    walk->deepest = MAX(walk->deepest, parent->depth + 1);
    next_step += own->size;
    next_start += own->width;
  }
}

xg_error *xg_stack_walk_create(const xg_profile *profile, xg_weighing weighing,
                               xg_stack_walk *walk) {
  *walk = (xg_stack_walk){0};
  if (!profile->stacks)
    return xg_fail("%s: this %s input holds no call stacks; use the trace, or an input made of "
                   "stacks",
                   profile->title, profile->format);
  xg_error *error =
      xg_profile_require(profile, weighing == XG_WEIGH_CALLS ? XG_STAT(COUNT) : XG_STAT(SELF));
  if (error)
    return error;
  walk->count = profile->stack_count;
  walk->steps = g_try_new0(xg_stack_step, walk->count);
  sibling *siblings = g_try_new(sibling, walk->count);
  subtree *subtrees = g_try_new0(subtree, walk->count);
  if (walk->steps && siblings && subtrees) {
    sort_siblings(profile, siblings);
    forget_needless_processes(siblings, walk->count);
    measure_subtrees(profile, weighing, subtrees);
    lay_out_steps(profile, siblings, subtrees, walk);
  } else {
    xg_stack_walk_clear(walk);
    error = xg_fail_memory();
  }
  g_free(subtrees);
  g_free(siblings);
  return error;
}

void xg_stack_walk_clear(xg_stack_walk *walk) {
  g_free(walk->steps);
  *walk = (xg_stack_walk){0};
}

xg_error *xg_stack_walk_to_list(const xg_profile *profile, xg_weighing weighing,
                                xg_stack_walk *walk) {
  xg_error *error = xg_stack_walk_create(profile, weighing, walk);
  uint64_t frames = 0;
  for (size_t i = 0; i < walk->count; i++)
    frames += walk->steps[i].depth;
  if (frames <= MAX_LISTED_FRAMES)
    return error;
  return xg_fail("the stacks have more than %d frames in all, which is the limit for this format; "
                 "narrow them with --depth or --focus",
                 MAX_LISTED_FRAMES);
}

static size_t count_reaching(const xg_stack_walk *walk, uint64_t width) {
  size_t count = 0;
  for (size_t i = 0; i < walk->count; i++)
    count += walk->steps[i].width >= width;
  return count;
}

uint64_t xg_stack_walk_cutoff(const xg_stack_walk *walk, double share, size_t boxes) {
  uint64_t whole = walk->steps[0].width;
  uint64_t low = MAX((uint64_t)(share * (double)whole), 1), high = whole;
  while (low < high && count_reaching(walk, low) > boxes) {
    uint64_t middle = low + (high - low) / 2;
    if (count_reaching(walk, middle) > boxes)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
