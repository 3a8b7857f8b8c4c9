/* Streams the values of a JSON text through yajl, in constant memory. */
#ifndef XG_SYNTAX_JSON_TOKENS_H
#define XG_SYNTAX_JSON_TOKENS_H

#include "support/input.h"

typedef enum {
  XG_JSON_NULL,
  XG_JSON_FALSE,
  XG_JSON_TRUE,
  XG_JSON_NUMBER,
  XG_JSON_STRING,
  XG_JSON_OBJECT,
  XG_JSON_ARRAY,
  XG_JSON_END, /* of an object or array, with the depth and key of its start */
} xg_json_kind;

/* Its strings end with a NUL, and last until the visitor returns. */
typedef struct {
  xg_json_kind kind;
  unsigned depth;   /* 0 for the outermost value */
  const char *key;  /* "" unless the value is a member of an object */
  const char *text; /* a string's content or a number's spelling, else "" */
} xg_json_token;

typedef struct {
  xg_error *(*visit)(void *context, const xg_json_token *token);
  void *context;
  const bool *done; /* if set, reading stops once the visitor makes it true */
  bool *cut;        /* if set, a text that ends early is no error, and this tells whether it did */
} xg_json_visitor;

/* Reads the whole input. Errors, the visitor's included, start with the line. */
xg_error *xg_json_visit(xg_input *input, const xg_json_visitor *visitor);
xg_error *xg_json_visit_text(const char *text, size_t size, const xg_json_visitor *visitor);
/* Reads input->head as far as it is JSON, for a reader's `claims`. Errors only end the reading. */
void xg_json_visit_head(const xg_input *input, const xg_json_visitor *visitor);

#endif
