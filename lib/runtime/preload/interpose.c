/* The handlers of interposed.def. Whatever a handler does, the program's call has the same effect.
 * It may run in a signal handler, or in the child of vfork. */
#include "runtime/preload/preload.h"

#include "runtime/bytes.h"
#include "runtime/confine.h"

#include <linux/prctl.h>
#include <linux/sched.h>
#include <signal.h>

enum { REGISTER_ARGUMENTS = 6, LARGEST_ERRNO = 4095 };

/* As interpose.S pushes them. */
typedef struct {
  uint64_t in_registers[REGISTER_ARGUMENTS];
  uint64_t rax, return_address;
  uint64_t on_stack[];
} xg_arguments;

static uint64_t argument(const xg_arguments *call, size_t index) {
  return index < REGISTER_ARGUMENTS ? call->in_registers[index]
                                    : call->on_stack[index - REGISTER_ARGUMENTS];
}

/* From there neither of record's sockets can be reached. */
static void see_namespaces(uint64_t flags) {
  if ((flags & CLONE_NEWNET) && (flags & CLONE_NEWUSER))
    xg_notify(XG_NOTICE_UNSHARE, NULL, NULL);
}

static void see_clone(uint64_t flags) {
  see_namespaces(flags);
  xg_before_clone(flags);
}

void xg_see_guarded_call(long number, const uint64_t *arguments) {
  xg_see_system_call(number, arguments);
}

static void on_naming(const xg_arguments *call) {
  (void)call;
  xg_before_naming();
}

static void on_prctl(const xg_arguments *call) {
  if ((int)argument(call, 0) == PR_SET_NAME)
    xg_before_naming();
  xg_see_system_call(SYS_prctl, call->in_registers);
}

static void on_syscall(const xg_arguments *call) {
  const uint64_t *arguments = call->in_registers + 1;
  xg_see_system_call((int)argument(call, 0), arguments);
  switch ((int)argument(call, 0)) {
  case SYS_unshare:
    see_namespaces(arguments[0]);
    break;
  case SYS_clone:
    see_clone(arguments[0]);
    break;
  case SYS_fork:
    xg_before_fork();
    break;
  case SYS_sigaltstack:
    xg_before_signal_stack((const void *)arguments[0]);
    break;
  case SYS_rt_sigaction:
    if ((int)arguments[0] == XG_TIMER_SIGNAL)
      xg_end_timers(XG_UNSAMPLED_SIGNAL);
    break;
  case SYS_rt_sigprocmask:
    if (arguments[1] && ((int)arguments[0] == SIG_BLOCK || (int)arguments[0] == SIG_SETMASK))
      xg_pause_timer();
    break;
  default:
    break;
  }
}

static void on_sigaction(const xg_arguments *call) {
  const struct sigaction *next = (const struct sigaction *)argument(call, 1);
  if (next)
    xg_before_new_handler((int)argument(call, 0), next->sa_flags);
}

static void on_sigaltstack(const xg_arguments *call) {
  xg_before_signal_stack((const void *)argument(call, 0));
}

static void on_clone(const xg_arguments *call) {
  see_clone(argument(call, 2));
}

static void on_unshare(const xg_arguments *call) {
  see_namespaces(argument(call, 0));
}

static void on_fork(const xg_arguments *call) {
  (void)call;
  xg_before_fork();
}

static void on_thread_start(const xg_arguments *call) {
  uint64_t *arguments = ((xg_arguments *)call)->in_registers;
  if (xg_find_recorder())
    xg_pass_filters_to_thread(&arguments[2], &arguments[3]);
}

static void on_thread_exit(const xg_arguments *call) {
  (void)call;
  xg_before_thread_exit();
}

static void on_dlopen(const xg_arguments *call) {
  if (argument(call, 0))
    xg_expect_load();
}

static void on_dlmopen(const xg_arguments *call) {
  if (argument(call, 0)) /* not the base namespace, where we are */
    xg_notify(XG_NOTICE_DLMOPEN, NULL, (const char *)argument(call, 1));
  else
    xg_expect_load();
}

static void on_use_of_handle(const xg_arguments *call) {
  (void)call;
  xg_check_load();
}

static bool preloads_us(char *const *environment) {
  const char *at = xg_find_variable(environment, "LD_PRELOAD");
  /* A path that has a separator in it is given as a descriptor. */
  while (at && *at && !xg_after_prefix(at, XG_RUNTIME_LIBRARY) && !xg_after_prefix(at, "/fd/"))
    at++;
  return at && *at && xg_find_variable(environment, XG_RECORDER_VARIABLE);
}

static void see_exec(uint64_t path, uint64_t environment) {
  xg_pass_on_filters((char *const *)environment);
  const bool bare = !preloads_us((char *const *)environment);
  xg_notify(bare ? XG_NOTICE_BARE_EXEC : XG_NOTICE_EXEC, NULL, (const char *)path);
}

static void on_exec(const xg_arguments *call) {
  see_exec(argument(call, 0), (uint64_t)environ);
}

static void on_execle(const xg_arguments *call) {
  size_t last = 1;
  while (argument(call, last))
    last++;
  see_exec(argument(call, 0), argument(call, last + 1));
}

static void on_execve(const xg_arguments *call) {
  see_exec(argument(call, 0), argument(call, 2));
}

static void on_spawn(const xg_arguments *call) {
  see_exec(argument(call, 1), argument(call, 5));
}

static const struct {
  const char *name;
  void (*handler)(const xg_arguments *call);
} interposed[] = {
#define INTERPOSE(name, handler) {#name, handler},
#include "runtime/preload/interposed.def"
#undef INTERPOSE
};

/* Only a program that looks for a function which its C library lacks can get here. */
static long no_such_function(void) {
  return 0;
}

enum {
#define INTERPOSE(name, handler) INDEX_OF_##name,
#include "runtime/preload/interposed.def"
};

static long early_syscall(long number, long a, long b, long c, long d, long e, long f) {
  const long result = xg_system_call(number, a, b, c, d, e, f);
  return result < 0 && result >= -LARGEST_ERRNO ? -1 : result;
}

static long early_prctl(long option, long a, long b, long c, long d) {
  return early_syscall(SYS_prctl, option, a, b, c, d, 0);
}

/* NULL once the C library can be found. */
static void *early_stand_in(unsigned index) {
  if (xg_is_relocated())
    return NULL;
  return index == INDEX_OF_syscall ? (void *)early_syscall
         : index == INDEX_OF_prctl ? (void *)early_prctl
                                   : (void *)no_such_function;
}

/* Returns the function to go on to. */
__attribute__((visibility("hidden"))) void *xg_before_call(unsigned index,
                                                           const xg_arguments *call);
void *xg_before_call(unsigned index, const xg_arguments *call) {
  static void *_Atomic definitions[sizeof interposed / sizeof *interposed];
  if (early_stand_in(index))
    return early_stand_in(index);
  interposed[index].handler(call);
  if (!definitions[index])
    definitions[index] = xg_next_definition(interposed[index].name);
  return definitions[index] ? definitions[index] : (void *)no_such_function;
}
