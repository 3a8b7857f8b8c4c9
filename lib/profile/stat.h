/* The statistics that users can ask for, and their names. */
#ifndef XG_PROFILE_STAT_H
#define XG_PROFILE_STAT_H

#include "support/error.h"

#include <stdint.h>

typedef enum {
  XG_STAT_NONE,
  XG_STAT_COUNT,
  XG_STAT_MIN,
  XG_STAT_PERCENTILE,
  XG_STAT_MAX,
  XG_STAT_MEAN,
  XG_STAT_SUM,
  XG_STAT_SELF,
  XG_STAT_TOTAL,
} xg_stat_kind;

/* A set of kinds. */
#define XG_HAS(kind) (1u << (kind))
enum { XG_HAS_ALL_STATS = XG_HAS(XG_STAT_TOTAL + 1) - 1 };

/* Percentiles are counted in billionths, so that their rank is integer arithmetic. */
typedef uint32_t xg_percentile;
enum { XG_P50 = 500000000, XG_P90 = 900000000, XG_P99 = 990000000, XG_P100 = 1000000000 };

typedef struct {
  xg_stat_kind kind;
  xg_percentile percentile;
} xg_stat;

#define XG_STAT(kind_name) ((xg_stat){XG_STAT_##kind_name, 0})
#define XG_PERCENTILE(billionths) ((xg_stat){XG_STAT_PERCENTILE, (billionths)})

/* Whether it tells how long one call takes. */
static inline bool xg_is_latency(xg_stat stat) {
  return stat.kind >= XG_STAT_MIN && stat.kind <= XG_STAT_MEAN;
}

typedef struct {
  char text[16];
} xg_stat_label;

xg_error *xg_stat_parse(const char *name, xg_stat *stat);
/* "med", "p99.9", "self" */
xg_stat_label xg_stat_name(xg_stat stat);
/* "count, sum, self" for a set of kinds. Free it with g_free. */
char *xg_stat_list(unsigned kinds);

/* The index of a percentile among `count` sorted samples: floor(count * p). */
uint64_t xg_percentile_rank(xg_percentile percentile, uint64_t count);

#endif
