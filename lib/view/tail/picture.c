#include "view/tail/picture.h"

#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "view/tail/requests.h"
#include "view/tail/words.h"
#include "view/waits.h"

#include <math.h>
#include <string.h>

enum { USUAL_NODES = 30, LIBRARY_NAME_COLUMNS = 40 };

/* A cause with less of the gap is drawn only on the way to another. */
static const double least_share = 0.01;
/* One with this much has its reason in its box. */
static const double major_share = 0.05;

typedef struct {
  const xg_tail *tail;
  const xg_explanation *explanation;
  const xg_cause **causes; /* by function */
  xg_picture *picture;
  const xg_source_options *source;
} drawing;

/* The square root keeps a cause with a tenth of the gap visibly warm. */
static double level_of(double share) {
  return sqrt(CLAMP(share, 0, 1));
}

static xg_colour colour_of(double share) {
  return xg_change_colour(share < 0 ? -level_of(-share) : level_of(share));
}

/* The graph to prune has the causes as its functions, numbered from 1. */
static void choose(const drawing *job, xg_prune_limits limits, xg_pruned *pruned) {
  const xg_explanation *explanation = job->explanation;
  double *scores = g_new0(double, explanation->cause_count + 1);
  xg_arc *arcs = g_new(xg_arc, explanation->edge_count + 2);
  for (size_t i = 0; i < explanation->cause_count; i++) {
    double share = fabs(explanation->causes[i].excess) / explanation->gap;
    scores[i + 1] = share >= least_share ? share : 0;
  }
  for (size_t i = 0; i < explanation->edge_count; i++) {
    const xg_edge *edge = &job->tail->profile->edges[explanation->edges[i].edge];
    arcs[i] = (xg_arc){(uint32_t)(job->causes[edge->caller] - explanation->causes) + 1,
                       (uint32_t)(job->causes[edge->callee] - explanation->causes) + 1,
                       MIN(fabs(explanation->edges[i].excess), explanation->gap)};
  }
  uint32_t top = (uint32_t)(job->causes[explanation->function] - explanation->causes) + 1;
  arcs[explanation->edge_count] = (xg_arc){XG_ROOT, top, explanation->gap};
  const xg_cause *preemption = job->causes[XG_ROOT];
  if (preemption)
    arcs[explanation->edge_count + 1] =
        (xg_arc){XG_ROOT, (uint32_t)(preemption - explanation->causes) + 1, explanation->gap};
  scores[top] = 1e9; /* it is shown whatever its own code does */
  limits.nodes = limits.nodes ? limits.nodes : USUAL_NODES;
  xg_scored_graph graph = {.scores = scores,
                           .function_count = explanation->cause_count + 1,
                           .arcs = arcs,
                           .arc_count = explanation->edge_count + 1 + (preemption != NULL),
                           .min_weight = limits.all ? 0 : least_share * explanation->gap};
  xg_prune(&graph, limits, pruned);
  g_free(arcs);
  g_free(scores);
}

static void add_node(const drawing *job, const xg_cause *cause, const char *name) {
  const xg_explanation *explanation = job->explanation;
  const xg_function *function = &job->tail->profile->functions[cause->function];
  double share = cause->excess / explanation->gap;
  char *reason = xg_tail_reason(job->tail, explanation, cause);
  char *spread = xg_tail_spread(explanation, cause);
  GString *detail = g_string_new(NULL);
  const char *state = xg_tail_state(job->tail, cause->state);
  g_string_printf(detail, "%s %s (%s)", xg_cause_excess(job->tail, explanation, cause).text,
                  state ? state : "self", xg_cause_share(job->tail, explanation, cause).text);
  char *full = xg_printable(cause->function == XG_ROOT ? name : function->name);
  xg_place place = xg_place_of(job->source, job->tail->profile, function);
  char *where = xg_printable(place.text ? place.text : "");
  char *tooltip = g_strdup_printf("%s\n%s%s%s\n%s\n%s", full, where, *where ? "\n" : "",
                                  detail->str, reason, spread);
  if (share >= major_share)
    g_string_append_printf(detail, "\n%s\nslow calls: %s", reason, spread);
  const xg_cause *part =
      share >= major_share ? xg_next_in_library(job->tail, explanation, cause, NULL) : NULL;
  if (part) {
    char *called =
        xg_text_shorten(job->tail->profile->functions[part->function].name, LIBRARY_NAME_COLUMNS);
    g_string_append_printf(detail, "\n%s in %s", xg_cause_excess(job->tail, explanation, part).text,
                           called);
    g_free(called);
  }
  char id[16];
  g_snprintf(id, sizeof id, "F%u", function->id);
  xg_picture_add_node(job->picture,
                      &(xg_picture_node){.id = id,
                                         .name = name,
                                         .detail = fabs(share) >= least_share ? detail->str : NULL,
                                         .tooltip = tooltip,
                                         .url = place.url,
                                         .colour = colour_of(share),
                                         .emphasis = level_of(fabs(share))});
  g_free(tooltip);
  g_free(where);
  xg_place_clear(&place);
  g_free(full);
  g_string_free(detail, TRUE);
  g_free(spread);
  g_free(reason);
}

