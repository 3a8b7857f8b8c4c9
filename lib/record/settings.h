/* What the user asks of a recording. */
#ifndef XG_RECORD_SETTINGS_H
#define XG_RECORD_SETTINGS_H

#include "support/text/pattern.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { XG_MODE_FAST, XG_MODE_BASIC, XG_MODE_FDR } xg_record_mode;

enum { XG_XRAY_BUFFER_BYTES = 16384 };

/* Which functions are traced. Zeroed is all. */
typedef struct {
  xg_pattern *only, *skip;
  double overhead; /* the slowdown to stay within, 0.1 for 10% */
} xg_choice;

/* Zero asks for nothing. */
typedef struct {
  xg_record_mode mode;
  uint64_t min_nanoseconds, max_depth, ring_bytes;
  uint64_t max_bytes; /* of all traces together; 0 for the default */
  xg_choice choice;
  uint64_t calls_before_budget; /* after these, a program whose choice has no budget gets one */
  bool standby;
} xg_record_settings;

static inline bool xg_chooses(const xg_choice *choice) {
  return choice->only || choice->skip || choice->overhead > 0;
}

static inline void xg_choice_clear(xg_choice *choice) {
  g_clear_pointer(&choice->only, xg_pattern_unref);
  g_clear_pointer(&choice->skip, xg_pattern_unref);
  choice->overhead = 0;
}

#endif
