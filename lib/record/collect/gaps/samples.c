/* Finds which counted calls a sample or a sleeping thread is in, beneath the top timed frame. */
#include "record/collect/frames.h"

#include <string.h>

enum {
  MOST_FRAMES = 2 * XG_LONGEST_PATH,
  MOST_GUESSED_FRAME_POINTERS = 8,
  MOST_SEARCHED_FRAMES = 16,
};

/* From the first sample of a call to the last. A thread that goes on making calls ticks sooner. */
static const double slow_call_seconds = 1.4e-3;

/* The frames from the innermost to the one beneath the top timed call, if the walk got that far. */
typedef struct {
  xg_walked_frame frames[MOST_FRAMES];
  uint32_t ids[MOST_FRAMES];
  bool wants_caller;  /* of a library function. The walk's caller sets it. */
  size_t count, seen; /* without the last of those frames, and with it */
  size_t above;       /* how many of them that call has made */
  bool whole;
} walk;

/* After a tail call, the time is that of the call beneath the jumper unless a timed target shows.
 */
static const xg_open_frame *top_timed(const xg_thread_log *thread) {
  size_t depth = thread->depth;
  if (thread->jumping)
    depth -= MIN(depth, xg_chain_frames(&thread->frames[depth]));
  while (depth && (thread->frames[depth].flags & XG_FRAME_COUNTED))
    depth--;
  return depth ? &thread->frames[depth] : NULL;
}

static void unwind_to(const xg_collector *collector, const xg_open_frame *top,
                      const xg_sampled_stack *stack, walk *found) {
  const uint64_t address = stack->head.registers[XG_RIP];
  const uint32_t innermost = xg_function_at(collector->functions, address);
  found->frames[0] = (xg_walked_frame){.address = address, .exact = true};
  found->count = 1;
  found->whole = top && innermost == top->id && !found->wants_caller &&
                 !xg_has_untimed_calls(xg_traced_of(collector->functions, innermost));
  if (!found->whole && collector->walk)
    found->count = MAX(collector->walk(collector->context, stack, top ? &top->sp : NULL,
                                       found->frames, MOST_FRAMES),
                       1);
  for (size_t i = 0; i < found->count; i++)
    found->ids[i] =
        i ? xg_caller_at(collector->functions, found->frames[i].address + found->frames[i].exact)
          : innermost;
  for (size_t i = 0; i + 1 < found->count; i++)
    if (found->ids[i] && found->ids[i] != (top ? top->id : 0) &&
        xg_traced_of(collector->functions, found->ids[i])->library &&
        xg_is_call_between_libraries(collector->functions, found->frames[i].address,
                                     found->frames[i + 1].address))
      found->ids[i] = 0;
  found->seen = found->count;
  found->above = found->whole ? 0 : found->count;
  if (found->count < 2 || !top || !xg_is_past(found->frames[found->count - 1].sp, top->sp))
    return;
  found->whole = (uint32_t)found->frames[found->count - 1].sp == top->sp + (uint32_t)sizeof address;
  /* In its place there may be a counted function that it has jumped to. */
  found->count--;
  found->above = found->count - (found->ids[found->count - 1] == top->id);
}

static uint64_t return_address_of(const walk *found, size_t index) {
  return index + 1 < found->count || found->whole ? found->frames[index + 1].address : 0;
}

/* A timed call's entry tells only its direct caller. A stack from inside it shows all the counted
 * calls that led there, which its next calls will most likely come by too. */
static void learn_route(const xg_thread_log *thread, const xg_sampled_stack *stack) {
  xg_collector *collector = thread->collector;
  const xg_open_frame *call = &thread->frames[thread->depth];
  for (int i = 0; i < MOST_SEARCHED_FRAMES && call > thread->frames &&
                  !(call->flags & XG_FRAME_CALLED_BY_COUNTED);
       i++)
    call--;
  if (!(call->flags & XG_FRAME_CALLED_BY_COUNTED) || call == thread->frames)
    return;
  const xg_open_frame *top = call - 1;
  while (top->flags & XG_FRAME_COUNTED)
    top--;
  walk found;
  found.wants_caller = true;
  unwind_to(collector, top == thread->frames ? NULL : top, stack, &found);
  xg_unwound_frame frames[MOST_FRAMES];
  size_t count = 0;
  for (size_t i = 0; found.whole && i < found.above; i++)
    if (xg_is_past(found.frames[i].sp, call->sp))
      frames[count++] = (xg_unwound_frame){found.ids[i], return_address_of(&found, i)};
  xg_path path;
  xg_path_of_stack(&collector->paths, collector->functions, frames, count, &path);
  xg_paths_saw(&collector->paths, top->id, call->id, &path);
}

