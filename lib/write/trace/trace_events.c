/* Chrome's trace-event JSON. It is made from the replay's calls, so that events always nest.
 *
 * Frames that an exception left end with the catcher, and an exit without an entry is left out.
 * An open call has an E only if its time is known, and that E has "open": true. Where a thread's
 * clock stepped back, its later events are moved forward by the step.
 *
 * Waits are X events of the category xgraph.wait, which our reader passes over. A counted
 * function has events only around timed calls, with "timed": false. `args.func-id` and
 * `otherData.ticks-per-second` let us read the file back with the same ids and ticks. */
#include "profile/labels.h"
#include "profile/threads.h"
#include "support/containers/append.h"
#include "support/text/microseconds.h"
#include "syntax/json.h"
#include "view/waits.h"
#include "write/trace/conversion.h"

#include <inttypes.h>
#include <stdlib.h>

/* Viewers sort events by time, so a thread whose clock steps back goes on from where it was. */
typedef struct {
  uint64_t latest, shift;
} thread_clock;

typedef struct {
  const xg_document *document;
  uint64_t ticks_per_second;
  char **names; /* as JSON strings, by function; release them with free */
  GArray *clocks;
  GString *text;
  FILE *out;
  bool has_events;
} encoder;

static char *quote(const char *text) {
  char *quoted = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&quoted, &size);
  if (!stream)
    return NULL;
  xg_json *json = xg_json_begin(stream);
  xg_json_string(json, NULL, text);
  xg_json_end(json);
  fclose(stream);
  return quoted ? g_strchomp(quoted) : NULL;
}

static xg_error *quote_names(encoder *to) {
  const xg_profile *profile = to->document->profile;
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_function *function = &profile->functions[i];
    char *name = xg_conversion_name(to->document, xg_id_in_map(function));
    char *row = function->label ? xg_row_name(name, function->label) : NULL;
    to->names[i] = quote(row ? row : name);
    g_free(row);
    g_free(name);
    if (!to->names[i])
      return xg_fail_memory();
  }
  return NULL;
}

/* Times start at 0, since viewers hold them in doubles. */
static uint64_t steady_time(encoder *to, const xg_boundary *event) {
  if (event->thread_index >= to->clocks->len)
    g_array_set_size(to->clocks, event->thread_index + 1);
  thread_clock *clock = &g_array_index(to->clocks, thread_clock, event->thread_index);
  uint64_t shifted = event->time + clock->shift;
  if ((int64_t)(shifted - clock->latest) < 0)
    clock->shift += clock->latest - shifted;
  else
    clock->latest = shifted;
  return clock->latest;
}

static void append_outcome(GString *text, const xg_boundary *exit) {
  if (!exit->argument && !exit->open && !exit->counted)
    return;
  xg_append(text, ",\"args\":{");
  if (exit->argument) { /* a string, because a pointer need not fit a double */
    xg_append_number(text, "\"argument\":\"", *exit->argument);
    xg_append(text, exit->open ? "\"," : "\"");
  }
  xg_append(text, exit->counted ? "\"timed\":false}" : exit->open ? "\"open\":true}" : "}");
}

static xg_error *write_event(void *context, const xg_boundary *event) {
  encoder *to = context;
  GString *text = to->text;
  xg_flush_when_long(text, to->out);
  xg_append(text, to->has_events ? ",\n{\"name\":" : "\n{\"name\":");
  xg_append(text, to->names[event->function]);
  xg_append(text, event->is_exit ? ",\"ph\":\"E\"" : ",\"ph\":\"B\"");
  xg_append_number(text, ",\"pid\":", event->process);
  xg_append_number(text, ",\"tid\":", event->thread);
  xg_append(text, ",\"ts\":");
  xg_append_microseconds(text, steady_time(to, event), to->ticks_per_second);
  to->has_events = true;
  if (event->is_exit) {
    append_outcome(text, event);
  } else { /* The id keeps apart the functions that share a name. */
    xg_append_number(
        text, ",\"args\":{\"func-id\":", to->document->profile->functions[event->function].id);
    xg_append(text, "}");
  }
  xg_append(text, "}");
  return NULL;
}

static uint64_t since_origin(const xg_waiting_thread *thread, uint64_t time) {
  return time - MIN(time, thread->origin);
}

