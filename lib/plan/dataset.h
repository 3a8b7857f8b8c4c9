/* Opens the inputs that a user named, whatever their formats, and turns them into one profile. */
#ifndef XG_PLAN_DATASET_H
#define XG_PLAN_DATASET_H

#include "read/reader.h"
#include "replay/filter.h"
#include "replay/progress.h"
#include "symbols/symbols.h"

typedef struct xg_dataset xg_dataset;

/* Zeroed gives the defaults. What it points to must outlive the dataset. */
typedef struct {
  const char *const *maps; /* "[N=]FILE", NULL-terminated; without any, names are looked for */
  unsigned jobs;           /* 0: one for each core */
  bool llvm_loader;        /* let LLVM read the traces */
  xg_filter filter;
  xg_read_options read;
  xg_progress progress;
} xg_load_options;

/* What a profile should have beyond counts, sums, extremes and the usual percentiles. */
typedef enum {
  XG_NEEDS_HISTOGRAMS = 1 << 0, /* with self_med and self_histogram */
  XG_NEEDS_STACKS = 1 << 1,     /* an input without any leaves profile->stacks NULL */
  XG_NEEDS_THREAD_STACKS = 1 << 2,
  XG_NEEDS_RECURSIVE_ONLY = 1 << 3, /* sample only the calls that are part of a recursion */
} xg_needs;

typedef struct {
  unsigned needs;
  /* Statistics that will be read. Their percentiles are made exact, and one that the input cannot
   * give is an error. */
  xg_stat stats[XG_MAX_PERCENTILES - XG_USUAL_PERCENTILES];
} xg_request;

xg_error *xg_dataset_open(const char *const *paths, size_t count, const xg_load_options *options,
                          xg_dataset **out);
/* The same for one input that is open already, which it takes over. */
xg_error *xg_dataset_open_input(xg_input *input, const xg_load_options *options, xg_dataset **out);
void xg_dataset_close(xg_dataset *dataset);

/* Reads everything and merges it. Traces of one build merge exactly, and all else by name. The
 * profile may outlive the dataset. `request` may be NULL. */
xg_error *xg_dataset_profile(xg_dataset *dataset, const xg_request *request, xg_profile **out);

/* Whether the inputs are traces of one build, as the functions below need. */
bool xg_dataset_has_calls(const xg_dataset *dataset);
/* If they are not, an error that says `what` needs a trace. */
xg_error *xg_dataset_require_calls(const xg_dataset *dataset, const char *what);
/* Replays the traces again, filters included. `profile` came from this dataset. */
xg_error *xg_dataset_observe(xg_dataset *dataset, const xg_profile *profile,
                             const xg_observer *observer);

/* For converting: the first trace, its events, and the name of an id (NULL if it has none). */
const xg_trace *xg_dataset_trace(const xg_dataset *dataset);
xg_error *xg_dataset_visit_events(xg_dataset *dataset, xg_piece_visitor *visit, void *context);
const char *xg_dataset_function_name(xg_dataset *dataset, uint32_t id);
/* NULL if no map was given or found. */
xg_symbols *xg_dataset_symbols(const xg_dataset *dataset);
/* What opening had to say. A profile repeats these among its own notes. */
const xg_notes *xg_dataset_notes(const xg_dataset *dataset);

#endif
