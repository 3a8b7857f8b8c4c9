/* Every process that the commands have started, daemons included. */
#ifndef XG_COMPARE_DESCENDANTS_H
#define XG_COMPARE_DESCENDANTS_H

#include "compare/background.h"

typedef struct {
  GArray *strangers; /* of pid_t: children that we had before, such as a shell's `> >(tee)` */
  xg_background pauser;
  int stopped_milliseconds; /* of the last throttling, or 0 */
} xg_descendants;

/* From here on, orphans become our children. */
void xg_descendants_open(xg_descendants *descendants);
/* Kills them all, and waits for them. */
void xg_descendants_close(xg_descendants *descendants);

void xg_descendants_signal(const xg_descendants *descendants, int signal);

/* Between these two, they run for only a part of every few milliseconds. That part is
 * another each time, or a steady machine would give the same counts again. */
xg_error *xg_descendants_throttle(xg_descendants *descendants);
void xg_descendants_release(xg_descendants *descendants);

#endif
