/* LLVM's own description of the records in an FDR log. */
#ifndef XG_LLVM_FDR_DUMP_H
#define XG_LLVM_FDR_DUMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint16_t version;
  bool verify; /* check the order of the records, and describe them in sections */
  /* Gets whole lines. They hold the payloads of events as they are, NULs included. */
  void (*take)(void *context, const char *text, size_t size);
  void *context;
} xg_llvm_fdr_dump;

/* Describes the little-endian buffer that lies from `start` to `end` of a log. Returns NULL, or
 * LLVM's reason for stopping, which the caller frees with free. */
char *xg_llvm_dump_fdr_buffer(const xg_llvm_fdr_dump *dump, const char *log, size_t start,
                              size_t end);

#ifdef __cplusplus
}
#endif

#endif
