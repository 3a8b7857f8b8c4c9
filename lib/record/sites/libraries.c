#include "record/sites/libraries.h"

#include "record/sites/roles.h"
#include "record/tracee/kinds.h"
#include "support/containers/array.h"
#include "support/scratch.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

#include <string.h>

typedef struct {
  const char *name;
  uint64_t address; /* of its resolver, if it is indirect */
  bool is_indirect, is_weak, is_imported;
} export;

/* A finished trace keeps it for its names. */
static void release_view(void *view) {
  xg_close(&((xg_object *)view)->fd);
  xg_object_unref(view);
}

static void begin(xg_libraries *libraries) {
  if (libraries->imports)
    return;
  libraries->imports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  libraries->views = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_view);
}

void xg_libraries_clear(xg_libraries *libraries) {
  g_clear_pointer(&libraries->imports, g_hash_table_unref);
  g_clear_pointer(&libraries->views, g_hash_table_unref);
}

static void add_import(void *imports, const char *name, const GElf_Sym *symbol) {
  if (!symbol || symbol->st_shndx == SHN_UNDEF)
    g_hash_table_add(imports, g_strdup(name));
}

bool xg_libraries_add_imports(xg_libraries *libraries, const xg_object *object) {
  begin(libraries);
  const guint before = g_hash_table_size(libraries->imports);
  xg_elf_visit_dynamic_symbols(xg_binary_elf(object->map->binary), add_import, libraries->imports);
  return g_hash_table_size(libraries->imports) > before;
}

typedef struct {
  GHashTable *imports;
  bool all;
  GArray *exports;
} export_search;

