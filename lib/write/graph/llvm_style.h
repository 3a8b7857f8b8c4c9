/* The whole call graph with the values and colours of `llvm-xray graph`. */
#ifndef XG_WRITE_GRAPH_LLVM_STYLE_H
#define XG_WRITE_GRAPH_LLVM_STYLE_H

#include "profile/profile.h"
#include "view/look.h"
#include "write/picture/graphviz.h"

xg_error *xg_write_llvm_style(const xg_profile *profile, const xg_look *look, xg_format format,
                              FILE *out);

/* What llvm-xray calls a function, made printable. Free it with g_free. */
char *xg_llvm_name(const xg_function *function);

#endif
