#include "options.h"

#include "commands.h"

#include "support/text/text.h"
#include "symbols/saved_names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const cli_option cli_options[OPT_COUNT_] = {
#define OPTION(id, spellings, value, commands, help) {spellings, value, commands, help},
#include "options.def"
#undef OPTION
};

static bool is_spelled(const cli_option *option, const char *name) {
  size_t length = strlen(name);
  for (const char *at = option->spellings; *at; at += strspn(at, " ")) {
    size_t size = strcspn(at, " ");
    if (size == length && memcmp(at, name, size) == 0)
      return true;
    at += size;
  }
  return false;
}

static const cli_option *find_option(unsigned commands, const char *name) {
  for (const cli_option *option = cli_options; option < cli_options + OPT_COUNT_; option++)
    if ((option->commands & commands) && is_spelled(option, name))
      return option;
  return NULL;
}

static const char *after_dashes(const char *word) {
  return word + (word[1] == '-' ? 2 : 1);
}

static char *name_in(const char *word) {
  const char *name = after_dashes(word);
  return g_strdelimit(g_strndup(name, strcspn(name, "=")), "_", '-');
}

bool cli_takes_next_word(const char *word) {
  char *name = name_in(word);
  const cli_option *option = find_option(CLI_ANY, name);
  g_free(name);
  return option && option->value && !strchr(word, '=');
}

bool cli_is_filter(cli_option_id option) {
  return cli_options[option].commands == CLI_FILTERS;
}

char *cli_option_name(cli_option_id option) {
  const char *spellings = cli_options[option].spellings;
  return g_strdup_printf("--%.*s", (int)strcspn(spellings, " "), spellings);
}

xg_error *cli_blame(cli_option_id option, xg_error *error) {
  char *name = cli_option_name(option);
  error = xg_error_wrap(error, "%s", name);
  g_free(name);
  return error;
}

static xg_error *fail_misplaced(cli_command_bit command, const char *word, const char *name) {
  GString *owners = g_string_new(NULL);
  char *given = NULL;
  for (const cli_command_row *row = cli_commands; row->command; row++) {
    char *owner = cli_command_name(row->command);
    if (find_option(row->bit, name))
      g_string_append_printf(owners, "%s%s", owners->len ? ", " : "", owner);
    if (row->bit == command && !given)
      given = g_steal_pointer(&owner);
    g_free(owner);
  }
  xg_error *error =
      xg_fail_usage("%s has no option '%s'; it belongs to %s", given, word, owners->str);
  g_string_free(owners, TRUE);
  g_free(given);
  return error;
}

static xg_error *fail_unknown(cli_command_bit command, const char *word, const char *name) {
  if (find_option(CLI_ANY, name))
    return fail_misplaced(command, word, name);
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (cli_option_id option = 0; option < OPT_COUNT_; option++)
    if (cli_options[option].commands & command)
      g_ptr_array_add(names, cli_option_name(option));
  char *hint =
      xg_did_you_mean(strlen(name) > 1 ? name : "", (const char **)names->pdata, names->len);
  xg_error *error = xg_fail_usage("unknown option '%s'%s", word, hint);
  g_free(hint);
  g_ptr_array_unref(names);
  return error;
}

static bool is_one_of(const char *value, const char *word, const char *digit) {
  return g_ascii_strcasecmp(value, word) == 0 || strcmp(value, digit) == 0;
}

/* In -j2 or -ep99 the value follows the letter. -focsu is a typo, though, and not -f ocsu. */
static const cli_option *find_joined(cli_command_bit command, const char *word, const char *name) {
  const cli_option *option = find_option(command, (char[]){word[1], '\0'});
  bool wordlike = strlen(name) > 4 && strspn(name, "abcdefghijklmnopqrstuvwxyz-") == strlen(name);
  return option && option->value && !wordlike ? option : NULL;
}

static xg_error *parse_option(cli_command_bit command, char ***words, cli_args *args) {
  const char *word = *(*words)++, *equals = strchr(word, '=');
  const char *value = equals ? equals + 1 : NULL;
  char *name = name_in(word);
  const cli_option *option = find_option(command, name);
  if (!option) {
    option = find_joined(command, word, name);
    value = word + 2;
  }
  if (!option) {
    xg_error *error = fail_unknown(command, word, name);
    g_free(name);
    return error;
  }
  g_free(name);

  if (!value && option->value && !**words)
    return xg_fail_usage("%s needs a value: %s", word, option->value);
  if (!value)
    value = option->value ? *(*words)++ : "true";
  if (!option->value && !is_one_of(value, "true", "1") && !is_one_of(value, "false", "0"))
    return xg_fail_usage("%s: this is a switch; it takes no value but true or false", word);
  GPtrArray **values = &args->values[option - cli_options];
  if (!*values)
    *values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  g_ptr_array_add(*values, (char *)value);
  args->inputs_before[option - cli_options] = args->input_count;
  return NULL;
}

