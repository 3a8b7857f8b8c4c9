/* What symbols add to the plan, where there are any: cold parts, clones, and code that is not the
 * program's business. */
#include "record/sites/plan/survey.h"

#include "symbols/binary/elf_file.h"
#include "symbols/map/clones.h"
#include "x86/wrapping.h"

#include <string.h>

enum { LARGEST_FORWARDER = 32 };

/* Start-up code, the hooks of other profilers, and the unwinder's ways in and out. A name that ends
 * in a star is a prefix. */
static const char *const undrawn[] = {"_start",
                                      "_init",
                                      "_fini",
                                      "__libc_csu_*",
                                      "_dl_relocate_static_pie",
                                      "__cxa_finalize",
                                      "mcount",
                                      "_mcount",
                                      "__fentry__",
                                      "__return__",
                                      "__morestack*",
                                      "__generic_morestack*",
                                      "__generic_releasestack",
                                      "__splitstack_*",
                                      "_Unwind_R*",
                                      "_Unwind_ForcedUnwind",
                                      "_Unwind_Backtrace",
                                      "__gxx_personality*",
                                      "__gcc_personality*",
                                      "rust_eh_personality",
                                      NULL};
/* Those of the C library that start threads, or switch stacks for good. */
static const char *const undrawn_in_libc[] = {"__libc_start_*", "clone",           "__clone",
                                              "clone3",         "__clone3",        "getcontext",
                                              "setcontext",     "__start_context", NULL};
const char *const xg_returning_twice[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp",
                                          "vfork",  "__vfork", NULL};

static bool is_listed(const char *const *list, const char *name) {
  for (; *list; list++) {
    size_t same = 0;
    while ((*list)[same] && (*list)[same] == name[same])
      same++;
    if ((*list)[same] == '*' || (*list)[same] == name[same])
      return true;
  }
  return false;
}

/* A sanitizer's runtime has a thread without thread-local storage. */
static bool is_of_sanitizer(const char *name) {
  static const char *const marks[] = {"__sanitizer", "__interceptor_", "__interception",
                                      "__asan",      "__lsan",         "__msan",
                                      "__tsan",      "__ubsan",        NULL};
  for (const char *at = name; (at = strstr(at, "__")); at++)
    for (const char *const *mark = marks; *mark; mark++)
      if (at[2] == (*mark)[2] && g_str_has_prefix(at, *mark))
        return true;
  return false;
}

/* Both of Rust's manglings spell each part of a path with its length. A thread's function may be
 * inlined in the one that marks where backtraces end. */
static bool starts_rust(const char *name, const xg_region *region) {
  return strstr(name, "3std") &&
         (strstr(name, "2rt10lang_start") || strstr(name, "2rt19lang_start_internal") ||
          strstr(name, "3new12thread_start") ||
          (strstr(name, "28__rust_begin_short_backtrace") &&
           region->entry.end - region->entry.start <= LARGEST_FORWARDER));
}

static xg_region *heed_symbol(xg_survey *survey, uint64_t address, const char *name) {
  xg_region *region = xg_region_at(survey, address);
  if (!region || region->entry.start != address) {
    survey->instructions[xg_instruction_at(survey, address)].marks |= XG_IS_PINNED;
    return NULL;
  }
  if (is_listed(xg_returning_twice, name))
    region->flags |= XG_FRAGMENT_RETURNS_TWICE | XG_FRAGMENT_UNDRAWN;
  if (is_listed(undrawn, name) || (survey->is_libc && is_listed(undrawn_in_libc, name)) ||
      is_of_sanitizer(name) || starts_rust(name, region))
    region->flags |= XG_FRAGMENT_UNDRAWN;
  return region;
}

static void find_setjmp(xg_survey *survey) {
  XG_EACH_REGION(region, survey) {
    const uint32_t first = xg_past_end_branch(survey, region, region->first);
    if ((survey->instructions[first].marks & XG_IS_BARE) &&
        xg_x86_saves_context(xg_code_from(survey->code, survey->instructions[first].at))) {
      region->flags |= XG_FRAGMENT_RETURNS_TWICE | XG_FRAGMENT_UNDRAWN;
      survey->is_libc = true;
    }
  }
}

/* glibc cancels a thread only if it finds it at these very addresses. */
static void fix_cancellable(xg_survey *survey) {
  xg_region *region =
      xg_region_at(survey, xg_x86_find_cancellable(xg_code_from(survey->code, survey->low)));
  if (!region)
    return;
  region->flags |= XG_FRAGMENT_UNDRAWN;
  for (uint32_t i = region->first; i < region->end; i++)
    survey->instructions[i].marks |= XG_IS_FIXED;
}

static void heed_export(void *survey, const char *name, const GElf_Sym *symbol) {
  xg_region *region = symbol->st_shndx && GELF_ST_TYPE(symbol->st_info) != STT_TLS
                          ? heed_symbol(survey, symbol->st_value, name)
                          : NULL;
  if (region)
    region->flags |= XG_FRAGMENT_TAKEN;
}

