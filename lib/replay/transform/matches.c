#include "replay/transform/matches.h"

#include "support/text/text.h"

#include <string.h>

enum { LISTED_THREADS = 8 };

static unsigned patterns_of(const xg_filter *filter) {
  return (filter->focus ? XG_FOCUSED : 0) | (filter->ignore ? XG_IGNORED : 0) |
         (filter->hide ? XG_HIDDEN : 0);
}

bool xg_filter_is_active(const xg_filter *filter) {
  return patterns_of(filter) || filter->threads || filter->depth || filter->timed;
}

static unsigned mark_if(const xg_pattern *pattern, const char *name, unsigned mark) {
  return pattern && xg_pattern_matches(pattern, name) ? mark : 0;
}

static uint8_t marks_of(const xg_matches *matches, uint32_t function) {
  const xg_filter *filter = matches->filter;
  if (function == XG_ROOT || !patterns_of(filter))
    return 0;
  char *name = matches->namer.name(matches->namer.context, function, &(bool){0});
  unsigned marks = mark_if(filter->focus, name, XG_FOCUSED) |
                   mark_if(filter->ignore, name, XG_IGNORED) |
                   mark_if(filter->hide, name, XG_HIDDEN);
  g_free(name);
  return (uint8_t)marks;
}

bool xg_matches_copy(xg_matches *matches, size_t function_count, xg_mark_list *copy) {
  if (copy->count >= function_count)
    return true;
  pthread_mutex_lock(&matches->lock);
  xg_mark_list *marks = &matches->marks;
  bool roomy = XG_RESERVE(marks->items, marks->capacity, function_count) &&
               XG_RESERVE(copy->items, copy->capacity, function_count);
  for (; roomy && marks->count < function_count; marks->count++)
    marks->items[marks->count] = marks_of(matches, (uint32_t)marks->count);
  for (; roomy && copy->count < function_count; copy->count++)
    copy->items[copy->count] = marks->items[copy->count];
  pthread_mutex_unlock(&matches->lock);
  return roomy;
}

bool xg_matches_thread(xg_matches *matches, uint32_t id) {
  const GArray *wanted = matches->filter->threads;
  if (!wanted)
    return true;
  uint32_t *seen = xg_keyed_row(&matches->threads, id, sizeof id);
  if (seen)
    *seen = id;
  for (guint i = 0; i < wanted->len; i++)
    if (g_array_index(wanted, uint32_t, i) == id)
      return true;
  return false;
}

static void note_threads(const xg_matches *matches, xg_notes *notes) {
  const uint32_t *seen = matches->threads.rows;
  GString *list = g_string_new(NULL);
  for (size_t i = 0; i < MIN(matches->threads.count, LISTED_THREADS + 1); i++)
    g_string_append_printf(list, i < LISTED_THREADS ? " %u" : " and more", seen[i]);
  for (guint i = 0; i < matches->filter->threads->len; i++) {
    uint32_t id = g_array_index(matches->filter->threads, uint32_t, i);
    if (!xg_index_find(&matches->threads.numbers, id))
      xg_note(notes, "--thread %u matches no thread; the trace has%s", id,
              list->len ? list->str : " none");
  }
  g_string_free(list, TRUE);
}

static void note_pattern(const char *option, const xg_pattern *pattern, const GPtrArray *names,
                         xg_notes *notes) {
  const char *text = xg_pattern_text(pattern);
  char *word = g_strndup(text + (*text == '^'), strcspn(text + (*text == '^'), "$"));
  char *hint = xg_did_you_mean(word, (const char **)names->pdata, names->len);
  xg_note(notes, "%s '%s' matches no function that was called%s", option, text, hint);
  g_free(hint);
  g_free(word);
}

/* Sorted, since the functions' numbers vary from run to run. */
static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

void xg_matches_note_failures(const xg_matches *matches, xg_notes *notes) {
  const xg_filter *filter = matches->filter;
  if (filter->threads)
    note_threads(matches, notes);
  unsigned unmatched = patterns_of(filter);
  for (size_t i = 0; i < matches->marks.count; i++)
    unmatched &= ~(unsigned)matches->marks.items[i];
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (uint32_t i = 1; unmatched && i < matches->marks.count; i++) {
    bool made_up = false;
    g_ptr_array_add(names, matches->namer.name(matches->namer.context, i, &made_up));
    g_ptr_array_set_size(names, (gint)names->len - made_up);
  }
  g_ptr_array_sort(names, compare_names);
  if (unmatched & XG_FOCUSED)
    note_pattern("--focus", filter->focus, names, notes);
  if (unmatched & XG_IGNORED)
    note_pattern("--ignore", filter->ignore, names, notes);
  if (unmatched & XG_HIDDEN)
    note_pattern("--hide", filter->hide, names, notes);
  g_ptr_array_unref(names);
}

void xg_matches_clear(xg_matches *matches) {
  g_free(matches->marks.items);
  xg_keyed_clear(&matches->threads);
}
