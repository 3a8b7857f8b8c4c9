/* Opens the inputs that a user named, whatever their formats, and turns them into one profile. */
#ifndef XG_PLAN_DATASET_H
#define XG_PLAN_DATASET_H

#include "analyze/findings.h"
#include "read/reader.h"
#include "replay/pass.h"
#include "symbols/symbols.h"

typedef struct xg_dataset xg_dataset;

/* Zeroed gives the defaults. What it points to must outlive the dataset. */
typedef struct {
  const char *const *maps; /* "[N=]FILE", NULL-terminated; without any, names are looked for */
  unsigned jobs;           /* 0: one for each core */
  bool llvm_loader;        /* let LLVM read the traces */
  bool raw;                /* take nothing out of a trace, and repair nothing */
  bool inlined;            /* samples give inlined functions rows of their own */
  bool by_label;           /* labelled functions get a row for each value */
  unsigned piece_halvings; /* up to 10; see xg_trace */
  xg_clock clock;
  xg_filter filter;
  xg_read_options read;
  xg_progress progress;
} xg_load_options;

typedef struct {
  unsigned needs; /* xg_needs */
  /* Statistics that will be read. Their percentiles are made exact, and one that the input cannot
   * give is an error. */
  xg_stat stats[XG_REQUESTED_PERCENTILES];
} xg_request;

xg_error *xg_dataset_open(const char *const *paths, size_t count, const xg_load_options *options,
                          xg_dataset **out);
/* The same for one input that is open already, which it takes over. */
xg_error *xg_dataset_open_input(xg_input *input, const xg_load_options *options, xg_dataset **out);
void xg_dataset_close(xg_dataset *dataset);

/* Reads everything and merges it. Traces of one build merge exactly, and all else by name. The
 * profile may outlive the dataset. `request` may be NULL. */
xg_error *xg_dataset_profile(xg_dataset *dataset, const xg_request *request, xg_profile **out);

/* Whether the inputs are traces of one build. */
bool xg_dataset_has_calls(const xg_dataset *dataset);
/* If they are not, an error that says `what` needs a trace. */
xg_error *xg_dataset_require_calls(const xg_dataset *dataset, const char *what);
xg_error *xg_dataset_visit_events(xg_dataset *dataset, xg_piece_visitor *visit, void *context);
/* What opening had to say. A profile repeats these among its own notes. */
const xg_notes *xg_dataset_notes(const xg_dataset *dataset);

#endif
