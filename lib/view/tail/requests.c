#include "view/tail/requests.h"

#include "support/text/text.h"
#include "symbols/names/short_names.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_COLUMNS = 50 };

char *xg_tail_chief_label(const xg_explanation *explanation) {
  const xg_chief_label *chief = &explanation->chief_label;
  if (!chief->slow_calls)
    return NULL;
  if (explanation->slow.count == 1)
    return g_strdup_printf("The one slow call has the label [%s], as %s of all calls do.",
                           chief->label, xg_human_share(chief->call_share).text);
  return g_strdup_printf("The label [%s] accounts for %s of the tail: it has %" PRIu64
                         " of the %s, and %s of all calls.",
                         chief->label, xg_human_share(chief->excess_share).text, chief->slow_calls,
                         xg_human_counted(explanation->slow.count, "slow call").text,
                         xg_human_share(chief->call_share).text);
}

static bool is_own_code(const xg_profile *profile, const xg_function *function) {
  const char *file = xg_function_location(profile, function).file;
  return !function->library && !(file && xg_is_library_file(file));
}

/* The longest child follows its parent, so the tree begins with its heaviest path. */
static const xg_branch *end_of_heavy_path(const xg_call_tree *tree) {
  const xg_branch *last = tree->branches;
  while (last + 1 < tree->branches + tree->count && last[1].depth > last->depth &&
         last[1].total >= MAX(last->self, tree->branches->total / 4))
    last++;
  return last;
}

size_t xg_tail_worker_path(const xg_tail *tail, const xg_explanation *explanation,
                           const xg_branch *path[XG_WORKER_PATH]) {
  const xg_call_tree *tree = &explanation->meanwhile;
  if (!tree->count)
    return 0;
  const xg_branch *last = end_of_heavy_path(tree);
  const xg_function *functions = tail->profile->functions;
  while (last > tree->branches && functions[last[-1].function].library)
    last--;
  size_t count = 0;
  for (size_t i = (size_t)(last - tree->branches) + 1, named = 0;
       i-- > 0 && named < XG_WORKER_PATH - 1;) {
    const xg_branch *each = &tree->branches[i];
    const bool own = each->function && is_own_code(tail->profile, &functions[each->function]);
    if (functions[each->function].span || !each->function || (!own && each != last))
      continue;
    memmove((void *)(path + 1), (const void *)path, count++ * sizeof(const xg_branch *));
    path[0] = each;
    named += own;
  }
  return count;
}

char *xg_tail_meanwhile(const xg_tail *tail, const xg_explanation *explanation) {
  const xg_branch *path[XG_WORKER_PATH];
  const size_t count = xg_tail_worker_path(tail, explanation, path);
  if (!count)
    return NULL;
  GString *text = g_string_new(NULL);
  g_string_printf(text,
                  "Slow calls were queued for %s on average. For %s of that, their worker was in ",
                  xg_profile_human(tail->profile, explanation->slow_queued).text,
                  xg_human_share(path[count - 1]->total / explanation->slow_queued).text);
  for (size_t i = 0; i < count; i++) {
    char *name = xg_short_name(&tail->profile->functions[path[i]->function]);
    char *shown = xg_text_shorten(name, NAME_COLUMNS);
    g_string_append_printf(text, "%s%s", shown, i + 1 < count ? " → " : ".");
    g_free(shown);
    g_free(name);
  }
  return g_string_free(text, FALSE);
}
