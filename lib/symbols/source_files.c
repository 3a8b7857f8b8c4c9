#include "symbols/source_files.h"

#include "symbols/dwarf_cursor.h"

#include <dwarf.h>

typedef struct {
  xg_cursor bytes;
  xg_cursor strings, line_strings; /* the sections that forms point into */
  size_t offset_size;
} table_header;

static const char *take_reference(table_header *header, xg_cursor section) {
  xg_take(&section, xg_take_fixed(&header->bytes, header->offset_size));
  return xg_take_string(&section);
}

/* A field of a version 5 entry. */
typedef struct {
  const char *text;
  uint64_t number;
} field;

static field take_field(table_header *header, uint64_t form) {
  switch (form) {
  case DW_FORM_string:
    return (field){.text = xg_take_string(&header->bytes)};
  case DW_FORM_strp:
    return (field){.text = take_reference(header, header->strings)};
  case DW_FORM_line_strp:
    return (field){.text = take_reference(header, header->line_strings)};
  case DW_FORM_udata:
    return (field){.number = xg_take_leb128(&header->bytes)};
  case DW_FORM_data1:
    return (field){.number = xg_take_fixed(&header->bytes, 1)};
  case DW_FORM_data2:
    return (field){.number = xg_take_fixed(&header->bytes, 2)};
  case DW_FORM_data16:
    return (field){.number = xg_take_fixed(&header->bytes, 16)};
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
  uint64_t field_count = xg_take_fixed(&header->bytes, 1);
  xg_cursor description = header->bytes;
  for (uint64_t i = 0; i < 2 * field_count; i++)
    xg_take_leb128(&header->bytes);
  for (uint64_t left = xg_take_leb128(&header->bytes); left && field_count && header->bytes.at;
       left--) {
    xg_cursor next = description;
    field entry = {0};
    for (uint64_t i = 0; i < field_count; i++) {
      uint64_t content = xg_take_leb128(&next);
      field value = take_field(header, xg_take_leb128(&next));
      entry.text = content == DW_LNCT_path ? value.text : entry.text;
      entry.number = content == DW_LNCT_directory_index ? value.number : entry.number;
    }
    add_path(paths, folders, entry.number, header->bytes.at ? entry.text : NULL);
  }
}

/* Before version 5, each list counts from 1 and ends with an empty name. */
static void read_plain_lists(xg_cursor *bytes, GPtrArray *folders, GPtrArray *files) {
  g_ptr_array_add(folders, NULL);
  g_ptr_array_add(files, NULL);
  for (const char *name; (name = xg_take_string(bytes)) && *name;)
    g_ptr_array_add(folders, g_strdup(name));
  for (const char *name; (name = xg_take_string(bytes)) && *name;) {
    add_path(files, folders, xg_take_leb128(bytes), name);
    xg_take_leb128(bytes); /* its time */
    xg_take_leb128(bytes); /* its size */
  }
}

/* Returns the version. */
static uint64_t skip_to_lists(table_header *header) {
  bool wide = xg_take_fixed(&header->bytes, 4) == UINT32_MAX;
  header->offset_size = wide ? 8 : 4;
  xg_take(&header->bytes, wide ? 8 : 0);
  uint64_t version = xg_take_fixed(&header->bytes, 2);
  xg_take(&header->bytes, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
  uint64_t size = xg_take_fixed(&header->bytes, header->offset_size);
  xg_cursor program = header->bytes;
  xg_take(&program, size);
  header->bytes.at = program.at ? header->bytes.at : NULL;
  header->bytes.end = program.at;
  xg_take(&header->bytes, version >= 4 ? 5 : 4); /* how the program encodes its steps */
  xg_take(&header->bytes, xg_take_fixed(&header->bytes, 1) - 1); /* the lengths of its opcodes */
  return version;
}

GPtrArray *xg_list_source_files(Dwarf_Die *unit) {
  GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
  Dwarf_Attribute attribute;
  Dwarf_Word offset;
  if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
    return files;
  table_header header = {.bytes = xg_cursor_open(unit, ".debug_line"),
                         .strings = xg_cursor_open(unit, ".debug_str"),
                         .line_strings = xg_cursor_open(unit, ".debug_line_str")};
  xg_take(&header.bytes, offset);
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