static void add_edge(const drawing *job, const xg_link *link) {
  const xg_tail_edge *edge = &job->explanation->edges[link->arc];
  const xg_profile *profile = job->tail->profile;
  const xg_calls *callee = &profile->functions[profile->edges[edge->edge].callee].calls;
  double share = edge->excess / job->explanation->gap;
  GString *label = g_string_new(NULL);
  /* Durations of nested calls overlap, so their sum is no part of the gap. */
  if (callee->total >= callee->sum)
    g_string_append(label, xg_tail_excess(job->tail, edge->excess).text);
  xg_human before = xg_human_count(edge->typical_calls), after = xg_human_count(edge->slow_calls);
  if (strcmp(before.text, after.text) != 0)
    g_string_append_printf(label, "%s%s → %s calls", label->len ? "\n" : "", before.text,
                           after.text);
  xg_picture_add_edge(job->picture, &(xg_picture_edge){.from = link->caller,
                                                       .to = link->callee,
                                                       .label = label->len ? label->str : NULL,
                                                       .colour = colour_of(share),
                                                       .weight = level_of(fabs(share)),
                                                       .dashed = link->skipped > 0});
  g_string_free(label, TRUE);
}

/* From the span's own box, which stands for its time in the queue. */
static void add_worker(const drawing *job, uint32_t span_node) {
  const xg_explanation *explanation = job->explanation;
  const xg_profile *profile = job->tail->profile;
  const double share = job->causes[explanation->function]->excess / explanation->gap;
  const xg_branch *path[XG_WORKER_PATH];
  const size_t count = share >= major_share ? xg_tail_worker_path(job->tail, explanation, path) : 0;
  for (size_t i = 0; i < count; i++) {
    const xg_function *function = &profile->functions[path[i]->function];
    const double part = path[i]->total / explanation->slow_queued;
    const uint32_t node = job->picture->nodes->len;
    char id[16], *name = xg_short_name(function);
    g_snprintf(id, sizeof id, "W%zu", i);
    char *detail =
        g_strdup_printf("%s (%s) of the queue", xg_profile_human(profile, path[i]->total).text,
                        xg_human_share(part).text);
    xg_picture_add_node(job->picture, &(xg_picture_node){.id = id,
                                                         .name = name,
                                                         .detail = detail,
                                                         .colour = colour_of(share * part),
                                                         .square = function->library});
    xg_picture_add_edge(job->picture,
                        &(xg_picture_edge){.from = i ? node - 1 : span_node,
                                           .to = node,
                                           .label = i ? NULL : "queued behind",
                                           .colour = i ? colour_of(share * part) : XG_BLOCKED_BLUE,
                                           .weight = level_of(share * part) / 2,
                                           .dashed = i && path[i] > path[i - 1] + 1});
    g_free(detail);
    g_free(name);
  }
}

