#include "replay/pipeline.h"

#include "replay/reducer.h"
#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { PATIENT_SPINS = 1 << 18 };

/* Lets pieces through one at a time, by their tickets. */
typedef struct {
  atomic_uint_fast64_t turn;
  bool broken; /* an earlier piece failed, so later ones must not be processed */
  char gap[XG_CACHE_LINE];
} gate;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): it keeps writers apart
  xg_trace *trace;
  const xg_progress *progress;
  const xg_stage *stages;
  size_t stage_count;
  gate *gates; /* one for settling, then one for each stage */
  unsigned spins;

  _Alignas(XG_CACHE_LINE) pthread_mutex_t claiming;
  uint64_t tickets; /* handed out, one for each piece */
  bool exhausted;
  xg_error *error;
  uint64_t error_ticket;

  _Alignas(XG_CACHE_LINE) uint64_t cut_records, digest;
  xg_span span;

  _Alignas(XG_CACHE_LINE) atomic_uint sleepers;
  pthread_mutex_t sleeping;
  pthread_cond_t turn_passed;
} pipeline;

/* A piece on its way through the stages. */
typedef struct {
  xg_piece piece;
  uint64_t ticket;
  double fraction;
  bool failed;
} task;

xg_error *xg_fail_changed(void) {
  return xg_fail("it changed while it was being read");
}

