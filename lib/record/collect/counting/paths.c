#include "record/collect/counting/paths.h"

#include <math.h>
#include <string.h>

static void free_sites(void *first) {
  for (xg_call_site *site = first, *next; site; site = next) {
    next = site->next;
    g_free(site);
  }
}

void xg_paths_clear(xg_paths *paths) {
  g_clear_pointer(&paths->sites, g_hash_table_unref);
  g_clear_pointer(&paths->seen_routes, g_hash_table_unref);
  xg_paths_refresh(paths);
}

void xg_paths_refresh(xg_paths *paths) {
  g_clear_pointer(&paths->routes, g_hash_table_unref);
}

static xg_call_site *sites_of(const xg_paths *paths, uint32_t callee) {
  return paths->sites ? g_hash_table_lookup(paths->sites, GUINT_TO_POINTER(callee)) : NULL;
}

xg_call_site *xg_paths_site(xg_paths *paths, uint32_t callee, xg_call_site like) {
  xg_call_site *last = NULL;
  for (xg_call_site *site = sites_of(paths, callee); site; last = site, site = site->next)
    if (site->return_address == like.return_address && site->caller == like.caller &&
        site->jumps == like.jumps)
      return site;
  xg_call_site *added = g_new(xg_call_site, 1);
  *added = (xg_call_site){like.return_address, like.caller, like.jumps, 0, NULL};
  if (!paths->sites)
    paths->sites = g_hash_table_new_full(NULL, NULL, NULL, free_sites);
  if (last)
    last->next = added;
  else
    g_hash_table_insert(paths->sites, GUINT_TO_POINTER(callee), added);
  return added;
}

/* A path while it is being found, from the inside out. */
static void add(xg_path *path, uint32_t id) {
  if (path->count < XG_LONGEST_PATH)
    path->ids[path->count++] = id;
}

static void reverse(xg_path *path) {
  for (size_t i = 0; i < path->count / 2; i++) {
    const uint32_t inner = path->ids[i];
    path->ids[i] = path->ids[path->count - 1 - i];
    path->ids[path->count - 1 - i] = inner;
  }
}

static bool has_since(const xg_path *path, size_t first, uint32_t id) {
  for (size_t i = first; i < path->count; i++)
    if (path->ids[i] == id)
      return true;
  return false;
}

/* Adds `id`, and the functions whose tail calls most often led to it from that address. */
static void add_chain(const xg_paths *paths, uint64_t return_address, uint32_t id, xg_path *path) {
  for (const size_t first = path->count; id && path->count < XG_LONGEST_PATH;) {
    add(path, id);
    const xg_call_site *best = NULL;
    for (const xg_call_site *site = sites_of(paths, id); site; site = site->next)
      if (site->return_address == return_address && (!best || site->calls > best->calls) &&
          !(site->jumps && has_since(path, first, site->caller)))
        best = site;
    id = best && best->jumps ? best->caller : 0;
  }
}

uint32_t xg_paths_first_jumper(const xg_paths *paths, uint64_t return_address, uint32_t id) {
  xg_path chain;
  chain.count = 0;
  add_chain(paths, return_address, id, &chain);
  return chain.count ? chain.ids[chain.count - 1] : id;
}

void xg_path_of_stack(const xg_paths *paths, const xg_functions *functions,
                      const xg_unwound_frame *frames, size_t count, xg_path *path) {
  path->count = 0;
  for (size_t i = 0; i < count; i++)
    if (frames[i].id && xg_has_untimed_calls(xg_traced_of(functions, frames[i].id)))
      add_chain(paths, frames[i].return_address, frames[i].id, path);
  reverse(path);
}

/* A function that the search has reached, on its way out from the callee. */
typedef struct {
  uint32_t id;
  guint inner; /* the step that it calls */
  double cost; /* minus the logarithm of the share of calls that come this way */
  bool done;
} step;

static step *step_at(const GArray *steps, guint index) {
  return &g_array_index(steps, step, index);
}

static void reach(GArray *steps, step next) {
  for (guint i = 0; i < steps->len; i++) {
    if (step_at(steps, i)->id != next.id)
      continue;
    if (!step_at(steps, i)->done && next.cost < step_at(steps, i)->cost)
      *step_at(steps, i) = next;
    return;
  }
  g_array_append_val(steps, next);
}

