/* The latencies of each function: a table for people, and llvm-xray's CSV. */
#include "analyze/account.h"
#include "support/text/text.h"
#include "syntax/escape.h"
#include "write/graph/llvm_style.h"
#include "write/grid.h"
#include "write/writer.h"

#include <inttypes.h>

xg_write_function xg_write_account_text, xg_write_account_markdown, xg_write_account_csv;

/* The CSV has the first CSV_STATS of these, after the count. */
static const xg_stat time_stats[] = {
    {XG_STAT_MIN, 0},
    {XG_STAT_PERCENTILE, XG_P50},
    {XG_STAT_PERCENTILE, XG_P90},
    {XG_STAT_PERCENTILE, XG_P99},
    {XG_STAT_MAX, 0},
    {XG_STAT_SUM, 0},
    {XG_STAT_TOTAL, 0},
    {XG_STAT_SELF, 0},
};
enum { CSV_STATS = 6 };

typedef struct {
  bool count, timed, open, idle, location;
  xg_stat stats[G_N_ELEMENTS(time_stats) + 1];
  size_t stat_count;
} columns;

/* "server.c:12", or NULL. Free it with g_free. */
static char *file_and_line(const xg_profile *profile, const xg_function *function) {
  xg_location location = xg_function_location(profile, function);
  if (!location.file)
    return NULL;
  char *name = g_path_get_basename(location.file);
  char *text = g_strdup_printf("%s:%" PRIu32, name, location.line);
  g_free(name);
  return text;
}

/* What the input has, and the statistic that the rows are sorted by. */
static columns choose_columns(const xg_profile *profile, const xg_account *account) {
  columns chosen = {.count = profile->stats & XG_HAS(XG_STAT_COUNT)};
  xg_stat key = account->stat;
  bool key_shown = key.kind == XG_STAT_NONE || key.kind == XG_STAT_COUNT;
  for (const xg_stat *stat = time_stats; stat < time_stats + G_N_ELEMENTS(time_stats); stat++) {
    if (profile->stats & XG_HAS(stat->kind))
      chosen.stats[chosen.stat_count++] = *stat;
    key_shown |= stat->kind == key.kind && stat->percentile == key.percentile;
  }
  if (!key_shown)
    chosen.stats[chosen.stat_count++] = key;
  for (size_t i = 0; i < account->count; i++) {
    chosen.open |= account->rows[i]->calls.open > 0;
    chosen.timed |= account->rows[i]->calls.counted && !account->rows[i]->calls.untimed;
    chosen.idle |= account->rows[i]->calls.idle_total > 0;
    chosen.location = chosen.location || xg_function_location(profile, account->rows[i]).file;
  }
  return chosen;
}

static void add_row(const xg_profile *profile, const xg_function *function, const columns *chosen,
                    xg_grid *grid) {
  xg_grid_cellf(grid, "%" PRIu32, function->id);
  const xg_calls calls = xg_with_idle_time(function->calls);
  if (chosen->count && calls.uncounted)
    xg_grid_cell(grid, "-");
  else if (chosen->count)
    xg_grid_cellf(grid, "%" PRIu64, calls.count);
  if (chosen->timed)
    xg_grid_cellf(grid, "%" PRIu64, xg_timed_count(&calls));
  if (chosen->open)
    xg_grid_cellf(grid, "%" PRIu64, function->calls.open);
  for (size_t i = 0; i < chosen->stat_count; i++) {
    double value;
    bool known = xg_calls_value(profile, &calls, chosen->stats[i], &value);
    xg_grid_cellf(
        grid, "%s%s", known ? xg_calls_human(profile, &calls, chosen->stats[i], value).text : "-",
        function->holds_counted && chosen->stats[i].kind == XG_STAT_SELF ? XG_HOLDING_MARK : "");
  }
  if (chosen->idle)
    xg_grid_cell(grid,
                 calls.idle_total ? xg_profile_human(profile, (double)calls.idle_total).text : "");
  if (chosen->location) {
    char *place = file_and_line(profile, function);
    xg_grid_cell(grid, place ? place : "");
    g_free(place);
  }
  xg_grid_cellf(grid, "%s%s", function->name, xg_guess_mark(function));
}

