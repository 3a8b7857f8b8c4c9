/* Tells the policy why a call was long.
 *
 * A function that now and then blocks or spins must stay timed. But an interpreter's dispatch is
 * long whenever what it calls is, and each allocation may run the garbage collector. Counting such
 * a function hides nothing, since the long callee is timed and has it as its caller. */
#include "record/collect/frames.h"

/* One busy call counts for no more, since it may be a phase of the program that runs once. */
static const double longest_busy_seconds = 2e-3;

/* Most programs have slightly long calls, in which memory is mapped or a table grows. */
static const double surely_slow_seconds = 500e-6, weight_of_slightly_long = 0.1;

void xg_judge_long_call(const xg_thread_log *thread, xg_open_frame *frame, uint64_t duration,
                        uint32_t calls) {
  const xg_collector *collector = thread->collector;
  const double rate = collector->ticks_per_second;
  xg_traced *function = xg_traced_of(collector->functions, frame->id);
  /* Counted calls are told in batches, so one call says little. */
  function->long_time += duration;
  function->long_callees += calls - frame->calls_before;
  const bool busy = xg_has_busy_calls(function, rate);
  xg_evidence *evidence = frame->flags & XG_FRAME_COUNTED ? &function->seen : &function->timed;
  evidence->long_time += duration;
  const bool blocked = !busy && (int64_t)(thread->woke_at - frame->own_start) > 0;
  double hidden = (double)duration - frame->busy_callees;
  frame[-1].busy_callees += busy ? (float)duration : frame->busy_callees;
  if (hidden < (double)xg_slow_ticks(collector))
    return;
  if (busy)
    hidden = MIN(hidden, longest_busy_seconds * rate);
  if (!blocked && (busy || hidden < surely_slow_seconds * rate))
    hidden *= weight_of_slightly_long;
  function->shows_slow_call |=
      evidence == &function->timed && blocked && hidden > (double)xg_first_slow_ticks(collector);
  evidence->slow_time +=
      xg_weigh_slow_call(function, (uint64_t)hidden, xg_first_slow_ticks(collector));
  evidence->blocked_time += blocked ? (uint64_t)hidden : 0;
}
