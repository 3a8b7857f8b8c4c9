#include "replay/events.h"

#include "support/containers/array.h"

xg_error *xg_batch_start_run(xg_batch *batch, xg_run run) {
  if (!XG_RESERVE(batch->runs, batch->run_capacity, batch->run_count + 1))
    return xg_fail_memory();
  batch->runs[batch->run_count++] = run;
  return NULL;
}

xg_error *xg_batch_continue_run(xg_batch *batch, xg_run run) {
  if (batch->run_count) {
    xg_run last = batch->runs[batch->run_count - 1];
    if (last.process == run.process && last.thread == run.thread && last.cpu_high == run.cpu_high &&
        last.muted == run.muted)
      return NULL;
  }
  return xg_batch_start_run(batch, run);
}

xg_error *xg_batch_add(xg_batch *batch, uint32_t process, uint32_t thread, uint16_t cpu,
                       xg_event event) {
  if (!XG_RESERVE(batch->events, batch->event_capacity, batch->event_count + 1))
    return xg_fail_memory();
  xg_run run = {process, thread, (uint32_t)batch->event_count, 0, (uint8_t)(cpu >> 8), false};
  xg_error *error = xg_batch_continue_run(batch, run);
  if (error)
    return error;
  event.cpu = (uint8_t)cpu;
  batch->events[batch->event_count++] = event;
  batch->runs[batch->run_count - 1].count++;
  return NULL;
}

/* The kernel copies several times faster when both sides lie alike within their cache lines. */
uint8_t *xg_batch_room(xg_batch *batch, uint64_t file_offset, size_t size) {
  if (!XG_RESERVE(batch->bytes, batch->byte_capacity, size + XG_CACHE_LINE))
    return NULL;
  return batch->bytes + (file_offset - (uintptr_t)batch->bytes) % XG_CACHE_LINE;
}

uint32_t xg_batch_add_payload(xg_batch *batch, const void *bytes, size_t size) {
  if (!batch->payloads)
    batch->payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(batch->payloads, g_bytes_new(bytes, size));
  return batch->payloads->len - 1;
}

void xg_batch_reset(xg_batch *batch) {
  batch->event_count = batch->run_count = 0;
  batch->piece_start = batch->piece_end = batch->cut_records = 0;
  if (batch->payloads)
    g_ptr_array_set_size(batch->payloads, 0);
}

void xg_batch_clear(xg_batch *batch) {
  g_free(batch->events);
  g_free(batch->runs);
  g_free(batch->bytes);
  if (batch->payloads)
    g_ptr_array_unref(batch->payloads);
  *batch = (xg_batch){0};
}
