#include "view/place.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_SITES = 8 };

static const char *beneath(const char *path, const char *folder) {
  const size_t size = folder ? strlen(folder) : 0;
  return size > 1 && strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : NULL;
}

static const char *in_repository(const char *path) {
  for (const char *slash = path + strlen(path);
       (slash = memrchr(path, '/', (size_t)(slash - path)));) {
    char *marker = g_strdup_printf("%.*s/.git", (int)(slash - path), path);
    const bool found = g_file_test(marker, G_FILE_TEST_EXISTS);
    g_free(marker);
    if (found)
      return slash + 1;
  }
  return NULL;
}

/* It takes every function's file, so it is found once and only if all else fails. */
static const char *common_folder(const xg_profile *profile) {
  if (profile->common_folder)
    return profile->common_folder;
  const char *first = NULL;
  size_t size = 0;
  for (size_t i = 1; i < profile->function_count; i++) {
    const char *file = xg_function_location(profile, &profile->functions[i]).file;
    if (!file || *file != '/' || xg_is_library_file(file))
      continue;
    size = first ? size : strlen(first = file);
    while (size && (first[size] != '/' || strncmp(first, file, size + 1) != 0))
      size--;
  }
  xg_profile *cache = (xg_profile *)profile;
  return cache->common_folder =
             g_string_chunk_insert_len(cache->strings, first ? first : "", (gssize)size);
}

static const char *beneath_root(const xg_source_options *options, const char *path) {
  char *root = g_canonicalize_filename(options && options->root ? options->root : ".", NULL);
  const char *relative = beneath(path, root);
  g_free(root);
  return relative;
}

static const char *in_project(const xg_source_options *options, const xg_profile *profile,
                              const char *path) {
  if (*path != '/')
    return path + (g_str_has_prefix(path, "./") ? 2 : 0);
  const char *relative = options && options->root ? beneath_root(options, path) : NULL;
  if (relative || xg_is_library_file(path) || (relative = in_repository(path)))
    return relative;
  relative = beneath(path, common_folder(profile));
  /* The files that ran may all lie in one of the project's folders. */
  const char *longer = relative && !strchr(relative, '/') ? beneath_root(options, path) : NULL;
  return longer ? longer : relative;
}

static char *fill_url(const char *pattern, const char *file, uint32_t line) {
  GString *url = g_string_new(pattern);
  char *escaped = g_uri_escape_string(file, "/", FALSE),
       *number = g_strdup_printf("%" PRIu32, MAX(line, 1));
  g_string_replace(url, "{line}", number, 0);
  g_string_replace(url, "{file}", escaped, 0);
  char *safe = g_uri_escape_string(url->str, "/:?#&=@+,;%!$*", FALSE);
  g_string_free(url, TRUE);
  g_free(number);
  g_free(escaped);
  return safe;
}

xg_place xg_place_at(const xg_source_options *options, const xg_profile *profile,
                     xg_location location) {
  if (!location.file)
    return (xg_place){0};
  const char *relative = in_project(options, profile, location.file);
  xg_place place = {.file = g_strdup(relative ? relative : location.file), .line = location.line};
  place.text = location.line ? g_strdup_printf("%s:%" PRIu32, place.file, location.line)
                             : g_strdup(place.file);
  place.url =
      relative && options && options->url ? fill_url(options->url, relative, location.line) : NULL;
  return place;
}

xg_place xg_place_of(const xg_source_options *options, const xg_profile *profile,
                     const xg_function *function) {
  return xg_place_at(options, profile, xg_function_location(profile, function));
}

char *xg_line_url(const xg_source_options *options, const xg_profile *profile, const char *file) {
  xg_place place = xg_place_at(options, profile, (xg_location){.file = file, .line = UINT32_MAX});
  GString *url = place.url ? g_string_new(place.url) : NULL;
  xg_place_clear(&place);
  if (url)
    g_string_replace(url, "4294967295", "{line}", 0);
  return url ? g_string_free(url, FALSE) : NULL;
}

void xg_note_unlinked(const xg_source_options *options, const xg_profile *profile,
                      xg_notes *notes) {
  bool has_files = false, linked = !options->url;
  for (size_t i = 1; i < profile->function_count && !linked; i++) {
    xg_place place = xg_place_of(options, profile, &profile->functions[i]);
    has_files |= place.file != NULL;
    linked = place.url;
    xg_place_clear(&place);
  }
  if (!linked)
    xg_note(notes, "--source-url links nothing, since %s",
            has_files ? "no source file lies in the project's folder; name that with --source-root"
                      : XG_NO_LINES);
}

void xg_place_clear(xg_place *place) {
  g_free(place->file);
  g_free(place->text);
  g_free(place->url);
  *place = (xg_place){0};
}

char *xg_sites_text(const xg_source_options *options, const xg_profile *profile,
                    const xg_edge *edge) {
  GArray *sites = xg_edge_sites(profile, edge);
  if (!sites)
    return NULL;
  xg_place place = xg_place_of(options, profile, &profile->functions[edge->caller]);
  GString *text = g_string_new(place.file ? place.file : "line");
  for (guint i = 0; i < MIN(sites->len, LISTED_SITES); i++)
    g_string_append_printf(text, "%s%" PRIu32,
                           i            ? ", "
                           : place.file ? ":"
                                        : " ",
                           g_array_index(sites, uint32_t, i));
  if (sites->len > LISTED_SITES)
    g_string_append_printf(text, " and %u more", sites->len - LISTED_SITES);
  xg_place_clear(&place);
  g_array_unref(sites);
  return g_string_free(text, FALSE);
}
