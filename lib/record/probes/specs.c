#include "record/probes/specs.h"

#include "profile/labels.h"
#include "support/containers/array.h"

#include <string.h>

#define LABEL_FORM "FUNCTION:VALUE, as in 'handle:arg1:string' or 'call:c->cmd->name'"
#define SPAN_FORM "NAME=FUNCTION:VALUE..FUNCTION:VALUE, as in 'job=submit:arg1..run:arg1'"

static const char *const casts[] = {
    [XG_AS_STRING] = "string", [XG_AS_INT] = "int", [XG_AS_LONG] = "long", [XG_AS_HEX] = "hex"};

static void clear_spec(void *item) {
  xg_probe_spec *spec = item;
  g_free(spec->option);
  g_free(spec->module);
  g_free(spec->function);
  g_free(spec->value);
}

/* The last colon that is not C++'s "::" or in an ABI tag. */
static char *last_separator(char *text) {
  for (size_t i = strlen(text); i-- > 1;)
    if (text[i] == ':' && text[i - 1] != ':' && text[i + 1] != ':' &&
        !(i >= 4 && strncmp(text + i - 4, "[abi", 4) == 0))
      return text + i;
  return NULL;
}

static char *take_after(char *separator) {
  *separator = '\0';
  return g_strstrip(g_strdup(separator + 1));
}

static xg_error *parse_cast(const char *word, xg_value_cast *cast) {
  for (*cast = XG_AS_STRING; *cast < G_N_ELEMENTS(casts); ++*cast)
    if (strcmp(word, casts[*cast]) == 0)
      return NULL;
  return xg_fail_usage("':%s' is not one of :string, :int, :long and :hex", word);
}

/* Takes over the text. */
static xg_error *add_spec(xg_probe_specs *specs, char *text, xg_probe_spec spec) {
  xg_error *error = NULL;
  if (last_separator(text))
    spec.value = take_after(last_separator(text));
  if (last_separator(text)) {
    error = parse_cast(spec.value, &spec.cast);
    g_free(spec.value);
    spec.value = take_after(last_separator(text));
  }
  char *mark = strchr(text, '!');
  const char *name = strstr(text, "operator");
  const bool has_module = mark && !(name && name < mark);
  spec.function = has_module ? take_after(mark) : g_strstrip(text);
  spec.module = has_module ? g_strstrip(text) : NULL;
  g_array_append_val(specs->all, spec);
  const bool is_label = spec.purpose == XG_FOR_LABEL;
  if (!error && (!*spec.function || (spec.value ? !*spec.value : is_label)))
    error = xg_fail_usage("it is not %s", is_label ? LABEL_FORM : SPAN_FORM);
  return error;
}

static xg_error *add_label(xg_probe_specs *specs, const char *text, const char *option) {
  return add_spec(specs, g_strdup(text), (xg_probe_spec){.option = g_strdup(option)});
}

/* Not the three of a function with a varying number of arguments. */
static const char *find_two_dots(const char *text) {
  for (const char *dots = text; (dots = strstr(dots, "..")); dots += strspn(dots, "."))
    if (strspn(dots, ".") == 2)
      return dots;
  return NULL;
}

static xg_error *add_span(xg_probe_specs *specs, const char *text, const char *option) {
  const char *equals = strchr(text, '='), *dots = equals ? find_two_dots(equals) : NULL;
  if (!dots || equals == text)
    return xg_fail_usage("it is not " SPAN_FORM);
  if (specs->spans->len == XG_MOST_SPANS)
    return xg_fail_usage("there are more than %d spans, which is the limit", XG_MOST_SPANS);
  char *name = g_strstrip(g_strndup(text, (gsize)(equals - text)));
  const bool is_taken = g_ptr_array_find_with_equal_func(specs->spans, name, g_str_equal, NULL);
  g_ptr_array_add(specs->spans, name);
  if (is_taken)
    return xg_fail_usage("another span has that name");
  xg_probe_spec spec = {
      .option = g_strdup(option), .purpose = XG_FOR_SPAN_START, .span = specs->spans->len - 1};
  xg_error *error = add_spec(specs, g_strndup(equals + 1, (gsize)(dots - equals - 1)), spec);
  if (error)
    return error;
  spec.option = g_strdup(option);
  spec.purpose = XG_FOR_SPAN_END;
  error = add_spec(specs, g_strdup(dots + 2), spec);
  const xg_probe_spec *end = xg_spec_at(specs, specs->all->len - 1);
  if (!error && !end->value != !end[-1].value)
    error = xg_fail_usage("give both functions a value, or neither");
  return error;
}

static xg_error *add_lines(xg_probe_specs *specs, const char *lines, const char *name,
                           xg_error *(*add)(xg_probe_specs *, const char *, const char *)) {
  char **texts = g_strsplit(lines, "\n", -1);
  xg_error *error = NULL;
  for (char **text = texts; *text && !error; text++) {
    char *option = g_strdup_printf("%s '%s'", name, *text);
    error = xg_error_wrap(add(specs, *text, option), "%s", option);
    g_free(option);
  }
  g_strfreev(texts);
  return error;
}

static int compare_purposes(const void *left, const void *right) {
  return XG_COMPARE(((const xg_probe_spec *)left)->purpose,
                    ((const xg_probe_spec *)right)->purpose);
}

xg_error *xg_probe_specs_parse(const char *label_lines, const char *span_lines,
                               xg_probe_specs **out) {
  *out = NULL;
  if (!*label_lines && !*span_lines)
    return NULL;
  xg_probe_specs *specs = g_rc_box_new(xg_probe_specs);
  *specs = (xg_probe_specs){g_array_new(FALSE, FALSE, sizeof(xg_probe_spec)),
                            g_ptr_array_new_with_free_func(g_free), g_strdup(label_lines),
                            g_strdup(span_lines)};
  g_array_set_clear_func(specs->all, clear_spec);
  xg_error *error = add_lines(specs, label_lines, "--label", add_label);
  if (!error)
    error = add_lines(specs, span_lines, "--span", add_span);
  g_array_sort(specs->all, compare_purposes);
  if (error)
    xg_probe_specs_unref(specs);
  else
    *out = specs;
  return error;
}

xg_probe_specs *xg_probe_specs_ref(xg_probe_specs *specs) {
  return specs ? g_rc_box_acquire(specs) : NULL;
}

static void clear_specs(void *item) {
  xg_probe_specs *specs = item;
  g_array_unref(specs->all);
  g_ptr_array_unref(specs->spans);
  g_free(specs->label_lines);
  g_free(specs->span_lines);
}

void xg_probe_specs_unref(xg_probe_specs *specs) {
  if (specs)
    g_rc_box_release_full(specs, clear_specs);
}
