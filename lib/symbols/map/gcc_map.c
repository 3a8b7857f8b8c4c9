/* gcc makes no table of its hooks, but each is a direct call of one of two stubs, which a search of
 * the code finds. Functions are numbered in order of address. */
#include "symbols/map/map.h"

#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

#include <stdlib.h>
#include <string.h>

enum { RETURN_STUB_OFFSET = 8, END_BRANCH_BYTES = 4 };

typedef struct {
  xg_map *map;
  xg_code *code;
  uint64_t stubs;
  GHashTable *by_name; /* arrays of xg_function_symbol */
  GRegex *suffix;
  uint64_t last_entry;
  xg_error *error;
} search;

static void add_namesake(search *job, const char *name, const xg_function_symbol *symbol) {
  GPtrArray *namesakes = g_hash_table_lookup(job->by_name, name);
  if (!namesakes)
    g_hash_table_insert(job->by_name, g_strdup(name), namesakes = g_ptr_array_new());
  g_ptr_array_add(namesakes, (void *)symbol);
}

static char *plain_name(const search *job, const char *name) {
  return strchr(name, '.') ? g_regex_replace_literal(job->suffix, name, -1, 0, "", 0, NULL)
                           : g_strdup(name);
}

/* The function of the source that a copy or a piece came from; if that is gone, its first copy. */
static const xg_function_symbol *origin_of(search *job, const xg_function_symbol *symbol,
                                           const char *name) {
  if (!g_hash_table_contains(job->by_name, name))
    add_namesake(job, name, symbol);
  const GPtrArray *namesakes = g_hash_table_lookup(job->by_name, name);
  const xg_function_symbol *nearest = namesakes->pdata[0];
  for (guint i = 1; i < namesakes->len; i++) {
    const xg_function_symbol *other = namesakes->pdata[i];
    nearest =
        abs(other->order - symbol->order) < abs(nearest->order - symbol->order) ? other : nearest;
  }
  return nearest;
}

/* A linker that makes an indirect call direct pads it with a prefix. */
static uint64_t start_before(const xg_code *code, uint64_t site) {
  const xg_x86_instruction longer = xg_x86_decode(xg_code_from(code, site - 1));
  site -= longer.kind == XG_X86_CALL && longer.target && longer.size == XG_X86_BRANCH_BYTES + 1;
  const uint64_t earlier = site - END_BRANCH_BYTES;
  return xg_x86_decode(xg_code_from(code, earlier)).kind == XG_X86_END_BRANCH ? earlier : site;
}

static xg_error *add_sled(search *job, xg_sled sled, uint64_t start, const char *name) {
  xg_map *map = job->map;
  xg_map_function *function;
  sled.id = xg_index_find_or_add(&map->starts, sled.function, (uint32_t)map->function_count + 1);
  if (!sled.id || !xg_index_find_or_add(&map->starts, start, sled.id))
    return xg_fail_memory();
  xg_error *error = xg_map_add_sled(map, sled, &function);
  if (error)
    return error;
  function->folded = false;
  return name && !function->symbol
             ? xg_map_keep_text(map, name, strcspn(name, "."), &function->symbol)
             : NULL;
}

static void take_branch(void *context, uint64_t site, uint64_t target, bool is_call) {
  search *job = context;
  const bool enters = target == job->stubs;
  if (!is_call || (!enters && target != job->stubs + RETURN_STUB_OFFSET) || job->error)
    return;
  if (enters)
    job->last_entry = start_before(job->code, site);
  const xg_function_symbol *symbol = xg_code_function(job->code, site);
  char *name = symbol ? plain_name(job, symbol->name) : NULL;
  const bool returns =
      xg_x86_decode(xg_code_from(job->code, site + XG_X86_BRANCH_BYTES)).kind == XG_X86_RETURN;
  xg_sled sled = {.address = site,
                  .function = symbol ? origin_of(job, symbol, name)->start : job->last_entry,
                  .kind = enters    ? XG_SLED_ENTRY
                          : returns ? XG_SLED_EXIT
                                    : XG_SLED_TAIL_EXIT,
                  .of_part = enters && symbol && strstr(symbol->name, ".part.")};
  if (sled.function)
    job->error = add_sled(job, sled, symbol ? symbol->start : sled.function, name);
  g_free(name);
}

xg_error *xg_map_read_gcc(xg_map *map) {
  GElf_Shdr header;
  if (!xg_elf_section_named(xg_binary_elf(map->binary), XG_GCC_SECTION, &header))
    return NULL;
  map->of_gcc = true;
  search job = {.map = map,
                .code = xg_binary_code(map->binary),
                .stubs = header.sh_addr,
                .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify)g_ptr_array_unref),
                .suffix = g_regex_new("\\.(cold|part|isra|constprop|localalias)(\\.\\d+)?",
                                      G_REGEX_RAW, 0, NULL)};
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(job.code, &count);
  for (size_t i = 0; i < count; i++)
    add_namesake(&job, symbols[i].name, &symbols[i]);
  xg_code_search_branches(job.code, take_branch, &job);
  g_regex_unref(job.suffix);
  g_hash_table_unref(job.by_name);
  return job.error;
}
