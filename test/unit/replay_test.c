/* Seeded random traces, written as real logs, must replay as the naive model says. */
#include "memory_file.h"
#include "naive_replay.h"
#include "plan/passes.h"
#include "read/reader.h"
#include "read/xray/fdr/fdr_marks.h"
#include "support/containers/array.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { P99_9 = 999000000 };

/* Small ids, sparse ones, and those of shared objects. */
static const uint32_t ids[NAIVE_FUNCTIONS] = {
    0, 1, 2, 3, 7, 64, 65, 1000, 100000, 2000000, 0x1000001, 0x1000002, 0xF000001};

typedef struct {
  unsigned depth, stack[400];
  uint64_t time;
} random_thread;

static unsigned below(GRand *random, unsigned limit) {
  return (unsigned)g_rand_int_range(random, 0, (gint32)limit);
}

static naive_record next_record(GRand *random, random_thread *thread, unsigned functions,
                                unsigned mishaps, unsigned usual_depth) {
  naive_record record = {.function = 1 + below(random, functions), .time = thread->time};
  bool mishap = below(random, 1000) < mishaps;
  if (mishap && below(random, 2)) {
    record.kind = XG_EXIT; /* an orphan, or one that unwinds */
    for (unsigned depth = thread->depth; depth > 0; depth--) {
      if (thread->stack[depth - 1] == record.function) {
        thread->depth = depth - 1;
        break;
      }
    }
  } else if (below(random, 2 * usual_depth) >= thread->depth) {
    record.kind = below(random, 20) ? XG_ENTER : XG_ENTER_WITH_ARGUMENT;
    thread->stack[thread->depth++] = record.function;
  } else {
    record.kind = below(random, 10) ? XG_EXIT : XG_TAIL_EXIT;
    record.function = thread->stack[--thread->depth];
  }
  return record;
}

static GArray *random_records(GRand *random) {
  unsigned threads = 1 + below(random, NAIVE_THREADS),
           functions = 1 + below(random, NAIVE_FUNCTIONS - 1);
  unsigned mishaps = (unsigned[]){0, 1, 50}[below(random, 3)];
  unsigned usual_depth = (unsigned[]){1, 6, 150}[below(random, 3)];
  unsigned step_bits = (unsigned[]){2, 10, 34}[below(random, 3)];
  unsigned run_length = (unsigned[]){2, 50, 3000}[below(random, 3)];
  random_thread state[NAIVE_THREADS] = {0};
  GArray *records = g_array_new(FALSE, FALSE, sizeof(naive_record));
  for (unsigned count = 1u << (4 + below(random, 14)), current = 0; count > 0; count--) {
    current = below(random, run_length) ? current : below(random, threads);
    random_thread *thread = &state[current];
    thread->time = MAX(thread->time, UINT64_C(1798000000000000000));
    thread->time += (uint64_t)below(random, 4) << below(random, step_bits);
    /* Odd, so that a clock that steps back does not repeat a record, as a fork would. */
    if (step_bits > 2 && below(random, 5000) < mishaps)
      thread->time -= 1000003 + below(random, 1000);
    naive_record record = next_record(random, thread, functions, mishaps, usual_depth);
    record.thread = current;
    g_array_append_val(records, record);
  }
  return records;
}

/* Most jumps enter their target at once, as our recorder writes it, and a few loop. */
static void add_jumps(GArray *records, GRand *random, random_thread *thread, naive_record record) {
  for (unsigned count = below(random, 200) ? below(random, 4) : 2 * XG_LONGEST_CHAIN; count > 0;
       count--) {
    const bool loops = count > 3;
    record.kind = XG_TAIL_EXIT;
    record.time = thread->time += below(random, 100);
    g_array_append_val(records, record);
    record.kind = below(random, 20) ? XG_ENTER : XG_ENTER_WITH_ARGUMENT;
    record.function = 1 + below(random, loops ? 2 : NAIVE_FUNCTIONS - 1);
    record.time = thread->time += loops || below(random, 4) ? 0 : 1 + below(random, 100);
    g_array_append_val(records, record);
  }
  thread->stack[thread->depth - 1] = record.function;
}

