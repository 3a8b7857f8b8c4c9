#include "view/graph/picture.h"

#include "analyze/recording.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "view/graph/view.h"

#include <inttypes.h>
#include <math.h>

enum { TOOLTIP_NAME_COLUMNS = 2000 };

/* dot cannot lay out more than this, so tooltips would only swell the file. */
enum { MAX_DRAWABLE_LINKS = 20000 };

/* The shares of self time that are worth a second line of numbers in a box, and a third. */
static const double notable_self = 0.01, large_self = 0.05;

static GString *new_line(GString *lines) {
  return lines->len ? g_string_append_c(lines, '\n') : lines;
}

static void append_user_text(GString *lines, const char *text) {
  char *shown = xg_text_shorten(text, TOOLTIP_NAME_COLUMNS);
  g_string_append(lines, shown);
  g_free(shown);
}

/* A line such as "self 1.20 ms (3.4%)", unless there is no such value. */
static void add_value(GString *lines, const xg_profile *profile, const xg_calls *calls,
                      xg_stat stat, bool named) {
  double value;
  if (!xg_calls_value(profile, calls, stat, &value))
    return;
  new_line(lines);
  if (named && stat.kind != XG_STAT_COUNT)
    g_string_append_printf(lines, "%s ", xg_stat_name(stat).text);
  g_string_append(lines, xg_calls_human(profile, calls, stat, value).text);
  if (profile->whole && (stat.kind == XG_STAT_TOTAL || stat.kind == XG_STAT_SELF))
    g_string_append_printf(
        lines, " (%s)", xg_calls_share(profile, calls, stat, value, (double)profile->whole).text);
}

static void add_open(GString *lines, const xg_calls *calls) {
  if (calls->open)
    g_string_append_printf(new_line(lines), "%s open", xg_human_count((double)calls->open).text);
}

static void add_queued(GString *lines, const xg_profile *profile, const xg_calls *calls) {
  if (calls->queued)
    g_string_append_printf(new_line(lines), "queued %s",
                           xg_profile_human(profile, (double)calls->queued).text);
}

static void add_all_values(GString *lines, const xg_profile *profile, const xg_calls *calls) {
  static const xg_stat_kind kinds[] = {XG_STAT_COUNT,      XG_STAT_TOTAL, XG_STAT_SELF,
                                       XG_STAT_SUM,        XG_STAT_MEAN,  XG_STAT_MIN,
                                       XG_STAT_PERCENTILE, XG_STAT_MAX};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (kinds[i] != XG_STAT_PERCENTILE)
      add_value(lines, profile, calls, (xg_stat){kinds[i], 0}, true);
    else
      for (size_t slot = 0; slot < profile->percentile_count; slot++)
        add_value(lines, profile, calls, XG_PERCENTILE(profile->percentiles[slot]), true);
  }
  add_open(lines, calls);
  add_queued(lines, profile, calls);
  if (calls->idle_total)
    g_string_append_printf(lines, "\nidle %s",
                           xg_profile_human(profile, (double)calls->idle_total).text);
  char *sampling = xg_sampling_remark(calls);
  if (sampling)
    g_string_append(new_line(lines), sampling);
  g_free(sampling);
}

static void add_hottest_line(GString *lines, const xg_function *function) {
  const xg_line *hottest = NULL;
  uint64_t samples = 0;
  for (guint i = 0; function->lines && i < function->lines->len; i++) {
    const xg_line *each = &g_array_index(function->lines, xg_line, i);
    hottest = !hottest || each->count > hottest->count ? each : hottest;
    samples += each->count;
  }
  if (hottest)
    g_string_append_printf(lines, "\nline %" PRIu32 " has %" PRIu64 " of its %s", hottest->line,
                           hottest->count, xg_human_counted(samples, "sample").text);
}

/* A kind of wait that has under a tenth of the time goes unnamed. */
static const char *wait_word(const xg_function *function) {
  return function->suspended <= function->blocked / 10       ? "blocked"
         : function->suspended >= function->blocked / 10 * 9 ? "suspended"
                                                             : "blocked or suspended";
}

