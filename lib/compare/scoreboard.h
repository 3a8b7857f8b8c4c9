/* The times of each benchmark, turn by turn, and what they show so far. */
#ifndef XG_COMPARE_SCOREBOARD_H
#define XG_COMPARE_SCOREBOARD_H

#include "analyze/diff/diff.h"

typedef struct {
  GArray *benchmarks; /* of xg_benchmark */
  GPtrArray *turns;   /* for each, an array of double[XG_SIDES] */
  GHashTable *numbers;
} xg_scoreboard;

void xg_scoreboard_init(xg_scoreboard *board);
void xg_scoreboard_clear(xg_scoreboard *board);

guint xg_scoreboard_append(xg_scoreboard *board, const char *name);
/* False if there is none of that name. */
bool xg_scoreboard_find(const xg_scoreboard *board, const char *name, guint *index);

static inline xg_benchmark *xg_scoreboard_at(const xg_scoreboard *board, guint index) {
  return &g_array_index(board->benchmarks, xg_benchmark, index);
}

/* Whether it is on both sides and has no verdict yet. */
bool xg_scoreboard_is_open(const xg_scoreboard *board, guint index);
void xg_scoreboard_score(xg_scoreboard *board, guint index, const double seconds[XG_SIDES]);
/* Returns how many are still open. `last` says that no more turns will come. */
guint xg_scoreboard_judge(xg_scoreboard *board, double threshold, bool last);

#endif
