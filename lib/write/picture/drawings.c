/* Each subject's picture as DOT, SVG, PNG or PDF. */
#include "view/diff/picture.h"
#include "view/graph/picture.h"
#include "view/tail/picture.h"
#include "write/graph/llvm_style.h"
#include "write/picture/picture.h"
#include "write/writer.h"

xg_write_function xg_write_graph_drawing, xg_write_diff_drawing, xg_write_tail_drawing;

static xg_error *write_and_free(xg_picture *picture, const xg_document *document, FILE *out) {
  xg_error *error = xg_picture_write(picture, document->format, out);
  xg_picture_free(picture);
  return error;
}

xg_error *xg_write_graph_drawing(const xg_document *document, FILE *out) {
  if (document->look->style == XG_STYLE_LLVM)
    return xg_write_llvm_style(document->profile, document->look, document->format, out);
  return write_and_free(xg_graph_picture(document->profile, document->look), document, out);
}

xg_error *xg_write_diff_drawing(const xg_document *document, FILE *out) {
  return write_and_free(xg_diff_picture_with_verdict(document->diff, document->look), document,
                        out);
}

xg_error *xg_write_tail_drawing(const xg_document *document, FILE *out) {
  return write_and_free(xg_tail_picture(document->tail, document->look), document, out);
}
