#include "record/sites/coroutines.h"

#include "symbols/map/clones.h"
#include "symbols/names/demangle.h"
#include "x86/frame_stores.h"

#include <string.h>

/* The parts of one coroutine, by their ids. */
typedef struct {
  char *symbol;
  uint32_t ramp, resumes, destroys, cleans_up;
  bool is_gccs;
} parts;

static void free_parts(void *item) {
  g_free(((parts *)item)->symbol);
  g_free(item);
}

static char *key_of(const char *name, size_t size, int file) {
  return g_strdup_printf("%d %.*s", file, (int)size, name);
}

/* Other languages have such names too, as in pool.destroy. Their first argument is no frame, and
 * must not be read. */
static bool may_be_part(const char *name) {
  const char *dot = g_str_has_prefix(name, "_Z") ? strchr(name, '.') : NULL;
  return dot && (strstr(dot, ".resume") || strstr(dot, ".actor") || strstr(dot, ".destroy") ||
                 strstr(dot, ".cleanup"));
}

/* The linker may have made one function of a part and another that takes no frame. */
static bool is_folded(const xg_function_symbol *symbols, size_t count, size_t index) {
  while (index && symbols[index - 1].start == symbols[index].start)
    index--;
  bool found = false;
  for (size_t i = index; i < count && symbols[i].start == symbols[index].start; i++)
    found |= !may_be_part(symbols[i].name);
  return found;
}

static void add_part(GHashTable *found, xg_object *object, const xg_function_symbol *symbol) {
  char *renamed = xg_symbol_of_coroutine_part(symbol->name);
  char *name = g_strdup(renamed ? renamed : symbol->name);
  name[xg_source_name_size(name)] = '\0';
  char *suffix = xg_clone_of(symbol->name).is_copy ? NULL : strrchr(name, '.');
  const uint32_t id = xg_object_function_at(object, symbol->start);
  if (suffix && id) {
    char *key = key_of(name, (size_t)(suffix - name), symbol->file);
    parts *own = g_hash_table_lookup(found, key);
    if (!own) {
      g_hash_table_insert(found, g_steal_pointer(&key), own = g_new0(parts, 1));
      own->symbol = g_strndup(name, (size_t)(suffix - name));
      own->is_gccs = renamed;
    }
    own->resumes = g_str_equal(suffix, ".resume") ? id : own->resumes;
    own->destroys = g_str_equal(suffix, ".destroy") ? id : own->destroys;
    own->cleans_up = g_str_equal(suffix, ".cleanup") ? id : own->cleans_up;
    g_free(key);
  }
  g_free(name);
  g_free(renamed);
}

/* A ramp is in the file of its parts, or else global. */
static void find_ramps(GHashTable *found, xg_object *object) {
  GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(object->code, &count);
  for (const xg_function_symbol *each = symbols; each < symbols + count; each++)
    if (!xg_clone_of(each->name).is_part)
      g_hash_table_insert(ids, key_of(each->name, xg_source_name_size(each->name), each->file),
                          (void *)each);
  GHashTableIter each;
  g_hash_table_iter_init(&each, found);
  for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
    parts *own = value;
    char *global = key_of(own->symbol, strlen(own->symbol), 0);
    const xg_function_symbol *ramp = g_hash_table_lookup(ids, key);
    ramp = ramp ? ramp : g_hash_table_lookup(ids, global);
    own->ramp = ramp ? xg_object_function_at(object, ramp->start) : 0;
    g_free(global);
  }
  g_hash_table_unref(ids);
}

static void mark_part(xg_map *map, uint32_t id, xg_coroutine_part part, uint32_t coroutine) {
  xg_map_function *function = id ? xg_map_find(map, id) : NULL;
  if (function) {
    function->part = part;
    function->coroutine = coroutine;
  }
}

/* A framework's coroutines, such as those of Asio's operations, are a library's, so that waiting in
 * one is charged to the program's own. */
static void mark_parts(void *key, void *item, void *object) {
  (void)key;
  const parts *own = item;
  xg_map *map = ((xg_object *)object)->map;
  const uint32_t id = own->ramp ? own->ramp : own->resumes;
  if (!own->resumes || own->resumes == own->destroys) { /* it ends within its ramp */
    mark_part(map, own->destroys, XG_DESTROYS, own->destroys);
    return;
  }
  mark_part(map, own->ramp, XG_RAMP, id);
  mark_part(map, own->resumes, own->is_gccs ? XG_ACTS : XG_RESUMES, id);
  mark_part(map, own->destroys, XG_DESTROYS, id);
  mark_part(map, own->cleans_up, XG_DESTROYS, id);
  xg_map_function *whole = xg_map_find(map, id);
  whole->library |= xg_is_framework_symbol(own->symbol);
  if (!own->ramp) {
    whole->name = NULL;
    xg_error_free(xg_map_keep_text(map, own->symbol, strlen(own->symbol), &whole->symbol));
  }
}

static void mark_helpers(GHashTable *found, xg_object *object) {
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(object->code, &count);
  for (const xg_function_symbol *each = symbols; each < symbols + count; each++) {
    const char *suffix = strstr(each->name, ".__await_suspend_wrapper");
    char *key = suffix ? key_of(each->name, (size_t)(suffix - each->name), each->file) : NULL;
    const parts *own = key ? g_hash_table_lookup(found, key) : NULL;
    if (own && own->resumes)
      mark_part(object->map, xg_object_function_at(object, each->start), XG_HELPS,
                own->ramp ? own->ramp : own->resumes);
    g_free(key);
  }
}

