/* Where results go, and how an existing file survives a failed run. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static char *_Atomic unfinished_file;

static void remove_unfinished_file(int signal_number) {
  char *path = unfinished_file;
  if (path)
    unlink(path);
  raise(signal_number);
}

static void catch_fatal_signals(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
    struct sigaction action;
    if (sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
      action = (struct sigaction){.sa_handler = remove_unfinished_file, .sa_flags = SA_RESETHAND};
      sigaction(fatal_signals[i], &action, NULL);
    }
  }
}

static xg_error *produce_into(FILE *out, const char *name, cli_producer *produce, void *context) {
  xg_error *error = produce(context, out);
  if (!error && (fflush(out) != 0 || ferror(out)))
    error = xg_fail_errno("%s: cannot write it", name);
  if (out != stdout && fclose(out) != 0 && !error)
    error = xg_fail_errno("%s: cannot write it", name);
  return error;
}

static xg_error *replace_file(const char *path, const struct stat *old, cli_producer *produce,
                              void *context) {
  char *resolved = realpath(path, NULL); /* so that a symbolic link stays one */
  const char *target = resolved ? resolved : path;
  char *folder = g_path_get_dirname(target);
  char *temporary = g_build_filename(folder, ".xgraph-XXXXXX", NULL);
  catch_fatal_signals();
  unfinished_file = temporary;
  int fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
  FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
  xg_error *error = out ? NULL : xg_fail_errno("%s: cannot create a file there", path);
  if (out && old)
    fchmod(fd, old->st_mode & 0777);
  if (out)
    error = produce_into(out, path, produce, context);
  if (!error && rename(temporary, target) != 0)
    error = xg_fail_errno("%s: cannot replace it", path);
  if (error && fd >= 0)
    unlink(temporary);
  unfinished_file = NULL;
  g_free(temporary);
  g_free(folder);
  free(resolved);
  return error;
}

static bool is_standard_output(const char *path) {
  return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

xg_error *cli_write_file(const char *path, cli_producer *produce, void *context) {
  if (is_standard_output(path))
    return produce_into(stdout, "standard output", produce, context);
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (!exists || S_ISREG(old.st_mode))
    return replace_file(path, exists ? &old : NULL, produce, context);
  FILE *out = fopen(path, "we");
  return out ? produce_into(out, path, produce, context)
             : xg_fail_errno("%s: cannot write it", path);
}

static bool is_same_file(const char *path, const struct stat *file) {
  struct stat other;
  return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* Also after the N= of a map. */
static bool names_file(const char *const *words, const struct stat *file) {
  for (; words && *words; words++)
    if (is_same_file(*words, file) ||
        (strchr(*words, '=') && is_same_file(strchr(*words, '=') + 1, file)))
      return true;
  return false;
}

xg_error *cli_refuse_overwriting_input(const cli_args *args, const char *path) {
  struct stat output;
  if (is_standard_output(path) || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
    return NULL;
  bool is_read = names_file(args->inputs, &output);
  for (cli_option_id option = 0; option < OPT_COUNT_; option++) {
    const char *value = cli_options[option].value;
    if (option != OPT_OUTPUT && value && (strstr(value, "FILE") || strstr(value, "RULES")))
      is_read |= names_file(cli_list(args, option), &output);
  }
  return is_read ? xg_fail_usage("%s is both an input and the output; give -o another name", path)
                 : NULL;
}

xg_error *cli_writer(const cli_args *args, xg_subject subject, const xg_writer **writer) {
  const char *path = cli_text(args, OPT_OUTPUT);
  xg_error *error = xg_writer_find(subject, cli_text(args, OPT_FORMAT), path, writer);
  if (!error && xg_writer_is_binary(*writer) && is_standard_output(path) && isatty(STDOUT_FILENO))
    error = xg_fail_usage("this format is binary; name a file with -o, or redirect the output");
  return error ? error : cli_refuse_overwriting_input(args, path);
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
      cli_write_file(cli_text(args, OPT_OUTPUT), run_writer, &(writing){writer, document});
  cli_print_notes(document->notes);
  g_ptr_array_unref(g_steal_pointer(&document->notes));
  return error;
}
