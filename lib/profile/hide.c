#include "profile/hide.h"

#include "support/containers/array.h"

#include <math.h>

enum { MOST_OWNERS = 32, LONGEST_PATH = 200 };

typedef struct {
  uint32_t function;
  double share;
} owner;

typedef struct {
  xg_profile *profile;
  bool *hidden;
  GArray **callers; /* by function: indexes of edges */
  GArray **owners;  /* by hidden function: the shown ones beneath it, largest share first */
  bool *on_path;
} folding;

static int largest_first(const void *left, const void *right) {
  const owner *a = left, *b = right;
  return a->share != b->share ? XG_COMPARE(b->share, a->share)
                              : XG_COMPARE(a->function, b->function);
}

static void add_owner(GHashTable *places, GArray *owners, uint32_t function, double share) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(function)));
  if (!place) {
    g_array_append_vals(owners, &(owner){function, 0}, 1);
    g_hash_table_insert(places, GUINT_TO_POINTER(function), GUINT_TO_POINTER(place = owners->len));
  }
  g_array_index(owners, owner, place - 1).share += share;
}

/* Finds the shown callers that get a hidden function's time. There are none if it is only reached
 * through the functions on the current path. */
static const GArray *find_owners(folding *job, uint32_t function, unsigned depth) {
  if (job->owners[function] && (job->owners[function]->len || depth))
    return job->owners[function];
  GArray *owners = g_array_new(FALSE, FALSE, sizeof(owner));
  GHashTable *places = g_hash_table_new(NULL, NULL);
  job->on_path[function] = true;
  for (guint i = 0; job->callers[function] && i < job->callers[function]->len; i++) {
    const xg_edge *edge = &job->profile->edges[g_array_index(job->callers[function], size_t, i)];
    const double weight =
        1 + (double)(MAX(edge->calls.sum, edge->calls.total) -
                     MIN(edge->calls.self, MAX(edge->calls.sum, edge->calls.total)));
    if (!job->hidden[edge->caller])
      add_owner(places, owners, edge->caller, weight);
    const bool follows =
        job->hidden[edge->caller] && !job->on_path[edge->caller] && depth < LONGEST_PATH;
    const GArray *further = follows ? find_owners(job, edge->caller, depth + 1) : NULL;
    for (guint j = 0; further && j < further->len; j++)
      add_owner(places, owners, g_array_index(further, owner, j).function,
                weight * g_array_index(further, owner, j).share);
  }
  job->on_path[function] = false;
  g_hash_table_unref(places);
  g_array_sort(owners, largest_first);
  g_array_set_size(owners, MIN(owners->len, MOST_OWNERS));
  double all = 0;
  for (guint i = 0; i < owners->len; i++)
    all += g_array_index(owners, owner, i).share;
  for (guint i = 0; i < owners->len; i++)
    g_array_index(owners, owner, i).share /= all;
  g_clear_pointer(&job->owners[function], g_array_unref);
  return job->owners[function] = owners;
}

/* A function that the root calls has nobody to be folded into. */
static void keep_outermost(folding *job) {
  const xg_profile *profile = job->profile;
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    job->hidden[edge->callee] &= edge->caller != XG_ROOT;
    if (!job->callers[edge->callee])
      job->callers[edge->callee] = g_array_new(FALSE, FALSE, sizeof i);
    g_array_append_val(job->callers[edge->callee], i);
  }
  for (uint32_t i = 0; i < profile->function_count; i++)
    job->hidden[i] &= i != XG_ROOT && job->callers[i];
  for (uint32_t i = 1; i < profile->function_count; i++)
    if (job->hidden[i])
      job->hidden[i] = find_owners(job, i, 0)->len;
}

static void charge(folding *job, const xg_edge *edge, owner to, const uint32_t *moved,
                   GArray *charges, double *gained) {
  xg_function *function = &job->profile->functions[to.function];
  const xg_function *from = &job->profile->functions[edge->callee];
  const double ticks = to.share * (double)edge->calls.self,
               part = ticks / (double)MAX(from->calls.self, 1);
  gained[to.function] += ticks;
  const uint64_t blocked_before = function->blocked;
  function->blocked +=
      (uint64_t)(part * (double)(from->blocked - MIN(from->blocked, from->calls.idle)));
  function->blocked += (uint64_t)(to.share * (double)edge->calls.idle);
  function->suspended += (uint64_t)((double)(function->blocked - blocked_before) *
                                    ((double)from->suspended / (double)MAX(from->blocked, 1)));
  function->calls.idle += (uint64_t)(to.share * (double)edge->calls.idle);
  function->calls.self_samples += (uint64_t)llround(to.share * (double)edge->calls.self_samples);
  function->calls.self_sampled |= edge->calls.self_sampled;
  function->preempted += (uint64_t)(part * (double)from->preempted);
  if (charges)
    g_array_append_vals(charges, &(xg_charge){moved[to.function], from->name, ticks}, 1);
}

