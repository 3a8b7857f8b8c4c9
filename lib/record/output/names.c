#include "record/output/names.h"

#include "plan/groups.h"
#include "support/containers/radix.h"
#include "symbols/binary/debug_files.h"
#include "write/names/saved_names.h"

#include <unistd.h>

char *xg_names_path(const char *trace) {
  return g_strconcat(trace, XG_NAMES_SUFFIX, NULL);
}

/* Adds the places of its call sites to `places`, unless that is NULL. */
static void visit_trace(FILE *trace, xg_piece_visitor *visit, void *context, xg_index *places) {
  xg_input *input = NULL;
  xg_dataset *dataset = NULL;
  xg_error *error = xg_input_open_fd(fileno(trace), "", &input);
  if (!error)
    error = xg_dataset_open_input(input, &(xg_load_options){.jobs = 1, .raw = true}, &dataset);
  if (!error && xg_dataset_has_calls(dataset)) {
    error = xg_dataset_visit_events(dataset, visit, context);
    if (places)
      xg_list_site_places(&xg_group_at(dataset, 0)->first->trace->recording, places);
  }
  xg_dataset_close(dataset);
  xg_error_free(error);
}

void xg_visit_trace(FILE *trace, xg_piece_visitor *visit, void *context) {
  visit_trace(trace, visit, context, NULL);
}

void xg_list_site_places(const xg_recording *account, xg_index *places) {
  size_t count;
  const xg_site_total *sites = xg_site_totals(account, &count);
  for (size_t i = 0; i < count; i++)
    if (sites[i].offset != XG_UNKNOWN_SITE)
      xg_index_find_or_add(places, xg_pair((uint32_t)sites[i].caller, (uint32_t)sites[i].offset),
                           1);
}

typedef struct {
  xg_index *called, *sampled;
} mentions;

static xg_error *add_mentioned(void *context, const xg_piece *piece) {
  const mentions *found = context;
  bool roomy = true;
  for (const xg_event *event = piece->events; event < piece->events + piece->event_count; event++)
    if (xg_is_timed(event) || event->kind == XG_STACK_FRAME)
      roomy &= !!xg_index_find_or_add(found->called, event->id & ~(uint32_t)XG_COUNTED_FRAME, true);
  for (size_t i = 0; i < piece->frames.count; i++)
    roomy &= !!xg_index_find_or_add(found->called, piece->frames.items[i], true);
  for (size_t i = 0; i < piece->details.count; i++) {
    const xg_log_detail *detail = &piece->details.items[i];
    if (detail->place_id)
      roomy &= !!xg_index_find_or_add(found->sampled,
                                      xg_pair(detail->place_id, (uint32_t)detail->offset), true);
  }
  return roomy ? NULL : xg_fail_memory();
}

/* Reading the trace will report any damage, which here only costs source lines. */
void xg_list_mentioned(FILE *trace, xg_index *called, xg_index *sampled) {
  visit_trace(trace, add_mentioned, &(mentions){called, sampled}, sampled);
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
    copy->module = map->module;
    copy->library = each->library;
    copy->polls = xg_index_find(called, id) && xg_map_is_poll(map, each);
    copy->symbol = xg_map_symbol(map, each);
    copy->location = xg_index_find(called, id) ? xg_map_location(map, each) : (xg_location){0};
  }
}

/* Asking takes a while, so it is done only if a function that ran has no name. */
static void find_package(const xg_member *member, const xg_index *called) {
  xg_map *map = member->object->map;
  bool nameless = false;
  for (size_t i = 0; i < map->function_count && !nameless && !map->package; i++)
    nameless = xg_index_find(called, member->id_base + map->functions[i].id) &&
               !xg_map_symbol(map, &map->functions[i]);
  char *path = nameless ? realpath(member->object->path, NULL) : NULL;
  char *package = path ? xg_package_of(path) : NULL;
  if (package)
    map->package = g_string_chunk_insert(map->strings, package);
  g_free(package);
  free(path);
}

