/* Fuzzes the collector with an arena that its program has written over. Whatever is in it, the log
 * must stay one that can be read.
 *
 * The input is a byte of settings, and then steps: a target, an offset, a size, and that many
 * bytes.
 */
#include "../unit/made_up_program.h"
#include "read/xray/fdr/fdr_records.h"
#include "read/xray/header.h"
#include "record/collect/drain.h"
#include "record/tracee/unwind.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum { CONTROLS, SLOTS, FIRST_CHUNK, ROUND = FIRST_CHUNK + 4, SWEEP, CUT, TARGETS };
enum { STEP_BYTES = 3, OFFSET_UNIT = 4 };

static void check_buffer(void *context, const xg_buffer *buffer) {
  (void)context;
  xg_piece piece = {0};
  xg_fdr_cursor cursor = {.version = XG_FDR_NEWEST_VERSION,
                          .marked = true,
                          .offset = XG_FDR_METADATA_BYTES,
                          .end = buffer->size};
  const size_t size = buffer->size - XG_FDR_METADATA_BYTES;
  uint8_t *bytes = xg_piece_room(&piece, cursor.offset, size);
  memcpy(bytes, buffer->bytes + cursor.offset, size);
  const xg_error *error = xg_fdr_decode(&cursor, bytes, size, &piece);
  if (error)
    g_error("%s", xg_error_message(error));
  xg_piece_clear(&piece);
  g_array_unref(xg_open_stack_ids(buffer->stack));
}

static GArray *unwind(void *unwinder, const GByteArray *copy) {
  return xg_unwind(unwinder, copy);
}

static void cut(xg_drain *drain) {
  XG_EACH_DRAINED(thread, drain) {
    xg_buffer last;
    xg_thread_log_watched_for(thread->log, 0);
    xg_thread_log_prepare_cut(thread->log, xg_drain_end_of(drain, thread));
    if (xg_thread_log_cut(thread->log, xg_drain_end_of(drain, thread), &last))
      check_buffer(NULL, &last);
  }
}

static void do_step(xg_drain *drain, unsigned target, size_t offset, const uint8_t *bytes,
                    size_t size) {
  xg_segment *first = drain->arena.segments;
  if (target < ROUND) {
    void *start = target == CONTROLS ? (void *)drain->arena.controls
                  : target == SLOTS  ? (void *)first->slots
                                     : &first->chunks[target - FIRST_CHUNK];
    memcpy((char *)start + offset, bytes, size);
  }
  for (size_t i = 0; i < XG_SEGMENT_CHUNKS; i++)
    first->slots[i].pid_namespace = 0; /* keeps it away from real processes */
  if (target == ROUND)
    xg_drain_round(drain, offset);
  if (target == SWEEP)
    xg_drain_sweep(drain);
  if (target == CUT)
    cut(drain);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const uint8_t settings = size ? *bytes : 0;
  xg_functions functions;
  xg_object object;
  make_up_functions(&functions, &object);
  xg_traced_of(&functions, 2)->watched = true;
  xg_traced_of(&functions, 3)->left_out = true;
  GArray *nothing = g_array_new(FALSE, FALSE, 1);
  xg_unwinder *unwinder = xg_unwinder_create(nothing, 0, &functions);
  xg_collector collector = {.functions = &functions,
                            .deliver = check_buffer,
                            .unwind = unwind,
                            .context = unwinder,
                            .ticks_per_second = 1e9,
                            .min_ticks = settings & 1 ? 100 : 0,
                            .max_depth = settings & 2,
                            .most_bytes = settings & 4 ? XG_CHUNK_BYTES + 300 : 0,
                            .keeps_stacks = settings & 8,
                            .times_calls = settings & 16,
                            .generation = settings >> 7,
                            .listening = true};
  xg_drain drain;
  int shared = -1;
  if (xg_drain_open(&drain, &collector, XG_SEGMENT_CHUNKS, &shared))
    abort();
  for (size_t at = 1; at + STEP_BYTES <= size; at += STEP_BYTES + bytes[at + 2])
    do_step(&drain, bytes[at] % TARGETS, bytes[at + 1] * OFFSET_UNIT, bytes + at + STEP_BYTES,
            MIN(bytes[at + 2], size - at - STEP_BYTES));
  xg_drain_catch_up(&drain);
  XG_EACH_DRAINED(thread, &drain) {
    xg_thread_log_end(thread->log, xg_drain_end_of(&drain, thread));
  }
  xg_close(&shared);
  xg_drain_close(&drain);
  xg_collector_clear(&collector);
  xg_unwinder_free(unwinder);
  g_array_unref(nothing);
  free_made_up(&functions, &object);
  return 0;
}
