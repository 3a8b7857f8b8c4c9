/* --loader=llvm: LLVM reads the trace, and we replay what it read. */
#ifndef XG_READ_XRAY_LLVM_LOADER_H
#define XG_READ_XRAY_LLVM_LOADER_H

#include "read/reader.h"

xg_error *xg_llvm_loader_open(xg_input *input, xg_trace **out);

#endif