static xg_x86_parts list_resuming_parts(const xg_object *object) {
  xg_x86_parts found = {.lowest = UINT64_MAX};
  for (size_t i = 0; i < object->map->function_count; i++) {
    const xg_map_function *each = &object->map->functions[i];
    if (each->part == XG_RESUMES || each->part == XG_ACTS)
      xg_index_find_or_add(&found.index, each->address, each->coroutine);
  }
  xg_code_add_slots(object->code, &found.index);
  for (size_t i = 0; found.index.slots && i <= found.index.mask; i++) {
    const xg_index_slot slot = found.index.slots[i];
    found.lowest = slot.value ? MIN(found.lowest, slot.key) : found.lowest;
    found.highest = slot.value ? MAX(found.highest, slot.key) : found.highest;
  }
  return found;
}

/* A ramp may be inlined, and may run the coroutine's first steps itself. So only the code that
 * fills in a frame tells when a coroutine begins, and which frame it has. */
static void find_frame_stores(xg_object *object) {
  xg_x86_parts resuming = list_resuming_parts(object);
  GArray *stores = object->frame_stores = g_array_new(FALSE, FALSE, sizeof(xg_x86_frame_store));
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(object->code, &count);
  for (size_t i = 0; resuming.index.count && i < count; i++) {
    xg_x86_code code = xg_code_from(object->code, symbols[i].start);
    code.size = MIN(code.size, symbols[i].size);
    if (!i || symbols[i - 1].start != symbols[i].start)
      xg_x86_find_frame_stores(code, &resuming, stores);
  }
  for (guint i = 0; i < stores->len; i++) {
    const xg_x86_frame_store *store = &g_array_index(stores, xg_x86_frame_store, i);
    xg_map_find(object->map, store->part)->set_words |= store->written;
  }
  xg_index_clear(&resuming.index);
}

static bool frees(const char *symbol) {
  return g_str_equal(symbol, "free") || g_str_has_prefix(symbol, "_Zdl") ||
         (g_str_has_prefix(symbol, "_ZN") && strstr(symbol, "dlEPv"));
}

void xg_find_coroutines(xg_object *object) {
  xg_map *map = object->map;
  for (size_t i = 0; object->library_code && i < map->function_count; i++)
    map->functions[i].frees = map->functions[i].symbol && frees(map->functions[i].symbol);
  if (object->library_code || !object->code || object->frame_stores)
    return;
  GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_parts);
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(object->code, &count);
  for (size_t i = 0; i < count; i++) {
    if (may_be_part(symbols[i].name) && !is_folded(symbols, count, i))
      add_part(found, object, &symbols[i]);
    const uint32_t id =
        frees(symbols[i].name) ? xg_object_function_at(object, symbols[i].start) : 0;
    if (id)
      xg_map_find(map, id)->frees = true;
  }
  if (g_hash_table_size(found)) {
    find_ramps(found, object);
    g_hash_table_foreach(found, mark_parts, object);
    mark_helpers(found, object);
    find_frame_stores(object);
  }
  g_hash_table_unref(found);
}

/* A copy of a part has that part's id, and may take other arguments. */
void xg_mark_frame_entries(GArray *sites, const xg_object *object) {
  enum { END_BRANCH_BYTES = 4 };
  XG_EACH_SITE(site, sites) {
    const bool enters =
        site->provider == &xg_xray_sleds &&
        (site->operand == XG_SLED_ENTRY || site->operand == XG_SLED_ENTRY_WITH_ARGUMENT);
    const xg_map_function *function = enters ? xg_map_find(object->map, site->id) : NULL;
    site->takes_frame =
        function && function->part >= XG_RESUMES &&
        (object->map->sled_count || site->body - function->address <= END_BRANCH_BYTES);
  }
}

static void find_creations(xg_object *object, GArray *sites) {
  for (guint i = 0; object->frame_stores && i < object->frame_stores->len; i++) {
    const xg_x86_frame_store *store = &g_array_index(object->frame_stores, xg_x86_frame_store, i);
    const xg_site site = {.address = store->address,
                          .operand = xg_pair(store->base, (uint32_t)store->offset)};
    g_array_append_val(sites, site);
  }
}

static xg_refusal patch_creation(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                                 xg_x86_patch *patch) {
  const uint64_t event =
      xg_event_stub(stubs, xg_address_head(XG_ADDRESS_CREATED, 0), XG_HOOK_CREATION);
  const uint64_t stub =
      xg_x86_patch_frame_store(code, (uint8_t)(site->operand >> 32),
                               (int32_t)(uint32_t)site->operand, event, &stubs->out, patch);
  if (stub)
    xg_note_stub(stubs, stub);
  return stub ? XG_ACCEPTED : XG_REFUSED_UNKNOWN_CODE;
}

const xg_site_provider xg_creation_sites = {
    .find = find_creations, .patch = patch_creation, .stub_bytes = XG_X86_FRAME_STUB_BYTES};
