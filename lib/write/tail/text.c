/* The explanation of a tail, for reading in a terminal. */
#include "support/text/text.h"
#include "analyze/lookup.h"
#include "profile/threads.h"
#include "view/look.h"
#include "view/tail/requests.h"
#include "view/tail/words.h"
#include "view/waits.h"
#include "write/place.h"
#include "write/writer.h"

#include <inttypes.h>

xg_write_function xg_write_tail_text;

enum { USUAL_RANKS = 10, NAME_WIDTH = 60, DEEPEST_INDENT = 40 };

typedef struct {
  const xg_tail *tail;
  const xg_document *document;
  char **names;
  FILE *out;
} page;

static xg_human time_of(const page *own, double ticks) {
  return xg_profile_human(own->tail->profile, ticks);
}

static char *name_of(const page *own, uint32_t function) {
  char *name = xg_text_shorten(own->names[function], own->tail->all ? SIZE_MAX : NAME_WIDTH);
  char *marked = g_strconcat(name, xg_guess_mark(&own->tail->profile->functions[function]), NULL);
  g_free(name);
  return marked;
}

static char *cause_name(const page *own, const xg_explanation *explanation, uint32_t function) {
  if (function == XG_ROOT)
    return g_strdup(XG_PREEMPTION);
  if (function == explanation->function && own->tail->profile->functions[function].span)
    return g_strdup(XG_QUEUEING);
  char *name = name_of(own, function);
  bool with_libraries = false;
  for (size_t i = 0; i < explanation->in_library_count; i++)
    with_libraries |= explanation->in_libraries[i].charged_to == function;
  char *marked = g_strconcat(name,
                             function != explanation->function ? ""
                             : with_libraries                  ? " (itself)"
                                                               : " (own code)",
                             NULL);
  g_free(name);
  return marked;
}

static void take_cell(xg_grid *grid, char *text) {
  xg_grid_cell(grid, text);
  g_free(text);
}

static void take_line(const page *own, const char *label, char *text) {
  fprintf(own->out, "%s%s\n", label, text);
  g_free(text);
}

G_GNUC_PRINTF(2, 3) static void heading(const page *own, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs(own->document->colour ? "\x1b[1m" : "", own->out);
  vfprintf(own->out, format, arguments);
  fputs(own->document->colour ? "\x1b[0m\n" : "\n", own->out);
  va_end(arguments);
}

/* Titles that begin with # are of columns of numbers. */
static xg_grid *begin_table(const char *const *titles) {
  xg_grid *grid = xg_grid_create();
  for (; *titles; titles++) {
    bool number = **titles == '#';
    xg_grid_column(grid, *titles + number, number ? XG_NUMBER_COLUMN : XG_TEXT_COLUMN);
  }
  return grid;
}

static void end_table(const page *own, xg_grid *grid) {
  xg_grid_write_text(grid, own->document->columns, own->out);
  xg_grid_free(grid);
}

static void write_ranking(const page *own) {
  const xg_tail *tail = own->tail;
  size_t most = tail->top ? tail->top : tail->all ? SIZE_MAX : USUAL_RANKS;
  size_t shown = MIN(tail->rank_count, most);
  heading(own, "The tails that cost most (%zu of %zu; cost is the time above typical)", shown,
          tail->rank_count);
  xg_grid *grid = begin_table(
      (const char *[]){"#cost", "#calls", "#slow calls", "#typical", "#slow", "function", NULL});
  for (const xg_tail_rank *rank = tail->ranking; rank < tail->ranking + shown; rank++) {
    xg_grid_cell(grid, time_of(own, rank->cost).text);
    xg_grid_cellf(grid, "%" PRIu64, tail->profile->functions[rank->function].calls.count);
    xg_grid_cellf(grid, "%" PRIu64, rank->slow.count);
    xg_grid_cell(grid, time_of(own, xg_group_mean(rank->typical)).text);
    xg_grid_cell(grid, time_of(own, xg_group_mean(rank->slow)).text);
    take_cell(grid, name_of(own, rank->function));
  }
  end_table(own, grid);
  fputc('\n', own->out);
}

static void add_excess(const page *own, xg_grid *grid, double excess, double gap) {
  xg_grid_cell(grid, xg_tail_excess(own->tail, excess).text);
  xg_grid_cell(grid, xg_human_share(excess / gap).text);
}

static void add_state_column(const page *own, xg_grid *grid) {
  if (xg_tail_state(own->tail, XG_WAS_RUNNING))
    xg_grid_column(grid, "state", XG_TEXT_COLUMN);
}

static void add_state(const page *own, xg_grid *grid, const char *state) {
  if (xg_tail_state(own->tail, XG_WAS_RUNNING))
    xg_grid_cell(grid, state);
}

