// clang-format off
// The program gets each signal once, whoever it was sent to.
// RUN: %fresh && %xray_cc %s -o prog && python3 %S/Inputs/send_signals.py ./prog
//
// systemd's sockets are for the program, and not for record.
// RUN: sh -c 'LISTEN_PID=$$ exec xgraph record ./prog activated'
// RUN: %exits 1 env LISTEN_PID=1 xgraph record ./prog activated
//
// With Type=notify and NotifyAccess=all, systemd hears the program.
// RUN: python3 %S/Inputs/service_manager.py xgraph record --standby -- ./prog notifies
// clang-format on
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void report(int number) {
  const char byte = (char)number;
  if (write(STDOUT_FILENO, &byte, 1) != 1)
    _exit(9);
}

/* As sd_notify and sd_watchdog_enabled do it. */
static void notify(void) {
  const char *path = getenv("NOTIFY_SOCKET"), *watched = getenv("WATCHDOG_PID");
  const char *state = watched && strtol(watched, NULL, 10) == getpid() ? "READY=1\nWATCHDOG=1" : "";
  struct sockaddr_un manager = {.sun_family = AF_UNIX};
  snprintf(manager.sun_path, sizeof manager.sun_path, "%s", path ? path : "");
  sendto(socket(AF_UNIX, SOCK_DGRAM, 0), state, strlen(state), 0, (struct sockaddr *)&manager,
         sizeof manager);
}

int main(int argc, char **argv) {
  const char *listener = getenv("LISTEN_PID");
  if (argc > 1 && !strcmp(argv[1], "activated"))
    return !listener || strtol(listener, NULL, 10) != getpid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  notify();
  report(0);
  for (int number; (number = sigwaitinfo(&all, NULL)) != SIGPWR;)
    report(number);
  return 0;
}
