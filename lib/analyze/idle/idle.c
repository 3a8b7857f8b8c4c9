#include "analyze/idle/idle.h"

#include "analyze/counted/shares.h"
#include "analyze/idle/kinds.h"
#include "replay/live_stacks.h"
#include "symbols/names/demangle.h"

/* Threads idle near the bottom of their stacks, and in few places. */
enum { DEEPEST = 64, MOST_STACKS = 100000 };
/* A thread that sleeps this often is pacing itself. */
enum { PACING_SLEEPS = 3 };

/* Leaves the top frame without a note if its stack has no room. */
static xg_error *note_stack(xg_stack_tree *tree, xg_live_frame *frames, uint32_t top) {
  uint32_t depth = top;
  while (depth && !frames[depth].note)
    depth--;
  xg_error *error = NULL;
  for (; depth < top && !error; depth++) {
    const uint32_t parent = frames[depth].note, function = frames[depth + 1].function;
    if (tree->count >= MOST_STACKS && depth &&
        !xg_index_find(&tree->children, xg_pair(function, parent)))
      break;
    error = xg_stack_tree_child(tree, parent, function, 0, &frames[depth + 1].note);
  }
  return error;
}

static xg_error *visit(void *context, const xg_batch *batch, const xg_strand *strand, xg_call *wait,
                       xg_live_frame *frames) {
  (void)batch;
  xg_idling *idling = context;
  const uint32_t top = wait->depth - 1;
  if (!(wait->flags & XG_WAIT) || !xg_is_voluntary(wait->function))
    return NULL;
  xg_error *error = top <= DEEPEST ? note_stack(&idling->tree, frames, top) : NULL;
  const uint32_t stack = frames[top].note;
  if (error || !XG_ROOM_FOR(idling->logged, 1) ||
      !XG_COVER(idling->suspensions, idling->suspension_capacity, idling->tree.count + 1))
    return error ? error : xg_fail_memory();
  if (wait->self)
    idling->logged.items[idling->logged.count++] = (xg_logged_wait){wait->self, stack};
  if (stack) {
    idling->tree.stacks[stack].count++;
    idling->tree.stacks[stack].self += wait->duration;
    xg_suspensions *sums = &idling->suspensions[stack];
    *(strand->is_lane ? &sums->of_lanes : &sums->of_threads) +=
        wait->function == XG_SUSPENDED ? wait->duration : 0;
  }
  return NULL;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  xg_idling *idling = state;
  return xg_follow_stacks(&idling->stacks, batch, batch->has_blocking ? visit : NULL, idling);
}

xg_reducer xg_idling_reducer(xg_idling *idling) {
  return (xg_reducer){.ordered_after = take, .state = idling};
}

/* What judging needs of a function, found once. */
typedef struct {
  double blocked; /* in it and beneath it */
  bool has_purpose, has_lock, is_lock;
  xg_wait_purpose purpose;
} function_facts;

typedef struct {
  xg_profile *profile;
  function_facts *facts;
  xg_wait_purpose *of_system_calls;  /* by stack */
  const xg_suspensions *suspensions; /* likewise */
  uint32_t path[DEEPEST + 1];        /* the functions of one stack, from the root */
  uint32_t depth;
} judge;

static void trace_path(judge *job, const xg_stack *stacks, uint32_t stack) {
  job->depth = 0;
  for (uint32_t at = stack; at; at = stacks[at].parent)
    job->depth++;
  for (uint32_t at = stack, depth = job->depth; at; at = stacks[at].parent)
    job->path[depth--] = stacks[at].function;
}

static bool is_outermost(const judge *job, uint32_t depth) {
  for (uint32_t i = 1; i < depth; i++)
    if (job->path[i] == job->path[depth])
      return false;
  return true;
}

static const xg_function *function_at(const judge *job, uint32_t depth) {
  return &job->profile->functions[job->path[depth]];
}

static xg_edge *edge_at(const judge *job, uint32_t depth) {
  const xg_edge *edge = xg_profile_find_edge(job->profile, job->path[depth - 1], job->path[depth]);
  return edge ? &job->profile->edges[edge - job->profile->edges] : NULL;
}

static uint64_t calls_at(const judge *job, uint32_t depth) {
  const xg_edge *edge = edge_at(job, depth);
  return edge ? edge->calls.count + edge->calls.open : 0;
}

/* Whether the frame is entered no more often than its caller, or than there are threads. */
static bool runs_once(const judge *job, uint32_t depth) {
  const xg_calls *caller = &function_at(job, depth - 1)->calls;
  return calls_at(job, depth) <=
         (depth == 1 ? job->profile->threads : caller->count + caller->open);
}

