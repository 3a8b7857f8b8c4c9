/* Numbers the functions of a replay densely, as they appear. */
#ifndef XG_REPLAY_REGISTRY_H
#define XG_REPLAY_REGISTRY_H

#include "support/containers/index.h"
#include "support/error.h"

/* Zeroed is empty. Index 0 is kept for the root. */
typedef struct {
  uint32_t *by_small_id; /* the executable's ids are small, and looked up directly */
  size_t small_ids;
  xg_index by_large_id;
  uint32_t *ids; /* by index */
  size_t count, capacity;
} xg_registry;

/* 0 if the id is new. */
static inline uint32_t xg_registry_find(const xg_registry *registry, uint32_t id) {
  return G_LIKELY(id < registry->small_ids) ? registry->by_small_id[id]
                                            : xg_index_find(&registry->by_large_id, id);
}

/* The id must be new. */
xg_error *xg_registry_add(xg_registry *registry, uint32_t id, uint32_t *index);
void xg_registry_clear(xg_registry *registry);

#endif
