#include "analyze/waits/table.h"

#include <stdlib.h>
#include <string.h>

static bool is_address(const char *on) {
  return on[0] == '0' && on[1] == 'x';
}

const xg_function *xg_first_taker(const xg_wait_log *log, const xg_wait *wait) {
  const uint32_t site =
      is_address(wait->on) && wait->key ? xg_index_find(&log->first_takers, wait->key) : 0;
  return site ? log->sites[site - 1].function : NULL;
}

const xg_function *xg_holder_of(const xg_wait_log *log, const xg_wait *wait) {
  return wait->holder ? log->sites[wait->holder->site].function : NULL;
}

static uint32_t id_of(const xg_function *function) {
  return function ? function->id : XG_ROOT;
}

static int compare_texts(const char *a, const char *b) {
  return a == b ? 0 : strcmp(a, b);
}

/* 0 for the waits of one row. */
static int compare_kinds(const xg_wait_log *log, const xg_wait *a, const xg_wait *b) {
  const xg_wait_site *at_a = &log->sites[a->site], *at_b = &log->sites[b->site];
  const uint64_t keys[][2] = {{id_of(at_a->function), id_of(at_b->function)},
                              {at_a->line, at_b->line},
                              {a->cause, b->cause},
                              {a->idle, b->idle},
                              {id_of(xg_holder_of(log, a)), id_of(xg_holder_of(log, b))},
                              {is_address(a->on), is_address(b->on)}};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i][0] != keys[i][1])
      return XG_COMPARE(keys[i][0], keys[i][1]);
  const int order = compare_texts(xg_wait_in(log, a), xg_wait_in(log, b));
  return order || is_address(a->on) ? order : compare_texts(a->on, b->on);
}

static int compare_waits(const void *left, const void *right, void *log) {
  const xg_wait *a = *(const xg_wait *const *)left, *b = *(const xg_wait *const *)right;
  const int order = compare_kinds(log, a, b);
  return order ? order : XG_COMPARE(a->end - a->start, b->end - b->start);
}

static int largest_first(const void *left, const void *right) {
  const xg_wait_row *a = left, *b = right;
  return a->total != b->total ? XG_COMPARE(b->total, a->total) : XG_COMPARE(a->longest, b->longest);
}

xg_wait_table xg_tabulate_waits(const xg_wait_log *log, GPtrArray *waits) {
  g_ptr_array_sort_with_data(waits, compare_waits, (void *)log);
  const xg_wait *const *all = (const xg_wait *const *)waits->pdata;
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(xg_wait_row));
  for (guint first = 0, end; first < waits->len; first = end) {
    xg_wait_row row = {0};
    for (end = first; end < waits->len && compare_kinds(log, all[first], all[end]) == 0; end++) {
      row.total += all[end]->end - all[end]->start;
      row.on_several |= all[end]->on != all[first]->on;
    }
    const xg_wait *p99 = all[first + xg_percentile_rank(XG_P99, row.count = end - first)];
    row.p99 = p99->end - p99->start;
    row.longest = all[end - 1];
    g_array_append_val(rows, row);
  }
  g_array_sort(rows, largest_first);
  const size_t count = rows->len;
  return (xg_wait_table){(xg_wait_row *)(void *)g_array_free(rows, FALSE), count};
}

xg_wait_listing xg_list_waits(const xg_wait_log *log, bool with_idle, size_t top) {
  xg_wait_listing listing = {.log = log};
  GPtrArray *waits = g_ptr_array_new();
  for (size_t i = 0; i < log->waits.count; i++) {
    xg_wait *wait = &log->waits.items[i];
    if (wait->suspended)
      continue;
    if (wait->kept && (with_idle || !wait->idle))
      g_ptr_array_add(waits, wait);
    else if (wait->kept)
      listing.idle += wait->end - wait->start;
  }
  listing.table = xg_tabulate_waits(log, waits);
  for (size_t i = 0; i < listing.table.count; i++)
    listing.total += listing.table.rows[i].total;
  listing.shown = top ? MIN(top, listing.table.count) : listing.table.count;
  g_ptr_array_unref(waits);
  return listing;
}
