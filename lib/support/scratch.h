/* Nameless temporary files, for data that would not fit in memory. */
#ifndef XG_SUPPORT_SCRATCH_H
#define XG_SUPPORT_SCRATCH_H

#include "support/error.h"

#include <stdint.h>

/* Opens one in $TMPDIR, else /var/tmp. It vanishes when closed, or when the process dies. */
xg_error *xg_scratch_open(int *fd);
xg_error *xg_scratch_write(int fd, uint64_t offset, const void *bytes, size_t size);

/* Bytes that are read back in the order they came, and leave memory once they are many. Zeroed is
 * empty. */
typedef struct {
  GByteArray *pending;
  uint64_t flushed; /* bytes in the file */
  int fd;           /* valid once there are some */
} xg_spool;

xg_error *xg_spool_add(xg_spool *spool, const void *bytes, size_t size);
/* Gives the bytes in parts, each a whole number of records. */
xg_error *xg_spool_visit(const xg_spool *spool, size_t record_size,
                         void (*visit)(void *context, const void *bytes, size_t size),
                         void *context);
void xg_spool_clear(xg_spool *spool);

/* For a temporary folder of our own, without folders in it. The paths are owned. */
GPtrArray *xg_list_folder(const char *folder);
void xg_empty_folder(const char *folder);

/* Leaves -1, and accepts it. */
void xg_close(int *fd);
/* Reads exactly `size` bytes of any seekable file. */
xg_error *xg_read_at(int fd, uint64_t offset, void *bytes, size_t size);

#endif
