/* The table of waits, for people and for programs. */
#include "write/waits.h"

#include "profile/threads.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "view/look.h"
#include "view/waits.h"
#include "write/place.h"

#include <inttypes.h>

xg_write_function xg_write_waits_text, xg_write_waits_markdown, xg_write_waits_csv,
    xg_write_waits_json;

static void take_cell(xg_grid *grid, char *text) {
  xg_grid_cell(grid, text ? text : "");
  g_free(text);
}

static char *name_of(const xg_function *function, bool in_full) {
  return !function ? NULL : in_full ? g_strdup(function->name) : xg_short_name(function);
}

static void add_row(xg_grid *grid, const xg_document *document, const xg_wait_row *row,
                    bool for_people) {
  const xg_wait_log *log = document->waits->log;
  const xg_wait *wait = row->longest;
  const uint64_t times[] = {row->total, row->p99, wait->end - wait->start};
  for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
    xg_grid_cell(
        grid, for_people
                  ? xg_profile_human(document->profile, (double)times[i]).text
                  : xg_plain_number(xg_profile_seconds(document->profile, (double)times[i])).text);
    if (i == 0)
      xg_grid_cellf(grid, "%" PRIu64, row->count);
  }
  take_cell(grid, name_of(log->sites[wait->site].function, !for_people));
  char *in = name_of(&(xg_function){.name = xg_wait_in(log, wait)}, !for_people);
  xg_grid_cellf(grid, "%s%s", in, wait->idle && for_people ? " (idle)" : "");
  g_free(in);
  take_cell(grid, for_people ? xg_wait_on_human(log, wait, row->on_several) : xg_wait_on(wait));
  const xg_waiting_thread *thread = wait->holder ? &log->threads.items[wait->holder->thread] : NULL;
  if (thread && !xg_holder_of(log, wait))
    xg_grid_cellf(grid, "thread %s",
                  xg_thread_human(document->profile, thread->process, thread->id).text);
  else
    take_cell(grid, name_of(xg_holder_of(log, wait), !for_people));
  xg_grid_place(grid, xg_wait_place(&document->look->source, document->profile, log, wait));
  if (!for_people)
    xg_grid_cell(grid, wait->idle ? "1" : "0");
}

static xg_grid *tabulate(const xg_document *document, bool for_people) {
  static const char *const titles[] = {"total", "count", "p99",    "max",   "function",
                                       "in",    "on",    "holder", "source"};
  enum { NUMBERS = 4 };
  xg_grid *grid = xg_grid_create();
  for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
    xg_grid_column(grid, titles[i], i < NUMBERS ? XG_NUMBER_COLUMN : XG_TEXT_COLUMN);
  if (!for_people)
    xg_grid_column(grid, "idle", XG_NUMBER_COLUMN);
  for (size_t i = 0; i < document->waits->shown; i++)
    add_row(grid, document, &document->waits->table.rows[i], for_people);
  return grid;
}

xg_error *xg_write_waits_text(const xg_document *document, FILE *out) {
  const xg_wait_listing *listing = document->waits;
  char *title = xg_printable(document->profile->title);
  fprintf(out, "Waits by place and holder: %s, %s in all\n", title,
          xg_profile_human(document->profile, (double)listing->total).text);
  g_free(title);
  xg_grid *grid = tabulate(document, true);
  xg_grid_drop_last_column_if_empty(grid);
  if (listing->shown)
    xg_grid_write_text(grid, document->columns, out);
  xg_grid_free(grid);
  if (listing->shown < listing->table.count)
    fprintf(out, "(%s left out; --all shows them)\n",
            xg_human_counted(listing->table.count - listing->shown, "smaller row").text);
  if (listing->idle)
    fprintf(out, "(%s of idle waiting left out; --idle shows it)\n",
            xg_profile_human(document->profile, (double)listing->idle).text);
  return NULL;
}

xg_error *xg_write_waits_markdown(const xg_document *document, FILE *out) {
  xg_grid *grid = tabulate(document, true);
  xg_grid_write_markdown(grid, out);
  xg_grid_free(grid);
  return NULL;
}

xg_error *xg_write_waits_csv(const xg_document *document, FILE *out) {
  xg_grid *grid = tabulate(document, false);
  xg_grid_write_csv(grid, out);
  xg_grid_free(grid);
  return NULL;
}

static void write_name(xg_json *json, const char *key, const xg_function *function) {
  if (function)
    xg_json_string(json, key, function->name);
}

static void write_site(xg_json *json, const xg_document *document, const xg_wait_log *log,
                       const xg_wait *wait) {
  write_name(json, "function", log->sites[wait->site].function);
  if (*xg_wait_in(log, wait))
    xg_json_string(json, "in", xg_wait_in(log, wait));
  char *on = xg_wait_on(wait);
  if (*on)
    xg_json_string(json, "on", on);
  g_free(on);
  write_name(json, "first_taken_in", xg_first_taker(log, wait));
  xg_write_place_json(json, xg_wait_place(&document->look->source, document->profile, log, wait));
}

static void write_holder(xg_json *json, const xg_document *document, const xg_wait_log *log,
                         const xg_wait *wait, int links) {
  if (!wait->holder)
    return;
  const xg_waiting_thread *thread = &log->threads.items[wait->holder->thread];
  const char *name = xg_thread_name(document->profile, thread->process, thread->id);
  const xg_wait *next = xg_holder_meanwhile(log, wait).wait;
  write_name(json, "holder", xg_holder_of(log, wait));
  xg_json_unsigned(json, "holder_thread", thread->id);
  if (name)
    xg_json_string(json, "holder_thread_name", name);
  xg_json_string(json, "holder_state", xg_holder_state(next));
  if (!next || next->preempted || links == XG_LONGEST_WAIT_CHAIN)
    return;
  xg_json_open_object(json, "holder_wait");
  write_site(json, document, log, next);
  write_holder(json, document, log, next, links + 1);
  xg_json_close_object(json);
}

void xg_write_wait_row(xg_json *json, const xg_document *document, const xg_wait_log *log,
                       const xg_wait_row *row) {
  xg_json_open_object(json, NULL);
  write_site(json, document, log, row->longest);
  xg_json_unsigned(json, "count", row->count);
  xg_json_unsigned(json, "total", row->total);
  xg_json_unsigned(json, "p99", row->p99);
  xg_json_unsigned(json, "max", row->longest->end - row->longest->start);
  if (row->longest->idle)
    xg_json_bool(json, "idle", true);
  write_holder(json, document, log, row->longest, 1);
  xg_json_close_object(json);
}

xg_error *xg_write_waits_json(const xg_document *document, FILE *out) {
  const xg_wait_listing *listing = document->waits;
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", "xgraph-waits");
  xg_json_unsigned(json, "version", 1);
  xg_json_unsigned(json, "ticks_per_second", document->profile->ticks_per_second);
  xg_json_open_array(json, "rows");
  for (size_t i = 0; i < listing->shown; i++)
    xg_write_wait_row(json, document, listing->log, &listing->table.rows[i]);
  xg_json_close_array(json);
  xg_json_close_object(json);
  xg_json_end(json);
  return NULL;
}
