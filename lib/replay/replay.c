#include "replay/replay.h"

#include "profile/stacks.h"
#include "replay/pipeline.h"
#include "replay/summarize.h"

enum { SAMPLE_MEMORY = 96 << 20 };

typedef struct {
  uint64_t first, last;
} time_span;

/* One pass over all the traces. */
typedef struct {
  const xg_replay *replay;
  xg_registry functions;
  xg_matcher unfiltered, filtered;
  xg_matcher *output; /* one of those two */
  xg_sieve *sieve;
  xg_observer sieve_observer;
  xg_collection *collection; /* NULL if no samples are wanted */
  time_span span;            /* of the current trace */
  uint64_t duration;
} replay_pass;

/* The ends of stretches are enough, since time only steps back by accident. */
static void widen_span(time_span *span, const xg_piece *piece) {
  for (size_t i = 0; i < piece->stretch_count; i++) {
    const xg_event *first = piece->events + piece->stretches[i].first;
    const xg_event *end = first + piece->stretches[i].count;
    while (first < end && first->kind > XG_ENTER_WITH_ARGUMENT)
      first++;
    while (first < end && end[-1].kind > XG_ENTER_WITH_ARGUMENT)
      end--;
    if (first < end)
      *span = (time_span){MIN(span->first, first->time), MAX(span->last, end[-1].time)};
  }
}

static xg_error *measure_piece(void *context, unsigned worker, const xg_piece *piece) {
  (void)worker;
  widen_span(context, piece);
  return NULL;
}

static xg_error *lend_samples(replay_pass *pass, unsigned worker) {
  return pass->collection ? xg_collection_lend(pass->collection, worker, &pass->output->samples)
                          : NULL;
}

static xg_error *match_piece(void *context, unsigned worker, const xg_piece *piece) {
  replay_pass *pass = context;
  xg_error *error = lend_samples(pass, worker);
  widen_span(&pass->span, piece);
  return error ? error : xg_matcher_feed(&pass->unfiltered, piece);
}

static void collect_samples(void *context, unsigned worker) {
  replay_pass *pass = context;
  if (pass->collection)
    xg_collection_take(pass->collection, worker);
}

static xg_error *find_origin(replay_pass *pass, xg_trace *trace) {
  const xg_replay *replay = pass->replay;
  if (replay->filter->timed && !trace->ticks_per_second)
    return xg_fail("%s: --time needs a tick rate, and this trace states none", trace->name);
  time_span span = {trace->has_origin ? trace->origin : UINT64_MAX, 0};
  xg_error *error = trace->has_origin ? NULL
                                      : xg_pipeline_run(trace, replay->jobs, &replay->progress,
                                                        &(xg_stages){measure_piece, NULL, &span});
  pass->unfiltered.origin = pass->filtered.origin = span.first;
  if (pass->sieve)
    xg_sieve_start_input(pass->sieve, span.first, trace->ticks_per_second);
  return error;
}

static xg_error *finish_input(replay_pass *pass, xg_trace *trace) {
  trace->origin = pass->span.first;
  trace->has_origin = true;
  xg_error *error = lend_samples(pass, 0);
  if (!error)
    error = xg_matcher_finish_input(&pass->unfiltered);
  if (!error)
    error = xg_matcher_finish_input(&pass->filtered);
  collect_samples(pass, 0);
  xg_anomalies *anomalies = &pass->unfiltered.anomalies;
  anomalies->unwound += trace->dropped.unwound;
  anomalies->orphan_exits += trace->dropped.orphan_exits;
  anomalies->duplicate_buffers += trace->dropped.duplicate_buffers;
  anomalies->forked_records += trace->dropped.forked_records;
  anomalies->cut_records += trace->dropped.cut_records;
  pass->duration += pass->span.last - MIN(pass->span.first, pass->span.last);
  return xg_error_wrap(error, "%s", trace->name);
}

static xg_error *run_pass(replay_pass *pass, const xg_observer *observer, bool recursive_only) {
  const xg_replay *replay = pass->replay;
  pass->unfiltered.functions = pass->filtered.functions = &pass->functions;
  pass->output = &pass->unfiltered;
  if (xg_filter_is_active(replay->filter)) {
    pass->output = &pass->filtered;
    pass->sieve = xg_sieve_create(replay->filter, replay->namer, pass->output);
    pass->sieve_observer = xg_sieve_observer(pass->sieve);
    pass->unfiltered.observer = &pass->sieve_observer;
  }
  pass->output->observer = observer;
  pass->output->recursive_only = recursive_only;

  xg_error *error = NULL;
  for (size_t i = 0; i < replay->trace_count && !error; i++) {
    xg_trace *trace = replay->traces[i];
    pass->span = (time_span){UINT64_MAX, 0};
    if (replay->filter->timed || (observer && observer->needs_origin))
      error = find_origin(pass, trace);
    if (!error)
      error = xg_pipeline_run(trace, replay->jobs, &replay->progress,
                              &(xg_stages){match_piece, collect_samples, pass});
    if (!error)
      error = finish_input(pass, trace);
  }
  return error;
}

