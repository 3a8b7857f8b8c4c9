#include "symbols/binary/debug_info.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/limits.h"
#include "symbols/binary/zstd_sections.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Ranges overlap: each unit that uses an inline function may claim the one copy that was kept. */
typedef struct {
  Dwarf_Addr start, end;
  Dwarf_Addr reach; /* the highest end of this range and all before it */
  Dwarf_CU *unit;
  size_t order;
} unit_range;

typedef struct {
  Dwarf_Addr start, end;
  uint32_t line;
  Dwarf_Die entry;
} inlined_call;

struct xg_debug_info {
  GPtrArray *unpacked;
  Dwarf *dwarf;
  XG_LIST(unit_range) ranges; /* libdw's own lookup needs .debug_aranges, which clang omits */
  GHashTable *walked_units;
  xg_keyed functions; /* of those units: the Dwarf_Die at each address that one starts at */
  Dwarf_CU *walking;
  XG_LIST(inlined_call) inlined; /* of the function last asked about; outer ones come first */
  uint64_t inlined_into;
};

static int compare_ranges(const void *left, const void *right) {
  const unit_range *a = left, *b = right;
  return XG_COMPARE(a->start, b->start);
}

static void list_ranges(xg_debug_info *info) {
  Dwarf_Die root;
  Dwarf_Addr base, start, end, reach = 0;
  size_t count = 0;
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &root, NULL);)
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;)
      if (start && start < end && XG_ROOM_FOR(info->ranges, 1)) { /* discarded code lies at 0 */
        info->ranges.items[count] = (unit_range){start, end, 0, unit, count};
        info->ranges.count = ++count;
      }
  if (count)
    qsort(info->ranges.items, count, sizeof(unit_range), compare_ranges);
  for (size_t i = 0; i < count; i++)
    info->ranges.items[i].reach = reach = MAX(reach, info->ranges.items[i].end);
}

xg_debug_info *xg_debug_info_open(Elf *elf) {
  xg_debug_info *info = g_new0(xg_debug_info, 1);
  info->unpacked = xg_unpack_zstd_sections(elf);
  info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  info->walked_units = g_hash_table_new(NULL, NULL);
  if (info->dwarf)
    list_ranges(info);
  if (!info->ranges.count)
    g_clear_pointer(&info, xg_debug_info_close);
  return info;
}

void xg_debug_info_close(xg_debug_info *info) {
  if (!info)
    return;
  xg_keyed_clear(&info->functions);
  g_hash_table_unref(info->walked_units);
  g_free(info->ranges.items);
  g_free(info->inlined.items);
  dwarf_end(info->dwarf);
  g_ptr_array_unref(info->unpacked);
  g_free(info);
}

