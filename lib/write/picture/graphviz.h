/* What every user of Graphviz needs: its lock, its escaping and its layout. */
#ifndef XG_WRITE_PICTURE_GRAPHVIZ_H
#define XG_WRITE_PICTURE_GRAPHVIZ_H

#include "support/error.h"
#include "write/format.h"

#include <stdio.h>

/* Graphviz keeps global state, so hold this around every call of cgraph. */
void xg_graphviz_lock(void);
void xg_graphviz_unlock(void);

typedef enum {
  XG_DOT_HTML,    /* text inside an HTML-like label, for cgraph */
  XG_DOT_LABEL,   /* a plain label, for cgraph */
  XG_DOT_TOOLTIP, /* for cgraph */
  XG_DOT_QUOTED,  /* a plain label, to be printed between quotes */
  XG_DOT_FIELD,   /* the same, in a node of shape `record` */
} xg_dot_place;

/* Appends lines of any bytes, so that Graphviz shows them as xg_printable spells them. */
void xg_dot_escape(GString *dot, const char *lines, xg_dot_place place);

/* Writes DOT as it is, and lays it out for SVG, PNG and PDF. Takes the lock. */
xg_error *xg_graphviz_write(const char *dot, xg_format format, FILE *out);

#endif
