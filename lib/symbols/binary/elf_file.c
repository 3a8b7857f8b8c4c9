#include "symbols/binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

Elf *xg_elf_from_fd(int fd) {
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  if (elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
    return elf;
  elf_end(elf);
  return NULL;
}

Elf *xg_elf_open(const char *path) {
  int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0)
    return NULL;
  Elf *elf = xg_elf_from_fd(fd);
  close(fd);
  return elf;
}

Elf_Scn *xg_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header) {
  size_t names;
  if (elf_getshdrstrndx(elf, &names) != 0)
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, header) && !g_strcmp0(elf_strptr(elf, names, header->sh_name), name))
      return section;
  return NULL;
}

Elf_Scn *xg_elf_next_section(Elf *elf, Elf_Scn *previous, GElf_Word type, GElf_Shdr *header) {
  for (Elf_Scn *section = previous; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, header) && header->sh_type == type)
      return section;
  return NULL;
}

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

Elf *xg_elf_open_debug_file(Elf *elf, const char *path) {
  debug_clues clues = {.build_id = build_id_of(elf)};
  clues.link = dwelf_elf_gnu_debuglink(elf, &clues.checksum);
  GPtrArray *paths = list_debug_paths(path, &clues);
  Elf *found = NULL;
  for (guint i = 0; i < paths->len && !found; i++) {
    found = xg_elf_open(paths->pdata[i]);
    if (found && !belongs(found, &clues))
      g_clear_pointer(&found, elf_end);
  }
  g_ptr_array_unref(paths);
  g_free(clues.build_id);
  return found;
}