/* Of several, the one that was linked first, since its copy is the one that was kept. */
static Dwarf_CU *find_unit(const xg_debug_info *info, uint64_t address) {
  const unit_range *ranges = info->ranges.items;
  size_t low = 0, high = info->ranges.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (ranges[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  const unit_range *first = NULL;
  for (; low && address < ranges[low - 1].reach; low--)
    if (address < ranges[low - 1].end && (!first || ranges[low - 1].order < first->order))
      first = &ranges[low - 1];
  return first ? first->unit : NULL;
}

static bool root_of(Dwarf_CU *unit, Dwarf_Die *root) {
  return dwarf_cu_info(unit, NULL, NULL, root, NULL, NULL, NULL, NULL) == 0;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static int remember_function(Dwarf_Die *function, void *context) {
  xg_debug_info *info = context;
  Dwarf_Addr base, start, end;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
    Dwarf_Die *row = find_unit(info, start) == info->walking
                         ? xg_keyed_row(&info->functions, start, sizeof *row)
                         : NULL;
    if (row)
      *row = *function;
  }
  return DWARF_CB_OK;
}

/* NULL if the unit describes no function that starts there. The next call may move it. */
static Dwarf_Die *find_function(xg_debug_info *info, Dwarf_CU *unit, uint64_t address) {
  Dwarf_Die root, split = {0}; /* with -gsplit-dwarf, the functions are in a .dwo file */
  uint8_t type;
  info->walking = unit;
  if (g_hash_table_add(info->walked_units, unit) &&
      !dwarf_cu_info(unit, NULL, &type, &root, &split, NULL, NULL, NULL))
    dwarf_getfuncs(type == DW_UT_skeleton && split.cu ? &split : &root, remember_function, info, 0);
  uint32_t number = xg_index_find(&info->functions.numbers, address);
  return number ? (Dwarf_Die *)info->functions.rows + number - 1 : NULL;
}

static const char *symbol_of(Dwarf_Die *function) {
  const char *symbol = text_attribute(function, DW_AT_linkage_name);
  return symbol ? symbol : text_attribute(function, DW_AT_name);
}

const char *xg_debug_info_symbol(xg_debug_info *info, uint64_t address) {
  Dwarf_CU *unit = find_unit(info, address);
  return symbol_of(unit ? find_function(info, unit, address) : NULL);
}

/* Not dwarf_decl_file, which refuses DWARF 5's file 0. */
static const char *file_named_by(Dwarf_Attribute *attribute, Dwarf_Die *root) {
  Dwarf_Word number;
  Dwarf_Files *files;
  if (dwarf_formudata(attribute, &number) != 0 || dwarf_getsrcfiles(root, &files, NULL) != 0)
    return NULL;
  return dwarf_filesrc(files, number, NULL, NULL);
}

/* May move `root` to the unit that declares the function. */
static const char *declaration_of(Dwarf_Die *function, Dwarf_Die *root, int *line) {
  Dwarf_Attribute file;
  if (dwarf_decl_line(function, line) != 0 ||
      !dwarf_attr_integrate(function, DW_AT_decl_file, &file))
    return NULL;
  if (file.cu != function->cu) /* as after link-time optimisation */
    root_of(file.cu, root);
  return file_named_by(&file, root);
}

/* For -gline-tables-only. The entry sled often belongs to no line, so look a little further. */
static const char *first_statement_at(Dwarf_Die *root, uint64_t address, int *line) {
  enum { LONGEST_PROLOGUE = 256 };
  for (uint64_t offset = 0; offset < LONGEST_PROLOGUE; offset++) {
    Dwarf_Line *row = dwarf_getsrc_die(root, address + offset);
    if (dwarf_lineno(row, line) != 0)
      return NULL;
    if (*line)
      return dwarf_linesrc(row, NULL, NULL);
  }
  return NULL;
}

static char *path_in_unit(const char *file, Dwarf_Die *root) {
  const char *folder = text_attribute(root, DW_AT_comp_dir);
  if (g_path_is_absolute(file))
    return g_canonicalize_filename(file, "/");
  if (folder && g_path_is_absolute(folder))
    return g_canonicalize_filename(file, folder);
  /* -ffile-prefix-map made the folder relative, and libdw puts it before only some of the files. */
  size_t size = folder ? strlen(folder) : 0;
  return g_strdup(size && strncmp(file, folder, size) == 0 && file[size] == '/' ? file + size + 1
                                                                                : file);
}

char *xg_debug_info_locate(xg_debug_info *info, uint64_t address, uint32_t *line) {
  Dwarf_CU *unit = find_unit(info, address);
  Dwarf_Die root;
  int number = 0;
  if (!unit || !root_of(unit, &root))
    return NULL;
  Dwarf_Die *function = find_function(info, unit, address), declaring = root;
  const char *file = function ? declaration_of(function, &declaring, &number) : NULL;
  if (!file) {
    file = first_statement_at(&root, address, &number);
    declaring = root;
  }
  if (!file)
    return NULL;
  *line = (uint32_t)MAX(number, 0);
  return path_in_unit(file, &declaring);
}

static void list_inlined(xg_debug_info *info, Dwarf_Die *scope, unsigned depth) {
  Dwarf_Die child;
  if (depth == XG_MAX_NESTING || dwarf_child(scope, &child) != 0)
    return;
  do {
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    Dwarf_Addr base, start, end;
    if (dwarf_tag(&child) == DW_TAG_lexical_block)
      list_inlined(info, &child, depth + 1);
    if (dwarf_tag(&child) != DW_TAG_inlined_subroutine ||
        dwarf_formudata(dwarf_attr(&child, DW_AT_call_line, &attribute), &line) != 0)
      continue;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;)
      if (XG_ROOM_FOR(info->inlined, 1))
        info->inlined.items[info->inlined.count++] =
            (inlined_call){start, end, (uint32_t)line, child};
    list_inlined(info, &child, depth + 1);
  } while (dwarf_siblingof(&child, &child) == 0);
}

/* Lists the function's inlined calls, and finds its unit. */
static bool open_function(xg_debug_info *info, uint64_t function, Dwarf_Die *root) {
  Dwarf_CU *unit = find_unit(info, function);
  if (!unit || !root_of(unit, root))
    return false;
  if (info->inlined_into != function) {
    Dwarf_Die *described = find_function(info, unit, function);
    info->inlined_into = function;
    info->inlined.count = 0;
    if (described)
      list_inlined(info, described, 0);
  }
  return true;
}

/* The line in the current frame: that of the next inlined call from *next on that holds the
 * address, or else the address's own. *next becomes that call's index, or their count. */
static uint32_t next_line(const xg_debug_info *info, Dwarf_Die *root, uint64_t address,
                          size_t *next) {
  for (; *next < info->inlined.count; ++*next)
    if (info->inlined.items[*next].start <= address && address < info->inlined.items[*next].end)
      return info->inlined.items[*next].line;
  int line = 0;
  dwarf_lineno(dwarf_getsrc_die(root, address), &line);
  return (uint32_t)MAX(line, 0);
}

uint32_t xg_debug_info_call_line(xg_debug_info *info, uint64_t function, uint64_t address) {
  Dwarf_Die root;
  return open_function(info, function, &root) ? next_line(info, &root, address, &(size_t){0}) : 0;
}

void xg_debug_info_frames(xg_debug_info *info, uint64_t function, uint64_t address,
                          xg_frame_visitor *visit, void *context) {
  Dwarf_Die root;
  size_t next = 0;
  if (!open_function(info, function, &root))
    return;
  visit(context, NULL, NULL, 0, next_line(info, &root, address, &next));
  while (next < info->inlined.count) {
    Dwarf_Die *entry = &info->inlined.items[next++].entry, declaring = root;
    const char *symbol = symbol_of(entry);
    int first_line = 0;
    const char *file = declaration_of(entry, &declaring, &first_line);
    char *path = file ? path_in_unit(file, &declaring) : NULL;
    visit(context, symbol ? symbol : "?", path, (uint32_t)MAX(first_line, 0),
          next_line(info, &root, address, &next));
    g_free(path);
  }
}
