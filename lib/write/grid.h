/* A table of cells, printed as aligned text, Markdown or CSV. It does the escaping. */
#ifndef XG_WRITE_GRID_H
#define XG_WRITE_GRID_H

#include <glib.h>
#include <stdio.h>

typedef struct xg_grid xg_grid;

/* In CSV, a number column's cells are written as they are, so they must be numbers or empty. */
typedef enum { XG_TEXT_COLUMN, XG_NUMBER_COLUMN } xg_column_kind;

xg_grid *xg_grid_create(void);
void xg_grid_free(xg_grid *grid);

/* Add every column first, then the cells row by row. */
void xg_grid_column(xg_grid *grid, const char *title, xg_column_kind kind);
void xg_grid_cell(xg_grid *grid, const char *text);
/* Markdown links it, unless `url` is NULL. The URL must be escaped as one. */
void xg_grid_link(xg_grid *grid, const char *text, const char *url);
G_GNUC_PRINTF(2, 3) void xg_grid_cellf(xg_grid *grid, const char *format, ...);

void xg_grid_drop_last_column_if_empty(xg_grid *grid);

/* With `columns` above 0, the widest text column is shortened to make the rows fit. */
void xg_grid_write_text(const xg_grid *grid, unsigned columns, FILE *out);
void xg_grid_write_markdown(const xg_grid *grid, FILE *out);
void xg_grid_write_csv(const xg_grid *grid, FILE *out);

#endif
