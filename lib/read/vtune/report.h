/* What the readers of VTune's kinds of report share: its rows, as CSV or as aligned text, and the
 * functions that they name. */
#ifndef XG_READ_VTUNE_REPORT_H
#define XG_READ_VTUNE_REPORT_H

#include "read/reader.h"
#include "read/vtune/aligned.h"

typedef struct {
  const xg_read_options *options;
  xg_profile *profile;
  const xg_csv_row *header;
  const xg_csv_row *row; /* NULL at the end */
  bool after_gap;        /* whether an empty row came before it */
  int time_column;       /* of self time; -1 if there is none */
  uint64_t resolution;   /* of the times as printed, in nanoseconds */
  size_t waits;          /* the rows dropped as OpenMP waits, */
  double wait_time;      /* and their time */

  xg_csv *csv;
  xg_aligned *aligned;
  char *text;
  size_t last_line;
  double time_above;
  xg_csv_row joined; /* see rejoin_name */
  xg_csv_cell *joined_cells;
  GString *joined_name;
  int module_column, file_column;
  GHashTable *functions;
} xg_vtune_report;

bool xg_vtune_claims(const xg_input *input);

/* Close the report even after an error. */
xg_error *xg_vtune_open(xg_input *input, const xg_read_options *options, xg_profile *profile,
                        xg_vtune_report *report);
void xg_vtune_close(xg_vtune_report *report);

/* Moves to the next row of data. False at the end, or once *error is set. */
bool xg_vtune_next(xg_vtune_report *report, xg_error **error);

/* These three read the current row. An empty cell is 0, and only xg_vtune_time may be negative. */
xg_error *xg_vtune_time(xg_vtune_report *report, int column, int64_t *nanoseconds);
xg_error *xg_vtune_self_time(xg_vtune_report *report, uint64_t *nanoseconds);
/* Finds or adds the function of this name, with the row's module and source file. */
xg_error *xg_vtune_function(xg_vtune_report *report, const char *name, uint32_t *index);

/* Whether someone added the current row to sum up the others. Ask about every row. */
bool xg_vtune_is_total(xg_vtune_report *report, uint64_t time);
void xg_vtune_note_total(const xg_vtune_report *report);
/* Whether the options leave out the current row, which is of `function` and took `time`. */
bool xg_vtune_drops(xg_vtune_report *report, const char *function, uint64_t time);
/* Adds to a time, unless the sum would overflow. */
xg_error *xg_vtune_add(uint64_t *sum, uint64_t time);

/* One for each kind of report that holds callers. */
xg_error *xg_vtune_read_top_down(xg_vtune_report *report);
xg_error *xg_vtune_read_callstacks(xg_vtune_report *report);
xg_error *xg_vtune_read_gprof(xg_vtune_report *report);

#endif
