/* LLVM's demangler, for C++ and Rust. Free the results with free. */
#ifndef XG_LLVM_DEMANGLE_H
#define XG_LLVM_DEMANGLE_H

#ifdef __cplusplus
extern "C" {
#endif

/* NULL if the symbol is not mangled, or is too large to demangle. */
char *xg_llvm_demangle(const char *symbol);

/* Of a C++ function: the qualified name and the parameters, without the return type. Else NULL. */
char *xg_llvm_signature(const char *symbol);

#ifdef __cplusplus
}
#endif

#endif
