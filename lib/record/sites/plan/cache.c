/* Keeps plans in the user's cache, so that a second run starts at once.
 *
 * An entry is named by the object's build id and a checksum of all that the plan follows from: the
 * bytes that are loaded, the symbols, and the build of xgraph. It is used only if it is the user's
 * own, and is whole. Whatever goes wrong here only costs the time to plan again. */
#include "record/sites/plan/plan.h"

#include "record/tracee/tracee.h"
#include "support/containers/array.h"
#include "support/scratch.h"
#include "symbols/binary/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ENTRIES = 512, MOST_BYTES = 256 << 20, LONGEST_BUILD_ID = 32 };

typedef struct {
  uint64_t key, checksum;
  uint64_t rows[XG_PLAN_TABLES];
} header;

static uint64_t add_bytes(uint64_t sum, const void *bytes, size_t size) {
  return size ? lzma_crc64(bytes, size, sum) : sum;
}

static uint64_t key_of(const xg_map *map) {
  struct stat tool = {0};
  stat("/proc/self/exe", &tool);
  const int64_t build[] = {tool.st_size, tool.st_mtim.tv_sec, tool.st_mtim.tv_nsec};
  uint64_t key = add_bytes(0, build, sizeof build);
  Elf *elf = xg_binary_elf(map->binary);
  size_t size, count;
  const char *bytes = elf_rawfile(elf, &size);
  GElf_Phdr part;
  for (int i = 0; bytes && gelf_getphdr(elf, i, &part); i++)
    if (part.p_type == PT_LOAD && part.p_offset < size)
      key = add_bytes(key, bytes + part.p_offset, MIN(part.p_filesz, size - part.p_offset));
  GElf_Shdr section;
  for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each)) && gelf_getshdr(each, &section);)
    key = add_bytes(key, &section, sizeof section);
  const xg_function_symbol *symbols = xg_code_functions(xg_binary_code(map->binary), &count);
  for (size_t i = 0; i < count; i++)
    key = add_bytes(add_bytes(key, &symbols[i].start, sizeof symbols[i].start), symbols[i].name,
                    strlen(symbols[i].name));
  return key;
}

static char *name_of(const xg_map *map, uint64_t key) {
  const void *id = NULL;
  const ssize_t size = dwelf_elf_gnu_build_id(xg_binary_elf(map->binary), &id);
  GString *name = g_string_new(NULL);
  for (ssize_t i = 0; i < MIN(size, LONGEST_BUILD_ID); i++)
    g_string_append_printf(name, "%02x", ((const uint8_t *)id)[i]);
  g_string_append_printf(name, "-%016" PRIx64 ".plan", key);
  return g_string_free(name, FALSE);
}

