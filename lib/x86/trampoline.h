/* The code of trampolines, made before its address is known.
 *
 * There are too many for Zydis's encoder, which takes a microsecond for an instruction. So a moved
 * instruction is copied with a new distance, and the rest are fixed sequences. Addresses are the
 * object's own. */
#ifndef XG_X86_TRAMPOLINE_H
#define XG_X86_TRAMPOLINE_H

#include "x86/decode.h"

#include <glib.h>

typedef enum {
  XG_X86_TO_ADDRESS,
  XG_X86_TO_BODY,  /* the copy of the instruction there, if it has one, past an entry's sled */
  XG_X86_TO_ENTRY, /* the same with the sled */
  XG_X86_TO_EVENT, /* the stub for a landing */
} xg_x86_link_kind;

/* A distance of 32 bits that is still to be filled in. */
typedef struct {
  uint32_t at, target;
  uint8_t kind;
  uint8_t to_end; /* from `at` to the end of its instruction */
} xg_x86_link;

/* From `at` on, the thread is as if it were at `original` with rsp higher by `depth`. */
typedef struct {
  uint32_t at, original, depth;
} xg_x86_row;

typedef struct {
  GByteArray *code;
  GArray *links, *rows;
} xg_x86_trampolines;

xg_x86_trampolines xg_x86_trampolines_begin(void);
void xg_x86_trampolines_clear(xg_x86_trampolines *out);
void xg_x86_begin_row(xg_x86_trampolines *out, uint64_t original, uint32_t depth);
void xg_x86_align_entry(xg_x86_trampolines *out);

/* Any instruction but a call. A branch gets its long form, and leads to `target`. */
void xg_x86_put_copy(xg_x86_trampolines *out, xg_x86_code code, const xg_x86_instruction *decoded,
                     xg_x86_link_kind kind, uint64_t target);
void xg_x86_put_jump(xg_x86_trampolines *out, xg_x86_link_kind kind, uint64_t target);
/* Begins a trampoline that its window calls. */
void xg_x86_put_called(xg_x86_trampolines *out, uint64_t original);
/* Does what the call did, with its own return address, which lies at `bias` more in the process. */
void xg_x86_put_call(xg_x86_trampolines *out, xg_x86_code code, const xg_x86_instruction *decoded,
                     uint64_t target, uint64_t bias);
/* Calls the landing's stub as if the frame had called a function. */
void xg_x86_put_landing(xg_x86_trampolines *out, uint64_t original, bool only_with_result);
/* A sled as clang makes them, which is off. The one for an exit is also its return. */
uint32_t xg_x86_put_sled(xg_x86_trampolines *out, bool returns);
/* These follow an entry's sled, as x86/counting.h shows. The first returns the offset at which the
 * trampoline begins, and the second the room's distance from the sled. */
uint32_t xg_x86_put_miss(xg_x86_trampolines *out);
uint8_t xg_x86_put_room(xg_x86_trampolines *out, uint32_t sled);
/* For the entry of _dl_find_object. It answers for the addresses from one word to the next, with
 * the table at a third. Returns where those words lie. */
uint32_t xg_x86_put_table_finder(xg_x86_trampolines *out);
void xg_x86_put_return(xg_x86_trampolines *out);

/* Each of these begins code that is skipped, up to xg_x86_end_skip with its result. */

/* If the conditional jump would not be taken. */
uint32_t xg_x86_skip_unless_taken(xg_x86_trampolines *out, xg_x86_code code,
                                  const xg_x86_instruction *decoded);
/* If the function's return address is this one. */
uint32_t xg_x86_skip_if_from(xg_x86_trampolines *out, uint64_t return_address);
typedef struct {
  uint32_t at;   /* in the trampolines: the address of the first page, and then a bit for each */
  uint32_t last; /* whose bit is set */
  uint32_t first_silent, silent_count;
} xg_x86_pages;

/* If the function was called directly from a page in a set, or in any way from a silent one. A call
 * through a pointer may be of a callback, which has jumped here. */
uint32_t xg_x86_skip_if_from_pages(xg_x86_trampolines *out, const xg_x86_pages *pages);
void xg_x86_end_skip(xg_x86_trampolines *out, uint32_t skip);

typedef struct {
  uint64_t start, end;
} xg_x86_range;

/* Makes an indirect jump if its target is in one of the ranges, with the flags and the red zone as
 * they were. Otherwise it goes on, with neither. */
void xg_x86_put_jump_if_within(xg_x86_trampolines *out, xg_x86_code code,
                               const xg_x86_instruction *decoded, const xg_x86_range *ranges,
                               size_t count);

/* These change the object's code. `code` is what lay there, at its address in the process, and its
 * size is that of the change. Each is false if the target is out of reach. */

/* Of two bytes or of five. */
bool xg_x86_write_jump(uint8_t *bytes, xg_x86_code code, uint64_t target);
/* One instruction of any size from five bytes, so that no thread can be inside it. */
bool xg_x86_write_call(uint8_t *bytes, xg_x86_code code, uint64_t target);
bool xg_x86_redirect(uint8_t *bytes, xg_x86_code code, uint64_t target);
/* Fills in a link, of which `at` lies at that address. */
bool xg_x86_link_to(uint8_t *bytes, const xg_x86_link *link, uint64_t address, uint64_t target);

/* Appends a row for each instruction of a stub at which rsp has changed, where `depth` is from rsp
 * to the stub's return address. `at` counts from the start of `code`. */
void xg_x86_describe_stub(xg_x86_code code, GArray *rows);

#endif
