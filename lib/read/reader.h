/* The table of input formats. A format is one file here and one row in readers.def. */
#ifndef XG_READ_READER_H
#define XG_READ_READER_H

#include "replay/events.h"
#include "support/input.h"
#include "support/text/pattern.h"

struct xg_metrics;

/* Settings that only some formats use. */
typedef struct {
  const char *names_file;   /* Julia: the file that gives each symbol its signature */
  bool one_weight;          /* folded stacks: only the last number of a line is a weight */
  bool drop_openmp_waits;   /* VTune */
  xg_pattern *exclude_file; /* formats that add up rows of one name: leave out these files */
  bool keep_origins_apart;  /* VTune: add up rows of one name only within a file and module */
  bool one_of_many;         /* so an input without data gets a note, and not an error */
} xg_read_options;

typedef struct {
  const char *name;
  /* Judges by input->head. Once a reader has claimed an input, its errors are final. */
  bool (*claims)(const xg_input *input);
  /* A pattern of text. If no reader claims an input, a reader whose pattern occurs in it gets to
   * try. */
  const char *mark;
  /* A format has one of these three. The caller puts the input's name before any error. */
  /* The input is complete, and outlives the trace. */
  xg_error *(*open_trace)(xg_input *input, xg_trace **out);
  /* Fills a new profile; the caller finishes it. */
  xg_error *(*read_profile)(xg_input *input, const xg_read_options *options, xg_profile *profile);
  xg_error *(*read_metrics)(xg_input *input, struct xg_metrics *metrics);
  /* If set, a folder as input stands for the files beneath it whose names match this glob. */
  const char *folder_glob;
  bool xray_ids; /* read_profile gives ids, which an instrumentation map names */
} xg_reader;

/* The reader for an input, or an error that says what the file seems to be instead. */
xg_error *xg_reader_find(xg_input *input, const xg_reader **reader);
/* Adds the format's name to a reader's error, if the input only came near it. Accepts NULL. */
xg_error *xg_reader_explain(const xg_reader *reader, const xg_input *input, xg_error *error);
/* The whole table, NULL-terminated, in the order that readers get to claim an input. */
extern const xg_reader *const xg_readers[];

#endif