static uint64_t now(const pipeline *line) {
  struct timespec time = {0};
  if (line->progress->ordered_nanoseconds)
    clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void count_ordered_time(const pipeline *line, uint64_t since) {
  if (line->progress->ordered_nanoseconds)
    atomic_fetch_add(line->progress->ordered_nanoseconds, now(line) - since);
}

/* Spins first, since the wait is usually shorter than sleeping would take. */
static void await_turn(pipeline *line, gate *at, uint64_t ticket) {
  for (unsigned i = 0; i < line->spins; i++)
    if (atomic_load(&at->turn) == ticket)
      return;
  pthread_mutex_lock(&line->sleeping);
  atomic_fetch_add(&line->sleepers, 1);
  while (atomic_load(&at->turn) != ticket)
    pthread_cond_wait(&line->turn_passed, &line->sleeping);
  atomic_fetch_sub(&line->sleepers, 1);
  pthread_mutex_unlock(&line->sleeping);
}

static void pass_turn(pipeline *line, gate *at) {
  atomic_fetch_add(&at->turn, 1);
  if (atomic_load(&line->sleepers)) {
    pthread_mutex_lock(&line->sleeping);
    pthread_cond_broadcast(&line->turn_passed);
    pthread_mutex_unlock(&line->sleeping);
  }
}

static void note_outcome(pipeline *line, task *own, xg_error *error) {
  if (!error)
    return;
  own->failed = true;
  pthread_mutex_lock(&line->claiming);
  line->exhausted = true;
  if (!line->error || own->ticket < line->error_ticket) {
    xg_error_free(line->error);
    line->error = g_steal_pointer(&error);
    line->error_ticket = own->ticket;
  }
  pthread_mutex_unlock(&line->claiming);
  xg_error_free(error);
}

static bool claim_piece(pipeline *line, task *own) {
  xg_trace *trace = line->trace;
  xg_piece_reset(&own->piece);
  pthread_mutex_lock(&line->claiming);
  uint64_t since = now(line);
  bool more = !line->exhausted;
  own->fraction = (double)trace->position / ((double)trace->length + 1);
  xg_error *error = more ? trace->methods->claim(trace, &own->piece, &more) : NULL;
  line->exhausted = error || !more;
  own->ticket = line->tickets;
  line->tickets += error || more;
  count_ordered_time(line, since);
  pthread_mutex_unlock(&line->claiming);
  note_outcome(line, own, error);
  return own->failed || more;
}

/* Open calls begin and end at stack marks, which can lie before and after all other records. */
static void survey_mark(pipeline *line, const xg_event *event) {
  const bool bounds_calls =
      event->kind == XG_STACK_BEGINS || (event->kind == XG_STACK_ENDS && event->time);
  if (!bounds_calls || !line->trace->times_open_calls)
    return;
  const uint64_t time = MAX(event->time, line->trace->recording.began);
  line->span = (xg_span){MIN(line->span.first, time), MAX(line->span.last, time)};
}

/* Finds the trace's span, and a digest by which a later pass notices changes. The first and last
 * event of each stretch are enough, since time never falls within one. */
static void survey(pipeline *line, const xg_piece *piece) {
  for (size_t i = 0; i < piece->stretch_count; i++) {
    const xg_event *first = piece->events + piece->stretches[i].first;
    const xg_event *end = first + piece->stretches[i].count;
    while (first < end && !xg_is_timed(first))
      survey_mark(line, first++);
    while (first < end && !xg_is_timed(end - 1))
      survey_mark(line, --end);
    if (first == end)
      continue;
    line->span = (xg_span){MIN(line->span.first, first->time), MAX(line->span.last, end[-1].time)};
    line->digest = line->digest * 31 + xg_hash(first->time ^ xg_pair(end[-1].id, end - first));
  }
}

typedef struct {
  pipeline *line;
  const task *own;
} settling;

static xg_error *settle(void *context, unsigned worker, xg_piece *piece) {
  (void)worker;
  pipeline *line = ((settling *)context)->line;
  xg_trace *trace = line->trace;
  line->cut_records += piece->cut_records;
  xg_report_progress(line->progress, trace->name, ((settling *)context)->own->fraction);
  xg_error *error = trace->methods->settle ? trace->methods->settle(trace, piece) : NULL;
  if (!error)
    survey(line, piece);
  return error;
}

static void run_stage(pipeline *line, const xg_stage *stage, gate *at, unsigned worker, task *own) {
  if (stage->ordered) {
    await_turn(line, at, own->ticket);
    own->failed |= at->broken;
  }
  uint64_t since = now(line);
  if (!own->failed)
    note_outcome(line, own, stage->run(stage->context, worker, &own->piece));
  if (stage->ordered) {
    count_ordered_time(line, since);
    at->broken = own->failed;
    pass_turn(line, at);
  }
}

static bool process_piece(pipeline *line, unsigned worker, task *own) {
  if (!own->failed && line->trace->methods->decode)
    note_outcome(line, own, line->trace->methods->decode(line->trace, &own->piece));
  run_stage(line, &(xg_stage){settle, &(settling){line, own}, true}, line->gates, worker, own);
  for (size_t i = 0; i < line->stage_count; i++)
    run_stage(line, &line->stages[i], &line->gates[i + 1], worker, own);
  return !own->failed;
}

typedef struct {
  pipeline *line;
  task first; /* which worker 0 has claimed already */
} launch;

static void work(void *context, unsigned worker) {
  const launch *start = context;
  task own = worker ? (task){0} : start->first;
  bool claimed = !worker || claim_piece(start->line, &own);
  while (claimed && process_piece(start->line, worker, &own))
    claimed = claim_piece(start->line, &own);
  xg_piece_clear(&own.piece);
}

/* A trace of one piece is done before a thread would have started. */
static void run_workers(pipeline *line, unsigned jobs) {
  launch start = {.line = line};
  if (claim_piece(line, &start.first))
    xg_parallel(line->trace->position < line->trace->length ? jobs : 1, work, &start);
  else
    xg_piece_clear(&start.first.piece);
}

static xg_error *remember_pass(const pipeline *line) {
  xg_trace *trace = line->trace;
  if (trace->surveyed && trace->digest != line->digest)
    return xg_fail_changed();
  trace->surveyed = true;
  trace->digest = line->digest;
  trace->span = line->span;
  trace->dropped.cut_records += line->cut_records;
  return NULL;
}

xg_error *xg_pipeline_run(xg_trace *trace, unsigned jobs, const xg_progress *progress,
                          const xg_stage *stages, size_t stage_count) {
  pipeline line = {
      .trace = trace,
      .progress = progress,
      .stages = stages,
      .stage_count = stage_count,
      .gates = g_new0(gate, stage_count + 1),
      .spins = jobs <= xg_default_jobs() ? PATIENT_SPINS : 1,
      .span = {UINT64_MAX, 0},
      .claiming = PTHREAD_MUTEX_INITIALIZER,
      .sleeping = PTHREAD_MUTEX_INITIALIZER,
      .turn_passed = PTHREAD_COND_INITIALIZER,
  };
  trace->dropped = (xg_anomalies){0};
  line.error = trace->methods->rewind(trace);
  if (!line.error)
    run_workers(&line, jobs);
  if (!line.error)
    line.error = remember_pass(&line);
  xg_report_progress(progress, trace->name, 1);
  g_free(line.gates);
  return xg_error_wrap(line.error, "%s", trace->name);
}
