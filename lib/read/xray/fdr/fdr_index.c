#include "read/xray/fdr/fdr_index.h"

#include "read/xray/fdr/fdr_marks.h"
#include "read/xray/fdr/fdr_scan.h"
#include "support/containers/array.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 16384 };

/* The monotonic clock comes first, since the other can be set back. */
static int compare_starts(const xg_fdr_buffer *a, const xg_fdr_buffer *b) {
  return a->microseconds != b->microseconds ? XG_COMPARE(a->microseconds, b->microseconds)
                                            : XG_COMPARE(a->first_time, b->first_time);
}

static int compare_buffers(const void *left, const void *right) {
  const xg_fdr_buffer *a = left, *b = right;
  int order = compare_starts(a, b);
  return order ? order : XG_COMPARE(a->offset, b->offset);
}

static xg_error *digest_of(const xg_input *input, const xg_fdr_buffer *buffer, char **digest) {
  GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA1);
  uint8_t block[BLOCK_BYTES];
  xg_error *error = NULL;
  for (uint64_t done = 0; done < buffer->size && !error; done += sizeof block) {
    size_t size = MIN(buffer->size - done, sizeof block);
    error = xg_input_read_at(input, buffer->offset + done, block, size);
    g_checksum_update(checksum, block, (gssize)size);
  }
  *digest = g_strdup(g_checksum_get_string(checksum));
  g_checksum_free(checksum);
  return error;
}

/* Only buffers that began at the same moment can be the same. */
static xg_error *drop_duplicates(xg_fdr_index *index) {
  GHashTable *seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  xg_fdr_buffer *buffers = index->buffers;
  size_t kept = 0;
  xg_error *error = NULL;
  bool ties_previous = false;
  for (size_t i = 0; i < index->count && !error; i++) {
    bool ties_next = i + 1 < index->count && compare_starts(&buffers[i], &buffers[i + 1]) == 0;
    char *digest = NULL;
    if (ties_previous || ties_next)
      error = digest_of(index->input, &buffers[i], &digest);
    if (!digest || g_hash_table_add(seen, digest))
      buffers[kept++] = buffers[i];
    if (ties_previous && !ties_next)
      g_hash_table_remove_all(seen);
    ties_previous = ties_next;
  }
  index->duplicates = index->count - kept;
  index->count = kept;
  g_hash_table_unref(seen);
  return error;
}

xg_error *xg_fdr_index_build(const xg_input *input, const xg_xray_header *header,
                             xg_fdr_index *index, xg_recording *recording) {
  *index = (xg_fdr_index){.input = input};
  xg_error *error = xg_fdr_scan(index, header);
  if (!error)
    error = xg_fdr_take_recording(index, header->trace.version, recording);
  if (error || !index->count)
    return error;
  qsort(index->buffers, index->count, sizeof *index->buffers, compare_buffers);
  return drop_duplicates(index);
}

static xg_error *common_start(const xg_input *a_input, const xg_fdr_buffer *a,
                              const xg_input *b_input, const xg_fdr_buffer *b, uint32_t *length) {
  uint8_t a_block[BLOCK_BYTES], b_block[BLOCK_BYTES];
  for (*length = 0; *length < MIN(a->size, b->size);) {
    size_t size = MIN(MIN(a->size, b->size) - *length, BLOCK_BYTES), same = 0;
    xg_error *error = xg_input_read_at(a_input, a->offset + *length, a_block, size);
    if (!error)
      error = xg_input_read_at(b_input, b->offset + *length, b_block, size);
    if (error)
      return error;
    while (same < size && a_block[same] == b_block[same])
      same++;
    *length += (uint32_t)same;
    if (same < size)
      break;
  }
  return NULL;
}

xg_error *xg_fdr_index_mute_inherited(xg_fdr_index *index, const xg_fdr_index *earlier) {
  uint32_t *shared = g_new0(uint32_t, index->count);
  bool diverged = false; /* else one log is a copy of the other, and is meant to count again */
  xg_error *error = NULL;
  for (size_t i = 0, j = 0; i < index->count && j < earlier->count && !error;) {
    const xg_fdr_buffer *ours = &index->buffers[i], *theirs = &earlier->buffers[j];
    int order = compare_starts(ours, theirs);
    if (order == 0 && ours->microseconds && ours->muted_bytes < ours->size) {
      error = common_start(index->input, ours, earlier->input, theirs, &shared[i]);
      diverged |= shared[i] < MAX(ours->size, theirs->size);
    }
    i += order <= 0;
    j += order >= 0;
  }
  for (size_t i = 0; diverged && i < index->count; i++)
    index->buffers[i].muted_bytes = MAX(index->buffers[i].muted_bytes, shared[i]);
  g_free(shared);
  return error;
}

void xg_fdr_index_clear(xg_fdr_index *index) {
  g_free(index->buffers);
  *index = (xg_fdr_index){0};
}
