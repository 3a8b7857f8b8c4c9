/* The heaviest call stacks, for people. */
#include "support/containers/array.h"
#include "write/grid.h"
#include "write/stacks/listing.h"

#include <inttypes.h>

/* A deeper stack loses its middle. */
enum { END_FRAMES = 40 };

typedef struct {
  const xg_document *document;
  const xg_profile *profile;
  const xg_stack_walk *walk;
  FILE *out;
} printer;

static bool has_counts(const xg_profile *profile) {
  return profile->stats & XG_HAS(XG_STAT_COUNT);
}

static void add_frame(const xg_profile *profile, const xg_stack_step *step, xg_grid *grid) {
  const xg_stack *stack = step->stack;
  bool ended = stack->count || stack->sum || stack->sampled || !has_counts(profile);
  xg_grid_cellf(grid, "#%" PRIu32, step->depth - 1);
  if (has_counts(profile) && stack->open)
    xg_grid_cellf(grid, "%" PRIu64 " + %" PRIu64 " open", stack->count, stack->open);
  else if (has_counts(profile) && ended && !stack->count)
    xg_grid_cell(grid, "-");
  else if (has_counts(profile))
    xg_grid_cellf(grid, "%s%" PRIu64, stack->sampled ? "~" : "", stack->count);
  xg_grid_cell(grid,
               ended ? xg_stack_time_human(profile, stack->sampled, (double)stack->sum).text : "-");
  xg_grid_cell(grid,
               ended || stack->self
                   ? xg_stack_time_human(profile, stack->self_sampled, (double)stack->self).text
                   : "-");
  const xg_function *function = &profile->functions[stack->function];
  xg_grid_cellf(grid, "%s%s", function->name, xg_guess_mark(function));
}

static void add_gap(const xg_profile *profile, uint32_t frames, xg_grid *grid) {
  for (int column = has_counts(profile) ? 4 : 3; column > 0; column--)
    xg_grid_cell(grid, "");
  xg_grid_cellf(grid, "… %s", xg_human_counted(frames, "frame").text);
}

static void write_frames(const printer *print, const xg_stack_step *top) {
  uint32_t depth = top->depth;
  const xg_stack_step **frames = g_new(const xg_stack_step *, depth);
  for (uint32_t i = depth; i-- > 0; top = &print->walk->steps[top->parent])
    frames[i] = top;

  xg_grid *grid = xg_grid_create();
  xg_grid_column(grid, "lvl", XG_TEXT_COLUMN);
  if (has_counts(print->profile))
    xg_grid_column(grid, "count", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "sum", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "self", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "function", XG_TEXT_COLUMN);
  for (uint32_t i = 0; i < depth; i++) {
    if (i == END_FRAMES && depth > 2 * END_FRAMES + 1) {
      add_gap(print->profile, depth - 2 * END_FRAMES, grid);
      i = depth - END_FRAMES;
    }
    add_frame(print->profile, frames[i], grid);
  }
  xg_grid_write_text(grid, print->document->columns, print->out);
  xg_grid_free(grid);
  g_free(frames);
}

static void write_stack(const printer *print, const xg_stack_step *step, xg_weighing weighing) {
  const xg_profile *profile = print->profile;
  double weight = (double)xg_stack_weight(step->stack, weighing);
  uint64_t whole = weighing == XG_WEIGH_CALLS ? profile->call_count : profile->whole;
  if (weighing == XG_WEIGH_CALLS)
    fprintf(print->out, "\nCount: %" PRIu64, step->stack->count);
  else
    fprintf(print->out, "\nSelf: %s",
            xg_stack_time_human(profile, step->stack->self_sampled, weight).text);
  fprintf(print->out, " (%s)\n", xg_human_share(weight / (double)MAX(whole, 1)).text);
  write_frames(print, step);
}

static int compare_steps(const void *left, const void *right, void *weighing) {
  const xg_stack_step *a = *(const xg_stack_step *const *)left;
  const xg_stack_step *b = *(const xg_stack_step *const *)right;
  int order = XG_COMPARE(xg_stack_weight(b->stack, *(xg_weighing *)weighing),
                         xg_stack_weight(a->stack, *(xg_weighing *)weighing));
  return order ? order : XG_COMPARE(a, b);
}

static void write_ranking(const printer *print, GPtrArray *steps, xg_weighing weighing) {
  size_t top = print->document->stacks->top, shown = top ? MIN(top, steps->len) : steps->len;
  const char *unit = print->profile->unit ? print->profile->unit : "time";
  g_ptr_array_sort_with_data(steps, compare_steps, &weighing);
  fprintf(print->out, "\n%s %zu by ", shown < steps->len ? "Top" : "All", shown);
  if (weighing == XG_WEIGH_CALLS)
    fputs("count:\n", print->out);
  else
    fprintf(print->out, "self %s:\n", unit);
  for (size_t i = 0; i < shown; i++)
    write_stack(print, steps->pdata[i], weighing);
}

/* Writes the stacks of the thread whose steps begin at `at`, and returns where they end. */
static size_t write_thread(const printer *print, size_t at) {
  const xg_stack_listing *listing = print->document->stacks;
  xg_stack_step *steps = print->walk->steps;
  GPtrArray *own = g_ptr_array_new();
  if (listing->per_thread)
    fprintf(print->out, "%sThread %s:\n", at > 1 ? "\n" : "",
            xg_thread_label(print->profile, &steps[at]).text);
  for (size_t first = at; at < print->walk->count && xg_on_one_thread(&steps[at], &steps[first]);
       at++)
    g_ptr_array_add(own, &steps[at]);
  fprintf(print->out, "Unique Stacks: %u\n", own->len);
  write_ranking(print, own, listing->weighing);
  if (listing->both_lists && has_counts(print->profile))
    write_ranking(print, own, XG_WEIGH_CALLS);
  g_ptr_array_unref(own);
  return at;
}

xg_error *xg_write_stack_text(const xg_document *document, FILE *out) {
  xg_stack_walk walk;
  xg_error *error = xg_stack_walk_create(document->profile, document->stacks->weighing, &walk);
  printer print = {document, document->profile, &walk, out};
  if (!error && walk.count == 1)
    fputs("Unique Stacks: 0\n", out);
  for (size_t at = 1; !error && at < walk.count;)
    at = write_thread(&print, at);
  xg_stack_walk_clear(&walk);
  return error;
}