static void add_cause(const page *own, const xg_explanation *explanation, const xg_cause *cause,
                      xg_grid *grid) {
  const xg_function *function = &own->tail->profile->functions[cause->function];
  xg_grid_cell(grid, xg_cause_excess(own->tail, explanation, cause).text);
  xg_grid_cell(grid, xg_cause_share(own->tail, explanation, cause).text);
  char *name = cause_name(own, explanation, cause->function);
  xg_grid_cellf(grid, "%s%s", cause->charged_to ? "  of which in " : "", name);
  g_free(name);
  add_state(own, grid, xg_tail_state(own->tail, cause->state));
  take_cell(grid, xg_tail_spread(explanation, cause));
  take_cell(grid, xg_tail_reason(own->tail, explanation, cause));
  if (cause->charged_to)
    xg_grid_cell(grid, function->module ? function->module : "");
  else
    xg_grid_place(grid, xg_place_of(&own->document->look->source, own->tail->profile, function));
}

static void write_causes(const page *own, const xg_explanation *explanation) {
  heading(own, "Where the extra %s goes, by self time", time_of(own, explanation->gap).text);
  xg_grid *grid = begin_table((const char *[]){"#excess", "#share", "function", NULL});
  add_state_column(own, grid);
  xg_grid_column(grid, "slow calls", XG_TEXT_COLUMN);
  xg_grid_column(grid, "why", XG_TEXT_COLUMN);
  xg_grid_column(grid, "source", XG_TEXT_COLUMN);
  double rest;
  size_t shown = xg_tail_shown_causes(own->tail, explanation, &rest);
  for (const xg_cause *cause = explanation->causes; cause < explanation->causes + shown; cause++) {
    add_cause(own, explanation, cause, grid);
    for (const xg_cause *part = NULL;
         (part = xg_next_in_library(own->tail, explanation, cause, part));)
      add_cause(own, explanation, part, grid);
  }
  if (shown < explanation->cause_count) {
    add_excess(own, grid, rest, explanation->gap);
    xg_grid_cellf(grid, "(%zu others)", explanation->cause_count - shown);
    add_state(own, grid, "");
    xg_grid_cell(grid, "");
    xg_grid_cell(grid, "");
    xg_grid_cell(grid, "");
  }
  xg_grid_drop_last_column_if_empty(grid);
  end_table(own, grid);
  if (explanation->missed_calls) {
    char *name = cause_name(own, explanation, explanation->missed_cause);
    take_line(own, "\n", xg_tail_missed_calls(own->tail, explanation, name));
    g_free(name);
  }
}

static void write_waits(const page *own, const xg_explanation *explanation) {
  const size_t shown = xg_tail_shown_waits(own->tail, explanation);
  if (!shown)
    return;
  heading(own, "What the slow calls waited for");
  for (size_t i = 0; i < shown; i++) {
    char *story = xg_wait_story(&own->document->look->source, own->tail->profile, own->tail->waits,
                                &explanation->waits.rows[i]);
    take_line(own, "- ", xg_printable(story));
    g_free(story);
  }
  fputc('\n', own->out);
}

/* To the microsecond, so that it can be given to --time. */
static xg_human moment_of(const page *own, uint64_t ticks) {
  xg_human human;
  if (!own->tail->profile->ticks_per_second) {
    g_snprintf(human.text, sizeof human.text, "%" PRIu64 " ticks", ticks);
    return human;
  }
  g_ascii_formatd(human.text, sizeof human.text, "%.6f",
                  xg_profile_seconds(own->tail->profile, (double)ticks));
  g_strlcat(human.text, " s", sizeof human.text);
  return human;
}

static void write_slowest(const page *own, const xg_explanation *explanation) {
  const xg_slow_call *first = explanation->slowest, *end = first + explanation->slowest_count;
  bool labels = false;
  for (const xg_slow_call *call = first; call < end; call++)
    labels |= call->has_label;
  heading(own, "The slowest calls");
  if (xg_tail_few_samples(own->tail, explanation))
    fprintf(own->out, "%s\n", xg_tail_few_samples(own->tail, explanation));
  xg_grid *grid = begin_table((const char *[]){"#duration", "#thread", "#start", NULL});
  if (labels)
    xg_grid_column(grid, "label", XG_TEXT_COLUMN);
  xg_grid_column(grid, "excess", XG_NUMBER_COLUMN);
  add_state_column(own, grid);
  xg_grid_column(grid, "largest cause", XG_TEXT_COLUMN);
  for (const xg_slow_call *call = first; call < end; call++) {
    xg_grid_cell(grid, time_of(own, (double)call->ref.duration).text);
    xg_grid_cell(grid,
                 xg_thread_human(own->tail->profile, call->ref.process, call->ref.thread).text);
    xg_grid_cell(grid, moment_of(own, call->start).text);
    if (labels)
      take_cell(grid, xg_text_shorten(call->label, own->tail->all ? SIZE_MAX : NAME_WIDTH));
    xg_grid_cell(grid, xg_tail_excess(own->tail, call->cause_excess).text);
    add_state(own, grid, xg_tail_state(own->tail, call->cause_state));
    take_cell(grid, cause_name(own, explanation, call->cause));
  }
  end_table(own, grid);
}

