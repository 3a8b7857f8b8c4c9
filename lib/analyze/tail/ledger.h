/* Adds up what happens beneath chosen calls while a trace is replayed.
 *
 * A scope lasts as long as one call. Scopes nest, and an outer one includes its inner ones. Memory
 * follows the distinct keys in the open scopes, and not the number of calls. */
#ifndef XG_ANALYZE_TAIL_LEDGER_H
#define XG_ANALYZE_TAIL_LEDGER_H

#include "support/error.h"

#include <stdint.h>

typedef struct {
  uint32_t key;
  double calls, self, sum;
} xg_tally;

typedef struct xg_ledger xg_ledger;

/* Keys are below `key_count`, and threads are numbered densely from 0. */
xg_ledger *xg_ledger_create(size_t key_count);
void xg_ledger_free(xg_ledger *ledger);

xg_error *xg_ledger_open(xg_ledger *ledger, uint32_t thread);
bool xg_ledger_is_open(const xg_ledger *ledger, uint32_t thread);
/* The rest need an open scope, and work on the thread's innermost one. */
xg_error *xg_ledger_add(xg_ledger *ledger, uint32_t thread, xg_tally tally);
/* One tally for each key, valid until the ledger next changes. */
const xg_tally *xg_ledger_read(xg_ledger *ledger, uint32_t thread, size_t *count);
void xg_ledger_close(xg_ledger *ledger, uint32_t thread);

#endif
