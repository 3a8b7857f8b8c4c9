/* A stream is read only as far as some run takes it, since a CI job's may never end. */
#include "compare/input.h"

#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PART_BYTES = 65536 };

xg_error *xg_shared_input_open(xg_shared_input *input) {
  *input = (xg_shared_input){.copy = -1, .given = -1, .fed = -1};
  struct stat file;
  if (fstat(STDIN_FILENO, &file) != 0 || isatty(STDIN_FILENO))
    return NULL;
  input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  input->kind = input->start < 0 ? XG_STREAM_INPUT : XG_FILE_INPUT;
  return input->kind == XG_STREAM_INPUT ? xg_scratch_open(&input->copy) : NULL;
}

void xg_shared_input_close(xg_shared_input *input) {
  xg_close(&input->copy);
}

/* False if the run has ended first. */
static bool copy_more(xg_shared_input *input, char *room) {
  if (!xg_background_wait(&input->feeder, STDIN_FILENO, POLLIN, -1))
    return false;
  const ssize_t size = read(STDIN_FILENO, room, PART_BYTES);
  if (size < 0 && errno != EAGAIN)
    input->error = xg_fail_errno("cannot read standard input");
  if (size > 0 && !(input->error = xg_scratch_write(input->copy, input->copied, room, size)))
    input->copied += (uint64_t)size;
  input->ended = size == 0;
  return true;
}

static void *feed(void *context) {
  xg_shared_input *input = context;
  char *room = g_malloc(PART_BYTES);
  for (uint64_t sent = 0; !input->error;) {
    if (sent == input->copied) {
      if (input->ended || !copy_more(input, room))
        break;
      continue;
    }
    const size_t size = MIN(input->copied - sent, PART_BYTES);
    if (!xg_background_wait(&input->feeder, input->fed, POLLOUT, -1) ||
        (input->error = xg_read_at(input->copy, sent, room, size)))
      break;
    /* We hold the other end too, so this raises no SIGPIPE. */
    const ssize_t written = write(input->fed, room, size);
    sent += (uint64_t)MAX(written, 0);
  }
  xg_close(&input->fed);
  g_free(room);
  return NULL;
}

xg_error *xg_shared_input_begin(xg_shared_input *input, int *fd) {
  int ends[2];
  switch (input->kind) {
  case XG_FILE_INPUT:
    *fd = STDIN_FILENO;
    return lseek(*fd, input->start, SEEK_SET) < 0 ? xg_fail_errno("cannot rewind standard input")
                                                  : NULL;
  case XG_STREAM_INPUT:
    if (pipe2(ends, O_CLOEXEC) != 0)
      return xg_fail_errno("cannot make a pipe");
    *fd = input->given = ends[0];
    input->fed = ends[1];
    fcntl(input->fed, F_SETFL, O_NONBLOCK);
    return xg_background_start(&input->feeder, feed, input);
  default:
    *fd = input->given = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return *fd < 0 ? xg_fail_errno("/dev/null: cannot open it") : NULL;
  }
}

xg_error *xg_shared_input_end(xg_shared_input *input) {
  xg_background_stop(&input->feeder);
  xg_close(&input->fed);
  xg_close(&input->given);
  return g_steal_pointer(&input->error);
}
