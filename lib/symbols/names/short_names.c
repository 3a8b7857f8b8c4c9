/* A label starts as bare words. Labels that are equal then try one detail after another, and keep
 * those that tell them apart. The types in a list of arguments are labelled in the same way. */
#include "symbols/names/short_names.h"

#include "profile/labels.h"
#include "support/text/text.h"
#include "symbols/names/demangle.h"
#include "symbols/names/name_parts.h"
#include "symbols/names/name_syntax.h"
#include "llvm/demangle.h"

#include <stdlib.h>
#include <string.h>

enum {
  COMFORTABLE_WIDTH = 40, /* a longer name loses its outer scopes */
  SHORT_LIST_WIDTH = 16,  /* a longer list shows only the items that matter */
  TYPE_WIDTH = 56,        /* a longer type loses its arguments again */
  DETAILED_PARTS = 4,     /* counted from the last */
  LIST_ITEMS = 16,
  TYPE_NESTING = 4,
};

typedef struct {
  GArray *parts;
  guint first;                                  /* the outermost part that is shown */
  char *shown[DETAILED_PARTS][XG_DETAIL_KINDS]; /* [0] is for the last part */
  char *text;
} label;

static xg_name_part *part_at(const label *item, guint index) {
  return &g_array_index(item->parts, xg_name_part, index);
}

static void append_part(GString *text, const char *word, char *const *shown) {
  g_string_prepend(text, shown[XG_TRAIT] ? "<" : "");
  g_string_append(text, word);
  if (shown[XG_ARGUMENTS])
    g_string_append_printf(text, g_str_has_suffix(word, "<") ? " <%s>" : "<%s>",
                           shown[XG_ARGUMENTS]);
  if (shown[XG_TRAIT])
    g_string_append_printf(text, " as %s>", shown[XG_TRAIT]);
  if (shown[XG_PARAMETERS])
    g_string_append_printf(text, "(%s)", shown[XG_PARAMETERS]);
  g_string_append(text, shown[XG_QUALIFIERS] ? shown[XG_QUALIFIERS] : "");
}

static void render(label *item) {
  static char *const nothing[XG_DETAIL_KINDS];
  GString *text = g_string_new(NULL);
  for (guint i = item->first; i < item->parts->len; i++) {
    guint from_last = item->parts->len - 1 - i;
    g_string_append(text, i > item->first ? "::" : "");
    append_part(text, part_at(item, i)->word,
                from_last < DETAILED_PARTS ? item->shown[from_last] : nothing);
  }
  g_free(item->text);
  item->text = g_string_free(text, FALSE);
}

/* Shows at least `words` parts besides any closures, and more while they fit in `width`. */
static label make_label(GArray *parts, guint words, size_t width) {
  label item = {.parts = parts, .first = parts->len};
  for (size_t used = 0; item.first; item.first--) {
    const xg_name_part *part = part_at(&item, item.first - 1);
    used += strlen(part->word) + (used ? strlen("::") : 0);
    if (!words && used > width)
      break;
    words -= words && !xg_name_part_is_closure(part);
  }
  render(&item);
  return item;
}

/* Returns its text, for the caller to free. */
static char *finish_label(label *item) {
  for (size_t i = 0; i < DETAILED_PARTS; i++)
    for (size_t kind = 0; kind < XG_DETAIL_KINDS; kind++)
      g_free(item->shown[i][kind]);
  g_array_unref(item->parts);
  return item->text;
}

static size_t count_distinct(char *const *texts, size_t count) {
  GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
  bool absent = false;
  for (size_t i = 0; i < count; i++) {
    if (texts[i])
      g_hash_table_add(seen, texts[i]);
    absent |= !texts[i];
  }
  size_t distinct = g_hash_table_size(seen) + absent;
  g_hash_table_unref(seen);
  return distinct;
}

/* The sets of two or more texts that would look the same, each an array of their positions. */
static GPtrArray *find_clashes(char *const *texts, size_t count) {
  GPtrArray *clashes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  GHashTable *sets =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  for (size_t i = 0; i < count; i++) {
    char *key = xg_printable(texts[i]);
    GArray *set = g_hash_table_lookup(sets, key);
    if (set)
      g_free(key);
    else
      g_hash_table_insert(sets, key, set = g_array_new(FALSE, FALSE, sizeof i));
    if (g_array_append_val(set, i)->len == 2)
      g_ptr_array_add(clashes, g_array_ref(set));
  }
  g_hash_table_unref(sets);
  return clashes;
}

