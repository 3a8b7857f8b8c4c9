/* What the user asks of a recording. */
#ifndef XG_RECORD_SETTINGS_H
#define XG_RECORD_SETTINGS_H

#include "record/probes/specs.h"
#include "support/text/pattern.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { XG_MODE_FAST, XG_MODE_BASIC, XG_MODE_FDR } xg_record_mode;

enum { XG_XRAY_BUFFER_BYTES = 16384 };

/* Which functions are traced. Zeroed is all. */
typedef struct {
  xg_pattern *only, *skip;
  double overhead;        /* the slowdown to stay within, 0.1 for 10% */
  bool every_call;        /* none is counted */
  xg_probe_specs *probes; /* or NULL */
} xg_choice;

/* Zero asks for nothing. */
typedef struct {
  xg_record_mode mode;
  uint64_t min_nanoseconds, max_depth, ring_bytes;
  uint64_t max_bytes; /* of all traces together; 0 for the default */
  xg_choice choice;
  xg_pattern *library; /* the system libraries that are traced inside */
  bool standby;
  bool lists_untraced;
} xg_record_settings;

static inline bool xg_leaves_out(const xg_choice *choice) {
  return choice->only || choice->skip || choice->overhead > 0;
}

/* The functions that --only names stay timed. A filter by duration or depth needs each call's. */
static inline bool xg_counts(const xg_record_settings *settings, const xg_choice *choice) {
  return !choice->every_call && !choice->only && !settings->min_nanoseconds && !settings->max_depth;
}

static inline void xg_choice_clear(xg_choice *choice) {
  g_clear_pointer(&choice->only, xg_pattern_unref);
  g_clear_pointer(&choice->skip, xg_pattern_unref);
  xg_probe_specs_unref(choice->probes);
  *choice = (xg_choice){0};
}

#endif
