/* The whole profile as JSON, which is also the saved profile. See docs/json.md. */
#include "profile/saved.h"
#include "profile/threads.h"
#include "syntax/json.h"
#include "write/writer.h"

#include <string.h>

xg_write_function xg_write_profile_json;

static void write_known_text(xg_json *json, const char *key, const char *text) {
  if (text)
    xg_json_string(json, key, text);
}

static void write_nonzero(xg_json *json, const char *key, uint64_t value) {
  if (value)
    xg_json_unsigned(json, key, value);
}

static void write_stat(xg_json *json, const xg_profile *profile, const xg_calls *calls,
                       xg_stat stat) {
  uint64_t value;
  if (xg_calls_exact(profile, calls, stat, &value))
    xg_json_unsigned(json, xg_stat_name(stat).text, value);
}

static void write_flag(xg_json *json, const char *key, bool flag) {
  if (flag)
    xg_json_bool(json, key, true);
}

static void write_sampling(xg_json *json, const xg_calls *calls) {
  if (calls->untimed)
    xg_json_bool(json, "timed", false);
  write_nonzero(json, "counted", calls->counted);
  if (calls->sampled)
    xg_json_unsigned(json, "samples", calls->samples);
  if (calls->self_sampled)
    xg_json_unsigned(json, "self_samples", calls->self_samples);
  write_nonzero(json, "queued", calls->queued);
  write_nonzero(json, "idle", calls->idle);
  write_nonzero(json, "idle_total", calls->idle_total);
}

static void write_lines(xg_json *json, const GArray *lines, const char *count, const char *time) {
  if (!lines)
    return;
  xg_json_open_array(json, "lines");
  for (guint i = 0; i < lines->len; i++) {
    const xg_line *line = &g_array_index(lines, xg_line, i);
    xg_json_open_object(json, NULL);
    xg_json_unsigned(json, "line", line->line);
    if (line->count) {
      xg_json_unsigned(json, count, line->count);
      xg_json_unsigned(json, time, line->time);
    }
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

static void write_calls(xg_json *json, const xg_profile *profile, const xg_calls *busy) {
  const xg_calls whole = xg_with_idle_time(*busy), *calls = &whole;
  write_stat(json, profile, calls, XG_STAT(COUNT));
  if (calls->open || (profile->stats & XG_HAS(XG_STAT_MAX)))
    xg_json_unsigned(json, "open", calls->open);
  write_stat(json, profile, calls, XG_STAT(MIN));
  for (size_t i = 0; i < profile->percentile_count; i++)
    write_stat(json, profile, calls, XG_PERCENTILE(profile->percentiles[i]));
  write_stat(json, profile, calls, XG_STAT(MAX));
  write_stat(json, profile, calls, XG_STAT(SUM));
  write_stat(json, profile, calls, XG_STAT(TOTAL));
  write_stat(json, profile, calls, XG_STAT(SELF));
  write_sampling(json, calls);
}

/* Pairs of a step to the next bucket and its count, since steps have fewer digits than buckets. */
static void write_histogram(xg_json *json, const char *key, const xg_histogram *histogram) {
  if (!histogram || !histogram->size)
    return;
  xg_json_open_array(json, key);
  for (size_t i = 0; i < histogram->size; i++) {
    const xg_bin *bin = &histogram->bins[i];
    xg_json_unsigned(json, NULL, bin->bucket - (i ? bin[-1].bucket : 0));
    xg_json_unsigned(json, NULL, bin->count);
  }
  xg_json_close_array(json);
}

static void write_function(xg_json *json, const xg_profile *profile, const xg_function *function) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "id", function->id);
  xg_json_string(json, "name", function->name);
  write_known_text(json, "label", function->label);
  write_flag(json, "span", function->span);
  write_flag(json, "unnamed", function->unnamed);
  if (g_strcmp0(function->symbol, function->name) != 0)
    write_known_text(json, "symbol", function->symbol);
  write_known_text(json, "module", function->module);
  write_flag(json, "library", function->library);
  xg_location location = xg_function_location(profile, function);
  write_known_text(json, "file", location.file);
  write_nonzero(json, "line", location.line);
  write_nonzero(json, "last_line", location.last_line);
  write_known_text(json, "md5", location.md5);
  write_calls(json, profile, &function->calls);
  if (profile->has_self_med && xg_timed_count(&function->calls))
    xg_json_unsigned(json, "self_med", function->self_med);
  if (profile->recording.knows_waits) {
    xg_json_unsigned(json, "blocked",
                     function->blocked - MIN(function->blocked, function->suspended));
    xg_json_unsigned(json, "preempted", function->preempted);
    write_nonzero(json, "suspended", function->suspended);
  }
  write_flag(json, "guessed", function->guessed);
  write_flag(json, "lumped", function->lumped);
  write_flag(json, "holds_counted", function->holds_counted);
  write_lines(json, function->lines, "samples", "self");
  if (function->extras) {
    xg_json_open_array(json, "extras");
    for (guint i = 0; i < profile->extra_columns->len; i++)
      xg_json_unsigned(json, NULL, function->extras[i]);
    xg_json_close_array(json);
  }
  write_histogram(json, "histogram", function->calls.histogram);
  write_histogram(json, "self_histogram", function->self_histogram);
  xg_json_close_object(json);
}

