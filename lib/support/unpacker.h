/* Reads a file or a pipe through gzip, xz or zstd, whichever its first bytes name. The codecs are
 * called directly, because libarchive checks no gzip checksum and refuses zstd's long windows. */
#ifndef XG_SUPPORT_UNPACKER_H
#define XG_SUPPORT_UNPACKER_H

#include "support/error.h"

typedef struct xg_unpacker xg_unpacker;

/* The caller keeps `fd`. Free the result even after an error. */
xg_error *xg_unpacker_open(int fd, xg_unpacker **out);
void xg_unpacker_free(xg_unpacker *unpacker); /* accepts NULL */

/* Whether the bytes pass as they are. */
bool xg_unpacker_is_plain(const xg_unpacker *unpacker);
/* *size is 0 at the end. Damage is an error; an early end is not. */
xg_error *xg_unpacker_read(xg_unpacker *unpacker, void *bytes, size_t capacity, size_t *size);
/* After the end: whether it came in the middle of a compressed stream. */
bool xg_unpacker_was_cut(const xg_unpacker *unpacker);

#endif
