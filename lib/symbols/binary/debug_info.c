#include "symbols/binary/debug_info.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/limits.h"
#include "symbols/binary/source_sums.h"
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
  bool outermost;
} inlined_call;

typedef struct {
  Dwarf_Die entry;
  uint32_t earlier_copy; /* of the same function of the source, from 1; or 0 */
} described_function;

struct xg_debug_info {
  GPtrArray *unpacked;
  Dwarf *dwarf;
  XG_LIST(unit_range) ranges; /* libdw's own lookup needs .debug_aranges, which clang omits */
  GHashTable *walked_units;
  xg_keyed functions;   /* of those units: a described_function by each address where one starts */
  xg_keyed last_copies; /* the number of each origin's last, as uint32_t */
  GStringChunk *texts;
  Dwarf_CU *walking;
  XG_LIST(inlined_call) inlined; /* of the function last asked about; outer ones come first */
  const void *inlined_into;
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
  info->texts = g_string_chunk_new(4096);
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
  xg_keyed_clear(&info->last_copies);
  g_string_chunk_free(info->texts);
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

/* The same for all copies of a function, inlined or not. */
static uint64_t origin_of(Dwarf_Die *function) {
  Dwarf_Attribute attribute;
  Dwarf_Die origin;
  const bool is_copy =
      dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
  return (uintptr_t)(is_copy ? origin.addr : function->addr);
}

static described_function *described_at(const xg_debug_info *info, uint32_t number) {
  return (described_function *)info->functions.rows + number - 1;
}

static int remember_function(Dwarf_Die *function, void *context) {
  xg_debug_info *info = context;
  Dwarf_Addr base, start, end;
  bool listed = false;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
    const size_t known = info->functions.count;
    described_function *row = find_unit(info, start) == info->walking
                                  ? xg_keyed_row(&info->functions, start, sizeof *row)
                                  : NULL;
    if (row)
      row->entry = *function;
    uint32_t *last = row && !listed && info->functions.count > known
                         ? xg_keyed_row(&info->last_copies, origin_of(function), sizeof *last)
                         : NULL;
    if (last) {
      row->earlier_copy = *last;
      *last = (uint32_t)info->functions.count;
      listed = true;
    }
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
  return number ? &described_at(info, number)->entry : NULL;
}

bool xg_debug_info_function(xg_debug_info *info, uint64_t address, Dwarf_Die *function) {
  Dwarf_CU *unit = find_unit(info, address);
  const Dwarf_Die *found = unit ? find_function(info, unit, address) : NULL;
  if (found)
    *function = *found;
  return found;
}

Dwarf *xg_debug_info_dwarf(const xg_debug_info *info) {
  return info->dwarf;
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

/* gcc may split a function, and inline the second part into the first again. */
static bool is_own_part(Dwarf_Die *inlined, uint64_t origin, Dwarf_Word call_line) {
  int line;
  return origin_of(inlined) == origin && dwarf_decl_line(inlined, &line) == 0 &&
         (Dwarf_Word)line == call_line;
}

static void list_inlined(xg_debug_info *info, Dwarf_Die *scope, uint64_t origin, bool outermost,
                         unsigned depth) {
  Dwarf_Die child;
  if (depth == XG_MAX_NESTING || dwarf_child(scope, &child) != 0)
    return;
  do {
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Addr base, start, end;
    const bool is_call =
        dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
        dwarf_formudata(dwarf_attr(&child, DW_AT_call_line, &attribute), &line) == 0;
    if (dwarf_tag(&child) == DW_TAG_lexical_block ||
        (is_call && is_own_part(&child, origin, line))) {
      list_inlined(info, &child, origin, outermost, depth + 1);
      continue;
    }
    if (!is_call)
      continue;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;)
      if (XG_ROOM_FOR(info->inlined, 1))
        info->inlined.items[info->inlined.count++] =
            (inlined_call){start, end, (uint32_t)line, child, outermost};
    list_inlined(info, &child, origin_of(&child), false, depth + 1);
  } while (dwarf_siblingof(&child, &child) == 0);
}

/* `function` may be NULL. */
static void list_inlined_into(xg_debug_info *info, Dwarf_Die *function) {
  const void *identity = function ? function->addr : NULL;
  if (info->inlined_into == identity)
    return;
  info->inlined_into = identity;
  info->inlined.count = 0;
  if (function)
    list_inlined(info, function, origin_of(function), true, 0);
}

/* Lists the function's inlined calls, and finds its unit. */
static bool open_function(xg_debug_info *info, uint64_t function, Dwarf_Die *root) {
  Dwarf_CU *unit = find_unit(info, function);
  if (!unit || !root_of(unit, root))
    return false;
  list_inlined_into(info, find_function(info, unit, function));
  return true;
}

/* A function's lines, while its last is being found. */
typedef struct {
  const char *name; /* of its file, without the folder, which units spell in several ways */
  uint32_t first, last;
  uint32_t beyond; /* a line that is another function's */
} extent;

static const char *last_part(const char *path) {
  return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static void extend(extent *lines, const char *file, uint32_t line) {
  if (line > lines->last && line < lines->beyond && file && !strcmp(last_part(file), lines->name))
    lines->last = line;
}

/* Optimised code mixes inlined functions' lines with a function's own. One that is declared further
 * down lies past the end, unless it is a lambda or the like, which lies inside. */
static void extend_by_inlined(xg_debug_info *info, Dwarf_Die *root, extent *lines) {
  inlined_call *const end = info->inlined.items + info->inlined.count;
  for (inlined_call *call = info->inlined.items; call && call < end; call++) {
    Dwarf_Attribute file;
    Dwarf_Die unit;
    if (call->outermost && root_of(call->entry.cu, &unit))
      extend(lines, file_named_by(dwarf_attr(&call->entry, DW_AT_call_file, &file), &unit),
             call->line);
  }
  for (inlined_call *call = info->inlined.items; call && call < end; call++) {
    Dwarf_Die declaring = *root;
    int line = 0;
    const char *name = text_attribute(&call->entry, DW_AT_name);
    const char *file = name && *name != '{' && !g_str_has_prefix(name, "operator()")
                           ? declaration_of(&call->entry, &declaring, &line)
                           : NULL;
    if (file && (uint32_t)line > lines->last && !strcmp(last_part(file), lines->name))
      lines->beyond = MIN(lines->beyond, (uint32_t)line);
  }
}

static Dwarf_Addr address_of_row(Dwarf_Lines *rows, size_t index) {
  Dwarf_Addr address = UINT64_MAX;
  dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
  return address;
}

static bool is_inlined_code(const xg_debug_info *info, uint64_t address) {
  for (size_t i = 0; i < info->inlined.count; i++)
    if (info->inlined.items[i].start <= address && address < info->inlined.items[i].end)
      return true;
  return false;
}

/* Of several rows for one address, the last is that of the instruction. */
static void extend_by_rows(const xg_debug_info *info, Dwarf_Lines *rows, size_t count,
                           Dwarf_Addr start, Dwarf_Addr end, extent *lines) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (address_of_row(rows, middle) < start)
      low = middle + 1;
    else
      high = middle;
  }
  for (Dwarf_Addr address; low < count && (address = address_of_row(rows, low)) < end; low++) {
    Dwarf_Line *row = dwarf_onesrcline(rows, low);
    int line = 0;
    if (dwarf_lineno(row, &line) == 0 && (uint32_t)line > lines->last &&
        address_of_row(rows, low + 1) != address && !is_inlined_code(info, address))
      extend(lines, dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
  }
}

/* DWARF states no last line, so it is the highest that any copy of the function has code for. */
static uint32_t last_line_of(xg_debug_info *info, Dwarf_Die *function, Dwarf_Die *root,
                             extent lines) {
  Dwarf_Lines *rows;
  size_t count;
  const uint32_t *last = xg_keyed_row(&info->last_copies, origin_of(function), sizeof *last);
  if (!last || dwarf_getsrclines(root, &rows, &count) != 0)
    return 0;
  for (uint32_t number = *last; number; number = described_at(info, number)->earlier_copy) {
    Dwarf_Die *copy = &described_at(info, number)->entry;
    Dwarf_Addr base, start, end;
    if (copy->cu != function->cu)
      continue;
    list_inlined_into(info, copy);
    extend_by_inlined(info, root, &lines);
    for (ptrdiff_t next = 0; (next = dwarf_ranges(copy, next, &base, &start, &end)) > 0;)
      extend_by_rows(info, rows, count, start, end, &lines);
  }
  return lines.last;
}

static const char *md5_of(xg_debug_info *info, Dwarf_Die *function, Dwarf_Die *declaring) {
  Dwarf_Attribute attribute;
  Dwarf_Word table, file;
  char md5[XG_MD5_TEXT_BYTES];
  const bool stated =
      !dwarf_formudata(dwarf_attr(declaring, DW_AT_stmt_list, &attribute), &table) &&
      !dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &file) &&
      xg_stated_md5(dwarf_getelf(info->dwarf), table, file, md5);
  return stated ? g_string_chunk_insert_const(info->texts, md5) : NULL;
}

xg_location xg_debug_info_locate(xg_debug_info *info, uint64_t address) {
  Dwarf_CU *unit = find_unit(info, address);
  Dwarf_Die root;
  xg_location location = {0};
  int number = 0;
  if (!unit || !root_of(unit, &root))
    return location;
  Dwarf_Die *function = find_function(info, unit, address), declaring = root;
  const char *file = function ? declaration_of(function, &declaring, &number) : NULL;
  if (file) {
    const uint32_t first = (uint32_t)MAX(number, 0);
    location.last_line =
        last_line_of(info, function, &root, (extent){last_part(file), first, first, UINT32_MAX});
    location.md5 = md5_of(info, function, &declaring);
  } else {
    file = first_statement_at(&root, address, &number);
    declaring = root;
  }
  if (!file)
    return location;
  char *path = path_in_unit(file, &declaring);
  location.file = g_string_chunk_insert_const(info->texts, path);
  location.line = (uint32_t)MAX(number, 0);
  g_free(path);
  return location;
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
