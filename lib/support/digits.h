/* Decimal numbers for outputs with a line for each record, where printf would take most of the
 * time. */
#ifndef XG_SUPPORT_DIGITS_H
#define XG_SUPPORT_DIGITS_H

#include <glib.h>
#include <stdint.h>

/* With leading zeros up to `width`, which is from 1 to 20. */
static inline void xg_append_digits(GString *text, uint64_t number, int width) {
  char digits[20], *first = digits + sizeof digits;
  for (; number || width > 0; number /= 10, width--)
    *--first = (char)('0' + number % 10);
  g_string_append_len(text, first, digits + sizeof digits - first);
}

static inline void xg_append_number(GString *text, const char *before, uint64_t number) {
  xg_append_digits(g_string_append(text, before), number, 1);
}

#endif