static void reach_callers(const xg_paths *paths, const xg_functions *functions, uint32_t top,
                          GArray *steps, guint index) {
  const step from = *step_at(steps, index);
  double calls = 0;
  for (const xg_call_site *site = sites_of(paths, from.id); site; site = site->next)
    calls += (double)site->calls + 1;
  for (const xg_call_site *site = sites_of(paths, from.id); site; site = site->next)
    if (site->caller == top || xg_has_untimed_calls(xg_traced_of(functions, site->caller)))
      reach(steps,
            (step){site->caller, index, from.cost + log(calls / ((double)site->calls + 1)), false});
}

/* The ids between `top` and `callee`, innermost first, by Dijkstra's method. NULL if none leads
 * there. */
static GArray *find_route(const xg_paths *paths, const xg_functions *functions, uint32_t top,
                          uint32_t callee) {
  enum { MOST_STEPS = 512 };
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(step)), *route = NULL;
  reach(steps, (step){.id = callee});
  for (guint turn = 0; turn < steps->len && turn < MOST_STEPS && !route; turn++) {
    guint best = 0;
    for (guint i = 1; i < steps->len; i++)
      if (step_at(steps, best)->done ||
          (!step_at(steps, i)->done && step_at(steps, i)->cost < step_at(steps, best)->cost))
        best = i;
    step_at(steps, best)->done = true;
    if (step_at(steps, best)->id != top) {
      reach_callers(paths, functions, top, steps, best);
      continue;
    }
    route = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = step_at(steps, best)->inner; i; i = step_at(steps, i)->inner)
      g_array_prepend_val(route, step_at(steps, i)->id);
  }
  g_array_unref(steps);
  return route;
}

static void free_route(void *route) {
  if (route)
    g_array_unref(route);
}

static bool add_route(xg_paths *paths, const xg_functions *functions, uint32_t top, uint32_t callee,
                      xg_path *path) {
  if (!paths->routes)
    paths->routes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_route);
  const uint64_t ends = xg_pair(top, callee);
  void *found;
  if (!g_hash_table_lookup_extended(paths->routes, &ends, NULL, &found))
    g_hash_table_insert(paths->routes, g_memdup2(&ends, sizeof ends),
                        found = find_route(paths, functions, top, callee));
  const GArray *route = found;
  for (guint i = 0; route && i < route->len; i++)
    add(path, g_array_index(route, uint32_t, i));
  return route;
}

void xg_path_join(xg_paths *paths, const xg_functions *functions, uint32_t top, xg_path *path) {
  if (!path->count || xg_traced_of(functions, *path->ids)->left_out)
    return;
  const uint32_t first = *path->ids;
  for (const xg_call_site *site = sites_of(paths, first); site; site = site->next)
    if (site->caller == top)
      return;
  reverse(path);
  path->count = add_route(paths, functions, top, first, path) ? path->count : 0;
  reverse(path);
}

static uint64_t key_of_seen(uint32_t top, uint32_t caller, uint32_t callee) {
  return xg_pair((uint32_t)xg_hash(xg_pair(top, caller)), callee);
}

void xg_paths_saw(xg_paths *paths, uint32_t top, uint32_t callee, const xg_path *path) {
  if (!path->count)
    return;
  if (!paths->seen_routes)
    paths->seen_routes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
  const uint64_t key = key_of_seen(top, path->ids[path->count - 1], callee);
  g_hash_table_insert(paths->seen_routes, g_memdup2(&key, sizeof key),
                      g_memdup2(path, sizeof *path));
}

void xg_path_to_call(xg_paths *paths, const xg_functions *functions, uint32_t top, uint32_t callee,
                     const xg_call_site *direct, xg_path *path) {
  path->count = 0;
  if (direct->jumps)
    add_chain(paths, direct->return_address, direct->caller, path);
  const uint32_t caller = xg_caller_at(functions, direct->return_address);
  if (caller && caller != top && xg_has_untimed_calls(xg_traced_of(functions, caller))) {
    const uint64_t key = key_of_seen(top, caller, callee);
    const xg_path *seen = paths->seen_routes ? g_hash_table_lookup(paths->seen_routes, &key) : NULL;
    add(path, caller);
    for (size_t i = seen ? seen->count - 1 : 0; i-- > 0;)
      add(path, seen->ids[i]);
    if (!seen)
      add_route(paths, functions, top, caller, path);
  }
  reverse(path);
}

void xg_path_took(const xg_path *path, const xg_functions *functions, uint64_t ticks,
                  xg_spent how) {
  for (size_t i = 0; i < path->count; i++) {
    xg_traced *function = xg_traced_of(functions, path->ids[i]);
    if (has_since(path, i + 1, path->ids[i]))
      continue;
    function->seen.time += ticks;
    function->seen.slow_time += how == XG_RAN ? 0 : ticks;
    function->seen.blocked_time += how == XG_SLEPT ? ticks : 0;
  }
}
