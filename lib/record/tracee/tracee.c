#include "record/tracee/tracee.h"

#include "record/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 10000 };

void xg_tracee_open(xg_tracee *tracee, int connection, const xg_notice *notice, int maps) {
  *tracee =
      (xg_tracee){.pid = xg_channel_peer(connection).pid, .connection = connection, .maps = maps};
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
}

bool xg_tracee_read(const xg_tracee *tracee, uint64_t address, void *bytes, size_t size) {
  return process_vm_readv(tracee->pid, &(struct iovec){bytes, size}, 1,
                          &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0) == (ssize_t)size;
}

/* After an order without an answer, a late one would be taken for that of the next. */
static bool order(const xg_tracee *tracee, xg_order wanted, int file) {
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
  return order(tracee, wanted, arena);
}

static bool order_code(const xg_tracee *tracee, xg_order_kind kind, xg_code_source code) {
  return order(tracee, (xg_order){kind, 0, code.address, code.size, code.offset}, code.file);
}

bool xg_tracee_add_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_ADD_CODE, code);
}

bool xg_tracee_replace_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_REPLACE_CODE, code);
}

bool xg_tracee_copy_code(const xg_tracee *tracee, xg_code_source code) {
  return order_code(tracee, XG_ORDER_COPY_CODE, code);
}

bool xg_tracee_store(const xg_tracee *tracee, uint64_t address, uint32_t value) {
  return order(tracee, (xg_order){.kind = XG_ORDER_STORE, .number = value, .address = address}, -1);
}

bool xg_tracee_add_unwind_table(const xg_tracee *tracee, uint64_t address) {
  return order(tracee, (xg_order){.kind = XG_ORDER_ADD_UNWIND_TABLE, .address = address}, -1);
}

bool xg_tracee_confine(const xg_tracee *tracee) {
  return order(tracee, (xg_order){.kind = XG_ORDER_CONFINE}, -1);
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
