#include "record/output/fdr_writer.h"

#include "read/xray/fdr/fdr_marks.h"
#include "read/xray/fdr/fdr_records.h"
#include "record/clock.h"
#include "runtime/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FDR_LOG = 1, STEADY_COUNTER = 3, NOMINAL_BUFFER_BYTES = 1 << 16, RATE_AT = 8 };

_Static_assert((int)XG_RAW_ENTRY == XG_ENTER && (int)XG_RAW_EXIT == XG_EXIT &&
                   (int)XG_RAW_TAIL_EXIT == XG_TAIL_EXIT &&
                   (int)XG_RAW_ENTRY_WITH_ARGUMENT == XG_ENTER_WITH_ARGUMENT,
               "an event's head is copied into its record");

void xg_fdr_reserve(xg_fdr_writer *out, size_t size) {
  if (out->size + size > out->capacity)
    out->bytes = g_realloc(out->bytes, out->capacity = 2 * (out->size + size));
}

static void put(xg_fdr_writer *out, const void *bytes, size_t size) {
  xg_fdr_reserve(out, size);
  if (size)
    memcpy(out->bytes + out->size, bytes, size);
  out->size += size;
}

/* `first` takes `first_size` bytes, and `second` follows it. */
static void put_metadata(xg_fdr_writer *out, uint8_t kind, uint64_t first, size_t first_size,
                         uint64_t second) {
  uint8_t record[2 * XG_FDR_METADATA_BYTES] = {kind};
  memcpy(record + 1, &first, first_size);
  memcpy(record + 1 + first_size, &second, sizeof second);
  put(out, record, XG_FDR_METADATA_BYTES);
}

void xg_fdr_begin(xg_fdr_writer *out, xg_buffer_head head) {
  out->size = out->first_ticks = out->details_end = 0;
  out->has_calls = false;
  out->ticks = head.ticks;
  put_metadata(out, XG_FDR_EXTENTS, 0, 0, 0);
  put_metadata(out, XG_FDR_NEW_BUFFER, head.tid, sizeof head.tid, 0);
  /* llvm-xray puts buffers in order only if their seconds and their fractions both rise. */
  put_metadata(out, XG_FDR_CLOCK, head.order, sizeof(uint64_t), MIN(head.order, UINT32_MAX));
  put_metadata(out, XG_FDR_PROCESS, head.pid, sizeof head.pid, 0);
  put_metadata(out, XG_FDR_CPU, 0, sizeof(uint16_t), head.ticks);
}

void xg_fdr_set_time(xg_fdr_writer *out, uint64_t ticks) {
  out->ticks = ticks;
  if (out->size == XG_BUFFER_HEAD_BYTES)
    out->size -= XG_FDR_METADATA_BYTES;
  put_metadata(out, XG_FDR_CPU, 0, sizeof(uint16_t), ticks);
}

void xg_fdr_function(xg_fdr_writer *out, unsigned kind, uint32_t id, uint64_t ticks) {
  uint64_t delta = ticks - MIN(ticks, out->ticks);
  out->ticks += delta;
  out->has_calls = true;
  out->first_ticks = out->first_ticks ? out->first_ticks : out->ticks;
  if (delta > UINT32_MAX) {
    put_metadata(out, XG_FDR_TIME_RESET, out->ticks, sizeof out->ticks, 0);
    delta = 0;
  }
  put(out, &(uint64_t){xg_fdr_function_record(xg_function_head(id, kind), delta)},
      XG_FDR_FUNCTION_BYTES);
}

void xg_fdr_splice(xg_fdr_writer *out, const uint8_t *records, size_t size, uint64_t start,
                   uint64_t length) {
  xg_fdr_set_time(out, start);
  put(out, records, size);
  out->ticks += length;
  out->has_calls = true;
  out->first_ticks = out->first_ticks ? out->first_ticks : start;
}

void xg_fdr_argument(xg_fdr_writer *out, uint64_t argument) {
  put_metadata(out, XG_FDR_ARGUMENT, argument, sizeof argument, 0);
}

