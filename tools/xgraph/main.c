#include "commands.h"

#include "support/text/text.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

/* The first word that is no option or value, which is a command or else an input. */
static char **first_operand(char **words) {
  for (; *words && **words == '-' && (*words)[1]; words++) {
    if (strcmp(*words, "--") == 0)
      return NULL;
    if (words[1] && cli_takes_next_word(*words))
      words++;
  }
  return *words ? words : NULL;
}

/* `xgraph acount t.xray` should hear of `account`, and not of a missing file. */
static xg_error *catch_mistyped_command(const char *word) {
  if (strlen(word) < 3 || strpbrk(word, "./") || g_file_test(word, G_FILE_TEST_EXISTS))
    return NULL;
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (const cli_command_row *row = cli_commands; row->command; row++)
    g_ptr_array_add(names, cli_command_name(row->command));
  char *hint = xg_did_you_mean(word, (const char **)names->pdata, names->len);
  xg_error *error = *hint ? xg_fail_usage("no command or file is called '%s'%s", word, hint) : NULL;
  g_free(hint);
  g_ptr_array_unref(names);
  return error;
}

typedef struct {
  const cli_command_row *row;
  bool named;
} choice;

static xg_error *write_help(void *context, FILE *out) {
  const choice *chosen = context;
  cli_print_help(chosen->row, !chosen->named, out);
  return NULL;
}

static xg_error *write_version(void *context, FILE *out) {
  (void)context;
  fputs("xgraph " XG_VERSION " (LLVM " XG_LLVM_VERSION ")\n", out);
  return NULL;
}

static xg_error *run(choice *chosen, char **words, int *status) {
  cli_args args;
  xg_error *error = cli_parse(chosen->row->bit, words, &args);
  if (!error) {
    cli_set_quiet(cli_switch(&args, OPT_QUIET));
    char *name = cli_command_name(chosen->row->command);
    if (cli_switch(&args, OPT_HELP))
      error = xg_output_write(NULL, write_help, chosen);
    else if (cli_switch(&args, OPT_VERSION))
      error = xg_output_write(NULL, write_version, NULL);
    else if (!args.input_count && chosen->row->bit != CLI_COMPARE)
      error = xg_fail_usage("nothing to work on; usage: xgraph %s %s (see xgraph --help)", name,
                            chosen->row->command->usage);
    else
      error = chosen->row->command->run(&args, status);
    g_free(name);
  }
  cli_args_clear(&args);
  return error;
}

/* Makes a write past the file size limit fail like any other. Unlike SIG_IGN, a handler is not
 * passed on to the program that `record` runs. */
static void survive(int signal_number) {
  (void)signal_number;
}

/* The binary of each build stays open for its names, and a fleet can have thousands. */
static void allow_many_files(void) {
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

int main(int argc, char **argv) {
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = survive}, NULL);
  xg_protect_inputs(true);
  char **words = argv + MIN(argc, 1), **operand = first_operand(words);
  if (operand && strcmp(*operand, "help") == 0) {
    *operand = "--help";
    operand = first_operand(words);
  }
  const cli_command_row *named = operand ? cli_find_command(*operand) : NULL;
  xg_error *error = operand && !named ? catch_mistyped_command(*operand) : NULL;
  if (named) {
    memmove(words + 1, words, (size_t)(operand - words) * sizeof *words);
    words++;
  }

  int status = CLI_DONE;
  choice chosen = {named ? named : cli_find_command("graph"), named != NULL};
  if (chosen.row->bit & CLI_LOADERS)
    allow_many_files();
  if (!error)
    error = run(&chosen, words, &status);
  if (error) {
    cli_print_error(error);
    status = xg_error_is_usage(error) ? CLI_MISUSED : CLI_FAILED;
  }
  xg_error_free(error);
  cli_print_timing();
  return status;
}
