/* What the runtime does in the thread that `record` borrows, while all others are stopped. */
#include "runtime/injected/injected.h"

#include "runtime/preload/preload.h"

#include <linux/futex.h>
#include <sys/mman.h>

__attribute__((section(XG_INJECTION_SECTION))) xg_injection xg_injected;

/* Left to itself, the kernel would choose the gaps that the stubs are planned for. */
#define FAR_AWAY UINT64_C(0x300000000000)

static long move(uint64_t from, uint64_t size, uint64_t to) {
  return xg_system_call(SYS_mremap, (long)from, (long)size, (long)size,
                        MREMAP_MAYMOVE | MREMAP_FIXED, (long)to, 0);
}

/* Something stays in its place, so that nothing else is mapped there. */
static void park(xg_parked_code *code, uint64_t hint) {
  enum { EMPTY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
  const long room = xg_system_call(SYS_mmap, (long)hint, (long)code->size, PROT_NONE, EMPTY, -1, 0);
  if (room < 0)
    return;
  if (move(code->address, code->size, (uint64_t)room) < 0) {
    xg_unmap((void *)room, code->size);
    return;
  }
  code->park = (uint64_t)room;
  xg_system_call(SYS_mmap, (long)code->address, (long)code->size, PROT_NONE, EMPTY | MAP_FIXED, -1,
                 0);
}

static void restore(xg_parked_code *code) {
  if (code->fate == XG_CODE_IS_DROPPED)
    xg_unmap((void *)code->park, code->size);
  else if (code->fate == XG_CODE_STAYS || move(code->park, code->size, code->address) < 0)
    return;
  code->park = 0;
}

static void start(void) {
  uint64_t hint = FAR_AWAY;
  for (uint32_t i = 0; i < xg_injected.parked_count; hint += xg_injected.parked[i++].size)
    park(&xg_injected.parked[i], hint);
  xg_forbid_calls_to_all(xg_injected.forbidden);
  xg_notify(XG_NOTICE_STARTED, NULL, NULL);
}

void xg_do_task(void) {
  if (xg_injected.task == XG_TASK_START)
    start();
  for (uint32_t i = 0; xg_injected.task != XG_TASK_START && i < xg_injected.parked_count; i++)
    if (xg_injected.parked[i].park)
      restore(&xg_injected.parked[i]);
  if (xg_injected.task == XG_TASK_RELEASE) {
    xg_release_counters();
    xg_release_segments();
    xg_release_storage();
  }
  atomic_store_explicit((_Atomic uint32_t *)&xg_injected.done, true, memory_order_release);
  for (const bool sleeps = !(xg_injected.forbidden & XG_CALLS_SLEEP);;)
    if (sleeps)
      xg_system_call(SYS_futex, (long)&xg_injected.done, FUTEX_WAIT, true, 0, 0, 0);
}

/* What preload/ learns from the loader and the environment. */

const char *xg_own_setting(void) {
  return xg_injected.setting;
}

uint64_t xg_address_in_program(void) {
  return xg_injected.in_program;
}

xg_layout xg_find_layout(void) {
  return (xg_layout){.thread_offset = xg_thread_in_storage,
                     .rseq_offset = xg_injected.rseq_offset,
                     .is_by_gs = true};
}

/* No unwinder would ask us. */
void xg_add_unwind_table(const xg_unwind_table *table) {
  (void)table;
}

void xg_inherit_filters(const char *fields) {
  (void)fields;
}
