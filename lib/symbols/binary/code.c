#include "symbols/binary/code.h"

#include "support/bytes.h"
#include "support/containers/array.h"
#include "support/containers/index.h"
#include "symbols/binary/elf_file.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static const char *const linkage_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

struct xg_code {
  Elf *elf, *symbols;
  GArray *segments;
  GArray *functions; /* once needed */
  xg_keyed imports;  /* by slot, likewise */
  bool has_imports;
  GElf_Shdr linkage[G_N_ELEMENTS(linkage_sections)];
};

xg_code *xg_code_open(Elf *elf, Elf *symbols) {
  xg_code *code = g_new(xg_code, 1);
  *code = (xg_code){
      .elf = elf, .symbols = symbols, .segments = g_array_new(FALSE, FALSE, sizeof(xg_x86_code))};
  GElf_Ehdr file;
  GElf_Phdr part;
  size_t size;
  const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
  if (!bytes || !gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
      file.e_ident[EI_CLASS] != ELFCLASS64)
    return code;
  for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
    xg_x86_code found = {bytes + MIN(part.p_offset, size), part.p_filesz, part.p_vaddr};
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) && part.p_offset <= size &&
        part.p_filesz <= size - part.p_offset)
      g_array_append_val(code->segments, found);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(linkage_sections); i++)
    if (!xg_elf_section_named(elf, linkage_sections[i], &code->linkage[i]))
      code->linkage[i].sh_size = 0;
  return code;
}

void xg_code_close(xg_code *code) {
  if (!code)
    return;
  g_array_unref(code->segments);
  g_clear_pointer(&code->functions, g_array_unref);
  xg_keyed_clear(&code->imports);
  g_free(code);
}

bool xg_code_is_known(const xg_code *code) {
  return code->segments->len > 0;
}

const xg_x86_code *xg_code_segments(const xg_code *code, size_t *count) {
  *count = code->segments->len;
  return (const xg_x86_code *)code->segments->data;
}

xg_x86_code xg_code_from(const xg_code *code, uint64_t address) {
  return xg_x86_code_at((const xg_x86_code *)(void *)code->segments->data, code->segments->len,
                        address);
}

static Elf_Data *symbol_table(const xg_code *code, GElf_Shdr *header) {
  return code->symbols
             ? elf_getdata(xg_elf_next_section(code->symbols, NULL, SHT_SYMTAB, header), NULL)
             : NULL;
}

static int compare_starts(const void *a, const void *b) {
  return XG_COMPARE(((const xg_function_symbol *)a)->start, ((const xg_function_symbol *)b)->start);
}

const xg_function_symbol *xg_code_functions(xg_code *code, size_t *count) {
  if (!code->functions) {
    code->functions = g_array_new(FALSE, FALSE, sizeof(xg_function_symbol));
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *entries = symbol_table(code, &header);
    for (int i = 1, file = 0; entries && gelf_getsym(entries, i, &symbol); i++) {
      xg_function_symbol found = {symbol.st_value, symbol.st_size,
                                  elf_strptr(code->symbols, header.sh_link, symbol.st_name),
                                  GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file : 0};
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
        file = found.name && *found.name ? i : 0;
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && found.size && found.name)
        g_array_append_val(code->functions, found);
    }
    g_array_sort(code->functions, compare_starts);
  }
  *count = code->functions->len;
  return (const xg_function_symbol *)code->functions->data;
}

