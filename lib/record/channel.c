#include "record/channel.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_FORMAT "xgraph-record-%d-"

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(XG_CHANNEL_FILES * sizeof(int))];
} descriptors;

static socklen_t make_address(const char *name, size_t size, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  size = MIN(size, sizeof address->sun_path - 1);
  memcpy(address->sun_path + 1, name, size);
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
}

/* The name has a random end, so that nobody can take it first. */
xg_error *xg_channel_listen(int *listener, char **name) {
  struct sockaddr_un address;
  *name = g_strdup_printf(NAME_FORMAT "%08x", (int)getpid(), g_random_int());
  socklen_t size = make_address(*name, strlen(*name), &address);
  *listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (*listener < 0 || bind(*listener, (struct sockaddr *)&address, size) != 0 ||
      listen(*listener, SOMAXCONN) != 0)
    return xg_fail_errno("cannot make a socket for the program to reach us by");
  return NULL;
}

struct ucred xg_channel_peer(int connection) {
  struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  return peer;
}

int xg_channel_connect(pid_t recorder) {
  char *sockets = NULL, *prefix = g_strdup_printf("@" NAME_FORMAT, (int)recorder);
  g_file_get_contents("/proc/net/unix", &sockets, NULL, NULL);
  int connection = -1;
  for (const char *at = sockets; at && connection < 0 && (at = strstr(at, prefix));) {
    struct sockaddr_un address;
    at++;
    socklen_t size = make_address(at, strcspn(at, "\n"), &address);
    connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&address, size) != 0 ||
        xg_channel_peer(connection).pid != recorder)
      xg_close(&connection);
  }
  g_free(prefix);
  g_free(sockets);
  return connection;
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

size_t xg_channel_receive(int connection, void *message, size_t capacity, int *files) {
  descriptors control = {0};
  struct msghdr whole = {.msg_iov = &(struct iovec){message, capacity},
                         .msg_iovlen = 1,
                         .msg_control = &control,
                         .msg_controllen = files ? sizeof control : 0};
  ssize_t size = TEMP_FAILURE_RETRY(recvmsg(connection, &whole, MSG_CMSG_CLOEXEC));
  for (size_t i = 0; files && i < XG_CHANNEL_FILES; i++) {
    files[i] = -1;
    if (size >= 0 && control.header.cmsg_len >= CMSG_LEN((i + 1) * sizeof *files))
      memcpy(&files[i], CMSG_DATA(&control.header) + i * sizeof *files, sizeof *files);
  }
  return size > 0 ? (size_t)size : 0;
}
