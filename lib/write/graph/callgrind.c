/* Callgrind's profile format, for KCachegrind and callgrind_annotate.
 *
 * A function's cost is its self time, all on its first line. A call's cost counts recursion
 * once, so inclusive costs equal our totals. */
#include "support/text/text.h"
#include "write/export.h"
#include "write/writer.h"

#include <inttypes.h>

xg_write_function xg_write_callgrind;

/* A name is spelled out once, and after that goes by its number. */
typedef struct {
  const xg_profile *profile;
  xg_location *places;
  bool *spelled;
  GHashTable *file_numbers, *namesakes;
  FILE *out;
} encoder;

static void write_name(const char *key, guint number, const char *spelling, FILE *out) {
  fprintf(out, "%s=(%u)", key, number);
  if (spelling) {
    char *printable = g_strstrip(xg_printable(spelling));
    fprintf(out, " %s", *printable ? printable : "???");
    g_free(printable);
  }
  fputc('\n', out);
}

static void write_file(encoder *to, const char *key, uint32_t function) {
  const char *file = to->places[function].file ? to->places[function].file : "???";
  guint known = GPOINTER_TO_UINT(g_hash_table_lookup(to->file_numbers, file));
  guint number = known ? known : g_hash_table_size(to->file_numbers) + 1;
  g_hash_table_insert(to->file_numbers, (char *)file, GUINT_TO_POINTER(number));
  write_name(key, number, known ? NULL : file, to->out);
}

/* Viewers merge namesakes of one file, such as a class's destructors, and then count time twice. */
static char *spell_apart(encoder *to, uint32_t function) {
  const char *name = to->profile->functions[function].name, *file = to->places[function].file;
  char *key = g_strjoin("\n", name, file, NULL);
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(to->namesakes, key)) + 1;
  g_hash_table_insert(to->namesakes, key, GUINT_TO_POINTER(number));
  return number > 1 ? g_strdup_printf("%s [%u]", name, number) : g_strdup(name);
}

static void write_function(encoder *to, const char *key, uint32_t function) {
  char *name = to->spelled[function] ? NULL : spell_apart(to, function);
  write_name(key, function + 1, name, to->out);
  to->spelled[function] = true;
  g_free(name);
}

static void write_call(encoder *to, const xg_edge *edge) {
  const xg_calls *calls = &edge->calls;
  /* Viewers take a function's inclusive cost from its callers, so a `main` whose time is not
   * known is better off without one. */
  if (edge->caller == XG_ROOT && calls->open && !calls->count && !xg_calls_time(to->profile, calls))
    return;
  if (g_strcmp0(to->places[edge->caller].file, to->places[edge->callee].file) != 0)
    write_file(to, "cfi", edge->callee);
  write_function(to, "cfn", edge->callee);
  /* `total` keeps recursion from counting twice. After calls=0, the cost would pass for self. */
  uint64_t cost = to->profile->stats & XG_HAS(XG_STAT_TOTAL) ? calls->total : calls->sum;
  fprintf(to->out, "calls=%" PRIu64 " %" PRIu32 "\n%" PRIu32 " %" PRIu64 "\n",
          MAX(calls->count + calls->open, 1), to->places[edge->callee].line,
          to->places[edge->caller].line, xg_export_value(to->profile, cost));
}

static void write_header(const xg_profile *profile, FILE *out) {
  uint64_t whole = 0;
  for (size_t i = 1; i < profile->function_count; i++)
    whole += xg_export_value(profile, profile->functions[i].calls.self);
  char *title = xg_printable(profile->title);
  char *event = g_strcanon(g_strdup(xg_export_unit(profile)), G_CSET_a_2_z G_CSET_A_2_Z, '_');
  fprintf(out,
          "# callgrind format\nversion: 1\ncreator: xgraph " XG_VERSION "\ncmd: %s\n"
          "positions: line\nevents: %s\nsummary: %" PRIu64 "\n",
          title, event, whole);
  g_free(event);
  g_free(title);
}

static void write_functions(encoder *to) {
  const xg_profile *profile = to->profile;
  size_t edge = 0;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    fputc('\n', to->out);
    write_file(to, "fl", i);
    write_function(to, "fn", i);
    fprintf(to->out, "%" PRIu32 " %" PRIu64 "\n", to->places[i].line,
            i == XG_ROOT ? 0 : xg_export_value(profile, profile->functions[i].calls.self));
    for (; edge < profile->edge_count && profile->edges[edge].caller == i; edge++)
      write_call(to, &profile->edges[edge]);
  }
}

xg_error *xg_write_callgrind(const xg_document *document, FILE *out) {
  const xg_profile *profile = document->profile;
  xg_error *error = xg_profile_require(profile, XG_STAT(SELF));
  if (error)
    return error;
  encoder to = {profile,
                g_new(xg_location, profile->function_count),
                g_new0(bool, profile->function_count),
                g_hash_table_new(g_str_hash, g_str_equal),
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                out};
  for (size_t i = 0; i < profile->function_count; i++)
    to.places[i] = xg_function_location(profile, &profile->functions[i]);
  write_header(profile, out);
  write_functions(&to);
  g_hash_table_unref(to.file_numbers);
  g_hash_table_unref(to.namesakes);
  g_free(to.spelled);
  g_free(to.places);
  return NULL;
}
