/* How to patch an object that has no sleds: its functions, the instructions that move to
 * trampolines, and the edits that lead there.
 *
 * A plan follows from the file's bytes and symbols alone, and holds no pointers, so it can be kept.
 * Addresses are the object's own. Functions count from 1.
 *
 * What makes it hard, and what is done about each:
 *
 * - Under five bytes are free. The window takes in padding or more instructions, or a two-byte
 *   hop leads to a jump on an island of free bytes. Other code may be moved to make an island.
 * - A branch leads into a window. It is redirected to the trampoline or an island, or it moves
 *   too.
 * - A call comes within five bytes. The window becomes one call of the trampoline, padded with
 *   prefixes, so that the return address stays.
 * - A leaf has no room at all. If every call of it is in sight, those calls lead to a copy.
 * - An indirect jump may be a switch or a tail call. Its target is tested when it runs, with the
 *   flags and the red zone kept.
 * - A frameless cold part looks like a function. What only one function jumps to is its part,
 *   unless a symbol or its alignment speaks against that. */
#ifndef XG_RECORD_SITES_PLAN_PLAN_H
#define XG_RECORD_SITES_PLAN_PLAN_H

#include "record/sites/refusal.h"
#include "symbols/map/map.h"

enum {
  XG_PLANNED_UNDRAWN = 1 << 0, /* start-up code and the like, which gets no sleds */
  XG_PLANNED_PART = 1 << 1,    /* the compiler split it off its origin */
  XG_PLANNED_LEANS = 1 << 2,   /* its patches work only if those of all other functions are made */
};

typedef struct {
  uint32_t entry;
  uint32_t origin;   /* the function that it is a copy or a part of, or else itself */
  uint32_t own_call; /* of a part: the return address of its origin's call of it, or 0 */
  uint16_t refusal, flags;
} xg_planned_function;

/* The code of one entry of the unwind table. */
typedef struct {
  uint32_t start, end, function;
} xg_fragment;

enum {
  XG_MOVE_ENTRY = 1 << 0,
  XG_MOVE_EXIT = 1 << 1,       /* a return or a tail call */
  XG_MOVE_MAYBE_EXIT = 1 << 2, /* an indirect jump whose target tells whether it is a tail call */
  XG_MOVE_FALLS_OUT = 1 << 3,  /* the next instruction is another function's */
  XG_MOVE_FALLS_IN = 1 << 4,   /* the next instruction is an entry of its own function */
  XG_MOVE_LANDING = 1 << 5,    /* an exception lands here */
  XG_MOVE_SECOND_RETURN = 1 << 6, /* setjmp and vfork return here, at last with a result */
  XG_MOVE_CALLED = 1 << 7,        /* its window is a call of the trampoline */
  XG_MOVE_IN_TRY = 1 << 8,        /* an exception that it raises lands in its function */
};

/* An instruction that runs in a trampoline. */
typedef struct {
  uint32_t at, function;
  uint32_t target; /* of a direct branch, past any endbr64 */
  uint32_t next;   /* where it falls to, past any padding */
  uint32_t actions;
} xg_move;

typedef enum {
  XG_EDIT_JUMP,         /* to the move at `to`, which is also where it lies */
  XG_EDIT_ISLAND,       /* a jump to that move, in spare bytes that a hop leads to */
  XG_EDIT_INNER_ISLAND, /* the same for a branch inside the function, which is no entry */
  XG_EDIT_HOP,          /* a short jump to the address `to` */
  XG_EDIT_CALL,         /* a call of the move, which ends where the window's own call did */
  XG_EDIT_SHORT_BRANCH, /* one that stays, and now leads to the address `to` */
  XG_EDIT_INNER_BRANCH, /* one that stays, and now leads to the move */
  XG_EDIT_OUTER_CALL,   /* another function's call, which now leads to the move */
} xg_edit_kind;

typedef struct {
  uint32_t at, to, function;
  uint16_t kind, size;
} xg_edit;

static inline bool xg_is_island(const xg_edit *edit) {
  return edit->kind == XG_EDIT_ISLAND || edit->kind == XG_EDIT_INNER_ISLAND;
}

/* A tail call. With neither a target nor a slot, it goes through a register or the like. */
typedef struct {
  uint32_t function, target, slot;
} xg_tail_call;

/* Each is an array of the type above, in order of address. */
typedef enum {
  XG_PLAN_FUNCTIONS,
  XG_PLAN_FRAGMENTS,
  XG_PLAN_MOVES,
  XG_PLAN_EDITS,
  XG_PLAN_TAIL_CALLS, /* in order of function */
  XG_PLAN_TABLES
} xg_plan_table;

typedef struct xg_plan {
  GArray *tables[XG_PLAN_TABLES];
} xg_plan;

#define XG_PLAN_ROWS(plan, table, type) ((type *)(void *)(plan)->tables[table]->data)
#define XG_EACH_PLANNED(type, each, plan, table)                                                   \
  for (const type *(each) = XG_PLAN_ROWS(plan, table, type),                                       \
                  *each##_end = (each) ? (each) + (plan)->tables[table]->len : NULL;               \
       (each) != each##_end; (each)++)

/* An empty one. Plans are reference-counted. */
xg_plan *xg_plan_create(void);
xg_plan *xg_plan_ref(xg_plan *plan);
void xg_plan_unref(xg_plan *plan); /* accepts NULL */

/* For the binary of a map. If that has sleds, only landings are planned. */
xg_plan *xg_plan_make(const xg_map *map);
/* The same, by way of the user's cache. */
xg_plan *xg_plan_find_or_make(const xg_map *map);

static inline uint32_t xg_plan_function_count(const xg_plan *plan) {
  return plan->tables[XG_PLAN_FUNCTIONS]->len;
}

static inline xg_planned_function *xg_plan_function(const xg_plan *plan, uint32_t number) {
  return &XG_PLAN_ROWS(plan, XG_PLAN_FUNCTIONS, xg_planned_function)[number - 1];
}

/* How many rows of an array begin with a uint32_t that is at most `key`, given that they rise. */
guint xg_rows_up_to(GArray *rows, uint64_t key);
/* NULL if none holds the address. */
const xg_fragment *xg_plan_fragment(const xg_plan *plan, uint64_t address);
/* The function that holds the address, or 0. */
uint32_t xg_plan_function_at(const xg_plan *plan, uint64_t address);
/* NULL unless an instruction that moves begins there. */
const xg_move *xg_plan_move(const xg_plan *plan, uint64_t address);

/* The names of setjmp and its like, and then NULL. */
extern const char *const xg_returning_twice[];

#endif
