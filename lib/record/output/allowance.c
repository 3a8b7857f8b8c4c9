#include "record/output/allowance.h"

#include "record/tracee/tracee.h"

#include <errno.h>
#include <sys/statvfs.h>

enum {
  MOST_RESERVED_BYTES = 256 << 20,
  CLOSING_BYTES = 16 << 10, /* for the threads' ends and the account */
  LOOK_MICROSECONDS = 100000,
};

static const uint64_t usual_limit = UINT64_C(4) << 30;
static const char at_size_limit[] = "the trace is cut at the limit on a file's size (ulimit -f)";
static const char at_full_disk[] = "the trace is cut, since the disk is nearly full";

/* A file system without a size says 0. */
static uint64_t free_bytes(int failed, const struct statvfs *disk) {
  return failed || !disk->f_blocks ? UINT64_MAX / 2 : (uint64_t)disk->f_bavail * disk->f_frsize;
}

static xg_allowance make_allowance(uint64_t free, uint64_t max_bytes) {
  xg_allowance allowance = {.limit = max_bytes,
                            .limit_cause = "the trace is cut at its --max-size",
                            .reserve = MIN(free / 4, MOST_RESERVED_BYTES)};
  if (!max_bytes) {
    allowance.limit = MIN(usual_limit, free / 2);
    allowance.limit_cause =
        allowance.limit < usual_limit
            ? "the trace is cut at half of the disk's free space, the default of --max-size"
            : "the trace is cut at 4 GiB, the default of --max-size";
  }
  return allowance;
}

xg_allowance xg_allowance_for(const char *output, uint64_t max_bytes) {
  struct statvfs disk;
  char *folder = g_path_get_dirname(output);
  const uint64_t free = free_bytes(statvfs(folder, &disk), &disk);
  g_free(folder);
  return make_allowance(free, max_bytes);
}

xg_allowance xg_allowance_for_file(int file, uint64_t max_bytes) {
  struct statvfs disk;
  return make_allowance(free_bytes(fstatvfs(file, &disk), &disk), max_bytes);
}

static uint64_t less(uint64_t amount, uint64_t part) {
  return amount - MIN(amount, part);
}

/* Others write to it too. */
static void look_at_disk(xg_allowance *allowance, int file) {
  const gint64 now = g_get_monotonic_time();
  if (now < allowance->next_look_time && allowance->used < allowance->next_look_used)
    return;
  struct statvfs disk;
  const uint64_t free = free_bytes(fstatvfs(file, &disk), &disk);
  allowance->disk_limit = allowance->used + less(free, allowance->reserve);
  allowance->next_look_used = allowance->used + allowance->reserve / 4;
  allowance->next_look_time = now + LOOK_MICROSECONDS;
}

uint64_t xg_allowance_room(xg_allowance *allowance, int file, uint64_t size, const char **cause) {
  look_at_disk(allowance, file);
  const uint64_t by_limit = less(allowance->limit, allowance->used),
                 by_disk = less(allowance->disk_limit, allowance->used),
                 by_size = less(xg_largest_file(), size);
  const uint64_t room = MIN(by_limit, MIN(by_disk, by_size));
  *cause = room == by_limit  ? allowance->limit_cause
           : room == by_size ? at_size_limit
                             : at_full_disk;
  return less(room, CLOSING_BYTES);
}

const char *xg_cause_of_failed_write(int number) {
  if (number == EFBIG)
    return at_size_limit;
  char *text =
      g_strconcat("the trace is cut, since it could not be written: ", g_strerror(number), NULL);
  const char *kept = g_intern_string(text);
  g_free(text);
  return kept;
}
