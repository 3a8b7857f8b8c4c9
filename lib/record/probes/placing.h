/* Gives a program the probes that --label and --span ask for. */
#ifndef XG_RECORD_PROBES_PLACING_H
#define XG_RECORD_PROBES_PLACING_H

#include "record/collect/probes/probes.h"
#include "record/sites/image.h"
#include "runtime/arena.h"
#include "support/notes.h"

/* Takes away all probes, and makes the spans known. `specs` may be NULL. */
void xg_begin_probes(xg_probes *probes, xg_probe_specs *specs, xg_functions *functions,
                     xg_arena *arena);
/* Before the image's sites are switched. */
void xg_place_probes(xg_probes *probes, const xg_image *image, xg_functions *functions,
                     xg_arena *arena, xg_notes *notes);
/* Once the program's objects are all there. An error if an option has no probe, unless its function
 * `may_be_elsewhere` and the program has none of that name. */
xg_error *xg_check_probes(xg_probes *probes, const xg_functions *functions, bool may_be_elsewhere);

#endif
