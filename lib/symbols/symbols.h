/* Names and source lines for XRay function ids. */
#ifndef XG_SYMBOLS_SYMBOLS_H
#define XG_SYMBOLS_SYMBOLS_H

#include "profile/profile.h"

/* The instrumentation maps of a program and its shared objects. Reference-counted. */
typedef struct xg_symbols xg_symbols;

/* Splits "[N=]FILE". */
xg_error *xg_parse_map_argument(const char *argument, unsigned *object, const char **path);
/* Loads each "[N=]FILE" of a NULL-terminated list. */
xg_error *xg_symbols_load(const char *const *maps, xg_notes *notes, xg_symbols **out);
/* Looks for the names that belong to a trace, and notes where they came from. *out is NULL if there
 * are none. */
xg_error *xg_symbols_discover(const char *trace_path, xg_notes *notes, xg_symbols **out);
/* If the maps that were loaded are only of shared objects, adds what discovery finds. Notes a
 * program that was rebuilt since the trace's names were saved. */
xg_error *xg_symbols_complete(xg_symbols *symbols, const char *trace_path, xg_notes *notes);
/* No map tells the ids of system libraries, or of a program without sleds. For a program's map,
 * this finds the saved names that have those, or else leaves NULL. `trace_path` may be NULL. */
xg_error *xg_symbols_find_needed(const xg_symbols *symbols, const char *trace_path,
                                 xg_symbols **saved);
/* Takes those over. A program without sleds names the functions that had no name. */
void xg_symbols_add_needed(xg_symbols *symbols, xg_symbols *saved, xg_notes *notes);
bool xg_symbols_has_program(const xg_symbols *symbols);
xg_symbols *xg_symbols_ref(xg_symbols *symbols);
void xg_symbols_unref(xg_symbols *symbols); /* accepts NULL */

/* Whether an id means the same function in both. Either may be NULL. */
bool xg_symbols_equal(const xg_symbols *a, const xg_symbols *b);

/* Saved names have source lines only for what their own trace called. This adds those of others. */
void xg_symbols_adopt_lines(xg_symbols *symbols, const xg_symbols *equal);

/* The full demangled name, or NULL. It lives as long as `symbols`. */
const char *xg_symbols_name(xg_symbols *symbols, uint32_t id);
/* The same before demangling, as far as the map knows it. */
const char *xg_symbols_symbol(xg_symbols *symbols, uint32_t id);

/* The tail calls that the code can make, by xg_pair(from, to), where `to` is 0 for one through a
 * pointer. NULL if none is known. */
const xg_index *xg_symbols_jumps(xg_symbols *symbols);
/* Appends the lines, as uint32_t, of the direct calls from one function to another. */
void xg_symbols_call_lines(xg_symbols *symbols, uint32_t caller, uint32_t callee, GArray *lines);
/* Appends the symbols of other objects that a function calls, as far as they are known. */
void xg_symbols_imports(xg_symbols *symbols, uint32_t id, GPtrArray *found);
/* The line at an offset from a function's start, and then those of the functions inlined there.
 * They live as long as `symbols`. *count is 0 if nothing is known. */
const xg_source_frame *xg_symbols_frames(xg_symbols *symbols, uint32_t id, int32_t offset,
                                         size_t *count);
/* What the saved names tell of how their trace was recorded. */
const xg_recording *xg_symbols_recording(const xg_symbols *symbols);

/* Gives the profile's functions their name, symbol and module, and the profile its locator. Notes
 * a map that does not fit, and shared objects without one. `id_bits` is how many bits of an id the
 * trace kept: 32, or 28 in FDR logs. With NULL for `symbols`, notes how to get names. */
xg_error *xg_symbols_apply(xg_symbols *symbols, unsigned id_bits, xg_profile *profile);

#endif
