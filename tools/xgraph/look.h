/* The options of the commands that draw a call graph. */
#ifndef XGRAPH_LOOK_H
#define XGRAPH_LOOK_H

#include "options.h"
#include "plan/dataset.h"
#include "view/look.h"

/* Clear the result even after an error. */
xg_error *cli_look(const cli_args *args, xg_look *look);
void cli_look_clear(xg_look *look);

/* Asks for the look's four statistics. */
xg_request cli_look_request(const xg_look *look, unsigned needs);

#endif
