/* Streams the XML files in a zip archive, as an .xlsx workbook is one. */
#ifndef XG_SYNTAX_ZIPPED_XML_H
#define XG_SYNTAX_ZIPPED_XML_H

#include "support/input.h"

/* Any may be NULL. Element names come without their namespace. */
typedef struct {
  xg_error *(*start)(void *context, const char *element, const char **attributes);
  xg_error *(*text)(void *context, const char *bytes, size_t size);
  xg_error *(*end)(void *context, const char *element);
} xg_xml_handlers;

/* "" if there is no attribute of that name in any namespace. */
const char *xg_xml_attribute(const char **attributes, const char *name);

/* Reads one part of a complete input, unless it unpacks to more than `limit` bytes. */
xg_error *xg_zipped_xml_read(const xg_input *input, const char *part, uint64_t limit,
                             const xg_xml_handlers *handlers, void *context);
/* An error unless every part is well-formed XML. */
xg_error *xg_zipped_xml_check(const xg_input *input);

#endif
