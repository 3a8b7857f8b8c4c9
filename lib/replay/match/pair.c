/* Pairs entries with exits, without knowing the stack beneath them. Any event that would need that
 * stack, or a rule for recovering, is left loose for the join, and pairing begins afresh. */
#include "replay/match/labels.h"
#include "replay/match/pairing.h"

/* The thread's time must be the same as if the join had taken the events before `end` itself. */
static void note_time(xg_pairing *job, const xg_event *end) {
  uint64_t waited = 0;
  for (; end > job->first_event && !xg_is_timed(end - 1); end--)
    waited += job->marked && end[-1].kind == XG_WAITED ? end[-1].time : 0;
  if (end > job->first_event) {
    job->time = end[-1].time + waited;
    job->has_time = true;
  }
}

static xg_error *end_group(xg_pairing *job, const xg_event *loose) {
  xg_batch_builder *builder = job->builder;
  if (!XG_ROOM_FOR(builder->groups, 1))
    return xg_fail_memory();
  xg_hand_over_frames(job);
  builder->groups.items[builder->groups.count++] = (xg_group){
      .first_call = (uint32_t)(job->first - builder->calls.items),
      .end_call = (uint32_t)(job->next - builder->calls.items),
      .height = job->height,
      .first_frame = (uint32_t)(job->floor + 1 - builder->frames.items),
      .frame_count = (uint32_t)(job->top - job->floor),
      .spent = job->floor->spent,
      .loose = loose,
      .time = job->time,
      .has_time = job->has_time,
  };
  job->next += loose && xg_event_makes_call(loose);
  job->first = job->next;
  /* Frames that have not ended stay where they are, for the join. */
  job->floor += job->top > job->floor ? job->top + 1 - job->floor : 0;
  job->top = job->floor;
  job->height = 0;
  job->has_time = false;
  *job->floor = (xg_pending_frame){0};
  return NULL;
}

static xg_error *leave_loose(xg_pairing *job, const xg_event *event) {
  job->after_loose_jump =
      job->jumps && (event->kind == XG_TAIL_EXIT || (job->after_loose_jump && !xg_is_timed(event)));
  note_time(job, event);
  job->first_event = event + 1;
  return end_group(job, event);
}

static xg_error *add_data(xg_pairing *job, const xg_event *event) {
  xg_call *call = job->top->call;
  xg_event exit;
  memcpy(&exit, &job->top->awaited, sizeof job->top->awaited);
  xg_call_data *data = xg_builder_data(job->builder, call);
  return data && xg_add_to_data(job->builder, job->rules, event, exit.id, data) &&
                 data->source > XG_LABEL_OF_KEY
             ? xg_learn_row(job->builder, job->rules, job->registry, exit.id, data->label,
                            &call->function)
             : NULL;
}

/* Each of these returns the next event, or the same event to leave it loose. */

static const xg_event *take_entry(xg_pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  const xg_event *next = event + 1;
  bool with_argument = event->kind == XG_ENTER_WITH_ARGUMENT;
  if (with_argument && (next == end || next->kind != XG_ARGUMENT || next->id != event->id))
    return event;
  uint32_t function;
  uint16_t flags = 0;
  if ((*error =
           xg_learn_frame(job->builder, job->rules, job->registry, event->id, &function, &flags)))
    return next;
  xg_call *call = xg_pair_entry(job, event, function);
  call->flags |= flags;
  *error = with_argument ? add_data(job, next) : NULL;
  return next + with_argument;
}

static const xg_event *take_wait(xg_pairing *job, const xg_event *event) {
  const xg_event *before = event - 1;
  uint64_t waited = 0;
  for (; before >= job->first_event && before->kind == XG_WAITED && event - before < XG_WAIT_KINDS;
       before--)
    waited += before->time;
  if (before < job->first_event || !xg_is_timed(before))
    return event;
  xg_call *wait = xg_put_wait(job->builder, (size_t)(job->next++ - job->builder->calls.items),
                              event, before->time + waited, xg_top_depth(job) + 1);
  xg_add_wait(&job->top->spent, wait, &job->rules->correction);
  return event + 1;
}

