#include "syntax/yaml_events.h"

#include "support/limits.h"

#include <string.h>

/* Room for the longest name with each byte escaped. libyaml would gather a value of any size. */
enum { LONGEST_EVENT = 16 * XG_MAX_NAME_BYTES };

/* libyaml refuses invalid UTF-8, which a name may be. Each such byte becomes the three of U+FFFD.
 */
static xg_error *read_valid_text(xg_yaml *yaml, char *buffer, size_t capacity, size_t *size) {
  xg_error *error = xg_input_read_next(yaml->input, &yaml->offset, buffer, capacity / 3, size);
  if (error || !*size)
    return error;
  const char *last = g_utf8_find_prev_char(buffer, buffer + *size);
  size_t unfinished = last && (guchar)*last > 0x7F ? (size_t)(buffer + *size - last) : 0;
  if (yaml->offset < yaml->input->size && unfinished < 4 && unfinished < *size) {
    yaml->offset -= unfinished;
    *size -= unfinished;
  }
  char *valid = g_utf8_make_valid(buffer, (gssize)*size);
  *size = strlen(valid);
  memcpy(buffer, valid, *size);
  g_free(valid);
  return NULL;
}

static int read_more(void *context, unsigned char *buffer, size_t capacity, size_t *size) {
  xg_yaml *yaml = context;
  yaml->read_error =
      yaml->offset - yaml->event_offset > LONGEST_EVENT
          ? xg_fail("a value is longer than %d MiB, which is the limit", LONGEST_EVENT >> 20)
          : read_valid_text(yaml, (char *)buffer, capacity, size);
  return !yaml->read_error;
}

xg_error *xg_yaml_open(xg_yaml *yaml, const xg_input *input, const char *shape) {
  *yaml = (xg_yaml){.input = input, .shape = shape};
  if (!yaml_parser_initialize(&yaml->parser))
    return xg_fail_memory();
  yaml_parser_set_input(&yaml->parser, read_more, yaml);
  xg_error *error = xg_yaml_expect(yaml, YAML_STREAM_START_EVENT);
  return error ? error : xg_yaml_expect(yaml, YAML_DOCUMENT_START_EVENT);
}

void xg_yaml_close(xg_yaml *yaml) {
  yaml_event_delete(&yaml->event);
  yaml_parser_delete(&yaml->parser);
}

xg_error *xg_yaml_next(xg_yaml *yaml) {
  yaml_event_delete(&yaml->event);
  yaml->event_offset = yaml->offset;
  if (yaml_parser_parse(&yaml->parser, &yaml->event))
    return NULL;
  const yaml_parser_t *parser = &yaml->parser;
  yaml->event.start_mark = parser->error == YAML_READER_ERROR ? parser->mark : parser->problem_mark;
  if (yaml->read_error)
    return g_steal_pointer(&yaml->read_error);
  if (!parser->problem)
    return xg_fail_memory();
  if (parser->error == YAML_READER_ERROR)
    return xg_fail("not valid YAML further on, at byte %zu: %s", parser->problem_offset,
                   parser->problem);
  return xg_fail("not valid YAML, or cut short: %s", parser->problem);
}

xg_error *xg_yaml_require(const xg_yaml *yaml, yaml_event_type_t type) {
  return yaml->event.type == type ? NULL : xg_fail("%s", yaml->shape);
}

xg_error *xg_yaml_expect(xg_yaml *yaml, yaml_event_type_t type) {
  xg_error *error = xg_yaml_next(yaml);
  return error ? error : xg_yaml_require(yaml, type);
}

xg_error *xg_yaml_locate(const xg_yaml *yaml, xg_error *error) {
  return xg_error_wrap(error, "line %zu", yaml->event.start_mark.line + 1);
}

const char *xg_yaml_text(const xg_yaml *yaml) {
  return (const char *)yaml->event.data.scalar.value;
}

unsigned xg_yaml_word(const xg_yaml *yaml, const char *const *words, unsigned count) {
  unsigned position = 0;
  while (position < count && g_ascii_strcasecmp(words[position], xg_yaml_text(yaml)) != 0)
    position++;
  return position;
}

bool xg_yaml_number(const xg_yaml *yaml, uint64_t max, uint64_t *number) {
  const char *text = xg_yaml_text(yaml);
  bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
  return g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, 0, max,
                                    number, NULL);
}
