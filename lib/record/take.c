#include "record/take.h"

#include "plan/dataset.h"
#include "support/containers/array.h"
#include "write/names/saved_names.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void clear_take(void *item) {
  xg_take *take = item;
  xg_staged_close(&take->trace);
  xg_staged_close(&take->names);
  g_clear_pointer(&take->members, g_array_unref);
  xg_index_clear(&take->called);
  xg_recording_clear(&take->recording);
  g_free(take->program);
}

GArray *xg_takes_create(void) {
  GArray *takes = g_array_new(FALSE, FALSE, sizeof(xg_take));
  g_array_set_clear_func(takes, clear_take);
  return takes;
}

static xg_error *add_called(void *context, const xg_piece *piece) {
  for (const xg_event *event = piece->events; event < piece->events + piece->event_count; event++)
    if ((xg_is_timed(event) || event->kind == XG_STACK_FRAME) &&
        !xg_index_find(context, event->id) && !xg_index_add(context, event->id, true))
      return xg_fail_memory();
  return NULL;
}

/* Reading the trace will report any damage, which here only costs source lines. */
static void list_called(xg_input *trace, xg_index *called) {
  xg_dataset *dataset = NULL;
  xg_error *error =
      xg_dataset_open_input(trace, &(xg_load_options){.jobs = 1, .raw = true}, &dataset);
  if (!error && xg_dataset_has_calls(dataset))
    error = xg_dataset_visit_events(dataset, add_called, called);
  xg_dataset_close(dataset);
  xg_error_free(error);
}

static void copy_functions(xg_map *to, const xg_member *from, const xg_index *called) {
  xg_map *map = from->object->map;
  for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
       each++) {
    const uint32_t id = from->id_base + each->id;
    xg_map_function *copy = NULL;
    xg_error_free(xg_map_add_function(to, id & ((1U << XG_OBJECT_SHIFT) - 1), &copy));
    if (!copy)
      return;
    copy->address = each->address;
    copy->symbol = xg_map_symbol(map, each);
    copy->location = xg_index_find(called, id) ? xg_map_location(map, each) : (xg_location){0};
  }
}

/* The maps are borrowed, but for those in `made`. */
static void gather_maps(const xg_take *take, xg_symbols *symbols, GPtrArray *made) {
  const xg_member *const members = (const xg_member *)take->members->data;
  unsigned sharing[XG_OBJECTS] = {0};
  for (guint i = 0; i < take->members->len; i++)
    sharing[members[i].id_base >> XG_OBJECT_SHIFT]++;
  for (uint32_t number = 0; number < XG_OBJECTS; number++) {
    if (sharing[number] > 1 || (!number && !sharing[number])) {
      g_ptr_array_add(made, symbols->objects[number] = xg_map_create(""));
      symbols->objects[number]->module = number ? "further shared objects" : take->program;
    }
  }
  for (guint i = 0; i < take->members->len; i++) {
    const uint32_t number = members[i].id_base >> XG_OBJECT_SHIFT;
    if (sharing[number] > 1)
      copy_functions(symbols->objects[number], &members[i], &take->called);
    else
      symbols->objects[number] = members[i].object->map;
  }
}

static xg_error *stage_names(xg_take *take, const char *path, xg_saved_trace about) {
  xg_input *trace = NULL;
  xg_error *error = xg_input_open_fd(fileno(take->trace.file), path, &trace);
  if (error)
    return error;
  xg_fingerprint_trace(trace, XG_FINGERPRINT_BYTES, &about.fingerprint);
  if (take->called.count)
    xg_input_close(trace);
  else
    list_called(trace, &take->called);
  xg_symbols symbols = {.recording = take->recording};
  GPtrArray *made = g_ptr_array_new_with_free_func((GDestroyNotify)xg_map_free);
  gather_maps(take, &symbols, made);
  if (!(error = xg_staged_open(path, &take->names))) {
    xg_write_saved_names(&symbols, &take->called, &about, take->names.file);
    error = xg_staged_finish(&take->names, path);
  }
  g_ptr_array_unref(made);
  return error;
}

static char *names_of(const char *trace) {
  return g_strconcat(trace, XG_NAMES_SUFFIX, NULL);
}

/* Whether `record` wrote it. */
static bool is_recorded(const char *trace, xg_saved_trace *about) {
  char *names = names_of(trace);
  xg_symbols *symbols = xg_symbols_create();
  xg_error *error = xg_read_names_of(trace, names, symbols, about);
  const bool recorded = !error;
  xg_error_free(error);
  xg_symbols_unref(symbols);
  g_free(names);
  return recorded;
}

