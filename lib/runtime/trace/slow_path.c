/* Everything that a hook cannot do by storing one event. None of its time counts as the program's.
 */
#include "runtime/trace/thread.h"

/* Nothing else is mapped within the guard gap of the main stack, which has 1 MiB. */
enum { COPIED_STACK_BYTES = 96 << 10, SURELY_MAIN_STACK = 1 << 20 };

static bool add_address(xg_thread *thread, uint32_t kind, uint64_t address) {
  return xg_add_event(
      thread,
      (xg_raw_event){xg_stamp(xg_now(), 0), xg_address_head(kind, address), {(uint32_t)address}});
}

static bool add_signal_stack(xg_thread *thread) {
  const uint64_t start = thread->signal_stack;
  thread->signal_stack = 0;
  return !start || (add_address(thread, XG_ADDRESS_SIGNAL_STACK, start) &&
                    add_address(thread, XG_ADDRESS_SIGNAL_STACK_END, thread->signal_stack_end));
}

/* A child's first calls lie beneath the frames that its parent had at the fork. */
static bool mark_first_slow_path(xg_thread *thread, uint32_t fork, uint64_t time) {
  return xg_begin_thread(thread) && (!fork || xg_add_mark(thread, XG_MARK_FORKED, fork, time)) &&
         xg_add_mark(thread, XG_MARK_SLOW_PATH, 0, time) && xg_add_baseline(thread) &&
         add_signal_stack(thread);
}

bool xg_mark_slow_path(xg_thread *thread, uint64_t time) {
  const uint32_t fork = thread->fork;
  thread->fork = thread->enters_fork && xg_has_begun(thread) ? fork : 0;
  thread->enters_fork = false;
  if (!xg_has_begun(thread))
    return mark_first_slow_path(thread, fork, time);
  xg_thread_usage usage = {0};
  atomic_store_explicit(&thread->slot->unmarked_since, time, memory_order_relaxed);
  const bool reads = xg_read_usage_if_due(thread, time, &usage);
  const bool marked = xg_make_room(thread) &&
                      xg_add_payload(thread, &usage, reads ? sizeof usage : 0) &&
                      xg_add_mark(thread, XG_MARK_SLOW_PATH, 0, time) && add_signal_stack(thread);
  atomic_store_explicit(&thread->slot->unmarked_since, 0, memory_order_release);
  /* If that took long, a second reading tells whether the thread was preempted. */
  return marked && (xg_now() - time < xg_shared->long_gap || xg_add_baseline(thread));
}

/* From there the copy would not reach the calls that the handler has interrupted. */
static bool is_on_signal_stack(const xg_thread *thread) {
  stack_t present = {0};
  return thread->may_call && XG_SYSTEM_CALL(SYS_sigaltstack, NULL, &present) == 0 &&
         (present.ss_flags & SS_ONSTACK);
}

/* Without a system call, only the main stack is known to be readable. */
static bool add_stack(xg_thread *thread, const xg_registers *registers) {
  const xg_stack_copy copy = {(uint64_t)registers, *registers};
  const uint64_t rest = (uint64_t)(registers + 1), to_top = xg_main_stack_top - rest;
  const size_t readable = to_top > SURELY_MAIN_STACK    ? 0
                          : to_top > COPIED_STACK_BYTES ? COPIED_STACK_BYTES
                                                        : to_top;
  thread->generation = xg_shared->generation;
  thread->loop_sp = NULL;
  thread->counting.last_sp = 0;
  return xg_add_payload(thread, &copy, sizeof copy) &&
         (xg_can(thread, XG_CALLS_STACKS) ? xg_add_memory(thread, rest, COPIED_STACK_BYTES)
                                          : xg_add_payload(thread, registers + 1, readable)) &&
         xg_add_mark(thread, XG_MARK_STACK, thread->generation, xg_now()) &&
         xg_add_baseline(thread);
}

static void add_user_event(xg_thread *thread, xg_mark mark, uint64_t type, uint64_t bytes,
                           uint64_t size) {
  /* Older compilers pass only 32 bits. */
  const size_t kept = (uint32_t)size < XG_LARGEST_PAYLOAD ? (uint32_t)size : XG_LARGEST_PAYLOAD;
  if (xg_add_payload(thread, (const void *)bytes, kept))
    xg_add_mark(thread, mark, (uint16_t)type, xg_now());
}

