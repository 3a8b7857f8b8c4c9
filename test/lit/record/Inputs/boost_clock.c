/* Preloaded, it gives XRay's runtime a highest clock rate of 9 GHz, which no counter has. */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  if (!strstr(path, "cpuinfo_max_freq") && !strstr(path, "tsc_freq_khz"))
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  const int fd = (int)syscall(SYS_memfd_create, "rate", 0);
  return pwrite(fd, "9000000\n", 8, 0) == 8 ? fd : -1;
}
