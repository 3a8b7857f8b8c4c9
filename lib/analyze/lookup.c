#include "analyze/lookup.h"

#include "profile/labels.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"

#include <string.h>

enum { LISTED_CHOICES = 5, CHOICE_WIDTH = 100 };

typedef enum { BY_ID, BY_FULL_NAME, BY_SHORT_NAME, BY_ENDING, NO_MATCH } closeness;

static bool is_id(const xg_function *function, const char *name) {
  guint64 id;
  return *name == '#' && g_ascii_string_to_unsigned(name + 1, 10, 0, UINT32_MAX, &id, NULL) &&
         id == function->id;
}

static bool ends_after_qualifier(const char *text, const char *ending) {
  size_t size = strlen(text), ending_size = strlen(ending);
  return ending_size && size > ending_size && g_str_has_suffix(text, ending) &&
         strchr(":. ", text[size - ending_size - 1]);
}

static closeness match(const xg_function *function, const char *short_name, const char *name) {
  if (is_id(function, name))
    return BY_ID;
  if (strcmp(function->name, name) == 0 || g_strcmp0(function->symbol, name) == 0)
    return BY_FULL_NAME;
  if (strcmp(short_name, name) == 0)
    return BY_SHORT_NAME;
  return ends_after_qualifier(short_name, name) ? BY_ENDING : NO_MATCH;
}

bool xg_answers_to(const xg_function *function, const char *name) {
  char *short_name = xg_short_name(function);
  const bool fits = match(function, short_name, name) != NO_MATCH;
  g_free(short_name);
  return fits;
}

bool xg_is_row_of(const xg_function *function, const char *name) {
  if (!function->label)
    return false;
  char *bare = g_strndup(function->name, xg_origin_name_size(function));
  const bool fits = xg_answers_to(
      &(xg_function){.id = function->origin, .name = bare, .symbol = function->symbol}, name);
  g_free(bare);
  return fits;
}

bool xg_has_rows(const xg_profile *profile, const char *name) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (xg_is_row_of(&profile->functions[i], name))
      return true;
  return false;
}

static xg_error *fail_ambiguous(const xg_profile *profile, const char *name, const GArray *found) {
  GString *choices = g_string_new(NULL);
  char **names = xg_all_short_names(profile);
  for (guint i = 0; i < MIN(found->len, LISTED_CHOICES); i++) {
    uint32_t index = g_array_index(found, uint32_t, i);
    const xg_function *function = &profile->functions[index];
    char *shown = xg_text_shorten(names[index], CHOICE_WIDTH);
    g_string_append_printf(choices, "%s'%s' or '#%u' (%s)", i ? ", " : "", shown, function->id,
                           xg_human_counted(function->calls.count, "call").text);
    g_free(shown);
  }
  xg_error *error = xg_fail_usage("'%s' fits %u functions; choose from %s%s", name, found->len,
                                  choices->str, found->len > LISTED_CHOICES ? ", ..." : "");
  g_strfreev(names);
  g_string_free(choices, TRUE);
  return error;
}

static xg_error *fail_unknown(const xg_profile *profile, const char *name,
                              const GPtrArray *short_names) {
  bool named = false;
  for (size_t i = 1; i < profile->function_count; i++)
    named |= !profile->functions[i].unnamed;
  char *hint = xg_did_you_mean(name, (const char **)short_names->pdata, short_names->len);
  xg_error *error =
      xg_fail("%s: it has no call of a function named '%s'%s", profile->title, name,
              named ? hint : "; give its names with -m, or the function's id, as in '#12'");
  g_free(hint);
  return error;
}

/* Overloads and instances of a template are printed with as much as tells them apart. */
static void find_as_printed(const xg_profile *profile, const char *name, GArray *found) {
  char **printed = xg_all_short_names(profile);
  for (uint32_t i = 1; i < profile->function_count; i++)
    if (strcmp(printed[i], name) == 0)
      g_array_append_val(found, i);
  g_strfreev(printed);
}

char **xg_all_short_names(const xg_profile *profile) {
  size_t count = profile->function_count - 1;
  uint32_t *indexes = g_new(uint32_t, count);
  for (uint32_t i = 0; i < count; i++)
    indexes[i] = i + 1;
  char **callees = xg_short_names(profile, indexes, count);
  GPtrArray *names = g_ptr_array_new();
  g_ptr_array_add(names, g_strdup("(other calls)"));
  for (size_t i = 0; i <= count; i++) /* with the NULL that ends the list */
    g_ptr_array_add(names, callees[i]);
  g_free(callees);
  g_free(indexes);
  return (char **)g_ptr_array_free(names, FALSE);
}

xg_error *xg_lookup_function(const xg_profile *profile, const char *name, uint32_t *function) {
  GPtrArray *short_names = g_ptr_array_new_with_free_func(g_free);
  GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  closeness best = NO_MATCH;
  for (uint32_t i = 1; i < profile->function_count; i++) {
    g_ptr_array_add(short_names, xg_short_name(&profile->functions[i]));
    closeness own = match(&profile->functions[i], short_names->pdata[i - 1], name);
    if (own < best)
      g_array_set_size(found, 0);
    best = MIN(best, own);
    if (own == best && own != NO_MATCH)
      g_array_append_val(found, i);
  }
  if (!found->len)
    find_as_printed(profile, name, found);
  xg_error *error = !found->len      ? fail_unknown(profile, name, short_names)
                    : found->len > 1 ? fail_ambiguous(profile, name, found)
                                     : NULL;
  if (!error)
    *function = g_array_index(found, uint32_t, 0);
  g_array_unref(found);
  g_ptr_array_unref(short_names);
  return error;
}
