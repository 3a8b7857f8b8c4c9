/* What the writer and the reader of saved profiles agree on. See docs/json.md. */
#ifndef XG_PROFILE_SAVED_H
#define XG_PROFILE_SAVED_H

#include "profile/profile.h"

#include <stddef.h>

#define XG_SAVED_FORMAT "xgraph-profile"
#define XG_SAVED_READER "saved profile"
enum { XG_SAVED_VERSION = 1 };

/* The members of "anomalies". */
static const struct {
  const char *key;
  size_t offset; /* in xg_anomalies */
  bool rare;     /* left out when 0 */
} xg_anomaly_fields[] = {
    {"unwound", offsetof(xg_anomalies, unwound), false},
    {"orphan_exits", offsetof(xg_anomalies, orphan_exits), false},
    {"open", offsetof(xg_anomalies, open), false},
    {"clock_steps", offsetof(xg_anomalies, clock_steps), false},
    {"duplicate_buffers", offsetof(xg_anomalies, duplicate_buffers), false},
    {"forked_records", offsetof(xg_anomalies, forked_records), true},
    {"cut_records", offsetof(xg_anomalies, cut_records), true},
};

static inline uint64_t *xg_anomaly_field(xg_anomalies *anomalies, size_t field) {
  return (uint64_t *)((char *)anomalies + xg_anomaly_fields[field].offset);
}

#endif
