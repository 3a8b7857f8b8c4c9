/* Nameless temporary files, for data that would not fit in memory. */
#ifndef XG_SUPPORT_SCRATCH_H
#define XG_SUPPORT_SCRATCH_H

#include "support/error.h"

#include <stdint.h>

/* Opens one in $TMPDIR, else /var/tmp. It vanishes when closed, or when the process dies. */
xg_error *xg_scratch_open(int *fd);
xg_error *xg_scratch_write(int fd, uint64_t offset, const void *bytes, size_t size);

/* Reads exactly `size` bytes of any seekable file. */
xg_error *xg_read_at(int fd, uint64_t offset, void *bytes, size_t size);

#endif
