/* The last step: gives the verdict, and the words that every output uses for it. */
#ifndef XG_ANALYZE_DIFF_WORD_H
#define XG_ANALYZE_DIFF_WORD_H

#include "analyze/diff/model.h"

xg_outcome xg_diff_conclude(const xg_diff *diff);
/* "pass", "fail", "unclear" or "unknown" */
const char *xg_outcome_name(xg_outcome outcome);
/* "slower", "faster", "unchanged", "unclear", "added" or "removed" */
const char *xg_benchmark_status(const xg_diff *diff, const xg_benchmark *benchmark);
/* The slower ones first, then the unclear and the faster, and else in their own order. Free the
 * list with g_free. */
const xg_benchmark **xg_ranked_benchmarks(const xg_diff *diff);
/* The time of one repetition: "9.77 µs", or "-" if it was not timed. */
xg_human xg_benchmark_time(const xg_benchmark *benchmark, xg_side side);
/* Its change and interval, for xg_human_amount and xg_human_interval, with values in seconds. */
xg_change xg_benchmark_change(const xg_benchmark *benchmark);

/* "base.1.xray and 4 more vs head.1.xray and 4 more". Free it with g_free. */
char *xg_diff_title(const xg_diff *diff);
/* "2 regressions, 1 improvement". Free it with g_free. */
char *xg_diff_verdict(const xg_diff *diff);
/* For a pass without changes: that none was large enough to count, and what would have been. Else
 * NULL. Free it with g_free. */
char *xg_diff_floor(const xg_diff *diff);
/* Sentences on the runs, the whole program and how far to trust it all. Free with g_strfreev. */
char **xg_diff_remarks(const xg_diff *diff);

/* The full name, or "(whole program)". */
const char *xg_diff_name(const xg_diff *diff, uint32_t row);
/* Short names that differ from those of all other functions, shown or not. Free with g_strfreev. */
char **xg_diff_short_names(const xg_diff *diff, const uint32_t *rows, size_t count);
/* "slower", "faster", "added", "removed", "follows" or "unchanged" */
const char *xg_diff_status(const xg_diff_row *row);
/* "typical self", "calls", "p99 self" */
xg_human xg_diff_measure_name(const xg_diff *diff, uint32_t row, xg_measure measure);
/* One side's value of a measure: "9.77 µs", "1.2k", or "-" if it has none. */
xg_human xg_diff_human(const xg_diff *diff, uint32_t row, xg_measure measure, xg_side side);
/* "+20.3%" for 0.203, "×12" for 11, "" for NAN */
xg_human xg_human_change(double change);
/* The same for a measure, or "from 0" */
xg_human xg_human_amount(const xg_change *change);
/* "+18% to +23%", or "" if there is no interval */
xg_human xg_human_interval(const xg_change *change);
/* "+1.20 ms" */
xg_human xg_diff_effect(const xg_diff *diff, double effect);

#endif
