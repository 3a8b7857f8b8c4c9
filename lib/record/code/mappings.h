/* What a process has mapped, from its file of maps. */
#ifndef XG_RECORD_CODE_MAPPINGS_H
#define XG_RECORD_CODE_MAPPINGS_H

#include "record/code/object.h"

#include <sys/types.h>

typedef struct {
  uint64_t start, end, offset;
  char *path;
} xg_mapping;

/* An array of them in order of address, which is empty if they cannot be read. */
GArray *xg_mappings_read(int maps_fd);
const xg_mapping *xg_mapping_at(const GArray *mappings, uint64_t address);
/* The file that is mapped, or -1. */
int xg_mapping_open(const xg_mapping *mapping, pid_t pid, bool is_program);
/* What is added to the object's own addresses, given a mapping of its code. */
bool xg_mapping_bias(const xg_mapping *mapping, const xg_object *object, uint64_t *bias);
/* Free pages that a 32-bit displacement reaches from `near`, as close beneath `limit` as there are
 * any. 0 if there are none. */
uint64_t xg_mappings_find_gap(const GArray *mappings, const xg_mapping *near, uint64_t limit,
                              uint64_t size);

#endif
