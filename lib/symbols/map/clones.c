#include "symbols/map/clones.h"

#include <string.h>

static const struct {
  const char *word;
  bool is_part, is_cold;
} suffixes[] = {{"cold", true, true},         {"__part", true, true},
                {"part", true, false},        {"isra", false, false},
                {"constprop", false, false},  {"localalias", false, false},
                {"specialized", false, false}};

/* Rust's old mangling has two dots between the parts of a path. */
xg_clone xg_clone_of(const char *symbol) {
  xg_clone clone = {.stem = strlen(symbol)};
  for (const char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
    const size_t size = strcspn(dot + 1, ".");
    for (size_t i = 0; dot[-1] != '.' && i < sizeof suffixes / sizeof *suffixes; i++) {
      if (strlen(suffixes[i].word) != size || memcmp(dot + 1, suffixes[i].word, size) != 0)
        continue;
      clone.stem = clone.is_copy ? clone.stem : (size_t)(dot - symbol);
      clone.is_copy = true;
      clone.is_part |= suffixes[i].is_part;
      clone.is_cold |= suffixes[i].is_cold;
    }
  }
  return clone;
}

/* A nested function has a number, and so has a static one that met its namesake at link time. */
size_t xg_source_name_size(const char *symbol) {
  size_t size = xg_clone_of(symbol).stem;
  static const char *const marks[] = {".lto_priv.", ".llvm.", ".__uniq."};
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
    const char *mark = strstr(symbol, marks[i]);
    size = mark && mark > symbol && (size_t)(mark - symbol) < size ? (size_t)(mark - symbol) : size;
  }
  const size_t dot = strcspn(symbol, ".");
  return dot && dot < size && dot < strcspn(symbol, "@") &&
                 dot + 1 + strspn(symbol + dot + 1, "0123456789") == size
             ? dot
             : size;
}
