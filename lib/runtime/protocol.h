/* What the recorder's two halves agree on. They are installed together, so none of it is a format.
 * docs/architecture.md tells how they work. */
#ifndef XG_RUNTIME_PROTOCOL_H
#define XG_RUNTIME_PROTOCOL_H

#define XG_CHUNK_BYTES 16384
#define XG_STAMP_SHIFT 16

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Holds the name of record's socket, a colon, and the secret that lets a process use it. */
#define XG_RECORDER_VARIABLE "XGRAPH_RECORDER"

enum {
  XG_SECRET_BYTES = 32,
  XG_MOST_SPARE_CHUNKS = 1024,
  XG_MOST_LIVE_THREADS = 16384,
  XG_CHUNKS = XG_MOST_SPARE_CHUNKS + XG_MOST_LIVE_THREADS,
  XG_LARGEST_PAYLOAD = 1 << 20,
};

typedef struct {
  uint64_t stamp; /* the time's low 48 bits, then the low 16 of the function's return address */
  uint32_t head;  /* an FDR function record's first word, or an xg_mark */
  uint32_t place; /* the low half of the address of that return address; a mark's own number */
} xg_raw_event;

/* Odd, unlike the head of a function record. A mark uses the payload that came before it. */
typedef enum {
  XG_MARK_PAYLOAD = 1,   /* followed by `place` bytes, padded to whole events */
  XG_MARK_DETOUR = 3,    /* the recorder is busy from now to the next event; may have a reading */
  XG_MARK_BASELINE = 5,  /* a reading that only later ones are compared with */
  XG_MARK_UNWOUND = 7,   /* frames at `place` and above it are gone */
  XG_MARK_ARGUMENT = 9,  /* of the next entry that logs one */
  XG_MARK_CUSTOM = 11,   /* XRay's custom event */
  XG_MARK_TYPED = 13,    /* its typed event, of type `place` */
  XG_MARK_COST = 15,     /* XG_TRIAL_CALLS took `place` ticks */
  XG_MARK_STACK = 17,    /* xg_registers, then the top of the stack, for generation `place` */
  XG_MARK_FORKING = 19,  /* the fork numbered `place` follows */
  XG_MARK_FORKED = 21,   /* this thread is the child of that fork */
  XG_MARK_FDR_STOP = 23, /* xgraph_fdr_stop was called */
  XG_MARK_ENDING = 25,   /* the thread or its process is about to end */
} xg_mark;

enum { XG_TRIAL_CALLS = 128 };

typedef struct {
  uint64_t cpu_nanoseconds, voluntary_switches;
} xg_reading;

/* As a trampoline pushes them. The function's own return address follows. */
typedef struct {
  uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rdi, flags, rsi, rcx, rdx, rax;
  uint64_t own_r10, in_sled;
} xg_registers;

typedef struct {
  uint64_t registers_at; /* the address that the copy begins at */
} xg_stack_copy;

enum { XG_NO_CHUNK_YET = 0, XG_LAST_CHUNK = -1 };

/* One thread fills it. Its head looks like an event, so that the first has one before it. */
typedef struct {
  uint64_t stamp;
  _Atomic uint32_t used; /* bytes, with this head */
  _Atomic int32_t next;  /* counted from 1; set once this one is finished */
  xg_raw_event events[XG_CHUNK_BYTES / sizeof(xg_raw_event) - 1];
} xg_chunk;

typedef struct {
  _Atomic uint32_t process; /* its number in the arena; 0 if the slot is free */
  _Atomic int32_t first;    /* chunk, counted from 1 */
  uint32_t pid, tid;
  /* The thread that calls exit writes these for all of its process: when that was, and how much
   * processor time this thread had used. */
  uint64_t exit_time, exit_cpu_nanoseconds;
} xg_slot;

/* The memory that a program and its forks share with `record`. Most of it is never touched. */
typedef struct {
  uint64_t long_gap;           /* ticks between two events after which the thread may have waited */
  int32_t recorder;            /* its pid */
  uint32_t spare_chunks;       /* each thread brings one more */
  _Atomic uint32_t closed;     /* nobody drains any more */
  _Atomic uint32_t generation; /* when it changes, each thread sends its stack */
  _Atomic uint32_t lost_threads;
  _Atomic uint32_t slot_wanted; /* a thread found none free, and asks for a sweep */
  _Atomic uint32_t crowded;     /* that sweep left none free, so waiting is of no use */
  _Atomic uint32_t processes, forks, slots_used;
  _Atomic uint32_t drains, waiters; /* a futex that counts rounds, and those asleep on it */
  _Alignas(64) _Atomic uint32_t next_to_try;
  _Alignas(64) _Atomic uint32_t owners[XG_CHUNKS]; /* slots, counted from 1 */
  xg_slot slots[XG_MOST_LIVE_THREADS];
  _Alignas(4096) xg_chunk chunks[XG_CHUNKS];
} xg_arena;

/* The part that is filled with pages before the program starts. */
static inline size_t xg_ready_bytes(uint32_t spare_chunks) {
  return offsetof(xg_arena, chunks) + spare_chunks * sizeof(xg_chunk);
}

typedef enum { XG_HOOK_PLAIN, XG_HOOK_SLOW, XG_HOOK_LONGJMP, XG_HOOKS } xg_hook_kind;

typedef enum {
  XG_SAYS_LOADED,    /* an object's constructors are about to run */
  XG_SAYS_FORKED,    /* needs no answer */
  XG_SAYS_UNLOADING, /* leave my code alone */
  XG_SAYS_UNLOADED,
  XG_SAYS_SNAPSHOT, /* not from a traced process */
} xg_greeting_kind;

/* Comes with descriptors of the process's maps and memory, as far as it could open them. */
typedef struct {
  uint32_t kind;
  uint32_t program, process; /* 0 until `record` has found instrumented code */
  uint32_t pid;
  char secret[XG_SECRET_BYTES];
  uint64_t hooks[XG_HOOKS];
  uint64_t in_program, in_object; /* addresses of code */
} xg_greeting;

typedef enum {
  XG_ORDER_JOIN,  /* be program `number`; comes with the arena, unless XRay's runtime records */
  XG_ORDER_SPACE, /* map `size` bytes for code at `address` */
} xg_order_kind;

/* The process answers each with its number in the arena or 1, or with 0 if it failed. */
typedef struct {
  uint32_t kind, number;
  uint64_t address, size;
} xg_order;

#endif
#endif
