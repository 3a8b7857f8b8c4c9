/* VTune's two reports of whole call stacks: top-down and callstacks.
 *
 * Totals are worked out from self times. Time that no listed stack accounts for, as after
 * -limit, goes to the function with no caller. A row that an option drops loses its self time,
 * and hands its callees to its caller. */
#include "profile/stacks.h"
#include "read/vtune/report.h"

typedef struct {
  xg_vtune_report *report;
  xg_stack_tree tree;
  int stack_column;
  /* Top-down: the stack at each depth above the row. Callstacks: the callers, nearest first. */
  GArray *path;
} stack_reader;

static stack_reader begin_stacks(xg_vtune_report *report) {
  return (stack_reader){.report = report,
                        .stack_column = xg_csv_column(report->header, "Function Stack"),
                        .path = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

/* Takes the error so far, and returns the final one. */
static xg_error *end_stacks(stack_reader *reader, xg_error *error) {
  xg_profile *profile = reader->report->profile;
  g_array_unref(reader->path);
  xg_stack_tree_hand_over(&reader->tree, profile);
  if (!error)
    error = xg_stacks_add_up(profile);
  return error ? error : xg_stacks_derive_graph(profile);
}

/* Puts `function` on top of *stack, with `time` spent there. */
static xg_error *push(stack_reader *reader, uint32_t function, uint64_t time, uint32_t *stack) {
  xg_error *error = xg_stack_tree_child(&reader->tree, *stack, function, 0, stack);
  return error ? error : xg_vtune_add(&reader->tree.stacks[*stack].self, time);
}

static xg_error *read_tree_row(stack_reader *reader, size_t root_indent) {
  xg_vtune_report *report = reader->report;
  const char *name = xg_csv_text(report->row, reader->stack_column);
  size_t indent = *name ? report->row->cells[reader->stack_column].indent : root_indent;
  size_t depth = indent - root_indent;
  if (indent < root_indent || depth > reader->path->len)
    return xg_fail("line %zu: the row's indent fits no caller above it; keep VTune's order of "
                   "rows and its leading spaces",
                   report->row->line);
  bool is_root = !depth && g_ascii_strcasecmp(name, "Total") == 0;
  if (is_root && reader->path->len) {
    xg_vtune_note_total(report);
    return NULL;
  }
  uint32_t stack = depth ? g_array_index(reader->path, uint32_t, depth - 1) : XG_ROOT, function;
  uint64_t time;
  xg_error *error = xg_vtune_self_time(report, &time);
  /* The callees of a dropped row go to its caller. Time in the root row has no known function. */
  if (!error && (is_root ? time > 0 : !xg_vtune_drops(report, name, time))) {
    error = xg_vtune_function(report, is_root ? "[Unknown]" : name, &function);
    if (!error)
      error = push(reader, function, time, &stack);
  }
  g_array_set_size(reader->path, (guint)depth + 1);
  g_array_index(reader->path, uint32_t, depth) = is_root ? XG_ROOT : stack;
  return error;
}

xg_error *xg_vtune_read_top_down(xg_vtune_report *report) {
  stack_reader reader = begin_stacks(report);
  size_t root_indent = 0, rows = 0;
  bool indented = false;
  xg_error *error = NULL;
  for (; xg_vtune_next(report, &error); rows++) {
    if (!rows && *xg_csv_text(report->row, reader.stack_column))
      root_indent = report->row->cells[reader.stack_column].indent;
    error = read_tree_row(&reader, root_indent);
    indented |= reader.path->len > 1;
  }
  if (!error && rows > 1 && !indented)
    xg_note(report->profile->notes, "no row of the top-down report is indented, so it shows no "
                                    "callers; a spreadsheet may have trimmed the leading spaces");
  return end_stacks(&reader, error);
}

/* A function of a callstacks report, with the stacks that lead to it. */
typedef struct {
  bool begun;
  uint32_t function; /* XG_ROOT if it is dropped */
  uint64_t time, stack_time, time_in_stacks;
  uint64_t stack_count;
  uint32_t largest_stack;
} entry;

static xg_error *close_stack(stack_reader *reader, entry *open) {
  uint32_t stack = XG_ROOT;
  xg_error *error = NULL;
  if (open->function && open->stack_time) {
    for (guint i = reader->path->len; !error && i-- > 0;)
      error = push(reader, g_array_index(reader->path, uint32_t, i), 0, &stack);
    if (!error)
      error = push(reader, open->function, open->stack_time, &stack);
    if (error)
      return error;
    const xg_stack *stacks = reader->tree.stacks;
    if (stacks[stack].self > stacks[open->largest_stack].self)
      open->largest_stack = stack;
    open->stack_count++;
    error = xg_vtune_add(&open->time_in_stacks, open->stack_time);
  }
  open->stack_time = 0;
  g_array_set_size(reader->path, 0);
  return error;
}

/* Makes the stacks add up to the function's own time. What rounding explains goes to the largest,
 * and any more has no known caller, as when the report was cut with -limit. */
static xg_error *close_entry(stack_reader *reader, entry *open) {
  xg_error *error = close_stack(reader, open);
  if (error || !open->function)
    return error;
  uint64_t rounding = open->stack_count * reader->report->resolution;
  xg_stack *stacks = reader->tree.stacks;
  if (!stacks || !open->largest_stack || open->time > open->time_in_stacks + rounding)
    return push(reader, open->function, open->time - open->time_in_stacks, &(uint32_t){XG_ROOT});
  uint64_t *largest = &stacks[open->largest_stack].self;
  if (open->time_in_stacks <= open->time + MIN(rounding, *largest))
    *largest += open->time - open->time_in_stacks;
  return NULL;
}

static xg_error *open_entry(stack_reader *reader, entry *open, const char *name, uint64_t time) {
  xg_error *error = close_entry(reader, open);
  *open = (entry){.begun = true, .time = time};
  if (error || xg_vtune_drops(reader->report, name, time))
    return error;
  return xg_vtune_function(reader->report, name, &open->function);
}

static xg_error *read_caller(stack_reader *reader, entry *open, uint64_t time) {
  xg_vtune_report *report = reader->report;
  if (!open->begun)
    return xg_fail("line %zu: a caller comes before any function; keep VTune's order of rows",
                   report->row->line);
  xg_error *error = NULL;
  if (time || report->after_gap) {
    error = close_stack(reader, open);
    open->stack_time = time;
  }
  const char *name = xg_csv_text(report->row, reader->stack_column);
  if (error || !open->function || !open->stack_time || xg_vtune_drops(report, name, 0))
    return error;
  uint32_t caller = XG_ROOT;
  error = xg_vtune_function(report, name, &caller);
  g_array_append_val(reader->path, caller);
  return error;
}

xg_error *xg_vtune_read_callstacks(xg_vtune_report *report) {
  stack_reader reader = begin_stacks(report);
  int function_column = xg_csv_column(report->header, "Function");
  entry open = {0};
  xg_error *error = NULL;
  while (xg_vtune_next(report, &error)) {
    const char *name = xg_csv_text(report->row, function_column);
    uint64_t time;
    error = xg_vtune_self_time(report, &time);
    if (!error && !xg_vtune_is_total(report, time))
      error = *name ? open_entry(&reader, &open, name, time) : read_caller(&reader, &open, time);
  }
  return end_stacks(&reader, error ? error : close_entry(&reader, &open));
}