static void write_unfinished(const page *own, const xg_explanation *explanation) {
  if (!explanation->unfinished_count)
    return;
  fputc('\n', own->out);
  heading(own, "Still open when tracing ended, and slow already");
  xg_grid *grid =
      begin_table((const char *[]){"#so far", "#thread", "#start", "last seen in", NULL});
  for (size_t i = 0; i < explanation->unfinished_count; i++) {
    const xg_slow_call *call = &explanation->unfinished[i];
    xg_grid_cell(grid, time_of(own, (double)call->ref.duration).text);
    xg_grid_cell(grid,
                 xg_thread_human(own->tail->profile, call->ref.process, call->ref.thread).text);
    xg_grid_cell(grid, moment_of(own, call->start).text);
    take_cell(grid, cause_name(own, explanation, call->cause));
  }
  end_table(own, grid);
}

static void write_tree(const page *own, const xg_call_tree *tree, bool with_calls) {
  xg_grid *grid = begin_table((const char *[]){"#total", "#self", NULL});
  if (with_calls)
    xg_grid_column(grid, "calls", XG_NUMBER_COLUMN);
  xg_grid_column(grid, "function", XG_TEXT_COLUMN);
  for (const xg_branch *branch = tree->branches; branch < tree->branches + tree->count; branch++) {
    xg_grid_cell(grid,
                 xg_stack_time_human(own->tail->profile, branch->sampled, branch->total).text);
    xg_grid_cell(grid,
                 xg_stack_time_human(own->tail->profile, branch->self_sampled, branch->self).text);
    if (branch->calls && !branch->sampled)
      xg_grid_cellf(grid, "%" PRIu64, branch->calls);
    else if (with_calls) /* a batch of counts falls in one call or another by chance */
      xg_grid_cell(grid, branch->calls ? xg_human_marked(xg_human_count((double)branch->calls)).text
                                       : "-");
    char *name = name_of(own, branch->function);
    if (branch->depth <= DEEPEST_INDENT)
      xg_grid_cellf(grid, "%*s%s", 2 * (int)branch->depth, "", name);
    else
      xg_grid_cellf(grid, "%*s[%u] %s", 2 * DEEPEST_INDENT, "", branch->depth, name);
    g_free(name);
  }
  end_table(own, grid);
  if (tree->left_out)
    fprintf(own->out, "(%s left out; --all shows everything)\n",
            xg_human_counted(tree->left_out, "shorter path").text);
}

/* Takes over the sentence, which may be NULL. */
static void write_sentence(const page *own, char *sentence) {
  if (sentence)
    take_line(own, "\n", xg_printable(sentence));
  g_free(sentence);
}

static void write_meanwhile(const page *own, const xg_explanation *explanation) {
  if (!explanation->meanwhile.count)
    return;
  heading(own, "What the worker did while a slow call was queued, on average");
  write_tree(own, &explanation->meanwhile, false);
  fputc('\n', own->out);
}

static void write_explanation(const page *own, const xg_explanation *explanation) {
  char *name = name_of(own, explanation->function);
  if (explanation->slow.count)
    heading(own, "%s: slow calls take %s on average, typical ones %s", name,
            time_of(own, xg_group_mean(explanation->slow)).text,
            time_of(own, xg_group_mean(explanation->typical)).text);
  else
    heading(own, "%s has no slow calls", name);
  g_free(name);
  take_line(own, explanation->slow.count ? "  slow:    " : "  ",
            xg_tail_slow_calls(own->tail, explanation));
  if (explanation->slow.count)
    take_line(own, "  typical: ", xg_tail_typical_calls(own->tail, explanation));
  uint64_t open = own->tail->profile->functions[explanation->function].calls.open;
  if (open)
    fprintf(own->out, "  left out: %s, which did not end or began before a fork or a snapshot\n",
            xg_human_counted(open, "open call").text);
  uint64_t shortest = own->tail->profile->recording.min_duration_ns;
  if (shortest)
    fprintf(own->out,
            "  missing: calls shorter than %s were not recorded, so typical ones may be quicker\n",
            xg_human_time((double)shortest, XG_NANOSECONDS).text);
  write_unfinished(own, explanation);
  if (!explanation->slow.count)
    return;
  write_sentence(own, xg_tail_chief_label(explanation));
  fputc('\n', own->out);
  write_causes(own, explanation);
  write_sentence(own, xg_tail_meanwhile(own->tail, explanation));
  fputc('\n', own->out);
  write_meanwhile(own, explanation);
  write_waits(own, explanation);
  write_slowest(own, explanation);
  fputc('\n', own->out);
  heading(own, "Inside the slowest call");
  write_tree(own, &explanation->worst, true);
}

xg_error *xg_write_tail_text(const xg_document *document, FILE *out) {
  const xg_tail *tail = document->tail;
  page own = {tail, document, xg_all_short_names(tail->profile), out};
  char *preemption = tail->explanation_count ? xg_tail_preemption(tail, tail->explanations) : NULL;
  if (preemption)
    fprintf(out, "%s\n\n", preemption);
  g_free(preemption);
  if (tail->rank_count)
    write_ranking(&own);
  if (tail->explanation_count)
    write_explanation(&own, tail->explanations);
  else
    fputs("No function has slow calls.\n", out);
  g_strfreev(own.names);
  return NULL;
}
