#include "runtime/bytes.h"

#include <stdint.h>

/* Each writes through a volatile pointer, so that its loop does not become a call of itself. */

void xg_copy_bytes(void *to, const void *from, size_t size) {
  typedef uint64_t __attribute__((may_alias, aligned(1))) word;
  for (size_t i = 0; i < size / sizeof(word); i++)
    ((volatile word *)to)[i] = ((const word *)from)[i];
  for (size_t i = size - size % sizeof(word); i < size; i++)
    ((volatile char *)to)[i] = ((const char *)from)[i];
}

/* The compiler calls these two to copy and clear large structures. They are not exported. */
#pragma GCC visibility push(hidden)
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
#pragma GCC visibility pop

void *memcpy(void *to, const void *from, size_t size) {
  xg_copy_bytes(to, from, size);
  return to;
}

void *memset(void *to, int byte, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((volatile char *)to)[i] = (char)byte;
  return to;
}

const char *xg_after_prefix(const char *text, const char *prefix) {
  for (; *prefix; prefix++, text++)
    if (*text != *prefix)
      return NULL;
  return text;
}

size_t xg_copy_text(char *to, size_t capacity, const char *from, char separator) {
  size_t size = 0;
  while (size + 1 < capacity && from[size] && from[size] != separator)
    size++;
  xg_copy_bytes(to, from, size);
  to[size] = '\0';
  return size;
}
