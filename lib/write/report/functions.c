/* The report's functions and edges. */
#include "write/report/report.h"

#include "analyze/recording.h"
#include "profile/labels.h"
#include "support/containers/array.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "view/diff/places.h"
#include "view/look.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FUNCTIONS = 10000, MOST_EDGES = 30000, NAME_WIDTH = 200, SIGNATURE_WIDTH = 1000 };

static const struct {
  const char *key;
  xg_stat stat;
  bool of_edges;
} stats[] = {
    {"count", {XG_STAT_COUNT, 0}, true},
    {"sum", {XG_STAT_SUM, 0}, true},
    {"p99", {XG_STAT_PERCENTILE, XG_P99}, true},
    {"p90", {XG_STAT_PERCENTILE, XG_P90}, false},
    {"med", {XG_STAT_PERCENTILE, XG_P50}, false},
    {"mean", {XG_STAT_MEAN, 0}, false},
    {"min", {XG_STAT_MIN, 0}, false},
    {"max", {XG_STAT_MAX, 0}, false},
    {"total", {XG_STAT_TOTAL, 0}, true},
    {"self", {XG_STAT_SELF, 0}, false},
};

static double in_page_unit(const xg_report *report, double ticks) {
  bool timed = !report->profile->unit && report->profile->ticks_per_second;
  return timed ? ticks * (1e9 / (double)report->profile->ticks_per_second) : ticks;
}

void xg_report_value(const xg_report *report, const char *key, double ticks) {
  double value = in_page_unit(report, ticks);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  const char *format = fabs(value) >= 1e4 && fabs(value) < 1e18 ? "%.0f" : "%.5g";
  xg_json_number(report->json, key,
                 g_ascii_formatd(digits, sizeof digits, format, isfinite(value) ? value : 0));
}

static void list(xg_report *report, uint32_t function) {
  if (function != XG_ROOT && !report->places[function]) {
    g_array_append_val(report->listed, function);
    report->places[function] = report->listed->len;
  }
}

void xg_report_refer(xg_report *report, const char *key, uint32_t function) {
  list(report, function);
  xg_json_signed(report->json, key, (int64_t)report->places[function] - 1);
}

void xg_report_cite(xg_report *report, const char *key, uint32_t function) {
  report->cited[function] = true;
  xg_report_refer(report, key, function);
}

void xg_report_take_text(const xg_report *report, const char *key, char *text, size_t width) {
  char *shortened = text ? xg_text_shorten(text, width) : NULL;
  if (shortened)
    xg_json_string(report->json, key, shortened);
  g_free(shortened);
  g_free(text);
}

typedef struct {
  double weight;
  uint32_t index;
} weighed;

static int heaviest_first(const void *left, const void *right) {
  const weighed *a = left, *b = right;
  return a->weight != b->weight ? XG_COMPARE(b->weight, a->weight) : XG_COMPARE(a->index, b->index);
}

static double weight_of(const xg_calls *calls) {
  return calls ? (double)MAX(MAX(calls->total, calls->self), calls->count) : 0;
}

void xg_report_choose_functions(xg_report *report) {
  const xg_diff *diff = report->diff;
  if (diff) {
    const xg_diff_list lists[] = {diff->regressions, diff->improvements, diff->added, diff->removed,
                                  diff->others};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
      for (size_t j = 0; j < lists[i].count && report->listed->len < MOST_FUNCTIONS; j++)
        list(report, lists[i].rows[j]);
    return;
  }
  size_t count = report->profile->function_count;
  weighed *order = g_new(weighed, count);
  for (uint32_t i = 0; i < count; i++)
    order[i] = (weighed){weight_of(&report->profile->functions[i].calls), i};
  qsort(order, count, sizeof *order, heaviest_first);
  for (size_t i = 0; i < count && report->listed->len < MOST_FUNCTIONS; i++)
    list(report, order[i].index);
  g_free(order);
}

static bool read_stat(const xg_report *report, xg_side side, const xg_calls *calls, size_t index,
                      bool edge, double *value) {
  return (!edge || stats[index].of_edges) &&
         (report->diff ? xg_diff_value(report->diff, side, calls, stats[index].stat, value)
                       : xg_calls_value(report->profile, calls, stats[index].stat, value));
}

/* The page cannot tell how many digits these bear, so it gets them spelled out. */
static void write_sampled_stats(const xg_report *report, xg_side side, const xg_calls *calls,
                                bool edge) {
  if (!calls->self_sampled || (edge && !calls->sampled))
    return;
  xg_json_open_object(report->json, "sampled");
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++) {
    double value;
    if (xg_stat_is_sampled(calls, stats[i].stat) && read_stat(report, side, calls, i, edge, &value))
      xg_json_string(report->json, stats[i].key,
                     xg_calls_human(report->profile, calls, stats[i].stat, value).text);
  }
  xg_json_close_object(report->json);
}

