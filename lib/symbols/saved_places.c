#include "symbols/saved_places.h"

#include <string.h>

/* How deep a list's items lie, and their members. */
enum { OF_LIST = 2, OF_ITEM = 3 };

typedef struct {
  char *symbol, *file;
  uint32_t line;
} inlined_function;

/* A place may come before the functions that it refers to. */
struct xg_places_reader {
  enum { ELSEWHERE, IN_INLINED, IN_PLACES } inside;
  GArray *inlined; /* of inlined_function */
  GArray *numbers; /* of uint32_t: for each place, how many numbers it has, and then those */
  guint place_at;
};

static void clear_function(void *row) {
  g_free(((inlined_function *)row)->symbol);
  g_free(((inlined_function *)row)->file);
}

xg_places_reader *xg_places_reader_create(void) {
  xg_places_reader *reader = g_new(xg_places_reader, 1);
  *reader = (xg_places_reader){.inlined = g_array_new(FALSE, TRUE, sizeof(inlined_function)),
                               .numbers = g_array_new(FALSE, TRUE, sizeof(uint32_t))};
  g_array_set_clear_func(reader->inlined, clear_function);
  return reader;
}

static xg_error *fail_damaged(void) {
  return xg_fail("a sampled place makes no sense, so the file is damaged");
}

/* An offset may be below 0. */
static xg_error *read_number(const xg_json_token *token, uint32_t *number) {
  gint64 value = 0;
  const bool sound = g_ascii_string_to_signed(token->text, 10, INT32_MIN, UINT32_MAX, &value, NULL);
  *number = (uint32_t)value;
  return sound ? NULL : fail_damaged();
}

static xg_error *take_member(inlined_function *function, const xg_json_token *token) {
  char **text = strcmp(token->key, "symbol") == 0 ? &function->symbol
                : strcmp(token->key, "file") == 0 ? &function->file
                                                  : NULL;
  if (text && !*text && token->kind == XG_JSON_STRING)
    *text = g_strdup(token->text);
  return strcmp(token->key, "line") == 0 ? read_number(token, &function->line) : NULL;
}

xg_error *xg_places_reader_take(xg_places_reader *reader, const xg_json_token *token) {
  if (token->depth < OF_LIST)
    reader->inside = token->kind != XG_JSON_ARRAY         ? ELSEWHERE
                     : strcmp(token->key, "inlined") == 0 ? IN_INLINED
                     : strcmp(token->key, "places") == 0  ? IN_PLACES
                                                          : ELSEWHERE;
  if (token->depth < OF_LIST || token->depth > OF_ITEM || !reader->inside ||
      token->kind == XG_JSON_END)
    return NULL;
  GArray *list = reader->inside == IN_INLINED ? reader->inlined : reader->numbers;
  if (token->depth == OF_ITEM && reader->inside == IN_INLINED)
    return take_member(&g_array_index(list, inlined_function, list->len - 1), token);
  g_array_set_size(list, list->len + 1);
  if (token->depth == OF_LIST) {
    reader->place_at = list->len - 1;
    return NULL;
  }
  g_array_index(list, uint32_t, reader->place_at)++;
  return read_number(token, &g_array_index(list, uint32_t, list->len - 1));
}

/* The numbers are an offset, and then pairs: an id and a line, and after it an index into the
 * inlined functions and a line. */
static xg_error *add_place(const xg_places_reader *reader, const uint32_t *numbers, uint32_t count,
                           xg_places *places) {
  xg_source_frame frames[XG_MOST_INLINED + 1];
  if (count < 3 || count % 2 == 0 || count / 2 > G_N_ELEMENTS(frames))
    return fail_damaged();
  frames[0] = (xg_source_frame){numbers[1], numbers[2]};
  for (size_t i = 1; i < count / 2; i++) {
    const uint32_t index = numbers[2 * i + 1];
    const inlined_function *function =
        index < reader->inlined->len ? &g_array_index(reader->inlined, inlined_function, index)
                                     : NULL;
    if (!function || !function->symbol)
      return fail_damaged();
    frames[i] = (xg_source_frame){
        xg_places_add_inlined(places, function->symbol,
                              (xg_location){.file = function->file, .line = function->line}),
        numbers[2 * i + 2]};
    if (!frames[i].id)
      return xg_fail_memory();
  }
  xg_places_add(places, (int32_t)numbers[0], frames, count / 2);
  return NULL;
}

xg_error *xg_places_reader_finish(xg_places_reader *reader, xg_places *places) {
  xg_error *error = NULL;
  for (guint at = 0; at < reader->numbers->len && !error;) {
    const uint32_t *count = &g_array_index(reader->numbers, uint32_t, at);
    error = add_place(reader, count + 1, *count, places);
    at += 1 + *count;
  }
  g_array_unref(reader->inlined);
  g_array_unref(reader->numbers);
  g_free(reader);
  return error;
}
