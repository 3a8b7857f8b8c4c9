/* Opening ELF files and finding things in them. Release an Elf with elf_end. */
#ifndef XG_SYMBOLS_BINARY_ELF_FILE_H
#define XG_SYMBOLS_BINARY_ELF_FILE_H

#include <gelf.h>

/* Both return NULL for what is no ELF file, and keep no descriptor. */
Elf *xg_elf_from_fd(int fd);
Elf *xg_elf_open(const char *path);

/* The first section of that name, or NULL. */
Elf_Scn *xg_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* The next section of that type after `previous`, which is NULL at first. */
Elf_Scn *xg_elf_next_section(Elf *elf, Elf_Scn *previous, GElf_Word type, GElf_Shdr *header);

#endif