static GArray *random_jumps(GRand *random, bool with_ends) {
  const unsigned threads = 1 + below(random, NAIVE_THREADS), mishaps = 20 * below(random, 2);
  random_thread state[NAIVE_THREADS] = {0};
  GArray *records = g_array_new(FALSE, FALSE, sizeof(naive_record));
  for (unsigned count = 1u << (4 + below(random, 9)), current = 0; count > 0; count--) {
    current = below(random, 50) ? current : below(random, threads);
    random_thread *thread = &state[current];
    thread->time += 1 + below(random, 100);
    naive_record record = next_record(random, thread, NAIVE_FUNCTIONS - 1, mishaps, 6);
    record.thread = current;
    if (with_ends && !below(random, 300)) {
      record.kind = XG_STACK_ENDS;
      thread->depth = 0;
    }
    g_array_append_val(records, record);
    if (naive_is_entry(&record))
      add_jumps(records, random, thread, record);
  }
  return records;
}

static void put(GByteArray *bytes, uint64_t value, unsigned size, bool big_endian) {
  for (unsigned i = 0; i < size; i++)
    g_byte_array_append(bytes, &(guint8){(guint8)(value >> 8 * (big_endian ? size - 1 - i : i))},
                        1);
}

static void pad(GByteArray *bytes, unsigned size) {
  while (size--)
    g_byte_array_append(bytes, &(guint8){0xAA}, 1);
}

static GByteArray *start_log(unsigned version, unsigned type, bool big_endian) {
  GByteArray *log = g_byte_array_new();
  put(log, version, 2, big_endian);
  put(log, type, 2, big_endian);
  put(log, 3, 4, big_endian);
  put(log, 1000000000, 8, big_endian);
  pad(log, 16);
  return log;
}

static GByteArray *basic_log(const GArray *records, bool big_endian) {
  GByteArray *log = start_log(3, 0, big_endian);
  for (guint i = 0; i < records->len; i++) {
    const naive_record *record = &g_array_index(records, naive_record, i);
    const uint64_t fields[][2] = {{0, 2},
                                  {1, 1},
                                  {record->kind, 1},
                                  {ids[record->function], 4},
                                  {record->time, 8},
                                  {100 + record->thread, 4},
                                  {99, 4}};
    for (size_t j = 0; j < G_N_ELEMENTS(fields); j++)
      put(log, fields[j][0], (unsigned)fields[j][1], big_endian);
    pad(log, 8);
  }
  return log;
}

static void put_metadata(GByteArray *bytes, uint8_t tag, unsigned skip, uint64_t value) {
  put(bytes, tag, 1, false);
  put(bytes, 0, skip, false);
  put(bytes, value, 8, false);
  put(bytes, 0, 7 - skip, false);
}

static void put_fdr_record(GByteArray *buffer, const naive_record *record, uint64_t *time) {
  if (record->kind == XG_STACK_ENDS) {
    put(buffer, 0x11, 1, false);
    put(buffer, XG_END_MARK_BYTES, 8, false);
    put(buffer, XG_STACK_MARK, 7, false);
    put(buffer, 0, 1, false);
    put(buffer, record->time, 8, false);
    return;
  }
  if (record->time < *time || record->time - *time > INT32_MAX)
    put_metadata(buffer, 0x07, 0, *time = record->time);
  put(buffer, ids[record->function] << 4 | record->kind << 1, 4, false);
  put(buffer, record->time - *time, 4, false);
  *time = record->time;
  if (record->kind == XG_ENTER_WITH_ARGUMENT)
    put_metadata(buffer, 0x0D, 0, 42);
}

/* The buffers are shuffled, as in a ring that wrapped. */
static GByteArray *fdr_log(const GArray *records, GRand *random) {
  GPtrArray *buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
  GByteArray *current[NAIVE_THREADS] = {0};
  uint64_t times[NAIVE_THREADS] = {0};
  unsigned capacity = (unsigned[]){128, 16384, 400000}[below(random, 3)];
  for (guint i = 0; i < records->len; i++) {
    const naive_record *record = &g_array_index(records, naive_record, i);
    GByteArray **buffer = &current[record->thread];
    if (!*buffer || (*buffer)->len > capacity) {
      *buffer = g_byte_array_new();
      g_ptr_array_insert(buffers, (gint)below(random, buffers->len + 1), *buffer);
      put_metadata(*buffer, 0x01, 0, 100 + record->thread);
      put_metadata(*buffer, 0x09, 0, i);
      put_metadata(*buffer, 0x13, 0, 99);
      put_metadata(*buffer, 0x05, 2, times[record->thread] = record->time);
    }
    put_fdr_record(*buffer, record, &times[record->thread]);
  }
  GByteArray *log = start_log(5, 1, false);
  for (guint i = 0; i < buffers->len; i++) {
    const GByteArray *buffer = buffers->pdata[i];
    put_metadata(log, 0x0F, 0, buffer->len);
    g_byte_array_append(log, buffer->data, buffer->len);
  }
  g_ptr_array_unref(buffers);
  return log;
}

