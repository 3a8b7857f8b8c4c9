/* Writes samples and waits in their place among a thread's entries and exits.
 *
 * Each belongs to the frame that is on top where it stands in the log. So it must wait while a tail
 * call's outcome is open, or --min-duration has put an entry off. */
#include "record/collect/frames.h"

/* A buffer takes its time from the last record, which a thread of counted calls may not have for
 * long. */
enum { MOST_HELD_DETAILS = 8192, CLOCK_RECORDS_A_SECOND = 200 };

static xg_detail *detail_at(const xg_gaps *gaps, guint index) {
  return &g_array_index(gaps->details, xg_detail, index);
}

static void remove_details(xg_gaps *gaps, guint count) {
  for (guint i = 0; i < count; i++)
    g_free(detail_at(gaps, i)->place);
  if (count)
    g_array_remove_range(gaps->details, 0, count);
}

void xg_drop_details(xg_gaps *gaps) {
  remove_details(gaps, gaps->details ? gaps->details->len : 0);
  g_clear_pointer(&gaps->asleep_in, g_free);
}

static void write_detail(xg_collector *collector, const xg_detail *detail) {
  const xg_place *own = detail->place;
  const xg_fdr_place place =
      own ? (xg_fdr_place){own->frames, own->frame_count, own->function, own->offset}
          : (xg_fdr_place){0};
  if (place.function)
    xg_index_find_or_add(&collector->sampled, xg_pair(place.function, (uint32_t)place.offset), 1);
  if (detail->is_sample)
    xg_fdr_sample(&collector->out, detail->start, detail->length, detail->in_recorder, &place);
  else
    xg_fdr_wait(&collector->out, detail->kind, detail->start, detail->length, own ? &place : NULL,
                NULL);
}

/* Writes the details from before `time`, and takes their waits off `untold`. Returns how many. */
static guint write_details(const xg_thread_log *thread, uint64_t time, xg_waits *untold) {
  const xg_gaps *gaps = &thread->gaps;
  guint count = 0;
  for (; gaps->details && count < gaps->details->len; count++) {
    xg_detail detail = *detail_at(gaps, count);
    if (detail.start >= time)
      break;
    if (!detail.is_sample) {
      detail.length = MIN(MIN(detail.length, time - detail.start), untold->of[detail.kind]);
      untold->of[detail.kind] -= detail.length;
    }
    if (detail.length)
      write_detail(thread->collector, &detail);
  }
  return count;
}

static xg_waits untold_waits(const xg_thread_log *thread, const xg_waits *waited,
                             const xg_waits *gap) {
  xg_waits untold;
  for (size_t i = 0; i < XG_WAIT_KINDS; i++) {
    const uint64_t all = waited->of[i] + gap->of[i];
    untold.of[i] = all - MIN(all, thread->told.of[i]);
  }
  return untold;
}

static void tell(xg_thread_log *thread, xg_waits untold, uint64_t time) {
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    thread->told.of[i] += untold.of[i];
  remove_details(&thread->gaps, write_details(thread, time, &untold));
  xg_fdr_waits(&thread->collector->out, &untold);
}

void xg_tell_waits(xg_thread_log *thread, const xg_waits *waited, uint64_t time) {
  tell(thread, untold_waits(thread, waited, &(xg_waits){0}), time);
}

void xg_write_last_waits(const xg_thread_log *thread, uint64_t time, const xg_waits *gap) {
  const xg_gaps *gaps = &thread->gaps;
  xg_waits untold = untold_waits(thread, &thread->waited, gap);
  write_details(thread, time, &untold);
  /* What is left of the blocked time lasts until the end. */
  const uint64_t blocked = MIN(untold.of[XG_BLOCKED], time);
  const bool found = gaps->asleep_at >= time - blocked;
  if (blocked)
    write_detail(thread->collector, &(xg_detail){.kind = XG_BLOCKED,
                                                 .start = time - blocked,
                                                 .length = blocked,
                                                 .place = found ? gaps->asleep_in : NULL});
  untold.of[XG_BLOCKED] = 0;
  xg_fdr_waits(&thread->collector->out, &untold);
}

/* The sums in the log then run ahead of the thread's, until its next event. */
static void write_held(xg_thread_log *thread, uint64_t time) {
  xg_write_long_entries(thread, time, &thread->gap);
  if (thread->written < thread->depth) {
    const xg_entry *entry = &thread->entries[thread->written + 1];
    xg_tell_waits(thread, &entry->waited, entry->time);
    return;
  }
  tell(thread, untold_waits(thread, &thread->waited, &thread->gap), time + 1);
}

void xg_add_detail(xg_thread_log *thread, xg_detail detail) {
  xg_gaps *gaps = &thread->gaps;
  if (!gaps->details)
    gaps->details = g_array_new(FALSE, FALSE, sizeof detail);
  xg_begin_buffer(thread);
  xg_end_calls_without_exits(thread, detail.start);
  g_array_append_val(gaps->details, detail);
  if (gaps->details->len > MOST_HELD_DETAILS)
    xg_end_jump(thread);
  const uint64_t time = detail.start + (detail.is_sample ? 0 : detail.length);
  if (thread->jumping)
    return;
  write_held(thread, time);
  xg_fdr_writer *out = &thread->collector->out;
  if (detail.is_sample && thread->written == thread->depth &&
      (double)(int64_t)(time - out->ticks) >
          thread->collector->ticks_per_second / CLOCK_RECORDS_A_SECOND) {
    xg_fdr_set_time(out, time);
    out->first_ticks = out->first_ticks ? out->first_ticks : time;
  }
}
