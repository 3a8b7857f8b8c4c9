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

static void write_as(const char *format, const xg_profile *profile) {
  const xg_writer *writer = NULL;
  FILE *nowhere = fopen("/dev/null", "we");
  if (!nowhere || xg_writer_find(XG_WRITES_GRAPH, format, NULL, &writer))
    abort();
  xg_error_free(
      xg_writer_run(writer, &(xg_document){.profile = profile, .notes = profile->notes}, nowhere));
  fclose(nowhere);
}

/* Takes over `input`. */
static void read_profile(xg_input *input) {
  xg_dataset *dataset = NULL;
  xg_profile *profile = NULL;
  xg_error *error = xg_dataset_open_input(input, &(xg_load_options){.jobs = 1}, &dataset);
  if (!error)
    error = xg_dataset_profile(
        dataset, &(xg_request){.needs = XG_NEEDS_HISTOGRAMS | XG_NEEDS_STACKS}, &profile);
  if (!error) {
    error = xg_diagnose(profile, false);
    write_as("json", profile);
    write_as("folded", profile);
  }
  xg_error_free(error);
  xg_profile_free(profile);
  xg_dataset_close(dataset);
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
    read_profile(g_steal_pointer(&input));
  }
  xg_input_close(input);
  close(file.fd);
  return 0;
}