static char *function_tooltip(const xg_profile *profile, const xg_function *function,
                              const char *place) {
  GString *lines = g_string_new(NULL);
  append_user_text(lines, function->name);
  if (place)
    append_user_text(new_line(lines), place);
  add_all_values(lines, profile, &function->calls);
  add_hottest_line(lines, function);
  if (function->blocked > function->calls.idle)
    g_string_append_printf(
        lines, "\n%s %s", wait_word(function),
        xg_profile_human(profile, (double)(function->blocked - function->calls.idle)).text);
  if (function->preempted)
    g_string_append_printf(lines, "\npreempted %s",
                           xg_profile_human(profile, (double)function->preempted).text);
  if (function->guessed)
    g_string_append(lines, "\nWhen some of its calls ended is a guess.");
  return g_string_free(lines, FALSE);
}

static double share_of(const xg_profile *profile, uint64_t ticks) {
  return profile->whole ? (double)ticks / (double)profile->whole : 0;
}

static uint64_t running_self(const xg_profile *profile, const xg_function *function) {
  return function->calls.self - xg_blocked_self(profile, function);
}

/* By default: the cost, the value behind the colour, and any notable self time. */
static char *function_detail(const xg_graph_view *view, const xg_function *function) {
  const xg_profile *profile = view->profile;
  const xg_calls *calls = &function->calls;
  xg_stat cost = xg_cost_stat(profile), colour = view->node_colour;
  GString *lines = g_string_new(NULL);
  if (function->library && function->module)
    append_user_text(lines, function->module);
  if (view->look->vertex_label.given) {
    add_value(lines, profile, calls, view->look->vertex_label.stat, true);
  } else {
    add_value(lines, profile, calls, cost, false);
    bool explains_colour = colour.kind != cost.kind && colour.kind != XG_STAT_SELF;
    if (explains_colour &&
        xg_view_node_value(view, (uint32_t)(function - profile->functions), &(double){0}))
      add_value(lines, profile, calls, colour, true);
    else if ((function->span || function->label) && calls->count > 1)
      add_value(lines, profile, calls, XG_PERCENTILE(XG_P99), true);
    double self = share_of(profile, running_self(profile, function));
    if (cost.kind != XG_STAT_SELF &&
        self >= (explains_colour && !calls->untimed ? large_self : notable_self))
      g_string_append_printf(new_line(lines), "self %s%s",
                             xg_calls_share(profile, calls, XG_STAT(SELF),
                                            (double)running_self(profile, function),
                                            (double)profile->whole)
                                 .text,
                             function->holds_counted ? XG_HOLDING_MARK : "");
  }
  if (calls->idle || (xg_is_idle(calls) && share_of(profile, calls->total) < notable_self))
    g_string_append_printf(new_line(lines), "idle %s",
                           xg_profile_human(profile, (double)calls->idle_total).text);
  uint64_t blocked = xg_blocked_self(profile, function);
  if (share_of(profile, blocked) >= notable_self || blocked > calls->total / 10)
    g_string_append_printf(new_line(lines), "%s %s", wait_word(function),
                           xg_profile_human(profile, (double)blocked).text);
  add_queued(lines, profile, calls);
  add_open(lines, calls);
  if (function->guessed)
    g_string_append(lines, lines->len ? " ?" : "?");
  return g_string_free(lines, FALSE);
}

static xg_colour function_colour(const xg_graph_view *view, uint32_t index) {
  double value;
  if (!xg_view_node_value(view, index, &value))
    return XG_GREY;
  return xg_view_only_waits(view, index) ? XG_BLOCKED_BLUE
                                         : xg_heat_colour(xg_scale_level(view->node_scale, value));
}

static xg_colour edge_colour(const xg_graph_view *view, uint32_t index) {
  double value;
  if (!xg_view_edge_value(view, index, &value))
    return XG_GREY;
  return xg_view_only_waits(view, view->profile->edges[index].callee)
             ? XG_BLOCKED_BLUE
             : xg_heat_colour(xg_scale_level(view->edge_scale, value));
}

