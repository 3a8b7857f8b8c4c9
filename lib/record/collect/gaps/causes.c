/* Says what a wait was for, and writes what a thread did to end the waits of others. */
#include "record/collect/frames.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_NAMED_ADDRESSES = 1 << 16, ADDRESS_BITS = 47, ROOM_BIT = 46 };

static const char *name_of_call(int64_t call) {
  static const char *const names[] = {
#define SEEN(number, name, first) [number] = #name,
#include "runtime/seen_calls.def"
#undef SEEN
  };
  return call == XG_PAGE_FAULT                                 ? "page fault"
         : (uint64_t)call < G_N_ELEMENTS(names) && names[call] ? names[call]
                                                               : "system call";
}

/* A key has the process in its upper bits, if that is as far as the thing reaches. */
static uint64_t key_in_process(const xg_thread_log *thread, uint64_t thing) {
  return thing ^ (uint64_t)thread->head.pid << ADDRESS_BITS ^
         thread->head.pid >> (64 - ADDRESS_BITS);
}

/* All eventfds have one inode, so they go by their descriptors. 0 for what wakes nobody. */
static uint64_t key_of(const xg_thread_log *thread, const xg_seen_call *call) {
  const uint64_t first = call->arguments[0];
  if (call->number == XG_CALL_futex)
    return call->arguments[1] & FUTEX_PRIVATE_FLAG ? key_in_process(thread, first) : first;
  if (S_ISFIFO(call->mode))
    return ~(call->inode ^ call->device << ADDRESS_BITS ^ (uint64_t) !!call->for_room << ROOM_BIT);
  return xg_is_on_pipe(call) && !call->for_room ? key_in_process(thread, (uint32_t)first + 1) : 0;
}

static const char *name_address(xg_collector *collector, uint64_t address) {
  if (!collector->addresses)
    collector->addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  char *name = g_hash_table_lookup(collector->addresses, GSIZE_TO_POINTER(address));
  if (name)
    return name;
  if (g_hash_table_size(collector->addresses) == MOST_NAMED_ADDRESSES)
    g_hash_table_remove_all(collector->addresses);
  name = collector->name_data ? collector->name_data(collector->context, address) : NULL;
  name = name ? name : g_strdup_printf("0x%" PRIx64, address);
  g_hash_table_insert(collector->addresses, GSIZE_TO_POINTER(address), name);
  return name;
}

static char *name_socket(const xg_seen_call *call) {
  union {
    struct sockaddr_in four;
    struct sockaddr_in6 six;
  } peer;
  memcpy(&peer, call->peer, sizeof peer);
  char host[INET6_ADDRSTRLEN];
  if (peer.four.sin_family == AF_INET && inet_ntop(AF_INET, &peer.four.sin_addr, host, sizeof host))
    return g_strdup_printf("socket %s:%u", host, ntohs(peer.four.sin_port));
  if (peer.six.sin6_family == AF_INET6 &&
      inet_ntop(AF_INET6, &peer.six.sin6_addr, host, sizeof host))
    return g_strdup_printf("socket [%s]:%u", host, ntohs(peer.six.sin6_port));
  return g_strdup("socket");
}

static char *name_subject(xg_collector *collector, const xg_seen_call *call) {
  static const char nameless[] = "anon_inode:[";
  if (call->number == XG_CALL_futex)
    return g_strdup(name_address(collector, call->arguments[0]));
  if (S_ISSOCK(call->mode))
    return name_socket(call);
  if (S_ISFIFO(call->mode) && !*call->link)
    return g_strdup_printf("pipe:[%" PRIu64 "]", call->inode);
  const char *kind = g_str_has_prefix(call->link, nameless) ? call->link + strlen(nameless) : NULL;
  return kind ? g_strndup(kind, strcspn(kind, "]")) : g_strdup(call->link);
}

/* A wait that timed out or was interrupted has not been ended by another thread. */
xg_cause xg_find_cause(const xg_thread_log *thread, const xg_seen_call *call) {
  const bool woken =
      call->result >= 0 && (call->number != XG_CALL_futex || xg_futex_waits(call->arguments[1]));
  return (xg_cause){woken ? key_of(thread, call) : 0, name_of_call(call->number),
                    name_subject(thread->collector, call)};
}

