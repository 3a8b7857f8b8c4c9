/* Which binary wrote a log. All that a log says is the base name that its program ran under. */
#include "record.h"

#include "symbols/binary/elf_file.h"
#include "symbols/linked.h"

#include <string.h>

static void release(void *symbols) {
  xg_symbols_unref(symbols);
}

static xg_error *add_symbols(record_programs *programs, xg_symbols *symbols, xg_notes *notes) {
  g_hash_table_insert(programs->by_name, g_path_get_basename(symbols->objects[0]->path), symbols);
  return xg_symbols_add_linked(symbols, notes);
}

/* `given` may hold the maps of shared objects, which the first program takes. */
static xg_error *add_program(record_programs *programs, const char *path, xg_symbols *given,
                             xg_notes *notes) {
  const char *slash = strrchr(path, '/');
  if (g_hash_table_contains(programs->by_name, slash ? slash + 1 : path))
    return NULL;
  xg_map *map = NULL;
  xg_error *error = xg_map_open(path, false, &map);
  if (error)
    return error;
  xg_symbols *symbols = xg_symbols_create();
  symbols->objects[0] = map;
  if (given)
    xg_symbols_take_missing(symbols, given);
  return add_symbols(programs, symbols, notes);
}

/* Most words are no instrumented program, and that is fine. */
static void try_word(record_programs *programs, const char *word, xg_symbols *given,
                     xg_notes *notes) {
  char *path = g_find_program_in_path(word);
  Elf *elf = path ? xg_elf_open(path) : NULL;
  if (elf)
    xg_error_free(add_program(programs, strchr(word, '/') ? word : path, given, notes));
  elf_end(elf);
  g_free(path);
}

/* A wrapper such as `taskset 1 ./server` or `sh -c './server; ./client'` names what it runs. */
static void try_argument(record_programs *programs, const char *argument, xg_symbols *given,
                         xg_notes *notes) {
  try_word(programs, argument, given, notes);
  char **words = g_strsplit_set(argument, " \t\n;&|()'\"", -1);
  for (char **word = words; words[0] && words[1] && *word; word++)
    try_word(programs, *word, given, notes);
  g_strfreev(words);
}

xg_error *record_programs_open(const char *const *command, const char *const *maps, xg_notes *notes,
                               record_programs *programs) {
  char *path = strchr(command[0], '/') ? g_strdup(command[0]) : g_find_program_in_path(command[0]);
  *programs = (record_programs){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release),
                                g_path_get_dirname(path ? path : "."), NULL};
  xg_symbols *given = NULL;
  xg_error *error = maps ? xg_symbols_load(maps, notes, &given) : NULL;
  if (given && given->objects[0] && !given->objects[0]->binary)
    error = xg_fail_usage("-m %s: record needs the program itself", given->objects[0]->path);
  else if (given && given->objects[0])
    error = add_symbols(programs, g_steal_pointer(&given), notes);

  if (!error && path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    programs->problem = add_program(programs, path, given, notes);
  for (size_t i = 1; !error && command[i]; i++)
    try_argument(programs, command[i], given, notes);
  xg_symbols_unref(given);
  g_free(path);
  return error;
}

xg_symbols *record_programs_find(record_programs *programs, const char *name, xg_notes *notes) {
  xg_symbols *symbols = g_hash_table_lookup(programs->by_name, name);
  const char *folders[] = {programs->folder, ".", "" /* PATH */};
  for (size_t i = 0; i < G_N_ELEMENTS(folders) && !symbols; i++) {
    char *word = g_build_filename(folders[i], name, NULL);
    try_word(programs, word, NULL, notes);
    g_free(word);
    symbols = g_hash_table_lookup(programs->by_name, name);
    if (symbols)
      xg_note(notes, "names from %s; if another %s ran, name it with -m", symbols->objects[0]->path,
              name);
  }
  return symbols;
}

void record_programs_clear(record_programs *programs) {
  g_hash_table_unref(programs->by_name);
  g_free(programs->folder);
  xg_error_free(programs->problem);
}
