/* An input file that can be read at any offset, as often as needed.
 *
 * Pipes and gzip, xz or zstd files are unpacked into a scratch file. A byte order mark is dropped
 * and UTF-16 becomes UTF-8, so that no reader meets either. */
#ifndef XG_SUPPORT_INPUT_H
#define XG_SUPPORT_INPUT_H

#include "support/error.h"
#include "support/progress.h"

#include <stdint.h>

enum { XG_HEAD_BYTES = 16384 };

typedef struct xg_input {
  char *name; /* for messages: the path as given, or "standard input" */
  char *path; /* NULL for standard input */
  /* The first bytes, followed by a NUL, for telling formats apart. NULL while parked. */
  char *head;
  size_t head_size;
  uint64_t size;        /* known after xg_input_complete */
  bool cut;             /* the compressed stream ended early; what it gave is there */
  xg_progress progress; /* for a reader that parses all of it before the first pass */

  int fd;
  uint64_t base; /* where the content starts in fd */
  int packed_fd;
  struct xg_unpacker *unpacker; /* set until everything is unpacked */
  uint64_t inode;               /* if the content can be had again from `path` */
  const struct xg_input *shelf; /* whose scratch file holds the content, once parked */
  uint64_t shelved;             /* of a shelf: how many bytes of other inputs follow its own */
} xg_input;

/* `path` may be "-". Reads only the head. An empty file is an error. */
xg_error *xg_input_open(const char *path, xg_input **out);
/* The same for an open file, from its start. The caller keeps `fd`, whose offset moves. */
xg_error *xg_input_open_fd(int fd, const char *name, xg_input **out);
void xg_input_close(xg_input *input);

/* Gives up the descriptor and the head, so that thousands can be at hand. Reading still works.
 * What was unpacked moves into the scratch file of `*shelf`, which the first such input becomes. */
xg_error *xg_input_park(xg_input *input, xg_input **shelf);
xg_error *xg_input_read_head(xg_input *input);
/* Up to `most` bytes from the start, with a NUL after them. Free them with g_free. */
xg_error *xg_input_peek(xg_input *input, size_t most, char **bytes);

/* Makes all of the input readable and sets its size, unless that is above `limit`. */
xg_error *xg_input_complete(xg_input *input, uint64_t limit);
/* Reads exactly `size` bytes of a complete input. Safe from several threads. */
xg_error *xg_input_read_at(const xg_input *input, uint64_t offset, void *bytes, size_t size);
/* Reads up to `capacity` bytes at *offset and advances it; *size is 0 at the end. */
xg_error *xg_input_read_next(const xg_input *input, uint64_t *offset, void *bytes, size_t capacity,
                             size_t *size);

/* The whole input, up to XG_MAX_WHOLE_FILE, with a NUL after it. Free it with g_free. */
xg_error *xg_input_read_all(xg_input *input, char **bytes, size_t *size);
/* The same for text: CRLF and CR become LF, and a NUL inside is an error. */
xg_error *xg_input_read_text(xg_input *input, char **text);

#endif
