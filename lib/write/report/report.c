/* The HTML report of a profile, a tail or a diff. */
#include "write/report/report.h"
#include "write/picture/picture.h"

#include "analyze/lookup.h"
#include "support/text/text.h"
#include "view/diff/picture.h"
#include "view/diff/places.h"
#include "view/graph/picture.h"

#include <math.h>

xg_write_function xg_write_report;

/* Graphviz needs a second for this many, and minutes for a few thousand. */
enum { MOST_NODES = 300 };

static void write_lines(xg_json *json, const char *key, char *const *lines, size_t count) {
  xg_json_open_array(json, key);
  for (size_t i = 0; i < count; i++) {
    char *printable = xg_printable(lines[i]);
    xg_json_string(json, NULL, printable);
    g_free(printable);
  }
  xg_json_close_array(json);
}

static void write_facts(const xg_report *report) {
  const xg_profile *profile = report->profile;
  xg_notes *facts = xg_notes_create();
  if (report->diff)
    xg_note(facts, "%s against %s",
            xg_human_counted(report->diff->run_counts[XG_BASE], "base run").text,
            xg_human_counted(report->diff->run_counts[XG_HEAD], "head run").text);
  else if (profile->stats & XG_HAS(XG_STAT_COUNT))
    xg_note(facts, "%s", xg_human_counted(profile->call_count, "call").text);
  xg_note(facts, "%s", xg_human_counted(profile->function_count - 1, "function").text);
  if (!report->diff && profile->threads)
    xg_note(facts, "%s", xg_human_counted(profile->threads, "thread").text);
  if (!report->diff && profile->duration)
    xg_note(facts, "recorded for %s", xg_profile_human(profile, (double)profile->duration).text);
  if (profile->unit)
    xg_note(facts, "values are %s", profile->unit);
  if (report->document->look->filters)
    xg_note(facts, "%s", report->document->look->filters);
  write_lines(report->json, "facts", (char **)facts->pdata, facts->len);
  g_ptr_array_unref(facts);
}

static void write_heading(const xg_report *report) {
  const xg_profile *profile = report->profile;
  xg_json_string(report->json, "title", report->title);
  xg_json_string(report->json, "unit",
                 profile->unit               ? profile->unit
                 : profile->ticks_per_second ? "ns"
                                             : "ticks");
  xg_report_value(report, "whole", (double)profile->whole);
  xg_report_value(report, "clockStep", (double)profile->recording.clock_step);
  xg_json_bool(report->json, "approximate",
               report->diff ? report->diff->sides[XG_BASE]->approximate ||
                                  report->diff->sides[XG_HEAD]->approximate
                            : profile->approximate);
  if (profile->recording.ours)
    xg_json_string(report->json, "clock", xg_clock_names[profile->recording.clock]);
  if (report->document->tail)
    xg_json_string(report->json, "firstView", "tails");
  write_facts(report);
}

