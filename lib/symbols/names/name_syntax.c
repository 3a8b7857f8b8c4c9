#include "symbols/names/name_syntax.h"

#include <glib.h>
#include <string.h>

const char *xg_skip_word(const char *at) {
  while (g_ascii_isalnum(*at) || (*at & 0x80) || (*at && strchr("_$.@#~", *at)))
    at++;
  return at;
}

const char *xg_skip_operator(const char *at) {
  static const char *const signs[] = {
      " new[]", " delete[]", " new", " delete", " co_await", "<=>", "<<=", ">>=", "->*", "()", "[]",
      "->",     "<<",        ">>",   "<=",      ">=",        "==",  "!=",  "&&",  "||",  "++", "--",
      "+=",     "-=",        "*=",   "/=",      "%=",        "^=",  "&=",  "|=",  "+",   "-",  "*",
      "/",      "%",         "^",    "&",       "|",         "~",   "!",   "=",   "<",   ">",  ","};
  if (!g_str_has_prefix(at, "operator"))
    return at;
  const char *sign = at + strlen("operator");
  if (g_str_has_prefix(sign, "\"\""))
    return xg_skip_word(sign + 2 + (sign[2] == ' '));
  /* In operator<<int>, the second bracket opens the template arguments. */
  if (g_str_has_prefix(sign, "<<") && xg_skip_word(sign + 2) != sign + 2)
    return sign + 1;
  for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
    const char *end = g_str_has_prefix(sign, signs[i]) ? sign + strlen(signs[i]) : NULL;
    if (end && (*sign != ' ' || xg_skip_word(end) == end))
      return end;
  }
  return at;
}

/* Past a word, an operator, or a sign that only looks like an angle bracket; else `at`. */
static const char *skip_token(const char *at) {
  static const char *const lookalikes[] = {"->", " < ", " <= ", " << ", " >= ", " <=> "};
  const char *end = xg_skip_operator(at);
  if (end == at)
    end = xg_skip_word(at);
  for (size_t i = 0; end == at && (*at == ' ' || *at == '-') && i < G_N_ELEMENTS(lookalikes); i++)
    if (g_str_has_prefix(at, lookalikes[i]))
      end = at + strlen(lookalikes[i]);
  return end;
}

/* Angle brackets count only outside all others, where they cannot be comparisons. */
const char *xg_skip_group(const char *at) {
  size_t angles = 0, others = 0;
  do {
    const char *end = skip_token(at);
    if (end != at) {
      at = end;
      continue;
    }
    if (!*at || (!others && strchr(")]}", *at)))
      return NULL;
    others += strchr("([{", *at) != NULL;
    others -= strchr(")]}", *at) != NULL;
    angles += !others && *at == '<';
    angles -= !others && *at == '>';
    at++;
  } while (angles || others);
  return at;
}

const char *xg_find_outside_groups(const char *text, const char *separator) {
  const char *at = text;
  while (*at && !g_str_has_prefix(at, separator)) {
    const char *end = skip_token(at);
    if (end == at)
      end = strchr("<([{", *at) ? xg_skip_group(at) : at + 1;
    at = end ? end : at + strlen(at);
  }
  return at;
}

char *xg_outline_type(const char *type) {
  GString *outline = g_string_new(NULL);
  size_t word_start = 0;
  for (const char *at = type, *end; at && *at; at = end) {
    end = xg_skip_word(at);
    if (end != at) {
      word_start = outline->len;
      g_string_append_len(outline, at, end - at);
    } else if (g_str_has_prefix(at, "::")) {
      end = at + 2;
      if (*end != '<' && *end != '*')
        g_string_truncate(outline, word_start);
      else if (*end == '*')
        g_string_append(outline, "::");
    } else if (*at == '<') {
      end = xg_skip_group(at);
    } else {
      g_string_append_c(outline, *end++);
      word_start = outline->len;
    }
  }
  return g_string_free(outline, FALSE);
}
