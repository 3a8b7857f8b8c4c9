/* Labels, which are values that calls carry, and spans, which are requests that cross threads. */
#ifndef XG_PROFILE_LABELS_H
#define XG_PROFILE_LABELS_H

#include "profile/profile.h"

enum { XG_LONGEST_LABEL = 255 }; /* bytes */

/* Valid UTF-8 within that limit. Zeros and invalid bytes are spelled out, as in \xff, so that keys
 * which differ in them stay apart. Free it with g_free. */
char *xg_label_of(const char *bytes, size_t size);
/* The same for a custom event, whose size often counts a final zero. */
char *xg_label_of_event(const char *bytes, size_t size);

/* Where Linux puts programs, heaps and stacks. */
static inline bool xg_looks_like_address(uint64_t number) {
  return number >= UINT64_C(0x550000000000) && number < UINT64_C(0x800000000000);
}

/* With --by-label a function has rows for this many values, and one for the rest. */
enum { XG_MOST_LABEL_ROWS = 500 };
#define XG_OTHER_LABELS "(others)"
#define XG_FIRST_ROW_ID UINT32_C(0xFF800000)

/* "FUNCTION [VALUE]". Free it with g_free. */
char *xg_row_name(const char *function, const char *label);
/* How much of a row's name is its function's. For any other function, all. */
size_t xg_origin_name_size(const xg_function *function);

/* In our recorder's log a span is a function, whose argument is the ticks that it was queued for.
 * Its id follows from its name, so that traces with different spans can be read together. */
enum { XG_MOST_SPANS = 16, XG_FIRST_SPAN_ID = 0x700000, XG_SPAN_IDS = 0x100000 };

static inline uint32_t xg_span_id(uint32_t index, const char *name) {
  return XG_FIRST_SPAN_ID + (g_str_hash(name) * XG_MOST_SPANS + index) % XG_SPAN_IDS;
}

static inline bool xg_is_span_id(uint32_t id) {
  return id - XG_FIRST_SPAN_ID < XG_SPAN_IDS;
}

#endif
