#include "analyze/counted/apply.h"

#include "analyze/counted/shares.h"
#include "support/containers/array.h"

#include <stdlib.h>

/* About what a counted call takes at least, for one that no sample fell in. */
static const double counted_call_seconds = 5e-9;

xg_error *xg_counted_announce(xg_counted_sums *sums, xg_edges *edges) {
  xg_error *error = xg_counted_place_calls(sums);
  const xg_counted_edge *rows = sums->edges.rows;
  for (size_t i = 0; i < sums->edges.count && !error; i++)
    error = xg_edges_include(edges, rows[i].caller, rows[i].callee);
  return error;
}

static double scale_of(const xg_scales *scales, uint32_t owner) {
  return scales ? xg_scale_of(scales, owner) : 1;
}

static void scale_samples(xg_counted_sums *sums, const xg_scales *scales) {
  const xg_sampled_edge *rows = sums->sampled_edges.rows;
  for (size_t i = 0; i < sums->sampled_edges.count; i++) {
    const double scale = scale_of(scales, rows[i].owner);
    xg_time_change *time = &((xg_counted_edge *)sums->edges.rows)[rows[i].edge].time;
    time->self += round(scale * rows[i].time.self);
    time->total += round(scale * rows[i].time.total);
    time->sum += round(scale * rows[i].time.sum);
  }
}

static void add_to_calls(xg_calls *calls, const xg_counted_edge *row) {
  calls->count += row->calls;
  calls->counted += row->calls;
  calls->samples += row->samples;
  calls->self_samples += row->self_samples;
  calls->sum = xg_add_ticks(calls->sum, row->time.sum);
  calls->total = xg_add_ticks(calls->total, row->time.total);
  calls->sampled |= row->calls || row->has_frames || row->samples;
  calls->self_sampled |= calls->sampled || row->lends;
}

typedef struct {
  double change;     /* of its self time */
  double edges_self; /* the self times of the edges into it, none of which is below 0 */
  double counted_callees;
} function_change;

static void change_edges(const xg_counted_sums *sums, const xg_edges *edges, xg_profile *profile,
                         function_change *changes) {
  const xg_counted_edge *rows = sums->edges.rows;
  for (size_t i = 0; i < sums->edges.count; i++) {
    const xg_edge *found =
        xg_profile_find_edge(profile, xg_edges_function_index(edges, rows[i].caller),
                             xg_edges_function_index(edges, rows[i].callee));
    xg_edge *edge = &profile->edges[found - profile->edges];
    add_to_calls(&edge->calls, &rows[i]);
    add_to_calls(&profile->functions[edge->callee].calls, &rows[i]);
    edge->calls.self = xg_add_ticks(edge->calls.self, rows[i].time.self);
    changes[edge->callee].change += rows[i].time.self;
    changes[edge->caller].counted_callees += (double)rows[i].calls;
  }
  for (size_t i = 0; i < profile->edge_count; i++)
    changes[profile->edges[i].callee].edges_self += (double)profile->edges[i].calls.self;
}

static void change_function(const xg_profile *profile, const function_change *change,
                            xg_function *function) {
  xg_calls *calls = &function->calls;
  const double unseen =
      change->counted_callees * counted_call_seconds * (double)profile->ticks_per_second;
  calls->self = xg_add_ticks(calls->self, change->change);
  calls->self_sampled |= change->counted_callees > 0;
  function->lumped |= calls->sampled || 20 * MAX(-change->change, unseen) > (double)calls->self;
}

static xg_function *function_with(xg_profile *profile, const GArray *ids, guint index) {
  const xg_function *found = xg_profile_find_id(profile, g_array_index(ids, uint32_t, index));
  return found ? &profile->functions[found - profile->functions] : NULL;
}

static void mark_functions(const xg_recording *recording, xg_profile *profile) {
  xg_function *function;
  for (guint i = 0; recording->counted_ids && i < recording->counted_ids->len; i++)
    if ((function = function_with(profile, recording->counted_ids, i)))
      function->calls.untimed = function->calls.counted > 0;
  for (guint i = 0; recording->unsampled_ids && i < recording->unsampled_ids->len; i++)
    if ((function = function_with(profile, recording->unsampled_ids, i)))
      function->holds_counted = function->lumped = true;
}

static void mark_calls(xg_calls *calls, bool untimed) {
  calls->uncounted = calls->sampled && !calls->count && !calls->open;
  if (untimed || calls->uncounted || (calls->counted && calls->counted == calls->count))
    xg_calls_forget_durations(calls);
}

