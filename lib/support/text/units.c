#include "support/text/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Three significant digits, with a full stop whatever the locale of a program that embeds us. */
static xg_human with_digits(double value, bool trim_zeros, const char *suffix) {
  double size = fabs(value);
  const char *format = size >= 99.95 || size == 0 ? "%.0f" : size >= 9.995 ? "%.1f" : "%.2f";
  char digits[32];
  g_ascii_formatd(digits, sizeof digits, format, value);
  if (trim_zeros && strchr(digits, '.')) {
    char *end = digits + strlen(digits);
    while (end[-1] == '0')
      end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
  }
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s%s", digits, suffix);
  return human;
}

/* Divides by 1000 until the value has three digits or the suffixes run out. */
static size_t scale_down(double *value, size_t suffix_count) {
  size_t step = 0;
  for (; fabs(*value) >= 999.5 && step + 1 < suffix_count; step++)
    *value /= 1000;
  return step;
}

xg_human xg_human_count(double count) {
  static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
  size_t step = scale_down(&count, G_N_ELEMENTS(suffixes));
  return with_digits(count, true, suffixes[step]);
}

xg_human xg_human_counted(uint64_t count, const char *noun) {
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s %s%s", xg_human_count((double)count).text, noun,
             count == 1 ? "" : "s");
  return human;
}

xg_human xg_human_time(double ticks, uint64_t ticks_per_second) {
  if (!ticks_per_second) {
    xg_human human = xg_human_count(ticks);
    g_strlcat(human.text, ticks == 1 ? " tick" : " ticks", sizeof human.text);
    return human;
  }
  static const char *const suffixes[] = {" ns", " µs", " ms", " s"};
  double value = ticks * (1e9 / (double)ticks_per_second);
  size_t step = scale_down(&value, G_N_ELEMENTS(suffixes));
  return with_digits(value, step == 0, suffixes[step]);
}

xg_human xg_human_share(double fraction) {
  if (fraction > 0 && fraction < 0.00005)
    return (xg_human){"<0.01%"};
  return with_digits(100 * fraction, false, "%");
}

xg_human xg_plain_number(double value) {
  static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
  xg_human plain;
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (g_ascii_strtod(g_ascii_formatd(plain.text, sizeof plain.text, formats[i], value), NULL) ==
        value)
      break;
  return plain;
}

xg_error *xg_parse_duration(const char *text, double *seconds) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"μs", 1e-6},
               {"ms", 1e-3}, {"s", 1},     {"min", 60},  {"h", 3600}};
  char *unit;
  double value = g_ascii_strtod(text, &unit);
  if (unit != text && isfinite(value) && value >= 0) {
    unit += strspn(unit, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
      if (g_ascii_strcasecmp(unit, units[i].name) == 0 || (!*unit && value == 0)) {
        *seconds = value * units[i].seconds;
        return NULL;
      }
    }
  }
  return xg_fail_usage(
      "'%s' is not a duration; write a number and a unit, as in 250us, 1.5ms or 2s", text);
}
