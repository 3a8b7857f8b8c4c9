/* The little of <string.h> that the runtime needs. */
#ifndef XG_RUNTIME_BYTES_H
#define XG_RUNTIME_BYTES_H

#include <stddef.h>

#pragma GCC visibility push(hidden)

void xg_copy_bytes(void *to, const void *from, size_t size);
/* What follows `prefix` in `text`, or NULL if that does not begin with it. */
const char *xg_after_prefix(const char *text, const char *prefix);
/* Copies up to the end or `separator`, and at most `capacity` - 1 bytes. Returns how many. */
size_t xg_copy_text(char *to, size_t capacity, const char *from, char separator);

#pragma GCC visibility pop

#endif
