/* A thread that serves a command while it runs. */
#ifndef XG_COMPARE_BACKGROUND_H
#define XG_COMPARE_BACKGROUND_H

#include "support/error.h"

/* Zeroed has no thread. */
typedef struct {
  GThread *thread;
  int stop; /* becomes readable when the thread should end */
} xg_background;

xg_error *xg_background_start(xg_background *background, GThreadFunc work, void *context);
/* Waits for the thread, if there is one. */
void xg_background_stop(xg_background *background);

/* For the thread: waits until `fd` has the events, or for that long unless it is -1. False if the
 * thread should end instead. `fd` may be -1. */
bool xg_background_wait(const xg_background *background, int fd, short events, int milliseconds);

#endif
