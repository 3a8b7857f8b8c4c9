#include "symbols/binary/debug_files.h"

#include "support/scratch.h"
#include "symbols/binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_PACKED_SYMBOL_BYTES = 256 << 20 };

/* In hexadecimal, or NULL. */
static char *build_id_of(Elf *elf) {
  const void *bytes;
  ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  if (size < 2)
    return NULL;
  GString *text = g_string_new(NULL);
  for (ssize_t i = 0; i < size; i++)
    g_string_append_printf(text, "%02x", ((const unsigned char *)bytes)[i]);
  return g_string_free(text, FALSE);
}

/* What a binary says about its debug file. */
typedef struct {
  char *build_id;
  const char *link;
  GElf_Word checksum;
} debug_clues;

static bool belongs(Elf *candidate, const debug_clues *clues) {
  if (clues->build_id) {
    char *build_id = build_id_of(candidate);
    bool same = !g_strcmp0(build_id, clues->build_id);
    g_free(build_id);
    return same;
  }
  size_t size;
  const char *bytes = elf_rawfile(candidate, &size);
  return bytes && crc32_z(0, (const Bytef *)bytes, size) == clues->checksum;
}

/* The places that GDB searches. */
static GPtrArray *list_debug_paths(const char *path, const debug_clues *clues) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  char *resolved = realpath(path, NULL);
  char *folder = g_path_get_dirname(resolved ? resolved : path);
  const char *setting = g_getenv("XGRAPH_DEBUG_PATH");
  char **roots = g_strsplit(setting ? setting : "/usr/lib/debug", ":", -1);
  for (char **root = roots; *root; root++) {
    if (clues->build_id)
      g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root, clues->build_id,
                                             clues->build_id + 2));
    if (clues->link)
      g_ptr_array_add(paths, g_build_filename(*root, folder, clues->link, NULL));
  }
  if (clues->link) {
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", clues->link, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, clues->link, NULL));
  }
  if (clues->build_id)
    g_ptr_array_add(paths, g_strconcat(path, ".debug", NULL));
  g_strfreev(roots);
  g_free(folder);
  free(resolved);
  return paths;
}

/* libdw loads the client, and keeps what it fetches in the user's cache. It is given no folder of
 * its own to search. */
static Elf *ask_debuginfod(Elf *elf) {
  static char *no_folders = "/nonexistent";
  static const Dwfl_Callbacks callbacks = {.debuginfo_path = &no_folders};
  const char *servers = g_getenv("DEBUGINFOD_URLS");
  const void *id;
  const ssize_t size = servers && *servers ? dwelf_elf_gnu_build_id(elf, &id) : 0;
  Dwfl *session = size > 0 ? dwfl_begin(&callbacks) : NULL;
  Dwfl_Module *module = session ? dwfl_report_module(session, "", 0, 1) : NULL;
  char *path = NULL;
  int fd = module && dwfl_module_report_build_id(module, id, (size_t)size, 0) == 0
               ? dwfl_standard_find_debuginfo(module, NULL, "", 0, NULL, NULL, 0, &path)
               : -1;
  Elf *found = fd < 0 ? NULL : xg_elf_from_fd(fd);
  xg_close(&fd);
  free(path);
  dwfl_end(session);
  return found;
}

Elf *xg_elf_open_debug_file(Elf *elf, const char *path) {
  debug_clues clues = {.build_id = build_id_of(elf)};
  clues.link = dwelf_elf_gnu_debuglink(elf, &clues.checksum);
  GPtrArray *paths = list_debug_paths(path, &clues);
  Elf *found = NULL;
  for (guint i = 0; i <= paths->len && !found; i++) {
    found = i < paths->len ? xg_elf_open(paths->pdata[i]) : ask_debuginfod(elf);
    if (found && !belongs(found, &clues))
      g_clear_pointer(&found, elf_end);
  }
  g_ptr_array_unref(paths);
  g_free(clues.build_id);
  return found;
}

Elf *xg_elf_open_packed_symbols(Elf *elf) {
  const Elf_Data *packed =
      elf_rawdata(xg_elf_section_named(elf, ".gnu_debugdata", &(GElf_Shdr){0}), NULL);
  /* Only the pages that are written take memory. */
  uint8_t *bytes = packed && packed->d_buf ? g_try_malloc(MOST_PACKED_SYMBOL_BYTES) : NULL;
  size_t size = 0;
  const bool whole =
      bytes && lzma_stream_buffer_decode(&(uint64_t){MOST_PACKED_SYMBOL_BYTES}, 0, NULL,
                                         packed->d_buf, &(size_t){0}, packed->d_size, bytes, &size,
                                         MOST_PACKED_SYMBOL_BYTES) == LZMA_OK;
  int fd = whole ? memfd_create("xgraph-symbols", MFD_CLOEXEC) : -1;
  Elf *found = fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? xg_elf_from_fd(fd) : NULL;
  xg_close(&fd);
  g_free(bytes);
  return found;
}

/* dpkg may know a file in /usr/bin or /usr/lib by its older path, without /usr. */
char *xg_package_of(const char *path) {
  static const char usr[] = "/usr";
  if (!g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/opt/"))
    return NULL;
  const char *words[] = {"dpkg-query", "--search", path,
                         g_str_has_prefix(path, usr) ? path + strlen(usr) : NULL, NULL};
  char *said = NULL, *package = NULL;
  g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
               NULL, &said, NULL, NULL, NULL);
  char **lines = g_strsplit(said ? said : "", "\n", -1);
  for (char **line = lines; *line && !package; line++) {
    const size_t size = strcspn(*line, ":, "); /* a line on a diversion begins with a sentence */
    package = size && (*line)[size] != ' ' ? g_strndup(*line, size) : NULL;
  }
  g_strfreev(lines);
  g_free(said);
  return package;
}
