/* The folder that XRay's runtime writes its logs to, and the variables that tell it so. */
#ifndef XG_RECORD_XRAY_RUNTIME_FOLDER_H
#define XG_RECORD_XRAY_RUNTIME_FOLDER_H

#include "record/settings.h"
#include "support/error.h"

/* Zeroed is closed. */
typedef struct {
  char *folder, *outer; /* the second hides the first, if that is open to other users */
  char *link;           /* to the folder, if that is not beside the output */
  int fd;
} xg_xray_logs;

xg_error *xg_xray_logs_open(xg_xray_logs *logs, const xg_record_settings *settings,
                            const char *output, char ***environment);
/* Removes the folder with all that is left in it. */
void xg_xray_logs_close(xg_xray_logs *logs);

#endif
