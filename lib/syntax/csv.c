#include "syntax/csv.h"

#include "support/limits.h"
#include "support/text/number.h"
#include "support/text/text.h"

#include <csv.h>
#include <math.h>
#include <string.h>

enum { MAX_ROW_BYTES = 4 * XG_MAX_NAME_BYTES, BLOCK_BYTES = 4096 };

/* Splits text into rows. libcsv is fed a cell at a time, to learn lines and indents. */
typedef struct {
  struct csv_parser parser;
  const char *at;
  size_t line;
  GStringChunk *texts;
  GArray *cells;
  xg_csv_row row;
  size_t indent;
  bool in_cell, row_ended;
} splitter;

struct xg_csv {
  char *text;
  splitter header, body;
  bool marks_known;
  xg_marks marks;
};

/* Where the header is, and how it splits. */
typedef struct {
  size_t offset, line;
  char separator;
} layout;

static void splitter_init(splitter *split, const char *text, size_t line, char separator) {
  *split = (splitter){.at = text,
                      .line = line,
                      .texts = g_string_chunk_new(BLOCK_BYTES),
                      .cells = g_array_new(FALSE, FALSE, sizeof(xg_csv_cell))};
  csv_init(&split->parser, 0);
  csv_set_delim(&split->parser, (unsigned char)separator);
  csv_set_blk_size(&split->parser, BLOCK_BYTES);
}

static void splitter_clear(splitter *split) {
  csv_free(&split->parser);
  g_string_chunk_free(split->texts);
  g_array_unref(split->cells);
}

static void end_cell(void *bytes, size_t size, void *data) {
  splitter *split = data;
  char *text = g_string_chunk_insert_len(split->texts, size ? bytes : "", (gssize)size);
  size_t indent = split->indent + strspn(text, " ");
  xg_csv_cell cell = {g_strstrip(text), indent};
  g_array_append_val(split->cells, cell);
  split->in_cell = false;
}

static void end_row(int terminator, void *data) {
  (void)terminator;
  ((splitter *)data)->row_ended = true;
}

/* Feeds the text up to the next place where a cell could end. False if its quotes are wrong. */
static bool feed(splitter *split) {
  if (!split->in_cell) {
    split->in_cell = true;
    split->indent = strspn(split->at, " ");
    /* VTune leaves a name bare even if it holds a quote, so only quoted cells are checked. */
    bool quoted = split->at[split->indent] == '"';
    csv_set_opts(&split->parser, CSV_REPALL_NL | (quoted ? CSV_STRICT | CSV_STRICT_FINI : 0));
  }
  const char ends[] = {(char)csv_get_delim(&split->parser), '\n', '\0'};
  size_t size = strcspn(split->at, ends);
  split->line += split->at[size] == '\n';
  size += split->at[size] != '\0';
  size_t taken = csv_parse(&split->parser, split->at, size, end_cell, end_row, split);
  split->at += size;
  return taken == size;
}

static xg_error *split_row(splitter *split) {
  g_string_chunk_clear(split->texts);
  g_array_set_size(split->cells, 0);
  split->in_cell = split->row_ended = false;
  const char *start = split->at;
  size_t line = split->line;
  bool sound = true;
  while (sound && !split->row_ended && *split->at) {
    sound = feed(split);
    if (split->at - start > MAX_ROW_BYTES)
      return xg_fail("line %zu: the row is longer than the limit of %d MiB; is a quote left open?",
                     line, MAX_ROW_BYTES >> 20);
  }
  if (sound && !split->row_ended)
    sound = csv_fini(&split->parser, end_cell, end_row, split) == 0;
  if (!sound)
    return xg_fail("line %zu: a quoted cell is not closed, so the file is cut short or damaged; "
                   "close the quote, and double any quote inside it",
                   line);
  split->row = (xg_csv_row){line, split->cells->len, (xg_csv_cell *)(void *)split->cells->data};
  return NULL;
}

/* The row's width without the empty cells at its end. */
static size_t filled_width(const xg_csv_row *row) {
  size_t count = row->count;
  while (count && !*row->cells[count - 1].text)
    count--;
  return count;
}

const char *xg_csv_text(const xg_csv_row *row, int column) {
  return column >= 0 && (size_t)column < row->count ? row->cells[column].text : "";
}

int xg_csv_column(const xg_csv_row *header, const char *title) {
  for (size_t i = 0; i < header->count; i++)
    if (g_ascii_strcasecmp(header->cells[i].text, title) == 0)
      return (int)i;
  return -1;
}

