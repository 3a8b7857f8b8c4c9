/* One function or edge of a saved profile, from its tokens to the model. */
#ifndef XG_READ_SAVED_ROWS_H
#define XG_READ_SAVED_ROWS_H

#include "profile/profile.h"
#include "syntax/json_tokens.h"

/* The numbers in a row. Statistics have the bits of XG_HAS, and further fields follow. */
typedef enum {
  XG_FIELD_ID = XG_STAT_TOTAL + 1,
  XG_FIELD_CALLER,
  XG_FIELD_CALLEE,
  XG_FIELD_OPEN,
  XG_FIELD_LINE,
  XG_FIELD_SELF_MED,
  XG_FIELD_BLOCKED,
  XG_FIELD_PREEMPTED,
  XG_FIELD_SUSPENDED,
  XG_FIELD_COUNTED,
  XG_FIELD_SAMPLES,
  XG_FIELD_SELF_SAMPLES,
  XG_FIELD_IDLE,
  XG_FIELD_IDLE_TOTAL,
  XG_FIELD_PERCENTILES, /* one for each of the profile's */
  XG_FIELD_COUNT_ = XG_FIELD_PERCENTILES + XG_MAX_PERCENTILES,
} xg_saved_field;

typedef struct {
  uint64_t numbers[XG_FIELD_COUNT_];
  unsigned given; /* XG_HAS of each number that the row has */
  const char *name, *symbol, *module, *file, *md5, *label;
  uint64_t last_line, queued;
  bool span;
  bool unnamed, guessed, lumped, library, holds_counted, untimed;
  GArray *lines; /* of xg_line */
  bool in_lines;
  GArray *histogram, *self_histogram, *extras, *sites; /* of uint64_t */
  GArray *open_list;                                   /* which of them is being read, or NULL */
} xg_saved_row;

/* The tokens of a row's members have this depth. */
enum { XG_SAVED_MEMBER_DEPTH = 3 };

void xg_saved_row_init(xg_saved_row *row);
void xg_saved_row_clear(xg_saved_row *row);
void xg_saved_row_restart(xg_saved_row *row);
/* Takes a token from inside the row. */
xg_error *xg_saved_row_take(xg_saved_row *row, const xg_json_token *token, xg_profile *profile);

/* Check the row and append it. An edge's ends are left as ids. */
xg_error *xg_saved_row_add_function(const xg_saved_row *row, xg_profile *profile);
xg_error *xg_saved_row_add_edge(const xg_saved_row *row, xg_profile *profile);

/* The value of a token, or an error that names its key. */
xg_error *xg_saved_number(const xg_json_token *token, uint64_t max, uint64_t *value);
xg_error *xg_saved_text(const xg_json_token *token, xg_profile *profile, const char **text);
xg_error *xg_saved_flag(const xg_json_token *token, bool *flag);
xg_error *xg_saved_expect(const xg_json_token *token, xg_json_kind kind);

#endif
