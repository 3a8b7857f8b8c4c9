#include "replay/filter.h"

#include "support/text/text.h"

#include <string.h>

bool xg_filter_is_active(const xg_filter *filter) {
  return xg_filter_patterns(filter) || filter->threads || filter->depth || filter->timed;
}

unsigned xg_filter_patterns(const xg_filter *filter) {
  return (filter->focus ? XG_FOCUSED : 0) | (filter->ignore ? XG_IGNORED : 0) |
         (filter->hide ? XG_HIDDEN : 0);
}

static unsigned mark_if(const GRegex *pattern, const char *name, unsigned mark) {
  return pattern && g_regex_match(pattern, name, 0, NULL) ? mark : 0;
}

unsigned xg_filter_marks(const xg_filter *filter, const char *name) {
  return mark_if(filter->focus, name, XG_FOCUSED) | mark_if(filter->ignore, name, XG_IGNORED) |
         mark_if(filter->hide, name, XG_HIDDEN);
}

static void note_pattern(const char *option, const GRegex *pattern, const GPtrArray *names,
                         xg_notes *notes) {
  const char *text = g_regex_get_pattern(pattern);
  char *word = g_strndup(text + (*text == '^'), strcspn(text + (*text == '^'), "$"));
  char *hint = xg_did_you_mean(word, (const char **)names->pdata, names->len);
  xg_note(notes, "%s '%s' matches no function that was called%s", option, text, hint);
  g_free(hint);
  g_free(word);
}

void xg_filter_note_unmatched(const xg_filter *filter, unsigned matched, const GPtrArray *names,
                              xg_notes *notes) {
  unsigned unmatched = xg_filter_patterns(filter) & ~matched;
  if (unmatched & XG_FOCUSED)
    note_pattern("--focus", filter->focus, names, notes);
  if (unmatched & XG_IGNORED)
    note_pattern("--ignore", filter->ignore, names, notes);
  if (unmatched & XG_HIDDEN)
    note_pattern("--hide", filter->hide, names, notes);
}

void xg_filter_note_empty(xg_notes *notes) {
  xg_note(notes, "the filters leave no call");
}
