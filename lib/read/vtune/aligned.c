#include "read/vtune/aligned.h"

#include <string.h>

typedef struct {
  char *text;
  GArray *cells;
  xg_csv_row row;
  bool fits;
} cut_line;

struct xg_aligned {
  const char *at;
  size_t line;    /* the number of the line at `at` */
  GArray *starts; /* of the columns, in bytes */
  cut_line header, body;
};

static size_t line_length(const char *line) {
  return strcspn(line, "\r\n");
}

static void skip_line(xg_aligned *table) {
  table->at += line_length(table->at);
  table->at += g_str_has_prefix(table->at, "\r\n") ? 2 : *table->at != '\0';
  table->line++;
}

/* False unless the line is a rule with several columns. */
static bool find_columns(GArray *starts, const char *rule) {
  size_t length = strspn(rule, "- ");
  g_array_set_size(starts, 0);
  for (size_t i = 0; i < length; i++)
    if (rule[i] == '-' && (i == 0 || rule[i - 1] == ' '))
      g_array_append_val(starts, i);
  return length == line_length(rule) && starts->len > 1;
}

/* Each cell ends where the space before the next column was. */
static void cut(const GArray *starts, const char *line, size_t number, cut_line *into) {
  size_t length = line_length(line);
  g_free(into->text);
  into->text = g_strndup(line, length);
  into->fits = true;
  g_array_set_size(into->cells, 0);
  for (guint i = 0; i < starts->len && g_array_index(starts, size_t, i) < length; i++) {
    size_t end = i + 1 < starts->len ? g_array_index(starts, size_t, i + 1) - 1 : length;
    if (end < length) {
      into->fits &= line[end] == ' ';
      into->text[end] = '\0';
    }
    char *text = into->text + g_array_index(starts, size_t, i);
    size_t indent = strspn(text, " ");
    g_array_append_vals(into->cells, &(xg_csv_cell){g_strstrip(text), indent}, 1);
  }
  into->row = (xg_csv_row){number, into->cells->len, (xg_csv_cell *)(void *)into->cells->data};
}

xg_aligned *xg_aligned_open(const char *text, xg_csv_is_header *is_header) {
  xg_aligned *table = g_new(xg_aligned, 1);
  *table = (xg_aligned){.at = text,
                        .line = 1,
                        .starts = g_array_new(FALSE, FALSE, sizeof(size_t)),
                        .header.cells = g_array_new(FALSE, FALSE, sizeof(xg_csv_cell)),
                        .body.cells = g_array_new(FALSE, FALSE, sizeof(xg_csv_cell))};
  while (*table->at && table->at - text < XG_HEAD_BYTES) {
    const char *titles = table->at;
    skip_line(table);
    if (!find_columns(table->starts, table->at))
      continue;
    cut(table->starts, titles, table->line - 1, &table->header);
    if (is_header(&table->header.row)) {
      skip_line(table);
      return table;
    }
  }
  xg_aligned_close(table);
  return NULL;
}

void xg_aligned_close(xg_aligned *table) {
  if (!table)
    return;
  g_free(table->header.text);
  g_free(table->body.text);
  g_array_unref(table->header.cells);
  g_array_unref(table->body.cells);
  g_array_unref(table->starts);
  g_free(table);
}

const xg_csv_row *xg_aligned_header(const xg_aligned *table) {
  return &table->header.row;
}

const xg_csv_row *xg_aligned_next(xg_aligned *table) {
  while (*table->at && strspn(table->at, " \t") == line_length(table->at))
    skip_line(table);
  if (!*table->at)
    return NULL;
  cut(table->starts, table->at, table->line, &table->body);
  skip_line(table);
  return &table->body.row;
}

bool xg_aligned_row_fits(const xg_aligned *table) {
  return table->body.fits;
}
