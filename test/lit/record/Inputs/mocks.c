/* Libraries to preload, each of which imitates a system that is not at hand. */
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef FULL_DISK
/* Fails once, after 3 MB of large writes. */
size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file) {
  static size_t total;
  if (size > 10000 && (total += size) > 3000000 && total - size <= 3000000) {
    errno = ENOSPC;
    return 0;
  }
  return fwrite_unlocked(bytes, size, count, file);
}
#endif

#ifdef NO_FORCED_WRITE
/* A kernel with PROC_MEM_FORCE_PTRACE. */
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
  char path[64], target[256] = "";
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  const ssize_t length = readlink(path, target, sizeof target - 1);
  if (length > 4 && strcmp(target + length - 4, "/mem") == 0) {
    errno = EIO;
    return -1;
  }
  return syscall(SYS_pwrite64, fd, bytes, size, offset);
}
#endif

#ifdef SUSPEND
/* A suspend in which the counter runs on: the clock loses a second, once the file `slept` exists.
 */
int clock_gettime(clockid_t clock, struct timespec *time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  time->tv_sec -= clock == CLOCK_MONOTONIC_RAW && access("slept", F_OK) == 0;
  return result;
}
#endif
