/* Takes the time of counting out of the timed calls that it fell in.
 *
 * Samples tell what a counted call costs, and ticks how many there were in a gap between two timed
 * events. But a tick stands for many calls, so a short gap has too few of them to go by. It gets
 * the share that its function's gaps usually have, as far as its own ticks allow. */
#include "record/collect/frames.h"

#include <math.h>

static const double longest_memory_seconds = 0.02, largest_share = 0.75;

double xg_counted_call_cost(const xg_collector *collector) {
  /* Until samples tell, it is the usual part of a timed call's cost. */
  const double assumed_calls = 1e6, assumed = (double)collector->calibration.call_cost / 10;
  return ((double)collector->counting_time + assumed * assumed_calls) /
         ((double)collector->sampled_calls + assumed_calls);
}

void xg_count_in_gap(xg_thread_log *thread, uint32_t calls) {
  thread->counting_gap.calls += calls;
  thread->counting_gap.ticks++;
  thread->collector->sampled_calls += thread->gaps.unsampled ? 0 : calls;
}

uint64_t xg_take_out_counting(xg_thread_log *thread, uint64_t running) {
  const xg_collector *collector = thread->collector;
  xg_counting_gap *gap = &thread->counting_gap;
  gap->running += running;
  if (!thread->counters.count || gap->running < xg_shortest_counting_gap(collector))
    return 0;
  xg_traced *top = xg_traced_of(collector->functions, thread->frames[thread->depth].id);
  const double each = xg_counted_call_cost(collector), cost = each * (double)gap->calls;
  if (top->gap_time > longest_memory_seconds * collector->ticks_per_second) {
    top->gap_time /= 2;
    top->gap_calls /= 2;
  }
  top->gap_time += (double)(gap->running - gap->known_running);
  top->gap_calls += (double)(gap->calls - gap->known_calls);
  gap->known_running = gap->running;
  gap->known_calls = gap->calls;
  const double usual = each * top->gap_calls / top->gap_time * (double)gap->running;
  const double doubt = 2 * each * XG_LONGEST_PERIOD * sqrt(gap->ticks + 1);
  const uint64_t due =
      (uint64_t)MIN(CLAMP(usual, cost - doubt, cost + doubt), largest_share * (double)gap->running);
  const uint64_t more = due - MIN(due, gap->taken_out);
  gap->taken_out += more;
  return more;
}
