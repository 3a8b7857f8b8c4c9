/* Regroups a profile's fine histograms into the few bars that the report draws. */
#include "write/report/report.h"

#include <math.h>

enum { MOST_BARS = 48 };

/* So that steady calls look steady, and do not fill the chart. */
static const double narrowest_ratio = 1.5;

typedef struct {
  double from, to; /* in ticks */
  unsigned bars;
} axis;

static bool has_calls(const xg_histogram *histogram) {
  return histogram && histogram->size;
}

static double width_of(uint32_t bucket) {
  return ldexp(1, (int)xg_bucket_shift(bucket));
}

static axis axis_of(const xg_histogram *const *sides, size_t count) {
  axis fitted = {INFINITY, 0, MOST_BARS};
  for (size_t i = 0; i < count; i++) {
    if (has_calls(sides[i])) {
      uint32_t first = sides[i]->bins[0].bucket, last = sides[i]->bins[sides[i]->size - 1].bucket;
      fitted.from = MIN(fitted.from, MAX((double)xg_bucket_low(first), 1));
      fitted.to = MAX(fitted.to, (double)xg_bucket_low(last) + width_of(last));
    }
  }
  double margin = sqrt(MAX(narrowest_ratio * fitted.from / fitted.to, 1));
  fitted.from /= margin;
  fitted.to *= margin;
  /* A bar narrower than a bucket would show detail that is not there. */
  double buckets = log(fitted.to / fitted.from) * (1 << XG_BUCKET_BITS);
  fitted.bars = (unsigned)MIN(buckets, MOST_BARS);
  return fitted;
}

/* A bucket that a bar's edge cuts is shared out evenly. Rounding the running total, and not each
 * bar, keeps the number of calls. */
static void write_bars(xg_json *json, const char *key, const xg_histogram *histogram, axis along) {
  xg_json_open_array(json, key);
  const xg_bin *bin = histogram->bins, *end = bin + histogram->size;
  double passed = 0, written = 0;
  for (unsigned bar = 1; bar <= along.bars; bar++) {
    double edge = bar == along.bars
                      ? INFINITY
                      : along.from * pow(along.to / along.from, (double)bar / along.bars);
    double part = 0;
    for (; bin < end; bin++) {
      double covered = (edge - (double)xg_bucket_low(bin->bucket)) / width_of(bin->bucket);
      if (covered < 1) {
        part = MAX(covered, 0) * (double)bin->count;
        break;
      }
      passed += (double)bin->count;
    }
    xg_json_double(json, NULL, round(passed + part) - written);
    written = round(passed + part);
  }
  xg_json_close_array(json);
}

void xg_report_write_histogram(const xg_report *report, const char *key, const xg_histogram *base,
                               const xg_histogram *head) {
  if (!has_calls(base) && !has_calls(head))
    return;
  axis along = axis_of((const xg_histogram *[]){base, head}, 2);
  xg_json_open_object(report->json, key);
  xg_report_value(report, "from", along.from);
  xg_report_value(report, "to", along.to);
  if (has_calls(base))
    write_bars(report->json, "base", base, along);
  if (has_calls(head))
    write_bars(report->json, "counts", head, along);
  xg_json_close_object(report->json);
}
