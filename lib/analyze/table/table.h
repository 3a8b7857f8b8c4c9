/* Runs side by side: the metrics of EMON summaries, or one statistic of each function. */
#ifndef XG_ANALYZE_TABLE_TABLE_H
#define XG_ANALYZE_TABLE_TABLE_H

#include "analyze/table/groups.h"
#include "profile/metrics.h"
#include "profile/profile.h"

enum { XG_MAX_TABLE_CELLS = 1 << 24 };

typedef struct {
  const char *name;  /* in full, for programs */
  const char *label; /* shorter, for people */
  double values[];   /* one for each run; NAN where a run has none */
} xg_table_row;

typedef struct {
  const char *title;
  bool by_run, chart; /* see xg_group_plan */
  GPtrArray *rows;    /* a row may be in several groups */
} xg_table_group;

typedef struct xg_table {
  char **runs; /* distinct labels, NULL-terminated */
  size_t run_count;
  const char *noun; /* what a row is: "metric" or "function" */
  xg_stat stat;     /* none for the metrics of whole runs */
  const char *unit; /* "seconds", "calls" and so on; NULL if each row has its own */
  bool approximate; /* some percentiles come from histograms */
  bool ranked;      /* the only group has every function, largest first */
  GArray *groups;   /* of xg_table_group */
  xg_notes *notes;

  /* How to show it; the caller sets these. */
  bool transposed;
  bool unabridged; /* text and Markdown too have every row of a ranking */

  GHashTable *rows; /* owns them, by name */
  size_t cell_count;
  GStringChunk *texts;
} xg_table;

/* One input. All have metrics, or all have a profile. */
typedef struct {
  const char *label;
  const xg_metrics *metrics;
  const xg_profile *profile;
} xg_table_input;

/* `plans` is NULL for the shipped groups. With `all`, a last group has every metric. */
xg_error *xg_table_of_metrics(const xg_table_input *inputs, size_t count,
                              const xg_group_plans *plans, bool all, xg_table **out);
/* `plans` is NULL for a ranking. */
xg_error *xg_table_of_functions(const xg_table_input *inputs, size_t count,
                                const xg_group_plans *plans, xg_stat stat, xg_table **out);
void xg_table_free(xg_table *table);

/* Drops all but the first `count` rows of each group. */
void xg_table_keep_first(xg_table *table, guint count);
/* The rows of all groups, each once. Release the array with g_ptr_array_unref. */
GPtrArray *xg_table_distinct_rows(const xg_table *table);

/* For the two builders. */

/* Takes over `runs`. */
xg_table *xg_table_create(const char *noun, char **runs);
/* A row without values, under a name that no row has yet. */
xg_error *xg_table_add_row(xg_table *table, const char *name, const char *label,
                           xg_table_row **out);
/* Takes over `rows`. */
xg_error *xg_table_add_group(xg_table *table, const char *title, GPtrArray *rows);

/* Appends to `rows` those that a line of a groups file stands for. */
typedef xg_error *xg_member_finder(void *context, const xg_group_member *member, GPtrArray *rows);
/* Adds the groups, and one note about all their empty cells. */
xg_error *xg_table_follow_plans(xg_table *table, const xg_group_plans *plans,
                                xg_member_finder *find, void *context);

#endif
