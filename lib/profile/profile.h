/* The model that every reader fills and every analysis and writer reads. Times are in ticks. */
#ifndef XG_PROFILE_PROFILE_H
#define XG_PROFILE_PROFILE_H

#include "profile/histogram.h"
#include "profile/recording.h"
#include "profile/stat.h"
#include "support/containers/index.h"
#include "support/notes.h"
#include "support/text/units.h"

/* Function 0 is the root, the caller of each thread's first function. So is stack 0. */
enum { XG_ROOT = 0 };

/* Where med, p90 and p99 stand in a profile's list of percentiles; requested ones follow, and
 * the quartiles of a tail. */
enum {
  XG_MED_SLOT,
  XG_P90_SLOT,
  XG_P99_SLOT,
  XG_USUAL_PERCENTILES,
  XG_REQUESTED_PERCENTILES = 4,
  XG_MAX_PERCENTILES = 9
};

/* The calls along one edge, or of one function. */
typedef struct {
  uint64_t count; /* calls that ended */
  uint64_t open;  /* calls that did not; with our recorder, their time is in self and total */
  uint64_t min, max, sum;
  uint64_t self;
  /* The time covered by the callee, recursion counted once. On an edge, the part of that time in
   * which the outermost call came along the edge. */
  uint64_t total;
  uint64_t percentiles[XG_MAX_PERCENTILES]; /* parallel to the profile's list */
  xg_histogram *histogram;                  /* owned; NULL unless asked for, or without calls */

  /* The rest comes with our recorder. */
  uint64_t counted; /* the part of `count` that was not timed */
  uint64_t samples,
      self_samples;          /* that fell in or beneath a counted callee, and in its own code */
  uint64_t idle, idle_total; /* what was taken out of `self` and of `total` as idle time */
  uint64_t queued;           /* of a span: it is in the durations, and not in `self` or `total` */
  bool sampled;              /* `sum` and `total` rest on samples */
  bool self_sampled;
  bool untimed;   /* it has no minimum, maximum, percentiles or histogram */
  bool uncounted; /* and no count, since only samples saw it */
} xg_calls;

/* The calls that its percentiles are of. */
static inline uint64_t xg_timed_count(const xg_calls *calls) {
  return calls->untimed ? 0 : calls->count - calls->counted;
}

/* Whether it is mostly idle, so that the lengths of its calls say nothing of its speed. */
static inline bool xg_is_idle(const xg_calls *calls) {
  return calls->idle_total > calls->total;
}

/* For outputs that list all that was measured, and rank nothing. */
static inline xg_calls xg_with_idle_time(xg_calls calls) {
  calls.self += calls.idle;
  calls.total += calls.idle_total;
  return calls;
}

/* Makes it untimed. */
void xg_calls_forget_durations(xg_calls *calls);
/* Adds the numbers of counted calls and of samples, and the marks. */
void xg_calls_join_sampling(xg_calls *sum, const xg_calls *more);

/* Of a function: the samples that fell on one of its lines, and the self time that they give. Of an
 * edge: the calls that one line made, and their time as timing or samples saw it. */
typedef struct {
  uint32_t line;
  uint64_t count, time;
} xg_line;

/* Makes the array if need be, and keeps it in order, with one item for each line. */
void xg_add_line(GArray **lines, xg_line line);

/* A line of a traced function, or of one that was inlined. */
typedef struct {
  uint32_t id, line;
} xg_source_frame;

/* An inlined function's id has this bit, and its name this ending. */
enum { XG_INLINED_ID = 1 << 23, XG_MOST_INLINED = 32 };
#define XG_INLINED_SUFFIX " (inlined)"

typedef struct {
  const char *file;   /* NULL if unknown */
  uint32_t line;      /* 0 if unknown */
  uint32_t last_line; /* of a function; likewise */
  const char *md5;    /* of the file as it was built, in hex; XG_CHANGED_SOURCE; or NULL */
} xg_location;

