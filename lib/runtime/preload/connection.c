/* Sends notices to `record`. It keeps no descriptor, since programs close those that they do not
 * know. */
#include "runtime/preload/preload.h"

#include "runtime/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

enum { PATIENCE_SECONDS = 60, ADDRESSES = 2 };
enum { FILTER_BYTES = XG_FILTER_FIELDS * XG_FILTER_DIGITS };

typedef struct {
  struct sockaddr_un name;
  socklen_t size;
} address;

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
} descriptor;

static char secret[XG_SECRET_BYTES + 1];
static address addresses[ADDRESSES]; /* the second reaches across network namespaces */
static enum { UNKNOWN, FOUND, ABSENT } recorder;

const char *xg_find_variable(char *const *environment, const char *name) {
  for (; environment && *environment; environment++) {
    const char *rest = xg_after_prefix(*environment, name);
    if (rest && *rest == '=')
      return rest + 1;
  }
  return NULL;
}

static long open_file(const char *path, int flags) {
  return XG_SYSTEM_CALL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static void close_file(long file) {
  if (file >= 0)
    XG_SYSTEM_CALL(SYS_close, file);
}

static const char *read_field(const char *text, char *field, size_t capacity, size_t *size) {
  *size = xg_copy_text(field, capacity, text, ':');
  return text + *size + (text[*size] == ':');
}

static bool read_setting(const char *text) {
  size_t size;
  text = read_field(text, secret, sizeof secret, &size);
  if (size != XG_SECRET_BYTES)
    return false;
  char filters[FILTER_BYTES + 1];
  text = read_field(text, filters, sizeof filters, &size);
  if (size != FILTER_BYTES)
    return false;
  for (size_t i = 0; i < ADDRESSES; i++) {
    const bool is_abstract = i == 0;
    struct sockaddr_un *name = &addresses[i].name;
    name->sun_family = AF_UNIX;
    text = read_field(text, name->sun_path + is_abstract, sizeof name->sun_path - 1, &size);
    addresses[i].size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + is_abstract + size);
  }
  xg_inherit_filters(filters);
  return true;
}

bool xg_find_recorder(void) {
  const char *setting = recorder == UNKNOWN ? xg_own_setting() : NULL;
  if (setting)
    recorder = read_setting(setting) ? FOUND : ABSENT;
  return recorder == FOUND;
}

char *xg_find_filter_fields(char *const *environment) {
  const char *setting = xg_find_variable(environment, XG_RECORDER_VARIABLE);
  const char *rest = setting && xg_find_recorder() ? xg_after_prefix(setting, secret) : NULL;
  char fields[FILTER_BYTES + 1];
  return rest && *rest == ':' && xg_copy_text(fields, sizeof fields, rest + 1, ':') == FILTER_BYTES
             ? (char *)rest + 1
             : NULL;
}

static long retry(long number, long connection, const void *argument, long last) {
  long result;
  do
    result = XG_SYSTEM_CALL(number, connection, argument, last);
  while (result == -EINTR);
  return result;
}

static long connect_to_recorder(void) {
  /* A `record` that stands still must not hold up dlopen for ever. */
  static const struct timeval patience = {PATIENCE_SECONDS, 0};
  const long connection = XG_SYSTEM_CALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
  if (connection < 0)
    return connection;
  XG_SYSTEM_CALL(SYS_setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  XG_SYSTEM_CALL(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  for (size_t i = 0; i < ADDRESSES; i++)
    if (retry(SYS_connect, connection, &addresses[i].name, addresses[i].size) == 0)
      return connection;
  close_file(connection);
  return -ECONNREFUSED;
}

static bool send_message(long connection, const void *bytes, size_t size, int file) {
  descriptor control = {.header = {CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS}};
  xg_copy_bytes(CMSG_DATA(&control.header), &file, sizeof file);
  const struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = file < 0 ? 0 : sizeof control};
  return retry(SYS_sendmsg, connection, &message, MSG_NOSIGNAL) > 0;
}

/* `record` hangs up when it has no more. */
static bool obey_next_order(long connection) {
  xg_order order;
  descriptor control = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof control};
  if (retry(SYS_recvmsg, connection, &message, MSG_CMSG_CLOEXEC) != sizeof order)
    return false;
  int file = -1;
  if (message.msg_controllen >= CMSG_LEN(sizeof file))
    xg_copy_bytes(&file, CMSG_DATA(&control.header), sizeof file);
  const int64_t answer = message.msg_flags & MSG_CTRUNC ? -EMFILE : xg_obey(&order, file);
  close_file(file);
  return send_message(connection, &answer, sizeof answer, -1);
}

static bool converse(long connection, xg_notice *notice) {
  const bool waits = notice->kind <= XG_NOTICE_OPENED;
  const long file = waits           ? open_file("/proc/self/maps", O_RDONLY)
                    : *notice->path ? open_file(".", O_PATH)
                                    : -1;
  notice->pid = (uint32_t)XG_SYSTEM_CALL(SYS_getpid);
  notice->tid = (uint32_t)XG_SYSTEM_CALL(SYS_gettid);
  notice->forbidden = xg_forbidden_calls();
  const bool sent = send_message(connection, notice, sizeof *notice, (int)file);
  close_file(file);
  while (sent && (waits || notice->kind == XG_NOTICE_EXEC) && obey_next_order(connection))
    continue;
  return sent;
}

bool xg_notify(xg_notice_kind kind, const void *in_object, const char *path) {
  if (!xg_find_recorder() || !xg_may_call(XG_CALLS_TO_START) || !xg_begin_system_calls())
    return false;
  xg_notice notice = {.kind = kind,
                      .program = xg_program_number,
                      .in_program = xg_address_in_program(),
                      .in_object = (uint64_t)in_object};
  xg_copy_bytes(notice.secret, secret, sizeof notice.secret);
  xg_copy_text(notice.path, sizeof notice.path, path ? path : "", '\0');
  const xg_layout layout = xg_find_layout();
  xg_list_hooks(&layout, notice.hooks);
  const long connection = connect_to_recorder();
  const bool sent = connection >= 0 && converse(connection, &notice);
  close_file(connection);
  xg_end_system_calls();
  xg_end_orders();
  return sent;
}