static void add_function(const xg_graph_view *view, uint32_t index, const char *name,
                         double largest_self, xg_picture *picture) {
  const xg_function *function = &view->profile->functions[index];
  char *id = g_strdup_printf("F%" PRIu32, function->id);
  char *detail = function_detail(view, function);
  xg_place place = xg_place_of(&view->look->source, view->profile, function);
  char *tooltip = function_tooltip(view->profile, function, place.text);
  double self = (double)running_self(view->profile, function);
  xg_picture_add_node(picture, &(xg_picture_node){
                                   .id = id,
                                   .name = name,
                                   .detail = detail,
                                   .tooltip = tooltip,
                                   .url = place.url,
                                   .colour = function_colour(view, index),
                                   .emphasis = largest_self ? sqrt(self / largest_self) : 0,
                                   .dashed = function->calls.open > 0,
                                   .plain = xg_view_is_off_scale(view, index),
                                   .square = function->library,
                               });
  xg_place_clear(&place);
  g_free(tooltip);
  g_free(detail);
  g_free(id);
}

static void add_functions(const xg_graph_view *view, char **names, xg_picture *picture) {
  const xg_pruned *pruned = &view->pruned;
  const xg_profile *profile = view->profile;
  uint64_t running = profile->whole;
  for (size_t i = 1; profile->recording.knows_waits && i < profile->function_count; i++)
    running -= xg_blocked_self(profile, &profile->functions[i]);
  uint64_t largest_self = running / 10; /* in a flat profile, nothing stands out */
  for (size_t i = 0; i < pruned->function_count; i++)
    largest_self =
        MAX(largest_self, running_self(profile, &profile->functions[pruned->functions[i]]));
  for (size_t i = 0; i < pruned->function_count; i++) {
    if (pruned->functions[i] != XG_ROOT)
      add_function(view, pruned->functions[i], names[i], (double)largest_self, picture);
    else
      xg_picture_add_node(
          picture, &(xg_picture_node){.id = "F0",
                                      .name = names[i],
                                      .tooltip = "The caller of each thread's first functions",
                                      .colour = XG_GREY});
  }
}

static char *edge_label(const xg_graph_view *view, const xg_edge *edge) {
  const xg_calls *calls = &edge->calls;
  const xg_profile *profile = view->profile;
  xg_stat_choice choice = view->look->edge_label;
  xg_stat stat = xg_chosen_or(choice, xg_cost_stat(profile));
  GString *label = g_string_new(NULL);
  double value;
  const bool only_open = calls->open && !calls->count;
  const bool timed_open = xg_calls_time(profile, calls) > calls->sum;
  /* Calls that were not timed have no percentile, and their mean takes its place. */
  const bool as_mean = (!choice.given || (calls->untimed && xg_is_latency(stat))) &&
                       xg_calls_value(profile, calls, XG_STAT(MEAN), &value);
  if (xg_is_idle(calls) && (!choice.given || xg_is_latency(stat)))
    g_string_printf(label, "%s ×\nmostly idle",
                    xg_human_count((double)(calls->count + calls->open)).text);
  else if (as_mean)
    g_string_printf(label, "%s ×\n%s", xg_human_count((double)calls->count).text,
                    xg_calls_human(profile, calls, XG_STAT(MEAN), value).text);
  else if ((!only_open || (timed_open && stat.kind != XG_STAT_COUNT)) &&
           xg_calls_value(profile, calls, stat, &value))
    g_string_append(label, xg_calls_human(profile, calls, stat, value).text);
  /* A mean leaves out the open calls, which the arrow's width has. */
  if (!xg_is_idle(calls) && (only_open ? stat.kind != XG_STAT_NONE : as_mean && timed_open))
    add_open(label, calls);
  if (edge->guessed)
    g_string_append(label, label->len ? " ?" : "?");
  return g_string_free(label, FALSE);
}