static bool is_private(const struct stat *file) {
  return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under sudo the home may be another user's, and nothing is made there. */
static bool make_own_folder(const char *path) {
  struct stat folder;
  if (stat(path, &folder) == 0)
    return folder.st_uid == geteuid();
  char *parent = g_path_get_dirname(path);
  const bool made =
      strcmp(parent, path) != 0 &&
      (make_own_folder(parent) || (stat(parent, &folder) == 0 && folder.st_mode & S_ISVTX)) &&
      mkdir(path, S_IRWXU) == 0;
  g_free(parent);
  return made;
}

/* -1 unless only the user can write there. */
static int open_folder(const char *path) {
  struct stat folder;
  int fd = g_path_is_absolute(path) && make_own_folder(path)
               ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
               : -1;
  if (fd >= 0 && (fstat(fd, &folder) != 0 || !is_private(&folder)))
    xg_close(&fd);
  return fd;
}

static size_t bytes_of(GArray *table) {
  return (size_t)table->len * g_array_get_element_size(table);
}

static header header_of(const xg_plan *plan, uint64_t key) {
  header head = {.key = key};
  for (size_t i = 0; i < XG_PLAN_TABLES; i++) {
    head.rows[i] = plan->tables[i]->len;
    head.checksum = add_bytes(add_bytes(head.checksum, &head.rows[i], sizeof head.rows[i]),
                              plan->tables[i]->data, bytes_of(plan->tables[i]));
  }
  return head;
}

static bool read_all(int fd, void *bytes, size_t size) {
  return !size || read(fd, bytes, size) == (ssize_t)size;
}

static xg_plan *load(int folder, const char *name, uint64_t key) {
  int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat file;
  header head;
  xg_plan *plan = xg_plan_create();
  bool whole = fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && is_private(&file) &&
               file.st_size <= MOST_BYTES && read_all(fd, &head, sizeof head);
  for (size_t i = 0; whole && i < XG_PLAN_TABLES; i++) {
    GArray *table = plan->tables[i];
    whole = head.rows[i] <= (uint64_t)file.st_size / g_array_get_element_size(table) &&
            g_array_set_size(table, (guint)head.rows[i]) &&
            read_all(fd, table->data, bytes_of(table));
  }
  const header actual = header_of(plan, key);
  if (whole && memcmp(&head, &actual, sizeof head) == 0)
    futimens(fd, NULL);
  else
    g_clear_pointer(&plan, xg_plan_unref);
  xg_close(&fd);
  return plan;
}

typedef struct {
  const char *path;
  struct timespec used;
  uint64_t size;
} entry;

static int compare_latest_first(const void *left, const void *right) {
  const entry *a = left, *b = right;
  return a->used.tv_sec != b->used.tv_sec ? XG_COMPARE(b->used.tv_sec, a->used.tv_sec)
                                          : XG_COMPARE(b->used.tv_nsec, a->used.tv_nsec);
}

static void trim(const char *folder) {
  GPtrArray *paths = xg_list_folder(folder);
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(entry));
  struct stat file;
  for (guint i = 0; i < paths->len; i++)
    if (strstr(strrchr(paths->pdata[i], '/'), ".plan") && lstat(paths->pdata[i], &file) == 0)
      g_array_append_vals(entries, &(entry){paths->pdata[i], file.st_mtim, (uint64_t)file.st_size},
                          1);
  g_array_sort(entries, compare_latest_first);
  uint64_t size = 0;
  for (guint i = 0; i < entries->len; i++)
    if ((size += g_array_index(entries, entry, i).size) > MOST_BYTES || i >= MOST_ENTRIES)
      unlink(g_array_index(entries, entry, i).path);
  g_array_unref(entries);
  g_ptr_array_unref(paths);
}

static void store(int folder, const char *name, uint64_t key, const xg_plan *plan) {
  const header head = header_of(plan, key);
  uint64_t size = sizeof head;
  for (size_t i = 0; i < XG_PLAN_TABLES; i++)
    size += bytes_of(plan->tables[i]);
  char *temporary = g_strdup_printf("%s.%d", name, (int)getpid());
  int fd =
      size <= MIN(MOST_BYTES, xg_largest_file())
          ? openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
          : -1;
  bool whole = fd >= 0 && write(fd, &head, sizeof head) == sizeof head;
  for (size_t i = 0; whole && i < XG_PLAN_TABLES; i++) {
    const size_t bytes = bytes_of(plan->tables[i]);
    whole = !bytes || write(fd, plan->tables[i]->data, bytes) == (ssize_t)bytes;
  }
  if (fd >= 0 && (!whole || renameat(folder, temporary, folder, name) != 0))
    unlinkat(folder, temporary, 0);
  xg_close(&fd);
  g_free(temporary);
}

xg_plan *xg_plan_find_or_make(const xg_map *map) {
  char *path = g_build_filename(g_get_user_cache_dir(), "xgraph", "plans", NULL);
  int folder = open_folder(path);
  const uint64_t key = folder < 0 ? 0 : key_of(map);
  char *name = name_of(map, key);
  xg_plan *plan = folder < 0 ? NULL : load(folder, name, key);
  if (!plan) {
    plan = xg_plan_make(map);
    if (folder >= 0) {
      store(folder, name, key, plan);
      trim(path);
    }
  }
  xg_close(&folder);
  g_free(name);
  g_free(path);
  return plan;
}
