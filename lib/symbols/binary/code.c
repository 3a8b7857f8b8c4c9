#include "symbols/binary/code.h"

#include "support/bytes.h"
#include "support/containers/array.h"
#include "support/containers/index.h"
#include "symbols/binary/elf_file.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint64_t address, size;
  const uint8_t *bytes;
} segment;

struct xg_code {
  Elf *elf, *symbols;
  GArray *segments;
  GArray *functions, *imports; /* once needed */
  xg_index import_numbers;
};

xg_code *xg_code_open(Elf *elf, Elf *symbols) {
  xg_code *code = g_new(xg_code, 1);
  *code = (xg_code){elf, symbols, g_array_new(FALSE, FALSE, sizeof(segment)), NULL, NULL, {0}};
  GElf_Ehdr file;
  GElf_Phdr part;
  size_t size;
  const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
  if (!bytes || !gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
      file.e_ident[EI_CLASS] != ELFCLASS64)
    return code;
  for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
    segment found = {part.p_vaddr, part.p_filesz, bytes + MIN(part.p_offset, size)};
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) && part.p_offset <= size &&
        part.p_filesz <= size - part.p_offset)
      g_array_append_val(code->segments, found);
  }
  return code;
}

void xg_code_close(xg_code *code) {
  if (!code)
    return;
  g_array_unref(code->segments);
  g_clear_pointer(&code->functions, g_array_unref);
  g_clear_pointer(&code->imports, g_array_unref);
  xg_index_clear(&code->import_numbers);
  g_free(code);
}

bool xg_code_is_known(const xg_code *code) {
  return code->segments->len > 0;
}

const uint8_t *xg_code_at(const xg_code *code, uint64_t address, size_t size) {
  for (guint i = 0; i < code->segments->len; i++) {
    const segment *each = &g_array_index(code->segments, segment, i);
    if (address - each->address <= each->size && size <= each->size - (address - each->address))
      return each->bytes + (address - each->address);
  }
  return NULL;
}

static Elf_Data *symbol_table(const xg_code *code, GElf_Shdr *header) {
  return code->symbols
             ? elf_getdata(xg_elf_next_section(code->symbols, NULL, SHT_SYMTAB, header), NULL)
             : NULL;
}

static int compare_extents(const void *a, const void *b) {
  return XG_COMPARE(((const xg_extent *)a)->start, ((const xg_extent *)b)->start);
}

const xg_extent *xg_code_functions(xg_code *code, size_t *count) {
  if (!code->functions) {
    code->functions = g_array_new(FALSE, FALSE, sizeof(xg_extent));
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *entries = symbol_table(code, &header);
    for (int i = 1; entries && gelf_getsym(entries, i, &symbol); i++) {
      xg_extent found = {symbol.st_value, symbol.st_size,
                         elf_strptr(code->symbols, header.sh_link, symbol.st_name), i};
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && found.size && found.name)
        g_array_append_val(code->functions, found);
    }
    g_array_sort(code->functions, compare_extents);
  }
  *count = code->functions->len;
  return (const xg_extent *)code->functions->data;
}

const xg_extent *xg_code_function(xg_code *code, uint64_t address) {
  size_t low = 0, high;
  const xg_extent *all = xg_code_functions(code, &high);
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

static uint64_t relative_target(const uint8_t *offset, uint64_t next) {
  return next + (uint64_t)(int64_t)(int32_t)xg_load32(offset, false);
}

/* Rows of xg_import by slot, with the name and the definition. */
static void list_slots(const xg_code *code, xg_keyed *slots) {
  GElf_Shdr header, names;
  for (Elf_Scn *table = NULL; (table = xg_elf_next_section(code->elf, table, SHT_RELA, &header));) {
    Elf_Scn *symbols = elf_getscn(code->elf, header.sh_link);
    Elf_Data *entries = gelf_getshdr(symbols, &names) ? elf_getdata(table, NULL) : NULL;
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
      uint64_t type = GELF_R_TYPE(entry.r_info);
      if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
          !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
        continue;
      xg_import *row = xg_keyed_row(slots, entry.r_offset, sizeof *row);
      if (row)
        *row = (xg_import){.slot = entry.r_offset,
                           .definition = symbol.st_shndx ? symbol.st_value : 0,
                           .name = elf_strptr(code->elf, names.sh_link, symbol.st_name)};
    }
  }
}

