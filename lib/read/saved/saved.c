/* Saved profiles, as `-f json` writes them. See docs/json.md. */
#include "profile/saved.h"
#include "profile/threads.h"
#include "read/reader.h"
#include "read/saved/rows.h"
#include "support/containers/index.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
  IN_OTHER,
  IN_FUNCTIONS,
  IN_EDGES,
  IN_ANOMALIES,
  IN_COLUMNS,
  IN_RECORDING,
  IN_WAITS,
  SECTIONS
} section;

static const char *const section_keys[SECTIONS] = {
    "", "functions", "edges", "anomalies", "extra_columns", "recording", "waits"};

static section section_of(const char *key) {
  section found = SECTIONS - 1;
  while (found != IN_OTHER && strcmp(key, section_keys[found]) != 0)
    found--;
  return found;
}

/* What the outermost members say. They may come in any order, as after jq -S. */
typedef struct {
  char format[32];
  uint64_t version;
  bool familiar, foreign, complete;
} identity;

static xg_error *identify(void *context, const xg_json_token *token) {
  identity *seen = context;
  xg_error *error = NULL;
  if (token->depth != 1)
    return NULL;
  if (strcmp(token->key, "format") == 0)
    g_strlcpy(seen->format, token->text, sizeof seen->format);
  if (strcmp(token->key, "version") == 0 && token->kind == XG_JSON_NUMBER)
    error = xg_saved_number(token, UINT64_MAX, &seen->version);
  seen->familiar |= section_of(token->key) != IN_OTHER;
  seen->foreign |= strcmp(token->key, "traceEvents") == 0;
  seen->complete = *seen->format && seen->version;
  return error;
}

static bool claims(const xg_input *input) {
  identity seen = {0};
  xg_json_visit_head(input, &(xg_json_visitor){identify, &seen, .done = &seen.complete});
  return *seen.format ? g_str_has_prefix(seen.format, "xgraph-") : seen.familiar && !seen.foreign;
}

/* Before all else, since a newer version's rows may look like nonsense. */
static xg_error *check_identity(xg_input *input) {
  identity seen = {0};
  xg_error *error =
      xg_json_visit(input, &(xg_json_visitor){identify, &seen, .done = &seen.complete});
  if (error)
    return error;
  if (strcmp(seen.format, XG_SAVED_FORMAT) != 0)
    return xg_fail("this JSON is not a saved profile, as its \"format\" is not \"" XG_SAVED_FORMAT
                   "\"; save one with xgraph TRACE -o FILE.json");
  if (!seen.version)
    return xg_fail("a saved profile needs a \"version\", a number from 1");
  if (seen.version > XG_SAVED_VERSION)
    return xg_fail("this profile has format version %" PRIu64 ", which is newer than the version "
                   "%d that this xgraph reads; upgrade xgraph, or save the profile again",
                   seen.version, XG_SAVED_VERSION);
  return NULL;
}

/* Which numbers the rows of one list have. */
typedef struct {
  unsigned in_some;
  unsigned missing; /* from some row that should have them */
} coverage;

typedef struct {
  xg_profile *profile;
  section inside;
  unsigned sections_seen;
  xg_saved_row row;
  xg_hold hold;
  xg_recording_parser recording;
  coverage functions, edges;
  guint fewest_extras, most_extras;
} reading;

static const unsigned further_percentiles = ~0u << (XG_FIELD_PERCENTILES + XG_USUAL_PERCENTILES);
static const unsigned of_timed_calls = XG_HAS(XG_STAT_COUNT) | XG_HAS(XG_STAT_MIN) |
                                       XG_HAS(XG_STAT_MAX) | XG_HAS(XG_FIELD_SELF_MED) |
                                       ~0u << XG_FIELD_PERCENTILES;

