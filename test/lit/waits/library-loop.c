// clang-format off
// A wait for events is idle, whatever the library's function is called.
// RUN: %fresh && cc -O1 %s -o prog && xgraph record ./prog
// RUN: xgraph trace.xray -f json | %show idle | grep -E '^eventfd_read: -$'
// RUN: xgraph trace.xray -f json | %show idle | grep -E '^syscall: [0-9]{7,}$'
// RUN: xgraph waits trace.xray | not grep syscall
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Its name makes a wait in `syscall` pass for a lock's, unless the system call says otherwise. */
__attribute__((noinline)) static void lock_step(int events) {
  struct epoll_event event;
  syscall(SYS_epoll_wait, events, &event, 1, 20);
  __asm__ volatile("");
}

int main(void) {
  const int events = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
  for (int i = 0; i < 3; i++)
    lock_step(events);
  eventfd_t expirations;
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL);
  return eventfd_read(timer, &expirations);
}
