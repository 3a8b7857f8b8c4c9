/* The functions of a traced program, by their ids in its trace: which are traced, and how they
 * behave. */
#ifndef XG_RECORD_COLLECT_FUNCTIONS_H
#define XG_RECORD_COLLECT_FUNCTIONS_H

#include "profile/labels.h"
#include "record/sites/trampolines.h"

/* What is known of some of a function's calls. */
typedef struct {
  uint64_t calls;
  uint64_t time;
  uint64_t slow_time;    /* of the long ones, as far as only timing this function shows it */
  uint64_t blocked_time; /* a part of that */
  uint64_t long_time;    /* of the long ones, whole */
} xg_evidence;

typedef enum {
  XG_TIMED,
  XG_COUNTED,
  XG_FOLLOWED, /* counted, but for the calls that a timed call jumps to */
  XG_FUNCTION_MODES
} xg_function_mode;

enum { XG_RATE_LIMITS = 2 };
#define XG_NOT_YET UINT64_MAX

typedef struct {
  uint64_t calls, entries; /* all, and those that were timed */
  xg_evidence timed;       /* of the calls that have ended, while there is a policy */
  uint32_t jumped_to;      /* the last id that was asked about, and its xg_jump_kind */
  uint8_t jump;
  uint8_t mode;  /* an xg_function_mode */
  bool unchosen; /* by --only or --skip */
  bool left_out; /* by the budget */
  bool refused;  /* its sites cannot be patched */
  bool watched;  /* a snapshot waits for a slow call of it */
  bool probed;   /* for --label or --span, so it stays timed */
  bool library;
  bool was_counted;
  bool has_been_slow;   /* a call of it has waited or spun for long */
  bool shows_slow_call; /* and such a call was timed */
  bool must_be_timed;   /* its sites cannot count */
  bool calls_back;      /* through untraced code, so that only its frame shows it as the caller */
  bool holds_unsampled; /* it has the time of counted calls, for want of samples */
  bool switches;        /* its calls have been at either end of a stack that was switched out */
  bool frees;           /* it is operator delete or the like */
  bool jumps_to_actor;  /* it is a ramp of gcc's that ends so */
  bool lacks_creations; /* it is a coroutine, some of whose frames are made unseen */
  bool ends_unseen;     /* or end unseen */
  uint8_t part;         /* an xg_coroutine_part */
  uint32_t coroutine;   /* the id that such a part has in the log */
  uint32_t set_words;   /* as in xg_map_function */
  uint8_t times_hidden; /* how often counting it has hidden a wait */
  float sampled_mean;   /* of its counted calls, when it was last timed again */

  xg_evidence seen;                    /* of its counted calls, by ticks, samples and waits */
  uint64_t timed_jump_at;              /* the last tick at which a timed call jumped to it, or 0 */
  uint64_t counted_at, timed_again_at; /* the ticks at which its sites last changed so */
  uint64_t long_time, long_callees; /* of its long calls: their ticks, and the calls beneath them */
  double gap_time, gap_calls;       /* of late: its longer gaps, and the calls counted in them */
  uint64_t counted_frames;          /* that its timed calls have needed */
  /* When the windows of the budget and of each limit began. */
  uint64_t calls_judged, frames_judged[XG_RATE_LIMITS];
} xg_traced;

/* An FDR record has four bits for the object, so the last number is shared by all further ones. */
enum { XG_FDR_OBJECTS = 16, XG_LOCAL_ID_MASK = (1 << XG_OBJECT_SHIFT) - 1 };

/* An instrumented object at an address. */
typedef struct {
  xg_member member;
  uint64_t bias;
  const xg_trampolines *trampolines; /* borrowed from its image */
} xg_load;

typedef struct {
  uint64_t start, end;
} xg_address_range;

enum { XG_REMEMBERED_CALLERS = 4096 };

typedef struct {
  uint64_t return_address;
  uint32_t id;
} xg_known_caller;

