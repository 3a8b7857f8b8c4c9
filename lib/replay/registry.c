#include "replay/registry.h"

#include "support/containers/array.h"
#include "support/limits.h"

#include <string.h>

enum { SMALL_ID_LIMIT = 1 << 20 };

static bool cover_small_id(xg_registry *registry, uint32_t id) {
  size_t known = registry->small_ids;
  if (id < known)
    return true;
  /* A power of two, so that the table never reaches the ids that are hashed. */
  if (!XG_RESERVE(registry->by_small_id, registry->small_ids, (size_t)1 << g_bit_storage(id)))
    return false;
  memset(registry->by_small_id + known, 0, (registry->small_ids - known) * sizeof(uint32_t));
  return true;
}

xg_error *xg_registry_add(xg_registry *registry, uint32_t id, uint32_t *index) {
  if (registry->count > XG_MAX_FUNCTIONS)
    return xg_fail("more than %d functions, which is the limit", XG_MAX_FUNCTIONS);
  if (!XG_RESERVE(registry->ids, registry->capacity, registry->count + 2))
    return xg_fail_memory();
  if (!registry->count)
    registry->ids[registry->count++] = 0;
  *index = (uint32_t)registry->count;
  if (id < SMALL_ID_LIMIT ? !cover_small_id(registry, id)
                          : !xg_index_add(&registry->by_large_id, id, *index))
    return xg_fail_memory();
  if (id < SMALL_ID_LIMIT)
    registry->by_small_id[id] = *index;
  registry->ids[registry->count++] = id;
  return NULL;
}

void xg_registry_clear(xg_registry *registry) {
  g_free(registry->by_small_id);
  xg_index_clear(&registry->by_large_id);
  g_free(registry->ids);
  *registry = (xg_registry){0};
}
