/* Colour scales that stay apart under colour blindness and visible on white. */
#ifndef XG_VIEW_COLOUR_H
#define XG_VIEW_COLOUR_H

#include <stddef.h>
#include <stdint.h>

/* 0xRRGGBB */
typedef uint32_t xg_colour;

enum {
  XG_INK = 0x1f2328,
  XG_FAINT_INK = 0x57606a,
  XG_GREY = 0x8f8f8f,
  XG_WHITE = 0xffffff,
  XG_BLOCKED_BLUE = 0x2b83c6
};

/* From grey at 0 through orange to dark red at 1. */
xg_colour xg_heat_colour(double level);
/* From blue at -1 (faster) through grey to red at 1 (slower). */
xg_colour xg_change_colour(double level);
/* The colour at `strength` 1, white at 0. At 0.35 and below, XG_INK reads well on any tint. */
xg_colour xg_tint(xg_colour colour, double strength);

/* Maps values to levels from 0 to 1, logarithmically. */
typedef struct {
  double low, high;
} xg_scale;

/* A scale that neither a few outliers nor a long tail of small values can wash out. Overwrites
 * `values`, and ignores those that are not above 0. */
xg_scale xg_scale_fit(double *values, size_t count);
double xg_scale_level(xg_scale scale, double value);
double xg_scale_value(xg_scale scale, double level);

#endif
