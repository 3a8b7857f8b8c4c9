/* Estimates how far a value moved between two groups of runs, and how sure that is. */
#ifndef XG_ANALYZE_DIFF_SHIFT_H
#define XG_ANALYZE_DIFF_SHIFT_H

#include <stdbool.h>
#include <stddef.h>

/* One run's value, and how slow the machine was in it. Both are logarithms. */
typedef struct {
  double value, drift;
  bool after; /* which group it is in */
} xg_observation;

typedef struct {
  double means[2]; /* before and after */
  double shift;    /* their difference, less what drift accounts for */
  double variance; /* of one run about the fit; 0 without degrees of freedom */
  double leverage; /* the variance of `shift` for each unit of `variance` */
  double freedom;
} xg_shift;

/* Fits value = level + slope * drift + shift * after. The slope is pulled towards 1 as far as the
 * runs leave it open. False if a group is empty. */
bool xg_fit_shift(const xg_observation *observations, size_t count, xg_shift *fit);

/* The chance that Student's t exceeds `t`, which is at least 0. */
double xg_student_tail(double t, unsigned freedom);
/* The t that is exceeded with this chance, which is below a half. */
double xg_student_bound(double chance, unsigned freedom);

/* Sorts `values`, of which there is at least one, and interpolates between the nearest two. */
double xg_quantile(double *values, size_t count, double fraction);

#endif
