#include "view/diff/places.h"

#include "analyze/lookup.h"

xg_place xg_diff_place(const xg_diff *diff, const xg_source_options *source, uint32_t row) {
  const xg_profile *side;
  const xg_function *function = xg_diff_latest(diff, row, &side);
  return function ? xg_place_of(source, side, function) : (xg_place){0};
}

char *xg_diff_sites(const xg_diff *diff, const xg_source_options *source, uint32_t caller,
                    uint32_t callee) {
  const xg_profile *head = diff->sides[XG_HEAD];
  const xg_function *from = diff->rows[caller].sides[XG_HEAD],
                    *to = diff->rows[callee].sides[XG_HEAD];
  const xg_edge *edge = from && to ? xg_profile_find_edge(head, (uint32_t)(from - head->functions),
                                                          (uint32_t)(to - head->functions))
                                   : NULL;
  return edge ? xg_sites_text(source, head, edge) : NULL;
}

static void append_chief(GString *text, const xg_diff *diff, const xg_source_options *source,
                         uint32_t index) {
  const xg_change *change = xg_diff_cause(&diff->rows[index]);
  char **names = xg_all_short_names(diff->both);
  xg_place place = xg_diff_place(diff, source, index);
  g_string_append(text, index == XG_ROOT ? "the whole program" : names[index]);
  g_strfreev(names);
  if (place.text)
    g_string_append_printf(text, " (%s)", place.text);
  if (change->measured)
    g_string_append_printf(text, ", %s %s",
                           xg_diff_measure_name(diff, index, diff->rows[index].cause).text,
                           xg_human_amount(change).text);
  else
    g_string_append_printf(text, ", %s, %s per run", xg_diff_status(&diff->rows[index]),
                           xg_diff_effect(diff, change->effect).text);
  xg_place_clear(&place);
}

char *xg_diff_sentence(const xg_diff *diff, const xg_source_options *source) {
  char *verdict = xg_diff_verdict(diff);
  GString *text = g_string_new(verdict);
  g_free(verdict);
  const xg_diff_list list = diff->regressions.count ? diff->regressions : diff->improvements;
  if (diff->outcome == XG_UNKNOWN)
    g_string_append(text, ", which may be noise");
  else if (list.count && diff->outcome != XG_UNDECIDED)
    append_chief(g_string_append(text, list.count > 1 ? ": chiefly " : ": "), diff, source,
                 list.rows[0]);
  g_string_append_c(text, '.');
  char *floor = xg_diff_floor(diff);
  if (floor)
    g_string_append_printf(text, " %s", floor);
  g_free(floor);
  return g_string_free(text, FALSE);
}
