/* What we ask of a perf event, and how its records read. */
#ifndef XG_RECORD_SAMPLE_PERF_RECORDS_H
#define XG_RECORD_SAMPLE_PERF_RECORDS_H

#include "record/sample/perf_rings.h"

#include <linux/perf_event.h>

enum { XG_LARGEST_PERF_RECORD = XG_SAMPLED_STACK_BYTES + 512 };

/* For `period`, see xg_perf_rings_follow. */
struct perf_event_attr xg_perf_describe_event(uint64_t period);
/* False if the record is no report. Its time is in nanoseconds. Adds to *lost what the kernel says
 * it has dropped. */
bool xg_perf_read_record(const struct perf_event_header *record, xg_perf_report *report,
                         uint64_t *lost);

#endif
