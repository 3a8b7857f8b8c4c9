/* Turns that trace just the loops, since an untraced run would not tell how much it did. */
#ifndef XG_COMPARE_LOOP_TURNS_H
#define XG_COMPARE_LOOP_TURNS_H

#include "compare/turns.h"

typedef struct xg_loop_turns xg_loop_turns;

/* Adds to the scoreboards, which must have a row for each listed loop. The first call may take
 * several turns, to find out how many calls a repetition makes. */
xg_error *xg_take_loop_turn(xg_turns *turns);
void xg_loop_turns_free(xg_loop_turns *state);

#endif