typedef struct {
  GArray *members;
  xg_known_caller *callers; /* a cache, by the address's low bits; NULL without `loads` */
  GArray *loads;            /* of xg_load, with the latest last; or NULL */
  GArray *counting_code;    /* of xg_address_range: the stubs and hooks that count; or NULL */
  struct {
    xg_traced *by_id;
    uint32_t count;
  } objects[XG_FDR_OBJECTS];
  unsigned shared_objects;
  struct {
    uint32_t id; /* or 0 */
    xg_traced traced;
  } spans[XG_MOST_SPANS];
} xg_functions;

xg_traced *xg_traced_span(const xg_functions *functions, uint32_t id);

/* NULL for an id that no object or span has. */
static inline xg_traced *xg_traced_of(const xg_functions *functions, uint32_t id) {
  const uint32_t object = id >> XG_OBJECT_SHIFT & (XG_FDR_OBJECTS - 1),
                 local = id & XG_LOCAL_ID_MASK;
  return local < functions->objects[object].count ? &functions->objects[object].by_id[local]
                                                  : xg_traced_span(functions, id);
}

/* A coroutine's parts all have one id in the log. What destroys one is its caller's code. */
static inline uint32_t xg_whole_id(const xg_functions *functions, uint32_t id) {
  const xg_traced *function = xg_traced_of(functions, id);
  return !function || !function->part    ? id
         : function->part == XG_DESTROYS ? 0
                                         : function->coroutine;
}

static inline bool xg_is_traced(const xg_traced *function) {
  return function && !function->unchosen && !function->left_out && !function->refused;
}

/* Whether its long calls make many others, and so neither wait nor spin. */
static inline bool xg_has_busy_calls(const xg_traced *function, double ticks_per_second) {
  const double busy_calls_a_second = 500e3;
  return (double)function->long_callees * ticks_per_second >=
         (double)function->long_time * busy_calls_a_second;
}

/* One slow call may be the only one, so it weighs little until there is another. */
static inline uint64_t xg_weigh_slow_call(xg_traced *function, uint64_t ticks,
                                          uint64_t most_for_first) {
  const bool is_first = !function->has_been_slow && ticks > most_for_first;
  function->has_been_slow |= is_first;
  return is_first ? most_for_first : ticks;
}

/* Whether a call of it may be going on without an event to show for it. */
static inline bool xg_has_untimed_calls(const xg_traced *function) {
  return function && (function->was_counted || function->left_out ||
                      (function->refused && !function->unchosen));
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
/* What an address of the program stands for. True if it is in a trampoline, a stub or an island,
 * from which no object's own tables can unwind. */
bool xg_locate(const xg_functions *functions, uint64_t address, xg_origin *origin);
/* The code from an address on, as its file has it. Empty unless that is a traced object. */
xg_x86_code xg_code_at(const xg_functions *functions, uint64_t address);
/* The id of the function that has the code at an address, be it in a trampoline; or 0. */
uint32_t xg_function_at(const xg_functions *functions, uint64_t address);
/* Whether the code at an address is a library's, and was called by one, so that it is no traced
 * call. */
bool xg_is_call_between_libraries(const xg_functions *functions, uint64_t address,
                                  uint64_t return_address);
/* The function that a call with that return address came from, or 0. */
static inline uint32_t xg_caller_at(const xg_functions *functions, uint64_t return_address) {
  if (!functions->callers)
    return 0;
  xg_known_caller *known = &functions->callers[return_address % XG_REMEMBERED_CALLERS];
  if (known->return_address != return_address)
    *known = (xg_known_caller){return_address, xg_function_at(functions, return_address - 1)};
  return known->id;
}

void xg_functions_add_counting_code(xg_functions *functions, xg_address_range range);
/* `ranges` is an array of xg_address_range, or NULL. */
bool xg_in_ranges(const GArray *ranges, uint64_t address);
/* From the function's start to an address in it. False if that is too far. */
bool xg_offset_in_function(const xg_functions *functions, uint32_t id, uint64_t address,
                           int32_t *offset);
bool xg_is_counting_code(const xg_functions *functions, uint64_t address);
/* An array of the ids that are left out. */
GArray *xg_functions_left_out(const xg_functions *functions);
/* And of those that are to be shown as counted. */
GArray *xg_functions_counted(const xg_functions *functions);

bool xg_has_symbol(const xg_functions *functions, uint32_t id, const char *symbol);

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
