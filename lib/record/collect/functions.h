/* The functions of a traced program, by their ids in its trace: which are traced, and how they
 * behave. */
#ifndef XG_RECORD_COLLECT_FUNCTIONS_H
#define XG_RECORD_COLLECT_FUNCTIONS_H

#include "record/tracee/object.h"

/* What is known of some of a function's calls. */
typedef struct {
  uint64_t calls;
  uint64_t time, slow_time; /* of all of them, and of the slow ones */
} xg_evidence;

typedef struct {
  uint64_t calls;
  uint64_t time, slow_time; /* of its calls and of the slow ones; kept under a budget alone */
  xg_evidence seen;         /* of its counted calls, by samples and waits */
  uint64_t calls_judged;    /* when the budget's window began */
  uint32_t jumped_to;       /* the last id that was asked about, and its xg_jump_kind */
  uint8_t jump;
  bool was_counted;
  bool unchosen; /* by --only or --skip */
  bool left_out; /* by the budget */
  bool refused;  /* its sites cannot be patched */
  bool watched;  /* a snapshot waits for a slow call of it */
} xg_traced;

/* An FDR record has four bits for the object, so the last number is shared by all further ones. */
enum { XG_FDR_OBJECTS = 16, XG_LOCAL_ID_MASK = (1 << XG_OBJECT_SHIFT) - 1 };

/* An instrumented object at an address. */
typedef struct {
  xg_member member;
  uint64_t bias;
} xg_load;

typedef struct {
  uint64_t start, end;
} xg_address_range;

typedef struct {
  GArray *members;
  GArray *loads;         /* of xg_load, with the latest last; or NULL */
  GArray *counting_code; /* of xg_address_range: the stubs and hooks that count; or NULL */
  struct {
    xg_traced *by_id;
    uint32_t count;
  } objects[XG_FDR_OBJECTS];
  unsigned shared_objects;
} xg_functions;

/* NULL for an id that no object has. */
static inline xg_traced *xg_traced_of(const xg_functions *functions, uint32_t id) {
  const uint32_t object = id >> XG_OBJECT_SHIFT & (XG_FDR_OBJECTS - 1),
                 local = id & XG_LOCAL_ID_MASK;
  return local < functions->objects[object].count ? &functions->objects[object].by_id[local] : NULL;
}

static inline bool xg_is_traced(const xg_traced *function) {
  return function && !function->unchosen && !function->left_out && !function->refused;
}

/* Whether a call of it may be going on without an event to show for it. */
static inline bool xg_has_untimed_calls(const xg_traced *function) {
  return function && (function->was_counted || function->left_out);
}

#define XG_EACH_TRACED(id, functions)                                                              \
  for (uint32_t object_ = 0; object_ < XG_FDR_OBJECTS; object_++)                                  \
    for (uint32_t(id) = object_ << XG_OBJECT_SHIFT | 1;                                            \
         ((id)&XG_LOCAL_ID_MASK) < (functions)->objects[object_].count; (id)++)

static inline const xg_member *xg_member_at(const xg_functions *functions, guint index) {
  return &g_array_index(functions->members, xg_member, index);
}

bool xg_functions_find(const xg_functions *functions, const xg_object *object, xg_member *member);
/* Gives a new object its ids. False if there are none left. */
bool xg_functions_add(xg_functions *functions, xg_object *object, bool is_program,
                      xg_member *member);
void xg_functions_add_load(xg_functions *functions, xg_load load);
/* The id of the function that has the code at an address of the program, or 0. */
uint32_t xg_function_at(const xg_functions *functions, uint64_t address);
bool xg_is_counting_code(const xg_functions *functions, uint64_t address);
/* An array of the ids that are left out. */
GArray *xg_functions_left_out(const xg_functions *functions);

typedef enum { XG_NO_JUMP, XG_POSSIBLE_JUMP, XG_DIRECT_JUMP } xg_jump_kind;
/* Whether a tail call of one function can lead to another's entry with no event in between. */
xg_jump_kind xg_functions_find_jump(const xg_functions *functions, uint32_t from, uint32_t to);

/* The same, with the last answer for each function remembered. */
static inline xg_jump_kind xg_functions_jump(const xg_functions *functions, uint32_t from,
                                             uint32_t to) {
  xg_traced *function = xg_traced_of(functions, from);
  if (function->jumped_to != to) {
    function->jumped_to = to;
    function->jump = xg_functions_find_jump(functions, from, to);
  }
  return function->jump;
}

void xg_functions_clear(xg_functions *functions);

#endif
