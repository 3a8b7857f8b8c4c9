#include "replay/match/builder.h"

void xg_builder_reset(xg_batch_builder *builder, bool timed) {
  builder->timed = timed;
  builder->strands.count = builder->parts.count = builder->calls.count = builder->earlier.count = 0;
  builder->groups.count = builder->going_on.count = builder->beneath.count = builder->data.count =
      builder->detail_frames.count = 0;
  if (builder->labels)
    g_string_chunk_clear(builder->labels);
  builder->batch.has_details = builder->batch.has_blocking = builder->batch.has_causes = false;
  builder->batch.depth_limit = UINT32_MAX;
}

void xg_builder_clear(xg_batch_builder *builder) {
  g_free(builder->strands.items);
  g_free(builder->parts.items);
  g_free(builder->calls.items);
  g_free(builder->times);
  g_free(builder->earlier.items);
  g_free(builder->groups.items);
  g_free(builder->frames.items);
  g_free(builder->going_on.items);
  g_free(builder->beneath.items);
  g_free(builder->data.items);
  g_clear_pointer(&builder->labels, g_string_chunk_free);
  g_free(builder->detail_frames.items);
  g_free(builder->path);
  g_free(builder->levels);
  g_free(builder->next_stretches);
  xg_known_functions_clear(&builder->known);
}

xg_call_data *xg_builder_data(xg_batch_builder *builder, xg_call *call) {
  if (!(call->flags >> XG_DATA_SHIFT)) {
    if (builder->data.count == UINT32_MAX >> XG_DATA_SHIFT || !XG_ROOM_FOR(builder->data, 1))
      return NULL;
    builder->data.items[builder->data.count++] = (xg_call_data){0};
    call->flags |= (uint32_t)builder->data.count << XG_DATA_SHIFT;
  }
  return &builder->data.items[(call->flags >> XG_DATA_SHIFT) - 1];
}

const char *xg_builder_keep_text(xg_batch_builder *builder, const char *text) {
  if (text && !builder->labels)
    builder->labels = g_string_chunk_new(16384);
  return text ? g_string_chunk_insert(builder->labels, text) : NULL;
}

xg_call *xg_put_wait(xg_batch_builder *builder, size_t index, const xg_event *event, uint64_t start,
                     uint32_t depth) {
  builder->batch.has_blocking |= xg_is_voluntary(event->id);
  builder->times[index] = (xg_times){start, start + event->time};
  builder->calls.items[index] =
      (xg_call){.duration = event->time, .function = event->id, .depth = depth, .flags = XG_WAIT};
  return &builder->calls.items[index];
}

/* An id with the bit is never learnt, so the hot loop leaves its entries to the slow path. */
xg_error *xg_learn_frame(xg_batch_builder *builder, const xg_match_rules *rules,
                         xg_registry *registry, uint32_t id, uint32_t *function, uint16_t *flags) {
  if (id == rules->counted_bit)
    return xg_fail("a counted frame is of function 0, so the trace is damaged");
  if (id & rules->counted_bit) {
    *flags |= XG_ENCLOSING;
    builder->batch.has_details = true;
  }
  return xg_learn_function(&builder->known, registry, id & ~rules->counted_bit, function);
}
