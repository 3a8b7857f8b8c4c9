/* One worker's log of each function's first calls. Most functions of a large program are called
 * rarely, and their rows in an edge table would miss the cache for every call. A log is written in
 * a few places only, and sorted at the end (rare_edges.c). */
#ifndef XG_ANALYZE_GRAPH_CALL_LOG_H
#define XG_ANALYZE_GRAPH_CALL_LOG_H

#include "replay/calls.h"
#include "support/containers/pool.h"

/* Functions with neighbouring numbers share a chapter, which fits the cache when it is sorted. */
enum { XG_CHAPTER_FUNCTIONS = 512, XG_MOST_LOGGED = 512 /* of a function, by all workers */ };

typedef struct {
  uint32_t ends; /* caller * XG_CHAPTER_FUNCTIONS + the callee's place in the chapter */
  uint32_t duration, self;
} xg_logged_call;

typedef struct {
  xg_logged_call *next, *end; /* in its last page */
  struct xg_log_page *last;
} xg_chapter;

/* Zeroed but for the first two members, it is empty. */
typedef struct {
  size_t budget;      /* bytes that are left */
  uint16_t allowance; /* calls of one function */
  uint16_t *counts;   /* by function */
  xg_chapter *chapters;
  size_t function_capacity, chapter_capacity;
  xg_pool pool;
} xg_call_log;

/* False if memory ran out. */
bool xg_call_log_cover(xg_call_log *log, size_t function_count);
/* Logs calls until one comes that needs a table, and returns that. */
const xg_call *xg_call_log_take(xg_call_log *log, const xg_call *call, const xg_call *end);

static inline uint32_t xg_logged_count(const xg_call_log *log, size_t function) {
  return function < log->function_capacity ? log->counts[function] : 0;
}

/* Copies each call of a chapter to the place that its callee has, and advances that. */
void xg_call_log_spread(const xg_call_log *log, size_t chapter, xg_logged_call **places);
void xg_call_log_clear(xg_call_log *log);

#endif
