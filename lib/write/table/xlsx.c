/* A run table as a workbook, with a sheet for each group. */
#include "support/scratch.h"
#include "support/text/text.h"
#include "syntax/workbook.h"
#include "syntax/zipped_xml.h"
#include "view/table_numbers.h"
#include "write/writer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum {
  SHEET_NAME_UNITS = 31, /* of UTF-16 */
  CELL_BYTES = 32000,
  MAX_SERIES = 255,
  /* Widths in characters, heights in points. */
  NUMBER_WIDTH = 16,
  WIDEST_NAMES = 80,
  WIDEST_TITLE = 32,
  LINE_HEIGHT = 15,
  MAX_TITLE_LINES = 4,
  /* In pixels. */
  LIBRARY_WIDTH = 480,
  LIBRARY_HEIGHT = 288,
  CHART_WIDTH = 760,
  CHART_MARGINS = 150,
  BAR_HEIGHT = 26,
  /* The same input gives the same bytes, so the date is the one that zip calls none. */
  YEAR_1980 = 315532800,
};

xg_write_function xg_write_table_xlsx;

typedef struct {
  const xg_table *table;
  lxw_workbook *book;
  lxw_format *corner, *title, *seconds, *scientific, *decimals[XG_MAX_DECIMALS + 1];
  GHashTable *sheet_names; /* those taken, case-folded */
  lxw_error status;        /* the first failure */
} writer;

/* One group on its sheet. Place 0 of either direction has the titles. */
typedef struct {
  const xg_table_group *group;
  lxw_worksheet *sheet;
  char *name;
  bool by_run;
} page;

typedef struct {
  lxw_row_t row;
  lxw_col_t column;
} place;

static place place_of(const page *on, size_t item, size_t run) {
  return (place){(lxw_row_t)(on->by_run ? run : item), (lxw_col_t)(on->by_run ? item : run)};
}

static void check(writer *state, lxw_error status) {
  state->status = state->status ? state->status : status;
}

static lxw_format *number_format(writer *state, const char *pattern) {
  lxw_format *format = workbook_add_format(state->book);
  format_set_num_format(format, pattern);
  return format;
}

static lxw_format *title_format(writer *state, uint8_t alignment) {
  lxw_format *format = workbook_add_format(state->book);
  format_set_bold(format);
  format_set_bg_color(format, 0xE8EDF2);
  format_set_bottom(format, LXW_BORDER_THIN);
  format_set_align(format, alignment);
  format_set_text_wrap(format);
  return format;
}

static void add_formats(writer *state) {
  state->corner = title_format(state, LXW_ALIGN_LEFT);
  state->title = title_format(state, LXW_ALIGN_RIGHT);
  state->seconds = number_format(state, "0.000000000\" s\"");
  state->scientific = number_format(state, "0.000E+00");
  for (int decimals = 0; decimals <= XG_MAX_DECIMALS; decimals++) {
    char pattern[16];
    g_snprintf(pattern, sizeof pattern, "#,##0%.*s", decimals ? decimals + 1 : 0, ".000000");
    state->decimals[decimals] = number_format(state, pattern);
  }
}

static lxw_format *format_for(const writer *state, const xg_table_row *row) {
  if (state->table->unit)
    return xg_table_is_timed(state->table) ? state->seconds : state->decimals[0];
  int decimals = xg_metric_decimals(state->table, row);
  return decimals == XG_SCIENTIFIC ? state->scientific : state->decimals[decimals];
}

/* The title within Excel's rules, numbered unless `number` is 1. */
static char *spell_sheet_name(const char *title, unsigned number) {
  char *printable = g_strdelimit(xg_printable(title), "[]:*?/\\'", '_'), suffix[16] = "";
  if (number > 1)
    g_snprintf(suffix, sizeof suffix, " (%u)", number);
  const char *end = printable;
  for (size_t units = strlen(suffix); *end; end = g_utf8_next_char(end))
    if ((units += g_utf8_get_char(end) > 0xFFFF ? 2 : 1) > SHEET_NAME_UNITS)
      break;
  char *name = g_strdup_printf("%.*s%s", (int)(end - printable), printable, suffix);
  g_free(printable);
  return name;
}

static char *take_sheet_name(writer *state, const char *title) {
  for (unsigned number = 1;; number++) {
    char *name = spell_sheet_name(title, number);
    if (g_hash_table_add(state->sheet_names, g_utf8_casefold(name, -1)))
      return name;
    g_free(name);
  }
}

/* As a string, so that a leading = stays text. Returns its width. */
static size_t write_title(writer *state, const page *on, place at, const char *text) {
  char *shown = xg_printable(text);
  if (strlen(shown) > CELL_BYTES)
    g_stpcpy(g_utf8_find_prev_char(shown, shown + CELL_BYTES - strlen("…")), "…");
  lxw_format *format = at.row ? NULL : at.column ? state->title : state->corner;
  check(state, worksheet_write_string(on->sheet, at.row, at.column, shown, format));
  size_t width = xg_text_width(shown);
  g_free(shown);
  return width;
}

