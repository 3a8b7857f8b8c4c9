/* Functions, or categories of them, in order of one statistic. */
#ifndef XG_ANALYZE_TOP_RANKING_H
#define XG_ANALYZE_TOP_RANKING_H

#include "analyze/top/categories.h"
#include "support/text/pattern.h"

/* The least that a row must have. Zeroed lets every row through. */
typedef struct {
  enum { XG_MIN_VALUE, XG_MIN_SECONDS, XG_MIN_SHARE } kind; /* a value is as xg_rank_value's */
  double amount;
} xg_rank_minimum;

typedef struct {
  xg_stat stat;
  xg_pattern *exclude, *exclude_file; /* may be NULL */
  xg_categories *categories;          /* NULL to rank functions; must outlive the ranking */
  size_t from, to;                    /* the ranks to keep: from 0, and without `to` */
  xg_rank_minimum minimum;
  bool all; /* outputs for people show every row, as those for programs do */
} xg_rank_options;

typedef struct xg_rank_row {
  const char *name;
  const xg_function *function; /* NULL for a category */
  size_t category;             /* a category's number, or that of a member's category */
  double value;                /* in the profile's unit */
  uint64_t exact;              /* the same, with a mean rounded down */
  double share;                /* NAN for a statistic that is no part of a whole */
  const struct xg_rank_row *members;
  size_t member_count;
} xg_rank_row;

typedef struct xg_ranking {
  const xg_profile *profile;
  xg_rank_options options;
  const xg_rank_row *rows; /* largest first */
  size_t row_count;
  size_t ranked_count; /* before the range and the minimum */
  uint64_t whole;      /* what the shares are shares of */
  xg_rank_row *functions, *groups;
} xg_ranking;

/* "10..20", "10.." or "..20" */
xg_error *xg_rank_parse_range(const char *text, xg_rank_options *options);
/* "2%", "1.5ms" or "1000" */
xg_error *xg_rank_parse_minimum(const char *text, xg_rank_minimum *minimum);

/* Whether the profile must be loaded with its stacks. */
bool xg_rank_needs_stacks(const xg_rank_options *options);
/* An error unless the options make sense together. */
xg_error *xg_rank_check(const xg_rank_options *options);

/* The options have passed xg_rank_check. */
xg_error *xg_rank(const xg_profile *profile, const xg_rank_options *options, xg_notes *notes,
                  xg_ranking **out);
void xg_ranking_free(xg_ranking *ranking);

bool xg_rank_has_shares(xg_stat stat);
/* Whether the rows are parts of the whole that do not overlap. */
bool xg_rank_adds_up(xg_stat stat);
/* "seconds", "ticks", "calls", "instructions" */
const char *xg_rank_unit(const xg_ranking *ranking);
/* A row's value in that unit. */
double xg_rank_value(const xg_ranking *ranking, double value);

#endif
