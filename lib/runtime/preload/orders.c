/* Carries out what `record` cannot do to a process from outside. */
#include "runtime/preload/preload.h"

#include "runtime/confine.h"

#include <errno.h>
#include <sys/mman.h>

uint32_t xg_program_number;
static _Atomic xg_purposes to_forbid;

static int64_t join(const xg_order *order, int arena_fd) {
  xg_layout layout = xg_find_layout();
  layout.main_stack_top = order->address;
  const long failure = arena_fd < 0 ? 0 : xg_start_tracing(arena_fd, &layout);
  xg_program_number = failure ? 0 : order->number;
  return failure;
}

/* A private mapping shows what `record` writes to the file later, and lets a debugger set its
 * breakpoints. */
static int64_t map_code(const xg_order *order, int file, int placement) {
  const long address = XG_SYSTEM_CALL(SYS_mmap, order->address, order->size, PROT_READ | PROT_EXEC,
                                      MAP_PRIVATE | placement, file, order->offset);
  if (address < 0 || address == (long)order->address)
    return address < 0 ? address : 0;
  XG_SYSTEM_CALL(SYS_munmap, address, order->size); /* an old kernel took it for a hint */
  return -EEXIST;
}

/* The code stays executable throughout, since a security policy may not give that back. */
static int64_t copy_code(const xg_order *order, int file) {
  if (!xg_may_call(XG_CALLS_FILES))
    return -EPERM;
  long result =
      XG_SYSTEM_CALL(SYS_mprotect, order->address, order->size, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (result < 0)
    return result;
  for (uint64_t done = 0; done < order->size && result >= 0; done += (uint64_t)result) {
    result = XG_SYSTEM_CALL(SYS_pread64, file, order->address + done, order->size - done,
                            order->offset + done);
    result = result ? result : -EIO;
  }
  XG_SYSTEM_CALL(SYS_mprotect, order->address, order->size, PROT_READ | PROT_EXEC);
  return result < 0 ? result : 0;
}

int64_t xg_obey(const xg_order *order, int file) {
  switch (order->kind) {
  case XG_ORDER_JOIN:
    return join(order, file);
  case XG_ORDER_ADD_CODE:
    return map_code(order, file, MAP_FIXED_NOREPLACE);
  case XG_ORDER_REPLACE_CODE:
    return map_code(order, file, MAP_FIXED);
  case XG_ORDER_COPY_CODE:
    return copy_code(order, file);
  case XG_ORDER_STORE:
    *(uint32_t *)order->address = order->number;
    return 0;
  case XG_ORDER_CONFINE:
    to_forbid |= order->number;
    return 0;
#ifdef __x86_64__
  case XG_ORDER_ADD_UNWIND_TABLE:
    xg_add_unwind_table((const xg_unwind_table *)order->address);
    return 0;
#endif
  default:
    return -EINVAL;
  }
}

void xg_end_orders(void) {
  xg_confine(atomic_exchange(&to_forbid, 0), true);
}
