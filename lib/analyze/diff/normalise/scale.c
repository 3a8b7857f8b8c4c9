/* A profile does not say for which of its callers a function made a call. So, as in gprof, what
 * lies beneath a function is scaled by the mean of its callers' factors, weighed by their time in
 * it. */
#include "analyze/diff/normalise/scale.h"

#include <math.h>

enum { MOST_ROUNDS = 200 };
/* Of a function's factor: callers that differ from it by more change what its calls are like. */
static const double telling_spread = 0.05;

typedef struct {
  double calls;  /* the factor of its calls, and of those that it makes outside loops */
  double self;   /* of its self time */
  double total;  /* of its time with callees */
  double spread; /* how far its callers' factors are from its own, on average */
  double loops;  /* the weight of the edges of its loops; 0 if it has none */
} scaled;

typedef struct {
  xg_profile *run;
  const guint *loop_numbers;
  const double *factors;
  scaled *functions;
} scaling;

/* Recursive calls have no total, and so do not feed a function's factor back into it. */
static double weight_of(const xg_edge *edge) {
  return edge->caller == edge->callee ? 0 : (double)edge->calls.total + 1e-3;
}

static double factor_of(const scaling *job, const xg_edge *edge) {
  const guint number = job->loop_numbers[edge - job->run->edges];
  return number ? job->factors[number - 1] : job->functions[edge->caller].calls;
}

#define EACH_EDGE(edge, run)                                                                       \
  for (xg_edge * (edge) = (run)->edges; (edge) < (run)->edges + (run)->edge_count; (edge)++)

/* Each round takes the factors one call further down. Returns whether any moved. */
static bool hand_down(const scaling *job) {
  struct {
    double weight, factor, spread;
  } *sums = g_malloc0_n(job->run->function_count, sizeof *sums);
  EACH_EDGE(edge, job->run) {
    const double weight = weight_of(edge), factor = factor_of(job, edge);
    const bool in_loop = job->loop_numbers[edge - job->run->edges];
    sums[edge->callee].weight += weight;
    sums[edge->callee].factor += weight * factor;
    sums[edge->callee].spread += weight * (fabs(factor - job->functions[edge->callee].calls) +
                                           (in_loop ? 0 : job->functions[edge->caller].spread));
  }
  bool moved = false;
  for (size_t i = 1; i < job->run->function_count; i++) {
    scaled *function = &job->functions[i];
    const double weight = sums[i].weight;
    if (!weight)
      continue;
    moved |= fabs(sums[i].factor / weight - function->calls) > 1e-9 * function->calls ||
             fabs(sums[i].spread / weight - function->spread) > 1e-3;
    function->calls = sums[i].factor / weight;
    function->spread = sums[i].spread / weight;
  }
  g_free(sums);
  return moved;
}

/* The own code of a function with loops is taken to be in them. */
static void find_self_factors(const scaling *job) {
  EACH_EDGE(edge, job->run) {
    if (!job->loop_numbers[edge - job->run->edges])
      continue;
    job->functions[edge->caller].loops += weight_of(edge);
    job->functions[edge->caller].self += weight_of(edge) * factor_of(job, edge);
  }
  for (scaled *each = job->functions; each < job->functions + job->run->function_count; each++)
    each->total = each->self = each->loops ? each->self / each->loops : each->calls;
}

static double total_factor_of(const scaling *job, const xg_edge *edge) {
  const scaled *callee = &job->functions[edge->callee];
  const double factor = factor_of(job, edge);
  return callee->calls ? factor * callee->total / callee->calls : callee->total;
}

/* The callers of loops are not called more often, but they take longer. */
static bool hand_up(const scaling *job) {
  bool moved = false;
  const xg_edge *edge = job->run->edges, *end = edge + job->run->edge_count;
  for (uint32_t i = 0; i < job->run->function_count; i++) {
    scaled *function = &job->functions[i];
    double before = (double)job->run->functions[i].calls.self + 1e-3,
           after = before * function->self;
    for (; edge < end && edge->caller == i; edge++) {
      before += weight_of(edge);
      after += weight_of(edge) * total_factor_of(job, edge);
    }
    moved |= fabs(after / before - function->total) > 1e-6 * function->total;
    function->total = after / before;
  }
  return moved;
}

static uint64_t times(uint64_t value, double factor) {
  return (uint64_t)MIN(rint((double)value * factor), 0x1p60);
}

/* What does not count keeps its calls, so that the graph stays whole. Rounding the calls must not
 * change the time of one, so the times follow. */
static void scale_calls(xg_calls *calls, double count, double self, double total) {
  const uint64_t scaled_count =
      calls->count && count ? MAX(times(calls->count, count), 1) : calls->count;
  const double rounding = calls->count && count && !calls->open
                              ? (double)scaled_count / count / (double)calls->count
                              : 1;
  calls->counted = calls->counted ? MIN(times(calls->counted, count), scaled_count) : 0;
  calls->count = scaled_count;
  calls->sum = times(calls->sum, total * rounding);
  calls->total = times(calls->total, total * rounding);
  calls->self = times(calls->self, self * rounding);
}

static void apply(const scaling *job, uint8_t *marks) {
  xg_profile *run = job->run;
  struct {
    double calls, scaled_calls, self, scaled_self;
  } *sums = g_malloc0_n(run->function_count, sizeof *sums);
  EACH_EDGE(edge, run) {
    const scaled *callee = &job->functions[edge->callee];
    const double factor = factor_of(job, edge), self = callee->loops ? callee->self : factor;
    sums[edge->callee].calls += (double)edge->calls.count;
    sums[edge->callee].scaled_calls += (double)edge->calls.count * factor;
    sums[edge->callee].self += (double)edge->calls.self;
    sums[edge->callee].scaled_self += (double)edge->calls.self * self;
    scale_calls(&edge->calls, factor, self, total_factor_of(job, edge));
  }
  run->call_count = run->whole = 0;
  for (size_t i = 1; i < run->function_count; i++) {
    const scaled *own = &job->functions[i];
    xg_function *function = &run->functions[i];
    const double self = sums[i].self ? sums[i].scaled_self / sums[i].self : own->self;
    scale_calls(&function->calls, sums[i].calls ? sums[i].scaled_calls / sums[i].calls : own->calls,
                self, own->total);
    function->blocked = times(function->blocked, self);
    function->suspended = times(function->suspended, self);
    function->preempted = times(function->preempted, self);
    /* The single calls are as they were recorded, so only their mean can be compared. */
    const bool mixed = own->spread > telling_spread * own->calls && own->calls;
    function->lumped |= mixed || own->loops;
    marks[function->id] |= (own->total > 0 ? XG_ROW_COUNTS : 0) | (mixed ? XG_ROW_MIXED : 0) |
                           (own->loops ? XG_ROW_HAS_LOOP : 0);
    run->call_count += function->calls.count;
    run->whole += function->calls.self;
  }
  g_free(sums);
}

void xg_scale_run(xg_profile *run, xg_side side, const xg_loops *loops, const double *factors,
                  double outside, uint8_t *marks) {
  guint *numbers = xg_loops_of_edges(loops, run, side);
  const scaling job = {run, numbers, factors, g_new0(scaled, run->function_count)};
  for (size_t i = 0; i < run->function_count; i++)
    job.functions[i].calls = outside;
  for (unsigned round = 0; round < MOST_ROUNDS && hand_down(&job); round++)
    continue;
  find_self_factors(&job);
  for (unsigned round = 0; round < MOST_ROUNDS && hand_up(&job); round++)
    continue;
  apply(&job, marks);
  g_free(job.functions);
  g_free(numbers);
}
