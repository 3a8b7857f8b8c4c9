/* What `record` and an injected runtime tell each other. It lies in a section of that runtime,
 * which `record` reads and writes while the process is stopped. */
#ifndef XG_RUNTIME_INJECTION_H
#define XG_RUNTIME_INJECTION_H

#include "runtime/seccomp.h"

#define XG_INJECTED_RUNTIME "xgraph-injected.so"
#define XG_INJECTION_SECTION "xgraph_injection"

enum { XG_MOST_PARKED = 1024, XG_MOST_KEPT_STUBS = 256, XG_SETTING_BYTES = 256 };

typedef enum {
  XG_TASK_START,   /* park code, send XG_NOTICE_STARTED, and obey */
  XG_TASK_RESTORE, /* put the parked code back, or drop it */
  XG_TASK_RELEASE, /* the same, and unmap all that tracing has mapped */
} xg_task;

typedef enum { XG_CODE_STAYS, XG_CODE_RETURNS, XG_CODE_IS_DROPPED } xg_parked_fate;

/* A mapping of code that has been moved aside, so that an image can take its place. */
typedef struct {
  uint64_t address, size;
  uint64_t park; /* where it is now, or 0 if it is in its place */
  uint32_t fate;
  uint32_t has_sleds; /* so a return address may lie inside a patch */
} xg_parked_code;

/* Stubs are never unmapped, so a later attachment that makes the same ones takes their place. */
typedef struct {
  uint64_t address, size;
  uint64_t use; /* as in xg_planned_order */
  uint8_t digest[16];
} xg_kept_stubs;

typedef struct {
  uint32_t task;
  uint32_t done;         /* the runtime sets it, and then waits to be stopped */
  uint32_t in_use;       /* it has been given an arena, and not been released */
  xg_purposes forbidden; /* from the start */
  uint32_t stays;        /* `record` has started the program, and wants to hear of an exec */
  int64_t rseq_offset;
  uint64_t in_program;
  char setting[XG_SETTING_BYTES]; /* as in XG_RECORDER_VARIABLE */

  /* %gs points here in a thread that has no storage yet. It stays 0. */
  uint64_t no_owner;
  /* %fs points here in a static program until that sets it. The first word is its own address. */
  uint64_t first_thread_block[8];

  uint32_t parked_count, kept_count;
  xg_parked_code parked[XG_MOST_PARKED];
  xg_kept_stubs kept[XG_MOST_KEPT_STUBS]; /* only `record` uses these */
} xg_injection;

/* Whether it is the C library's, and so lies at that offset from the thread pointer in every
 * thread. */
static inline bool xg_is_usual_rseq_area(int64_t offset, uint32_t signature) {
  enum { SIGNATURE = 0x53053053, FARTHEST = 1 << 15 };
  return signature == SIGNATURE && offset > -FARTHEST && offset < FARTHEST;
}

#endif
