/* Functions are grouped by name. While a group holds two functions of one profile, it is split by
 * the next key that tells them apart. */
#include "profile/counterparts.h"

#include "profile/numbered.h"
#include "support/containers/array.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
  BY_NAME,
  BY_FILE,
  BY_FOLDER, /* each step looks one folder further up, as builds differ in the first ones */
  BY_LAST_FOLDER = BY_FOLDER + 7,
  BY_CLONE_KIND,
  BY_SYMBOL_STEM,
  BY_POSITION,
} match_step;

typedef struct {
  const xg_function *function;
  const char *key; /* for the current step; NULL if unknown */
  uint32_t profile, rank;
} candidate;

typedef struct {
  const xg_profile *const *profiles;
  xg_match_rule rule;
  GRegex *clone_suffix, *unstable_suffix;
  GStringChunk *keys;
  xg_numbering *numbering; /* NULL unless there are just two builds */
  xg_matching matching;
} matcher;

/* Compilers append these to a symbol. Demanglers show them as "f() (.isra.0)" or in [clone ]. */
#define UNSTABLE_SUFFIX "\\.(?:llvm|__uniq|lto_priv)\\.[0-9A-F]+|\\.[0-9]+"
#define CLONE_SUFFIX                                                                               \
  "(?:" UNSTABLE_SUFFIX "|\\.(?:isra|part|constprop|cold|localalias|specialized|argprom|argelim"   \
  "|retelim|memprof|cfi)\\b)++"

static const char *without(matcher *state, const GRegex *pattern, const char *text) {
  if (!text || !strchr(text, '.'))
    return text;
  char *rest = g_regex_replace_literal(pattern, text, -1, 0, "", 0, NULL);
  const char *key = rest && *rest ? g_string_chunk_insert(state->keys, rest) : text;
  g_free(rest);
  return key;
}

static const char *last_components(const char *path, unsigned count) {
  if (!path)
    return NULL;
  const char *at = path + strlen(path);
  while (at > path && !((at[-1] == '/' || at[-1] == '\\') && --count == 0))
    at--;
  return at;
}

static const char *key_of(matcher *state, const candidate *item, match_step step) {
  const xg_function *function = item->function;
  if (step == BY_NAME && function->unnamed && state->rule != XG_MATCH_EXACT) {
    char id[16]; /* which changes less often than an address */
    g_snprintf(id, sizeof id, "#%u", xg_id_in_map(function));
    char *key = g_strconcat(id, function->label ? " " : "", function->label, NULL);
    const char *kept = g_string_chunk_insert(state->keys, key);
    g_free(key);
    return kept;
  }
  const char *stem = step == BY_NAME && state->numbering
                         ? xg_numbered_stem(state->numbering, function->name)
                         : NULL;
  if (step == BY_NAME)
    return state->rule == XG_MATCH_EXACT
               ? function->name
               : without(state, state->clone_suffix, stem ? stem : function->name);
  const char *symbol = function->symbol ? function->symbol : function->name;
  if (step == BY_CLONE_KIND)
    return without(state, state->unstable_suffix, function->name);
  if (step == BY_SYMBOL_STEM)
    return without(state, state->clone_suffix, symbol);
  return last_components(xg_function_location(state->profiles[item->profile], function).file,
                         1 + step - BY_FILE);
}

static int compare_places(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  return a->profile != b->profile ? XG_COMPARE(a->profile, b->profile)
                                  : XG_COMPARE(a->function->id, b->function->id);
}

static int compare_keys(const void *left, const void *right) {
  int order = strcmp(((const candidate *)left)->key, ((const candidate *)right)->key);
  return order ? order : compare_places(left, right);
}

static int compare_ids(const void *left, const void *right) {
  return XG_COMPARE(((const candidate *)left)->function->id,
                    ((const candidate *)right)->function->id);
}

static void assign(matcher *state, const candidate *item, uint32_t number) {
  const xg_function *first = state->profiles[item->profile]->functions;
  state->matching.numbers[item->profile][item->function - first] = number;
}

/* Only their order is left. Ids keep it even where a run called just some of them, so they are
 * used if there are no more ids than functions. */
static void number_by_position(matcher *state, candidate *group, size_t size) {
  uint32_t functions = 0, ids = 0;
  for (size_t i = 0; i < size; i++) {
    group[i].rank = i && group[i].profile == group[i - 1].profile ? group[i - 1].rank + 1 : 0;
    functions = MAX(functions, group[i].rank + 1);
  }
  qsort(group, size, sizeof *group, compare_ids);
  for (size_t i = 0; i < size; i++)
    ids += !i || compare_ids(&group[i - 1], &group[i]);
  for (size_t i = 0, id_rank = 0; i < size; i++) {
    id_rank += i && compare_ids(&group[i - 1], &group[i]);
    assign(state, &group[i],
           state->matching.count + (ids == functions ? (uint32_t)id_rank : group[i].rank));
  }
  state->matching.count += functions;
}

