/* Finding the names of a trace when the user gave none. */
#include "symbols/discover.h"

#include "symbols/binary/binary.h"
#include "symbols/saved_names.h"

#include <string.h>
#include <sys/stat.h>

/* Copying a program and its trace together leaves them about this far apart. */
static const double same_time_seconds = 0.1;

static bool is_newer(const struct stat *file, const struct stat *other) {
  return (double)(file->st_mtim.tv_sec - other->st_mtim.tv_sec) +
             (double)(file->st_mtim.tv_nsec - other->st_mtim.tv_nsec) / 1e9 >
         same_time_seconds;
}

static const char *compression_suffix(const char *path) {
  const char *dot = strrchr(path, '.');
  bool compressed = dot && g_strv_contains((const char *[]){".gz", ".xz", ".zst", NULL}, dot);
  return compressed ? dot : strchr(path, '\0');
}

char *xg_program_of_log(const char *path) {
  enum { RANDOM_SUFFIX = sizeof ".XXXXXX" - 1 };
  const char *slash = strrchr(path, '/'), *end = compression_suffix(path);
  const char *name = strstr(slash ? slash : path, XG_LOG_PREFIX);
  if (!name)
    return NULL;
  name += strlen(XG_LOG_PREFIX);
  if (end - name <= RANDOM_SUFFIX || end[-RANDOM_SUFFIX] != '.')
    return NULL;
  return g_strndup(name, (gsize)(end - RANDOM_SUFFIX - name));
}

/* Names that cannot be used are no reason to refuse the trace. */
static bool note_failure(xg_error *error, xg_notes *notes) {
  if (error)
    xg_note(notes, "names not used: %s", xg_error_message(error));
  xg_error_free(error);
  return error != NULL;
}

static xg_symbols *try_saved_names(const char *trace_path, const char *path, xg_notes *notes) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return NULL;
  xg_symbols *symbols = xg_symbols_create();
  if (note_failure(xg_read_names_of(trace_path, path, symbols, &(xg_saved_trace){0}), notes))
    g_clear_pointer(&symbols, xg_symbols_unref);
  return symbols;
}

/* The trace may have been compressed since, alone or with its names, or be reached by a link. */
static xg_symbols *find_saved_names(const char *trace_path, xg_notes *notes) {
  char *target = realpath(trace_path, NULL);
  const char *suffix = compression_suffix(trace_path);
  int stem = (int)(suffix - trace_path);
  char *paths[] = {g_strconcat(trace_path, XG_NAMES_SUFFIX, NULL),
                   *suffix ? g_strdup_printf("%.*s" XG_NAMES_SUFFIX, stem, trace_path) : NULL,
                   *suffix ? g_strdup_printf("%.*s" XG_NAMES_SUFFIX "%s", stem, trace_path, suffix)
                           : NULL,
                   target && g_file_test(trace_path, G_FILE_TEST_IS_SYMLINK)
                       ? g_strconcat(target, XG_NAMES_SUFFIX, NULL)
                       : NULL};
  xg_symbols *symbols = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
    if (!symbols && paths[i])
      symbols = try_saved_names(trace_path, paths[i], notes);
    g_free(paths[i]);
  }
  free(target);
  return symbols;
}

static xg_symbols *try_program(const struct stat *trace, const char *path, xg_notes *notes) {
  struct stat program;
  xg_map *map = NULL;
  if (stat(path, &program) != 0 || !S_ISREG(program.st_mode) ||
      note_failure(xg_map_open(path, &map), notes))
    return NULL;
  xg_note(notes, "names from %s%s", path,
          is_newer(&program, trace)
              ? ", which is newer than the trace; if it was rebuilt, give -m the build that ran"
              : "");
  xg_symbols *symbols = xg_symbols_create();
  symbols->objects[0] = map;
  return symbols;
}

/* A `record` that was killed leaves these for each log of that program in the folder. */
static xg_symbols *try_early_names(const char *program, xg_notes *notes) {
  char *path = g_strconcat(program, XG_NAMES_SUFFIX, NULL);
  xg_symbols *symbols = xg_symbols_create();
  xg_input *input = NULL;
  xg_saved_trace about;
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
    note_failure(xg_input_open(path, &input), notes);
  symbols->recorded = input && xg_is_saved_names(input) &&
                      !note_failure(xg_read_saved_names(input, symbols, &about), notes) &&
                      !about.fingerprint.bytes;
  if (!symbols->recorded)
    g_clear_pointer(&symbols, xg_symbols_unref);
  xg_input_close(input);
  g_free(path);
  return symbols;
}

