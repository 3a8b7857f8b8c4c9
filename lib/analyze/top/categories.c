#include "analyze/top/categories.h"

#include "support/embedded.h"
#include "support/input.h"
#include "support/text/pattern.h"
#include "symbols/names/name_parts.h"

#include <string.h>

/* Every function is tried against every rule. */
enum { MAX_RULES = 10000 };

typedef enum { BY_NAMESPACE, BY_FILE, BY_MODULE, BY_NAME, BY_ID } property;

/* The first three are also whole groupings. */
static const struct {
  const char *word, *remainder;
} properties[] = {
    [BY_NAMESPACE] = {"namespace", "(no namespace)"},
    [BY_FILE] = {"file", "(unknown file)"},
    [BY_MODULE] = {"module", "(unknown module)"},
    [BY_NAME] = {"name", "(other)"},
    [BY_ID] = {"id", NULL},
};

typedef struct {
  size_t category;
  property of;
  xg_pattern *pattern;  /* NULL for BY_ID, */
  uint32_t first, last; /* which has these */
} rule;

struct xg_categories {
  property by; /* BY_NAME stands for rules */
  bool v8;
  GArray *rules;
  GPtrArray *names;
  GHashTable *numbers; /* by name, from 1 */
  char *remainder;     /* if the rules name it */
};

static size_t number_of(xg_categories *categories, const char *name) {
  size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(categories->numbers, name));
  if (!number) {
    char *copy = g_strdup(name);
    g_ptr_array_add(categories->names, copy);
    number = categories->names->len;
    g_hash_table_insert(categories->numbers, copy, GSIZE_TO_POINTER(number));
  }
  return number - 1;
}

static bool parse_id(const char *text, uint32_t *id) {
  guint64 number = 0;
  bool valid = g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
  *id = (uint32_t)number;
  return valid;
}

/* "7", "1-999" or "7000-" */
static bool parse_id_range(const char *text, rule *range) {
  char **ends = g_strsplit(text, "-", 2);
  bool valid = parse_id(ends[0], &range->first);
  range->last = ends[1] ? UINT32_MAX : range->first;
  if (ends[1] && *ends[1])
    valid &= parse_id(ends[1], &range->last);
  g_strfreev(ends);
  return valid && range->first <= range->last;
}

static xg_error *add_id_rules(xg_categories *categories, rule next, char *list) {
  for (char *range; (range = strsep(&list, ", \t"));) {
    if (!*range)
      continue;
    if (!parse_id_range(range, &next))
      return xg_fail("'%.40s' is not an id or a range of ids, such as 7, 1-999 or 7000-", range);
    g_array_append_val(categories->rules, next);
  }
  return NULL;
}

static xg_error *add_rule(xg_categories *categories, size_t category, char *test) {
  rule next = {.category = category, .of = BY_NAME};
  size_t length = strcspn(test, " \t");
  for (property of = 0; test[length] && of < G_N_ELEMENTS(properties); of++) {
    if (length == strlen(properties[of].word) &&
        g_ascii_strncasecmp(test, properties[of].word, length) == 0) {
      next.of = of;
      test = g_strchug(test + length);
      break;
    }
  }
  if (next.of == BY_ID)
    return add_id_rules(categories, next, test);
  xg_error *cause = xg_pattern_compile(test, &next.pattern);
  if (!cause) {
    g_array_append_val(categories->rules, next);
    return NULL;
  }
  /* In a file, a bad pattern is bad input and not bad usage. */
  xg_error *error = xg_fail("%s", xg_error_message(cause));
  xg_error_free(cause);
  return error;
}

/* The first colon that is no part of a "::". */
static char *find_separator(char *line) {
  char *colon = strchr(line, ':');
  while (colon && colon[1] == ':') {
    colon += strspn(colon, ":");
    if (!*colon || g_ascii_isspace(*colon))
      return colon - 1;
    colon = strchr(colon, ':');
  }
  return colon;
}

static xg_error *parse_line(xg_categories *categories, char *line) {
  if (!*line || *line == '#')
    return NULL;
  char *colon = find_separator(line);
  if (!colon || colon == line)
    return xg_fail("expected CATEGORY: PATTERN, as in 'Parsing: ^parse_' or 'Checks: id 1-999'");
  *colon = '\0';
  size_t category = number_of(categories, g_strchomp(line));
  char *test = g_strchug(colon + 1);
  if (strcmp(test, "*") != 0)
    return *test ? add_rule(categories, category, test) : NULL;
  if (categories->remainder)
    return xg_fail("'%s' has the remainder already; keep one rule with *", categories->remainder);
  categories->remainder = g_strdup(line);
  return NULL;
}

static xg_error *parse_rules(xg_categories *categories, char *text) {
  size_t number = 1;
  for (char *line; (line = strsep(&text, "\n")); number++) {
    xg_error *error = parse_line(categories, g_strstrip(line));
    if (!error && categories->rules->len > MAX_RULES)
      error = xg_fail("more than %d rules, which is the limit", MAX_RULES);
    if (error)
      return xg_error_wrap(error, "line %zu", number);
  }
  return categories->rules->len ? NULL
                                : xg_fail("no rules; write lines such as 'Parsing: ^parse_'");
}