static char *edge_tooltip(const xg_graph_view *view, const xg_link *link, char **names) {
  const xg_edge *edge = &view->profile->edges[link->arc];
  GString *lines = g_string_new(NULL);
  append_user_text(lines, names[link->caller]);
  g_string_append(lines, link->skipped ? " → … → " : " → ");
  append_user_text(lines, names[link->callee]);
  if (link->skipped) {
    g_string_append_printf(lines, "\nthrough %s; the numbers are for the calls from ",
                           xg_human_counted(link->skipped, "hidden function").text);
    char *last = xg_short_name(&view->profile->functions[edge->caller]);
    append_user_text(lines, last);
    g_free(last);
  }
  char *sites = xg_sites_text(&view->look->source, view->profile, edge);
  if (sites)
    append_user_text(g_string_append(lines, "\ncalled at "), sites);
  g_free(sites);
  add_all_values(lines, view->profile, &edge->calls);
  if (edge->guessed)
    g_string_append(lines, "\nThe caller or the end of some of these calls is a guess.");
  return g_string_free(lines, FALSE);
}

static void add_link(const xg_graph_view *view, const xg_link *link, char **names,
                     xg_picture *picture) {
  char *label = edge_label(view, &view->profile->edges[link->arc]);
  char *tooltip =
      view->pruned.link_count <= MAX_DRAWABLE_LINKS ? edge_tooltip(view, link, names) : NULL;
  xg_picture_add_edge(picture, &(xg_picture_edge){
                                   .from = link->caller,
                                   .to = link->callee,
                                   .label = label,
                                   .tooltip = tooltip,
                                   .colour = edge_colour(view, link->arc),
                                   .weight = sqrt(view->relevance.edge_shares[link->arc]),
                                   .dashed = link->skipped > 0,
                                   .hollow = view->profile->edges[link->arc].calls.untimed,
                               });
  g_free(tooltip);
  g_free(label);
}

static bool find_node(const xg_pruned *pruned, uint32_t function, uint32_t *node) {
  for (*node = 0; *node < pruned->function_count && pruned->functions[*node] != function;)
    ++*node;
  return *node < pruned->function_count;
}

static void add_wait(const xg_graph_view *view, const xg_notable_wait *wait, char **names,
                     xg_picture *picture) {
  xg_picture_edge edge = {.colour = XG_BLOCKED_BLUE,
                          .weight = sqrt(MIN(share_of(view->profile, wait->total), 1)) / 2};
  if (!find_node(&view->pruned, wait->waiter, &edge.from) ||
      !find_node(&view->pruned, wait->holder, &edge.to))
    return;
  char *label =
      g_strdup_printf("waits %s", xg_profile_human(view->profile, (double)wait->total).text);
  GString *lines = g_string_new(NULL);
  append_user_text(lines, names[edge.from]);
  g_string_append_printf(lines, " %s for ", label);
  append_user_text(lines, names[edge.to]);
  g_string_append_printf(lines, "\n%s", xg_human_counted(wait->count, "time").text);
  edge.label = label;
  edge.tooltip = lines->str;
  xg_picture_add_wait(picture, &edge);
  g_string_free(lines, TRUE);
  g_free(label);
}

xg_picture *xg_view_picture(const xg_graph_view *view) {
  const xg_pruned *pruned = &view->pruned;
  xg_picture *picture = xg_picture_create(view->profile->title);
  char **names = xg_short_names(view->profile, pruned->functions, pruned->function_count);
  add_functions(view, names, picture);
  for (size_t i = 0; i < pruned->link_count; i++)
    add_link(view, &pruned->links[i], names, picture);
  for (guint i = 0; i < view->relevance.waits->len; i++)
    add_wait(view, &g_array_index(view->relevance.waits, xg_notable_wait, i), names, picture);
  xg_graph_legend(view, picture);
  g_strfreev(names);
  return picture;
}

xg_picture *xg_graph_picture(const xg_profile *profile, const xg_look *look) {
  xg_graph_view view;
  xg_graph_view_init(&view, profile, look);
  xg_picture *picture = xg_view_picture(&view);
  xg_graph_view_clear(&view);
  return picture;
}
