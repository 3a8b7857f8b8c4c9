/* The part of a trace that is converted: some threads, and a span of time. */
#ifndef XG_ANALYZE_CONVERT_WINDOW_H
#define XG_ANALYZE_CONVERT_WINDOW_H

#include "analyze/convert/records.h"

/* One entry or exit of a call. The calls of each thread nest, and an open one has an exit only
 * if it is known how long it lasted. */
typedef struct {
  bool is_exit;
  bool open;         /* known at the exit */
  bool counted;      /* likewise: it is the frame of a counted function, and no call */
  uint32_t function; /* an index into the profile's */
  uint32_t thread_index, process, thread;
  uint64_t time;            /* since the trace's first record */
  const uint64_t *argument; /* at the exit, or NULL */
} xg_boundary;

typedef xg_error *xg_boundary_visitor(void *context, const xg_boundary *boundary);

typedef struct {
  const GArray *threads; /* of uint32_t; NULL for all */
  uint64_t from, to;     /* ticks since the trace's first record, both included */
  bool passed;           /* something was found in it */
} xg_window;

/* Whether any of a thread's time from `start` to `end` lies in it. */
bool xg_window_meets(const xg_window *window, uint32_t thread, uint64_t start, uint64_t end);

/* Cuts calls to a window. One that crosses its edge begins or ends there, and is open. Set the
 * first three members, and zero the rest. */
typedef struct {
  xg_window *window;
  xg_boundary_visitor *visit;
  void *context;
  GPtrArray *threads;
} xg_call_cutter;

xg_boundary_visitor xg_cut_call;
void xg_call_cutter_clear(xg_call_cutter *cutter);

#endif
