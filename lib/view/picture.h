/* A picture of a graph, in no particular format.
 *
 * Every string is copied, and may hold any bytes: the writers do the escaping. Where a string has
 * lines, they are separated by newlines, so pass any user text in it through xg_printable. */
#ifndef XG_VIEW_PICTURE_H
#define XG_VIEW_PICTURE_H

#include "profile/profile.h"
#include "view/colour.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
  const char *id;      /* letters, digits and _, as in "F12"; also the id of its group in SVG */
  const char *name;    /* long ones are wrapped */
  const char *detail;  /* lines under the name, or NULL */
  const char *tooltip; /* lines, or NULL */
  const char *url;     /* of its source, or NULL */
  xg_colour colour;    /* of the border; the fill is a tint of it */
  double emphasis;     /* 0 to 1: larger type and a stronger fill */
  bool dashed;
  bool plain;        /* without a fill, since its colour stands for no value */
  bool square;       /* for a library's function */
  const char *scope; /* set by the picture: lines split off the start of a long name, or NULL */
} xg_picture_node;

/* Its group in SVG has the id "FROM-TO", from the ids of its nodes. */
typedef struct {
  uint32_t from, to;   /* nodes, numbered from 0 as they were added */
  const char *label;   /* lines, or NULL */
  const char *tooltip; /* lines, or NULL */
  xg_colour colour;
  double weight; /* 0 to 1: a wider and straighter line */
  bool dashed;   /* for a path through hidden functions */
  bool hollow;   /* for calls that were counted and not timed */
} xg_picture_edge;

typedef struct {
  xg_colour colour;
  const char *label;
} xg_swatch;

/* A line of the legend. */
typedef struct {
  const char *text;
  xg_swatch *swatches; /* after the text */
  size_t swatch_count;
} xg_caption;

typedef struct {
  const char *title; /* heads the legend */
  GArray *nodes, *edges, *captions;
  GArray
      *waits; /* of xg_picture_edge: from a function to one that it waits for, outside the layout */
  GStringChunk *strings;
} xg_picture;

xg_picture *xg_picture_create(const char *title);
void xg_picture_free(xg_picture *picture);

void xg_picture_add_node(xg_picture *picture, const xg_picture_node *node);
void xg_picture_add_edge(xg_picture *picture, const xg_picture_edge *edge);
void xg_picture_add_wait(xg_picture *picture, const xg_picture_edge *edge);
G_GNUC_PRINTF(2, 3) void xg_picture_caption(xg_picture *picture, const char *format, ...);
/* Adds what the numbers lack or hold because of how the trace was recorded. */
void xg_picture_caption_recording(xg_picture *picture, const xg_profile *profile);
/* Adds a piece of a colour key to the last caption. */
void xg_picture_swatch(xg_picture *picture, xg_colour colour, const char *label);

xg_colour xg_picture_fill(const xg_picture_node *node);

#endif
