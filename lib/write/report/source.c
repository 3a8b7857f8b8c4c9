/* Where a function is in the source, and what it says there. */
#include "write/report/report.h"

#include "support/containers/array.h"
#include "support/source_file.h"
#include "support/text/text.h"
#include "symbols/names/short_names.h"
#include "view/look.h"

#include <math.h>
#include <string.h>

enum {
  MOST_LINES = 300,
  MOST_LINES_WITHOUT_CODE = 40,
  CONTEXT_LINES = 3,
  ENOUGH_SAMPLES = 10,
  MOST_QUOTED_FUNCTIONS = 400,
  MOST_QUOTED_BYTES = 500000,
};

typedef struct {
  char *text, *md5;
  GPtrArray *lines; /* in `text`, from line 1; NULL if the file cannot be read */
} source_file;

static void free_file(void *each) {
  source_file *file = each;
  g_clear_pointer(&file->lines, g_ptr_array_unref);
  g_free(file->text);
  g_free(file->md5);
  g_free(file);
}

static const source_file *file_at(xg_report *report, const char *path) {
  if (!report->sources)
    report->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
  source_file *file = g_hash_table_lookup(report->sources, path);
  if (file)
    return file;
  g_hash_table_insert(report->sources, g_strdup(path), file = g_new0(source_file, 1));
  file->text = xg_read_source_file(path, &file->md5);
  file->lines = file->text ? g_ptr_array_new() : NULL;
  for (char *rest = file->text; rest && *rest;)
    g_ptr_array_add(file->lines, g_strchomp(strsep(&rest, "\n")));
  return file;
}

static const char *line_of(const source_file *file, uint32_t number) {
  return number && number <= file->lines->len ? file->lines->pdata[number - 1] : "";
}

static const source_file *file_beneath(xg_report *report, const char *root, const char *relative) {
  char *path = g_build_filename(root, relative, NULL);
  const source_file *file = file_at(report, path);
  g_free(path);
  return file;
}

/* Beneath --source-root, or else where it was compiled. With a checksum to go by, any end of its
 * path will do. */
static const source_file *find_file(xg_report *report, xg_location location, const char *relative) {
  const char *root = report->document->look->source.root;
  for (const char *end = location.file; root && location.md5 && end && *end;
       end = strchr(end + 1, '/'))
    if (!g_strcmp0(file_beneath(report, root, end)->md5, location.md5))
      return file_beneath(report, root, end);
  const source_file *moved = root ? file_beneath(report, root, relative) : NULL;
  if (moved && moved->lines && !location.md5)
    return moved;
  const source_file *compiled = file_at(report, location.file);
  return compiled->lines || !moved ? compiled : moved;
}

static const char word_letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_";

/* A macro may make the name of several words. */
static bool shares_word(const char *line, const char *name) {
  for (size_t size; *(line += strcspn(line, word_letters)); line += size) {
    char *word = g_strndup(line, size = strspn(line, word_letters));
    const bool shared = g_str_equal(word, name) || (size >= 3 && strstr(name, word)) ||
                        (size >= 3 && line[size] == '(' && size == strspn(word, G_CSET_A_2_Z "_"));
    g_free(word);
    if (shared)
      return true;
  }
  return false;
}

/* gcc states no checksum, and a copy of a binary is newer than any edit. But a function that is
 * defined on another line, and not named on its own, has moved. */
static bool has_moved(const source_file *file, const xg_function *function, uint32_t first) {
  char *origin = g_strndup(function->name, xg_origin_name_size(function));
  char *full = xg_short_name(&(xg_function){.name = origin});
  g_free(origin);
  const char *name = g_strrstr(full, "::") ? g_strrstr(full, "::") + 2 : full;
  char *call = g_strconcat(name, "(", NULL);
  char *definition = g_strconcat("^[^(){};=]*\\b", name, "\\([^;]*({|$)", NULL);
  const bool lost =
      *name && !name[strspn(name, word_letters)] && !shares_word(line_of(file, first), name);
  bool moved = false;
  for (guint i = 1; lost && !moved && i <= file->lines->len; i++)
    moved = strstr(line_of(file, i), call) &&
            g_regex_match_simple(definition, line_of(file, i), G_REGEX_RAW, 0);
  g_free(definition);
  g_free(call);
  g_free(full);
  return moved;
}

/* Those of an edge's calls, as xg_line, or NULL. Without the recorder's, the machine code tells of
 * the direct calls. */
