/* Waits added up by place and by holder. */
#ifndef XG_ANALYZE_WAITS_TABLE_H
#define XG_ANALYZE_WAITS_TABLE_H

#include "analyze/waits/log.h"

typedef struct {
  const xg_wait *longest; /* which tells the row's place, what it was on, and its holder */
  uint64_t count, total, p99;
  bool on_several; /* things that have only addresses */
} xg_wait_row;

/* Zeroed is empty. */
typedef struct {
  xg_wait_row *rows; /* largest total first */
  size_t count;
} xg_wait_table;

/* `waits` is of const xg_wait, and is reordered. Release the rows with g_free. */
xg_wait_table xg_tabulate_waits(const xg_wait_log *log, GPtrArray *waits);

/* The function that first took what a wait was on, if that has only an address; else NULL. */
const xg_function *xg_first_taker(const xg_wait_log *log, const xg_wait *wait);
/* NULL if no thread, or no function of it, is known to have ended the wait. */
const xg_function *xg_holder_of(const xg_wait_log *log, const xg_wait *wait);

/* What `xgraph waits` lists. */
typedef struct xg_wait_listing {
  const xg_wait_log *log;
  xg_wait_table table;
  uint64_t total; /* of all rows */
  uint64_t idle;  /* the time of the idle waits that are left out */
  size_t shown;   /* the rows that people get */
} xg_wait_listing;

/* With `top` 0, it shows all rows. */
xg_wait_listing xg_list_waits(const xg_wait_log *log, bool with_idle, size_t top);

#endif
