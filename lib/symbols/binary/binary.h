/* An ELF file with its separate debug file, if it has one. Each table is read when first needed. */
#ifndef XG_SYMBOLS_BINARY_BINARY_H
#define XG_SYMBOLS_BINARY_BINARY_H

#include "support/error.h"
#include "symbols/binary/code.h"
#include "symbols/binary/debug_info.h"

#include <gelf.h>
#include <stdint.h>

typedef struct xg_binary xg_binary;

/* Maps the file into memory, so `fd` may be closed. Debug files are looked for near `path`. */
xg_error *xg_binary_open(int fd, const char *path, xg_binary **out);
void xg_binary_close(xg_binary *binary); /* accepts NULL */
Elf *xg_binary_elf(const xg_binary *binary);

/* Announces a question about `address`. While only announced ones are asked, the other symbols are
 * not indexed, which in a large binary is most of the cost. */
void xg_binary_expect(xg_binary *binary, uint64_t address);
/* The symbol of the function that starts at `address`, or NULL. It lives as long as the binary. */
const char *xg_binary_symbol(xg_binary *binary, uint64_t address);
/* Where the function at `address` is in the source. The texts live as long as the binary. */
xg_location xg_binary_locate(xg_binary *binary, uint64_t address);
/* The function's own line that leads to `address`, through any inlined calls. 0 if unknown. */
uint32_t xg_binary_call_line(xg_binary *binary, uint64_t function, uint64_t address);
/* That line, and those of the inlined calls. */
void xg_binary_frames(xg_binary *binary, uint64_t function, uint64_t address,
                      xg_frame_visitor *visit, void *context);

/* The debug information of the function that starts at `address`. False if there is none. */
bool xg_binary_function(xg_binary *binary, uint64_t address, Dwarf_Die *function);
/* All of it, or NULL. */
Dwarf *xg_binary_dwarf(xg_binary *binary);

xg_code *xg_binary_code(xg_binary *binary);

#endif
