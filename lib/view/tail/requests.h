/* What the outputs of a tail say of labels and queues. Free each text with g_free. Each may hold
 * the user's own bytes. */
#ifndef XG_VIEW_TAIL_REQUESTS_H
#define XG_VIEW_TAIL_REQUESTS_H

#include "analyze/tail/tail.h"

/* The name of a span's own part in its tail. */
#define XG_QUEUEING "(queued)"

/* A sentence on the label that accounts for the tail, or NULL. */
char *xg_tail_chief_label(const xg_explanation *explanation);

/* Where the worker mostly was while a span's slow calls were queued, outermost first: the last few
 * functions of the program's own, and the library's that they were in. Returns how many. */
enum { XG_WORKER_PATH = 4 };
size_t xg_tail_worker_path(const xg_tail *tail, const xg_explanation *explanation,
                           const xg_branch *path[XG_WORKER_PATH]);
/* The same as a sentence, or NULL. */
char *xg_tail_meanwhile(const xg_tail *tail, const xg_explanation *explanation);

#endif
