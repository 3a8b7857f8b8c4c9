/* What pairing takes the stack beneath it to be. A thread mostly works in a loop on the same few
 * frames, so this is the stack that lay under most of its calls lately. Where that was right, the
 * calls have their depths, callers and recursion already; elsewhere they are found anew. So a wrong
 * footing costs only time. */
#ifndef XG_REPLAY_MATCH_FOOTING_H
#define XG_REPLAY_MATCH_FOOTING_H

#include <stdbool.h>
#include <stdint.h>

enum { XG_FOOTING_FUNCTIONS = 124 };

/* Zeroed is an empty stack. */
typedef struct {
  uint32_t depth, top;
  uint32_t count, functions[XG_FOOTING_FUNCTIONS]; /* each once, the outermost first */
  uint32_t trust;   /* the calls that it was right for, less those that it was not */
  uint64_t version; /* counts its changes */
} xg_footing;

/* Sets the entries of its functions, and of the root. */
void xg_footing_mark(const xg_footing *footing, uint32_t *on_stack, bool present);
/* Whether the two are the same stack. If not, the real one may take the other's place. */
bool xg_footing_judge(xg_footing *assumed, const xg_footing *real, uint32_t calls);

#endif
