#include "record/collect/arena.h"

#include "record/tracee/tracee.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The controls of all open arenas. */
static GSList *open_arenas;

/* When a thread dies, the kernel marks each futex on its robust list. So a program learns that we
 * are gone without a system call. We hold no robust mutex, which is the list's usual purpose. */
static void list_futexes(void) {
  static struct robust_list_head head = {.futex_offset = offsetof(xg_arena, recorder) -
                                                         offsetof(xg_arena, robust_link)};
  void *next = &head.list;
  for (const GSList *each = open_arenas; each; each = each->next) {
    xg_arena *controls = each->data;
    controls->robust_link = next;
    next = &controls->robust_link;
  }
  head.list.next = next;
  syscall(SYS_set_robust_list, &head, sizeof head);
}

/* A mapping keeps its open file, and so that file's lock, until the last process lets go of it. */
static int share(int fd) {
  char path[32];
  g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int shared = open(path, O_RDWR | O_CLOEXEC);
  if (shared >= 0 && flock(shared, LOCK_SH) != 0)
    xg_close(&shared);
  return shared;
}

static void *map(int fd, size_t offset, size_t size) {
  void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
  return start == MAP_FAILED ? NULL : start;
}

xg_error *xg_arena_open(xg_arena_file *arena, uint32_t spare_chunks, uint64_t long_gap,
                        int *shared) {
  const uint64_t room = MAX(xg_largest_file(), XG_SMALLEST_ARENA) - sizeof(xg_arena);
  const uint32_t most = (uint32_t)MIN(XG_MOST_SEGMENTS, room / sizeof(xg_segment));
  int fd = xg_memory_file(XG_ARENA_FILE, sizeof(xg_arena) + most * sizeof(xg_segment));
  struct stat file = {0};
  xg_arena *controls = fd < 0 || fstat(fd, &file) != 0 ? NULL : map(fd, 0, sizeof(xg_arena));
  *arena = (xg_arena_file){.controls = controls, .most_segments = most, .fd = fd};
  if (!controls)
    xg_close(&fd);
  if (!controls || !(arena->segments = map(fd, sizeof(xg_arena), sizeof(xg_segment))) ||
      (*shared = share(fd)) < 0)
    return xg_fail_errno("cannot make memory to share with it");
  arena->segment_count = 1;
  arena->inode = file.st_ino;
  arena->controls->long_gap = long_gap;
  arena->controls->spare_chunks = spare_chunks;
  arena->controls->most_segments = most;
  arena->controls->recorder = (uint32_t)gettid();
  open_arenas = g_slist_prepend(open_arenas, arena->controls);
  list_futexes();
  return NULL;
}

void xg_arena_close(xg_arena_file *arena) {
  if (arena->controls) {
    xg_arena_stop(arena);
    open_arenas = g_slist_remove(open_arenas, arena->controls);
    list_futexes();
    munmap(arena->controls, sizeof(xg_arena));
    xg_close(&arena->fd);
  }
  if (arena->segments)
    munmap(arena->segments, MAX(arena->segment_count, 1) * sizeof(xg_segment));
  *arena = (xg_arena_file){0};
}

bool xg_arena_is_used(const xg_arena_file *arena) {
  return flock(arena->fd, LOCK_EX | LOCK_NB) != 0;
}

bool xg_arena_reach(xg_arena_file *arena, uint32_t index) {
  const uint32_t needed = index / XG_SEGMENT_CHUNKS + 1;
  if (needed <= arena->segment_count || needed > arena->most_segments)
    return needed <= arena->segment_count;
  const uint32_t count = MIN(needed + needed / 2, arena->most_segments);
  void *moved = mremap(arena->segments, arena->segment_count * sizeof(xg_segment),
                       count * sizeof(xg_segment), MREMAP_MAYMOVE);
  if (moved == MAP_FAILED) {
    arena->lacks_memory = true;
    xg_arena_stop(arena);
    return false;
  }
  arena->segments = moved;
  arena->segment_count = count;
  return true;
}

void xg_arena_end_round(xg_arena_file *arena) {
  arena->controls->rounds++;
  if (arena->controls->waiters)
    syscall(SYS_futex, &arena->controls->rounds, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void xg_arena_stop(xg_arena_file *arena) {
  arena->controls->closed = true;
  xg_arena_end_round(arena);
}
