/* How what a probe has read becomes a label. */
#ifndef XG_RECORD_PROBES_WORDING_H
#define XG_RECORD_PROBES_WORDING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
  XG_WORDED_NOT, /* a span that goes by order has no value */
  XG_WORDED_BY_LOOK,
  XG_WORDED_SIGNED,
  XG_WORDED_UNSIGNED,
  XG_WORDED_HEX,
  XG_WORDED_BOOL,
  XG_WORDED_CHARACTER,
  XG_WORDED_TEXT,
} xg_wording_kind;

typedef struct {
  xg_wording_kind kind;
  GHashTable *enumerators; /* names by value, or NULL */
} xg_wording;

void xg_append_value(GString *label, const xg_wording *wording, uint64_t number,
                     const uint8_t *text, size_t size);
bool xg_may_be_address(const xg_wording *wording, uint64_t number);
void xg_wording_clear(xg_wording *wording);

#endif