static void add_export(void *context, const char *name, const GElf_Sym *symbol) {
  const export_search *search = context;
  const unsigned type = GELF_ST_TYPE(symbol->st_info);
  if (symbol->st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
    return;
  const export found = {name, symbol->st_value, type == STT_GNU_IFUNC,
                        GELF_ST_BIND(symbol->st_info) == STB_WEAK,
                        g_hash_table_contains(search->imports, name)};
  g_array_append_vals(search->exports, &found, found.is_imported || search->all);
}

/* Of several names for one function, the first in this order is shown. */
static int compare_exports(const void *left, const void *right) {
  const export *a = left, *b = right;
  const int orders[] = {
      XG_COMPARE(b->is_imported, a->is_imported), XG_COMPARE(*a->name == '_', *b->name == '_'),
      XG_COMPARE(a->is_weak, b->is_weak), XG_COMPARE(strlen(a->name), strlen(b->name))};
  for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
    if (orders[i])
      return orders[i];
  return strcmp(a->name, b->name);
}

static GArray *list_exports(const xg_object *library, GHashTable *imports, bool all) {
  export_search search = {imports, all, g_array_new(FALSE, FALSE, sizeof(export))};
  xg_elf_visit_dynamic_symbols(xg_binary_elf(library->map->binary), add_export, &search);
  g_array_sort(search.exports, compare_exports);
  return search.exports;
}

static bool stands_alone(const xg_plan *plan, uint32_t number) {
  const xg_planned_function *function = xg_plan_function(plan, number);
  return !function->refusal && !(function->flags & XG_PLANNED_LEANS);
}

static void add_body(const xg_plan *plan, uint64_t address, GArray *bodies) {
  const xg_fragment *fragment = xg_plan_fragment(plan, address);
  if (fragment && fragment->start == address && fragment->function &&
      !(xg_plan_function(plan, fragment->function)->flags & XG_PLANNED_UNDRAWN))
    g_array_append_val(bodies, fragment->function);
}

/* The planned functions that a name can stand for. An indirect one is any of those whose address
 * its resolver loads. Those that cannot be patched are for processors that hardly anybody has. */
static void list_bodies(const xg_object *view, uint64_t address, bool is_indirect, GArray *bodies) {
  g_array_set_size(bodies, 0);
  const xg_fragment *resolver = is_indirect ? xg_plan_fragment(view->plan, address) : NULL;
  if (!is_indirect)
    add_body(view->plan, address, bodies);
  for (xg_x86_instruction next; resolver && address < resolver->end; address += next.size) {
    next = xg_x86_decode(xg_code_from(view->code, address));
    const uint32_t function = xg_plan_function_at(view->plan, next.slot);
    if ((next.traits & XG_X86_LOADS_ADDRESS) && function && stands_alone(view->plan, function))
      add_body(view->plan, next.slot, bodies);
  }
}

static uint32_t id_among(const xg_object *view, const GArray *bodies) {
  for (guint i = 0; i < bodies->len; i++)
    if (view->roles[g_array_index(bodies, uint32_t, i)].id)
      return view->roles[g_array_index(bodies, uint32_t, i)].id;
  return 0;
}

typedef struct {
  xg_libraries *libraries;
  xg_object *view;
  GArray *bodies;
  xg_error *error;
} selection;

/* All of job->bodies get one id. Looking up their lines would read the library's debug file. */
static void select_bodies(selection *job, const char *name) {
  xg_object *view = job->view;
  uint32_t id = id_among(view, job->bodies);
  const bool is_new = !id;
  for (guint i = 0; i < job->bodies->len && !job->error; i++) {
    const uint32_t function = g_array_index(job->bodies, uint32_t, i);
    if (view->roles[function].id || (job->error = xg_give_id(view, function, id, true)))
      continue;
    id = view->roles[function].id;
    view->roles[function].patched = stands_alone(view->plan, function);
  }
  xg_map_function *added = is_new && id ? xg_map_find(view->map, id) : NULL;
  if (!added)
    return;
  added->symbol = name;
  added->dormant = added->located = added->scanned = true;
}

/* The bodies that a tail call can lead to, and the name that it goes by. */
static const char *follow_tail_call(selection *job, const xg_tail_call *call) {
  xg_object *view = job->view;
  const xg_import *import = xg_code_import(view->code, call->target, call->slot);
  const uint64_t target = !import            ? call->target
                          : import->resolver ? import->resolver
                                             : import->definition;
  list_bodies(view, target, import && (import->resolver || import->is_indirect), job->bodies);
  return import ? import->name : NULL;
}

/* What only one function jumps to is a part of that function. */
static void select_jump_targets(selection *job) {
  enum { SEVERAL = -1 };
  xg_object *view = job->view;
  const uint32_t count = xg_plan_function_count(view->plan);
  GArray *exports = list_exports(view, job->libraries->imports, true);
  int64_t *jumpers = g_new0(int64_t, count + 1);
  const char **names = g_new0(const char *, count + 1);
  for (guint i = exports->len; i-- > 0;) {
    const export *each = &g_array_index(exports, export, i);
    list_bodies(view, each->address, each->is_indirect, job->bodies);
    for (guint j = 0; j < job->bodies->len; j++)
      names[g_array_index(job->bodies, uint32_t, j)] = each->name;
  }
  for (bool grown = true; grown && !job->error;) {
    grown = false;
    XG_EACH_PLANNED(xg_tail_call, call, view->plan, XG_PLAN_TAIL_CALLS) {
      const uint32_t from = view->roles[call->function].id;
      const uint32_t to = from ? xg_plan_function_at(view->plan, call->target) : 0;
      if (to && view->roles[to].id != from)
        jumpers[to] = !jumpers[to] || jumpers[to] == from ? (int64_t)from : SEVERAL;
    }
    XG_EACH_PLANNED(xg_tail_call, call, view->plan, XG_PLAN_TAIL_CALLS) {
      const uint32_t from = view->roles[call->function].id;
      if (!from)
        continue;
      follow_tail_call(job, call);
      const uint32_t to = job->bodies->len ? g_array_index(job->bodies, uint32_t, 0) : 0;
      if (!to || id_among(view, job->bodies) || !stands_alone(view->plan, to))
        continue;
      if (jumpers[to] != from)
        select_bodies(job, names[to]);
      else
        view->roles[to] = (xg_role){from, true, true};
      grown = true;
    }
  }
  g_free(names);
  g_free(jumpers);
  g_array_unref(exports);
}

static bool wake(const selection *job, const char *name) {
  const uint32_t id = id_among(job->view, job->bodies);
  xg_map_function *function = id ? xg_map_find(job->view->map, id) : NULL;
  if (!function || !function->dormant)
    return false;
  function->dormant = false;
  function->symbol = name ? name : function->symbol;
  function->name = NULL;
  return true;
}

/* Code that several functions end in has no name without the library's debug file. */
static void name_after_jumper(xg_map *map, uint32_t id, uint32_t jumper) {
  xg_map_function *function = xg_map_find(map, id);
  if (function->symbol)
    return;
  const char *known = xg_map_find(map, jumper)->symbol;
  char *name = g_strconcat(known, g_str_has_suffix(known, ".shared") ? NULL : ".shared", NULL);
  function->symbol = g_string_chunk_insert(map->strings, name);
  g_free(name);
}

/* What a function jumps to in another library counts as imported. */
static void wake_view(void *identity, void *view, void *libraries) {
  (void)identity;
  selection job = {libraries, view, g_array_new(FALSE, FALSE, sizeof(uint32_t)), NULL};
  GArray *exports = list_exports(view, job.libraries->imports, false);
  bool woken = false;
  for (guint i = 0; i < exports->len; i++) {
    const export *each = &g_array_index(exports, export, i);
    list_bodies(view, each->address, each->is_indirect, job.bodies);
    woken |= wake(&job, each->name);
  }
  while (woken) {
    woken = false;
    XG_EACH_PLANNED(xg_tail_call, call, job.view->plan, XG_PLAN_TAIL_CALLS) {
      const uint32_t from = job.view->roles[call->function].id;
      if (!from || xg_map_find(job.view->map, from)->dormant)
        continue;
      const char *name = follow_tail_call(&job, call);
      if (name && !job.bodies->len)
        add_import(job.libraries->imports, name, NULL);
      if (!wake(&job, NULL))
        continue;
      name_after_jumper(job.view->map, id_among(job.view, job.bodies), from);
      woken = true;
    }
  }
  g_array_unref(exports);
  g_array_unref(job.bodies);
}

void xg_libraries_wake(xg_libraries *libraries) {
  for (guint known = 0; libraries->imports && known < g_hash_table_size(libraries->imports);) {
    known = g_hash_table_size(libraries->imports);
    g_hash_table_foreach(libraries->views, wake_view, libraries);
  }
}

static bool is_basic(const xg_object *library) {
  const char *name = library->map->module;
  return xg_is_c_library(name) || g_str_has_prefix(name, "libm.so") ||
         g_str_has_prefix(name, "libstdc++.so");
}

static xg_error *select_functions(xg_libraries *libraries, xg_object *view, bool all) {
  selection job = {libraries, view, g_array_new(FALSE, FALSE, sizeof(uint32_t)), NULL};
  GArray *exports = list_exports(view, libraries->imports, all);
  for (guint i = 0; i < exports->len; i++) {
    const export *each = &g_array_index(exports, export, i);
    list_bodies(view, each->address, each->is_indirect, job.bodies);
    select_bodies(&job, each->name);
  }
  select_jump_targets(&job);
  xg_map_tail_calls(view);
  g_array_unref(exports);
  g_array_unref(job.bodies);
  return job.error;
}

static xg_error *make_view(xg_libraries *libraries, xg_object *library, bool all, xg_object **out) {
  xg_error *error = xg_object_read_again(library, out);
  if (error)
    return error;
  xg_object *view = *out;
  xg_object_open_code(view);
  if (!library->plan)
    library->plan = xg_plan_find_or_make(view->map);
  view->plan = xg_plan_ref(library->plan);
  view->roles = g_new0(xg_role, xg_plan_function_count(view->plan) + 1);
  return select_functions(libraries, view, all);
}

xg_error *xg_libraries_view(xg_libraries *libraries, xg_object *library, GArray *library_code,
                            xg_object **view) {
  begin(libraries);
  xg_error *error = NULL;
  if (!(*view = g_hash_table_lookup(libraries->views, library->identity))) {
    const bool all = is_basic(library) && g_hash_table_contains(libraries->imports, "dlopen");
    GArray *imported = list_exports(library, libraries->imports, false);
    error = all || imported->len ? make_view(libraries, library, all, view) : NULL;
    g_array_unref(imported);
    if (error || !*view || !(*view)->map->function_count) {
      g_clear_pointer(view, xg_object_unref);
      return error;
    }
    g_hash_table_insert(libraries->views, g_strdup(library->identity), *view);
    wake_view(NULL, *view, libraries);
  }
  g_clear_pointer(&(*view)->library_code, g_array_unref);
  (*view)->library_code = g_array_ref(library_code);
  return NULL;
}