/* The maps are borrowed, but for those in `made`. */
static void gather_maps(const xg_names_source *source, xg_symbols *symbols, GPtrArray *made) {
  const xg_member *const members = (const xg_member *)source->members->data;
  unsigned sharing[XG_OBJECTS] = {0};
  for (guint i = 0; i < source->members->len; i++)
    sharing[members[i].id_base >> XG_OBJECT_SHIFT]++;
  for (uint32_t number = 0; number < XG_OBJECTS; number++) {
    if (sharing[number] > 1 || (!number && !sharing[number])) {
      g_ptr_array_add(made, symbols->objects[number] = xg_map_create(""));
      symbols->objects[number]->module = number ? "further shared objects" : source->program;
    }
  }
  for (guint i = 0; i < source->members->len; i++) {
    const uint32_t number = members[i].id_base >> XG_OBJECT_SHIFT;
    find_package(&members[i], source->called);
    if (sharing[number] > 1)
      copy_functions(symbols->objects[number], &members[i], source->called);
    else
      symbols->objects[number] = members[i].object->map;
  }
}

bool xg_look_up_lines(const GArray *members, bool (*was_called)(const void *context, uint32_t id),
                      const void *context, gint64 until) {
  for (guint i = 0; i < members->len; i++) {
    const xg_member *member = &g_array_index(members, xg_member, i);
    xg_map *map = member->object->map;
    for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
         each++) {
      if (each->located || !was_called(context, member->id_base + each->id))
        continue;
      xg_map_location(map, each);
      xg_map_calls(map, each);
      if (g_get_monotonic_time() > until)
        return false;
    }
  }
  return true;
}

static xg_error *take_fingerprint(FILE *trace, const char *path, xg_fingerprint *fingerprint) {
  xg_input *input = NULL;
  const bool protecting = xg_protect_inputs(false);       /* the trace is ours, and no input */
  const off_t offset = lseek(fileno(trace), 0, SEEK_CUR); /* where writing may go on */
  xg_error *error = xg_input_open_fd(fileno(trace), path, &input);
  lseek(fileno(trace), offset, SEEK_SET);
  xg_protect_inputs(protecting);
  if (!error)
    xg_fingerprint_trace(input, XG_FINGERPRINT_BYTES, fingerprint);
  xg_input_close(input);
  return error;
}

static void find_place(const GArray *members, uint32_t id, int32_t offset, xg_places *places) {
  for (guint i = 0; i < members->len; i++) {
    const xg_member *member = &g_array_index(members, xg_member, i);
    const xg_map_function *function =
        id > member->id_base ? xg_map_find(member->object->map, id - member->id_base) : NULL;
    if (function)
      xg_places_find(places, id, offset, member->object->map, function);
  }
}

/* Function by function, since each one's debug information is read once for a run of questions. */
static void find_places(const xg_names_source *source, xg_places *places) {
  const xg_index *sampled = source->sampled;
  if (!sampled || !sampled->count)
    return;
  xg_sort_item *items = g_new(xg_sort_item, 2 * sampled->count);
  uint32_t count = 0;
  for (size_t i = 0; i <= sampled->mask; i++)
    if (sampled->slots[i].value)
      items[count++] = (xg_sort_item){sampled->slots[i].key, 0};
  const xg_sort_item *sorted = xg_radix_sort(items, count);
  for (uint32_t i = 0; i < count; i++)
    find_place(source->members, (uint32_t)(sorted[i].key >> 32), (int32_t)(uint32_t)sorted[i].key,
               places);
  g_free(items);
}

xg_error *xg_stage_names(FILE *trace, const char *path, const xg_names_source *source,
                         xg_saved_trace about, xg_staged *names) {
  xg_error *error = trace ? take_fingerprint(trace, path, &about.fingerprint) : NULL;
  if (error)
    return error;
  xg_symbols symbols = {.recording = source->recording ? *source->recording : (xg_recording){0}};
  GPtrArray *made = g_ptr_array_new_with_free_func((GDestroyNotify)xg_map_free);
  gather_maps(source, &symbols, made);
  find_places(source, &symbols.places);
  if (!(error = xg_staged_open(path, names))) {
    xg_write_saved_names(&symbols, source->called, &about, names->file);
    error = xg_staged_finish(names, path);
  }
  xg_places_clear(&symbols.places);
  g_ptr_array_unref(made);
  return error;
}

/* A failure here costs nothing unless we are killed too. */
void xg_save_early_names(FILE *trace, const char *stem, const xg_names_source *source) {
  char *path = xg_names_path(stem);
  xg_staged names = {0};
  xg_error *error = xg_stage_names(trace, path, source, (xg_saved_trace){.failed = true}, &names);
  names.hurried = true;
  xg_error_free(error ? error : xg_staged_commit(&names, path));
  xg_staged_close(&names);
  g_free(path);
}
