#include "replay/match/join.h"

#include "replay/match/labels.h"
#include "support/limits.h"

/* One strand being joined. */
typedef struct {
  xg_joiner *joiner;
  xg_batch_builder *builder;
  xg_thread *thread;
  size_t base; /* the strand has not changed the stack up to this depth */
  bool muted;
} joining;

/* Diagnosis needs the depth at which a deep stack first stopped growing, since XRay's runtime
 * cuts stacks off at a limit. */
static void note_new_depth(xg_joiner *joiner, bool caller_was_first) {
  if (!caller_was_first && joiner->deepest > XG_DEEP && !joiner->signs.first_deep_turn)
    joiner->signs.first_deep_turn = (uint32_t)joiner->deepest;
  joiner->deepest++;
}

/* Returns the group's last call that was deeper than any before, or NULL. */
static const xg_call *note_new_depths(const joining *job, const xg_group *group) {
  const xg_thread *thread = job->thread;
  const xg_call *first_at_depth = NULL;
  bool caller_was_first = thread->frames[thread->depth].first_at_depth;
  for (uint32_t i = group->first_call; i < group->end_call; i++) {
    const xg_call *call = &job->builder->calls.items[i];
    const size_t depth = thread->depth + call->depth;
    if (depth < job->joiner->deepest || (call->flags & XG_WAIT))
      continue;
    if (depth > job->joiner->deepest) {
      note_new_depth(job->joiner, caller_was_first);
      first_at_depth = call;
    }
    caller_was_first = first_at_depth == call;
  }
  return first_at_depth;
}

static xg_error *take_group(joining *job, xg_group *group) {
  xg_thread *thread = job->thread;
  const xg_call *first_at_depth =
      thread->depth + group->height > job->joiner->deepest ? note_new_depths(job, group) : NULL;
  xg_error *error = job->joiner->deepest >= XG_MAX_DEPTH ? xg_fail_too_deep(thread) : NULL;
  group->base_depth = (uint32_t)thread->depth;
  xg_add_spent(&thread->frames[thread->depth].spent, group->spent);
  if (group->has_time)
    thread->time = group->time;
  for (uint32_t i = 0; i < group->frame_count && !error; i++) {
    const xg_pending_frame *open = &job->builder->frames.items[group->first_frame + i];
    error = xg_thread_push(
        thread, &(xg_frame){.start = open->start,
                            .spent = open->spent,
                            .function = open->call->function,
                            .id = open->id,
                            .chain = open->chain,
                            .call = (uint32_t)(open->call - job->builder->calls.items),
                            .flags = open->call->flags & (XG_GUESSED_CALLER | XG_ENCLOSING),
                            .first_at_depth = open->call == first_at_depth});
    if (!error)
      thread->frames[thread->depth].data =
          xg_copy_data(xg_data_of(&(xg_batch){.data = job->builder->data.items}, open->call));
  }
  return error;
}

/* Finds the top frame's call in this batch. A frame from an earlier batch gets a new one. */
static bool slot_of_top(joining *job, xg_call **call, xg_times **times) {
  xg_batch_builder *builder = job->builder;
  const xg_frame *frame = &job->thread->frames[job->thread->depth];
  if (job->thread->depth > job->base) {
    *call = &builder->calls.items[frame->call];
    *times = &builder->times[frame->call];
    (*call)->flags = 0;
    return true;
  }
  if (!XG_ROOM_FOR(builder->earlier, 1))
    return false;
  xg_timed_call *earlier = &builder->earlier.items[builder->earlier.count++];
  earlier->call = (xg_call){
      .function = frame->function, .depth = (uint32_t)job->base--, .flags = XG_BEGAN_EARLIER};
  *call = &earlier->call;
  *times = &earlier->times;
  return true;
}

