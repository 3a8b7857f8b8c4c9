/* Opening ELF files and finding things in them. Release an Elf with elf_end. */
#ifndef XG_SYMBOLS_BINARY_ELF_FILE_H
#define XG_SYMBOLS_BINARY_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>

/* Both return NULL for what is no ELF file, and keep no descriptor. */
Elf *xg_elf_from_fd(int fd);
Elf *xg_elf_open(const char *path);

/* The first section of that name, or NULL. */
Elf_Scn *xg_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* The next section of that type after `previous`, which is NULL at first. */
Elf_Scn *xg_elf_next_section(Elf *elf, Elf_Scn *previous, GElf_Word type, GElf_Shdr *header);

typedef void xg_symbol_visitor(void *context, const char *name, const GElf_Sym *symbol);
void xg_elf_visit_dynamic_symbols(Elf *elf, xg_symbol_visitor *visit, void *context);

typedef struct {
  bool is_listed;   /* as an export or an import */
  uint64_t address; /* of an export, or else 0 */
} xg_dynamic_symbol;
xg_dynamic_symbol xg_elf_dynamic_symbol(Elf *elf, const char *name);

#endif
