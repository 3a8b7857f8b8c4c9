/* Which counted calls lie between a timed call and the code that runs beneath it. A counted call
 * stores no event, so that is found from the stack, and from the calls that have been counted.
 *
 * A timed call's entry comes with its whole return address, so its direct caller is exact. If
 * several counted paths lead to that caller, we take the one that a sample inside such a call
 * last showed, or else the most used. */
#ifndef XG_RECORD_COLLECT_COUNTING_PATHS_H
#define XG_RECORD_COLLECT_COUNTING_PATHS_H

#include "record/collect/functions.h"

enum { XG_LONGEST_PATH = 128 };

typedef struct {
  uint32_t ids[XG_LONGEST_PATH]; /* outermost first; a longer path loses its outer end */
  size_t count;
} xg_path;

/* One way in which a function has been called. */
typedef struct xg_call_site {
  uint64_t return_address;
  uint32_t caller;
  bool jumps; /* the caller came by a tail call, and so the address is in another function */
  uint64_t calls;
  struct xg_call_site *next; /* of the same callee */
} xg_call_site;

/* Zeroed is empty. */
typedef struct {
  GHashTable *sites;       /* the first xg_call_site of each callee */
  GHashTable *routes;      /* what xg_path_to_call has found, by the two ends */
  GHashTable *seen_routes; /* those that stacks have shown, by the two ends and the timed callee */
} xg_paths;

void xg_paths_clear(xg_paths *paths);
/* Finds or adds the site. It lasts as long as `paths`. */
xg_call_site *xg_paths_site(xg_paths *paths, uint32_t callee, xg_call_site like);
/* Makes later routes follow the counts as they are then. */
void xg_paths_refresh(xg_paths *paths);
/* The function that was called at that address, and led to `id` by tail calls; or else `id`. */
uint32_t xg_paths_first_jumper(const xg_paths *paths, uint64_t return_address, uint32_t id);

typedef struct {
  uint32_t id; /* or 0 */
  uint64_t return_address;
} xg_unwound_frame;

/* From the frames above the top timed one, innermost first. It adds those that tail calls have
 * taken off the stack, and drops those that are not counted. */
void xg_path_of_stack(const xg_paths *paths, const xg_functions *functions,
                      const xg_unwound_frame *frames, size_t count, xg_path *path);

/* Adds the counted calls that lead from the timed function `top` to the path's first. If none do,
 * it empties the path, which would show a call that was never made. */
void xg_path_join(xg_paths *paths, const xg_functions *functions, uint32_t top, xg_path *path);

/* For a timed call of `callee` that `direct` has made or jumped to, beneath the timed function
 * `top`. `direct` is exact. Where counted calls lead to it in several ways, the one that was last
 * seen is taken, or else the most used. */
void xg_path_to_call(xg_paths *paths, const xg_functions *functions, uint32_t top, uint32_t callee,
                     const xg_call_site *direct, xg_path *path);
/* Tells that a stack has shown this path from `top` to a timed call of `callee`. */
void xg_paths_saw(xg_paths *paths, uint32_t top, uint32_t callee, const xg_path *path);

typedef enum { XG_RAN, XG_SLEPT, XG_RAN_IN_ONE_CALL } xg_spent;

/* Tells the policy that a thread spent so long in those calls. */
void xg_path_took(const xg_path *path, const xg_functions *functions, uint64_t ticks, xg_spent how);

#endif
