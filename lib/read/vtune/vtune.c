/* Intel VTune's reports. Tells their kinds apart by the header, and reads the flat one, hotspots.
 *
 * Columns are found by name, and the separator may be a tab, a comma or a semicolon. VTune's own
 * "war:" and "vtune:" lines are skipped, and so is a Total row that a spreadsheet has added.
 * Rows of one name are added up. Under `-group-by source-line`, each line is a row called
 * FILE_L<line>. */
#include "read/vtune/report.h"

typedef struct {
  int function, file, line, name;
} hotspot_columns;

static hotspot_columns find_hotspot_columns(const xg_csv_row *header) {
  hotspot_columns columns = {.function = xg_csv_column(header, "Function"),
                             .file = xg_csv_column(header, "Source File")};
  if (columns.function < 0)
    columns.function = xg_csv_column(header, "Source Function");
  columns.line = columns.file < 0 ? -1 : xg_csv_column(header, "Source Line");
  columns.name = columns.function >= 0 ? columns.function
                 : columns.file >= 0   ? columns.file
                                       : xg_csv_column(header, "Module");
  return columns;
}

static xg_error *read_hotspot(xg_vtune_report *report, hotspot_columns columns) {
  const xg_csv_row *row = report->row;
  uint64_t time;
  xg_error *error = xg_vtune_self_time(report, &time);
  if (error || xg_vtune_is_total(report, time) ||
      xg_vtune_drops(report, xg_csv_text(row, columns.function), time))
    return error;
  const char *line = xg_csv_text(row, columns.line);
  char *name = columns.line < 0 || !*xg_csv_text(row, columns.file)
                   ? g_strdup(xg_csv_text(row, columns.name))
                   : g_strconcat(xg_csv_text(row, columns.file), "_L", line, NULL);
  uint32_t index;
  error = xg_vtune_function(report, name, &index);
  g_free(name);
  if (error)
    return error;
  xg_function *function = &report->profile->functions[index];
  guint64 number;
  if (g_ascii_string_to_unsigned(line, 10, 0, UINT32_MAX, &number, NULL))
    function->location.line = (uint32_t)number;
  return xg_vtune_add(&function->calls.self, time);
}

static xg_error *read_hotspots(xg_vtune_report *report) {
  report->profile->stats = XG_HAS(XG_STAT_SELF);
  hotspot_columns columns = find_hotspot_columns(report->header);
  xg_error *error = NULL;
  while (xg_vtune_next(report, &error))
    error = read_hotspot(report, columns);
  return error;
}

static xg_error *read_rows(xg_vtune_report *report) {
  const xg_csv_row *header = report->header;
  if (report->time_column < 0)
    return xg_fail("line %zu: the report has no column 'CPU Time' or 'CPU Time:Self'; make it from "
                   "a hotspots analysis, and keep that column",
                   header->line);
  report->profile->ticks_per_second = 1000000000;
  report->profile->stats = XG_HAS(XG_STAT_SELF) | XG_HAS(XG_STAT_SUM) | XG_HAS(XG_STAT_TOTAL);
  if (xg_csv_column(header, "CPU Time:Children") >= 0)
    return xg_vtune_read_gprof(report);
  if (xg_csv_column(header, "Function Stack") < 0)
    return read_hotspots(report);
  return xg_csv_column(header, "Function") < 0 ? xg_vtune_read_top_down(report)
                                               : xg_vtune_read_callstacks(report);
}

static xg_error *read_vtune(xg_input *input, const xg_read_options *options, xg_profile *profile) {
  xg_vtune_report report;
  xg_error *error = xg_vtune_open(input, options, profile, &report);
  if (!error)
    error = read_rows(&report);
  if (!error && !report.last_line)
    error = xg_fail("the report has a header and no rows; check that VTune collected samples");
  if (report.waits)
    xg_note(profile->notes, "%s: dropped %s of OpenMP waits, with %s", input->name,
            xg_human_counted(report.waits, "row").text,
            xg_profile_human(profile, report.wait_time).text);
  else if (options->drop_openmp_waits)
    xg_note(profile->notes, "%s: no row was dropped as an OpenMP wait", input->name);
  xg_vtune_close(&report);
  return error;
}

const xg_reader xg_vtune_reader = {.name = "vtune",
                                   .claims = xg_vtune_claims,
                                   .mark = "CPU Time|Function Stack",
                                   .read_profile = read_vtune};
