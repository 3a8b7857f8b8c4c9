/* How `convert` wants a trace written, and what its writers share. */
#ifndef XG_WRITE_TRACE_CONVERSION_H
#define XG_WRITE_TRACE_CONVERSION_H

#include "analyze/convert/stream.h"
#include "write/writer.h"

typedef struct xg_conversion {
  bool by_time;
  bool named;      /* call a function by its name, where it has one */
  bool marked_ids; /* call any other "#12" and not "12" */
  bool mangled;
} xg_conversion;

/* What the output calls a function. Free it with g_free. */
char *xg_conversion_name(const xg_document *document, uint32_t id);
/* Writes and empties `text` once it has grown long enough to be worth a write. */
void xg_flush_when_long(GString *text, FILE *out);
/* Writes and frees it. */
void xg_flush_and_free(GString *text, FILE *out);

/* The last needs the document's profile. */
xg_write_function xg_write_raw_trace, xg_write_yaml_trace, xg_write_trace_events;

#endif