static GArray *call_lines(const xg_profile *profile, const xg_edge *edge, bool reads_code) {
  if (edge->lines)
    return g_array_ref(edge->lines);
  GArray *sites = reads_code ? xg_edge_sites(profile, edge) : NULL, *lines = NULL;
  for (guint i = 0; sites && i < sites->len; i++)
    xg_add_line(&lines, (xg_line){.line = g_array_index(sites, uint32_t, i)});
  g_clear_pointer(&sites, g_array_unref);
  return lines;
}

/* The lines' times go by the usual clock, and miss what a counted function spent in timed ones. */
static bool divides_time(const xg_profile *profile, const xg_edge *edge, double time_of_lines) {
  const xg_calls *calls = &edge->calls;
  return profile->recording.clock == XG_CLOCK_OWN && !calls->idle_total &&
         (!calls->counted ||
          (calls->samples >= ENOUGH_SAMPLES && time_of_lines >= 0.75 * (double)calls->sum));
}

/* A diff scales its runs to the same work, so there the lines give only parts of the edge. */
void xg_report_write_call_lines(const xg_report *report, const xg_profile *profile,
                                const xg_edge *edge) {
  GArray *all = call_lines(profile, edge, report->document->look->quotes_source);
  if (!all)
    return;
  const xg_line *lines = (const void *)all->data;
  double count = 0, time = 0;
  bool apart = report->diff || xg_lines_add_up(edge);
  for (guint i = 0; i < all->len; i++) {
    count += (double)lines[i].count;
    time += (double)lines[i].time;
    apart &= lines[i].count > 0;
  }
  const bool timed = time > 0 && divides_time(profile, edge, time);
  double shown = count;
  if (report->diff)
    xg_diff_value(report->diff, XG_HEAD, &edge->calls, XG_STAT(COUNT), &shown);
  xg_json_open_array(report->json, "lines");
  for (guint i = 0; i < all->len; i++) {
    xg_json_open_array(report->json, NULL);
    xg_json_unsigned(report->json, NULL, lines[i].line);
    if (apart && all->len > 1)
      xg_json_double(report->json, NULL, (double)lines[i].count * (shown / count));
    if (apart && all->len > 1 && timed)
      xg_json_double(report->json, NULL, round(1e6 * (double)lines[i].time / time) / 1e6);
    xg_json_close_array(report->json);
  }
  xg_json_close_array(report->json);
  g_array_unref(all);
}

static const xg_edge *first_edge_from(const xg_profile *profile, uint32_t caller) {
  size_t low = 0;
  for (size_t high = profile->edge_count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (profile->edges[middle].caller < caller)
      low = middle + 1;
    else
      high = middle;
  }
  return low < profile->edge_count ? &profile->edges[low] : NULL;
}

/* The lines that have samples or calls, in order, with about the time of each; or NULL. */
static GArray *busy_lines(const xg_profile *profile, const xg_function *function) {
  GArray *busy = function->lines ? g_array_copy(function->lines) : NULL;
  const uint32_t index = (uint32_t)(function - profile->functions);
  for (const xg_edge *edge = first_edge_from(profile, index);
       edge && edge < profile->edges + profile->edge_count && edge->caller == index; edge++) {
    GArray *lines = call_lines(profile, edge, true);
    for (guint i = 0; lines && i < lines->len; i++)
      xg_add_line(&busy, (xg_line){g_array_index(lines, xg_line, i).line, 1,
                                   MAX(edge->calls.total, edge->calls.sum) / lines->len});
    g_clear_pointer(&lines, g_array_unref);
  }
  return busy;
}

static size_t indent_of(const char *line) {
  return strspn(line, " \t");
}

/* The line after `last` that closes a block at that indentation, if only deeper ones lie between;
 * else `last`. */
static uint32_t closing_line(const source_file *file, uint32_t last, size_t indent) {
  for (uint32_t number = last + 1; number - last <= MOST_LINES_WITHOUT_CODE; number++) {
    const char *line = line_of(file, number), *text = line + indent_of(line);
    if (*text && *text != '#' && indent_of(line) <= indent)
      return *text == '}' && indent_of(line) == indent ? number : last;
  }
  return last;
}

/* The last statements and the closing brace may have no code, and so no lines in the debug
 * information. Names that an earlier release saved have no last line at all. */
static uint32_t last_line(const source_file *file, xg_location location, const GArray *busy) {
  uint32_t last = MAX(location.last_line, location.line);
  if (!location.last_line && busy)
    last = MAX(last, g_array_index(busy, xg_line, busy->len - 1).line);
  last = MIN(last, file->lines->len);
  const size_t indent = indent_of(line_of(file, location.line));
  const bool is_inside = last > location.line && indent_of(line_of(file, last)) > indent &&
                         !g_str_has_suffix(line_of(file, last), "{}");
  return is_inside ? closing_line(file, last, indent) : last;
}

