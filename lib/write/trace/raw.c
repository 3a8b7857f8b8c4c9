/* A little-endian basic-mode log of version 3, whatever mode and version the trace had. */
#include "support/containers/append.h"
#include "write/trace/conversion.h"

enum { VERSION = 3, RECORD_BYTES = 32, FUNCTION_RECORD = 0, ARGUMENT_RECORD = 1 };

typedef struct {
  GString *bytes;
  FILE *out;
  uint64_t dropped_events;
} encoder;

static void append_words(encoder *to, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t words[RECORD_BYTES / 8] = {GUINT64_TO_LE(a), GUINT64_TO_LE(b), GUINT64_TO_LE(c)};
  memcpy(xg_extend(to->bytes, sizeof words), words, sizeof words);
  xg_flush_when_long(to->bytes, to->out);
}

static xg_error *write_record(void *context, const xg_record *record) {
  encoder *to = context;
  if (record->kind > XG_ENTER_WITH_ARGUMENT) {
    to->dropped_events++;
    return NULL;
  }
  uint64_t id = (uint64_t)record->id << 32, ids = record->thread | (uint64_t)record->process << 32;
  uint32_t start = FUNCTION_RECORD | (record->cpu & 0xFFu) << 16 | (uint32_t)record->kind << 24;
  append_words(to, start | id, record->time, ids);
  for (size_t i = 0; i < record->argument_count; i++)
    append_words(to, ARGUMENT_RECORD | id, ids, record->arguments[i]);
  return NULL;
}

xg_error *xg_write_raw_trace(const xg_document *document, FILE *out) {
  xg_stream *trace = document->stream;
  encoder to = {.bytes = g_string_new(NULL), .out = out};
  uint64_t flags = (uint64_t)(trace->constant_tsc | trace->nonstop_tsc << 1);
  append_words(&to, VERSION | flags << 32, trace->ticks_per_second, 0);
  xg_error *error = trace->records(trace, document->conversion->by_time, write_record, &to);
  xg_flush_and_free(to.bytes, out);
  if (to.dropped_events)
    xg_note(document->notes, "a raw log cannot hold the %s; -f yaml keeps them",
            xg_human_counted(to.dropped_events, "custom or typed event").text);
  if (trace->has_own_names)
    xg_note(document->notes, "a raw log cannot hold the names in %s; -f yaml keeps them",
            trace->title);
  return error;
}
