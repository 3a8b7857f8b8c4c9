#include "command.h"
#include "look.h"

#include "analyze/lookup.h"
#include "analyze/tail/tail.h"

/* That an input has no calls says more than that it has no quartiles. */
static xg_error *load(const cli_args *args, xg_tail_cut cut, unsigned needs, cli_loaded *loaded) {
  xg_request request = xg_tail_request(cut);
  request.needs = needs;
  xg_error *error = cli_load(args, &request, loaded);
  if (!loaded->dataset || xg_dataset_has_calls(loaded->dataset))
    return error;
  xg_error_free(error);
  return xg_dataset_require_calls(loaded->dataset, "tail");
}

static xg_error *explain(const cli_args *args, xg_dataset *dataset, xg_tail *tail) {
  const char *name = cli_text(args, OPT_FUNCTION);
  if (!name)
    return xg_tail_explain_worst(dataset, 1, tail);
  uint32_t function;
  xg_error *error = xg_lookup_function(tail->profile, name, &function);
  return error ? error : xg_tail_explain(dataset, &function, 1, tail);
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  const xg_writer *writer;
  xg_look look = {0};
  cli_loaded loaded = {0};
  xg_tail tail = {.cut = XG_USUAL_CUT, .all = cli_switch(args, OPT_ALL)};
  xg_error *error = cli_writer(args, XG_WRITES_TAIL, &writer);
  if (!error)
    error = cli_look(args, &look);
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 1, UINT32_MAX, &tail.top);
  if (!error && cli_given(args, OPT_ABOVE))
    error = cli_blame(OPT_ABOVE, xg_tail_cut_parse(cli_text(args, OPT_ABOVE), &tail.cut));
  if (!error)
    error = load(args, tail.cut, writer->needs, &loaded);
  tail.profile = loaded.profile;
  if (!error)
    error = explain(args, loaded.dataset, &tail);
  if (!error)
    error = cli_write(
        args, writer,
        &(xg_document){
            .profile = loaded.profile, .dataset = loaded.dataset, .look = &look, .tail = &tail});
  xg_tail_clear(&tail);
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
                "xgraph tail trace.xray --function serve --above p99.9 -o tail.svg\n",
    .has_writers = true,
    .subject = XG_WRITES_TAIL,
    .run = run,
};
