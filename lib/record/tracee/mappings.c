#include "record/tracee/mappings.h"

#include "support/scratch.h"
#include "symbols/binary/binary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum { LOWEST_ADDRESS = 1 << 16, PAGE_BYTES = 4096, STACK_ROOM = 64 << 20 };
static const uint64_t reach = INT32_MAX - (1 << 24);

static void clear_mapping(void *mapping) {
  g_free(((xg_mapping *)mapping)->path);
}

GArray *xg_mappings_read(int maps_fd) {
  GArray *mappings = g_array_new(FALSE, FALSE, sizeof(xg_mapping));
  g_array_set_clear_func(mappings, clear_mapping);
  FILE *lines =
      lseek(maps_fd, 0, SEEK_SET) == 0 ? fdopen(fcntl(maps_fd, F_DUPFD_CLOEXEC, 0), "r") : NULL;
  char *line = NULL;
  for (size_t capacity = 0; lines && getline(&line, &capacity, lines) > 0;) {
    xg_mapping found;
    char access[5] = "";
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &found.start,
               &found.end, access, &found.offset, &found.inode, &path_at) < 5 ||
        !path_at)
      continue;
    found.executable = strchr(access, 'x');
    found.writable = strchr(access, 'w');
    found.path = g_strndup(line + path_at, strcspn(line + path_at, "\n"));
    g_array_append_val(mappings, found);
  }
  free(line);
  if (lines)
    fclose(lines);
  return mappings;
}

GArray *xg_mappings_of(pid_t pid) {
  char path[32];
  g_snprintf(path, sizeof path, "/proc/%d/maps", pid);
  int maps = open(path, O_RDONLY | O_CLOEXEC);
  GArray *mappings = xg_mappings_read(maps);
  xg_close(&maps);
  return mappings;
}

bool xg_mappings_share(const GArray *mappings, uint64_t inode) {
  XG_EACH_MAPPING(each, mappings) {
    if (each->inode == inode && xg_mapping_is_memory_file(each))
      return true;
  }
  return false;
}

bool xg_mapping_is_memory_file(const xg_mapping *mapping) {
  return g_str_has_prefix(mapping->path, "/memfd:");
}

bool xg_mapping_is_named(const xg_mapping *mapping, const char *prefix) {
  return xg_mapping_is_memory_file(mapping) &&
         g_str_has_prefix(strchr(mapping->path, ':') + 1, prefix);
}

bool xg_mapping_is_same_file(const xg_mapping *a, const xg_mapping *b) {
  return a && b && a->inode == b->inode && strcmp(a->path, b->path) == 0;
}

const xg_mapping *xg_mapping_at(const GArray *mappings, uint64_t address) {
  for (guint i = 0; i < mappings->len; i++) {
    const xg_mapping *each = &g_array_index(mappings, xg_mapping, i);
    if (each->start <= address && address < each->end)
      return each;
  }
  return NULL;
}

/* Only the first is sure to be the very file, but few may open it. */
int xg_mapping_open(const xg_mapping *mapping, pid_t pid, bool is_program) {
  const bool deleted = g_str_has_suffix(mapping->path, DELETED);
  char *paths[] = {
      g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end),
      deleted ? NULL : g_strdup_printf("/proc/%d/root%s", pid, mapping->path),
      deleted ? NULL : g_strdup(mapping->path),
      is_program ? g_strdup_printf("/proc/%d/exe", pid) : NULL};
  /* An image of ours may have taken the mapping's place since it was read. */
  struct stat present;
  if (stat(paths[0], &present) == 0 && present.st_ino != mapping->inode && (!deleted || is_program))
    g_clear_pointer(&paths[0], g_free);
  int fd = -1;
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
    if (fd < 0 && paths[i] && *mapping->path == '/')
      fd = open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_free(paths[i]);
  }
  return fd;
}

bool xg_mapping_bias(const xg_mapping *mapping, const xg_object *object, uint64_t *bias) {
  GElf_Phdr part;
  for (int i = 0; gelf_getphdr(xg_binary_elf(object->map->binary), i, &part); i++) {
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) &&
        mapping->offset + PAGE_BYTES > part.p_offset &&
        mapping->offset < part.p_offset + part.p_filesz) {
      *bias = mapping->start - mapping->offset - (part.p_vaddr - part.p_offset);
      return true;
    }
  }
  return false;
}

static uint64_t find_gap_beneath(const GArray *mappings, const xg_mapping *near, uint64_t limit,
                                 uint64_t size) {
  const xg_mapping *const first = (const xg_mapping *)mappings->data;
  for (const xg_mapping *above = near; above >= first; above--) {
    uint64_t top = MIN(above->start, limit);
    uint64_t bottom = above > first ? above[-1].end : LOWEST_ADDRESS;
    if (top >= bottom + size)
      return near->end - (top - size) < reach ? top - size : 0;
    if (above == first)
      break;
  }
  return 0;
}

/* The stacks of many threads may fill all that a library can reach beneath it. */
static uint64_t find_gap_under_stack(const GArray *mappings, const xg_mapping *near, uint64_t limit,
                                     uint64_t size) {
  const xg_mapping *const end = (const xg_mapping *)mappings->data + mappings->len;
  for (const xg_mapping *above = near + 1; above < end; above++) {
    const uint64_t top = above[-1].end + size;
    if (strcmp(above->path, "[stack]") == 0 && top + STACK_ROOM < above->start)
      return top <= limit && top - near->start < reach ? top - size : 0;
  }
  return 0;
}

/* A heap or a stack may want to grow above. But a program that is not position-independent has only
 * 4 MiB beneath it, and then the place is as far above it as can be. */
uint64_t xg_mappings_find_gap(const GArray *mappings, const xg_mapping *near, uint64_t limit,
                              uint64_t size) {
  const uint64_t beneath = find_gap_beneath(mappings, near, limit, size);
  if (beneath || near->start > reach)
    return beneath ? beneath : find_gap_under_stack(mappings, near, limit, size);
  uint64_t top = MIN(reach, limit) / PAGE_BYTES * PAGE_BYTES;
  for (guint i = mappings->len; i-- > 0 && top > near->end + size;) {
    const xg_mapping *each = &g_array_index(mappings, xg_mapping, i);
    if (each->end <= top - size)
      return top - size;
    top = MIN(top, each->start);
  }
  return 0;
}