static void add_legend(const drawing *job, const xg_pruned *pruned) {
  const xg_tail *tail = job->tail;
  char *typical = xg_tail_typical_calls(tail, job->explanation);
  xg_picture_caption(job->picture, "Typical: %s", typical);
  g_free(typical);
  xg_picture_caption(
      job->picture, "A slow call takes %s more (%s against %s)",
      xg_profile_human(tail->profile, job->explanation->gap).text,
      xg_profile_human(tail->profile, xg_group_mean(job->explanation->slow)).text,
      xg_profile_human(tail->profile, xg_group_mean(job->explanation->typical)).text);
  xg_picture_caption(job->picture, "Share of that excess:");
  static const double shares[] = {-0.1, 0, 0.1, 0.5, 1};
  for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
    char label[8];
    g_snprintf(label, sizeof label, "%d%%", (int)lround(100 * shares[i]));
    xg_picture_swatch(job->picture, colour_of(shares[i]), label);
  }
  xg_picture_caption(job->picture, "Box: excess self time · Arrow: excess with callees, and "
                                   "calls in a typical → a slow call");
  bool bridged = false;
  for (size_t i = 0; i < pruned->link_count; i++)
    bridged |= pruned->links[i].skipped > 0;
  if (pruned->hidden_functions)
    xg_picture_caption(job->picture, "Hidden: %s%s",
                       xg_human_counted(pruned->hidden_functions, "function").text,
                       bridged ? " · Dashed arrow: through hidden functions" : "");
}

static void draw(drawing *job, xg_prune_limits limits) {
  const xg_explanation *explanation = job->explanation;
  job->causes = g_new0(const xg_cause *, job->tail->profile->function_count);
  for (size_t i = 0; i < explanation->cause_count; i++)
    job->causes[explanation->causes[i].function] = &explanation->causes[i];
  xg_pruned pruned;
  choose(job, limits, &pruned);

  uint32_t *shown = g_new(uint32_t, pruned.function_count);
  for (size_t i = 0; i < pruned.function_count; i++)
    shown[i] = explanation->causes[pruned.functions[i] - 1].function;
  char **names = xg_short_names(job->tail->profile, shown, pruned.function_count);
  for (size_t i = 0; i < pruned.function_count; i++)
    add_node(job, job->causes[shown[i]], shown[i] == XG_ROOT ? XG_PREEMPTION : names[i]);
  for (size_t i = 0; i < pruned.link_count; i++)
    add_edge(job, &pruned.links[i]);
  for (uint32_t i = 0; i < pruned.function_count; i++)
    if (shown[i] == explanation->function)
      add_worker(job, i);
  add_legend(job, &pruned);
  g_strfreev(names);
  g_free(shown);
  xg_pruned_clear(&pruned);
  g_free(job->causes);
}

xg_picture *xg_tail_picture(const xg_tail *tail, const xg_look *look) {
  if (!tail->explanation_count)
    return xg_picture_create("No function has slow calls");
  const xg_explanation *explanation = tail->explanations;
  char *name = xg_short_name(&tail->profile->functions[explanation->function]);
  char *title = g_strdup_printf("The tail of %s in %s", name, tail->profile->title);
  drawing job = {.tail = tail,
                 .explanation = explanation,
                 .picture = xg_picture_create(title),
                 .source = &look->source};
  if (explanation->wall_preempted_share > 0.5)
    xg_picture_caption(job.picture,
                       "By the wall clock, slow calls are slow mostly from preemption (%s)",
                       xg_human_share(explanation->wall_preempted_share).text);
  if (explanation->unfinished_count)
    xg_picture_caption(
        job.picture, "Still open and slow already: a call of %s so far",
        xg_profile_human(tail->profile, (double)explanation->unfinished->ref.duration).text);
  char *slow = xg_tail_slow_calls(tail, explanation);
  xg_picture_caption(job.picture, "Slow: %s", slow);
  if (explanation->slow.count)
    draw(&job, look->limits);
  if (xg_tail_shown_waits(tail, explanation)) {
    char *story = xg_wait_story(&look->source, tail->profile, tail->waits, explanation->waits.rows);
    xg_picture_caption(job.picture, "%s", story);
    g_free(story);
  }
  char *sentences[] = {xg_tail_chief_label(explanation), xg_tail_meanwhile(tail, explanation)};
  for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
    if (sentences[i])
      xg_picture_caption(job.picture, "%s", sentences[i]);
    g_free(sentences[i]);
  }
  xg_picture_caption_recording(job.picture, tail->profile);
  if (look->filters)
    xg_picture_caption(job.picture, "Filters: %s", look->filters);
  g_free(slow);
  g_free(title);
  g_free(name);
  return job.picture;
}
