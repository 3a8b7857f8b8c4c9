/* An instrumentation map as YAML, in the layout of `llvm-xray extract`. */
#ifndef XG_WRITE_NAMES_MAP_YAML_H
#define XG_WRITE_NAMES_MAP_YAML_H

#include "symbols/map/map.h"

#include <stdio.h>

typedef enum { XG_WITHOUT_NAMES, XG_WITH_SYMBOLS, XG_WITH_NAMES } xg_map_naming;

/* The map must have kept its sleds. Returns how many functions lacked the name asked for. */
size_t xg_write_map_yaml(xg_map *map, xg_map_naming naming, FILE *out);

#endif
