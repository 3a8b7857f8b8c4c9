#include "plan/stream.h"

#include "plan/groups.h"
#include "support/containers/array.h"

static const char *name_function(const xg_stream *stream, uint32_t id, bool mangled) {
  const xg_input_group *group = xg_group_at(stream->source, 0);
  xg_symbols *symbols = group->first->symbols;
  const char *symbol = mangled && symbols ? xg_symbols_symbol(symbols, id) : NULL;
  return symbol ? symbol : xg_group_function_name(group, id);
}

static bool is_whole(const xg_window *window) {
  return !window->threads && !window->from && window->to == UINT64_MAX;
}

typedef struct {
  xg_window *window;
  uint64_t origin;
  xg_record_visitor *visit;
  void *context;
} record_visit;

static xg_error *visit_if_inside(void *context, const xg_record *record) {
  const record_visit *job = context;
  const uint64_t time = record->time - MIN(record->time, job->origin);
  if (!xg_window_meets(job->window, record->thread, time, time))
    return NULL;
  job->window->passed = true;
  return job->visit(job->context, record);
}

static xg_error *visit_records(xg_stream *stream, bool by_time, xg_record_visitor *visit,
                               void *context) {
  xg_replay replay = xg_group_replay(stream->source, xg_group_at(stream->source, 0));
  stream->has_own_names = false;
  record_visit part = {&stream->window, replay.traces[0]->span.first, visit, context};
  xg_error *error = is_whole(&stream->window)
                        ? xg_list_records(&replay, by_time, visit, context)
                        : xg_list_records(&replay, by_time, visit_if_inside, &part);
  stream->dropped = replay.traces[0]->dropped;
  GHashTable *names = replay.traces[0]->names;
  stream->has_own_names = names && g_hash_table_size(names);
  return error;
}

typedef struct {
  xg_boundary_visitor *visit;
  void *context;
  const xg_batch *batch;
  uint64_t origin;
  const xg_call **path;
  size_t path_capacity;
} call_visit;

static xg_error *report(const call_visit *job, const xg_strand *strand, const xg_call *call,
                        bool is_exit) {
  const xg_times times = xg_times_of(strand, call);
  const xg_call_data *data = xg_data_of(job->batch, call);
  return job->visit(job->context,
                    &(xg_boundary){is_exit, call->flags & XG_OPEN, call->flags & XG_ENCLOSING,
                                   call->function, strand->thread_index, strand->process,
                                   strand->thread,
                                   (is_exit ? times.end : times.start) - job->origin,
                                   is_exit && data && data->has_argument ? &data->argument : NULL});
}

static xg_error *enter(void *context, const xg_strand *strand, const xg_call *call) {
  return call->flags & (XG_WAIT | XG_MUTED) ? NULL : report(context, strand, call, false);
}

static xg_error *leave(void *context, const xg_strand *strand, const xg_call *call) {
  return call->flags & XG_NO_TIME ? NULL : report(context, strand, call, true);
}

static xg_error *walk_batch(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  call_visit *job = state;
  job->batch = batch;
  xg_error *error =
      XG_RESERVE(job->path, job->path_capacity, batch->levels) ? NULL : xg_fail_memory();
  for (size_t i = 0; i < batch->strand_count && !error; i++)
    error = xg_walk(&batch->strands[i], job->path, (xg_walker){enter, leave, job});
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)input;
  ((call_visit *)state)->origin = origin;
}

static xg_error *visit_calls(xg_stream *stream, const xg_profile *profile,
                             xg_boundary_visitor *visit, void *context) {
  xg_replay replay = xg_group_replay(stream->source, xg_group_at(stream->source, 0));
  replay.in_file_order = true;
  xg_call_cutter cutter = {&stream->window, visit, context, NULL};
  call_visit job = is_whole(&stream->window)
                       ? (call_visit){.visit = visit, .context = context}
                       : (call_visit){.visit = xg_cut_call, .context = &cutter};
  xg_reducer reducer = {
      .ordered_after = walk_batch, .begin_input = begin_input, .state = &job, .timed = true};
  xg_error *error = xg_replay_again(&replay, profile, &reducer, 1);
  g_free(job.path);
  xg_call_cutter_clear(&cutter);
  return error;
}

xg_error *xg_dataset_stream(xg_dataset *dataset, const xg_filter *wanted, xg_stream *stream) {
  const xg_source *source = xg_group_at(dataset, 0)->first;
  const xg_trace *trace = source->trace;
  xg_window window = {.threads = wanted->threads, .to = UINT64_MAX};
  if (wanted->timed && !trace->ticks_per_second)
    return xg_fail("%s states no tick rate, which --time needs", trace->name);
  if (wanted->timed) {
    window.from = xg_time_after(0, wanted->from, trace->ticks_per_second);
    window.to = xg_time_after(0, wanted->to, trace->ticks_per_second);
  }
  *stream = (xg_stream){.window = window,
                        .title = trace->name,
                        .lost = trace->recording.lost,
                        .fdr = trace->mode == XG_FDR_MODE,
                        .constant_tsc = trace->constant_tsc,
                        .nonstop_tsc = trace->nonstop_tsc,
                        .has_own_names = trace->names && !source->symbols,
                        .has_counts = trace->recording.counted_ids != NULL,
                        .ticks_per_second = trace->ticks_per_second,
                        .name = name_function,
                        .records = visit_records,
                        .calls = visit_calls,
                        .source = dataset};
  return NULL;
}
