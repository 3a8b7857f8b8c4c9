#include "symbols/source_files.h"

#include "symbols/elf_file.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

/* Past the end, or after anything invalid, `at` is NULL and all reads give 0 or NULL. */
typedef struct {
  const uint8_t *at, *end;
} cursor;

typedef struct {
  cursor bytes;
  cursor strings, line_strings; /* the sections that forms point into */
  bool big_endian;
  size_t offset_size;
} table_header;

static cursor section_of(Elf *elf, const char *name) {
  GElf_Shdr header;
  const Elf_Data *data = elf_getdata(xg_elf_section_named(elf, name, &header), NULL);
  const uint8_t *start = data ? data->d_buf : NULL;
  return (cursor){start, start ? start + data->d_size : NULL};
}

static const uint8_t *take(cursor *from, uint64_t size) {
  const uint8_t *start = from->at && size <= (uint64_t)(from->end - from->at) ? from->at : NULL;
  from->at = start ? start + size : NULL;
  return start;
}

static const char *take_string(cursor *from) {
  size_t size = from->at ? strnlen((const char *)from->at, (size_t)(from->end - from->at)) : 0;
  return (const char *)take(from, size + 1);
}

static uint64_t take_fixed(table_header *header, size_t size) {
  const uint8_t *bytes = take(&header->bytes, size);
  uint64_t value = 0;
  for (size_t i = 0; bytes && i < size; i++)
    value = value << 8 | bytes[header->big_endian ? i : size - 1 - i];
  return value;
}

static uint64_t take_leb128(cursor *from) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t *byte = take(from, 1);
    value |= byte ? (uint64_t)(*byte & 0x7F) << shift : 0;
    if (!byte || *byte < 0x80)
      break;
  }
  return value;
}

static const char *take_reference(table_header *header, cursor section) {
  take(&section, take_fixed(header, header->offset_size));
  return take_string(&section);
}

/* A field of a version 5 entry. */
typedef struct {
  const char *text;
  uint64_t number;
} field;

static field take_field(table_header *header, uint64_t form) {
  switch (form) {
  case DW_FORM_string:
    return (field){.text = take_string(&header->bytes)};
  case DW_FORM_strp:
    return (field){.text = take_reference(header, header->strings)};
  case DW_FORM_line_strp:
    return (field){.text = take_reference(header, header->line_strings)};
  case DW_FORM_udata:
    return (field){.number = take_leb128(&header->bytes)};
  case DW_FORM_data1:
    return (field){.number = take_fixed(header, 1)};
  case DW_FORM_data2:
    return (field){.number = take_fixed(header, 2)};
  case DW_FORM_data16:
    return (field){.number = take_fixed(header, 16)};
  default:
    header->bytes.at = NULL;
    return (field){0};
  }
}

/* Folder 0 is the unit's own. */
static void add_path(GPtrArray *paths, const GPtrArray *folders, uint64_t folder,
                     const char *name) {
  bool joined = name && *name != '/' && folder && folder < folders->len && folders->pdata[folder];
  g_ptr_array_add(paths,
                  joined ? g_build_filename(folders->pdata[folder], name, NULL) : g_strdup(name));
}

static void read_described_list(table_header *header, const GPtrArray *folders, GPtrArray *paths) {
  uint64_t field_count = take_fixed(header, 1);
  cursor description = header->bytes;
  for (uint64_t i = 0; i < 2 * field_count; i++)
    take_leb128(&header->bytes);
  for (uint64_t left = take_leb128(&header->bytes); left && field_count && header->bytes.at;
       left--) {
    cursor next = description;
    field entry = {0};
    for (uint64_t i = 0; i < field_count; i++) {
      uint64_t content = take_leb128(&next);
      field value = take_field(header, take_leb128(&next));
      entry.text = content == DW_LNCT_path ? value.text : entry.text;
      entry.number = content == DW_LNCT_directory_index ? value.number : entry.number;
    }
    add_path(paths, folders, entry.number, header->bytes.at ? entry.text : NULL);
  }
}

/* Before version 5, each list counts from 1 and ends with an empty name. */
static void read_plain_lists(cursor *bytes, GPtrArray *folders, GPtrArray *files) {
  g_ptr_array_add(folders, NULL);
  g_ptr_array_add(files, NULL);
  for (const char *name; (name = take_string(bytes)) && *name;)
    g_ptr_array_add(folders, g_strdup(name));
  for (const char *name; (name = take_string(bytes)) && *name;) {
    add_path(files, folders, take_leb128(bytes), name);
    take_leb128(bytes); /* its time */
    take_leb128(bytes); /* its size */
  }
}

/* Returns the version. */
static uint64_t skip_to_lists(table_header *header) {
  bool wide = take_fixed(header, 4) == UINT32_MAX;
  header->offset_size = wide ? 8 : 4;
  take(&header->bytes, wide ? 8 : 0);
  uint64_t version = take_fixed(header, 2);
  take(&header->bytes, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
  uint64_t size = take_fixed(header, header->offset_size);
  cursor program = header->bytes;
  take(&program, size);
  header->bytes = program.at ? (cursor){header->bytes.at, program.at} : program;
  take(&header->bytes, version >= 4 ? 5 : 4);      /* how the program encodes its steps */
  take(&header->bytes, take_fixed(header, 1) - 1); /* the lengths of its opcodes */
  return version;
}

GPtrArray *xg_list_source_files(Dwarf_Die *unit) {
  GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
  Dwarf_Attribute attribute;
  Dwarf_Word offset;
  Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
  const char *identity = elf_getident(elf, NULL);
  if (!identity || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
    return files;
  table_header header = {.bytes = section_of(elf, ".debug_line"),
                         .strings = section_of(elf, ".debug_str"),
                         .line_strings = section_of(elf, ".debug_line_str"),
                         .big_endian = identity[EI_DATA] == ELFDATA2MSB};
  take(&header.bytes, offset);
  GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
  if (skip_to_lists(&header) >= 5) {
    read_described_list(&header, folders, folders);
    read_described_list(&header, folders, files);
  } else {
    read_plain_lists(&header.bytes, folders, files);
  }
  g_ptr_array_unref(folders);
  return files;
}
