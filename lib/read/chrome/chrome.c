/* Chrome's trace-event JSON. Its events may come in any order, so opening it parses and nests them
 * all, and each pass reads the result.
 *
 * The file is an object with `traceEvents`, or a bare array that may lack its `]`. Events are
 * sorted in temporary files, and times are read exactly and rounded to nanoseconds.
 *
 * - An E ends the nearest call of its name, or the last call if it has no name.
 * - An X without `dur`, or with a negative one, is open.
 * - clang's "Total ..." events are sums of the others, and are left out.
 * - `pid` and `tid` may be numbers or strings, and `tid` defaults to `pid`. One that is no
 *   32-bit number gets an id that counts down from 4294967295. */
#include "read/chrome/calls.h"
#include "read/reader.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  xg_trace trace;
  xg_sorter *steps;
  uint32_t *ids; /* of each function */
  xg_anomalies anomalies;
} chrome_trace;

static xg_error *rewind_trace(xg_trace *trace) {
  chrome_trace *chrome = (chrome_trace *)trace;
  trace->dropped = chrome->anomalies;
  trace->position = 0;
  return xg_sorter_rewind(chrome->steps);
}

static xg_error *claim(xg_trace *trace, xg_piece *piece, bool *more) {
  chrome_trace *chrome = (chrome_trace *)trace;
  xg_error *error = NULL;
  const void *next;
  while (!error && piece->event_count < xg_piece_size(trace, XG_PIECE_EVENTS) &&
         !(error = xg_sorter_next(chrome->steps, &next)) && next) {
    const xg_chrome_step *step = next;
    xg_event event = {.kind = step->exit ? XG_EXIT : XG_ENTER,
                      .id = chrome->ids[step->function],
                      .time = step->time};
    error = xg_piece_add(piece, step->process, step->thread, 0, event);
  }
  trace->position += piece->event_count;
  *more = piece->event_count > 0;
  return error;
}

static void close_trace(xg_trace *trace) {
  chrome_trace *chrome = (chrome_trace *)trace;
  if (trace->names)
    g_hash_table_unref(trace->names);
  xg_sorter_free(chrome->steps);
  g_free(chrome->ids);
  g_free(chrome);
}

static bool has_xray_ids(const GArray *functions) {
  GHashTable *seen = g_hash_table_new(NULL, NULL);
  bool distinct = true;
  for (guint i = 1; i < functions->len && distinct; i++) {
    uint32_t id = g_array_index(functions, xg_chrome_function, i).id;
    distinct = id && g_hash_table_add(seen, GUINT_TO_POINTER(id));
  }
  g_hash_table_unref(seen);
  return distinct;
}

static bool is_spelled_id(const char *name, uint32_t id) {
  char digits[16];
  g_snprintf(digits, sizeof digits, "%" PRIu32, id);
  return strcmp(name + (*name == '#'), digits) == 0;
}

/* A converted XRay trace keeps its ids, and if it has no names, takes them from a map. */
static void name_functions(const xg_chrome_marks *marks, chrome_trace *chrome) {
  bool converted = has_xray_ids(marks->functions);
  GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  chrome->ids = g_new0(uint32_t, marks->functions->len);
  for (guint i = 1; i < marks->functions->len; i++) {
    xg_chrome_function function = g_array_index(marks->functions, xg_chrome_function, i);
    const char *name = marks->names->pdata[function.name];
    chrome->ids[i] = converted ? function.id : i;
    if (!converted || !is_spelled_id(name, function.id))
      g_hash_table_insert(names, GUINT_TO_POINTER(chrome->ids[i]), g_strdup(name));
  }
  if (g_hash_table_size(names))
    chrome->trace.names = names;
  else
    g_hash_table_unref(names);
}

static int keep_order(const void *left, const void *right) {
  (void)left;
  (void)right;
  return 0;
}

static xg_error *open_trace(xg_input *input, xg_trace **out) {
  static const xg_trace_methods methods = {
      .rewind = rewind_trace, .claim = claim, .close = close_trace};
  chrome_trace *chrome = g_new0(chrome_trace, 1);
  chrome->steps = xg_sorter_create(sizeof(xg_chrome_step), keep_order, XG_SORTER_ROOM);
  xg_chrome_marks marks;
  xg_error *error = xg_chrome_marks_read(input, &marks);
  if (!error)
    error = xg_chrome_nest(&marks, chrome->steps, &chrome->anomalies);
  if (error) {
    close_trace(&chrome->trace);
  } else {
    chrome->trace = (xg_trace){.methods = &methods,
                               .mode = XG_NOT_XRAY,
                               .ticks_per_second = marks.ticks_per_second,
                               .length = xg_sorter_count(chrome->steps)};
    chrome->anomalies.cut_records = marks.cut;
    name_functions(&marks, chrome);
    *out = &chrome->trace;
  }
  xg_chrome_marks_clear(&marks);
  return error;
}

const xg_reader xg_chrome_reader = {.name = "chrome",
                                    .claims = xg_chrome_claims,
                                    .mark = "\"traceEvents\"|\"ph\" *:",
                                    .open_trace = open_trace};
