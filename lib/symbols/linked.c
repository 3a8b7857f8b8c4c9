/* The runtime numbers shared objects as their constructors run. glibc runs them depth first through
 * each object's dependencies, starting from the object that it loaded last. */
#include "symbols/linked.h"

#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char *name, *path; /* as it was asked for, and where the loader found it */
  Elf *elf;
  int next_entry; /* in its dynamic section */
  bool visited;
} library;

static void free_library(void *item) {
  library *object = item;
  elf_end(object->elf);
  g_free(object->name);
  g_free(object->path);
  g_free(object);
}

static char *loader_of(Elf *elf) {
  GElf_Shdr header;
  const Elf_Data *data = elf_rawdata(xg_elf_section_named(elf, ".interp", &header), NULL);
  return data && data->d_buf ? g_strndup(data->d_buf, data->d_size) : NULL;
}

/* "\tlibfoo.so => /path/libfoo.so (0x7f...)", or "\t/path/libfoo.so (0x7f...)" */
static void add_listed(GPtrArray *libraries, char *line) {
  char *address = g_strrstr(g_strchug(line), " (0x"), *arrow = strstr(line, " => ");
  if (!address)
    return;
  *address = '\0';
  if (arrow)
    *arrow = '\0';
  const char *path = arrow ? arrow + strlen(" => ") : line;
  library found = {g_strdup(line), g_strdup(path), xg_elf_open(path), 0, false};
  g_ptr_array_add(libraries, g_memdup2(&found, sizeof found));
}

/* In the order of loading. Empty if the loader cannot find them all. */
static GPtrArray *list_libraries(const xg_map *program) {
  GPtrArray *libraries = g_ptr_array_new_with_free_func(free_library);
  char *loader = loader_of(xg_binary_elf(program->binary)), *listing = NULL;
  char *path = realpath(program->path, NULL); /* $ORIGIN is where the file really is */
  int status;
  if (loader && path &&
      g_spawn_sync(NULL, (char *[]){loader, "--list", path, NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL,
                   NULL, NULL, &listing, NULL, &status, NULL) &&
      g_spawn_check_wait_status(status, NULL)) {
    char **lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
      add_listed(libraries, *line);
    g_strfreev(lines);
  }
  g_free(listing);
  free(path);
  g_free(loader);
  return libraries;
}

static const char *next_needed(library *object) {
  GElf_Shdr header;
  GElf_Dyn entry;
  Elf_Data *data = elf_getdata(xg_elf_next_section(object->elf, NULL, SHT_DYNAMIC, &header), NULL);
  while (data && gelf_getdyn(data, object->next_entry++, &entry))
    if (entry.d_tag == DT_NEEDED)
      return elf_strptr(object->elf, header.sh_link, entry.d_un.d_val);
  return NULL;
}

static void push_unvisited(GPtrArray *stack, library *object) {
  if (object && !object->visited) {
    object->visited = true;
    g_ptr_array_add(stack, object);
  }
}

static GPtrArray *order_of_constructors(GPtrArray *libraries) {
  GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < libraries->len; i++)
    g_hash_table_insert(by_name, ((library *)libraries->pdata[i])->name, libraries->pdata[i]);
  GPtrArray *order = g_ptr_array_new(), *stack = g_ptr_array_new();
  for (guint i = libraries->len; i > 0; i--) {
    push_unvisited(stack, libraries->pdata[i - 1]);
    while (stack->len) {
      const char *needed = next_needed(stack->pdata[stack->len - 1]);
      if (needed)
        push_unvisited(stack, g_hash_table_lookup(by_name, needed));
      else
        g_ptr_array_add(order, g_ptr_array_steal_index(stack, stack->len - 1));
    }
  }
  g_ptr_array_unref(stack);
  g_hash_table_unref(by_name);
  return order;
}

static bool is_instrumented(Elf *elf) {
  GElf_Shdr header;
  return xg_elf_section_named(elf, XG_MAP_SECTION, &header) && header.sh_size;
}

static bool registers_itself(Elf *elf) {
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *data = elf_getdata(xg_elf_next_section(elf, NULL, SHT_DYNSYM, &header), NULL);
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
    if (!g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "__xray_register_dso"))
      return true;
  return false;
}

xg_error *xg_symbols_add_linked(xg_symbols *symbols, xg_notes *notes) {
  if (!symbols->objects[0]->binary)
    return NULL;
  GPtrArray *libraries = list_libraries(symbols->objects[0]);
  GPtrArray *order = order_of_constructors(libraries);
  xg_error *error = NULL;
  for (guint i = 0, number = 0; i < order->len && number + 1 < XG_OBJECTS && !error; i++) {
    const library *object = order->pdata[i];
    if (!is_instrumented(object->elf))
      continue;
    if (!registers_itself(object->elf))
      xg_note(notes, "%s is instrumented but cannot be traced; link it with -fxray-shared too",
              object->path);
    else if (!symbols->objects[++number])
      error = xg_map_open(object->path, false, &symbols->objects[number]);
  }
  g_ptr_array_unref(order);
  g_ptr_array_unref(libraries);
  return error;
}
