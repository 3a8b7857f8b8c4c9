/* Streams an input through libyaml, one event at a time. */
#ifndef XG_SYNTAX_YAML_EVENTS_H
#define XG_SYNTAX_YAML_EVENTS_H

#include "support/input.h"

#include <yaml.h>

/* Zeroed is closed. It must not move while open. */
typedef struct {
  yaml_parser_t parser;
  yaml_event_t event; /* the current one */
  const xg_input *input;
  uint64_t offset;
  uint64_t event_offset; /* `offset` at the last event */
  xg_error *read_error;
  const char *shape;
} xg_yaml;

/* The input must be complete. `shape` is the message for an event of the wrong type. */
xg_error *xg_yaml_open(xg_yaml *yaml, const xg_input *input, const char *shape);
void xg_yaml_close(xg_yaml *yaml);

xg_error *xg_yaml_next(xg_yaml *yaml);
/* An error unless the current event is of this type. */
xg_error *xg_yaml_require(const xg_yaml *yaml, yaml_event_type_t type);
/* Both of the above. */
xg_error *xg_yaml_expect(xg_yaml *yaml, yaml_event_type_t type);
/* Puts the current line before an error. Passes NULL through. */
xg_error *xg_yaml_locate(const xg_yaml *yaml, xg_error *error);

/* These read the current event, which must be a scalar. */
const char *xg_yaml_text(const xg_yaml *yaml);
/* Its position among `words`, in any letter case, or `count`. */
unsigned xg_yaml_word(const xg_yaml *yaml, const char *const *words, unsigned count);
/* Decimal or hexadecimal. */
bool xg_yaml_number(const xg_yaml *yaml, uint64_t max, uint64_t *number);

#endif