static void unwind(const xg_thread_log *thread, const xg_sampled_stack *stack, walk *found) {
  unwind_to(thread->collector, top_timed(thread), stack, found);
  learn_route(thread, stack);
}

/* The tail calls that led to the outermost frame may include the top timed call, which is in the
 * log already. */
static void drop_timed_jumper(xg_path *path, uint32_t top, uint32_t outermost) {
  size_t dropped = 0;
  for (size_t i = 0; i < path->count && path->ids[i] != outermost; i++)
    dropped = path->ids[i] == top ? i + 1 : dropped;
  path->count -= dropped;
  memmove(path->ids, path->ids + dropped, path->count * sizeof *path->ids);
}

static void find_path(const xg_thread_log *thread, const walk *found, xg_path *path) {
  xg_collector *collector = thread->collector;
  xg_unwound_frame frames[MOST_FRAMES];
  for (size_t i = 0; i < found->above; i++)
    frames[i] = (xg_unwound_frame){found->ids[i], return_address_of(found, i)};
  xg_path_of_stack(&collector->paths, collector->functions, frames, found->above, path);
  const xg_open_frame *top = top_timed(thread);
  if (top && found->whole && found->above && found->above == found->count)
    drop_timed_jumper(path, top->id, found->ids[found->above - 1]);
  /* The copy of the stack may be too short, or the top frame may have lost its exit. */
  if (top && (!found->whole || xg_traced_of(collector->functions, top->id)->mode != XG_TIMED))
    xg_path_join(&collector->paths, collector->functions, top->id, path);
}

static xg_place *make_place(const xg_collector *collector, const walk *found, const xg_path *path) {
  xg_place *place = g_malloc(sizeof *place + path->count * sizeof *path->ids);
  *place = (xg_place){.frame_count = path->count};
  memcpy(place->frames, path->ids, path->count * sizeof *path->ids);
  for (size_t i = 0; i < (found->wants_caller ? found->seen : found->count); i++) {
    const xg_walked_frame *frame = &found->frames[i];
    const xg_traced *function = xg_traced_of(collector->functions, found->ids[i]);
    if (!found->ids[i] || function->unchosen || (found->wants_caller && function->library))
      continue;
    if (xg_offset_in_function(collector->functions, found->ids[i], frame->address - !frame->exact,
                              &place->offset))
      place->function = found->ids[i];
    break;
  }
  return place;
}

/* While one call lasts, its caller's registers stay as they are. One in which counters have ticked
 * is long for its callees' sake. */
static void find_slow_calls(xg_thread_log *thread, const walk *found, uint64_t weight) {
  const xg_collector *collector = thread->collector;
  if (!thread->gaps.calls)
    thread->gaps.calls = g_new0(xg_sampled_call, XG_FOLLOWED_CALLS);
  xg_sampled_call *call = thread->gaps.calls, *const end = call + XG_FOLLOWED_CALLS;
  for (size_t i = found->above; i-- > 0 && call < end;) {
    xg_traced *function = xg_traced_of(collector->functions, found->ids[i]);
    if (!found->ids[i] || !xg_has_untimed_calls(function) || !return_address_of(found, i))
      continue;
    const uint64_t fingerprint = found->frames[i + 1].fingerprint ^ xg_pair(found->ids[i], 0);
    if (call->fingerprint == fingerprint)
      call->length += weight;
    else
      *call = (xg_sampled_call){.fingerprint = fingerprint, .calls_before = thread->calls};
    call->untold += weight;
    if ((double)call->length >= slow_call_seconds * collector->ticks_per_second &&
        call->calls_before == thread->calls) {
      function->seen.slow_time += call->untold;
      call->untold = 0;
    }
    call++;
  }
  if (call < end)
    memset(call, 0, (size_t)(end - call) * sizeof *call);
}

