#include "replay/pass.h"

#include "replay/match/join.h"
#include "replay/pipeline.h"
#include "replay/transform/queues.h"
#include "replay/transform/recursion.h"

#include <math.h>

enum { MATCHING_STAGES = 3, STEPS = 4, TRANSFORMS = 4 };

struct xg_pass {
  const xg_replay *replay;
  xg_recording recording; /* of all the traces */
  xg_registry *registry;
  xg_match_rules rules;
  xg_joiner joiner;
  xg_batch_builder *builders; /* by worker */
  xg_filtering *filtering;
  xg_recursion *recursion;
  size_t known_functions; /* those of an earlier pass, or 0 */
  uint64_t duration;
  bool has_spans;
};

static char *name_id(const xg_pass *pass, uint32_t id, bool *made_up) {
  const xg_label_row *row = xg_row_with_id(pass->replay->rows, id);
  id = row ? row->origin : id;
  const char *known = pass->replay->namer.name(pass->replay->namer.context, id);
  *made_up = !known;
  char *name = known ? g_strdup(known) : g_strdup_printf("#%u", id);
  char *labelled = row ? xg_row_name(name, row->label) : g_steal_pointer(&name);
  g_free(name);
  return labelled;
}

static char *name_function(void *context, uint32_t function, bool *made_up) {
  const xg_pass *pass = context;
  return name_id(pass, xg_registry_id(pass->registry, function), made_up);
}

/* A function that one trace left out is left out of all, or its row would be of some calls only. */
static xg_error *learn_recording(xg_pass *pass) {
  const xg_replay *replay = pass->replay;
  bool all_timed = true;
  for (size_t i = 0; i < replay->trace_count; i++) {
    xg_trace *trace = replay->traces[i];
    xg_recording_merge(&pass->recording, &trace->recording);
    trace->times_open_calls =
        !replay->raw && trace->recording.knows_waits && trace->recording.times_open_calls;
    pass->has_spans |= trace->recording.spans != NULL;
    all_timed &= trace->times_open_calls;
  }
  pass->recording.times_open_calls = all_timed;
  if (replay->raw) {
    pass->recording.knows_waits = false;
    pass->recording.overhead_per_call = 0;
  }
  const GArray *left_out = replay->raw ? NULL : pass->recording.left_out_ids;
  for (guint i = 0; left_out && i < left_out->len; i++)
    if (!xg_index_find_or_add(&pass->rules.left_out, g_array_index(left_out, uint32_t, i), 1))
      return xg_fail_memory();
  pass->recording.clock = pass->recording.knows_waits ? replay->clock : XG_CLOCK_WALL;
  pass->recording.overhead_per_call = round(pass->recording.overhead_per_call);
  return NULL;
}

xg_error *xg_pass_create(const xg_replay *replay, const xg_profile *earlier, xg_pass **out) {
  xg_pass *pass = *out = g_new(xg_pass, 1);
  *pass = (xg_pass){.replay = replay,
                    .registry = xg_registry_create(),
                    .builders = g_new0(xg_batch_builder, replay->jobs),
                    .recursion = xg_recursion_create(replay->jobs)};
  pass->joiner = (xg_joiner){.registry = pass->registry, .rules = &pass->rules};
  xg_error *error = learn_recording(pass);
  if (xg_filter_is_active(replay->filter))
    pass->filtering =
        xg_filtering_create(replay->filter, (xg_function_namer){name_function, pass}, replay->jobs);
  for (uint32_t i = 1; earlier && i < earlier->function_count && !error; i++)
    error = xg_registry_find_or_add(pass->registry, earlier->functions[i].id, &(uint32_t){0});
  pass->known_functions = earlier ? earlier->function_count : 0;
  pass->rules.keeps_labels = earlier || replay->rows || replay->surveyed_rows;
  pass->rules.rows = replay->rows;
  pass->rules.surveyed_rows = replay->surveyed_rows;
  pass->rules.counts_queues = pass->recording.clock != XG_CLOCK_CPU;
  return error;
}