static xg_error *end_top(joining *job, uint64_t time, unsigned flags) {
  xg_frame *frame = &job->thread->frames[job->thread->depth];
  xg_call *call;
  xg_times *times;
  if (!slot_of_top(job, &call, &times))
    return xg_fail_memory();
  job->builder->batch.has_details |= (frame->flags & XG_ENCLOSING) != 0;
  flags |= frame->flags | (job->muted ? XG_MUTED : 0);
  flags |= (flags & XG_OPEN) && !job->joiner->rules->times_open_calls ? XG_UNTIMED : 0;
  if (time < frame->start && !(flags & XG_NO_SAMPLE))
    job->joiner->anomalies.clock_steps++;
  xg_add_spent(&frame[-1].spent, xg_end_call(call, time - MIN(time, frame->start), frame->spent,
                                             job->joiner->rules->correction));
  if (job->builder->timed)
    *times = (xg_times){frame->start, time};
  call->flags |= flags;
  xg_call_data *data = frame->data ? xg_builder_data(job->builder, call) : NULL;
  if (data) {
    *data = *frame->data;
    data->label = xg_builder_keep_text(job->builder, data->label);
  }
  g_free(frame->data);
  xg_thread_pop(job->thread);
  return NULL;
}

/* Ends the top frame, and those that had jumped to it. */
static xg_error *end_chain(joining *job, uint64_t time, unsigned flags) {
  xg_error *error = NULL;
  for (size_t count = job->thread->frames[job->thread->depth].chain + 1; count > 0 && !error;
       count--)
    error = end_top(job, time, flags);
  return error;
}

/* Ends the frames above `depth` as open calls. Those that a stack mark named were open already. */
static xg_error *cut_to(joining *job, size_t depth, uint64_t time) {
  xg_error *error = NULL;
  while (job->thread->depth > depth && !error) {
    bool seen_beginning =
        !(job->thread->frames[job->thread->depth].flags & (XG_OPEN | XG_ENCLOSING));
    job->joiner->anomalies.open += seen_beginning;
    error = end_top(job, time, seen_beginning ? XG_OPEN | XG_UNFINISHED : XG_OPEN);
  }
  return error;
}

static xg_error *enter(joining *job, xg_frame frame) {
  xg_batch_builder *builder = job->builder;
  xg_thread *thread = job->thread;
  frame.first_at_depth = thread->depth == job->joiner->deepest;
  xg_error *error = xg_learn_frame(builder, job->joiner->rules, job->joiner->registry, frame.id,
                                   &frame.function, &frame.flags);
  if (!error)
    error = xg_thread_push(thread, &frame);
  if (error)
    return error;
  builder->calls.items[frame.call] =
      (xg_call){.function = frame.function, .depth = (uint32_t)thread->depth};
  if (frame.first_at_depth)
    note_new_depth(job->joiner, thread->frames[thread->depth - 1].first_at_depth);
  return NULL;
}

/* Ends the chain of a pending tail exit, whose target turned out not to be traced. */
static xg_error *end_jump(joining *job, uint64_t time, unsigned flags) {
  if (!job->thread->jump.id)
    return NULL;
  job->thread->jump.id = 0;
  return end_chain(job, time, flags);
}

static xg_error *take_entry(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  xg_frame frame = {.start = event->time,
                    .id = event->id,
                    .call = call,
                    .awaits_argument = event->kind == XG_ENTER_WITH_ARGUMENT};
  if (!thread->jump.id)
    return enter(job, frame);
  const xg_chain_step step = xg_judge_jump(job->joiner->rules, &job->builder->jumps, &thread->jump,
                                           event, thread->frames[thread->depth].chain);
  xg_error *error = NULL;
  if (step == XG_CHAIN_ENDS) {
    error = end_jump(job, thread->jump.time, 0);
  } else {
    error = step == XG_CHAIN_IS_FULL ? end_top(job, thread->jump.time, 0) : NULL;
    thread->jump.id = 0;
    frame.chain = thread->frames[thread->depth].chain + 1;
    frame.flags = (uint16_t)xg_target_flags(step);
  }
  return error ? error : enter(job, frame);
}

static size_t depth_of(const joining *job, uint32_t id) {
  const xg_thread *thread = job->thread;
  if (thread->frames[thread->depth].id == id)
    return thread->depth;
  const xg_label_rows *rows = job->joiner->rules->rows;
  if (rows && xg_index_find(&rows->origins, id)) { /* its frames go by the numbers of its rows */
    size_t depth = thread->depth;
    while (depth && thread->frames[depth].id != id)
      depth--;
    return depth;
  }
  id &= ~job->joiner->rules->counted_bit;
  uint32_t function = xg_known_number(&job->builder->known, id);
  return xg_thread_find(thread, function ? function : xg_registry_find(job->joiner->registry, id));
}

