/* How every output of a comparison puts it into words. */
#ifndef XG_VIEW_DIFF_WORDS_H
#define XG_VIEW_DIFF_WORDS_H

#include "analyze/diff/diff.h"
#include "view/place.h"

/* "base.1.xray and 4 more vs head.1.xray and 4 more". Free it with g_free. */
char *xg_diff_title(const xg_diff *diff);
/* "2 regressions, 1 improvement". Free it with g_free. */
char *xg_diff_verdict(const xg_diff *diff);
/* The verdict as one plain sentence, with its chief cause. Free it with g_free. */
char *xg_diff_sentence(const xg_diff *diff, const xg_source_options *source);
/* On the head, where it has the function. */
xg_place xg_diff_place(const xg_diff *diff, const xg_source_options *source, uint32_t row);
/* As xg_sites_text. */
char *xg_diff_sites(const xg_diff *diff, const xg_source_options *source, uint32_t caller,
                    uint32_t callee);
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