static bool exists(const char *path) {
  return lstat(path, &(struct stat){0}) == 0;
}

xg_error *xg_takes_check(const char *output) {
  char *names = names_of(output);
  xg_input *old = NULL;
  xg_error *error = xg_staged_check(output);
  if (!error)
    error = xg_staged_check(names);
  const bool protecting = xg_protect_inputs(false);
  if (!error && exists(names))
    xg_error_free(xg_input_open(names, &old));
  xg_protect_inputs(protecting);
  if (old && !xg_is_saved_names(old))
    error =
        xg_fail("%s is in the way of the trace's names; move it, or give -o another name", names);
  xg_input_close(old);
  g_free(names);
  return error;
}

/* trace.2.xray, and so on. */
static char *numbered(const char *output, unsigned number) {
  const char *dot = strrchr(output, '.');
  if (!dot || dot == output || strchr(dot, '/'))
    dot = strchr(output, '\0');
  return g_strdup_printf("%.*s.%u%s", (int)(dot - output), output, number, dot);
}

/* The user did not name these files, so only what an earlier run left there is replaced. */
static char *next_free_name(const char *output, unsigned *number) {
  for (;;) {
    char *path = numbered(output, ++*number);
    xg_saved_trace about;
    char *names = names_of(path);
    const bool usable =
        exists(path) || exists(names) ? is_recorded(path, &about) && about.unnamed : true;
    g_free(names);
    if (usable)
      return path;
    g_free(path);
  }
}

static xg_error *set_aside(const char *trace, xg_notes *notes) {
  xg_saved_trace about = {0};
  if (!exists(trace) || (is_recorded(trace, &about) && about.failed))
    return NULL;
  char *old = g_strconcat(trace, ".old", NULL);
  for (unsigned number = 2; exists(old) && !is_recorded(old, &about); number++) {
    g_free(old);
    old = g_strdup_printf("%s.old.%u", trace, number);
  }
  char *names = names_of(trace), *old_names = names_of(old);
  xg_error *error = xg_takes_check(old);
  if (!error && rename(trace, old) != 0)
    error = xg_fail_errno("%s: cannot move the earlier trace there", old);
  if (!error && rename(names, old_names) != 0)
    unlink(old_names);
  if (!error)
    xg_note(notes, "the program failed, so the earlier trace was kept as %s", old);
  g_free(old_names);
  g_free(names);
  g_free(old);
  return error;
}

static xg_error *commit(xg_take *take, const char *path, xg_notes *notes) {
  char *names = names_of(path);
  take->trace.hurried = true;
  xg_error *error = xg_staged_commit(&take->trace, path);
  if (!error && take->names.file) {
    error = xg_staged_commit(&take->names, names);
  } else if (!error) {
    unlink(names);
    xg_note(notes, "no names were saved for %s, which was not found; name it with -m PATH/%s",
            take->program, take->program);
  }
  g_free(names);
  return error;
}

static int compare_takes(const void *left, const void *right) {
  const xg_take *a = left, *b = right;
  return a->of_command != b->of_command ? XG_COMPARE(b->of_command, a->of_command)
                                        : XG_COMPARE(b->size, a->size);
}

xg_error *xg_takes_keep(GArray *takes, const char *output, bool failed, GPtrArray *written,
                        xg_notes *notes) {
  const bool protecting = xg_protect_inputs(false); /* we look at what we are about to replace */
  g_array_sort(takes, compare_takes);
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  unsigned number = 1;
  xg_error *error = xg_takes_check(output);
  for (guint i = 0; i < takes->len && !error; i++) {
    xg_take *take = &g_array_index(takes, xg_take, i);
    g_ptr_array_add(paths, i ? next_free_name(output, &number) : g_strdup(output));
    error = xg_staged_finish(&take->trace, paths->pdata[i]);
    if (!error && take->members)
      error =
          stage_names(take, paths->pdata[i], (xg_saved_trace){.failed = failed, .unnamed = i > 0});
  }
  for (guint i = 0; i < takes->len && !error; i++) {
    error = failed ? set_aside(paths->pdata[i], notes) : NULL;
    if (!error && !(error = commit(&g_array_index(takes, xg_take, i), paths->pdata[i], notes)))
      g_ptr_array_add(written, g_strdup(paths->pdata[i]));
  }
  for (unsigned other = 2; !error && other <= number + 1; other++) {
    char *path = numbered(output, other);
    if (exists(path) && !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
      xg_note(notes, "%s is not of this run, so keep it out of wildcards, or delete it", path);
    g_free(path);
  }
  g_ptr_array_unref(paths);
  xg_protect_inputs(protecting);
  return error;
}
