#include "analyze/waits/collect.h"

#include "analyze/waits/sites.h"
#include "profile/threads.h"
#include "replay/live_stacks.h"

/* A site is told by this many of the innermost frames. */
enum { SITE_FRAMES = 16 };
/* A shorter preemption explains no wait. It is some tens of microseconds. */
enum { NOTABLE_PREEMPTION = 100000 };

typedef struct {
  uint32_t frames; /* in the tree */
  xg_code_place place;
  bool of_release;
} raw_site;

struct xg_wait_collector {
  xg_wait_log *log;
  bool everything;
  uint32_t input;
  xg_carry stacks;
  xg_stack_tree frames;
  xg_keyed places, sites; /* the latter of raw_site */
  GHashTable *names;      /* by thread of the log, from 1 */
};

xg_wait_collector *xg_wait_collector_create(xg_wait_log *log, bool everything) {
  xg_wait_collector *collector = g_new(xg_wait_collector, 1);
  *collector = (xg_wait_collector){
      .log = log, .everything = everything, .names = g_hash_table_new(NULL, NULL)};
  log->texts = g_string_chunk_new(4096);
  return collector;
}

void xg_wait_collector_free(xg_wait_collector *collector) {
  if (!collector)
    return;
  xg_carry_clear(&collector->stacks);
  xg_stack_tree_clear(&collector->frames);
  xg_keyed_clear(&collector->places);
  xg_keyed_clear(&collector->sites);
  g_hash_table_unref(collector->names);
  g_free(collector);
}

static xg_error *number_thread(xg_wait_collector *self, const xg_strand *strand, uint32_t *number) {
  xg_wait_log *log = self->log;
  const xg_waiting_thread *known =
      xg_find_waiting_thread(log, self->input, strand->process, strand->thread);
  *number = (uint32_t)(known ? (size_t)(known - log->threads.items) : log->threads.count);
  if (known)
    return NULL;
  uint64_t key = xg_thread_key(self->input, strand->process, strand->thread);
  while (xg_index_find(&log->thread_numbers, key))
    key++;
  if (!XG_ROOM_FOR(log->threads, 1) || !xg_index_add(&log->thread_numbers, key, *number + 1))
    return xg_fail_memory();
  log->threads.items[log->threads.count++] =
      (xg_waiting_thread){.input = self->input, .process = strand->process, .id = strand->thread};
  return NULL;
}

/* A wait's counted frames are on the stack already, and a release brings its own. */
static xg_error *number_site(xg_wait_collector *self, const xg_batch *batch,
                             const xg_live_frame *stack, uint32_t depth,
                             const xg_log_detail *detail, uint32_t *number) {
  const bool of_release = detail->kind == XG_RELEASE_DETAIL;
  const uint32_t all = depth + (of_release ? detail->frame_count : 0);
  uint32_t frames = XG_ROOT;
  xg_error *error = NULL;
  for (uint32_t i = all - MIN(all, SITE_FRAMES); i < all && !error; i++)
    error = xg_stack_tree_child(
        &self->frames, frames,
        i < depth ? stack[i + 1].function : xg_frames_of(batch, detail)[i - depth], 0, &frames);
  const char *place =
      xg_keyed_row(&self->places, xg_pair(detail->place_id, (uint32_t)detail->offset), 1);
  const uint32_t index = place ? (uint32_t)(place - (char *)self->places.rows) : 0;
  raw_site *site =
      place ? xg_keyed_row(&self->sites, xg_pair(frames, 2 * index + of_release), sizeof *site)
            : NULL;
  if (!site || error)
    return error ? error : xg_fail_memory();
  *site = (raw_site){frames, {detail->place_id, detail->offset}, of_release};
  *number = (uint32_t)(site - (raw_site *)self->sites.rows);
  return NULL;
}

static const char *keep_text(const xg_wait_collector *self, const xg_batch *batch,
                             uint32_t number) {
  return g_string_chunk_insert_const(self->log->texts, number ? batch->texts + number - 1 : "");
}