static void cover(coverage *list, const xg_saved_row *row) {
  bool all_open = (row->given & XG_HAS(XG_STAT_COUNT)) && !row->numbers[XG_STAT_COUNT];
  /* A counted row stands for what its trace had, though it has no durations itself. */
  const unsigned given = row->given | (row->untimed ? of_timed_calls : 0);
  list->in_some |= given & ~(row->untimed ? further_percentiles : 0);
  list->missing |= all_open ? 0 : ~given;
}

static xg_error *end_row(reading *state) {
  const xg_saved_row *row = &state->row;
  if (state->inside == IN_EDGES) {
    cover(&state->edges, row);
    return xg_saved_row_add_edge(row, state->profile);
  }
  cover(&state->functions, row);
  if (row->extras->len) {
    state->fewest_extras = MIN(state->fewest_extras, row->extras->len);
    state->most_extras = MAX(state->most_extras, row->extras->len);
  }
  return xg_saved_row_add_function(row, state->profile);
}

static xg_error *take_row_token(reading *state, const xg_json_token *token) {
  if (token->depth >= XG_SAVED_MEMBER_DEPTH)
    return xg_saved_row_take(&state->row, token, state->profile);
  if (token->kind == XG_JSON_END)
    return end_row(state);
  xg_saved_row_restart(&state->row);
  return xg_saved_expect(token, XG_JSON_OBJECT);
}

static xg_error *take_anomaly(xg_profile *profile, const xg_json_token *token) {
  for (size_t i = 0; token->depth == 2 && i < G_N_ELEMENTS(xg_anomaly_fields); i++)
    if (strcmp(token->key, xg_anomaly_fields[i].key) == 0)
      return xg_saved_number(token, UINT64_MAX, xg_anomaly_field(&profile->anomalies, i));
  return NULL;
}

static xg_error *take_hold_token(xg_profile *profile, xg_hold *hold, const xg_json_token *token) {
  if (token->depth == XG_SAVED_MEMBER_DEPTH) {
    const char **name = strcmp(token->key, "function") == 0 ? &hold->waiter
                        : strcmp(token->key, "holder") == 0 ? &hold->holder
                                                            : NULL;
    uint64_t *number = strcmp(token->key, "count") == 0   ? &hold->count
                       : strcmp(token->key, "total") == 0 ? &hold->total
                                                          : NULL;
    return name     ? xg_saved_text(token, profile, name)
           : number ? xg_saved_number(token, UINT64_MAX, number)
                    : NULL;
  }
  if (token->depth > XG_SAVED_MEMBER_DEPTH || token->kind == XG_JSON_OBJECT)
    return NULL;
  if (!hold->waiter || !hold->holder)
    return xg_fail("each of the \"waits\" needs a \"function\" and a \"holder\"");
  xg_add_hold(profile, *hold);
  *hold = (xg_hold){0};
  return NULL;
}

static xg_error *take_column(xg_profile *profile, const xg_json_token *token) {
  const char *title = NULL;
  xg_error *error = xg_saved_text(token, profile, &title);
  if (!error)
    g_ptr_array_add(profile->extra_columns, (char *)title);
  return error;
}

static xg_error *take_setting(xg_profile *profile, const xg_json_token *token) {
  const char *key = token->key;
  uint64_t deepest = profile->deepest;
  xg_error *error = NULL;
  if (strcmp(key, "ticks_per_second") == 0)
    error = xg_saved_number(token, UINT64_MAX, &profile->ticks_per_second);
  else if (strcmp(key, "runs") == 0)
    error = xg_saved_number(token, UINT64_MAX, &profile->runs);
  else if (strcmp(key, "filtered") == 0)
    error = xg_saved_flag(token, &profile->filtered);
  else if (strcmp(key, "threads") == 0)
    error = xg_saved_number(token, UINT64_MAX, &profile->threads);
  else if (strcmp(key, "duration") == 0)
    error = xg_saved_number(token, UINT64_MAX, &profile->duration);
  else if (strcmp(key, "deepest") == 0)
    error = xg_saved_number(token, UINT32_MAX, &deepest);
  else if (strcmp(key, "unit") == 0)
    error = xg_saved_text(token, profile, &profile->unit);
  else if (strcmp(key, "source") == 0)
    error = xg_saved_text(token, profile, &profile->format);
  else if (strcmp(key, "approximate") == 0)
    error = xg_saved_flag(token, &profile->approximate);
  else if (strcmp(key, "renumbered") == 0)
    error = xg_saved_flag(token, &profile->renumbered);
  profile->deepest = (uint32_t)deepest;
  return error;
}

