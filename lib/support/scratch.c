#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Not /tmp, which is often held in memory. */
static const char *scratch_folder(void) {
  const char *folder = g_getenv("TMPDIR");
  return folder && *folder ? folder : "/var/tmp";
}

static xg_error *fail_scratch(void) {
  return xg_fail_errno("cannot write a temporary file in %s (set TMPDIR to another folder)",
                       scratch_folder());
}

xg_error *xg_scratch_open(int *fd) {
  char *path = g_build_filename(scratch_folder(), "xgraph-XXXXXX", NULL);
  *fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
  xg_error *error = *fd < 0 ? fail_scratch() : NULL;
  if (!error)
    unlink(path);
  g_free(path);
  return error;
}

xg_error *xg_scratch_write(int fd, uint64_t offset, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (count < 0 && errno != EINTR)
      return fail_scratch();
    done += count > 0 ? (size_t)count : 0;
  }
  return NULL;
}

xg_error *xg_read_at(int fd, uint64_t offset, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (count == 0)
      return xg_fail("byte %" PRIu64 ": the file ends too early", offset + done);
    if (count < 0 && errno != EINTR)
      return xg_fail_errno("cannot read byte %" PRIu64, offset + done);
    done += count > 0 ? (size_t)count : 0;
  }
  return NULL;
}
