/* Tallies are appended as they come, and those of one key are joined whenever a scope has doubled.
 * That needs no hash table for each scope, and an inner scope passes to its parent for free. */
#include "analyze/tail/ledger.h"

#include <string.h>

enum { SLACK = 512 };

bool xg_ledger_open(xg_ledger *ledger, uint32_t depth, uint32_t call) {
  if (!XG_ROOM_FOR(ledger->scopes, 1) || !XG_ROOM_FOR(ledger->tallies, 1))
    return false;
  size_t first = ledger->tallies.count;
  ledger->scopes.items[ledger->scopes.count++] = (xg_scope){first, first + SLACK, 0, depth, call};
  return true;
}

void xg_ledger_clear(xg_ledger *ledger) {
  g_free(ledger->tallies.items);
  g_free(ledger->scopes.items);
  *ledger = (xg_ledger){0};
}

size_t xg_tallies_join(xg_tally *tallies, size_t count, uint32_t *places) {
  uint32_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t *place = &places[tallies[i].key];
    if (*place < kept && tallies[*place].key == tallies[i].key) {
      tallies[*place].calls += tallies[i].calls;
      tallies[*place].self += tallies[i].self;
      tallies[*place].sum += tallies[i].sum;
    } else {
      *place = kept;
      tallies[kept++] = tallies[i];
    }
  }
  return kept;
}

bool xg_tallies_append(xg_tallies *list, const xg_tally *tallies, size_t count) {
  if (!XG_ROOM_FOR(*list, count + 1))
    return false;
  memcpy(list->items + list->count, tallies, count * sizeof *tallies);
  list->count += count;
  return true;
}

size_t xg_ledger_join(xg_ledger *ledger, uint32_t *places) {
  xg_scope *top = xg_ledger_top(ledger);
  size_t kept = xg_tallies_join(ledger->tallies.items + top->first,
                                ledger->tallies.count - top->first, places);
  ledger->tallies.count = top->first + kept;
  top->join_from = top->first + 2 * kept + SLACK;
  return kept;
}

void xg_ledger_close(xg_ledger *ledger, bool passed_on) {
  const xg_scope *closed = &ledger->scopes.items[--ledger->scopes.count];
  if (!passed_on || !ledger->scopes.count) {
    ledger->tallies.count = closed->first;
    return;
  }
  xg_scope *outer = xg_ledger_top(ledger);
  outer->preempted += closed->preempted;
  outer->join_from = MAX(outer->join_from, outer->first + closed->join_from - closed->first);
}
