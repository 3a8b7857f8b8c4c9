/* Where the symbols and lines of a stripped binary may be. Release each Elf with elf_end. */
#ifndef XG_SYMBOLS_BINARY_DEBUG_FILES_H
#define XG_SYMBOLS_BINARY_DEBUG_FILES_H

#include <gelf.h>

/* The separate debug file of the binary at `path`, by build id or debug link, or NULL. A debuginfod
 * server is asked last, and only if DEBUGINFOD_URLS names one. */
Elf *xg_elf_open_debug_file(Elf *elf, const char *path);
/* MiniDebugInfo: the symbols that the dynamic table lacks, packed into the binary. Or NULL. */
Elf *xg_elf_open_packed_symbols(Elf *elf);
/* The Debian package that installed the file, or NULL. Free it with g_free. */
char *xg_package_of(const char *path);

#endif