static int costliest_first(const void *left, const void *right) {
  return XG_COMPARE(((const xg_line *)right)->time, ((const xg_line *)left)->time);
}

/* Of a long function: its head, and the costliest lines with those around them. */
static bool *choose_lines(uint32_t first, uint32_t last, GArray *busy) {
  const uint32_t count = last - first + 1;
  bool *chosen = g_new0(bool, count);
  uint32_t taken = count <= MOST_LINES ? count : busy ? CONTEXT_LINES : MOST_LINES;
  memset(chosen, true, taken);
  if (busy)
    g_array_sort(busy, costliest_first);
  for (guint i = 0; busy && i < busy->len && taken < MOST_LINES; i++) {
    const uint32_t at = g_array_index(busy, xg_line, i).line - first;
    for (uint32_t j = at - MIN(at, CONTEXT_LINES);
         at < count && j < MIN(at + CONTEXT_LINES + 1, count); j++) {
      taken += !chosen[j];
      chosen[j] = true;
    }
  }
  return chosen;
}

static void quote(xg_report *report, const source_file *file, xg_location location, GArray *busy) {
  const uint32_t last = last_line(file, location, busy);
  bool *chosen = choose_lines(location.line, last, busy);
  xg_json_unsigned(report->json, "lastLine", last);
  xg_json_open_array(report->json, "source");
  for (uint32_t number = location.line; number <= last; number++) {
    if (!chosen[number - location.line])
      continue;
    GString *spaced = g_string_new(line_of(file, number));
    g_string_replace(spaced, "\t", "    ", 0);
    report->quoted_bytes += MIN(spaced->len, XG_REPORT_TEXT_WIDTH) + 10;
    xg_json_open_array(report->json, NULL);
    xg_json_unsigned(report->json, NULL, number);
    xg_report_take_text(report, NULL, g_string_free(spaced, FALSE), XG_REPORT_TEXT_WIDTH);
    xg_json_close_array(report->json);
  }
  xg_json_close_array(report->json);
  g_free(chosen);
}

/* Returns what the reader should know of the lines, or of their absence; or NULL. */
static const char *write_lines(xg_report *report, const xg_profile *profile,
                               const xg_function *function, const char *relative) {
  const xg_location location = xg_function_location(profile, function);
  const source_file *file = find_file(report, location, relative);
  xg_notes *notes = report->document->notes;
  if (!file->lines) {
    xg_note(notes, "some source files cannot be read; give --source-root");
    return "The source is not shown, since its file could not be read. Give --source-root.";
  }
  if (location.line > file->lines->len || (location.md5 && !g_str_equal(location.md5, file->md5)) ||
      has_moved(file, function, location.line)) {
    xg_note(notes,
            "%s has changed since the build, so its lines are not shown; give --source-root "
            "the source that was built, or build and record again",
            relative);
    return "The source is not shown, since its file has changed since the build.";
  }
  GArray *busy = busy_lines(profile, function);
  quote(report, file, location, busy);
  g_clear_pointer(&busy, g_array_unref);
  return location.md5 ? NULL : "Nothing tells whether this is the very source that was built.";
}

void xg_report_write_source(xg_report *report, const xg_profile *profile,
                            const xg_function *function, bool cited) {
  const xg_look *look = report->document->look;
  const char *compiled = xg_function_location(profile, function).file;
  xg_place place = xg_place_of(&look->source, profile, function);
  xg_report_take_text(report, "file", g_strdup(place.file), XG_REPORT_TEXT_WIDTH);
  xg_report_take_text(report, "url",
                      place.url ? xg_line_url(&look->source, profile, compiled) : NULL, SIZE_MAX);
  if (place.line)
    xg_json_unsigned(report->json, "line", place.line);
  report->has_lines |= place.line != 0;
  const char *remark = NULL;
  if (!look->quotes_source || function->library || function->span)
    remark = NULL;
  else if (!place.line)
    remark = "There is no source, since it has no line information. Build with -g.";
  else if (xg_is_library_file(compiled))
    remark = "The source of libraries is not included.";
  else if (cited || (report->quoted_functions++ < MOST_QUOTED_FUNCTIONS &&
                     report->quoted_bytes < MOST_QUOTED_BYTES))
    remark = write_lines(report, profile, function, place.file);
  else
    remark = "The source is included only for the weightiest functions.";
  if (remark)
    xg_json_string(report->json, "sourceRemark", remark);
  xg_place_clear(&place);
}
