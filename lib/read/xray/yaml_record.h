/* One record of a YAML trace. */
#ifndef XG_READ_XRAY_YAML_RECORD_H
#define XG_READ_XRAY_YAML_RECORD_H

#include "replay/events.h"
#include "syntax/yaml_events.h"

/* Reads the mapping that has just begun into `piece`, and the function's name into `names`. */
xg_error *xg_yaml_record_read(xg_yaml *yaml, xg_piece *piece, GHashTable *names);

#endif
