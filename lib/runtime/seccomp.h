/* Tells which of the runtime's system calls a seccomp filter forbids. Both halves use it. */
#ifndef XG_RUNTIME_SECCOMP_H
#define XG_RUNTIME_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The purposes in system_calls.def. A filter that forbids one call forbids its whole purpose. */
enum {
  XG_CALLS_BASIC = 1 << 0, /* without these, no other is made */
  XG_CALLS_WAITS = 1 << 1,
  XG_CALLS_SLEEP = 1 << 2,
  XG_CALLS_GROWTH = 1 << 3,
  XG_CALLS_UNLOCKING = 1 << 4,
  XG_CALLS_ADVICE = 1 << 5,
  XG_CALLS_STACKS = 1 << 6,
  XG_CALLS_NAMESPACE = 1 << 7,
  XG_CALLS_FILES = 1 << 8,
  XG_CALLS_NOTICES = 1 << 9,
  XG_CALLS_MAPPING = 1 << 10,
  XG_CALLS_PROTECTION = 1 << 11,
  XG_CALLS_TIMER = 1 << 12,
  XG_CALLS_NAMES = 1 << 13, /* of threads and files */
  XG_CALLS_INJECTION = 1 << 14,
  XG_CALLS_UNLISTED = 1 << 15, /* every filter forbids these */
  XG_ALL_CALLS = (1 << 16) - 1,
  /* What a program needs in order to be traced at all. */
  XG_CALLS_TO_START = XG_CALLS_BASIC | XG_CALLS_NOTICES | XG_CALLS_MAPPING,
  XG_CALLS_FOR_SAMPLES = XG_CALLS_BASIC | XG_CALLS_TIMER | XG_CALLS_STACKS,
};
typedef uint32_t xg_purposes; /* a set of those */

enum { XG_CALL_ARGUMENTS = 6 };

typedef struct {
  long number;
  unsigned known; /* a bit for each argument whose value counts */
  uint64_t arguments[XG_CALL_ARGUMENTS];
} xg_planned_call;

typedef enum { XG_FILTER_ALLOWS, XG_FILTER_FAILS, XG_FILTER_HARMS } xg_filter_outcome;

#pragma GCC visibility push(hidden)

/* The worst that the filter can do to the call, whatever its unknown arguments are. The filter need
 * not be valid. */
xg_filter_outcome xg_judge_call(const struct sock_filter *rules, size_t count,
                                const xg_planned_call *call);
/* The purposes that the filter forbids. */
xg_purposes xg_judge_filter(const struct sock_filter *rules, size_t count);
/* The purposes that list this call, whose arguments are all known. */
xg_purposes xg_purposes_of(const xg_planned_call *call);

#pragma GCC visibility pop

#endif