static void tell_apart(label *items, size_t count, unsigned nesting);

static label make_type_label(const char *type) {
  label item = make_label(xg_name_parts(type), 1, 0);
  xg_name_part *last = part_at(&item, item.parts->len - 1);
  if (item.parts->len == 1 && strcmp(last->word, type) == 0) { /* a tuple, say, or an array */
    g_free(last->word);
    last->word = xg_outline_type(type);
  }
  if (!g_strcmp0(last->word, "basic_string") && last->details[XG_ARGUMENTS] &&
      g_str_has_prefix(last->details[XG_ARGUMENTS], "char,"))
    memmove(last->word, last->word + strlen("basic_"), sizeof "string");
  if (last->details[XG_QUALIFIERS] && strchr(last->details[XG_QUALIFIERS], '*'))
    item.shown[0][XG_QUALIFIERS] = g_strdup(last->details[XG_QUALIFIERS]);
  render(&item);
  return item;
}

/* Replaces the item at `position` in each list that has one by its label. */
static void shorten_items(char ***lists, size_t count, unsigned position, unsigned nesting) {
  label *types = g_new(label, count);
  size_t used = 0;
  for (size_t i = 0; i < count; i++)
    if (lists[i][position])
      types[used++] = make_type_label(lists[i][position]);
  if (nesting < TYPE_NESTING)
    tell_apart(types, used, nesting + 1);
  used = 0;
  for (size_t i = 0; i < count; i++) {
    if (!lists[i][position])
      continue;
    char *text = finish_label(&types[used++]);
    g_free(lists[i][position]);
    lists[i][position] = strlen(text) > TYPE_WIDTH ? xg_outline_type(text) : g_strdup(text);
    g_free(text);
  }
  g_free(types);
}

/* The items whose bits are set in `chosen`, with an ellipsis for each run of others. */
static char *join_items(char *const *items, unsigned chosen) {
  GString *text = g_string_new(NULL);
  for (unsigned i = 0; items[i]; i++)
    if (chosen >> i & 1 || i == 0 || chosen >> (i - 1) & 1)
      g_string_append_printf(text, i ? ", %s" : "%s", chosen >> i & 1 ? items[i] : "…");
  return g_string_free(text, FALSE);
}

static size_t count_distinct_joins(char ***lists, size_t count, unsigned chosen) {
  GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
  for (size_t i = 0; i < count; i++)
    g_ptr_array_add(texts, join_items(lists[i], chosen));
  size_t distinct = count_distinct((char **)texts->pdata, count);
  g_ptr_array_unref(texts);
  return distinct;
}

/* Adds the position that separates the most lists, for as long as one helps. */
static unsigned choose_items(char ***lists, size_t count, unsigned positions) {
  unsigned chosen = 0, best = 0;
  size_t distinct = count_distinct_joins(lists, count, chosen);
  do {
    chosen = best;
    for (unsigned position = 0; position < positions && distinct < count; position++) {
      size_t with = count_distinct_joins(lists, count, chosen | 1U << position);
      best = with > distinct ? chosen | 1U << position : best;
      distinct = MAX(distinct, with);
    }
  } while (best != chosen);
  return chosen;
}

/* Replaces each list that is not NULL by a short form that the caller frees. */
static void shorten_lists(char **texts, size_t count, unsigned nesting) {
  char ***lists = g_new(char **, count);
  unsigned positions = 0;
  for (size_t i = 0; i < count; i++) {
    lists[i] = xg_name_split_list(texts[i] ? texts[i] : "", LIST_ITEMS);
    positions = MAX(positions, g_strv_length(lists[i]));
  }
  for (unsigned position = 0; position < positions; position++)
    shorten_items(lists, count, position, nesting);
  unsigned chosen = choose_items(lists, count, positions);
  for (size_t i = 0; i < count; i++) {
    char *whole = texts[i] ? join_items(lists[i], ~0U) : NULL;
    bool too_long = whole && strlen(whole) > SHORT_LIST_WIDTH;
    texts[i] = too_long ? join_items(lists[i], chosen) : g_strdup(whole);
    g_free(whole);
    g_strfreev(lists[i]);
  }
  g_free(lists);
}