static xg_error *take_outermost(reading *state, const xg_json_token *token) {
  if (token->kind == XG_JSON_END || token->kind == XG_JSON_NULL)
    return NULL;
  state->inside = section_of(token->key);
  if (state->inside == IN_OTHER)
    return take_setting(state->profile, token);
  if (state->sections_seen & XG_HAS(state->inside))
    return xg_fail("\"%s\" is there twice", token->key);
  state->sections_seen |= XG_HAS(state->inside);
  bool has_members = state->inside == IN_ANOMALIES || state->inside == IN_RECORDING;
  return xg_saved_expect(token, has_members ? XG_JSON_OBJECT : XG_JSON_ARRAY);
}

static xg_error *take_token(void *context, const xg_json_token *token) {
  reading *state = context;
  if (token->depth <= 1)
    return token->depth ? take_outermost(state, token) : NULL;
  switch (state->inside) {
  case IN_FUNCTIONS:
  case IN_EDGES:
    return take_row_token(state, token);
  case IN_ANOMALIES:
    return take_anomaly(state->profile, token);
  case IN_RECORDING:
    return xg_recording_take(&state->recording, token);
  case IN_WAITS:
    return take_hold_token(state->profile, &state->hold, token);
  case IN_COLUMNS:
    return take_column(state->profile, token);
  default:
    return NULL;
  }
}

static xg_error *link_edge(xg_edge *edge, const xg_index *functions, xg_index *edges) {
  uint32_t caller = xg_index_find(functions, edge->caller);
  uint32_t callee = xg_index_find(functions, edge->callee);
  if (!callee || (!caller && edge->caller != XG_ROOT))
    return xg_fail("edge %" PRIu32 " -> %" PRIu32 ": no function has the id %" PRIu32, edge->caller,
                   edge->callee, callee ? edge->caller : edge->callee);
  if (xg_index_find(edges, xg_pair(caller, callee)))
    return xg_fail("edge %" PRIu32 " -> %" PRIu32 " is there twice", edge->caller, edge->callee);
  edge->caller = caller;
  edge->callee = callee;
  return xg_index_add(edges, xg_pair(caller, callee), 1) ? NULL : xg_fail_memory();
}

/* Turns the edges' ids into indexes. */
static xg_error *link_edges(xg_profile *profile) {
  xg_index functions = {0}, edges = {0};
  xg_error *error = NULL;
  for (uint32_t i = 1; i < profile->function_count && !error; i++) {
    uint32_t id = profile->functions[i].id;
    if (xg_index_find(&functions, id))
      error = xg_fail("two functions have the id %" PRIu32, id);
    else if (!xg_index_add(&functions, id, i))
      error = xg_fail_memory();
  }
  for (size_t i = 0; i < profile->edge_count && !error; i++)
    error = link_edge(&profile->edges[i], &functions, &edges);
  xg_index_clear(&edges);
  xg_index_clear(&functions);
  return error;
}

/* An edge without a total or self time of its own gets its share of the callee's. */
static void apportion(xg_profile *profile, unsigned missing) {
  for (size_t i = 0; i < profile->edge_count; i++) {
    xg_calls *calls = &profile->edges[i].calls;
    const xg_calls *callee = &profile->functions[profile->edges[i].callee].calls;
    long double share = calls->sum < callee->sum ? (long double)calls->sum / callee->sum : 1;
    if (missing & XG_HAS(XG_STAT_TOTAL))
      calls->total = (uint64_t)(share * callee->total + 0.25L);
    if (missing & XG_HAS(XG_STAT_SELF))
      calls->self = (uint64_t)(share * callee->self + 0.25L);
  }
  xg_note(profile->notes, "the saved profile's edges have no self or total time, so each got a "
                          "share of its callee's by its sum");
}

