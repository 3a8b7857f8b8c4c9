#include "command.h"

#include "analyze/account.h"
#include "view/look.h"

static xg_error *parse_order(const cli_args *args, xg_account_order *order) {
  const char *key = cli_given(args, OPT_ACCOUNT_SORT) ? cli_text(args, OPT_ACCOUNT_SORT) : "funcid";
  order->by_name = g_ascii_strcasecmp(key, "func") == 0;
  bool by_stat = !order->by_name && g_ascii_strcasecmp(key, "funcid") != 0;
  xg_error *error = by_stat ? cli_stat(args, OPT_ACCOUNT_SORT, &order->stat) : NULL;
  unsigned direction = 0;
  if (!error)
    error =
        cli_choice(args, OPT_SORT_ORDER, (const char *[]){"asc", "dsc", "desc", NULL}, &direction);
  uint64_t top = 0;
  if (!error && g_strcmp0(cli_text(args, OPT_ROW_LIMIT), "-1") != 0) /* llvm-xray's "all" */
    error = cli_integer(args, OPT_ROW_LIMIT, 0, UINT32_MAX, &top);
  order->descending = direction > 0;
  order->top = (size_t)top;
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  bool recursive_only = cli_switch(args, OPT_RECURSIVE_ONLY);
  xg_account_order order = {.ended_only = recursive_only};
  const xg_writer *writer = NULL;
  cli_loaded loaded = {0};
  xg_error *error = parse_order(args, &order);
  if (!error)
    error = cli_writer(args, XG_WRITES_ACCOUNT, &writer);
  unsigned style = XG_STYLE_XGRAPH;
  if (!error)
    error = cli_choice(args, OPT_STYLE, (const char *[]){"xgraph", "llvm", NULL}, &style);
  xg_request request = {recursive_only ? XG_NEEDS_RECURSIVE_ONLY : 0, {order.stat}};
  if (!error)
    error = cli_load(args, &request, &loaded);
  if (!error) {
    xg_account account;
    xg_account_create(loaded.profile, &order, &account);
    error = cli_write(args, writer,
                      &(xg_document){.profile = loaded.profile,
                                     .account = &account,
                                     .look = &(xg_look){.style = style}});
    xg_account_clear(&account);
  }
  cli_unload(&loaded);
  return error;
}

const cli_command cli_account = {
    .names = "account",
    .usage = "[OPTIONS] INPUT...",
    .summary = "List the count, latencies and self time of each function",
    .examples = "xgraph account trace.xray --sort self --sortorder dsc --top 10\n"
                "xgraph account trace.xray -m ./server -o latencies.csv\n",
    .has_writers = true,
    .subject = XG_WRITES_ACCOUNT,
    .run = run,
};