void xg_fdr_custom_event(xg_fdr_writer *out, const GByteArray *payload) {
  put_metadata(out, XG_FDR_CUSTOM_EVENT, payload->len, sizeof(uint32_t), 0);
  put(out, payload->data, payload->len);
}

void xg_fdr_typed_event(xg_fdr_writer *out, uint16_t type, const void *payload, size_t size) {
  put_metadata(out, XG_FDR_TYPED_EVENT, size, sizeof(uint64_t), type);
  put(out, payload, size);
}

/* llvm-xray refuses a log with an empty event, so no frames are one byte. */
void xg_fdr_stack(xg_fdr_writer *out, const uint32_t *ids, size_t count) {
  out->first_ticks = out->first_ticks ? out->first_ticks : out->ticks;
  xg_fdr_typed_event(out, XG_STACK_MARK, count ? (const void *)ids : "",
                     MAX(count * sizeof *ids, 1));
}

void xg_fdr_waits(xg_fdr_writer *out, const xg_waits *waits) {
  if (memcmp(waits, &(xg_waits){0}, sizeof *waits) != 0)
    xg_fdr_typed_event(out, XG_WAIT_MARK, waits,
                       sizeof *waits->of *
                           (waits->of[XG_SUSPENDED] ? XG_WAIT_KINDS : XG_SUSPENDED));
}

enum { LONGEST_NUMBER = 10, LARGEST_DETAILS = 1 << 12 };

static size_t encode_number(uint8_t *bytes, uint64_t number) {
  size_t size = 0;
  for (; number >= 0x80; number >>= 7)
    bytes[size++] = (uint8_t)(number | 0x80);
  bytes[size++] = (uint8_t)number;
  return size;
}

static void put_number(xg_fdr_writer *out, uint64_t number) {
  xg_fdr_reserve(out, LONGEST_NUMBER);
  out->size += encode_number(out->bytes + out->size, number);
}

/* Returns where the detail's fields begin, for end_detail. */
static size_t begin_detail(xg_fdr_writer *out, xg_detail_kind kind) {
  if (out->size != out->details_end || out->size - out->details_at > LARGEST_DETAILS) {
    out->details_at = out->size;
    xg_fdr_typed_event(out, XG_DETAILS_MARK, NULL, 0);
  }
  put_number(out, kind);
  return out->size;
}

static void end_detail(xg_fdr_writer *out, size_t fields_at) {
  uint8_t prefix[LONGEST_NUMBER];
  const size_t size = out->size - fields_at, prefix_size = encode_number(prefix, size);
  xg_fdr_reserve(out, prefix_size);
  memmove(out->bytes + fields_at + prefix_size, out->bytes + fields_at, size);
  memcpy(out->bytes + fields_at, prefix, prefix_size);
  out->details_end = out->size += prefix_size;
  const uint32_t payload_size = (uint32_t)(out->size - out->details_at - XG_FDR_METADATA_BYTES);
  memcpy(out->bytes + out->details_at + 1, &payload_size, sizeof payload_size);
}

static void put_place(xg_fdr_writer *out, const xg_fdr_place *place) {
  put_number(out, place->function);
  put_number(out, (uint32_t)place->offset);
  put_number(out, place->frame_count);
  for (size_t i = 0; i < place->frame_count; i++)
    put_number(out, place->frames[i]);
}

void xg_fdr_count(xg_fdr_writer *out, uint32_t caller, uint32_t callee, uint64_t calls,
                  bool placed) {
  const size_t fields_at = begin_detail(out, placed ? XG_COUNT_DETAIL : XG_UNPLACED_COUNT_DETAIL);
  put_number(out, caller);
  put_number(out, callee);
  put_number(out, calls);
  end_detail(out, fields_at);
}

void xg_fdr_sample(xg_fdr_writer *out, uint64_t ticks, uint64_t weight, bool in_recorder,
                   const xg_fdr_place *place) {
  const size_t fields_at = begin_detail(out, XG_SAMPLE_DETAIL);
  put_number(out, ticks);
  put_number(out, weight);
  put_number(out, in_recorder);
  put_place(out, place);
  end_detail(out, fields_at);
}

static void put_text(xg_fdr_writer *out, const char *text) {
  put_number(out, strlen(text));
  put(out, text, strlen(text));
}

