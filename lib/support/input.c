#include "support/input.h"

#include "support/limits.h"
#include "support/output.h"
#include "support/scratch.h"
#include "support/unpacker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNPACK_BYTES = 1 << 16 };

__attribute__((returns_nonnull)) static xg_error *fail_too_large(uint64_t limit) {
  return xg_fail("larger than %" PRIu64 " MiB, the limit for this kind of file", limit >> 20);
}

static void finish_unpacking(xg_input *input) {
  g_clear_pointer(&input->unpacker, xg_unpacker_free);
  xg_close(&input->packed_fd);
}

/* Unpacks until the input ends or `wanted` bytes are there. */
static xg_error *unpack(xg_input *input, uint64_t wanted) {
  char *block = g_malloc(UNPACK_BYTES);
  xg_error *error = NULL;
  while (!error && input->unpacker && input->size < wanted) {
    size_t count;
    error = xg_unpacker_read(input->unpacker, block, UNPACK_BYTES, &count);
    if (!error && count) {
      error = xg_scratch_write(input->fd, input->base + input->size, block, count);
      input->size += count;
    } else if (!error) {
      input->cut = xg_unpacker_was_cut(input->unpacker);
      finish_unpacking(input);
    }
  }
  g_free(block);
  return error;
}

static xg_error *start_reading(xg_input *input) {
  struct stat status;
  if (fstat(input->packed_fd, &status) != 0)
    return xg_fail_errno("cannot read it");
  if (S_ISDIR(status.st_mode))
    return xg_fail("this is a folder; name a file in it");
  xg_remember_input(&status);
  off_t start = S_ISREG(status.st_mode) ? lseek(input->packed_fd, 0, SEEK_CUR) : -1;

  xg_error *error = xg_unpacker_open(input->packed_fd, &input->unpacker);
  if (!error && start >= 0 && xg_unpacker_is_plain(input->unpacker)) {
    input->fd = input->packed_fd;
    input->packed_fd = -1;
    finish_unpacking(input);
    input->base = (uint64_t)start;
    input->size = status.st_size > start ? (uint64_t)(status.st_size - start) : 0;
    input->inode = input->path ? status.st_ino : 0;
  } else if (!error) {
    error = xg_scratch_open(&input->fd);
    if (!error)
      error = unpack(input, 2 * XG_HEAD_BYTES);
  }
  if (error || input->size)
    return error;
  return input->cut
             ? xg_fail("cannot unpack it, as it is cut short; copy the file again")
             : xg_fail("the file is empty; whatever should have written it stopped before it did");
}

xg_error *xg_input_read_head(xg_input *input) {
  input->head = g_realloc(input->head, XG_HEAD_BYTES + 1);
  input->head_size = MIN(input->size, XG_HEAD_BYTES);
  input->head[input->head_size] = '\0';
  return xg_input_read_at(input, 0, input->head, input->head_size);
}

xg_error *xg_input_peek(xg_input *input, size_t most, char **bytes) {
  xg_error *error = unpack(input, most);
  const size_t size = MIN(input->size, most);
  *bytes = g_malloc0(size + 1);
  return error ? error : xg_input_read_at(input, 0, *bytes, size);
}

static xg_error *convert_utf16(xg_input *input) {
  char *wide = NULL;
  size_t wide_size = 0;
  xg_error *error = xg_input_read_all(input, &wide, &wide_size);
  if (error)
    return error;
  GError *cause = NULL;
  gsize size = 0;
  char *text = g_convert(wide, (gssize)wide_size, "UTF-8", "UTF-16", NULL, &size, &cause);
  g_free(wide);
  if (!text)
    return xg_error_wrap(xg_fail_glib(cause), "reading it as UTF-16");
  close(input->fd);
  input->inode = 0;
  input->base = 0;
  input->size = size;
  error = xg_scratch_open(&input->fd);
  if (!error)
    error = xg_scratch_write(input->fd, 0, text, size);
  g_free(text);
  return error;
}

static xg_error *drop_byte_order_mark(xg_input *input) {
  xg_error *error = NULL;
  if (g_str_has_prefix(input->head, "\xEF\xBB\xBF")) {
    input->base += 3;
    input->size -= 3;
  } else if (g_str_has_prefix(input->head, "\xFF\xFE") ||
             g_str_has_prefix(input->head, "\xFE\xFF")) {
    error = convert_utf16(input);
  } else {
    return NULL;
  }
  return error ? error : xg_input_read_head(input);
}