/* Outside a diff, the one profile is the head. */
static void write_stats(const xg_report *report, xg_side side, const xg_calls *calls, bool edge) {
  if (!calls)
    return;
  xg_json_open_object(report->json, side == XG_BASE ? "base" : "stats");
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++) {
    double value;
    if (!read_stat(report, side, calls, i, edge, &value))
      continue;
    if (stats[i].stat.kind == XG_STAT_COUNT)
      xg_json_double(report->json, stats[i].key, value);
    else
      xg_report_value(report, stats[i].key, value);
  }
  write_sampled_stats(report, side, calls, edge);
  if (calls->open && !edge)
    xg_json_unsigned(report->json, "open", calls->open);
  xg_json_close_object(report->json);
}

static void write_flag(const xg_report *report, const char *key, bool flag) {
  if (flag)
    xg_json_bool(report->json, key, true);
}

static void write_names(const xg_report *report, uint32_t index) {
  const xg_function *function = &report->profile->functions[index];
  /* Links go by the name, so one that loses its middle must stay distinct. */
  char *name = xg_printable(report->names[index]);
  if (xg_text_width(name) > NAME_WIDTH) {
    char *numbered = g_strdup_printf("%s #%u", name, function->id);
    g_free(name);
    name = numbered;
  }
  if (strcmp(name, function->name) != 0)
    xg_report_take_text(report, "full", g_strdup(function->name), SIGNATURE_WIDTH);
  xg_report_take_text(report, "name", name, NAME_WIDTH);
  if (report->drawn[index]) {
    char id[16];
    g_snprintf(id, sizeof id, "F%u", function->id);
    xg_json_string(report->json, "node", id);
    xg_report_take_text(report, "drawnAs", g_strdup(report->drawn[index]), NAME_WIDTH);
  }
}

void xg_report_write_change(const xg_report *report, const char *key, uint32_t index) {
  const xg_diff *diff = report->diff;
  const xg_diff_row *row = &diff->rows[index];
  const xg_change *change = xg_diff_cause(row);
  bool compared =
      change->measured && (index == XG_ROOT || (row->sides[XG_BASE] && row->sides[XG_HEAD]));
  xg_json *json = report->json;
  xg_json_open_object(json, key);
  xg_json_string(json, "status", xg_diff_status(row));
  xg_json_string(json, "measure", xg_diff_measure_name(diff, index, row->cause).text);
  xg_json_string(json, "before", xg_diff_human(diff, index, row->cause, XG_BASE).text);
  xg_json_string(json, "after", xg_diff_human(diff, index, row->cause, XG_HEAD).text);
  xg_json_string(json, "amount", compared ? xg_human_amount(change).text : "");
  if (compared && isfinite(change->change))
    xg_json_double(json, "fraction", round(change->change * 1e4) / 1e4);
  xg_json_string(json, "interval", compared ? xg_human_interval(change).text : "");
  xg_report_value(report, "effect", change->effect);
  if (row->beneath->name) {
    xg_json_open_array(json, "beneath");
    for (const xg_diff_part *part = row->beneath; part < row->beneath + XG_DIFF_PARTS && part->name;
         part++) {
      xg_json_open_object(json, NULL);
      xg_report_take_text(report, "name", xg_short_name(&(xg_function){.name = part->name}),
                          NAME_WIDTH);
      xg_report_value(report, "effect", part->effect);
      write_flag(report, "waits", part->waits);
      xg_json_close_object(json);
    }
    xg_json_close_array(json);
  }
  xg_json_close_object(json);
}

static void write_label(const xg_report *report, const xg_function *function) {
  char *origin = g_strndup(function->name, xg_origin_name_size(function));
  xg_report_take_text(report, "label", g_strdup(function->label), NAME_WIDTH);
  xg_report_take_text(report, "labelOf", xg_short_name(&(xg_function){.name = origin}), NAME_WIDTH);
  g_free(origin);
}

static void write_kind(const xg_report *report, const xg_function *function) {
  if (function->label)
    write_label(report, function);
  write_flag(report, "span", function->span);
  xg_report_take_text(report, "module", g_strdup(function->module), NAME_WIDTH);
  write_flag(report, "unnamed", function->unnamed);
  write_flag(report, "library", function->library);
  write_flag(report, "guessed", function->guessed);
  write_flag(report, "holdsCounted", function->holds_counted);
  if (function->calls.untimed && report->profile->recording.ours)
    xg_json_string(report->json, "untimed", function->calls.uncounted ? "sampled" : "counted");
}

static void write_recorded(const xg_report *report, const xg_function *function) {
  if (xg_blocked_self(report->profile, function))
    xg_report_value(report, "blocked", (double)xg_blocked_self(report->profile, function));
  if (xg_suspended_self(report->profile, function))
    xg_report_value(report, "suspended", (double)xg_suspended_self(report->profile, function));
  if (function->calls.queued)
    xg_report_value(report, "queued", (double)function->calls.queued);
  if (function->calls.idle_total)
    xg_report_value(report, "idle", (double)function->calls.idle_total);
  char *remark = xg_sampling_remark(&function->calls);
  if (remark || function->holds_counted)
    xg_json_string(report->json, "sampling",
                   function->holds_counted ? "Its self time holds counted functions' time too."
                                           : remark);
  g_free(remark);
}

