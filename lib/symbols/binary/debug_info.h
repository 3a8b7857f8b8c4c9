/* Questions to DWARF. Each reads only the compilation unit that holds the address. */
#ifndef XG_SYMBOLS_BINARY_DEBUG_INFO_H
#define XG_SYMBOLS_BINARY_DEBUG_INFO_H

#include "profile/profile.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct xg_debug_info xg_debug_info;

/* NULL if the file has none. The file must outlive the result. */
xg_debug_info *xg_debug_info_open(Elf *elf);
void xg_debug_info_close(xg_debug_info *info); /* accepts NULL */

/* As xg_binary_symbol and xg_binary_locate. */
const char *xg_debug_info_symbol(xg_debug_info *info, uint64_t address);
xg_location xg_debug_info_locate(xg_debug_info *info, uint64_t address);
uint32_t xg_debug_info_call_line(xg_debug_info *info, uint64_t function, uint64_t address);
bool xg_debug_info_function(xg_debug_info *info, uint64_t address, Dwarf_Die *function);
Dwarf *xg_debug_info_dwarf(const xg_debug_info *info);

/* Gets the function's own line with a NULL symbol, and then each function that is inlined at the
 * address, outermost first, with where it is declared and its line. Unknown lines are 0. */
typedef void xg_frame_visitor(void *context, const char *symbol, const char *file,
                              uint32_t first_line, uint32_t line);
void xg_debug_info_frames(xg_debug_info *info, uint64_t function, uint64_t address,
                          xg_frame_visitor *visit, void *context);

#endif
