/* Reads what the probes ask for at a function's entry. Only the kernel touches the program's
 * memory, so a bad pointer cannot fault. */
#include "runtime/trace/thread.h"

#include <limits.h>

typedef struct {
  const xg_thread *thread;
  const xg_registers *registers;
  bool failed;
} reading;

static void read_bytes(reading *job, void *to, uint64_t address, size_t size) {
  const bool may_read = xg_can(job->thread, XG_CALLS_STACKS);
  if (!may_read)
    xg_count_missed(XG_MISSED_LABELS);
  job->failed = job->failed || !may_read || address < XG_PAGE_BYTES ||
                xg_copy_mapped(job->thread, to, (const char *)address, size) != size;
}

/* The program can write over the operand, so it is a copy, and no part of it is trusted. */
static uint64_t evaluate(reading *job, xg_operand operand) {
  const xg_registers *at = job->registers;
  const uint64_t bases[XG_OPERAND_BASES] = {
      at->rdi, at->rsi, at->rdx, at->rcx, at->r8, at->r9, (uint64_t)(at + 1), 0};
  const unsigned high_bit = operand.low_bit + operand.bits;
  job->failed |= !operand.bits || high_bit > XG_WORD_BITS || operand.loads > XG_MOST_LOADS;
  uint64_t value = bases[operand.base % XG_OPERAND_BASES] + operand.start;
  for (unsigned i = 0; i < operand.loads && !job->failed; i++) {
    uint64_t word = 0;
    read_bytes(job, &word, value,
               i + 1 < operand.loads ? sizeof word : (high_bit + CHAR_BIT - 1) / CHAR_BIT);
    value = word + (uint64_t)(int64_t)operand.offsets[i];
  }
  if (job->failed)
    return 0;
  value <<= XG_WORD_BITS - high_bit;
  return operand.is_signed ? (uint64_t)((int64_t)value >> (XG_WORD_BITS - operand.bits))
                           : value >> (XG_WORD_BITS - operand.bits);
}

/* A short one lies in the object itself, after a byte that has twice its length. */
static uint64_t find_libcxx_text(reading *job, uint64_t object, uint64_t *length) {
  uint64_t words[3] = {0};
  read_bytes(job, words, object, sizeof words);
  const bool is_long = words[0] & 1;
  *length = is_long ? words[1] : (uint8_t)words[0] / 2;
  return is_long ? words[2] : object + 1;
}

/* It reads a page at a time, since a text may end just before memory does. Returns the size, which
 * is one above the limit if the text was cut. */
static size_t read_text(reading *job, const xg_probe *probe, char text[XG_LONGEST_TEXT + 1]) {
  uint64_t address = evaluate(job, probe->value), length = 0;
  if (probe->form == XG_FORM_LIBCXX_STRING)
    address = find_libcxx_text(job, address, &length);
  else
    length = evaluate(job, probe->length);
  const size_t wanted = length <= XG_LONGEST_TEXT ? length : XG_LONGEST_TEXT + 1;
  size_t size = 0;
  while (size < wanted && !job->failed) {
    const size_t in_page = XG_PAGE_BYTES - (address + size) % XG_PAGE_BYTES;
    const size_t end = size + in_page < wanted ? size + in_page : wanted;
    read_bytes(job, text + size, address + size, end - size);
    for (; size < end && !job->failed; size++)
      if (!text[size] && probe->form == XG_FORM_TEXT)
        return size;
  }
  return job->failed ? 0 : size;
}

/* FNV-1a. */
static uint64_t hash(const char *text, size_t size) {
  uint64_t sum = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < size; i++)
    sum = (sum ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
  return sum;
}

static bool add_value(xg_thread *thread, const xg_registers *registers, const xg_probe *probe,
                      uint32_t marked) {
  reading job = {thread, registers, false};
  char text[XG_LONGEST_TEXT + 1];
  const bool is_text = probe->form != XG_FORM_NUMBER;
  const size_t size = is_text ? read_text(&job, probe, text) : 0;
  const xg_probed_value value = {is_text ? hash(text, size) : evaluate(&job, probe->value), 0};
  return xg_add_payload(thread, text, probe->purpose == XG_FOR_SPAN_START ? 0 : size) &&
         xg_make_room(thread) && xg_add_payload(thread, &value, sizeof value) &&
         xg_add_mark(thread, XG_MARK_VALUE, marked | (job.failed ? XG_VALUE_UNREAD : 0), xg_now());
}

bool xg_add_values(xg_thread *thread, const xg_registers *entry, bool *of_span) {
  const uint32_t count = xg_shared->probe_count;
  uint32_t first = XG_VALUE_FIRST;
  for (uint32_t i = 0; i < count && i < XG_MOST_PROBES; i++) {
    const xg_probe *probe = &xg_shared->probes[i];
    if (probe->site != entry->site_address || probe->id != xg_head_id(entry->head))
      continue;
    if (!add_value(thread, entry, probe, i | first))
      return false;
    first = 0;
    *of_span |= probe->purpose != XG_FOR_LABEL;
  }
  return true;
}
