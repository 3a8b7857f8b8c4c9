#include "profile/recording.h"

#include "profile/labels.h"

#include <string.h>

const char *const xg_clock_names[] = {"own", "wall", "cpu", NULL};
static const char *const sampler_names[] = {"none", "perf", "timer", NULL};

static xg_error *read_number(const xg_json_token *token, uint64_t most, uint64_t *number) {
  guint64 value = 0;
  if (token->kind != XG_JSON_NUMBER ||
      !g_ascii_string_to_unsigned(token->text, 10, 0, most, &value, NULL))
    return xg_fail("'%s' is not a whole number in range", token->text);
  *number = value;
  return NULL;
}

static void keep_text(char **kept, const char *text) {
  if (!*kept && text && *text)
    *kept = g_strdup(text);
}

static void add_ids(GArray **list, const uint32_t *ids, guint count) {
  if (!*list)
    *list = g_array_new(FALSE, FALSE, sizeof *ids);
  g_array_append_vals(*list, ids, count);
}

static void merge_ids(GArray **list, const GArray *other) {
  if (other)
    add_ids(list, (const void *)other->data, other->len);
}

static void add_numbers(GArray **list, const void *numbers, size_t count) {
  if (!*list)
    *list = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  g_array_append_vals(*list, numbers, (guint)count);
}

void xg_add_site_totals(xg_recording *recording, const xg_site_total *totals, size_t count) {
  if (count)
    add_numbers(&recording->site_totals, totals, count * sizeof *totals / sizeof(uint64_t));
}

void xg_recording_leave_out_name(xg_recording *recording, const char *name) {
  if (!recording->left_out)
    recording->left_out = g_ptr_array_new_with_free_func(g_free);
  if (!g_ptr_array_find_with_equal_func(recording->left_out, name, g_str_equal, NULL))
    g_ptr_array_add(recording->left_out, g_strdup(name));
}

void xg_recording_add_span(xg_recording *recording, uint32_t id, const char *name) {
  if (!recording->spans)
    recording->spans = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_hash_table_insert(recording->spans, GUINT_TO_POINTER(id), g_strdup(name));
}

static xg_error *read_span(const xg_json_token *token, xg_recording *recording) {
  guint64 id = 0;
  if (!g_ascii_string_to_unsigned(token->key, 10, 0, UINT32_MAX, &id, NULL) ||
      !xg_is_span_id((uint32_t)id))
    return xg_fail("'%.40s' is not the id of a span", token->key);
  xg_recording_add_span(recording, (uint32_t)id, token->text);
  return NULL;
}

static xg_error *read_clock(const char *name, xg_recording *recording) {
  for (xg_clock clock = 0; xg_clock_names[clock]; clock++) {
    if (strcmp(name, xg_clock_names[clock]) == 0) {
      recording->clock = clock;
      recording->ours = recording->knows_waits = true;
      return NULL;
    }
  }
  return xg_fail("'%.40s' is not a clock; those are own, wall and cpu", name);
}

static xg_error *read_sampler(const char *name, xg_recording *recording) {
  for (recording->sampler = 0; sampler_names[recording->sampler]; recording->sampler++)
    if (strcmp(name, sampler_names[recording->sampler]) == 0)
      return NULL;
  recording->sampler = XG_NO_SAMPLER;
  return xg_fail("'%.40s' is not a sampler; those are perf, timer and none", name);
}

