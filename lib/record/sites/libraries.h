/* The calls that a program makes into system libraries. Only the functions that its own objects
 * import are patched, with those that they jump to, in the library itself. So each program has a
 * view of each library: an object whose map has just those functions.
 *
 * Their trampolines pass by the sleds if the return address follows a direct call in a system
 * library, so a library's own calls are not traced. Of a library that was loaded before the
 * object that imports from it, this finds the functions of libc, libm and libstdc++ alone. */
#ifndef XG_RECORD_SITES_LIBRARIES_H
#define XG_RECORD_SITES_LIBRARIES_H

#include "record/tracee/object.h"

/* Zeroed is empty. */
typedef struct {
  GHashTable *imports; /* names */
  GHashTable *views;   /* by the library's identity */
} xg_libraries;

void xg_libraries_clear(xg_libraries *libraries);
/* For an object of the program's own. True if it imports something new. */
bool xg_libraries_add_imports(xg_libraries *libraries, const xg_object *object);
/* Lends the program's view of a library, or NULL if it has no use for one. `library_code` is an
 * array of xg_library_code, in order: the code whose own calls are not traced. */
xg_error *xg_libraries_view(xg_libraries *libraries, xg_object *library, GArray *library_code,
                            xg_object **view);
/* A library's code cannot be patched once it runs. So for a program that may load more, all
 * functions of the basic libraries are, and lie dormant. This wakes those that are imported by now.
 */
void xg_libraries_wake(xg_libraries *libraries);

#endif