static void charge_callers(folding *job, const uint32_t *moved, GArray *charges) {
  xg_profile *profile = job->profile;
  double *gained = g_new0(double, profile->function_count);
  uint64_t *times = g_new0(uint64_t, profile->function_count); /* of the edges into each */
  for (const xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    times[edge->callee] += xg_calls_time(profile, &edge->calls);
    const GArray *owners =
        job->hidden[edge->callee] && job->hidden[edge->caller] ? job->owners[edge->caller] : NULL;
    if (job->hidden[edge->callee] && !owners)
      charge(job, edge, (owner){edge->caller, 1}, moved, charges, gained);
    for (guint i = 0; owners && i < owners->len; i++)
      charge(job, edge, g_array_index(owners, owner, i), moved, charges, gained);
  }
  for (xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    const double part =
        (double)xg_calls_time(profile, &edge->calls) / (double)MAX(times[edge->callee], 1);
    edge->calls.self += (uint64_t)llround(part * gained[edge->callee]);
  }
  for (size_t i = 1; i < profile->function_count; i++) {
    xg_function *function = &profile->functions[i];
    function->lumped |= 20 * gained[i] > (double)function->calls.self;
    function->calls.self += (uint64_t)llround(gained[i]);
    /* What open calls gained is no part of the ended ones. */
    const double ended =
        times[i] > function->calls.sum ? (double)function->calls.sum / (double)times[i] : 1;
    function->self_med +=
        (uint64_t)llround(ended * gained[i] / (double)MAX(function->calls.count, 1));
  }
  g_free(times);
  g_free(gained);
}

static void join_calls(xg_profile *profile, xg_calls *sum, const xg_calls *more) {
  sum->min = !xg_timed_count(sum)   ? more->min
             : xg_timed_count(more) ? MIN(sum->min, more->min)
                                    : sum->min;
  sum->max = MAX(sum->max, more->max);
  sum->count += more->count;
  sum->open += more->open;
  sum->sum += more->sum;
  sum->self += more->self;
  sum->total += more->total;
  sum->queued += more->queued;
  sum->idle += more->idle;
  sum->idle_total += more->idle_total;
  xg_calls_join_sampling(sum, more);
  if (sum->untimed)
    xg_calls_forget_durations(sum);
  if (!more->histogram || sum->untimed)
    return;
  xg_histogram *both = xg_histogram_merge(sum->histogram, more->histogram);
  g_free(sum->histogram);
  sum->histogram = both;
  profile->approximate = true;
  for (size_t i = 0; i < profile->percentile_count; i++)
    xg_calls_exact(&(xg_profile){.stats = profile->stats}, sum,
                   XG_PERCENTILE(profile->percentiles[i]), &sum->percentiles[i]);
}

static void forget_lines(xg_edge *edge) {
  g_clear_pointer(&edge->sites, g_array_unref);
  g_clear_pointer(&edge->lines, g_array_unref);
}

/* A hidden function's callees all move to its largest shown caller, which is a guess if it has
 * others. */
static bool bridge_edges(folding *job, const uint32_t *moved) {
  xg_profile *profile = job->profile;
  xg_index places = {0};
  size_t kept = 0;
  bool fits = true;
  for (size_t i = 0; i < profile->edge_count; i++) {
    xg_edge edge = profile->edges[i];
    if (job->hidden[edge.caller]) {
      edge.guessed |= job->owners[edge.caller]->len > 1;
      edge.caller = g_array_index(job->owners[edge.caller], owner, 0).function;
      forget_lines(&edge);
    }
    const bool shown = !job->hidden[edge.callee];
    edge.caller = moved[edge.caller];
    edge.callee = moved[edge.callee];
    uint32_t place =
        shown ? xg_index_find_or_add(&places, xg_pair(edge.caller, edge.callee), (uint32_t)kept + 1)
              : 0;
    fits &= place || !shown;
    if (place > kept) {
      profile->edges[kept++] = edge;
      continue;
    }
    if (place) {
      join_calls(profile, &profile->edges[place - 1].calls, &edge.calls);
      profile->edges[place - 1].guessed |= edge.guessed;
    }
    g_free(edge.calls.histogram);
    forget_lines(&edge);
  }
  profile->edge_count = kept;
  xg_index_clear(&places);
  return fits;
}

static void drop_functions(folding *job, const uint32_t *moved) {
  xg_profile *profile = job->profile;
  size_t kept = 0;
  for (size_t i = 0; i < profile->function_count; i++) {
    xg_function *function = &profile->functions[i];
    if (job->hidden[i]) {
      g_free(function->calls.histogram);
      g_free(function->self_histogram);
      g_free(function->extras);
      g_clear_pointer(&function->lines, g_array_unref);
    } else {
      profile->functions[moved[i]] = *function;
      kept++;
    }
  }
  profile->function_count = kept;
}

xg_error *xg_profile_hide(xg_profile *profile, bool *hidden, GArray *charges) {
  const size_t count = profile->function_count;
  folding job = {profile, hidden, g_new0(GArray *, count), g_new0(GArray *, count),
                 g_new0(bool, count)};
  keep_outermost(&job);
  uint32_t *moved = g_new0(uint32_t, count);
  for (uint32_t i = 1, next = 1; i < count; i++)
    moved[i] = hidden[i] ? XG_ROOT : next++;
  charge_callers(&job, moved, charges);
  const bool fits = bridge_edges(&job, moved);
  drop_functions(&job, moved);
  for (size_t i = 0; i < count; i++) {
    g_clear_pointer(&job.callers[i], g_array_unref);
    g_clear_pointer(&job.owners[i], g_array_unref);
  }
  g_free(moved);
  g_free(job.on_path);
  g_free(job.owners);
  g_free(job.callers);
  profile->call_count = profile->whole = 0;
  return fits ? xg_profile_finish(profile) : xg_fail_memory();
}
