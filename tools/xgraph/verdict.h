/* What diff and compare share: all but getting the runs. */
#ifndef XGRAPH_VERDICT_H
#define XGRAPH_VERDICT_H

#include "analyze/diff/diff.h"
#include "command.h"

typedef struct {
  GPtrArray *profiles; /* the base's, then the head's */
  size_t counts[XG_SIDES];
  xg_diff_options options; /* as the user set them */
  xg_timing timing;
} cli_runs;

typedef xg_error *cli_gatherer(const cli_args *args, const xg_request *request, cli_runs *runs);

/* With `draws`, the default format is a picture. */
xg_error *cli_judge(const cli_args *args, cli_gatherer *gather, bool draws, int *status);

#endif
