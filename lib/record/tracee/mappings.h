/* What a process has mapped, from its file of maps. */
#ifndef XG_RECORD_TRACEE_MAPPINGS_H
#define XG_RECORD_TRACEE_MAPPINGS_H

#include "record/tracee/object.h"

#include <sys/types.h>

/* The names of our files in memory. */
#define XG_FILE_PREFIX "xgraph-"
#define XG_ARENA_FILE XG_FILE_PREFIX "arena"
#define XG_GUARDS_FILE XG_FILE_PREFIX "guards"
#define XG_INJECTED_FILE XG_FILE_PREFIX "runtime"

typedef struct {
  uint64_t start, end, offset, inode;
  bool executable, writable;
  char *path;
} xg_mapping;

/* An array of them in order of address, which is empty if they cannot be read. */
GArray *xg_mappings_read(int maps_fd);
GArray *xg_mappings_of(pid_t pid);
const xg_mapping *xg_mapping_at(const GArray *mappings, uint64_t address);
/* Whether one of them is of the memory file with that inode. */
bool xg_mappings_share(const GArray *mappings, uint64_t inode);
bool xg_mapping_is_memory_file(const xg_mapping *mapping);
/* Whether it is a memory file whose name begins so. */
bool xg_mapping_is_named(const xg_mapping *mapping, const char *prefix);
/* Either may be NULL. */
bool xg_mapping_is_same_file(const xg_mapping *a, const xg_mapping *b);
/* The file that is mapped, or -1. */
int xg_mapping_open(const xg_mapping *mapping, pid_t pid, bool is_program);
/* What is added to the object's own addresses, given a mapping of its code. */
bool xg_mapping_bias(const xg_mapping *mapping, const xg_object *object, uint64_t *bias);
/* Free pages that a 32-bit displacement reaches from `near`, as close beneath `limit` as there are
 * any. 0 if there are none. */
uint64_t xg_mappings_find_gap(const GArray *mappings, const xg_mapping *near, uint64_t limit,
                              uint64_t size);

#define XG_EACH_MAPPING(each, mappings)                                                            \
  for (const xg_mapping *(each) = (const xg_mapping *)(mappings)->data;                            \
       (each) && (each) < (const xg_mapping *)(mappings)->data + (mappings)->len; (each)++)

#endif
