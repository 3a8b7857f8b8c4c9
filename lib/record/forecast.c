#include "record/forecast.h"

#include "record/clock.h"
#include "record/collect/arena.h"
#include "record/launch.h"
#include "record/sites/image.h"
#include "record/tracee/kinds.h"
#include "support/scratch.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The chief program is the first that the command names and that is not the system's, or else the
 * command's own. Returns the real path of one that is no wrapper, or NULL. */
static char *weigh_program(xg_forecast *forecast, const char *path, int fd, bool is_command) {
  char *real = fd >= 0 && xg_file_is_traceable(fd) ? realpath(path, NULL) : NULL;
  char *kept = real && !xg_is_wrapper(real) ? g_strdup(real) : NULL;
  free(real);
  const bool is_own = kept && !xg_is_system_path(kept);
  if (kept && (is_command || (is_own && !forecast->names_own_program))) {
    g_free(forecast->chief);
    forecast->chief = xg_file_identity(fd);
  }
  char *identity = is_own ? xg_file_identity(fd) : NULL;
  forecast->names_several |= is_own && strcmp(identity, forecast->chief) != 0;
  g_free(identity);
  forecast->names_own_program |= is_own;
  return kept;
}

/* Most words are no program, and that is fine. */
static void try_word(xg_forecast *forecast, const char *word) {
  char *path = g_find_program_in_path(word);
  int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  xg_object *object = NULL;
  g_free(weigh_program(forecast, path, fd, false));
  if (fd >= 0 && xg_file_has_sleds(fd))
    xg_error_free(xg_object_read(g_steal_fd(&fd), path, &object));
  if (object)
    g_ptr_array_add(forecast->programs, object);
  xg_close(&fd);
  g_free(path);
}

static xg_error *add_given(xg_forecast *forecast, const char *argument) {
  unsigned number;
  const char *path;
  xg_object *object = NULL;
  xg_error *error = xg_parse_map_argument(argument, &number, &path);
  if (!error)
    error = xg_object_open(path, &object);
  if (!error && number)
    g_array_append_vals(forecast->libraries, &(xg_member){object, number << XG_OBJECT_SHIFT}, 1);
  else if (!error)
    g_ptr_array_add(forecast->programs, object);
  return error;
}

static void blame_first_word(xg_forecast *forecast, const char *script) {
  char *word = g_strndup(script, strcspn(script, " \t\n;&|"));
  xg_object *object = NULL;
  if (strchr(word, '/') && g_file_test(word, G_FILE_TEST_IS_REGULAR)) {
    xg_error_free(forecast->problem);
    forecast->problem = xg_object_open(word, &object);
  }
  xg_object_unref(object);
  g_free(word);
}

xg_error *xg_forecast_make(const char *const *command, const char *const *maps,
                           xg_forecast *forecast) {
  *forecast = (xg_forecast){.programs = g_ptr_array_new_with_free_func(xg_object_unref),
                            .libraries = xg_members_create()};
  xg_error *error = NULL;
  for (; maps && *maps && !error; maps++)
    error = add_given(forecast, *maps);
  char *path = strchr(command[0], '/') ? g_strdup(command[0]) : g_find_program_in_path(command[0]);
  xg_object *own = NULL;
  if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    forecast->problem = xg_object_open(path, &own);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    forecast->plain = weigh_program(forecast, path, fd, true);
    forecast->left_alone = fd < 0 ? NULL : xg_why_left_alone(fd);
    forecast->is_static = fd >= 0 && !forecast->left_alone && access(path, X_OK) == 0 &&
                          !xg_why_no_preloading(fd) && xg_file_is_static(fd) &&
                          xg_file_is_traceable(fd);
    xg_close(&fd);
  }
  if (own)
    g_clear_pointer(&forecast->plain, g_free);
  /* What a shell was told to run is more to the point than the shell. */
  if (!own && g_str_has_suffix(command[0], "sh") && !g_strcmp0(command[1], "-c") && command[2])
    blame_first_word(forecast, command[2]);
  g_free(path);
  if (own)
    g_ptr_array_add(forecast->programs, own);
  /* A wrapper such as `taskset 1 ./server` or `sh -c './server; ./client'` names what it runs. */
  for (size_t i = 1;
       !own && !(forecast->plain && !xg_is_system_path(forecast->plain)) && command[i]; i++) {
    char **words = g_strsplit_set(command[i], " \t\n;&|()'\"", -1);
    try_word(forecast, command[i]);
    for (char **word = words; words[0] && words[1] && *word; word++)
      try_word(forecast, *word);
    g_strfreev(words);
  }
  return error;
}

/* A file in memory counts as a file too. */
static bool fits_in_a_file(const xg_object *program) {
  size_t count;
  const xg_x86_code *segments = xg_code_segments(program->code, &count);
  uint64_t size = 2 * xg_stubs_size();
  for (size_t i = 0; i < count; i++)
    size += segments[i].size + 2 * XG_PAGE_BYTES;
  return size <= xg_largest_file();
}

static const char *why_no_preloading(const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  const char *why = fd < 0 ? NULL : xg_why_no_preloading(fd);
  xg_close(&fd);
  return why;
}

static char *obstacle_in(xg_object *program) {
  const char *why = why_no_preloading(program->path);
  if (!why && xg_object_drives_xray(program))
    why = "calls XRay's API itself";
  if (!why && !fits_in_a_file(program))
    why = "has more code than the limit on a file's size (ulimit -f) allows";
  return why ? g_strdup_printf("%s %s", program->path, why) : NULL;
}

char *xg_forecast_obstacle(const xg_forecast *forecast) {
  if (!xg_ticks())
    return g_strdup("this CPU is not x86-64");
  char *library = xg_runtime_file(XG_RUNTIME_LIBRARY),
       *obstacle = library ? NULL : g_strdup(XG_RUNTIME_LIBRARY " is not installed");
  g_free(library);
  for (guint i = 0; i < forecast->programs->len && !obstacle; i++)
    obstacle = obstacle_in(forecast->programs->pdata[i]);
  const char *why =
      forecast->plain && !forecast->left_alone ? why_no_preloading(forecast->plain) : NULL;
  if (why && !obstacle)
    obstacle = g_strdup_printf("%s %s", forecast->plain, why);
  const bool has_xray = forecast->programs->len || !forecast->chief;
  for (char **setting = environ; *setting && !obstacle && has_xray; setting++) {
    const int name_size = (int)strcspn(*setting, "=");
    if (g_str_has_prefix(*setting, "XRAY_") && strstr(*setting, "OPTIONS=") &&
        (*setting)[name_size + 1])
      obstacle = g_strdup_printf("%.*s is set", name_size, *setting);
  }
  if (!obstacle && xg_largest_file() < XG_SMALLEST_ARENA)
    obstacle = g_strdup("the limit on a file's size (ulimit -f) is too low for shared memory");
  if (!obstacle && !xg_images_can_run())
    obstacle = g_strdup("this system forbids running code from a file in memory");
  return obstacle;
}

void xg_forecast_clear(xg_forecast *forecast) {
  g_clear_pointer(&forecast->programs, g_ptr_array_unref);
  g_clear_pointer(&forecast->libraries, g_array_unref);
  g_clear_pointer(&forecast->problem, xg_error_free);
  g_clear_pointer(&forecast->plain, g_free);
  g_clear_pointer(&forecast->chief, g_free);
}
