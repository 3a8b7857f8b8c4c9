/* Brings a thread to the lane that its next event belongs to. */
#include "record/collect/lanes/lanes.h"

static void move_to(xg_position *position, uint64_t sp) {
  const xg_address_range signals = position->signal_stack;
  position->earlier_sp = position->interrupted_sp ? position->interrupted_sp : position->near_sp;
  position->interrupted_sp =
      (sp >= signals.start && sp < signals.end) ||
              (position->interrupted_sp && sp + XG_LARGEST_SIGNAL_STACK - position->near_sp <
                                               (uint64_t)2 * XG_LARGEST_SIGNAL_STACK)
          ? position->earlier_sp
          : 0;
  position->near_sp = sp;
}

/* A hook that a handler has interrupted does not tell its stack again. */
uint64_t xg_whole_sp(const xg_position *position, uint32_t sp) {
  const bool has_returned =
      position->interrupted_sp &&
      sp + XG_LARGEST_SIGNAL_STACK - (uint32_t)position->near_sp >= 2 * XG_LARGEST_SIGNAL_STACK;
  return xg_widen(sp, has_returned ? position->interrupted_sp : position->near_sp);
}

void xg_note_address(xg_thread_log *thread, const xg_raw_event *event, uint64_t time) {
  xg_position *position = &thread->position;
  xg_addresses *told = &position->told;
  const uint64_t address = xg_address_of(event);
  const uint32_t kind = event->head >> XG_ADDRESS_KIND_SHIFT;
  position->is_unsure = true;
  if (kind == XG_ADDRESS_STACK) {
    move_to(position, address);
    position->home_sp = position->home_sp ? position->home_sp : address;
  } else if (kind == XG_ADDRESS_RETURN) {
    told->return_address = address;
    told->has_return_address = true;
  } else if (kind == XG_ADDRESS_FRAME || kind == XG_ADDRESS_DONE) {
    told->frame = address;
    told->is_done = kind == XG_ADDRESS_DONE;
    told->has_words = 0;
  } else if (kind - XG_ADDRESS_WORD < XG_FRAME_WORDS) {
    told->words[kind - XG_ADDRESS_WORD] = address;
    told->has_words |= 1U << (kind - XG_ADDRESS_WORD);
  } else if (kind == XG_ADDRESS_SIGNAL_STACK) {
    position->signal_stack = (xg_address_range){address, address};
  } else if (kind == XG_ADDRESS_SIGNAL_STACK_END) {
    position->signal_stack.end = address;
  } else if (kind == XG_ADDRESS_CREATED && address && xg_is_heeded(thread)) {
    xg_handle_creation(thread, address, MAX(time, thread->time));
  }
}

/* A signal's handler may come between a coroutine's entry and the address of its frame. */
static void end_event(xg_position *position, bool takes_frame) {
  const xg_activation *top = xg_top_activation(position->stack);
  position->interrupted_sp =
      position->on_signal_stack ? position->earlier_sp : position->interrupted_sp;
  position->told.has_return_address = position->on_signal_stack = false;
  position->told.frame = takes_frame ? 0 : position->told.frame;
  position->is_unsure = position->starts_fiber || position->jumper.frame ||
                        (top && (!top->coroutine || !top->coroutine->frame));
}

void xg_route_function_event(xg_thread_log *thread, const xg_raw_event *event, uint64_t time) {
  xg_position *position = &thread->position;
  xg_traced *function = xg_traced_of(thread->collector->functions, xg_head_id(event->head));
  if (!function || !(position->is_unsure || function->part || xg_uses_lanes(position))) {
    xg_handle_function_event(thread, event, time);
    return;
  }
  if (position->near_sp)
    xg_find_stack(thread,
                  (xg_sighting){xg_whole_sp(position, event->sp),
                                xg_head_is_exit(event->head) ? XG_AT_EXIT : XG_AT_ENTRY, function},
                  time);
  if (!position->starts_fiber && !xg_handle_coroutine_event(thread, event, function, time)) {
    xg_handle_function_event(thread, event, time);
    xg_follow_coroutine_jump(thread, event, time);
  }
  position->jumped_sp = xg_head_is(event->head, XG_RAW_TAIL_EXIT) ? event->sp : 0;
  end_event(position, function->part);
}

void xg_route_tick(xg_thread_log *thread, uint64_t time) {
  xg_position *position = &thread->position;
  if (position->is_unsure && position->near_sp)
    xg_follow_sample(thread, position->near_sp, time);
  position->told.has_return_address = false;
}

void xg_route_unwinding(xg_thread_log *thread, uint32_t sp, uint64_t time) {
  xg_position *position = &thread->position;
  if (position->near_sp)
    xg_find_stack(thread, (xg_sighting){xg_whole_sp(position, sp), XG_AT_LANDING, NULL}, time);
  xg_end_activations(thread, sp, time);
  xg_handle_unwinding(thread, sp, time);
  end_event(position, false);
}
