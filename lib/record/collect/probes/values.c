/* Keeps what the probes have read until the entry that it belongs to. */
#include "record/collect/frames.h"

#include <string.h>

void xg_probes_clear(xg_probes *probes) {
  for (uint32_t i = 0; i < probes->count; i++)
    xg_wording_clear(&probes->all[i].wording);
  for (guint i = 0; probes->specs && i < probes->specs->all->len; i++)
    xg_error_free(probes->problems[i]);
  g_free(probes->problems);
  g_clear_pointer(&probes->waiting, g_hash_table_unref);
  xg_probe_specs_unref(probes->specs);
  *probes = (xg_probes){0};
}

void xg_forget_values(xg_entry_values *values) {
  while (values->span_count)
    g_free(values->spans[--values->span_count].value);
  g_string_truncate(values->label, 0);
  values->has_label = false;
  values->id = 0;
}

void xg_free_values(xg_entry_values *values) {
  if (!values)
    return;
  xg_forget_values(values);
  g_string_free(values->label, TRUE);
  g_free(values);
}

static xg_entry_values *values_for(xg_thread_log *thread, uint32_t id, bool is_first) {
  if (!thread->values) {
    thread->values = g_new0(xg_entry_values, 1);
    thread->values->label = g_string_new(NULL);
  }
  if (is_first || thread->values->id != id)
    xg_forget_values(thread->values);
  thread->values->id = id;
  return thread->values;
}

void xg_handle_value(xg_thread_log *thread, uint32_t marked, uint64_t time) {
  const xg_placed_probe *probe = xg_probe_of(&thread->collector->probes, marked);
  xg_probed_value read;
  if (!probe || thread->payload->len < sizeof read)
    return;
  const uint8_t *text = thread->payload->data;
  const size_t size = thread->payload->len - sizeof read;
  memcpy(&read, text + size, sizeof read);
  xg_entry_values *values = values_for(thread, probe->id, marked & XG_VALUE_FIRST);
  if (probe->spec->purpose == XG_FOR_LABEL) {
    const bool is_read = !(marked & XG_VALUE_UNREAD);
    g_string_append(values->label, values->label->len && is_read ? " " : "");
    if (is_read)
      xg_append_value(values->label, &probe->wording, read.number, text, size);
    values->has_label = true;
  } else if (probe->spec->purpose == XG_FOR_SPAN_END && read.began &&
             values->span_count < XG_MOST_SPANS) {
    GString *value = probe->wording.kind ? g_string_new(NULL) : NULL;
    if (value)
      xg_append_value(value, &probe->wording, read.number, text, size);
    values->spans[values->span_count++] = (struct xg_ended_span){
        thread->collector->functions->spans[probe->spec->span].id, time - MIN(time, read.began),
        value ? xg_label_of(value->str, value->len) : NULL};
    if (value)
      g_string_free(value, TRUE);
  }
}

void xg_label_frame(xg_thread_log *thread, char *label, bool is_key) {
  xg_open_frame *frame = &thread->frames[thread->depth];
  xg_entry *entry = &thread->entries[thread->depth];
  if (frame->flags & XG_FRAME_LABELLED) {
    g_free(label);
    return;
  }
  frame->flags |= label ? XG_FRAME_LABELLED : 0;
  entry->label = label;
  entry->label_is_key = is_key;
}

void xg_drop_label(xg_thread_log *thread, size_t depth) {
  if (thread->frames[depth].flags & XG_FRAME_LABELLED)
    g_free(thread->entries[depth].label);
  thread->frames[depth].flags &= ~(uint32_t)XG_FRAME_LABELLED;
}
