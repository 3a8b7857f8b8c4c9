/* Every record of an FDR log, in the order of the file and in LLVM's words. */
#ifndef XG_READ_XRAY_FDR_FDR_LISTING_H
#define XG_READ_XRAY_FDR_FDR_LISTING_H

#include "support/input.h"
#include "support/notes.h"

#include <stdio.h>

/* A buffer that LLVM cannot finish is noted, or with `verify` is an error. */
xg_error *xg_list_fdr_records(xg_input *input, bool verify, xg_notes *notes, FILE *out);

#endif
