/* LLVM's own reading of a trace, which holds every record in memory. */
#ifndef XG_LLVM_TRACE_H
#define XG_LLVM_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xg_llvm_trace xg_llvm_trace;

typedef struct {
  uint16_t version, type;
  bool constant_tsc, nonstop_tsc;
  uint64_t ticks_per_second;
  size_t record_count;
} xg_llvm_header;

typedef enum {
  XG_LLVM_ENTER,
  XG_LLVM_EXIT,
  XG_LLVM_TAIL_EXIT,
  XG_LLVM_ENTER_WITH_ARGUMENT,
  XG_LLVM_CUSTOM_EVENT,
  XG_LLVM_TYPED_EVENT,
} xg_llvm_record_kind;

/* The pointers live as long as the trace. */
typedef struct {
  xg_llvm_record_kind kind;
  uint16_t cpu, type;
  uint32_t id, process, thread;
  uint64_t time;
  const uint64_t *arguments;
  size_t argument_count;
  const char *payload;
  size_t payload_size;
} xg_llvm_record;

/* On failure returns NULL, with LLVM's reason in *message, which the caller frees with free. */
xg_llvm_trace *xg_llvm_trace_load(const char *bytes, size_t size, char **message);
void xg_llvm_trace_free(xg_llvm_trace *trace);
xg_llvm_header xg_llvm_trace_header(const xg_llvm_trace *trace);
xg_llvm_record xg_llvm_trace_record(const xg_llvm_trace *trace, size_t index);

#ifdef __cplusplus
}
#endif

#endif
