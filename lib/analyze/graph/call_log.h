/* One worker's log of each function's first calls. Most edges of a large program have few calls,
 * and their rows in an edge table would miss the cache for every one. A log is written in a few
 * places only, and sorted at the end (rare_edges.c). */
#ifndef XG_ANALYZE_GRAPH_CALL_LOG_H
#define XG_ANALYZE_GRAPH_CALL_LOG_H

#include "replay/calls.h"
#include "support/containers/pool.h"

/* Functions with neighbouring numbers share a chapter, which fits the cache when it is sorted. The
 * first chapters have fewer, since each function of a smaller program may log more. */
enum { XG_CHAPTER_FUNCTIONS = 512, XG_NARROW_FUNCTIONS = 16, XG_NARROW_CHAPTERS = 256 };
enum {
  XG_WIDE_FROM = XG_NARROW_CHAPTERS * XG_NARROW_FUNCTIONS,
  XG_CHAPTER_OFFSET = XG_NARROW_CHAPTERS - XG_WIDE_FROM / XG_CHAPTER_FUNCTIONS,
  XG_MOST_LOGGED = 32768, /* of a function, by all workers */
};

static inline size_t xg_chapter_of(size_t function) {
  return MIN(function / XG_NARROW_FUNCTIONS, function / XG_CHAPTER_FUNCTIONS + XG_CHAPTER_OFFSET);
}

static inline size_t xg_chapter_start(size_t chapter) {
  return chapter < XG_NARROW_CHAPTERS ? chapter * XG_NARROW_FUNCTIONS
                                      : (chapter - XG_CHAPTER_OFFSET) * XG_CHAPTER_FUNCTIONS;
}

typedef struct {
  uint32_t ends; /* caller * XG_CHAPTER_FUNCTIONS + callee % XG_CHAPTER_FUNCTIONS */
  uint32_t duration, self;
} xg_logged_call;

typedef struct {
  xg_logged_call *next, *end; /* in its last page */
  struct xg_log_page *last;
} xg_chapter;

/* Zeroed but for the budget, it is empty. */
typedef struct {
  size_t budget;      /* bytes that are left */
  uint16_t allowance; /* calls of one function; it may change at any time */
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

/* Copies each call of a chapter to places[callee % XG_CHAPTER_FUNCTIONS], and advances that. */
void xg_call_log_spread(const xg_call_log *log, size_t chapter, xg_logged_call **places);
void xg_call_log_clear(xg_call_log *log);

#endif
