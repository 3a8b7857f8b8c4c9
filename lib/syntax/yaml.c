#include "syntax/yaml.h"

#include <stdbool.h>
#include <string.h>

typedef enum { BARE, SINGLE_QUOTED, DOUBLE_QUOTED } quoting;

static const char decimal_digits[] = "0123456789";

static bool is_run_of(const char *text, const char *characters) {
  return *text && !text[strspn(text, characters)];
}

static bool is_decimal(const char *text) {
  size_t digits = strspn(text, decimal_digits);
  text += digits;
  if (*text == '.') {
    size_t fraction = strspn(++text, decimal_digits);
    digits += fraction;
    text += fraction;
  }
  if (digits && (*text == 'e' || *text == 'E'))
    return is_run_of(text + 1 + (text[1] == '-' || text[1] == '+'), decimal_digits);
  return digits && !*text;
}

/* Whether a reader would take it for a null, a truth value or a number. */
static bool has_other_type(const char *text) {
  static const char *const words[] = {"null",  "Null",  "NULL",  "true", "True", "TRUE",
                                      "false", "False", "FALSE", ".nan", ".NaN", ".NAN",
                                      ".inf",  ".Inf",  ".INF",  NULL};
  if (g_str_has_prefix(text, "0x"))
    return is_run_of(text + 2, "0123456789abcdefABCDEF");
  if (g_str_has_prefix(text, "0o"))
    return is_run_of(text + 2, "01234567");
  return g_strv_contains(words, text) || is_decimal(text);
}

static quoting choose_quoting(const char *text, size_t size) {
  if (!size)
    return SINGLE_QUOTED;
  bool bare = !strchr("- \t", text[0]) && !strchr(" \t", text[size - 1]);
  for (size_t i = 0; i < size; i++) {
    if (!g_ascii_isprint(text[i]) && text[i] != '\t')
      return DOUBLE_QUOTED;
    bare = bare && (g_ascii_isalnum(text[i]) || strchr("_-^. \t", text[i]));
  }
  char *word = bare ? g_strndup(text, size) : NULL;
  bare = bare && !has_other_type(word);
  g_free(word);
  return bare ? BARE : SINGLE_QUOTED;
}

static char escape_letter(gunichar character) {
  static const struct {
    gunichar character;
    char letter;
  } letters[] = {{0, '0'},     {'\a', 'a'}, {'\b', 'b'}, {'\t', 't'},   {'\n', 'n'},
                 {'\v', 'v'},  {'\f', 'f'}, {'\r', 'r'}, {0x1B, 'e'},   {'"', '"'},
                 {'\\', '\\'}, {0x85, 'N'}, {0xA0, '_'}, {0x2028, 'L'}, {0x2029, 'P'}};
  for (size_t i = 0; i < G_N_ELEMENTS(letters); i++)
    if (letters[i].character == character)
      return letters[i].letter;
  return 0;
}

static void append_escaped(GString *out, gunichar character) {
  char letter = escape_letter(character);
  if (letter)
    g_string_append_c(g_string_append_c(out, '\\'), letter);
  else if (g_unichar_isprint(character))
    g_string_append_unichar(out, character);
  else if (character <= 0xFF)
    g_string_append_printf(out, "\\x%02X", character);
  else
    g_string_append_printf(out, character <= 0xFFFF ? "\\u%04X" : "\\U%08X", character);
}

static void append_double_quoted(GString *out, const char *text, const char *end) {
  g_string_append_c(out, '"');
  while (text < end) {
    gunichar character = *text ? g_utf8_get_char_validated(text, end - text) : 0;
    bool valid = g_unichar_validate(character);
    append_escaped(out, valid ? character : 0xFFFD);
    text = valid ? g_utf8_next_char(text) : text + 1;
  }
  g_string_append_c(out, '"');
}

static void append_single_quoted(GString *out, const char *text, const char *end) {
  g_string_append_c(out, '\'');
  for (; text < end; text++) {
    if (*text == '\'')
      g_string_append_c(out, '\'');
    g_string_append_c(out, *text);
  }
  g_string_append_c(out, '\'');
}

void xg_append_yaml_text(GString *out, const char *text, size_t size) {
  switch (choose_quoting(text, size)) {
  case BARE:
    g_string_append_len(out, text, (gssize)size);
    break;
  case SINGLE_QUOTED:
    append_single_quoted(out, text, text + size);
    break;
  case DOUBLE_QUOTED:
    append_double_quoted(out, text, text + size);
    break;
  }
}

bool xg_stands_for_no_name(const char *text) {
  if (g_str_has_prefix(text, "@("))
    return g_str_equal(text + 2 + strspn(text + 2, "0123456789abcdefABCDEFx"), ")");
  return *text == '#' &&
         g_ascii_string_to_signed(text + 1, 10, G_MININT32, G_MAXUINT32, NULL, NULL);
}
