/* The time that LLVM took to optimise each of Julia's modules, as SnoopCompile records it.
 *
 * The current layout looks like YAML, but Julia does not escape the symbols in it, so it is read by
 * lines. The old layout has three fields on a line: module number, attribute and value. */

#include "read/reader.h"
#include "support/containers/index.h"
#include "support/limits.h"

#include <string.h>

enum { BEFORE, AFTER, STAGES, NO_STAGE = STAGES };
enum { INSTRUCTIONS, BLOCKS, SIZES };
enum { LONGEST_LABEL = XG_MAX_NAME_BYTES / 2 };

static const char *const size_keys[SIZES] = {"instructions", "basicblocks"};
static const char *const column_titles[SIZES][STAGES] = {
    {XG_FIRST_JULIA_COLUMN, "instructions after"}, {"blocks before", "blocks after"}};

typedef struct {
  size_t line;
  GPtrArray *symbols; /* they point into the input's text, and may repeat */
  uint64_t sizes[SIZES][STAGES], nanoseconds;
  size_t sizes_given[SIZES][STAGES];
  bool timed, optimised;
} module;

typedef struct {
  GArray *modules;
  size_t line;
  bool has_after;
  unsigned stage;    /* current layout: the open section, */
  size_t key_indent; /* and the indent of the open module's keys */
  xg_index numbered; /* old layout: from a module's number to its position, from 1 */
} timings;

static bool is_old_layout(const xg_input *input) {
  return g_regex_match_simple("\\A[\\s\"]*+\\d++\"?\\t\"?(name|time_ns|(before/|after/)?"
                              "(instructions|basicblocks):[^\\t\\r\\n]*+)\"?\\t",
                              input->head, G_REGEX_RAW, 0);
}

static bool claims(const xg_input *input) {
  return is_old_layout(input) ||
         g_regex_match_simple("\\A(\\s++|#[^\\r\\n]*+|---)*+-\\s++(before|after|time_ns):",
                              input->head, G_REGEX_RAW, 0);
}

static module *last_module(const timings *all) {
  return &g_array_index(all->modules, module, all->modules->len - 1);
}

static xg_error *open_module(timings *all) {
  if (all->modules->len == XG_MAX_FUNCTIONS)
    return xg_fail("more than %d modules, which is the limit", XG_MAX_FUNCTIONS);
  module next = {.line = all->line, .symbols = g_ptr_array_new()};
  g_array_append_val(all->modules, next);
  return NULL;
}

static void clear_module(void *item) {
  g_ptr_array_unref(((module *)item)->symbols);
}

static xg_error *add_number(const char *key, const char *text, uint64_t *sum) {
  guint64 number;
  if (g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX - *sum, &number, NULL)) {
    *sum += number;
    return NULL;
  }
  return xg_fail("%s is '%.40s', which is not a whole number of at most 64 bits", key, text);
}

static xg_error *add_size(module *into, unsigned size, unsigned stage, const char *text) {
  into->sizes_given[size][stage]++;
  return add_number(size_keys[size], text, &into->sizes[size][stage]);
}

static xg_error *set_time(module *into, const char *text) {
  if (into->timed)
    return xg_fail("a second time_ns for the module of line %zu; the file is damaged", into->line);
  into->timed = true;
  return add_number("time_ns", text, &into->nanoseconds);
}

static unsigned size_of_key(const char *key) {
  unsigned size = 0;
  while (size < SIZES && strcmp(key, size_keys[size]) != 0)
    size++;
  return size;
}

static char *unquote(char *symbol) {
  size_t length = strlen(symbol);
  if (length < 2 || !strchr("\"'", *symbol) || symbol[length - 1] != *symbol)
    return symbol;
  symbol[length - 1] = '\0';
  return symbol + 1;
}

static char *trim(char *text) {
  static const char hard_space[] = "\u00A0";
  while (g_str_has_prefix(g_strchug(text), hard_space))
    text += strlen(hard_space);
  while (g_str_has_suffix(g_strchomp(text), hard_space))
    text[strlen(text) - strlen(hard_space)] = '\0';
  return text;
}

/* Takes the next field off a line. Julia never quotes one, but a spreadsheet that saved it does. */
static char *next_field(char **line) {
  char *start = strsep(line, "\t");
  if (!start)
    return NULL;
  start = trim(start);
  char *field = unquote(start), *to = field;
  for (const char *from = field; *from; from++) {
    from += field != start && from[0] == '"' && from[1] == '"';
    *to++ = *from;
  }
  *to = '\0';
  return trim(field);
}

