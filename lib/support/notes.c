#include "support/notes.h"

#include <string.h>

xg_notes *xg_notes_create(void) {
  return g_ptr_array_new_with_free_func(g_free);
}

void xg_note(xg_notes *notes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (g_ptr_array_find_with_equal_func(notes, line, g_str_equal, NULL))
    g_free(line);
  else
    g_ptr_array_add(notes, line);
}

void xg_notes_append(xg_notes *notes, const xg_notes *more) {
  for (guint i = 0; i < more->len; i++)
    xg_note(notes, "%s", (const char *)more->pdata[i]);
}

/* What a note says after its input's name, but for counts and plurals. */
static char *gist_of(const char *note) {
  const char *text = strstr(note, ": ");
  if (!text)
    return g_strdup(note);
  GString *gist = g_string_new(NULL);
  for (; *text; text++)
    if (g_ascii_isalpha(*text) && *text != 's')
      g_string_append_c(gist, *text);
  return g_string_free(gist, FALSE);
}

xg_notes *xg_notes_joined(const xg_notes *notes) {
  xg_notes *joined = xg_notes_create();
  GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < notes->len; i++) {
    char *gist = gist_of(notes->pdata[i]);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, gist));
    g_hash_table_insert(counts, gist, GUINT_TO_POINTER(count + 1));
  }
  for (guint i = 0; i < notes->len; i++) {
    const char *note = notes->pdata[i];
    char *gist = gist_of(note);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, gist));
    if (count > 1)
      xg_note(joined, "%s; likewise in %u more", note, count - 1);
    else if (count)
      xg_note(joined, "%s", note);
    g_hash_table_remove(counts, gist);
    g_free(gist);
  }
  g_hash_table_unref(counts);
  return joined;
}
