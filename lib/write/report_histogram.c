/* Regroups a profile's fine histograms into the few bars that the report draws. */
#include "write/report.h"

#include <math.h>

enum { MOST_BARS = 48 };

/* So that steady calls look steady, and do not fill the chart. */
static const double narrowest_ratio = 1.5;

typedef struct {
  double from, to; /* in ticks */
  unsigned bars;
} axis;

static bool has_histogram(const xg_calls *calls) {
  return calls && calls->histogram && calls->histogram->size;
}

static axis axis_of(const xg_calls *const *sides, size_t count) {
  axis fitted = {INFINITY, 0, MOST_BARS};
  for (size_t i = 0; i < count; i++) {
    if (has_histogram(sides[i])) {
      fitted.from = MIN(fitted.from, MAX((double)sides[i]->min, 1));
      fitted.to = MAX(fitted.to, (double)sides[i]->max + 1);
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
      double width = ldexp(1, (int)xg_bucket_shift(bin->bucket));
      double covered = (edge - (double)xg_bucket_low(bin->bucket)) / width;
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

void xg_report_write_histogram(const xg_report *report, const xg_calls *base,
                               const xg_calls *head) {
  if (!has_histogram(base) && !has_histogram(head))
    return;
  axis along = axis_of((const xg_calls *[]){base, head}, 2);
  xg_json_open_object(report->json, "histogram");
  xg_report_value(report, "from", along.from);
  xg_report_value(report, "to", along.to);
  if (has_histogram(base))
    write_bars(report->json, "base", base->histogram, along);
  if (has_histogram(head))
    write_bars(report->json, "counts", head->histogram, along);
  xg_json_close_object(report->json);
}
