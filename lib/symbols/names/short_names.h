/* Names short enough for a picture.
 *
 * They have no return type, parameters, template arguments, or anonymous and inline namespaces.
 * One over 40 bytes also loses its outer scopes, down to Class::method. Where two would look the
 * same, what differs comes back, as in `put(…, long)`, `<app::Id as Debug>::fmt`, `helper
 * (parse.c)` or at last `helper #12`. The mark of an OpenMP region or of a coroutine's part
 * always stays. */
#ifndef XG_SYMBOLS_NAMES_SHORT_NAMES_H
#define XG_SYMBOLS_NAMES_SHORT_NAMES_H

#include "profile/profile.h"

/* The qualified name without return type, parameters or template arguments: "ns::Class::method".
 * Free it with g_free. */
char *xg_short_name(const xg_function *function);

/* Short names for the functions at `indexes`, with just enough added to make them all differ.
 * Free the list with g_strfreev. */
char **xg_short_names(const xg_profile *profile, const uint32_t *indexes, size_t count);

#endif