static bool is_ambiguous(const candidate *group, size_t size) {
  for (size_t i = 1; i < size; i++)
    if (group[i].profile == group[i - 1].profile)
      return true;
  return false;
}

/* Sets the keys, and tells whether the group should be split by them. */
static bool try_step(matcher *state, candidate *group, size_t size, match_step step) {
  bool splits = step == BY_NAME || (step == BY_FILE && state->rule == XG_MATCH_EXACT && size > 1);
  if (!splits && !is_ambiguous(group, size))
    return false;
  for (size_t i = 0; i < size; i++) {
    if (!(group[i].key = key_of(state, &group[i], step)))
      return false;
    splits |= i && group[i].profile == group[i - 1].profile &&
              strcmp(group[i].key, group[i - 1].key) != 0;
  }
  return splits;
}

static bool are_numbered(matcher *state, const candidate *group, size_t size) {
  bool numbered = false;
  for (size_t i = 0; state->numbering && i < size && !numbered; i++)
    numbered = xg_numbered_stem(state->numbering, group[i].function->name);
  return numbered;
}

/* False if they are too many to be matched so. */
static bool number_by_likeness(matcher *state, const candidate *group, size_t size) {
  xg_numbered *members = g_new(xg_numbered, size);
  for (size_t i = 0; i < size; i++)
    members[i] = (xg_numbered){group[i].function, group[i].profile, 0};
  const uint32_t count = xg_match_numbered(state->numbering, members, size);
  for (size_t i = 0; count && i < size; i++)
    assign(state, &group[i], state->matching.count + members[i].number);
  state->matching.count += count;
  g_free(members);
  return count;
}

/* The group is in order of profile, then id. Recursion is as deep as there are steps. */
static void number_group(matcher *state, candidate *group, size_t size, match_step step) {
  if (step == BY_FILE && are_numbered(state, group, size) && number_by_likeness(state, group, size))
    return;
  while (step < BY_POSITION && !try_step(state, group, size, step))
    step++;
  if (step == BY_POSITION) {
    /* Debug information can give a numbered function its parent's name, as gcc's does for OpenMP.
     */
    if (!state->numbering || !is_ambiguous(group, size) || !number_by_likeness(state, group, size))
      number_by_position(state, group, size);
    return;
  }
  qsort(group, size, sizeof *group, compare_keys);
  for (size_t start = 0, end = 0; start < size; start = end) {
    while (end < size && strcmp(group[start].key, group[end].key) == 0)
      end++;
    number_group(state, group + start, end - start, step + 1);
  }
}

static xg_matching match(const xg_profile *const *profiles, size_t count, xg_match_rule rule,
                         size_t base_count) {
  matcher state = {
      .profiles = profiles,
      .rule = rule,
      .numbering = base_count ? xg_numbering_create(profiles, base_count, count) : NULL,
      .clone_suffix = g_regex_new("(?:" CLONE_SUFFIX "| \\(" CLONE_SUFFIX
                                  "\\)| \\[clone " CLONE_SUFFIX "\\])++(?:$|(*SKIP)(*FAIL))",
                                  G_REGEX_RAW, 0, NULL),
      .unstable_suffix = g_regex_new(UNSTABLE_SUFFIX, G_REGEX_RAW, 0, NULL),
      .keys = g_string_chunk_new(4096),
      .matching = {.numbers = g_new0(uint32_t *, count + 1), .count = 1},
  };
  size_t size = 0;
  for (size_t i = 0; i < count; i++)
    size += profiles[i]->function_count - 1;
  candidate *all = g_new(candidate, size + 1), *next = all;
  for (uint32_t i = 0; i < count; i++) {
    state.matching.numbers[i] = g_new0(uint32_t, profiles[i]->function_count);
    for (size_t j = 1; j < profiles[i]->function_count; j++)
      *next++ = (candidate){.function = &profiles[i]->functions[j], .profile = i};
  }
  number_group(&state, all, size, BY_NAME);
  xg_numbering_free(state.numbering);
  g_free(all);
  g_string_chunk_free(state.keys);
  g_regex_unref(state.unstable_suffix);
  g_regex_unref(state.clone_suffix);
  return state.matching;
}

xg_matching xg_match_functions(const xg_profile *const *profiles, size_t count,
                               xg_match_rule rule) {
  return match(profiles, count, rule, 0);
}

xg_matching xg_match_two_builds(const xg_profile *const *profiles, size_t base_count,
                                size_t count) {
  return match(profiles, count, XG_MATCH_ACROSS_BUILDS, base_count);
}

void xg_matching_clear(xg_matching *matching) {
  for (uint32_t **numbers = matching->numbers; numbers && *numbers; numbers++)
    g_free(*numbers);
  g_free(matching->numbers);
  *matching = (xg_matching){0};
}