static double running_at(const judge *job, uint32_t depth) {
  return (double)function_at(job, depth)->calls.total - job->facts[job->path[depth]].blocked;
}

static bool is_own_code(const judge *job, uint32_t depth) {
  const xg_function *function = function_at(job, depth);
  const char *file = xg_function_location(job->profile, function).file;
  return !function->library && !(file && xg_is_library_file(file));
}

static bool takes_lock(const judge *job) {
  for (uint32_t depth = 1; depth <= job->depth; depth++) {
    function_facts *facts = &job->facts[job->path[depth]];
    facts->is_lock =
        facts->has_lock ? facts->is_lock : xg_is_lock_function(function_at(job, depth));
    facts->has_lock = true;
    if (facts->is_lock)
      return true;
  }
  return false;
}

static uint32_t first_repeated(const judge *job) {
  uint32_t first = 1;
  while (first <= job->depth && runs_once(job, first))
    first++;
  return first;
}

/* A scheduler is switched out whenever others have work. It is a fiber without code of the
 * program's own, or a thread that has such code only in functions that run once. */
static bool is_scheduler(const judge *job, bool is_lane) {
  for (uint32_t depth = is_lane ? 1 : first_repeated(job); depth <= job->depth; depth++) {
    const char *symbol = function_at(job, depth)->symbol;
    if (is_own_code(job, depth) && !(symbol && xg_is_framework_symbol(symbol)))
      return false;
  }
  return true;
}

/* A thread's loop lies in functions that run once. A wait is between its turns if the loop makes it
 * itself, or through a function that does the lesser part of the loop's work. */
static bool is_between_turns(const judge *job) {
  const uint32_t first = first_repeated(job);
  bool only_library = true;
  for (uint32_t depth = first; depth <= job->depth; depth++)
    only_library = only_library && !is_own_code(job, depth);
  return only_library || (first > 1 && 2 * running_at(job, first) < running_at(job, first - 1));
}

/* Only a thread's own function can sleep idly, and only beside other threads. */
static bool sleeps_idly(const judge *job, uint64_t sleeps) {
  uint32_t own = 0, own_count = 0;
  for (uint32_t depth = 1; depth <= job->depth; depth++) {
    own = is_own_code(job, depth) ? depth : own;
    own_count += own == depth;
  }
  return own_count == 1 && job->profile->threads > job->profile->runs &&
         calls_at(job, own) <= job->profile->threads &&
         (g_str_equal(function_at(job, own)->name, "main") ||
          sleeps >= PACING_SLEEPS * calls_at(job, own));
}

static bool is_idle(const judge *job, uint64_t waits, xg_wait_purpose purpose) {
  uint32_t entered = job->depth; /* where the program called into the library */
  while (entered > 1 && function_at(job, entered - 1)->library)
    entered--;
  for (uint32_t depth = entered; depth <= job->depth; depth++) {
    function_facts *facts = &job->facts[job->path[depth]];
    if (!facts->has_purpose)
      facts->purpose = xg_purpose_of(job->profile, function_at(job, depth));
    facts->has_purpose = true;
    purpose = MAX(purpose, facts->purpose);
  }
  return purpose == XG_WAITS_FOR_EVENTS ||
         (purpose == XG_WAITS_FOR_SOMEONE && !takes_lock(job) && is_between_turns(job)) ||
         (purpose == XG_SLEEPS && sleeps_idly(job, waits));
}

static void set_aside(xg_calls *calls, uint64_t ticks, bool of_self, bool of_total) {
  const uint64_t self = of_self ? MIN(ticks, calls->self) : 0;
  const uint64_t total = of_total ? MIN(ticks, calls->total) : 0;
  calls->self -= self;
  calls->idle += self;
  calls->total -= total;
  calls->idle_total += total;
}

static void take_out(const judge *job, uint64_t ticks) {
  for (uint32_t depth = 1; depth <= job->depth; depth++) {
    const bool top = depth == job->depth, outermost = is_outermost(job, depth);
    set_aside(&job->profile->functions[job->path[depth]].calls, ticks, top, outermost);
    if (edge_at(job, depth))
      set_aside(&edge_at(job, depth)->calls, ticks, top, outermost);
  }
}