static xg_grid *tabulate(const xg_profile *profile, const xg_account *account) {
  columns chosen = choose_columns(profile, account);
  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, "funcid", XG_NUMBER_COLUMN);
  if (chosen.count)
    xg_grid_column(grid, "count", XG_NUMBER_COLUMN);
  if (chosen.timed)
    xg_grid_column(grid, "timed", XG_NUMBER_COLUMN);
  if (chosen.open)
    xg_grid_column(grid, "open", XG_NUMBER_COLUMN);
  for (size_t i = 0; i < chosen.stat_count; i++)
    xg_grid_column(grid, xg_stat_name(chosen.stats[i]).text, XG_NUMBER_COLUMN);
  if (chosen.idle)
    xg_grid_column(grid, "idle", XG_NUMBER_COLUMN);
  if (chosen.location)
    xg_grid_column(grid, "source", XG_TEXT_COLUMN);
  xg_grid_column(grid, "function", XG_TEXT_COLUMN);
  for (size_t i = 0; i < account->count; i++)
    add_row(profile, account->rows[i], &chosen, grid);
  return grid;
}

static void write_llvm_row(const xg_profile *profile, const xg_function *function, FILE *out) {
  fprintf(out, "%9" PRIu32 " %10" PRIu64 " [", function->id, function->calls.count);
  static const char *const separators[CSV_STATS] = {", ", ", ", ", ", ", ", "] ", "  "};
  for (size_t i = 0; i < CSV_STATS; i++) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "-";
    double value = 0;
    if (xg_calls_value(profile, &function->calls, time_stats[i], &value) ||
        !function->calls.untimed)
      g_ascii_formatd(digits, sizeof digits, "%.6f", xg_profile_seconds(profile, value));
    fprintf(out, "%9s%s", digits, separators[i]);
  }
  char *place = file_and_line(profile, function), *name = xg_llvm_name(function);
  char *printable = xg_printable(place ? place : "<invalid>:0");
  if (function->unnamed && !function->address)
    fprintf(out, "(unknown): %s\n", name);
  else
    fprintf(out, "%s:0: %s\n", printable, name);
  g_free(printable);
  g_free(name);
  g_free(place);
}

static xg_error *write_llvm_table(const xg_document *document, FILE *out) {
  xg_error *error = xg_profile_require(document->profile, XG_PERCENTILE(XG_P50));
  if (error)
    return error;
  fprintf(out, "Functions with latencies: %zu\n%9s %10s [%9s, %9s, %9s, %9s, %9s] %9s  %-12s\n",
          document->account->measured, "funcid", "count", "min", "med", "90p", "99p", "max", "sum",
          "function");
  for (size_t i = 0; i < document->account->count; i++)
    if (document->account->rows[i]->calls.count)
      write_llvm_row(document->profile, document->account->rows[i], out);
  return NULL;
}

xg_error *xg_write_account_text(const xg_document *document, FILE *out) {
  if (document->look && document->look->style == XG_STYLE_LLVM)
    return write_llvm_table(document, out);
  const char *unit = document->profile->unit;
  fprintf(out, "Functions with %s: %zu\n", unit ? unit : "latencies", document->account->measured);
  xg_grid *grid = tabulate(document->profile, document->account);
  xg_grid_write_text(grid, document->columns, out);
  xg_grid_free(grid);
  return NULL;
}

xg_error *xg_write_account_markdown(const xg_document *document, FILE *out) {
  xg_grid *grid = tabulate(document->profile, document->account);
  xg_grid_write_markdown(grid, out);
  xg_grid_free(grid);
  return NULL;
}

static void write_csv_row(const xg_profile *profile, const xg_function *function, FILE *out) {
  fprintf(out, "%" PRIu32 ",", function->id);
  if (function->calls.count)
    fprintf(out, "%" PRIu64, function->calls.count);
  for (size_t i = 0; i < CSV_STATS; i++) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "";
    double value;
    if (xg_calls_value(profile, &function->calls, time_stats[i], &value))
      g_ascii_formatd(digits, sizeof digits, "%e", xg_profile_seconds(profile, value));
    fprintf(out, ",%s", digits);
  }
  char *place = file_and_line(profile, function);
  char *debug = place ? g_strconcat(place, ":0", NULL) : g_strdup("(unknown)");
  fputc(',', out);
  xg_write_csv_quoted(out, debug);
  fputc(',', out);
  xg_write_csv_quoted(out, function->name);
  fputc('\n', out);
  g_free(debug);
  g_free(place);
}

xg_error *xg_write_account_csv(const xg_document *document, FILE *out) {
  const xg_profile *profile = document->profile;
  fputs("funcid,count,min,median,90%ile,99%ile,max,sum,debug,function\n", out);
  for (size_t i = 0; i < document->account->count; i++)
    if (xg_function_is_measured(profile, document->account->rows[i]))
      write_csv_row(profile, document->account->rows[i], out);
  if (!(profile->stats & XG_HAS(XG_STAT_PERCENTILE)))
    xg_note(document->notes,
            "%s: %s input has no durations of single calls, so their columns are empty; see the "
            "text format, or xgraph top",
            profile->title, profile->format);
  else if (profile->approximate)
    xg_note_approximate(document);
  return NULL;
}
