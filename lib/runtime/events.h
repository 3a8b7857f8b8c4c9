/* The events that a traced thread stores and `record` collects. The two are installed together, so
 * this is no file format. */
#ifndef XG_RUNTIME_EVENTS_H
#define XG_RUNTIME_EVENTS_H

/* For hooks.S. The assertions below tie them to the types. */
#define XG_EVENT_BYTES 16
#define XG_EVENT_HEAD_AT 8
#define XG_RETURN_BITS 16
#define XG_HEAD_KIND_MASK 15
#define XG_HEAD_OF_TAIL_EXIT 4
#define XG_HEAD_OF_ADDRESS 8
#define XG_HEAD_OF_COUNTED 10
#define XG_HEAD_OF_FOLLOWED 12
#define XG_HEAD_OF_CALLER 41
#define XG_HEAD_BEFORE_CALL 49
#define XG_HEAD_AFTER_CALL 51
#define XG_HEAD_READ_FRAME 61

/* What the address of an XG_RAW_ADDRESS is. Each is about the next entry, exit or landing. */
#define XG_ADDRESS_STACK 0  /* its stack pointer, if that is not near the last */
#define XG_ADDRESS_RETURN 1 /* its return address */
#define XG_ADDRESS_FRAME 2  /* the frame of the coroutine that it is a part of */
#define XG_ADDRESS_DONE 3   /* the same, if that has reached its end */
#define XG_ADDRESS_WORD 16  /* plus its index: a pointer in that frame, perhaps to its awaiter */
/* These stand alone. */
#define XG_ADDRESS_CREATED 4      /* the frame of a new coroutine */
#define XG_ADDRESS_SIGNAL_STACK 5 /* the start of the thread's alternate one */
#define XG_ADDRESS_SIGNAL_STACK_END 6
#define XG_ADDRESS_KIND_SHIFT 20 /* in the head */
#define XG_NEAR_BYTES 2048
#define XG_FRAME_WORDS 14 /* that are looked at, with the two function pointers */

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A function event or a mark. */
typedef struct {
  uint64_t stamp; /* the time's low bits, then XG_RETURN_BITS of the function's return address */
  uint32_t head;
  union {
    uint32_t sp;    /* the low half of the stack pointer at the function's entry */
    uint32_t value; /* of a mark that has no stack pointer */
  };
} xg_raw_event;

_Static_assert(sizeof(xg_raw_event) == XG_EVENT_BYTES, "hooks.S steps by this");
_Static_assert(offsetof(xg_raw_event, stamp) == 0 &&
                   offsetof(xg_raw_event, head) == XG_EVENT_HEAD_AT &&
                   offsetof(xg_raw_event, sp) == XG_EVENT_HEAD_AT + sizeof(uint32_t),
               "hooks.S stores the stamp, and then the head and sp as one word");

/* A function event's head is the first word of its FDR record: an id, a kind, and a zero bit. */
typedef enum {
  XG_RAW_ENTRY,
  XG_RAW_EXIT,
  XG_RAW_TAIL_EXIT,
  XG_RAW_ENTRY_WITH_ARGUMENT,
  XG_RAW_ADDRESS, /* the value has an address's low half, and the id its high half and its kind */
  /* FDR has no such kinds as these, which are described in counters.h. */
  XG_RAW_COUNTED = 5, /* one call, for which there was no counter */
  XG_RAW_FOLLOWED,    /* never stored: an entry that is counted unless a timed call jumps to it */
  XG_RAW_TICK,        /* the id is a counter's index, and the value its calls so far */
} xg_raw_kind;

enum { XG_HEAD_ID_SHIFT = 4, XG_HEAD_KIND_SHIFT = 1, XG_HEAD_MARK_BIT = 1 };

#define XG_MARK(number) ((number) << XG_HEAD_KIND_SHIFT | XG_HEAD_MARK_BIT)