static const xg_event *take_detail(xg_pairing *job, const xg_event *event) {
  if (job->builder->batch.details[event->id].kind == XG_LABEL_DETAIL)
    return event + 1;
  if (job->builder->batch.details[event->id].kind == XG_WAIT_DETAIL)
    return job->marked ? event : event + 1;
  if (job->after_loose_jump)
    return event;
  xg_put_detail(job->builder, (size_t)(job->next++ - job->builder->calls.items), event,
                xg_top_depth(job) + 1, job->flags);
  return event + 1;
}

static const xg_event *take_event(xg_pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  if (event->kind != XG_ARGUMENT && xg_is_label(job->builder, job->rules, event)) {
    if (job->after_loose_jump || job->top == job->floor)
      return event;
    *error = add_data(job, event);
    return event + 1;
  }
  if (event->kind == XG_CUSTOM_EVENT || event->kind == XG_TYPED_EVENT)
    return event + 1;
  if (event->kind == XG_DETAILED)
    return take_detail(job, event);
  if (!job->marked && event->kind > XG_STACK_BEGINS && event->kind != XG_STACK_ENDS)
    return event + 1;
  if (job->after_loose_jump)
    return event;
  switch (event->kind) {
  case XG_ENTER:
  case XG_ENTER_WITH_ARGUMENT:
    return take_entry(job, event, end, error);
  case XG_WAITED:
    return take_wait(job, event);
  default:
    return event;
  }
}

static xg_error *pair_stretch(xg_pairing *job, const xg_event *event, xg_event *end) {
  job->first_event = event;
  xg_error *error = NULL;
  while (event < end && !error) {
    if (!job->after_loose_jump && (event = xg_pair_fast(job, event, end)) == end)
      break;
    const xg_event *next = take_event(job, event, end, &error);
    if (next == event && !error)
      error = leave_loose(job, next++);
    event = next;
  }
  note_time(job, end);
  return error;
}

static xg_error *pair_strand(xg_pairing *job, const xg_piece *piece, xg_strand_parts *parts) {
  xg_batch_builder *builder = job->builder;
  parts->first_group = (uint32_t)builder->groups.count;
  parts->first_call = (uint32_t)builder->calls.count + parts->room;
  job->first = job->next = builder->calls.items + parts->first_call;
  job->flags = parts->stretch->muted ? XG_MUTED : 0;
  job->after_loose_jump = job->jumps;
  size_t next = (size_t)(parts->stretch - piece->stretches);
  xg_error *error;
  do {
    xg_event *events = piece->events + piece->stretches[next].first;
    error = pair_stretch(job, events, events + piece->stretches[next].count);
  } while (!error && (next = builder->next_stretches[next]));
  if (!error)
    error = end_group(job, NULL);
  builder->calls.count = parts->end_call = (uint32_t)(job->next - builder->calls.items);
  parts->end_group = (uint32_t)builder->groups.count;
  return error;
}

xg_error *xg_pair_events(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules,
                         xg_registry *registry) {
  xg_builder_reset(builder, rules->timed);
  if (!xg_gather_strands(builder, piece, rules))
    return xg_fail_memory();
  xg_pairing job = {.builder = builder,
                    .rules = rules,
                    .registry = registry,
                    .jumps = xg_follows_jumps(rules),
                    .marked = rules->marked};
  job.floor = job.top = builder->frames.items;
  *job.floor = (xg_pending_frame){0};
  xg_error *error = xg_number_details(builder, piece, rules, registry);
  for (size_t i = 0; i < builder->parts.count && !error; i++)
    error = pair_strand(&job, piece, &builder->parts.items[i]);
  return error;
}
