#include "replay/sieve.h"

#include "support/containers/array.h"

#include <math.h>

enum { JUDGED = XG_HIDDEN << 1, LISTED_THREADS = 8 };

typedef struct {
  uint64_t start;
  uint64_t kept, removed; /* of its callees' time */
  uint32_t function;
  uint32_t shown_depth;
  unsigned marks;
} sieve_frame;

/* Frames are passed on only once something in or above them is known to count. */
typedef struct {
  sieve_frame *frames; /* frames[0] is the root */
  size_t capacity;
  uint32_t passed; /* the depth up to which they have been */
  uint32_t id;
  bool chosen;
} sieve_thread;

struct xg_sieve {
  const xg_filter *filter;
  xg_namer namer;
  xg_matcher *output;
  GByteArray *marks; /* by function */
  GArray *threads;   /* of sieve_thread, by index */
  uint64_t from, to;
  unsigned matched; /* the marks that some function got */
};

xg_sieve *xg_sieve_create(const xg_filter *filter, xg_namer namer, xg_matcher *output) {
  xg_sieve *sieve = g_new(xg_sieve, 1);
  *sieve = (xg_sieve){filter,
                      namer,
                      output,
                      g_byte_array_new(),
                      g_array_new(FALSE, TRUE, sizeof(sieve_thread)),
                      0,
                      UINT64_MAX,
                      0};
  return sieve;
}

void xg_sieve_free(xg_sieve *sieve) {
  if (!sieve)
    return;
  for (guint i = 0; i < sieve->threads->len; i++)
    g_free(g_array_index(sieve->threads, sieve_thread, i).frames);
  g_array_unref(sieve->threads);
  g_byte_array_unref(sieve->marks);
  g_free(sieve);
}

static uint64_t time_at(uint64_t origin, double seconds, uint64_t ticks_per_second) {
  double ticks = round(seconds * (double)ticks_per_second);
  return ticks < (double)(UINT64_MAX - origin) ? origin + (uint64_t)ticks : UINT64_MAX;
}

void xg_sieve_start_input(xg_sieve *sieve, uint64_t origin, uint64_t ticks_per_second) {
  if (sieve->filter->timed) {
    sieve->from = time_at(origin, sieve->filter->from, ticks_per_second);
    sieve->to = time_at(origin, sieve->filter->to, ticks_per_second);
  }
}

static unsigned marks_of(xg_sieve *sieve, uint32_t function) {
  while (sieve->marks->len <= function)
    g_byte_array_append(sieve->marks, &(guint8){0}, 1);
  guint8 *marks = &sieve->marks->data[function];
  if (!*marks) {
    uint32_t id = sieve->output->functions->ids[function];
    char number[16];
    g_snprintf(number, sizeof number, "#%u", id);
    const char *name = sieve->namer.name(sieve->namer.context, id);
    *marks = (guint8)(JUDGED | xg_filter_marks(sieve->filter, name ? name : number));
    sieve->matched |= *marks;
  }
  return *marks;
}

static bool is_chosen(const GArray *ids, uint32_t id) {
  for (guint i = 0; ids && i < ids->len; i++)
    if (g_array_index(ids, uint32_t, i) == id)
      return true;
  return !ids;
}

static sieve_thread *thread_of(xg_sieve *sieve, const xg_call *call) {
  if (call->thread_index >= sieve->threads->len)
    g_array_set_size(sieve->threads, call->thread_index + 1);
  sieve_thread *thread = &g_array_index(sieve->threads, sieve_thread, call->thread_index);
  if (!thread->frames) {
    thread->id = call->thread;
    thread->chosen = is_chosen(sieve->filter->threads, call->thread);
    thread->capacity = 1;
    thread->frames = g_new0(sieve_frame, 1);
    thread->frames[0].marks = xg_filter_root_marks(sieve->filter);
  }
  return thread;
}

static xg_error *pass_frames_on(xg_sieve *sieve, sieve_thread *thread, const xg_call *top) {
  xg_error *error = NULL;
  xg_call call = {.process = top->process, .thread = top->thread};
  while (!error && thread->passed < top->depth) {
    const sieve_frame *frame = &thread->frames[++thread->passed];
    call.function = frame->function;
    call.start = frame->start;
    if (!(frame->marks & XG_HIDDEN))
      error = xg_matcher_enter(sieve->output, &call);
  }
  return error;
}

