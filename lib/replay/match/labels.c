#include "replay/match/labels.h"

#include <inttypes.h>

bool xg_is_label(const xg_batch_builder *builder, const xg_match_rules *rules,
                 const xg_event *event) {
  return rules->keeps_labels &&
         (event->kind == XG_ARGUMENT || (event->kind == XG_CUSTOM_EVENT && rules->events_label) ||
          (event->kind == XG_DETAILED &&
           builder->batch.details[event->id].kind == XG_LABEL_DETAIL));
}

static xg_label_source source_of(const xg_batch_builder *builder, const xg_event *event) {
  if (event->kind != XG_DETAILED)
    return event->kind == XG_ARGUMENT ? XG_LABEL_OF_ARGUMENT : XG_LABEL_OF_EVENT;
  return builder->batch.details[event->id].key ? XG_LABEL_OF_KEY : XG_LABEL_OF_PROBE;
}

static char *text_of(const xg_batch_builder *builder, const xg_event *event) {
  if (event->kind == XG_ARGUMENT)
    return g_strdup_printf(xg_looks_like_address(event->time) ? "0x%" PRIx64 : "%" PRIu64,
                           event->time);
  gsize size;
  if (event->kind == XG_CUSTOM_EVENT) {
    const char *bytes = g_bytes_get_data(builder->payloads->pdata[event->id], &size);
    return xg_label_of_event(bytes, size);
  }
  const uint32_t text = builder->batch.details[event->id].texts[0];
  const char *bytes = text ? builder->batch.texts + text - 1 : "";
  return xg_label_of(bytes, strlen(bytes));
}

bool xg_add_to_data(xg_batch_builder *builder, const xg_match_rules *rules, const xg_event *event,
                    uint32_t id, xg_call_data *data) {
  if (event->kind == XG_ARGUMENT && rules->has_spans && xg_is_span_id(id)) {
    data->queued = rules->counts_queues ? event->time : 0;
    return false;
  }
  if (event->kind == XG_ARGUMENT) {
    data->argument = event->time;
    data->has_argument = true;
  }
  if (!rules->keeps_labels || source_of(builder, event) <= data->source)
    return false;
  char *text = text_of(builder, event);
  data->label = xg_builder_keep_text(builder, text);
  data->source = source_of(builder, event);
  g_free(text);
  return true;
}

xg_error *xg_learn_row(xg_batch_builder *builder, const xg_match_rules *rules,
                       xg_registry *registry, uint32_t id, const char *label, uint32_t *function) {
  const uint32_t row = rules->rows ? xg_row_id(rules->rows, id, label) : id;
  return row == id ? NULL : xg_learn_function(&builder->known, registry, row, function);
}