/* The head of a mark. A mark uses the payload that came before it. */
typedef enum {
  XG_MARK_PAYLOAD = XG_MARK(0),   /* `value` bytes follow, padded to whole events */
  XG_MARK_SLOW_PATH = XG_MARK(1), /* the recorder is busy until the next event; may have a usage */
  XG_MARK_BASELINE = XG_MARK(2),  /* a usage that only later ones are compared with */
  XG_MARK_UNWOUND = XG_MARK(3),   /* the frames at `sp` and deeper are gone */
  XG_MARK_ARGUMENT = XG_MARK(4),  /* of the next entry that logs one */
  XG_MARK_CUSTOM = XG_MARK(5),    /* XRay's custom event */
  XG_MARK_TYPED = XG_MARK(6),     /* XRay's typed event, of type `value` */
  XG_MARK_COST = XG_MARK(7),      /* XG_TRIAL_CALLS took `value` ticks */
  XG_MARK_STACK = XG_MARK(8),     /* an xg_stack_copy, for generation `value` */
  XG_MARK_FORKING = XG_MARK(9),   /* the fork numbered `value` follows */
  XG_MARK_FORKED = XG_MARK(10),   /* this thread is the child of that fork */
  XG_MARK_FDR_STOP = XG_MARK(11), /* xgraph_fdr_stop was called */
  XG_MARK_ENDING = XG_MARK(12),   /* the thread or its process is about to end */
  XG_MARK_RESUMED = XG_MARK(13),  /* the slow path has ended, without an event */
  XG_MARK_SAMPLE = XG_MARK(14),   /* an xg_sample_head, from the timer */
  XG_MARK_TIMER = XG_MARK(15),    /* `value` is an xg_unsampled */
  /* These two have an xg_seen_call, an xg_sample_head and the top of the stack. */
  XG_MARK_WAITED = XG_MARK(16),
  XG_MARK_WAKING = XG_MARK(17),
  XG_MARK_NAME = XG_MARK(18),  /* the thread's */
  XG_MARK_VALUE = XG_MARK(19), /* what a probe has read for the next entry; see probes.h */
  /* Comes before an entry, and has no time: the stamp is the whole return address. `value` is the
   * head of the jump that led here, or 0, and may have XG_CALL_IS_FOLLOWED. */
  XG_MARK_CALLER = XG_MARK(20),
  XG_MARK_COUNTERS = XG_MARK(21), /* the thread holds the chunk `value` for counting */
  /* Never stored: the heads with which the C library's system calls come to the slow path. */
  XG_MARK_BEFORE_CALL = XG_MARK(24),
  XG_MARK_AFTER_CALL = XG_MARK(25),
  XG_MARK_AFTER_READ = XG_MARK(26),
  XG_MARK_READ_FRAME = XG_MARK(30), /* and that with which a coroutine's frame does */
} xg_mark;

_Static_assert(XG_HEAD_KIND_MASK == (1 << XG_HEAD_ID_SHIFT) - 1 &&
                   XG_HEAD_OF_TAIL_EXIT == XG_RAW_TAIL_EXIT << XG_HEAD_KIND_SHIFT &&
                   XG_HEAD_OF_ADDRESS == XG_RAW_ADDRESS << XG_HEAD_KIND_SHIFT &&
                   XG_HEAD_OF_COUNTED == XG_RAW_COUNTED << XG_HEAD_KIND_SHIFT &&
                   XG_HEAD_OF_FOLLOWED == XG_RAW_FOLLOWED << XG_HEAD_KIND_SHIFT &&
                   XG_HEAD_OF_CALLER == XG_MARK_CALLER &&
                   XG_HEAD_READ_FRAME == XG_MARK_READ_FRAME &&
                   XG_HEAD_BEFORE_CALL == XG_MARK_BEFORE_CALL &&
                   XG_HEAD_AFTER_CALL == XG_MARK_AFTER_CALL,
               "hooks.S tests and makes these heads");

enum { XG_CALL_IS_FOLLOWED = 1 };
enum { XG_TRIAL_CALLS = 128, XG_LARGEST_PAYLOAD = 1 << 20 };

static inline uint32_t xg_function_head(uint32_t id, xg_raw_kind kind) {
  return id << XG_HEAD_ID_SHIFT | (uint32_t)kind << XG_HEAD_KIND_SHIFT;
}

static inline bool xg_head_is_mark(uint32_t head) {
  return head & XG_HEAD_MARK_BIT;
}

