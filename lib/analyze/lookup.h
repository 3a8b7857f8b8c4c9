/* From a name that a user typed to a function, and back. */
#ifndef XG_ANALYZE_LOOKUP_H
#define XG_ANALYZE_LOOKUP_H

#include "profile/profile.h"

/* Takes, in this order: "#ID", the full or mangled name, the short name, that without its first
 * qualifiers, or a name from xg_all_short_names. An ambiguous name's error lists the choices. */
xg_error *xg_lookup_function(const xg_profile *profile, const char *name, uint32_t *function);
/* Whether the name is one of those forms. The last form needs a profile, and is not tried. */
bool xg_answers_to(const xg_function *function, const char *name);

/* Distinct short names by function index. The root's is for the lumps of a call tree. Free the list
 * with g_strfreev. */
char **xg_all_short_names(const xg_profile *profile);
/* Whether --by-label has made it, or any function, of one that answers to the name. */
bool xg_is_row_of(const xg_function *function, const char *name);
bool xg_has_rows(const xg_profile *profile, const char *name);

#endif
