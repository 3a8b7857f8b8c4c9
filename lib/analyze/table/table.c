#include "analyze/table/table.h"

#include "analyze/table/run_labels.h"

#include <math.h>

enum { CHUNK_BYTES = 4096, MAX_NAMED = 3 };

static void clear_group(void *data) {
  g_ptr_array_unref(((xg_table_group *)data)->rows);
}

xg_table *xg_table_create(const char *noun, char **runs) {
  xg_number_repeats(runs);
  xg_table *table = g_new(xg_table, 1);
  *table = (xg_table){.runs = runs,
                      .run_count = g_strv_length(runs),
                      .noun = noun,
                      .groups = g_array_new(FALSE, FALSE, sizeof(xg_table_group)),
                      .notes = xg_notes_create(),
                      .rows = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                      .texts = g_string_chunk_new(CHUNK_BYTES)};
  g_array_set_clear_func(table->groups, clear_group);
  return table;
}

void xg_table_free(xg_table *table) {
  if (!table)
    return;
  g_strfreev(table->runs);
  g_array_unref(table->groups);
  g_ptr_array_unref(table->notes);
  g_hash_table_unref(table->rows);
  g_string_chunk_free(table->texts);
  g_free(table);
}

static xg_error *check_cells(size_t count) {
  if (count <= XG_MAX_TABLE_CELLS)
    return NULL;
  return xg_fail("the table would have more cells than the limit of %d; name fewer inputs",
                 XG_MAX_TABLE_CELLS);
}

xg_error *xg_table_add_row(xg_table *table, const char *name, const char *label,
                           xg_table_row **out) {
  xg_error *error = check_cells((g_hash_table_size(table->rows) + 1) * table->run_count);
  if (error)
    return error;
  xg_table_row *row = *out = g_malloc(sizeof *row + table->run_count * sizeof *row->values);
  row->name = g_string_chunk_insert(table->texts, name);
  row->label = g_string_chunk_insert(table->texts, label);
  for (size_t run = 0; run < table->run_count; run++)
    row->values[run] = NAN;
  g_hash_table_insert(table->rows, (char *)row->name, row);
  return NULL;
}

xg_error *xg_table_add_group(xg_table *table, const char *title, GPtrArray *rows) {
  xg_table_group group = {.title = g_string_chunk_insert(table->texts, title), .rows = rows};
  g_array_append_val(table->groups, group);
  return check_cells(table->cell_count += rows->len * table->run_count);
}

/* Appends the rows that `seen` does not have yet. */
static void append_new(GPtrArray *rows, const GPtrArray *found, GHashTable *seen) {
  for (guint i = 0; i < found->len; i++)
    if (g_hash_table_add(seen, found->pdata[i]))
      g_ptr_array_add(rows, found->pdata[i]);
}

static xg_error *follow_plan(xg_table *table, const xg_group_plan *plan, xg_member_finder *find,
                             void *context) {
  GPtrArray *rows = g_ptr_array_new(), *found = g_ptr_array_new();
  GHashTable *seen = g_hash_table_new(NULL, NULL);
  xg_error *error = xg_table_add_group(table, plan->title, rows);
  xg_table_group *group = &g_array_index(table->groups, xg_table_group, table->groups->len - 1);
  group->by_run = plan->by_run;
  group->chart = plan->chart;
  for (guint i = 0; !error && i < plan->members->len; i++) {
    const xg_group_member *member = &g_array_index(plan->members, xg_group_member, i);
    error = find(context, member, found);
    if (!error && !found->len) {
      xg_table_row *blank = g_hash_table_lookup(table->rows, member->name);
      error = blank ? NULL : xg_table_add_row(table, member->name, member->name, &blank);
      g_ptr_array_add(found, blank);
    }
    append_new(rows, found, seen);
    g_ptr_array_set_size(found, 0);
  }
  g_hash_table_unref(seen);
  g_ptr_array_unref(found);
  return error ? error : check_cells(table->cell_count += rows->len * table->run_count);
}

static size_t count_gaps(const xg_table *table, const xg_table_row *row, size_t *first) {
  size_t gaps = 0;
  for (size_t run = 0; run < table->run_count; run++)
    if (isnan(row->values[run]) && !gaps++)
      *first = run;
  return gaps;
}

void xg_table_keep_first(xg_table *table, guint count) {
  for (guint i = 0; i < table->groups->len; i++) {
    GPtrArray *rows = g_array_index(table->groups, xg_table_group, i).rows;
    g_ptr_array_set_size(rows, (gint)MIN(rows->len, count));
  }
}

GPtrArray *xg_table_distinct_rows(const xg_table *table) {
  GPtrArray *rows = g_ptr_array_new();
  GHashTable *seen = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < table->groups->len; i++)
    append_new(rows, g_array_index(table->groups, xg_table_group, i).rows, seen);
  g_hash_table_unref(seen);
  return rows;
}

static void note_gaps(xg_table *table) {
  GPtrArray *rows = xg_table_distinct_rows(table);
  GString *names = g_string_new(NULL);
  size_t count = 0;
  for (guint i = 0; i < rows->len; i++) {
    const xg_table_row *row = rows->pdata[i];
    size_t first = 0, gaps = count_gaps(table, row, &first);
    if (!gaps || ++count > MAX_NAMED)
      continue;
    g_string_append_printf(names, "%s'%s'", count > 1 ? ", " : "", row->name);
    if (gaps < table->run_count && gaps == 1)
      g_string_append_printf(names, " in %s", table->runs[first]);
    else if (gaps < table->run_count)
      g_string_append_printf(names, " in %zu runs", gaps);
  }
  if (count > MAX_NAMED)
    g_string_append_printf(names, " and %zu more", count - MAX_NAMED);
  if (count)
    xg_note(table->notes, "cells are empty where a run lacks the %s: %s", table->noun, names->str);
  g_string_free(names, TRUE);
  g_ptr_array_unref(rows);
}

xg_error *xg_table_follow_plans(xg_table *table, const xg_group_plans *plans,
                                xg_member_finder *find, void *context) {
  xg_error *error = NULL;
  for (guint i = 0; !error && i < plans->len; i++)
    error = follow_plan(table, plans->pdata[i], find, context);
  if (!error)
    note_gaps(table);
  return error;
}
