#include "record/output/ring_copy.h"

#include "symbols/saved_names.h"

/* Emptying a larger file would hold up the collector. */
enum { SMALLEST_HALF = 1 << 20, LARGEST_HALF = 32 << 20 };

/* Names fit a trace by its first bytes, so those must never change. */
static bool open_half(xg_ring_copy *copy, unsigned index, const char *output, uint32_t number,
                      const xg_recording *account) {
  xg_trace_file *half = &copy->halves[index];
  xg_error *error = xg_trace_file_open(half, output, number, &copy->allowance);
  const bool opened = !error;
  xg_error_free(error);
  while (opened && !half->failed && half->size < XG_FINGERPRINT_BYTES)
    xg_trace_file_describe(half, account);
  copy->head_sizes[index] = half->size;
  return opened && !half->failed;
}

static void begin_half(xg_ring_copy *copy, unsigned index, uint64_t size) {
  xg_excerpt_clear(&copy->excerpt);
  xg_trace_file_rewind(&copy->halves[index], copy->head_sizes[index]);
  copy->current = index;
  copy->excerpt = (xg_excerpt){.log = copy->halves[index].staged.file, .most_bytes = size};
}

void xg_ring_copy_open(xg_ring_copy *copy, const char *output, uint32_t number, uint64_t ring_bytes,
                       const xg_recording *account) {
  copy->allowance = xg_allowance_for(output, 0);
  copy->is_open =
      open_half(copy, 0, output, number, account) && open_half(copy, 1, output, number, account);
  const uint64_t room = copy->is_open ? xg_trace_file_room(copy->halves) / 2 : 0;
  if (room < SMALLEST_HALF)
    xg_ring_copy_close(copy);
  else
    begin_half(copy, 0, MIN(room, CLAMP(ring_bytes / 2, SMALLEST_HALF, LARGEST_HALF)));
}

void xg_ring_copy_close(xg_ring_copy *copy) {
  xg_excerpt_clear(&copy->excerpt);
  for (size_t i = 0; i < G_N_ELEMENTS(copy->halves); i++)
    xg_trace_file_close(&copy->halves[i]);
  *copy = (xg_ring_copy){0};
}

void xg_ring_copy_add(xg_ring_copy *copy, const xg_buffer *buffer) {
  if (!copy->is_open)
    return;
  if (copy->excerpt.size + buffer->size > copy->excerpt.most_bytes)
    begin_half(copy, !copy->current, copy->excerpt.most_bytes);
  xg_trace_file *half = &copy->halves[copy->current];
  if (xg_trace_file_room(half) < buffer->size) {
    xg_ring_copy_close(copy); /* the program needs the room more */
    return;
  }
  xg_excerpt_add(&copy->excerpt, buffer);
  xg_trace_file_add_excerpt(half, &copy->excerpt);
}

void xg_ring_copy_save_names(xg_ring_copy *copy, const char *program, GArray *members) {
  for (size_t i = 0; copy->is_open && i < G_N_ELEMENTS(copy->halves); i++)
    if (copy->halves[i].has_calls)
      xg_trace_file_save_names(&copy->halves[i], program, members);
}
