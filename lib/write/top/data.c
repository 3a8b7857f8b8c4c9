/* A ranking for programs, as CSV or JSON: every row, with full names and unrounded values. */
#include "analyze/top/ranking.h"
#include "view/look.h"
#include "write/place.h"
#include "write/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

xg_write_function xg_write_ranking_csv, xg_write_ranking_json;

/* Counts keep all their digits, which a double might not. */
static xg_human spell_value(const xg_ranking *ranking, const xg_rank_row *row) {
  if (strcmp(xg_rank_unit(ranking), "seconds") == 0 || ranking->options.stat.kind == XG_STAT_MEAN)
    return xg_plain_number(xg_rank_value(ranking, row->value));
  xg_human digits;
  g_snprintf(digits.text, sizeof digits.text, "%" PRIu64, row->exact);
  return digits;
}

static const uint64_t *extras_of(const xg_rank_row *row) {
  return row->function ? row->function->extras : NULL;
}

/* The two columns that SnoopCompile's users know. */
static void fill_julia_grid(xg_grid *grid, const xg_ranking *ranking) {
  const GPtrArray *titles = ranking->profile->extra_columns;
  xg_grid_column(grid, "Methods and Instruction Counts", XG_TEXT_COLUMN);
  xg_grid_column(grid, "Time (secs)", XG_NUMBER_COLUMN);
  for (const xg_rank_row *row = ranking->rows; row < ranking->rows + ranking->row_count; row++) {
    GString *cell = g_string_new(row->name);
    const uint64_t *extras = extras_of(row);
    for (guint i = 0; extras && i < titles->len; i++)
      g_string_append_printf(cell, "%s%s: %" PRIu64 "%s", i ? ", " : " (", (char *)titles->pdata[i],
                             extras[i], i + 1 == titles->len ? ")" : "");
    xg_grid_cell(grid, cell->str);
    xg_grid_cell(grid, spell_value(ranking, row).text);
    g_string_free(cell, TRUE);
  }
}

static void add_csv_row(xg_grid *grid, const xg_ranking *ranking, const xg_rank_row *row) {
  if (ranking->options.categories)
    xg_grid_cell(grid, xg_category_name(ranking->options.categories, row->category));
  xg_grid_cell(grid, row->function ? row->name : "");
  xg_grid_cell(grid, spell_value(ranking, row).text);
  xg_grid_cell(grid, isnan(row->share) ? "" : xg_plain_number(row->share).text);
  const uint64_t *extras = extras_of(row);
  for (guint i = 0; i < ranking->profile->extra_columns->len; i++) {
    if (extras)
      xg_grid_cellf(grid, "%" PRIu64, extras[i]);
    else
      xg_grid_cell(grid, "");
  }
}

static void fill_grid(xg_grid *grid, const xg_ranking *ranking) {
  const GPtrArray *titles = ranking->profile->extra_columns;
  if (ranking->options.categories)
    xg_grid_column(grid, "category", XG_TEXT_COLUMN);
  xg_grid_column(grid, "name", XG_TEXT_COLUMN);
  xg_grid_column(grid, "value", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "share", XG_NUMBER_COLUMN);
  for (guint i = 0; i < titles->len; i++)
    xg_grid_column(grid, titles->pdata[i], XG_NUMBER_COLUMN);
  for (const xg_rank_row *row = ranking->rows; row < ranking->rows + ranking->row_count; row++) {
    add_csv_row(grid, ranking, row);
    for (size_t i = 0; i < row->member_count; i++)
      add_csv_row(grid, ranking, &row->members[i]);
  }
}

xg_error *xg_write_ranking_csv(const xg_document *document, FILE *out) {
  const xg_ranking *ranking = document->ranking;
  xg_grid *grid = xg_grid_create();
  if (xg_is_julia_profile(ranking->profile) && !ranking->options.categories)
    fill_julia_grid(grid, ranking);
  else
    fill_grid(grid, ranking);
  xg_grid_write_csv(grid, out);
  xg_grid_free(grid);
  if (xg_stat_is_approximate(ranking->profile, ranking->options.stat))
    xg_note_approximate(document);
  return NULL;
}

static void open_json_row(xg_json *json, const xg_document *document, const xg_rank_row *row) {
  const xg_ranking *ranking = document->ranking;
  xg_json_open_object(json, NULL);
  xg_json_string(json, "name", row->name);
  xg_write_guess_json(json, row->function);
  xg_json_number(json, "value", spell_value(ranking, row).text);
  if (!isnan(row->share))
    xg_json_double(json, "share", row->share);
  if (row->function && xg_stat_is_sampled(&row->function->calls, ranking->options.stat))
    xg_json_unsigned(json, "samples",
                     xg_samples_behind(&row->function->calls, ranking->options.stat));
  if (row->function)
    xg_write_place_json(json,
                        xg_place_of(&document->look->source, ranking->profile, row->function));
  const uint64_t *extras = extras_of(row);
  const GPtrArray *titles = ranking->profile->extra_columns;
  if (!extras || !titles->len)
    return;
  xg_json_open_object(json, "extras");
  for (guint i = 0; i < titles->len; i++)
    xg_json_unsigned(json, titles->pdata[i], extras[i]);
  xg_json_close_object(json);
}

static void put_json_members(xg_json *json, const xg_document *document, const xg_rank_row *group) {
  xg_json_open_array(json, "members");
  for (size_t i = 0; i < group->member_count; i++) {
    open_json_row(json, document, &group->members[i]);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
}

xg_error *xg_write_ranking_json(const xg_document *document, FILE *out) {
  const xg_ranking *ranking = document->ranking;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", "xgraph-top");
  xg_json_unsigned(json, "version", 1);
  xg_json_string(json, "stat", xg_stat_name(ranking->options.stat).text);
  xg_json_string(json, "unit", xg_rank_unit(ranking));
  if (xg_stat_is_approximate(ranking->profile, ranking->options.stat))
    xg_json_bool(json, "approximate", true);
  xg_rank_row whole = {.value = (double)ranking->whole, .exact = ranking->whole};
  if (xg_rank_has_shares(ranking->options.stat))
    xg_json_number(json, "whole", spell_value(ranking, &whole).text);
  xg_json_open_array(json, "rows");
  for (const xg_rank_row *row = ranking->rows; row < ranking->rows + ranking->row_count; row++) {
    open_json_row(json, document, row);
    if (!row->function)
      put_json_members(json, document, row);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
