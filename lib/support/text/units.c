#include "support/text/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A measured step of 10 can come out as 9.98. */
static const double step_slack = 1.02;

static double first_place(double value) {
  return pow(10, floor(log10(value * step_slack)));
}

static double round_up(double value, double place) {
  return ceil(value / step_slack / place) * place;
}

/* Three significant digits, but none below `place`. It has a full stop whatever the locale of a
 * program that embeds us. */
static xg_human with_digits(double value, double place, bool trim_zeros, const char *suffix) {
  double size = fabs(value);
  const char *format = size >= 99.95 || size == 0 || place > 0.5 ? "%.0f"
                       : size >= 9.995 || place > 0.05           ? "%.1f"
                                                                 : "%.2f";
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
  return with_digits(count, 0, true, suffixes[step]);
}

xg_human xg_human_counted(uint64_t count, const char *noun) {
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s %s%s", xg_human_count((double)count).text, noun,
             count == 1 ? "" : "s");
  return human;
}

static xg_human with_prefix(const char *prefix, xg_human human) {
  xg_human whole;
  g_snprintf(whole.text, sizeof whole.text, "%s%s", prefix, human.text);
  return whole;
}

static xg_human spell_nanoseconds(double value, double place) {
  static const char *const suffixes[] = {" ns", " µs", " ms", " s"};
  size_t step = scale_down(&value, G_N_ELEMENTS(suffixes));
  return with_digits(value, place / pow(1000, (double)step), step == 0, suffixes[step]);
}

xg_human xg_human_time(double ticks, uint64_t ticks_per_second) {
  if (!ticks_per_second) {
    xg_human human = xg_human_count(ticks);
    g_strlcat(human.text, ticks == 1 ? " tick" : " ticks", sizeof human.text);
    return human;
  }
  return spell_nanoseconds(ticks * (1e9 / (double)ticks_per_second), 0);
}

xg_human xg_human_below(double ticks, uint64_t ticks_per_second) {
  if (!ticks_per_second)
    return with_prefix("<", xg_human_time(ticks, 0));
  const double bound = MAX(ticks * (1e9 / (double)ticks_per_second), 0.01);
  const double place = first_place(bound);
  return with_prefix("<", spell_nanoseconds(round_up(bound, place), place));
}

xg_human xg_human_rough_time(double ticks, double step, uint64_t ticks_per_second) {
  if (!ticks_per_second || step <= 0 || ticks == 0)
    return xg_human_time(ticks, ticks_per_second);
  if (fabs(ticks) * step_slack < step)
    return xg_human_below(step, ticks_per_second);
  const double tick = 1e9 / (double)ticks_per_second, place = first_place(step * tick);
  return spell_nanoseconds(round(ticks * tick / place) * place, place);
}

xg_human xg_human_marked(xg_human human) {
  return *human.text == '<' ? human : with_prefix("~", human);
}

xg_human xg_human_rough_share(double fraction, double step) {
  if (fraction > 0 && fraction < 0.00005)
    return (xg_human){"<0.01%"};
  const double place = step > 0 ? first_place(100 * step) : 0;
  return with_digits(place ? round(100 * fraction / place) * place : 100 * fraction, place, false,
                     "%");
}

xg_human xg_human_share_below(double fraction) {
  const double percent = MAX(100 * fraction, 0.01), place = first_place(percent);
  return with_prefix("<", with_digits(round_up(percent, place), place, false, "%"));
}

xg_human xg_human_share(double fraction) {
  return xg_human_rough_share(fraction, 0);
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