static void list_imports(xg_code *code, const char *section, const xg_keyed *slots) {
  enum { ALIGNMENT = 8, JUMP_BYTES = 6 };
  GElf_Shdr header;
  const uint8_t *bytes = xg_elf_section_named(code->elf, section, &header)
                             ? xg_code_at(code, header.sh_addr, header.sh_size)
                             : NULL;
  for (uint64_t start = 0; bytes && start + ALIGNMENT <= header.sh_size; start += ALIGNMENT) {
    uint64_t at = start + (memcmp(bytes + start, "\xF3\x0F\x1E\xFA", 4) ? 0 : 4); /* endbr64 */
    at += bytes[at] == 0xF2;                                                      /* bnd */
    if (at + JUMP_BYTES > header.sh_size || memcmp(bytes + at, "\xFF\x25", 2) != 0)
      continue;
    uint32_t row = xg_index_find(&slots->numbers,
                                 relative_target(bytes + at + 2, header.sh_addr + at + JUMP_BYTES));
    xg_import found =
        row && slots->rows ? ((const xg_import *)slots->rows)[row - 1] : (xg_import){0};
    found.address = header.sh_addr + start;
    found.jump = header.sh_addr + at;
    if (found.name && xg_index_find_or_add(&code->import_numbers, found.address,
                                           code->imports->len + 1) > code->imports->len)
      g_array_append_val(code->imports, found);
  }
}

const xg_import *xg_code_imports(xg_code *code, size_t *count) {
  if (!code->imports) {
    code->imports = g_array_new(FALSE, FALSE, sizeof(xg_import));
    xg_keyed slots = {0};
    list_slots(code, &slots);
    list_imports(code, ".plt", &slots);
    list_imports(code, ".plt.sec", &slots);
    list_imports(code, ".plt.got", &slots);
    xg_keyed_clear(&slots);
  }
  *count = code->imports->len;
  return (const xg_import *)code->imports->data;
}

const xg_import *xg_code_import(xg_code *code, uint64_t address) {
  const xg_import *all = xg_code_imports(code, &(size_t){0});
  uint32_t number = xg_index_find(&code->import_numbers, address);
  return number ? &all[number - 1] : NULL;
}

void xg_code_branches(const xg_code *code, uint64_t from, uint64_t to, xg_branch_visitor *visit,
                      void *context) {
  for (guint i = 0; i < code->segments->len; i++) {
    const segment each = g_array_index(code->segments, segment, i);
    const uint64_t end = MIN(to, each.address + each.size);
    for (uint64_t site = MAX(from, each.address); site < end && end - site >= XG_BRANCH_BYTES;
         site++) {
      const uint8_t *at = each.bytes + (site - each.address);
      if ((*at | 1) == XG_JUMP_OPCODE)
        visit(context, site, relative_target(at + 1, site + XG_BRANCH_BYTES),
              *at == XG_CALL_OPCODE);
    }
  }
}

static bool is_prefix(uint8_t byte) {
  return (byte & 0xF0) == 0x40 || byte == 0x3E || byte == 0x2E || byte == 0x67 || byte == 0xF2 ||
         byte == 0xF3;
}

xg_leaving xg_code_leaving(const xg_code *code, uint64_t address, uint64_t *target) {
  const uint8_t *at;
  for (int i = 0; (at = xg_code_at(code, address, 2)) && is_prefix(*at) && i < 4; i++)
    address++;
  if (!at || *at == 0xC3 || *at == 0xC2)
    return XG_RETURNS;
  if (*at == 0xFF && (at[1] >> 3 & 7) == 4)
    return XG_JUMPS_INDIRECTLY;
  if (*at == 0xEB || (*at & 0xF0) == 0x70) {
    *target = address + 2 + (uint64_t)(int64_t)(int8_t)at[1];
    return *at == 0xEB ? XG_JUMPS : XG_JUMPS_IF;
  }
  const bool conditional = *at == 0x0F && (at[1] & 0xF0) == 0x80;
  const size_t size = XG_BRANCH_BYTES + conditional;
  if ((*at != XG_JUMP_OPCODE && !conditional) || !xg_code_at(code, address, size))
    return XG_GOES_ELSEWHERE;
  *target = relative_target(at + 1 + conditional, address + size);
  return conditional ? XG_JUMPS_IF : XG_JUMPS;
}
