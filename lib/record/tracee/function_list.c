/* Hands the map of a planned object to another process, which might plan it otherwise, since it may
 * find other symbols. */
#include "record/tracee/object.h"

#include "record/tracee/tracee.h"
#include "support/scratch.h"

#include <sys/stat.h>

/* For each function its address, whether it is a library's, whether it has no lines, and any symbol
 * that it has been given. */
#define FUNCTIONS "a(tbbay)"

int xg_object_list_functions(const xg_object *object) {
  GVariantBuilder list;
  g_variant_builder_init(&list, G_VARIANT_TYPE(FUNCTIONS));
  for (size_t i = 0; i < object->map->function_count; i++) {
    const xg_map_function *each = &object->map->functions[i];
    g_variant_builder_add(&list, "(tbb^ay)", (guint64)each->address, each->library,
                          object->library_code != NULL, each->symbol ? each->symbol : "");
  }
  GVariant *all = g_variant_ref_sink(g_variant_builder_end(&list));
  int fd = xg_memory_file("xgraph-functions", g_variant_get_size(all));
  xg_error *error =
      fd < 0 ? NULL : xg_scratch_write(fd, 0, g_variant_get_data(all), g_variant_get_size(all));
  if (error)
    xg_close(&fd);
  xg_error_free(error);
  g_variant_unref(all);
  return fd;
}

static xg_error *add_functions(xg_map *map, GVariant *all) {
  GVariantIter each;
  g_variant_iter_init(&each, all);
  guint64 address;
  gboolean library, has_no_lines;
  xg_error *error = NULL;
  for (const char *symbol; !error && g_variant_iter_next(&each, "(tbb^&ay)", &address, &library,
                                                         &has_no_lines, &symbol);) {
    xg_map_function *function;
    if ((error = xg_map_add_function(map, (uint32_t)map->function_count + 1, &function)))
      break;
    function->address = address;
    function->library = library;
    function->located = function->scanned = has_no_lines;
    error = *symbol ? xg_map_keep_text(map, symbol, strlen(symbol), &function->symbol) : NULL;
  }
  return error;
}

xg_error *xg_object_adopt_functions(xg_object *object, int fd) {
  struct stat file;
  if (fstat(fd, &file) != 0)
    return xg_fail("record cannot tell the functions of %s", object->path);
  void *bytes = g_malloc((size_t)file.st_size);
  xg_error *error = xg_read_at(fd, 0, bytes, (size_t)file.st_size);
  GVariant *all = g_variant_ref_sink(g_variant_new_from_data(
      G_VARIANT_TYPE(FUNCTIONS), bytes, error ? 0 : (size_t)file.st_size, FALSE, g_free, bytes));
  if (!error)
    error = add_functions(object->map, all);
  g_variant_unref(all);
  return error;
}
