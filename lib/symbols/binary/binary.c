#include "symbols/binary/binary.h"

#include "support/containers/index.h"
#include "symbols/binary/debug_files.h"
#include "symbols/binary/debug_info.h"
#include "symbols/binary/elf_file.h"
#include "symbols/binary/source_sums.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct {
  Elf *elf;
  Elf_Data *entries;
  size_t names;    /* the section that holds them */
  xg_index starts; /* a function's address to its entry */
} symbol_table;

typedef enum { NO_SYMBOLS, EXPECTED_SYMBOLS, ALL_SYMBOLS } coverage;

struct xg_binary {
  char *path;
  Elf *elf, *debug_file, *packed_symbols;
  symbol_table symbols, dynamic_symbols;
  coverage indexed;
  xg_index expected;
  xg_debug_info *debug_info;
  xg_code *code;
  struct timespec built;
  GHashTable *source_sums;
  bool sought_debug_file, sought_packed_symbols, sought_debug_info;
};

xg_error *xg_binary_open(int fd, const char *path, xg_binary **out) {
  Elf *elf = xg_elf_from_fd(fd);
  if (!elf)
    return xg_fail("this ELF file is cut short or damaged; copy or build it again");
  *out = g_new(xg_binary, 1);
  struct stat file = {0};
  fstat(fd, &file);
  **out = (xg_binary){.path = g_strdup(path), .elf = elf, .built = file.st_mtim};
  return NULL;
}

void xg_binary_close(xg_binary *binary) {
  if (!binary)
    return;
  xg_debug_info_close(binary->debug_info);
  xg_code_close(binary->code);
  g_clear_pointer(&binary->source_sums, g_hash_table_unref);
  xg_index_clear(&binary->symbols.starts);
  xg_index_clear(&binary->dynamic_symbols.starts);
  xg_index_clear(&binary->expected);
  elf_end(binary->packed_symbols);
  elf_end(binary->debug_file);
  elf_end(binary->elf);
  g_free(binary->path);
  g_free(binary);
}

Elf *xg_binary_elf(const xg_binary *binary) {
  return binary->elf;
}

static Elf *debug_file_of(xg_binary *binary) {
  if (!binary->sought_debug_file)
    binary->debug_file = xg_elf_open_debug_file(binary->elf, binary->path);
  binary->sought_debug_file = true;
  return binary->debug_file;
}

static bool has_symbols(Elf *elf) {
  return elf && xg_elf_next_section(elf, NULL, SHT_SYMTAB, &(GElf_Shdr){0});
}

/* The file with the best symbol table, or NULL. */
static Elf *symbol_file_of(xg_binary *binary) {
  if (has_symbols(binary->elf))
    return binary->elf;
  if (has_symbols(debug_file_of(binary)))
    return binary->debug_file;
  if (!binary->sought_packed_symbols)
    binary->packed_symbols = xg_elf_open_packed_symbols(binary->elf);
  binary->sought_packed_symbols = true;
  return binary->packed_symbols;
}

static xg_debug_info *debug_info_of(xg_binary *binary) {
  if (!binary->sought_debug_info) {
    binary->debug_info = xg_debug_info_open(binary->elf);
    if (!binary->debug_info && debug_file_of(binary))
      binary->debug_info = xg_debug_info_open(binary->debug_file);
  }
  binary->sought_debug_info = true;
  return binary->debug_info;
}

