/* The file of names that `record` keeps beside a trace. write/names/saved_names.h writes it, and
 * docs/recording.md gives its format. */
#ifndef XG_SYMBOLS_SAVED_NAMES_H
#define XG_SYMBOLS_SAVED_NAMES_H

#include "symbols/objects.h"

#define XG_NAMES_SUFFIX ".names"
#define XG_NAMES_FORMAT "xgraph-names"
enum { XG_NAMES_VERSION = 1 };

/* Tells a trace from all others by its first bytes, which hold clock readings. It survives
 * compressing the trace or cutting off its end. */
typedef struct {
  uint32_t bytes;
  char sha256[65];
} xg_fingerprint;

enum { XG_FINGERPRINT_BYTES = 1024 };

/* Of the first `bytes` bytes, or of all if the trace is shorter. */
xg_error *xg_fingerprint_trace(const char *path, uint32_t bytes, xg_fingerprint *fingerprint);

bool xg_is_saved_names(const xg_input *input);
/* `symbols` must be empty. Gives the fingerprint of the trace that they were saved for. */
xg_error *xg_read_saved_names(xg_input *input, xg_symbols *symbols, xg_fingerprint *trace);

#endif
