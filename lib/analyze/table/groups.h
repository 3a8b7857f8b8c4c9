/* A groups file: which rows each part of a table has. data/emon.groups is one. */
#ifndef XG_ANALYZE_TABLE_GROUPS_H
#define XG_ANALYZE_TABLE_GROUPS_H

#include "support/error.h"
#include "support/text/pattern.h"

typedef struct {
  char *name;
  xg_pattern *pattern; /* set if the line was /REGEX/ */
} xg_group_member;

typedef struct {
  char *title;
  bool by_run, chart; /* in a workbook: a row for each run, and stacked bars */
  GArray *members;    /* of xg_group_member */
} xg_group_plan;

/* An array of xg_group_plan pointers. Release it with g_ptr_array_unref. */
typedef GPtrArray xg_group_plans;

xg_error *xg_group_plans_read(const char *path, xg_group_plans **out);
/* The groups for EMON summaries. */
xg_error *xg_group_plans_shipped(xg_group_plans **out);

#endif
