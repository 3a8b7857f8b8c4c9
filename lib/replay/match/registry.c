#include "replay/match/registry.h"

#include "support/containers/array.h"
#include "support/limits.h"

#include <pthread.h>

enum { SMALL_ID_LIMIT = 1 << 20 };

struct xg_registry {
  pthread_mutex_t lock;
  xg_keyed ids; /* of uint32_t, by id; a number is its row counted from 1 */
};

xg_registry *xg_registry_create(void) {
  xg_registry *registry = g_new(xg_registry, 1);
  /* It spins first, since it is held for far less time than sleeping would take. */
  *registry = (xg_registry){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
  return registry;
}

void xg_registry_free(xg_registry *registry) {
  if (registry)
    xg_keyed_clear(&registry->ids);
  g_free(registry);
}

static xg_error *add(xg_registry *registry, uint32_t id, uint32_t *number) {
  if (registry->ids.count == XG_MAX_FUNCTIONS)
    return xg_fail("more than %d functions, which is the limit", XG_MAX_FUNCTIONS);
  uint32_t *row = xg_keyed_add(&registry->ids, id, sizeof id);
  if (!row)
    return xg_fail_memory();
  *row = id;
  *number = (uint32_t)registry->ids.count;
  return NULL;
}

xg_error *xg_registry_find_or_add(xg_registry *registry, uint32_t id, uint32_t *number) {
  pthread_mutex_lock(&registry->lock);
  *number = xg_index_find(&registry->ids.numbers, id);
  xg_error *error = *number ? NULL : add(registry, id, number);
  pthread_mutex_unlock(&registry->lock);
  return error;
}

uint32_t xg_registry_find(xg_registry *registry, uint32_t id) {
  pthread_mutex_lock(&registry->lock);
  uint32_t number = xg_index_find(&registry->ids.numbers, id);
  pthread_mutex_unlock(&registry->lock);
  return number;
}

uint32_t xg_registry_id(xg_registry *registry, uint32_t number) {
  pthread_mutex_lock(&registry->lock);
  uint32_t id = number ? ((const uint32_t *)registry->ids.rows)[number - 1] : 0;
  pthread_mutex_unlock(&registry->lock);
  return id;
}

size_t xg_registry_count(xg_registry *registry) {
  pthread_mutex_lock(&registry->lock);
  size_t count = registry->ids.count + 1;
  pthread_mutex_unlock(&registry->lock);
  return count;
}

xg_error *xg_learn_function(xg_known_functions *known, xg_registry *registry, uint32_t id,
                            uint32_t *number) {
  *number = xg_known_number(known, id);
  if (*number)
    return NULL;
  xg_error *error = xg_registry_find_or_add(registry, id, number);
  if (error)
    return error;
  if (id >= SMALL_ID_LIMIT)
    return xg_index_add(&known->by_large_id, id, *number) ? NULL : xg_fail_memory();
  /* A power of two, so that the table never reaches the ids that are hashed. */
  if (!XG_COVER(known->by_small_id, known->small_ids, (size_t)1 << g_bit_storage(id)))
    return xg_fail_memory();
  known->by_small_id[id] = *number;
  return NULL;
}

void xg_known_functions_clear(xg_known_functions *known) {
  g_free(known->by_small_id);
  xg_index_clear(&known->by_large_id);
  *known = (xg_known_functions){0};
}
