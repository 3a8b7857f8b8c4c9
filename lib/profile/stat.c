#include "profile/stat.h"

#include "support/text/text.h"

#include <string.h>

enum { PERCENT = XG_P100 / 100 };

/* The first name of a statistic is the one we print. */
static const struct {
  const char *name;
  xg_stat stat;
  bool alias;
} stats[] = {
    {"none", {XG_STAT_NONE, 0}, false},
    {"count", {XG_STAT_COUNT, 0}, false},
    {"min", {XG_STAT_MIN, 0}, false},
    {"med", {XG_STAT_PERCENTILE, XG_P50}, false},
    {"p90", {XG_STAT_PERCENTILE, XG_P90}, false},
    {"p99", {XG_STAT_PERCENTILE, XG_P99}, false},
    {"max", {XG_STAT_MAX, 0}, false},
    {"mean", {XG_STAT_MEAN, 0}, false},
    {"sum", {XG_STAT_SUM, 0}, false},
    {"self", {XG_STAT_SELF, 0}, false},
    {"total", {XG_STAT_TOTAL, 0}, false},
    {"median", {XG_STAT_PERCENTILE, XG_P50}, true},
    {"90p", {XG_STAT_PERCENTILE, XG_P90}, true},
    {"99p", {XG_STAT_PERCENTILE, XG_P99}, true},
};

/* Digit by digit, since 99.9 has no exact double. */
static bool parse_percentile(const char *digits, xg_percentile *percentile) {
  uint64_t value = 0;
  const char *at = digits;
  for (; g_ascii_isdigit(*at) && value <= XG_P100; at++)
    value = value * 10 + (uint64_t)(*at - '0') * PERCENT;
  if (at == digits)
    return false;
  if (*at == '.' && g_ascii_isdigit(at[1])) {
    at++;
    for (uint64_t place = PERCENT / 10; place && g_ascii_isdigit(*at); place /= 10)
      value += (uint64_t)(*at++ - '0') * place;
  }
  *percentile = (xg_percentile)value;
  return !*at && value <= XG_P100;
}

xg_error *xg_stat_parse(const char *name, xg_stat *stat) {
  const char *names[G_N_ELEMENTS(stats)];
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++) {
    names[i] = stats[i].name;
    if (g_ascii_strcasecmp(name, names[i]) == 0) {
      *stat = stats[i].stat;
      return NULL;
    }
  }
  xg_percentile percentile;
  if (g_ascii_tolower(*name) == 'p' && parse_percentile(name + 1, &percentile)) {
    *stat = XG_PERCENTILE(percentile);
    return NULL;
  }
  char *hint = xg_did_you_mean(name, names, G_N_ELEMENTS(names));
  char *known = xg_stat_list(XG_HAS_ALL_STATS);
  xg_error *error = xg_fail_usage("unknown statistic '%s' (there are none, %s, and any percentile "
                                  "from p0 to p100, such as p99.9)%s",
                                  name, known, hint);
  g_free(known);
  g_free(hint);
  return error;
}

xg_stat_label xg_stat_name(xg_stat stat) {
  xg_stat_label label;
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++) {
    if (stats[i].stat.kind == stat.kind && stats[i].stat.percentile == stat.percentile) {
      g_strlcpy(label.text, stats[i].name, sizeof label.text);
      return label;
    }
  }
  char *end = label.text + g_snprintf(label.text, sizeof label.text, "p%u.%07u",
                                      stat.percentile / PERCENT, stat.percentile % PERCENT);
  while (end[-1] == '0')
    end--;
  end[end[-1] == '.' ? -1 : 0] = '\0';
  return label;
}

char *xg_stat_list(unsigned kinds) {
  GString *list = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++) {
    xg_stat_kind kind = stats[i].stat.kind;
    if (!stats[i].alias && kind != XG_STAT_NONE && (kinds & XG_HAS(kind)))
      g_string_append_printf(list, "%s%s", list->len ? ", " : "", stats[i].name);
  }
  return g_string_free(list, FALSE);
}

uint64_t xg_percentile_rank(xg_percentile percentile, uint64_t count) {
  uint64_t rank = count / XG_P100 * percentile + count % XG_P100 * percentile / XG_P100;
  return MIN(rank, count - 1);
}
