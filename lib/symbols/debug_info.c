#include "symbols/debug_info.h"

#include "support/array.h"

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
  GHashTable *symbols; /* by address, of the functions in those units */
};

static int compare_ranges(const void *left, const void *right) {
  const unit_range *a = left, *b = right;
  if (a->start != b->start)
    return XG_COMPARE(a->start, b->start);
  return XG_COMPARE(a->end, b->end);
}

static void list_ranges(xg_debug_info *info) {
  Dwarf_Die root;
  Dwarf_Addr base, start, end;
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &root, NULL);)
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;)
      if (start && start < end && /* linkers put discarded code at 0 */
          XG_RESERVE(info->ranges, info->range_capacity, info->range_count + 1))
        info->ranges[info->range_count++] = (unit_range){start, end, unit};
  if (info->range_count)
    qsort(info->ranges, info->range_count, sizeof *info->ranges, compare_ranges);
}

xg_debug_info *xg_debug_info_open(Elf *elf) {
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  if (!dwarf)
    return NULL;
  xg_debug_info *info = g_new(xg_debug_info, 1);
  *info =
      (xg_debug_info){.dwarf = dwarf,
                      .walked_units = g_hash_table_new(NULL, NULL),
                      .symbols = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
  list_ranges(info);
  if (!info->range_count)
    g_clear_pointer(&info, xg_debug_info_close);
  return info;
}

void xg_debug_info_close(xg_debug_info *info) {
  if (!info)
    return;
  g_hash_table_unref(info->symbols);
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

static int remember_symbol(Dwarf_Die *function, void *symbols) {
  Dwarf_Addr address;
  if (dwarf_entrypc(function, &address) == 0) {
    const char *symbol = text_attribute(function, DW_AT_linkage_name);
    g_hash_table_insert(symbols, g_memdup2(&address, sizeof address),
                        (char *)(symbol ? symbol : text_attribute(function, DW_AT_name)));
  }
  return DWARF_CB_OK;
}

const char *xg_debug_info_symbol(xg_debug_info *info, uint64_t address) {
  Dwarf_Die root;
  if (find_unit(info, address, &root) && g_hash_table_add(info->walked_units, root.cu))
    dwarf_getfuncs(&root, remember_symbol, info->symbols, 0);
  return g_hash_table_lookup(info->symbols, &address);
}

char *xg_debug_info_locate(xg_debug_info *info, uint64_t address, uint32_t *line) {
  Dwarf_Die root;
  Dwarf_Line *row = find_unit(info, address, &root) ? dwarf_getsrc_die(&root, address) : NULL;
  const char *file = dwarf_linesrc(row, NULL, NULL);
  int number;
  if (!file || dwarf_lineno(row, &number) != 0)
    return NULL;
  *line = (uint32_t)MAX(number, 0);
  const char *folder = text_attribute(&root, DW_AT_comp_dir);
  if (g_path_is_absolute(file))
    return g_canonicalize_filename(file, "/");
  return folder && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder)
                                              : g_strdup(file);
}
