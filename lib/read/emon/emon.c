/* Intel EMON summaries, as delimited text or as the system view of a workbook.
 *
 * A summary's run is its column `aggregated`, or PerfSpect's `avg`. There is a run for each
 * titled column where runs were pasted side by side, for each socket of a socket view, and for
 * each of the p-core and e-core sheets. Text may have commas, semicolons, tabs or bars between
 * its cells. Decimal commas are read, but "1,234" is refused unless another number shows what
 * the comma means. */
#include "read/emon/summary.h"
#include "read/reader.h"
#include "syntax/workbook.h"

#include <string.h>

enum { MAX_TITLE_ROWS = 100, MAX_VIEWS = 8, MAX_LISTED_SHEETS = 8 };

static const char system_view[] = "system view";

static bool claims_text(const xg_input *input) {
  /* "metrics" alone could be a frame of a folded stack. */
  bool has_metrics = strstr(input->head, "metric_CP") || strstr(input->head, "metric_TMA");
  return xg_csv_has_header(input, has_metrics ? xg_emon_is_header : xg_emon_is_tool_header);
}

static xg_error *read_text(xg_input *input, xg_metrics *metrics) {
  bool from_tool = xg_csv_has_header(input, xg_emon_is_tool_header);
  xg_csv *csv = NULL;
  xg_emon_summary *summary = NULL;
  xg_error *error =
      xg_csv_open(input, from_tool ? xg_emon_is_tool_header : xg_emon_is_header, &csv);
  if (!error)
    error = xg_emon_begin(metrics, xg_csv_header(csv), "", csv, &summary);
  for (const xg_csv_row *row; !error && !(error = xg_csv_next(csv, &row)) && row;)
    error = xg_emon_add_row(summary, row);
  if (!error)
    error = xg_emon_finish(summary);
  xg_emon_free(summary);
  xg_csv_close(csv);
  return error;
}

const xg_reader xg_emon_reader = {
    .name = "emon", .claims = claims_text, .mark = "metric_(CP|TMA)", .read_metrics = read_text};

typedef struct {
  xg_metrics *metrics;
  const char *scope;
  unsigned title_rows;
  xg_emon_summary *summary; /* NULL above the header */
} sheet_reading;

static xg_error *fail_no_header(void) {
  return xg_fail("no header row; one cell should be 'aggregated', or 'metrics' above the names");
}

static xg_error *visit_row(void *context, const xg_csv_row *row) {
  sheet_reading *reading = context;
  if (reading->summary)
    return xg_emon_add_row(reading->summary, row);
  if (xg_emon_is_header(row))
    return xg_emon_begin(reading->metrics, row, reading->scope, NULL, &reading->summary);
  return ++reading->title_rows > MAX_TITLE_ROWS ? fail_no_header() : NULL;
}

static xg_error *read_sheet(xg_workbook *book, size_t sheet, const char *scope,
                            xg_metrics *metrics) {
  sheet_reading reading = {.metrics = metrics, .scope = scope};
  xg_error *error = xg_workbook_visit(book, sheet, visit_row, &reading);
  if (!error)
    error = reading.summary ? xg_emon_finish(reading.summary) : fail_no_header();
  xg_emon_free(reading.summary);
  return xg_error_wrap(error, "sheet '%s'", xg_workbook_sheet_name(book, sheet));
}

/* "" for "system view", "p-core" for "p-core system view", and NULL for any other sheet. */
static char *scope_of(const char *sheet_name) {
  char *name = g_strstrip(g_strdelimit(g_ascii_strdown(sheet_name, -1), "_", ' '));
  if (!g_str_has_suffix(name, system_view) || strstr(name, "details")) {
    g_free(name);
    return NULL;
  }
  name[strlen(name) - strlen(system_view)] = '\0';
  return g_strchomp(name);
}

static xg_error *fail_no_view(const xg_workbook *book) {
  size_t count = xg_workbook_sheet_count(book);
  GString *names = g_string_new(NULL);
  for (size_t i = 0; i < MIN(count, MAX_LISTED_SHEETS); i++)
    g_string_append_printf(names, "%s'%s'", i ? ", " : "", xg_workbook_sheet_name(book, i));
  xg_error *error = xg_fail("no sheet is called '%s' (there are %s%s); give that name to the sheet "
                            "with the metrics",
                            system_view, names->str, count > MAX_LISTED_SHEETS ? " and more" : "");
  g_string_free(names, TRUE);
  return error;
}

typedef struct {
  unsigned rows;
  bool found;
} header_search;

/* The visitor can only stop the reading by returning an error. */
static xg_error *look_for_header(void *context, const xg_csv_row *row) {
  header_search *search = context;
  search->found = xg_emon_is_header(row);
  return search->found || ++search->rows > MAX_TITLE_ROWS ? fail_no_header() : NULL;
}

/* A spreadsheet program names the sheet after the CSV file that it opened, and users add others. */
static xg_error *read_only_summary(xg_workbook *book, xg_metrics *metrics) {
  size_t count = xg_workbook_sheet_count(book), summaries = 0, chosen = 0;
  for (size_t sheet = 0; count > 1 && count <= MAX_LISTED_SHEETS && sheet < count; sheet++) {
    header_search search = {0};
    xg_error_free(xg_workbook_visit(book, sheet, look_for_header, &search));
    summaries += search.found;
    chosen = search.found ? sheet : chosen;
  }
  return count == 1 || summaries == 1 ? read_sheet(book, chosen, "", metrics) : fail_no_view(book);
}

static xg_error *read_views(xg_workbook *book, xg_metrics *metrics) {
  size_t count = xg_workbook_sheet_count(book), views = 0;
  xg_error *error = NULL;
  for (size_t sheet = 0; !error && sheet < count; sheet++) {
    char *scope = scope_of(xg_workbook_sheet_name(book, sheet));
    if (scope && ++views > MAX_VIEWS)
      error = xg_fail("more system views than the limit of %d", MAX_VIEWS);
    else if (scope)
      error = read_sheet(book, sheet, scope, metrics);
    g_free(scope);
  }
  return views ? error : read_only_summary(book, metrics);
}

static bool claims_workbook(const xg_input *input) {
  return g_str_has_prefix(input->head, "PK\3\4");
}

static xg_error *read_workbook(xg_input *input, xg_metrics *metrics) {
  xg_workbook *book = NULL;
  xg_error *error = xg_workbook_open(input, &book);
  if (!error)
    error = read_views(book, metrics);
  xg_workbook_close(book);
  return error;
}

const xg_reader xg_emon_workbook_reader = {
    .name = "emon-xlsx", .claims = claims_workbook, .read_metrics = read_workbook};
