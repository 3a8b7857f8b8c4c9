/* Appending to a GString inline, for outputs with a line for each record. There, printf or even
 * g_string_append would take most of the time. */
#ifndef XG_SUPPORT_CONTAINERS_APPEND_H
#define XG_SUPPORT_CONTAINERS_APPEND_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Makes the text `size` bytes longer, and returns them for the caller to fill. */
static inline char *xg_extend(GString *text, size_t size) {
  if (text->len + size < text->allocated_len)
    text->str[text->len += size] = '\0';
  else
    g_string_set_size(text, text->len + size);
  return text->str + text->len - size;
}

static inline void xg_append(GString *text, const char *more) {
  size_t size = strlen(more);
  memcpy(xg_extend(text, size), more, size + 1);
}

/* In decimal, with leading zeros up to `width`. */
static inline void xg_append_digits(GString *text, uint64_t number, size_t width) {
  size_t count = 1;
  for (uint64_t power = 1; power <= number / 10; power *= 10)
    count++;
  count = MAX(count, width);
  for (char *digits = xg_extend(text, count); count > 0; number /= 10)
    digits[--count] = (char)('0' + number % 10);
}

static inline void xg_append_number(GString *text, const char *before, uint64_t number) {
  xg_append(text, before);
  xg_append_digits(text, number, 1);
}

#endif
