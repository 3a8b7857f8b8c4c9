/* A picture as bytes. */
#ifndef XG_WRITE_PICTURE_PICTURE_H
#define XG_WRITE_PICTURE_PICTURE_H

#include "view/picture.h"
#include "write/picture/graphviz.h"

/* All but DOT are laid out by Graphviz, in this process. Safe from several threads. */
xg_error *xg_picture_write(const xg_picture *picture, xg_format format, FILE *out);
/* Just the <svg> element, for embedding in HTML. Free it with g_free. */
xg_error *xg_picture_svg(const xg_picture *picture, char **svg);
/* A fenced Mermaid block for Markdown, and the legend beneath it. */
void xg_picture_write_mermaid(const xg_picture *picture, FILE *out);

#endif
