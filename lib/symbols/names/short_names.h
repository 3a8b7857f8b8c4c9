/* Names short enough for a picture. */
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
