/* How much the traces of a run may grow: within --max-size and the limit on a file's size, and so
 * that the program can still write to the disk. */
#ifndef XG_RECORD_OUTPUT_ALLOWANCE_H
#define XG_RECORD_OUTPUT_ALLOWANCE_H

#include <glib.h>
#include <stdint.h>

typedef struct {
  uint64_t limit;
  const char *limit_cause;
  uint64_t reserve; /* of free space */
  uint64_t used;    /* the writers add to it */
  /* The last look at the disk. */
  uint64_t disk_limit, next_look_used;
  gint64 next_look_time;
} xg_allowance;

/* For traces beside `output`, or in the open file. `max_bytes` is 0 for the default. */
xg_allowance xg_allowance_for(const char *output, uint64_t max_bytes);
xg_allowance xg_allowance_for_file(int file, uint64_t max_bytes);
/* How many bytes may be added to a file of `size`, and the sentence that says what cuts it there.
 */
uint64_t xg_allowance_room(xg_allowance *allowance, int file, uint64_t size, const char **cause);
/* The sentence for a write that failed with that errno. */
const char *xg_cause_of_failed_write(int number);

#endif
