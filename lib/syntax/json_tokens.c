#include "syntax/json_tokens.h"

#include "support/limits.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* yajl scans an unfinished value again with each chunk, so values need a limit. */
enum { CHUNK_BYTES = 1 << 20, LONGEST_VALUE_CHUNKS = 16 };

typedef struct {
  const xg_json_visitor *visitor;
  yajl_handle parser;
  xg_error *error;
  unsigned depth, silent_chunks;
  GString *keys[XG_MAX_NESTING + 1];
  GString *text;
} json_stream;

static bool is_done(const json_stream *stream) {
  return stream->visitor->done && *stream->visitor->done;
}

static int emit(json_stream *stream, xg_json_kind kind, const char *text) {
  xg_json_token token = {kind, stream->depth, stream->keys[stream->depth]->str, text};
  stream->silent_chunks = 0;
  stream->error = stream->visitor->visit(stream->visitor->context, &token);
  return !stream->error && !is_done(stream);
}

static const char *store(GString *string, const void *text, size_t size) {
  return g_string_append_len(g_string_truncate(string, 0), text, (gssize)size)->str;
}

static int on_null(void *stream) {
  return emit(stream, XG_JSON_NULL, "");
}

static int on_boolean(void *stream, int value) {
  return emit(stream, value ? XG_JSON_TRUE : XG_JSON_FALSE, "");
}

static int on_number(void *context, const char *text, size_t size) {
  json_stream *stream = context;
  return emit(stream, XG_JSON_NUMBER, store(stream->text, text, size));
}

static int on_string(void *context, const unsigned char *text, size_t size) {
  json_stream *stream = context;
  return emit(stream, XG_JSON_STRING, store(stream->text, text, size));
}

static int on_key(void *context, const unsigned char *text, size_t size) {
  json_stream *stream = context;
  store(stream->keys[stream->depth], text, size);
  return true;
}

static int descend(json_stream *stream, xg_json_kind kind) {
  if (stream->depth == XG_MAX_NESTING) {
    stream->error = xg_fail("nested more than %d deep, which is the limit", XG_MAX_NESTING);
    return false;
  }
  int more = emit(stream, kind, "");
  g_string_truncate(stream->keys[++stream->depth], 0);
  return more;
}

static int on_object(void *stream) {
  return descend(stream, XG_JSON_OBJECT);
}

static int on_array(void *stream) {
  return descend(stream, XG_JSON_ARRAY);
}

static int on_end(void *context) {
  json_stream *stream = context;
  stream->depth--;
  return emit(stream, XG_JSON_END, "");
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static void open_stream(json_stream *stream, const xg_json_visitor *visitor) {
  *stream = (json_stream){.visitor = visitor, .text = g_string_new(NULL)};
  for (size_t i = 0; i < G_N_ELEMENTS(stream->keys); i++)
    stream->keys[i] = g_string_new(NULL);
  stream->parser = yajl_alloc(&callbacks, NULL, stream);
  yajl_config(stream->parser, yajl_dont_validate_strings, 1); /* names need not be UTF-8 */
}

static void close_stream(json_stream *stream) {
  yajl_free(stream->parser);
  for (size_t i = 0; i < G_N_ELEMENTS(stream->keys); i++)
    g_string_free(stream->keys[i], TRUE);
  g_string_free(stream->text, TRUE);
}

static xg_error *fail_syntax(json_stream *stream) {
  unsigned char *cause = yajl_get_error(stream->parser, 0, NULL, 0);
  xg_error *error = xg_fail("not valid JSON (%s)", g_strchomp((char *)cause));
  yajl_free_error(stream->parser, cause);
  return error;
}

static xg_error *feed(json_stream *stream, const unsigned char *chunk, size_t size,
                      uint64_t *line) {
  if (++stream->silent_chunks > LONGEST_VALUE_CHUNKS)
    return xg_fail("a value is longer than %d MiB, which is the limit", LONGEST_VALUE_CHUNKS);
  yajl_status status = yajl_parse(stream->parser, chunk, size);
  const unsigned char *end = chunk + MIN(size, yajl_get_bytes_consumed(stream->parser));
  for (const unsigned char *at = chunk; (at = memchr(at, '\n', (size_t)(end - at))); at++)
    ++*line;
  return status == yajl_status_error ? fail_syntax(stream) : stream->error;
}

static xg_error *finish(json_stream *stream) {
  bool cut = stream->depth > 0 || yajl_complete_parse(stream->parser) == yajl_status_error;
  if (stream->visitor->cut)
    *stream->visitor->cut = cut;
  else if (cut)
    return xg_fail("the JSON ends early; the file was cut short, so write or copy it again");
  return stream->error;
}

xg_error *xg_json_visit(xg_input *input, const xg_json_visitor *visitor) {
  xg_error *error = xg_input_complete(input, UINT64_MAX);
  if (error)
    return error;
  json_stream stream;
  open_stream(&stream, visitor);
  unsigned char *chunk = g_malloc(CHUNK_BYTES);
  uint64_t offset = 0, line = 1;
  for (size_t size = 1; size && !error && !is_done(&stream);) {
    error = xg_input_read_next(input, &offset, chunk, CHUNK_BYTES, &size);
    if (!error)
      error = size ? feed(&stream, chunk, size, &line) : finish(&stream);
    xg_report_progress(&input->progress, input->name, (double)offset / (double)(input->size + 1));
  }
  xg_report_progress(&input->progress, input->name, 1);
  g_free(chunk);
  close_stream(&stream);
  return xg_error_wrap(error, "line %" PRIu64, line);
}

void xg_json_visit_head(const xg_input *input, const xg_json_visitor *visitor) {
  json_stream stream;
  open_stream(&stream, visitor);
  yajl_parse(stream.parser, (const unsigned char *)input->head, input->head_size);
  xg_error_free(stream.error);
  close_stream(&stream);
}

xg_error *xg_json_visit_text(const char *text, size_t size, const xg_json_visitor *visitor) {
  json_stream stream;
  open_stream(&stream, visitor);
  uint64_t line = 1;
  xg_error *error = feed(&stream, (const unsigned char *)text, size, &line);
  if (!error)
    error = finish(&stream);
  close_stream(&stream);
  return error;
}