/* The file was newer than its binary, and nothing told what it had held. */
#define XG_CHANGED_SOURCE "changed"

/* A copy whose texts live in `strings`. */
xg_location xg_keep_location(GStringChunk *strings, xg_location location);

/* Strings belong to the profile (see xg_profile_text) and need not be valid UTF-8. */
typedef struct {
  uint32_t id;          /* XRay's function id; other inputs number their functions from 1 */
  const char *name;     /* full and demangled; "#12" for an id that no map names */
  const char *symbol;   /* mangled, or NULL */
  const char *module;   /* the binary or shared object, or NULL */
  xg_location location; /* read it through xg_function_location */
  bool unnamed;         /* `name` is made up from its address or id */
  uint64_t address;     /* if a map gives one */
  bool guessed;         /* when some of its calls ended is not known */
  bool lumped;          /* its self time holds hidden callees', but its single calls' do not */
  bool library;         /* it is a system library's, and not the program's own */
  bool span;            /* it is a request from one function's entry to another's exit */
  const char *label;    /* of a row of --by-label, whose name ends in " [label]"; or NULL */
  uint32_t origin;      /* with that, the id of the function, if the profile has a locator */
  bool holds_counted;   /* its self time holds counted functions', for want of samples */
  xg_calls calls;
  GArray *lines;                /* of xg_line; owned, or NULL */
  uint64_t self_med;            /* with has_self_med */
  xg_histogram *self_histogram; /* owned; of each call's self time */
  uint64_t blocked, preempted;  /* while it was the top frame; with recording.knows_waits */
  uint64_t suspended;           /* the part of `blocked` in which its stack was switched out */
  uint64_t *extras;             /* owned; one for each of the profile's extra_columns */
} xg_function;

/* The id that maps and locators know it by. */
static inline uint32_t xg_id_in_map(const xg_function *function) {
  return function->origin ? function->origin : function->id;
}

typedef struct {
  uint32_t caller, callee; /* indexes into functions, not ids */
  xg_calls calls;
  bool guessed;  /* some of its calls rest on a guess, or on frames that could not be placed */
  GArray *sites; /* owned, or NULL; read them through xg_edge_sites */
  /* Of xg_line, owned, or NULL: the caller's lines that were seen to make these calls, by whatever
   * means. Line 0 has those whose line is unknown. Counts are 0 if they cannot be told apart. */
  GArray *lines;
} xg_edge;

/* One distinct call stack. A parent comes before its children. */
typedef struct {
  uint32_t parent;   /* index into stacks */
  uint32_t function; /* index into functions */
  uint32_t thread;   /* the thread's id if stacks were kept per thread, else 0 */
  uint32_t process;  /* likewise */
  uint64_t count, open, sum, self;
  bool sampled, self_sampled; /* as in xg_calls */
} xg_stack;

typedef struct {
  uint64_t unwound, orphan_exits, open, clock_steps, duplicate_buffers;
  uint64_t forked_records; /* dropped because a fork wrote them twice */
  uint64_t cut_records;    /* places where a file or buffer ended inside a record */
} xg_anomalies;

void xg_anomalies_add(xg_anomalies *anomalies, const xg_anomalies *more);

/* What tells diagnosis how a trace was recorded. */
typedef struct {
  uint32_t first_deep_turn; /* where the first stack to pass XG_DEEP frames turned back, or 0 */
  bool began_inside;        /* an exit came on an empty stack */
  bool settings_chosen;     /* `xgraph record` made the trace, so no default hid calls */
} xg_recording_signs;
enum { XG_DEEP = 48 };

/* Finds source lines on demand, since most outputs show few functions. */
typedef struct {
  xg_location (*locate)(void *context, uint32_t id);
  /* Appends those of the direct calls, as uint32_t. */
  void (*call_lines)(void *context, uint32_t caller_id, uint32_t callee_id, GArray *lines);
  /* Appends the symbols of other objects that the function calls. */
  void (*imports)(void *context, uint32_t id, GPtrArray *symbols);
  void (*release)(void *context);
  void *context;
} xg_locator;

