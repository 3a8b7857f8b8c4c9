#include "support/notes.h"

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
