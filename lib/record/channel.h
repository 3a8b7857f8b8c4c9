/* Messages, with descriptors, on the Unix sockets of a `record`. They are in no folder and on no
 * network. */
#ifndef XG_RECORD_CHANNEL_H
#define XG_RECORD_CHANNEL_H

#include "support/error.h"
#include "support/scratch.h"

#include <sys/socket.h>

enum { XG_LISTENERS = 2 };

/* An abstract socket serves every user, but only in our network namespace. The other is a deleted
 * file, which those who may look at our descriptors reach through /proc. */
typedef struct {
  int sockets[XG_LISTENERS]; /* they do not block; the second may be -1 */
  int file;
  char *addresses; /* as XG_RECORDER_VARIABLE has them */
} xg_listeners;

/* Close them even after an error. */
xg_error *xg_channel_listen(xg_listeners *listeners);
void xg_channel_close(xg_listeners *listeners);
/* To the `record` with that pid. -1 if it is none. */
int xg_channel_connect(pid_t recorder);
struct ucred xg_channel_peer(int connection);
/* `file` may be -1. */
bool xg_channel_send(int connection, const void *message, size_t size, int file);
/* Returns the size, which is 0 at the end. `file` may be NULL, and is -1 if none came. */
size_t xg_channel_receive(int connection, void *message, size_t capacity, int *file);

#endif
