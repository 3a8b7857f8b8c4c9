/* A guard shows the runtime a system call that is made by an instruction of the program's own, just
 * before it is made. That is how the runtime learns of a seccomp filter that does not come through
 * the C library, and of everything where it has been injected.
 *
 * Every `syscall` instruction whose number may be that of seccomp or prctl gets one. Outside the
 * functions of the unwind table, only a constant number is seen. If such an instruction has no
 * room for a guard, the process counts as confined from the moment that its code is loaded. */
#ifndef XG_RECORD_SITES_SYSTEM_CALLS_GUARDS_H
#define XG_RECORD_SITES_SYSTEM_CALLS_GUARDS_H

#include "record/tracee/tracee.h"

/* What has been found in each file. Zeroed is empty. */
typedef struct {
  GHashTable *by_identity;
} xg_guards;

/* For one mapping of code, before any of its sites is patched. If it `may_run` already, nothing is
 * changed. False if it may install a filter unseen. */
bool xg_guard_code(xg_guards *guards, xg_tracee *tracee, const xg_mapping *code, bool is_program,
                   bool may_run);
void xg_guards_clear(xg_guards *guards);

#endif
