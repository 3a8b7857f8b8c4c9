/* Brings a piece's counts and samples into its batch. */
#include "replay/match/builder.h"

static xg_error *add_frame(xg_batch_builder *builder, xg_registry *registry, uint32_t id) {
  if (!XG_ROOM_FOR(builder->detail_frames, 1))
    return xg_fail_memory();
  uint32_t *number = &builder->detail_frames.items[builder->detail_frames.count++];
  *number = XG_ROOT;
  /* An inlined function's id looks like a counted frame's, which the hot loop must not know. */
  if (id & XG_INLINED_ID)
    return xg_registry_find_or_add(registry, id, number);
  return id ? xg_learn_function(&builder->known, registry, id, number) : NULL;
}

static xg_error *add_inlined(xg_batch_builder *builder, const xg_inliner *inliner,
                             xg_registry *registry, const xg_log_detail *sample) {
  uint32_t ids[XG_MOST_INLINED];
  const size_t count = inliner->find(inliner->context, sample->place_id, sample->offset, ids);
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++)
    error = add_frame(builder, registry, ids[i]);
  return error;
}

xg_error *xg_number_details(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules,
                            xg_registry *registry) {
  builder->batch.details = piece->details.items;
  builder->batch.texts = piece->texts.items;
  builder->payloads = piece->payloads;
  xg_error *error = NULL;
  for (size_t i = 0; i < piece->details.count && !error; i++) {
    xg_log_detail *detail = &piece->details.items[i];
    const uint32_t *ids = piece->frames.items + detail->first_frame;
    if (detail->kind == XG_LABEL_DETAIL)
      continue;
    builder->batch.has_causes |= detail->kind >= XG_WAIT_DETAIL;
    if (detail->kind == XG_WAIT_DETAIL)
      continue;
    /* A function that was left out has only some of its calls, so none counts. */
    if (xg_is_count(detail) && xg_index_find(&rules->left_out, ids[1]))
      detail->amount = 0;
    detail->first_frame = (uint32_t)builder->detail_frames.count;
    for (uint32_t j = 0; j < detail->frame_count && !detail->in_recorder && !error; j++)
      error = add_frame(builder, registry, ids[j]);
    if (!error && rules->inliner.find && detail->kind == XG_SAMPLE_DETAIL && detail->place_id &&
        !detail->in_recorder)
      error = add_inlined(builder, &rules->inliner, registry, detail);
    detail->frame_count = (uint32_t)builder->detail_frames.count - detail->first_frame;
    detail->marks = XG_FOCUSED;
    detail->counts = detail->owner_counts = true;
  }
  builder->batch.detail_frames = builder->detail_frames.items;
  return error;
}

void xg_put_detail(xg_batch_builder *builder, size_t index, const xg_event *event, uint32_t depth,
                   uint32_t flags) {
  xg_call *call = xg_put_wait(builder, index, &(xg_event){.id = XG_IN_TRACER}, event->time, depth);
  call->flags |= XG_DETAIL | flags;
  call->self = event->id;
  builder->batch.has_details = true;
}
