/* With thousands of functions or edges, calls go to the workers' tables and to shared ones. Seeded
 * random traces must give what a sorted list of their calls does. */
#include "memory_file.h"
#include "plan/passes.h"
#include "read/reader.h"
#include "support/containers/array.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BUSY_FUNCTIONS = 20, DEEPEST = 8, RECORDS = 200000 };

typedef struct {
  uint16_t type;
  uint8_t cpu, kind;
  uint32_t id;
  uint64_t time;
  uint32_t thread, process;
  uint64_t unused;
} basic_record;

typedef struct {
  uint32_t caller, callee;
  uint64_t duration, self;
  bool recursive;
} sample;

typedef struct {
  uint32_t id;
  uint64_t start, callees;
} frame;

static uint32_t below(GRand *random, uint32_t limit) {
  return (uint32_t)g_rand_int_range(random, 0, (gint32)limit);
}

/* Besides the rare ones, a few are called from everywhere, and each part of the trace has some that
 * are called dozens of times, and without recursion. */
static uint32_t random_id(GRand *random, uint32_t functions, uint32_t position, unsigned depth) {
  switch (below(random, 3)) {
  case 0:
    return 1 + below(random, functions);
  case 1:
    return 1 + below(random, BUSY_FUNCTIONS);
  default:
    return functions + 1 + position / 2000 * DEEPEST + depth;
  }
}

static sample end_frame(frame *stack, unsigned depth, uint64_t time) {
  const uint64_t duration = time - stack[depth].start;
  sample ended = {stack[depth - 1].id, stack[depth].id, duration, duration - stack[depth].callees,
                  false};
  for (unsigned i = 1; i < depth; i++)
    ended.recursive |= stack[i].id == ended.callee;
  stack[depth - 1].callees += duration;
  return ended;
}

static GArray *random_log(GRand *random, uint32_t functions, GArray *samples) {
  GArray *log = g_array_new(FALSE, FALSE, sizeof(basic_record));
  const uint64_t header[4] = {3, 1000000000};
  g_array_append_vals(log, header, 1);
  frame stack[DEEPEST + 1] = {0};
  uint64_t time = 1;
  for (unsigned depth = 0; depth || log->len < RECORDS;) {
    time += below(random, 20000) ? below(random, 1u << below(random, 20)) : UINT64_C(1) << 32;
    const bool enters = !depth || (depth < DEEPEST && below(random, 2));
    if (enters) {
      stack[depth + 1] = (frame){random_id(random, functions, log->len, depth), time, 0};
      depth++;
    } else {
      sample ended = end_frame(stack, depth, time);
      g_array_append_val(samples, ended);
    }
    basic_record record = {.kind = !enters, .id = stack[depth].id, .time = time, .thread = 1};
    g_array_append_val(log, record);
    depth -= !enters;
  }
  return log;
}

static int by_function(const void *left, const void *right) {
  const sample *a = left, *b = right;
  return a->callee != b->callee ? XG_COMPARE(a->callee, b->callee)
                                : XG_COMPARE(a->duration, b->duration);
}

static int by_edge(const void *left, const void *right) {
  const sample *a = left, *b = right;
  return a->caller != b->caller ? XG_COMPARE(a->caller, b->caller) : by_function(a, b);
}

static void check_calls(const xg_calls *calls, const sample *sorted, size_t count) {
  uint64_t sum = 0, self = 0, total = 0;
  for (size_t i = 0; i < count; i++) {
    sum += sorted[i].duration;
    self += sorted[i].self;
    total += sorted[i].recursive ? 0 : sorted[i].duration;
  }
  assert_int_equal(calls->count, count);
  assert_int_equal(calls->sum, sum);
  assert_int_equal(calls->self, self);
  assert_int_equal(calls->total, total);
  assert_int_equal(calls->min, sorted[0].duration);
  assert_int_equal(calls->max, sorted[count - 1].duration);
  assert_int_equal(calls->percentiles[XG_MED_SLOT], sorted[count / 2].duration);
  assert_int_equal(calls->percentiles[XG_P90_SLOT], sorted[count * 9 / 10].duration);
  assert_int_equal(xg_histogram_percentile(calls->histogram, XG_P50),
                   xg_bucket_middle(xg_bucket_of(sorted[count / 2].duration)));
}

static void check_functions(const xg_profile *profile, const xg_edges *edges, GArray *samples) {
  g_array_sort(samples, by_function);
  const sample *next = (const void *)samples->data, *end = next + samples->len;
  for (uint32_t i = 1; i < profile->function_count; i++) {
    size_t count = 0, short_ones = 0;
    for (; next + count < end && next[count].callee == profile->functions[i].id; count++)
      short_ones += next[count].duration <= 1000;
    assert_true(count > 0);
    check_calls(&profile->functions[i].calls, next, count);
    xg_duration_range range = {.to = 1000};
    assert_null(xg_edges_count_ranges(edges, i, &range, 1));
    assert_int_equal(range.count, short_ones);
    next += count;
  }
  assert_ptr_equal(next, end);
}

static void check_edges(const xg_profile *profile, GArray *samples) {
  g_array_sort(samples, by_edge);
  const sample *next = (const void *)samples->data, *end = next + samples->len;
  for (const xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count; edge++) {
    size_t count = 0;
    while (next + count < end && next[count].caller == profile->functions[edge->caller].id &&
           next[count].callee == profile->functions[edge->callee].id)
      count++;
    assert_true(count > 0);
    check_calls(&edge->calls, next, count);
    next += count;
  }
  assert_ptr_equal(next, end);
}

static const char *no_name(void *context, uint32_t id) {
  (void)context;
  (void)id;
  return NULL;
}

static void check_replay(const GArray *log, GArray *samples, unsigned jobs, size_t memory) {
  memory_file file = memory_file_of(log->data, log->len * sizeof(basic_record));
  xg_input *input = NULL;
  const xg_reader *reader = NULL;
  xg_trace *trace = NULL;
  assert_null(xg_input_open(file.path, &input));
  assert_null(xg_reader_find(input, &reader));
  assert_null(reader->open_trace(input, &trace));
  trace->name = "random";
  trace->piece_halvings = 3;
  xg_passes passes = {.replay = {.traces = &trace,
                                 .trace_count = 1,
                                 .jobs = jobs,
                                 .filter = &(xg_filter){0},
                                 .namer = {no_name, NULL}}};
  xg_profile *profile = xg_profile_create();
  assert_null(xg_first_pass(&passes, XG_NEEDS_HISTOGRAMS, memory, profile));
  check_functions(profile, passes.edges, samples);
  check_edges(profile, samples);
  xg_profile_free(profile);
  xg_passes_clear(&passes);
  trace->methods->close(trace);
  xg_input_close(input);
  close(file.fd);
}

static void check_every_way(uint32_t functions) {
  for (guint32 seed = 1; seed <= 4; seed++) {
    GRand *random = g_rand_new_with_seed(seed);
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(sample));
    GArray *log = random_log(random, functions, samples);
    check_replay(log, samples, seed, seed % 2 ? 0 : 200000); /* the latter needs a scratch file */
    g_array_unref(log);
    g_array_unref(samples);
    g_rand_free(random);
  }
}

static void many_functions(void **state) {
  (void)state;
  check_every_way(9000);
}

static void many_edges_between_few_functions(void **state) {
  (void)state;
  check_every_way(300);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(many_functions),
                                     cmocka_unit_test(many_edges_between_few_functions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
