/* The state that the two passes of xg_tail_explain share. */
#ifndef XG_ANALYZE_TAIL_STUDY_H
#define XG_ANALYZE_TAIL_STUDY_H

#include "analyze/tail/ledger.h"
#include "analyze/tail/tail.h"

/* A cause while it is being worked out. Its usages are sums until their pass ends. */
typedef struct {
  xg_cause cause;
  double largest_excess; /* in one slow call */
  double missed_excess;  /* in all outliers that are not slow */
} xg_suspect;

/* Tells a call from all others in the same way on every pass. */
typedef struct {
  uint32_t thread_index, depth;
  uint64_t start;
  uint32_t number; /* among the thread's calls of studied functions, for clocks that stand still */
} xg_call_mark;

/* One function under study. */
typedef struct {
  xg_explanation *result;
  GArray *suspects; /* of xg_suspect; the first is the function itself */
  xg_index suspect_numbers;
  double missed_excess;                   /* of all outliers that are not slow */
  xg_call_mark slowest[XG_SLOWEST_CALLS]; /* parallel to the result's */
} xg_case;

typedef struct {
  xg_dataset *dataset;
  xg_tail *tail;
  xg_case *cases;    /* parallel to the tail's explanations */
  xg_case **case_of; /* by function; NULL for most */
  xg_ledger *ledger; /* of the current pass */
  GArray *entered;   /* by thread: its calls of studied functions so far */
} xg_study;

/* The first pass: averages of slow and typical calls, and which calls are the slowest. */
xg_error *xg_study_averages(xg_study *study);
/* The second pass: each slow call against those averages. */
xg_error *xg_study_slow_calls(xg_study *study);

/* Runs a pass with a new ledger. */
xg_error *xg_study_observe(xg_study *study, size_t key_count, const xg_observer *observer);
/* For the entry of a studied function: opens its scope, and numbers the call in its tag. */
xg_error *xg_study_enter(xg_study *study, xg_call *call);
/* Finds or adds the suspect, which may move the others. */
xg_error *xg_case_suspect(xg_case *own, uint32_t function, xg_suspect **suspect);
/* What is left of a call's duration after the self times beneath it. That is its own self time,
 * except where the clock stepped back, and it makes the parts add up even then. */
double xg_own_time(const xg_call *call, const xg_tally *beneath, size_t count);

static inline xg_call_mark xg_mark_of(const xg_call *call) {
  return (xg_call_mark){call->thread_index, call->depth, call->start, call->tag};
}

static inline bool xg_is_marked(const xg_call *call, const xg_call_mark *mark) {
  return call->tag == mark->number && call->thread_index == mark->thread_index &&
         call->start == mark->start && call->depth == mark->depth;
}

#endif