/* Takes over `fd`, which is -1 if opening failed. */
static xg_error *open_input(int fd, const char *name, const char *path, xg_input **out) {
  const int cause = errno;
  xg_input *input = g_new0(xg_input, 1);
  input->name = g_strdup(name);
  input->path = g_strdup(path);
  input->fd = -1;
  input->packed_fd = fd;
  errno = cause;
  xg_error *error = input->packed_fd < 0 ? xg_fail_errno("cannot open it") : start_reading(input);
  if (!error)
    error = xg_input_read_head(input);
  if (!error)
    error = drop_byte_order_mark(input);
  if (error) {
    error = xg_error_wrap(error, "%s", input->name);
    xg_input_close(input);
    return error;
  }
  *out = input;
  return NULL;
}

xg_error *xg_input_open(const char *path, xg_input **out) {
  if (strcmp(path, "-") == 0)
    return open_input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input", NULL, out);
  return open_input(open(path, O_RDONLY | O_CLOEXEC), path, path, out);
}

xg_error *xg_input_open_fd(int fd, const char *name, xg_input **out) {
  lseek(fd, 0, SEEK_SET);
  return open_input(fcntl(fd, F_DUPFD_CLOEXEC, 0), name, NULL, out);
}

void xg_input_close(xg_input *input) {
  if (!input)
    return;
  finish_unpacking(input);
  xg_close(&input->fd);
  g_free(input->head);
  g_free(input->name);
  g_free(input->path);
  g_free(input);
}

xg_error *xg_input_complete(xg_input *input, uint64_t limit) {
  xg_error *error = input->unpacker ? unpack(input, MAX(limit, limit + 1)) : NULL;
  return error || input->size <= limit ? error : fail_too_large(limit);
}

static xg_error *move_to_shelf(xg_input *input, xg_input *shelf) {
  const uint64_t start = shelf->base + shelf->size + shelf->shelved;
  char *block = g_malloc(UNPACK_BYTES);
  xg_error *error = NULL;
  size_t size;
  for (uint64_t offset = 0; !error && offset < input->size;) {
    error = xg_input_read_next(input, &offset, block, UNPACK_BYTES, &size);
    if (!error)
      error = xg_scratch_write(shelf->fd, start + offset - size, block, size);
  }
  g_free(block);
  shelf->shelved += input->size;
  input->shelf = shelf;
  input->base = start;
  return error;
}

xg_error *xg_input_park(xg_input *input, xg_input **shelf) {
  g_clear_pointer(&input->head, g_free);
  xg_error *error = xg_input_complete(input, XG_MAX_TRACE_BYTES);
  if (!input->inode && !*shelf)
    *shelf = input;
  if (error || input == *shelf || input->fd < 0)
    return error;
  error = input->inode ? NULL : move_to_shelf(input, *shelf);
  xg_close(&input->fd);
  return error;
}

xg_error *xg_input_read_at(const xg_input *input, uint64_t offset, void *bytes, size_t size) {
  if (input->fd >= 0 || input->shelf)
    return xg_read_at((input->shelf ? input->shelf : input)->fd, input->base + offset, bytes, size);
  int fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  xg_error *error = fd < 0 || fstat(fd, &status) != 0 ? xg_fail_errno("cannot open it again")
                    : status.st_ino != input->inode
                        ? xg_fail("it was replaced while it was being read")
                        : xg_read_at(fd, input->base + offset, bytes, size);
  xg_close(&fd);
  return error;
}

xg_error *xg_input_read_next(const xg_input *input, uint64_t *offset, void *bytes, size_t capacity,
                             size_t *size) {
  *size = MIN(capacity, input->size - *offset);
  xg_error *error = xg_input_read_at(input, *offset, bytes, *size);
  *offset += *size;
  return error;
}

xg_error *xg_input_read_all(xg_input *input, char **bytes, size_t *size) {
  xg_error *error = xg_input_complete(input, XG_MAX_WHOLE_FILE);
  if (error)
    return error;
  if (input->cut)
    return xg_fail("the compressed data is cut short or damaged; copy the file again");
  char *content = g_try_malloc(input->size + 1);
  if (!content)
    return xg_fail_memory();
  error = xg_input_read_at(input, 0, content, input->size);
  if (error) {
    g_free(content);
    return error;
  }
  content[input->size] = '\0';
  *bytes = content;
  *size = input->size;
  return NULL;
}

xg_error *xg_input_read_text(xg_input *input, char **text) {
  char *bytes = NULL;
  size_t size = 0;
  xg_error *error = xg_input_read_all(input, &bytes, &size);
  if (!bytes)
    return error;
  size_t length = strlen(bytes);
  if (length != size) {
    g_free(bytes);
    return xg_fail("byte %zu: a NUL in what should be text; save the file as UTF-8", length);
  }
  char *to = bytes;
  for (const char *from = bytes; *from; from++) {
    if (*from != '\r')
      *to++ = *from;
    else if (from[1] != '\n')
      *to++ = '\n';
  }
  *to = '\0';
  *text = bytes;
  return NULL;
}
