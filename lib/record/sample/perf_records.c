#include "record/sample/perf_records.h"

#include <string.h>

/* perf's bits for rax to rip and r8 to r15, and DWARF's numbers for those. */
enum { REGISTER_MASK = 0xff01ff };
static const uint8_t register_numbers[XG_REGISTERS] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                       8, 9, 10, 11, 12, 13, 14, 15};

/* A sample begins with it, and any other record ends with it. */
typedef struct {
  uint32_t pid, tid;
  uint64_t time, event;
} origin;

typedef struct {
  origin from;
  uint64_t period, register_kind;
  uint64_t registers[XG_REGISTERS];
  uint64_t room; /* so many bytes of stack follow, and then how many of them are valid */
} sample_fields;

struct perf_event_attr xg_perf_describe_event(uint64_t period) {
  struct perf_event_attr event = {.config = PERF_COUNT_SW_DUMMY,
                                  .sample_type =
                                      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
                                  .inherit = true,
                                  .task = true,
                                  .sample_id_all = true,
                                  .context_switch = true};
  if (period) {
    event.config = PERF_COUNT_SW_CPU_CLOCK;
    event.sample_period = period;
    event.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.sample_regs_user = REGISTER_MASK;
    event.sample_stack_user = XG_SAMPLED_STACK_BYTES;
  }
  return event;
}

static bool read_sample(const uint8_t *bytes, size_t size, xg_perf_report *report) {
  sample_fields fields;
  uint64_t valid = 0;
  if (size < sizeof fields)
    return false;
  memcpy(&fields, bytes, sizeof fields);
  if (fields.register_kind != PERF_SAMPLE_REGS_ABI_64)
    return false;
  if (fields.room && fields.room + sizeof valid <= size - sizeof fields)
    memcpy(&valid, bytes + sizeof fields + fields.room, sizeof valid);
  xg_sampled_stack *stack = xg_sampled_stack_create(MIN(valid, fields.room));
  memcpy(stack->bytes, bytes + sizeof fields, stack->size);
  stack->head.nanoseconds = fields.period;
  for (size_t i = 0; i < XG_REGISTERS; i++)
    stack->head.registers[register_numbers[i]] = fields.registers[i];
  *report = (xg_perf_report){
      fields.from.event, fields.from.tid, {fields.from.time, XG_SEEN_RUNNING, stack}};
  return true;
}

static xg_observation_kind kind_of(const struct perf_event_header *record) {
  if (record->type == PERF_RECORD_EXIT)
    return XG_SEEN_EXITING;
  if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
    return XG_SEEN_RESUMING;
  return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? XG_SEEN_PREEMPTED : XG_SEEN_BLOCKING;
}

bool xg_perf_read_record(const struct perf_event_header *record, xg_perf_report *report,
                         uint64_t *lost) {
  const uint8_t *bytes = (const uint8_t *)(record + 1);
  const size_t size = record->size - sizeof *record;
  origin from;
  if (record->size < sizeof *record + sizeof from)
    return false;
  if (record->type == PERF_RECORD_SAMPLE)
    return read_sample(bytes, size, report);
  if (record->type == PERF_RECORD_LOST) {
    uint64_t event_and_count[2];
    memcpy(event_and_count, bytes, sizeof event_and_count);
    *lost += event_and_count[1];
  }
  if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_EXIT)
    return false;
  memcpy(&from, bytes + size - sizeof from, sizeof from);
  *report = (xg_perf_report){from.event, from.tid, {from.time, kind_of(record), NULL}};
  return true;
}
