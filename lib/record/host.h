/* Answers the processes that greet us, and keeps their programs. */
#ifndef XG_RECORD_HOST_H
#define XG_RECORD_HOST_H

#include "record/program.h"

/* Set the first three, and then open it. */
typedef struct {
  const xg_record_settings *settings;
  const char *output;
  xg_notes *notes;
  GPtrArray *programs; /* those that have not been retired */
  uint32_t program_count;
  GHashTable *objects; /* by the identity of their files; NULL for one that is not instrumented */
} xg_host;

void xg_host_open(xg_host *host);
void xg_host_close(xg_host *host);
/* Takes over the descriptors that came with the greeting. */
void xg_host_answer(xg_host *host, int connection, const xg_greeting *greeting, const int *files);

#endif
