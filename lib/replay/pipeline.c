#include "replay/pipeline.h"

#include "support/containers/array.h"
#include "support/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
  PATIENT_SPINS = 1 << 17,
};

typedef struct {
  xg_trace *trace;
  const xg_progress *progress;
  const xg_stages *stages;
  unsigned spins;

  _Alignas(XG_CACHE_LINE) pthread_mutex_t claiming;
  uint64_t tickets; /* handed out, one for each piece */
  bool exhausted;

  _Alignas(XG_CACHE_LINE)
      atomic_uint_fast64_t turn; /* the ticket that may stretch the ordered stage */
  atomic_uint sleepers;
  atomic_bool failed;
  xg_error *error; /* belongs to whoever has the turn */
  uint64_t cut_records;
  pthread_mutex_t sleeping;
  pthread_cond_t turn_passed;
} pipeline;

/* The wait is usually shorter than falling asleep would be. */
static void await_turn(pipeline *line, uint64_t ticket) {
  for (unsigned i = 0; i < line->spins; i++)
    if (atomic_load(&line->turn) == ticket)
      return;
  pthread_mutex_lock(&line->sleeping);
  atomic_fetch_add(&line->sleepers, 1);
  while (atomic_load(&line->turn) != ticket)
    pthread_cond_wait(&line->turn_passed, &line->sleeping);
  atomic_fetch_sub(&line->sleepers, 1);
  pthread_mutex_unlock(&line->sleeping);
}

static void pass_turn(pipeline *line) {
  atomic_fetch_add(&line->turn, 1);
  if (atomic_load(&line->sleepers)) {
    pthread_mutex_lock(&line->sleeping);
    pthread_cond_broadcast(&line->turn_passed);
    pthread_mutex_unlock(&line->sleeping);
  }
}

typedef struct {
  uint64_t ticket;
  double fraction;
  xg_error *error;
} claim;

static bool claim_piece(pipeline *line, xg_piece *piece, claim *claimed) {
  xg_trace *trace = line->trace;
  xg_piece_reset(piece);
  pthread_mutex_lock(&line->claiming);
  bool more = !line->exhausted && !atomic_load(&line->failed);
  double fraction = (double)trace->position / ((double)trace->extent + 1);
  xg_error *error = more ? trace->methods->claim(trace, piece, &more) : NULL;
  line->exhausted = error || !more;
  *claimed = (claim){line->tickets, fraction, error};
  line->tickets += error || more;
  pthread_mutex_unlock(&line->claiming);
  return error || more;
}

static xg_error *run_ordered_stage(pipeline *line, unsigned worker, xg_piece *piece,
                                   double fraction) {
  xg_trace *trace = line->trace;
  line->cut_records += piece->cut_records;
  if (line->progress->report)
    line->progress->report(line->progress->context, trace->name, fraction);
  xg_error *error = trace->methods->settle ? trace->methods->settle(trace, piece) : NULL;
  return error ? error : line->stages->in_order(line->stages->context, worker, piece);
}

static bool process_piece(pipeline *line, unsigned worker, xg_piece *piece) {
  claim claimed;
  if (!claim_piece(line, piece, &claimed))
    return false;
  xg_error *error = claimed.error;
  if (!error && line->trace->methods->decode)
    error = line->trace->methods->decode(line->trace, piece);

  await_turn(line, claimed.ticket);
  if (line->error)
    xg_error_free(error);
  else
    line->error = error ? error : run_ordered_stage(line, worker, piece, claimed.fraction);
  bool failed = line->error != NULL;
  if (failed)
    atomic_store(&line->failed, true);
  pass_turn(line);

  if (!failed && line->stages->afterwards)
    line->stages->afterwards(line->stages->context, worker);
  return !failed;
}

static void work(void *context, unsigned worker) {
  xg_piece piece = {0};
  while (process_piece(context, worker, &piece))
    continue;
  xg_piece_clear(&piece);
}

/* A small trace is done before a thread would have started, so the first piece goes alone. */
static void run_workers(pipeline *line, unsigned jobs) {
  xg_piece piece = {0};
  bool more = process_piece(line, 0, &piece);
  xg_piece_clear(&piece);
  if (more)
    xg_parallel(line->trace->position < line->trace->extent ? jobs : 1, work, line);
}

xg_error *xg_pipeline_run(xg_trace *trace, unsigned jobs, const xg_progress *progress,
                          const xg_stages *stages) {
  pipeline line = {
      .trace = trace,
      .progress = progress,
      .stages = stages,
      .spins = jobs <= xg_default_jobs() ? PATIENT_SPINS : 1,
      .claiming = PTHREAD_MUTEX_INITIALIZER,
      .sleeping = PTHREAD_MUTEX_INITIALIZER,
      .turn_passed = PTHREAD_COND_INITIALIZER,
  };
  trace->dropped = (xg_anomalies){0};
  line.error = trace->methods->rewind(trace);
  if (!line.error)
    run_workers(&line, jobs);
  trace->dropped.cut_records += line.cut_records;
  if (progress->report)
    progress->report(progress->context, trace->name, 1);
  return xg_error_wrap(line.error, "%s", trace->name);
}
