#include "command.h"
#include "look.h"

static xg_error *run_graph(const cli_args *args, int *status) {
  (void)status;
  xg_look look;
  const xg_writer *writer = NULL;
  cli_loaded loaded = {0};
  xg_error *error = cli_look(args, &look);
  if (!error)
    error = cli_writer(args, XG_WRITES_GRAPH, &writer);
  if (!error) {
    xg_request request = cli_look_request(&look, writer->needs);
    error = cli_load(args, &request, &loaded);
  }
  if (!error)
    error = cli_write(
        args, writer,
        &(xg_document){.profile = loaded.profile, .findings = &loaded.findings, .look = &look});
  cli_unload(&loaded);
  cli_look_clear(&look);
  return error;
}

const cli_command cli_graph = {
    .names = "graph",
    .usage = "[OPTIONS] INPUT...",
    .summary = "Draw the call graph, with the latency of its calls",
    .examples = "xgraph record -- ./server\n"
                "xgraph trace.xray -o graph.svg\n"
                "xgraph trace.xray -m ./server -e p99 -c max | dot -Tsvg > graph.svg\n"
                "xgraph trace.xray --focus handle_request --nodes 15 -f md\n",
    .details = "By default an edge is labelled with its calls and their mean, a function with its "
               "total and\n"
               "self time, and both are coloured by total. -b follows -c. With --style=llvm all "
               "four are none.\n",
    .has_writers = true,
    .subject = XG_WRITES_GRAPH,
    .run = run_graph,
};
