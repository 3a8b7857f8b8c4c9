#include "analyze/diff/shift.h"

#include "support/containers/array.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Slopes run from 0, for a function that sleeps, to about 2, for one that lives off the cache. */
static const double slope_variance = 0.25;

typedef struct {
  double count, value, drift;
} group_mean;

static void find_means(const xg_observation *observations, size_t count, group_mean means[2]) {
  means[0] = means[1] = (group_mean){0};
  for (size_t i = 0; i < count; i++) {
    group_mean *mean = &means[observations[i].after];
    mean->count++;
    mean->value += (observations[i].value - mean->value) / mean->count;
    mean->drift += (observations[i].drift - mean->drift) / mean->count;
  }
}

bool xg_fit_shift(const xg_observation *observations, size_t count, xg_shift *fit) {
  group_mean means[2];
  find_means(observations, count, means);
  if (!means[0].count || !means[1].count)
    return false;
  double xx = 0, xy = 0, yy = 0;
  for (size_t i = 0; i < count; i++) {
    const group_mean *mean = &means[observations[i].after];
    double x = observations[i].drift - mean->drift, y = observations[i].value - mean->value;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }

  /* The variance decides how hard the slope is pulled, and the slope decides the variance. */
  double slope = 1, weight = 1, variance = 0, freedom = (double)count - 2;
  for (int round = 0; round < 4 && count > 2; round++) {
    variance = MAX(yy - 2 * slope * xy + slope * slope * xx, 0) / MAX(freedom, 0.5);
    double pull = MAX(variance, 1e-6) / slope_variance;
    weight = xx + pull;
    slope = (xy + pull) / weight;
    freedom = (double)count - 2 - xx / weight;
  }
  double raw = means[1].value - means[0].value, drifted = means[1].drift - means[0].drift;
  *fit = (xg_shift){
      .means = {means[0].value, means[1].value},
      .shift = raw - slope * drifted,
      .variance = variance,
      .leverage = 1 / means[0].count + 1 / means[1].count + drifted * drifted / weight,
      .freedom = freedom,
  };
  return true;
}

/* For whole degrees of freedom the distribution is a finite series in the cosine of an angle. */
double xg_student_tail(double t, unsigned freedom) {
  double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
  bool odd = freedom % 2;
  double term = odd ? cosine : 1, series = 0;
  for (unsigned k = 2 + odd; k <= freedom; k += 2) {
    series += term;
    term *= cosine * cosine * (k - 1) / k;
  }
  double within = odd ? (angle + sin(angle) * series) / G_PI_2 : sin(angle) * series;
  return MAX(1 - within, 0) / 2;
}

double xg_student_bound(double chance, unsigned freedom) {
  double low = 0, high = G_PI_2; /* as angles, so that the search is bounded */
  for (int i = 0; i < 40; i++) {
    double middle = (low + high) / 2;
    *(xg_student_tail(tan(middle), freedom) > chance ? &low : &high) = middle;
  }
  return tan(low);
}

static int compare_doubles(const void *left, const void *right) {
  return XG_COMPARE(*(const double *)left, *(const double *)right);
}

double xg_quantile(double *values, size_t count, double fraction) {
  qsort(values, count, sizeof *values, compare_doubles);
  double place = fraction * (double)(count - 1);
  size_t below = (size_t)place, above = MIN(below + 1, count - 1);
  return values[below] + (values[above] - values[below]) * (place - (double)below);
}
