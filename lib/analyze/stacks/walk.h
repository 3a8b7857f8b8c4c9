/* A profile's stacks in depth-first order, with siblings by thread and then by name. */
#ifndef XG_ANALYZE_STACKS_WALK_H
#define XG_ANALYZE_STACKS_WALK_H

#include "profile/profile.h"

/* What a stack weighs: its self time, or its number of calls. */
typedef enum { XG_WEIGH_TIME, XG_WEIGH_CALLS } xg_weighing;

typedef struct {
  const xg_stack *stack;
  uint32_t parent; /* index into the steps */
  uint32_t depth;  /* 0 for the root */
  uint32_t thread;
  uint32_t process; /* 0 unless two processes have a thread of that id */
  /* Where it lies in a flame graph. The width is its own weight and that of all above it, so unlike
   * a stack's sum it covers the callees of a call that never ended. */
  uint64_t start, width;
} xg_stack_step;

typedef struct {
  xg_stack_step *steps; /* the root comes first */
  size_t count;
  uint32_t deepest;
} xg_stack_walk;

/* An error that says so if the profile has no stacks, or lacks what they are weighed by. */
xg_error *xg_stack_walk_create(const xg_profile *profile, xg_weighing weighing,
                               xg_stack_walk *walk);
/* The same for outputs that spell out every frame of every stack: too many frames are an error. */
xg_error *xg_stack_walk_to_list(const xg_profile *profile, xg_weighing weighing,
                                xg_stack_walk *walk);
/* Needed even after an error. */
void xg_stack_walk_clear(xg_stack_walk *walk);

/* The least width that at most `boxes` steps reach, and at least `share` of the whole. */
uint64_t xg_stack_walk_cutoff(const xg_stack_walk *walk, double share, size_t boxes);

static inline uint64_t xg_stack_weight(const xg_stack *stack, xg_weighing weighing) {
  return weighing == XG_WEIGH_CALLS ? stack->count : stack->self;
}

static inline bool xg_on_one_thread(const xg_stack_step *a, const xg_stack_step *b) {
  return a->thread == b->thread && a->process == b->process;
}

/* "12 (worker)", or "12 of process 34" where the id alone is ambiguous. It has a name only with
 * `profile`. */
xg_human xg_thread_label(const xg_profile *profile, const xg_stack_step *step);

#endif
