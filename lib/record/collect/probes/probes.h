/* A program's probes as the collector knows them. values.c turns what they read into labels and
 * spans, and spans.c finds where each span began. */
#ifndef XG_RECORD_COLLECT_PROBES_PROBES_H
#define XG_RECORD_COLLECT_PROBES_PROBES_H

#include "profile/labels.h"
#include "record/probes/specs.h"
#include "record/probes/wording.h"

typedef struct {
  const xg_probe_spec *spec;
  uint32_t id;
  xg_wording wording;
  bool works;
} xg_placed_probe;

enum { XG_MOST_STARTERS = 256 };

typedef struct {
  uint32_t starters[XG_MOST_STARTERS], starter_count; /* the last processes that had starts */
  uint64_t starts, ends, joined;
  uint64_t replaced, forgotten; /* starts: by another of the same address, or as too many */
} xg_span_counts;

/* Zeroed has none. */
typedef struct {
  xg_probe_specs *specs;
  xg_error **problems;                 /* by spec: the first that placing it met, or NULL */
  xg_placed_probe all[XG_MOST_PROBES]; /* parallel to the arena's */
  uint32_t count;

  GHashTable *waiting; /* the starts that have had no end; or NULL */
  size_t waiting_count;
  xg_span_counts spans[XG_MOST_SPANS];
} xg_probes;

static inline bool xg_has_spans(const xg_probes *probes) {
  return probes->specs && probes->specs->spans->len;
}

/* For the `value` of an XG_MARK_VALUE. NULL if the program has written over it. */
static inline const xg_placed_probe *xg_probe_of(const xg_probes *probes, uint32_t marked) {
  return (marked & XG_VALUE_PROBE_MASK) < probes->count ? &probes->all[marked & XG_VALUE_PROBE_MASK]
                                                        : NULL;
}

void xg_probes_clear(xg_probes *probes);

/* What the marks before an entry have said. */
typedef struct {
  uint32_t id; /* of that entry's function, or 0 */
  GString *label;
  bool has_label;
  unsigned span_count;
  struct xg_ended_span {
    uint32_t id;
    uint64_t queued; /* ticks */
    char *value;     /* or NULL */
  } spans[XG_MOST_SPANS];
} xg_entry_values;

#endif