/* Only samples tell which of the sites that count one function's calls has their time. */
static void tally_sites(xg_collector *collector, const walk *found, uint64_t weight) {
  for (size_t i = 0; i < found->above; i++) {
    const uint64_t address = return_address_of(found, i);
    if (!found->ids[i] || !address)
      continue;
    const xg_site_tally site = {xg_caller_at(collector->functions, address),
                                xg_paths_first_jumper(&collector->paths, address, found->ids[i]),
                                (uint16_t)address, 0, weight};
    if (xg_index_find(&collector->site_tallies.numbers, xg_site_key(site)))
      xg_tally_site(&collector->site_tallies, site);
  }
}

void xg_handle_sample(xg_thread_log *thread, const xg_sampled_stack *stack, uint64_t time) {
  xg_collector *collector = thread->collector;
  xg_follow_sample(thread, stack->head.registers[XG_RSP], time);
  xg_begin_buffer(thread);
  const uint64_t address = stack->head.registers[XG_RIP];
  const double seconds = MIN((double)stack->head.nanoseconds / 1e9, 1);
  xg_detail sample = {.type = XG_HELD_SAMPLE,
                      .in_recorder = xg_is_counting_code(collector->functions, address),
                      .start = time,
                      .length = (uint64_t)(seconds * collector->ticks_per_second)};
  collector->counting_time += sample.in_recorder ? sample.length : 0;
  if (!sample.in_recorder) {
    /* The cost of timing is taken out by its calibration. */
    if (xg_in_ranges(collector->recorder_code, address) &&
        !xg_function_at(collector->functions, address))
      return;
    walk found;
    found.wants_caller = false;
    xg_path path;
    xg_end_calls_without_exits(thread, time);
    unwind(thread, stack, &found);
    find_path(thread, &found, &path);
    xg_path_took(&path, collector->functions, sample.length, XG_RAN);
    find_slow_calls(thread, &found, sample.length);
    tally_sites(collector, &found, sample.length);
    sample.place = make_place(collector, &found, &path);
  }
  xg_add_detail(thread, sample);
}

/* The kernel does not tell the frame pointer. A frame that needs it has left it on the stack, next
 * to a return address, and a right guess leads to the top timed call. */
static void unwind_sleeper(const xg_thread_log *thread, xg_sampled_stack *stack, walk *found) {
  const uint64_t start = stack->head.registers[XG_RSP];
  unwind(thread, stack, found);
  unsigned guesses = 0;
  uint64_t pair[2];
  for (size_t at = 0; !found->whole && top_timed(thread) && at + sizeof pair <= stack->size &&
                      guesses < MOST_GUESSED_FRAME_POINTERS;
       at += sizeof *pair) {
    memcpy(pair, stack->bytes + at, sizeof pair);
    if (pair[0] - start <= at || pair[0] - start > XG_LARGEST_FRAME ||
        !xg_function_at(thread->collector->functions, pair[1] - 1))
      continue;
    stack->head.registers[XG_RBP] = start + at;
    unwind(thread, stack, found);
    guesses++;
  }
  stack->head.registers[XG_RBP] = 0;
  if (guesses && !found->whole)
    unwind(thread, stack, found);
}

void xg_handle_sleeper(xg_thread_log *thread, xg_sampled_stack *stack, uint64_t time) {
  if (thread->slow_path_began ||
      xg_in_ranges(thread->collector->recorder_code, stack->head.registers[XG_RIP]))
    return;
  walk found;
  found.wants_caller = true;
  xg_path path;
  unwind_sleeper(thread, stack, &found);
  find_path(thread, &found, &path);
  xg_forget_sleep(&thread->gaps);
  thread->gaps.asleep_for = xg_find_cause(thread, &stack->call);
  thread->gaps.asleep_in = make_place(thread->collector, &found, &path);
  thread->gaps.asleep_at = time;
  thread->gaps.asleep_as =
      xg_is_on_other_stack(thread, stack, thread->gaps.asleep_in) ? XG_SUSPENDED : XG_BLOCKED;
}

xg_place *xg_place_of_call(xg_thread_log *thread, const xg_sampled_stack *stack) {
  walk found;
  found.wants_caller = true;
  xg_path path;
  unwind(thread, stack, &found);
  find_path(thread, &found, &path);
  return make_place(thread->collector, &found, &path);
}

void xg_note_if_unsampled(xg_thread_log *thread) {
  const xg_open_frame *top = top_timed(thread);
  if (!thread->gaps.unsampled)
    return;
  thread->collector->unsampled |= 1U << thread->gaps.unsampled;
  if (top)
    xg_traced_of(thread->collector->functions, top->id)->holds_unsampled = true;
}