/* Afterwards a stack's `sum` is its idle time. */
static void judge_stacks(judge *job, xg_stack *stacks, uint32_t count) {
  const bool in_times = xg_clock_counts_wait(job->profile->recording.clock, XG_BLOCKED);
  for (uint32_t i = 1; in_times && i < count; i++) {
    trace_path(job, stacks, i);
    for (uint32_t depth = 1; stacks[i].self && depth <= job->depth; depth++)
      job->facts[job->path[depth]].blocked += is_outermost(job, depth) ? (double)stacks[i].self : 0;
  }
  for (uint32_t i = 1; i < count; i++) {
    trace_path(job, stacks, i);
    const xg_suspensions suspended = job->suspensions[i];
    const bool idle = stacks[i].self && stacks[i].function &&
                      (suspended.of_lanes + suspended.of_threads > stacks[i].self / 2
                           ? is_scheduler(job, suspended.of_lanes > suspended.of_threads)
                           : is_idle(job, stacks[i].count, job->of_system_calls[i]));
    stacks[i].sum = idle ? stacks[i].self : 0;
  }
  for (uint32_t i = 1; in_times && i < count; i++) {
    trace_path(job, stacks, i);
    if (stacks[i].sum)
      take_out(job, stacks[i].sum);
  }
}

/* Only its system calls tell what a function such as libevent's loop waits for. Each stack gets the
 * purpose of those that took most of its time. */
static xg_wait_purpose *find_purposes(const xg_idling *idling, const xg_wait_log *log) {
  xg_wait_purpose *found = g_new0(xg_wait_purpose, idling->tree.count);
  uint64_t(*ticks)[XG_WAITS_FOR_EVENTS + 1] = g_malloc0_n(idling->tree.count, sizeof *ticks);
  xg_index known = {0}; /* 1 more than the purpose, by the address of a call's name */
  for (size_t i = 0; i < idling->logged.count; i++) {
    const xg_wait *wait = &log->waits.items[idling->logged.items[i].number - 1];
    const uint32_t stack = idling->logged.items[i].stack;
    uint32_t number = xg_index_find(&known, (uintptr_t)wait->call);
    if (!number)
      xg_index_add(&known, (uintptr_t)wait->call, number = xg_purpose_named(wait->call) + 1);
    const xg_wait_purpose purpose = number - 1;
    if ((ticks[stack][purpose] += wait->end - wait->start) > idling->tree.stacks[stack].self / 2)
      found[stack] = purpose;
  }
  xg_index_clear(&known);
  g_free(ticks);
  return found;
}

xg_error *xg_idling_settle(xg_idling *idling, const xg_edges *edges, const xg_wait_log *log,
                           xg_profile *profile) {
  xg_stack *stacks = idling->tree.stacks;
  const uint32_t count = (uint32_t)idling->tree.count;
  if (!count)
    return NULL;
  for (uint32_t i = 1; i < count; i++)
    stacks[i].function = xg_edges_function_index(edges, stacks[i].function);
  judge job = {.profile = profile,
               .facts = g_new0(function_facts, profile->function_count),
               .suspensions = idling->suspensions,
               .of_system_calls = find_purposes(idling, log)};
  judge_stacks(&job, stacks, count);
  g_free(job.of_system_calls);
  g_free(job.facts);
  for (uint32_t i = 1; xg_clock_counts_wait(profile->recording.clock, XG_BLOCKED) && i < count; i++)
    for (uint32_t at = stacks[i].sum ? i : XG_ROOT; at; at = stacks[at].parent)
      if (!xg_index_find_or_add(&idling->idle, xg_pair(stacks[at].parent, stacks[at].function), at))
        return xg_fail_memory();
  return xg_profile_finish(profile);
}

/* Where stacks are kept by thread, several have one idle time, and lose it by their self times. */
void xg_idling_apply_to_stacks(const xg_idling *idling, xg_stack *stacks, size_t count) {
  if (!idling->idle.count)
    return;
  uint32_t *same = g_new0(uint32_t, count);
  double *self = g_new0(double, idling->tree.count);
  for (size_t i = 1; i < count; i++) {
    const uint32_t parent = stacks[i].parent;
    if (same[parent] || parent == XG_ROOT)
      same[i] = xg_index_find(&idling->idle, xg_pair(same[parent], stacks[i].function));
    self[same[i]] += (double)stacks[i].self;
  }
  for (size_t i = 1; i < count; i++)
    if (same[i] && stacks[i].self)
      stacks[i].self = xg_add_ticks(stacks[i].self, -(double)idling->tree.stacks[same[i]].sum *
                                                        (double)stacks[i].self / self[same[i]]);
  g_free(self);
  g_free(same);
}

void xg_idling_clear(xg_idling *idling) {
  xg_stack_tree_clear(&idling->tree);
  xg_carry_clear(&idling->stacks);
  xg_index_clear(&idling->idle);
  g_free(idling->logged.items);
  g_free(idling->suspensions);
}