typedef struct {
  const char *title;         /* the inputs, for headings: "trace.xray", "a.xray and 4 more" */
  const char *format;        /* the reader's name */
  uint64_t ticks_per_second; /* 0 if unknown */
  const char *unit; /* NULL for time, else what the values count: "instructions", "samples" */
  unsigned stats;   /* XG_HAS of each kind that the input can give */
  bool has_self_med;
  bool approximate; /* percentiles come from merged histograms */
  bool renumbered;  /* a merge numbered the functions, so ids are not XRay's */
  xg_percentile percentiles[XG_MAX_PERCENTILES];
  size_t percentile_count;

  /* After xg_profile_finish, functions are in order of id, and edges of caller, then callee. */
  xg_function *functions;
  size_t function_count; /* with the root */
  xg_edge *edges;
  size_t edge_count;
  xg_stack *stacks; /* NULL unless asked for and the input has them */
  size_t stack_count;
  GPtrArray *extra_columns; /* titles of per-function counts that only some inputs have */

  uint64_t call_count; /* ended calls */
  uint64_t whole;      /* all self time together: what shares are shares of */
  uint64_t runs;       /* the inputs that it adds up, through any merges; at least 1 */
  uint64_t threads;    /* 0 if unknown */
  uint64_t duration;   /* from the first record to the last, summed over inputs; 0 if unknown */
  uint32_t deepest;    /* the most frames that a stack held; 0 if unknown */
  bool filtered;       /* the user's filter chose the calls */
  bool skipped_input;  /* a reader passed over text, as its note says */
  xg_anomalies anomalies;
  xg_recording_signs signs;
  xg_recording recording;
  xg_notes *notes;
  GArray *holds;            /* of xg_hold, or NULL; see threads.h */
  GHashTable *thread_names; /* likewise */

  xg_locator locator;
  GStringChunk *strings;
  const char *common_folder; /* of its source files, once it was needed */
  size_t function_capacity, edge_capacity;
} xg_profile;

/* Building. A new profile has the root, the usual percentiles and no statistics. */

xg_profile *xg_profile_create(void);
void xg_profile_free(xg_profile *profile);
/* A copy of `text` that lives as long as the profile. Passes NULL through. */
const char *xg_profile_text(xg_profile *profile, const char *text);
/* Appends a zeroed function, and may move the others. `name` may be NULL. */
xg_error *xg_profile_add_function(xg_profile *profile, uint32_t id, const char *name,
                                  uint32_t *index);
/* Appends a zeroed edge, and may move the others. The caller keeps the pairs distinct. */
xg_error *xg_profile_add_edge(xg_profile *profile, uint32_t caller, uint32_t callee,
                              xg_edge **edge);
/* The same, unless `known`, which only this function fills, has the pair already. */
xg_error *xg_profile_find_or_add_edge(xg_profile *profile, xg_index *known, uint32_t caller,
                                      uint32_t callee, xg_edge **edge);
/* Gives a profile without edges that many zeroed ones at once. */
xg_error *xg_profile_make_edges(xg_profile *profile, size_t count);
xg_error *xg_fail_too_many_edges(void);
/* Sorts functions and edges, which changes their indexes, and adds up call_count and whole. */
xg_error *xg_profile_finish(xg_profile *profile);

/* Reading a finished profile. */

/* NULL if there is none. */
const xg_function *xg_profile_find_id(const xg_profile *profile, uint32_t id);
const xg_edge *xg_profile_find_edge(const xg_profile *profile, uint32_t caller, uint32_t callee);
/* May read debug information, so ask only about the functions that are shown. */
xg_location xg_function_location(const xg_profile *profile, const xg_function *function);

/* Whether a source file is of the system, or of a language's or a package's library. */
bool xg_is_library_file(const char *path);
/* The lines of its direct calls, in order, as an array of uint32_t to release, or NULL. The same
 * caution holds. */
