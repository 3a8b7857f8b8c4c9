#include "write/writer.h"

#include "analyze/diff/model.h"
#include "support/text/text.h"
#include "view/look.h"

#include <string.h>

static const struct {
  const char *names, *suffixes; /* separated by spaces */
  bool binary;
} formats[] = {
#define FORMAT(id, names, suffixes, binary) {names, suffixes, binary},
#include "write/formats.def"
#undef FORMAT
};

#define WRITER(subject, format, function, needs) xg_write_function function;
#include "write/writers.def"
#undef WRITER

static const xg_writer writers[] = {
#define WRITER(subject, format, function, needs)                                                   \
  {XG_WRITES_##subject, XG_AS_##format, function, needs},
#include "write/writers.def"
#undef WRITER
    {0}};

static const xg_writer *next_writer(const xg_writer *from, xg_subject subject) {
  while (from->write && from->subject != subject)
    from++;
  return from->write ? from : NULL;
}

#define FOR_EACH_WRITER(writer, subject)                                                           \
  for (const xg_writer *(writer) = next_writer(writers, subject); (writer);                        \
       (writer) = next_writer((writer) + 1, subject))

/* The first writer, of any subject if `subject` is NULL, that has the name or the path's suffix. */
static const xg_writer *look_up(const xg_subject *subject, const char *text, bool by_suffix) {
  char *lower = g_ascii_strdown(text, -1);
  const xg_writer *found = NULL;
  for (const xg_writer *writer = writers; writer->write && !found; writer++) {
    if (subject && writer->subject != *subject)
      continue;
    char **words = g_strsplit(
        by_suffix ? formats[writer->format].suffixes : formats[writer->format].names, " ", -1);
    for (char **word = words; *word; word++)
      if (by_suffix ? g_str_has_suffix(lower, *word) : strcmp(lower, *word) == 0)
        found = writer;
    g_strfreev(words);
  }
  g_free(lower);
  return found;
}

void xg_note_approximate(const xg_document *document) {
  xg_note(document->notes,
          "the percentiles are approximate: they come from histograms, and are within 1%%");
}

char *xg_writer_list(xg_subject subject) {
  GString *list = g_string_new(NULL);
  FOR_EACH_WRITER(writer, subject) {
    const char *names = formats[writer->format].names;
    g_string_append_printf(list, "%s%.*s", list->len ? ", " : "", (int)strcspn(names, " "), names);
  }
  return g_string_free(list, FALSE);
}

static bool promises_picture(const char *path) {
  const xg_writer *promised = look_up(NULL, path, true);
  return promised && (promised->format == XG_AS_PNG || promised->format == XG_AS_PDF);
}

xg_error *xg_writer_find(xg_subject subject, const char *format, const char *path,
                         const xg_writer **writer) {
  *writer = format ? look_up(&subject, format, false) : path ? look_up(&subject, path, true) : NULL;
  /* A suffix that promises another command's format must not get our default. Any text is a .txt.
   */
  bool misleading = !format && path && look_up(NULL, path, true) && !g_str_has_suffix(path, ".txt");
  if (!*writer && !format && !misleading)
    *writer = next_writer(writers, subject);
  if (*writer && path && !xg_writer_is_binary(*writer) && promises_picture(path))
    return xg_fail_usage("%s: -f %s writes text or SVG, and not that kind of file", path, format);
  if (*writer)
    return NULL;

  char *list = xg_writer_list(subject);
  char **names = g_strsplit(list, ", ", -1);
  char *hint = xg_did_you_mean(format ? format : "", (const char **)names, g_strv_length(names));
  xg_error *error =
      format
          ? xg_fail_usage("unknown format '%s' (this command writes %s)%s", format, list, hint)
          : xg_fail_usage("%s: this command cannot write that kind of file; use -f with one of %s",
                          path, list);
  g_free(hint);
  g_strfreev(names);
  g_free(list);
  return error;
}

/* Graphviz's time grows steeply with the arrows that cross. DOT is left whole. */
enum { MOST_ARROWS_LAID_OUT = 200 };

xg_error *xg_writer_run(const xg_writer *writer, xg_document *document, FILE *out) {
  xg_document bounded = *document;
  bounded.format = writer->format;
  xg_look look;
  if (document->look && writer->format != XG_AS_DOT) {
    look = *document->look;
    look.limits.links = MOST_ARROWS_LAID_OUT;
    bounded.look = &look;
  }
  const xg_profile *profile = document->diff ? document->diff->sides[XG_HEAD] : document->profile;
  if (document->look && profile && document->notes)
    xg_note_unlinked(&document->look->source, profile, document->notes);
  return writer->write(&bounded, out);
}

bool xg_writer_is_binary(const xg_writer *writer) {
  return formats[writer->format].binary;
}
