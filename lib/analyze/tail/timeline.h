/* What all threads did during one call, and the reducer that finds it for a tail's calls. */
#ifndef XG_ANALYZE_TAIL_TIMELINE_H
#define XG_ANALYZE_TAIL_TIMELINE_H

#include "analyze/tail/tail.h"

/* The kind of the wait that tops a span's timeline. No log has it. */
enum { XG_IN_QUEUE = XG_WAIT_KINDS };

/* A call, a run of calls too short to draw, or a wait. */
typedef struct {
  uint64_t from, to; /* on the trace's own clock, since the timeline's start */
  uint32_t process, thread;
  uint32_t row;      /* its depth, from the top of its lane */
  uint32_t function; /* XG_ROOT for a run of several functions; of a wait, its xg_wait_kind */
  uint32_t calls;    /* 0 for a wait */
  bool began_earlier, goes_on; /* than the timeline */
} xg_interval;

typedef struct {
  uint32_t process, thread, rows;
  bool held_up;      /* the call waited for it, or for a thread that did */
  GArray *intervals; /* of xg_interval, the longest first */
} xg_lane;

/* A release in one lane, and the end of the wait in another that it led to. */
typedef struct {
  uint32_t from_lane, to_lane;
  uint64_t released, woke;
} xg_wake;

typedef struct xg_timeline {
  uint64_t length;
  GArray
      *lanes; /* of xg_lane: the call's own thread, those that held it up, and those most active */
  GArray *wakes; /* of xg_wake */
  size_t threads_left_out;
  xg_call_tree tree; /* of the call, for a report; the slowest's is its explanation's `worst` */
} xg_timeline;

void xg_timeline_free(xg_timeline *timeline); /* accepts NULL */

typedef struct xg_timelines xg_timelines;

/* For the slowest calls and the typical one of each explanation, which get their timelines from
 * xg_timelines_finish. That frees the reducer. */
xg_timelines *xg_timelines_create(xg_tail *tail, unsigned workers);
xg_reducer xg_timelines_reducer(xg_timelines *timelines);
void xg_timelines_finish(xg_timelines *timelines);

#endif
