/* The legend of a call graph: what was read, how to read the picture, and what it leaves out. */
#include "view/graph/view.h"

#include "analyze/diagnose.h"

enum { SWATCHES = 5 };

static G_GNUC_PRINTF(2, 3) void add_part(GString *line, const char *format, ...) {
  if (line->len)
    g_string_append(line, " · ");
  va_list values;
  va_start(values, format);
  g_string_append_vprintf(line, format, values);
  va_end(values);
}

static void end_line(GString *line, xg_picture *picture) {
  if (line->len)
    xg_picture_caption(picture, "%s", line->str);
  g_string_truncate(line, 0);
}

static void describe_input(const xg_profile *profile, GString *line) {
  if (profile->stats & XG_HAS(XG_STAT_COUNT))
    add_part(line, "%s", xg_human_counted(profile->call_count, "call").text);
  if (profile->threads)
    add_part(line, "%s", xg_human_counted(profile->threads, "thread").text);
  if (profile->duration)
    add_part(line, "%s elapsed", xg_profile_human(profile, (double)profile->duration).text);
  if (profile->whole)
    add_part(line, "100%% = %s %s", xg_profile_human(profile, (double)profile->whole).text,
             profile->unit ? profile->unit : "in all functions");
  if (profile->approximate)
    add_part(line, "~ marks percentiles within 1%%");
}

static void describe_labels(const xg_graph_view *view, GString *line) {
  const xg_look *look = view->look;
  xg_stat cost = xg_cost_stat(view->profile);
  if (xg_chosen_or(look->vertex_label, cost).kind != XG_STAT_NONE)
    add_part(line, "Box: %s", xg_stat_name(xg_chosen_or(look->vertex_label, cost)).text);
  if (view->profile->whole)
    add_part(line, "Larger name: more self %s%s",
             view->profile->unit ? view->profile->unit : "time",
             view->profile->recording.knows_waits ? " running" : "");
  if (!view->pruned.link_count)
    return;
  if (!look->edge_label.given && (view->profile->stats & XG_HAS(XG_STAT_MEAN)))
    add_part(line, "Arrow: calls × mean");
  else if (xg_chosen_or(look->edge_label, cost).kind != XG_STAT_NONE)
    add_part(line, "Arrow: %s", xg_stat_name(xg_chosen_or(look->edge_label, cost)).text);
  add_part(line, "Wider arrow: larger share");
}

static void add_key(const xg_profile *profile, const char *what, xg_stat stat, xg_scale scale,
                    xg_picture *picture) {
  bool counts = stat.kind == XG_STAT_COUNT;
  if (stat.kind == XG_STAT_NONE || !(profile->call_count || profile->whole))
    return;
  xg_picture_caption(picture, "%s: %s", what, xg_stat_name(stat).text);
  for (int i = 0; i < SWATCHES; i++) {
    double level = i / (SWATCHES - 1.0), value = xg_scale_value(scale, level);
    const xg_human amount = counts ? xg_human_count(value) : xg_profile_human(profile, value);
    const char *bound = *amount.text == '<' ? "" : i == 0 ? "≤ " : i == SWATCHES - 1 ? "≥ " : "";
    char *label = g_strconcat(bound, amount.text, NULL);
    xg_picture_swatch(picture, xg_heat_colour(level), label);
    g_free(label);
  }
}

static void add_keys(const xg_graph_view *view, xg_picture *picture) {
  bool shared = xg_view_has_one_scale(view);
  if (view->pruned.link_count && !shared)
    add_key(view->profile, "Arrow colour", view->edge_colour, view->edge_scale, picture);
  add_key(view->profile, shared ? "Colour" : "Box colour", view->node_colour, view->node_scale,
          picture);
}

static void describe_hidden(const xg_graph_view *view, GString *line) {
  const xg_pruned *pruned = &view->pruned;
  size_t all = view->profile->function_count - 1;
  if (pruned->hidden_functions)
    add_part(line, "Hidden: %zu of %zu functions", pruned->hidden_functions, all);
  if (pruned->hidden_arcs)
    g_string_append_printf(line, line->len ? " and %s" : "Hidden: %s",
                           xg_human_counted(pruned->hidden_arcs, "minor arrow").text);
}

static void describe_dashes(const xg_graph_view *view, GString *line) {
  const xg_pruned *pruned = &view->pruned;
  bool bridged = false, counted = false, open = false;
  for (size_t i = 0; i < pruned->link_count; i++) {
    bridged |= pruned->links[i].skipped > 0;
    counted |= view->profile->edges[pruned->links[i].arc].calls.untimed;
  }
  for (size_t i = 0; i < pruned->function_count; i++)
    open |= view->profile->functions[pruned->functions[i]].calls.open > 0;
  if (counted)
    add_part(line, "Dotted arrow, hollow head: not timed%s",
             xg_is_latency(view->look->edge_label.stat) ? ", so calls × mean" : "");
  if (bridged)
    add_part(line, "Dashed arrow: through hidden functions");
  if (open)
    add_part(line, "Dashed box: has %s",
             view->profile->recording.times_open_calls ? "open calls" : "calls that never ended");
}

static void describe_marks(const xg_graph_view *view, GString *line) {
  const xg_pruned *pruned = &view->pruned;
  bool guessed = false, waiting = false, library = false, unscaled = false;
  for (size_t i = 0; i < pruned->link_count; i++)
    guessed |= view->profile->edges[pruned->links[i].arc].guessed;
  for (size_t i = 0; i < pruned->function_count; i++) {
    guessed |= view->profile->functions[pruned->functions[i]].guessed;
    library |= view->profile->functions[pruned->functions[i]].library;
    unscaled |= xg_view_is_off_scale(view, pruned->functions[i]);
    waiting |= !xg_view_is_off_scale(view, pruned->functions[i]) &&
               xg_view_only_waits(view, pruned->functions[i]);
  }
  if (waiting)
    add_part(line, "Blue: mostly blocked%s",
             xg_has_suspensions(view->profile) ? " or suspended" : "");
  if (unscaled)
    add_part(line, "White box: runs once or is idle, so it is off the scale");
  if (library)
    add_part(line, "Square box: in a library");
  if (guessed)
    add_part(line, "?: rests on a guess, after a jump or an exception");
}

void xg_graph_legend(const xg_graph_view *view, xg_picture *picture) {
  GString *line = g_string_new(NULL);
  describe_input(view->profile, line);
  end_line(line, picture);
  if (view->look->filters)
    xg_picture_caption(picture, "Filtered: %s", view->look->filters);
  if (view->pruned.function_count > view->relevance.graph.show_root) {
    describe_labels(view, line);
    end_line(line, picture);
    describe_dashes(view, line);
    end_line(line, picture);
    if (picture->waits->len)
      add_part(line, "Blue arrow from a dot: waits for that function");
    describe_marks(view, line);
    end_line(line, picture);
    add_keys(view, picture);
  }
  if (view->profile->function_count == 1)
    xg_picture_caption(picture, "There are no calls to draw.");
  else if (!view->profile->edge_count)
    xg_picture_caption(picture, "This input names no callers; xgraph top ranks its functions.");
  describe_hidden(view, line);
  end_line(line, picture);
  xg_picture_caption_recording(picture, view->profile);
  char *anomalies = xg_anomalies_summary(view->profile);
  if (anomalies)
    xg_picture_caption(picture, "Anomalies: %s", anomalies);
  g_free(anomalies);
  g_string_free(line, TRUE);
}
