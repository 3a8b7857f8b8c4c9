/* Finding the names of a trace when the user gave none. */
#include "symbols/objects.h"

xg_error *xg_symbols_discover(const char *trace_path, xg_notes *notes, xg_symbols **out) {
  (void)trace_path;
  (void)notes;
  *out = NULL;
  return NULL;
}
