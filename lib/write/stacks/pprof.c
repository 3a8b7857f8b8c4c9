/* pprof's gzipped profile. Protobuf messages merge when they are joined, so this writes one small
 * Profile for each string, function and sample, and never holds the whole. */
#include "pprof.pb-c.h"
#include "support/text/text.h"
#include "write/export.h"
#include "write/stacks/listing.h"

#define ZLIB_CONST
#include <zlib.h>

enum { MAPPING_ID = 1, GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8, BLOCK_BYTES = 16384 };

typedef struct {
  const xg_profile *profile;
  bool counted;
  GByteArray *pending; /* packed and not yet compressed */
  z_stream gzip;
  FILE *out;
  int64_t text_count;
} encoder;

static void compress_pending(encoder *to, int flush) {
  unsigned char block[BLOCK_BYTES];
  to->gzip.next_in = to->pending->data;
  to->gzip.avail_in = to->pending->len;
  do {
    to->gzip.next_out = block;
    to->gzip.avail_out = sizeof block;
    deflate(&to->gzip, flush);
    fwrite(block, 1, sizeof block - to->gzip.avail_out, to->out);
  } while (to->gzip.avail_out == 0);
  g_byte_array_set_size(to->pending, 0);
}

static void write_part(encoder *to, const Pprof__Profile *part) {
  guint start = to->pending->len;
  g_byte_array_set_size(to->pending, start + (guint)pprof__profile__get_packed_size(part));
  pprof__profile__pack(part, to->pending->data + start);
  if (to->pending->len >= BLOCK_BYTES)
    compress_pending(to, Z_NO_FLUSH);
}

/* Returns the text's index. That of NULL is 0, which stands for "". */
static int64_t write_text(encoder *to, const char *text) {
  if (!text)
    return 0;
  char *printable = xg_printable(text);
  Pprof__Profile part = PPROF__PROFILE__INIT;
  part.n_texts = 1;
  part.texts = &printable;
  write_part(to, &part);
  g_free(printable);
  return to->text_count++;
}

/* Returns the index of the type's name. */
static int64_t write_value_type(encoder *to, const char *name, const char *unit) {
  Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
  type.type_text = write_text(to, name);
  type.unit_text = write_text(to, unit);
  Pprof__Profile part = PPROF__PROFILE__INIT;
  part.n_value_types = 1;
  part.value_types = &(Pprof__ValueType *){&type};
  write_part(to, &part);
  return type.type_text;
}

static void write_header(encoder *to, xg_weighing weighing) {
  const xg_profile *profile = to->profile;
  write_text(to, "");
  int64_t calls = to->counted ? write_value_type(to, "calls", "count") : 0;
  int64_t self = profile->unit ? write_value_type(to, profile->unit, "count")
                               : write_value_type(to, "time", xg_export_unit(profile));
  /* Without a mapping that has its names already, pprof would look for a binary. */
  Pprof__Mapping mapping = PPROF__MAPPING__INIT;
  mapping.id = MAPPING_ID;
  mapping.file_text = write_text(to, profile->title);
  mapping.has_functions = mapping.has_files = mapping.has_lines = true;

  Pprof__Profile part = PPROF__PROFILE__INIT;
  part.n_mappings = 1;
  part.mappings = &(Pprof__Mapping *){&mapping};
  part.default_type_text = weighing == XG_WEIGH_CALLS ? calls : self;
  if (profile->ticks_per_second && !profile->unit)
    part.duration_nanoseconds = (int64_t)xg_export_value(profile, profile->duration);
  write_part(to, &part);
}

/* A function has one location, and both go by its index. */
static void write_function(encoder *to, uint32_t index) {
  const xg_function *source = &to->profile->functions[index];
  xg_location place = xg_function_location(to->profile, source);
  Pprof__Function function = PPROF__FUNCTION__INIT;
  Pprof__Line line = PPROF__LINE__INIT;
  Pprof__Location location = PPROF__LOCATION__INIT;
  function.id = line.function_id = location.id = index;
  function.name_text = write_text(to, source->name);
  function.symbol_text = write_text(to, source->symbol);
  function.file_text = write_text(to, place.file);
  function.first_line = line.line = place.line;
  location.mapping_id = MAPPING_ID;
  location.n_lines = 1;
  location.lines = &(Pprof__Line *){&line};

  Pprof__Profile part = PPROF__PROFILE__INIT;
  part.n_functions = part.n_locations = 1;
  part.functions = &(Pprof__Function *){&function};
  part.locations = &(Pprof__Location *){&location};
  write_part(to, &part);
}

static void write_sample(encoder *to, const xg_stack_step *step, uint64_t *frames,
                         Pprof__Label *label) {
  int64_t values[] = {(int64_t)MIN(step->stack->count, INT64_MAX),
                      (int64_t)xg_export_value(to->profile, step->stack->self)};
  Pprof__Sample sample = PPROF__SAMPLE__INIT;
  sample.n_location_ids = step->depth;
  sample.location_ids = frames;
  sample.n_values = 1 + to->counted;
  sample.values = values + !to->counted;
  sample.n_labels = label != NULL;
  sample.labels = &label;
  Pprof__Profile part = PPROF__PROFILE__INIT;
  part.n_samples = 1;
  part.samples = &(Pprof__Sample *){&sample};
  if (values[0] || values[1])
    write_part(to, &part);
}

static void write_samples(encoder *to, const xg_stack_walk *walk, bool per_thread) {
  uint64_t *frames = g_new(uint64_t, walk->deepest); /* filled from the end */
  Pprof__Label thread = PPROF__LABEL__INIT;
  thread.key_text = write_text(to, per_thread ? "thread" : NULL);
  for (const xg_stack_step *step = walk->steps + 1; step < walk->steps + walk->count; step++) {
    thread.number = step->thread;
    uint64_t *innermost = frames + walk->deepest - step->depth;
    *innermost = step->stack->function;
    write_sample(to, step, innermost, per_thread ? &thread : NULL);
  }
  g_free(frames);
}

static xg_error *encode(const xg_profile *profile, const xg_stack_listing *listing,
                        const xg_stack_walk *walk, FILE *out) {
  encoder to = {.profile = profile, .counted = profile->stats & XG_HAS(XG_STAT_COUNT), .out = out};
  if (deflateInit2(&to.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return xg_fail_memory();
  to.pending = g_byte_array_new();
  write_header(&to, listing->weighing);
  for (uint32_t i = 1; i < profile->function_count; i++)
    write_function(&to, i);
  write_samples(&to, walk, listing->per_thread);
  compress_pending(&to, Z_FINISH);
  deflateEnd(&to.gzip);
  g_byte_array_unref(to.pending);
  return NULL;
}

xg_error *xg_write_pprof(const xg_document *document, FILE *out) {
  xg_stack_listing listing = xg_listing_of(document);
  xg_stack_walk walk;
  xg_error *error = xg_stack_walk_to_list(document->profile, listing.weighing, &walk);
  if (!error)
    error = encode(document->profile, &listing, &walk, out);
  xg_stack_walk_clear(&walk);
  return error;
}
