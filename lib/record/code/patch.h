/* Turns tracing on and off in a running process, by writing to its memory.
 *
 * A site is prepared while nothing can run through it, and from then on one byte switches it. So a
 * thread sees either the whole old instruction or the whole new one. */
#ifndef XG_RECORD_CODE_PATCH_H
#define XG_RECORD_CODE_PATCH_H

#include "record/code/object.h"
#include "runtime/protocol.h"

/* Heads beyond FDR's four kinds: the entry of a piece that gcc split off. */
enum { XG_PART_ENTRY = 4 };

/* An object at an address. Its thunks lie within a direct call's reach. */
typedef struct {
  xg_member member;
  uint64_t bias, thunks;
} xg_load;

uint64_t xg_thunks_size(xg_object *object);
/* Before any of the object's code has run. Leaves every site off. `stoppable` makes xgraph_fdr_stop
 * tell us. */
bool xg_patch_install(int memory, const xg_load *load, const uint64_t hooks[XG_HOOKS],
                      bool stoppable);
/* The state lies in the process, so that a fork inherits it. */
bool xg_patch_is_installed(int memory, const xg_load *load);
void xg_patch_retire(int memory, const xg_load *load);
bool xg_patch_is_retired(int memory, const xg_load *load);

typedef enum { XG_LEAVE, XG_SWITCH_ON, XG_SWITCH_OFF } xg_switching;
/* Asked with a trace's id; with 0 for what belongs to no function. */
typedef xg_switching xg_switch_judge(const void *context, uint32_t id);
bool xg_patch_switch(int memory, const xg_load *load, xg_switch_judge *judge, const void *context);

/* Whether this kernel lets a process's code be written that way. */
bool xg_patch_is_possible(void);

#endif
