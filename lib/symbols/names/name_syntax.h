/* Stepping over the pieces of a demangled name in which brackets and commas mean something else. */
#ifndef XG_SYMBOLS_NAMES_NAME_SYNTAX_H
#define XG_SYMBOLS_NAMES_NAME_SYNTAX_H

#include <stdbool.h>

/* Past the letters, digits and such at `at`. */
const char *xg_skip_word(const char *at);
/* Past "operator" and its sign, if `at` is the start of such a word; else `at`. */
const char *xg_skip_operator(const char *at);
/* Past the bracket that closes the one at `at`, or NULL if none does. */
const char *xg_skip_group(const char *at);
/* The first `separator` that lies in no brackets, or else the end of the text. */
const char *xg_find_outside_groups(const char *text, const char *separator);

/* "&mut [Item]" for "&mut [store::Item<u8>]": no scopes, no arguments. Free it with g_free. */
char *xg_outline_type(const char *type);

#endif