void xg_heed_symbols(xg_survey *survey) {
  find_setjmp(survey);
  if (survey->is_libc)
    fix_cancellable(survey);
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(survey->code, &count);
  for (size_t i = 0; i < count; i++) {
    xg_region *region = heed_symbol(survey, symbols[i].start, symbols[i].name);
    if (region)
      region->flags |= xg_clone_of(symbols[i].name).is_cold ? XG_FRAGMENT_COLD : XG_FRAGMENT_NAMED;
  }
  xg_elf_visit_dynamic_symbols(survey->elf, heed_export, survey);
}

typedef struct {
  const xg_function_symbol *symbol;
  uint32_t function;
  bool is_copy;
} namesake;

static uint32_t function_of(const xg_survey *survey, const xg_function_symbol *symbol) {
  const xg_region *region = xg_region_at(survey, symbol->start);
  return region && region->entry.start == symbol->start && (region->flags & XG_FRAGMENT_ENTRY)
             ? region->function
             : 0;
}

/* The function of that name in its own file, or else a global one, or else its file's first copy.
 */
static uint32_t origin_among(const GArray *namesakes, const namesake *copy) {
  const namesake *best = copy;
  int best_rank = 0;
  for (guint i = 0; i < namesakes->len; i++) {
    const namesake *each = &g_array_index(namesakes, namesake, i);
    const bool same_file = each->symbol->file == copy->symbol->file;
    const int rank = each->is_copy ? same_file : same_file ? 3 : each->symbol->file ? 0 : 2;
    best = rank > best_rank ? each : best;
    best_rank = MAX(best_rank, rank);
  }
  return best->function;
}

/* Arrays of namesake by name, for the names that have copies. */
static GHashTable *group_copies(const xg_survey *survey) {
  GHashTable *groups =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(survey->code, &count);
  for (int copies = 1; copies >= 0 && (copies || g_hash_table_size(groups)); copies--) {
    for (size_t i = 0; i < count; i++) {
      const xg_clone clone = xg_clone_of(symbols[i].name);
      const namesake found = {&symbols[i], function_of(survey, &symbols[i]), clone.is_copy};
      if (clone.is_copy != copies || !found.function)
        continue;
      char *name = g_strndup(symbols[i].name, clone.stem);
      GArray *group = g_hash_table_lookup(groups, name);
      if (!group && copies)
        g_hash_table_insert(groups, g_steal_pointer(&name),
                            group = g_array_new(FALSE, FALSE, sizeof found));
      if (group)
        g_array_append_val(group, found);
      g_free(name);
    }
  }
  return groups;
}

static void relate_copies(void *name, void *namesakes, void *plan) {
  (void)name;
  const GArray *group = namesakes;
  for (guint i = 0; i < group->len; i++) {
    const namesake *each = &g_array_index(group, namesake, i);
    xg_planned_function *function = xg_plan_function(plan, each->function);
    if (!each->is_copy)
      continue;
    const uint32_t origin = xg_plan_function(plan, origin_among(group, each))->origin;
    function->origin = xg_plan_function(plan, origin)->origin == origin ? origin : function->origin;
    if (xg_clone_of(each->symbol->name).is_part && function->origin != each->function)
      function->flags |= XG_PLANNED_PART;
  }
}

static void find_own_calls(const xg_survey *survey, const xg_region *region, uint32_t origin) {
  for (uint32_t i = region->first; i < region->end; i++) {
    const xg_instruction *call = &survey->instructions[i];
    const xg_region *callee = call->kind == XG_X86_CALL ? xg_region_at(survey, call->target) : NULL;
    xg_planned_function *part =
        callee && callee->function ? xg_plan_function(survey->plan, callee->function) : NULL;
    if (part && (part->flags & XG_PLANNED_PART) && part->origin == origin && !part->own_call)
      part->own_call = call->at + call->size;
  }
}

static void add_tableless(const xg_survey *survey) {
  GArray *functions = survey->plan->tables[XG_PLAN_FUNCTIONS];
  size_t count;
  const xg_function_symbol *symbols = xg_code_functions(survey->code, &count);
  for (size_t i = 0; i < count; i++) {
    const uint32_t index = xg_instruction_over(survey, symbols[i].start);
    const xg_planned_function function = {(uint32_t)symbols[i].start, functions->len + 1, 0,
                                          XG_REFUSED_NO_UNWIND_TABLE, 0};
    if ((survey->instructions[index].marks & XG_IS_OUTSIDE) &&
        (!i || symbols[i - 1].start != symbols[i].start) && !is_listed(undrawn, symbols[i].name) &&
        !xg_clone_of(symbols[i].name).is_cold)
      g_array_append_val(functions, function);
  }
}

void xg_relate_functions(xg_survey *survey) {
  GHashTable *groups = group_copies(survey);
  g_hash_table_foreach(groups, relate_copies, survey->plan);
  xg_index with_parts = {0};
  XG_EACH_PLANNED(xg_planned_function, each, survey->plan, XG_PLAN_FUNCTIONS) {
    if (each->flags & XG_PLANNED_PART)
      xg_index_find_or_add(&with_parts, each->origin, true);
  }
  XG_EACH_REGION(region, survey) {
    if (region->function && xg_index_find(&with_parts, region->function))
      find_own_calls(survey, region, region->function);
  }
  xg_index_clear(&with_parts);
  g_hash_table_unref(groups);
  add_tableless(survey);
}
