/* Everything that goes to standard error. */
#include "command.h"

#include "support/text/text.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, NAME_WIDTH = 32, BAR_DELAY_US = 400000, REDRAW_US = 100000, MAX_NOTES = 12 };

enum { STATUS_WIDTH = 76 };

static bool silenced, status_shown;

void cli_set_quiet(bool quiet) {
  silenced = quiet;
}

static bool shows_progress(void) {
  return !silenced && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void cli_clear_status(void) {
  if (status_shown)
    fputs("\r\033[K", stderr);
  status_shown = false;
}

/* The cursor goes back, so that a traced program's own output writes over the line. */
void cli_status(const char *format, ...) {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (!shows_progress() || (foreground > 0 && foreground != getpgrp()))
    return;
  va_list values;
  va_start(values, format);
  char *text = g_strdup_vprintf(format, values), *shown = xg_text_shorten(text, STATUS_WIDTH);
  va_end(values);
  fprintf(stderr, "\0337\033[K%s\0338", shown);
  status_shown = true;
  g_free(shown);
  g_free(text);
}

static void print_line(const char *prefix, const char *text) {
  cli_clear_status();
  char *printable = xg_printable(text);
  fprintf(stderr, "xgraph: %s%s\n", prefix, printable);
  g_free(printable);
}

void cli_print_error(const xg_error *error) {
  print_line("error: ", xg_error_message(error));
}

static xg_notes *held;

void cli_hold_notes(void) {
  held = xg_notes_create();
}

void cli_release_notes(void) {
  xg_notes *notes = g_steal_pointer(&held), *joined = xg_notes_joined(notes);
  cli_print_notes(joined);
  g_ptr_array_unref(joined);
  g_ptr_array_unref(notes);
}

void cli_print_notes(const xg_notes *notes) {
  static xg_notes *printed;
  if (held) {
    xg_notes_append(held, notes);
    return;
  }
  if (!printed)
    printed = xg_notes_create();
  for (guint i = 0; !silenced && i < notes->len && printed->len <= MAX_NOTES; i++) {
    guint before = printed->len;
    xg_note(printed, "%s", (const char *)notes->pdata[i]);
    if (printed->len > before)
      print_line("", before < MAX_NOTES ? notes->pdata[i] : "further notes are not shown");
  }
}

static void draw_bar(const char *trace_name, double fraction) {
  char *name = xg_text_shorten(trace_name, NAME_WIDTH);
  GString *bar = g_string_new(NULL);
  for (int i = 0; i < BAR_WIDTH; i++)
    g_string_append(bar, i < fraction * BAR_WIDTH ? "█" : "░");
  fprintf(stderr, "\r%s %s %3.0f%%\033[K", name, bar->str, 100 * fraction);
  g_string_free(bar, TRUE);
  g_free(name);
}

typedef struct {
  gint64 next_draw;
  bool shown;
} progress_bar;

static void report_progress(void *context, const char *trace_name, double fraction) {
  progress_bar *bar = context;
  if (fraction >= 1) {
    if (bar->shown)
      fputs("\r\033[K", stderr);
    bar->shown = false;
  } else if (g_get_monotonic_time() >= bar->next_draw) {
    draw_bar(trace_name, fraction);
    *bar = (progress_bar){g_get_monotonic_time() + REDRAW_US, true};
  }
}

static atomic_uint_fast64_t ordered_nanoseconds;

static bool is_timing(void) {
  return g_getenv("XGRAPH_TIMING") != NULL;
}

void cli_print_timing(void) {
  if (is_timing())
    fprintf(stderr, "xgraph: %.4f s of %.4f s of processor time in ordered stages\n",
            (double)ordered_nanoseconds / 1e9, (double)clock() / CLOCKS_PER_SEC);
}

xg_progress cli_progress(void) {
  static progress_bar bar;
  if (!bar.next_draw)
    bar.next_draw = g_get_monotonic_time() + BAR_DELAY_US;
  return (xg_progress){shows_progress() ? report_progress : NULL, &bar,
                       is_timing() ? &ordered_nanoseconds : NULL};
}