static xg_error *take_exit(joining *job, const xg_event *event) {
  xg_joiner *joiner = job->joiner;
  xg_thread *thread = job->thread;
  xg_error *error = end_jump(job, thread->jump.time, 0);
  size_t depth = depth_of(job, event->id);
  if (error || !depth) {
    joiner->anomalies.orphan_exits += !job->muted;
    joiner->signs.began_inside |= thread->depth == 0;
    return error;
  }
  joiner->anomalies.unwound += job->muted ? 0 : thread->depth - depth;
  while (thread->depth > depth && !error)
    error = end_top(job, event->time, XG_GUESSED_END);
  if (error || event->kind != XG_TAIL_EXIT || !xg_follows_jumps(joiner->rules))
    return error ? error : end_chain(job, event->time, 0);
  thread->jump = *event;
  return NULL;
}

/* For a frame that began in this strand. */
static xg_error *give_row(joining *job, size_t depth, const char *label) {
  const xg_frame *frame = &job->thread->frames[depth];
  uint32_t *function = &job->builder->calls.items[frame->call].function;
  xg_error *error = xg_learn_row(job->builder, job->joiner->rules, job->joiner->registry, frame->id,
                                 label, function);
  return error || *function == frame->function ? error
                                               : xg_thread_rename(job->thread, depth, *function);
}

static uint64_t key_of(const xg_thread *thread, size_t depth) {
  return xg_call_key(thread->id, depth, thread->frames[depth].start);
}

static xg_error *add_data(joining *job, const xg_event *event) {
  const xg_match_rules *rules = job->joiner->rules;
  const size_t depth = job->thread->depth;
  xg_frame *frame = &job->thread->frames[depth];
  if (!depth)
    return NULL;
  xg_call_data data = frame->data ? *frame->data : (xg_call_data){0};
  const bool relabelled = xg_add_to_data(job->builder, rules, event, frame->id, &data);
  xg_call_data *old = frame->data;
  frame->data = xg_copy_data(&data);
  g_free(old);
  if (!relabelled || data.source == XG_LABEL_OF_KEY)
    return NULL;
  if (depth > job->base)
    return give_row(job, depth, data.label);
  return !rules->surveyed_rows ||
                 xg_keep_late_label(rules->surveyed_rows, key_of(job->thread, depth), data.label)
             ? NULL
             : xg_fail_memory();
}

static xg_error *give_late_rows(joining *job) {
  const xg_label_rows *rows = job->joiner->rules->rows;
  xg_error *error = NULL;
  for (size_t depth = job->base + 1; rows && depth <= job->thread->depth && !error; depth++) {
    const char *label = xg_late_label(rows, key_of(job->thread, depth));
    error = label ? give_row(job, depth, label) : NULL;
  }
  return error;
}

/* The runtime writes an argument even when it dropped the entry; such a one finds no frame. */
static xg_error *take_argument(joining *job, const xg_event *event) {
  xg_frame *frame = &job->thread->frames[job->thread->depth];
  if (!frame->awaits_argument || frame->id != event->id)
    return NULL;
  frame->awaits_argument = false;
  return add_data(job, event);
}

/* A function that has jumped away has no more to say. An empty wait fills a detail's slot. */
static xg_error *take_label(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  xg_error *error = end_jump(job, thread->jump.time, 0);
  if (xg_event_makes_call(event))
    xg_put_wait(job->builder, call, &(xg_event){.id = XG_IN_TRACER}, thread->time,
                (uint32_t)thread->depth + 1);
  return error ? error : add_data(job, event);
}

/* If a thread blocks right after a jump into untraced code, it most likely blocked in that code. So
 * the function that jumped gets the wait. */
