#include "read/chrome/marks.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "support/limits.h"
#include "support/text/microseconds.h"
#include "support/text/units.h"
#include "syntax/json_tokens.h"

#include <string.h>

typedef enum {
  PHASE,
  NAME,
  START,
  DURATION,
  PROCESS,
  THREAD,
  STACK_FRAME,
  CATEGORY,
  FIELD_COUNT
} field;

static const char *const field_keys[FIELD_COUNT] = {"ph",  "name", "ts", "dur",
                                                    "pid", "tid",  "sf", "cat"};

typedef struct {
  xg_chrome_marks *result;
  unsigned event_depth; /* 0 outside the list of events */
  bool bare, listed, in_event, in_other_data, in_samples;
  uint64_t mark_count, ignored_count;

  /* The event being read. A field that it lacks is empty. */
  GString *fields[FIELD_COUNT];
  uint32_t stated_id;
  bool has_average;

  GHashTable *name_indexes, *named_threads;
  xg_index function_indexes; /* by name and stated id */
  xg_chrome_mark last_span;
  int64_t children_first_votes;
} parser;

typedef struct {
  bool bare, claimed, open;
} sniffing;

static xg_error *sniff(void *context, const xg_json_token *token) {
  sniffing *state = context;
  if (token->depth == 0) {
    state->bare = token->kind == XG_JSON_ARRAY;
    state->open = token->kind == XG_JSON_OBJECT;
  } else if (state->bare) {
    state->claimed = token->depth == 2 && strcmp(token->key, "ph") == 0;
  } else {
    state->claimed = token->depth == 1 && strcmp(token->key, "traceEvents") == 0;
  }
  return NULL;
}

bool xg_chrome_claims(const xg_input *input) {
  sniffing state = {0};
  xg_json_visit_head(input, &(xg_json_visitor){sniff, &state, &state.claimed, NULL});
  /* Other members may come before traceEvents, so an object longer than the head is claimed too. */
  return state.claimed || (state.open && input->head_size == XG_HEAD_BYTES);
}

static bool parse_id(const char *text, uint32_t *id) {
  guint64 number = 0;
  bool fits =
      g_ascii_isdigit(*text) && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
  *id = (uint32_t)number;
  return fits;
}

/* An id that is a name, such as "stream 7", gets a number counted down from the largest. */
static xg_error *read_thread(parser *state, const char *text, uint32_t *id) {
  if (parse_id(text, id) || !*text)
    return NULL;
  *id = GPOINTER_TO_UINT(g_hash_table_lookup(state->named_threads, text));
  if (*id)
    return NULL;
  guint count = g_hash_table_size(state->named_threads);
  if (count == XG_MAX_THREADS)
    return xg_fail("more than %d threads, which is the limit", XG_MAX_THREADS);
  *id = UINT32_MAX - count;
  g_hash_table_insert(state->named_threads, g_strdup(text), GUINT_TO_POINTER(*id));
  return NULL;
}

static xg_error *read_time(const parser *state, field which, int64_t *ticks) {
  const char *text = state->fields[which]->str;
  uint64_t rate = state->result->ticks_per_second;
  if (!*text)
    return xg_fail("an event of phase %s has no \"%s\"; give it one, in microseconds",
                   state->fields[PHASE]->str, field_keys[which]);
  if (!xg_parse_microseconds(text, rate ? rate : XG_NANOSECONDS, ticks))
    return xg_fail(
        "\"%s\" is '%.40s'; it must be a number of microseconds, and less than 146 years",
        field_keys[which], text);
  return NULL;
}

static xg_error *fail_functions(void) {
  return xg_fail("more than %d functions, which is the limit", XG_MAX_FUNCTIONS);
}

