/* What to call each run in a table, and in which order to show them. */
#ifndef XG_ANALYZE_TABLE_RUN_LABELS_H
#define XG_ANALYZE_TABLE_RUN_LABELS_H

#include <glib.h>

/* A label for each path: "q7" for summary_q7.xlsx, with folders added where different files would
 * get the same. Free the list with g_strfreev. */
char **xg_run_labels(const char *const *paths, size_t count);

/* Numbers the labels that repeat an earlier one: "a", "a (2)". */
void xg_number_repeats(char **labels);

/* Like strcmp, but q2 comes before q10, and letter case only breaks ties. */
int xg_compare_naturally(const char *a, const char *b);

#endif
