/* Random runs with tail calls and exceptions. The model knows what each run really did, and the
 * collector must find that out from the events alone. */
#include "made_up_program.h"
#include "read/xray/fdr/fdr_records.h"
#include "read/xray/header.h"
#include "record/clock.h"
#include "record/collect/thread_log.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { SEEDS = 60, STEPS = 3000, FRAME_BYTES = 48 };

typedef struct {
  uint32_t kind, id;
  uint64_t time;
  uint64_t stack; /* a hash of the ids that are open in the log before it */
} record;

typedef struct {
  uint32_t id;
  uint64_t start;
  bool jumped; /* to the next frame */
} frame;

typedef struct {
  GRand *chance;
  GArray *events, *records, *frames;
  GArray *call_sites; /* one for each real stack frame */
  uint64_t time;
  uint64_t durations[MADE_UP_FUNCTIONS + 1], calls[MADE_UP_FUNCTIONS + 1];
  size_t checked, cycles;
} model;

static uint32_t pick(model *run, int32_t count) {
  return (uint32_t)g_rand_int_range(run->chance, 0, count);
}

static frame *top_of(const model *run) {
  return &g_array_index(run->frames, frame, run->frames->len - 1);
}

static uint64_t mix(uint64_t hash, uint32_t id) {
  return hash * 31 + id;
}

static void expect_record(model *run, uint32_t kind, uint32_t id) {
  record next = {kind, id, run->time, 0};
  for (guint i = 0; i < run->frames->len; i++)
    if (!g_array_index(run->frames, frame, i).jumped)
      next.stack = mix(next.stack, g_array_index(run->frames, frame, i).id);
  g_array_append_val(run->records, next);
}

/* The stack pointer wraps around on the way down. */
static void store(model *run, uint32_t head, guint depth) {
  const uint16_t site = depth ? g_array_index(run->call_sites, uint16_t, depth - 1) : 0;
  run->time += 2 + pick(run, 50);
  const xg_raw_event event = {xg_stamp(run->time, site), head, {200 - depth * FRAME_BYTES}};
  g_array_append_val(run->events, event);
}

static void store_own(model *run, uint32_t id, xg_raw_kind kind) {
  store(run, xg_function_head(id, kind), run->call_sites->len);
}

static void push(model *run, uint32_t id) {
  expect_record(run, XG_ENTER, id);
  g_array_append_vals(run->frames, &(frame){id, run->time, false}, 1);
  run->calls[id]++;
}

static void pop(model *run) {
  run->durations[top_of(run)->id] += run->time - top_of(run)->start;
  g_array_set_size(run->frames, run->frames->len - 1);
}

static guint chain_start(const model *run) {
  guint first = run->frames->len - 1;
  while (first && g_array_index(run->frames, frame, first - 1).jumped)
    first--;
  return first;
}

static void leave(model *run, uint32_t kind) {
  expect_record(run, kind, top_of(run)->id);
  for (const guint first = chain_start(run); run->frames->len > first;)
    pop(run);
  g_array_set_size(run->call_sites, run->call_sites->len - 1);
}

static void call(model *run, uint32_t id, uint16_t site) {
  g_array_append_val(run->call_sites, site);
  store_own(run, id, XG_RAW_ENTRY);
  push(run, id);
}

static bool may_jump(const model *run, uint32_t to) {
  const uint32_t from = top_of(run)->id;
  return from == JUMPS_BY_POINTER ? to != g_array_index(run->frames, frame, chain_start(run)).id
                                  : jumps_directly(from, to);
}

static void jump(model *run) {
  uint32_t to;
  do
    to = 1 + pick(run, MADE_UP_FUNCTIONS);
  while (!may_jump(run, to));
  store_own(run, top_of(run)->id, XG_RAW_TAIL_EXIT);
  store_own(run, to, XG_RAW_ENTRY);
  expect_record(run, XG_TAIL_EXIT, top_of(run)->id);
  const bool cycles = run->frames->len - 1 - chain_start(run) == XG_LONGEST_CHAIN;
  run->cycles += cycles;
  if (cycles)
    pop(run);
  else
    top_of(run)->jumped = true;
  push(run, to);
}

/* The jump goes to untraced code. The caller then makes the same call again, or another. */
static void jump_away(model *run) {
  const uint16_t site = g_array_index(run->call_sites, uint16_t, run->call_sites->len - 1);
  const uint32_t next = 1 + pick(run, MADE_UP_FUNCTIONS);
  const bool needs_other_site = may_jump(run, next);
  store_own(run, top_of(run)->id, XG_RAW_TAIL_EXIT);
  leave(run, XG_TAIL_EXIT);
  call(run, next, site + needs_other_site);
}

