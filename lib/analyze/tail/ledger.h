/* Adds up what happens beneath chosen calls of one thread.
 *
 * A scope lasts as long as one call. Scopes nest, and an outer one includes its inner ones. Memory
 * follows the distinct keys in the open scopes, and not the number of calls. */
#ifndef XG_ANALYZE_TAIL_LEDGER_H
#define XG_ANALYZE_TAIL_LEDGER_H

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
  size_t first;     /* its tallies run from here to the end */
  size_t join_from; /* the length of the ledger at which to join those of one key */
  uint64_t preempted;
  uint32_t depth, call; /* for the owner */
} xg_scope;

/* Zeroed is empty. The functions that return a bool fail only if memory runs out. `places` is
 * working memory with an item for each key, whatever it holds. */
typedef struct {
  xg_tallies tallies;
  XG_LIST(xg_scope) scopes;
} xg_ledger;

bool xg_ledger_open(xg_ledger *ledger, uint32_t depth, uint32_t call);
void xg_ledger_clear(xg_ledger *ledger);
/* Leaves one tally for each key, and returns their number. */
size_t xg_tallies_join(xg_tally *tallies, size_t count, uint32_t *places);
bool xg_tallies_append(xg_tallies *list, const xg_tally *tallies, size_t count);

/* The rest need an open scope, and work on the innermost. */

static inline xg_scope *xg_ledger_top(const xg_ledger *ledger) {
  return &ledger->scopes.items[ledger->scopes.count - 1];
}

/* Joins its tallies, which stay at the end of the ledger's, and returns their number. */
size_t xg_ledger_join(xg_ledger *ledger, uint32_t *places);
/* What the scope has goes to the one around it, if `passed_on`. */
void xg_ledger_close(xg_ledger *ledger, bool passed_on);

/* Call this before adding to `tallies`. It keeps the scope from growing with its calls. */
static inline void xg_ledger_tidy(xg_ledger *ledger, uint32_t *places) {
  if (XG_UNLIKELY(ledger->tallies.count >= xg_ledger_top(ledger)->join_from))
    xg_ledger_join(ledger, places);
}

#endif
