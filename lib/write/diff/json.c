/* A comparison as JSON. docs/json.md lists the fields. */
#include "view/diff/places.h"
#include "view/look.h"
#include "write/place.h"
#include "write/writer.h"

#include <math.h>

xg_write_function xg_write_diff_json;

static const char *const measure_keys[XG_MEASURE_COUNT_] = {
    [XG_MEASURE_TYPICAL] = "self_typical", [XG_MEASURE_MEDIAN] = "self_med",
    [XG_MEASURE_CALLS] = "count",          [XG_MEASURE_MEAN] = "self_mean",
    [XG_MEASURE_TAIL] = "self_p99",        [XG_MEASURE_STAT] = "stat",
    [XG_MEASURE_REPETITION] = "iteration", [XG_MEASURE_HOLDING] = "waited_for",
};
static const char *const whole_keys[XG_MEASURE_COUNT_] = {[XG_MEASURE_TYPICAL] = "typical",
                                                          [XG_MEASURE_CALLS] = "count",
                                                          [XG_MEASURE_MEAN] = "self",
                                                          [XG_MEASURE_REPETITION] = "iteration"};

/* Rounded, since further digits would only show the order in which the runs were added up. */
static void write_estimate(xg_json *json, const char *key, double value, double steps) {
  if (!isnan(value))
    xg_json_double(json, key, round(value * steps) / steps + 0.0);
}

static void write_change(xg_json *json, const xg_diff *diff, uint32_t row, xg_measure measure) {
  const xg_change *change = &diff->rows[row].changes[measure];
  for (xg_side side = 0; side < XG_SIDES; side++)
    if (xg_diff_has_value(diff, row, measure, side))
      write_estimate(json, xg_side_names[side], change->values[side], 1e3);
  if (!change->measured)
    return;
  write_estimate(json, "change", change->change, 1e6);
  write_estimate(json, "low", change->low, 1e6);
  write_estimate(json, "high", change->high, 1e6);
}

static void write_row(xg_json *json, const char *key, const xg_document *document, uint32_t index) {
  const xg_diff *diff = document->diff;
  const xg_diff_row *row = &diff->rows[index];
  const char *const *keys = index == XG_ROOT ? whole_keys : measure_keys;
  xg_json_open_object(json, key);
  xg_json_string(json, "name", xg_diff_name(diff, index));
  xg_write_guess_json(json, &diff->both->functions[index]);
  xg_write_place_json(json, xg_diff_place(diff, &document->look->source, index));
  xg_json_string(json, "status", xg_diff_status(row));
  xg_json_string(json, "measure", keys[row->cause]);
  write_change(json, diff, index, row->cause);
  write_estimate(json, "effect", xg_diff_cause(row)->effect, 1e3);
  if (row->beneath->name) {
    xg_json_open_array(json, "beneath");
    for (size_t i = 0; i < XG_DIFF_PARTS && row->beneath[i].name; i++) {
      xg_json_open_object(json, NULL);
      xg_json_string(json, "name", row->beneath[i].name);
      write_estimate(json, "effect", row->beneath[i].effect, 1e3);
      if (row->beneath[i].waits)
        xg_json_bool(json, "waits", true);
      xg_json_close_object(json);
    }
    xg_json_close_array(json);
  }
  xg_json_open_object(json, "measures");
  for (xg_measure measure = 0; measure < XG_MEASURE_COUNT_; measure++) {
    if (!row->changes[measure].measured)
      continue;
    xg_json_open_object(json, keys[measure]);
    write_change(json, diff, index, measure);
    xg_json_close_object(json);
  }
  xg_json_close_object(json);
  xg_json_close_object(json);
}

static void write_list(xg_json *json, const char *key, const xg_document *document,
                       xg_diff_list list) {
  xg_json_open_array(json, key);
  for (size_t i = 0; i < list.count; i++)
    write_row(json, NULL, document, list.rows[i]);
  xg_json_close_array(json);
}

static void write_timing(xg_json *json, const xg_timing *timing) {
  xg_json_open_object(json, "untraced");
  xg_json_unsigned(json, "runs", timing->pairs);
  for (xg_side side = 0; side < XG_SIDES; side++)
    write_estimate(json, xg_side_names[side], timing->seconds[side], 1e6);
  write_estimate(json, "change", timing->change, 1e6);
  write_estimate(json, "low", timing->low, 1e6);
  write_estimate(json, "high", timing->high, 1e6);
  xg_json_close_object(json);
}

static void write_benchmarks(xg_json *json, const xg_diff *diff) {
  xg_json_open_array(json, diff->named_benchmarks ? "benchmarks" : "loops");
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_benchmark *benchmark = &diff->benchmarks[i];
    const xg_change change = xg_benchmark_change(benchmark);
    xg_json_open_object(json, NULL);
    xg_json_string(json, "name", benchmark->name);
    if (benchmark->unit)
      xg_json_string(json, "per", benchmark->unit);
    xg_json_string(json, "status", xg_benchmark_status(diff, benchmark));
    if (change.measured) {
      xg_json_unsigned(json, "runs", benchmark->timing.pairs);
      for (xg_side side = 0; side < XG_SIDES; side++)
        write_estimate(json, xg_side_names[side], change.values[side], 1e12);
      write_estimate(json, "change", change.change, 1e6);
      write_estimate(json, "low", change.low, 1e6);
      write_estimate(json, "high", change.high, 1e6);
    }
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

xg_error *xg_write_diff_json(const xg_document *document, FILE *out) {
  const xg_diff *diff = document->diff;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", "xgraph-diff");
  xg_json_unsigned(json, "version", 1);
  xg_json_string(json, "verdict", xg_outcome_name(diff->outcome));
  if (diff->timing.pairs)
    write_timing(json, &diff->timing);
  xg_json_unsigned(json, "base_runs", diff->run_counts[XG_BASE]);
  xg_json_unsigned(json, "head_runs", diff->run_counts[XG_HEAD]);
  xg_json_double(json, "threshold", diff->options.threshold);
  if (diff->options.stat.kind != XG_STAT_NONE)
    xg_json_string(json, "stat", xg_stat_name(diff->options.stat).text);
  if (diff->approximate)
    xg_json_bool(json, "approximate", true);
  xg_json_unsigned(json, "ticks_per_second", diff->both->ticks_per_second);
  if (diff->both->unit)
    xg_json_string(json, "unit", diff->both->unit);
  if (diff->benchmark_count == 1 && diff->benchmarks->unit)
    xg_json_string(json, "per", diff->benchmarks->unit);
  if (diff->benchmark_count)
    write_benchmarks(json, diff);
  write_row(json, "whole", document, XG_ROOT);
  write_list(json, "regressions", document, diff->regressions);
  write_list(json, "improvements", document, diff->improvements);
  write_list(json, "added", document, diff->added);
  write_list(json, "removed", document, diff->removed);
  write_list(json, "others", document, diff->others);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
