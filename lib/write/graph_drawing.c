/* The call graph as DOT, SVG, PNG or PDF. */
#include "write/graph_picture.h"
#include "write/llvm_style.h"
#include "write/writer.h"

xg_write_function xg_write_graph_dot, xg_write_graph_svg, xg_write_graph_png, xg_write_graph_pdf;

static xg_error *draw(const xg_document *document, xg_picture_format format, FILE *out) {
  if (document->look->style == XG_STYLE_LLVM)
    return xg_write_llvm_style(document->profile, document->look, format, out);
  xg_picture *picture = xg_graph_picture(document->profile, document->look);
  xg_error *error = xg_picture_write(picture, format, out);
  xg_picture_free(picture);
  return error;
}

xg_error *xg_write_graph_dot(const xg_document *document, FILE *out) {
  return draw(document, XG_AS_DOT, out);
}

xg_error *xg_write_graph_svg(const xg_document *document, FILE *out) {
  return draw(document, XG_AS_SVG, out);
}

xg_error *xg_write_graph_png(const xg_document *document, FILE *out) {
  return draw(document, XG_AS_PNG, out);
}

xg_error *xg_write_graph_pdf(const xg_document *document, FILE *out) {
  return draw(document, XG_AS_PDF, out);
}
