#include "record/sites/site.h"

#include "support/text/units.h"

static const xg_site_provider *const providers[] = {
#define PROVIDER(name) &(name),
#include "record/sites/providers.def"
};

static const char *const reasons[XG_REFUSALS] = {
    [XG_REFUSED_UNKNOWN_CODE] = "the compiler's hook is not of a form that xgraph knows",
    [XG_REFUSED_CHANGED_CODE] = "something else, such as a debugger, has changed the code",
    [XG_REFUSED_LIVE_FLAGS] = "a conditional tail call needs the flags that a hook changes",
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

char *xg_describe_refusals(const GArray *sites, xg_object *object) {
  GString *text = g_string_new(NULL);
  for (xg_refusal reason = 0; reason < XG_REFUSALS; reason++)
    if (reasons[reason])
      describe_reason(text, sites, object, reason);
  return g_string_free(text, text->len == 0);
}
