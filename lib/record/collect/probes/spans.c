#include "record/collect/probes/spans.h"

#include "record/clock.h"
#include "support/containers/array.h"
#include "support/text/units.h"

/* Starts that never end must not use up the memory. */
enum { MOST_WAITING = 1 << 21 };

typedef struct {
  uint64_t time;
  xg_raw_event *mark;
  const xg_placed_probe *probe;
  uint32_t process;
} span_mark;

/* The starts of one span in one process that have one value, oldest first. */
typedef struct {
  uint64_t value;
  uint32_t span, process;
  uint64_t oldest;
  GQueue later;
} waiting_line;

static guint hash_line(const void *item) {
  const waiting_line *line = item;
  return (guint)xg_hash(line->value + xg_pair(line->process, line->span));
}

static gboolean is_same_line(const void *left, const void *right) {
  const waiting_line *a = left, *b = right;
  return a->value == b->value && a->span == b->span && a->process == b->process;
}

static void free_line(void *item) {
  g_queue_clear(&((waiting_line *)item)->later);
  g_free(item);
}

/* False once the line is empty. */
static bool drop_oldest(xg_probes *probes, waiting_line *line) {
  probes->waiting_count--;
  line->oldest = GPOINTER_TO_SIZE(g_queue_pop_head(&line->later));
  return line->oldest;
}

/* Forgets the older half, by time. */
static void make_room(xg_probes *probes) {
  GHashTableIter each;
  void *item;
  uint64_t first = UINT64_MAX, last = 0;
  for (g_hash_table_iter_init(&each, probes->waiting);
       g_hash_table_iter_next(&each, &item, NULL);) {
    waiting_line *line = item;
    first = MIN(first, line->oldest);
    last = MAX(last, MAX(line->oldest, GPOINTER_TO_SIZE(g_queue_peek_tail(&line->later))));
  }
  for (g_hash_table_iter_init(&each, probes->waiting);
       g_hash_table_iter_next(&each, &item, NULL);) {
    waiting_line *line = item;
    bool stays = true;
    for (; stays && line->oldest <= first + (last - first) / 2; stays = drop_oldest(probes, line))
      probes->spans[line->span].forgotten++;
    if (!stays)
      g_hash_table_iter_remove(&each);
  }
}

/* An address that starts again has been freed and reused, so its earlier request was dropped. Any
 * other value can wait several times. */
static void add_start(xg_probes *probes, const span_mark *start, waiting_line key) {
  while (probes->waiting_count >= MOST_WAITING)
    make_room(probes);
  waiting_line *line = g_hash_table_lookup(probes->waiting, &key);
  if (line && xg_may_be_address(&start->probe->wording, key.value)) {
    line->oldest = start->time;
    probes->spans[key.span].replaced++;
    return;
  }
  probes->waiting_count++;
  key.oldest = start->time;
  if (line)
    g_queue_push_tail(&line->later, GSIZE_TO_POINTER(start->time));
  else
    g_hash_table_add(probes->waiting, g_memdup2(&key, sizeof key));
}

static void note_starter(xg_span_counts *counts, uint32_t process) {
  for (uint32_t i = 0; i < MIN(counts->starter_count, XG_MOST_STARTERS); i++)
    if (counts->starters[i] == process)
      return;
  counts->starters[counts->starter_count++ % XG_MOST_STARTERS] = process;
}

/* Forks have the same addresses and often the same numbers. So only a process that starts no
 * requests ends those of others. */
static waiting_line *find_line(const xg_probes *probes, waiting_line key) {
  const xg_span_counts *counts = &probes->spans[key.span];
  const uint32_t own = key.process;
  waiting_line *found = g_hash_table_lookup(probes->waiting, &key), *others = NULL;
  for (uint32_t i = 0; !found && i < MIN(counts->starter_count, XG_MOST_STARTERS); i++) {
    if ((key.process = counts->starters[i]) == own)
      return NULL;
    waiting_line *line = g_hash_table_lookup(probes->waiting, &key);
    others = line && (!others || line->oldest < others->oldest) ? line : others;
  }
  return found ? found : others;
}

static void join(xg_probes *probes, const span_mark *each) {
  xg_probed_value *read = (xg_probed_value *)each->mark - 1;
  const waiting_line key = {
      .value = read->number, .span = each->probe->spec->span, .process = each->process};
  const bool starts = each->probe->spec->purpose == XG_FOR_SPAN_START;
  const bool is_read = !(each->mark->value & XG_VALUE_UNREAD);
  xg_span_counts *counts = &probes->spans[key.span];
  *(starts ? &counts->starts : &counts->ends) += 1;
  each->mark->value |= XG_VALUE_JOINED;
  if (starts)
    note_starter(counts, each->process);
  if (starts && is_read)
    add_start(probes, each, key);
  waiting_line *line = starts || !is_read ? NULL : find_line(probes, key);
  if (!line)
    return;
  read->began = line->oldest;
  counts->joined++;
  if (!drop_oldest(probes, line))
    g_hash_table_remove(probes->waiting, line);
}

