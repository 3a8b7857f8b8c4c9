#include "record/probes/wording.h"

#include "profile/labels.h"
#include "runtime/probes.h"

#include <inttypes.h>

/* A program that is not relocated lies at 4 MiB, and its heap just above. */
bool xg_may_be_address(const xg_wording *wording, uint64_t number) {
  enum { LOWEST_ADDRESS = 4 << 20 };
  return number >= LOWEST_ADDRESS &&
         (wording->kind == XG_WORDED_HEX ||
          (wording->kind == XG_WORDED_BY_LOOK &&
           (number % sizeof number == 0 || xg_looks_like_address(number))));
}

static bool is_hex(const xg_wording *wording, uint64_t number) {
  return wording->kind == XG_WORDED_HEX ||
         (wording->kind == XG_WORDED_BY_LOOK && xg_looks_like_address(number));
}

static void append_text(GString *label, const uint8_t *text, size_t size) {
  size_t kept = MIN(size, XG_LONGEST_TEXT);
  while (kept < size && kept && (text[kept] & 0xc0) == 0x80) /* not inside a character */
    kept--;
  g_string_append_len(label, (const char *)text, (gssize)kept);
  g_string_append(label, kept < size ? "…" : "");
}

void xg_append_value(GString *label, const xg_wording *wording, uint64_t number,
                     const uint8_t *text, size_t size) {
  const char *name = wording->enumerators
                         ? g_hash_table_lookup(wording->enumerators, GSIZE_TO_POINTER(number))
                         : NULL;
  if (name)
    g_string_append(label, name);
  else if (wording->kind == XG_WORDED_TEXT)
    append_text(label, text, size);
  else if (wording->kind == XG_WORDED_BOOL)
    g_string_append(label, number ? "true" : "false");
  else if (wording->kind == XG_WORDED_CHARACTER && number < 0x80 && g_ascii_isprint(number))
    g_string_append_c(label, (char)number);
  else if (is_hex(wording, number))
    g_string_append_printf(label, "0x%" PRIx64, number);
  else if (wording->kind == XG_WORDED_UNSIGNED)
    g_string_append_printf(label, "%" PRIu64, number);
  else
    g_string_append_printf(label, "%" PRId64, (int64_t)number);
}

void xg_wording_clear(xg_wording *wording) {
  g_clear_pointer(&wording->enumerators, g_hash_table_unref);
}
