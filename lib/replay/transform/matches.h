/* Which functions and threads a filter matches, and the notes about patterns that match nothing. */
#ifndef XG_REPLAY_TRANSFORM_MATCHES_H
#define XG_REPLAY_TRANSFORM_MATCHES_H

#include "replay/marks.h"
#include "replay/transform/filter.h"
#include "support/containers/array.h"

#include <pthread.h>

typedef XG_LIST(uint8_t) xg_mark_list;

/* Set the first three members, and zero the rest. */
typedef struct {
  const xg_filter *filter;
  xg_function_namer namer;
  pthread_mutex_t lock;

  xg_mark_list marks; /* by function */
  xg_keyed threads;   /* of uint32_t: the ids that were seen */
} xg_matches;

/* Extends a worker's copy of the marks to that many functions. False if memory ran out. */
bool xg_matches_copy(xg_matches *matches, size_t function_count, xg_mark_list *copy);
/* One thread at a time. */
bool xg_matches_thread(xg_matches *matches, uint32_t id);
void xg_matches_note_failures(const xg_matches *matches, xg_notes *notes);
void xg_matches_clear(xg_matches *matches);

#endif
