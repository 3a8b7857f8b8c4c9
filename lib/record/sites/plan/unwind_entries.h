/* What an object's tables for exceptions tell of its code: where functions begin and end, where the
 * stack pointer is at the return address, and where exceptions land.
 *
 * libdw splits .eh_frame into entries. It reads no landing pads, and replays an entry from its
 * start for each question about the stack, so those two are done here. */
#ifndef XG_RECORD_SITES_PLAN_UNWIND_ENTRIES_H
#define XG_RECORD_SITES_PLAN_UNWIND_ENTRIES_H

#include "x86/decode.h"

#include <gelf.h>
#include <glib.h>

typedef struct {
  uint32_t start, end;
  uint32_t order;      /* in the table, where a cold part follows its function */
  uint32_t call_sites; /* the address of its language-specific data, or 0 */
  bool is_signal_frame;
  int8_t data_alignment;
  xg_x86_code common, own; /* its instructions for unwinding */
} xg_unwind_entry;

/* An array of them in order of address. It has none that lie above 4 GiB. */
GArray *xg_read_unwind_entries(Elf *elf);

enum { XG_REMEMBERED_FRAMES = 8 };

/* Follows an entry's instructions through its code. */
typedef struct {
  xg_x86_code program;
  uint64_t location;
  int data_alignment;
  struct xg_frame_rule {
    uint64_t base; /* a register */
    int64_t offset;
  } now, remembered[XG_REMEMBERED_FRAMES];
  unsigned depth;
  bool is_outermost; /* it has no return address */
} xg_frame_walk;

xg_frame_walk xg_frame_walk_begin(const xg_unwind_entry *entry);
/* Whether rsp points at the return address there. The addresses must not fall. */
bool xg_frame_is_bare(xg_frame_walk *walk, uint64_t address);

typedef void xg_pad_visitor(void *context, uint64_t start, uint64_t end, uint64_t pad);
/* Shows each range of code whose exceptions land in the function. `data` begins at
 * entry->call_sites. */
void xg_visit_landing_pads(const xg_unwind_entry *entry, xg_x86_code data, xg_pad_visitor *visit,
                           void *context);

#endif