static char *detail_of(const label *item, guint from_last, xg_name_detail kind) {
  guint count = item->parts->len;
  return item->first + from_last < count ? part_at(item, count - 1 - from_last)->details[kind]
                                         : NULL;
}

static void add_detail(label **clash, size_t count, guint from_last, xg_name_detail kind,
                       unsigned nesting) {
  char **details = g_new(char *, count);
  for (size_t i = 0; i < count; i++)
    details[i] = clash[i]->shown[from_last][kind] ? NULL : detail_of(clash[i], from_last, kind);
  if (count_distinct(details, count) > 1) {
    if (kind == XG_QUALIFIERS)
      for (size_t i = 0; i < count; i++)
        details[i] = g_strdup(details[i]);
    else
      shorten_lists(details, count, nesting);
    bool helps = count_distinct(details, count) > 1;
    for (size_t i = 0; i < count; i++) {
      if (helps && details[i]) {
        clash[i]->shown[from_last][kind] = g_steal_pointer(&details[i]);
        render(clash[i]);
      }
      g_free(details[i]);
    }
  }
  g_free(details);
}

/* Whether they differ in the part that lies `extra` before their first shown one. */
static bool differ_further_out(const label *a, const label *b, guint extra) {
  if (a->first < extra || b->first < extra)
    return (a->first < extra) != (b->first < extra);
  const xg_name_part *in_a = part_at(a, a->first - extra), *in_b = part_at(b, b->first - extra);
  bool differ = strcmp(in_a->word, in_b->word) != 0;
  for (size_t kind = 0; kind < XG_DETAIL_KINDS; kind++)
    differ |= g_strcmp0(in_a->details[kind], in_b->details[kind]) != 0;
  return differ;
}

static void add_scopes(label **clash, size_t count) {
  guint needed = 0;
  for (size_t i = 1; i < count; i++) {
    guint extra = 1, most = MAX(clash[0]->first, clash[i]->first);
    while (extra <= most && !differ_further_out(clash[0], clash[i], extra))
      extra++;
    needed = extra <= most ? MAX(needed, extra) : needed;
  }
  for (size_t i = 0; i < count && needed; i++) {
    clash[i]->first -= MIN(needed, clash[i]->first);
    render(clash[i]);
  }
}

/* One thing to try. Without a kind of detail, it is more scopes. */
typedef struct {
  guint from_last;
  xg_name_detail kind;
} attempt;

/* Returns whether any labels were equal. */
static bool try_on_clashes(label *items, size_t count, attempt step, unsigned nesting) {
  char **texts = g_new(char *, count);
  for (size_t i = 0; i < count; i++)
    texts[i] = items[i].text;
  GPtrArray *clashes = find_clashes(texts, count);
  label **clash = g_new(label *, count);
  for (guint i = 0; i < clashes->len; i++) {
    const GArray *set = clashes->pdata[i];
    for (guint member = 0; member < set->len; member++)
      clash[member] = &items[g_array_index(set, size_t, member)];
    if (step.kind == XG_DETAIL_KINDS)
      add_scopes(clash, set->len);
    else
      add_detail(clash, set->len, step.from_last, step.kind, nesting);
  }
  bool any = clashes->len > 0;
  g_ptr_array_unref(clashes);
  g_free(clash);
  g_free(texts);
  return any;
}

static void tell_apart(label *items, size_t count, unsigned nesting) {
  static const attempt steps[] = {{0, XG_DETAIL_KINDS}, {0, XG_DETAIL_KINDS}, {1, XG_TRAIT},
                                  {2, XG_TRAIT},        {3, XG_ARGUMENTS},    {2, XG_ARGUMENTS},
                                  {1, XG_ARGUMENTS},    {0, XG_ARGUMENTS},    {0, XG_PARAMETERS},
                                  {1, XG_PARAMETERS},   {2, XG_PARAMETERS},   {0, XG_QUALIFIERS},
                                  {1, XG_QUALIFIERS}};
  for (size_t i = 0; i < G_N_ELEMENTS(steps) && count > 1; i++)
    if (!try_on_clashes(items, count, steps[i], nesting))
      break;
}

static char *without_label(const xg_function *function) {
  return g_strndup(function->name, xg_origin_name_size(function));
}

