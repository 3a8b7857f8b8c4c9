#include "symbols/map/map.h"

#include "support/bytes.h"
#include "support/containers/array.h"
#include "support/limits.h"
#include "symbols/binary/binary.h"
#include "symbols/names/demangle.h"
#include "llvm/macho.h"

#include <elf.h>
#include <stdlib.h>

#define LARGEST_BINARY (UINT64_C(64) << 30)

const char *const xg_sled_kind_names[XG_SLED_KINDS] = {"function-enter", "function-exit",
                                                       "tail-exit",      "log-args-enter",
                                                       "custom-event",   "typed-event"};

xg_map *xg_map_create(const char *path) {
  xg_map *map = g_new0(xg_map, 1);
  map->strings = g_string_chunk_new(16384);
  map->path = g_string_chunk_insert(map->strings, path);
  return map;
}

void xg_map_free(xg_map *map) {
  if (!map)
    return;
  xg_binary_close(map->binary);
  for (size_t i = 0; i < map->function_count; i++) {
    g_clear_pointer(&map->functions[i].jumps, g_array_unref);
    g_clear_pointer(&map->functions[i].calls, g_array_unref);
  }
  xg_index_clear(&map->positions);
  xg_index_clear(&map->starts);
  xg_index_clear(&map->panics);
  g_string_chunk_free(map->strings);
  g_free(map->functions);
  g_free(map->sleds);
  g_free(map);
}

xg_map_function *xg_map_find(const xg_map *map, uint32_t id) {
  uint32_t position = xg_index_find(&map->positions, id);
  return position ? &map->functions[position - 1] : NULL;
}

xg_error *xg_map_add_function(xg_map *map, uint32_t id, xg_map_function **function) {
  uint32_t fresh = (uint32_t)map->function_count + 1;
  if (fresh >> XG_OBJECT_SHIFT && !xg_map_find(map, id))
    return xg_fail("more than %u functions, which is XRay's limit", fresh - 1);
  uint32_t position = XG_RESERVE(map->functions, map->function_capacity, fresh)
                          ? xg_index_find_or_add(&map->positions, id, fresh)
                          : 0;
  if (!position)
    return xg_fail_memory();
  if (position == fresh)
    map->functions[map->function_count++] = (xg_map_function){.id = id};
  *function = &map->functions[position - 1];
  return NULL;
}

xg_error *xg_map_add_sled(xg_map *map, xg_sled sled, xg_map_function **function) {
  size_t count = map->function_count;
  if (!sled.id)
    sled.id = (uint32_t)count + (!count || map->functions[count - 1].address != sled.function);
  *function = NULL;
  xg_error *error = xg_map_add_function(map, sled.id, function);
  if (!*function)
    return error;
  (*function)->address = sled.function;
  if (sled.kind == XG_SLED_ENTRY || sled.kind == XG_SLED_ENTRY_WITH_ARGUMENT) {
    (*function)->folded = (*function)->entered;
    (*function)->entered = true;
  }
  if (!XG_RESERVE(map->sleds, map->sled_capacity, map->sled_count + 1))
    return xg_fail_memory();
  map->sleds[map->sled_count++] = sled;
  return NULL;
}

xg_error *xg_map_keep_text(xg_map *map, const char *text, size_t size, const char **copy) {
  if (size > XG_MAX_NAME_BYTES)
    return xg_fail("a name is longer than %d bytes, which is the limit", XG_MAX_NAME_BYTES);
  *copy = g_string_chunk_insert_len(map->strings, text, (gssize)size);
  return NULL;
}

typedef struct {
  xg_map *map;
  xg_error *error;
} macho_reading;

static bool add_macho_sled(void *context, const xg_llvm_sled *from) {
  macho_reading *reading = context;
  xg_sled sled = {from->address, from->function, 0,
                  from->kind,    from->version,  from->always_instrument};
  xg_map_function *function;
  reading->error = xg_map_add_sled(reading->map, sled, &function);
  if (function && !reading->error && from->symbol && !function->symbol)
    reading->error =
        xg_map_keep_text(reading->map, from->symbol, strlen(from->symbol), &function->symbol);
  return !reading->error;
}

