/* What our recorder tells beyond entries and exits: counts, samples and the causes of waits. */
#ifndef XG_REPLAY_DETAILS_H
#define XG_REPLAY_DETAILS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The log has these numbers. */
typedef enum {
  XG_COUNT_DETAIL = 1,
  XG_UNPLACED_COUNT_DETAIL, /* the calls were made at some earlier point of the thread */
  XG_SAMPLE_DETAIL,
  XG_WAIT_DETAIL,
  XG_RELEASE_DETAIL,
  XG_THREAD_NAME_DETAIL,
  XG_LABEL_DETAIL, /* matching gives it to its owner's call; `key` is 1 if it joined a span */
} xg_detail_kind;

/* It belongs to the frame that is on top of the stack, which is its owner. */
typedef struct {
  xg_detail_kind kind;
  uint32_t wait_kind;
  uint64_t time;   /* of a count, that of the record before it */
  uint64_t amount; /* a count's calls, a sample's weight in ticks, or a wait's length */
  /* In a list of functions: a count's caller and callee, or the frames above a sample's owner. */
  uint32_t first_frame, frame_count;
  uint32_t place_id; /* the innermost traced function, or 0 */
  int32_t offset;    /* from its start */
  bool in_recorder;
  uint64_t key; /* of what a wait was on, or a release freed; or 0 */
  /* Offsets into a list of texts, from 1, or 0: a wait's system call and what it was on, or a
   * thread's name, or a label. */
  uint32_t texts[2];

  /* Only in a batch. A filter takes hidden frames out of a sample's, and sets the last three. */
  uint32_t owner;    /* before any filter */
  uint32_t origin;   /* the owner as a count names it, which differs for a row of --by-label */
  uint32_t marks;    /* the owner's, for xg_inherit_marks */
  bool owner_counts; /* the owner's self time is kept */
  bool counts;       /* the time of the sample's own stack is kept */
} xg_log_detail;

/* Lists the ids of the inlined functions at a place, outermost first, and returns their number,
 * which is at most XG_MOST_INLINED. It is safe from several threads. */
typedef struct {
  size_t (*find)(void *context, uint32_t id, int32_t offset, uint32_t *ids);
  void *context;
} xg_inliner;

static inline bool xg_is_count(const xg_log_detail *detail) {
  return detail->kind == XG_COUNT_DETAIL || detail->kind == XG_UNPLACED_COUNT_DETAIL;
}

/* The most that a count or a sample may stand for, so that their sums fit. */
#define XG_LARGEST_AMOUNT (UINT64_C(1) << 44)

#endif
