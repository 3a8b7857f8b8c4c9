/* Every record of an FDR log, in the order of the file and in LLVM's words. */
#ifndef XG_WRITE_TRACE_FDR_LISTING_H
#define XG_WRITE_TRACE_FDR_LISTING_H

#include "support/input.h"
#include "support/notes.h"

#include <stdio.h>

/* A buffer that LLVM cannot finish is noted, or with `verify` is an error. */
xg_error *xg_write_fdr_listing(xg_input *input, bool verify, xg_notes *notes, FILE *out);

#endif