/* The columns of the line if it is a header when split this way, else 0. */
static size_t header_width(const char *line, char separator, xg_csv_is_header *is_header) {
  splitter split;
  splitter_init(&split, line, 1, separator);
  xg_error *error = split_row(&split);
  split.row.count = filled_width(&split.row);
  size_t width = split.row.count && is_header(&split.row) ? split.row.count : 0;
  xg_error_free(error);
  splitter_clear(&split);
  return width;
}

/* Lines are tried one by one, so that a stray quote in a title does no harm. */
static bool find_header(const char *text, xg_csv_is_header *is_header, layout *found) {
  size_t widest = 0;
  for (size_t offset = 0, line = 1; !widest && offset < XG_HEAD_BYTES && text[offset]; line++) {
    size_t length = strcspn(text + offset, "\r\n");
    char *candidate = g_strndup(text + offset, MIN(length, XG_HEAD_BYTES - offset));
    for (const char *separator = "\t,;|"; length && *separator; separator++) {
      size_t width = header_width(candidate, *separator, is_header);
      if (width > widest) {
        widest = width;
        *found = (layout){offset, line, *separator};
      }
    }
    g_free(candidate);
    offset += length + (text[offset + length] != '\0');
  }
  return widest > 0;
}

bool xg_csv_has_header(const xg_input *input, xg_csv_is_header *is_header) {
  layout found;
  return find_header(input->head, is_header, &found);
}

xg_error *xg_csv_open(xg_input *input, xg_csv_is_header *is_header, xg_csv **out) {
  char *text = NULL;
  xg_error *error = xg_input_read_text(input, &text);
  if (error)
    return error;
  layout found;
  if (!find_header(text, is_header, &found)) {
    g_free(text);
    return xg_fail("no header row in the first %d KiB; keep the row that names the columns",
                   XG_HEAD_BYTES >> 10);
  }
  xg_csv *csv = g_new0(xg_csv, 1);
  csv->text = text;
  splitter_init(&csv->header, text + found.offset, found.line, found.separator);
  error = split_row(&csv->header);
  csv->header.row.count = filled_width(&csv->header.row);
  splitter_init(&csv->body, csv->header.at, csv->header.line, found.separator);
  if (error)
    xg_csv_close(csv);
  else
    *out = csv;
  return error;
}

void xg_csv_close(xg_csv *csv) {
  if (!csv)
    return;
  splitter_clear(&csv->header);
  splitter_clear(&csv->body);
  g_free(csv->text);
  g_free(csv);
}

const xg_csv_row *xg_csv_header(const xg_csv *csv) {
  return &csv->header.row;
}

xg_error *xg_csv_next(xg_csv *csv, const xg_csv_row **row) {
  *row = NULL;
  while (!*row && *csv->body.at) {
    xg_error *error = split_row(&csv->body);
    if (error)
      return error;
    if (filled_width(&csv->body.row))
      *row = &csv->body.row;
  }
  return NULL;
}

xg_error *xg_csv_check_width(const xg_csv *csv, const xg_csv_row *row) {
  size_t wanted = csv->header.row.count;
  if (row->count < wanted)
    return xg_fail("line %zu: the row has %zu of the header's %zu cells, so it is cut short; "
                   "complete or remove it",
                   row->line, row->count, wanted);
  if (filled_width(row) > wanted)
    return xg_fail("line %zu: the row has %zu cells and the header only %zu; name every column, "
                   "and put quotes around cells that hold the separator",
                   row->line, filled_width(row), wanted);
  return NULL;
}

/* The decimal marks that the file uses beyond doubt. A damaged row is left for xg_csv_next. */
static xg_marks survey_marks(xg_csv *csv) {
  splitter split;
  splitter_init(&split, csv->header.at, 1, (char)csv_get_delim(&csv->header.parser));
  xg_marks seen = 0;
  xg_error *error = NULL;
  while (!error && *split.at) {
    error = split_row(&split);
    for (size_t i = 0; !error && i < split.row.count; i++) {
      xg_marks marks = xg_number_marks(split.row.cells[i].text);
      seen |= marks == XG_MARK_EITHER ? 0 : marks;
    }
  }
  xg_error_free(error);
  splitter_clear(&split);
  return seen;
}

xg_error *xg_csv_number(xg_csv *csv, const xg_csv_row *row, int column, double *value) {
  const char *text = xg_csv_text(row, column);
  *value = NAN;
  if (!*text)
    return NULL;
  if (!csv->marks_known && xg_number_is_ambiguous(text)) {
    csv->marks = survey_marks(csv);
    csv->marks_known = true;
  }
  xg_error *error = xg_number_parse(text, csv->marks, value);
  if (!error)
    return NULL;
  char *title = xg_printable(xg_csv_text(&csv->header.row, column));
  error = xg_error_wrap(error, "line %zu, column '%s'", row->line, title);
  g_free(title);
  return error;
}
