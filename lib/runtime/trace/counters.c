/* Makes a thread's counters, and tells of the caller of a timed call. */
#include "runtime/trace/thread.h"

#include <sys/mman.h>

typedef struct {
  xg_counter *first[XG_BUCKETS];
} buckets;

static xg_counter no_counter;
static buckets *by_slot[XG_MOST_LIVE_THREADS], first;

/* They are private, since the child of a fork that we did not see reads them until its first event.
 * No thread can say that it has ended, so each slot keeps them for its next. The first need no
 * system call, which a filter may forbid. */
static buckets *buckets_of_slot(xg_thread *thread) {
  static _Atomic bool first_is_taken;
  buckets **own = &by_slot[thread->slot_index];
  if (!*own && !atomic_exchange(&first_is_taken, true))
    *own = &first;
  if (*own || !xg_can(thread, XG_CALLS_MAPPING))
    return *own;
  const long mapping = XG_SYSTEM_CALL(SYS_mmap, NULL, sizeof **own, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return *own = mapping < 0 ? NULL : (buckets *)mapping;
}

void xg_release_counters(void) {
  for (uint32_t i = 0; i < XG_MOST_LIVE_THREADS && xg_slot_at(i); i++)
    if (by_slot[i] && by_slot[i] != &first)
      xg_unmap(by_slot[i], sizeof first);
}

static bool begin_counting(xg_thread *thread) {
  buckets *own = buckets_of_slot(thread);
  if (!own)
    return false;
  for (size_t i = 0; i < XG_BUCKETS; i++)
    own->first[i] = &no_counter;
  thread->buckets = own->first;
  thread->counting.buckets = (char *)own - xg_storage_base();
  return true;
}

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

static xg_counter *add_counter(xg_thread *thread, const xg_registers *call, uint64_t key) {
  if (thread->next_counter % XG_CHUNK_COUNTERS == 0) {
    uint32_t chunk;
    if (!(thread->counters = claim(thread, &chunk)))
      return NULL;
    thread->next_counter = chunk * XG_CHUNK_COUNTERS;
  }
  xg_counter *counter = &thread->counters[thread->next_counter % XG_CHUNK_COUNTERS];
  counter->key = key;
  counter->return_address = call->return_address;
  counter->callee_head = call->head;
  counter->jump_head = call->jump_head;
  counter->tick_head = xg_function_head(thread->next_counter++, XG_RAW_TICK);
  return counter;
}

/* A new one goes last in its bucket, since the most called ones tend to come first. */
static xg_counter *find_counter(xg_thread *thread, const xg_registers *call) {
  if (!thread->buckets && !begin_counting(thread))
    return NULL;
  const uint64_t key = xg_counter_key(call->site_address, call->return_address, call->jump_head);
  xg_counter **link = &thread->buckets[xg_counter_bucket(key)];
  for (; *link && *link != &no_counter; link = &(*link)->next)
    if ((*link)->key == key)
      return *link;
  xg_counter *added = add_counter(thread, call, key);
  atomic_signal_fence(memory_order_seq_cst);
  return added ? *link = added : NULL;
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
  add_caller(thread, entry,
             (jumped ? counting->jump_head : 0) |
                 (counting->followed_sp == (uint64_t)&entry->r10 ? XG_CALL_IS_FOLLOWED : 0));
  counting->jump_sp = 0;
}
