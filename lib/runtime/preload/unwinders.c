/* Shows the program's unwinders the tables of our trampolines and stubs.
 *
 * Every unwinder asks the C library which table covers an address, also one that is linked into the
 * program: by _dl_find_object, or else by dl_iterate_phdr. Any other caller gets the library's
 * answer.
 */
#include "runtime/preload/preload.h"

#include "runtime/bytes.h"

#include <link.h>

enum { MOST_TABLES = 2048, INDEX_HEADER_BYTES = 12, NEAR_JUMP = 0xE9, JUMP_BYTES = 5 };

/* Only orders add to them, and a process has one notice about code at a time. */
static xg_unwind_table tables[MOST_TABLES];
static _Atomic unsigned table_count;

void xg_add_unwind_table(const xg_unwind_table *table) {
  for (unsigned i = 0; i < table_count; i++)
    if (tables[i].index == table->index)
      return;
  if (table_count == MOST_TABLES)
    return;
  xg_copy_bytes(&tables[table_count], table, sizeof *table);
  table_count++;
}

/* Its object may have been unloaded, so it counts only while it still jumps to the trampolines. */
static bool is_island(const xg_unwind_table *table, uint64_t address) {
  const xg_unwind_index_row *rows = (const void *)(table->index + INDEX_HEADER_BYTES);
  const int64_t wanted = (int64_t)(address - table->index);
  size_t low = 0, high = (table->index_bytes - INDEX_HEADER_BYTES) / sizeof *rows;
  while (high - low > 1) {
    const size_t middle = low + (high - low) / 2;
    *(rows[middle].code <= wanted ? &low : &high) = middle;
  }
  if (rows[low].code != wanted || *(const uint8_t *)address != NEAR_JUMP)
    return false;
  int32_t distance;
  xg_copy_bytes(&distance, (const void *)(address + 1), sizeof distance);
  return address + JUMP_BYTES + (uint64_t)distance - table->start < table->end - table->start;
}

static const xg_unwind_table *table_for(uint64_t address) {
  for (unsigned i = table_count; i-- > 0;) {
    const xg_unwind_table *each = &tables[i];
    if ((address >= each->start && address < each->end) ||
        (each->first_island && address >= each->first_island && address <= each->last_island &&
         is_island(each, address)))
      return each;
  }
  return NULL;
}

/* glibc's struct dl_find_object begins so. */
typedef struct {
  uint64_t flags, start, end, link_map, index;
} found_object;

typedef int object_finder(void *address, found_object *found);
typedef int object_visitor(struct dl_phdr_info *object, size_t size, void *data);
typedef int object_lister(object_visitor *visit, void *data);

static void *next_definition(void *_Atomic *kept, const char *name) {
  if (!*kept && xg_is_relocated())
    *kept = xg_next_definition(name);
  return *kept;
}

__attribute__((visibility("default"))) object_finder xg_find_object __asm__("_dl_find_object");
int xg_find_object(void *address, found_object *found) {
  static void *_Atomic next;
  const xg_unwind_table *table = table_for((uint64_t)address);
  if (!table)
    return next_definition(&next, "_dl_find_object") ? ((object_finder *)next)(address, found) : -1;
  *found = (found_object){0, (uint64_t)address, (uint64_t)address + 1, 0, table->index};
  return 0;
}

/* The size leaves out the counts of loads, which keeps libgcc from remembering the object. */
static int visit_table(const xg_unwind_table *table, uint64_t address, object_visitor *visit,
                       void *data) {
  const uint64_t end = table->index + table->index_bytes;
  const uint64_t low = address < table->start ? address : table->start;
  const ElfW(Phdr) parts[] = {
      {.p_type = PT_LOAD,
       .p_flags = PF_R | PF_X,
       .p_vaddr = low,
       .p_memsz = (address < end ? end : address + 1) - low},
      {.p_type = PT_GNU_EH_FRAME, .p_vaddr = table->index, .p_memsz = table->index_bytes}};
  struct dl_phdr_info object = {.dlpi_name = "xgraph-code", .dlpi_phdr = parts, .dlpi_phnum = 2};
  return visit(&object, offsetof(struct dl_phdr_info, dlpi_adds), data);
}

/* An unwinder's data lies in its frame, just above ours, and has the address among its first words.
 */
__attribute__((visibility("default"), noinline))
object_lister xg_list_objects __asm__("dl_iterate_phdr");
int xg_list_objects(object_visitor *visit, void *data) {
  enum { FIRST_WORDS = 3, LARGEST_FRAME = 1024 };
  static void *_Atomic next;
  const uint64_t *words = data;
  const uint64_t distance = (uint64_t)data - (uint64_t)__builtin_frame_address(0);
  for (size_t i = 0; distance < LARGEST_FRAME && distance % sizeof *words == 0 && i < FIRST_WORDS;
       i++) {
    const xg_unwind_table *table = table_for(words[i]);
    const int result = table ? visit_table(table, words[i], visit, data) : 0;
    if (result)
      return result;
  }
  return next_definition(&next, "dl_iterate_phdr") ? ((object_lister *)next)(visit, data) : 0;
}