void xg_pass_free(xg_pass *pass) {
  if (!pass)
    return;
  for (unsigned i = 0; i < pass->replay->jobs; i++)
    xg_builder_clear(&pass->builders[i]);
  g_free(pass->builders);
  xg_recursion_free(pass->recursion);
  xg_filtering_free(pass->filtering);
  xg_threads_clear(&pass->joiner.threads);
  xg_index_clear(&pass->rules.left_out);
  xg_registry_free(pass->registry);
  xg_recording_clear(&pass->recording);
  g_free(pass);
}

xg_registry *xg_pass_registry(const xg_pass *pass) {
  return pass->registry;
}

const xg_recording *xg_pass_recording(const xg_pass *pass) {
  return &pass->recording;
}

static xg_error *pair(void *context, unsigned worker, xg_piece *piece) {
  xg_pass *pass = context;
  return xg_pair_events(&pass->builders[worker], piece, &pass->rules, pass->registry);
}

static xg_error *join(void *context, unsigned worker, xg_piece *piece) {
  (void)piece;
  xg_pass *pass = context;
  return xg_join(&pass->joiner, &pass->builders[worker]);
}

static xg_error *assemble(void *context, unsigned worker, xg_piece *piece) {
  (void)piece;
  return xg_assemble(&((xg_pass *)context)->builders[worker]);
}

/* A count names its caller as the recorder knew it. */
static xg_error *find_origins(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  const xg_pass *pass = state;
  XG_EACH_STRAND(strand, batch) {
    for (const xg_call *call = strand->calls;
         batch->has_details && call < strand->calls + strand->count; call++) {
      xg_log_detail *detail = call->flags & XG_DETAIL ? xg_detail_of(batch, call) : NULL;
      const xg_label_row *row =
          detail ? xg_row_with_id(pass->replay->rows, xg_registry_id(pass->registry, detail->owner))
                 : NULL;
      if (row)
        detail->origin = xg_registry_find(pass->registry, row->origin);
    }
  }
  return NULL;
}

static void check_sample(const xg_batch *batch, size_t known, xg_log_detail *detail) {
  for (uint32_t i = 0; detail->kind == XG_SAMPLE_DETAIL && i < detail->frame_count; i++)
    detail->counts &= xg_frames_of(batch, detail)[i] < known;
}

/* A later pass must count only calls of functions that the first pass knew. Others can still be in
 * a batch, since a filter keeps a frame that goes on until it knows whether that counts. */
static xg_error *check_functions(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  const size_t known = ((const xg_pass *)state)->known_functions;
  if (batch->function_count == known)
    return NULL;
  XG_EACH_STRAND(strand, batch) {
    for (xg_call *call = strand->calls; call < strand->calls + strand->count; call++) {
      bool unknown = call->function >= known && !(call->flags & XG_WAIT);
      if (!(call->flags & (XG_GOES_ON | XG_MUTED | XG_WAIT)) && (unknown || call->caller >= known))
        return xg_fail_changed();
      if (call->flags & XG_DETAIL)
        check_sample(batch, known, xg_detail_of(batch, call));
      call->function = unknown ? XG_ROOT : call->function;
      call->caller = call->caller < known ? call->caller : XG_ROOT;
    }
    while (strand->beneath_count && strand->beneath[strand->beneath_count - 1] >= known)
      strand->beneath_count--;
  }
  batch->function_count = known;
  return NULL;
}

typedef struct {
  xg_pass *pass;
  xg_step *step;
  void *state;
} bound_step;

static xg_error *take_step(void *context, unsigned worker, xg_piece *piece) {
  (void)piece;
  const bound_step *bound = context;
  return bound->step(bound->state, worker, &bound->pass->builders[worker].batch);
}

/* The stages of a pass, from matching on. */
typedef struct {
  GArray *reducers; /* the transforms too */
  xg_stage *stages;
  bound_step *steps; /* parallel to the stages */
  size_t stage_count;
} stage_list;

