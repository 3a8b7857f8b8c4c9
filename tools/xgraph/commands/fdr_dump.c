#include "command.h"

#include "read/xray/fdr/fdr_listing.h"

typedef struct {
  xg_input *input;
  bool verify;
  xg_notes *notes;
} dumping;

static xg_error *dump(void *context, FILE *out) {
  dumping *job = context;
  return xg_error_wrap(xg_list_fdr_records(job->input, job->verify, job->notes, out), "%s",
                       job->input->name);
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  if (args->input_count > 1)
    return xg_fail_usage("fdr-dump takes one log at a time");
  dumping job = {.verify = cli_switch(args, OPT_VERIFY), .notes = xg_notes_create()};
  xg_error *error = cli_check_output(args, cli_text(args, OPT_OUTPUT));
  if (!error)
    error = xg_input_open(args->inputs[0], &job.input);
  if (!error)
    error = xg_output_write(cli_text(args, OPT_OUTPUT), dump, &job);
  cli_print_notes(job.notes);
  xg_input_close(job.input);
  g_ptr_array_unref(job.notes);
  return error;
}

const cli_command cli_fdr_dump = {
    .names = "fdr-dump",
    .usage = "[OPTIONS] LOG",
    .summary = "Show every record of an FDR log, in the order of the file",
    .examples = "xgraph fdr-dump fdr.xray --verify | less\n",
    .run = run,
};
