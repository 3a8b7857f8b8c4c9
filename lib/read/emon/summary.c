#include "read/emon/summary.h"

#include "support/text/number.h"
#include "syntax/workbook.h"

#include <math.h>
#include <string.h>

enum { P95 = XG_P100 / 100 * 95, MAX_NAME_BYTES = 1024 };

/* The titles that tools give to columns. Any other title names a run. */
typedef struct {
  const char *title;
  bool selectable;
  xg_stat stat;
} known_title;

static const known_title known_titles[] = {
    {"aggregated", true, {XG_STAT_NONE, 0}},
    {"average", true, {XG_STAT_MEAN, 0}},
    {"avg", true, {XG_STAT_MEAN, 0}},
    {"mean", true, {XG_STAT_MEAN, 0}},
    {"min", true, {XG_STAT_MIN, 0}},
    {"max", true, {XG_STAT_MAX, 0}},
    {"95th percentile", true, {XG_STAT_PERCENTILE, P95}},
    {"p95", true, {XG_STAT_PERCENTILE, P95}},
    {.title = "variation (stdev/avg)"},
    {.title = "stddev"},
    {.title = "description"},
};

/* How tools and spreadsheets say that they could not compute a value. */
static const char *const no_values[] = {"",    "-",   "inf",     "-inf",  "infinity", "-infinity",
                                        "nan", "n/a", "#DIV/0!", "#NUM!", "#N/A",     "#VALUE!"};

typedef struct {
  int names, values; /* columns */
  xg_metric_run *run;
  bool titled; /* by the user, so it may turn out to hold remarks */
  bool has_numbers;
  xg_error *misfit; /* the first cell that was no number */
} source;

struct xg_emon_summary {
  xg_metrics *metrics;
  xg_csv *csv;
  GArray *sources;
  size_t cells;
  bool started; /* past any notices */
};

static bool same_text(const char *a, const char *b) {
  return g_ascii_strcasecmp(a, b) == 0;
}

