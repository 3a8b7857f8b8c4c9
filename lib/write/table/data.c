/* A run table for programs: CSV and JSON, with every digit and full names. */
#include "analyze/table/table.h"
#include "syntax/escape.h"
#include "syntax/json.h"
#include "write/writer.h"

#include <math.h>

xg_write_function xg_write_table_csv, xg_write_table_json;

static const xg_table_group *group_at(const xg_table *table, guint index) {
  return &g_array_index(table->groups, xg_table_group, index);
}

static void write_next_text(FILE *out, const char *text) {
  fputc(',', out);
  xg_write_csv_text(out, text);
}

static void write_next_number(FILE *out, double value) {
  fprintf(out, ",%s", isnan(value) ? "" : xg_plain_number(value).text);
}

/* All groups share one header, so that any program can load the file as one table. */
static void write_by_row(const xg_table *table, FILE *out) {
  fprintf(out, "%s%s", table->ranked ? "" : "group,", table->noun);
  for (size_t run = 0; run < table->run_count; run++)
    write_next_text(out, table->runs[run]);
  fputc('\n', out);
  for (guint i = 0; i < table->groups->len; i++) {
    const xg_table_group *group = group_at(table, i);
    for (guint j = 0; j < group->rows->len; j++) {
      const xg_table_row *row = group->rows->pdata[j];
      xg_write_csv_text(out, table->ranked ? row->name : group->title);
      if (!table->ranked)
        write_next_text(out, row->name);
      for (size_t run = 0; run < table->run_count; run++)
        write_next_number(out, row->values[run]);
      fputc('\n', out);
    }
  }
}

static void write_by_run(const xg_table *table, FILE *out) {
  GPtrArray *rows = xg_table_distinct_rows(table);
  fputs("run", out);
  for (guint i = 0; i < rows->len; i++)
    write_next_text(out, ((const xg_table_row *)rows->pdata[i])->name);
  fputc('\n', out);
  for (size_t run = 0; run < table->run_count; run++) {
    xg_write_csv_text(out, table->runs[run]);
    for (guint i = 0; i < rows->len; i++)
      write_next_number(out, ((const xg_table_row *)rows->pdata[i])->values[run]);
    fputc('\n', out);
  }
  g_ptr_array_unref(rows);
}

xg_error *xg_write_table_csv(const xg_document *document, FILE *out) {
  (document->table->transposed ? write_by_run : write_by_row)(document->table, out);
  if (document->table->approximate)
    xg_note_approximate(document);
  return NULL;
}

static void write_json_group(xg_json *json, const xg_table *table, const xg_table_group *group) {
  xg_json_open_object(json, NULL);
  xg_json_string(json, "name", group->title);
  xg_json_open_array(json, "rows");
  for (guint i = 0; i < group->rows->len; i++) {
    const xg_table_row *row = group->rows->pdata[i];
    xg_json_open_object(json, NULL);
    xg_json_string(json, "name", row->name);
    xg_json_open_array(json, "values");
    for (size_t run = 0; run < table->run_count; run++)
      xg_json_double(json, NULL, row->values[run]);
    xg_json_close_array(json);
    xg_json_close_object(json);
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
}

xg_error *xg_write_table_json(const xg_document *document, FILE *out) {
  const xg_table *table = document->table;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", "xgraph-table");
  xg_json_unsigned(json, "version", 1);
  if (table->stat.kind != XG_STAT_NONE)
    xg_json_string(json, "stat", xg_stat_name(table->stat).text);
  if (table->unit)
    xg_json_string(json, "unit", table->unit);
  if (table->approximate)
    xg_json_bool(json, "approximate", true);
  xg_json_open_array(json, "runs");
  for (size_t run = 0; run < table->run_count; run++)
    xg_json_string(json, NULL, table->runs[run]);
  xg_json_close_array(json);
  xg_json_open_array(json, "groups");
  for (guint i = 0; i < table->groups->len; i++)
    write_json_group(json, table, group_at(table, i));
  xg_json_close_array(json);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
