/* Messages, with descriptors, on the Unix socket of a `record`. It is in no folder and on no
 * network. */
#ifndef XG_RECORD_CHANNEL_H
#define XG_RECORD_CHANNEL_H

#include "support/error.h"
#include "support/scratch.h"

#include <sys/socket.h>

enum { XG_CHANNEL_FILES = 2 };

/* Does not block. Free *name with g_free. */
xg_error *xg_channel_listen(int *listener, char **name);
/* To the `record` with that pid. -1 if it is none. */
int xg_channel_connect(pid_t recorder);
struct ucred xg_channel_peer(int connection);
/* `file` may be -1. */
bool xg_channel_send(int connection, const void *message, size_t size, int file);
/* Returns the size, which is 0 at the end. `files` may be NULL; those that did not come are -1. */
size_t xg_channel_receive(int connection, void *message, size_t capacity, int *files);

#endif
