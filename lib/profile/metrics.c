#include "profile/metrics.h"

#include <math.h>
#include <string.h>

enum { CHUNK_BYTES = 4096 };

/* How keys start in some versions, and how in the others. */
static const char *const renamings[][2] = {
    {"tmalocalmem", "tmalocaldram"},
    {"tmaremotemem", "tmaremotedram"},
    {"itlb2ndlevel", "itlb"},
    {"dtlb2ndlevel", "dtlb"},
};

static void free_name(void *data) {
  xg_metric_name *name = data;
  g_free(name->key);
  g_free(name);
}

static void free_run(void *data) {
  xg_metric_run *run = data;
  g_ptr_array_unref(run->names);
  g_array_unref(run->values);
  g_hash_table_unref(run->by_name);
  g_hash_table_unref(run->by_key);
  g_free(run);
}

xg_metrics *xg_metrics_create(xg_stat stat) {
  xg_metrics *metrics = g_new(xg_metrics, 1);
  *metrics = (xg_metrics){stat, g_ptr_array_new_with_free_func(free_run), xg_notes_create(),
                          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_name),
                          g_string_chunk_new(CHUNK_BYTES)};
  return metrics;
}

void xg_metrics_free(xg_metrics *metrics) {
  if (!metrics)
    return;
  g_ptr_array_unref(metrics->runs);
  g_ptr_array_unref(metrics->notes);
  g_hash_table_unref(metrics->names);
  g_string_chunk_free(metrics->texts);
  g_free(metrics);
}

xg_metric_run *xg_metrics_add_run(xg_metrics *metrics, const char *title) {
  xg_metric_run *run = g_new(xg_metric_run, 1);
  *run = (xg_metric_run){g_string_chunk_insert(metrics->texts, title), g_ptr_array_new(),
                         g_array_new(FALSE, FALSE, sizeof(double)),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(g_str_hash, g_str_equal)};
  g_ptr_array_add(metrics->runs, run);
  return run;
}

static xg_metric_name *share_name(xg_metrics *metrics, const char *text) {
  xg_metric_name *name = g_hash_table_lookup(metrics->names, text);
  if (!name) {
    char *copy = g_string_chunk_insert(metrics->texts, text);
    name = g_new(xg_metric_name, 1);
    *name = (xg_metric_name){copy, xg_metric_key(text)};
    g_hash_table_insert(metrics->names, copy, name);
  }
  return name;
}

static double *find_value(const xg_metric_run *run, GHashTable *index, const char *text) {
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(index, text));
  return number ? &g_array_index(run->values, double, number - 1) : NULL;
}

bool xg_metric_run_add(xg_metrics *metrics, xg_metric_run *run, const char *name, double value) {
  double *earlier = find_value(run, run->by_name, name);
  if (earlier) {
    *earlier = isnan(*earlier) ? value : *earlier;
    return !islessgreater(*earlier, value);
  }
  xg_metric_name *shared = share_name(metrics, name);
  g_ptr_array_add(run->names, shared);
  g_array_append_val(run->values, value);
  g_hash_table_insert(run->by_name, (char *)shared->name, GUINT_TO_POINTER(run->names->len));
  if (*shared->key && !g_hash_table_contains(run->by_key, shared->key))
    g_hash_table_insert(run->by_key, shared->key, GUINT_TO_POINTER(run->names->len));
  return true;
}

/* Lower-case letters and digits, however the accents were stored. */
static GString *letters_of(const char *name) {
  char *valid = g_utf8_make_valid(name, -1),
       *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
  GString *letters = g_string_new(NULL);
  for (const char *at = composed; *at; at = g_utf8_next_char(at))
    if (g_unichar_isalnum(g_utf8_get_char(at)))
      g_string_append_unichar(letters, g_unichar_tolower(g_utf8_get_char(at)));
  g_free(composed);
  g_free(valid);
  return letters;
}

static void replace_prefix(GString *key, const char *prefix, const char *replacement) {
  if (g_str_has_prefix(key->str, prefix))
    g_string_prepend(g_string_erase(key, 0, (gssize)strlen(prefix)), replacement);
}

char *xg_metric_key(const char *name) {
  GString *key = letters_of(name);
  replace_prefix(key, "metric", "");
  /* Judged by the name, since the key of TMA_Memory_Bound starts with tmam too. */
  if (strcasestr(name, "TMAM_"))
    replace_prefix(key, "tmam", "tma");
  for (size_t i = 0; i < G_N_ELEMENTS(renamings); i++)
    replace_prefix(key, renamings[i][0], renamings[i][1]);
  return g_string_free(key, FALSE);
}

double xg_metric_run_value(const xg_metric_run *run, const char *name, const char *key) {
  const double *value = find_value(run, run->by_name, name);
  if (!value)
    value = find_value(run, run->by_key, key);
  return value ? *value : NAN;
}
