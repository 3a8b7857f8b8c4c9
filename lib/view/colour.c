#include "view/colour.h"

#include "support/containers/array.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* A scale spans at least and at most these ratios. */
static const double narrowest = 4, widest = 10000;
static const double nearly_equal = 0.97, headroom = 2, footroom = 5;

static xg_colour mix(xg_colour from, xg_colour to, double part) {
  xg_colour mixed = 0;
  for (unsigned shift = 0; shift < 24; shift += 8) {
    double a = from >> shift & 0xff, b = to >> shift & 0xff;
    mixed |= (xg_colour)lround(a + (b - a) * part) << shift;
  }
  return mixed;
}

static xg_colour along(const xg_colour *stops, size_t count, double level) {
  double place = fmin(fmax(level, 0), 1) * (double)(count - 1);
  size_t stop = MIN((size_t)place, count - 2);
  return mix(stops[stop], stops[stop + 1], place - (double)stop);
}

xg_colour xg_heat_colour(double level) {
  /* Each is darker than the last, so the order survives without hue. */
  static const xg_colour stops[] = {0xb5b2ab, 0xbfa878, 0xe08a1e, 0xd1451b, 0x8e0b20};
  return along(stops, G_N_ELEMENTS(stops), level);
}

xg_colour xg_change_colour(double level) {
  static const xg_colour stops[] = {0x0b4f9e, 0x4393c3, 0xa4a9b0, 0xe0694a, 0xb2182b};
  return along(stops, G_N_ELEMENTS(stops), (level + 1) / 2);
}

xg_colour xg_tint(xg_colour colour, double strength) {
  return mix(XG_WHITE, colour, strength);
}

static int largest_first(const void *left, const void *right) {
  return XG_COMPARE(*(const double *)right, *(const double *)left);
}

xg_scale xg_scale_fit(double *values, size_t count) {
  if (count)
    qsort(values, count, sizeof *values, largest_first);
  /* A chain of callers repeats one value, which should count once. */
  size_t distinct = 0;
  for (size_t i = 0; i < count && values[i] > 0; i++)
    if (!distinct || values[i] < nearly_equal * values[distinct - 1])
      values[distinct++] = values[i];
  if (!distinct)
    return (xg_scale){1, narrowest};
  /* The top seventh may saturate, and the bottom third is all cold if its values are alike. */
  double high = fmin(values[0], headroom * values[distinct < 3 ? 0 : MAX(distinct / 7, 1)]);
  double low = fmin(values[distinct - 1 - distinct / 3], footroom * values[distinct - 1]);
  return (xg_scale){CLAMP(low, high / widest, high / narrowest), high};
}

double xg_scale_level(xg_scale scale, double value) {
  return value <= scale.low ? 0 : fmin(log(value / scale.low) / log(scale.high / scale.low), 1);
}

double xg_scale_value(xg_scale scale, double level) {
  return scale.low * pow(scale.high / scale.low, level);
}