static void unwind(model *run) {
  const guint catcher = pick(run, (int32_t)run->call_sites->len);
  store(run, XG_MARK_UNWOUND, catcher + 1);
  while (run->call_sites->len > catcher)
    leave(run, XG_EXIT);
}

static void finish(model *run) {
  store_own(run, top_of(run)->id, XG_RAW_EXIT);
  leave(run, XG_EXIT);
}

static void simulate(model *run) {
  const uint32_t calling = 35 + pick(run, 25); /* some runs get deep */
  store(run, XG_MARK_RESUMED, 0);
  for (int step = 0; step < STEPS; step++) {
    const uint32_t choice = run->frames->len ? pick(run, 100) : 0;
    if (choice < calling)
      call(run, 1 + pick(run, MADE_UP_FUNCTIONS), (uint16_t)pick(run, 3));
    else if (choice < 85)
      finish(run);
    else if (choice < 94)
      for (uint32_t count = pick(run, 100) ? 1 : 2 * XG_LONGEST_CHAIN; count > 0; count--)
        jump(run);
    else if (choice < 99 || pick(run, 10))
      jump_away(run);
    else
      unwind(run);
  }
  while (run->frames->len)
    finish(run);
}

static void check_buffer(void *context, const xg_buffer *buffer) {
  model *run = context;
  GArray *ids = xg_open_stack_ids(buffer->stack);
  uint64_t stack = 0;
  for (guint i = 0; i < ids->len; i++)
    stack = mix(stack, g_array_index(ids, uint32_t, i));
  g_array_unref(ids);
  xg_piece piece = {0};
  xg_fdr_cursor cursor = {
      .version = XG_FDR_NEWEST_VERSION, .offset = XG_FDR_METADATA_BYTES, .end = buffer->size};
  const size_t size = buffer->size - XG_FDR_METADATA_BYTES;
  uint8_t *bytes =
      memcpy(xg_piece_room(&piece, cursor.offset, size), buffer->bytes + cursor.offset, size);
  assert_null(xg_fdr_decode(&cursor, bytes, size, &piece));
  for (size_t i = 0; i < piece.event_count; i++) {
    assert_true(run->checked < run->records->len);
    const record *wanted = &g_array_index(run->records, record, run->checked++);
    assert_int_equal(piece.events[i].kind, wanted->kind);
    assert_int_equal(piece.events[i].id, wanted->id);
    assert_int_equal(piece.events[i].time, wanted->time);
    assert_true(i > 0 || stack == wanted->stack);
  }
  xg_piece_clear(&piece);
}

/* A limit on the depth, however high, keeps events off the fast path. */
static void check_collector(model *run, uint64_t max_depth) {
  xg_functions functions;
  xg_object object;
  make_up_functions(&functions, &object);
  xg_collector collector = {.functions = &functions,
                            .deliver = check_buffer,
                            .context = run,
                            .ticks_per_second = 1e9,
                            .max_depth = max_depth,
                            .keeps_stacks = true,
                            .times_calls = true,
                            .listening = true};
  xg_thread_log *thread = xg_thread_log_create(&collector, 1, 1);
  run->checked = 0;
  for (size_t done = 0; done < run->events->len;) {
    const size_t wanted = 1 + pick(run, 300);
    done += xg_thread_log_add(thread, &g_array_index(run->events, xg_raw_event, done),
                              MIN(wanted, run->events->len - done), false);
    if (pick(run, 2))
      xg_thread_log_flush(thread);
  }
  xg_thread_log_flush(thread);
  assert_int_equal(run->checked, run->records->len);
  for (uint32_t id = 1; id <= MADE_UP_FUNCTIONS; id++) {
    assert_int_equal(xg_traced_of(&functions, id)->calls, run->calls[id]);
    assert_int_equal(xg_traced_of(&functions, id)->timed.time, run->durations[id]);
  }
  xg_thread_log_free(thread);
  xg_collector_clear(&collector);
  free_made_up(&functions, &object);
}

static void both_paths_agree_with_the_model(void **state) {
  (void)state;
  size_t cycles = 0;
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    model run = {.chance = g_rand_new_with_seed(seed),
                 .events = g_array_new(FALSE, FALSE, sizeof(xg_raw_event)),
                 .records = g_array_new(FALSE, FALSE, sizeof(record)),
                 .frames = g_array_new(FALSE, FALSE, sizeof(frame)),
                 .call_sites = g_array_new(FALSE, FALSE, sizeof(uint16_t)),
                 .time = xg_ticks() + 1};
    simulate(&run);
    check_collector(&run, 0);
    check_collector(&run, UINT32_MAX);
    cycles += run.cycles;
    g_array_unref(run.call_sites);
    g_array_unref(run.frames);
    g_array_unref(run.records);
    g_array_unref(run.events);
    g_rand_free(run.chance);
  }
  assert_true(cycles > SEEDS);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(both_paths_agree_with_the_model)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
