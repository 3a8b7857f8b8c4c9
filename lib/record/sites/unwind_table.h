/* The unwind table of an image's own code, for the unwinders inside the program. The runtime hands
 * it to them when they ask about such an address.
 *
 * A trampoline or an island is described as the frame of a signal, whose interrupted instruction is
 * the original one. So all that the object's own tables say of that instruction still holds. */
#ifndef XG_RECORD_SITES_UNWIND_TABLE_H
#define XG_RECORD_SITES_UNWIND_TABLE_H

#include "record/sites/trampolines.h"

/* At most, with the stubs' part, which need not be known yet. */
size_t xg_unwind_table_size(const xg_trampolines *trampolines);
/* For trampolines that have been placed before `bytes`. It begins with an xg_unwind_table. */
void xg_write_unwind_table(const xg_trampolines *trampolines, uint8_t *bytes, uint64_t address);

#endif
