#include "record/tracee/tracee.h"

#include "record/channel.h"
#include "record/tracee/process.h"
#include "runtime/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 10000, TRIES_FOR_SPACE = 8 };

void xg_tracee_open(xg_tracee *tracee, int connection, const xg_notice *notice, int maps) {
  *tracee =
      (xg_tracee){.pid = xg_channel_peer(connection).pid, .connection = connection, .maps = maps};
  memcpy(tracee->hooks, notice->hooks, sizeof tracee->hooks);
  xg_tracee_refresh(tracee);
}

void xg_tracee_open_running(xg_tracee *tracee, pid_t pid, const xg_notice *notice,
                            xg_order_plan *plan) {
  *tracee = (xg_tracee){.pid = pid, .connection = -1, .maps = -1, .plan = plan};
  memcpy(tracee->hooks, notice->hooks, sizeof tracee->hooks);
  xg_tracee_refresh(tracee);
}

void xg_tracee_close(xg_tracee *tracee) {
  g_clear_pointer(&tracee->mappings, g_array_unref);
  xg_close(&tracee->maps);
}

void xg_tracee_refresh(xg_tracee *tracee) {
  g_clear_pointer(&tracee->mappings, g_array_unref);
  tracee->mappings =
      tracee->maps >= 0 ? xg_mappings_read(tracee->maps) : xg_mappings_of(tracee->pid);
  if (tracee->plan)
    xg_foresee_mappings(tracee->plan, tracee->mappings);
}

void xg_tracee_note_move(const xg_tracee *tracee, xg_moved_code moved) {
  if (tracee->plan)
    g_array_append_val(tracee->plan->moves, moved);
}

bool xg_tracee_read(const xg_tracee *tracee, uint64_t address, void *bytes, size_t size) {
  if (!xg_read_memory(tracee->pid, address, bytes, size))
    return false;
  if (tracee->plan)
    xg_foresee_bytes(tracee->plan, address, bytes, size);
  return true;
}

/* After an order without an answer, a late one would be taken for that of the next. */
bool xg_tracee_order(const xg_tracee *tracee, xg_order wanted, int file) {
  if (tracee->plan)
    return xg_order_plan_add(tracee->plan, wanted, file, tracee->mappings);
  int64_t answer = -ETIMEDOUT;
  if (!xg_channel_send(tracee->connection, &wanted, sizeof wanted, file) ||
      poll(&(struct pollfd){tracee->connection, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) != 1 ||
      xg_channel_receive(tracee->connection, &answer, sizeof answer, NULL) != sizeof answer)
    shutdown(tracee->connection, SHUT_RDWR);
  errno = (int)-answer;
  return answer == 0;
}

bool xg_tracee_join(const xg_tracee *tracee, uint32_t program, int arena) {
  xg_order wanted = {.kind = XG_ORDER_JOIN, .number = program};
  XG_EACH_MAPPING(each, tracee->mappings) {
    wanted.address = strcmp(each->path, "[stack]") == 0 ? each->end : wanted.address;
  }
  return xg_tracee_order(tracee, wanted, arena);
}

static bool order_code(const xg_tracee *tracee, xg_order_kind kind, xg_code_source code) {
  return xg_tracee_order(tracee, (xg_order){kind, 0, code.address, code.size, code.offset},
                         code.file);
}

bool xg_tracee_add_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_ADD_CODE, code);
}

/* Another thread may take the gap first. */
static bool add_code_in_gap(const xg_tracee *tracee, uint64_t near, uint64_t beneath,
                            xg_code_source *code) {
  const xg_mapping *beside = xg_mapping_at(tracee->mappings, near);
  code->address = beneath;
  errno = EEXIST;
  for (int i = 0; beside && i < TRIES_FOR_SPACE && errno == EEXIST; i++) {
    const uint64_t limit = code->address - (i ? (uint64_t)XG_PAGE_BYTES << 2 * i : 0);
    if (!(code->address = xg_mappings_find_gap(tracee->mappings, beside, limit, code->size)))
      break;
    if (xg_tracee_add_code(tracee, *code))
      return true;
  }
  return false;
}

/* A running process fills its gaps from the top while we plan, so our stubs lie together, well
 * beneath. */
static uint64_t find_quiet_limit(const xg_tracee *tracee, uint64_t near) {
  enum { MARGIN = 48 << 20, REACH = 1 << 30 };
  XG_EACH_ORDER(each, tracee->plan) {
    if (each->use && near - each->order.address < REACH)
      return each->order.address;
  }
  const xg_mapping *beside = xg_mapping_at(tracee->mappings, near);
  const uint64_t gap = beside ? xg_mappings_find_gap(tracee->mappings, beside, near, MARGIN) : 0;
  return gap ? gap : UINT64_MAX;
}

/* The gaps of a running process change, so stubs first try the place that they had before. */
bool xg_tracee_add_code_near(const xg_tracee *tracee, uint64_t near, xg_code_source *code) {
  const xg_order_plan *plan = tracee->plan;
  if (!plan)
    return add_code_in_gap(tracee, near, UINT64_MAX, code);
  const uint64_t use = xg_next_use(plan, near);
  void *const before = g_hash_table_lookup(plan->stubs_by_use, GSIZE_TO_POINTER(use));
  code->address = GPOINTER_TO_SIZE(before);
  if (!(g_hash_table_contains(plan->free_stubs, before) && xg_tracee_add_code(tracee, *code)) &&
      !add_code_in_gap(tracee, near, find_quiet_limit(tracee, near), code) &&
      !add_code_in_gap(tracee, near, UINT64_MAX, code))
    return false;
  g_array_index(plan->orders, xg_planned_order, plan->orders->len - 1).use = use;
  return true;
}

bool xg_tracee_replace_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_REPLACE_CODE, code);
}

bool xg_tracee_copy_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_COPY_CODE, code);
}

bool xg_tracee_store(const xg_tracee *tracee, uint64_t address, uint32_t value) {
  return xg_tracee_order(
      tracee, (xg_order){.kind = XG_ORDER_STORE, .number = value, .address = address}, -1);
}

bool xg_tracee_add_unwind_table(const xg_tracee *tracee, uint64_t address) {
  return xg_tracee_order(tracee, (xg_order){.kind = XG_ORDER_ADD_UNWIND_TABLE, .address = address},
                         -1);
}

bool xg_tracee_confine(const xg_tracee *tracee, xg_purposes calls) {
  return xg_tracee_order(tracee, (xg_order){.kind = XG_ORDER_CONFINE, .number = calls}, -1);
}

int xg_memory_file(const char *name, uint64_t size) {
  errno = EFBIG;
  int file = size <= xg_largest_file() ? memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
  if (file >= 0 && (ftruncate(file, (off_t)size) != 0 ||
                    fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0))
    xg_close(&file);
  return file;
}

uint64_t xg_largest_file(void) {
  struct rlimit size;
  return getrlimit(RLIMIT_FSIZE, &size) == 0 ? size.rlim_cur : UINT64_MAX;
}
