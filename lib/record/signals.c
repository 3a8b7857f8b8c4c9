#include "record/signals.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* `timeout` and systemd signal us first, and the others a moment later. */
enum { DELAY_MICROSECONDS = 30000, WITNESS_PATIENCE_MILLISECONDS = 2000 };

static const int stopping_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

typedef struct {
  struct signalfd_siginfo info;
  gint64 due;
  bool before_child;
} delayed_signal;

int xg_catch_signals(sigset_t *mask) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++)
    sigaddset(&held, stopping_signals[i]);
  sigprocmask(SIG_BLOCK, &held, mask);
  signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
  return signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool read_signal(int signals, struct signalfd_siginfo *info, int *stopping) {
  if (read(signals, info, sizeof *info) != sizeof *info)
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++)
    *stopping = stopping_signals[i] == (int)info->ssi_signo ? stopping_signals[i] : *stopping;
  return true;
}

/* Not one that we caused, or that the command sent to its parent. */
static bool is_for_child(const struct signalfd_siginfo *info, pid_t child) {
  return info->ssi_signo != SIGCHLD && (pid_t)info->ssi_pid != child &&
         (pid_t)info->ssi_pid != getpid();
}

void xg_forward_signals(int signals, pid_t child, int *stopping) {
  for (struct signalfd_siginfo info; read_signal(signals, &info, stopping);) {
    /* A terminal sends these two to the command as well. */
    const bool typed =
        info.ssi_code == SI_KERNEL && (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);
    if (is_for_child(&info, child) && !typed)
      kill(child, (int)info.ssi_signo);
  }
}

/* Job control must stop us too, or the shell would wait for ever. */
static sigset_t relayed_signals(void) {
  static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGXCPU};
  sigset_t all;
  sigfillset(&all);
  for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
    sigdelset(&all, own[i]);
  return all;
}

void xg_rename_process(const char *name) {
  char *words = NULL;
  gsize size = 0;
  if (g_file_get_contents("/proc/self/cmdline", &words, &size, NULL) && size &&
      strcmp(words, program_invocation_name) == 0)
    g_strlcpy(memset(program_invocation_name, 0, size), name, size);
  prctl(PR_SET_NAME, name);
}

/* Asked with a signal's number, it answers whether that is pending, and discards it. */
__attribute__((noreturn)) static void be_witness(int connection) {
  sigset_t wanted;
  sigfillset(&wanted);
  sigprocmask(SIG_BLOCK, &wanted, NULL);
  xg_rename_process("signal-witness"); /* or a signal for xgraph would pass for one to the group */
  dup2(connection, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  send(STDIN_FILENO, &(int){0}, sizeof(int), MSG_NOSIGNAL);
  for (int number; recv(STDIN_FILENO, &number, sizeof number, 0) == sizeof number;) {
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    const int got = sigtimedwait(&wanted, NULL, &(struct timespec){0, 0});
    send(STDIN_FILENO, &got, sizeof got, MSG_NOSIGNAL);
  }
  _exit(0);
}

/* -1 if there is none. A late one would be taken for the next, so then none follows either. */
static int await_answer(const xg_relay *relay) {
  int answer = -1;
  if (poll(&(struct pollfd){relay->connection, POLLIN, 0}, 1, WITNESS_PATIENCE_MILLISECONDS) != 1 ||
      recv(relay->connection, &answer, sizeof answer, 0) != sizeof answer)
    shutdown(relay->connection, SHUT_RDWR);
  return answer;
}

void xg_relay_open(xg_relay *relay, int signals) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return;
  const sigset_t relayed = relayed_signals();
  sigprocmask(SIG_BLOCK, &relayed, NULL);
  signalfd(signals, &relayed, 0);
  const pid_t witness = fork();
  if (witness == 0)
    be_witness(ends[1]);
  close(ends[1]);
  *relay = (xg_relay){witness, ends[0], g_array_new(FALSE, FALSE, sizeof(delayed_signal))};
  await_answer(relay); /* it has its own name by then */
}

static bool child_got_it(const xg_relay *relay, pid_t child, int number) {
  return send(relay->connection, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
         await_answer(relay) == number && getpgid(child) == getpgrp();
}

/* As in the kernel, only real-time signals queue up. */
static void delay(xg_relay *relay, const struct signalfd_siginfo *info, bool before_child) {
  for (guint i = 0; i < relay->delayed->len && (int)info->ssi_signo < SIGRTMIN; i++)
    if (g_array_index(relay->delayed, delayed_signal, i).info.ssi_signo == info->ssi_signo)
      return;
  const delayed_signal next = {*info, g_get_monotonic_time() + DELAY_MICROSECONDS, before_child};
  g_array_append_val(relay->delayed, next);
}

static void read_signals(xg_relay *relay, int signals, int *stopping, bool before_child) {
  for (struct signalfd_siginfo info; read_signal(signals, &info, stopping);)
    if (info.ssi_signo != SIGCHLD)
      delay(relay, &info, before_child);
}

void xg_relay_expect_child(xg_relay *relay, int signals, int *stopping) {
  if (relay->delayed)
    read_signals(relay, signals, stopping, true);
}

gint64 xg_relay_work(xg_relay *relay, int signals, pid_t child, int *stopping) {
  if (!relay->delayed) {
    xg_forward_signals(signals, child, stopping);
    return G_MAXINT64;
  }
  read_signals(relay, signals, stopping, false);
  for (; relay->delayed->len; g_array_remove_index(relay->delayed, 0)) {
    const delayed_signal *next = &g_array_index(relay->delayed, delayed_signal, 0);
    const int number = (int)next->info.ssi_signo;
    const gint64 early = next->due - g_get_monotonic_time();
    if (early > 0)
      return early;
    if ((child_got_it(relay, child, number) && !next->before_child) ||
        !is_for_child(&next->info, child))
      continue;
    if (next->info.ssi_code == SI_QUEUE)
      sigqueue(child, number, (union sigval){.sival_ptr = (void *)(uintptr_t)next->info.ssi_ptr});
    else
      kill(child, number);
  }
  return G_MAXINT64;
}

void xg_relay_close(xg_relay *relay) {
  if (!relay->delayed)
    return;
  close(relay->connection);
  if (relay->witness > 0 && waitpid(relay->witness, NULL, WNOHANG) == 0) {
    kill(relay->witness, SIGKILL);
    waitpid(relay->witness, NULL, 0);
  }
  g_array_unref(relay->delayed);
  *relay = (xg_relay){0};
}

int xg_pass_on(int wait_status, const sigset_t *mask) {
  if (WIFEXITED(wait_status))
    return WEXITSTATUS(wait_status);
  /* Our own core file would replace the program's. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  const int number = WTERMSIG(wait_status);
  sigset_t fatal;
  sigemptyset(&fatal);
  if (!sigismember(mask, number))
    sigaddset(&fatal, number);
  signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  return 128 + number;
}
