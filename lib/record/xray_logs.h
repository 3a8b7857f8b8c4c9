/* Recording with XRay's own runtime, which writes its logs itself, to a folder of ours. */
#ifndef XG_RECORD_XRAY_LOGS_H
#define XG_RECORD_XRAY_LOGS_H

#include "record/host.h"
#include "record/launch.h"
#include "record/take.h"

/* Zeroed is closed. */
typedef struct {
  char *folder, *outer; /* the second hides the first, if that is open to other users */
  int fd;
  size_t empty; /* logs without records */
} xg_xray_logs;

/* Makes the folder, and changes the environment to send logs there. */
xg_error *xg_xray_logs_open(xg_xray_logs *logs, const xg_record_settings *settings,
                            const char *output, char ***environment);
/* Adds a take for each log that holds records. */
xg_error *xg_xray_logs_collect(xg_xray_logs *logs, const xg_host *host, const xg_forecast *forecast,
                               GArray *takes);
/* Removes the folder with all that is left in it. */
void xg_xray_logs_close(xg_xray_logs *logs);

#endif
