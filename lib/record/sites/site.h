/* A site is a spot in an object's code that can be made to store an event. A provider knows one
 * kind of them: where they are, and how to patch one. providers.def lists the providers. */
#ifndef XG_RECORD_SITES_SITE_H
#define XG_RECORD_SITES_SITE_H

#include "record/sites/refusal.h"
#include "record/sites/stubs.h"
#include "record/tracee/object.h"

typedef enum { XG_SITE_OFF, XG_SITE_ON, XG_SITE_REFUSED } xg_site_state;

typedef struct xg_site_provider xg_site_provider;

typedef struct {
  /* The provider sets these. Addresses are the object's own. */
  uint64_t address;
  uint64_t operand;    /* whatever else it needs to patch the site */
  uint64_t flag;       /* of an int that is set to 1 once the site is patched, or 0 */
  uint32_t id;         /* of the function, in the object's map; 0 if the site belongs to none */
  uint64_t twin;       /* the address that a sled jumps to in place of calling a stub, or 0 */
  uint64_t body;       /* where the function's code begins, if it has a room */
  uint8_t room_at;     /* of an entry: how far on there is room to count its calls, or 0 */
  uint8_t guard_bytes; /* before a sled: code that lets some calls pass by it */

  bool takes_frame; /* it is the entry of a coroutine's part */
  bool room_is_filled;
  uint8_t mode; /* the xg_function_mode that it was last switched to */
  const xg_site_provider *provider;
  xg_site_state state;
  xg_refusal refusal;
  uint8_t switch_at, on, off; /* the byte that switches it, and its two values */
  uint8_t aim_at, timed_aim;  /* of a function's sled: the byte that aims it, and its first value */
} xg_site;

/* For a site that belongs to a function. */
static inline bool xg_site_is_entry(const xg_site *site) {
  return site->operand == XG_SLED_ENTRY || site->operand == XG_SLED_ENTRY_WITH_ARGUMENT;
}

struct xg_site_provider {
  /* Appends to an array of xg_site. */
  void (*find)(xg_object *object, GArray *sites);
  /* Adds the stubs that the site needs. `code` begins at the site, as it lies in the process. */
  xg_refusal (*patch)(const xg_site *site, xg_x86_code code, xg_stubs *stubs, xg_x86_patch *patch);
  size_t stub_bytes; /* that each site needs for itself */
  bool needs_ring;   /* its sites are patched only under --ring-size */
};

#define PROVIDER(name) extern const xg_site_provider name;
#include "record/sites/providers.def"
#undef PROVIDER

/* The sites of all providers, as an array of xg_site. */
GArray *xg_find_sites(xg_object *object, bool has_ring);
/* Adds the sleds of trampolines that have been placed, and a refused site for each function that
 * has none for some reason. */
void xg_add_planned_sites(GArray *sites, const xg_trampolines *trampolines);
/* Refuses every site of a function that has one refused, so that it is traced whole or not at all.
 */
void xg_refuse_whole_functions(GArray *sites);
/* Says which functions were refused and why, or is NULL. Free it with g_free. */
char *xg_describe_refusals(const GArray *sites, xg_object *object);
/* A line for each of those. */
void xg_list_refusals(const GArray *sites, xg_object *object, GPtrArray *lines);

#define XG_EACH_SITE(each, sites)                                                                  \
  for (xg_site * (each) = (xg_site *)(sites)->data;                                                \
       (each) && (each) < (xg_site *)(sites)->data + (sites)->len; (each)++)

#endif
