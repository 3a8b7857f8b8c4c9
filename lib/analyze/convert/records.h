/* A trace as llvm-xray sees it: one list of records, each complete in itself. */
#ifndef XG_ANALYZE_CONVERT_RECORDS_H
#define XG_ANALYZE_CONVERT_RECORDS_H

#include "replay/pass.h"

/* The pointers last until the visitor returns. */
typedef struct {
  xg_event_kind kind; /* never XG_ARGUMENT */
  uint32_t id;        /* a custom or typed event has that of its thread's record before, or 0 */
  uint32_t process, thread;
  uint16_t cpu, payload_type;
  uint64_t time;
  const uint64_t *arguments;
  size_t argument_count;
  const char *payload;
  size_t payload_size;
} xg_record;

typedef xg_error *xg_record_visitor(void *context, const xg_record *record);

/* With `by_time`, interleaves the threads by time, in bounded memory. The records of one thread
 * always keep their order, even where its clock stepped back. */
xg_error *xg_list_records(const xg_replay *replay, bool by_time, xg_record_visitor *visit,
                          void *context);

#endif
