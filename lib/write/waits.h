/* Rows of waits as JSON, which `waits` and `tail` share. */
#ifndef XG_WRITE_WAITS_H
#define XG_WRITE_WAITS_H

#include "analyze/waits/table.h"
#include "syntax/json.h"
#include "write/writer.h"

void xg_write_wait_row(xg_json *json, const xg_document *document, const xg_wait_log *log,
                       const xg_wait_row *row);

#endif