static xg_error *read_module_key(timings *all, const char *key, const char *value) {
  all->stage = strcmp(key, "before") == 0 ? BEFORE : strcmp(key, "after") == 0 ? AFTER : NO_STAGE;
  if (all->stage == AFTER)
    all->has_after = last_module(all)->optimised = true;
  if (all->stage != NO_STAGE && *value && strcmp(value, "{}") != 0)
    return xg_fail("text after '%s:'; use the file as Julia wrote it", key);
  return strcmp(key, "time_ns") == 0 ? set_time(last_module(all), value) : NULL;
}

static xg_error *read_current_line(timings *all, char *line) {
  char *key = g_strchomp(line) + strspn(line, " \t");
  if (!*key || *key == '#' || strcmp(key, "---") == 0 || strcmp(key, "...") == 0)
    return NULL;
  if (*key == '-' && (!key[1] || key[1] == ' ')) {
    all->key_indent = 0;
    key += 1 + strspn(key + 1, " ");
    xg_error *error = open_module(all);
    if (error || !*key)
      return error;
  }
  char *comment = *key == '"' ? NULL : strstr(key, " #");
  if (comment)
    *comment = '\0';
  /* A symbol may hold colons, and a value never does. */
  char *colon = strrchr(key, ':');
  if (!colon || !all->modules->len)
    return xg_fail("expected 'KEY: VALUE' in a module; the file is cut short or damaged");
  *colon = '\0';
  const char *value = unquote(g_strstrip(colon + 1));
  size_t indent = (size_t)(key - line);
  if (!all->key_indent || indent <= all->key_indent) {
    all->key_indent = indent;
    return read_module_key(all, key, value);
  }
  if (all->stage == NO_STAGE)
    return NULL;
  unsigned size = size_of_key(key);
  if (size < SIZES)
    return add_size(last_module(all), size, all->stage, value);
  if (!*value)
    g_ptr_array_add(last_module(all)->symbols, unquote(key));
  return NULL;
}

static xg_error *read_attribute(timings *all, module *into, char *attribute, char *value) {
  if (strcmp(attribute, "time_ns") == 0)
    return set_time(into, value);
  if (strcmp(attribute, "name") == 0) {
    g_ptr_array_add(into->symbols, value);
    return NULL;
  }
  unsigned stage = g_str_has_prefix(attribute, "after/") ? AFTER : BEFORE;
  if (stage == AFTER || g_str_has_prefix(attribute, "before/"))
    strsep(&attribute, "/");
  const char *key = strsep(&attribute, ":");
  unsigned size = size_of_key(key);
  if (size == SIZES || !attribute)
    return xg_fail("unknown attribute '%.40s'; expected name, time_ns, instructions:SYMBOL or "
                   "basicblocks:SYMBOL",
                   key);
  if (stage == AFTER)
    all->has_after = true;
  g_ptr_array_add(into->symbols, attribute);
  return add_size(into, size, stage, value);
}

static xg_error *read_old_line(timings *all, char *line) {
  if (!*g_strstrip(line))
    return NULL;
  const char *first = next_field(&line);
  char *attribute = next_field(&line), *value = next_field(&line);
  if (!value)
    return xg_fail("expected a module number, an attribute and a value, with tabs between them");
  uint64_t number = 0;
  xg_error *error = add_number("the module number", first, &number);
  uint32_t position = xg_index_find(&all->numbered, number);
  if (!error && !position) {
    error = open_module(all);
    position = all->modules->len;
    if (!error && !xg_index_add(&all->numbered, number, position))
      error = xg_fail_memory();
  }
  return error ? error
               : read_attribute(all, &g_array_index(all->modules, module, position - 1), attribute,
                                value);
}

static const char *missing_key(const module *of, bool old_layout) {
  if (!of->timed)
    return "time_ns";
  if (!old_layout && !of->optimised)
    return "after";
  for (unsigned stage = 0; stage < STAGES; stage++) {
    const size_t instructions = of->sizes_given[INSTRUCTIONS][stage];
    if (instructions != of->sizes_given[BLOCKS][stage])
      return size_keys[instructions > of->sizes_given[BLOCKS][stage] ? BLOCKS : INSTRUCTIONS];
  }
  return NULL;
}

static xg_error *read_timings(timings *all, char *text, bool old_layout) {
  for (char *line; (line = strsep(&text, "\n"));) {
    all->line++;
    xg_error *error = old_layout ? read_old_line(all, line) : read_current_line(all, line);
    if (error)
      return xg_error_wrap(error, "line %zu", all->line);
  }
  for (guint i = 0; i < all->modules->len; i++) {
    const module *each = &g_array_index(all->modules, module, i);
    const char *missing = missing_key(each, old_layout);
    if (missing)
      return xg_fail("line %zu: the module lacks '%s', so the file is cut short; remove the "
                     "module, or let Julia close the file",
                     each->line, missing);
  }
  return NULL;
}

