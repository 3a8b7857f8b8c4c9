/* The rows of an EMON summary, whether they come from delimited text or from a sheet. */
#ifndef XG_READ_EMON_SUMMARY_H
#define XG_READ_EMON_SUMMARY_H

#include "profile/metrics.h"
#include "syntax/csv.h"

/* A header as EDP, its successors and PerfSpect write it. */
xg_csv_is_header xg_emon_is_tool_header;
/* That, or "metrics" and the titles that a user gave to the runs. */
xg_csv_is_header xg_emon_is_header;

typedef struct xg_emon_summary xg_emon_summary;

/* Adds the header's runs to `metrics`, with `scope` before their titles. `csv` is NULL for a sheet.
 * Free the summary even after an error. */
xg_error *xg_emon_begin(xg_metrics *metrics, const xg_csv_row *header, const char *scope,
                        xg_csv *csv, xg_emon_summary **out);
xg_error *xg_emon_add_row(xg_emon_summary *summary, const xg_csv_row *row);
xg_error *xg_emon_finish(xg_emon_summary *summary);
void xg_emon_free(xg_emon_summary *summary);

#endif
