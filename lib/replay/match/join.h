/* The ordered stage of matching. It keeps the threads' stacks, and has the rules for anomalies. */
#ifndef XG_REPLAY_MATCH_JOIN_H
#define XG_REPLAY_MATCH_JOIN_H

#include "replay/match/builder.h"
#include "replay/match/threads.h"

/* Set the first two members, and zero the rest. */
typedef struct {
  xg_registry *registry;
  const xg_match_rules *rules;

  xg_threads threads;
  xg_anomalies anomalies;
  xg_recording_signs signs;
  size_t deepest;
} xg_joiner;

xg_error *xg_join(xg_joiner *joiner, xg_batch_builder *builder);
/* Ends an input with a last batch, in which the frames that are left are open. They last until
 * `time`, or their thread's last record if that is later. */
xg_error *xg_join_end(xg_joiner *joiner, uint64_t time, xg_batch_builder *builder);

#endif
