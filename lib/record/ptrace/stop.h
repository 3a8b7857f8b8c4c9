/* Stops all threads of an x86-64 process by ptrace, and lets them go on as if nothing had happened.
 */
#ifndef XG_RECORD_PTRACE_STOP_H
#define XG_RECORD_PTRACE_STOP_H

#include "support/error.h"

#include <stdint.h>
#include <sys/types.h>

/* As the kernel lays them out. */
typedef struct {
  uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
  uint64_t system_call; /* that the thread is in, or -1 */
  uint64_t rip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
} xg_user_registers;

typedef struct {
  pid_t tid;
  xg_user_registers registers; /* it gets these when it goes on */
} xg_stopped_thread;

/* Zeroed is running. */
typedef struct {
  pid_t pid;
  GArray *threads; /* of xg_stopped_thread */
} xg_stopped;

/* If it fails, all threads run, and the message says what would allow it. */
xg_error *xg_stop_process(pid_t pid, xg_stopped *process);
/* For a process of one thread that we have seized already. */
xg_error *xg_stop_seized(pid_t pid, xg_stopped *process);
void xg_resume_process(xg_stopped *process);
/* Lets go of a thread that we have seized, wherever it is. */
void xg_release_thread(pid_t tid);

/* Whether the kernel will make the thread's system call again, from just before its rip. */
bool xg_restarts_call(const xg_user_registers *registers);

/* For the files of this folder. */

enum { XG_THREAD_RUNS = -1, XG_THREAD_ENDED = -2 };

/* A stop's signal, with its ptrace event in the second byte; or one of those two. */
int xg_await_thread(pid_t tid, bool blocks);
long xg_ptrace(int request, pid_t tid, uint64_t address, uint64_t data);
bool xg_get_registers(pid_t tid, xg_user_registers *registers);
bool xg_set_registers(pid_t tid, const xg_user_registers *registers);
/* Why seizing it has failed with that errno. */
xg_error *xg_fail_to_seize(pid_t pid, int cause);

#define XG_EACH_STOPPED(each, process)                                                             \
  for (xg_stopped_thread * (each) = (xg_stopped_thread *)(process)->threads->data;                 \
       (each) && (each) < (xg_stopped_thread *)(process)->threads->data + (process)->threads->len; \
       (each)++)

#endif
