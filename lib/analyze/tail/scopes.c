/* Tallies are appended as they come, and compacted to one for each key whenever a scope has
 * doubled. So a scope needs no hash table, and an inner scope's tallies pass to its parent without
 * a copy. */
#include "analyze/tail/scopes.h"

#include <string.h>

enum { SLACK = 512 };

bool xg_scopes_open(xg_scopes *scopes, uint32_t depth, uint32_t call) {
  if (!XG_ROOM_FOR(scopes->open, 1) || !XG_ROOM_FOR(scopes->tallies, 1))
    return false;
  size_t first = scopes->tallies.count;
  scopes->open.items[scopes->open.count++] = (xg_scope){first, first + SLACK, 0, depth, call};
  return true;
}

void xg_scopes_clear(xg_scopes *scopes) {
  g_free(scopes->tallies.items);
  g_free(scopes->open.items);
  *scopes = (xg_scopes){0};
}

size_t xg_tallies_compact(xg_tally *tallies, size_t count, uint32_t *slots) {
  uint32_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t *slot = &slots[tallies[i].key];
    if (*slot < kept && tallies[*slot].key == tallies[i].key) {
      tallies[*slot].calls += tallies[i].calls;
      tallies[*slot].self += tallies[i].self;
      tallies[*slot].sum += tallies[i].sum;
    } else {
      *slot = kept;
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

size_t xg_scopes_compact(xg_scopes *scopes, uint32_t *slots) {
  xg_scope *top = xg_scopes_top(scopes);
  size_t kept = xg_tallies_compact(scopes->tallies.items + top->first,
                                   scopes->tallies.count - top->first, slots);
  scopes->tallies.count = top->first + kept;
  top->compact_from = top->first + 2 * kept + SLACK;
  return kept;
}

void xg_scopes_close(xg_scopes *scopes, bool passed_on) {
  const xg_scope *closed = &scopes->open.items[--scopes->open.count];
  if (!passed_on || !scopes->open.count) {
    scopes->tallies.count = closed->first;
    return;
  }
  xg_scope *outer = xg_scopes_top(scopes);
  outer->preempted += closed->preempted;
  outer->compact_from =
      MAX(outer->compact_from, outer->first + closed->compact_from - closed->first);
}
