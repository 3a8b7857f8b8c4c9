/* Streams JSON through yajl. `key` is NULL for the items of an array and for the outermost value.
 *
 * The text is valid UTF-8 without a literal '<', so it is also safe inside an HTML script element.
 *
 * We use yajl, though it has had no release since 2014, because it is Debian 12's only C library
 * that streams tokens. json-c and Jansson build a tree of each value, and parse a Chrome trace
 * at about a sixth of its speed. Only json.c and json_tokens.c know of it. */
#ifndef XG_SYNTAX_JSON_H
#define XG_SYNTAX_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct xg_json xg_json;

xg_json *xg_json_begin(FILE *out);
/* Ends the line and releases `json`. */
void xg_json_end(xg_json *json);

void xg_json_open_object(xg_json *json, const char *key);
void xg_json_close_object(xg_json *json);
void xg_json_open_array(xg_json *json, const char *key);
void xg_json_close_array(xg_json *json);

void xg_json_string(xg_json *json, const char *key, const char *value); /* NULL gives null */
void xg_json_unsigned(xg_json *json, const char *key, uint64_t value);
void xg_json_signed(xg_json *json, const char *key, int64_t value);
void xg_json_double(xg_json *json, const char *key, double value); /* null unless finite */
void xg_json_bool(xg_json *json, const char *key, bool value);
/* A number that the caller has spelled. */
void xg_json_number(xg_json *json, const char *key, const char *digits);

#endif
