// clang-format off
// The program gets each signal once, whoever it was sent to.
// RUN: %fresh && %xray_cc %s -o prog && python3 %S/Inputs/send_signals.py ./prog
//
// systemd's sockets are for the program, and not for record.
// RUN: sh -c 'LISTEN_PID=$$ exec xgraph record ./prog activated'
// RUN: %exits 1 env LISTEN_PID=1 xgraph record ./prog activated
// clang-format on
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void report(int number) {
  const char byte = (char)number;
  if (write(STDOUT_FILENO, &byte, 1) != 1)
    _exit(9);
}

int main(int argc, char **argv) {
  (void)argv;
  const char *listener = getenv("LISTEN_PID");
  if (argc > 1)
    return !listener || strtol(listener, NULL, 10) != getpid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  report(0);
  for (int number; (number = sigwaitinfo(&all, NULL)) != SIGPWR;)
    report(number);
  return 0;
}
