/* What diff and compare share: all but getting the runs. */
#ifndef XGRAPH_VERDICT_H
#define XGRAPH_VERDICT_H

#include "analyze/diff/diff.h"
#include "command.h"

typedef xg_error *cli_comparer(const cli_args *args, const xg_request *request,
                               const xg_diff_options *options, xg_diff **diff);

/* With `draws`, the default format is a picture. */
xg_error *cli_judge(const cli_args *args, cli_comparer *comparer, bool draws, int *status);

#endif
