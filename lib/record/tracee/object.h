/* An instrumented program or shared object, as it was when it ran. */
#ifndef XG_RECORD_TRACEE_OBJECT_H
#define XG_RECORD_TRACEE_OBJECT_H

#include "symbols/binary/code.h"
#include "symbols/map/map.h"

/* Reference-counted. */
typedef struct {
  char *path;
  int fd; /* -1 once only its names are needed */
  xg_map *map;
  xg_code *code;
  char *identity; /* of the file that it was read from, as xg_file_identity gives it */
  bool searched_for_api, drives_xray;
} xg_object;

/* Takes over `fd`. An error if it is not instrumented. */
xg_error *xg_object_read(int fd, const char *path, xg_object **out);
xg_error *xg_object_open(const char *path, xg_object **out);
xg_object *xg_object_ref(xg_object *object);
void xg_object_unref(void *object); /* accepts NULL */

/* Changes whenever the file does. Free it with g_free. */
char *xg_file_identity(int fd);
bool xg_file_is_instrumented(int fd);

/* Why the loader would not preload a library into this program, as "is setuid"; or NULL. */
const char *xg_why_no_preloading(int fd);

/* Its file from `offset` on, or NULL. Lowers *size to what is there. */
const uint8_t *xg_object_bytes(const xg_object *object, uint64_t offset, size_t *size);
bool xg_object_is_static(const xg_object *object);
bool xg_object_relocates_code(const xg_object *object);
/* Whether it may install a filter by a system call of its own, which the runtime would not see. */
bool xg_file_calls_seccomp(int fd);
/* Whether its own code patches sleds or sets XRay's handlers. */
bool xg_object_drives_xray(xg_object *object);
/* Whether it imports or exports the name. */
bool xg_object_has_dynamic_symbol(const xg_object *object, const char *name);

/* Where an object's functions are among a trace's ids. */
typedef struct {
  xg_object *object;
  uint32_t id_base; /* added to the ids of its map */
} xg_member;

/* An array of xg_member, which holds references. */
GArray *xg_members_create(void);

#endif
