/* Reads each file that processes map only once. */
#ifndef XG_RECORD_TRACEE_OBJECT_CACHE_H
#define XG_RECORD_TRACEE_OBJECT_CACHE_H

#include "record/tracee/mappings.h"

/* Zeroed is empty. */
typedef struct {
  GHashTable *by_identity; /* NULL for a file that is not traceable, or cannot be read */
} xg_object_cache;

void xg_object_cache_add(xg_object_cache *cache, xg_object *object);
/* Lends the object that is mapped there, or NULL. An error comes only the first time. */
xg_error *xg_object_cache_find(xg_object_cache *cache, const xg_mapping *mapping, pid_t pid,
                               bool is_program, xg_object **out);
/* Forgets the objects that are not in use, and closes their files. */
void xg_object_cache_trim(xg_object_cache *cache,
                          bool (*in_use)(const void *context, const xg_object *object),
                          const void *context);
void xg_object_cache_clear(xg_object_cache *cache);

#endif
