#include "support/text/number.h"

#include "support/text/text.h"

#include <math.h>
#include <string.h>

enum { MAX_NUMBER_BYTES = 400, SHOWN_COLUMNS = 40 };

static size_t count_digits(const char *text) {
  return strspn(text, "0123456789");
}

/* The bytes of the thousands separator that starts the text, or 0. */
static size_t grouping_length(const char *text, char mark) {
  const char *separators[] = {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
  for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
    size_t length = strlen(separators[i]);
    if (strncmp(text, separators[i], length) == 0 && count_digits(text + length) == 3)
      return length;
  }
  return 0;
}

/* NAN unless all of the text is a finite number with this decimal mark. */
static double value_with(const char *text, char mark) {
  char plain[MAX_NUMBER_BYTES + 1], *to = plain;
  if (strnlen(text, sizeof plain) == sizeof plain)
    return NAN;
  if (g_str_has_prefix(text, "\u2212")) {
    *to++ = '-';
    text += strlen("\u2212");
  } else if (*text == '-' || *text == '+') {
    *to++ = *text++;
  }
  size_t digits = count_digits(text);
  bool may_group = digits >= 1 && digits <= 3 && *text != '0';
  to = mempcpy(to, text, digits);
  text += digits;
  for (size_t gap; may_group && (gap = grouping_length(text, mark)) != 0; text += gap + 3)
    to = mempcpy(to, text + gap, 3);
  if (*text == mark) {
    *to++ = '.';
    text++;
  }
  if (text[strspn(text, "0123456789eE+-")])
    return NAN;
  g_stpcpy(to, text);
  char *end;
  double value = g_ascii_strtod(plain, &end);
  return end != plain && !*end && isfinite(value) ? value : NAN;
}

xg_marks xg_number_marks(const char *text) {
  return (isnan(value_with(text, '.')) ? 0 : XG_MARK_POINT) |
         (isnan(value_with(text, ',')) ? 0 : XG_MARK_COMMA);
}

bool xg_number_is_ambiguous(const char *text) {
  return islessgreater(value_with(text, '.'), value_with(text, ','));
}

static xg_error *refuse(const char *text, const char *why) {
  char *shown = xg_text_shorten(text, SHOWN_COLUMNS);
  xg_error *error = xg_fail("'%s' %s", shown, why);
  g_free(shown);
  return error;
}

xg_error *xg_number_parse(const char *text, xg_marks seen, double *value) {
  double with_point = value_with(text, '.'), with_comma = value_with(text, ',');
  if (isnan(with_point) && isnan(with_comma))
    return refuse(text, "is not a number; write it as in 1234.5");
  if (!islessgreater(with_point, with_comma))
    *value = isnan(with_point) ? with_comma : with_point;
  else if (seen == XG_MARK_COMMA)
    *value = with_comma;
  else if (seen == XG_MARK_POINT || (!seen && strchr(text, '.')))
    *value = with_point;
  else
    return refuse(text, "could hold a decimal mark or a thousands separator; save the file with "
                        "decimal points and without thousands separators");
  return NULL;
}
