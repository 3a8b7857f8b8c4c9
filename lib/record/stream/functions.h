/* The functions of a traced program, by their ids in its trace: which are traced, and how they
 * behave. */
#ifndef XG_RECORD_STREAM_FUNCTIONS_H
#define XG_RECORD_STREAM_FUNCTIONS_H

#include "record/code/object.h"
#include "record/settings.h"

typedef struct {
  uint64_t calls;
  uint64_t time, slow_time; /* of its calls and of the slow ones; kept under a budget alone */
  uint64_t calls_judged;    /* when the budget's window began */
  uint32_t jumped_to;       /* the last id that was asked about, and its xg_jump_kind */
  uint8_t jump;
  bool unchosen, left_out;
  bool changed; /* since its sites were last switched */
  bool watched; /* a snapshot waits for a slow call of it */
} xg_traced;

/* An FDR record has four bits for the object, so the last number is shared by all further ones. */
enum { XG_FDR_OBJECTS = 16, XG_LOCAL_ID_MASK = (1 << XG_OBJECT_SHIFT) - 1 };

typedef struct {
  GArray *members;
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
  return function && !function->unchosen && !function->left_out;
}

#define XG_EACH_TRACED(id, functions)                                                              \
  for (uint32_t object_ = 0; object_ < XG_FDR_OBJECTS; object_++)                                  \
    for (uint32_t(id) = object_ << XG_OBJECT_SHIFT | 1;                                            \
         ((id)&XG_LOCAL_ID_MASK) < (functions)->objects[object_].count; (id)++)

/* Gives the object its ids, unless it has them. False if there are none left. */
bool xg_functions_add(xg_functions *functions, xg_object *object, bool is_program,
                      const xg_choice *choice, xg_member *member);
/* Forgets all that was counted, left out or watched. */
void xg_functions_choose(xg_functions *functions, const xg_choice *choice);
/* Watches every function of that name, with or without its scope and parameters. */
xg_error *xg_functions_watch(xg_functions *functions, const char *name);
/* An array of the ids that are left out. */
GArray *xg_functions_left_out(const xg_functions *functions);

typedef enum { XG_NO_JUMP, XG_POSSIBLE_JUMP, XG_DIRECT_JUMP } xg_jump_kind;
/* Whether a tail call of one function can lead to another's entry with no event in between. */
xg_jump_kind xg_functions_jump(const xg_functions *functions, uint32_t from, uint32_t to);
void xg_functions_clear(xg_functions *functions);

#endif