/* The table points into *text. */
static xg_error *read_signatures(const char *path, char **text, GHashTable *signatures) {
  xg_input *input = NULL;
  xg_error *error = xg_input_open(path, &input);
  if (error)
    return xg_error_wrap(error, "its names");
  error = xg_input_read_text(input, text);
  xg_input_close(input);
  char *rest = error ? NULL : *text;
  size_t number = 1;
  for (char *line; !error && (line = strsep(&rest, "\n")); number++) {
    char *symbol = next_field(&line), *signature = next_field(&line);
    if (signature && *signature)
      g_hash_table_insert(signatures, symbol, signature);
    else if (*symbol)
      error = xg_fail("line %zu: expected a symbol, a tab and a signature, as Julia writes them "
                      "in func_names.csv",
                      number);
  }
  return xg_error_wrap(error, "its names: %s", path);
}

typedef struct {
  GHashTable *signatures;
  GHashTable *uses; /* of each label so far */
  bool any_signature;
} labeller;

/* Modules are told apart by name from here on, so one that repeats a label gets a number. */
static char *label_module(labeller *labels, const module *of) {
  GString *label = g_string_new(NULL);
  GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
  size_t left_out = 0;
  for (guint i = 0; i < of->symbols->len; i++) {
    char *symbol = of->symbols->pdata[i];
    if (!g_hash_table_add(seen, symbol))
      continue;
    const char *signature = g_hash_table_lookup(labels->signatures, symbol);
    labels->any_signature |= signature != NULL;
    if (label->len > LONGEST_LABEL)
      left_out++;
    else
      g_string_append_printf(label, "%s%s", label->len ? "; " : "", signature ? signature : symbol);
  }
  g_hash_table_unref(seen);
  if (left_out)
    g_string_append_printf(label, "; and %zu more", left_out);
  if (!label->len)
    g_string_assign(label, "(empty module)");

  guint use = GPOINTER_TO_UINT(g_hash_table_lookup(labels->uses, label->str)) + 1;
  g_hash_table_insert(labels->uses, g_strdup(label->str), GUINT_TO_POINTER(use));
  if (use > 1)
    g_string_append_printf(label, " #%u", use);
  return g_string_free(label, FALSE);
}

static xg_error *add_modules(const timings *all, labeller *labels, xg_profile *profile) {
  unsigned stages = all->has_after ? STAGES : 1, columns = SIZES * stages;
  for (unsigned i = 0; i < columns; i++)
    g_ptr_array_add(profile->extra_columns, (char *)column_titles[i / stages][i % stages]);
  for (guint position = 0; position < all->modules->len; position++) {
    const module *each = &g_array_index(all->modules, module, position);
    char *label = label_module(labels, each);
    uint32_t index;
    xg_error *error = xg_profile_add_function(profile, position + 1, label, &index);
    g_free(label);
    if (error)
      return xg_error_wrap(error, "line %zu", each->line);
    xg_function *function = &profile->functions[index];
    function->calls.self = function->calls.total = each->nanoseconds;
    function->extras = g_new(uint64_t, columns);
    for (unsigned i = 0; i < columns; i++)
      function->extras[i] = each->sizes[i / stages][i % stages];
  }
  return NULL;
}

static xg_error *read_julia(xg_input *input, const xg_read_options *options, xg_profile *profile) {
  profile->ticks_per_second = 1000000000;
  profile->stats = XG_HAS(XG_STAT_SELF) | XG_HAS(XG_STAT_TOTAL);
  timings all = {.modules = g_array_new(FALSE, FALSE, sizeof(module))};
  g_array_set_clear_func(all.modules, clear_module);
  labeller labels = {.signatures = g_hash_table_new(g_str_hash, g_str_equal),
                     .uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  char *text = NULL, *names = NULL;
  xg_error *error = xg_input_read_text(input, &text);
  if (!error)
    error = read_timings(&all, text, is_old_layout(input));
  if (!error && options->names_file)
    error = read_signatures(options->names_file, &names, labels.signatures);
  if (!error)
    error = add_modules(&all, &labels, profile);
  if (!options->names_file)
    xg_note(profile->notes, "for signatures in place of symbols, add --names func_names.csv");
  else if (!labels.any_signature)
    xg_note(profile->notes, "%s names no symbol of %s; are they from the same run?",
            options->names_file, input->name);
  g_hash_table_unref(labels.uses);
  g_hash_table_unref(labels.signatures);
  xg_index_clear(&all.numbered);
  g_array_unref(all.modules);
  g_free(names);
  g_free(text);
  return error;
}

const xg_reader xg_julia_reader = {.name = "julia",
                                   .claims = claims,
                                   .mark = "^[ -]*time_ns:|^\\d+\\ttime_ns\\t",
                                   .read_profile = read_julia};
