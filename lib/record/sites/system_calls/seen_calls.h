/* Leads the C library's system calls through the runtime, which then sees what threads wait for.
 * These sites are never switched: the runtime looks at a flag. */
#ifndef XG_RECORD_SITES_SYSTEM_CALLS_SEEN_CALLS_H
#define XG_RECORD_SITES_SYSTEM_CALLS_SEEN_CALLS_H

#include "record/sites/image.h"

/* What has been found in the last C library. Zeroed is empty. */
typedef struct {
  char *identity;
  GArray *sites;
} xg_call_sites;

void xg_call_sites_clear(xg_call_sites *known);
/* For an image that has just been installed, in a process with one thread. Returns where its stubs
 * lie, which is nowhere unless the object is glibc and could be patched. A process that was entered
 * by ptrace is left alone, as a thread may sleep in the hook when we leave. */
xg_address_range xg_hook_system_calls(xg_call_sites *known, xg_tracee *tracee,
                                      const xg_image *image);

#endif
