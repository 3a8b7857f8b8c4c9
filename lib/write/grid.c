#include "write/grid.h"

#include "support/text/text.h"
#include "syntax/escape.h"

enum { GAP = 2, NARROWEST_TEXT = 24, WIDEST_PADDING = 100 };

struct xg_grid {
  GByteArray *kinds;
  GPtrArray *cells;  /* row by row, titles first */
  GHashTable *links; /* by cell */
};

xg_grid *xg_grid_create(void) {
  xg_grid *grid = g_new(xg_grid, 1);
  *grid = (xg_grid){g_byte_array_new(), g_ptr_array_new_with_free_func(g_free),
                    g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return grid;
}

void xg_grid_free(xg_grid *grid) {
  if (!grid)
    return;
  g_byte_array_unref(grid->kinds);
  g_ptr_array_unref(grid->cells);
  g_hash_table_unref(grid->links);
  g_free(grid);
}

void xg_grid_column(xg_grid *grid, const char *title, xg_column_kind kind) {
  guint8 byte = (guint8)kind;
  g_byte_array_append(grid->kinds, &byte, 1);
  xg_grid_cell(grid, title);
}

void xg_grid_cell(xg_grid *grid, const char *text) {
  g_ptr_array_add(grid->cells, xg_printable(text));
}

void xg_grid_link(xg_grid *grid, const char *text, const char *url) {
  if (url)
    g_hash_table_insert(grid->links, GUINT_TO_POINTER(grid->cells->len), g_strdup(url));
  xg_grid_cell(grid, text);
}

void xg_grid_drop_last_column_if_empty(xg_grid *grid) {
  const guint count = grid->kinds->len;
  for (guint i = 2 * count - 1; i < grid->cells->len; i += count)
    if (*(const char *)grid->cells->pdata[i])
      return;
  GPtrArray *kept = g_ptr_array_new_with_free_func(g_free);
  GHashTable *links = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  for (guint i = 0; i < grid->cells->len; i++) {
    const char *url = g_hash_table_lookup(grid->links, GUINT_TO_POINTER(i));
    if (url)
      g_hash_table_insert(links, GUINT_TO_POINTER(kept->len), g_strdup(url));
    if ((i + 1) % count)
      g_ptr_array_add(kept, g_steal_pointer(&grid->cells->pdata[i]));
  }
  g_ptr_array_unref(grid->cells);
  g_hash_table_unref(grid->links);
  *grid = (xg_grid){g_byte_array_set_size(grid->kinds, count - 1), kept, links};
}

void xg_grid_cellf(xg_grid *grid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  xg_grid_cell(grid, text);
  g_free(text);
}

static bool is_number(const xg_grid *grid, guint cell) {
  return grid->kinds->data[cell % MAX(grid->kinds->len, 1)] == XG_NUMBER_COLUMN;
}

static bool ends_row(const xg_grid *grid, guint cell) {
  return (cell + 1) % MAX(grid->kinds->len, 1) == 0;
}

static size_t *column_widths(const xg_grid *grid, unsigned columns) {
  guint count = grid->kinds->len, widest = 0;
  size_t *widths = g_new0(size_t, count), all = 0;
  for (guint i = 0; i < grid->cells->len; i++)
    widths[i % count] = MAX(widths[i % count], xg_text_width(grid->cells->pdata[i]));
  for (guint i = 0; i < count; i++) {
    all += widths[i] + (i ? GAP : 0);
    if (!is_number(grid, i) && (is_number(grid, widest) || widths[i] > widths[widest]))
      widest = i;
  }
  if (columns && all > columns && !is_number(grid, widest) && widths[widest] > NARROWEST_TEXT)
    widths[widest] -= MIN(all - columns, widths[widest] - NARROWEST_TEXT);
  return widths;
}

void xg_grid_write_text(const xg_grid *grid, unsigned columns, FILE *out) {
  size_t *widths = column_widths(grid, columns);
  size_t owed = 0; /* spaces, held back so that no line ends in any */
  for (guint i = 0; i < grid->cells->len; i++) {
    size_t width = widths[i % grid->kinds->len];
    char *text = xg_text_shorten(grid->cells->pdata[i], width);
    size_t padded = MIN(width, WIDEST_PADDING), used = xg_text_width(text);
    size_t padding = padded > used ? padded - used : 0;
    owed += is_number(grid, i) ? padding : 0;
    if (*text) {
      fprintf(out, "%*s%s", (int)owed, "", text);
      owed = 0;
    }
    owed += GAP + (is_number(grid, i) ? 0 : padding);
    if (ends_row(grid, i)) {
      fputc('\n', out);
      owed = 0;
    }
    g_free(text);
  }
  g_free(widths);
}

void xg_grid_write_markdown(const xg_grid *grid, FILE *out) {
  for (guint i = 0; i < grid->cells->len; i++) {
    char *text = xg_escape_markdown(grid->cells->pdata[i]);
    const char *url = g_hash_table_lookup(grid->links, GUINT_TO_POINTER(i));
    fprintf(out, url ? "| [%s](%s) " : "| %s ", text, url);
    fputs(ends_row(grid, i) ? "|\n" : "", out);
    g_free(text);
    for (guint j = 0; i + 1 == grid->kinds->len && j <= i; j++)
      fprintf(out, "|%s%s", is_number(grid, j) ? "--:" : "---", ends_row(grid, j) ? "|\n" : "");
  }
}

void xg_grid_write_csv(const xg_grid *grid, FILE *out) {
  for (guint i = 0; i < grid->cells->len; i++) {
    if (i >= grid->kinds->len && is_number(grid, i))
      fputs(grid->cells->pdata[i], out);
    else
      xg_write_csv_text(out, grid->cells->pdata[i]);
    fputc(ends_row(grid, i) ? '\n' : ',', out);
  }
}