GArray *xg_edge_sites(const xg_profile *profile, const xg_edge *edge);
/* Makes the array if need be, and keeps it in order and without repeats. */
void xg_add_sites(GArray **sites, const uint32_t *lines, guint count);

/* Whether the counts of an edge's lines add up to its own. */
bool xg_lines_add_up(const xg_edge *edge);

/* The time of all these calls, with that of the open ones if it is known. */
static inline uint64_t xg_calls_time(const xg_profile *profile, const xg_calls *calls) {
  return calls->open && profile->recording.times_open_calls ? MAX(calls->sum, calls->total)
                                                            : calls->sum;
}

/* The part of the function's self time in which it was blocked or suspended. */
static inline uint64_t xg_blocked_self(const xg_profile *profile, const xg_function *function) {
  const uint64_t blocked = function->blocked - MIN(function->blocked, function->calls.idle);
  return profile->recording.clock == XG_CLOCK_CPU ? 0 : MIN(blocked, function->calls.self);
}

/* The part of that in which it was suspended. Idle time is taken from both kinds alike. */
static inline uint64_t xg_suspended_self(const xg_profile *profile, const xg_function *function) {
  const uint64_t waited = xg_blocked_self(profile, function);
  return function->suspended >= function->blocked
             ? waited
             : (uint64_t)((double)waited * (double)function->suspended / (double)function->blocked);
}

uint64_t xg_idle_time(const xg_profile *profile);
bool xg_has_suspensions(const xg_profile *profile);
bool xg_has_library_functions(const xg_profile *profile);

/* Follows the name of a function whose time rests on a guess. */
static inline const char *xg_guess_mark(const xg_function *function) {
  return function && function->guessed ? " ?" : "";
}

/* After the self time of a function that has `holds_counted`. */
#define XG_HOLDING_MARK "*"

/* Whether its functions are the LLVM modules of Julia's timings. Goes by the extra columns, so it
 * also knows timings that were saved as a profile. */
bool xg_is_julia_profile(const xg_profile *profile);
#define XG_FIRST_JULIA_COLUMN "instructions before"

/* An error that lists the statistics the input has, unless it has this one. */
xg_error *xg_profile_require(const xg_profile *profile, xg_stat stat);
/* False if there is no such value, as for the median of calls that are all still open. The exact
 * form rounds a mean down. */
bool xg_calls_exact(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                    uint64_t *value);
bool xg_calls_value(const xg_profile *profile, const xg_calls *calls, xg_stat stat, double *value);
/* Whether the statistic is read off a histogram, and so only within 1%. */
bool xg_stat_is_approximate(const xg_profile *profile, xg_stat stat);

/* A value in the profile's unit: "9.77 µs", or "1.2M" where it counts something else. It is no
 * finer than the clock: "20 ns" or "<10 ns". */
xg_human xg_profile_human(const xg_profile *profile, double value);
/* The same for a statistic: "1.2M calls" for a count, and "~9.77 µs" if approximate. */
xg_human xg_stat_human(const xg_profile *profile, xg_stat stat, double value);
/* The same for a statistic of these calls, which shows whether it rests on samples. */
xg_human xg_calls_human(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                        double value);
/* "12.3%", or "~12%" if it rests on samples. */
xg_human xg_calls_share(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                        double value, double whole);
bool xg_stat_is_sampled(const xg_calls *calls, xg_stat stat);
uint64_t xg_samples_behind(const xg_calls *calls, xg_stat stat);
/* "~12 ms" or "<300 µs", for a time that this many samples gave, divided by `parts`. */
xg_human xg_sampled_human(const xg_profile *profile, double value, double samples, double parts);
/* For a stack's time, which if it is `sampled` has about a sample for each period. */
xg_human xg_stack_time_human(const xg_profile *profile, bool sampled, double value);
/* Seconds for a time with a known tick rate; any other value as it is. */
double xg_profile_seconds(const xg_profile *profile, double value);

#endif
