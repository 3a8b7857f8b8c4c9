#include "profile/labels.h"

#include <string.h>

enum { ESCAPE_BYTES = sizeof "\\xff" - 1, ELLIPSIS_BYTES = sizeof "…" - 1 };

char *xg_label_of(const char *bytes, size_t size) {
  if (size <= XG_LONGEST_LABEL && g_utf8_validate_len(bytes, size, NULL))
    return g_strndup(bytes, size);
  GString *label = g_string_new(NULL);
  for (const char *at = bytes, *end = bytes + size; at < end;) {
    const size_t length = (size_t)(g_utf8_next_char(at) - at);
    const bool valid = length <= (size_t)(end - at) && g_utf8_validate_len(at, length, NULL);
    if (label->len + (valid ? length : ESCAPE_BYTES) + ELLIPSIS_BYTES > XG_LONGEST_LABEL)
      return g_string_free(g_string_append(label, "…"), FALSE);
    if (valid)
      g_string_append_len(label, at, (gssize)length);
    else
      g_string_append_printf(label, "\\x%02x", (guchar)*at);
    at += valid ? length : 1;
  }
  return g_string_free(label, FALSE);
}

char *xg_label_of_event(const char *bytes, size_t size) {
  while (size && !bytes[size - 1])
    size--;
  return xg_label_of(size ? bytes : "", size);
}

char *xg_row_name(const char *function, const char *label) {
  return g_strconcat(function, " [", label, "]", NULL);
}

size_t xg_origin_name_size(const xg_function *function) {
  const size_t size = strlen(function->name);
  const size_t suffix = function->label ? strlen(function->label) + strlen(" []") : size;
  return suffix < size && g_str_has_prefix(function->name + size - suffix, " [") ? size - suffix
                                                                                 : size;
}
