#include "syntax/workbook.h"

#include "support/limits.h"
#include "syntax/zipped_xml.h"

#include <string.h>

enum {
  MAX_INDEX_BYTES = 4 << 20, /* of the parts that only list other parts */
  MAX_PART_BYTES = 128 << 20,
  MAX_CELL_BYTES = 1 << 17,
  MAX_SHEET_TEXT = 2 * MAX_PART_BYTES, /* with each use of a shared string counted */
  CHUNK_BYTES = 4096,
  LETTERS = 26,
};

typedef struct {
  const char *name, *part;
} sheet_entry;

struct xg_workbook {
  xg_input *input;
  GStringChunk *texts;
  char *folder;      /* that the targets of relations start from */
  GHashTable *parts; /* by the id of their relation */
  const char *main_part, *strings_part;
  GArray *sheets;
  GPtrArray *strings; /* NULL until a sheet is read */
};

/* Collects the text of one shared string or cell. */
typedef struct {
  xg_workbook *book;
  GString *value, *formula, *sink;
  bool phonetic; /* inside a reading aid, which is not part of the text */

  xg_row_visitor *visit;
  void *context;
  GStringChunk *row_texts;
  xg_csv_cell *cells;
  GArray *filled; /* the columns to empty again, so that a sparse row costs little */
  size_t line, width, next_column, text_bytes;
  bool shared, computed; /* computed: the formula's result is text, and may be empty */
} collector;

