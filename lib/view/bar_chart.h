/* A ranking as people see it: the lines that the text, Markdown and SVG outputs share. */
#ifndef XG_VIEW_BAR_CHART_H
#define XG_VIEW_BAR_CHART_H

#include "analyze/top/ranking.h"

/* Text is printable, and not yet escaped. */
typedef struct {
  const xg_rank_row *row; /* NULL for a line that stands for the rows left out */
  bool member;
  bool remainder; /* it is, or belongs to, the category of what fits no other */
  char *label;
  xg_human value, share; /* either may be empty */
  double length;         /* of the bar, from 0 to 1 */
  double blocked_length; /* the part of that which was not spent running */
  GPtrArray *details;    /* a cell for each of the chart's detail_titles */
} xg_bar;

typedef struct {
  char *title;       /* "Self time by function" */
  char *summary;     /* "trace.xray: 28 functions, 70.1 s in all" */
  const char *noun;  /* the title of the labels, */
  char *value_title; /* and that of the values */
  GPtrArray *detail_titles;
  xg_bar *bars;
  size_t bar_count;
} xg_bar_chart;

xg_bar_chart *xg_bar_chart_create(const xg_ranking *ranking);
void xg_bar_chart_free(xg_bar_chart *chart);

/* The label in at most `width` columns. Free it with g_free. */
char *xg_bar_fit_label(const xg_bar *bar, size_t width);

/* In columns of text, with the title. */
size_t xg_bar_chart_detail_width(const xg_bar_chart *chart, size_t column);

#endif
