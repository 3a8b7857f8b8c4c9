/* Numbers the functions of a pass densely, as they appear. With several workers the order varies,
 * so no result may depend on it. */
#ifndef XG_REPLAY_MATCH_REGISTRY_H
#define XG_REPLAY_MATCH_REGISTRY_H

#include "support/containers/index.h"
#include "support/error.h"
#include "support/hints.h"

/* Safe from several threads. Number 0 is the root. */
typedef struct xg_registry xg_registry;

xg_registry *xg_registry_create(void);
void xg_registry_free(xg_registry *registry);

xg_error *xg_registry_find_or_add(xg_registry *registry, uint32_t id, uint32_t *number);
/* 0 if the id is new. */
uint32_t xg_registry_find(xg_registry *registry, uint32_t id);
uint32_t xg_registry_id(xg_registry *registry, uint32_t number);
/* With the root. */
size_t xg_registry_count(xg_registry *registry);

/* The numbers that one thread has learnt, which it finds without a lock. Zeroed is empty. */
typedef struct {
  uint32_t *by_small_id; /* the executable's ids are small, and looked up directly */
  size_t small_ids;
  xg_index by_large_id;
} xg_known_functions;

/* 0 if it has not learnt the id. */
static inline uint32_t xg_known_number(const xg_known_functions *known, uint32_t id) {
  return XG_LIKELY(id < known->small_ids) ? known->by_small_id[id]
                                          : xg_index_find(&known->by_large_id, id);
}

xg_error *xg_learn_function(xg_known_functions *known, xg_registry *registry, uint32_t id,
                            uint32_t *number);
void xg_known_functions_clear(xg_known_functions *known);

#endif