/* Of several symbols at one address the last wins, as in LLVM's symbolizer. */
static bool read_symbols(Elf *elf, GElf_Word type, const xg_index *only, symbol_table *table) {
  GElf_Shdr header;
  GElf_Ehdr file;
  Elf_Data *entries = elf_getdata(xg_elf_next_section(elf, NULL, type, &header), NULL);
  if (!entries || !gelf_getehdr(elf, &file))
    return false;
  *table = (symbol_table){elf, entries, header.sh_link, table->starts};
  /* These CPUs mark their short instruction set in an address's lowest bit. */
  uint64_t mode_bit = file.e_machine == EM_ARM || file.e_machine == EM_MIPS;
  size_t count = entries->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
  for (int i = (int)MIN(count, INT_MAX) - 1; i > 0; i--) {
    GElf_Sym symbol;
    if (!gelf_getsym(entries, i, &symbol) || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
        symbol.st_shndx == SHN_UNDEF || !symbol.st_size)
      continue;
    uint64_t address = symbol.st_value & ~mode_bit;
    if ((!only || xg_index_find(only, address)) &&
        !xg_index_find_or_add(&table->starts, address, (uint32_t)i))
      break;
  }
  return true;
}

void xg_binary_expect(xg_binary *binary, uint64_t address) {
  if (binary->indexed == NO_SYMBOLS)
    xg_index_find_or_add(&binary->expected, address, true);
}

static const symbol_table *symbols_for(xg_binary *binary, uint64_t address) {
  coverage needed = xg_index_find(&binary->expected, address) ? EXPECTED_SYMBOLS : ALL_SYMBOLS;
  const xg_index *only = needed == EXPECTED_SYMBOLS ? &binary->expected : NULL;
  if (binary->indexed < needed &&
      (!read_symbols(symbol_file_of(binary), SHT_SYMTAB, only, &binary->symbols) ||
       binary->packed_symbols))
    read_symbols(binary->elf, SHT_DYNSYM, only, &binary->dynamic_symbols);
  binary->indexed = MAX(binary->indexed, needed);
  return xg_index_find(&binary->symbols.starts, address) ? &binary->symbols
                                                         : &binary->dynamic_symbols;
}

const char *xg_binary_symbol(xg_binary *binary, uint64_t address) {
  const symbol_table *table = symbols_for(binary, address);
  uint32_t entry = xg_index_find(&table->starts, address);
  GElf_Sym symbol;
  const char *name = NULL;
  if (entry && gelf_getsym(table->entries, (int)entry, &symbol))
    name = elf_strptr(table->elf, table->names, symbol.st_name);
  else if (debug_info_of(binary))
    name = xg_debug_info_symbol(binary->debug_info, address);
  return name && *name ? name : NULL;
}

xg_location xg_binary_locate(xg_binary *binary, uint64_t address) {
  xg_location location =
      debug_info_of(binary) ? xg_debug_info_locate(binary->debug_info, address) : (xg_location){0};
  if (location.file && !location.md5)
    location.md5 = xg_md5_if_older(&binary->source_sums, location.file, binary->built);
  return location;
}

bool xg_binary_function(xg_binary *binary, uint64_t address, Dwarf_Die *function) {
  return debug_info_of(binary) && xg_debug_info_function(binary->debug_info, address, function);
}

Dwarf *xg_binary_dwarf(xg_binary *binary) {
  return debug_info_of(binary) ? xg_debug_info_dwarf(binary->debug_info) : NULL;
}

xg_code *xg_binary_code(xg_binary *binary) {
  if (!binary->code)
    binary->code = xg_code_open(binary->elf, symbol_file_of(binary));
  return binary->code;
}

/* The compiler's copies and parts of a function have debug information of their own. */
static uint64_t start_of_copy(xg_binary *binary, uint64_t function, uint64_t address) {
  const xg_function_symbol *symbol = xg_code_function(xg_binary_code(binary), address);
  return symbol ? symbol->start : function;
}

uint32_t xg_binary_call_line(xg_binary *binary, uint64_t function, uint64_t address) {
  return debug_info_of(binary) ? xg_debug_info_call_line(binary->debug_info, function, address) : 0;
}

void xg_binary_frames(xg_binary *binary, uint64_t function, uint64_t address,
                      xg_frame_visitor *visit, void *context) {
  if (debug_info_of(binary))
    xg_debug_info_frames(binary->debug_info, start_of_copy(binary, function, address), address,
                         visit, context);
}
