/* The xray_instr_map section: for each sled four words, which hold its address, its function's
 * address, and bytes for its kind, the always-instrument flag and the entry's version. */
#include "symbols/map/map.h"

#include "support/bytes.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

enum { ENTRY_WORDS = 4, RELATIVE_VERSION = 2 };

typedef struct {
  Elf *elf;
  const uint8_t *bytes;
  size_t size, word;
  uint64_t address;
  bool big_endian;
  uint64_t *addends; /* for each word of the section, once needed */
} sled_section;

static uint64_t value_of_symbol(Elf *elf, const GElf_Shdr *relocations, size_t index) {
  GElf_Sym symbol;
  Elf_Data *symbols = elf_getdata(elf_getscn(elf, relocations->sh_link), NULL);
  return index != STN_UNDEF && gelf_getsym(symbols, (int)index, &symbol) ? symbol.st_value : 0;
}

/* In a position-independent file, old entries leave their addresses to the dynamic loader. */
static xg_error *read_addends(sled_section *section) {
  section->addends = g_try_new0(uint64_t, section->size / section->word);
  if (!section->addends)
    return xg_fail_memory();
  GElf_Shdr header;
  for (Elf_Scn *table = NULL;
       (table = xg_elf_next_section(section->elf, table, SHT_RELA, &header));) {
    Elf_Data *entries = elf_getdata(table, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(entries, i, &relocation); i++) {
      uint64_t offset = relocation.r_offset - section->address;
      if (offset < section->size)
        section->addends[offset / section->word] =
            (uint64_t)relocation.r_addend +
            value_of_symbol(section->elf, &header, GELF_R_SYM(relocation.r_info));
    }
  }
  return NULL;
}

static uint64_t address_at(const sled_section *section, size_t offset, uint8_t version) {
  const uint8_t *at = section->bytes + offset;
  bool wide = section->word == sizeof(uint64_t);
  uint64_t value = wide ? xg_load64(at, section->big_endian) : xg_load32(at, section->big_endian);
  if (version >= RELATIVE_VERSION)
    value += section->address + offset;
  else if (!value)
    value = section->addends[offset / section->word];
  return wide ? value : (uint32_t)value;
}

static xg_error *read_sled(xg_map *map, sled_section *section, size_t offset) {
  const uint8_t *tail = section->bytes + offset + 2 * section->word;
  xg_sled sled = {.kind = tail[0], .always_instrument = tail[1], .version = tail[2]};
  if (sled.kind >= XG_SLED_KINDS || sled.version > RELATIVE_VERSION)
    return xg_fail("byte %zu of xray_instr_map: a sled of kind %u and version %u, so the file is "
                   "damaged or from a compiler newer than this xgraph",
                   offset, sled.kind, sled.version);
  xg_error *error =
      sled.version < RELATIVE_VERSION && !section->addends ? read_addends(section) : NULL;
  if (error)
    return error;
  sled.address = address_at(section, offset, sled.version);
  sled.function = address_at(section, offset + section->word, sled.version);
  xg_map_function *function;
  return xg_map_add_sled(map, sled, &function);
}

/* Leaves the size 0 if there is no such section. */
static xg_error *find_sleds(Elf *elf, sled_section *section) {
  GElf_Ehdr file;
  size_t section_count;
  if (!gelf_getehdr(elf, &file) || elf_getshdrnum(elf, &section_count) != 0 || !section_count)
    return xg_fail("its section headers are missing, so it is cut short or was stripped of them; "
                   "copy or build it again");
  if (file.e_type == ET_REL)
    return xg_fail(XG_NOT_LINKED);
  GElf_Shdr header;
  Elf_Scn *found = xg_elf_section_named(elf, XG_MAP_SECTION, &header);
  /* BOLT moves the functions, and leaves the map as it was. */
  if (!found || xg_elf_section_named(elf, XG_BOLT_SECTION, &(GElf_Shdr){0}))
    return NULL;
  if (header.sh_type == SHT_NOBITS)
    return xg_fail("this is a debug file without the instrumentation map; name the program, and "
                   "keep this file beside it");
  const Elf_Data *data = elf_rawdata(found, NULL);
  size_t word = file.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
  if (!data || data->d_size % (ENTRY_WORDS * word))
    return xg_fail("its xray_instr_map section is cut short or damaged; copy or build it again");
  *section = (sled_section){.elf = elf,
                            .bytes = data->d_buf,
                            .size = data->d_size,
                            .word = word,
                            .address = header.sh_addr,
                            .big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB};
  return NULL;
}

xg_error *xg_map_read_elf(xg_map *map, const xg_input *input) {
  sled_section section = {0};
  xg_error *error = xg_binary_open(input->fd, input->name, &map->binary);
  if (!error)
    error = find_sleds(xg_binary_elf(map->binary), &section);
  for (size_t offset = 0; !error && offset < section.size; offset += ENTRY_WORDS * section.word)
    error = read_sled(map, &section, offset);
  g_free(section.addends);
  return error;
}