/* Keys are addresses, which another input uses again. */
static uint64_t key_of(const xg_wait_collector *self, const xg_log_detail *detail) {
  return detail->key ? detail->key + self->input * UINT64_C(0x9E3779B97F4A7C15) : 0;
}

static xg_error *log_wait(xg_wait_collector *self, const xg_batch *batch, const xg_strand *strand,
                          xg_call *call, const xg_live_frame *stack) {
  static const xg_log_detail untimed = {.kind = XG_WAIT_DETAIL};
  const xg_log_detail *detail = call->self ? &batch->details[call->self - 1] : &untimed;
  const bool wanted =
      xg_is_voluntary(call->function)
          ? call->duration && (self->everything || detail->texts[0])
          : call->self && call->function == XG_PREEMPTED && call->duration >= NOTABLE_PREEMPTION;
  call->self = 0;
  if (!wanted)
    return NULL;
  /* The batch has no times unless some step needs them all. */
  const uint64_t end =
      detail != &untimed ? detail->time + detail->amount : xg_times_of(strand, call).end;
  xg_wait wait = {.start = end - call->duration,
                  .end = end,
                  .key = key_of(self, detail),
                  .call = keep_text(self, batch, detail->texts[0]),
                  .on = keep_text(self, batch, detail->texts[1]),
                  .preempted = call->function == XG_PREEMPTED,
                  .suspended = call->function == XG_SUSPENDED};
  xg_error *error = number_thread(self, strand, &wait.thread);
  if (!error)
    error = number_site(self, batch, stack, call->depth - 1, detail, &wait.site);
  if (error || !XG_ROOM_FOR(self->log->waits, 1))
    return error ? error : xg_fail_memory();
  self->log->waits.items[self->log->waits.count++] = wait;
  call->self = self->log->waits.count;
  return NULL;
}

static xg_error *log_release(xg_wait_collector *self, const xg_batch *batch, uint32_t thread,
                             const xg_call *call, const xg_live_frame *stack) {
  const xg_log_detail *detail = xg_detail_of(batch, call);
  xg_release release = {detail->time, key_of(self, detail), thread, 0};
  xg_error *error = number_site(self, batch, stack, call->depth - 1, detail, &release.site);
  if (error || !XG_ROOM_FOR(self->log->releases, 1))
    return error ? error : xg_fail_memory();
  self->log->releases.items[self->log->releases.count++] = release;
  return NULL;
}

static xg_error *visit(void *context, const xg_batch *batch, const xg_strand *strand, xg_call *call,
                       xg_live_frame *stack) {
  xg_wait_collector *self = context;
  if (!(call->flags & XG_DETAIL))
    return call->flags & XG_WAIT ? log_wait(self, batch, strand, call, stack) : NULL;
  const xg_log_detail *detail = xg_detail_of(batch, call);
  if (detail->kind < XG_RELEASE_DETAIL)
    return NULL;
  uint32_t thread;
  xg_error *error = number_thread(self, strand, &thread);
  if (error || detail->kind == XG_RELEASE_DETAIL)
    return error ? error : log_release(self, batch, thread, call, stack);
  g_hash_table_insert(self->names, GUINT_TO_POINTER(thread + 1),
                      (char *)keep_text(self, batch, detail->texts[0]));
  return NULL;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  (void)worker;
  xg_wait_collector *self = state;
  const bool wanted = batch->has_causes || (self->everything && batch->has_blocking);
  return xg_follow_stacks(&self->stacks, batch, wanted ? visit : NULL, self);
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  ((xg_wait_collector *)state)->input = (uint32_t)input;
}

xg_reducer xg_wait_collector_reducer(xg_wait_collector *collector) {
  return (xg_reducer){.ordered_after = take,
                      .begin_input = begin_input,
                      .state = collector,
                      .timed = collector->everything,
                      .unfiltered = true};
}

