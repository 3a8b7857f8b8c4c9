/* Questions to a binary's machine code. Only x86-64's is understood; any other has none. */
#ifndef XG_SYMBOLS_BINARY_CODE_H
#define XG_SYMBOLS_BINARY_CODE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct xg_code xg_code;

enum { XG_CALL_OPCODE = 0xE8, XG_JUMP_OPCODE = 0xE9, XG_BRANCH_BYTES = 5 };

typedef struct {
  uint64_t start, size;
  const char *name;
  int order; /* in the symbol table, where those of one source file lie together */
} xg_extent;

/* An entry of the procedure linkage table. */
typedef struct {
  uint64_t address;
  uint64_t jump, slot; /* its `jmp *slot(%rip)` */
  uint64_t definition; /* if the object has the symbol itself, else 0 */
  const char *name;
} xg_import;

/* `symbols` has the symbol table, and may be NULL. Both must outlive the result. */
xg_code *xg_code_open(Elf *elf, Elf *symbols);
void xg_code_close(xg_code *code); /* accepts NULL */
bool xg_code_is_known(const xg_code *code);

/* NULL unless that many bytes of code are there. */
const uint8_t *xg_code_at(const xg_code *code, uint64_t address, size_t size);
/* The function that holds an address, or NULL. */
const xg_extent *xg_code_function(xg_code *code, uint64_t address);
/* In order of address. */
const xg_extent *xg_code_functions(xg_code *code, size_t *count);
/* The address of a function or variable, or 0. */
uint64_t xg_code_symbol(const xg_code *code, const char *name);
const xg_import *xg_code_imports(xg_code *code, size_t *count);
const xg_import *xg_code_import(xg_code *code, uint64_t address);

/* Shows whatever looks like a direct call or jump between two addresses. Instructions are not told
 * apart, so only a target that is known to be a function is to be trusted. */
typedef void xg_branch_visitor(void *context, uint64_t site, uint64_t target, bool is_call);
void xg_code_branches(const xg_code *code, uint64_t from, uint64_t to, xg_branch_visitor *visit,
                      void *context);

typedef enum {
  XG_RETURNS,
  XG_JUMPS,
  XG_JUMPS_IF,
  XG_JUMPS_INDIRECTLY,
  XG_GOES_ELSEWHERE
} xg_leaving;
/* How the instruction at `address` leaves its function. Direct jumps set *target. */
xg_leaving xg_code_leaving(const xg_code *code, uint64_t address, uint64_t *target);

#endif
