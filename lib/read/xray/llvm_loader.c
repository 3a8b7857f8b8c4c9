#include "read/xray/llvm_loader.h"

#include "llvm/trace.h"

#include <stdlib.h>

typedef struct {
  xg_trace trace; /* position and length count records */
  xg_llvm_trace *records;
} llvm_log;

static xg_error *rewind_log(xg_trace *trace) {
  trace->position = 0;
  return NULL;
}

static xg_error *add_record(xg_piece *piece, const xg_llvm_record *record) {
  xg_event event = {.kind = (uint8_t)record->kind, .id = record->id, .time = record->time};
  if (record->kind == XG_LLVM_CUSTOM_EVENT || record->kind == XG_LLVM_TYPED_EVENT) {
    event.kind = record->kind == XG_LLVM_TYPED_EVENT ? XG_TYPED_EVENT : XG_CUSTOM_EVENT;
    event.payload_type = record->type;
    event.id = xg_piece_add_payload(piece, record->payload, record->payload_size);
  } else if (!record->id) {
    return xg_fail("LLVM read a record of function 0, so the trace is damaged");
  }
  xg_error *error = xg_piece_add(piece, record->process, record->thread, record->cpu, event);
  for (size_t i = 0; i < record->argument_count && !error; i++)
    error = xg_piece_add(
        piece, record->process, record->thread, record->cpu,
        (xg_event){.kind = XG_ARGUMENT, .id = record->id, .time = record->arguments[i]});
  return error;
}

static xg_error *claim_records(xg_trace *trace, xg_piece *piece, bool *more) {
  *more = trace->position < trace->length;
  xg_error *error = NULL;
  while (!error && trace->position < trace->length &&
         piece->event_count < xg_piece_size(trace, XG_PIECE_EVENTS)) {
    xg_llvm_record record = xg_llvm_trace_record(((llvm_log *)trace)->records, trace->position++);
    error = add_record(piece, &record);
  }
  return error;
}

static void close_log(xg_trace *trace) {
  xg_llvm_trace_free(((llvm_log *)trace)->records);
  g_free(trace);
}

xg_error *xg_llvm_loader_open(xg_input *input, xg_trace **out) {
  static const xg_trace_methods methods = {
      .rewind = rewind_log, .claim = claim_records, .close = close_log};
  /* Not xg_input_read_all, whose limit is for formats that are always small. */
  char *bytes = g_try_malloc0(input->size + 1), *message = NULL;
  xg_error *error = bytes ? xg_input_read_at(input, 0, bytes, input->size) : xg_fail_memory();
  xg_llvm_trace *records = error ? NULL : xg_llvm_trace_load(bytes, input->size, &message);
  g_free(bytes);
  if (!error && !records)
    error = xg_fail("LLVM cannot read it (%s); try without --loader=llvm", message);
  free(message);
  if (error)
    return error;
  xg_llvm_header header = xg_llvm_trace_header(records);
  llvm_log *log = g_new(llvm_log, 1);
  *log = (llvm_log){{.methods = &methods,
                     .mode = header.type ? XG_FDR_MODE : XG_BASIC_MODE,
                     .version = header.version,
                     .constant_tsc = header.constant_tsc,
                     .nonstop_tsc = header.nonstop_tsc,
                     .ticks_per_second = header.ticks_per_second,
                     .length = header.record_count},
                    records};
  *out = &log->trace;
  return NULL;
}
