#include "syntax/zipped_xml.h"

#include "support/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <expat.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, MAX_TAG_BYTES = 1 << 20, NAMESPACE_END = ' ' };

typedef struct {
  const xg_input *input;
  uint64_t offset;
  struct archive *archive;
  char packed[BLOCK_BYTES], unpacked[BLOCK_BYTES];
} zip;

typedef struct {
  XML_Parser parser;
  const xg_xml_handlers *handlers;
  void *context;
  unsigned depth;
  uint64_t quiet_bytes; /* since the last event; expat buffers an unfinished tag */
  xg_error *error;
} parse;

static la_ssize_t read_packed(struct archive *archive, void *data, const void **block) {
  zip *file = data;
  size_t size;
  xg_error *error =
      xg_input_read_next(file->input, &file->offset, file->packed, BLOCK_BYTES, &size);
  *block = file->packed;
  if (!error)
    return (la_ssize_t)size;
  archive_set_error(archive, 0, "%s", xg_error_message(error));
  xg_error_free(error);
  return -1;
}

static la_int64_t seek_packed(struct archive *archive, void *data, la_int64_t offset, int whence) {
  (void)archive;
  zip *file = data;
  uint64_t from = whence == SEEK_END ? file->input->size : whence == SEEK_CUR ? file->offset : 0;
  file->offset = MIN(from + (uint64_t)offset, file->input->size);
  return (la_int64_t)file->offset;
}

static xg_error *fail_zip(zip *file) {
  const char *cause = archive_error_string(file->archive);
  return xg_fail("the zip archive is cut short or damaged (%s); copy or save it again",
                 cause ? cause : "no detail");
}

static xg_error *zip_open(const xg_input *input, zip **out) {
  zip *file = *out = g_new(zip, 1);
  file->input = input;
  file->offset = 0;
  file->archive = archive_read_new();
  archive_read_support_format_zip_seekable(file->archive);
  archive_read_set_read_callback(file->archive, read_packed);
  archive_read_set_seek_callback(file->archive, seek_packed);
  archive_read_set_callback_data(file->archive, file);
  return archive_read_open1(file->archive) == ARCHIVE_OK ? NULL : fail_zip(file);
}

static void zip_close(zip *file) {
  archive_read_free(file->archive);
  g_free(file);
}

/* *entry is NULL at the end. */
static xg_error *zip_next(zip *file, struct archive_entry **entry) {
  int status = archive_read_next_header(file->archive, entry);
  if (status == ARCHIVE_EOF)
    *entry = NULL;
  return status < ARCHIVE_WARN ? fail_zip(file) : NULL;
}

static const char *local_name(const char *name) {
  const char *end = strrchr(name, NAMESPACE_END);
  return end ? end + 1 : name;
}

const char *xg_xml_attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2)
    if (strcmp(local_name(*attributes), name) == 0)
      return attributes[1];
  return "";
}

static void after_event(parse *state) {
  state->quiet_bytes = 0;
  if (state->error)
    XML_StopParser(state->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes) {
  parse *state = data;
  if (!state->error && ++state->depth > XG_MAX_NESTING)
    state->error = xg_fail("XML nested deeper than the limit of %d", XG_MAX_NESTING);
  if (!state->error && state->handlers->start)
    state->error = state->handlers->start(state->context, local_name(name), attributes);
  after_event(state);
}

static void on_text(void *data, const char *bytes, int size) {
  parse *state = data;
  if (!state->error && state->handlers->text)
    state->error = state->handlers->text(state->context, bytes, (size_t)size);
  after_event(state);
}

static void on_end(void *data, const char *name) {
  parse *state = data;
  state->depth--;
  if (!state->error && state->handlers->end)
    state->error = state->handlers->end(state->context, local_name(name));
  after_event(state);
}

/* Office files have none, and its entities could expand without bound. */
static void on_doctype(void *data, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *system,
                       G_GNUC_UNUSED const char *public, G_GNUC_UNUSED int has_subset) {
  parse *state = data;
  state->error = xg_fail("XML with a DOCTYPE, which no spreadsheet writes; save the file again");
  after_event(state);
}

static xg_error *fail_too_large(uint64_t limit) {
  return xg_fail("it unpacks to more than the limit of %" PRIu64 " MiB; save the sheet as CSV",
                 limit >> 20);
}

static xg_error *feed(zip *file, parse *state, uint64_t limit) {
  for (uint64_t total = 0;;) {
    la_ssize_t size = archive_read_data(file->archive, file->unpacked, BLOCK_BYTES);
    if (size < 0)
      return fail_zip(file);
    if ((total += (uint64_t)size) > limit)
      return fail_too_large(limit);
    if ((state->quiet_bytes += (uint64_t)size) > MAX_TAG_BYTES)
      return xg_fail("an XML tag is longer than the limit of %d MiB", MAX_TAG_BYTES >> 20);
    if (XML_Parse(state->parser, file->unpacked, (int)size, size == 0) != XML_STATUS_OK)
      return state->error ? state->error
                          : xg_fail("its XML is damaged (%s); save the file again",
                                    XML_ErrorString(XML_GetErrorCode(state->parser)));
    if (size == 0)
      return NULL;
  }
}

static xg_error *parse_entry(zip *file, uint64_t limit, const xg_xml_handlers *handlers,
                             void *context) {
  parse state = {
      .parser = XML_ParserCreateNS(NULL, NAMESPACE_END), .handlers = handlers, .context = context};
  if (!state.parser)
    return xg_fail_memory();
  XML_SetUserData(state.parser, &state);
  XML_SetElementHandler(state.parser, on_start, on_end);
  XML_SetCharacterDataHandler(state.parser, on_text);
  XML_SetStartDoctypeDeclHandler(state.parser, on_doctype);
  xg_error *error = feed(file, &state, limit);
  XML_ParserFree(state.parser);
  return error;
}

static bool is_called(struct archive_entry *entry, const char *part) {
  const char *name = archive_entry_pathname(entry);
  return name && g_ascii_strcasecmp(name, part) == 0;
}

xg_error *xg_zipped_xml_read(const xg_input *input, const char *part, uint64_t limit,
                             const xg_xml_handlers *handlers, void *context) {
  zip *file;
  struct archive_entry *entry = NULL;
  xg_error *error = zip_open(input, &file);
  while (!error && !(error = zip_next(file, &entry)) && entry && !is_called(entry, part))
    continue;
  if (!error && !entry)
    error = xg_fail("the zip archive has no %s, so it is not an .xlsx workbook; unpack it, or save "
                    "it as .xlsx or CSV",
                    part);
  if (!error)
    error = (uint64_t)archive_entry_size(entry) > limit
                ? fail_too_large(limit)
                : parse_entry(file, limit, handlers, context);
  zip_close(file);
  return error;
}

xg_error *xg_zipped_xml_check(const xg_input *input) {
  zip *file;
  struct archive_entry *entry = NULL;
  xg_error *error = zip_open(input, &file);
  while (!error && !(error = zip_next(file, &entry)) && entry)
    error = parse_entry(file, UINT64_MAX, &(xg_xml_handlers){0}, NULL);
  zip_close(file);
  return error;
}
