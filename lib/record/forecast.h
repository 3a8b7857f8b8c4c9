/* What can be told of a command before it runs. */
#ifndef XG_RECORD_FORECAST_H
#define XG_RECORD_FORECAST_H

#include "record/tracee/object.h"

typedef struct {
  GPtrArray *programs;    /* of xg_object: those with sleds that it mentions, or that -m does */
  GArray *libraries;      /* of xg_member, from -m */
  xg_error *problem;      /* why its own program is not among them, or NULL */
  char *plain;            /* the path of its own program, if that has no sleds and is no wrapper */
  const char *left_alone; /* why that must be, or NULL */
  char *chief;            /* the identity of the program that the user most likely means, or NULL */
  bool names_own_program; /* one that is not the system's */
  bool names_several;     /* and another such */
  bool is_static;         /* its own program is, and can be traced */
} xg_forecast;

/* `maps` may be NULL. Clear the result even after an error. */
xg_error *xg_forecast_make(const char *const *command, const char *const *maps,
                           xg_forecast *forecast);
/* Why our recorder cannot serve, or NULL. Free it with g_free. */
char *xg_forecast_obstacle(const xg_forecast *forecast);
void xg_forecast_clear(xg_forecast *forecast);

#endif
