/* LLVM's reading of the instrumentation map in a Mach-O file. */
#ifndef XG_LLVM_MACHO_H
#define XG_LLVM_MACHO_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint64_t address, function;
  uint8_t kind, version;
  bool always_instrument;
  const char *symbol; /* of the function, or NULL; valid during the call */
} xg_llvm_sled;

/* Returns false to stop. */
typedef bool xg_llvm_sled_visitor(void *context, const xg_llvm_sled *sled);

/* Visits the sleds in order; a file without a map has none. Returns NULL, or the reason for a
 * failure, which the caller frees with free. */
char *xg_llvm_macho_sleds(const char *path, xg_llvm_sled_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