void xg_fdr_wait(xg_fdr_writer *out, xg_wait_kind kind, uint64_t start, uint64_t length,
                 const xg_fdr_place *place, const xg_fdr_cause *cause) {
  const size_t fields_at = begin_detail(out, XG_WAIT_DETAIL);
  put_number(out, start);
  put_number(out, length);
  put_number(out, kind);
  put_place(out, place ? place : &(xg_fdr_place){0});
  if (cause) {
    put_number(out, cause->key);
    put_text(out, cause->call);
    put_text(out, cause->on);
  }
  end_detail(out, fields_at);
}

void xg_fdr_release(xg_fdr_writer *out, uint64_t ticks, uint64_t key, const xg_fdr_place *place) {
  const size_t fields_at = begin_detail(out, XG_RELEASE_DETAIL);
  put_number(out, ticks);
  put_number(out, key);
  put_place(out, place);
  end_detail(out, fields_at);
}

void xg_fdr_label(xg_fdr_writer *out, const char *label, bool is_key) {
  const size_t fields_at = begin_detail(out, XG_LABEL_DETAIL);
  put_text(out, label);
  put_number(out, is_key);
  end_detail(out, fields_at);
}

void xg_fdr_thread_name(xg_fdr_writer *out, const char *name) {
  const size_t fields_at = begin_detail(out, XG_THREAD_NAME_DETAIL);
  put_text(out, name);
  end_detail(out, fields_at);
}

void xg_fdr_thread_end(xg_fdr_writer *out, uint64_t ticks) {
  uint8_t payload[XG_END_MARK_BYTES] = {0};
  memcpy(payload + 1, &ticks, sizeof ticks);
  xg_fdr_typed_event(out, XG_STACK_MARK, payload, sizeof payload);
}

void xg_fdr_end(xg_fdr_writer *out) {
  memcpy(out->bytes + 1, &(uint64_t){out->size - XG_FDR_METADATA_BYTES}, sizeof(uint64_t));
}

void xg_fdr_write_header(FILE *log) {
  const uint64_t header[] = {XG_FDR_NEWEST_VERSION | FDR_LOG << 16 | (uint64_t)STEADY_COUNTER << 32,
                             (uint64_t)llround(xg_ticks_per_second()), NOMINAL_BUFFER_BYTES, 0};
  fwrite(header, sizeof header, 1, log);
}

void xg_fdr_correct_rate(FILE *log) {
  uint64_t rate;
  if (!xg_ticks() || pread(fileno(log), &rate, sizeof rate, RATE_AT) != sizeof rate ||
      rate == XG_NANOSECONDS)
    return;
  rate = (uint64_t)llround(xg_ticks_per_second());
  fseek(log, RATE_AT, SEEK_SET);
  fwrite(&rate, sizeof rate, 1, log);
  fseek(log, 0, SEEK_END);
}

static void write_buffer(xg_fdr_writer *out, FILE *log) {
  xg_fdr_end(out);
  fwrite(out->bytes, out->size, 1, log);
  g_free(out->bytes);
}

void xg_fdr_write_recording(FILE *log, const xg_recording *recording) {
  char *text = NULL;
  size_t size = 0;
  FILE *memory = open_memstream(&text, &size);
  if (!memory)
    return;
  xg_json *json = xg_json_begin(memory);
  xg_recording_write(recording, NULL, json);
  xg_json_end(json);
  fclose(memory);
  xg_fdr_writer out = {0};
  xg_fdr_begin(&out, (xg_buffer_head){.ticks = xg_ticks()});
  xg_fdr_typed_event(&out, XG_RECORDING_MARK, text, size);
  write_buffer(&out, log);
  free(text);
}

void xg_fdr_write_stack(FILE *log, xg_buffer_head head, uint64_t missing, const uint32_t *ids,
                        size_t count) {
  xg_fdr_writer out = {0};
  xg_fdr_begin(&out, head);
  xg_fdr_waits(&out, &(xg_waits){.of[XG_IN_TRACER] = missing});
  xg_fdr_stack(&out, ids, count);
  write_buffer(&out, log);
}
