/* Checksums of source files as they were when a binary was built. */
#ifndef XG_SYMBOLS_BINARY_SOURCE_SUMS_H
#define XG_SYMBOLS_BINARY_SOURCE_SUMS_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <time.h>

enum { XG_MD5_TEXT_BYTES = 33 };

/* That which clang usually states for a file of the line table at an offset of .debug_line. libdw
 * passes over it. */
bool xg_stated_md5(Elf *elf, uint64_t table, uint64_t file, char md5[XG_MD5_TEXT_BYTES]);

/* For gcc, which states none: that of the file as it is, if it is no newer than the binary. Else
 * XG_CHANGED_SOURCE, or NULL if it is not at hand. The result lives in *known, which may be NULL
 * at first. */
const char *xg_md5_if_older(GHashTable **known, const char *path, struct timespec built);

#endif
