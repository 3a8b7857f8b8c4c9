/* Makes the file of names that lies beside a trace. */
#ifndef XG_RECORD_OUTPUT_NAMES_H
#define XG_RECORD_OUTPUT_NAMES_H

#include "record/tracee/object.h"
#include "replay/events.h"
#include "support/output.h"
#include "symbols/saved_names.h"

typedef struct {
  const char *program;
  const GArray *members;         /* of xg_member */
  const xg_index *called;        /* the ids that get source lines */
  const xg_recording *recording; /* for a log that does not tell it itself; may be NULL */
  /* The keys are xg_pair(function, offset) of each place and site in the log. May be NULL. */
  const xg_index *sampled;
} xg_names_source;

/* Free it with g_free. */
char *xg_names_path(const char *trace);
/* Shows the events of a flushed trace, until `visit` returns an error or the trace is damaged. */
void xg_visit_trace(FILE *trace, xg_error *(*visit)(void *context, const xg_piece *piece),
                    void *context);
/* Adds the ids and the places that a flushed trace mentions, as xg_names_source has them. */
void xg_list_mentioned(FILE *trace, xg_index *called, xg_index *sampled);
void xg_list_site_places(const xg_recording *account, xg_index *places);
/* Finds the source lines that the names will need. False if it stopped at the time `until`. */
bool xg_look_up_lines(const GArray *members, bool (*was_called)(const void *context, uint32_t id),
                      const void *context, gint64 until);
/* For a flushed trace, or for none if that is NULL. `path` tells the folder. Close *names even
 * after an error. */
xg_error *xg_stage_names(FILE *trace, const char *path, const xg_names_source *source,
                         xg_saved_trace about, xg_staged *names);
/* The same for an unfinished trace, as `stem` with the suffix of names. */
void xg_save_early_names(FILE *trace, const char *stem, const xg_names_source *source);

#endif