static xg_error *read_macho(xg_map *map, const xg_input *input) {
  enum { FILE_TYPE_AT = 12, OBJECT_FILE = 1 };
  if (input->head_size >= FILE_TYPE_AT + 4 &&
      xg_load32(input->head + FILE_TYPE_AT, false) == OBJECT_FILE)
    return xg_fail(XG_NOT_LINKED);
  /* LLVM wants a path, and the input may have been unpacked into a nameless file. */
  char path[32];
  g_snprintf(path, sizeof path, "/proc/self/fd/%d", input->fd);
  macho_reading reading = {map, NULL};
  char *reason = xg_llvm_macho_sleds(path, add_macho_sled, &reading);
  xg_error *error = reason ? xg_fail("LLVM cannot read this Mach-O file: %s", reason) : NULL;
  free(reason);
  return error ? error : reading.error;
}

static xg_error *read_binary(xg_map *map, const xg_input *input, bool is_elf) {
  xg_error *error = is_elf ? xg_map_read_elf(map, input) : read_macho(map, input);
  const char *slash = strrchr(map->path, '/');
  map->module = slash ? slash + 1 : map->path;
  return error;
}

static xg_error *read_any(xg_map *map, const xg_input *input) {
  uint32_t magic = input->head_size >= 4 ? xg_load32(input->head, false) : 0;
  bool is_elf = g_str_has_prefix(input->head, ELFMAG);
  if (is_elf || magic == 0xFEEDFACE || magic == 0xFEEDFACF)
    return read_binary(map, input, is_elf);
  if (magic == 0xBEBAFECA)
    return xg_fail("this is a universal binary; take one CPU's part out of it with lipo -thin");
  if (g_str_has_prefix(input->head, "!<arch>"))
    return xg_fail("this is a static library; name the program that it was linked into");
  if (g_str_has_prefix(input->head, "#!"))
    return xg_fail("this is a script; name the instrumented program that it runs");
  if (strlen(input->head) < input->head_size)
    return xg_fail("this is neither an ELF or Mach-O binary nor a YAML map; " XG_NAME_THE_PROGRAM);
  return xg_map_read_yaml(map, input);
}

xg_error *xg_map_read_program(xg_input *input, xg_map **out) {
  xg_map *map = xg_map_create(input->name);
  xg_error *error = xg_input_complete(input, LARGEST_BINARY);
  if (!error && input->cut)
    error = xg_fail("the compressed data is cut short or damaged; copy the file again");
  if (!error)
    error = read_any(map, input);
  if (error)
    xg_map_free(map);
  else
    *out = map;
  return error;
}

xg_error *xg_map_read(xg_input *input, xg_map **out) {
  xg_error *error = xg_map_read_program(input, out);
  if (error || !(*out)->module || (*out)->function_count)
    return error;
  g_clear_pointer(out, xg_map_free);
  return xg_fail(XG_NO_SLEDS);
}

xg_error *xg_map_open(const char *path, xg_map **out) {
  xg_input *input = NULL;
  xg_error *error = xg_input_open(path, &input);
  if (!error)
    error = xg_error_wrap(xg_map_read(input, out), "%s", input->name);
  xg_input_close(input);
  return error;
}

const char *xg_map_symbol(xg_map *map, xg_map_function *function) {
  if (!function->symbol && map->binary)
    function->symbol = xg_binary_symbol(map->binary, function->address);
  return function->symbol;
}

const char *xg_map_name(xg_map *map, xg_map_function *function) {
  if (!function->name && xg_map_symbol(map, function)) {
    char *name = xg_demangle(function->symbol);
    if (name && xg_map_is_poll(map, function))
      name = xg_name_as_poll(name);
    function->name = name ? g_string_chunk_insert(map->strings, name) : function->symbol;
    g_free(name);
  }
  const char *module = function->module ? function->module : map->module;
  if (!function->name && module && function->address) {
    char *name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module, function->address);
    function->name = g_string_chunk_insert(map->strings, name);
    g_free(name);
  }
  return function->name;
}

xg_location xg_map_location(xg_map *map, xg_map_function *function) {
  if (!function->located && map->binary) {
    function->location =
        xg_keep_location(map->strings, xg_binary_locate(map->binary, function->address));
    function->located = true;
  }
  return function->location;
}
