#include "symbols/binary/elf_file.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

Elf *xg_elf_from_fd(int fd) {
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  if (elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
    return elf;
  elf_end(elf);
  return NULL;
}

Elf *xg_elf_open(const char *path) {
  int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0)
    return NULL;
  Elf *elf = xg_elf_from_fd(fd);
  close(fd);
  return elf;
}

Elf_Scn *xg_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header) {
  size_t names;
  if (elf_getshdrstrndx(elf, &names) != 0)
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, header) && !g_strcmp0(elf_strptr(elf, names, header->sh_name), name))
      return section;
  return NULL;
}

Elf_Scn *xg_elf_next_section(Elf *elf, Elf_Scn *previous, GElf_Word type, GElf_Shdr *header) {
  for (Elf_Scn *section = previous; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, header) && header->sh_type == type)
      return section;
  return NULL;
}

void xg_elf_visit_dynamic_symbols(Elf *elf, xg_symbol_visitor *visit, void *context) {
  GElf_Shdr header = {0};
  GElf_Sym symbol;
  Elf_Data *data = elf_getdata(xg_elf_next_section(elf, NULL, SHT_DYNSYM, &header), NULL);
  for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
    const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
    if (name)
      visit(context, name, &symbol);
  }
}

typedef struct {
  const char *name;
  xg_dynamic_symbol found;
} search;

static void match_symbol(void *context, const char *name, const GElf_Sym *symbol) {
  search *job = context;
  if (strcmp(name, job->name) != 0)
    return;
  job->found.is_listed = true;
  if (symbol->st_shndx)
    job->found.address = symbol->st_value;
}

xg_dynamic_symbol xg_elf_dynamic_symbol(Elf *elf, const char *name) {
  search job = {.name = name};
  xg_elf_visit_dynamic_symbols(elf, match_symbol, &job);
  return job.found;
}
