/* The rows that --by-label makes of labelled functions. Matching gives each an id of its own, so
 * later steps see one more function. A survey chooses them, and then they are only read. */
#ifndef XG_REPLAY_LABEL_ROWS_H
#define XG_REPLAY_LABEL_ROWS_H

#include "profile/labels.h"
#include "support/containers/index.h"

typedef struct {
  uint32_t origin; /* the function's id */
  char *label;
} xg_label_row;

typedef struct {
  GPtrArray *all;      /* of xg_label_row, by id from XG_FIRST_ROW_ID */
  GHashTable *ids;     /* by row */
  xg_index origins;    /* the ids of the functions that have rows */
  xg_index late_calls; /* by xg_call_key: the index in `late_labels`, from 1 */
  GPtrArray *late_labels;
} xg_label_rows;

xg_label_rows *xg_label_rows_create(void);
void xg_label_rows_free(xg_label_rows *rows); /* accepts NULL */
void xg_label_rows_add(xg_label_rows *rows, uint32_t origin, const char *label);
/* The id of the label's row, or of that for the other labels, or else the function's own. */
uint32_t xg_row_id(const xg_label_rows *rows, uint32_t origin, const char *label);
/* NULL if the id is no row's. `rows` may be NULL. */
const xg_label_row *xg_row_with_id(const xg_label_rows *rows, uint32_t id);

/* A call must have its row before its first batch ends, but a custom event can come long after the
 * entry. So the survey remembers such labels, of which there are a few for each piece. */
static inline uint64_t xg_call_key(uint32_t thread, size_t depth, uint64_t start) {
  return start ^ xg_pair(thread, (uint32_t)depth) * UINT64_C(0x9E3779B97F4A7C15);
}

bool xg_keep_late_label(xg_label_rows *rows, uint64_t call, const char *label);
const char *xg_late_label(const xg_label_rows *rows, uint64_t call); /* or NULL */

#endif