static bool is(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

static xg_error *start_relation(void *context, const char *element, const char **attributes) {
  xg_workbook *book = context;
  if (!is(element, "Relationship"))
    return NULL;
  char *path = g_canonicalize_filename(xg_xml_attribute(attributes, "Target"), book->folder);
  char *part = g_string_chunk_insert(book->texts, path + 1);
  g_free(path);
  const char *type = xg_xml_attribute(attributes, "Type");
  if (g_str_has_suffix(type, "/officeDocument"))
    book->main_part = part;
  else if (g_str_has_suffix(type, "/sharedStrings"))
    book->strings_part = part;
  else if (g_str_has_suffix(type, "/worksheet"))
    g_hash_table_insert(book->parts, g_strdup(xg_xml_attribute(attributes, "Id")), part);
  return NULL;
}

static xg_error *start_sheet(void *context, const char *element, const char **attributes) {
  xg_workbook *book = context;
  const char *part = g_hash_table_lookup(book->parts, xg_xml_attribute(attributes, "id"));
  if (is(element, "sheet") && part) {
    sheet_entry sheet = {g_string_chunk_insert(book->texts, xg_xml_attribute(attributes, "name")),
                         part};
    g_array_append_val(book->sheets, sheet);
  }
  return NULL;
}

/* Reads the list of parts that `part` refers to, or that of the package if it is "". */
static xg_error *read_relations(xg_workbook *book, const char *part) {
  const char *slash = strrchr(part, '/'), *name = slash ? slash + 1 : part;
  g_free(book->folder);
  book->folder = g_strdup_printf("/%.*s", (int)(name - part), part);
  char *relations = g_strdup_printf("%s_rels/%s.rels", book->folder + 1, name);
  xg_error *error = xg_zipped_xml_read(book->input, relations, MAX_INDEX_BYTES,
                                       &(xg_xml_handlers){.start = start_relation}, book);
  g_free(relations);
  return error;
}

xg_error *xg_workbook_open(xg_input *input, xg_workbook **out) {
  xg_workbook *book = g_new(xg_workbook, 1);
  *book = (xg_workbook){.input = input,
                        .texts = g_string_chunk_new(CHUNK_BYTES),
                        .parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .main_part = "xl/workbook.xml",
                        .sheets = g_array_new(FALSE, FALSE, sizeof(sheet_entry))};
  xg_error *error = xg_input_complete(input, XG_MAX_WHOLE_FILE);
  if (!error)
    error = read_relations(book, "");
  if (!error)
    error = read_relations(book, book->main_part);
  if (!error)
    error = xg_zipped_xml_read(input, book->main_part, MAX_INDEX_BYTES,
                               &(xg_xml_handlers){.start = start_sheet}, book);
  if (!error && !book->sheets->len)
    error = xg_fail("this document has no sheets; name an .xlsx workbook or a CSV file");
  if (error)
    xg_workbook_close(book);
  else
    *out = book;
  return error;
}

void xg_workbook_close(xg_workbook *book) {
  if (!book)
    return;
  g_string_chunk_free(book->texts);
  g_free(book->folder);
  g_hash_table_unref(book->parts);
  g_array_unref(book->sheets);
  if (book->strings)
    g_ptr_array_unref(book->strings);
  g_free(book);
}

size_t xg_workbook_sheet_count(const xg_workbook *book) {
  return book->sheets->len;
}

const char *xg_workbook_sheet_name(const xg_workbook *book, size_t sheet) {
  return g_array_index(book->sheets, sheet_entry, sheet).name;
}

xg_column_letters xg_column_name(size_t column) {
  xg_column_letters name = {{0}};
  for (size_t rest = column % XG_SHEET_COLUMNS + 1; rest; rest = (rest - 1) / LETTERS)
    name.text[strlen(name.text)] = (char)('A' + (rest - 1) % LETTERS);
  g_strreverse(name.text);
  return name;
}

/* A cell or row may leave out its place, and then follows the one before it. */
static void start_cell(collector *state, const char **attributes) {
  size_t number = 0;
  const char *place = xg_xml_attribute(attributes, "r");
  for (; g_ascii_isupper(*place) && number <= XG_SHEET_COLUMNS; place++)
    number = number * LETTERS + (size_t)(*place - 'A' + 1);
  if (number)
    state->next_column = number - 1;
  state->shared = is(xg_xml_attribute(attributes, "t"), "s");
  state->computed = is(xg_xml_attribute(attributes, "t"), "str");
}

static xg_error *start_element(void *context, const char *element, const char **attributes) {
  collector *state = context;
  state->sink = NULL;
  if (is(element, "v") || (is(element, "t") && !state->phonetic)) {
    state->sink = state->value;
  } else if (is(element, "f")) {
    state->sink = g_string_assign(state->formula, "=");
  } else if (is(element, "rPh")) {
    state->phonetic = true;
  } else if (is(element, "row")) {
    guint64 line = state->line + 1;
    g_ascii_string_to_unsigned(xg_xml_attribute(attributes, "r"), 10, 1, XG_SHEET_ROWS, &line,
                               NULL);
    state->line = line;
    state->next_column = 0;
  } else if (is(element, "c")) {
    start_cell(state, attributes);
  }
  return NULL;
}

static xg_error *add_text(void *context, const char *bytes, size_t size) {
  collector *state = context;
  if (state->sink && g_string_append_len(state->sink, bytes, (gssize)size)->len > MAX_CELL_BYTES)
    return xg_fail("a cell is longer than the limit of %d KiB", MAX_CELL_BYTES >> 10);
  return NULL;
}

static void end_text(collector *state, const char *element) {
  state->sink = NULL;
  state->phonetic &= !is(element, "rPh");
}

static xg_error *end_in_strings(void *context, const char *element) {
  collector *state = context;
  end_text(state, element);
  if (is(element, "si")) {
    g_ptr_array_add(state->book->strings,
                    g_strstrip(g_string_chunk_insert(state->book->texts, state->value->str)));
    g_string_truncate(state->value, 0);
  }
  return NULL;
}

static xg_error *cell_text(collector *state, const char **text) {
  const GPtrArray *strings = state->book->strings;
  const GString *own = state->value->len || state->computed ? state->value : state->formula;
  *text = g_strstrip(g_string_chunk_insert(state->row_texts, own->str));
  if (!state->shared || !**text)
    return NULL;
  guint64 index = 0;
  if (!g_ascii_string_to_unsigned(*text, 10, 0, G_MAXUINT, &index, NULL) || index >= strings->len)
    return xg_fail("row %zu: a cell refers to text that is not there; save the file again",
                   state->line);
  *text = strings->pdata[index];
  if ((state->text_bytes += strlen(*text)) > MAX_SHEET_TEXT)
    return xg_fail("more text than the limit of %d MiB", MAX_SHEET_TEXT >> 20);
  return NULL;
}

static xg_error *end_cell(collector *state) {
  size_t column = state->next_column++;
  if (column >= XG_SHEET_COLUMNS)
    return xg_fail("row %zu: more columns than the limit of %d", state->line, XG_SHEET_COLUMNS);
  const char *text;
  xg_error *error = cell_text(state, &text);
  if (!error && *text && !*state->cells[column].text) {
    state->cells[column].text = text;
    state->width = MAX(state->width, column + 1);
    g_array_append_val(state->filled, column);
  }
  g_string_truncate(state->value, 0);
  g_string_truncate(state->formula, 0);
  return error;
}

static xg_error *end_row(collector *state) {
  xg_csv_row row = {state->line, state->width, state->cells};
  xg_error *error = row.count ? state->visit(state->context, &row) : NULL;
  for (guint i = 0; i < state->filled->len; i++)
    state->cells[g_array_index(state->filled, size_t, i)].text = "";
  g_array_set_size(state->filled, 0);
  g_string_chunk_clear(state->row_texts);
  state->width = 0;
  return error;
}

static xg_error *end_in_sheet(void *context, const char *element) {
  collector *state = context;
  end_text(state, element);
  return is(element, "c") ? end_cell(state) : is(element, "row") ? end_row(state) : NULL;
}

static xg_error *read_strings(collector *state) {
  xg_workbook *book = state->book;
  book->strings = g_ptr_array_new();
  if (!book->strings_part)
    return NULL;
  return xg_zipped_xml_read(book->input, book->strings_part, MAX_PART_BYTES,
                            &(xg_xml_handlers){start_element, add_text, end_in_strings}, state);
}

xg_error *xg_workbook_visit(xg_workbook *book, size_t sheet, xg_row_visitor *visit, void *context) {
  collector state = {.book = book,
                     .value = g_string_new(NULL),
                     .formula = g_string_new(NULL),
                     .visit = visit,
                     .context = context,
                     .row_texts = g_string_chunk_new(CHUNK_BYTES),
                     .cells = g_new(xg_csv_cell, XG_SHEET_COLUMNS),
                     .filled = g_array_new(FALSE, FALSE, sizeof(size_t))};
  for (size_t i = 0; i < XG_SHEET_COLUMNS; i++)
    state.cells[i] = (xg_csv_cell){"", 0};
  xg_error *error = book->strings ? NULL : read_strings(&state);
  if (!error)
    error = xg_zipped_xml_read(book->input, g_array_index(book->sheets, sheet_entry, sheet).part,
                               MAX_PART_BYTES,
                               &(xg_xml_handlers){start_element, add_text, end_in_sheet}, &state);
  g_string_free(state.value, TRUE);
  g_string_free(state.formula, TRUE);
  g_string_chunk_free(state.row_texts);
  g_free(state.cells);
  g_array_unref(state.filled);
  return error;
}