static xg_error *find_name(parser *state, const char *name, uint32_t *index) {
  GPtrArray *names = state->result->names;
  *index = GPOINTER_TO_UINT(g_hash_table_lookup(state->name_indexes, name));
  if (*index)
    return NULL;
  if (names->len > XG_MAX_FUNCTIONS)
    return fail_functions();
  if (strlen(name) > XG_MAX_NAME_BYTES)
    return xg_fail("a name is longer than %d bytes, which is the limit", XG_MAX_NAME_BYTES);
  *index = names->len;
  g_ptr_array_add(names, g_strdup(name));
  g_hash_table_insert(state->name_indexes, names->pdata[*index], GUINT_TO_POINTER(*index));
  return NULL;
}

static xg_error *find_function(parser *state, uint32_t *index) {
  const char *name = state->fields[NAME]->str;
  xg_chrome_function function = {.id = state->stated_id};
  /* llvm-xray, which writes "sf", calls a function by its id unless it has a name. */
  if (!function.id && state->fields[STACK_FRAME]->len)
    parse_id(name + (*name == '#'), &function.id);
  xg_error *error = find_name(state, *name ? name : "(unnamed)", &function.name);
  uint64_t key = xg_pair(function.name, function.id);
  *index = xg_index_find(&state->function_indexes, key);
  if (error || *index)
    return error;
  *index = state->result->functions->len;
  if (*index > XG_MAX_FUNCTIONS)
    return fail_functions();
  g_array_append_val(state->result->functions, function);
  return xg_index_add(&state->function_indexes, key, *index) ? NULL : xg_fail_memory();
}

static bool encloses(const xg_chrome_mark *outer, const xg_chrome_mark *inner) {
  return outer->process == inner->process && outer->thread == inner->thread &&
         outer->start <= inner->start && inner->end <= outer->end;
}

static xg_error *read_span(parser *state, xg_chrome_mark *mark) {
  /* Chrome gives an unfinished event no duration, and Perfetto gives it -1. */
  int64_t duration = -1;
  xg_error *error = state->fields[DURATION]->len ? read_time(state, DURATION, &duration) : NULL;
  mark->end = duration < 0 ? XG_NEVER : mark->start + duration;
  if (state->result->has_spans)
    state->children_first_votes +=
        encloses(mark, &state->last_span) - encloses(&state->last_span, mark);
  state->last_span = *mark;
  state->result->has_spans = true;
  return error;
}

static xg_error *add_mark(parser *state, char phase) {
  GString *const *fields = state->fields;
  xg_chrome_mark mark = {.phase = phase, .position = state->mark_count++};
  xg_error *error = read_time(state, START, &mark.start);
  if (!error)
    error = read_thread(state, fields[PROCESS]->str, &mark.process);
  if (!error) /* uftrace gives the main thread no id */
    error = read_thread(state, fields[fields[THREAD]->len ? THREAD : PROCESS]->str, &mark.thread);
  if (!error && phase != 'E')
    error = find_function(state, &mark.subject);
  else if (!error && fields[NAME]->len)
    error = find_name(state, fields[NAME]->str, &mark.subject);
  if (!error && phase == 'X')
    error = read_span(state, &mark);
  state->result->earliest = MIN(state->result->earliest, mark.start);
  return error ? error : xg_sorter_add(state->result->marks, &mark);
}

static xg_error *end_event(parser *state) {
  const GString *phase = state->fields[PHASE];
  /* clang's sums of its other events, which are no calls. */
  bool total = state->has_average && g_str_has_prefix(state->fields[NAME]->str, "Total ");
  bool of_wait =
      strcmp(state->fields[CATEGORY]->str, "xgraph.wait") == 0; /* `convert` adds those */
  bool call = phase->len == 1 && strchr("BEX", *phase->str) && !total && !of_wait;
  xg_error *error = call ? add_mark(state, *phase->str) : NULL;
  state->ignored_count += !call && !of_wait && strcmp(phase->str, "M") != 0;
  for (field i = 0; i < FIELD_COUNT; i++)
    g_string_truncate(state->fields[i], 0);
  state->stated_id = 0;
  state->has_average = false;
  return error;
}

