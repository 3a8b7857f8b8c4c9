/* Questions to a binary's machine code. Only x86-64's is understood; any other has none. */
#ifndef XG_SYMBOLS_BINARY_CODE_H
#define XG_SYMBOLS_BINARY_CODE_H

#include "support/containers/index.h"
#include "x86/decode.h"

#include <gelf.h>

typedef struct xg_code xg_code;

typedef struct {
  uint64_t start, size;
  const char *name;
  int file; /* tells apart the source files of local symbols; 0 for any other */
} xg_function_symbol;

/* A slot of the global offset table, which the loader fills in. */
typedef struct {
  uint64_t definition; /* if the object has the symbol itself, else 0 */
  uint64_t resolver;   /* if it is for an indirect function of the object's own, else 0 */
  const char *name;    /* NULL with a resolver */
  bool is_indirect;    /* its definition is a resolver */
} xg_import;

/* `symbols` has the symbol table, and may be NULL. Both must outlive the result. */
xg_code *xg_code_open(Elf *elf, Elf *symbols);
void xg_code_close(xg_code *code); /* accepts NULL */
bool xg_code_is_known(const xg_code *code);

/* The executable segments. */
const xg_x86_code *xg_code_segments(const xg_code *code, size_t *count);
/* From an address to the end of its segment. Empty if there is no code. */
xg_x86_code xg_code_from(const xg_code *code, uint64_t address);
/* The function that holds an address, or NULL. */
const xg_function_symbol *xg_code_function(xg_code *code, uint64_t address);
/* In order of address. */
const xg_function_symbol *xg_code_functions(xg_code *code, size_t *count);
/* The address of a function or variable, or 0. */
uint64_t xg_code_symbol(const xg_code *code, const char *name);
/* Whether an address lies in the procedure linkage table. */
bool xg_code_is_linkage(const xg_code *code, uint64_t address);
/* What a branch leads to by way of that table, or of a slot; or NULL. */
const xg_import *xg_code_import(xg_code *code, uint64_t target, uint64_t slot);

/* Adds to an index of functions the slots that hold their addresses, each with
 * its function's value. */
void xg_code_add_slots(const xg_code *code, xg_index *functions);

/* xg_x86_search_branches, in all segments. */
void xg_code_search_branches(const xg_code *code, xg_branch_visitor *visit, void *context);

#endif