void xg_explain_wait(xg_detail *wait, const xg_cause *cause, const xg_place *place) {
  g_free(wait->cause.on);
  wait->cause = (xg_cause){cause->key, cause->call, g_strdup(cause->on)};
  if (!place)
    return;
  g_free(wait->place);
  wait->place = g_memdup2(place, sizeof *place + place->frame_count * sizeof *place->frames);
}

/* The next blocked wait that is held and ended after `time`, going back from *index. */
static xg_detail *earlier_wait(const xg_gaps *gaps, uint64_t time, guint *index) {
  while (*index) {
    xg_detail *detail = &g_array_index(gaps->details, xg_detail, --*index);
    if (detail->type == XG_HELD_WAIT && detail->kind == XG_BLOCKED)
      return detail->start + detail->length > time ? detail : NULL;
  }
  return NULL;
}

void xg_handle_waiting_call(xg_thread_log *thread, const xg_sampled_stack *stack) {
  xg_gaps *gaps = &thread->gaps;
  const bool in_loop = xg_awaits_events(stack->call.number);
  if (in_loop && (stack->size || !gaps->loop_place)) {
    g_free(gaps->loop_place);
    gaps->loop_place = xg_place_of_call(thread, stack);
  }
  guint index = gaps->details ? gaps->details->len : 0;
  xg_detail *wait = earlier_wait(gaps, stack->call.began, &index);
  if (!wait)
    return;
  xg_place *place = in_loop ? gaps->loop_place : xg_place_of_call(thread, stack);
  const xg_cause cause = xg_find_cause(thread, &stack->call);
  const bool is_others = xg_is_on_other_stack(thread, stack, place);
  for (; wait; wait = earlier_wait(gaps, stack->call.began, &index)) {
    if (is_others && thread->gap.of[XG_BLOCKED] >= wait->length) {
      thread->gap.of[XG_BLOCKED] -= wait->length;
      thread->gap.of[wait->kind = XG_SUSPENDED] += wait->length;
      continue;
    }
    if (!wait->place)
      xg_tell_policy_of_wait(thread->collector, place, wait->length);
    xg_explain_wait(wait, &cause, place);
  }
  if (!in_loop)
    g_free(place);
  g_free(cause.on);
}

void xg_handle_page_faults(xg_thread_log *thread, uint64_t faults, uint64_t since) {
  const xg_gaps *gaps = &thread->gaps;
  const guint held = gaps->details ? gaps->details->len : 0;
  uint64_t waits = 0;
  for (guint index = held; earlier_wait(gaps, since, &index);)
    waits++;
  guint index = waits <= faults ? held : 0;
  for (xg_detail *wait; (wait = earlier_wait(gaps, since, &index));)
    if (!wait->cause.call)
      xg_explain_wait(wait, &(xg_cause){0, name_of_call(XG_PAGE_FAULT), NULL}, NULL);
}

void xg_handle_waking_call(xg_thread_log *thread, const xg_sampled_stack *stack, uint64_t time) {
  const uint64_t key = key_of(thread, &stack->call);
  if (key)
    xg_add_detail(thread, (xg_detail){.type = XG_HELD_RELEASE,
                                      .start = time,
                                      .cause.key = key,
                                      .place = xg_place_of_call(thread, stack)});
}

void xg_name_thread(xg_thread_log *thread, const char *name) {
  xg_gaps *gaps = &thread->gaps;
  if (strncmp(gaps->name, name, sizeof gaps->name - 1) == 0)
    return;
  memset(gaps->name, 0, sizeof gaps->name);
  memcpy(gaps->name, name, strnlen(name, sizeof gaps->name - 1));
  xg_write_thread_name(thread);
}

void xg_write_thread_name(xg_thread_log *thread) {
  thread->position.owes_name = thread->lane_id;
  if (!*thread->gaps.name || !xg_is_heeded(thread) || thread->lane_id)
    return;
  xg_begin_buffer(thread);
  xg_fdr_thread_name(&thread->collector->out, thread->gaps.name);
}
