#include "read/vtune/report.h"

#include <math.h>
#include <string.h>

/* Low enough that two times in nanoseconds add up within 63 bits. */
#define MOST_SECONDS 4e9

static int first_column(const xg_csv_row *header, const char *const *titles) {
  int column = -1;
  for (; *titles && column < 0; titles++)
    column = xg_csv_column(header, *titles);
  return column;
}

static int time_column(const xg_csv_row *header) {
  return first_column(header, (const char *[]){"CPU Time:Self", "CPU Time", NULL});
}

/* A report without times is claimed too, so that its reader can say what it lacks. */
static bool is_header(const xg_csv_row *row) {
  static const char *const keys[] = {"Function",    "Function Stack", "Source Function",
                                     "Source File", "Module",         NULL};
  static const char *const marks[] = {"Function (Full)", "CPU Time:Total", NULL};
  return xg_csv_column(row, "CPU Time:Children") >= 0 ||
         (first_column(row, keys) >= 0 && (time_column(row) >= 0 || first_column(row, marks) >= 0));
}

bool xg_vtune_claims(const xg_input *input) {
  xg_aligned *aligned = xg_aligned_open(input->head, is_header);
  bool claimed = aligned || xg_csv_has_header(input, is_header);
  xg_aligned_close(aligned);
  return claimed;
}

xg_error *xg_vtune_open(xg_input *input, const xg_read_options *options, xg_profile *profile,
                        xg_vtune_report *report) {
  *report = (xg_vtune_report){
      .options = options,
      .profile = profile,
      .joined_name = g_string_new(NULL),
      .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
  };
  xg_error *error = xg_csv_has_header(input, is_header)
                        ? xg_csv_open(input, is_header, &report->csv)
                        : xg_input_read_text(input, &report->text);
  if (error)
    return error;
  if (!report->csv && !(report->aligned = xg_aligned_open(report->text, is_header)))
    return xg_fail("no header row; keep the row that names the columns");
  report->header = report->csv ? xg_csv_header(report->csv) : xg_aligned_header(report->aligned);
  report->resolution = report->csv ? 1000 : 1000000;
  report->time_column = time_column(report->header);
  report->module_column = xg_csv_column(report->header, "Module");
  report->file_column = xg_csv_column(report->header, "Source File");
  return NULL;
}

void xg_vtune_close(xg_vtune_report *report) {
  xg_csv_close(report->csv);
  xg_aligned_close(report->aligned);
  g_free(report->text);
  g_free(report->joined_cells);
  g_string_free(report->joined_name, TRUE);
  g_hash_table_unref(report->functions);
}

static const char *first_text(const xg_csv_row *row) {
  int column = 0;
  while ((size_t)column < row->count && !*row->cells[column].text)
    column++;
  return xg_csv_text(row, column);
}

/* What VTune says on the way, when its output was captured. */
static bool is_notice(const xg_csv_row *row) {
  static const char *const starts[] = {"vtune:", "amplxe:", "war:"};
  const char *text = first_text(row);
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
    if (g_str_has_prefix(text, starts[i]) && text[strlen(starts[i])] != ':')
      return true;
  /* The narrow first column of a gprof-cc report cuts the word short. */
  return strcmp(text, "amplxe") == 0;
}

/* The list of names that ends a gprof-cc report, with or without its title. */
static bool starts_index(const xg_vtune_report *report) {
  return xg_csv_column(report->header, "Index") >= 0 &&
         (xg_csv_column(report->row, "Index") == 0 ||
          g_ascii_strcasecmp(first_text(report->row), "Index by function name") == 0 ||
          (xg_csv_column(report->row, "Index") > 0 && xg_csv_column(report->row, "Function") >= 0));
}

/* A top-down report has its indent before the opening quote. A spreadsheet takes that quote for
 * text, and so splits the name at its commas; this joins the pieces again. */
static void rejoin_name(xg_vtune_report *report) {
  const xg_csv_row *row = report->row;
  if (*row->cells[0].text != '"' || xg_csv_column(report->header, "Function Stack") != 0)
    return;
  GString *name = g_string_assign(report->joined_name, row->cells[0].text + 1);
  size_t last = 0;
  while (!g_str_has_suffix(name->str, "\"") && ++last < row->count)
    g_string_append_printf(name, ",%*s%s", (int)row->cells[last].indent, "", row->cells[last].text);
  if (last == row->count)
    return;
  g_string_truncate(name, name->len - 1);
  g_free(report->joined_cells);
  report->joined_cells = g_memdup2(row->cells + last, (row->count - last) * sizeof *row->cells);
  report->joined_cells[0] = (xg_csv_cell){name->str, row->cells[0].indent};
  report->joined = (xg_csv_row){row->line, row->count - last, report->joined_cells};
  report->row = &report->joined;
}

static xg_error *check_row(const xg_vtune_report *report) {
  if (report->csv)
    return xg_csv_check_width(report->csv, report->row);
  if (xg_aligned_row_fits(report->aligned))
    return NULL;
  return xg_fail("line %zu: the row does not keep to the header's columns; make the report with "
                 "-format csv",
                 report->row->line);
}

bool xg_vtune_next(xg_vtune_report *report, xg_error **error) {
  report->after_gap = false;
  do {
    if (!*error && report->csv)
      *error = xg_csv_next(report->csv, &report->row);
    else if (!*error)
      report->row = xg_aligned_next(report->aligned);
    if (*error || !report->row || starts_index(report))
      return false;
    report->after_gap |= report->row->line > report->last_line + 1;
    report->last_line = report->row->line;
  } while (is_notice(report->row));
  rejoin_name(report);
  *error = check_row(report);
  return !*error;
}

