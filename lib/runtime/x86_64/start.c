#include "runtime/x86_64/thread.h"

#include <sys/mman.h>
#include <unistd.h>

xg_chunk xg_full_chunk = {.used = XG_CHUNK_BYTES};
_Thread_local xg_thread_state xg_own = {.chunk = &xg_full_chunk};
xg_process_state xg_process;
xg_arena *xg_shared;
ptrdiff_t xg_rseq_offset;
pthread_key_t xg_thread_end;

/* A thread has one area for restartable sequences, and glibc has taken it since 2.35. */
extern const ptrdiff_t __rseq_offset __attribute__((weak)); /* NOLINT(*-reserved-identifier) */
extern const unsigned __rseq_size __attribute__((weak));    /* NOLINT(*-reserved-identifier) */

uint32_t xg_process_number(void) {
  if (xg_shared && !xg_process.number) {
    atomic_compare_exchange_strong(&xg_process.number, &(uint32_t){0}, ++xg_shared->processes);
    xg_process.long_gap = xg_shared->long_gap << XG_STAMP_SHIFT;
  }
  return xg_process.number;
}

bool xg_start_recording(int arena_fd) {
  xg_arena *arena = mmap(NULL, sizeof *arena, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
  bool mapped = arena != MAP_FAILED &&
                mmap(arena, xg_ready_bytes(arena->spare_chunks), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED | MAP_POPULATE, arena_fd, 0) == arena;
  close(arena_fd);
  if (!mapped || madvise(&xg_process, sizeof xg_process, MADV_WIPEONFORK) != 0 ||
      pthread_key_create(&xg_thread_end, xg_end_thread) != 0)
    return false;
  madvise(arena, sizeof *arena, MADV_DONTDUMP);
  xg_rseq_offset = &__rseq_size && __rseq_size
                       ? __rseq_offset
                       : (char *)&xg_own.own_rseq - (char *)__builtin_thread_pointer();
  xg_process.populated = true;
  xg_shared = arena;
  return true;
}

void xg_list_hooks(uint64_t hooks[XG_HOOKS]) {
  hooks[XG_HOOK_PLAIN] = (uint64_t)xg_plain_hook;
  hooks[XG_HOOK_SLOW] = (uint64_t)xg_slow_hook;
  hooks[XG_HOOK_LONGJMP] = (uint64_t)xg_longjmp_hook;
}
