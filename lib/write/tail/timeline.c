/* One slow call over time, beside a typical one and the other threads, as SVG. */
#include "analyze/tail/timeline.h"
#include "analyze/lookup.h"
#include "profile/threads.h"
#include "support/text/text.h"
#include "syntax/escape.h"
#include "view/look.h"
#include "view/tail/words.h"
#include "write/writer.h"

#include <inttypes.h>
#include <math.h>

xg_write_function xg_write_timeline;

enum { WIDTH = 960, MARGIN = 16, ROW = 19, HEADING = 28, TOP = 72, CHARACTER = 7, TICKS = 4 };

typedef struct {
  const xg_profile *profile;
  char **names;
  double pixels_per_tick;
  long y;
  FILE *out;
} sheet;

static void write_text(const sheet *page, long x, long y, const char *attributes,
                       const char *text) {
  char *escaped = xg_escape_xml(text);
  fprintf(page->out, "<text x=\"%ld\" y=\"%ld\"%s>%s</text>\n", x, y, attributes, escaped);
  g_free(escaped);
}

static char *describe(const sheet *page, const xg_interval *interval) {
  const char *name = !interval->calls     ? xg_wait_name(interval->function)
                     : interval->function ? page->names[interval->function]
                                          : "short calls";
  xg_human time = xg_profile_human(page->profile, (double)(interval->to - interval->from));
  GString *text = g_string_new(interval->began_earlier ? "‹ " : "");
  g_string_append(text, name);
  if (interval->calls > 1)
    g_string_append_printf(text, " ×%" PRIu32, interval->calls);
  g_string_append_printf(text, " %s%s%s",
                         interval->began_earlier || interval->goes_on ? "over " : "", time.text,
                         interval->goes_on ? " ›" : "");
  return g_string_free(text, FALSE);
}

static void write_interval(const sheet *page, const xg_interval *interval, bool own) {
  const long x = MARGIN + lround((double)interval->from * page->pixels_per_tick);
  const long width = MAX(MARGIN + lround((double)interval->to * page->pixels_per_tick) - x, 1);
  const long y = page->y + (long)interval->row * ROW;
  const char *fill = interval->calls                       ? (own ? "#f7bd96" : "#e3e6ea")
                     : xg_is_voluntary(interval->function) ? "#a9c9ee"
                                                           : "#d5c2ea";
  char *words = describe(page, interval), *escaped = xg_escape_xml(words);
  fprintf(page->out,
          "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%d\" fill=\"%s\"%s><title>%s</title>"
          "</rect>\n",
          x, y, width - (width > 2), ROW - 1, fill, interval->calls > 1 ? " opacity=\"0.6\"" : "",
          escaped);
  if (width > 6 * CHARACTER) {
    char *fitted = xg_text_shorten(words, (size_t)(width / CHARACTER - 1));
    write_text(page, x + 4, y + ROW - 6, "", fitted);
    g_free(fitted);
  }
  g_free(escaped);
  g_free(words);
}

static void write_lane(sheet *page, const char *role, const xg_lane *lane, bool own) {
  char *heading = g_strdup_printf("%s thread %s", role,
                                  xg_thread_human(page->profile, lane->process, lane->thread).text);
  page->y += HEADING;
  write_text(page, MARGIN, page->y - 6, " font-weight=\"bold\"", heading);
  g_free(heading);
  for (guint i = 0; i < lane->intervals->len; i++)
    write_interval(page, &g_array_index(lane->intervals, xg_interval, i), own);
  page->y += (long)lane->rows * ROW;
}

/* From a dot at the release to the end of the wait. */
static void write_wake(const sheet *page, const xg_wake *wake, const long *bottoms) {
  const long x = MARGIN + lround((double)wake->released * page->pixels_per_tick),
             y = bottoms[wake->from_lane] - ROW / 2;
  fprintf(page->out,
          "<g class=\"wake\" stroke=\"#0b4f9e\" fill=\"#0b4f9e\"><title>This release ended the "
          "wait</title>"
          "<circle cx=\"%ld\" cy=\"%ld\" r=\"3\"/><path d=\"M%ld %ldL%ld %ld\" "
          "stroke-width=\"2\"/></g>\n",
          x, y, x, y, MARGIN + lround((double)wake->woke * page->pixels_per_tick),
          bottoms[wake->to_lane] - ROW / 2);
}