/* Aligned text has times such as "5.436s" and "120usec". NAN if `text` is not one. */
static double parse_printed_time(const char *text) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"usec", 1e-6}};
  char *unit;
  double value = g_ascii_strtod(text, &unit);
  for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++)
    if (strcmp(unit, units[i].name) == 0)
      return value * units[i].seconds;
  return NAN;
}

static xg_error *fail_time(const xg_vtune_report *report, int column, const char *cause) {
  return xg_fail("line %zu, column '%s': '%.40s' is %s", report->row->line,
                 xg_csv_text(report->header, column), xg_csv_text(report->row, column), cause);
}

xg_error *xg_vtune_time(xg_vtune_report *report, int column, int64_t *nanoseconds) {
  const char *text = xg_csv_text(report->row, column);
  *nanoseconds = 0;
  if (!*text)
    return NULL;
  double seconds = NAN;
  if (report->aligned || g_str_has_suffix(text, "s")) {
    seconds = parse_printed_time(text);
  } else if (!strchr(text, '%')) {
    xg_error *error = xg_csv_number(report->csv, report->row, column, &seconds);
    if (error)
      return error;
  }
  if (!(fabs(seconds) <= MOST_SECONDS))
    return fail_time(report, column, "not a time in seconds");
  *nanoseconds = llround(seconds * 1e9);
  return NULL;
}

/* For a function without samples VTune leaves every time empty, and never just the main one. */
static bool lacks_its_time(const xg_vtune_report *report) {
  if (*xg_csv_text(report->row, report->time_column))
    return false;
  for (int i = 0; (size_t)i < report->header->count; i++)
    if (g_ascii_strncasecmp(xg_csv_text(report->header, i), "CPU Time", strlen("CPU Time")) == 0 &&
        *xg_csv_text(report->row, i))
      return true;
  return false;
}

xg_error *xg_vtune_self_time(xg_vtune_report *report, uint64_t *nanoseconds) {
  *nanoseconds = 0;
  if (lacks_its_time(report))
    return xg_fail("line %zu: the cell under '%s' is empty; fill it in, or remove the row",
                   report->row->line, xg_csv_text(report->header, report->time_column));
  int64_t time;
  xg_error *error = xg_vtune_time(report, report->time_column, &time);
  *nanoseconds = (uint64_t)time;
  return time < 0 ? fail_time(report, report->time_column, "negative, which self time cannot be")
                  : error;
}

/* NULL for an empty cell, "[Unknown]" and "[Unknown source file]". */
static const char *known_text(const xg_vtune_report *report, int column) {
  const char *text = xg_csv_text(report->row, column);
  return *text && g_ascii_strncasecmp(text, "[Unknown", strlen("[Unknown")) != 0 ? text : NULL;
}

xg_error *xg_vtune_function(xg_vtune_report *report, const char *name, uint32_t *index) {
  if (!*name)
    return xg_fail("line %zu: the row has no name; remove it if it is a total", report->row->line);
  const char *module = known_text(report, report->module_column);
  const char *file = known_text(report, report->file_column);
  char *key = report->options->keep_origins_apart
                  ? g_strjoin("\n", name, module ? module : "", file ? file : "", NULL)
                  : g_strdup(name);
  *index = GPOINTER_TO_UINT(g_hash_table_lookup(report->functions, key));
  if (*index) {
    g_free(key);
    return NULL;
  }
  xg_profile *profile = report->profile;
  xg_error *error =
      xg_profile_add_function(profile, (uint32_t)profile->function_count, name, index);
  g_hash_table_insert(report->functions, key, GUINT_TO_POINTER(*index));
  if (error)
    return xg_error_wrap(error, "line %zu", report->row->line);
  profile->functions[*index].module = xg_profile_text(profile, module);
  profile->functions[*index].location.file = xg_profile_text(profile, file);
  return NULL;
}

/* Where the threads of GCC's and of Intel's OpenMP runtime spin. */
static bool is_openmp_wait(const char *function, const char *path) {
  static const char *const files[] = {
      "wait.h", "mutex.c", "simple-bar.h", "do_spin", "kmp_wait_release.h", NULL};
  const char *slash = strrchr(path, '/');
  return strcmp(function, "do_spin") == 0 || g_strv_contains(files, slash ? slash + 1 : path);
}

void xg_vtune_note_total(const xg_vtune_report *report) {
  xg_note(report->profile->notes, "left out a row that sums up the report");
}

bool xg_vtune_is_total(xg_vtune_report *report, uint64_t time) {
  const xg_csv_row *row = report->row;
  double above = report->time_above;
  report->time_above += (double)time;
  if (xg_csv_column(row, "Total") < 0 && xg_csv_column(row, "Grand Total") < 0)
    return false;
  /* A function may have that name too, but then it has a module. */
  bool is_total =
      report->module_column >= 0
          ? !*xg_csv_text(row, report->module_column)
          : above > 0 && fabs((double)time - above) <= (double)(row->line * report->resolution);
  if (is_total)
    xg_vtune_note_total(report);
  return is_total;
}

bool xg_vtune_drops(xg_vtune_report *report, const char *function, uint64_t time) {
  const xg_read_options *options = report->options;
  const char *file = known_text(report, report->file_column);
  if (options->drop_openmp_waits && is_openmp_wait(function, file ? file : "")) {
    report->waits++;
    report->wait_time += (double)time;
    return true;
  }
  return file && options->exclude_file && xg_pattern_matches(options->exclude_file, file);
}

xg_error *xg_vtune_add(uint64_t *sum, uint64_t time) {
  return g_uint64_checked_add(sum, *sum, time) ? NULL : xg_fail_overflow();
}
