#include "view/waits.h"

#include "profile/threads.h"
#include "symbols/names/demangle.h"
#include "symbols/names/short_names.h"

#include <string.h>

char *xg_wait_on(const xg_wait *wait) {
  char *symbol = g_strndup(wait->on, strcspn(wait->on, "+"));
  char *name = *symbol == '_' ? xg_demangle(symbol) : NULL;
  char *text = name ? g_strconcat(name, wait->on + strlen(symbol), NULL) : g_strdup(wait->on);
  g_free(name);
  g_free(symbol);
  return text;
}

static void append_name(GString *text, const char *lead, const xg_function *function) {
  char *name = function ? xg_short_name(function) : NULL;
  if (name)
    g_string_append_printf(text, "%s%s", lead, name);
  g_free(name);
}

char *xg_wait_on_human(const xg_wait_log *log, const xg_wait *wait, bool several) {
  char *on = xg_wait_on(wait);
  GString *text = g_string_new(on);
  g_free(on);
  if (xg_first_taker(log, wait)) {
    append_name(text, " (first taken in ", xg_first_taker(log, wait));
    g_string_append_c(text, ')');
  }
  return g_string_free(g_string_append(text, several ? " and others" : ""), FALSE);
}

xg_place xg_wait_place(const xg_source_options *source, const xg_profile *profile,
                       const xg_wait_log *log, const xg_wait *wait) {
  const xg_wait_site *site = &log->sites[wait->site];
  const char *file =
      site->function ? xg_function_location(log->functions, site->function).file : NULL;
  return file ? xg_place_at(source, profile, (xg_location){.file = file, .line = site->line})
              : (xg_place){0};
}

const char *xg_holder_relation(const xg_wait_log *log, const xg_wait *wait) {
  const char *in = xg_wait_in(log, wait);
  return strstr(in, "_lock") || strstr(in, "rwlock") || strstr(in, "mutex") ? "held by"
                                                                            : "ended by";
}

typedef struct {
  const xg_source_options *source;
  const xg_profile *profile;
  const xg_wait_log *log;
  GString *text;
} story;

static void tell_wait(const story *job, const xg_wait *wait, uint64_t ticks) {
  g_string_append(job->text, xg_profile_human(job->profile, (double)ticks).text);
  const char *in = xg_wait_in(job->log, wait);
  if (*in)
    append_name(job->text, g_str_equal(in, "page fault") ? " for a " : " in ",
                &(xg_function){.name = in});
  char *on = xg_wait_on_human(job->log, wait, false);
  if (*on)
    g_string_append_printf(job->text, " %s %s",
                           g_str_has_prefix(wait->call, "futex") ? "for" : "on", on);
  g_free(on);
}

static void tell_place(const story *job, const xg_wait *wait) {
  xg_place place = xg_wait_place(job->source, job->profile, job->log, wait);
  if (place.text)
    g_string_append_printf(job->text, " at %s", place.text);
  xg_place_clear(&place);
}

/* Returns the holder's own wait, if the story goes on with that. */
static const xg_wait *tell_holder(const story *job, const xg_wait *wait) {
  const xg_waiting_thread *thread = &job->log->threads.items[wait->holder->thread];
  g_string_append_printf(job->text, ", %s thread %s", xg_holder_relation(job->log, wait),
                         xg_thread_human(job->profile, thread->process, thread->id).text);
  append_name(job->text, " in ", xg_holder_of(job->log, wait));
  const xg_meanwhile meanwhile = xg_holder_meanwhile(job->log, wait);
  if (!meanwhile.wait || meanwhile.wait->preempted) {
    g_string_append(job->text, meanwhile.wait
                                   ? ", which was ready to run, but the processors were busy"
                                   : ", which was running");
    return NULL;
  }
  const xg_function *function = job->log->sites[meanwhile.wait->site].function;
  g_string_append(job->text, ". That thread was");
  if (function != xg_holder_of(job->log, wait))
    append_name(job->text, " in ", function);
  g_string_append(job->text, " waiting ");
  tell_wait(job, meanwhile.wait, meanwhile.ticks);
  tell_place(job, meanwhile.wait);
  return meanwhile.wait;
}

char *xg_wait_story(const xg_source_options *source, const xg_profile *profile,
                    const xg_wait_log *log, const xg_wait_row *row) {
  const story job = {source, profile, log, g_string_new(NULL)};
  const xg_wait *wait = row->longest;
  if (row->count > 1)
    g_string_printf(job.text, "%s, %s in all. In the longest, ",
                    xg_human_counted(row->count, "wait").text,
                    xg_profile_human(profile, (double)row->total).text);
  append_name(job.text, "", log->sites[wait->site].function);
  g_string_append(job.text, log->sites[wait->site].function ? " waited " : "the thread waited ");
  tell_wait(&job, wait, wait->end - wait->start);
  tell_place(&job, wait);
  for (int i = 0; wait && wait->holder && i < XG_LONGEST_WAIT_CHAIN; i++)
    wait = tell_holder(&job, wait);
  g_string_append_c(job.text, '.');
  return g_string_free(job.text, FALSE);
}
