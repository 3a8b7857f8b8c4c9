/* Follows a thread through exec into a static program, and gives that the runtime before its first
 * instruction. Nothing stays attached. */
#ifndef XG_RECORD_PTRACE_FOLLOW_H
#define XG_RECORD_PTRACE_FOLLOW_H

#include "record/ptrace/inject.h"

/* For a thread that waits, and will then call exec, or start a child that does. */
xg_error *xg_seize_before_exec(pid_t pid, pid_t tid);
/* Once it no longer waits. `forbidden` is what its filters forbid, and `setting` as in
 * XG_RECORDER_VARIABLE. It is no error if the exec fails. */
xg_error *xg_enter_after_exec(pid_t pid, pid_t tid, xg_purposes forbidden, const char *setting,
                              const xg_reception *reception);

#endif
