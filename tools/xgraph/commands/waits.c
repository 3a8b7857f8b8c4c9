#include "command.h"
#include "look.h"

#include "analyze/waits/table.h"

enum { USUAL_ROWS = 20 };

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  const xg_writer *writer = NULL;
  xg_look look = {0};
  cli_loaded loaded = {0};
  xg_wait_listing listing = {0};
  uint64_t top = 0;
  xg_error *error = cli_writer(args, XG_WRITES_WAITS, &writer);
  if (!error)
    error = cli_look(args, &look);
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 1, UINT32_MAX, &top);
  if (!error)
    error = cli_load(args, &(xg_request){.needs = XG_NEEDS_WAITS}, &loaded);
  if (!error)
    error = xg_dataset_require_calls(loaded.dataset, "waits");
  if (!error && !loaded.profile->recording.knows_waits)
    error = xg_fail("%s: only xgraph's own recorder sees waits; trace with `xgraph record`, and "
                    "leave --raw out",
                    loaded.profile->title);
  if (!error) {
    const bool for_people = writer->format == XG_AS_TEXT || writer->format == XG_AS_MARKDOWN;
    top = !top && for_people && !cli_switch(args, OPT_ALL) ? USUAL_ROWS : top;
    listing = xg_list_waits(&loaded.findings.waits, cli_switch(args, OPT_IDLE), (size_t)top);
    error = cli_write(args, writer,
                      &(xg_document){.profile = loaded.profile, .waits = &listing, .look = &look});
  }
  g_free(listing.table.rows);
  cli_unload(&loaded);
  cli_look_clear(&look);
  return error;
}

const cli_command cli_waits = {
    .names = "waits",
    .usage = "[OPTIONS] TRACE...",
    .summary = "List what threads waited in, on what, and for whom",
    .examples = "xgraph waits trace.xray\n"
                "xgraph waits trace.xray --focus serve --idle -f csv\n",
    .has_writers = true,
    .subject = XG_WRITES_WAITS,
    .run = run,
};
