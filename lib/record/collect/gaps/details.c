/* Writes samples and waits in their place among a thread's entries and exits.
 *
 * Each belongs to the frame that is on top where it stands in the log. So it must wait while a tail
 * call's outcome is open, or --min-duration has put an entry off. A wait is held too
 * until its cause can have come. */
#include "record/collect/frames.h"

enum { MOST_HELD_DETAILS = 8192, USUAL_HELD_DETAILS = 128, LATE_CAUSES_A_SECOND = 100 };

/* A buffer takes its time from the last record, which a thread of counted calls may not have for
 * long. */
enum { CLOCK_RECORDS_A_SECOND = 200 };

static xg_detail *detail_at(const xg_gaps *gaps, guint index) {
  return &g_array_index(gaps->details, xg_detail, index);
}

static void remove_details(xg_gaps *gaps, guint count) {
  for (guint i = 0; i < count; i++) {
    g_free(detail_at(gaps, i)->place);
    g_free(detail_at(gaps, i)->cause.on);
  }
  if (count)
    g_array_remove_range(gaps->details, 0, count);
}

void xg_forget_sleep(xg_gaps *gaps) {
  g_clear_pointer(&gaps->asleep_in, g_free);
  g_clear_pointer(&gaps->asleep_for.on, g_free);
}

void xg_drop_details(xg_gaps *gaps) {
  remove_details(gaps, gaps->details ? gaps->details->len : 0);
  xg_forget_sleep(gaps);
}

/* Their frames were found as if the jumper had ended, and so are those of its callers. */
void xg_keep_details_in_jumper(xg_gaps *gaps, uint64_t time) {
  for (guint i = gaps->details ? gaps->details->len : 0;
       i-- > 0 && detail_at(gaps, i)->start >= time;)
    if (detail_at(gaps, i)->place)
      detail_at(gaps, i)->place->frame_count = 0;
}

static void write_detail(xg_collector *collector, const xg_detail *detail) {
  const xg_place *own = detail->place;
  const xg_fdr_place place =
      own ? (xg_fdr_place){own->frames, own->frame_count, own->function, own->offset}
          : (xg_fdr_place){0};
  if (place.function)
    xg_index_find_or_add(&collector->sampled, xg_pair(place.function, (uint32_t)place.offset), 1);
  const xg_fdr_cause cause = {detail->cause.key, detail->cause.call,
                              detail->cause.on ? detail->cause.on : ""};
  if (detail->type == XG_HELD_SAMPLE)
    xg_fdr_sample(&collector->out, detail->start, detail->length, detail->in_recorder, &place);
  else if (detail->type == XG_HELD_RELEASE)
    xg_fdr_release(&collector->out, detail->start, cause.key, &place);
  else
    xg_fdr_wait(&collector->out, detail->kind, detail->start, detail->length, &place,
                cause.call ? &cause : NULL);
}

/* Writes the details from before `time`, and takes their waits off `untold`. Returns how many. */
static guint write_details(const xg_thread_log *thread, uint64_t time, xg_waits *untold) {
  const xg_gaps *gaps = &thread->gaps;
  guint count = 0;
  for (; gaps->details && count < gaps->details->len; count++) {
    xg_detail detail = *detail_at(gaps, count);
    if (detail.start >= time)
      break;
    if (detail.type == XG_HELD_WAIT) {
      detail.length = MIN(MIN(detail.length, time - detail.start), untold->of[detail.kind]);
      untold->of[detail.kind] -= detail.length;
    }
    if (detail.length || detail.type == XG_HELD_RELEASE)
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
  const bool found = gaps->asleep_in && gaps->asleep_at >= time - blocked;
  if (blocked && found && gaps->asleep_as == XG_SUSPENDED)
    untold.of[XG_SUSPENDED] += blocked;
  else if (blocked)
    write_detail(thread->collector,
                 &(xg_detail){.kind = XG_BLOCKED,
                              .start = time - blocked,
                              .length = blocked,
                              .place = found ? gaps->asleep_in : NULL,
                              .cause = found ? gaps->asleep_for : (xg_cause){0}});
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
  const uint64_t time = detail.start + (detail.type == XG_HELD_WAIT ? detail.length : 0);
  const bool may_be_explained = (double)(time - gaps->blocked_at) <
                                thread->collector->ticks_per_second / LATE_CAUSES_A_SECOND;
  if (thread->jumping || (may_be_explained && gaps->details->len < USUAL_HELD_DETAILS))
    return;
  write_held(thread, time);
  xg_fdr_writer *out = &thread->collector->out;
  if (detail.type == XG_HELD_SAMPLE && thread->written == thread->depth &&
      (double)(int64_t)(time - out->ticks) >
          thread->collector->ticks_per_second / CLOCK_RECORDS_A_SECOND) {
    xg_fdr_set_time(out, time);
    out->first_ticks = out->first_ticks ? out->first_ticks : time;
  }
}