/* Lists those that are not joined yet, up to the tick `now`. */
static void list_marks(const xg_probes *probes, xg_chunk *chunk, size_t first, size_t end,
                       uint32_t process, uint64_t now, GArray *marks) {
  for (size_t i = first; i < end; i++) {
    const xg_raw_event event = chunk->events[i];
    if (event.head == XG_MARK_PAYLOAD)
      i += xg_payload_events(event.value);
    if (event.head != XG_MARK_VALUE || (event.value & XG_VALUE_JOINED) || !i)
      continue;
    const span_mark mark = {xg_stamp_time(event.stamp, now), &chunk->events[i],
                            xg_probe_of(probes, event.value), process};
    g_array_append_vals(marks, &mark,
                        mark.probe && mark.probe->spec->purpose != XG_FOR_LABEL &&
                            mark.time <= now && mark.time);
  }
}

/* A thread that has not been adopted yet has its first chunk in its slot. Nothing may be mapped
 * meanwhile, and what lies beyond the mapping came after the events that are being drained. */
static void list_thread(const xg_drain *drain, uint32_t index, uint64_t now, GArray *marks) {
  const xg_arena_file *arena = &drain->arena;
  const uint32_t chunks = arena->segment_count * XG_SEGMENT_CHUNKS;
  const xg_drained *thread =
      index < drain->threads->len ? &g_array_index(drain->threads, xg_drained, index) : NULL;
  const bool adopted = thread && thread->log;
  uint32_t link = adopted ? thread->chunk + 1 : (uint32_t)xg_arena_slot(arena, index)->first;
  size_t first = adopted ? thread->used : 0;
  const uint32_t process = xg_arena_slot(arena, index)->process;
  for (uint32_t steps = 0; link && link <= chunks && steps < chunks; steps++, first = 0) {
    xg_chunk *chunk = xg_arena_chunk(arena, link - 1);
    link = (uint32_t)atomic_load_explicit(&chunk->next, memory_order_acquire);
    list_marks(&drain->collector->probes, chunk, first, xg_stored_events(chunk), process, now,
               marks);
  }
}

/* A function may start a span and end it too. */
static int earliest_first(const void *left, const void *right) {
  const span_mark *a = left, *b = right;
  return a->time != b->time ? XG_COMPARE(a->time, b->time)
                            : XG_COMPARE(a->probe->spec->purpose, b->probe->spec->purpose);
}

void xg_join_spans(xg_drain *drain, xg_chunk *chunk, size_t first, size_t end) {
  xg_probes *probes = &drain->collector->probes;
  const uint64_t now = xg_ticks();
  GArray *marks = g_array_new(FALSE, FALSE, sizeof(span_mark));
  list_marks(probes, chunk, first, end, 0, now, marks);
  const uint32_t claimed = marks->len ? drain->arena.controls->slots_used : 0;
  g_array_set_size(marks, 0);
  for (uint32_t i = 0; i < MIN(claimed, drain->arena.segment_count * XG_SEGMENT_CHUNKS); i++)
    list_thread(drain, i, now, marks);
  g_array_sort(marks, earliest_first);
  if (!probes->waiting)
    probes->waiting = g_hash_table_new_full(hash_line, is_same_line, free_line, NULL);
  for (guint i = 0; i < marks->len; i++)
    join(probes, &g_array_index(marks, span_mark, i));
  g_array_unref(marks);
}

/* A part of a run begins and ends with requests under way. */
char *xg_describe_unjoined(const xg_probes *probes, uint32_t span, bool whole_run) {
  const xg_span_counts *counts = &probes->spans[span];
  const char *name = probes->specs->spans->pdata[span];
  const uint64_t unended =
      whole_run ? counts->starts - counts->joined : counts->replaced + counts->forgotten;
  if (!counts->joined)
    return g_strdup_printf("the span %s has no calls: none of %s had the value of one of %s", name,
                           xg_human_counted(counts->ends, "end").text,
                           xg_human_counted(counts->starts, "start").text);
  if (!unended)
    return NULL;
  return g_strdup_printf("the span %s lacks %s of its %s, which had no end%s", name,
                         xg_human_count((double)unended).text,
                         xg_human_counted(counts->starts, "request").text,
                         counts->replaced ? " before the same address came again" : "");
}
