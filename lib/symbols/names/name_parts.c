#include "symbols/names/name_parts.h"

#include "symbols/names/name_syntax.h"

#include <string.h>

enum { DEEPEST_SELF_TYPE = 4 };

typedef struct {
  const char *at;
  GArray *parts;
  bool in_return_type; /* within the brackets of "void (*name(int))(long)" */
  unsigned nesting;
} name_parser;

static void clear_part(void *item) {
  xg_name_part *part = item;
  g_free(part->word);
  for (size_t i = 0; i < XG_DETAIL_KINDS; i++)
    g_free(part->details[i]);
}

static xg_name_part *last_part(const GArray *parts) {
  return &g_array_index(parts, xg_name_part, parts->len - 1);
}

static void add_part(GArray *parts, char *word) {
  g_array_append_vals(parts, &(xg_name_part){.word = word}, 1);
}

static char *copy_span(const char *start, const char *end) {
  return g_strndup(start, (gsize)(end - start));
}

static bool accept(name_parser *parser, const char *text) {
  bool found = g_str_has_prefix(parser->at, text);
  if (found)
    parser->at += strlen(text);
  return found;
}

/* The text within the brackets at the cursor, or NULL if they never close. */
static char *take_group(name_parser *parser) {
  const char *start = parser->at, *end = xg_skip_group(start);
  if (!end)
    return NULL;
  parser->at = end;
  return g_strstrip(copy_span(start + 1, end - 1));
}

static bool take_detail(name_parser *parser, xg_name_detail kind) {
  char **detail = &last_part(parser->parts)->details[kind];
  g_free(*detail);
  *detail = take_group(parser);
  return *detail != NULL;
}

static bool read_path(name_parser *parser);

/* Rust's "<Type as Trait>" or "<Type>", which begins a path. */
static bool read_self_type(name_parser *parser) {
  char *inside = take_group(parser);
  if (!inside)
    return false;
  char *as = inside + (xg_find_outside_groups(inside, " as ") - inside);
  char *trait = *as ? g_strdup(as + strlen(" as ")) : NULL;
  *as = '\0';
  name_parser inner = {.at = inside, .parts = parser->parts, .nesting = parser->nesting + 1};
  if (inner.nesting > DEEPEST_SELF_TYPE || !read_path(&inner) || *inner.at) {
    g_array_set_size(parser->parts, 0);
    add_part(parser->parts, xg_outline_type(inside));
  }
  g_free(last_part(parser->parts)->details[XG_TRAIT]);
  last_part(parser->parts)->details[XG_TRAIT] = trait;
  g_free(inside);
  return g_str_has_prefix(parser->at, "::");
}

/* `number` counts from 1. */
static char *closure_word(const char *kind, guint64 number) {
  return number > 1 ? g_strdup_printf("{%s#%" G_GUINT64_FORMAT "}", kind, number)
                    : g_strdup_printf("{%s}", kind);
}

static guint64 number_after(const char *text, const char *prefix, guint64 first) {
  const char *digits = text + strlen(prefix);
  return g_ascii_isdigit(*digits) ? g_ascii_strtoull(digits, NULL, 10) + first : 1;
}

/* Each demangler has its own spelling. Takes over `word`. */
static char *respell_closure(char *word) {
  const char *hash = strrchr(word, '#');
  char *respelled = NULL;
  if (g_str_has_prefix(word, "'lambda"))
    respelled = closure_word("lambda", number_after(word, "'lambda", 2));
  else if (g_str_has_prefix(word, "$_") && g_ascii_isdigit(word[2]))
    respelled = closure_word("lambda", number_after(word, "$_", 1));
  else if (g_str_has_prefix(word, "{lambda") && hash)
    respelled = closure_word("lambda", number_after(hash, "#", 0));
  else if (g_str_has_prefix(word, "{closure") || strcmp(word, "{{closure}}") == 0)
    respelled = closure_word("closure", hash ? number_after(hash, "#", 1) : 1);
  if (!respelled)
    return word;
  g_free(word);
  return respelled;
}

/* As in "operator std::vector<int>() const". */
static void read_conversion(name_parser *parser) {
  const char *end = xg_find_outside_groups(parser->at, "(");
  char *type = copy_span(parser->at, end), *outline = xg_outline_type(type);
  add_part(parser->parts, g_strconcat("operator ", outline, NULL));
  parser->at = end;
  g_free(outline);
  g_free(type);
}

static const char *end_of_word(const char *at) {
  if (*at == '{' || g_str_has_prefix(at, "(anonymous namespace)"))
    return xg_skip_group(at);
  if (*at == '\'' || *at == '`') {
    const char *quote = strchr(at + 1, '\'');
    return quote ? quote + 1 : NULL;
  }
  const char *end = xg_skip_operator(at);
  return end != at ? end : xg_skip_word(at);
}

static bool read_word(name_parser *parser) {
  const char *start = parser->at, *end = end_of_word(start);
  if (*start == '<' && !parser->parts->len)
    return read_self_type(parser);
  if (!end || end == start)
    return false;
  if (*end == ' ' && end - start == strlen("operator") && accept(parser, "operator ")) {
    read_conversion(parser);
    return true;
  }
  add_part(parser->parts, respell_closure(copy_span(start, end)));
  /* GNU writes "operator< <int>". */
  parser->at = end + (g_str_has_prefix(start, "operator") && g_str_has_prefix(end, " <"));
  return true;
}