static void write_edge(xg_json *json, const xg_profile *profile, const xg_edge *edge) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "caller", profile->functions[edge->caller].id);
  xg_json_unsigned(json, "callee", profile->functions[edge->callee].id);
  write_calls(json, profile, &edge->calls);
  write_flag(json, "guessed", edge->guessed);
  GArray *sites = xg_edge_sites(profile, edge);
  if (sites) {
    xg_json_open_array(json, "sites");
    for (guint i = 0; i < sites->len; i++)
      xg_json_unsigned(json, NULL, g_array_index(sites, uint32_t, i));
    xg_json_close_array(json);
    g_array_unref(sites);
  }
  write_lines(json, edge->lines, "count", "sum");
  write_histogram(json, "histogram", edge->calls.histogram);
  xg_json_close_object(json);
}

static void write_anomalies(xg_json *json, xg_anomalies anomalies) {
  xg_json_open_object(json, "anomalies");
  for (size_t i = 0; i < G_N_ELEMENTS(xg_anomaly_fields); i++) {
    uint64_t count = *xg_anomaly_field(&anomalies, i);
    if (count || !xg_anomaly_fields[i].rare)
      xg_json_unsigned(json, xg_anomaly_fields[i].key, count);
  }
  xg_json_close_object(json);
}

static void write_header(xg_json *json, const xg_profile *profile) {
  xg_json_string(json, "format", XG_SAVED_FORMAT);
  xg_json_unsigned(json, "version", XG_SAVED_VERSION);
  xg_json_unsigned(json, "ticks_per_second", profile->ticks_per_second);
  write_known_text(json, "unit", profile->unit);
  /* Traces give the same profile whatever their format, but other profilers' have their own ways.
   */
  if (!(profile->stats & XG_HAS(XG_STAT_MAX)) && strcmp(profile->format, XG_SAVED_READER) != 0)
    xg_json_string(json, "source", profile->format);
  write_flag(json, "approximate", profile->approximate);
  write_flag(json, "renumbered", profile->renumbered);
  write_flag(json, "filtered", profile->filtered);
  if (profile->runs > 1)
    xg_json_unsigned(json, "runs", profile->runs);
  write_nonzero(json, "threads", profile->threads);
  write_nonzero(json, "duration", profile->duration);
  write_nonzero(json, "deepest", profile->deepest);
  write_anomalies(json, profile->anomalies);
  if (xg_recording_tells(&profile->recording))
    xg_recording_write(&profile->recording, "recording", json);
  if (profile->extra_columns->len) {
    xg_json_open_array(json, "extra_columns");
    for (guint i = 0; i < profile->extra_columns->len; i++)
      xg_json_string(json, NULL, profile->extra_columns->pdata[i]);
    xg_json_close_array(json);
  }
}

static void write_holds(xg_json *json, const GArray *holds) {
  if (!holds)
    return;
  xg_json_open_array(json, "waits");
  for (guint i = 0; i < holds->len; i++) {
    const xg_hold *hold = &g_array_index(holds, xg_hold, i);
    xg_json_open_object(json, NULL);
    xg_json_string(json, "function", hold->waiter);
    xg_json_string(json, "holder", hold->holder);
    xg_json_unsigned(json, "count", hold->count);
    xg_json_unsigned(json, "total", hold->total);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

xg_error *xg_write_profile_json(const xg_document *document, FILE *out) {
  const xg_profile *profile = document->profile;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  write_header(json, profile);
  xg_json_open_array(json, "functions");
  for (size_t i = 1; i < profile->function_count; i++)
    write_function(json, profile, &profile->functions[i]);
  xg_json_close_array(json);
  xg_json_open_array(json, "edges");
  for (size_t i = 0; i < profile->edge_count; i++)
    write_edge(json, profile, &profile->edges[i]);
  xg_json_close_array(json);
  write_holds(json, profile->holds);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
