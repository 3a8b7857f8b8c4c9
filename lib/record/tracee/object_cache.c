#include "record/tracee/object_cache.h"

#include "support/scratch.h"

static GHashTable *table_of(xg_object_cache *cache) {
  if (!cache->by_identity)
    cache->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, xg_object_unref);
  return cache->by_identity;
}

void xg_object_cache_add(xg_object_cache *cache, xg_object *object) {
  g_hash_table_insert(table_of(cache), g_strdup(object->identity), xg_object_ref(object));
}

xg_error *xg_object_cache_find(xg_object_cache *cache, const xg_mapping *mapping, pid_t pid,
                               bool is_program, xg_object **out) {
  *out = NULL;
  int fd = xg_mapping_open(mapping, pid, is_program);
  if (fd < 0)
    return NULL;
  char *identity = xg_file_identity(fd);
  xg_error *error = NULL;
  if (!g_hash_table_lookup_extended(table_of(cache), identity, NULL, (void **)out)) {
    if (xg_file_is_traceable(fd))
      error = xg_object_read(g_steal_fd(&fd), mapping->path, out);
    g_hash_table_insert(table_of(cache), g_steal_pointer(&identity), *out);
  }
  g_free(identity);
  xg_close(&fd);
  return error;
}

void xg_object_cache_trim(xg_object_cache *cache,
                          bool (*in_use)(const void *context, const xg_object *object),
                          const void *context) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, table_of(cache));
  for (xg_object *object; g_hash_table_iter_next(&each, NULL, (void **)&object);) {
    if (object && !in_use(context, object)) {
      xg_close(&object->fd);
      g_hash_table_iter_remove(&each);
    }
  }
}

void xg_object_cache_clear(xg_object_cache *cache) {
  g_clear_pointer(&cache->by_identity, g_hash_table_unref);
}
