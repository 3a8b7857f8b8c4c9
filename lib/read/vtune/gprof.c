/* VTune's gprof-cc report. Each function has a block: its callers, its own row, which starts with
 * its number, and its callees. So every edge is there twice, unless the report was cut.
 *
 * As in gprof, calls within a cycle have no time, and a member's total leaves out the rest of
 * its cycle. Negative time in children counts as 0. */
#include "read/vtune/report.h"
#include "support/containers/index.h"

#include <string.h>

typedef struct {
  uint32_t number;   /* the report's, plus 1; functions of one name have several */
  uint32_t function; /* XG_ROOT for <spontaneous> */
  uint64_t self, total;
} gprof_row;

typedef struct {
  xg_vtune_report *report;
  int name_column, children_column;
  int index_columns[2]; /* a function's own row fills both, and the others one */
  xg_index seen;        /* pairs of numbers */
  xg_index edges;       /* from a pair of functions to its edge, from 1 */

  /* The open block. */
  GArray *callers;
  gprof_row own;
  bool has_own, is_cycle;
} gprof_reader;

/* Where " <cycle N>" ends a name, or NULL. */
static const char *cycle_suffix(const char *name) {
  const char *start = g_strrstr(name, "<cycle ");
  if (!start)
    return NULL;
  const char *digits = start + strlen("<cycle "), *end = digits + strspn(digits, "0123456789");
  return strcmp(end, ">") == 0 || strcmp(end, " as a whole>") == 0 ? start : NULL;
}

static xg_error *parse_row(gprof_reader *reader, const char *name, gprof_row *parsed) {
  xg_vtune_report *report = reader->report;
  *parsed = (gprof_row){0};
  if (strcmp(name, "<spontaneous>") == 0)
    return NULL;
  const char *number = xg_csv_text(report->row, reader->index_columns[1]);
  if (!*number)
    number = xg_csv_text(report->row, reader->index_columns[0]);
  if (*number != '[' || !g_ascii_isdigit(number[1]))
    return xg_fail("line %zu: the row has no index such as [12], so it is cut short or damaged",
                   report->row->line);
  parsed->number = (uint32_t)g_ascii_strtoull(number + 1, NULL, 10) + 1;
  int64_t children = 0;
  xg_error *error = xg_vtune_self_time(report, &parsed->self);
  if (!error)
    error = xg_vtune_time(report, reader->children_column, &children);
  /* VTune's estimate of the children's time can fall below zero in a cycle. */
  parsed->total = parsed->self + (uint64_t)MAX(children, 0);
  const char *suffix = cycle_suffix(name);
  char *bare = g_strchomp(g_strndup(name, suffix ? (size_t)(suffix - name) : strlen(name)));
  if (!error)
    error = xg_vtune_function(report, bare, &parsed->function);
  g_free(bare);
  return error;
}

static xg_error *add_times(xg_calls *calls, const gprof_row *times) {
  xg_error *error = xg_vtune_add(&calls->total, times->total);
  calls->self += times->self;
  calls->sum = calls->total;
  return error;
}

static xg_error *add_edge(gprof_reader *reader, const gprof_row *caller, const gprof_row *callee,
                          const gprof_row *times) {
  uint64_t numbers = xg_pair(caller->number, callee->number);
  if (!callee->function || xg_index_find(&reader->seen, numbers))
    return NULL;
  xg_profile *profile = reader->report->profile;
  uint64_t functions = xg_pair(caller->function, callee->function);
  uint32_t position = xg_index_find(&reader->edges, functions);
  if (!position) {
    xg_edge *added;
    xg_error *error = xg_profile_add_edge(profile, caller->function, callee->function, &added);
    if (error)
      return error;
    position = (uint32_t)profile->edge_count;
    if (!xg_index_add(&reader->edges, functions, position))
      return xg_fail_memory();
  }
  return xg_index_add(&reader->seen, numbers, 1)
             ? add_times(&profile->edges[position - 1].calls, times)
             : xg_fail_memory();
}

