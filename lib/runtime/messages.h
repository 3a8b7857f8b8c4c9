/* What the preloaded runtime and `record` say to each other. A process connects and sends a notice.
 * If it waits, `record` gives it orders and then hangs up. */
#ifndef XG_RUNTIME_MESSAGES_H
#define XG_RUNTIME_MESSAGES_H

#include <stdint.h>

/* Holds these, with a colon between each: a secret that lets a process use record's sockets, the
 * fields of xg_filter_field, the name of an abstract socket, and the path of another. */
#define XG_RECORDER_VARIABLE "XGRAPH_RECORDER"
#define XG_RUNTIME_LIBRARY "libxgraph-record.so"

enum { XG_SECRET_BYTES = 32, XG_NOTICE_PATH_BYTES = 512 };

/* Each has XG_FILTER_DIGITS hexadecimal digits. A process that installs a seccomp filter writes
 * over the last two, and a program that starts with a higher level than both makes no system call.
 */
typedef enum {
  XG_FILTERS_OF_RECORD, /* the xg_seccomp_level of `record`, whose filters allow all that we need */
  XG_FILTERS_JUDGED,    /* the level up to which the filters are known */
  XG_FILTERS_FORBID,    /* the xg_purposes that those forbid */
  XG_FILTER_FIELDS
} xg_filter_field;

enum { XG_FILTER_DIGITS = 4, XG_FIRST_SECCOMP_LEVEL = 3 /* mode 2, and one filter */ };

typedef enum {
  XG_HOOK_EVENT,       /* stores the event */
  XG_HOOK_SLOW,        /* always takes the slow path, which has the registers */
  XG_HOOK_GUARD,       /* sees a system call; it has a way of its own to be called */
  XG_HOOK_SYSTEM_CALL, /* makes the call, and goes on at the address that is on the stack */
  XG_HOOK_CANCELLABLE, /* the same by way of glibc's function for that */
  XG_HOOK_COROUTINE,   /* for the entries of a coroutine's parts */
  XG_HOOK_CREATION,    /* tells of a new coroutine */
  /* Where functions may be counted, these take the place of the first. */
  XG_HOOK_ENTRY,
  XG_HOOK_TAIL_EXIT,
  XG_HOOK_COUNTED_ENTRY, /* its code, and the next one's, ends at XG_HOOKS_END */
  XG_HOOK_FOLLOWED_EXIT,
  /* No hooks, but what a stub needs to count by itself. */
  XG_HOOKS_END,
  XG_HOOKS_OWN_MASK, /* the address of a word that is all ones, or 0 in the child of a fork */
  XG_HOOKS_COUNTING, /* the offset of the xg_counting from the thread pointer */
  XG_HOOKS_BY_GS, /* not 0 if that counts from %gs, which begins with its owner's thread pointer */
  XG_HOOKS_AFTER_SYSTEM_CALL, /* where a thread is while XG_HOOK_SYSTEM_CALL lasts */
  XG_HOOKS
} xg_hook;

typedef enum {
  /* These wait, and come with a descriptor of the process's maps if it could open them. */
  XG_NOTICE_STARTED, /* none of the code that is mapped has run yet */
  XG_NOTICE_LOADED,  /* the constructors of the object at `in_object` are about to run */
  XG_NOTICE_OPENED,  /* dlopen may have loaded an object without a notice */
  /* These come just before the act. Those with a `path` come with the working folder. */
  XG_NOTICE_EXEC,      /* it waits too, so that `record` can follow it into a static program */
  XG_NOTICE_BARE_EXEC, /* without our variables */
  XG_NOTICE_DLMOPEN,
  XG_NOTICE_SECCOMP, /* a filter that forbids XG_CALLS_TO_START */
  XG_NOTICE_UNSHARE, /* of both the user and the network namespace */
  XG_NOTICE_KINDS
} xg_notice_kind;

typedef struct {
  uint32_t kind;
  uint32_t program;   /* 0 until `record` has found instrumented code */
  uint32_t pid, tid;  /* as the process sees them */
  uint32_t forbidden; /* the xg_purposes that the thread may not make */
  char secret[XG_SECRET_BYTES];
  uint64_t in_program, in_object; /* addresses */
  uint64_t hooks[XG_HOOKS];
  char path[XG_NOTICE_PATH_BYTES];
} xg_notice;

typedef enum {
  XG_ORDER_JOIN,     /* be program `number`; comes with the arena, unless XRay's runtime records.
                      * `address` is the top of the main stack. */
  XG_ORDER_ADD_CODE, /* map the file that comes with it, where nothing is mapped */
  XG_ORDER_REPLACE_CODE,     /* map it in place of what is there */
  XG_ORDER_COPY_CODE,        /* copy it over what is there */
  XG_ORDER_STORE,            /* `number`, in the four bytes at `address` */
  XG_ORDER_CONFINE,          /* give up the xg_purposes in `number`, once `record` has hung up */
  XG_ORDER_ADD_UNWIND_TABLE, /* the xg_unwind_table at `address` */
} xg_order_kind;

/* The process answers each with an int64_t: 0, or a negative errno. */
typedef struct {
  uint32_t kind, number;
  uint64_t address, size, offset;
} xg_order;

/* Begins the unwind table of an image's trampolines and stubs. All are addresses. */
typedef struct {
  uint64_t start, end;                /* of those */
  uint64_t first_island, last_island; /* in the object's own code; 0 if it has none */
  uint64_t index, index_bytes;        /* as in .eh_frame_hdr */
} xg_unwind_table;

/* Each counts from the start of the index. */
typedef struct {
  int32_t code, entry;
} xg_unwind_index_row;

/* From the text of /proc/PID/status. It grows with each filter that a process has. */
static inline unsigned xg_seccomp_level(const char *status) {
  static const char label[] = "\nSeccomp"; /* the mode, and the number of filters */
  unsigned level = 0;
  for (const char *at = status; *at; at++) {
    unsigned same = 0, number = 0;
    while (label[same] && at[same] == label[same])
      same++;
    for (const char *digit = at + same; !label[same] && *digit && *digit != '\n'; digit++)
      number = *digit >= '0' && *digit <= '9' ? 10 * number + (unsigned)(*digit - '0') : number;
    level += number;
  }
  return level;
}

#endif
