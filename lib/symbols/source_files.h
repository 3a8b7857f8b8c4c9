/* The list of files in the header of a DWARF line table, versions 2 to 5. libdw gives it only after
 * decoding and sorting the whole table, which in a large unit takes longer than a replay. */
#ifndef XG_SYMBOLS_SOURCE_FILES_H
#define XG_SYMBOLS_SOURCE_FILES_H

#include <elfutils/libdw.h>
#include <glib.h>

/* The unit's paths by file number, absolute or relative to its folder; some may be NULL. A damaged
 * header gives a shorter list. Release it with g_ptr_array_unref. */
GPtrArray *xg_list_source_files(Dwarf_Die *unit);

#endif
