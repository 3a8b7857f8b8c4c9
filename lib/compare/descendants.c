/* They stay in our process group, so that whatever ends the whole job ends them too. */
#include "compare/descendants.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNNING_MILLISECONDS = 2, STOPPED_MILLISECONDS = 5 };

static void add_children(GArray *found, pid_t parent) {
  char *folder = g_strdup_printf("/proc/%d/task", (int)parent);
  GDir *threads = g_dir_open(folder, 0, NULL);
  for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
    char *path = g_build_filename(folder, thread, "children", NULL), *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    pid_t child;
    for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
      g_array_append_val(found, child);
    g_free(text);
    g_free(path);
  }
  g_clear_pointer(&threads, g_dir_close);
  g_free(folder);
}

static GArray *list_children(const GArray *strangers) {
  GArray *found = g_array_new(FALSE, FALSE, sizeof(pid_t));
  add_children(found, getpid());
  for (guint i = 0; strangers && i < strangers->len; i++)
    for (guint j = found->len; j--;)
      if (g_array_index(found, pid_t, j) == g_array_index(strangers, pid_t, i))
        g_array_remove_index_fast(found, j);
  return found;
}

void xg_descendants_open(xg_descendants *descendants) {
  *descendants = (xg_descendants){.strangers = list_children(NULL)};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void xg_descendants_close(xg_descendants *descendants) {
  /* The children of those that die become ours, for the next round. */
  for (bool any = descendants->strangers; any;) {
    GArray *children = list_children(descendants->strangers);
    any = false;
    for (guint i = 0; i < children->len; i++) {
      const pid_t child = g_array_index(children, pid_t, i);
      any |= kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child;
    }
    g_array_unref(children);
  }
  g_clear_pointer(&descendants->strangers, g_array_unref);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

/* Parents come first, so that none sees its child stop. */
static GArray *signal_all(const xg_descendants *descendants, int signal) {
  GArray *found = list_children(descendants->strangers);
  for (guint i = 0; i < found->len; i++) {
    const pid_t process = g_array_index(found, pid_t, i);
    kill(process, signal);
    add_children(found, process);
  }
  return found;
}

void xg_descendants_signal(const xg_descendants *descendants, int signal) {
  g_array_unref(signal_all(descendants, signal));
}

static void *throttle(void *context) {
  const xg_descendants *descendants = context;
  while (xg_background_wait(&descendants->pauser, -1, 0, RUNNING_MILLISECONDS)) {
    GArray *stopped = signal_all(descendants, SIGSTOP);
    xg_background_wait(&descendants->pauser, -1, 0, descendants->stopped_milliseconds);
    for (guint i = stopped->len; i--;)
      kill(g_array_index(stopped, pid_t, i), SIGCONT);
    g_array_unref(stopped);
  }
  return NULL;
}

xg_error *xg_descendants_throttle(xg_descendants *descendants) {
  enum { STEP = 3 };
  const int before = descendants->stopped_milliseconds;
  descendants->stopped_milliseconds =
      before ? 1 + (before + STEP) % (2 * STOPPED_MILLISECONDS + 1) : STOPPED_MILLISECONDS;
  return xg_background_start(&descendants->pauser, throttle, descendants);
}

void xg_descendants_release(xg_descendants *descendants) {
  xg_background_stop(&descendants->pauser);
}
