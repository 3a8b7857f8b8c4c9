#include "record/sample/allowed.h"

#include "record/tracee/process.h"
#include "runtime/messages.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* Switch records tell of preemption since then. Systems that only imitate Linux, and whose timers
 * interrupt system calls, give an earlier version. */
static bool is_linux_4_17(void) {
  struct utsname system;
  char *rest;
  if (uname(&system) != 0)
    return false;
  const long major = strtol(system.release, &rest, 10);
  return major > 4 || (major == 4 && *rest && strtol(rest + 1, NULL, 10) >= 17);
}

/* A filter that we have inherited, such as a service's, may kill for a system call. So a child
 * tries them first, with arguments that make them fail. The list ends with 0. */
static bool survives(const long *calls) {
  char *status = xg_read_proc(getpid(), "status");
  const bool filtered = !status || xg_seccomp_level(status);
  g_free(status);
  const pid_t child = filtered ? fork() : -1;
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    for (; *calls; calls++)
      syscall(*calls, -1L, -1L, -1L, -1L, -1L, -1L);
    _exit(0);
  }
  int ending = -1;
  return !filtered ||
         (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) == child && !ending);
}

bool xg_may_try_perf_events(void) {
  return is_linux_4_17() && survives((const long[]){SYS_perf_event_open, 0});
}

/* On those, a timer on user time can expire inside a system call, and so interrupt it. */
static bool has_tickless_processors(void) {
  char *list = NULL;
  g_file_get_contents("/sys/devices/system/cpu/nohz_full", &list, NULL, NULL);
  const bool found = list && g_ascii_isdigit(*list);
  g_free(list);
  return found;
}

const char *xg_why_no_timers(void) {
  static const long calls[] = {SYS_timer_create, SYS_timer_settime,    SYS_timer_delete,
                               SYS_sigaltstack,  SYS_process_vm_readv, 0};
  static bool asked;
  static const char *why;
  if (!asked)
    why = !is_linux_4_17()            ? "the kernel is too old for timers that go unnoticed"
          : has_tickless_processors() ? "timers would interrupt system calls under nohz_full"
          : !survives(calls)          ? "a seccomp filter forbids timers"
                                      : NULL;
  asked = true;
  return why;
}
