#include "analyze/table/groups.h"

#include "support/embedded.h"
#include "support/input.h"

#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20, MAX_GROUPS = 250 };

static void clear_member(void *data) {
  xg_group_member *member = data;
  g_free(member->name);
  g_clear_pointer(&member->pattern, xg_pattern_unref);
}

static void free_plan(void *data) {
  xg_group_plan *plan = data;
  g_free(plan->title);
  g_array_unref(plan->members);
  g_free(plan);
}

static xg_error *read_settings(xg_group_plan *plan, const char *text) {
  char **words = g_strsplit_set(text, " \t,", -1);
  xg_error *error = NULL;
  for (char **word = words; *word && **word != '#' && !error; word++) {
    if (g_ascii_strcasecmp(*word, "by-run") == 0)
      plan->by_run = true;
    else if (g_ascii_strcasecmp(*word, "chart") == 0)
      plan->chart = true;
    else if (**word)
      error = xg_fail("unknown setting '%s'; a title may be followed by by-run and chart", *word);
  }
  g_strfreev(words);
  return error;
}

static xg_error *add_group(xg_group_plans *plans, const char *line) {
  const char *end = strrchr(line, ']');
  if (!end)
    return xg_fail("the title lacks its closing ]");
  if (plans->len == MAX_GROUPS)
    return xg_fail("more groups than the limit of %d", MAX_GROUPS);
  xg_group_plan *plan = g_new(xg_group_plan, 1);
  *plan = (xg_group_plan){.title = g_strstrip(g_strndup(line + 1, (gsize)(end - line - 1))),
                          .members = g_array_new(FALSE, FALSE, sizeof(xg_group_member))};
  g_array_set_clear_func(plan->members, clear_member);
  g_ptr_array_add(plans, plan);
  return *plan->title ? read_settings(plan, end + 1) : xg_fail("the title between [ ] is empty");
}

static xg_error *compile_between_slashes(const char *line, xg_pattern **pattern) {
  char *inner = g_strndup(line + 1, strlen(line) - 2);
  xg_error *misuse = xg_pattern_compile(inner, pattern);
  /* The fault is in a file, and not on the command line. */
  xg_error *error = misuse ? xg_fail("%s", xg_error_message(misuse)) : NULL;
  xg_error_free(misuse);
  g_free(inner);
  return error;
}

static xg_error *add_member(xg_group_plans *plans, const char *line) {
  if (!plans->len)
    return xg_fail("a name stands before the first group; start with a title, as in [memory]");
  xg_group_member member = {.name = g_strdup(line)};
  bool slashed = *line == '/' && g_str_has_suffix(line + 1, "/");
  xg_error *error = slashed ? compile_between_slashes(line, &member.pattern) : NULL;
  g_array_append_val(((xg_group_plan *)plans->pdata[plans->len - 1])->members, member);
  return error;
}

static xg_error *check_filled(const xg_group_plans *plans) {
  for (guint i = 0; i < plans->len; i++) {
    const xg_group_plan *plan = plans->pdata[i];
    if (!plan->members->len)
      return xg_fail("the group [%s] is empty; list its names beneath it, one on each line",
                     plan->title);
  }
  return plans->len ? NULL : xg_fail("no groups; write a [title], and names beneath it");
}

static xg_error *parse(const char *text, xg_group_plans **out) {
  xg_group_plans *plans = g_ptr_array_new_with_free_func(free_plan);
  char **lines = g_strsplit(text, "\n", -1);
  xg_error *error = NULL;
  for (size_t i = 0; lines[i] && !error; i++) {
    const char *line = g_strstrip(lines[i]);
    if (*line && *line != '#')
      error = *line == '[' ? add_group(plans, line) : add_member(plans, line);
    error = xg_error_wrap(error, "line %zu", i + 1);
  }
  g_strfreev(lines);
  if (!error)
    error = check_filled(plans);
  if (error)
    g_ptr_array_unref(plans);
  else
    *out = plans;
  return error;
}

xg_error *xg_group_plans_read(const char *path, xg_group_plans **out) {
  xg_input *input = NULL;
  xg_error *error = xg_input_open(path, &input);
  if (error)
    return error;
  char *text = NULL;
  error = xg_input_complete(input, MAX_FILE_BYTES);
  if (!error)
    error = xg_input_read_text(input, &text);
  if (!error)
    error = parse(text, out);
  error = xg_error_wrap(error, "%s", input->name);
  g_free(text);
  xg_input_close(input);
  return error;
}

xg_error *xg_group_plans_shipped(xg_group_plans **out) {
  return parse(xg_embedded_file("emon.groups"), out);
}