void xg_counted_apply(xg_counted_sums *sums, const xg_scales *scales, const xg_edges *edges,
                      const xg_recording *recording, xg_profile *profile) {
  if (!sums->edges.count)
    return;
  function_change *changes = g_new0(function_change, profile->function_count);
  scale_samples(sums, scales);
  change_edges(sums, edges, profile, changes);
  mark_functions(recording, profile);
  for (size_t i = 1; i < profile->function_count; i++) {
    xg_function *function = &profile->functions[i];
    change_function(profile, &changes[i], function);
    mark_calls(&function->calls, function->calls.untimed);
    if (function->calls.untimed)
      g_clear_pointer(&function->self_histogram, g_free);
  }
  for (xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    const xg_calls *callee = &profile->functions[edge->callee].calls;
    mark_calls(&edge->calls, callee->untimed && edge->calls.counted);
    edge->calls.self_sampled |= callee->self_sampled && !callee->sampled;
    /* By chance, samples can take more from one edge than it had. The others make up for it. */
    if (changes[edge->callee].edges_self > (double)callee->self)
      edge->calls.self = xg_add_ticks(0, (double)edge->calls.self * (double)callee->self /
                                             changes[edge->callee].edges_self);
  }
  g_free(changes);
}

static uint32_t origin_of(xg_line_finder finder, uint32_t id) {
  const xg_label_row *row = xg_row_with_id(finder.rows, id);
  return row ? row->origin : id;
}

void xg_counted_find_lines(const xg_counted_sums *sums, const xg_scales *scales,
                           const xg_edges *edges, xg_line_finder finder, xg_profile *profile) {
  const xg_sampled_place *rows = sums->sampled_places.rows;
  for (size_t i = 0; i < sums->sampled_places.count; i++) {
    const xg_code_place *place = (const xg_code_place *)sums->places.rows + rows[i].place;
    size_t count = 0;
    const xg_source_frame *frames = finder.find(finder.context, place->id, place->offset, &count);
    const xg_function *function = NULL;
    const uint32_t owner = profile->functions[xg_edges_function_index(edges, rows[i].owner)].id;
    while (count && !function) {
      const uint32_t id = frames[--count].id;
      function = xg_profile_find_id(profile, origin_of(finder, owner) == id ? owner : id);
    }
    if (function && frames[count].line)
      xg_add_line(
          &profile->functions[function - profile->functions].lines,
          (xg_line){frames[count].line, rows[i].samples,
                    xg_add_ticks(0, scale_of(scales, rows[i].owner) * (double)rows[i].weight)});
  }
}

static uint64_t site_key(const xg_site_total *site) {
  return xg_pair((uint32_t)site->caller, (uint32_t)site->callee);
}

static int by_site_key(const void *left, const void *right) {
  return XG_COMPARE(site_key(left), site_key(right));
}

/* `sites` are in the order of by_site_key. */
static GArray *lines_of_edge(const xg_site_total *sites, size_t count, xg_line_finder finder,
                             xg_site_total edge) {
  const xg_site_total *site = bsearch(&edge, sites, count, sizeof *sites, by_site_key);
  GArray *lines = NULL;
  while (site && site > sites && !by_site_key(site - 1, &edge))
    site--;
  for (; site && site < sites + count && !by_site_key(site, &edge); site++) {
    size_t depth = 0;
    const xg_source_frame *frames =
        site->offset != XG_UNKNOWN_SITE
            ? finder.find(finder.context, (uint32_t)site->caller, (int32_t)site->offset, &depth)
            : NULL;
    xg_add_line(&lines, (xg_line){depth ? frames->line : 0, site->calls, site->ticks});
  }
  if (lines && !g_array_index(lines, xg_line, lines->len - 1).line)
    g_clear_pointer(&lines, g_array_unref);
  return lines;
}

/* The totals are of the whole recording, so they do not fit an edge that a filter, a ring or
 * --by-label has taken calls from. */
void xg_find_call_lines(const xg_recording *recording, xg_line_finder finder, xg_profile *profile) {
  size_t count;
  const xg_site_total *unsorted = xg_site_totals(recording, &count);
  if (!count)
    return;
  xg_site_total *sites = g_memdup2(unsorted, count * sizeof *sites);
  qsort(sites, count, sizeof *sites, by_site_key);
  for (xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    edge->lines = lines_of_edge(
        sites, count, finder,
        (xg_site_total){.caller = origin_of(finder, profile->functions[edge->caller].id),
                        .callee = origin_of(finder, profile->functions[edge->callee].id)});
    GArray *lines = xg_lines_add_up(edge) ? NULL : edge->lines;
    for (guint j = 0; lines && j < lines->len; j++)
      g_array_index(lines, xg_line, j) = (xg_line){.line = g_array_index(lines, xg_line, j).line};
  }
  g_free(sites);
}
