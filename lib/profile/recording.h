/* What is known of how a trace was recorded, and what was done about it. */
#ifndef XG_PROFILE_RECORDING_H
#define XG_PROFILE_RECORDING_H

#include "support/notes.h"
#include "syntax/json.h"
#include "syntax/json_tokens.h"

#include <stdint.h>

/* What a duration counts: running and blocked time, preemption too, or running time alone. */
typedef enum { XG_CLOCK_OWN, XG_CLOCK_WALL, XG_CLOCK_CPU } xg_clock;
extern const char *const xg_clock_names[];

/* Where samples came from. */
typedef enum { XG_NO_SAMPLER, XG_PERF_SAMPLER, XG_TIMER_SAMPLER } xg_sampler_kind;

/* The calls that one instruction made to one function, in all of a recording. Where several jumps
 * lead to one function, nothing tells them apart, so all but the first have no calls. */
typedef struct {
  uint64_t caller, callee;
  uint64_t offset; /* from the caller's start, as uint32_t; or XG_UNKNOWN_SITE */
  uint64_t calls;
  uint64_t ticks; /* of those that were timed, and of the samples in the others */
} xg_site_total;

#define XG_UNKNOWN_SITE (UINT64_C(1) << 32)

/* Zeroed knows nothing. It owns what it points to. */
typedef struct {
  bool ours;        /* our recorder made it */
  bool knows_waits; /* that, and it was not read raw */
  /* Ticks. In a trace, what the recorder measured; in a profile, what was taken out. */
  double overhead_per_call;
  uint64_t clock_step; /* the ticks by which the clock advances at once, or 0 if not known */
  xg_sampler_kind sampler;
  /* Lists of functions, as uint32_t. Each may be NULL. */
  GArray *left_out_ids;  /* --overhead stopped counting them */
  GArray *counted_ids;   /* they were counted and not timed when the trace ended */
  GArray *unsampled_ids; /* timed, and holding counted functions' time for want of samples */
  GArray *site_totals;   /* of uint64_t, five for each xg_site_total; or NULL */
  GHashTable *spans;     /* their names by id, or NULL; only in a trace */
  uint64_t min_duration_ns, max_depth;
  char *only, *skip;
  char *lost;            /* why calls are missing */
  char *unmeasured;      /* what else the recorder had to go without */
  bool partial;          /* a ring or a snapshot, so it begins and ends inside calls */
  bool times_open_calls; /* open calls have their time so far, which earlier releases did not record
                          */
  uint64_t began;        /* the tick at which a ring or a snapshot begins, or 0 */
  uint64_t ended;        /* the tick at which a snapshot ended, or 0 */

  /* Only in a profile. */
  xg_clock clock;
  GPtrArray *left_out;             /* their names, or NULL */
  uint64_t samples, sample_period; /* how many there are, and the ticks that one stands for */
  double sample_scale;             /* what their weights were multiplied by, on average */
  double estimated_overhead; /* of XRay's own runtime: ticks a call that are still in the numbers */
} xg_recording;

static inline const xg_site_total *xg_site_totals(const xg_recording *recording, size_t *count) {
  const GArray *numbers = recording->site_totals;
  *count = numbers ? numbers->len * sizeof(uint64_t) / sizeof(xg_site_total) : 0;
  return numbers ? (const void *)numbers->data : NULL;
}

void xg_add_site_totals(xg_recording *recording, const xg_site_total *totals, size_t count);

/* Adds what a recorder's JSON object says. docs/formats.md lists its members. */
xg_error *xg_recording_parse(const char *json, size_t size, xg_recording *recording);
/* The same for an object inside a larger text, token by token. Its members have `member_depth`. */
typedef struct {
  xg_recording *recording;
  unsigned member_depth;
  GArray **list; /* that is being read, or NULL */
  bool in_spans;
} xg_recording_parser;
xg_error *xg_recording_take(xg_recording_parser *parser, const xg_json_token *token);

/* Left-out functions go by name once they have one. */
void xg_recording_write(const xg_recording *recording, const char *key, xg_json *json);

#define XG_LOSS_LEAD "calls were lost: "
/* For a command that makes no profile. `lost` may be NULL. */
void xg_note_loss(xg_notes *notes, const char *title, const char *lost);

void xg_recording_add_span(xg_recording *recording, uint32_t id, const char *name);
void xg_recording_leave_out_name(xg_recording *recording, const char *name);
/* Whether it knows anything that a saved profile should keep. */
bool xg_recording_tells(const xg_recording *recording);
/* For traces that are read together: whatever holds for one is said of all. It leaves
 * `times_open_calls` alone, which must hold for each. */
void xg_recording_merge(xg_recording *recording, const xg_recording *other);
void xg_recording_clear(xg_recording *recording);

#endif