static const char *no_name(void *context, uint32_t id) {
  (void)context;
  (void)id;
  return NULL;
}

static xg_index index_jumps(const naive_knowledge *known) {
  xg_index jumps = {0};
  for (unsigned from = 1; from < NAIVE_FUNCTIONS; from++)
    for (unsigned to = 0; to < NAIVE_FUNCTIONS; to++)
      assert_true(!known->jumps[from][to] || xg_index_add(&jumps, xg_pair(ids[from], ids[to]), 1));
  return jumps;
}

static xg_profile *replay_log(GByteArray *log, const naive_knowledge *known, GRand *random) {
  memory_file file = memory_file_of(log->data, log->len);
  xg_input *input = NULL;
  const xg_reader *reader = NULL;
  xg_trace *trace = NULL;
  assert_null(xg_input_open(file.path, &input));
  assert_null(xg_reader_find(input, &reader));
  assert_null(reader->open_trace(input, &trace));
  trace->name = "random";
  trace->piece_halvings = below(random, 8); /* so that many calls span pieces */
  xg_index jumps = index_jumps(known);

  /* A filter that keeps everything must change nothing. */
  xg_filter filter = {.depth = below(random, 4) ? 0 : 100000};
  xg_passes passes = {.replay = {.traces = &trace,
                                 .trace_count = 1,
                                 .jobs = 1 + below(random, 4),
                                 .filter = &filter,
                                 .jumps = known->has_binary ? &jumps : NULL,
                                 .namer = {no_name, NULL}}};
  unsigned needs = XG_NEEDS_HISTOGRAMS | (below(random, 4) ? 0 : XG_NEEDS_STACKS);
  xg_profile *profile = xg_profile_create();
  profile->percentiles[profile->percentile_count++] = P99_9;
  assert_null(xg_first_pass(&passes, needs, below(random, 2) ? 0 : 4096, profile));
  xg_passes_clear(&passes);
  xg_index_clear(&jumps);
  trace->methods->close(trace);
  xg_input_close(input);
  close(file.fd);
  g_byte_array_unref(log);
  return profile;
}