static xg_error *visit_event(parser *state, const xg_json_token *token) {
  unsigned level = token->depth - state->event_depth;
  if (level == 0) {
    bool ends = state->in_event;
    state->in_event = token->kind == XG_JSON_OBJECT;
    if (!ends && !state->in_event)
      return xg_fail("the list of events holds something that is not an object; remove it");
    return ends ? end_event(state) : NULL;
  }
  for (field i = 0; level == 1 && i < FIELD_COUNT; i++)
    if (*token->key == *field_keys[i] && strcmp(token->key, field_keys[i]) == 0)
      g_string_assign(state->fields[i], token->text);
  if (level == 2 && strcmp(token->key, "func-id") == 0)
    parse_id(token->text, &state->stated_id);
  state->has_average |= level == 2 && strcmp(token->key, "avg ms") == 0;
  return NULL;
}

/* `convert` states the trace's tick rate before the events, so that ticks come back exactly. */
static void visit_other_data(parser *state, const xg_json_token *token) {
  if (token->depth == 1)
    state->in_other_data = strcmp(token->key, "otherData") == 0;
  guint64 rate;
  if (state->in_other_data && !state->listed && strcmp(token->key, "ticks-per-second") == 0 &&
      g_ascii_string_to_unsigned(token->text, 10, 0, XG_FINEST_TICK_RATE, &rate, NULL))
    state->result->ticks_per_second = rate;
}

static xg_error *visit(void *context, const xg_json_token *token) {
  parser *state = context;
  if (state->event_depth && token->depth >= state->event_depth)
    return visit_event(state, token);
  bool list = token->kind == XG_JSON_ARRAY &&
              (token->depth == 0 || (token->depth == 1 && strcmp(token->key, "traceEvents") == 0));
  state->event_depth = list ? token->depth + 1 : 0;
  state->bare |= list && token->depth == 0;
  state->listed |= list;
  state->ignored_count += token->depth == 2 && state->in_samples;
  if (token->depth == 1)
    state->in_samples = strcmp(token->key, "samples") == 0;
  visit_other_data(state, token);
  return NULL;
}

static int compare_starts(const void *left, const void *right) {
  return XG_COMPARE(((const xg_chrome_mark *)left)->start, ((const xg_chrome_mark *)right)->start);
}

static xg_error *judge(const parser *state) {
  if (!state->listed)
    return xg_fail(
        "it has no list called \"traceEvents\", so it is no Chrome trace, nor any other JSON "
        "that xgraph reads");
  if (!state->mark_count && state->ignored_count)
    return xg_fail("none of its events is a call (phase B, E or X); xgraph does not read samples, "
                   "counters or asynchronous events");
  return NULL;
}

xg_error *xg_chrome_marks_read(xg_input *input, xg_chrome_marks *result) {
  *result = (xg_chrome_marks){
      .marks = xg_sorter_create(sizeof(xg_chrome_mark), compare_starts, XG_SORTER_ROOM),
      .names = g_ptr_array_new_with_free_func(g_free),
      .functions = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(xg_chrome_function)), 1),
      .ticks_per_second = XG_NANOSECONDS,
  };
  g_ptr_array_add(result->names, NULL);
  parser state = {.result = result,
                  .name_indexes = g_hash_table_new(g_str_hash, g_str_equal),
                  .named_threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  for (field i = 0; i < FIELD_COUNT; i++)
    state.fields[i] = g_string_new(NULL);

  bool ended_early = false;
  xg_error *error = xg_json_visit(input, &(xg_json_visitor){visit, &state, NULL, &ended_early});
  /* A bare list may lack its bracket, so that a program can log until it dies. */
  result->cut = ended_early && (!state.bare || state.in_event);
  result->children_first = state.children_first_votes > 0;

  for (field i = 0; i < FIELD_COUNT; i++)
    g_string_free(state.fields[i], TRUE);
  xg_index_clear(&state.function_indexes);
  g_hash_table_unref(state.named_threads);
  g_hash_table_unref(state.name_indexes);
  return error ? error : judge(&state);
}

void xg_chrome_marks_clear(xg_chrome_marks *result) {
  xg_sorter_free(result->marks);
  g_ptr_array_unref(result->names);
  g_array_unref(result->functions);
}
