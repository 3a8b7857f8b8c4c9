#include "command.h"
#include "look.h"

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  const xg_writer *writer;
  xg_look look = {0};
  cli_loaded loaded = {0};
  xg_question question = {.cut = XG_USUAL_CUT,
                          .function = cli_text(args, OPT_FUNCTION),
                          .all = cli_switch(args, OPT_ALL)};
  uint64_t top = 0;
  xg_error *error = cli_writer(args, XG_WRITES_TAIL, &writer);
  if (!error)
    error = cli_look(args, &look);
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 1, UINT32_MAX, &top);
  uint64_t call = 1;
  if (!error)
    error = cli_integer(args, OPT_CALL, 1, XG_SLOWEST_CALLS, &call);
  look.call = (uint32_t)call - 1;
  if (!error && cli_given(args, OPT_ABOVE))
    error = cli_blame(OPT_ABOVE, xg_tail_cut_parse(cli_text(args, OPT_ABOVE), &question.cut));
  if (!error) {
    question.request.needs = writer->needs | XG_NEEDS_TAIL;
    error = cli_ask(args, question, &loaded);
  }
  xg_findings *findings = &loaded.findings;
  findings->tail.top = top;
  if (!error)
    error = cli_write(args, writer,
                      &(xg_document){.profile = loaded.profile,
                                     .findings = findings,
                                     .look = &look,
                                     .tail = &findings->tail});
  cli_unload(&loaded);
  cli_look_clear(&look);
  return error;
}

const cli_command cli_tail = {
    .names = "tail",
    .usage = "[OPTIONS] TRACE...",
    .summary = "Explain why the slowest calls of a function are slow",
    .examples = "xgraph tail trace.xray\n"
                "xgraph tail trace.xray --function serve --above 5ms\n"
                "xgraph tail trace.xray --function serve --above p99.9 -o tail.svg\n"
                "xgraph tail trace.xray --function serve -f timeline -o slowest.svg\n",
    .details = "NAME is a full, mangled or short name, the end of one (Get for db::Table::Get), or "
               "'#ID'.\n",
    .has_writers = true,
    .subject = XG_WRITES_TAIL,
    .run = run,
};
