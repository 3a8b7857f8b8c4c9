#include "replay/label_rows.h"

#include <string.h>

static guint hash_row(const void *item) {
  const xg_label_row *row = item;
  return g_str_hash(row->label) ^ (guint)xg_hash(row->origin);
}

static gboolean is_same_row(const void *left, const void *right) {
  const xg_label_row *a = left, *b = right;
  return a->origin == b->origin && strcmp(a->label, b->label) == 0;
}

static void free_row(void *item) {
  g_free(((xg_label_row *)item)->label);
  g_free(item);
}

xg_label_rows *xg_label_rows_create(void) {
  xg_label_rows *rows = g_new(xg_label_rows, 1);
  *rows = (xg_label_rows){.all = g_ptr_array_new_with_free_func(free_row),
                          .ids = g_hash_table_new(hash_row, is_same_row),
                          .late_labels = g_ptr_array_new_with_free_func(g_free)};
  return rows;
}

void xg_label_rows_free(xg_label_rows *rows) {
  if (!rows)
    return;
  g_hash_table_unref(rows->ids);
  g_ptr_array_unref(rows->all);
  g_ptr_array_unref(rows->late_labels);
  xg_index_clear(&rows->origins);
  xg_index_clear(&rows->late_calls);
  g_free(rows);
}

static uint32_t find(const xg_label_rows *rows, uint32_t origin, const char *label) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(rows->ids, &(xg_label_row){origin, (char *)label}));
}

void xg_label_rows_add(xg_label_rows *rows, uint32_t origin, const char *label) {
  if (find(rows, origin, label) || !xg_index_find_or_add(&rows->origins, origin, true))
    return;
  xg_label_row *row = g_memdup2(&(xg_label_row){origin, g_strdup(label)}, sizeof *row);
  g_hash_table_insert(rows->ids, row, GUINT_TO_POINTER(XG_FIRST_ROW_ID + rows->all->len));
  g_ptr_array_add(rows->all, row);
}

uint32_t xg_row_id(const xg_label_rows *rows, uint32_t origin, const char *label) {
  uint32_t id = find(rows, origin, label);
  id = id ? id : find(rows, origin, XG_OTHER_LABELS);
  return id ? id : origin;
}

const xg_label_row *xg_row_with_id(const xg_label_rows *rows, uint32_t id) {
  return rows && id - XG_FIRST_ROW_ID < rows->all->len ? rows->all->pdata[id - XG_FIRST_ROW_ID]
                                                       : NULL;
}

bool xg_keep_late_label(xg_label_rows *rows, uint64_t call, const char *label) {
  const uint32_t number = xg_index_find_or_add(&rows->late_calls, call, rows->late_labels->len + 1);
  if (!number)
    return false;
  g_ptr_array_set_size(rows->late_labels, (gint)MAX(number, rows->late_labels->len));
  g_free(rows->late_labels->pdata[number - 1]);
  rows->late_labels->pdata[number - 1] = g_strdup(label);
  return true;
}

const char *xg_late_label(const xg_label_rows *rows, uint64_t call) {
  const uint32_t number = xg_index_find(&rows->late_calls, call);
  return number ? rows->late_labels->pdata[number - 1] : NULL;
}