const xg_function_symbol *xg_code_function(xg_code *code, uint64_t address) {
  size_t low = 0, high;
  const xg_function_symbol *all = xg_code_functions(code, &high);
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (all[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low && address - all[low - 1].start < all[low - 1].size ? &all[low - 1] : NULL;
}

uint64_t xg_code_symbol(const xg_code *code, const char *name) {
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *entries = symbol_table(code, &header);
  for (int i = 1; entries && gelf_getsym(entries, i, &symbol); i++)
    if (symbol.st_shndx &&
        !g_strcmp0(elf_strptr(code->symbols, header.sh_link, symbol.st_name), name))
      return symbol.st_value;
  return 0;
}

/* Where the file is not relocated, they hold the addresses already. */
static void add_constant_slots(const xg_code *code, xg_index *functions) {
  GElf_Shdr header;
  for (Elf_Scn *each = NULL;
       (each = xg_elf_next_section(code->elf, each, SHT_PROGBITS, &header));) {
    const Elf_Data *data = (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC
                               ? elf_rawdata(each, NULL)
                               : NULL;
    for (size_t at = 0; data && at + sizeof(uint64_t) <= data->d_size; at += sizeof(uint64_t)) {
      const uint64_t address = xg_load64((const uint8_t *)data->d_buf + at, false);
      const uint32_t value = xg_index_find(functions, address);
      if (value && xg_code_from(code, address).size)
        xg_index_find_or_add(functions, header.sh_addr + at, value);
    }
  }
}

void xg_code_add_slots(const xg_code *code, xg_index *functions) {
  GElf_Ehdr file;
  if (gelf_getehdr(code->elf, &file) && file.e_type == ET_EXEC)
    add_constant_slots(code, functions);
  GElf_Shdr header;
  GElf_Rela entry;
  for (Elf_Scn *table = NULL; (table = xg_elf_next_section(code->elf, table, SHT_RELA, &header));) {
    Elf_Data *entries = elf_getdata(table, NULL);
    for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++)
      if (GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE &&
          xg_index_find(functions, (uint64_t)entry.r_addend))
        xg_index_find_or_add(functions, entry.r_offset,
                             xg_index_find(functions, (uint64_t)entry.r_addend));
  }
}

static void list_imports(xg_code *code) {
  GElf_Shdr header, names;
  for (Elf_Scn *table = NULL; (table = xg_elf_next_section(code->elf, table, SHT_RELA, &header));) {
    Elf_Scn *symbols = elf_getscn(code->elf, header.sh_link);
    Elf_Data *entries = gelf_getshdr(symbols, &names) ? elf_getdata(table, NULL) : NULL;
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
      const uint64_t type = GELF_R_TYPE(entry.r_info);
      xg_import found = {.resolver = type == R_X86_64_IRELATIVE ? (uint64_t)entry.r_addend : 0};
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
        found = (xg_import){.definition = symbol.st_shndx ? symbol.st_value : 0,
                            .name = elf_strptr(code->elf, names.sh_link, symbol.st_name),
                            .is_indirect = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC};
      xg_import *row = found.name || found.resolver
                           ? xg_keyed_row(&code->imports, entry.r_offset, sizeof *row)
                           : NULL;
      if (row)
        *row = found;
    }
  }
}

bool xg_code_is_linkage(const xg_code *code, uint64_t address) {
  for (size_t i = 0; i < G_N_ELEMENTS(linkage_sections); i++)
    if (address - code->linkage[i].sh_addr < code->linkage[i].sh_size)
      return true;
  return false;
}

/* An endbr64 may come before an entry's jump, and with mold a load of its number too. */
static uint64_t slot_of_entry(const xg_code *code, uint64_t address) {
  enum { LONGEST_ENTRY = 3 };
  xg_x86_instruction next = {0};
  for (int i = 0; i < LONGEST_ENTRY && next.kind != XG_X86_JUMP; i++, address += next.size)
    next = xg_x86_decode(xg_code_from(code, address));
  return next.kind == XG_X86_JUMP ? next.slot : 0;
}

const xg_import *xg_code_import(xg_code *code, uint64_t target, uint64_t slot) {
  if (!code->has_imports)
    list_imports(code);
  code->has_imports = true;
  if (xg_code_is_linkage(code, target))
    slot = slot_of_entry(code, target);
  const uint32_t number = xg_index_find(&code->imports.numbers, slot);
  return number ? (const xg_import *)code->imports.rows + number - 1 : NULL;
}

void xg_code_search_branches(const xg_code *code, xg_branch_visitor *visit, void *context) {
  for (guint i = 0; i < code->segments->len; i++)
    xg_x86_search_branches(g_array_index(code->segments, xg_x86_code, i), visit, context);
}