/* A wildcard for a folder of traces also matches the names that `record` keeps beside each trace.
 */
static bool is_names_of_another(const char *word, char **words) {
  if (!g_str_has_suffix(word, XG_NAMES_SUFFIX))
    return false;
  size_t stem = strlen(word) - strlen(XG_NAMES_SUFFIX);
  for (; *words; words++)
    if (*words != word && strncmp(*words, word, stem) == 0)
      return true;
  return false;
}

xg_error *cli_parse(cli_command_bit command, char **words, cli_args *args) {
  *args = (cli_args){.inputs = g_new0(const char *, g_strv_length(words) + 1)};
  char **const all_words = words;
  xg_error *error = NULL;
  for (bool only_inputs = false; *words && !error;) {
    if (only_inputs || **words != '-' || !(*words)[1]) {
      if (!(command & CLI_LOADERS) || !is_names_of_another(*words, all_words))
        args->inputs[args->input_count++] = *words;
      words++;
      only_inputs |= command == CLI_RECORD;
    } else if (strcmp(*words, "--") == 0) {
      only_inputs = true;
      words++;
    } else {
      error = parse_option(command, &words, args);
    }
  }
  return error;
}

void cli_args_clear(cli_args *args) {
  for (size_t i = 0; i < OPT_COUNT_; i++)
    if (args->values[i])
      g_ptr_array_unref(args->values[i]);
  g_free(args->inputs);
}

bool cli_given(const cli_args *args, cli_option_id option) {
  return args->values[option] != NULL;
}

const char *cli_text(const cli_args *args, cli_option_id option) {
  const GPtrArray *values = args->values[option];
  return values ? values->pdata[values->len - 1] : NULL;
}

bool cli_switch(const cli_args *args, cli_option_id option) {
  const char *text = cli_text(args, option);
  return text && is_one_of(text, "true", "1");
}

const char *const *cli_list(const cli_args *args, cli_option_id option) {
  return args->values[option] ? (const char *const *)args->values[option]->pdata : NULL;
}

xg_error *cli_integer(const cli_args *args, cli_option_id option, uint64_t min, uint64_t max,
                      uint64_t *value) {
  const char *text = cli_text(args, option);
  if (!text || g_ascii_string_to_unsigned(text, 10, min, max, value, NULL))
    return NULL;
  return cli_blame(option, xg_fail_usage("'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
                                         text, min, max));
}

xg_error *cli_stat(const cli_args *args, cli_option_id option, xg_stat *stat) {
  const char *text = cli_text(args, option);
  return text ? cli_blame(option, xg_stat_parse(text, stat)) : NULL;
}

xg_error *cli_percent(const cli_args *args, cli_option_id option, double *fraction) {
  const char *text = cli_text(args, option);
  if (!text)
    return NULL;
  char *end;
  double percent = g_ascii_strtod(text, &end);
  if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
    return cli_blame(option, xg_fail_usage("'%s' is not a percentage, such as 5%%", text));
  if (!*end && percent > 0 && percent < 1)
    return cli_blame(option,
                     xg_fail_usage("'%s' could be a fraction or a percentage; write %g%% or %s%%",
                                   text, 100 * percent, text));
  *fraction = percent / 100;
  return NULL;
}

xg_error *cli_choice(const cli_args *args, cli_option_id option, const char *const *choices,
                     unsigned *index) {
  const char *text = cli_text(args, option);
  if (!text)
    return NULL;
  unsigned count = 0;
  for (; choices[count]; count++) {
    if (g_ascii_strcasecmp(text, choices[count]) == 0) {
      *index = count;
      return NULL;
    }
  }
  char *list = g_strjoinv(", ", (char **)choices), *hint = xg_did_you_mean(text, choices, count);
  xg_error *error = xg_fail_usage("'%s' is not one of %s%s", text, list, hint);
  g_free(hint);
  g_free(list);
  return cli_blame(option, error);
}

xg_error *cli_regex(const cli_args *args, cli_option_id option, xg_pattern **regex) {
  if (!cli_given(args, option))
    return NULL;
  char *pattern = g_strjoinv("|", (char **)cli_list(args, option));
  xg_error *error = xg_pattern_compile(pattern, regex);
  g_free(pattern);
  return cli_blame(option, error);
}