/* Afterwards the tree has ids in the place of the batches' numbers. */
xg_error *xg_wait_collector_end(xg_wait_collector *self, xg_registry *registry,
                                xg_trace *const *traces, xg_profile *profile) {
  xg_wait_log *log = self->log;
  for (uint32_t i = 0; i < log->threads.count; i++) {
    xg_waiting_thread *thread = &log->threads.items[i];
    const char *name = g_hash_table_lookup(self->names, GUINT_TO_POINTER(i + 1));
    thread->origin = traces[thread->input]->span.first;
    if (name && *name)
      xg_keep_thread_name(profile, thread->process, thread->id, name);
  }
  log->functions = xg_profile_create();
  xg_index added = {0};
  xg_error *error = NULL;
  for (size_t i = 1; i < self->frames.count && !error; i++) {
    const uint32_t id = self->frames.stacks[i].function =
        xg_registry_id(registry, self->frames.stacks[i].function);
    if (!xg_index_find(&added, id))
      error = xg_index_add(&added, id, 1)
                  ? xg_profile_add_function(log->functions, id, NULL, &(uint32_t){0})
                  : xg_fail_memory();
  }
  xg_index_clear(&added);
  return error ? error : xg_profile_finish(log->functions);
}

static void resolve_sites(const xg_wait_collector *self, xg_line_finder lines) {
  xg_wait_log *log = self->log;
  log->sites = g_new(xg_wait_site, self->sites.count);
  for (size_t i = 0; i < self->sites.count; i++) {
    const raw_site *raw = (const raw_site *)self->sites.rows + i;
    const xg_function *frames[SITE_FRAMES];
    size_t count = 0;
    for (uint32_t at = raw->frames; at; at = self->frames.stacks[at].parent)
      frames[count++] = xg_profile_find_id(log->functions, self->frames.stacks[at].function);
    log->sites[i] =
        xg_wait_site_of(log->functions, frames, count, raw->of_release, raw->place, lines);
  }
}

static void mark_kept(xg_wait_log *log, const xg_idling *idling, const xg_profile *profile) {
  for (size_t i = 0; i < idling->logged.count; i++) {
    xg_wait *wait = &log->waits.items[idling->logged.items[i].number - 1];
    const xg_stack *stacks = idling->tree.stacks;
    uint32_t at = idling->logged.items[i].stack;
    wait->kept = true;
    wait->idle = at && stacks[at].sum;
    while (at && stacks[at].parent && profile->functions[stacks[at].function].library)
      at = stacks[at].parent;
    const xg_function *own = log->sites[wait->site].function;
    const xg_function *same = own && !at ? xg_profile_find_id(profile, own->id) : NULL;
    wait->cause = at ? stacks[at].function : same ? (uint32_t)(same - profile->functions) : XG_ROOT;
  }
}

static xg_error *list_holds(const xg_wait_log *log, xg_profile *profile) {
  xg_keyed holds = {0};
  for (size_t i = 0; i < log->waits.count; i++) {
    const xg_wait *wait = &log->waits.items[i];
    const xg_function *holder = wait->holder ? log->sites[wait->holder->site].function : NULL;
    if (!holder || !wait->kept || wait->idle || !wait->cause)
      continue;
    xg_hold *hold = xg_keyed_row(&holds, xg_pair(wait->cause, holder->id), sizeof *hold);
    if (!hold) {
      xg_keyed_clear(&holds);
      return xg_fail_memory();
    }
    *hold = (xg_hold){profile->functions[wait->cause].name, holder->name, hold->count + 1,
                      hold->total + wait->end - wait->start};
  }
  for (size_t i = 0; i < holds.count; i++)
    xg_add_hold(profile, ((const xg_hold *)holds.rows)[i]);
  xg_keyed_clear(&holds);
  return NULL;
}

xg_error *xg_wait_collector_finish(xg_wait_collector *self, xg_line_finder lines,
                                   const xg_idling *idling, xg_profile *profile) {
  resolve_sites(self, lines);
  mark_kept(self->log, idling, profile);
  xg_error *error = xg_wait_log_join(self->log);
  return error ? error : list_holds(self->log, profile);
}
