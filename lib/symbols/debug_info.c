#include "symbols/debug_info.h"

#include "support/containers/array.h"
#include "symbols/source_files.h"
#include "symbols/unit_functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdlib.h>

typedef struct {
  Dwarf_Addr start, end;
  Dwarf_CU *unit;
} unit_range;

struct xg_debug_info {
  Dwarf *dwarf;
  unit_range *ranges; /* by start; libdw's own lookup needs .debug_aranges, which clang omits */
  size_t range_count, range_capacity;
  GHashTable *walked_units;
  GHashTable *files;     /* the list of each unit */
  GHashTable *functions; /* the Dwarf_Die at each address in those units */
};

static int compare_ranges(const void *left, const void *right) {
  const unit_range *a = left, *b = right;
  if (a->start != b->start)
    return XG_COMPARE(a->start, b->start);
  return XG_COMPARE(a->end, b->end);
}

/* C++ has a range for each inline function, and most of them only have padding in between. */
static void add_range(xg_debug_info *info, unit_range range) {
  enum { ALIGNMENT = 16 };
  if (info->range_count && range.start % ALIGNMENT == 0) {
    unit_range *last = &info->ranges[info->range_count - 1];
    if (last->unit == range.unit && range.start - last->end < ALIGNMENT) {
      last->end = range.end;
      return;
    }
  }
  if (XG_RESERVE(info->ranges, info->range_capacity, info->range_count + 1))
    info->ranges[info->range_count++] = range;
}

static void list_ranges(xg_debug_info *info) {
  Dwarf_Die root;
  Dwarf_Addr base, start, end;
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &root, NULL);)
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;)
      if (start && start < end) /* linkers put discarded code at 0 */
        add_range(info, (unit_range){start, end, unit});
  if (info->range_count)
    qsort(info->ranges, info->range_count, sizeof *info->ranges, compare_ranges);
}

xg_debug_info *xg_debug_info_open(Elf *elf) {
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  if (!dwarf)
    return NULL;
  xg_debug_info *info = g_new(xg_debug_info, 1);
  *info = (xg_debug_info){
      .dwarf = dwarf,
      .files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
      .walked_units = g_hash_table_new(NULL, NULL),
      .functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
  list_ranges(info);
  if (!info->range_count)
    g_clear_pointer(&info, xg_debug_info_close);
  return info;
}

void xg_debug_info_close(xg_debug_info *info) {
  if (!info)
    return;
  g_hash_table_unref(info->functions);
  g_hash_table_unref(info->files);
  g_hash_table_unref(info->walked_units);
  g_free(info->ranges);
  dwarf_end(info->dwarf);
  g_free(info);
}

static bool find_unit(const xg_debug_info *info, uint64_t address, Dwarf_Die *root) {
  size_t low = 0, high = info->range_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (info->ranges[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low && address < info->ranges[low - 1].end &&
         !dwarf_cu_info(info->ranges[low - 1].unit, NULL, NULL, root, NULL, NULL, NULL, NULL);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static void remember_function(void *functions, Dwarf_Die *function) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;)
    g_hash_table_insert(functions, g_memdup2(&start, sizeof start),
                        g_memdup2(function, sizeof *function));
}

static Dwarf_Die *find_function(xg_debug_info *info, Dwarf_Die *root, uint64_t address) {
  Dwarf_Die split = {0}; /* with -gsplit-dwarf, the functions are in a .dwo file */
  uint8_t type;
  if (g_hash_table_add(info->walked_units, root->cu) &&
      !dwarf_cu_info(root->cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
    xg_visit_unit_functions(type == DW_UT_skeleton && split.cu ? &split : root, remember_function,
                            info->functions);
  return g_hash_table_lookup(info->functions, &address);
}

const char *xg_debug_info_symbol(xg_debug_info *info, uint64_t address) {
  Dwarf_Die root;
  Dwarf_Die *function =
      find_unit(info, address, &root) ? find_function(info, &root, address) : NULL;
  const char *symbol = text_attribute(function, DW_AT_linkage_name);
  return symbol ? symbol : text_attribute(function, DW_AT_name);
}

static const GPtrArray *files_of(xg_debug_info *info, Dwarf_Die *root) {
  GPtrArray *files = g_hash_table_lookup(info->files, root->cu);
  if (!files) {
    files = xg_list_source_files(root);
    g_hash_table_insert(info->files, root->cu, files);
  }
  return files;
}

/* May move `root` to the unit that declares the function. */
static const char *declaration_of(xg_debug_info *info, Dwarf_Die *function, Dwarf_Die *root,
                                  int *line) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  if (dwarf_decl_line(function, line) != 0 ||
      dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) != 0)
    return NULL;
  if (attribute.cu != function->cu) /* as after link-time optimisation */
    dwarf_cu_info(attribute.cu, NULL, NULL, root, NULL, NULL, NULL, NULL);
  const GPtrArray *files = files_of(info, root);
  return number < files->len ? files->pdata[number] : NULL;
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

char *xg_debug_info_locate(xg_debug_info *info, uint64_t address, uint32_t *line) {
  Dwarf_Die root;
  int number = 0;
  if (!find_unit(info, address, &root))
    return NULL;
  Dwarf_Die *function = find_function(info, &root, address), declaring = root;
  const char *file = function ? declaration_of(info, function, &declaring, &number) : NULL;
  const char *folder = text_attribute(file ? &declaring : &root, DW_AT_comp_dir);
  if (!file)
    file = first_statement_at(&root, address, &number);
  if (!file)
    return NULL;
  *line = (uint32_t)MAX(number, 0);
  if (g_path_is_absolute(file))
    return g_canonicalize_filename(file, "/");
  return folder && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder)
                                              : g_strdup(file);
}
