/* The code between an object's sites and the runtime's hooks. It lies within a call's reach of the
 * sites, and is never unmapped. */
#ifndef XG_RECORD_SITES_STUBS_H
#define XG_RECORD_SITES_STUBS_H

#include "record/collect/functions.h"
#include "runtime/events.h"
#include "runtime/messages.h"
#include "x86/counting.h"

#include <glib.h>

typedef struct {
  xg_x86_output out; /* begins with the addresses of the hooks */
  uint64_t bias;     /* of the object */
  uint32_t id_base;
  bool may_count; /* so entries name their callers, and tail exits leave their note */
  xg_x86_counting counting;
  GArray *counting_code;                 /* of xg_address_range */
  GHashTable *by_head;                   /* the offsets of event stubs */
  uint64_t of_sleds[XG_RAW_ADDRESS + 1]; /* by kind; 0 until one is needed */
  GArray *switches;                      /* of size_t: the offsets of all that store events */
  GArray *starts;                        /* likewise, of all */
} xg_stubs;

/* The bytes that they may need, in whole pages. */
size_t xg_stubs_size(void);
/* The caller sets the first four fields. */
void xg_stubs_begin(xg_stubs *stubs, const uint64_t hooks[XG_HOOKS]);
void xg_stubs_clear(xg_stubs *stubs);

/* The address of a stub that stores an event with that head. */
uint64_t xg_event_stub(xg_stubs *stubs, uint32_t head, xg_hook hook);
/* The same for all function sleds of one kind, each of which holds its own id. It is the first of
 * a set, which has one for each xg_function_mode, and then one for an entry that has probes.
 * XG_RAW_ADDRESS stands for the entries that take a coroutine's frame. */
enum { XG_AIM_AT_PROBES = XG_FUNCTION_MODES };
uint64_t xg_sled_stub(xg_stubs *stubs, xg_raw_kind kind);
/* For one that a provider has added itself, so that it gets an unwind table. */
void xg_note_stub(xg_stubs *stubs, uint64_t stub);
/* While they are off, no site stores anything. */
void xg_stubs_switch(const xg_stubs *stubs, bool on);

#endif