static void write_samples(const xg_report *report, const xg_function *function) {
  if (!function->lines)
    return;
  xg_json_open_array(report->json, "samples");
  for (guint i = 0; i < function->lines->len; i++) {
    xg_json_open_array(report->json, NULL);
    xg_json_unsigned(report->json, NULL, g_array_index(function->lines, xg_line, i).line);
    xg_json_unsigned(report->json, NULL, g_array_index(function->lines, xg_line, i).count);
    xg_json_close_array(report->json);
  }
  xg_json_close_array(report->json);
}

static void write_function(xg_report *report, uint32_t index) {
  const xg_diff *diff = report->diff;
  const xg_function *base = diff ? diff->rows[index].sides[XG_BASE] : NULL;
  const xg_function *head =
      diff ? diff->rows[index].sides[XG_HEAD] : &report->profile->functions[index];
  xg_json_open_object(report->json, NULL);
  write_names(report, index);
  const xg_profile *side = report->profile;
  const xg_function *latest = diff ? xg_diff_latest(diff, index, &side) : head;
  if (latest) {
    write_kind(report, latest);
    xg_report_write_source(report, side, latest, report->cited[index]);
    write_samples(report, latest);
  }
  if (!diff)
    write_recorded(report, head);
  write_stats(report, XG_BASE, base ? &base->calls : NULL, false);
  write_stats(report, XG_HEAD, head ? &head->calls : NULL, false);
  xg_report_write_histogram(report, "histogram", base ? base->calls.histogram : NULL,
                            head ? head->calls.histogram : NULL);
  if (diff) {
    xg_report_write_histogram(report, "selfHistogram", base ? base->self_histogram : NULL,
                              head ? head->self_histogram : NULL);
    xg_report_write_change(report, "change", index);
  }
  xg_json_close_object(report->json);
}

static const xg_calls *edge_calls(const xg_report *report, xg_side side, const xg_edge *edge) {
  if (report->diff)
    return xg_diff_edge(report->diff, side, edge->caller, edge->callee);
  return side == XG_HEAD ? &edge->calls : NULL;
}

static const xg_edge *in_head(const xg_diff *diff, const xg_edge *edge) {
  const xg_profile *head = diff->sides[XG_HEAD];
  const xg_function *from = diff->rows[edge->caller].sides[XG_HEAD],
                    *to = diff->rows[edge->callee].sides[XG_HEAD];
  return from && to && edge->caller != XG_ROOT
             ? xg_profile_find_edge(head, (uint32_t)(from - head->functions),
                                    (uint32_t)(to - head->functions))
             : NULL;
}

static void write_sites(const xg_report *report, const xg_edge *edge) {
  const xg_diff *diff = report->diff;
  edge = diff ? in_head(diff, edge) : edge;
  if (edge)
    xg_report_write_call_lines(report, diff ? diff->sides[XG_HEAD] : report->profile, edge);
}

static void write_edges(xg_report *report) {
  const xg_profile *profile = report->profile;
  weighed *order = g_new(weighed, profile->edge_count + 1);
  size_t count = 0;
  for (uint32_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if ((edge->caller == XG_ROOT || report->places[edge->caller]) && report->places[edge->callee])
      order[count++] = (weighed){weight_of(edge_calls(report, XG_BASE, edge)) +
                                     weight_of(edge_calls(report, XG_HEAD, edge)),
                                 i};
  }
  qsort(order, count, sizeof *order, heaviest_first);
  if (count > MOST_EDGES)
    xg_note(report->notes, "Callers and callees are listed for the heaviest %d of %zu edges.",
            MOST_EDGES, count);
  xg_json_open_array(report->json, "edges");
  for (size_t i = 0; i < MIN(count, MOST_EDGES); i++) {
    const xg_edge *edge = &profile->edges[order[i].index];
    xg_json_open_object(report->json, NULL);
    xg_report_refer(report, "caller", edge->caller);
    xg_report_refer(report, "callee", edge->callee);
    write_stats(report, XG_BASE, edge_calls(report, XG_BASE, edge), true);
    write_stats(report, XG_HEAD, edge_calls(report, XG_HEAD, edge), true);
    write_flag(report, "guessed", edge->guessed);
    write_sites(report, edge);
    xg_json_close_object(report->json);
  }
  xg_json_close_array(report->json);
  g_free(order);
}

void xg_report_write_functions(xg_report *report) {
  size_t count = report->profile->function_count;
  for (uint32_t i = 1; i < count; i++)
    if (report->drawn[i])
      list(report, i);
  if (report->listed->len < count - 1)
    xg_note(report->notes, "This report has the %u weightiest of %zu functions; -f json has all.",
            report->listed->len, count - 1);
  xg_json_open_array(report->json, "functions");
  for (guint i = 0; i < report->listed->len; i++)
    write_function(report, g_array_index(report->listed, uint32_t, i));
  xg_json_close_array(report->json);
  if (report->document->look->quotes_source && !report->has_lines)
    xg_note(report->document->notes, "--embed-source includes nothing, since " XG_NO_LINES);
  write_edges(report);
}
