#include "write/trace/conversion.h"

#include <inttypes.h>

enum { LONG_TEXT = 1 << 16 };

char *xg_conversion_name(const xg_document *document, uint32_t id) {
  const xg_conversion *conversion = document->conversion;
  const xg_stream *stream = document->stream;
  const char *name = conversion->named ? stream->name(stream, id, conversion->mangled) : NULL;
  return name ? g_strdup(name)
              : g_strdup_printf("%s%" PRIu32, conversion->marked_ids ? "#" : "", id);
}

void xg_flush_when_long(GString *text, FILE *out) {
  if (text->len >= LONG_TEXT) {
    fwrite(text->str, 1, text->len, out);
    g_string_truncate(text, 0);
  }
}

void xg_flush_and_free(GString *text, FILE *out) {
  fwrite(text->str, 1, text->len, out);
  g_string_free(text, TRUE);
}
