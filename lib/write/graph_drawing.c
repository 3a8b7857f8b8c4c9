/* The call graph as DOT, SVG, PNG or PDF. */
#include "write/graph_picture.h"
#include "write/llvm_style.h"
#include "write/writer.h"

xg_write_function xg_write_graph_drawing;

xg_error *xg_write_graph_drawing(const xg_document *document, FILE *out) {
  if (document->look->style == XG_STYLE_LLVM)
    return xg_write_llvm_style(document->profile, document->look, document->format, out);
  xg_picture *picture = xg_graph_picture(document->profile, document->look);
  xg_error *error = xg_picture_write(picture, document->format, out);
  xg_picture_free(picture);
  return error;
}
