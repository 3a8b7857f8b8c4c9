#include "symbols/dwarf_cursor.h"

#include "symbols/elf_file.h"

/* libdw has decompressed the sections in place by now. */
xg_cursor xg_cursor_open(const Dwarf_Die *unit, const char *section) {
  Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
  GElf_Shdr header;
  const Elf_Data *data = elf_getdata(xg_elf_section_named(elf, section, &header), NULL);
  const char *identity = elf_getident(elf, NULL);
  if (!data || !data->d_buf || !identity)
    return (xg_cursor){0};
  const uint8_t *start = data->d_buf;
  return (xg_cursor){start, start + data->d_size, identity[EI_DATA] == ELFDATA2MSB};
}

uint64_t xg_take_fixed(xg_cursor *from, size_t size) {
  const uint8_t *bytes = xg_take(from, size);
  uint64_t value = 0;
  for (size_t i = 0; bytes && i < size; i++)
    value = value << 8 | bytes[from->big_endian ? i : size - 1 - i];
  return value;
}

const char *xg_take_string(xg_cursor *from) {
  size_t size = from->at ? strnlen((const char *)from->at, (size_t)(from->end - from->at)) : 0;
  return (const char *)xg_take(from, size + 1);
}
