/* The inside of the library that `record` preloads.
 *
 * The trampolines save no vector register. So whatever they reach is compiled without any, and
 * makes its own system calls, which also leaves errno alone. */
#ifndef XG_RUNTIME_RUNTIME_H
#define XG_RUNTIME_RUNTIME_H

#include "runtime/protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#pragma GCC visibility push(hidden)

/* greet.c */

extern struct sockaddr_un xg_recorder_address;
extern socklen_t xg_recorder_address_size;

/* start.c. Without trampolines for this CPU, the library only tells `record` what is loaded. */

#ifdef __x86_64__
/* Takes over the descriptor of an arena. */
bool xg_start_recording(int arena_fd);
void xg_list_hooks(uint64_t hooks[XG_HOOKS]);
/* 0 if nothing is recorded. */
uint32_t xg_process_number(void);
void xg_before_fork(void);
void xg_after_fork(void);
#else
#define xg_start_recording(arena_fd) false
#define xg_list_hooks(hooks) (void)0
#define xg_process_number() 0
#define xg_before_fork() (void)0
#define xg_after_fork() (void)0
#endif

#pragma GCC visibility pop

#endif
