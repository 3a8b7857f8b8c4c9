#include "record/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_PREFIX "xgraph-record-"
#define NAME_FORMAT NAME_PREFIX "%d-"

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
} descriptors;

/* An abstract name begins with @, as in /proc/net/unix. */
static socklen_t make_address(const char *name, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  const size_t size = MIN(strcspn(name, "\n"), sizeof address->sun_path - 1);
  memcpy(address->sun_path, name, size);
  if (*name == '@')
    *address->sun_path = '\0';
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
}

static int listen_at(const char *name) {
  struct sockaddr_un address;
  const socklen_t size = make_address(name, &address);
  int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0)
    xg_close(&listener);
  return listener;
}

/* The names have a random end, so that nobody can take them first. */
xg_error *xg_channel_listen(xg_listeners *listeners) {
  char *abstract = g_strdup_printf("@" NAME_FORMAT "%08x", (int)getpid(), g_random_int());
  char *path = g_strdup_printf("/tmp/" NAME_FORMAT "%08x", (int)getpid(), g_random_int());
  *listeners = (xg_listeners){{-1, listen_at(path)}, -1, NULL};
  if (listeners->sockets[1] >= 0) {
    listeners->file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    unlink(path);
  }
  listeners->addresses =
      g_strdup_printf("%s:/proc/%d/fd/%d", abstract + 1, (int)getpid(), listeners->file);
  xg_error *error = (listeners->sockets[0] = listen_at(abstract)) >= 0
                        ? NULL
                        : xg_fail_errno("cannot make a socket for the program to reach us by");
  g_free(path);
  g_free(abstract);
  return error;
}

void xg_channel_close(xg_listeners *listeners) {
  if (!listeners->addresses)
    return;
  for (size_t i = 0; i < XG_LISTENERS; i++)
    xg_close(&listeners->sockets[i]);
  xg_close(&listeners->file);
  g_clear_pointer(&listeners->addresses, g_free);
}

struct ucred xg_channel_peer(int connection) {
  struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  return peer;
}

static int connect_to(const char *name, pid_t recorder) {
  struct sockaddr_un address;
  const socklen_t size = make_address(name, &address);
  int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (connect(connection, (struct sockaddr *)&address, size) != 0 ||
      xg_channel_peer(connection).pid != recorder)
    xg_close(&connection);
  return connection;
}

static int connect_by_name(pid_t recorder) {
  char *sockets = NULL, *prefix = g_strdup_printf("@" NAME_FORMAT, (int)recorder);
  g_file_get_contents("/proc/net/unix", &sockets, NULL, NULL);
  int connection = -1;
  for (const char *at = sockets; at && connection < 0 && (at = strstr(at, prefix)); at++)
    connection = connect_to(at, recorder);
  g_free(prefix);
  g_free(sockets);
  return connection;
}

static int connect_by_descriptor(pid_t recorder) {
  char *folder = g_strdup_printf("/proc/%d/fd", (int)recorder);
  GPtrArray *paths = xg_list_folder(folder);
  int connection = -1;
  for (guint i = 0; i < paths->len && connection < 0; i++) {
    char *target = g_file_read_link(paths->pdata[i], NULL);
    if (target && g_str_has_prefix(target, "/tmp/" NAME_PREFIX))
      connection = connect_to(paths->pdata[i], recorder);
    g_free(target);
  }
  g_ptr_array_unref(paths);
  g_free(folder);
  return connection;
}

int xg_channel_connect(pid_t recorder) {
  const int connection = connect_by_name(recorder);
  return connection >= 0 ? connection : connect_by_descriptor(recorder);
}

bool xg_channel_send(int connection, const void *message, size_t size, int file) {
  descriptors control;
  memset(&control, 0, sizeof control);
  control.header = (struct cmsghdr){CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(&control.header), &file, sizeof file);
  struct msghdr whole = {.msg_iov = &(struct iovec){(void *)message, size},
                         .msg_iovlen = 1,
                         .msg_control = &control,
                         .msg_controllen = file < 0 ? 0 : CMSG_SPACE(sizeof file)};
  return TEMP_FAILURE_RETRY(sendmsg(connection, &whole, MSG_NOSIGNAL)) == (ssize_t)size;
}

size_t xg_channel_receive(int connection, void *message, size_t capacity, int *file) {
  descriptors control = {0};
  struct msghdr whole = {.msg_iov = &(struct iovec){message, capacity},
                         .msg_iovlen = 1,
                         .msg_control = &control,
                         .msg_controllen = file ? CMSG_LEN(sizeof *file) : 0};
  ssize_t size = TEMP_FAILURE_RETRY(recvmsg(connection, &whole, MSG_CMSG_CLOEXEC));
  if (file)
    *file = -1;
  if (file && size >= 0 && control.header.cmsg_len >= CMSG_LEN(sizeof *file))
    memcpy(file, CMSG_DATA(&control.header), sizeof *file);
  return size > 0 ? (size_t)size : 0;
}
