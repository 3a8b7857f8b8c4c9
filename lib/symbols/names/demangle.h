/* From symbols to the names that programmers wrote. Free the results with g_free. */
#ifndef XG_SYMBOLS_NAMES_DEMANGLE_H
#define XG_SYMBOLS_NAMES_DEMANGLE_H

/* The full name of a C++ or Rust symbol, or NULL if `symbol` is a plain name already. */
char *xg_demangle(const char *symbol);

/* The end of a full name that tells an OpenMP region, a coroutine's part or an inlined copy from
 * its function, as in " (.resume)". Empty if there is none. */
const char *xg_part_suffix(const char *name);

/* Rust's legacy mangling passes for C++, and comes out as "_$LT$T$GT$::drop::h0123456789abcdef".
 * Gives "<T>::drop" for such a name, and NULL for any other. */
char *xg_decode_legacy_rust(const char *name);

#endif