static int compare_values(const void *a, const void *b) {
  return XG_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t sorted_sum(GArray *values) {
  g_array_sort(values, compare_values);
  uint64_t sum = 0;
  for (guint i = 0; i < values->len; i++)
    sum += g_array_index(values, uint64_t, i);
  return sum;
}

static uint64_t at_permille(const GArray *sorted, uint64_t permille) {
  return g_array_index(sorted, uint64_t, sorted->len * permille / 1000);
}

static void check_calls(const xg_calls *actual, const naive_calls *expected) {
  GArray *durations = expected->durations;
  assert_int_equal(actual->open, expected->open);
  assert_int_equal(actual->count, durations ? durations->len : 0);
  assert_int_equal(actual->self,
                   expected->open_self + (durations ? sorted_sum(expected->self_times) : 0));
  if (!durations)
    return;
  assert_int_equal(actual->sum, sorted_sum(durations));
  assert_int_equal(actual->min, at_permille(durations, 0));
  assert_int_equal(actual->max, g_array_index(durations, uint64_t, durations->len - 1));
  static const uint64_t permilles[] = {500, 900, 990, 999};
  for (size_t i = 0; i < G_N_ELEMENTS(permilles); i++)
    assert_int_equal(actual->percentiles[i], at_permille(durations, permilles[i]));
  assert_int_equal(xg_histogram_percentile(actual->histogram, XG_P90),
                   xg_bucket_middle(xg_bucket_of(at_permille(durations, 900))));
}

static unsigned number_of(const xg_profile *profile, uint32_t function) {
  unsigned number = 0;
  while (ids[number] != profile->functions[function].id)
    number++;
  return number;
}

static void check_profile(const xg_profile *profile, const naive_result *expected) {
  assert_memory_equal(&profile->anomalies, &expected->anomalies, sizeof(xg_anomalies));
  for (uint32_t i = 1; i < profile->function_count; i++) {
    const naive_calls *calls = &expected->functions[number_of(profile, i)];
    check_calls(&profile->functions[i].calls, calls);
    assert_int_equal(profile->functions[i].calls.total, calls->total);
    if (calls->durations)
      assert_int_equal(profile->functions[i].self_med, at_permille(calls->self_times, 500));
  }
  size_t edges = 0;
  for (unsigned i = 0; i < NAIVE_FUNCTIONS; i++)
    for (unsigned j = 0; j < NAIVE_FUNCTIONS; j++)
      edges += expected->edges[i][j].durations || expected->edges[i][j].open;
  assert_int_equal(profile->edge_count, edges);
  for (const xg_edge *edge = profile->edges; edge < profile->edges + edges; edge++) {
    const naive_calls *calls =
        &expected->edges[number_of(profile, edge->caller)][number_of(profile, edge->callee)];
    check_calls(&edge->calls, calls);
    if (!expected->anomalies.unwound) /* which makes further edges doubtful */
      assert_int_equal(edge->guessed, calls->guessed);
  }
  uint64_t self_in_stacks = 0;
  for (size_t i = 0; i < profile->stack_count; i++)
    self_in_stacks += profile->stacks[i].self;
  assert_int_equal(self_in_stacks, profile->stacks ? profile->whole : 0);
}

/* Returns how many jumps found their chain full. */
static unsigned check_replay(GArray *records, GByteArray *log, const naive_knowledge *known,
                             GRand *random) {
  naive_result expected;
  naive_replay(records, known, &expected);
  xg_profile *profile = replay_log(log, known, random);
  check_profile(profile, &expected);
  xg_profile_free(profile);
  naive_clear(&expected);
  g_array_unref(records);
  g_rand_free(random);
  return expected.full_chains;
}

static void replays_as_the_model_does(void **state) {
  (void)state;
  for (guint32 seed = 1; seed <= 200; seed++) {
    GRand *random = g_rand_new_with_seed(seed);
    GArray *records = random_records(random);
    check_replay(records, seed % 2 ? fdr_log(records, random) : basic_log(records, seed % 8 == 0),
                 &(naive_knowledge){0}, random);
  }
}

static void follows_the_jumps_of_a_binary(void **state) {
  (void)state;
  unsigned full_chains = 0;
  for (guint32 seed = 1; seed <= 60; seed++) {
    GRand *random = g_rand_new_with_seed(seed);
    naive_knowledge known = {.has_binary = true};
    for (unsigned from = 1; from < NAIVE_FUNCTIONS; from++)
      for (unsigned to = 0; to < NAIVE_FUNCTIONS; to++)
        known.jumps[from][to] = below(random, 3) != 0;
    GArray *records = random_jumps(random, false);
    full_chains += check_replay(records, fdr_log(records, random), &known, random);
  }
  assert_true(full_chains > 0);
}

static GByteArray *mark_as_ours(GByteArray *log) {
  static const char json[] = "{\"times_open_calls\": true}";
  put_metadata(log, 0x0F, 0, 48 + sizeof json - 1);
  put_metadata(log, 0x01, 0, 0);
  put_metadata(log, 0x05, 2, 0);
  put(log, 0x11, 1, false);
  put(log, sizeof json - 1, 8, false);
  put(log, XG_RECORDING_MARK, 7, false);
  return g_byte_array_append(log, (const guint8 *)json, sizeof json - 1);
}

static void follows_our_recorders_jumps_and_ends(void **state) {
  (void)state;
  unsigned full_chains = 0;
  for (guint32 seed = 1; seed <= 60; seed++) {
    GRand *random = g_rand_new_with_seed(seed);
    GArray *records = random_jumps(random, true);
    full_chains += check_replay(records, mark_as_ours(fdr_log(records, random)),
                                &(naive_knowledge){.ours = true}, random);
  }
  assert_true(full_chains > 0);
}

/* These calls recurse under an open one, which only the first piece has. */
static void finds_recursion_in_a_steady_loop(void **state) {
  (void)state;
  for (guint32 seed = 1; seed <= 8; seed++) {
    GArray *records = g_array_new(FALSE, FALSE, sizeof(naive_record));
    for (unsigned i = 1; i < 20000; i++) {
      naive_record record = {
          .function = MIN(i, 3), .kind = i > 3 && i % 2 ? XG_EXIT : XG_ENTER, .time = i};
      g_array_append_val(records, record);
    }
    check_replay(records, basic_log(records, false), &(naive_knowledge){0},
                 g_rand_new_with_seed(seed));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(replays_as_the_model_does),
                                     cmocka_unit_test(follows_the_jumps_of_a_binary),
                                     cmocka_unit_test(follows_our_recorders_jumps_and_ends),
                                     cmocka_unit_test(finds_recursion_in_a_steady_loop)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