static xg_error *fail_uneven(const xg_profile *profile, unsigned fields) {
  int field = g_bit_nth_lsf(fields, -1);
  xg_stat stat = field < XG_FIELD_PERCENTILES
                     ? (xg_stat){(xg_stat_kind)field, 0}
                     : XG_PERCENTILE(profile->percentiles[field - XG_FIELD_PERCENTILES]);
  return xg_fail("some functions or edges lack \"%s\"; give it to all of them or to none",
                 xg_stat_name(stat).text);
}

/* The profile has the statistics that its functions have. */
static xg_error *settle_statistics(reading *state) {
  xg_profile *profile = state->profile;
  unsigned has = state->functions.in_some, shares = XG_HAS(XG_STAT_SELF) | XG_HAS(XG_STAT_TOTAL);
  unsigned percentiles = (XG_HAS(profile->percentile_count) - 1) << XG_FIELD_PERCENTILES;
  if (!state->functions.missing) /* no call ended, so nothing says otherwise */
    has = ~0u;
  unsigned promised = (has & XG_HAS_ALL_STATS) | (has & percentiles ? percentiles : 0);
  unsigned derived = has & XG_HAS(XG_STAT_SUM) ? shares & ~state->edges.in_some : 0;
  unsigned uneven = promised & (state->functions.missing | (state->edges.missing & ~derived));
  if (uneven)
    return fail_uneven(profile, uneven);
  if (!promised)
    return xg_fail("its functions have no statistic, such as \"self\" or \"count\"");
  if (promised & derived & state->edges.missing)
    apportion(profile, promised & derived);
  profile->stats = promised & XG_HAS_ALL_STATS;
  if (promised & percentiles)
    profile->stats |= XG_HAS(XG_STAT_PERCENTILE);
  if ((has & XG_HAS(XG_STAT_COUNT)) && (has & XG_HAS(XG_STAT_SUM)))
    profile->stats |= XG_HAS(XG_STAT_MEAN);
  profile->has_self_med = !(state->functions.missing & XG_HAS(XG_FIELD_SELF_MED));
  return NULL;
}

static xg_error *settle(reading *state) {
  xg_profile *profile = state->profile;
  guint columns = profile->extra_columns->len;
  if (!profile->runs)
    return xg_fail("\"runs\" must be at least 1");
  if (!(state->sections_seen & XG_HAS(IN_FUNCTIONS)))
    return xg_fail("a saved profile needs a list of \"functions\"");
  for (size_t i = 1; columns && i < profile->function_count; i++)
    if (!profile->functions[i].extras)
      state->fewest_extras = 0;
  if (state->most_extras > columns || state->fewest_extras < columns)
    return xg_fail("each function needs as many \"extras\" as there are \"extra_columns\"");
  profile->recording.knows_waits &= (state->functions.in_some & XG_HAS(XG_FIELD_BLOCKED)) != 0;
  xg_error *error = link_edges(profile);
  return error ? error : settle_statistics(state);
}

static xg_error *read_profile(xg_input *input, G_GNUC_UNUSED const xg_read_options *options,
                              xg_profile *profile) {
  reading state = {.profile = profile,
                   .recording = {&profile->recording, 2, NULL, false},
                   .fewest_extras = G_MAXUINT};
  xg_saved_row_init(&state.row);
  xg_error *error = check_identity(input);
  if (!error)
    error = xg_json_visit(input, &(xg_json_visitor){.visit = take_token, .context = &state});
  if (!error)
    error = settle(&state);
  xg_saved_row_clear(&state.row);
  return error;
}

const xg_reader xg_saved_reader = {.name = XG_SAVED_READER,
                                   .claims = claims,
                                   .mark = "\"xgraph-profile\"",
                                   .read_profile = read_profile};
