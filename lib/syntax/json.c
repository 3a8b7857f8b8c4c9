#include "syntax/json.h"

#include "support/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct xg_json {
  yajl_gen generator;
  FILE *out;
  unsigned depth;
  bool break_line; /* before the next opening brace, so that each row of a list has a line */
};

static void print(void *context, const char *text, size_t size) {
  xg_json *json = context;
  if (json->break_line && *text == '{') {
    putc_unlocked('\n', json->out);
    json->break_line = false;
  }
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '<')
      fputs("\\u003c", json->out);
    else
      putc_unlocked(text[i], json->out);
  }
}

xg_json *xg_json_begin(FILE *out) {
  xg_json *json = g_new(xg_json, 1);
  *json = (xg_json){.generator = yajl_gen_alloc(NULL), .out = out};
  yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
  return json;
}

void xg_json_end(xg_json *json) {
  fputc('\n', json->out);
  yajl_gen_free(json->generator);
  g_free(json);
}

static void write_text(xg_json *json, const char *text) {
  char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
  const char *valid = mended ? mended : text;
  yajl_gen_string(json->generator, (const unsigned char *)valid, strlen(valid));
  g_free(mended);
}

static yajl_gen after_key(xg_json *json, const char *key) {
  if (key)
    write_text(json, key);
  return json->generator;
}

void xg_json_open_object(xg_json *json, const char *key) {
  json->break_line = !key && json->depth > 0 && json->depth <= 2;
  json->depth++;
  yajl_gen_map_open(after_key(json, key));
}

void xg_json_close_object(xg_json *json) {
  json->depth--;
  yajl_gen_map_close(json->generator);
}

void xg_json_open_array(xg_json *json, const char *key) {
  json->depth++;
  yajl_gen_array_open(after_key(json, key));
}

void xg_json_close_array(xg_json *json) {
  json->depth--;
  yajl_gen_array_close(json->generator);
}

void xg_json_string(xg_json *json, const char *key, const char *value) {
  after_key(json, key);
  if (value)
    write_text(json, value);
  else
    yajl_gen_null(json->generator);
}

void xg_json_number(xg_json *json, const char *key, const char *digits) {
  yajl_gen_number(after_key(json, key), digits, strlen(digits));
}

void xg_json_unsigned(xg_json *json, const char *key, uint64_t value) {
  char digits[24];
  snprintf(digits, sizeof digits, "%" PRIu64, value);
  xg_json_number(json, key, digits);
}

void xg_json_signed(xg_json *json, const char *key, int64_t value) {
  yajl_gen_integer(after_key(json, key), value);
}

void xg_json_double(xg_json *json, const char *key, double value) {
  if (isfinite(value))
    xg_json_number(json, key, xg_plain_number(value).text);
  else
    xg_json_string(json, key, NULL);
}

void xg_json_bool(xg_json *json, const char *key, bool value) {
  yajl_gen_bool(after_key(json, key), value);
}
