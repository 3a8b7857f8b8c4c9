/* The debug sections of -gz=zstd, which libelf unpacks only from elfutils 0.189 on. */
#ifndef XG_SYMBOLS_BINARY_ZSTD_SECTIONS_H
#define XG_SYMBOLS_BINARY_ZSTD_SECTIONS_H

#include <gelf.h>
#include <glib.h>

/* Unpacks them in memory. The result holds their bytes, and must outlive every reading of them. */
GPtrArray *xg_unpack_zstd_sections(Elf *elf);

#endif