/* Names the statistic too, unless the sheet is named after it. */
static size_t write_corner(writer *state, const page *on) {
  const xg_table *table = state->table;
  GString *text = g_string_new(on->by_run ? "run" : table->noun);
  if (!table->ranked && table->stat.kind != XG_STAT_NONE)
    g_string_append_printf(text, " (%s)", xg_stat_name(table->stat).text);
  size_t width = write_title(state, on, (place){0}, text->str);
  g_string_free(text, TRUE);
  return width;
}

static const char *title_at(const xg_table *table, const page *on, size_t index, bool of_run) {
  return of_run ? table->runs[index] : ((const xg_table_row *)on->group->rows->pdata[index])->name;
}

static void write_titles(writer *state, const page *on) {
  const xg_table *table = state->table;
  place last = place_of(on, on->group->rows->len, table->run_count);
  size_t widest = write_corner(state, on), lines = 1;
  for (lxw_row_t row = 1; row <= last.row; row++) {
    size_t width =
        write_title(state, on, (place){row, 0}, title_at(table, on, row - 1, on->by_run));
    widest = MAX(widest, width);
  }
  worksheet_set_column(on->sheet, 0, 0, (double)MIN(widest + 2, WIDEST_NAMES), NULL);
  for (lxw_col_t column = 1; column <= last.column; column++) {
    const char *title = title_at(table, on, column - 1, !on->by_run);
    size_t width = write_title(state, on, (place){0, column}, title) + 3;
    worksheet_set_column(on->sheet, column, column,
                         (double)CLAMP(width, NUMBER_WIDTH, WIDEST_TITLE), NULL);
    lines = MAX(lines, (width + WIDEST_TITLE - 1) / WIDEST_TITLE);
  }
  worksheet_set_row(on->sheet, 0, (double)(LINE_HEIGHT * MIN(lines, MAX_TITLE_LINES)), NULL);
  worksheet_freeze_panes(on->sheet, 1, 1);
}

static void write_values(writer *state, const page *on) {
  for (guint item = 0; item < on->group->rows->len; item++) {
    const xg_table_row *row = on->group->rows->pdata[item];
    lxw_format *format = format_for(state, row);
    for (size_t run = 0; run < state->table->run_count; run++) {
      place at = place_of(on, item + 1, run + 1);
      if (!isnan(row->values[run]))
        check(state,
              worksheet_write_number(on->sheet, at.row, at.column, row->values[run], format));
    }
  }
}

/* In a chart, the library takes text that starts with = for a formula. */
static char *caption_of(const char *text) {
  char *shown = xg_text_shorten(text, WIDEST_NAMES);
  char *caption = g_strconcat(*shown == '=' ? " " : "", shown, NULL);
  g_free(shown);
  return caption;
}

static void add_series(writer *state, const page *on, lxw_chart *chart, guint item) {
  /* Told apart with any kind of colour vision. */
  static const lxw_color_t colours[] = {0x009E73, 0xD55E00, 0xF0C419, 0x0072B2,
                                        0xCC79A7, 0x56B4E9, 0x999999};
  size_t runs = state->table->run_count;
  lxw_chart_series *series = chart_add_series(chart, NULL, NULL);
  place first = place_of(on, 0, 1), last = place_of(on, 0, runs);
  chart_series_set_categories(series, on->name, first.row, first.column, last.row, last.column);
  first = place_of(on, item + 1, 1);
  last = place_of(on, item + 1, runs);
  chart_series_set_values(series, on->name, first.row, first.column, last.row, last.column);
  char *caption = caption_of(((const xg_table_row *)on->group->rows->pdata[item])->label);
  chart_series_set_name(series, caption);
  g_free(caption);
  if (on->group->rows->len <= G_N_ELEMENTS(colours))
    chart_series_set_fill(series, &(lxw_chart_fill){.color = colours[item]});
}

/* Whether the bars are percentages that make up a whole, give or take their rounding. */
static bool fills_a_whole(const xg_table *table, const xg_table_group *group) {
  double longest = 0;
  for (size_t run = 0; run < table->run_count; run++) {
    double length = 0;
    for (guint item = 0; item < group->rows->len; item++)
      length += fmax(0, ((const xg_table_row *)group->rows->pdata[item])->values[run]);
    longest = fmax(longest, length);
  }
  return !table->unit && fabs(longest - 100) < 1;
}

