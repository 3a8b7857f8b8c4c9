/* Fuzzes the reader that XGRAPH_FUZZ_READER names by its first word, and what is then done with its
 * result. */
#include "../unit/memory_file.h"
#include "analyze/diagnose.h"
#include "plan/dataset.h"
#include "profile/metrics.h"
#include "write/writer.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const xg_reader *chosen_reader(void) {
  const char *name = getenv("XGRAPH_FUZZ_READER");
  for (const xg_reader *const *reader = xg_readers; name && *reader; reader++)
    if (strcspn((*reader)->name, " ") == strlen(name) && g_str_has_prefix((*reader)->name, name))
      return *reader;
  fputs("XGRAPH_FUZZ_READER must name a reader\n", stderr);
  abort();
}

static char *written_as(const char *format, const xg_profile *profile) {
  const xg_writer *writer = NULL;
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  if (!out || xg_writer_find(XG_WRITES_GRAPH, format, NULL, &writer))
    abort();
  xg_error_free(
      xg_writer_run(writer, &(xg_document){.profile = profile, .notes = profile->notes}, out));
  fclose(out);
  return text;
}

/* NULL if the input is refused. */
static char *json_of(const char *path, unsigned piece_halvings) {
  xg_dataset *dataset = NULL;
  xg_profile *profile = NULL;
  char *json = NULL;
  xg_error *error = xg_dataset_open(
      &path, 1, &(xg_load_options){.jobs = 1, .piece_halvings = piece_halvings}, &dataset);
  if (!error)
    error = xg_dataset_profile(
        dataset, &(xg_request){.needs = XG_NEEDS_HISTOGRAMS | XG_NEEDS_STACKS}, &profile);
  if (!error) {
    error = xg_diagnose(profile, false);
    json = written_as("json", profile);
    free(written_as("folded", profile));
  }
  xg_error_free(error);
  xg_profile_free(profile);
  xg_dataset_close(dataset);
  return json;
}

/* Pieces of a few records reach the joins, and the decoding of large buffers. */
static void read_profile(const xg_reader *reader, const char *path) {
  char *whole = json_of(path, 0), *in_pieces = reader->open_trace ? json_of(path, 10) : NULL;
  if (whole && in_pieces && strcmp(whole, in_pieces) != 0) {
    fprintf(stderr, "the size of pieces changed the result:\n%s%s", whole, in_pieces);
    abort();
  }
  free(whole);
  free(in_pieces);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const xg_reader *reader = chosen_reader();
  memory_file file = memory_file_of(bytes, size);
  xg_input *input = NULL;
  xg_error_free(xg_input_open(file.path, &input));
  bool claimed = input && reader->claims(input);
  if (claimed && reader->read_metrics) {
    xg_metrics *metrics = xg_metrics_create(XG_STAT(NONE));
    xg_error_free(reader->read_metrics(input, metrics));
    xg_metrics_free(metrics);
  } else if (claimed) {
    read_profile(reader, file.path);
  }
  xg_input_close(input);
  close(file.fd);
  return 0;
}