static xg_error *take_wait(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  bool in_jump = thread->jump.id && event->id == XG_BLOCKED;
  xg_error *error = in_jump ? NULL : end_jump(job, thread->jump.time, 0);
  /* A snapshot has only the part of a wait that came after its start. */
  const uint64_t start = MAX(thread->time, job->joiner->rules->began),
                 end = thread->time + event->time;
  const xg_event part = {.id = event->id,
                         .time = event->time - MIN(event->time, start - thread->time)};
  const xg_call *wait = xg_put_wait(job->builder, call, &part, start, (uint32_t)thread->depth + 1);
  xg_add_wait(&thread->frames[thread->depth].spent, wait, &job->joiner->rules->correction);
  thread->time = end;
  return in_jump ? end_jump(job, thread->time, XG_GUESSED_END) : error;
}

static uint32_t origin_of_top(const joining *job) {
  const xg_frame *top = &job->thread->frames[job->thread->depth];
  const xg_label_rows *rows = job->joiner->rules->rows;
  return rows && xg_index_find(&rows->origins, top->id)
             ? xg_registry_find(job->joiner->registry, top->id)
             : top->function;
}

/* A pending jump has ended, unless the detail may lie between it and its target. */
static xg_error *take_detail(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  const xg_batch *batch = &job->builder->batch;
  const xg_log_detail *detail = &batch->details[event->id];
  if (detail->kind == XG_LABEL_DETAIL)
    return take_label(job, event, call);
  if (detail->kind == XG_WAIT_DETAIL) {
    thread->time = detail->time;
    xg_error *error =
        take_wait(job, &(xg_event){.id = detail->wait_kind, .time = detail->amount}, call);
    job->builder->calls.items[call].self = event->id + 1;
    return error;
  }
  const bool in_jump = !xg_is_count(detail) ? detail->time <= thread->jump.time
                                            : *xg_frames_of(batch, detail) == origin_of_top(job);
  xg_error *error = in_jump ? NULL : end_jump(job, thread->jump.time, 0);
  xg_put_detail(job->builder, call, event, (uint32_t)thread->depth + 1, job->muted ? XG_MUTED : 0);
  return error;
}

/* A frame that an earlier stack mark named too is kept, so that it counts as one call. Pairing left
 * a slot for it, which an empty wait fills. */
static xg_error *take_stack_frame(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  const xg_frame *same = &thread->frames[++thread->restated];
  if (thread->restated <= thread->depth && same->id == event->id && (same->flags & XG_OPEN)) {
    xg_put_wait(job->builder, call, &(xg_event){.id = XG_IN_TRACER}, thread->time,
                (uint32_t)thread->depth + 1);
    return NULL;
  }
  xg_error *error = cut_to(job, thread->restated - 1, thread->time);
  return error ? error
               : enter(job, (xg_frame){.start = MAX(event->time, job->joiner->rules->began),
                                       .id = event->id,
                                       .call = call,
                                       .flags = XG_OPEN});
}

static xg_error *take_loose(joining *job, const xg_event *event, uint32_t call) {
  xg_thread *thread = job->thread;
  switch (event->kind) {
  case XG_ARGUMENT:
    return take_argument(job, event);
  case XG_CUSTOM_EVENT:
    return take_label(job, event, call);
  case XG_WAITED:
    return take_wait(job, event, call);
  case XG_DETAILED:
    return take_detail(job, event, call);
  case XG_STACK_BEGINS:
    thread->restated = 0;
    if (job->joiner->rules->times_open_calls)
      thread->time = MAX(thread->time, event->time);
    return end_jump(job, thread->jump.time, 0);
  case XG_STACK_FRAME:
    return take_stack_frame(job, event, call);
  case XG_STACK_ENDS:
    return cut_to(job, thread->restated, MAX(thread->time, event->time));
  default:
    thread->time = event->time;
    return xg_event_makes_call(event) ? take_entry(job, event, call) : take_exit(job, event);
  }
}

static xg_error *begin_strand(joining *job, xg_strand_parts *parts, uint32_t process,
                              uint32_t thread) {
  xg_error *error = xg_threads_switch(&job->joiner->threads, process, thread);
  if (error)
    return error;
  job->thread = job->joiner->threads.current;
  job->base = job->thread->depth;
  parts->first_earlier = (uint32_t)job->builder->earlier.count;
  parts->first_going_on = (uint32_t)job->builder->going_on.count;
  parts->first_beneath = (uint32_t)job->builder->beneath.count;
  return NULL;
}