static void read_qualifiers(name_parser *parser) {
  static const char *const words[] = {" const", " volatile", " restrict", " noexcept"};
  const char *start = parser->at;
  for (const char *before = NULL; before != parser->at;) {
    before = parser->at;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
      if (g_str_has_prefix(parser->at, words[i]) &&
          xg_skip_word(parser->at + 1) == parser->at + strlen(words[i]))
        parser->at += strlen(words[i]);
    if (!accept(parser, " &") && !accept(parser, "&"))
      accept(parser, "*");
  }
  static const char *const endings[] = {" (.", " [clone ", " [enable_if:", " requires "};
  for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
    if (g_str_has_prefix(parser->at, endings[i]))
      parser->at = strchr(parser->at, '\0');
  if (parser->at != start)
    last_part(parser->parts)->details[XG_QUALIFIERS] = copy_span(start, parser->at);
}

static bool read_part(name_parser *parser) {
  if (!read_word(parser))
    return false;
  while (g_str_has_prefix(parser->at, "[abi:") && xg_skip_group(parser->at))
    parser->at = xg_skip_group(parser->at);
  if (g_str_has_prefix(parser->at, "::<"))
    accept(parser, "::");
  if (*parser->at == '<' && !take_detail(parser, XG_ARGUMENTS))
    return false;
  if (*parser->at == '(' && !take_detail(parser, XG_PARAMETERS))
    return false;
  read_qualifiers(parser);
  return true;
}

static bool read_path(name_parser *parser) {
  g_array_set_size(parser->parts, 0);
  do {
    if (!read_part(parser))
      return false;
  } while (accept(parser, "::") && *parser->at != '*');
  return true;
}

/* Steps from a piece of the return type to the next, which may be the name. */
static bool continue_after_type(name_parser *parser) {
  const xg_name_part *part = last_part(parser->parts);
  if (part->details[XG_PARAMETERS] && strcmp(part->word, "decltype") != 0 &&
      !xg_name_part_is_closure(part))
    return false;
  const char *start = parser->at;
  if (strcmp(part->word, "decltype") == 0 && g_str_has_prefix(start, " (") &&
      xg_skip_group(start + 1))
    parser->at = xg_skip_group(start + 1);
  size_t gap = strspn(parser->at, " *&(");
  parser->in_return_type |= memchr(parser->at, '(', gap) && strchr("*&", parser->at[gap - 1]);
  parser->at += gap;
  if (gap && g_str_has_prefix(parser->at, "anonymous namespace)"))
    parser->at--;
  return parser->at != start;
}

/* Without this test, "Read file(3)" in a trace of another tool would pass for C++. */
static bool may_have_return_type(const char *name, const GArray *parts) {
  static const char *const types[] = {"void", "int",   "bool",   "char",  "unsigned",
                                      "long", "float", "double", "const", NULL};
  const xg_name_part *part = last_part(parts);
  char *first = copy_span(name, xg_skip_word(name));
  bool likely = parts->len > 1 || part->details[XG_ARGUMENTS] || g_strv_contains(types, first);
  g_free(first);
  return likely && part->details[XG_PARAMETERS];
}

static bool read_name(name_parser *parser) {
  const char *name = parser->at;
  for (bool typed = false; read_path(parser); typed = true) {
    if (!*parser->at || (parser->in_return_type && *parser->at == ')' &&
                         last_part(parser->parts)->details[XG_PARAMETERS]))
      return !typed || may_have_return_type(name, parser->parts);
    if (!continue_after_type(parser))
      return false;
  }
  return false;
}

bool xg_name_part_is_closure(const xg_name_part *part) {
  return part->word[0] == '{';
}

/* Namespaces that no programmer writes. */
static bool is_unwritten(const char *word) {
  static const char *const words[] = {"(anonymous namespace)",
                                      "`anonymous namespace'",
                                      "{anonymous}",
                                      "__cxx11",
                                      "__ndk1",
                                      "__1",
                                      "__2",
                                      "_V2",
                                      NULL};
  return g_strv_contains(words, word) || g_str_has_prefix(word, "json_abi") ||
         g_str_has_prefix(word, "lts_20");
}

static void move_details(xg_name_part *to, xg_name_part *from) {
  for (size_t i = 0; i < XG_DETAIL_KINDS; i++) {
    g_free(to->details[i]);
    to->details[i] = g_steal_pointer(&from->details[i]);
  }
}

/* Also makes a lambda stand for its call operator. */
static void drop_noise(GArray *parts) {
  xg_name_part *all = (xg_name_part *)parts->data;
  guint kept = 0;
  for (guint i = 0; i < parts->len; i++) {
    xg_name_part part = all[i];
    all[i] = (xg_name_part){0};
    bool call = kept && xg_name_part_is_closure(&all[kept - 1]) && !strcmp(part.word, "operator()");
    if (call)
      move_details(&all[kept - 1], &part);
    if (call || (i + 1 < parts->len && is_unwritten(part.word)))
      clear_part(&part);
    else
      all[kept++] = part;
  }
  g_array_set_size(parts, kept);
}

GArray *xg_name_parts(const char *name) {
  name_parser parser = {.at = name, .parts = g_array_new(FALSE, FALSE, sizeof(xg_name_part))};
  g_array_set_clear_func(parser.parts, clear_part);
  bool thunk = accept(&parser, "non-virtual thunk to ") || accept(&parser, "virtual thunk to ") ||
               accept(&parser, "covariant return thunk to ");
  if (read_name(&parser)) {
    drop_noise(parser.parts);
    if (thunk)
      add_part(parser.parts, g_strdup("{thunk}"));
  } else {
    g_array_set_size(parser.parts, 0);
    add_part(parser.parts, g_strdup(name));
  }
  return parser.parts;
}

char **xg_name_split_list(const char *list, unsigned limit) {
  char **items = g_new0(char *, limit + 1);
  for (unsigned i = 0; i < limit && *list; i++) {
    const char *end = xg_find_outside_groups(list, ",");
    items[i] = g_strstrip(copy_span(list, end));
    list = end + (*end == ',');
  }
  return items;
}
