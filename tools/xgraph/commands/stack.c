#include "command.h"

#include "write/stacks/listing.h"

enum { USUAL_TOP = 10 };

static xg_error *parse_listing(const cli_args *args, xg_stack_listing *listing) {
  bool all = cli_switch(args, OPT_ALL_STACKS), merged = cli_switch(args, OPT_AGGREGATE_THREADS);
  unsigned flame = 0, weighing = XG_WEIGH_TIME;
  uint64_t top = all ? 0 : USUAL_TOP;
  xg_error *error =
      cli_choice(args, OPT_STACK_FORMAT, (const char *[]){"human", "flame", NULL}, &flame);
  if (!error)
    error = cli_choice(args, OPT_AGGREGATION, (const char *[]){"time", "count", NULL}, &weighing);
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 0, UINT32_MAX, &top);
  if (!error && merged && cli_switch(args, OPT_PER_THREAD))
    error = xg_fail_usage("--per-thread-stacks and --aggregate-threads exclude each other");
  if (!error && cli_given(args, OPT_STACK_FORMAT) && cli_given(args, OPT_FORMAT))
    error = xg_fail_usage("--stack-format and --format exclude each other");
  *listing = (xg_stack_listing){
      .weighing = weighing,
      .per_thread = cli_switch(args, OPT_PER_THREAD) || (flame && !merged),
      .llvm_layout = flame,
      .both_lists = !all && !cli_given(args, OPT_AGGREGATION),
      .top = (size_t)top,
  };
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  xg_stack_listing listing;
  const xg_writer *writer = NULL;
  cli_loaded loaded = {0};
  xg_error *error = parse_listing(args, &listing);
  if (!error)
    error = cli_writer(args, XG_WRITES_STACKS, &writer);
  if (!error && cli_given(args, OPT_STACK_FORMAT))
    error =
        xg_writer_find(XG_WRITES_STACKS, listing.llvm_layout ? "folded" : "text", NULL, &writer);
  xg_request request = {.needs =
                            XG_NEEDS_STACKS | (listing.per_thread ? XG_NEEDS_THREAD_STACKS : 0)};
  if (!error)
    error = cli_load(args, &request, &loaded);
  if (!error && cli_switch(args, OPT_PER_THREAD))
    error = xg_dataset_require_calls(loaded.dataset, "--per-thread-stacks");
  if (!error) {
    listing.per_thread &= xg_dataset_has_calls(loaded.dataset);
    error = cli_write(args, writer, &(xg_document){.profile = loaded.profile, .stacks = &listing});
  }
  cli_unload(&loaded);
  return error;
}

const cli_command cli_stack = {
    .names = "stack",
    .usage = "[OPTIONS] INPUT...",
    .summary = "List the heaviest call stacks, or draw them all as a flame graph",
    .examples = "xgraph stack trace.xray --top 5\n"
                "xgraph stack trace.xray -o flame.svg\n"
                "xgraph stack trace.xray --per-thread-stacks -f folded\n",
    .has_writers = true,
    .subject = XG_WRITES_STACKS,
    .run = run,
};
