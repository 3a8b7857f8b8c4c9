/* What the report says of waits and their holders. */
#include "write/report/report.h"

#include "profile/threads.h"
#include "support/containers/array.h"
#include "symbols/names/short_names.h"
#include "view/look.h"
#include "view/waits.h"

enum { MOST_ROWS = 200, CITED_ROWS = 20 };

/* One that a filter has dropped has only its name. */
static void write_party(xg_report *report, const char *key, const xg_wait_log *log, uint32_t site,
                        bool cited) {
  const xg_function *own = log->sites[site].function;
  if (!own)
    return;
  const xg_function *shown = xg_profile_find_id(report->profile, own->id);
  xg_json_open_object(report->json, key);
  if (shown)
    (cited ? xg_report_cite : xg_report_refer)(report, "fn",
                                               (uint32_t)(shown - report->profile->functions));
  else
    xg_report_take_text(report, "name", xg_short_name(own), XG_REPORT_TEXT_WIDTH);
  xg_place place = xg_wait_place(&report->document->look->source, report->profile, log,
                                 &(xg_wait){.site = site});
  xg_report_take_text(report, "place", g_steal_pointer(&place.text), XG_REPORT_TEXT_WIDTH);
  if (place.url)
    xg_json_string(report->json, "url", place.url);
  if (place.line)
    xg_json_unsigned(report->json, "line", place.line);
  xg_place_clear(&place);
  xg_json_close_object(report->json);
}

static void write_row(xg_report *report, const xg_wait_log *log, const xg_wait_row *row,
                      bool cited) {
  xg_json *json = report->json;
  const xg_wait *wait = row->longest;
  xg_json_open_object(json, NULL);
  write_party(report, "waiter", log, wait->site, cited);
  xg_report_take_text(report, "in", xg_short_name(&(xg_function){.name = xg_wait_in(log, wait)}),
                      XG_REPORT_TEXT_WIDTH);
  xg_report_take_text(report, "on", xg_wait_on_human(log, wait, row->on_several),
                      XG_REPORT_TEXT_WIDTH);
  if (wait->holder) {
    write_party(report, "holder", log, wait->holder->site, cited);
    xg_json_string(json, "relation", xg_holder_relation(log, wait));
    xg_json_string(json, "holderState", xg_holder_state(xg_holder_meanwhile(log, wait).wait));
  }
  xg_json_unsigned(json, "count", row->count);
  xg_report_value(report, "total", (double)row->total);
  xg_report_value(report, "p99", (double)row->p99);
  xg_report_value(report, "max", (double)(wait->end - wait->start));
  xg_report_take_text(report, "story",
                      xg_wait_story(&report->document->look->source, report->profile, log, row),
                      XG_REPORT_SENTENCE_WIDTH);
  xg_json_close_object(json);
}

void xg_report_write_wait(xg_report *report, const xg_wait_log *log, const xg_wait_row *row) {
  write_row(report, log, row, true);
}

static void write_log(xg_report *report, const xg_wait_log *log) {
  const xg_wait_listing listing = xg_list_waits(log, false, MOST_ROWS);
  xg_json_open_object(report->json, "waits");
  xg_report_value(report, "total", (double)listing.total);
  xg_report_value(report, "idle", (double)listing.idle);
  xg_json_unsigned(report->json, "leftOut", listing.table.count - listing.shown);
  xg_json_open_array(report->json, "rows");
  for (size_t i = 0; i < listing.shown; i++)
    write_row(report, log, &listing.table.rows[i], i < CITED_ROWS);
  xg_json_close_array(report->json);
  xg_json_close_object(report->json);
  g_free(listing.table.rows);
}

static int longest_hold_first(const void *left, const void *right) {
  return XG_COMPARE(((const xg_hold *)right)->total, ((const xg_hold *)left)->total);
}

static void write_named_party(xg_report *report, const char *key, GHashTable *functions,
                              const char *name) {
  const uint32_t function = GPOINTER_TO_UINT(g_hash_table_lookup(functions, name));
  xg_json_open_object(report->json, key);
  if (function)
    xg_report_refer(report, "fn", function);
  else
    xg_report_take_text(report, "name", g_strdup(name), XG_REPORT_TEXT_WIDTH);
  xg_json_close_object(report->json);
}

/* A saved or merged profile knows only who waited for whom. */
static void write_holds(xg_report *report) {
  GArray *holds = g_array_copy(report->profile->holds);
  GHashTable *functions = xg_functions_by_name(report->profile);
  g_array_sort(holds, longest_hold_first);
  double total = 0;
  xg_json_open_object(report->json, "waits");
  xg_json_open_array(report->json, "rows");
  for (guint i = 0; i < holds->len; i++) {
    const xg_hold *hold = &g_array_index(holds, xg_hold, i);
    total += (double)hold->total;
    if (i >= MOST_ROWS)
      continue;
    xg_json_open_object(report->json, NULL);
    write_named_party(report, "waiter", functions, hold->waiter);
    write_named_party(report, "holder", functions, hold->holder);
    xg_json_string(report->json, "relation", "ended by");
    xg_json_unsigned(report->json, "count", hold->count);
    xg_report_value(report, "total", (double)hold->total);
    xg_json_close_object(report->json);
  }
  xg_json_close_array(report->json);
  xg_report_value(report, "total", total);
  xg_json_unsigned(report->json, "leftOut", holds->len - MIN(holds->len, MOST_ROWS));
  xg_json_bool(report->json, "onlyHeld", true);
  xg_json_close_object(report->json);
  g_hash_table_unref(functions);
  g_array_unref(holds);
}

void xg_report_write_waits(xg_report *report) {
  const xg_wait_log *log = &report->document->findings->waits;
  if (log->functions)
    write_log(report, log);
  else if (report->profile->holds)
    write_holds(report);
  else
    report->why_no_waits = "Waits are known from the traces that xgraph record and xgraph snapshot "
                           "make, and this input has none.";
}