static xg_error *read_own_row(gprof_reader *reader, const char *name) {
  if (reader->has_own)
    return xg_fail("line %zu: no empty row parts this block from the one before, so callers "
                   "cannot be told from callees; keep the report's empty rows",
                   reader->report->row->line);
  reader->has_own = true;
  /* A whole cycle's block only sums up its members, which have blocks of their own. */
  reader->is_cycle = cycle_suffix(name) == name;
  if (reader->is_cycle) {
    xg_note(reader->report->profile->notes,
            "gprof-cc gives no time for the calls within a cycle, so those edges have 0");
    return NULL;
  }
  gprof_row *own = &reader->own;
  xg_error *error = parse_row(reader, name, own);
  if (!error && own->function)
    error = add_times(&reader->report->profile->functions[own->function].calls, own);
  for (guint i = 0; !error && i < reader->callers->len; i++) {
    const gprof_row *caller = &g_array_index(reader->callers, gprof_row, i);
    error = add_edge(reader, caller, own, caller->function ? caller : own);
  }
  return error;
}

/* A stray empty row cuts rows off from their block. They could be callers or callees, so their
 * edges are left to the other blocks that list them. Only <spontaneous> is sure to be a caller. */
static void close_block(gprof_reader *reader) {
  GArray *callers = reader->callers;
  if (!reader->has_own && callers->len == 1 && !g_array_index(callers, gprof_row, 0).function)
    return;
  if (!reader->has_own && callers->len)
    xg_note(reader->report->profile->notes,
            "some rows of the gprof-cc report are in no function's block, so edges may be missing; "
            "it is cut short, or has stray empty rows");
  g_array_set_size(callers, 0);
  reader->has_own = reader->is_cycle = false;
}

static xg_error *read_row(gprof_reader *reader) {
  const xg_csv_row *row = reader->report->row;
  const char *name = xg_csv_text(row, reader->name_column);
  int indexes = (*xg_csv_text(row, reader->index_columns[0]) != '\0') +
                (*xg_csv_text(row, reader->index_columns[1]) != '\0');
  if (!indexes && !*name) {
    close_block(reader);
    return NULL;
  }
  if (indexes == 2)
    return read_own_row(reader, name);
  if (reader->is_cycle || cycle_suffix(name) == name)
    return NULL;
  gprof_row other;
  xg_error *error = parse_row(reader, name, &other);
  if (!error && reader->has_own)
    return add_edge(reader, &reader->own, &other, &other);
  g_array_append_val(reader->callers, other);
  return error;
}

static int last_index_column(const xg_csv_row *header) {
  int column = (int)header->count - 1;
  while (column >= 0 && g_ascii_strcasecmp(header->cells[column].text, "Index") != 0)
    column--;
  return column;
}

xg_error *xg_vtune_read_gprof(xg_vtune_report *report) {
  const xg_csv_row *header = report->header;
  gprof_reader reader = {
      .report = report,
      .name_column = xg_csv_column(header, "Name"),
      .children_column = xg_csv_column(header, "CPU Time:Children"),
      .index_columns = {xg_csv_column(header, "Index"), last_index_column(header)}};
  if (reader.name_column < 0 || reader.index_columns[0] == reader.index_columns[1])
    return xg_fail("line %zu: a gprof-cc report needs its column 'Name' and both columns 'Index'",
                   header->line);
  reader.callers = g_array_new(FALSE, FALSE, sizeof(gprof_row));
  xg_error *error = NULL;
  while (xg_vtune_next(report, &error)) {
    if (report->after_gap)
      close_block(&reader);
    error = read_row(&reader);
  }
  close_block(&reader);
  g_array_unref(reader.callers);
  xg_index_clear(&reader.seen);
  xg_index_clear(&reader.edges);
  return error;
}