static inline uint32_t xg_head_id(uint32_t head) {
  return head >> XG_HEAD_ID_SHIFT;
}

/* False for a mark. */
static inline bool xg_head_is(uint32_t head, xg_raw_kind kind) {
  return (head & XG_HEAD_KIND_MASK) == xg_function_head(0, kind);
}

static inline bool xg_head_is_exit(uint32_t head) {
  return xg_head_is(head, XG_RAW_EXIT) || xg_head_is(head, XG_RAW_TAIL_EXIT);
}

static inline uint32_t xg_address_head(uint32_t kind, uint64_t address) {
  return kind << XG_ADDRESS_KIND_SHIFT |
         xg_function_head((uint16_t)(address >> 32), XG_RAW_ADDRESS);
}

static inline uint64_t xg_address_of(const xg_raw_event *event) {
  return (uint64_t)(uint16_t)xg_head_id(event->head) << 32 | event->value;
}

static inline uint64_t xg_stamp(uint64_t ticks, uint64_t return_address) {
  return ticks << XG_RETURN_BITS | (uint16_t)return_address;
}

static inline uint16_t xg_stamp_return_bits(uint64_t stamp) {
  return (uint16_t)stamp;
}

/* Huge if the stamp is the earlier one. */
static inline uint64_t xg_stamp_ticks_since(uint64_t stamp, uint64_t ticks) {
  return (stamp - xg_stamp(ticks, 0)) >> XG_RETURN_BITS;
}

/* The whole time, given one that is at most some hours away. */
static inline uint64_t xg_stamp_time(uint64_t stamp, uint64_t near) {
  return near + (uint64_t)((int64_t)(stamp - xg_stamp(near, 0)) >> XG_RETURN_BITS);
}

static inline size_t xg_payload_events(size_t bytes) {
  return (bytes + sizeof(xg_raw_event) - 1) / sizeof(xg_raw_event);
}

/* What a thread has used so far. Wall time less processor time was spent waiting, and the switches
 * tell for what. */
typedef struct {
  uint64_t cpu_nanoseconds, voluntary_switches, forced_switches;
  uint32_t major_faults;
  uint32_t call_ticks; /* of the system call that has just ended, up to UINT32_MAX; or 0 */
} xg_thread_usage;

/* DWARF's numbers. */
enum { XG_RBP = 6, XG_RSP = 7, XG_RIP = 16, XG_REGISTERS };
enum { XG_SAMPLED_STACK_BYTES = 8192 };

/* Where a sample found a thread. The top of its stack follows. */
typedef struct {
  uint64_t nanoseconds; /* of running that it stands for */
  uint64_t registers[XG_REGISTERS];
} xg_sample_head;

enum {
  XG_LONG_GAPS_A_SECOND = 50000
}; /* of the usual ones, after which a thread may have waited */

/* Why a thread has no samples. */
typedef enum {
  XG_SAMPLED,
  XG_UNSAMPLED_SYSTEM,  /* it allows neither perf events nor a timer */
  XG_UNSAMPLED_UNKNOWN, /* `record` cannot tell which perf events are the thread's */
  XG_UNSAMPLED_LIBRARY, /* there is no signal that the C library keeps from the program */
  XG_UNSAMPLED_SIGNAL,  /* the program has blocked or taken that signal by a raw system call */
  XG_UNSAMPLED_STACK,   /* its alternate signal stack may not serve */
  XG_UNSAMPLED_FILTER,
  XG_UNSAMPLED_ROOM,
  XG_UNSAMPLED_KINDS
} xg_unsampled;

/* The stack as a hook's slow path finds it. */
typedef struct {
  uint64_t r15, r14, r13, r12, rbp, rbx, r11;
  uint32_t head; /* r10: the event */
  union {
    uint32_t sp;
    uint32_t jump_head; /* of a counted call */
  };
  uint64_t r9, r8, rdi, flags, rsi, rcx, rdx, rax, r10;
  uint64_t site_address;   /* that the hook returns to */
  uint64_t return_address; /* of the function */
} xg_registers;

/* As much of the stack as could be read follows it. */
typedef struct {
  uint64_t address; /* of `registers` */
  xg_registers registers;
} xg_stack_copy;

#endif
#endif
