/* Steers programs that use Google Benchmark, and hears their results, through the variables that
 * it reads in place of flags. So they may be anywhere in a command, and there may be several. */
#ifndef XG_COMPARE_GOOGLE_BENCHMARK_H
#define XG_COMPARE_GOOGLE_BENCHMARK_H

#include "compare/background.h"

typedef struct {
  char *name;        /* as it is shown: a later program's namesake has a number */
  char *own_name;    /* as the harness knows it */
  double seconds;    /* of one iteration, by the wall clock */
  double running;    /* the same on the processor, or 0 if the benchmark keeps its own time */
  double iterations; /* of its last round */
  char *failure;     /* why it has no time, or NULL */
} xg_harness_result;

typedef struct {
  double least_seconds;   /* for each benchmark */
  const GPtrArray *names; /* the own names of those to run, or NULL for the command's choice */
} xg_harness_request;

enum { XG_HARNESS_VARIABLES = 5 };

/* One run. */
typedef struct {
  char *command; /* to run in place of the user's */
  char *path;
  int fifo;
  GString *report;
  xg_background reader;
  char *saved[XG_HARNESS_VARIABLES];
} xg_harness_run;

/* Changes our environment until xg_harness_end, which must follow even after an error. */
xg_error *xg_harness_begin(xg_harness_run *run, const char *folder, const char *command,
                           xg_harness_request request);
/* Appends to an array from xg_harness_results, unless it is NULL. Other programs give nothing. */
xg_error *xg_harness_end(xg_harness_run *run, GArray *results);

GArray *xg_harness_results(void);
/* What the command asks for by --benchmark_min_time, or 0. */
double xg_harness_stated_seconds(const char *command);

#endif
