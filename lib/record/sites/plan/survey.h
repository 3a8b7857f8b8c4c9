/* All that the planner knows of an object while it works. For the files of this folder, which take
 * their turns in the order of the functions below. */
#ifndef XG_RECORD_SITES_PLAN_SURVEY_H
#define XG_RECORD_SITES_PLAN_SURVEY_H

#include "record/sites/plan/plan.h"
#include "record/sites/plan/unwind_entries.h"
#include "symbols/binary/code.h"

enum {
  XG_IS_BARE = 1 << 0,    /* rsp points at the return address */
  XG_IS_OUTSIDE = 1 << 1, /* of every fragment, so it may be data */
  XG_IS_FIXED = 1 << 2,   /* it must not move */
  XG_IS_PINNED = 1 << 3,  /* control may come to its address in a way that cannot be redirected */
  XG_IS_REACHED = 1 << 4, /* control does */
  XG_IS_LABEL = 1 << 5,   /* its address is a value somewhere */
  XG_IS_DEAD = 1 << 6,    /* padding that never runs */
  XG_IS_MOVED = 1 << 7,
  XG_HAS_INLET = 1 << 8,     /* its address leads to its trampoline */
  XG_IS_REDIRECTED = 1 << 9, /* a short branch that leads to an island */
  XG_IS_SWITCH = 1 << 10,    /* it reads a jump table */
  XG_IS_IN_TRY = 1 << 11,
};

/* Instructions are known by their indexes, of which 0 is none. */
typedef struct {
  uint32_t at, target;
  uint32_t first_source, next_source; /* a list of the function's direct branches to it */
  uint16_t traits, marks;
  uint8_t size, kind, field_size, actions;
} xg_instruction;

enum {
  XG_FRAGMENT_CALLED = 1 << 0,
  XG_FRAGMENT_TAKEN = 1 << 1, /* its address is a value somewhere, or is exported */
  XG_FRAGMENT_NAMED = 1 << 2,
  XG_FRAGMENT_COLD = 1 << 3, /* its symbol says so */
  XG_FRAGMENT_ENTRY = 1 << 4,
  XG_FRAGMENT_UNDRAWN = 1 << 5,
  XG_FRAGMENT_RETURNS_TWICE = 1 << 6,
  XG_FRAGMENT_OUTERMOST = 1 << 7,
  XG_FRAGMENT_HAS_TABLE = 1 << 8,
  XG_FRAGMENT_HAS_LABELS = 1 << 9,
  XG_FRAGMENT_JUMPS_INDIRECTLY = 1 << 10,
  XG_FRAGMENT_SHARED = 1 << 11,   /* several functions jump to its start */
  XG_FRAGMENT_BRANCHED = 1 << 12, /* a jump to its start is conditional, or in a table */
  XG_FRAGMENT_COPIED = 1 << 13,   /* it has no room for a jump, so its callers lead to a copy */
};

/* Those that are joined make a function, whose flags and refusal are gathered in their leader. */
typedef struct xg_region {
  xg_unwind_entry entry;
  uint32_t first, end; /* instructions */
  uint32_t nowhere;    /* the address of its empty cold part, or 0 */
  uint32_t function, unplaced;
  struct xg_region *leader, *jumper;
  uint16_t flags, gathered;
  bool has_hard_sites; /* that a plain jump does not serve */
  xg_refusal refusal;
} xg_region;

/* An address that an instruction holds, other than a branch's target. */
typedef struct {
  uint32_t from, address;
  bool is_read; /* and not only loaded */
} xg_mention;

typedef enum { XG_BY_BRANCH, XG_BY_TABLE, XG_BY_FALLING } xg_edge_kind;

/* A way to a fragment's start. */
typedef struct {
  uint32_t from;
  xg_edge_kind kind;
  xg_region *source, *target;
} xg_start_edge;

enum { XG_BLOCK_BYTES = 16 };

typedef struct {
  const xg_map *map;
  Elf *elf;
  xg_code *code;
  bool is_absolute; /* it is not position-independent */
  bool is_libc;     /* it has setjmp, and so the start-up code of processes and threads */
  GArray *segments; /* of xg_x86_code: all that is loaded */
  uint32_t low, high;
  xg_instruction *instructions;
  uint32_t count;
  uint32_t
      *blocks; /* for each XG_BLOCK_BYTES from `low`, the first instruction that begins there */
  uint32_t
      *region_blocks; /* likewise for larger blocks, the first region that ends after their start */
  GArray *regions, *mentions, *edges;
  xg_index table_slots;
  xg_plan *plan;
} xg_survey;

#define XG_EACH_REGION(each, survey)                                                               \
  for (xg_region * (each) = (xg_region *)(void *)(survey)->regions->data;                          \
       (each) && (each) < (xg_region *)(void *)(survey)->regions->data + (survey)->regions->len;   \
       (each)++)

/* survey.c */

/* Decodes all code. False if there is none to plan. Clear the survey in either case. */
bool xg_survey_begin(xg_survey *survey, const xg_map *map);
void xg_survey_clear(xg_survey *survey);
/* From an address to the end of its segment. */
xg_x86_code xg_survey_bytes(const xg_survey *survey, uint64_t address);
/* The instruction that holds an address, or 0. */
uint32_t xg_instruction_over(const xg_survey *survey, uint64_t address);
/* The instruction that begins there, or 0. */
uint32_t xg_instruction_at(const xg_survey *survey, uint64_t address);
/* The one that holds an address, or NULL. */
xg_region *xg_region_at(const xg_survey *survey, uint64_t address);
/* The instruction itself, or the next if it is an endbr64. */
uint32_t xg_past_end_branch(const xg_survey *survey, const xg_region *region, uint32_t index);
xg_region *xg_leader_of(xg_region *region);
void xg_join_regions(xg_region *a, xg_region *b);
/* The first reason stays. Accepts NULL. */
void xg_refuse_region(xg_region *region, xg_refusal reason);

/* symbols.c */

void xg_heed_symbols(xg_survey *survey);
/* Once there are functions: adds those without unwind tables, and finds the origins of clones. */
void xg_relate_functions(xg_survey *survey);

/* arrivals.c: the ways in which control can come to an instruction. */

void xg_follow_branches(xg_survey *survey);
void xg_follow_exceptions(xg_survey *survey);
void xg_follow_addresses(xg_survey *survey);
/* For a table or an exception, which leads from one region to an instruction of another. */
void xg_add_arrival(xg_survey *survey, xg_region *source, xg_region *target, uint32_t index);
void xg_add_source(xg_survey *survey, uint32_t target, uint32_t source);
/* Whether the second may be of the same function as the first. */
bool xg_may_belong(xg_region *region, xg_region *other);
/* Whether it is where a compiler sends the cases that cannot happen. */
bool xg_is_nowhere(const xg_region *region, uint64_t address);

/* jump_tables.c */

void xg_follow_jump_tables(xg_survey *survey);

/* functions.c */

/* Joins the regions, numbers the functions, and finds the padding. */
void xg_form_functions(xg_survey *survey);

/* exits.c */

/* Gives the entries, exits and landings their actions. */
void xg_find_actions(xg_survey *survey);

/* windows.c */

/* Moves every instruction that has an action, and adds the edits that this needs. */
void xg_place_windows(xg_survey *survey);

#endif
