/* libxgraph: latency statistics of call graphs, from XRay traces and the other inputs of xgraph.
 *
 * Errors.    A function that can fail returns NULL, or an error for the caller to free. After an
 *            error its results are untouched. The library prints nothing of its own. When memory
 *            runs out, the largest allocations give errors, and others abort.
 * Lifetimes. Each handle belongs to the caller, and does not depend on the arguments it was made
 *            from. A string lives as long as the handle that gave it. Freeing NULL does nothing.
 * Threads.   Different handles may be used on different threads at once. On one handle, calls may
 *            overlap too, except that xgraph_write, xgraph_compare and xgraph_diff_write, which may
 *            read debug information, must not overlap each other.
 * Options.   Zero a struct and set its `size`; zero always means the default. Later versions only
 *            add members at the end. A NULL pointer gives all the defaults.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef XGRAPH_XGRAPH_H
#define XGRAPH_XGRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xgraph_error xgraph_error;
typedef struct xgraph_profile xgraph_profile;
typedef struct xgraph_diff xgraph_diff;

/* Of the library that is running, such as "2.0.0". */
const char *xgraph_version(void);

const char *xgraph_error_message(const xgraph_error *error);
void xgraph_error_free(xgraph_error *error);

/* Loading */

typedef struct {
  size_t size;
  /* As for -m: "FILE" or "N=FILE", NULL-terminated. By default names are found beside the trace. */
  const char *const *maps;
  /* Up to four percentiles to make exact besides med, p90 and p99, such as "p99.9",
   * NULL-terminated. Others can be read too, and are within 1%. */
  const char *const *percentiles;
  uint32_t jobs;        /* threads; by default, one for each core */
  uint32_t keep_stacks; /* nonzero to allow the formats flamegraph, folded and pprof */
  size_t explain;       /* nonzero to give an "html" report its flame graph, tails and timelines */
  size_t inlined;       /* nonzero to list the inlined functions that samples fell in */
  size_t by_label;      /* nonzero for a function named "FUNCTION [VALUE]" for each label */
} xgraph_load_options;

/* Reads the inputs, in any format that xgraph knows, and merges them. */
xgraph_error *xgraph_load(const char *const *paths, size_t count,
                          const xgraph_load_options *options, xgraph_profile **profile);
void xgraph_profile_free(xgraph_profile *profile);

/* Warnings for the user, such as a trace's anomalies. NULL past the last. */
const char *xgraph_note(const xgraph_profile *profile, size_t index);
/* The rate of the ticks that times are given in, or 0 if the input does not say. */
uint64_t xgraph_ticks_per_second(const xgraph_profile *profile);

/* Walking. Function 0 is the root, which calls each thread's first function. */

size_t xgraph_function_count(const xgraph_profile *profile);
/* Full and demangled, and not always valid UTF-8. NULL past the last. */
const char *xgraph_function_name(const xgraph_profile *profile, size_t function);
size_t xgraph_edge_count(const xgraph_profile *profile);
/* False past the last. */
bool xgraph_edge_ends(const xgraph_profile *profile, size_t edge, size_t *caller, size_t *callee);

/* `statistic` is spelled as for the tool: "count", "p99", "self". A mean is rounded down. False if
 * there is no such value: the name is unknown, the input cannot give it, or no call has ended.
 * With xgraph's recorder, "self" and "total" include the calls that were still open, and idle time.
 * A function that it counted has no minimum, maximum or percentile. Three more names tell of that:
 * "counted" is the calls that were not timed, "samples" is there only if the times rest on that
 * many samples, and "idle" is a part of "self". */
bool xgraph_function_statistic(const xgraph_profile *profile, size_t function,
                               const char *statistic, uint64_t *value);
bool xgraph_edge_statistic(const xgraph_profile *profile, size_t edge, const char *statistic,
                           uint64_t *value);

/* Writing */

typedef struct {
  size_t size;
  const char *format; /* as for -f: "svg", "json", "html" */
  const char *edge_label, *edge_colour, *vertex_label, *vertex_colour; /* statistics */
  size_t nodes;                                  /* the most functions to draw; SIZE_MAX for all */
  void (*warn)(void *context, const char *text); /* gets what the tool would warn of */
  void *warn_context;
} xgraph_write_options;

/* Writes what `xgraph graph` would, and flushes `out`. */
xgraph_error *xgraph_write(const xgraph_profile *profile, const xgraph_write_options *options,
                           FILE *out);

/* Comparing */

/* Each profile is one run. `threshold` is the smallest change that counts, 0.1 for 10%; with 0 it
 * is the tool's default, under which a single run a side never counts as regressed. */
xgraph_error *xgraph_compare(xgraph_profile *const *base, size_t base_count,
                             xgraph_profile *const *head, size_t head_count, double threshold,
                             xgraph_diff **diff);
void xgraph_diff_free(xgraph_diff *diff);

/* The verdict of `xgraph diff --check`. */
bool xgraph_diff_regressed(const xgraph_diff *diff);
/* The function to blame at this rank, largest effect first, or NULL past the last. Unless `change`
 * is NULL it gets the size of the change, 0.2 for 20% more. */
const char *xgraph_diff_regression(const xgraph_diff *diff, size_t rank, double *change);
/* Writes what `xgraph diff` would, and flushes `out`. */
xgraph_error *xgraph_diff_write(const xgraph_diff *diff, const xgraph_write_options *options,
                                FILE *out);

#ifdef __cplusplus
}
#endif

#endif
