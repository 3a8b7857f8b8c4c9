/* What a filter makes of a frame, given the frames beneath it. */
#ifndef XG_REPLAY_MARKS_H
#define XG_REPLAY_MARKS_H

#include <stdbool.h>
#include <stdint.h>

/* Which of the filter's patterns a function matches. A frame's marks also have its depth among the
 * frames that are shown. */
enum { XG_FOCUSED = 1, XG_IGNORED = 2, XG_HIDDEN = 4, XG_DEPTH_SHIFT = 4 };

/* Nothing in or above an ignored frame is ever shown, so it is as good as hidden. */
static inline uint32_t xg_inherit_marks(uint32_t caller, uint32_t own, uint32_t depth_limit) {
  uint32_t marks = own | (caller & ~(uint32_t)XG_HIDDEN);
  bool hidden = (marks & (XG_HIDDEN | XG_IGNORED)) || caller >> XG_DEPTH_SHIFT == depth_limit;
  return hidden ? marks | XG_HIDDEN : marks + (1 << XG_DEPTH_SHIFT);
}

/* Whether a frame's self time is kept. */
static inline bool xg_marks_count(uint32_t marks) {
  return (marks & (XG_FOCUSED | XG_IGNORED)) == XG_FOCUSED;
}

#endif
