#include "profile/threads.h"

#include "support/text/text.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_BYTES = 30 };

static int compare_holds(const xg_hold *a, const xg_hold *b) {
  const int order = strcmp(a->waiter, b->waiter);
  return order ? order : strcmp(a->holder, b->holder);
}

void xg_add_hold(xg_profile *profile, xg_hold hold) {
  GArray *holds = profile->holds =
      profile->holds ? profile->holds : g_array_new(FALSE, FALSE, sizeof hold);
  guint low = 0;
  for (guint high = holds->len; low < high;) {
    const guint middle = low + (high - low) / 2;
    if (compare_holds(&g_array_index(holds, xg_hold, middle), &hold) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == holds->len || compare_holds(&g_array_index(holds, xg_hold, low), &hold) != 0)
    g_array_insert_vals(holds, low,
                        &(xg_hold){xg_profile_text(profile, hold.waiter),
                                   xg_profile_text(profile, hold.holder), 0, 0},
                        1);
  g_array_index(holds, xg_hold, low).count += hold.count;
  g_array_index(holds, xg_hold, low).total += hold.total;
}

GHashTable *xg_functions_by_name(const xg_profile *profile) {
  GHashTable *indexes = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = profile->function_count; i-- > 1;)
    g_hash_table_insert(indexes, (char *)profile->functions[i].name, GSIZE_TO_POINTER(i));
  return indexes;
}

static void set_name(xg_profile *profile, guint64 key, const char *name) {
  if (!profile->thread_names)
    profile->thread_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  g_hash_table_insert(profile->thread_names, g_memdup2(&key, sizeof key),
                      (char *)xg_profile_text(profile, name));
}

void xg_keep_thread_name(xg_profile *profile, uint32_t process, uint32_t id, const char *name) {
  set_name(profile, xg_pair(process, id), name);
  set_name(profile, xg_pair(0, id), name);
}

const char *xg_thread_name(const xg_profile *profile, uint32_t process, uint32_t id) {
  if (profile->recording.ours && id >= XG_FIRST_FIBER)
    return id >= XG_FIRST_COROUTINE ? "coroutine" : "fiber";
  return profile->thread_names
             ? g_hash_table_lookup(profile->thread_names, &(guint64){xg_pair(process, id)})
             : NULL;
}

xg_human xg_thread_human(const xg_profile *profile, uint32_t process, uint32_t id) {
  const char *name = xg_thread_name(profile, process, id);
  char *printable = name ? xg_printable(name) : NULL;
  while (printable && strlen(printable) > NAME_BYTES)
    *g_utf8_prev_char(strchr(printable, '\0')) = '\0';
  xg_human human;
  g_snprintf(human.text, sizeof human.text, printable ? "%" PRIu32 " (%s)" : "%" PRIu32, id,
             printable);
  g_free(printable);
  return human;
}

static void adopt_name(void *key, void *name, void *profile) {
  set_name(profile, *(const guint64 *)key, name);
}

void xg_adopt_thread_names(xg_profile *profile, const xg_profile *other) {
  if (other->thread_names)
    g_hash_table_foreach(other->thread_names, adopt_name, profile);
}