static xg_symbols *find_program(const char *trace_path, const struct stat *trace, xg_notes *notes) {
  char *name = xg_program_of_log(trace_path);
  if (!name)
    return NULL;
  char *folder = g_path_get_dirname(trace_path);
  char *beside = g_build_filename(folder, name, NULL), *here = g_build_filename(".", name, NULL);
  xg_symbols *symbols = try_early_names(beside, notes);
  if (!symbols)
    symbols = try_program(trace, beside, notes);
  if (!symbols)
    symbols = try_program(trace, here, notes);
  g_free(here);
  g_free(beside);
  g_free(folder);
  g_free(name);
  return symbols;
}

xg_error *xg_symbols_discover(const char *trace_path, xg_notes *notes, xg_symbols **out) {
  struct stat trace;
  *out = NULL;
  if (!trace_path || stat(trace_path, &trace) != 0 || !S_ISREG(trace.st_mode))
    return NULL;
  *out = find_saved_names(trace_path, notes);
  if (!*out)
    *out = find_program(trace_path, &trace, notes);
  return NULL;
}

/* Only for a map that is newer than the trace, since a comparison looks up every name. */
static void compare_with_saved_names(xg_map *given, const char *trace_path, xg_notes *notes) {
  struct stat trace, map;
  if (stat(trace_path, &trace) != 0 || stat(given->path, &map) != 0 || !is_newer(&map, &trace))
    return;
  xg_notes *ignored = xg_notes_create();
  xg_symbols *saved = find_saved_names(trace_path, ignored);
  if (saved && saved->objects[0] && !xg_maps_equal(given, saved->objects[0]))
    xg_note(notes,
            "%s does not fit the trace, since it differs from the names that were saved "
            "with it; leave out -m to use those",
            given->path);
  xg_symbols_unref(saved);
  g_ptr_array_unref(ignored);
}

static bool is_plain(const xg_map *map) {
  return map->module && !map->function_count;
}

xg_error *xg_symbols_find_needed(const xg_symbols *symbols, const char *trace_path,
                                 xg_symbols **saved) {
  xg_notes *ignored = xg_notes_create();
  *saved = trace_path ? find_saved_names(trace_path, ignored) : NULL;
  g_ptr_array_unref(ignored);
  const xg_map *program = symbols->objects[0];
  if (is_plain(program))
    return *saved ? NULL
                  : xg_fail("%s: " XG_NO_SLEDS ", or else keep the trace's .names file beside it",
                            program->path);
  bool needed = false;
  for (size_t i = 1; *saved && i < XG_OBJECTS; i++) {
    const xg_map *map = (*saved)->objects[i];
    needed |= map && map->function_count && map->functions[map->function_count - 1].library;
  }
  if (!needed)
    g_clear_pointer(saved, xg_symbols_unref);
  return NULL;
}

/* In another build, few functions begin where those of this one did. */
static void name_by_address(xg_map *saved, xg_map *given, xg_notes *notes) {
  size_t nameless = 0, found = 0;
  for (xg_map_function *each = saved->functions; each < saved->functions + saved->function_count;
       each++) {
    nameless += !each->symbol;
    found += !each->symbol && given->binary && xg_binary_symbol(given->binary, each->address);
    each->located = each->scanned = each->symbol;
  }
  if (found && 10 * found >= 9 * nameless)
    saved->binary = g_steal_pointer(&given->binary);
  else if (nameless)
    xg_note(notes,
            "%s does not name the trace's functions; give -m the very build that was traced, "
            "unstripped",
            given->path);
}

void xg_symbols_add_needed(xg_symbols *symbols, xg_symbols *saved, xg_notes *notes) {
  if (is_plain(symbols->objects[0])) {
    name_by_address(saved->objects[0], symbols->objects[0], notes);
    g_clear_pointer(&symbols->objects[0], xg_map_free);
  }
  xg_symbols_take_missing(symbols, saved);
  xg_symbols_unref(saved);
}

xg_error *xg_symbols_complete(xg_symbols *symbols, const char *trace_path, xg_notes *notes) {
  if (symbols->objects[0] && !is_plain(symbols->objects[0]))
    compare_with_saved_names(symbols->objects[0], trace_path, notes);
  xg_symbols *found = NULL;
  xg_error *error = symbols->objects[0] ? NULL : xg_symbols_discover(trace_path, notes, &found);
  if (found)
    xg_symbols_take_missing(symbols, found);
  xg_symbols_unref(found);
  return error;
}