static xg_error *visit_member(xg_recording *recording, const xg_json_token *token) {
  const char *key = token->key;
  if (strcmp(key, "overhead_per_call") == 0) {
    recording->overhead_per_call = g_ascii_strtod(token->text, NULL);
    if (!(recording->overhead_per_call >= 0 && recording->overhead_per_call < UINT32_MAX))
      return xg_fail("'%s' cannot be the cost of a call", token->text);
  }
  if (strcmp(key, "clock") == 0)
    return read_clock(token->text, recording);
  if (strcmp(key, "sampler") == 0)
    return read_sampler(token->text, recording);
  if (strcmp(key, "partial") == 0)
    recording->partial = token->kind == XG_JSON_TRUE;
  if (strcmp(key, "times_open_calls") == 0)
    recording->times_open_calls = token->kind == XG_JSON_TRUE;
  keep_text(&recording->only, strcmp(key, "only") == 0 ? token->text : NULL);
  keep_text(&recording->skip, strcmp(key, "skip") == 0 ? token->text : NULL);
  keep_text(&recording->lost, strcmp(key, "lost") == 0 ? token->text : NULL);
  keep_text(&recording->unmeasured, strcmp(key, "unmeasured") == 0 ? token->text : NULL);
  uint64_t *number = strcmp(key, "min_duration_ns") == 0 ? &recording->min_duration_ns
                     : strcmp(key, "max_depth") == 0     ? &recording->max_depth
                     : strcmp(key, "clock_step") == 0    ? &recording->clock_step
                     : strcmp(key, "samples") == 0       ? &recording->samples
                     : strcmp(key, "sample_period") == 0 ? &recording->sample_period
                     : strcmp(key, "began") == 0         ? &recording->began
                     : strcmp(key, "ended") == 0         ? &recording->ended
                                                         : NULL;
  return number ? read_number(token, UINT64_MAX, number) : NULL;
}

static GArray **list_named(xg_recording *recording, const char *key) {
  return strcmp(key, "left_out") == 0    ? &recording->left_out_ids
         : strcmp(key, "counted") == 0   ? &recording->counted_ids
         : strcmp(key, "unsampled") == 0 ? &recording->unsampled_ids
         : strcmp(key, "sites") == 0     ? &recording->site_totals
                                         : NULL;
}

xg_error *xg_recording_take(xg_recording_parser *parser, const xg_json_token *token) {
  if (token->depth == parser->member_depth) {
    parser->list = token->kind == XG_JSON_ARRAY ? list_named(parser->recording, token->key) : NULL;
    parser->in_spans = token->kind == XG_JSON_OBJECT && strcmp(token->key, "spans") == 0;
    return token->kind == XG_JSON_NULL ? NULL : visit_member(parser->recording, token);
  }
  if (parser->in_spans && token->kind == XG_JSON_STRING && token->depth == parser->member_depth + 1)
    return read_span(token, parser->recording);
  if (!parser->list)
    return NULL;
  if (token->kind == XG_JSON_STRING && parser->list == &parser->recording->left_out_ids) {
    xg_recording_leave_out_name(parser->recording, token->text);
    return NULL;
  }
  const bool wide = parser->list == &parser->recording->site_totals;
  uint64_t number = 0;
  xg_error *error = read_number(token, wide ? UINT64_MAX : UINT32_MAX, &number);
  if (wide)
    add_numbers(parser->list, &number, !error);
  else
    add_ids(parser->list, &(uint32_t){(uint32_t)number}, !error);
  return error;
}

static xg_error *visit(void *parser, const xg_json_token *token) {
  return xg_recording_take(parser, token);
}

xg_error *xg_recording_parse(const char *json, size_t size, xg_recording *recording) {
  xg_json_visitor visitor = {.visit = visit,
                             .context = &(xg_recording_parser){recording, 1, NULL, false}};
  return xg_error_wrap(xg_json_visit_text(json, size, &visitor), "the account of its recording");
}

void xg_note_loss(xg_notes *notes, const char *title, const char *lost) {
  if (lost)
    xg_note(notes, "%s: " XG_LOSS_LEAD "%s", title, lost);
}

bool xg_recording_tells(const xg_recording *recording) {
  return recording->ours || recording->min_duration_ns || recording->max_depth || recording->lost;
}

void xg_recording_merge(xg_recording *recording, const xg_recording *other) {
  recording->ours |= other->ours;
  recording->knows_waits |= other->knows_waits;
  recording->partial |= other->partial;
  recording->overhead_per_call = MAX(recording->overhead_per_call, other->overhead_per_call);
  recording->estimated_overhead = MAX(recording->estimated_overhead, other->estimated_overhead);
  recording->min_duration_ns = MAX(recording->min_duration_ns, other->min_duration_ns);
  if (other->max_depth && (!recording->max_depth || other->max_depth < recording->max_depth))
    recording->max_depth = other->max_depth;
  if (other->ours)
    recording->clock = other->clock;
  keep_text(&recording->only, other->only);
  keep_text(&recording->skip, other->skip);
  keep_text(&recording->lost, other->lost);
  keep_text(&recording->unmeasured, other->unmeasured);
  recording->clock_step = MAX(recording->clock_step, other->clock_step);
  recording->samples += other->samples;
  recording->sample_period = MAX(recording->sample_period, other->sample_period);
  recording->sampler = MAX(recording->sampler, other->sampler);
  merge_ids(&recording->left_out_ids, other->left_out_ids);
  merge_ids(&recording->counted_ids, other->counted_ids);
  merge_ids(&recording->unsampled_ids, other->unsampled_ids);
  size_t site_count;
  const xg_site_total *sites = xg_site_totals(other, &site_count);
  xg_add_site_totals(recording, sites, site_count);
  for (guint i = 0; other->left_out && i < other->left_out->len; i++)
    xg_recording_leave_out_name(recording, other->left_out->pdata[i]);
}