static void clear_pass(replay_pass *pass) {
  xg_collection_free(pass->collection);
  xg_sieve_free(pass->sieve);
  xg_matcher_clear(&pass->unfiltered);
  xg_matcher_clear(&pass->filtered);
  xg_registry_clear(&pass->functions);
}

typedef struct {
  xg_stack_tree tree;
  bool by_thread;
} stack_keeper;

static xg_error *enter_stack(void *context, xg_call *call) {
  stack_keeper *keeper = context;
  return xg_stack_tree_child(&keeper->tree, call->caller_tag, call->function,
                             keeper->by_thread ? call->thread : 0, &call->tag);
}

static xg_error *leave_stack(void *context, const xg_call *call) {
  xg_stack *stack = &((stack_keeper *)context)->tree.stacks[call->tag];
  stack->count += !call->open;
  stack->open += call->open && !call->muted;
  stack->sum += call->duration;
  stack->self += call->self;
  return NULL;
}

static xg_error *fill_profile(replay_pass *pass, xg_profile *profile) {
  const xg_replay *replay = pass->replay;
  profile->stats = XG_HAS_ALL_STATS;
  profile->ticks_per_second = replay->traces[0]->ticks_per_second;
  profile->threads = pass->output->threads.earlier;
  profile->duration = pass->duration;
  profile->deepest = (uint32_t)pass->unfiltered.deepest;
  profile->anomalies = pass->unfiltered.anomalies;
  profile->signs = pass->unfiltered.signs;
  profile->filtered = pass->sieve != NULL;

  xg_collected collected;
  xg_error *error = xg_collection_finish(pass->collection, &collected);
  if (!error)
    error = xg_summarize(&collected, replay->jobs, &pass->functions, profile);
  if (!error)
    error = xg_profile_finish(profile);
  if (!error && pass->sieve)
    xg_sieve_report(pass->sieve, profile);
  return xg_error_wrap(error, "%s", replay->traces[0]->name);
}

xg_error *xg_replay_profile(const xg_replay *replay, const xg_replay_goal *goal,
                            xg_profile *profile) {
  size_t memory = goal->sample_memory ? goal->sample_memory : SAMPLE_MEMORY;
  replay_pass pass = {.replay = replay,
                      .collection = xg_collection_create(replay->jobs, memory, goal->histograms)};
  profile->has_self_med = goal->histograms;
  stack_keeper keeper = {.by_thread = goal->stacks_by_thread};
  xg_observer stacks = {enter_stack, leave_stack, &keeper, false};

  xg_error *error = run_pass(&pass, goal->stacks ? &stacks : NULL, goal->recursive_only);
  if (goal->stacks)
    xg_stack_tree_hand_over(&keeper.tree, profile);
  if (!error)
    error = fill_profile(&pass, profile);
  clear_pass(&pass);
  return error;
}

xg_error *xg_replay_observe(const xg_replay *replay, const xg_profile *profile,
                            const xg_observer *observer) {
  replay_pass pass = {.replay = replay};
  xg_error *error = NULL;
  for (uint32_t i = 1, index; i < profile->function_count && !error; i++)
    error = xg_registry_add(&pass.functions, profile->functions[i].id, &index);
  if (!error)
    error = run_pass(&pass, observer, false);
  clear_pass(&pass);
  return error;
}

typedef struct {
  xg_piece_visitor *visit;
  void *context;
} event_visit;

static xg_error *visit_piece(void *context, unsigned worker, const xg_piece *piece) {
  (void)worker;
  const event_visit *visitor = context;
  return visitor->visit(visitor->context, piece);
}

xg_error *xg_replay_events(const xg_replay *replay, xg_piece_visitor *visit, void *context) {
  xg_stages stages = {visit_piece, NULL, &(event_visit){visit, context}};
  xg_error *error = NULL;
  for (size_t i = 0; i < replay->trace_count && !error; i++)
    error = xg_pipeline_run(replay->traces[i], replay->jobs, &replay->progress, &stages);
  return error;
}
