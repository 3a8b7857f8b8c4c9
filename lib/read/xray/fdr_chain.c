/* Each link takes a system call, so workers follow sections of the file from a guessed start. A
 * section counts only if the chain before it arrives exactly there. */
#include "read/xray/fdr_chain.h"

#include "read/xray/fdr_records.h"
#include "support/bytes.h"
#include "support/containers/array.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
  OPENING_BYTES = 5 * XG_FDR_METADATA_BYTES,
  SEARCHED_BYTES = 1 << 17,
  LEAST_SECTION_BYTES = 1 << 20
};

static void read_opening(const uint8_t *record, size_t size, xg_fdr_buffer *buffer) {
  for (; size >= XG_FDR_METADATA_BYTES && (*record & 1); size -= XG_FDR_METADATA_BYTES) {
    if (*record == XG_FDR_NEW_BUFFER)
      buffer->threadless = xg_load32(record + 1, false) == 0;
    if (*record == XG_FDR_CLOCK)
      buffer->microseconds = xg_load64(record + 1, false) * 1000000 + xg_load32(record + 9, false);
    if (*record == XG_FDR_CPU) {
      buffer->first_time = xg_load64(record + 3, false);
      return;
    }
    record += XG_FDR_METADATA_BYTES;
  }
}

/* Notes the buffer at *offset, and moves on to the next. */
static xg_error *add_buffer(xg_fdr_index *index, const xg_xray_header *header, uint64_t *offset) {
  uint8_t opening[OPENING_BYTES];
  uint64_t rest = index->input->size - *offset, size = header->buffer_capacity;
  size_t known = MIN(rest, sizeof opening);
  xg_error *error = xg_input_read_at(index->input, *offset, opening, known);
  if (error)
    return error;
  /* Buffers of version 1 are all of one size. Later ones begin with theirs. */
  size_t prefix = header->trace.version > 1 ? XG_FDR_METADATA_BYTES : 0;
  if (opening[0] != (prefix ? XG_FDR_EXTENTS : XG_FDR_NEW_BUFFER))
    return xg_fail_damaged(*offset, "no buffer begins where one should");
  if (rest < prefix) {
    index->cut = true;
    *offset += rest;
    return NULL;
  }
  if (prefix)
    size = xg_load64(opening + 1, false);
  else if (size < XG_FDR_METADATA_BYTES)
    return xg_fail("its header gives buffers a size of %" PRIu64 ", so it is damaged", size);
  index->cut = size > rest - prefix;
  size = MIN(size, rest - prefix);
  if (size > UINT32_MAX)
    return xg_fail("byte %" PRIu64 ": a buffer of 4 GiB or more, which is the limit", *offset);

  xg_fdr_buffer buffer = {.offset = *offset + prefix, .size = (uint32_t)size};
  read_opening(opening + prefix, MIN(size, known - prefix), &buffer);
  *offset = buffer.offset + size;
  if (!XG_RESERVE(index->buffers, index->capacity, index->count + 1))
    return xg_fail_memory();
  if (size)
    index->buffers[index->count++] = buffer;
  return NULL;
}

static xg_error *follow(xg_fdr_index *index, const xg_xray_header *header, uint64_t *offset,
                        uint64_t limit) {
  xg_error *error = NULL;
  while (*offset < limit && !error)
    error = add_buffer(index, header, offset);
  return error;
}

/* The first place from `offset` on that looks like the start of a buffer, or 0. */
static uint64_t guess_start(const xg_input *input, uint64_t offset) {
  const size_t size = MIN(input->size - offset, SEARCHED_BYTES);
  uint8_t *bytes = g_malloc(size);
  xg_error *error = xg_input_read_at(input, offset, bytes, size);
  uint64_t start = 0;
  for (size_t at = 0; !error && !start && at + OPENING_BYTES <= size; at++)
    if (bytes[at] == XG_FDR_EXTENTS && bytes[at + XG_FDR_METADATA_BYTES] == XG_FDR_NEW_BUFFER &&
        bytes[at + (size_t)2 * XG_FDR_METADATA_BYTES] == XG_FDR_CLOCK)
      start = offset + at;
  xg_error_free(error);
  g_free(bytes);
  return start;
}

typedef struct {
  xg_fdr_index found;
  uint64_t start, end; /* of what was found; `start` is 0 if that is of no use */
} section;

typedef struct {
  const xg_input *input;
  const xg_xray_header *header;
  section *sections;
  unsigned count;
  atomic_uint next;
} scouting;

static uint64_t border(const scouting *job, unsigned number) {
  return number == job->count ? job->input->size : job->input->size / job->count * number;
}

static void scout(void *context, unsigned worker) {
  (void)worker;
  scouting *job = context;
  for (unsigned number; (number = atomic_fetch_add(&job->next, 1)) < job->count;) {
    section own = {.found.input = job->input};
    own.start = own.end =
        number ? guess_start(job->input, border(job, number)) : XG_XRAY_HEADER_BYTES;
    xg_error *error =
        own.start ? follow(&own.found, job->header, &own.end, border(job, number + 1)) : NULL;
    own.start = error ? 0 : own.start;
    xg_error_free(error);
    job->sections[number] = own;
  }
}

static xg_error *append(xg_fdr_index *index, const xg_fdr_index *more) {
  if (!XG_RESERVE(index->buffers, index->capacity, index->count + more->count))
    return xg_fail_memory();
  if (more->count)
    memcpy(index->buffers + index->count, more->buffers, more->count * sizeof *more->buffers);
  index->count += more->count;
  index->cut |= more->cut;
  return NULL;
}

xg_error *xg_fdr_follow_chain(xg_fdr_index *index, const xg_xray_header *header) {
  const xg_input *input = index->input;
  const unsigned count = (unsigned)MIN(input->size / LEAST_SECTION_BYTES + 1, MAX(input->jobs, 1));
  scouting job = {input, header, g_new0(section, count), count, 0};
  xg_parallel(count, scout, &job);
  uint64_t offset = XG_XRAY_HEADER_BYTES;
  xg_error *error = NULL;
  for (unsigned i = 0; i < count; i++) {
    section *next = &job.sections[i];
    if (!error && next->start == offset) {
      error = append(index, &next->found);
      offset = next->end;
    }
    if (!error)
      error = follow(index, header, &offset, border(&job, i + 1));
    g_free(next->found.buffers);
  }
  g_free(job.sections);
  return error;
}