static xg_error *enter(void *context, xg_call *call) {
  xg_sieve *sieve = context;
  sieve_thread *thread = thread_of(sieve, call);
  if (!thread->chosen)
    return NULL;
  if (!XG_RESERVE(thread->frames, thread->capacity, (size_t)call->depth + 1))
    return xg_fail_memory();
  const sieve_frame *caller = &thread->frames[call->depth - 1];
  unsigned marks = xg_filter_frame_marks(sieve->filter, marks_of(sieve, call->function),
                                         caller->marks, caller->shown_depth);
  thread->frames[call->depth] =
      (sieve_frame){.start = call->start,
                    .function = call->function,
                    .shown_depth = caller->shown_depth + !(marks & XG_HIDDEN),
                    .marks = marks};
  return NULL;
}

static xg_error *leave(void *context, const xg_call *call) {
  xg_sieve *sieve = context;
  sieve_thread *thread = thread_of(sieve, call);
  if (!thread->chosen)
    return NULL;
  sieve_frame *frame = &thread->frames[call->depth];
  bool counts = xg_marks_count(frame->marks);
  xg_call shortened = *call;
  shortened.duration = counts ? call->duration - MIN(call->duration, frame->removed) : frame->kept;
  frame[-1].kept += shortened.duration;
  frame[-1].removed += call->duration - MIN(call->duration, shortened.duration);

  bool overlaps = call->start <= sieve->to && (call->open || call->end >= sieve->from);
  xg_error *error = counts && overlaps ? pass_frames_on(sieve, thread, call) : NULL;
  if (error || thread->passed < call->depth)
    return error;
  thread->passed--;
  shortened.open |= call->start < sieve->from || call->end > sieve->to;
  return frame->marks & XG_HIDDEN ? NULL : xg_matcher_leave(sieve->output, &shortened);
}

xg_observer xg_sieve_observer(xg_sieve *sieve) {
  return (xg_observer){enter, leave, sieve, sieve->filter->timed};
}

static void report_patterns(const xg_sieve *sieve, xg_notes *notes) {
  if (!(xg_filter_patterns(sieve->filter) & ~sieve->matched))
    return;
  const xg_registry *functions = sieve->output->functions;
  GPtrArray *names = g_ptr_array_new();
  for (size_t i = 1; i < functions->count; i++) {
    const char *name = sieve->namer.name(sieve->namer.context, functions->ids[i]);
    if (name)
      g_ptr_array_add(names, (char *)name);
  }
  xg_filter_note_unmatched(sieve->filter, sieve->matched, names, notes);
  g_ptr_array_unref(names);
}

static void report_threads(const xg_sieve *sieve, xg_notes *notes) {
  GArray *seen = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < sieve->threads->len; i++) {
    const sieve_thread *thread = &g_array_index(sieve->threads, sieve_thread, i);
    if (!thread->frames)
      continue;
    if (seen->len <= LISTED_THREADS)
      g_string_append_printf(list, seen->len < LISTED_THREADS ? " %u" : " and more", thread->id);
    g_array_append_vals(seen, &thread->id, 1);
  }
  for (guint i = 0; i < sieve->filter->threads->len; i++) {
    uint32_t id = g_array_index(sieve->filter->threads, uint32_t, i);
    if (!is_chosen(seen, id))
      xg_note(notes, "--thread %u matches no thread; the trace has%s", id,
              list->len ? list->str : " none");
  }
  g_string_free(list, TRUE);
  g_array_unref(seen);
}

void xg_sieve_report(const xg_sieve *sieve, xg_profile *profile) {
  const xg_filter *filter = sieve->filter;
  guint before = profile->notes->len;
  if (filter->threads)
    report_threads(sieve, profile->notes);
  report_patterns(sieve, profile->notes);
  if (profile->call_count || profile->notes->len > before)
    return;
  if (filter->timed)
    xg_note(profile->notes, "--time matches no whole call; the trace lasts %s",
            xg_profile_human(profile, (double)profile->duration).text);
  else
    xg_filter_note_empty(profile->notes);
}
