/* A program or a shared object, as it was when it ran. */
#ifndef XG_RECORD_TRACEE_OBJECT_H
#define XG_RECORD_TRACEE_OBJECT_H

#include "record/sites/plan/plan.h"
#include "symbols/binary/code.h"
#include "symbols/map/map.h"

/* What becomes of a function of the plan. */
typedef struct {
  uint32_t id; /* in the map; 0 if it gets no sleds */
  bool patched;
  bool continues; /* it is only the end of the function with that id, so it has no entry */
} xg_role;

/* A mapping of a system library. The loader calls back nothing but constructors. */
typedef struct {
  uint64_t start, end;
  bool is_loader;
} xg_library_code;

/* Reference-counted. Without sleds, its map is empty until its functions are given their roles. */
typedef struct {
  char *path;
  int fd; /* -1 once only its names are needed */
  xg_map *map;
  xg_code *code;  /* NULL until it is opened */
  char *identity; /* of the file that it was read from, as xg_file_identity gives it */
  bool searched_for_api, drives_xray;
  const char *left_alone; /* as xg_why_left_alone gives it */
  GArray *frame_stores;   /* of xg_x86_frame_store, if it has coroutines; else NULL */
  xg_plan *plan;          /* or NULL */
  xg_role *roles;         /* for each function of the plan, and for 0 */
  GArray *library_code;   /* of xg_library_code, if calls from there are not traced; else NULL */
} xg_object;

/* Takes over `fd`. */
xg_error *xg_object_read(int fd, const char *path, xg_object **out);
/* A second object for the same file. */
xg_error *xg_object_read_again(const xg_object *object, xg_object **out);
/* An error if it has no sleds. */
xg_error *xg_object_open(const char *path, xg_object **out);
/* That may look for its debug file. One that has sleds is open from the start. */
void xg_object_open_code(xg_object *object);
xg_object *xg_object_ref(xg_object *object);
void xg_object_unref(void *object); /* accepts NULL */

/* Changes whenever the file does. Free it with g_free. */
char *xg_file_identity(int fd);
bool xg_file_has_sleds(int fd);
/* Whether it has sleds, or is code that we can patch without. */
bool xg_file_is_traceable(int fd);
/* Why its code must be left alone, as "is Go code"; or NULL. */
const char *xg_why_left_alone(int fd);
/* The id in its map of the function that has the code at an address of its own, or 0. */
uint32_t xg_object_function_at(xg_object *object, uint64_t address);
/* For a process that names a trace without planning: a file of the map's functions, or -1. */
int xg_object_list_functions(const xg_object *object);
/* Fills in the map of an object without sleds from such a file. */
xg_error *xg_object_adopt_functions(xg_object *object, int fd);

/* Why this program would take no runtime of ours, as "is setuid"; or NULL. */
const char *xg_why_no_preloading(int fd);

bool xg_file_is_static(int fd);

/* Its file from `offset` on, or NULL. Lowers *size to what is there. */
const uint8_t *xg_object_bytes(const xg_object *object, uint64_t offset, size_t *size);
bool xg_object_is_static(const xg_object *object);
/* Whether it is that library, or a static program that was linked with it. */
bool xg_object_holds_glibc(const xg_object *object);
/* Whether it may call pthread_cancel. */
bool xg_object_may_cancel(xg_object *object);
/* The names in its dynamic section with that tag, such as DT_NEEDED. They are borrowed. */
GPtrArray *xg_object_dynamic_names(const xg_object *object, int64_t tag);
bool xg_object_relocates_code(const xg_object *object);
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
