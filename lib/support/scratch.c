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

enum { SPOOL_MEMORY = 2 << 20, RECORDS_READ_BACK = 4096 };

xg_error *xg_spool_add(xg_spool *spool, const void *bytes, size_t size) {
  if (!spool->pending)
    spool->pending = g_byte_array_new();
  g_byte_array_append(spool->pending, bytes, (guint)size);
  if (spool->pending->len < SPOOL_MEMORY)
    return NULL;
  xg_error *error = spool->flushed ? NULL : xg_scratch_open(&spool->fd);
  if (error)
    return error;
  error = xg_scratch_write(spool->fd, spool->flushed, spool->pending->data, spool->pending->len);
  spool->flushed += spool->pending->len;
  g_byte_array_set_size(spool->pending, 0);
  return error;
}

xg_error *xg_spool_visit(const xg_spool *spool, size_t record_size,
                         void (*visit)(void *context, const void *bytes, size_t size),
                         void *context) {
  const size_t block_size = record_size * RECORDS_READ_BACK;
  void *block = spool->flushed ? g_malloc(block_size) : NULL;
  xg_error *error = NULL;
  for (uint64_t offset = 0; offset < spool->flushed && !error; offset += block_size) {
    size_t size = MIN(block_size, spool->flushed - offset);
    if (!(error = xg_read_at(spool->fd, offset, block, size)))
      visit(context, block, size);
  }
  g_free(block);
  if (!error && spool->pending)
    visit(context, spool->pending->data, spool->pending->len);
  return xg_error_wrap(error, "reading a temporary file");
}

void xg_spool_clear(xg_spool *spool) {
  if (spool->flushed)
    close(spool->fd);
  g_clear_pointer(&spool->pending, g_byte_array_unref);
  spool->flushed = 0;
}

GPtrArray *xg_list_folder(const char *folder) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  GDir *listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));)
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_clear_pointer(&listing, g_dir_close);
  return paths;
}

void xg_empty_folder(const char *folder) {
  GPtrArray *paths = xg_list_folder(folder);
  for (guint i = 0; i < paths->len; i++)
    unlink(paths->pdata[i]);
  g_ptr_array_unref(paths);
}

void xg_close(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}
