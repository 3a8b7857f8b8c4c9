#include "analyze/convert/records.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/containers/sorter.h"
#include "support/limits.h"
#include "support/scratch.h"

#include <unistd.h>

/* An event, with all that it needs to leave its piece. */
typedef struct {
  uint64_t rank;  /* the latest time on its thread so far */
  uint64_t value; /* its time, or an argument */
  uint64_t payload_offset;
  uint32_t process, thread, id;
  uint16_t cpu;
  uint8_t kind;
} loose_event;

/* Comes before each payload in the scratch file. */
typedef struct {
  uint64_t size, type;
} payload_header;

typedef struct {
  uint64_t latest;
  uint32_t id;
  bool takes_arguments;
} thread_state;

typedef struct {
  xg_record_visitor *visit;
  void *context;
  xg_sorter *sorter;    /* NULL to keep the order */
  xg_keyed threads;     /* of thread_state */
  uint32_t counted_bit; /* counted frames are no calls, and are left out */
  int payload_fd;
  uint64_t payload_end;

  /* An entry waits here for its arguments. */
  bool waiting;
  xg_record entry;
  GArray *arguments;
} lister;

static xg_error *release_entry(lister *list) {
  if (!list->waiting)
    return NULL;
  list->waiting = false;
  list->entry.arguments = (const uint64_t *)(void *)list->arguments->data;
  list->entry.argument_count = list->arguments->len;
  xg_error *error = list->visit(list->context, &list->entry);
  g_array_set_size(list->arguments, 0);
  return error;
}

static xg_error *emit_with_payload(lister *list, uint64_t offset, xg_record *record) {
  payload_header header;
  xg_error *error = xg_read_at(list->payload_fd, offset, &header, sizeof header);
  if (error)
    return error;
  char *payload = g_try_malloc(header.size + 1);
  if (!payload)
    return xg_fail_memory();
  record->payload = payload;
  record->payload_size = header.size;
  record->payload_type = (uint16_t)header.type;
  error = xg_read_at(list->payload_fd, offset + sizeof header, payload, header.size);
  if (!error)
    error = list->visit(list->context, record);
  g_free(payload);
  return error;
}

static xg_error *emit(lister *list, const loose_event *event) {
  if (event->kind == XG_ARGUMENT) {
    if (list->waiting && list->entry.thread == event->thread)
      g_array_append_val(list->arguments, event->value);
    return NULL;
  }
  xg_error *error = release_entry(list);
  if (error)
    return error;
  xg_record record = {.kind = event->kind,
                      .id = event->id,
                      .process = event->process,
                      .thread = event->thread,
                      .cpu = event->cpu,
                      .time = event->value};
  if (event->kind == XG_ENTER_WITH_ARGUMENT) {
    list->waiting = true;
    list->entry = record;
    return NULL;
  }
  return event->kind > XG_ARGUMENT ? emit_with_payload(list, event->payload_offset, &record)
                                   : list->visit(list->context, &record);
}

static xg_error *store_payload(lister *list, GBytes *payload, uint16_t type, uint64_t *offset) {
  gsize size;
  const void *bytes = g_bytes_get_data(payload, &size);
  payload_header header = {size, type};
  *offset = list->payload_end;
  list->payload_end += list->sorter ? sizeof header + size : 0;
  xg_error *error = list->payload_fd < 0 ? xg_scratch_open(&list->payload_fd) : NULL;
  if (!error)
    error = xg_scratch_write(list->payload_fd, *offset, &header, sizeof header);
  return error ? error : xg_scratch_write(list->payload_fd, *offset + sizeof header, bytes, size);
}

static xg_error *add_event(lister *list, const xg_piece *piece, const xg_stretch *stretch,
                           thread_state *thread, const xg_event *event) {
  if (event->kind > XG_TYPED_EVENT || (xg_is_timed(event) && (event->id & list->counted_bit)))
    return NULL;
  if (event->kind == XG_ARGUMENT && !(thread->takes_arguments && event->id == thread->id))
    return NULL;
  if (event->kind != XG_ARGUMENT) {
    thread->latest = MAX(thread->latest, event->time);
    thread->takes_arguments = event->kind == XG_ENTER_WITH_ARGUMENT;
  }
  if (event->kind < XG_ARGUMENT)
    thread->id = event->id;
  loose_event loose = {.rank = thread->latest,
                       .value = event->time,
                       .process = stretch->process,
                       .thread = stretch->thread,
                       .id = thread->id,
                       .cpu = (uint16_t)(stretch->cpu_high << 8 | event->cpu),
                       .kind = event->kind};
  if (event->kind > XG_ARGUMENT) {
    xg_error *error = store_payload(list, piece->payloads->pdata[event->id], event->payload_type,
                                    &loose.payload_offset);
    if (error)
      return error;
  }
  return list->sorter ? xg_sorter_add(list->sorter, &loose) : emit(list, &loose);
}

static xg_error *add_stretch(lister *list, const xg_piece *piece, const xg_stretch *stretch) {
  thread_state *thread =
      xg_keyed_row(&list->threads, xg_pair(stretch->process, stretch->thread), sizeof *thread);
  if (list->threads.count > XG_MAX_THREADS)
    return xg_fail("more than %d threads, which is the limit", XG_MAX_THREADS);
  if (!thread)
    return xg_fail_memory();
  xg_error *error = NULL;
  for (uint32_t i = 0; i < stretch->count && !error; i++)
    error = add_event(list, piece, stretch, thread, &piece->events[stretch->first + i]);
  return error;
}

static xg_error *add_piece(void *list, const xg_piece *piece) {
  xg_error *error = NULL;
  for (size_t i = 0; i < piece->stretch_count && !error; i++)
    error = add_stretch(list, piece, &piece->stretches[i]);
  return error;
}

static xg_error *emit_sorted(lister *list) {
  xg_error *error = xg_sorter_rewind(list->sorter);
  for (const void *event; !error && !(error = xg_sorter_next(list->sorter, &event)) && event;)
    error = emit(list, event);
  return error;
}

static int compare_ranks(const void *left, const void *right) {
  return XG_COMPARE(((const loose_event *)left)->rank, ((const loose_event *)right)->rank);
}

xg_error *xg_list_records(const xg_replay *replay, bool by_time, xg_record_visitor *visit,
                          void *context) {
  lister list = {
      .visit = visit,
      .context = context,
      .sorter =
          by_time ? xg_sorter_create(sizeof(loose_event), compare_ranks, XG_SORTER_ROOM) : NULL,
      .counted_bit = replay->traces[0]->recording.ours ? XG_COUNTED_FRAME : 0,
      .payload_fd = -1,
      .arguments = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
  };
  xg_error *error = xg_replay_events(replay, add_piece, &list);
  if (!error && by_time)
    error = emit_sorted(&list);
  if (!error)
    error = release_entry(&list);

  if (list.payload_fd >= 0)
    close(list.payload_fd);
  g_array_unref(list.arguments);
  xg_keyed_clear(&list.threads);
  xg_sorter_free(list.sorter);
  return error;
}
