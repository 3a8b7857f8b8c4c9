/* From a value as the user wrote it, such as c->cmd->name, to a probe that finds it. */
#ifndef XG_RECORD_PROBES_VALUE_H
#define XG_RECORD_PROBES_VALUE_H

#include "record/probes/arguments.h"
#include "record/probes/specs.h"
#include "record/probes/wording.h"

/* Fills in the probe's form and operands. Clear the wording even after an error. */
xg_error *xg_find_value(const xg_function_copy *copy, const xg_probe_spec *spec, xg_probe *probe,
                        xg_wording *wording);

/* "a, b and c", or the first of many. Free it with g_free. */
char *xg_list_names(const GPtrArray *names);

#endif
