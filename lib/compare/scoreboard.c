#include "compare/scoreboard.h"

/* An empty benchmark can take no time at all, and that has no logarithm. */
static const double least_seconds = 1e-10;

void xg_scoreboard_init(xg_scoreboard *board) {
  *board = (xg_scoreboard){g_array_new(FALSE, FALSE, sizeof(xg_benchmark)),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                           g_hash_table_new(g_str_hash, g_str_equal)};
}

void xg_scoreboard_clear(xg_scoreboard *board) {
  for (guint i = 0; i < board->benchmarks->len; i++)
    g_free((char *)xg_scoreboard_at(board, i)->name);
  g_array_unref(board->benchmarks);
  g_ptr_array_unref(board->turns);
  g_hash_table_unref(board->numbers);
}

guint xg_scoreboard_append(xg_scoreboard *board, const char *name) {
  char *own = g_strdup(name);
  g_array_append_vals(board->benchmarks, &(xg_benchmark){.name = own, .on = {true, true}}, 1);
  g_ptr_array_add(board->turns, g_array_new(FALSE, FALSE, sizeof(double[XG_SIDES])));
  g_hash_table_insert(board->numbers, own, GUINT_TO_POINTER(board->benchmarks->len));
  return board->benchmarks->len - 1;
}

bool xg_scoreboard_find(const xg_scoreboard *board, const char *name, guint *index) {
  const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(board->numbers, name));
  *index = number - 1;
  return number;
}

bool xg_scoreboard_is_open(const xg_scoreboard *board, guint index) {
  const xg_benchmark *benchmark = xg_scoreboard_at(board, index);
  return benchmark->on[XG_BASE] && benchmark->on[XG_HEAD] &&
         benchmark->timing.verdict == XG_UNCLEAR;
}

void xg_scoreboard_score(xg_scoreboard *board, guint index, const double seconds[XG_SIDES]) {
  const double turn[] = {MAX(seconds[XG_BASE], least_seconds),
                         MAX(seconds[XG_HEAD], least_seconds)};
  g_array_append_vals(board->turns->pdata[index], turn, 1);
}

guint xg_scoreboard_judge(xg_scoreboard *board, double threshold, bool last) {
  guint open = 0;
  for (guint i = 0; i < board->benchmarks->len; i++) {
    const GArray *turns = board->turns->pdata[i];
    xg_timing *timing = &xg_scoreboard_at(board, i)->timing;
    timing->others = board->benchmarks->len - 1;
    if (turns->len && xg_scoreboard_is_open(board, i))
      xg_timing_judge(timing, (const void *)turns->data, turns->len, threshold, last);
    open += xg_scoreboard_is_open(board, i);
  }
  return open;
}
