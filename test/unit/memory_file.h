/* Bytes in memory that can be opened by a path. */
#ifndef XG_TEST_MEMORY_FILE_H
#define XG_TEST_MEMORY_FILE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  int fd;
  char path[32];
} memory_file;

/* Close its fd afterwards. */
static inline memory_file memory_file_of(const void *bytes, size_t size) {
  memory_file file = {.fd = memfd_create("xgraph-test", MFD_CLOEXEC)};
  if (file.fd < 0 || write(file.fd, bytes, size) != (ssize_t)size)
    abort();
  snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
  return file;
}

#endif