/* With a symbol, the demangler knows exactly where the return type ends. */
static GArray *parts_of(const xg_function *function) {
  char *signature = function->symbol ? xg_llvm_signature(function->symbol) : NULL;
  char *whole = without_label(function);
  const char *found = signature ? strstr(whole, signature) : NULL;
  char *name = found ? g_strndup(found, strlen(signature) + strcspn(found + strlen(signature), ")"))
                     : g_strndup(whole, (gsize)(xg_part_suffix(whole) - whole));
  g_free(whole);
  GArray *parts = xg_name_parts(name);
  g_free(name);
  free(signature);
  return parts;
}

static char *finish_name(label *item, const xg_function *function) {
  char *bare = finish_label(item), *whole = without_label(function);
  char *name = g_strconcat(bare, xg_part_suffix(whole), function->name + strlen(whole), NULL);
  g_free(whole);
  g_free(bare);
  return name;
}

char *xg_short_name(const xg_function *function) {
  label item = make_label(parts_of(function), 1, SIZE_MAX);
  return finish_name(&item, function);
}

/* What is left for functions of one name, such as the static functions of two files. */
typedef enum { BY_DESTRUCTOR, BY_MODULE, BY_FILE, BY_FOLDER, BY_ID, ORIGIN_KINDS } origin_kind;

static const char *last_names(const char *path, unsigned count) {
  const char *start = strchr(path, '\0');
  while (start > path && (start[-1] != '/' || --count))
    start--;
  return start;
}

static char *describe_origin(const xg_profile *profile, uint32_t index, origin_kind kind) {
  const xg_function *function = &profile->functions[index];
  if (kind == BY_ID)
    return g_strdup_printf(" #%u", function->id);
  if (kind == BY_DESTRUCTOR) /* the one that also frees the object */
    return g_strdup(function->symbol && g_str_has_suffix(function->symbol, "D0Ev") ? " (deleting)"
                                                                                   : "");
  const char *path =
      kind == BY_MODULE ? function->module : xg_function_location(profile, function).file;
  return path ? g_strdup_printf(" (%s)", last_names(path, kind == BY_FOLDER ? 2 : 1))
              : g_strdup("");
}

static void add_origins(const xg_profile *profile, const uint32_t *indexes, char **names,
                        const GArray *clash, origin_kind kind) {
  const size_t *members = (const size_t *)clash->data;
  GPtrArray *origins = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < clash->len; i++)
    g_ptr_array_add(origins, describe_origin(profile, indexes[members[i]], kind));
  bool helps = count_distinct((char **)origins->pdata, clash->len) > 1;
  for (guint i = 0; i < clash->len && helps; i++) {
    char *bare = names[members[i]];
    names[members[i]] = g_strconcat(bare, origins->pdata[i], NULL);
    g_free(bare);
  }
  g_ptr_array_unref(origins);
}

/* As constructors and destructors do. */
static bool repeats_its_class(const GArray *parts) {
  const xg_name_part *last = &g_array_index(parts, xg_name_part, parts->len - 1);
  return parts->len > 1 && strcmp(last[-1].word, last->word + (last->word[0] == '~')) == 0;
}

char **xg_short_names(const xg_profile *profile, const uint32_t *indexes, size_t count) {
  label *items = g_new(label, count);
  for (size_t i = 0; i < count; i++) {
    GArray *parts = parts_of(&profile->functions[indexes[i]]);
    items[i] = make_label(parts, repeats_its_class(parts) ? 1 : 2, COMFORTABLE_WIDTH);
  }
  tell_apart(items, count, 0);
  char **names = g_new0(char *, count + 1);
  for (size_t i = 0; i < count; i++)
    names[i] = finish_name(&items[i], &profile->functions[indexes[i]]);
  g_free(items);

  /* An id can make a label equal to one that had no rival, so ids are tried until none is left. */
  for (size_t round = 0, left = 1; left && round < ORIGIN_KINDS + count; round++) {
    GPtrArray *clashes = find_clashes(names, count);
    left = clashes->len;
    for (guint i = 0; i < clashes->len; i++)
      add_origins(profile, indexes, names, clashes->pdata[i], MIN(round, BY_ID));
    g_ptr_array_unref(clashes);
  }
  return names;
}