/* Leaves the event's object open. Its category tells our reader that it is no call. */
static void begin_wait_event(encoder *to, const char *name, char phase,
                             const xg_waiting_thread *thread, uint64_t time) {
  xg_flush_when_long(to->text, to->out);
  g_string_append_printf(
      to->text,
      "%s\n{\"name\":\"%s\",\"cat\":\"xgraph.wait\",\"ph\":\"%c\",\"pid\":%" PRIu32
      ",\"tid\":%" PRIu32 ",\"ts\":",
      to->has_events ? "," : "", name, phase, thread->process, thread->id);
  xg_append_microseconds(to->text, since_origin(thread, time), to->ticks_per_second);
  to->has_events = true;
}

static void append_argument(GString *text, const char *lead, const char *value) {
  char *quoted = quote(value);
  g_string_append_printf(text, "%s%s", lead, quoted ? quoted : "null");
  free(quoted);
}

static void write_wait(encoder *to, const xg_wait_log *log, const xg_wait *wait) {
  const xg_waiting_thread *thread = &log->threads.items[wait->thread];
  const xg_window *window = &to->document->stream->window;
  const uint64_t start = since_origin(thread, wait->start), end = since_origin(thread, wait->end);
  if (!xg_window_meets(window, thread->id, start, end))
    return;
  const uint64_t from = MAX(start, window->from);
  begin_wait_event(to,
                   wait->idle        ? "(idle)"
                   : wait->suspended ? "(suspended)"
                                     : "(blocked)",
                   'X', thread, thread->origin + from);
  xg_append(to->text, ",\"dur\":");
  xg_append_microseconds(to->text, MIN(end, window->to) - from, to->ticks_per_second);
  char *on = xg_wait_on(wait);
  append_argument(to->text, ",\"args\":{\"in\":", xg_wait_in(log, wait));
  append_argument(to->text, ",\"on\":", on);
  xg_append(to->text, "}}");
  g_free(on);
  const xg_waiting_thread *holder = wait->holder ? &log->threads.items[wait->holder->thread] : NULL;
  const uint64_t released = holder ? since_origin(holder, wait->holder->time) : 0;
  if (!holder || end > window->to || !xg_window_meets(window, holder->id, released, released))
    return;
  const size_t id = (size_t)(wait - log->waits.items) + 1;
  begin_wait_event(to, "release", 's', holder, wait->holder->time);
  g_string_append_printf(to->text, ",\"id\":%zu}", id);
  /* An arrow ends in the span that holds its time, so that lies just inside the wait. */
  begin_wait_event(to, "release", 'f', thread, MAX(wait->end - 1, wait->holder->time));
  g_string_append_printf(to->text, ",\"id\":%zu,\"bp\":\"e\"}", id);
}

static void write_waits(encoder *to, const xg_wait_log *log) {
  for (size_t i = 0; i < log->threads.count; i++) {
    const xg_waiting_thread *thread = &log->threads.items[i];
    const char *name = xg_thread_name(to->document->profile, thread->process, thread->id);
    if (!name || !xg_window_meets(&to->document->stream->window, thread->id, 0, UINT64_MAX))
      continue;
    begin_wait_event(to, "thread_name", 'M', thread, 0);
    append_argument(to->text, ",\"args\":{\"name\":", name);
    xg_append(to->text, "}}");
  }
  for (size_t i = 0; i < log->waits.count; i++)
    if (log->waits.items[i].kept)
      write_wait(to, log, &log->waits.items[i]);
}

xg_error *xg_write_trace_events(const xg_document *document, FILE *out) {
  const xg_profile *profile = document->profile;
  encoder to = {
      .document = document,
      .ticks_per_second = profile->ticks_per_second ? profile->ticks_per_second : XG_NANOSECONDS,
      .names = g_new0(char *, profile->function_count),
      .clocks = g_array_new(FALSE, TRUE, sizeof(thread_clock)),
      .text = g_string_new(NULL),
      .out = out,
  };
  if (!profile->ticks_per_second)
    xg_note(document->notes, "the trace states no tick rate, so a tick is written as a nanosecond");
  g_string_printf(to.text,
                  "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"ticks-per-second\":%" PRIu64
                  "},\"traceEvents\":[",
                  profile->ticks_per_second);
  xg_error *error = quote_names(&to);
  if (!error)
    error = document->stream->calls(document->stream, profile, write_event, &to);
  if (!error && document->findings)
    write_waits(&to, &document->findings->waits);
  if (!error)
    xg_append(to.text, "\n]}\n");

  xg_flush_and_free(to.text, out);
  for (size_t i = 0; i < profile->function_count; i++)
    free(to.names[i]);
  g_free(to.names);
  g_array_unref(to.clocks);
  return error;
}