void xg_recording_clear(xg_recording *recording) {
  g_clear_pointer(&recording->left_out_ids, g_array_unref);
  g_clear_pointer(&recording->counted_ids, g_array_unref);
  g_clear_pointer(&recording->unsampled_ids, g_array_unref);
  g_clear_pointer(&recording->site_totals, g_array_unref);
  g_clear_pointer(&recording->left_out, g_ptr_array_unref);
  g_clear_pointer(&recording->spans, g_hash_table_unref);
  g_free(recording->only);
  g_free(recording->skip);
  g_free(recording->lost);
  g_free(recording->unmeasured);
  *recording = (xg_recording){0};
}

static void write_number(xg_json *json, const char *key, uint64_t number) {
  if (number)
    xg_json_unsigned(json, key, number);
}

static void write_text(xg_json *json, const char *key, const char *text) {
  if (text)
    xg_json_string(json, key, text);
}

static void write_ids(xg_json *json, const GArray *ids) {
  for (guint i = 0; ids && i < ids->len; i++)
    xg_json_unsigned(json, NULL, g_array_index(ids, uint32_t, i));
}

static void write_list(xg_json *json, const char *key, const GArray *ids) {
  if (!ids || !ids->len)
    return;
  xg_json_open_array(json, key);
  write_ids(json, ids);
  xg_json_close_array(json);
}

static void write_span(void *id, void *name, void *json) {
  char key[16];
  g_snprintf(key, sizeof key, "%u", GPOINTER_TO_UINT(id));
  xg_json_string(json, key, name);
}

void xg_recording_write(const xg_recording *recording, const char *key, xg_json *json) {
  xg_json_open_object(json, key);
  if (recording->ours) {
    xg_json_string(json, "clock", xg_clock_names[recording->clock]);
    xg_json_unsigned(json, "overhead_per_call", (uint64_t)recording->overhead_per_call);
    xg_json_open_array(json, "left_out");
    for (guint i = 0; recording->left_out && i < recording->left_out->len; i++)
      xg_json_string(json, NULL, recording->left_out->pdata[i]);
    write_ids(json, recording->left_out ? NULL : recording->left_out_ids);
    xg_json_close_array(json);
    xg_json_string(json, "sampler", sampler_names[recording->sampler]);
  }
  write_list(json, "counted", recording->counted_ids);
  write_list(json, "unsampled", recording->unsampled_ids);
  if (recording->site_totals) {
    xg_json_open_array(json, "sites");
    for (guint i = 0; i < recording->site_totals->len; i++)
      xg_json_unsigned(json, NULL, g_array_index(recording->site_totals, uint64_t, i));
    xg_json_close_array(json);
  }
  if (recording->spans) {
    xg_json_open_object(json, "spans");
    g_hash_table_foreach(recording->spans, write_span, json);
    xg_json_close_object(json);
  }
  write_number(json, "samples", recording->samples);
  write_number(json, "sample_period", recording->sample_period);
  write_number(json, "clock_step", recording->clock_step);
  write_number(json, "min_duration_ns", recording->min_duration_ns);
  write_number(json, "max_depth", recording->max_depth);
  write_number(json, "began", recording->began);
  write_number(json, "ended", recording->ended);
  write_text(json, "only", recording->only);
  write_text(json, "skip", recording->skip);
  write_text(json, "lost", recording->lost);
  write_text(json, "unmeasured", recording->unmeasured);
  if (recording->partial)
    xg_json_bool(json, "partial", true);
  if (recording->times_open_calls)
    xg_json_bool(json, "times_open_calls", true);
  xg_json_close_object(json);
}
