#include "analyze/tail/longest.h"

#include "support/containers/array.h"
#include "support/hints.h"

typedef struct {
  xg_call_ref *calls; /* by function */
  size_t capacity;
  XG_WORKER_GAP;
} worker_state;

struct xg_longest {
  worker_state *workers;
  unsigned worker_count;
  size_t input;
};

int xg_compare_calls(const xg_call_ref *a, const xg_call_ref *b) {
  return a->input != b->input       ? XG_COMPARE(a->input, b->input)
         : a->start != b->start     ? XG_COMPARE(a->start, b->start)
         : a->thread != b->thread   ? XG_COMPARE(a->thread, b->thread)
         : a->process != b->process ? XG_COMPARE(a->process, b->process)
                                    : XG_COMPARE(b->depth, a->depth);
}

xg_longest *xg_longest_create(unsigned workers) {
  xg_longest *longest = g_new(xg_longest, 1);
  *longest = (xg_longest){g_new0(worker_state, workers), workers, 0};
  return longest;
}

void xg_longest_free(xg_longest *longest) {
  if (!longest)
    return;
  for (unsigned i = 0; i < longest->worker_count; i++)
    g_free(longest->workers[i].calls);
  g_free(longest->workers);
  g_free(longest);
}

static void keep_if_longer(xg_call_ref *kept, const xg_call_ref *call) {
  if (call->depth && (!kept->depth || xg_outranks(call, kept)))
    *kept = *call;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  xg_longest *longest = state;
  worker_state *own = &longest->workers[worker];
  if (!XG_COVER(own->calls, own->capacity, MAX(batch->function_count, XG_WAIT_KINDS)))
    return xg_fail_memory();
  xg_call_ref *const kept = own->calls;
  XG_EACH_STRAND(strand, batch) {
    for (const xg_call *call = strand->calls, *end = call + strand->count; call < end; call++) {
      if (XG_LIKELY(call->duration < kept[call->function].duration) || (call->flags & XG_NO_SAMPLE))
        continue;
      xg_call_ref ref = xg_locate_call(longest->input, strand, call);
      keep_if_longer(&kept[call->function], &ref);
    }
  }
  return NULL;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  ((xg_longest *)state)->input = input;
}

xg_reducer xg_longest_reducer(xg_longest *longest) {
  return (xg_reducer){.take = take, .begin_input = begin_input, .state = longest, .timed = true};
}

xg_call_ref xg_longest_call(const xg_longest *longest, uint32_t function) {
  xg_call_ref found = {0};
  for (unsigned i = 0; i < longest->worker_count; i++)
    if (function < longest->workers[i].capacity)
      keep_if_longer(&found, &longest->workers[i].calls[function]);
  return found;
}