static stage_list list_stages(xg_pass *pass, const xg_reducer *reducers, size_t count) {
  stage_list list = {.reducers = g_array_new(FALSE, FALSE, sizeof *reducers)};
  xg_reducer transforms[TRANSFORMS + 1];
  guint used = 0;
  if (pass->replay->rows)
    transforms[used++] = (xg_reducer){.take = find_origins, .state = pass};
  if (pass->filtering)
    transforms[used++] = xg_filtering_steps(pass->filtering);
  transforms[used++] = xg_recursion_steps(pass->recursion);
  if (pass->has_spans)
    transforms[used++] = xg_queue_steps();
  if (pass->known_functions)
    transforms[used++] = (xg_reducer){.take = check_functions, .state = pass};
  g_array_append_vals(list.reducers, transforms, used);
  for (const xg_reducer *each = reducers; each < reducers + count; each++)
    g_array_insert_vals(list.reducers, each->unfiltered ? 0 : list.reducers->len, each, 1);

  list.stages = g_new(xg_stage, MATCHING_STAGES + STEPS * list.reducers->len);
  list.steps = g_new(bound_step, MATCHING_STAGES + STEPS * list.reducers->len);
  list.stages[list.stage_count++] = (xg_stage){pair, pass, false};
  list.stages[list.stage_count++] = (xg_stage){join, pass, true};
  list.stages[list.stage_count++] = (xg_stage){assemble, pass, false};
  for (guint i = 0; i < list.reducers->len; i++) {
    const xg_reducer *each = &g_array_index(list.reducers, xg_reducer, i);
    pass->rules.timed |= each->timed;
    xg_step *steps[STEPS] = {each->ordered_before, each->take, each->ordered_after, each->finish};
    for (size_t j = 0; j < STEPS; j++) {
      list.steps[list.stage_count] = (bound_step){pass, steps[j], each->state};
      list.stages[list.stage_count] =
          (xg_stage){take_step, &list.steps[list.stage_count], j % 2 == 0};
      list.stage_count += steps[j] != NULL;
    }
  }
  return list;
}

static xg_correction correction_for(xg_clock clock, uint64_t call_cost) {
  return (xg_correction){.active = true,
                         .taken_out = {[XG_BLOCKED] = clock == XG_CLOCK_CPU,
                                       [XG_PREEMPTED] = clock != XG_CLOCK_WALL,
                                       [XG_IN_TRACER] = true,
                                       [XG_SUSPENDED] = clock == XG_CLOCK_CPU},
                         .inside = call_cost / 2,
                         .outside = call_cost - call_cost / 2};
}

static xg_error *begin_input(xg_pass *pass, const stage_list *list, size_t input) {
  const xg_replay *replay = pass->replay;
  xg_trace *trace = replay->traces[input];
  if (replay->filter->timed && !trace->ticks_per_second)
    return xg_fail("%s: --time needs a tick rate, and this trace states none", trace->name);
  xg_error *error = NULL;
  if (replay->filter->timed && !trace->surveyed)
    error = xg_pipeline_run(trace, replay->jobs, &replay->progress, NULL, 0);
  pass->rules.in_file_order = replay->in_file_order;
  pass->rules.marked = !replay->raw && trace->recording.knows_waits;
  pass->rules.counted_bit = trace->recording.ours ? XG_COUNTED_FRAME : 0;
  pass->rules.has_spans = trace->recording.spans != NULL;
  pass->rules.events_label =
      !trace->recording.ours || !(trace->recording.min_duration_ns || trace->recording.max_depth);
  pass->joiner.threads.has_lanes = trace->recording.ours;
  pass->rules.inliner = replay->inliner;
  pass->rules.times_open_calls = trace->times_open_calls;
  pass->rules.began = trace->times_open_calls ? trace->recording.began : 0;
  pass->rules.jumps = replay->raw ? NULL : replay->jumps;
  pass->rules.call_cost = (uint64_t)round(trace->recording.overhead_per_call);
  if (pass->recording.knows_waits)
    pass->rules.correction = correction_for(replay->clock, pass->rules.call_cost);
  if (pass->filtering)
    xg_filtering_set_clock(pass->filtering, trace->span.first, trace->ticks_per_second);
  for (guint i = 0; i < list->reducers->len; i++) {
    const xg_reducer *each = &g_array_index(list->reducers, xg_reducer, i);
    if (each->begin_input)
      each->begin_input(each->state, input, trace->span.first);
  }
  return error;
}

