/* Adds up what happens beneath chosen calls of one thread.
 *
 * A scope lasts as long as one call. Scopes nest, and an outer one includes its inner ones. Memory
 * follows the distinct keys in the open scopes, and not the number of calls. */
#ifndef XG_ANALYZE_TAIL_SCOPES_H
#define XG_ANALYZE_TAIL_SCOPES_H

#include "support/containers/array.h"
#include "support/hints.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
  uint32_t key;
  uint64_t calls, self, sum;
} xg_tally;

typedef XG_LIST(xg_tally) xg_tallies;

typedef struct {
  size_t first;        /* its tallies run from here to the end */
  size_t compact_from; /* compact it when there are this many tallies in all */
  uint64_t preempted;
  uint32_t depth, call; /* for the owner */
} xg_scope;

/* Zeroed is empty. The functions that return a bool fail only if memory runs out. `slots` is
 * working memory with an item for each key; it need not be cleared. */
typedef struct {
  xg_tallies tallies;
  XG_LIST(xg_scope) open;
} xg_scopes;

bool xg_scopes_open(xg_scopes *scopes, uint32_t depth, uint32_t call);
void xg_scopes_clear(xg_scopes *scopes);
/* Leaves one tally for each key, and returns their number. */
size_t xg_tallies_compact(xg_tally *tallies, size_t count, uint32_t *slots);
bool xg_tallies_append(xg_tallies *list, const xg_tally *tallies, size_t count);

/* The rest need an open scope, and work on the innermost. */

static inline xg_scope *xg_scopes_top(const xg_scopes *scopes) {
  return &scopes->open.items[scopes->open.count - 1];
}

/* Compacts its tallies, which stay at the end of the list, and returns their number. */
size_t xg_scopes_compact(xg_scopes *scopes, uint32_t *slots);
/* What the scope has goes to the one around it, if `passed_on`. */
void xg_scopes_close(xg_scopes *scopes, bool passed_on);

/* Call this before adding to `tallies`. It keeps the scope from growing with its calls. */
static inline void xg_scopes_compact_if_long(xg_scopes *scopes, uint32_t *slots) {
  if (XG_UNLIKELY(scopes->tallies.count >= xg_scopes_top(scopes)->compact_from))
    xg_scopes_compact(scopes, slots);
}

#endif