static void add_chart(writer *state, const page *on) {
  lxw_chart *chart = workbook_add_chart(state->book, LXW_CHART_BAR_STACKED);
  for (guint item = 0; item < on->group->rows->len; item++)
    add_series(state, on, chart, item);
  char *caption = caption_of(on->group->title);
  chart_title_set_name(chart, caption);
  g_free(caption);
  chart_legend_set_position(chart, LXW_CHART_LEGEND_TOP);
  chart_set_series_gap(chart, 40);
  /* In a bar chart the library's y axis has the runs. They read downwards, as in the table. */
  chart_axis_set_reverse(chart->y_axis);
  chart_axis_set_num_format(chart->x_axis, "General");
  if (state->table->unit) {
    caption = caption_of(state->table->unit);
    chart_axis_set_name(chart->x_axis, caption);
    g_free(caption);
  }
  if (fills_a_whole(state->table, on->group)) {
    chart_axis_set_min(chart->x_axis, 0);
    chart_axis_set_max(chart->x_axis, 100);
    chart_axis_set_num_format(chart->x_axis, "0\"%\"");
  }
  double height = CHART_MARGINS + BAR_HEIGHT * (double)state->table->run_count;
  lxw_chart_options size = {.x_scale = (double)CHART_WIDTH / LIBRARY_WIDTH,
                            .y_scale = height / LIBRARY_HEIGHT};
  place last = place_of(on, on->group->rows->len, state->table->run_count);
  check(state, worksheet_insert_chart_opt(on->sheet, last.row + 2, 1, chart, &size));
}

static xg_error *add_sheet(writer *state, const xg_table_group *group, xg_notes *notes) {
  const xg_table *table = state->table;
  page on = {.group = group, .by_run = group->by_run != table->transposed};
  size_t across = on.by_run ? group->rows->len : table->run_count;
  size_t down = on.by_run ? table->run_count : group->rows->len;
  if (across >= XG_SHEET_COLUMNS || down + 2 >= XG_SHEET_ROWS)
    return xg_fail("'%s' has %zu rows and %zu columns, more than a sheet holds; write CSV instead",
                   group->title, down, across);
  on.name = take_sheet_name(state, group->title);
  on.sheet = workbook_add_worksheet(state->book, on.name);
  if (on.sheet) {
    worksheet_set_landscape(on.sheet);
    worksheet_fit_to_pages(on.sheet, 1, group->chart); /* 0: as tall as it takes */
    write_titles(state, &on);
    write_values(state, &on);
    if (group->chart && group->rows->len > MAX_SERIES)
      xg_note(notes, "'%s' gets no chart, since one holds only %d rows", group->title, MAX_SERIES);
    else if (group->chart)
      add_chart(state, &on);
  }
  g_free(on.name);
  return on.sheet ? NULL : xg_fail_memory();
}

static xg_error *fail_unfinished(const char *cause) {
  return xg_fail("cannot put the workbook together in a temporary file (%s); check the free space "
                 "in $TMPDIR",
                 cause);
}

static xg_error *build_workbook(const xg_document *document, const char *path) {
  writer state = {
      .table = document->table,
      .book = workbook_new_opt(path, &(lxw_workbook_options){.tmpdir = (char *)g_get_tmp_dir()})};
  if (!state.book)
    return xg_fail_memory();
  state.sheet_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add(state.sheet_names, g_strdup("history")); /* Excel keeps it for itself */
  workbook_set_properties(state.book, &(lxw_doc_properties){.created = YEAR_1980});
  add_formats(&state);
  xg_error *error = NULL;
  for (guint i = 0; !error && i < state.table->groups->len; i++)
    error =
        add_sheet(&state, &g_array_index(state.table->groups, xg_table_group, i), document->notes);
  if (error)
    lxw_workbook_free(state.book);
  else
    check(&state, workbook_close(state.book));
  g_hash_table_unref(state.sheet_names);
  return error || !state.status ? error : fail_unfinished(lxw_strerror(state.status));
}

/* The library misses failed writes to its own temporary files, so the result is read back. */
static xg_error *copy_if_sound(const char *path, FILE *out) {
  xg_input *input = NULL;
  xg_error *damage = xg_input_open(path, &input);
  if (!damage)
    damage = xg_zipped_xml_check(input);
  xg_error *error = damage ? fail_unfinished("it came out incomplete") : NULL;
  char block[BUFSIZ];
  size_t size = 0;
  for (uint64_t offset = 0; !error && offset < input->size; fwrite(block, 1, size, out))
    error = xg_input_read_next(input, &offset, block, sizeof block, &size);
  xg_error_free(damage);
  xg_input_close(input);
  return error;
}

xg_error *xg_write_table_xlsx(const xg_document *document, FILE *out) {
  int scratch;
  xg_error *error = xg_scratch_open(&scratch);
  if (error)
    return error;
  char *path = g_strdup_printf("/proc/self/fd/%d", scratch); /* the library writes only to a path */
  error = build_workbook(document, path);
  if (!error)
    error = copy_if_sound(path, out);
  g_free(path);
  close(scratch);
  return error;
}
