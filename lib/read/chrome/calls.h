/* The second step in reading Chrome's trace-event JSON: from its events to entries and exits. */
#ifndef XG_READ_CHROME_CALLS_H
#define XG_READ_CHROME_CALLS_H

#include "profile/profile.h"
#include "read/chrome/marks.h"

typedef struct {
  uint64_t time;
  uint32_t process, thread;
  uint32_t function; /* index into the marks' functions */
  bool exit;
} xg_chrome_step;

/* Adds the xg_chrome_steps of each thread to `steps` in order, and uses up the marks. `anomalies`
 * gets those that a replay of the steps will not find. */
xg_error *xg_chrome_nest(xg_chrome_marks *marks, xg_sorter *steps, xg_anomalies *anomalies);

#endif
