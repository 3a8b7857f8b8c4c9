/* Makes a thread's counters, and tells of the caller of a timed call. */
#include "runtime/trace/thread.h"

/* Where no more can be mapped, half of the spare chunks are left for events. */
static bool may_claim(const xg_thread *thread) {
  return xg_shared->counter_chunks <
         (thread->may_call ? XG_MOST_COUNTER_CHUNKS : xg_shared->spare_chunks / 2);
}

/* Zeroed, or NULL. `record` frees it with the thread. */
static void *claim(xg_thread *thread, uint32_t *index) {
  if (!may_claim(thread))
    return NULL;
  xg_shared->counter_chunks++;
  int32_t link;
  volatile uint64_t *words = (uint64_t *)xg_claim_chunk(thread, &link);
  if (!words) {
    xg_shared->counter_chunks--;
    return NULL;
  }
  for (size_t i = 0; i < XG_CHUNK_BYTES / sizeof *words; i++)
    words[i] = 0;
  *index = (uint32_t)link - 1;
  xg_add_mark(thread, XG_MARK_COUNTERS, *index, xg_now());
  return (void *)words;
}

static xg_counter *add_counter(xg_thread *thread, const xg_registers *call) {
  if (thread->next_counter % XG_CHUNK_COUNTERS == 0) {
    uint32_t chunk;
    if (!(thread->counters = claim(thread, &chunk)))
      return NULL;
    thread->next_counter = chunk * XG_CHUNK_COUNTERS;
  }
  xg_counter *counter = &thread->counters[thread->next_counter % XG_CHUNK_COUNTERS];
  counter->key = call->jump_head ? 0 : xg_counter_key(call->site_address, call->return_address);
  counter->return_address = call->return_address;
  counter->callee_head = call->head;
  counter->jump_head = call->jump_head;
  counter->tick_head = xg_function_head(thread->next_counter++, XG_RAW_TICK);
  return counter;
}

/* A new one goes last in its bucket, since the most called ones tend to come first. */
static xg_counter *find_counter(xg_thread *thread, const xg_registers *call) {
  if (!thread->buckets && !(thread->buckets = claim(thread, &(uint32_t){0})))
    return NULL;
  xg_counter **link =
      &thread
           ->buckets[xg_counter_bucket(call->site_address, call->return_address, call->jump_head)];
  while (*link && ((*link)->return_address != call->return_address ||
                   (*link)->callee_head != call->head || (*link)->jump_head != call->jump_head))
    link = &(*link)->next;
  if (*link)
    return *link;
  xg_counter *added = add_counter(thread, call);
  atomic_signal_fence(memory_order_seq_cst);
  return *link = added;
}

static bool add_caller(xg_thread *thread, const xg_registers *call, uint32_t jump_head) {
  return xg_add_event(thread, (xg_raw_event){call->return_address, XG_MARK_CALLER, {jump_head}});
}

void xg_count_call(xg_thread *thread, const xg_registers *call) {
  xg_counter *counter = find_counter(thread, call);
  xg_raw_event event = {0, call->head, {0}};
  if (counter) {
    event = (xg_raw_event){0, counter->tick_head, {xg_tally_calls(counter->tally) + 1}};
    counter->tally = xg_tally(event.value, counter->period);
    counter->context = thread->counting.events;
  } else if (!add_caller(thread, call, call->jump_head)) {
    return;
  }
  event.stamp = xg_stamp(xg_now(), call->return_address);
  xg_add_event(thread, event);
}

void xg_add_caller(xg_thread *thread, const xg_registers *entry) {
  xg_counting *counting = &thread->counting;
  const bool jumped = counting->jump_sp == (uint64_t)&entry->r10 &&
                      counting->jump_return_address == entry->return_address;
  add_caller(thread, entry, jumped ? counting->jump_head : 0);
  counting->jump_sp = 0;
}
