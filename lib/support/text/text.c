#include "support/text/text.h"

#include <string.h>

enum { MAX_SUGGESTIONS = 3, MAX_COMPARED_BYTES = 128 };

/* Controls, line separators, and the marks that reverse the direction of what follows. */
static bool steers_display(gunichar c) {
  return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ||
         c == 0xFFFE || c == 0xFFFF;
}

char *xg_printable(const char *text) {
  const char *plain = text;
  while (*plain >= ' ' && *plain <= '~')
    plain++;
  if (!*plain)
    return g_strdup(text);
  char *valid = g_utf8_make_valid(text, -1);
  GString *shown = g_string_sized_new(strlen(valid));
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (steers_display(c))
      g_string_append_printf(shown, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    else
      g_string_append_unichar(shown, c);
  }
  g_free(valid);
  return g_string_free(shown, FALSE);
}

static size_t character_width(const char *at) {
  gunichar c = g_utf8_get_char(at);
  return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t xg_text_width(const char *printable) {
  size_t width = 0;
  for (const char *at = printable; *at; at = g_utf8_next_char(at))
    width += character_width(at);
  return width;
}

char *xg_text_shorten(const char *text, size_t width) {
  char *printable = xg_printable(text);
  size_t rest = xg_text_width(printable);
  if (rest <= width)
    return printable;
  size_t used = 1;
  const char *head_end = printable;
  for (; used + character_width(head_end) <= (width + 1) / 2; head_end = g_utf8_next_char(head_end))
    used += character_width(head_end);
  const char *tail = printable;
  for (; *tail && used + rest > width; tail = g_utf8_next_char(tail))
    rest -= character_width(tail);
  char *shortened = g_strdup_printf("%.*s…%s", (int)(head_end - printable), printable, tail);
  g_free(printable);
  return shortened;
}

/* The fewest edits that turn `word` into some part of `candidate`, ignoring case. A part, because
 * users type `serve` for `docstore::Server::serve(Request const&)`. */
static size_t edits_to_part(const char *word, size_t length, const char *candidate) {
  size_t columns[3][MAX_COMPARED_BYTES + 1];
  for (size_t i = 0; i <= length; i++)
    columns[0][i] = i;
  size_t best = length;
  for (size_t j = 1; candidate[j - 1] && j <= 8 * MAX_COMPARED_BYTES; j++) {
    size_t *now = columns[j % 3], *last = columns[(j + 2) % 3], *older = columns[(j + 1) % 3];
    now[0] = 0;
    for (size_t i = 1; i <= length; i++) {
      bool same = g_ascii_tolower(word[i - 1]) == g_ascii_tolower(candidate[j - 1]);
      now[i] = MIN(MIN(now[i - 1], last[i]) + 1, last[i - 1] + !same);
      if (i > 1 && j > 1 && word[i - 1] == candidate[j - 2] && word[i - 2] == candidate[j - 1])
        now[i] = MIN(now[i], older[i - 2] + 1);
    }
    best = MIN(best, now[length]);
  }
  return best;
}

typedef struct {
  const char *text;
  size_t edits;
} suggestion;

static int compare_suggestions(const void *left, const void *right) {
  const suggestion *a = left, *b = right;
  if (a->edits != b->edits)
    return a->edits < b->edits ? -1 : 1;
  size_t a_length = strlen(a->text), b_length = strlen(b->text);
  return a_length != b_length ? (a_length < b_length ? -1 : 1) : strcmp(a->text, b->text);
}

char *xg_did_you_mean(const char *word, const char *const *candidates, size_t count) {
  size_t length = MIN(strlen(word), MAX_COMPARED_BYTES);
  GArray *near = g_array_new(FALSE, FALSE, sizeof(suggestion));
  for (size_t i = 0; i < count; i++) {
    suggestion next = {candidates[i], edits_to_part(word, length, candidates[i])};
    if (next.edits <= (length + 1) / 3 && next.edits < length)
      g_array_append_val(near, next);
  }
  g_array_sort(near, compare_suggestions);

  const suggestion *best = (const suggestion *)(void *)near->data;
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < MIN(near->len, MAX_SUGGESTIONS) && best[i].edits == best[0].edits; i++) {
    char *shown = xg_text_shorten(best[i].text, 80);
    g_string_append_printf(text, "%s'%s'", i ? " or " : "; did you mean ", shown);
    g_free(shown);
  }
  if (text->len)
    g_string_append_c(text, '?');
  g_array_unref(near);
  return g_string_free(text, FALSE);
}
