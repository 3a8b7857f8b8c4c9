/* The copies and pieces that compilers make of a function, as their symbols tell: foo.isra.0,
 * foo.part.0, foo.cold and the like. */
#ifndef XG_SYMBOLS_MAP_CLONES_H
#define XG_SYMBOLS_MAP_CLONES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  size_t stem;  /* how many bytes of the symbol are the function's own */
  bool is_copy; /* it has any such suffix */
  bool is_part; /* it was split off, so the function may call it or jump to it */
  bool is_cold;
} xg_clone;

xg_clone xg_clone_of(const char *symbol);
/* How much of a symbol is left without any suffix that only tells namesakes or copies apart. */
size_t xg_source_name_size(const char *symbol);

#endif
