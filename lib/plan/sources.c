#include "plan/sources.h"

#include "read/xray/llvm_loader.h"
#include "support/limits.h"
#include "symbols/saved_names.h"

#include <string.h>

/* Inputs beyond this many give up their descriptors; see xg_input_park. */
enum { OPEN_INPUTS = 32 };

static void close_source(void *pointer) {
  xg_source *source = pointer;
  if (source->trace) {
    xg_recording_clear(&source->trace->recording);
    source->trace->methods->close(source->trace);
  }
  xg_symbols_unref(source->symbols);
  xg_input_close(source->input);
  g_free(source);
}

GPtrArray *xg_sources_create(void) {
  return g_ptr_array_new_with_free_func(close_source);
}

static bool is_wanted_in_folders(const char *name) {
  for (const xg_reader *const *reader = xg_readers; *reader; reader++)
    if ((*reader)->folder_glob && g_pattern_match_simple((*reader)->folder_glob, name))
      return true;
  return false;
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static xg_error *list_folder(const char *folder, GPtrArray *files) {
  GError *cause = NULL;
  GDir *entries = g_dir_open(folder, 0, &cause);
  if (!entries)
    return xg_fail_glib(cause);
  xg_error *error = NULL;
  for (const char *name; !error && (name = g_dir_read_name(entries));) {
    char *path = g_build_filename(folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
      error = list_folder(path, files);
    else if (is_wanted_in_folders(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(files, g_strdup(path));
    g_free(path);
  }
  g_dir_close(entries);
  return error;
}

static xg_error *open_trace(xg_source *source, const xg_load_options *options) {
  source->input->progress = options->progress;
  xg_error *error = xg_input_complete(source->input, XG_MAX_TRACE_BYTES);
  if (!error)
    error = options->llvm_loader ? xg_llvm_loader_open(source->input, &source->trace)
                                 : source->reader->open_trace(source->input, &source->trace);
  if (!error) {
    source->trace->name = source->input->name;
    source->trace->piece_halvings = options->piece_halvings;
  }
  return xg_reader_explain(source->reader, source->input, error);
}

xg_error *xg_sources_add_input(GPtrArray *sources, xg_input *input,
                               const xg_load_options *options) {
  xg_source *source = g_new0(xg_source, 1);
  g_ptr_array_add(sources, source);
  source->input = input;
  xg_error *error = xg_is_saved_names(input)
                        ? xg_fail("these are the names of a trace; give the trace itself")
                        : xg_reader_find(input, &source->reader);
  if (!error && source->reader->read_metrics)
    error = xg_fail("this holds metrics of whole runs, and no functions; use xgraph table");
  if (!error && source->reader->open_trace)
    error = open_trace(source, options);
  if (!error && sources->len > OPEN_INPUTS) {
    source->shelf = ((const xg_source *)sources->pdata[sources->len - 2])->shelf;
    error = xg_input_park(input, &source->shelf);
  }
  return xg_error_wrap(error, "%s", source->input->name);
}

xg_error *xg_sources_add_path(GPtrArray *sources, const char *path,
                              const xg_load_options *options) {
  GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
  xg_error *error = g_file_test(path, G_FILE_TEST_IS_DIR) ? list_folder(path, files) : NULL;
  if (!files->len)
    g_ptr_array_add(files, g_strdup(path));
  g_ptr_array_sort(files, compare_paths);
  for (guint i = 0; i < files->len && !error; i++) {
    xg_input *input = NULL;
    error = xg_input_open(files->pdata[i], &input);
    if (!error)
      error = xg_sources_add_input(sources, input, options);
  }
  g_ptr_array_unref(files);
  return error;
}

xg_error *xg_source_read_profile(const xg_source *source, const xg_read_options *options,
                                 xg_profile *profile) {
  xg_input *input = source->input;
  const bool parked = !input->head;
  xg_error *error = parked ? xg_input_read_head(input) : NULL;
  if (!error)
    error = xg_reader_explain(source->reader, input,
                              source->reader->read_profile(input, options, profile));
  if (parked)
    g_clear_pointer(&input->head, g_free);
  return error;
}

static bool has_xray_ids(const xg_source *source) {
  const xg_trace *trace = source->trace;
  return trace ? trace->mode != XG_NOT_XRAY || !trace->names : source->reader->xray_ids;
}

static void share_equal_names(const GPtrArray *sources, xg_source *last) {
  for (xg_source *const *earlier = (xg_source *const *)sources->pdata; *earlier != last;
       earlier++) {
    if (xg_symbols_equal((*earlier)->symbols, last->symbols)) {
      xg_symbols_adopt_lines((*earlier)->symbols, last->symbols);
      xg_symbols_unref(last->symbols);
      last->symbols = xg_symbols_ref((*earlier)->symbols);
      return;
    }
  }
}

/* If only shared objects have maps, the program's names are still looked for beside each trace. */
static xg_error *find_names(xg_source *source, const char *const *maps, xg_symbols **given,
                            xg_notes *notes) {
  const char *path = source->input->path;
  if (!maps || !*maps)
    return path ? xg_symbols_discover(path, notes, &source->symbols) : NULL;
  xg_error *error = *given ? NULL : xg_symbols_load(maps, notes, given);
  if (error)
    return error;
  const bool has_program = xg_symbols_has_program(*given);
  xg_symbols *saved = NULL;
  if (has_program && (error = xg_symbols_find_needed(*given, path, &saved)))
    return error;
  source->symbols = has_program && !saved ? xg_symbols_ref(*given) : g_steal_pointer(given);
  error = path ? xg_symbols_complete(source->symbols, path, notes) : NULL;
  if (saved)
    xg_symbols_add_needed(source->symbols, saved, notes);
  return error;
}

xg_error *xg_sources_find_names(GPtrArray *sources, const char *const *maps, xg_notes *notes) {
  xg_symbols *given = NULL;
  xg_error *error = maps && *maps ? xg_symbols_load(maps, notes, &given) : NULL;
  for (guint i = 0; i < sources->len && !error; i++) {
    xg_source *source = sources->pdata[i];
    error = has_xray_ids(source) ? find_names(source, maps, &given, notes) : NULL;
    if (source->symbols && source->trace)
      xg_recording_merge(&source->trace->recording, xg_symbols_recording(source->symbols));
    if (source->symbols && source->symbols != given)
      share_equal_names(sources, source);
  }
  xg_symbols_unref(given);
  return error;
}
