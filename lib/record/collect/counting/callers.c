/* Finds who made a call, from its return address and the jump that may have led to it.
 *
 * If the return address lies in untraced code, as for qsort's comparison, the caller is the top
 * timed frame. Such a counter ticks whenever that frame may have changed, and a function that
 * has called back in this way stays timed. */
#include "record/collect/frames.h"

/* The same rule as xg_chain_next's. */
static bool is_jump(const xg_collector *collector, uint32_t callee, xg_caller caller) {
  const uint32_t from = xg_head_id(caller.jump_head);
  if (!from || !xg_traced_of(collector->functions, from))
    return false;
  const xg_jump_kind jump = xg_functions_jump(collector->functions, from, callee);
  return jump == XG_DIRECT_JUMP ||
         (jump == XG_POSSIBLE_JUMP &&
          xg_paths_first_jumper(&collector->paths, caller.return_address, from) != callee);
}

xg_call_site xg_find_direct_caller(const xg_collector *collector, uint32_t callee,
                                   xg_caller caller) {
  xg_call_site site = {.return_address = caller.return_address,
                       .jumps = is_jump(collector, callee, caller)};
  site.caller = site.jumps ? xg_whole_id(collector->functions, xg_head_id(caller.jump_head))
                           : xg_caller_at(collector->functions, caller.return_address);
  const xg_traced *function = xg_traced_of(collector->functions, site.caller);
  if (!function || function->unchosen)
    site.caller = 0;
  /* A part of a coroutine is no frame that its target would have to bring along. */
  site.jumps =
      site.jumps && !xg_traced_of(collector->functions, xg_head_id(caller.jump_head))->part;
  return site;
}

/* Only the top timed frame tells who called back through untraced code. A signal's handler has no
 * caller that matters. */
static void keep_top_timed(const xg_thread_log *thread, uint64_t return_address) {
  xg_collector *collector = thread->collector;
  xg_traced *top = xg_traced_of(collector->functions, thread->frames[thread->depth].id);
  if (!thread->depth || top->calls_back || return_address == collector->signal_return)
    return;
  if (collector->returns_from_signal &&
      collector->returns_from_signal(collector->context, return_address))
    collector->signal_return = return_address;
  else
    top->calls_back = true;
}

void xg_find_counted_callers(xg_thread_log *thread, uint32_t callee, xg_path *path) {
  xg_collector *collector = thread->collector;
  path->count = 0;
  if (!thread->caller.return_address)
    return;
  const xg_call_site direct = xg_find_direct_caller(collector, callee, thread->caller);
  if (direct.caller)
    xg_path_to_call(&collector->paths, collector->functions, thread->frames[thread->depth].id,
                    callee, &direct, path);
  else
    keep_top_timed(thread, direct.return_address);
}