static void write_captions(xg_json *json, const GArray *captions) {
  xg_json_open_array(json, "captions");
  for (guint i = 0; i < captions->len; i++) {
    const xg_caption *caption = &g_array_index(captions, xg_caption, i);
    xg_json_open_object(json, NULL);
    xg_json_string(json, "text", caption->text);
    xg_json_open_array(json, "swatches");
    for (size_t j = 0; j < caption->swatch_count; j++) {
      char colour[8];
      g_snprintf(colour, sizeof colour, "#%06x", caption->swatches[j].colour);
      xg_json_open_object(json, NULL);
      xg_json_string(json, "colour", colour);
      xg_json_string(json, "label", caption->swatches[j].label);
      xg_json_close_object(json);
    }
    xg_json_close_array(json);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static char *drawn_name(const xg_picture_node *node) {
  GString *name = g_string_new(node->scope);
  g_string_append(name, node->name);
  g_string_replace(name, "\n", "", 0);
  return g_string_free(name, FALSE);
}

/* The page sets the legend itself, so that it stays in view. */
static xg_error *write_picture(xg_report *report, const xg_picture *picture) {
  xg_picture bare = *picture;
  bare.title = "";
  bare.captions = g_array_new(FALSE, FALSE, sizeof(xg_caption));
  char *svg = NULL;
  xg_error *error = xg_picture_svg(&bare, &svg);
  g_array_unref(bare.captions);
  if (error)
    return error;
  xg_json_open_object(report->json, "graph");
  xg_json_string(report->json, "svg", svg);
  write_captions(report->json, picture->captions);
  xg_json_close_object(report->json);
  g_free(svg);
  for (guint i = 0; i < picture->nodes->len; i++) {
    const xg_picture_node *node = &g_array_index(picture->nodes, xg_picture_node, i);
    const xg_function *function =
        xg_profile_find_id(report->profile, (uint32_t)g_ascii_strtoull(node->id + 1, NULL, 10));
    if (function)
      report->drawn[function - report->profile->functions] = drawn_name(node);
  }
  return NULL;
}

static xg_error *write_graph(xg_report *report, bool *drawn) {
  xg_look look = *report->document->look;
  if (report->profile->function_count > MOST_NODES &&
      (look.limits.all || look.limits.nodes > MOST_NODES)) {
    look.limits = (xg_prune_limits){.nodes = MOST_NODES, .links = look.limits.links};
    xg_note(report->document->notes, "the graph of a report has at most %d functions", MOST_NODES);
  }
  xg_picture *picture = report->diff ? xg_diff_picture(report->diff, &look)
                                     : xg_graph_picture(report->profile, &look);
  *drawn = picture->nodes->len > 0;
  xg_error *error = *drawn ? write_picture(report, picture) : NULL;
  xg_picture_free(picture);
  return error;
}

static void write_list(xg_report *report, const char *title, xg_diff_list list) {
  xg_json_open_object(report->json, NULL);
  xg_json_string(report->json, "title", title);
  xg_json_open_array(report->json, "functions");
  for (size_t i = 0; i < list.count; i++)
    if (list.rows[i] == XG_ROOT || report->places[list.rows[i]])
      xg_report_refer(report, NULL, list.rows[i]);
  xg_json_close_array(report->json);
  xg_json_close_object(report->json);
}

static void write_benchmarks(const xg_report *report) {
  const xg_diff *diff = report->diff;
  const xg_benchmark **ranked = xg_ranked_benchmarks(diff);
  xg_json_string(report->json, "benchmarksTitle",
                 diff->named_benchmarks ? "Benchmarks" : "Each call of");
  xg_json_open_array(report->json, "benchmarks");
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_change change = xg_benchmark_change(ranked[i]);
    char *name = xg_printable(ranked[i]->name);
    xg_json_open_object(report->json, NULL);
    xg_json_string(report->json, "name", name);
    xg_json_string(report->json, "status", xg_benchmark_status(diff, ranked[i]));
    xg_json_string(report->json, "before", xg_benchmark_time(ranked[i], XG_BASE).text);
    xg_json_string(report->json, "after", xg_benchmark_time(ranked[i], XG_HEAD).text);
    xg_json_string(report->json, "amount", xg_human_amount(&change).text);
    xg_json_string(report->json, "interval", xg_human_interval(&change).text);
    if (change.measured && isfinite(change.low) && isfinite(change.high)) {
      xg_json_open_array(report->json, "range");
      for (size_t j = 0; j < 3; j++)
        xg_json_double(report->json, NULL,
                       round(1e4 * (double[]){change.low, change.change, change.high}[j]) / 1e4);
      xg_json_close_array(report->json);
    }
    xg_json_close_object(report->json);
    g_free(name);
  }
  xg_json_close_array(report->json);
  g_free(ranked);
}

static void write_diff(xg_report *report) {
  const xg_diff *diff = report->diff;
  char *verdict = xg_diff_verdict(diff), **remarks = xg_diff_remarks(diff);
  xg_json_open_object(report->json, "diff");
  char *sentence = xg_diff_sentence(diff, &report->document->look->source);
  xg_json_string(report->json, "sentence", sentence);
  g_free(sentence);
  xg_json_string(report->json, "verdict", verdict);
  xg_json_string(report->json, "outcome", xg_outcome_name(diff->outcome));
  write_benchmarks(report);
  /* The first remark is on the whole program, if that was compared. */
  xg_json_bool(report->json, "leadsWithWhole", *remarks && !diff->named_benchmarks);
  xg_json_double(report->json, "threshold", diff->options.threshold);
  xg_json_bool(report->json, "knowsNoise", diff->knows_noise || diff->by_turns);
  xg_report_write_change(report, "whole", XG_ROOT);
  write_lines(report->json, "remarks", remarks, g_strv_length(remarks));
  xg_json_open_array(report->json, "lists");
  const bool judged = diff->knows_noise || diff->by_turns || diff->outcome == XG_FAILS;
  write_list(report, judged ? "Regressions" : "Slower in this run", diff->regressions);
  write_list(report, judged ? "Improvements" : "Faster in this run", diff->improvements);
  write_list(report, "Added", diff->added);
  write_list(report, "Removed", diff->removed);
  xg_json_close_array(report->json);
  xg_json_close_object(report->json);
  g_strfreev(remarks);
  g_free(verdict);
}

static void write_missing(const xg_report *report, bool has_graph) {
  const char *why_no_graph = !report->profile->edge_count
                                 ? "This input does not say which function called which."
                             : report->diff ? "No function changed enough to be drawn."
                                            : "No function took time enough to be drawn.";
  xg_json_open_object(report->json, "missing");
  xg_json_string(report->json, "graph", has_graph ? NULL : why_no_graph);
  xg_json_string(report->json, "flame", report->why_no_flame);
  xg_json_string(report->json, "tails", report->why_no_tails);
  xg_json_string(report->json, "waits", report->why_no_waits);
  xg_json_close_object(report->json);
}

static xg_error *write_data(xg_report *report) {
  xg_json_open_object(report->json, NULL);
  write_heading(report);
  xg_report_choose_functions(report);
  bool has_graph = false;
  xg_error *error = report->profile->edge_count ? write_graph(report, &has_graph) : NULL;
  if (!error && report->diff)
    write_diff(report);
  if (error)
    return error;
  if (!report->diff) {
    xg_report_write_calls(report);
    xg_report_write_waits(report);
  }
  xg_report_write_functions(report);
  write_missing(report, has_graph);
  xg_notes_append(report->notes, report->document->notes);
  xg_notes *notes = xg_notes_joined(report->notes);
  write_lines(report->json, "notes", (char **)notes->pdata, notes->len);
  g_ptr_array_unref(notes);
  xg_json_close_object(report->json);
  return NULL;
}

xg_error *xg_write_report(const xg_document *document, FILE *out) {
  const xg_diff *diff = document->diff;
  const xg_profile *profile = diff ? diff->both : document->profile;
  xg_report report = {.document = document,
                      .profile = profile,
                      .diff = diff,
                      .title = diff ? xg_diff_title(diff) : g_strdup(profile->title),
                      .names = xg_all_short_names(profile),
                      .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                      .places = g_new0(uint32_t, profile->function_count),
                      .drawn = g_new0(char *, profile->function_count),
                      .cited = g_new0(bool, profile->function_count),
                      .notes = xg_notes_create()};
  xg_notes_append(report.notes, profile->notes);
  xg_error *error = xg_report_write_page(&report, write_data, out);
  g_free(report.title);
  g_strfreev(report.names);
  g_array_unref(report.listed);
  g_free(report.places);
  for (size_t i = 0; i < profile->function_count; i++)
    g_free(report.drawn[i]);
  g_free(report.drawn);
  g_free(report.cited);
  g_clear_pointer(&report.sources, g_hash_table_unref);
  g_ptr_array_unref(report.notes);
  g_free(report.why_no_flame);
  g_free(report.why_no_tails);
  return error;
}
