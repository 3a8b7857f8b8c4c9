/* Where results go. */
#include "command.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_output(const char *path) {
  return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static void remember(const char *path) {
  struct stat input;
  if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0)
    xg_remember_input(&input);
}

/* Also after the N= of a map. */
static void remember_all(const char *const *words) {
  for (; words && *words; words++) {
    remember(*words);
    if (strchr(*words, '='))
      remember(strchr(*words, '=') + 1);
  }
}

xg_error *cli_check_output(const cli_args *args, const char *path) {
  remember_all(args->inputs);
  for (cli_option_id option = 0; option < OPT_COUNT_; option++) {
    const char *value = cli_options[option].value;
    if (option != OPT_OUTPUT && value && (strstr(value, "FILE") || strstr(value, "RULES")))
      remember_all(cli_list(args, option));
  }
  return xg_output_check(path);
}

xg_error *cli_writer(const cli_args *args, xg_subject subject, const xg_writer **writer) {
  const char *path = cli_text(args, OPT_OUTPUT);
  xg_error *error = xg_writer_find(subject, cli_text(args, OPT_FORMAT), path, writer);
  if (!error && xg_writer_is_binary(*writer) && is_standard_output(path) && isatty(STDOUT_FILENO))
    error = xg_fail_usage("this format is binary; name a file with -o, or redirect the output");
  return error ? error : cli_check_output(args, path);
}

typedef struct {
  const xg_writer *writer;
  xg_document *document;
} writing;

static xg_error *run_writer(void *context, FILE *out) {
  writing *job = context;
  struct winsize window;
  if (isatty(fileno(out))) {
    const char *no_colour = g_getenv("NO_COLOR");
    bool sized = ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col;
    job->document->columns = sized ? window.ws_col : 80;
    job->document->colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
  }
  return xg_writer_run(job->writer, job->document, out);
}

xg_error *cli_write(const cli_args *args, const xg_writer *writer, xg_document *document) {
  document->notes = xg_notes_create();
  xg_error *error =
      xg_output_write(cli_text(args, OPT_OUTPUT), run_writer, &(writing){writer, document});
  cli_print_notes(document->notes);
  g_ptr_array_unref(g_steal_pointer(&document->notes));
  return error;
}
