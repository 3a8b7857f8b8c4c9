/* Tallies are appended as they come, and those of one key are joined whenever a scope has doubled.
 * That needs no hash table for each scope, and an inner scope passes to its parent for free. */
#include "analyze/tail/ledger.h"

#include "support/containers/array.h"

enum { SLACK = 64 };

typedef struct {
  size_t first;  /* its tallies run from here to the end */
  size_t joined; /* how many there were after the last joining */
} scope;

typedef struct {
  xg_tally *tallies;
  size_t tally_count, tally_capacity;
  scope *scopes;
  size_t scope_count, scope_capacity;
} account;

struct xg_ledger {
  account *threads;
  size_t thread_count, thread_capacity;
  uint32_t *places; /* by key: where it may stand in the scope being joined; never cleared */
};

xg_ledger *xg_ledger_create(size_t key_count) {
  xg_ledger *ledger = g_new0(xg_ledger, 1);
  ledger->places = g_new0(uint32_t, key_count);
  return ledger;
}

void xg_ledger_free(xg_ledger *ledger) {
  if (!ledger)
    return;
  for (size_t i = 0; i < ledger->thread_count; i++) {
    g_free(ledger->threads[i].tallies);
    g_free(ledger->threads[i].scopes);
  }
  g_free(ledger->threads);
  g_free(ledger->places);
  g_free(ledger);
}

xg_error *xg_ledger_open(xg_ledger *ledger, uint32_t thread) {
  if (!XG_RESERVE(ledger->threads, ledger->thread_capacity, (size_t)thread + 1))
    return xg_fail_memory();
  while (ledger->thread_count <= thread)
    ledger->threads[ledger->thread_count++] = (account){0};
  account *own = &ledger->threads[thread];
  if (!XG_RESERVE(own->scopes, own->scope_capacity, own->scope_count + 1) ||
      !XG_RESERVE(own->tallies, own->tally_capacity, own->tally_count + 1))
    return xg_fail_memory();
  own->scopes[own->scope_count++] = (scope){.first = own->tally_count};
  return NULL;
}

bool xg_ledger_is_open(const xg_ledger *ledger, uint32_t thread) {
  return thread < ledger->thread_count && ledger->threads[thread].scope_count;
}

const xg_tally *xg_ledger_read(xg_ledger *ledger, uint32_t thread, size_t *count) {
  account *own = &ledger->threads[thread];
  scope *innermost = &own->scopes[own->scope_count - 1];
  xg_tally *tallies = own->tallies + innermost->first;
  uint32_t kept = 0;
  for (size_t i = 0; i < own->tally_count - innermost->first; i++) {
    uint32_t *place = &ledger->places[tallies[i].key];
    if (*place < kept && tallies[*place].key == tallies[i].key) {
      tallies[*place].calls += tallies[i].calls;
      tallies[*place].self += tallies[i].self;
      tallies[*place].sum += tallies[i].sum;
    } else {
      *place = kept;
      tallies[kept++] = tallies[i];
    }
  }
  own->tally_count = innermost->first + kept;
  *count = innermost->joined = kept;
  return tallies;
}

xg_error *xg_ledger_add(xg_ledger *ledger, uint32_t thread, xg_tally tally) {
  account *own = &ledger->threads[thread];
  const scope *innermost = &own->scopes[own->scope_count - 1];
  size_t count = own->tally_count - innermost->first;
  if (count >= 2 * innermost->joined + SLACK)
    xg_ledger_read(ledger, thread, &count);
  if (!XG_RESERVE(own->tallies, own->tally_capacity, own->tally_count + 1))
    return xg_fail_memory();
  own->tallies[own->tally_count++] = tally;
  return NULL;
}

void xg_ledger_close(xg_ledger *ledger, uint32_t thread) {
  account *own = &ledger->threads[thread];
  size_t joined = own->scopes[--own->scope_count].joined;
  if (own->scope_count) {
    scope *parent = &own->scopes[own->scope_count - 1];
    parent->joined = MAX(parent->joined, joined);
  } else {
    own->tally_count = 0;
  }
}
