#include "record/sample/perf.h"

#include "record/sample/allowed.h"
#include "record/tracee/process.h"
#include "support/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The period keeps in step with no usual timer. */
enum { PERIOD_NANOSECONDS = 487000, DESCRIPTORS_FOR_OTHER_WORK = 128, MOST_EVENTS = 1 << 14 };

struct xg_perf_watch {
  xg_perf *perf;
  GArray *descriptors;
  GHashTable *fetched; /* arrays of xg_observation, by thread */
  uint64_t reports, lost_before;
};

void xg_perf_rest(xg_perf *perf) {
  if (!perf->rings || g_hash_table_size(perf->watches))
    return;
  g_clear_pointer(&perf->rings, xg_perf_rings_close);
  g_clear_pointer(&perf->watches, g_hash_table_unref);
}

static bool wake(xg_perf *perf) {
  if (perf->rings || perf->refused || !xg_has_descriptors(DESCRIPTORS_FOR_OTHER_WORK))
    return perf->rings;
  perf->rings = xg_may_try_perf_events() ? xg_perf_rings_open() : NULL;
  perf->refused = !perf->rings;
  perf->watches = perf->rings ? g_hash_table_new(NULL, NULL) : NULL;
  return perf->rings;
}

/* All are listed before any is followed, or one that had inherited events would get them twice. */
static GArray *list_threads(const GArray *processes) {
  GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
  for (guint i = 0; i < processes->len; i++) {
    char path[32];
    g_snprintf(path, sizeof path, "/proc/%d/task", g_array_index(processes, pid_t, i));
    GPtrArray *paths = xg_list_folder(path);
    for (guint each = 0; each < paths->len; each++) {
      const pid_t tid = (pid_t)strtol(strrchr(paths->pdata[each], '/') + 1, NULL, 10);
      g_array_append_val(threads, tid);
    }
    g_ptr_array_unref(paths);
  }
  return threads;
}

static bool follow(xg_perf_watch *watch, pid_t tid, uint64_t period) {
  xg_perf *perf = watch->perf;
  for (unsigned ring = 0; ring < xg_perf_rings_count(perf->rings); ring++) {
    uint64_t event;
    const int fd = xg_perf_rings_follow(perf->rings, ring, tid, period, &event);
    if (fd < 0)
      return errno == ESRCH;
    g_array_append_val(watch->descriptors, fd);
    g_hash_table_insert(perf->watches, GSIZE_TO_POINTER(event), watch);
  }
  return xg_has_descriptors(DESCRIPTORS_FOR_OTHER_WORK);
}

static void free_observations(void *list) {
  const GArray *observations = list;
  for (guint i = 0; i < observations->len; i++)
    g_free(g_array_index(observations, xg_observation, i).stack);
  g_array_unref(list);
}

xg_perf_watch *xg_perf_watch_open(xg_perf *perf, const GArray *processes, bool samples) {
  if (!wake(perf))
    return NULL;
  xg_perf_watch *watch = g_new(xg_perf_watch, 1);
  *watch = (xg_perf_watch){.perf = perf,
                           .descriptors = g_array_new(FALSE, FALSE, sizeof(int)),
                           .fetched = g_hash_table_new_full(NULL, NULL, NULL, free_observations),
                           .lost_before = xg_perf_rings_lost(perf->rings)};
  GArray *threads = list_threads(processes);
  bool whole = threads->len && threads->len <= MOST_EVENTS / xg_perf_rings_count(perf->rings);
  for (guint i = 0; whole && i < threads->len; i++)
    whole = follow(watch, g_array_index(threads, pid_t, i), samples ? PERIOD_NANOSECONDS : 0);
  g_array_unref(threads);
  if (!whole)
    g_clear_pointer(&watch, xg_perf_watch_close);
  return watch;
}

static gboolean is_value(void *key, void *value, void *wanted) {
  (void)key;
  return value == wanted;
}

void xg_perf_watch_close(xg_perf_watch *watch) {
  if (!watch)
    return;
  for (guint i = 0; i < watch->descriptors->len; i++)
    close(g_array_index(watch->descriptors, int, i));
  g_hash_table_foreach_remove(watch->perf->watches, is_value, watch);
  g_hash_table_unref(watch->fetched);
  g_array_unref(watch->descriptors);
  g_free(watch);
}

static void add_report(xg_perf_watch *watch, const xg_perf_report *report) {
  void *const key = GUINT_TO_POINTER(report->tid);
  GArray *list = g_hash_table_lookup(watch->fetched, key);
  if (!list)
    g_hash_table_insert(watch->fetched, key,
                        list = g_array_new(FALSE, FALSE, sizeof(xg_observation)));
  g_array_append_val(list, report->seen);
  watch->reports++;
}

void xg_perf_watch_poll(xg_perf_watch *watch) {
  const GArray *reports = xg_perf_rings_take(watch->perf->rings);
  for (guint i = 0; i < reports->len; i++) {
    const xg_perf_report *report = &g_array_index(reports, xg_perf_report, i);
    xg_perf_watch *owner =
        g_hash_table_lookup(watch->perf->watches, GSIZE_TO_POINTER(report->event));
    if (owner)
      add_report(owner, report);
    else
      g_free(report->seen.stack);
  }
}

GArray *xg_perf_watch_take(xg_perf_watch *watch, uint32_t tid) {
  void *list = NULL;
  g_hash_table_steal_extended(watch->fetched, GUINT_TO_POINTER(tid), NULL, &list);
  return list;
}

static gboolean drop_older(void *tid, void *list, void *before) {
  (void)tid;
  GArray *observations = list;
  guint kept = 0;
  for (guint i = 0; i < observations->len; i++) {
    const xg_observation each = g_array_index(observations, xg_observation, i);
    if (each.time < *(const uint64_t *)before)
      g_free(each.stack);
    else
      g_array_index(observations, xg_observation, kept++) = each;
  }
  return !g_array_set_size(observations, kept)->len;
}

void xg_perf_watch_forget(xg_perf_watch *watch, uint64_t before) {
  g_hash_table_foreach_remove(watch->fetched, drop_older, &before);
}

double xg_perf_watch_loss(const xg_perf_watch *watch) {
  const uint64_t lost = xg_perf_rings_lost(watch->perf->rings) - watch->lost_before;
  return lost ? (double)lost / (double)(lost + watch->reports) : 0;
}