/* As check_stack in hooks.S, for an event that has come here without it. */
static bool add_far_stack(xg_thread *thread, const xg_registers *registers) {
  const uint64_t sp = (uint64_t)&registers->return_address;
  const bool is_far = sp + XG_NEAR_BYTES - thread->counting.last_sp >= (uint64_t)2 * XG_NEAR_BYTES;
  thread->counting.last_sp = sp;
  return !is_far || (add_address(thread, XG_ADDRESS_RETURN, registers->return_address) &&
                     add_address(thread, XG_ADDRESS_STACK, sp));
}

/* As xg_coroutine_hook, as far as the memory is mapped. */
static void add_frame_words(xg_thread *thread, uint64_t frame) {
  uint64_t words[XG_FRAME_WORDS];
  const size_t count =
      xg_can(thread, XG_CALLS_STACKS)
          ? xg_copy_mapped(thread, words, (const char *)frame, sizeof words) / sizeof *words
          : 0;
  for (uint32_t i = 2; i < count; i++)
    if (words[i])
      add_address(thread, XG_ADDRESS_WORD + i, words[i]);
}

/* Adds what the event needs of the registers. True if the event itself is to be stored too. */
static bool add_extras(xg_thread *thread, const xg_registers *registers) {
  const uint32_t head = registers->head;
  if (head == XG_MARK_READ_FRAME) {
    add_frame_words(thread, registers->rdi);
    return false;
  }
  if (head == XG_MARK_CUSTOM) {
    add_user_event(thread, head, 0, registers->rdi, registers->rsi);
    return false;
  }
  if (head == XG_MARK_TYPED) {
    add_user_event(thread, head, registers->rdi, registers->rsi, registers->rdx);
    return false;
  }
  /* Until the thread has told its stack, nothing else of it counts. */
  const bool is_call = !xg_head_is_mark(head) && !xg_head_is(head, XG_RAW_ADDRESS);
  if (thread->generation != xg_shared->generation &&
      (!is_call || is_on_signal_stack(thread) || !add_stack(thread, registers)))
    return false;
  if (xg_head_is(head, XG_RAW_COUNTED)) {
    xg_count_call(thread, registers);
    return false;
  }
  if ((is_call || head == XG_MARK_UNWOUND) && !add_far_stack(thread, registers))
    return false;
  return !xg_head_is(head, XG_RAW_ENTRY_WITH_ARGUMENT) ||
         (xg_add_payload(thread, &registers->rdi, sizeof registers->rdi) &&
          xg_add_mark(thread, XG_MARK_ARGUMENT, 0, xg_now()));
}

unsigned xg_slow_path(const xg_registers *registers) {
  if (xg_see_call(registers))
    return 0;
  xg_thread *thread = xg_own_thread();
  if (xg_lacks_clock) {
    thread->hook_chunk = NULL;
    return 0;
  }
  const uint64_t time = xg_now();
  if (!xg_enter(thread))
    return 0;
  thread->counting.events++;
  const bool enters = xg_head_is(registers->head, XG_RAW_ENTRY) ||
                      xg_head_is(registers->head, XG_RAW_ENTRY_WITH_ARGUMENT);
  const bool names_caller = xg_shared->names_callers && enters;
  const bool marked = xg_mark_slow_path(thread, time);
  if (marked) {
    xg_tend_timer(thread, time);
    xg_tend_name(thread, time);
  }
  /* A hook that finds no room comes here again, and a span must not start or end twice. */
  bool of_span = false;
  bool stores = marked && add_extras(thread, registers) &&
                (!enters || xg_add_values(thread, registers, &of_span));
  if (stores && (thread->owner_tid || thread->lacks_rseq || thread->fork || of_span)) {
    if (names_caller)
      xg_add_caller(thread, registers);
    xg_add_event(thread, (xg_raw_event){xg_stamp(xg_now(), registers->return_address),
                                        registers->head,
                                        {registers->sp}});
    stores = false;
  }
  xg_leave(thread);
  return stores ? 1 + names_caller : 0;
}
