#include "analyze/table/run_labels.h"

#include "support/containers/array.h"

#include <stdbool.h>
#include <string.h>

/* Only these suffixes are dropped, since the end of xray-log.server.Ab12Cd is what sets it apart.
 */
static const char suffixes[] = "(\\.(csv|tsv|txt|xlsx|xlsm|xray|json|ya?ml|folded))?"
                               "(\\.(gz|xz|zst))?$";
/* What every EMON summary is called. */
static const char filler[] = "(^|[-_ ])_*((edp|mpp)_)?(system_view_)?summary(?=$|[-_ .])";

typedef struct {
  char *path; /* absolute */
  char **folders;
  char *stem;  /* may be empty */
  guint shown; /* how many of the nearest folders the label has */
} labelled;

static char *without(const char *pattern, const char *text) {
  GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
  g_regex_unref(regex);
  return rest;
}

static char *stem_of(const char *path) {
  char *name = g_path_get_basename(path), *bare = without(suffixes, name);
  char *rest = without(filler, bare);
  char *stem = g_strdup(rest + (strcmp(rest, bare) != 0 ? strspn(rest, "-_ .") : 0));
  g_free(rest);
  g_free(bare);
  g_free(name);
  return stem;
}

static bool is_pipe(const char *path) {
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
         g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/");
}

static labelled describe(const char *path, size_t position) {
  labelled file = {.path = g_canonicalize_filename(path, NULL)};
  char *folder = g_path_get_dirname(file.path);
  file.folders = g_strsplit(g_path_skip_root(folder), "/", -1);
  file.stem = is_pipe(path) ? g_strdup_printf("input %zu", position + 1) : stem_of(file.path);
  file.shown = !*file.stem && *file.folders;
  if (!*file.stem && !file.shown) {
    g_free(file.stem);
    file.stem = g_path_get_basename(file.path);
  }
  g_free(folder);
  return file;
}

static char *label_of(const labelled *file, guint folders) {
  char *start = g_strjoinv("/", file->folders + g_strv_length(file->folders) - folders);
  char *label = g_strconcat(start, *start && *file->stem ? "/" : "", file->stem, NULL);
  g_free(start);
  return label;
}

/* Which files share their text with a different file. Free the result with g_free. */
static bool *find_clashes(const labelled *files, char **texts, size_t count) {
  GHashTable *first = g_hash_table_new(g_str_hash, g_str_equal);
  GHashTable *clashing = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < count; i++) {
    const char *path = g_hash_table_lookup(first, texts[i]);
    if (!path)
      g_hash_table_insert(first, texts[i], files[i].path);
    else if (strcmp(path, files[i].path) != 0)
      g_hash_table_add(clashing, texts[i]);
  }
  bool *clashes = g_new(bool, count);
  for (size_t i = 0; i < count; i++)
    clashes[i] = g_hash_table_contains(clashing, texts[i]);
  g_hash_table_unref(clashing);
  g_hash_table_unref(first);
  return clashes;
}

static char **labels_of(const labelled *files, size_t count, bool all_folders) {
  GPtrArray *labels = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  for (const labelled *file = files; file < files + count; file++)
    g_ptr_array_add(labels,
                    label_of(file, all_folders ? g_strv_length(file->folders) : file->shown));
  return (char **)g_ptr_array_free(labels, FALSE);
}

/* No folder tells a.xray from the a.json beside it. */
static void restore_suffixes(labelled *files, size_t count) {
  char **labels = labels_of(files, count, true);
  bool *clashes = find_clashes(files, labels, count);
  for (size_t i = 0; i < count; i++) {
    if (clashes[i]) {
      g_free(files[i].stem);
      files[i].stem = g_path_get_basename(files[i].path);
      files[i].shown = 0;
    }
  }
  g_free(clashes);
  g_strfreev(labels);
}

static bool add_folders(labelled *files, size_t count) {
  char **labels = labels_of(files, count, false);
  bool *clashes = find_clashes(files, labels, count), added = false;
  for (size_t i = 0; i < count; i++) {
    if (clashes[i] && files[i].folders[files[i].shown]) {
      files[i].shown++;
      added = true;
    }
  }
  g_free(clashes);
  g_strfreev(labels);
  return added;
}

/* old/trace and new/trace become old and new. */
static bool drop_common_end(char **labels) {
  const char *end = strrchr(labels[0], '/');
  for (char **label = labels; end && *label; label++)
    if (!g_str_has_suffix(*label, end))
      return false;
  for (char **label = labels; end && *label; label++)
    *strrchr(*label, '/') = '\0';
  return end != NULL;
}

char **xg_run_labels(const char *const *paths, size_t count) {
  labelled *files = g_new(labelled, count);
  for (size_t i = 0; i < count; i++)
    files[i] = describe(paths[i], i);
  restore_suffixes(files, count);
  while (add_folders(files, count))
    continue;
  char **labels = labels_of(files, count, false);
  while (count && drop_common_end(labels))
    continue;
  for (size_t i = 0; i < count; i++) {
    g_free(files[i].path);
    g_strfreev(files[i].folders);
    g_free(files[i].stem);
  }
  g_free(files);
  return labels;
}

void xg_number_repeats(char **labels) {
  GHashTable *uses = g_hash_table_new(g_str_hash, g_str_equal);
  for (char **label = labels; *label; label++) {
    char *wanted = *label;
    void *first = NULL, *earlier = NULL;
    if (g_hash_table_lookup_extended(uses, wanted, &first, &earlier)) {
      guint number = GPOINTER_TO_UINT(earlier);
      for (*label = NULL; !*label || g_hash_table_contains(uses, *label);) {
        g_free(*label);
        *label = g_strdup_printf("%s (%u)", wanted, ++number);
      }
      g_hash_table_insert(uses, first, GUINT_TO_POINTER(number));
      g_free(wanted);
    }
    g_hash_table_insert(uses, *label, GUINT_TO_POINTER(1));
  }
  g_hash_table_unref(uses);
}

/* Compares the numbers that start both texts, of any length, and steps past them. */
static int compare_numbers(const char **a, const char **b) {
  *a += strspn(*a, "0");
  *b += strspn(*b, "0");
  size_t a_digits = strspn(*a, "0123456789"), b_digits = strspn(*b, "0123456789");
  int order = a_digits != b_digits ? XG_COMPARE(a_digits, b_digits) : memcmp(*a, *b, a_digits);
  *a += a_digits;
  *b += b_digits;
  return order;
}

int xg_compare_naturally(const char *a, const char *b) {
  int order = 0;
  for (const char *x = a, *y = b; !order && (*x || *y);) {
    if (g_ascii_isdigit(*x) && g_ascii_isdigit(*y))
      order = compare_numbers(&x, &y);
    else
      order = (guchar)g_ascii_tolower(*x++) - (guchar)g_ascii_tolower(*y++);
  }
  return order ? order : strcmp(a, b);
}
