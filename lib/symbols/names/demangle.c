#include "symbols/names/demangle.h"

#include "profile/profile.h"
#include "support/limits.h"
#include "llvm/demangle.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Where "::h" and sixteen digits end the name, or come before a suffix such as " (.llvm.1)". */
static const char *find_rust_hash(const char *name) {
  enum { PREFIX = 3, DIGITS = 16 };
  const char *hash = g_strrstr(name, "::h");
  if (!hash || strspn(hash + PREFIX, "0123456789abcdef") != DIGITS)
    return NULL;
  const char *rest = hash + PREFIX + DIGITS;
  return !*rest || g_str_has_prefix(rest, " (.") ? hash : NULL;
}

/* Decodes "$LT$" or "$u7b$". Returns its length, or 0 if `at` begins with no escape. */
static size_t decode_rust_escape(const char *at, GString *name) {
  static const struct {
    const char *escape;
    char meaning;
  } named[] = {{"$SP$", '@'}, {"$BP$", '*'}, {"$RF$", '&'}, {"$LT$", '<'},
               {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'}, {"$C$", ','}};
  for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
    size_t size = strlen(named[i].escape);
    if (strncmp(at, named[i].escape, size) == 0) {
      g_string_append_c(name, named[i].meaning);
      return size;
    }
  }
  if (at[1] != 'u' || !g_ascii_isxdigit(at[2]))
    return 0;
  char *end;
  guint64 code = g_ascii_strtoull(at + 2, &end, 16);
  if (*end != '$' || !code || code > UINT32_MAX || !g_unichar_validate((gunichar)code))
    return 0;
  g_string_append_unichar(name, (gunichar)code);
  return (size_t)(end + 1 - at);
}

char *xg_decode_legacy_rust(const char *name) {
  const char *end = find_rust_hash(name);
  if (!end || end == name)
    return NULL;
  GString *decoded = g_string_new(NULL);
  for (const char *at = name; at < end;) {
    size_t escape = *at == '$' ? decode_rust_escape(at, decoded) : 0;
    if (escape) {
      at += escape;
    } else if (at[0] == '_' && at[1] == '$' && (at == name || at[-1] == ':')) {
      at++;
    } else if (at[0] == '.' && at[1] == '.') {
      g_string_append(decoded, "::");
      at += 2;
    } else {
      g_string_append_c(decoded, *at++);
    }
  }
  return g_string_free(decoded, FALSE);
}

char *xg_symbol_of_coroutine_part(const char *symbol) {
  static const char frame[] = ".Frame";
  const char *end = strstr(symbol, ".Frame.");
  end = end ? end + strlen(frame) : NULL;
  for (const char *digits = end; digits && digits > symbol; digits--) {
    char *start;
    if (!g_ascii_isdigit(*digits) || strtoull(digits, &start, 10) != (size_t)(end - start) ||
        (size_t)(end - start) <= strlen(frame))
      continue;
    const bool resumes = g_str_has_prefix(end, ".actor");
    return g_strdup_printf("%.*s%s%s", (int)(end - strlen(frame) - start), start,
                           resumes ? ".resume" : "", end + (resumes ? strlen(".actor") : 0));
  }
  return NULL;
}

bool xg_is_framework_symbol(const char *symbol) {
  return g_regex_match_simple("^_ZZ*N?K?(St|5boost|4asio|5folly|7seastar|7cppcoro)", symbol,
                              G_REGEX_RAW, 0);
}

#define POLL_SUFFIX " (poll)"

char *xg_name_as_poll(char *closure) {
  const char *end = g_strrstr(closure, "::{");
  char *name = g_strdup_printf("%.*s" POLL_SUFFIX,
                               (int)(end ? (size_t)(end - closure) : strlen(closure)), closure);
  g_free(closure);
  return name;
}

const char *xg_part_suffix(const char *name) {
  if (g_str_has_suffix(name, POLL_SUFFIX))
    return strchr(name, '\0') - strlen(POLL_SUFFIX);
  static const char *const parts[] = {" (._omp_",   " (.omp_",    " (.resume",
                                      " (.destroy", " (.cleanup", " (.actor"};
  const char *suffix = strstr(name, " (.");
  for (size_t i = 0; suffix && i < G_N_ELEMENTS(parts); i++)
    if (g_str_has_prefix(suffix, parts[i]))
      return suffix;
  return strchr(name, '\0') -
         (g_str_has_suffix(name, XG_INLINED_SUFFIX) ? strlen(XG_INLINED_SUFFIX) : 0);
}

char *xg_demangle(const char *symbol) {
  char *part = xg_symbol_of_coroutine_part(symbol);
  char *demangled = xg_llvm_demangle(part ? part : symbol);
  char *name = xg_decode_legacy_rust(demangled ? demangled : symbol);
  if (!name && demangled && strlen(demangled) <= XG_MAX_NAME_BYTES)
    name = g_strdup(demangled);
  if (!name)
    name = g_steal_pointer(&part);
  g_free(part);
  free(demangled);
  return name;
}
