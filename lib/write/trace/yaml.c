/* llvm-xray's YAML form of a trace, a record on each line. */
#include "syntax/yaml.h"
#include "support/containers/append.h"
#include "write/trace/conversion.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[] = {
    [XG_ENTER] = "function-enter",         [XG_EXIT] = "function-exit",
    [XG_TAIL_EXIT] = "function-tail-exit", [XG_ENTER_WITH_ARGUMENT] = "function-enter-arg",
    [XG_CUSTOM_EVENT] = "custom-event",    [XG_TYPED_EVENT] = "typed-event",
};

typedef struct {
  const xg_document *document;
  GHashTable *spellings; /* each id's func-id and function */
  GString *text;
  FILE *out;
  bool has_records;
} encoder;

static const char *spell_function(encoder *to, uint32_t id) {
  char *spelling = g_hash_table_lookup(to->spellings, GUINT_TO_POINTER(id));
  if (spelling)
    return spelling;
  char *name = xg_conversion_name(to->document, id);
  GString *text = g_string_new(NULL);
  g_string_printf(text, ", func-id: %" PRId32 ", function: ", (int32_t)id);
  xg_append_yaml_text(text, name, strlen(name));
  g_free(name);
  spelling = g_string_free(text, FALSE);
  g_hash_table_insert(to->spellings, GUINT_TO_POINTER(id), spelling);
  return spelling;
}

static xg_error *write_record(void *context, const xg_record *record) {
  encoder *to = context;
  GString *text = to->text;
  to->has_records = true;
  xg_append_number(text, "\n  - { type: ", record->payload_type);
  xg_append(text, spell_function(to, record->id));
  for (size_t i = 0; i < record->argument_count; i++)
    xg_append_number(text, i ? ", " : ", args: [ ", record->arguments[i]);
  xg_append_number(text, record->argument_count ? " ], cpu: " : ", cpu: ", record->cpu);
  if (record->thread)
    xg_append_number(text, ", thread: ", record->thread);
  if (record->process)
    xg_append_number(text, ", process: ", record->process);
  xg_append(text, ", kind: ");
  xg_append(text, kind_names[record->kind]);
  xg_append_number(text, ", tsc: ", record->time);
  if (record->payload_size) {
    xg_append(text, ", data: ");
    xg_append_yaml_text(text, record->payload, record->payload_size);
    xg_append(text, " }");
  } else {
    xg_append(text, ", data: '' }");
  }
  xg_flush_when_long(text, to->out);
  return NULL;
}

xg_error *xg_write_yaml_trace(const xg_document *document, FILE *out) {
  xg_stream *trace = document->stream;
  encoder to = {document, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_string_new(NULL), out,
                false};
  /* llvm-xray reads no other version. */
  g_string_printf(to.text,
                  "---\nheader:\n  version:         1\n  type:            %d\n"
                  "  constant-tsc:    %s\n  nonstop-tsc:     %s\n  cycle-frequency: %" PRIu64
                  "\nrecords:",
                  trace->fdr, trace->constant_tsc ? "true" : "false",
                  trace->nonstop_tsc ? "true" : "false", trace->ticks_per_second);
  xg_error *error = trace->records(trace, document->conversion->by_time, write_record, &to);
  if (!error)
    xg_append(to.text, to.has_records ? "\n...\n" : "         []\n...\n");
  xg_flush_and_free(to.text, out);
  g_hash_table_unref(to.spellings);
  return error;
}
