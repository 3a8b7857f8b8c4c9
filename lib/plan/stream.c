#include "plan/stream.h"

#include "plan/groups.h"
#include "support/containers/array.h"

static const char *name_function(const xg_stream *stream, uint32_t id, bool mangled) {
  const xg_input_group *group = xg_group_at(stream->source, 0);
  xg_symbols *symbols = group->first->symbols;
  const char *symbol = mangled && symbols ? xg_symbols_symbol(symbols, id) : NULL;
  return symbol ? symbol : xg_group_function_name(group, id);
}

static xg_error *visit_records(xg_stream *stream, bool by_time, xg_record_visitor *visit,
                               void *context) {
  xg_replay replay = xg_group_replay(stream->source, xg_group_at(stream->source, 0));
  stream->has_own_names = false;
  xg_error *error = xg_list_records(&replay, by_time, visit, context);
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
  return job->visit(job->context,
                    &(xg_boundary){is_exit, call->flags & XG_OPEN, call->flags & XG_ENCLOSING,
                                   call->function, strand->thread_index, strand->process,
                                   strand->thread,
                                   (is_exit ? times.end : times.start) - job->origin,
                                   is_exit ? xg_argument(job->batch, call) : NULL});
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
  call_visit job = {.visit = visit, .context = context};
  xg_reducer reducer = {
      .ordered_after = walk_batch, .begin_input = begin_input, .state = &job, .timed = true};
  xg_error *error = xg_replay_again(&replay, profile, &reducer, 1);
  g_free(job.path);
  return error;
}

xg_stream xg_dataset_stream(xg_dataset *dataset) {
  const xg_source *source = xg_group_at(dataset, 0)->first;
  const xg_trace *trace = source->trace;
  return (xg_stream){.title = trace->name,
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
}
