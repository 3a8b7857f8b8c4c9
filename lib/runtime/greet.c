/* Tells `record` whenever a process starts, forks, or loads or unloads code. It keeps no
 * descriptor, since programs close those that they do not know. */
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { PATIENCE_SECONDS = 60 };

struct sockaddr_un xg_recorder_address;
socklen_t xg_recorder_address_size;

static char secret[XG_SECRET_BYTES];
static _Atomic uint32_t program;

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(2 * sizeof(int))];
} descriptors;

static bool send_greeting(int connection, xg_greeting_kind kind, const void *object) {
  xg_greeting greeting = {.kind = kind,
                          .program = program,
                          .process = xg_process_number(),
                          .pid = (uint32_t)getpid(),
                          .in_program = getauxval(AT_ENTRY),
                          .in_object = (uintptr_t)object};
  memcpy(greeting.secret, secret, sizeof secret);
  xg_list_hooks(greeting.hooks);
  int files[] = {open("/proc/self/maps", O_RDONLY | O_CLOEXEC),
                 open("/proc/self/mem", O_RDWR | O_CLOEXEC)};
  size_t count = files[0] < 0 ? 0 : files[1] < 0 ? 1 : 2;
  descriptors control = {.header = {CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), files, sizeof files);
  struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0};
  bool sent = TEMP_FAILURE_RETRY(sendmsg(connection, &message, MSG_NOSIGNAL)) > 0;
  for (size_t i = 0; i < 2; i++)
    if (files[i] >= 0)
      close(files[i]);
  return sent;
}

static void greet(xg_greeting_kind kind, const void *object);

static void greet_as_child(void) {
  xg_after_fork();
  greet(XG_SAYS_FORKED, NULL);
}

static void prepare_fork(void) {
  xg_before_fork();
}

static uint32_t join(uint32_t number, int arena_fd) {
  if (arena_fd >= 0 && !xg_start_recording(arena_fd))
    return 0;
  program = number;
  pthread_atfork(prepare_fork, NULL, greet_as_child);
  return arena_fd >= 0 ? xg_process_number() : 1;
}

static uint32_t make_space(const xg_order *order) {
  void *space = mmap((void *)order->address, order->size, PROT_READ | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  return space == (void *)order->address;
}

/* `record` hangs up when it has no more. */
static bool obey_order(int connection) {
  xg_order order;
  descriptors control = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof control};
  if (TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) != sizeof order)
    return false;
  int file = -1;
  if (message.msg_controllen)
    memcpy(&file, CMSG_DATA(&control.header), sizeof file);
  uint32_t answer = order.kind == XG_ORDER_JOIN ? join(order.number, file) : make_space(&order);
  return TEMP_FAILURE_RETRY(send(connection, &answer, sizeof answer, MSG_NOSIGNAL)) > 0;
}

static void greet(xg_greeting_kind kind, const void *object) {
  int saved_errno = errno, cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  bool waits = kind != XG_SAYS_FORKED;
  int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (waits ? 0 : SOCK_NONBLOCK), 0);
  if (connection >= 0) {
    /* A record that stands still must not hold up dlopen for ever. */
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const struct sockaddr *address = (const struct sockaddr *)&xg_recorder_address;
    if (TEMP_FAILURE_RETRY(connect(connection, address, xg_recorder_address_size)) == 0 &&
        send_greeting(connection, kind, object))
      while (waits && obey_order(connection))
        continue;
    close(connection);
  }
  pthread_setcancelstate(cancel_state, NULL);
  errno = saved_errno;
}

static bool find_recorder(void) {
  if (xg_recorder_address_size)
    return true;
  const char *setting = secure_getenv(XG_RECORDER_VARIABLE);
  const char *colon = setting ? strchr(setting, ':') : NULL;
  if (!colon || strlen(colon + 1) != sizeof secret ||
      (size_t)(colon - setting) >= sizeof xg_recorder_address.sun_path)
    return false;
  memcpy(secret, colon + 1, sizeof secret);
  xg_recorder_address.sun_family = AF_UNIX;
  memcpy(xg_recorder_address.sun_path + 1, setting, (size_t)(colon - setting));
  xg_recorder_address_size =
      (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)(colon - setting));
  return true;
}

/* The start-up code of every object calls this if it exists, before the object's constructors.
 * Wrapping dlopen instead would change whose run path it searches. */
EXPORTED void __gmon_start__(void); /* NOLINT(*-reserved-identifier) */
void __gmon_start__(void) {         /* NOLINT(*-reserved-identifier) */
  if (find_recorder())
    greet(XG_SAYS_LOADED, __builtin_return_address(0));
}

EXPORTED int dlclose(void *handle) {
  static int (*_Atomic next)(void *);
  if (!next)
    next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
  const bool traced = program;
  if (traced)
    greet(XG_SAYS_UNLOADING, NULL);
  int result = next(handle);
  if (traced)
    greet(XG_SAYS_UNLOADED, NULL);
  return result;
}
