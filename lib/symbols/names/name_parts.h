/* The structure of a demangled C++ or Rust name, of a function or of a type. */
#ifndef XG_SYMBOLS_NAMES_NAME_PARTS_H
#define XG_SYMBOLS_NAMES_NAME_PARTS_H

#include <glib.h>
#include <stdbool.h>

/* What can follow a word. */
typedef enum {
  XG_TRAIT,      /* Rust's "<word as Trait>" */
  XG_ARGUMENTS,  /* "word<int, long>" */
  XG_PARAMETERS, /* "word(int, long)" */
  XG_QUALIFIERS, /* " const&", " (.cold)" */
  XG_DETAIL_KINDS,
} xg_name_detail;

/* What stands between two "::". */
typedef struct {
  char *word;                     /* "vector", "operator<<", "{lambda#2}" */
  char *details[XG_DETAIL_KINDS]; /* without their brackets; NULL if absent */
} xg_name_part;

/* An array of at least one xg_name_part, outermost first. Return types, ABI tags, and anonymous and
 * inline namespaces are left out. Text that is no such name becomes a single word. Release it with
 * g_array_unref. */
GArray *xg_name_parts(const char *name);

/* Whether the part is a lambda, closure or thunk, which says little without the part before it. */
bool xg_name_part_is_closure(const xg_name_part *part);

/* The first `limit` items of a list of arguments or parameters. Free them with g_strfreev. */
char **xg_name_split_list(const char *list, unsigned limit);

#endif
