/* What matching knows of a trace beyond its records, and what it is asked for. */
#ifndef XG_REPLAY_MATCH_RULES_H
#define XG_REPLAY_MATCH_RULES_H

#include "replay/label_rows.h"
#include "replay/match/durations.h"
#include "support/containers/index.h"

/* Zeroed gives the trace as it was recorded. */
typedef struct {
  bool marked;           /* by our recorder, with waits, stacks and the targets of jumps */
  bool times_open_calls; /* and with the ends of threads */
  uint64_t began;        /* with that, the time before which nothing counts */
  /* For other traces, from the binary: the pairs of ids of its tail calls. One through a pointer
   * has 0 as its target. */
  const xg_index *jumps;
  xg_index left_out;    /* the ids whose records count as the tracer's cost */
  uint32_t counted_bit; /* XG_COUNTED_FRAME, or 0 if ids have no such bit */
  xg_inliner inliner;   /* if it is set, samples get frames for inlined functions */
  uint64_t call_cost;
  xg_correction correction;
  bool in_file_order; /* see xg_replay */
  bool timed;         /* see xg_reducer */
  bool has_spans, counts_queues;
  bool keeps_labels, events_label; /* the second: custom events are labels */
  const xg_label_rows *rows;       /* these two as in xg_replay */
  xg_label_rows *surveyed_rows;
} xg_match_rules;

#endif