static xg_error *end_input(xg_pass *pass, const stage_list *list, const xg_trace *trace) {
  /* Without the ends of threads, only a snapshot tells that a silent one was still there. */
  const uint64_t end = trace->times_open_calls ? 0 : trace->recording.ended;
  xg_error *error = xg_join_end(&pass->joiner, end, pass->builders);
  for (size_t i = MATCHING_STAGES - 1; i < list->stage_count && !error; i++)
    error = list->stages[i].run(list->stages[i].context, 0, NULL);
  xg_anomalies_add(&pass->joiner.anomalies, &trace->dropped);
  pass->duration += trace->span.last - MIN(trace->span.first, trace->span.last);
  return xg_error_wrap(error, "%s", trace->name);
}

xg_error *xg_pass_run(xg_pass *pass, const xg_reducer *reducers, size_t count) {
  const xg_replay *replay = pass->replay;
  stage_list list = list_stages(pass, reducers, count);
  xg_error *error = NULL;
  for (size_t i = 0; i < replay->trace_count && !error; i++) {
    error = begin_input(pass, &list, i);
    if (!error)
      error = xg_pipeline_run(replay->traces[i], replay->jobs, &replay->progress, list.stages,
                              list.stage_count);
    if (!error)
      error = end_input(pass, &list, replay->traces[i]);
  }
  g_array_unref(list.reducers);
  g_free(list.stages);
  g_free(list.steps);
  return error;
}

static void name_left_out(xg_pass *pass) {
  const GArray *ids = pass->recording.left_out_ids;
  for (guint i = 0; ids && i < ids->len; i++) {
    char *name = name_id(pass, g_array_index(ids, uint32_t, i), &(bool){false});
    xg_recording_leave_out_name(&pass->recording, name);
    g_free(name);
  }
}

/* A frame that an exception left stays on the stack too long, so calls that its catcher made seem
 * to be its own. */
static void doubt_callers(xg_profile *profile) {
  for (xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++)
    edge->guessed |= profile->functions[edge->caller].guessed;
}

bool xg_pass_has_spans(const xg_pass *pass) {
  return pass->has_spans;
}

void xg_pass_describe(xg_pass *pass, xg_profile *profile) {
  const xg_joiner *joiner = &pass->joiner;
  name_left_out(pass);
  if (joiner->anomalies.unwound)
    doubt_callers(profile);
  profile->threads =
      pass->filtering ? xg_filtering_threads(pass->filtering) : joiner->threads.earlier;
  profile->duration = pass->duration;
  profile->deepest = (uint32_t)joiner->deepest;
  profile->anomalies = joiner->anomalies;
  profile->signs = joiner->signs;
  if (pass->recording.partial) /* it is meant to begin and end inside calls */
    profile->anomalies.open = profile->anomalies.orphan_exits = profile->signs.began_inside = 0;
  profile->filtered = pass->filtering != NULL;
  xg_recording_clear(&profile->recording);
  profile->recording = pass->recording;
  pass->recording = (xg_recording){0};
  g_clear_pointer(&profile->recording.counted_ids, g_array_unref); /* the functions tell now */
  g_clear_pointer(&profile->recording.unsampled_ids, g_array_unref);
  g_clear_pointer(&profile->recording.site_totals, g_array_unref);
  if (pass->filtering)
    xg_filtering_report(pass->filtering, profile->call_count || profile->whole, profile);
}

xg_error *xg_replay_again(const xg_replay *replay, const xg_profile *profile,
                          const xg_reducer *reducers, size_t count) {
  xg_pass *pass;
  xg_error *error = xg_pass_create(replay, profile, &pass);
  if (!error)
    error = xg_pass_run(pass, reducers, count);
  xg_pass_free(pass);
  return error;
}

typedef struct {
  xg_piece_visitor *visit;
  void *context;
} event_visit;

static xg_error *visit_piece(void *context, unsigned worker, xg_piece *piece) {
  (void)worker;
  const event_visit *visitor = context;
  return visitor->visit(visitor->context, piece);
}

xg_error *xg_replay_events(const xg_replay *replay, xg_piece_visitor *visit, void *context) {
  xg_stage stage = {visit_piece, &(event_visit){visit, context}, true};
  xg_error *error = NULL;
  for (size_t i = 0; i < replay->trace_count && !error; i++)
    error = xg_pipeline_run(replay->traces[i], replay->jobs, &replay->progress, &stage, 1);
  return error;
}
