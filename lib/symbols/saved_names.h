/* The file of names that `record` keeps beside a trace. write/names/saved_names.h writes it, and
 * docs/formats.md gives its format. */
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
void xg_fingerprint_trace(const xg_input *input, uint32_t bytes, xg_fingerprint *fingerprint);

/* What names say of the trace that they were saved for. */
typedef struct {
  xg_fingerprint fingerprint;
  bool failed;  /* its program did */
  bool unnamed; /* `record` chose the file's name, and not the user */
} xg_saved_trace;

bool xg_is_saved_names(const xg_input *input);
/* `symbols` must be empty. */
xg_error *xg_read_saved_names(xg_input *input, xg_symbols *symbols, xg_saved_trace *trace);
/* The same from a path, with an error unless they are those of the trace. */
xg_error *xg_read_names_of(const char *trace_path, const char *path, xg_symbols *symbols,
                           xg_saved_trace *trace);

#endif
