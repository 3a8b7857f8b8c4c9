#include "record/sites/site.h"

#include "support/containers/array.h"
#include "support/text/units.h"

#include <stdlib.h>

static const xg_site_provider *const providers[] = {
#define PROVIDER(name) &(name),
#include "record/sites/providers.def"
};

static const char *const reasons[XG_REFUSALS] = {
    [XG_REFUSED_UNKNOWN_CODE] = "the compiler's hook is not of a form that xgraph knows",
    [XG_REFUSED_CHANGED_CODE] = "a debugger, or a guard for a system call, has changed the code",
    [XG_REFUSED_LIVE_FLAGS] = "it needs the flags where a hook would change them",
    [XG_REFUSED_NO_UNWIND_TABLE] = "it has no unwind table",
    [XG_REFUSED_UNDECODABLE] = "it has bytes that are no known instruction",
    [XG_REFUSED_ENTERED_MIDWAY] = "something calls its middle, or jumps where no patch can follow",
    [XG_REFUSED_UNKNOWN_FLOW] = "it holds data, or code that is reached in an unknown way",
    [XG_REFUSED_ODD_STACK] =
        "it begins or ends with other things on the stack than its return address",
    [XG_REFUSED_NO_ROOM] = "an entry or an exit has no room for a jump, and there is none nearby",
};

GArray *xg_find_sites(xg_object *object, bool has_ring) {
  GArray *sites = g_array_new(FALSE, FALSE, sizeof(xg_site));
  for (size_t i = 0; i < G_N_ELEMENTS(providers); i++) {
    const guint first = sites->len;
    if (has_ring || !providers[i]->needs_ring)
      providers[i]->find(object, sites);
    for (guint j = first; j < sites->len; j++)
      g_array_index(sites, xg_site, j).provider = providers[i];
  }
  return sites;
}

static int compare_sites(const void *left, const void *right) {
  const xg_site *a = left, *b = right;
  return a->id != b->id ? XG_COMPARE(a->id, b->id) : XG_COMPARE(a->address, b->address);
}

static bool is_in_order(const xg_site *sites, size_t count) {
  for (size_t i = 1; i < count; i++)
    if (sites[i].id < sites[i - 1].id)
      return false;
  return true;
}

void xg_add_planned_sites(GArray *sites, const xg_trampolines *trampolines) {
  const xg_object *object = trampolines->object;
  const guint first = sites->len;
  const uint64_t start = trampolines->address - trampolines->bias;
  for (guint i = 0, own = 0; i < trampolines->sleds->len; i++) {
    const xg_trampoline_sled *sled = &g_array_index(trampolines->sleds, xg_trampoline_sled, i);
    /* Twins are in the order of their sleds. */
    while (sled->source && own < first &&
           g_array_index(sites, xg_site, own).address != sled->source)
      own++;
    if (sled->source && own < first)
      g_array_index(sites, xg_site, own++).twin = start + sled->start;
    const xg_site site = {start + sled->at,
                          sled->kind,
                          .id = sled->id,
                          .body = sled->body,
                          .room_at = sled->room_at,
                          .guard_bytes = sled->guard_bytes,
                          .provider = &xg_xray_sleds};
    g_array_append_val(sites, site);
  }
  for (uint32_t i = 1; object->plan && i <= xg_plan_function_count(object->plan); i++) {
    const xg_planned_function *function = xg_plan_function(object->plan, i);
    const xg_site site = {function->entry, .id = object->roles[i].id,
                          .refusal = function->refusal         ? function->refusal
                                     : trampolines->changed[i] ? XG_REFUSED_CHANGED_CODE
                                                               : XG_REFUSED_NO_ROOM};
    g_array_append_vals(sites, &site, site.id && !xg_trampolines_serve(trampolines, i));
  }
  if (sites->len > first && !is_in_order(&g_array_index(sites, xg_site, first), sites->len - first))
    qsort(&g_array_index(sites, xg_site, first), sites->len - first, sizeof(xg_site),
          compare_sites);
}

void xg_refuse_whole_functions(GArray *sites) {
  GHashTable *refused = g_hash_table_new(NULL, NULL);
  XG_EACH_SITE(site, sites) {
    if (site->refusal && site->id)
      g_hash_table_add(refused, GUINT_TO_POINTER(site->id));
  }
  XG_EACH_SITE(site, sites) {
    if (!site->refusal && g_hash_table_contains(refused, GUINT_TO_POINTER(site->id)))
      site->refusal = XG_REFUSED_WITH_FUNCTION;
    site->state = site->refusal ? XG_SITE_REFUSED : XG_SITE_OFF;
  }
  g_hash_table_unref(refused);
}

static void describe_reason(GString *text, const GArray *sites, xg_object *object,
                            xg_refusal reason) {
  GHashTable *functions = g_hash_table_new(NULL, NULL);
  const char *example = NULL;
  unsigned others = 0;
  XG_EACH_SITE(site, sites) {
    others += site->refusal == reason && !site->id;
    if (site->refusal == reason && site->id &&
        g_hash_table_add(functions, GUINT_TO_POINTER(site->id)) && !example)
      example = xg_map_name(object->map, xg_map_find(object->map, site->id));
  }
  const unsigned count = g_hash_table_size(functions);
  if (count)
    g_string_append_printf(text, "%s%s of %s not traced%s%s%s: %s", text->len ? "; " : "",
                           xg_human_counted(count, "function").text, object->map->module,
                           example ? count > 1 ? " (such as " : " (" : "", example ? example : "",
                           example ? ")" : "", reasons[reason]);
  if (others)
    g_string_append_printf(text, "%s%s of %s not traced: %s", text->len ? "; " : "",
                           xg_human_counted(others, "event site").text, object->map->module,
                           reasons[reason]);
  g_hash_table_unref(functions);
}

/* The first site of each function that is refused for a reason of its own, and that may be called.
 */
static GPtrArray *find_refused(const GArray *sites, const xg_object *object) {
  GPtrArray *refused = g_ptr_array_new();
  uint32_t last = 0;
  XG_EACH_SITE(site, sites) {
    if (site->id && site->id != last && reasons[site->refusal] &&
        !xg_map_find(object->map, last = site->id)->dormant)
      g_ptr_array_add(refused, site);
  }
  return refused;
}

void xg_list_refusals(const GArray *sites, xg_object *object, GPtrArray *lines) {
  GPtrArray *refused = find_refused(sites, object);
  g_ptr_array_add(lines, g_strdup_printf("%s: patched %zu of %zu functions", object->map->module,
                                         object->map->function_count - refused->len,
                                         object->map->function_count));
  for (guint i = 0; i < refused->len; i++) {
    const xg_site *site = refused->pdata[i];
    g_ptr_array_add(lines,
                    g_strdup_printf("%s: not %s: %s", object->map->module,
                                    xg_map_name(object->map, xg_map_find(object->map, site->id)),
                                    reasons[site->refusal]));
  }
  g_ptr_array_unref(refused);
}

char *xg_describe_refusals(const GArray *sites, xg_object *object) {
  GString *text = g_string_new(NULL);
  for (xg_refusal reason = 0; reason < XG_REFUSALS; reason++)
    if (reasons[reason])
      describe_reason(text, sites, object, reason);
  return g_string_free(text, text->len == 0);
}