static xg_error *end_strand(joining *job, const xg_strand_parts *parts) {
  xg_batch_builder *builder = job->builder;
  const xg_thread *thread = job->thread;
  if (!XG_ROOM_FOR(builder->strands, 1) || !XG_ROOM_FOR(builder->earlier, 1) ||
      !XG_ROOM_FOR(builder->going_on, thread->depth - job->base + 1) ||
      !XG_ROOM_FOR(builder->beneath, thread->outermost.count + 1))
    return xg_fail_memory();
  builder->earlier.items[builder->earlier.count++] =
      (xg_timed_call){.call = {.function = thread->frames[job->base].function,
                               .depth = (uint32_t)job->base,
                               .flags = XG_BEGAN_EARLIER | XG_GOES_ON}};
  uint32_t earlier = (uint32_t)builder->earlier.count - parts->first_earlier;
  for (size_t depth = job->base + 1; depth <= thread->depth; depth++) {
    uint32_t call = thread->frames[depth].call;
    builder->calls.items[call].flags = XG_GOES_ON;
    if (builder->timed)
      builder->times[call] = (xg_times){.start = thread->frames[depth].start};
    builder->going_on.items[builder->going_on.count++] = call - parts->first_call + earlier;
  }
  const uint32_t *outermost = thread->outermost.items;
  for (size_t i = 0; i < thread->outermost.count && outermost[i] <= job->base; i++)
    builder->beneath.items[builder->beneath.count++] = thread->frames[outermost[i]].function;
  builder->strands.items[builder->strands.count++] = (xg_strand){
      .thread_index = (uint32_t)(thread - (const xg_thread *)job->joiner->threads.all.rows),
      .process = thread->process,
      .thread = thread->id,
      .is_lane = thread->is_lane,
      .earlier = earlier,
      .going_on_count = (uint32_t)(thread->depth - job->base),
      .beneath_count = (uint32_t)builder->beneath.count - parts->first_beneath,
  };
  return NULL;
}

xg_error *xg_join(xg_joiner *joiner, xg_batch_builder *builder) {
  xg_error *error = NULL;
  for (size_t i = 0; i < builder->parts.count && !error; i++) {
    xg_strand_parts *parts = &builder->parts.items[i];
    joining job = {.joiner = joiner, .builder = builder, .muted = parts->stretch->muted};
    error = begin_strand(&job, parts, parts->stretch->process, parts->stretch->thread);
    for (uint32_t j = parts->first_group; j < parts->end_group && !error; j++) {
      xg_group *group = &builder->groups.items[j];
      error = take_group(&job, group);
      if (!error && group->loose)
        error = take_loose(&job, group->loose, group->end_call);
    }
    if (!error)
      error = give_late_rows(&job);
    if (!error)
      error = end_strand(&job, parts);
  }
  builder->batch.function_count = xg_registry_count(joiner->registry);
  return error;
}

xg_error *xg_join_end(xg_joiner *joiner, uint64_t time, xg_batch_builder *builder) {
  xg_builder_reset(builder, joiner->rules->timed);
  xg_error *error = NULL;
  for (size_t i = 0; i < joiner->threads.all.count && !error; i++) {
    const xg_thread *thread = (const xg_thread *)joiner->threads.all.rows + i;
    if (!thread->depth)
      continue;
    if (!XG_ROOM_FOR(builder->parts, 1))
      return xg_fail_memory();
    xg_strand_parts *parts = &builder->parts.items[builder->parts.count++];
    *parts = (xg_strand_parts){0};
    joining job = {.joiner = joiner, .builder = builder};
    error = begin_strand(&job, parts, thread->process, thread->id);
    if (!error)
      error = end_jump(&job, thread->jump.time, 0);
    if (!error)
      error = cut_to(&job, 0, MAX(time, thread->time));
    if (!error)
      error = end_strand(&job, parts);
  }
  builder->batch.function_count = xg_registry_count(joiner->registry);
  xg_threads_next_input(&joiner->threads);
  return error;
}