static long height_of(const xg_timeline *timeline) {
  long height = 0;
  for (guint i = 0; i < timeline->lanes->len; i++)
    height += HEADING + (long)g_array_index(timeline->lanes, xg_lane, i).rows * ROW;
  return height;
}

static void write_heading(const sheet *page, const xg_explanation *explanation,
                          const xg_slow_call *call) {
  const xg_profile *profile = page->profile;
  char *name = xg_text_shorten(page->names[explanation->function], 60);
  const double wall = (double)(call->ref.end - call->ref.start);
  char *drawn = g_strdup_printf(" (%s as drawn)", xg_profile_human(profile, wall).text);
  char *title =
      g_strdup_printf("%s took %s%s; a typical call takes %s", name,
                      xg_profile_human(profile, (double)call->ref.duration).text,
                      wall > 1.05 * (double)call->ref.duration ? drawn : "",
                      xg_profile_human(profile, xg_group_mean(explanation->typical)).text);
  write_text(page, MARGIN, 26, " font-size=\"16\" font-weight=\"bold\"", title);
  g_free(drawn);
  write_text(page, MARGIN, 46, " fill=\"#5d6670\"",
             "By the wall clock, with the tracer's cost. Callers stand above callees; paler boxes "
             "are runs of short calls.");
  for (int tick = 0; tick <= TICKS; tick++)
    write_text(page, MARGIN + tick * (WIDTH - 2 * MARGIN) / TICKS, TOP - 2,
               tick == TICKS ? " text-anchor=\"end\""
               : tick        ? " text-anchor=\"middle\""
                             : "",
               xg_profile_human(profile, (double)call->timeline->length * tick / TICKS).text);
  g_free(title);
  g_free(name);
}

xg_error *xg_write_timeline(const xg_document *document, FILE *out) {
  const xg_explanation *explanation = document->tail->explanations;
  const size_t listed = document->tail->explanation_count ? explanation->slowest_count : 0;
  if (document->look->call >= listed)
    return xg_fail("there is no such call to draw: tail lists %s",
                   xg_human_counted(listed, "slow call").text);
  const xg_slow_call *call = &explanation->slowest[document->look->call];
  const xg_timeline *slow = call->timeline, *typical = explanation->typical_call.timeline;
  sheet page = {document->profile, xg_all_short_names(document->profile),
                (WIDTH - 2.0 * MARGIN) / (double)MAX(slow->length, 1), TOP, out};
  fprintf(out,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%ld\" font-size=\"12\" "
          "font-family=\"Helvetica,Arial,sans-serif\" fill=\"#1f2328\">\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
          WIDTH, TOP + height_of(slow) + height_of(typical) + HEADING);
  write_heading(&page, explanation, call);
  long *bottoms = g_new0(long, slow->lanes->len + 1);
  for (guint i = 0; i < slow->lanes->len; i++) {
    const xg_lane *lane = &g_array_index(slow->lanes, xg_lane, i);
    write_lane(&page,
               !i              ? "The slow call, on"
               : lane->held_up ? "What it waited for, on"
                               : "Meanwhile, on",
               lane, i == 0);
    bottoms[i] = page.y;
    const bool holders_end =
        (!i || lane->held_up) && (i + 1 == slow->lanes->len || !lane[1].held_up);
    if (holders_end && typical->lanes->len)
      write_lane(&page, "A typical call, on", &g_array_index(typical->lanes, xg_lane, 0), true);
  }
  for (guint i = 0; i < slow->wakes->len; i++)
    write_wake(&page, &g_array_index(slow->wakes, xg_wake, i), bottoms);
  g_free(bottoms);
  if (slow->threads_left_out) {
    char *note = g_strdup_printf("Left out: %s.",
                                 xg_human_counted(slow->threads_left_out, "other thread").text);
    write_text(&page, MARGIN, page.y + HEADING - 10, " fill=\"#5d6670\"", note);
    g_free(note);
  }
  fputs("</svg>\n", out);
  g_strfreev(page.names);
  return NULL;
}