static bool starts_with(const char *text, const char *prefix) {
  return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static const known_title *find_title(const char *title) {
  for (size_t i = 0; *title && i < G_N_ELEMENTS(known_titles); i++)
    if (same_text(title, known_titles[i].title))
      return &known_titles[i];
  return NULL;
}

static bool is_edp_title(const char *title) {
  return (strcasestr(title, "name") && strcasestr(title, "sample #")) ||
         (*title == '(' && strcasestr(title, ") name"));
}

static bool is_names_title(const char *title) {
  return is_edp_title(title) || same_text(title, "metrics") || same_text(title, "metric");
}

static int first_names_column(const xg_csv_row *header) {
  for (size_t i = 0; i < header->count; i++)
    if (is_names_title(header->cells[i].text))
      return (int)i;
  /* A copy of the sheet may have lost its corner. */
  return xg_csv_column(header, "aggregated") - 1;
}

bool xg_emon_is_header(const xg_csv_row *row) {
  return row->count >= 2 && first_names_column(row) >= 0;
}

bool xg_emon_is_tool_header(const xg_csv_row *row) {
  for (size_t i = 0; i < row->count; i++)
    if (is_edp_title(row->cells[i].text) || find_title(row->cells[i].text))
      return xg_emon_is_header(row);
  return false;
}

static bool gives(const known_title *known, xg_stat stat) {
  return known && known->selectable && known->stat.kind == stat.kind &&
         known->stat.percentile == stat.percentile;
}

static size_t count_giving(const xg_csv_row *header, xg_stat stat) {
  size_t count = 0;
  for (size_t i = 0; i < header->count; i++)
    count += gives(find_title(header->cells[i].text), stat);
  return count;
}

static xg_error *refuse_stat(const xg_csv_row *header, xg_stat stat) {
  const xg_stat offers[] = {XG_STAT(MEAN), XG_STAT(MIN), XG_PERCENTILE(P95), XG_STAT(MAX)};
  GString *list = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
    if (count_giving(header, offers[i]))
      g_string_append_printf(list, "%s%s", list->len ? ", " : "", xg_stat_name(offers[i]).text);
  const char *has = list->len ? list->str : "only the values of whole runs, so leave out --stat";
  xg_error *error =
      stat.kind != XG_STAT_NONE
          ? xg_fail_usage("this summary cannot give %s; it has %s", xg_stat_name(stat).text, has)
      : list->len ? xg_fail("no 'aggregated' or 'average' column; choose --stat from %s", has)
                  : xg_fail("no column of values; keep 'aggregated', or give each run a title");
  g_string_free(list, TRUE);
  return error;
}

static void add_source(xg_emon_summary *summary, const char *scope, const char *title,
                       source added) {
  char *full = g_strconcat(scope, *scope && *title ? " " : "", title, NULL);
  added.run = xg_metrics_add_run(summary->metrics, full);
  g_array_append_val(summary->sources, added);
  g_free(full);
}

xg_error *xg_emon_begin(xg_metrics *metrics, const xg_csv_row *header, const char *scope,
                        xg_csv *csv, xg_emon_summary **out) {
  xg_emon_summary *summary = *out = g_new(xg_emon_summary, 1);
  *summary = (xg_emon_summary){
      .metrics = metrics, .csv = csv, .sources = g_array_new(FALSE, FALSE, sizeof(source))};
  if (header->count > XG_SHEET_COLUMNS)
    return xg_fail("more columns than the limit of %d", XG_SHEET_COLUMNS);
  xg_stat stat = metrics->stat;
  bool whole_runs = stat.kind == XG_STAT_NONE;
  if (whole_runs && !count_giving(header, stat))
    stat = XG_STAT(MEAN);
  bool several = count_giving(header, stat) > 1;

  /* Whole summaries pasted side by side each bring their own names. */
  int names = first_names_column(header);
  for (int column = 0; (size_t)column < header->count; column++) {
    const char *title = header->cells[column].text;
    const known_title *known = find_title(title);
    if (column == names || is_names_title(title))
      names = column;
    else if (gives(known, stat))
      add_source(summary, scope, several ? xg_column_name((size_t)column).text : "",
                 (source){.names = names, .values = column});
    else if (!known && *title && whole_runs)
      add_source(summary, scope, title, (source){.names = names, .values = column, .titled = true});
  }
  return summary->sources->len ? NULL : refuse_stat(header, metrics->stat);
}

static bool has_no_value(const char *text) {
  for (size_t i = 0; i < G_N_ELEMENTS(no_values); i++)
    if (same_text(text, no_values[i]))
      return true;
  return false;
}

static xg_error *read_value(xg_emon_summary *summary, const xg_csv_row *row, int column,
                            double *value) {
  const char *text = xg_csv_text(row, column);
  *value = NAN;
  if (has_no_value(text))
    return NULL;
  if (summary->csv)
    return xg_csv_number(summary->csv, row, column, value);
  xg_error *error = *text == '=' ? xg_fail("a formula without its result; open the workbook in a "
                                           "spreadsheet program and save it")
                                 : xg_number_parse(text, 0, value);
  return xg_error_wrap(error, "cell %s%zu", xg_column_name((size_t)column).text, row->line);
}

/* These rows describe the run, and may hold any text. */
static bool is_setting(const char *name) {
  return *name == '$' || (strlen(name) >= 7 && same_text(name + strlen(name) - 7, "version"));
}

static xg_error *add_value(xg_emon_summary *summary, const xg_csv_row *row, source *from) {
  const char *name = xg_csv_text(row, from->names);
  double value;
  xg_error *misfit = read_value(summary, row, from->values, &value);
  if (misfit && !from->misfit && *name && !is_setting(name))
    from->misfit = g_steal_pointer(&misfit);
  xg_error_free(misfit);
  if (!*name)
    return NULL;
  if (strlen(name) > MAX_NAME_BYTES)
    return xg_fail("row %zu: a name is longer than the limit of %d bytes", row->line,
                   MAX_NAME_BYTES);
  from->has_numbers |= !isnan(value);
  /* Only the first repeat gets a note, since a file may be full of them. */
  if (!xg_metric_run_add(summary->metrics, from->run, name, value) && !summary->metrics->notes->len)
    xg_note(summary->metrics->notes, "row %zu repeats '%s' with another value; the first is used",
            row->line, name);
  return NULL;
}

static bool looks_like_metric(const char *name) {
  size_t event = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return starts_with(name, "metric_") || *name == '$' || (event > 3 && name[event] == '.');
}

/* Prose above the data, or a line of it anywhere. */
static bool is_notice(const xg_emon_summary *summary, const xg_csv_row *row) {
  for (guint i = 0; i < summary->sources->len; i++) {
    const source *from = &g_array_index(summary->sources, source, i);
    const char *text = xg_csv_text(row, from->values);
    if (looks_like_metric(xg_csv_text(row, from->names)) || xg_number_marks(text) ||
        (summary->started && row->count > 1))
      return false;
  }
  return true;
}

static bool repeats_header(const xg_emon_summary *summary, const xg_csv_row *row) {
  return is_names_title(xg_csv_text(row, g_array_index(summary->sources, source, 0).names));
}

xg_error *xg_emon_add_row(xg_emon_summary *summary, const xg_csv_row *row) {
  if ((summary->cells += summary->sources->len) > XG_MAX_METRIC_VALUES)
    return xg_fail("more values than the limit of %d", XG_MAX_METRIC_VALUES);
  if (repeats_header(summary, row))
    return xg_fail(
        "row %zu: a second summary starts here; put runs side by side, or in a file each",
        row->line);
  if (is_notice(summary, row))
    return NULL;
  summary->started = true;
  xg_error *error = summary->csv ? xg_csv_check_width(summary->csv, row) : NULL;
  for (guint i = 0; !error && i < summary->sources->len; i++)
    error = add_value(summary, row, &g_array_index(summary->sources, source, i));
  return error;
}

/* Beside a tool's own column, any other could be a statistic that we do not know. */
static void drop_strangers(xg_emon_summary *summary, bool has_tool_column) {
  bool noted = false;
  for (guint i = 0; i < summary->sources->len; i++) {
    source *from = &g_array_index(summary->sources, source, i);
    if (!from->titled || (from->has_numbers && !has_tool_column))
      continue;
    if (from->has_numbers && !noted)
      xg_note(summary->metrics->notes,
              "the column '%s' is left out; if it is a run, give every run a title of your own",
              from->run->title);
    noted |= from->has_numbers;
    g_ptr_array_remove(summary->metrics->runs, g_steal_pointer(&from->run));
  }
}

xg_error *xg_emon_finish(xg_emon_summary *summary) {
  bool has_tool_column = false, has_numbers = false;
  for (guint i = 0; i < summary->sources->len; i++)
    has_tool_column |= !g_array_index(summary->sources, source, i).titled;
  drop_strangers(summary, has_tool_column);
  for (guint i = 0; i < summary->sources->len; i++) {
    source *from = &g_array_index(summary->sources, source, i);
    if (from->run && from->misfit)
      return g_steal_pointer(&from->misfit);
    has_numbers |= from->run && from->has_numbers;
  }
  xg_error **first_misfit = &g_array_index(summary->sources, source, 0).misfit;
  if (has_numbers)
    return NULL;
  return *first_misfit ? g_steal_pointer(first_misfit)
                       : xg_fail("the summary has a header but no named values; export it again");
}

void xg_emon_free(xg_emon_summary *summary) {
  if (!summary)
    return;
  for (guint i = 0; i < summary->sources->len; i++)
    xg_error_free(g_array_index(summary->sources, source, i).misfit);
  g_array_unref(summary->sources);
  g_free(summary);
}
