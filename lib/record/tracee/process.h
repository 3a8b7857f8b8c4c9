/* Tells when a traced process, or one of its threads, has ended. Neither can say so itself. */
#ifndef XG_RECORD_TRACEE_PROCESS_H
#define XG_RECORD_TRACEE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  pid_t pid;                      /* 0 if its ids mean nothing to us */
  int memory;                     /* or -1 */
  uint64_t seen_alive, seen_gone; /* ticks, or 0 */
} xg_process;

/* `pid` is as the process sees it. It counts as gone once it no longer maps the memory file with
 * that inode. */
void xg_process_open(xg_process *process, uint32_t pid, uint32_t pid_namespace, uint64_t inode);
void xg_process_close(xg_process *process);
/* Brings the two times up to date. */
void xg_process_look(xg_process *process);
bool xg_process_lost_thread(const xg_process *process, uint32_t tid);

/* Of any process: the text of a file in its folder of /proc, or NULL. Free it with g_free. */
char *xg_read_proc(pid_t pid, const char *name);
/* The first number of that field in its status, or -1. */
long xg_status_number(pid_t pid, const char *field);
unsigned xg_seccomp_level_of(pid_t pid);
/* As in a container: it has only the filters that we have inherited too, from an ancestor of both
 * or like the first process. Those are taken to allow all that we need. */
bool xg_has_only_our_filters(pid_t tid);
/* Where its program begins, or 0. */
uint64_t xg_entry_point_of(pid_t pid);
/* These fail for memory that the process itself could not read, or write. */
bool xg_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);
bool xg_write_memory(pid_t pid, uint64_t address, const void *bytes, size_t size);
/* 0 if it has none, and -1 if there is no such process. */
pid_t xg_parent_of(pid_t pid);
/* Its short name, or "process PID". Free it with g_free. */
char *xg_process_name(pid_t pid);
/* A process after `first` that has that text in its environment, or 0. */
pid_t xg_find_process_with(const char *text, pid_t first);
/* Whether at least that many more descriptors, up to 256, are left to us. */
bool xg_has_descriptors(unsigned count);

#endif