static xg_error *read_rules(const char *path, char **text) {
  if (strcmp(path, "-") != 0 && !g_file_test(path, G_FILE_TEST_EXISTS))
    return xg_fail_usage("'%s' is no rules file, nor function, namespace, file, module or v8",
                         path);
  xg_input *input = NULL;
  xg_error *error = xg_input_open(path, &input);
  if (!error)
    error = xg_error_wrap(xg_input_read_text(input, text), "%s", path);
  xg_input_close(input);
  return error;
}

static void clear_rule(void *item) {
  g_clear_pointer(&((rule *)item)->pattern, xg_pattern_unref);
}

xg_error *xg_categories_load(const char *rules, xg_categories **out) {
  xg_categories *categories = g_new(xg_categories, 1);
  *categories = (xg_categories){.v8 = strcmp(rules, "v8") == 0,
                                .rules = g_array_new(FALSE, FALSE, sizeof(rule)),
                                .names = g_ptr_array_new_with_free_func(g_free),
                                .numbers = g_hash_table_new(g_str_hash, g_str_equal)};
  g_array_set_clear_func(categories->rules, clear_rule);
  while (categories->by < BY_NAME && strcmp(rules, properties[categories->by].word) != 0)
    categories->by++;

  char *text = categories->v8 ? g_strdup(xg_embedded_file("v8.rules")) : NULL;
  xg_error *error = !text && categories->by == BY_NAME ? read_rules(rules, &text) : NULL;
  if (text)
    error = xg_error_wrap(parse_rules(categories, text), "%s", rules);
  g_free(text);
  if (error)
    xg_categories_free(categories);
  else
    *out = categories;
  return error;
}

void xg_categories_free(xg_categories *categories) {
  if (!categories)
    return;
  g_hash_table_unref(categories->numbers);
  g_ptr_array_unref(categories->names);
  g_array_unref(categories->rules);
  g_free(categories->remainder);
  g_free(categories);
}

xg_error *xg_categories_check(const xg_categories *categories, const xg_profile *profile) {
  for (guint i = 0; profile->renumbered && i < categories->rules->len; i++)
    if (g_array_index(categories->rules, rule, i).of == BY_ID)
      return xg_fail("%s: the inputs disagree on their ids, so rules cannot go by id; match names, "
                     "or give one input",
                     profile->title);
  return NULL;
}

/* Names do not tell a namespace from a class, so this is the outermost scope of either kind. */
static char *outermost_scope(const xg_function *function) {
  static const char anonymous[] = "(anonymous namespace)";
  if (g_str_has_prefix(function->name, anonymous))
    return g_strdup(anonymous);
  GArray *parts = xg_name_parts(function->name);
  const xg_name_part *first = &g_array_index(parts, xg_name_part, 0);
  /* A lambda's outermost scope may be the function that holds it. */
  char *scope = parts->len > 1 && !first->details[XG_PARAMETERS] ? g_strdup(first->word) : NULL;
  g_array_unref(parts);
  return scope;
}

/* NULL if the function has none. */
static char *property_of(const xg_profile *profile, const xg_function *function, property of) {
  switch (of) {
  case BY_NAMESPACE:
    return outermost_scope(function);
  case BY_FILE:
    return g_strdup(xg_function_location(profile, function).file);
  case BY_MODULE:
    return g_strdup(function->module);
  default:
    return g_strdup(function->name);
  }
}

/* The first that fits, or NULL. */
static const rule *find_rule(const GArray *rules, const xg_profile *profile,
                             const xg_function *function) {
  char *text = NULL;
  const rule *found = NULL;
  for (guint i = 0; i < rules->len && !found; i++) {
    const rule *test = &g_array_index(rules, rule, i);
    if (i == 0 || test[-1].of != test->of) {
      g_free(text);
      text = property_of(profile, function, test->of);
    }
    if (test->of == BY_ID ? test->first <= function->id && function->id <= test->last
                          : text && xg_pattern_matches(test->pattern, text))
      found = test;
  }
  g_free(text);
  return found;
}

static const char *remainder_name(const xg_categories *categories) {
  return categories->remainder ? categories->remainder : properties[categories->by].remainder;
}

size_t xg_categorize(xg_categories *categories, const xg_profile *profile,
                     const xg_function *function) {
  const rule *found = find_rule(categories->rules, profile, function);
  if (found)
    return found->category;
  char *name = categories->by == BY_NAME ? NULL : property_of(profile, function, categories->by);
  size_t category = number_of(categories, name ? name : remainder_name(categories));
  g_free(name);
  return category;
}

size_t xg_category_count(const xg_categories *categories) {
  return categories->names->len;
}

const char *xg_category_name(const xg_categories *categories, size_t category) {
  return categories->names->pdata[category];
}

bool xg_category_is_remainder(const xg_categories *categories, size_t category) {
  return strcmp(xg_category_name(categories, category), remainder_name(categories)) == 0;
}

const char *xg_categories_noun(const xg_categories *categories) {
  return categories->by == BY_NAME ? "category" : properties[categories->by].word;
}

bool xg_categories_are_v8(const xg_categories *categories) {
  return categories->v8;
}
