#include "support/text/microseconds.h"

#include "support/containers/append.h"

#include <math.h>
#include <string.h>

enum { MILLION = 1000000, BILLION = 1000000000, LARGEST_EXPONENT = 400 };

#define PICOSECONDS_PER_SECOND INT64_C(1000000000000)
#define TICK_LIMIT (UINT64_C(1) << 62)

/* The digits of a number, without its point. */
typedef struct {
  const char *whole, *fraction;
  int64_t whole_count, fraction_count;
  int64_t point; /* how many digits stand before the point once the exponent has moved it */
} decimal;

static bool split(const char *text, decimal *number) {
  static const char digits[] = "0123456789";
  *number = (decimal){.whole = text, .fraction = "", .whole_count = (int64_t)strspn(text, digits)};
  text += number->whole_count;
  if (*text == '.') {
    number->fraction = ++text;
    number->fraction_count = (int64_t)strspn(text, digits);
    text += number->fraction_count;
  }
  gint64 exponent = 0;
  if (*text && (g_ascii_tolower(*text) != 'e' ||
                !g_ascii_string_to_signed(text + 1, 10, -LARGEST_EXPONENT, LARGEST_EXPONENT,
                                          &exponent, NULL)))
    return false;
  number->point = number->whole_count + exponent;
  return number->whole_count > 0;
}

static unsigned digit_at(const decimal *number, int64_t place) {
  if (place < 0 || place >= number->whole_count + number->fraction_count)
    return 0;
  return (unsigned)(place < number->whole_count ? number->whole[place]
                                                : number->fraction[place - number->whole_count]) -
         '0';
}

bool xg_parse_microseconds(const char *text, uint64_t ticks_per_second, int64_t *ticks) {
  bool negative = *text == '-';
  decimal number;
  if (!split(text + negative, &number))
    return false;
  uint64_t seconds = 0, picoseconds = 0, size;
  for (int64_t place = 0; place < number.point - 6; place++) {
    if (seconds >= TICK_LIMIT / 10)
      return false;
    seconds = seconds * 10 + digit_at(&number, place);
  }
  for (int64_t place = number.point - 6; place < number.point + 6; place++)
    picoseconds = picoseconds * 10 + digit_at(&number, place);
  double rest = (double)picoseconds * ((double)ticks_per_second / PICOSECONDS_PER_SECOND);
  if (!g_uint64_checked_mul(&size, seconds, ticks_per_second) ||
      !g_uint64_checked_add(&size, size, (uint64_t)llround(rest)) || size >= TICK_LIMIT)
    return false;
  *ticks = negative ? -(int64_t)size : (int64_t)size;
  return true;
}

void xg_append_microseconds(GString *text, uint64_t ticks, uint64_t ticks_per_second) {
  uint64_t seconds = ticks / ticks_per_second;
  double rest =
      (double)(ticks % ticks_per_second) * (PICOSECONDS_PER_SECOND / (double)ticks_per_second);
  uint64_t picoseconds = (uint64_t)MIN(llround(rest), PICOSECONDS_PER_SECOND - 1);
  if (seconds)
    xg_append_digits(text, seconds, 1);
  xg_append_digits(text, picoseconds / MILLION, seconds ? 6 : 1);
  xg_append(text, ".");
  if (BILLION % ticks_per_second == 0)
    xg_append_digits(text, picoseconds % MILLION / 1000, 3);
  else
    xg_append_digits(text, picoseconds % MILLION, 6);
}
