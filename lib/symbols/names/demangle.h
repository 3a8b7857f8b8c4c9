/* From symbols to the names that programmers wrote. Free the results with g_free. */
#ifndef XG_SYMBOLS_NAMES_DEMANGLE_H
#define XG_SYMBOLS_NAMES_DEMANGLE_H

#include <stdbool.h>

/* The full name of a C++ or Rust symbol, or NULL if `symbol` is a plain name already. */
char *xg_demangle(const char *symbol);

/* gcc gives the parts of a coroutine one parameter, of the type "SYMBOL.Frame", where SYMBOL is the
 * coroutine's own. Returns that with the suffix that clang would add, or NULL. */
char *xg_symbol_of_coroutine_part(const char *symbol);
/* Whether it is of the standard library, or of one for asynchronous code. Programs compile their
 * templates in. */
bool xg_is_framework_symbol(const char *symbol);

/* Takes over the name of a Rust closure, and gives that of the function around it as a poll. */
char *xg_name_as_poll(char *closure);

/* The end of a full name that tells an OpenMP region, a coroutine's part, a poll or an inlined copy
 * from its function, as in " (.resume)". Empty if there is none. */
const char *xg_part_suffix(const char *name);

/* Rust's legacy mangling passes for C++, and comes out as "_$LT$T$GT$::drop::h0123456789abcdef".
 * Gives "<T>::drop" for such a name, and NULL for any other. */
char *xg_decode_legacy_rust(const char *name);

#endif
